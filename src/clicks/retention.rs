//! Dropping old click rows, a month at a time, once rollups hold their totals.

use chrono::{DateTime, Utc};

use super::{Span, fold, store};
use crate::{db::Db, error::Result};

/// Drops each month that ended before `cutoff`.
pub async fn drop_rows_before(db: &Db, cutoff: DateTime<Utc>) -> Result<()> {
    for start in store::log::months(db.pool()).await? {
        let month = Span::Month.around(start);
        if month.end > cutoff {
            break;
        }
        let unrolled = store::totals::unrolled_during(&mut *db.pool().acquire().await?, &month).await?;
        for links in unrolled.chunks(100) {
            let mut transaction = db.begin().await?;
            store::log::lock_for_adding(&mut transaction).await?;
            fold::roll_up_links(&mut transaction, links).await?;
            transaction.commit().await?;
        }
        // Again with batches held off, in case a late one arrived meanwhile.
        let mut transaction = db.begin().await?;
        store::log::lock_for_removing(&mut transaction).await?;
        let unrolled = store::totals::unrolled_during(&mut transaction, &month).await?;
        fold::roll_up_links(&mut transaction, &unrolled).await?;
        store::log::drop_partition(&mut transaction, &month).await?;
        transaction.commit().await?;
    }
    Ok(())
}
