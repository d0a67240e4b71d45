//! The process that runs the private PostgreSQL, restarts it if it dies, and stops it when nobody uses it.

use std::{
    fs::File,
    io::Write,
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
    thread::{self, sleep},
    time::Duration,
};

use nix::{
    sys::signal::{SigSet, Signal, kill},
    unistd::Pid,
};
use sysinfo::{Process, ProcessesToUpdate, System};

use super::cluster::{Cluster, PORT};

/// The hidden subcommand that calls [`run`].
pub const COMMAND: &str = "keep-database";
const GLANCE: Duration = Duration::from_millis(50);
const MOST_LOG_BYTES: u64 = 10 << 20;
const SETTINGS: &[&str] = &[
    "listen_addresses=",
    "fsync=on",
    "max_wal_size=2GB",
    "work_mem=16MB",
    "random_page_cost=1.1",
    "jit=off",
    "log_checkpoints=off",
];

pub fn ensure(cluster: &Cluster) -> anyhow::Result<()> {
    let lock = cluster.lock_file("keeper")?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    let mut keeper = Command::new(std::env::current_exe()?);
    keeper.arg(COMMAND).arg("--data-dir").arg(&cluster.data_dir);
    // It takes the lock over as its standard input. Its own process group keeps Ctrl-C from reaching it.
    let mut keeper = keeper.stdin(lock).stdout(Stdio::null()).stderr(log(cluster)?).process_group(0).spawn()?;
    thread::spawn(move || keeper.wait());
    Ok(())
}

pub fn wait_unless_in_use(cluster: &Cluster) {
    let is_free = |name| cluster.lock_file(name).map_or(true, |lock| lock.try_lock().is_ok());
    // The keeper holds the users' lock alone while it stops the database, which a shared lock waits out.
    while is_free("users") && !is_free("keeper") {
        sleep(GLANCE);
    }
    _ = cluster.lock_file("users").and_then(|users| users.lock_shared());
}

pub fn run(data_dir: &Path) -> anyhow::Result<()> {
    // A signal meant for every Waypost process must not stop the database before the server has finished.
    SigSet::from_iter([Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP]).thread_block()?;
    let cluster = Cluster::open(data_dir)?;
    let mut name = cluster.lock_file("keeper")?;
    _ = name.set_len(0).and_then(|()| writeln!(name, "{}", std::process::id()));

    let (users, mut postgres) = (cluster.lock_file("users")?, start(&cluster)?);
    while users.try_lock().is_err() {
        if postgres.try_wait()?.is_some() {
            sleep(10 * GLANCE);
            postgres = start(&cluster)?;
        }
        sleep(GLANCE);
    }
    if postgres.try_wait()?.is_none() {
        kill(Pid::from_raw(postgres.id().cast_signed()), Signal::SIGINT)?;
        postgres.wait()?;
    }
    Ok(())
}

fn start(cluster: &Cluster) -> anyhow::Result<Child> {
    let mut postgres = cluster.command("postgres");
    postgres.arg("-D").arg(cluster.files()).arg("-k").arg(&cluster.socket_dir).args(["-p", &PORT.to_string()]);
    postgres.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).stderr(log(cluster)?);
    postgres.arg("-c").arg(format!("shared_buffers={}MB", buffer_megabytes()?));
    // Without a core of its own, a helper only takes time from redirects.
    let helpers = (thread::available_parallelism()?.get() - 1).min(2);
    postgres.arg("-c").arg(format!("max_parallel_workers_per_gather={helpers}"));
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is one system call, which is safe between fork and exec.
    unsafe {
        postgres.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGINT)?));
    }
    Ok(postgres.spawn()?)
}

/// A quarter of the memory, as PostgreSQL's manual advises. It is taken only as data is read.
fn buffer_megabytes() -> anyhow::Result<u64> {
    let (mut system, own) = (System::new()?, sysinfo::Pid::from_u32(std::process::id()));
    system.refresh_memory();
    system.refresh_processes(ProcessesToUpdate::Some(&[own]), false);
    let limits = system.process(own).and_then(Process::cgroup_limits);
    Ok((limits.map_or(system.total_memory(), |limits| limits.total_memory) / (4 << 20)).clamp(32, 4096))
}

fn log(cluster: &Cluster) -> std::io::Result<File> {
    let log = crate::db::private_file(&cluster.log())?;
    if log.metadata()?.len() > MOST_LOG_BYTES {
        log.set_len(0)?;
    }
    Ok(log)
}
