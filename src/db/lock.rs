//! The advisory locks by which nodes take turns. Each is held until its transaction ends.

use sqlx::PgConnection;

use crate::error::Result;

#[derive(Clone, Copy)]
#[repr(i64)]
pub enum Lock {
    Clicks = 0x5750_0001,
    Tidying,
    Upkeep,
    SetUp,
    Domains,
    Standing,
    NewLinks,
}

impl Lock {
    pub async fn take(self, connection: &mut PgConnection) -> Result<()> {
        sqlx::query!("SELECT FROM pg_advisory_xact_lock($1)", self as i64).execute(connection).await?;
        Ok(())
    }

    /// Shuts out only those who `take` it.
    pub async fn share(self, connection: &mut PgConnection) -> Result<()> {
        sqlx::query!("SELECT FROM pg_advisory_xact_lock_shared($1)", self as i64).execute(connection).await?;
        Ok(())
    }

    /// False if another transaction holds it.
    pub async fn try_take(self, connection: &mut PgConnection) -> Result<bool> {
        let query = sqlx::query_scalar!(r#"SELECT pg_try_advisory_xact_lock($1) AS "taken!""#, self as i64);
        Ok(query.fetch_one(connection).await?)
    }
}
