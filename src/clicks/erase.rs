//! Removing clicks on request.

use std::collections::BTreeMap;

use sqlx::PgConnection;

use super::{
    Quarter, Span, fold,
    rows::{self, Selection},
    store::{self, rollups::Rollup},
    summary::Summary,
};
use crate::{
    db::{LinkId, WorkspaceId},
    error::Result,
};

/// Forgets a link's clicks, in its workspace's statistics too as far back as rows are kept.
pub async fn link(connection: &mut PgConnection, workspace: WorkspaceId, link: LinkId) -> Result<()> {
    store::log::lock_for_removing(connection).await?;
    store::totals::reset(connection, link).await?;
    store::rollups::delete_links(connection, &[(workspace, link)]).await?;
    // A visitor cannot be subtracted from a sketch, so the days are summarised afresh.
    for day in store::log::delete_link_rows(connection, workspace, link).await? {
        let day = Span::Day.around(day);
        store::rollups::delete_within_days(connection, workspace, &day).await?;
        // The empty summary has the day rebuilt even if no click is left in it.
        let mut summaries = BTreeMap::from([(Quarter::containing(day.start.timestamp_micros()), Summary::default())]);
        let selection = Selection { during: Some(day), ..Selection::all(workspace) };
        rows::each(connection, &selection, |click| {
            summaries.entry(Quarter::containing(click.at)).or_default().add(click)
        })
        .await?;
        let parts =
            summaries.into_iter().map(|(quarter, summary)| Rollup::new(workspace, None, quarter.start(), summary));
        store::rollups::add_parts(connection, &parts.collect::<Vec<_>>()).await?;
    }
    let mut pass = fold::Pass::default();
    while !pass.fold_some(connection, Some(workspace)).await? {}
    Ok(())
}

/// Drops the rollups of links that were purged. Their clicks still count for their workspace.
pub async fn purged_links(connection: &mut PgConnection, links: &[(WorkspaceId, LinkId)]) -> Result<()> {
    store::rollups::delete_links(connection, links).await
}

pub async fn workspace(connection: &mut PgConnection, workspace: WorkspaceId) -> Result<()> {
    store::log::lock_for_removing(connection).await?;
    store::log::delete_workspace(connection, workspace).await
}
