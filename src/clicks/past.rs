//! Clicks from another shortener's log, each of which is stored and counted once.

use std::net::IpAddr;

use chrono::{DateTime, Utc};
use tokio::task::spawn_blocking;

use super::{Click, Dimension, batch::Batch, store};
use crate::{
    db::{Db, LinkId, WorkspaceId},
    error::{Error, Result},
    visitors::{self, Agent, Visitor},
};

/// What is kept of a logged click: no more than of any other.
pub struct PastClick {
    /// Its id in the log.
    source_id: i64,
    at: DateTime<Utc>,
    visitor: u64,
    agent: Agent,
    referrer: String,
    country: String,
}

pub struct Logged<'a> {
    pub id: i64,
    pub at: DateTime<Utc>,
    pub client: IpAddr,
    pub user_agent: &'a str,
    pub referrer: &'a str,
    pub country: &'a str,
}

impl PastClick {
    /// `secret` belongs to one import, and is discarded with it.
    pub fn new(logged: &Logged<'_>, secret: u128) -> Self {
        let key_of_day = (secret ^ (logged.at.timestamp() / 86_400) as u128).to_le_bytes();
        let country = logged.country.to_ascii_uppercase();
        Self {
            source_id: logged.id,
            at: logged.at,
            visitor: visitors::fingerprint(&key_of_day, logged.client, logged.user_agent),
            agent: Agent::of(logged.user_agent),
            referrer: visitors::referrer_host(logged.referrer).to_ascii_lowercase(),
            country: if country_emoji::code_to_name(&country).is_some() { country } else { String::new() },
        }
    }

    fn append_to(&self, workspace: WorkspaceId, link: LinkId, records: &mut Vec<u8>) {
        let mut values = [""; Dimension::COUNT];
        values[Dimension::Country as usize] = &self.country;
        values[Dimension::Device as usize] = self.agent.device.name();
        values[Dimension::Browser as usize] = self.agent.browser();
        values[Dimension::Os as usize] = self.agent.system.name();
        values[Dimension::Referrer as usize] = &self.referrer;
        let (at, is_bot) = (self.at.timestamp_micros(), self.agent.visitor != Visitor::Person);
        Click { workspace, link, at, visitor: self.visitor, is_bot, values }.append_to(records);
    }
}

/// Stores the clicks that are new, and returns how many those are.
pub async fn add(db: &Db, workspace: WorkspaceId, clicks: &[(LinkId, PastClick)], dry_run: bool) -> Result<usize> {
    let mut transaction = db.begin().await?;
    let ids: Vec<(LinkId, i64)> = clicks.iter().map(|(link, click)| (*link, click.source_id)).collect();
    let mut new = store::past::remember(&mut transaction, &ids).await?;
    if dry_run || new.is_empty() {
        return Ok(new.len());
    }
    let (mut records, mut links) = (Vec::new(), Vec::new());
    for (link, click) in clicks.iter().filter(|(link, click)| new.remove(&(*link, click.source_id))) {
        click.append_to(workspace, *link, &mut records);
        links.push(*link);
    }
    let batch = spawn_blocking(move || Batch::new(records)).await.map_err(Error::internal)?;
    batch.ensure_partitions(db).await?;
    store::log::lock_for_adding(&mut transaction).await?;
    store::past::take_from_imported_totals(&mut transaction, &links).await?;
    batch.store_in(transaction).await
}
