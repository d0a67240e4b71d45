//! Reports and imports run apart and at a low priority, since their long steps would hold up redirects.

use std::sync::LazyLock;

use nix::libc;
use tokio::{
    runtime::{Builder, Runtime},
    task::JoinHandle,
};
use tokio_util::task::AbortOnDropHandle;

use crate::error::{Error, Result};

const NICENESS: i32 = 10;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    #[cfg(target_os = "linux")]
    builder.on_thread_start(demote_thread);
    builder.thread_name("background").enable_all().build().expect("threads can be started")
});

pub fn spawn<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
    RUNTIME.spawn(work)
}

/// The work is given up if its caller is.
pub async fn run<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    AbortOnDropHandle::new(spawn(work)).await.map_err(Error::internal)?
}

/// Only Linux gives each thread a priority of its own.
#[cfg(target_os = "linux")]
fn demote_thread() {
    // SAFETY: both change only the calling thread, and the one pointer is to a value that outlives the call.
    unsafe {
        // A batch thread interrupts nobody when it wakes, so it finds many rows waiting rather than one.
        libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
        libc::nice(NICENESS);
    }
}

/// For a process that works for these threads. It keeps its priority if the system refuses.
pub fn demote_process(id: u32) {
    // SAFETY: setpriority takes no pointer.
    unsafe { libc::setpriority(libc::PRIO_PROCESS, id, NICENESS) };
    // Linux may share time by session first, and each of PostgreSQL's processes has its own.
    _ = std::fs::write(format!("/proc/{id}/autogroup"), NICENESS.to_string());
}
