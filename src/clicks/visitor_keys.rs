//! The daily key of the visitor hash. Every node uses the same one, and none keeps it past its UTC day.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate, Utc};
use parking_lot::Mutex;

use super::store;
use crate::{db::Db, error::Result};

#[derive(Default)]
pub struct VisitorKeys(Mutex<BTreeMap<NaiveDate, [u8; 16]>>);

impl VisitorKeys {
    /// Makes one up if the database has not been heard from since before yesterday.
    pub fn today(&self) -> [u8; 16] {
        let (today, mut keys) = (Utc::now().date_naive(), self.0.lock());
        keys.retain(|day, _| *day >= today);
        *keys.entry(today).or_insert_with(rand::random)
    }

    /// Offers this node's keys for today and tomorrow, and adopts those that were offered first.
    pub async fn agree(&self, db: &Db) -> Result<()> {
        let today = Utc::now().date_naive();
        for day in [today, today + Days::new(1)] {
            let offer = *self.0.lock().entry(day).or_insert_with(rand::random);
            let agreed = store::log::agree_on_key(db.pool(), day, &offer, today).await?;
            self.0.lock().insert(day, agreed.try_into().unwrap_or(offer));
        }
        Ok(())
    }
}
