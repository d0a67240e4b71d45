//! Changing the blocklist. Typed hosts and each loaded list are kept apart, so that a feed can be loaded again.

use foldhash::HashSet;

use super::{file, with_parents};
use crate::{
    accounts::{Actor, audit},
    db::{Change, Db, Transaction, UserId},
    error::{Error, Result},
    links::store::blocklist as store,
    text,
};

/// Every node reads the whole list when it changes, and serves no other change meanwhile.
const MOST_ENTRIES: i64 = 2_000_000;
const AT_ONCE: usize = 50_000;
const TYPED: &str = "";

#[derive(Clone, Copy)]
pub enum Editor<'a> {
    Admin(&'a Actor),
    CommandLine,
}

#[derive(Clone)]
pub struct Entry {
    pub host: String,
    /// Empty if it was typed.
    pub source: String,
}

#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub hosts: i64,
}

pub struct Loaded {
    pub added: u64,
    pub removed: u64,
    /// The numbers of the lines that name no host.
    pub skipped: Vec<usize>,
}

impl std::fmt::Display for Loaded {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Hosts added: {}. Removed: {}.", self.added, self.removed)?;
        let Some(first) = self.skipped.first() else { return Ok(()) };
        write!(formatter, " Lines that name no host: {}, from line {first} on.", self.skipped.len())
    }
}

struct Edit {
    transaction: Transaction,
    by: Option<UserId>,
}

impl Edit {
    async fn begin(db: &Db, editor: Editor<'_>) -> Result<Self> {
        let by = editor.allowed()?;
        let mut transaction = db.begin().await?;
        store::lock_sweep(&mut transaction).await?;
        Ok(Self { transaction, by })
    }

    async fn commit(mut self, field: &str, action: &str) -> Result<()> {
        if store::count(&mut self.transaction).await? > MOST_ENTRIES {
            return Err(too_many(field));
        }
        store::restart_sweep(&mut self.transaction).await?;
        audit::record(&mut self.transaction, self.by, None, action).await?;
        self.transaction.announce(Change::Blocklist).await?;
        self.transaction.commit().await
    }
}

impl Editor<'_> {
    fn allowed(self) -> Result<Option<UserId>> {
        match self {
            Self::Admin(actor) => actor.must_administer().map(|()| Some(actor.user)),
            Self::CommandLine => Ok(None),
        }
    }
}

/// Returns the host as it was stored.
pub async fn add(db: &Db, editor: Editor<'_>, typed: &str) -> Result<String> {
    let (mut edit, host) = (Edit::begin(db, editor).await?, host("host", typed)?);
    if store::insert(&mut edit.transaction, TYPED, &[&host]).await? > 0 {
        edit.commit("host", &format!("Blocked {host}")).await?;
    }
    Ok(host)
}

/// `source` is the list to take it from, or empty for a typed host.
pub async fn remove(db: &Db, editor: Editor<'_>, typed: &str, source: &str) -> Result<()> {
    let (mut edit, host) = (Edit::begin(db, editor).await?, host("host", typed)?);
    if store::delete(&mut edit.transaction, source, &[&host]).await? == 0 {
        return Err(Error::not_found("entry on the blocklist"));
    }
    edit.commit("host", &format!("Unblocked {host}")).await
}

/// Makes the list of this name hold exactly the file's hosts.
pub async fn load(db: &Db, editor: Editor<'_>, name: &str, content: Vec<u8>) -> Result<Loaded> {
    editor.allowed()?;
    let name = list_name(name)?;
    if content.len() > file::MOST_FILE_BYTES {
        return Err(Error::invalid("file", format!("A list can have at most {} MB.", file::MOST_FILE_BYTES >> 20)));
    }
    let parse = move || file::parse(&content, MOST_ENTRIES as usize);
    let parsed = tokio::task::spawn_blocking(parse).await.map_err(Error::internal)?;
    // A failed download must not empty the list.
    if parsed.hosts.len() <= parsed.skipped.len() {
        let reason = "This is not a list of hosts, so nothing was changed. Use a hosts file, or one host on each line.";
        return Err(Error::invalid("file", reason));
    }
    if parsed.hosts.len() as i64 > MOST_ENTRIES {
        return Err(too_many("file"));
    }
    Ok(Loaded { skipped: parsed.skipped, ..replace(db, editor, name, &Vec::from_iter(parsed.hosts)).await? })
}

pub async fn unload(db: &Db, editor: Editor<'_>, name: &str) -> Result<()> {
    editor.allowed()?;
    let is_known = replace(db, editor, list_name(name)?, &[]).await?.removed > 0;
    if is_known { Ok(()) } else { Err(Error::not_found("list")) }
}

async fn replace(db: &Db, editor: Editor<'_>, name: &str, hosts: &[String]) -> Result<Loaded> {
    let mut edit = Edit::begin(db, editor).await?;
    let stored = store::hosts_of(&mut edit.transaction, name).await?;
    let mut gone: HashSet<&str> = stored.split_ascii_whitespace().collect();
    let new: Vec<&str> = hosts.iter().map(String::as_str).filter(|host| !gone.remove(host)).collect();
    let mut loaded = Loaded { added: 0, removed: 0, skipped: Vec::new() };
    for hosts in gone.into_iter().collect::<Vec<_>>().chunks(AT_ONCE) {
        loaded.removed += store::delete(&mut edit.transaction, name, hosts).await?;
    }
    for hosts in new.chunks(AT_ONCE) {
        loaded.added += store::insert(&mut edit.transaction, name, hosts).await?;
    }
    if loaded.added + loaded.removed > 0 {
        edit.commit("file", &format!("Changed the list “{name}”. {loaded}")).await?;
    }
    Ok(loaded)
}

/// The entries that block `search`. Without one, a page of the typed hosts.
pub async fn entries(db: &Db, admin: &Actor, search: &str, after: &str) -> Result<Vec<Entry>> {
    admin.must_administer()?;
    let wanted = (!search.trim().is_empty()).then(|| host("q", search)).transpose()?;
    let hosts: Option<Vec<&str>> = wanted.as_deref().map(|host| with_parents(host).collect());
    store::entries(db.pool(), hosts.as_deref(), after, audit::PAGE).await
}

pub async fn sources(db: &Db, admin: &Actor) -> Result<Vec<Source>> {
    admin.must_administer()?;
    store::sources(db.pool()).await
}

/// Whether some links have yet to be compared with the list as it is now.
pub async fn is_sweeping(db: &Db) -> Result<bool> {
    Ok(store::sweep_position(db.pool()).await? > 0)
}

fn host(field: &str, typed: &str) -> Result<String> {
    let host = file::host(text::line(field, typed, file::MOST_LINE_BYTES)?);
    host.ok_or_else(|| Error::invalid(field, "Enter a host, such as phishing.example."))
}

fn list_name(typed: &str) -> Result<&str> {
    let name = text::line("name", typed, 100)?;
    if name.is_empty() { Err(Error::invalid("name", "Give the list a name.")) } else { Ok(name) }
}

fn too_many(field: &str) -> Error {
    Error::invalid(field, format!("The blocklist holds at most {MOST_ENTRIES} entries. Nothing was changed."))
}
