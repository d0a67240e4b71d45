//! Reading clicks. One [`Query`] drives every report, whether it comes from rollups or from rows.

pub mod csv;
mod gather;
mod period;
mod query;
mod recent;
mod report;
mod scope;
mod series;
pub mod sharing;
mod store;

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use sqlx::PgPool;

pub use self::{
    period::{Interval, instant_of},
    query::{NONE, OTHER, Query},
    recent::Latest,
    report::{Bucket, Report, Row, TopLink, Totals},
    scope::Scope,
};
use crate::{
    accounts::Actor,
    background, clicks,
    db::{LinkId, ReadPool},
    error::Result,
    links::{self, Catalog},
};

const CONNECTIONS: u32 = 4;
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Reads on connections of its own, so that heavy queries cannot starve anything else.
#[derive(Clone)]
pub struct Stats {
    catalog: Arc<Catalog>,
    pool: ReadPool,
    /// Downloads last as long as their reader takes, so they have no time limit and fewer connections.
    downloads: PgPool,
}

impl Stats {
    pub fn new(catalog: Arc<Catalog>) -> Self {
        let pool = ReadPool::new(&catalog.db, CONNECTIONS, TIME_LIMIT);
        Self { pool, downloads: catalog.db.separate_pool(2), catalog }
    }

    /// The primary's, then the replica's if there is one.
    pub fn pools(&self) -> impl Iterator<Item = &PgPool> {
        self.pool.pools()
    }

    /// Runs `read` off the serving threads, where it must own what it was `asked`.
    async fn read<A: Send + Sync + 'static, T: Send + 'static>(
        &self,
        asked: A,
        read: for<'a> fn(&'a PgPool, &'a A) -> BoxFuture<'a, Result<T>>,
    ) -> Result<T> {
        let pools = self.pool.clone();
        background::run(async move { pools.read(|pool| read(pool, &asked)).await }).await
    }

    /// Forgets every click of the link so far.
    pub async fn reset(&self, actor: &Actor, link: LinkId) -> Result<()> {
        actor.must_edit()?;
        let link = links::find_by_id(&self.catalog, actor, link).await?;
        let mut transaction = self.catalog.db.begin().await?;
        clicks::erase::link(&mut transaction, link.workspace, link.id).await?;
        transaction.commit().await
    }
}
