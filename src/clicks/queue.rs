//! The only part of recording that a redirect runs: a copy into a bounded buffer.

use std::net::IpAddr;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::db::{LinkId, WorkspaceId};

const MOST_BYTES: usize = 16 << 20;

/// A redirect as it was served. It exists only in memory.
#[derive(Serialize, Deserialize)]
pub struct Hit<'a> {
    pub workspace: WorkspaceId,
    pub link: LinkId,
    /// Microseconds since 1970.
    pub at: i64,
    pub client: IpAddr,
    /// The visitor pressed a button, and so is a person whatever their user agent says.
    pub confirmed: bool,
    pub user_agent: &'a str,
    pub referrer: &'a str,
    pub accept_language: &'a str,
    pub query: &'a str,
    pub alternative: &'a str,
}

#[derive(Default)]
pub struct Queue(Mutex<Vec<u8>>);

impl Queue {
    /// Never waits. When the buffer is full, the click is dropped and counted.
    pub fn push(&self, mut hit: Hit<'_>) {
        let limits = [
            (&mut hit.user_agent, 600),
            (&mut hit.referrer, 300),
            (&mut hit.accept_language, 40),
            (&mut hit.query, 2000),
        ];
        for (text, most_bytes) in limits {
            *text = &text[..text.floor_char_boundary(most_bytes)];
        }
        let mut buffer = self.0.lock();
        if buffer.len() > MOST_BYTES || postcard::serialize_with_flavor(&hit, &mut *buffer).is_err() {
            metrics::counter!("waypost_clicks_dropped_total", "reason" => "queue_full").increment(1);
        }
    }

    /// Exchanges the queued hits for the emptied `spare`.
    pub(super) fn swap(&self, spare: &mut Vec<u8>) {
        spare.clear();
        std::mem::swap(&mut *self.0.lock(), spare);
    }
}
