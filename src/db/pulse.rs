//! Whether a database is answering, judged by a poll that asks it several times a second.
//!
//! A deadline on each query would have to be as long as the slowest one. This tells slow work from a dead database.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::error::{Error, Result};

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// A database that answers no poll for this long counts as down.
pub(super) const SILENCE: Duration = Duration::from_millis(1800);
/// Work that begins during an outage waits for one more poll, in case the outage has just ended.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Pulse(Mutex<State>);

#[derive(Default)]
struct State {
    /// None while nothing polls, as in a command.
    last_answer: Option<Instant>,
    last_poll_failed: bool,
    renewed_at: Option<Instant>,
}

impl Pulse {
    pub fn answered(&self) {
        if self.is_down() {
            self.renew_connections();
        }
        let mut state = self.0.lock();
        (state.last_answer, state.last_poll_failed) = (Some(Instant::now()), false);
    }

    pub fn failed(&self) {
        self.0.lock().last_poll_failed = true;
    }

    pub fn silent_for(&self) -> Duration {
        self.0.lock().last_answer.map_or_default(|answer| answer.elapsed())
    }

    pub fn is_down(&self) -> bool {
        self.silent_for() > SILENCE || self.0.lock().last_poll_failed
    }

    /// Retires the connections that are open now. They may lead to a machine that will never answer again.
    pub fn renew_connections(&self) {
        self.0.lock().renewed_at = Some(Instant::now());
    }

    pub fn trusts_connection_aged(&self, age: Duration) -> bool {
        self.0.lock().renewed_at.is_none_or(|renewal| age < renewal.elapsed())
    }

    pub async fn unless_down<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let silence = async {
            let mut began = Instant::now();
            loop {
                let Some(last_answer) = self.0.lock().last_answer else { return std::future::pending().await };
                let (now, deadline) = (Instant::now(), deadline(began, last_answer));
                if deadline <= now {
                    return;
                }
                let due = deadline.min(now + POLL_INTERVAL);
                sleep_until(due).await;
                // This process was held up, and its poll with it, which says nothing about the database.
                if due.elapsed() > POLL_INTERVAL {
                    began = Instant::now() + GRACE;
                }
            }
        };
        tokio::select! {
            biased;
            done = work => Ok(done),
            () = silence => Err(Error::unavailable()),
        }
    }
}

fn deadline(began: Instant, last_answer: Instant) -> Instant {
    (last_answer + SILENCE).max(began + GRACE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_waits_less_than_two_seconds_for_a_silent_database() {
        let last_answer = Instant::now();
        for began in [0, 1, 200, 1799, 1800, 60_000].map(|later| last_answer + Duration::from_millis(later)) {
            let waited = deadline(began, last_answer) - began;
            assert!(POLL_INTERVAL < waited && waited < Duration::from_secs(2));
        }
    }

    #[test]
    fn polls_leave_most_of_a_second_for_reading_and_applying_a_change() {
        // A change may just miss one reading, and is found by the next.
        assert!(POLL_INTERVAL <= Duration::from_secs(1) / 4);
    }

    #[tokio::test]
    async fn a_stall_of_this_process_is_not_taken_for_an_outage() {
        let pulse = Pulse::default();
        pulse.answered();
        let work = async {
            tokio::task::yield_now().await;
            // Holds the runtime's only thread, as a long computation would.
            while !pulse.is_down() {
                std::thread::sleep(POLL_INTERVAL / 4);
            }
            tokio::time::sleep(POLL_INTERVAL / 4).await;
        };
        assert_eq!(pulse.unless_down(work).await, Ok(()));
    }
}
