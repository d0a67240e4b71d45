//! Backup and restore, through `pg_dump`, `pg_restore` and `psql`.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, bail, ensure};
use percent_encoding::percent_decode_str;
use url::Url;

use super::{Database, MIGRATOR, connect, managed};

const SIGNATURE: &[u8; 5] = b"PGDMP";
/// Secrets that must not outlive their day or their session, what may give away visitors' addresses,
/// and a log that means nothing to another database.
const ROWS_LEFT_OUT: &[&str] = &[
    "visitor_keys",
    "attempts",
    "tower_sessions.session",
    "set_up_tokens",
    "uploads",
    "upload_parts",
    "upload_refusals",
    "changes",
];
const HAS_DATA: &str = "EXISTS (TABLE users) OR EXISTS (TABLE addresses)";
const REFUSAL: &str = "This instance has users or links, which a restore would overwrite. Restore into a new one.";

/// Writes one consistent snapshot. It does not migrate, so a new release can back up before it is first served.
pub async fn save(database: &Database, file: &Path) -> anyhow::Result<()> {
    let shown = file.display();
    ensure!(!file.exists() || is_archive(file), "Choose another name: {shown} exists, and is not an earlier backup.");
    let tools = Tools::for_database(database).await?;
    // Private, and renamed once it is whole, so that a failure leaves the previous backup as it was.
    let folder = std::path::absolute(file)?.parent().context("Name a file to write.")?.to_owned();
    let draft = tempfile::NamedTempFile::new_in(&folder)
        .with_context(|| format!("Choose a folder that you may write to, since {} is not one", folder.display()))?;

    let mut dump = tools.connected("pg_dump");
    // Naming our one extension leaves out Citus, so that the backup restores anywhere.
    dump.args(["--format=custom", "--compress=1", "--extension=pg_trgm"]);
    dump.args(ROWS_LEFT_OUT.iter().map(|table| format!("--exclude-table-data={table}")));
    let status = dump.stdout(draft.reopen()?).status().with_context(|| missing("pg_dump"))?;
    ensure!(status.success(), "Nothing was written to {shown}. Fix what pg_dump reports above.");
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    Ok(File::open(folder)?.sync_all()?)
}

pub fn check_archive(file: &Path) -> anyhow::Result<()> {
    File::open(file)
        .with_context(|| format!("Name a backup that you may read, since {} is not one", file.display()))?;
    ensure!(is_archive(file), "{} is not a file that `waypost backup` wrote.", file.display());
    Ok(())
}

/// Replaces an empty instance with the backup, in one transaction, and then brings its schema up to date.
pub async fn restore(database: &Database, file: &Path) -> anyhow::Result<()> {
    let (db, tools) = (database.open().await?, Tools::for_database(database).await?);
    let has_data = sqlx::query_scalar::<_, bool>(sqlx::AssertSqlSafe(format!("SELECT {HAS_DATA}")));
    ensure!(!has_data.fetch_one(db.pool()).await?, REFUSAL);

    let mut psql = tools.connected("psql");
    psql.args(["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]);
    let mut psql = psql.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().with_context(|| missing("psql"))?;
    let mut script = psql.stdin.take().context("psql has no input")?;
    let sent = send_script(&tools, file, &mut script);
    // Without the script's last line, this rolls everything back.
    drop(script);
    ensure!(psql.wait()?.success(), "Nothing was restored. Fix what is reported above.");
    sent?;

    sqlx::raw_sql("ANALYZE").execute(database.open().await?.pool()).await?;
    Ok(())
}

fn send_script(tools: &Tools, file: &Path, script: &mut impl Write) -> anyhow::Result<()> {
    let refuse_if =
        |condition: &str, message: &str| format!("DO $$ BEGIN IF {condition} THEN RAISE '{message}'; END IF; END $$;");
    // The instance keeps its own id, so that clicks spooled for another never reach its links.
    writeln!(
        script,
        "BEGIN; SET client_min_messages = error; LOCK users, addresses; {}
         CREATE TEMPORARY TABLE kept ON COMMIT DROP AS SELECT instance FROM click_log; {}",
        refuse_if(HAS_DATA, REFUSAL),
        drop_own_objects(),
    )?;

    let mut unpack = Command::new(tools.program("pg_restore"));
    unpack.args(["--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces", "--file=-"]);
    let mut unpack =
        unpack.stdin(File::open(file)?).stdout(Stdio::piped()).spawn().with_context(|| missing("pg_restore"))?;
    let copied = io::copy(&mut unpack.stdout.take().context("pg_restore has no output")?, script);
    if !unpack.wait()?.success() || copied.is_err() {
        bail!("Nothing was restored. Fix what pg_restore reports above.");
    }

    let known: Vec<String> = MIGRATOR.iter().map(|migration| migration.version.to_string()).collect();
    let is_newer = format!("EXISTS (SELECT FROM _sqlx_migrations WHERE version NOT IN ({}))", known.join(", "));
    Ok(writeln!(
        script,
        "RESET search_path; {} {}
         UPDATE click_log SET instance = (TABLE kept); DELETE FROM change_log; INSERT INTO change_log DEFAULT VALUES;
         COMMIT;",
        refuse_if("to_regclass('_sqlx_migrations') IS NULL", "This is a backup of some other program."),
        refuse_if(&is_newer, "Upgrade Waypost: a newer release wrote this backup."),
    )?)
}

/// Only what the migrations create, since the database may hold other programs' tables.
fn drop_own_objects() -> String {
    let lines = MIGRATOR.iter().flat_map(|migration| migration.sql.as_str().lines());
    let drops = lines.filter_map(|line| {
        let mut words = line.strip_prefix("CREATE ")?.split([' ', '(', ';']).filter(|word| *word != "UNLOGGED");
        let (kind, name) = (words.next()?, words.next()?);
        let stands_alone = ["TABLE", "TYPE", "DOMAIN", "FUNCTION", "SEQUENCE", "SCHEMA"].contains(&kind);
        stands_alone.then(|| format!("DROP {kind} IF EXISTS {name} CASCADE;"))
    });
    drops.chain(["DROP TABLE _sqlx_migrations;".into()]).collect()
}

fn is_archive(file: &Path) -> bool {
    let mut start = [0; SIGNATURE.len()];
    file.is_file() && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *SIGNATURE
}

fn missing(program: &str) -> String {
    format!("Install PostgreSQL's client programs, since {program} could not be run")
}

struct Tools {
    version: u32,
    url: Url,
    /// Kept off the command line, which every user of the machine can read.
    password: Option<String>,
}

impl Tools {
    async fn for_database(database: &Database) -> anyhow::Result<Self> {
        let version = connect(&database.options).await?.server_version_num().unwrap_or_default() / 10_000;
        Ok(Self::new(version, Url::parse(&database.url)?))
    }

    fn new(version: u32, mut url: Url) -> Self {
        let in_query = url.query_pairs().find(|(name, _)| name == "password").map(|(_, value)| value.into_owned());
        let password = in_query.or(url.password().map(|text| percent_decode_str(text).decode_utf8_lossy().into()));
        _ = url.set_password(None);
        let is_for_libpq = |pair: &&str| !pair.starts_with("password=") && !pair.starts_with("statement-cache-");
        let query = url.query().unwrap_or_default().split('&').filter(is_for_libpq).collect::<Vec<_>>().join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Self { version, url, password }
    }

    fn program(&self, name: &str) -> std::path::PathBuf {
        managed::program_for(self.version, name)
    }

    fn connected(&self, name: &str) -> Command {
        let mut command = Command::new(self.program(name));
        command.args(["--no-password", "--dbname", self.url.as_str()]);
        command.envs(self.password.iter().map(|password| ("PGPASSWORD", password)));
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_password_is_not_on_the_command_line() {
        for url in ["postgres://me:a%40b@db/x?sslmode=require", "postgres://me@db/x?password=a%40b&sslmode=require"] {
            let tools = Tools::new(15, url.parse().unwrap());
            assert_eq!(tools.url.as_str(), "postgres://me@db/x?sslmode=require");
            assert_eq!(tools.password.as_deref(), Some("a@b"));
        }
    }
}
