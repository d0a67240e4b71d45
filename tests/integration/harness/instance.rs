use std::{
    collections::BTreeMap,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, PgPool, postgres::PgPoolOptions};
use tempfile::TempDir;

/// A data directory and settings, with which commands can be run.
pub struct Instance {
    folder: TempDir,
    settings: BTreeMap<String, String>,
    log: Option<PathBuf>,
}

impl Instance {
    pub fn managed() -> Self {
        Self::managed_in(&std::env::temp_dir())
    }

    pub fn managed_in(parent: &Path) -> Self {
        let instance = Self { folder: tempfile::tempdir_in(parent).unwrap(), settings: BTreeMap::new(), log: None };
        instance.with(&[
            ("WAYPOST_LISTEN", "127.0.0.1:0"),
            ("WAYPOST_PUBLIC_URL", "https://s.example"),
            ("WAYPOST_RATE_LIMITS", "off"),
        ])
    }

    /// With a new database on the scratch server.
    pub async fn external() -> Self {
        let scratch = std::env::var("SCRATCH_DATABASE_URL").expect("run the tests through scripts/test-rust");
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        let mut connection = PgConnection::connect(&scratch).await.unwrap();
        connection.execute(AssertSqlSafe(format!("CREATE DATABASE {name}"))).await.unwrap();
        Self::managed().with(&[("DATABASE_URL", &format!("{}/{name}", scratch.rsplit_once('/').unwrap().0))])
    }

    pub fn with(mut self, settings: &[(&str, &str)]) -> Self {
        self.settings.extend(settings.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        self
    }

    pub fn setting(&self, name: &str) -> &str {
        &self.settings[name]
    }

    /// The server's standard error goes there.
    pub fn logging_to(self, log: &Path) -> Self {
        Self { log: Some(log.into()), ..self }
    }

    pub fn sibling(&self) -> Self {
        Self { settings: self.settings.clone(), ..Self::managed() }
    }

    pub fn is_managed(&self) -> bool {
        !self.settings.contains_key("DATABASE_URL")
    }

    pub fn data_dir(&self) -> &Path {
        self.folder.path()
    }

    pub fn database_url(&self) -> String {
        let managed = || format!("postgres:///postgres?user=waypost&host={}/postgres", self.data_dir().display());
        self.settings.get("DATABASE_URL").cloned().unwrap_or_else(managed)
    }

    pub fn pool(&self) -> PgPool {
        let options = waypost::db::parse_url(&self.database_url(), "DATABASE_URL").unwrap();
        PgPoolOptions::new().max_connections(3).connect_lazy_with(options)
    }

    pub async fn execute(&self, sql: &str) {
        self.pool().execute(AssertSqlSafe(sql)).await.unwrap();
    }

    /// The one value that `sql` selects, as text.
    pub async fn select(&self, sql: &str) -> String {
        sqlx::query_scalar(AssertSqlSafe(format!("SELECT coalesce(({sql})::text, '')")))
            .fetch_one(&self.pool())
            .await
            .unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_waypost"));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.env("WAYPOST_DATA_DIR", self.data_dir()).envs(&self.settings).args(arguments);
        if let Some(log) = &self.log {
            command.stderr(std::fs::File::options().create(true).append(true).open(log).unwrap());
        }
        command
    }

    pub fn run(&self, arguments: &[&str], input: &str) -> Output {
        let mut process = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        _ = process.stdin.take().unwrap().write_all(input.as_bytes());
        process.wait_with_output().unwrap()
    }

    /// Returns their key.
    pub fn add_user(&self, email: &str) -> String {
        stdout(self.run(&["user", "add", email, "--password-stdin"], super::PASSWORD));
        stdout(self.run(&["key", "add", email], "")).trim().to_owned()
    }
}

/// Of a command that succeeded.
#[track_caller]
pub fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Of a command that failed.
#[track_caller]
pub fn stderr(output: Output) -> String {
    assert!(!output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    String::from_utf8(output.stderr).unwrap()
}
