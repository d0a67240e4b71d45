//! The work that batches put off: folding their summaries into rollups, and ranking their links.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use sqlx::PgConnection;
use tokio::time::sleep;

use super::{
    Quarter, Span,
    rows::{self, Selection},
    store::{
        self,
        rollups::{Place, Rollup},
    },
    summary::Summary,
};
use crate::{
    db::{Db, LinkId, WorkspaceId},
    error::Result,
};

/// Unpacked, a summary can take a few hundred kilobytes.
const REBUILT_AT_ONCE: usize = 24;
const TURN_WAIT: Duration = Duration::from_millis(100);

pub async fn tidy(db: &Db) -> Result<()> {
    Pass::default().advance(db, Duration::MAX).await.map(drop)
}

/// One walk through the workspaces and links that have parts, and then the ranking. If it began again after each
/// new batch, it would rewrite the first ones without end, and never reach the last.
#[derive(Default)]
pub struct Pass {
    reached: Option<Place>,
    is_folded: bool,
}

impl Pass {
    /// Tries one step at least, and returns whether it finished within the time allowed. Nodes take turns.
    pub async fn advance(&mut self, db: &Db, allowed: Duration) -> Result<bool> {
        let began = Instant::now();
        loop {
            let mut transaction = db.begin().await?;
            store::log::lock_for_adding(&mut transaction).await?;
            let has_turn = store::log::try_lock_for_tidying(&mut transaction).await?;
            let is_finished = has_turn && self.step(&mut transaction).await?;
            transaction.commit().await?;
            if !has_turn {
                sleep(TURN_WAIT).await;
            }
            if is_finished || began.elapsed() >= allowed {
                return Ok(is_finished);
            }
        }
    }

    async fn step(&mut self, connection: &mut PgConnection) -> Result<bool> {
        if self.is_folded {
            return store::totals::rank_some(connection).await;
        }
        self.is_folded = self.fold_some(connection, None).await?;
        Ok(false)
    }

    /// Returns whether those were the last parts. To wait for none would never end while the last link is busy.
    pub(super) async fn fold_some(
        &mut self,
        connection: &mut PgConnection,
        workspace: Option<WorkspaceId>,
    ) -> Result<bool> {
        let (summaries, are_last) = store::rollups::take_parts(connection, workspace, self.reached).await?;
        self.reached = summaries.keys().next_back().copied();
        fold(connection, summaries).await?;
        Ok(are_last)
    }
}

async fn fold(connection: &mut PgConnection, mut summaries: BTreeMap<Place, Summary>) -> Result<()> {
    // A longer span is rebuilt from the shorter, not added to, so that a value that rises slowly is never trimmed away.
    for span in Span::ALL {
        if span != Span::Quarter {
            let widened = |place: Place| Place { starts_at: span.around(place.starts_at).start, ..place };
            summaries = summaries.into_keys().map(|place| (widened(place), Summary::default())).collect();
        }
        let places: Vec<Place> = summaries.keys().copied().collect();
        for places in places.chunks(REBUILT_AT_ONCE) {
            let taken = |place: &Place| (*place, summaries.get_mut(place).map_or_default(std::mem::take));
            let mut some = places.iter().map(taken).collect();
            store::rollups::absorb(connection, span, &mut some).await?;
            let rollups = some.into_iter().map(|(place, summary)| Rollup::at(place, span, summary));
            store::rollups::put(connection, span, &rollups.collect::<Vec<_>>()).await?;
        }
    }
    Ok(())
}

/// Gives links rollups of their own, made from their rows so far.
pub(super) async fn roll_up_links(connection: &mut PgConnection, links: &[LinkId]) -> Result<()> {
    // Few at a time, since a summary for each click takes far more memory than the click.
    for links in links.chunks(10) {
        for (workspace, links) in store::totals::mark_rolled_up(connection, links).await? {
            let mut summaries = BTreeMap::<(LinkId, Quarter), Summary>::new();
            let selection = Selection { links: Some(&links), ..Selection::all(workspace) };
            rows::each(connection, &selection, |click| {
                summaries.entry((click.link, Quarter::containing(click.at))).or_default().add(click)
            })
            .await?;
            let parts = summaries
                .into_iter()
                .map(|((link, quarter), summary)| Rollup::new(workspace, Some(link), quarter.start(), summary));
            store::rollups::add_parts(connection, &parts.collect::<Vec<_>>()).await?;
        }
    }
    Ok(())
}
