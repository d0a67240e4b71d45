//! A limit on links that are not deleted. One workspace holds it, and others may share it.
//! The holder's row is locked while the links are counted, so the limit holds across nodes.

use foldhash::HashMap;
use sqlx::PgConnection;

use super::store;
use crate::{
    db::WorkspaceId,
    error::{Error, Kind, Result},
};

/// The workspaces that are under a quota, each with its holder, which is locked until the transaction ends.
pub(super) struct Quota(HashMap<WorkspaceId, i64>);

pub(super) struct Room {
    quota: Quota,
    /// How many more links each holder allows.
    left: HashMap<i64, i64>,
}

impl Quota {
    /// Call it before locking any link or address.
    pub async fn lock(connection: &mut PgConnection, workspaces: &[WorkspaceId]) -> Result<Self> {
        store::quota::lock(connection, workspaces).await.map(Self)
    }

    pub async fn room(self, connection: &mut PgConnection) -> Result<Room> {
        let holders: Vec<i64> = self.0.values().copied().collect();
        let left =
            if holders.is_empty() { HashMap::default() } else { store::quota::room(connection, &holders).await? };
        Ok(Room { quota: self, left })
    }
}

impl Room {
    pub fn take(&mut self, workspace: WorkspaceId) -> Result<()> {
        match self.quota.0.get(&workspace).and_then(|holder| self.left.get_mut(holder)) {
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
