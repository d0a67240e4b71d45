//! A workspace's limit on links that are not deleted. Its row is locked while they are counted, so the limit holds across nodes.

use foldhash::HashMap;
use sqlx::PgConnection;

use super::store;
use crate::{
    db::WorkspaceId,
    error::{Error, Kind, Result},
};

/// The workspaces that have a quota, locked until the transaction ends.
pub(super) struct Quota(Vec<i64>);

/// How many more links each of them may have.
pub(super) struct Room(HashMap<WorkspaceId, i64>);

impl Quota {
    /// Call it before locking any link or address.
    pub async fn lock(connection: &mut PgConnection, workspaces: &[WorkspaceId]) -> Result<Self> {
        store::quota::lock(connection, workspaces).await.map(Self)
    }

    pub async fn room(&self, connection: &mut PgConnection) -> Result<Room> {
        Ok(Room(if self.0.is_empty() { HashMap::default() } else { store::quota::room(connection, &self.0).await? }))
    }
}

impl Room {
    pub fn take(&mut self, workspace: WorkspaceId) -> Result<()> {
        match self.0.get_mut(&workspace) {
            Some(..=0) => {
                let message = "This workspace has as many links as it may. Delete some, or ask an admin for more.";
                return Err(Error::new(Kind::Forbidden, "quota_reached", message));
            }
            Some(room) => *room -= 1,
            None => {}
        }
        Ok(())
    }
}
