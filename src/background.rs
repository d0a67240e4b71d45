//! Threads for reports and imports. On the threads that serve, their long steps would hold up redirects.

use std::sync::LazyLock;

use tokio::{
    runtime::{Builder, Runtime},
    task::JoinHandle,
};
use tokio_util::task::AbortOnDropHandle;

use crate::error::{Error, Result};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    // Elsewhere this would lower the priority of the whole process.
    #[cfg(target_os = "linux")]
    // SAFETY: nice takes no pointer, and changes only the calling thread's priority.
    builder.on_thread_start(|| _ = unsafe { nix::libc::nice(10) });
    builder.thread_name("background").enable_all().build().expect("threads can be started")
});

pub fn spawn<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
    RUNTIME.spawn(work)
}

/// The work is given up if its caller is.
pub async fn run<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    AbortOnDropHandle::new(spawn(work)).await.map_err(Error::internal)?
}
