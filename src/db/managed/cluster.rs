//! The private database's files, the programs that fit them, and the account that runs those.

use std::{
    env,
    fs::{self, DirBuilder, File, Permissions},
    os::unix::{
        fs::{DirBuilderExt, MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};
use nix::unistd::{User, geteuid};

pub const ROLE: &str = "waypost";
/// Only names the socket. Nothing listens on the network.
pub const PORT: u16 = 5432;
const OLDEST_VERSION: u32 = 15;
/// A socket's whole path can have about 100 bytes.
const MOST_SOCKET_DIR_BYTES: usize = 80;

pub struct Cluster {
    pub data_dir: PathBuf,
    pub socket_dir: PathBuf,
    programs: PathBuf,
    /// The user and group that run PostgreSQL in place of root, which it refuses.
    stand_in: Option<(u32, u32)>,
}

impl Cluster {
    pub fn exists_in(data_dir: &Path) -> bool {
        data_dir.join("postgres").exists()
    }

    /// Creates it if need be.
    pub fn open(data_dir: &Path) -> anyhow::Result<Self> {
        let unwritable =
            || format!("Choose a WAYPOST_DATA_DIR that you may write to, since {} is not one", data_dir.display());
        let version =
            fs::read_to_string(data_dir.join("postgres/PG_VERSION")).ok().and_then(|text| text.trim().parse().ok());
        let programs = programs(version)?;
        DirBuilder::new().recursive(true).mode(0o711).create(data_dir).with_context(unwritable)?;
        let data_dir = data_dir.canonicalize()?;
        let mut cluster =
            Self { socket_dir: data_dir.join("postgres"), stand_in: stand_in(&data_dir)?, data_dir, programs };

        let creating = cluster.lock_file("create").with_context(unwritable)?;
        creating.lock()?;
        if !Self::exists_in(&cluster.data_dir) {
            cluster.create()?;
        }
        // PostgreSQL reads a comma as the start of a second folder.
        let path = cluster.socket_dir.as_os_str().as_encoded_bytes();
        if path.len() > MOST_SOCKET_DIR_BYTES || path.contains(&b',') {
            cluster.socket_dir = format!("/tmp/waypost-{:08x}", crc32fast::hash(path)).into();
            cluster.private_dir(&cluster.socket_dir)?;
        }
        Ok(cluster)
    }

    pub fn files(&self) -> PathBuf {
        self.data_dir.join("postgres")
    }

    pub fn log(&self) -> PathBuf {
        self.data_dir.join("postgres.log")
    }

    pub fn lock_file(&self, name: &str) -> std::io::Result<File> {
        crate::db::private_file(&self.data_dir.join(format!("postgres.{name}.lock")))
    }

    pub fn command(&self, program: &str) -> Command {
        self.as_owner(Command::new(self.programs.join(program)))
    }

    fn as_owner(&self, mut command: Command) -> Command {
        command.current_dir("/").stdin(Stdio::null());
        if let Some((user, group)) = self.stand_in {
            command.uid(user).gid(group);
        }
        command
    }

    fn create(&self) -> anyhow::Result<()> {
        // Renamed when it is whole, so that an interrupted first start leaves nothing half-made.
        let draft = self.data_dir.join("postgres.new");
        _ = fs::remove_dir_all(&draft);
        self.private_dir(&draft)?;
        if self.stand_in.is_some() {
            fs::set_permissions(&self.data_dir, Permissions::from_mode(self.data_dir.metadata()?.mode() | 0o011))?;
            ensure!(
                self.as_owner(Command::new("test")).arg("-w").arg(&draft).status()?.success(),
                "Choose a WAYPOST_DATA_DIR such as /var/lib/waypost: PostgreSQL cannot run as root, and no other user can reach {}.",
                self.data_dir.display()
            );
        }
        eprintln!("Creating a database in {}", self.files().display());
        let locale = if cfg!(target_os = "macos") { "--locale=en_US.UTF-8" } else { "--locale=C.UTF-8" };
        let options =
            ["--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", locale, "--username", ROLE, "--pgdata"];
        let output = self.command("initdb").args(options).arg(&draft).output()?;
        ensure!(output.status.success(), "Fix what initdb reports: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(fs::rename(draft, self.files())?)
    }

    /// Whoever can reach the socket is trusted, so its folder must be the owner's alone.
    fn private_dir(&self, path: &Path) -> anyhow::Result<()> {
        if DirBuilder::new().mode(0o700).create(path).is_ok()
            && let Some((user, group)) = self.stand_in
        {
            chown(path, Some(user), Some(group))?;
        }
        let owner = self.stand_in.map_or(geteuid().as_raw(), |(user, _)| user);
        let is_private = path
            .symlink_metadata()
            .is_ok_and(|found| found.is_dir() && found.uid() == owner && found.mode() & 0o077 == 0);
        ensure!(is_private, "Remove {}, which Waypost needs as a private folder.", path.display());
        Ok(())
    }
}

fn stand_in(data_dir: &Path) -> anyhow::Result<Option<(u32, u32)>> {
    if !geteuid().is_root() {
        return Ok(None);
    }
    if let Ok(existing) = data_dir.join("postgres").metadata() {
        return Ok(Some((existing.uid(), existing.gid())));
    }
    let user =
        User::from_name("postgres")?.context("Add a user named postgres, or run Waypost as an ordinary user.")?;
    Ok(Some((user.uid.as_raw(), user.gid.as_raw())))
}

/// One of the programs of the newest PostgreSQL that is installed.
pub fn program(name: &str) -> PathBuf {
    programs(None).map_or_else(|_| name.into(), |folder| folder.join(name))
}

/// Of this major version if it is installed, since a newer `pg_restore` writes SQL that an older server refuses.
pub fn program_for(version: u32, name: &str) -> PathBuf {
    programs(Some(version)).map_or_else(|_| program(name), |folder| folder.join(name))
}

/// The folder of the wanted major version, or else of the newest.
fn programs(wanted: Option<u32>) -> anyhow::Result<PathBuf> {
    let on_path = env::var_os("PATH").map_or_default(|path| env::split_paths(&path).collect::<Vec<_>>());
    // Debian, Red Hat and Homebrew keep each version in a folder of its own, off the PATH.
    let versioned =
        ["/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt"].into_iter().flat_map(fs::read_dir);
    let folders = on_path.into_iter().chain(versioned.flatten().flatten().map(|entry| entry.path().join("bin")));
    // A folder on the PATH may hold links to only some of the programs.
    let installed = folders
        .filter_map(|folder| Some(folder.join("initdb").canonicalize().ok()?.parent()?.to_owned()))
        .filter_map(|folder| Some((version(&folder)?, folder)));
    let fitting =
        installed.filter(|(version, _)| wanted.map_or(*version >= OLDEST_VERSION, |wanted| *version == wanted));
    // Of equals, the first on the PATH wins.
    fitting.min_by_key(|(version, _)| std::cmp::Reverse(*version)).map(|(_, folder)| folder).with_context(|| {
        match wanted {
            Some(wanted) => {
                format!("Install PostgreSQL {wanted}, which is the version of the database in the data directory.")
            }
            None => {
                format!("Install PostgreSQL {OLDEST_VERSION} or later (scripts/start does that), or set DATABASE_URL.")
            }
        }
    })
}

/// From `postgres (PostgreSQL) 15.4 (Debian …)`.
fn version(folder: &Path) -> Option<u32> {
    let output = Command::new(folder.join("postgres")).arg("--version").output().ok()?;
    str::from_utf8(&output.stdout)
        .ok()?
        .split_whitespace()
        .nth(2)?
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
