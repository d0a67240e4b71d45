use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use reqwest::RequestBuilder;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::harness::*;

const CLIENTS: usize = 4;
/// Leaves some of the machine to the tests that run alongside.
const PACE: Duration = Duration::from_millis(4);

/// One request, repeated by several clients until this is finished or dropped.
pub struct Load {
    tally: Arc<Mutex<Tally>>,
    stop: CancellationToken,
    clients: JoinSet<()>,
}

#[derive(Default)]
pub struct Tally {
    /// The body of each answer that had the expected status.
    pub served: Vec<String>,
    pub failures: Vec<String>,
}

impl Load {
    pub fn visits(base: &str, path: &str) -> Self {
        Self::of(&super::client().get(format!("{base}{path}")).header("user-agent", DESKTOP), 302)
    }

    pub fn creates(base: &str, key: &str) -> Self {
        let link = json!({"url": "https://example.com/new"});
        Self::of(&super::client().post(format!("{base}/api/links")).bearer_auth(key).json(&link), 201)
    }

    fn of(request: &RequestBuilder, expected: u16) -> Self {
        let mut load = Self { tally: Arc::default(), stop: CancellationToken::new(), clients: JoinSet::new() };
        for _ in 0..CLIENTS {
            let (request, tally, stop) = (request.try_clone().unwrap(), load.tally.clone(), load.stop.clone());
            load.clients.spawn(async move {
                while !stop.is_cancelled() {
                    let answer = async {
                        let response = request.try_clone().unwrap().send().await?;
                        reqwest::Result::Ok((response.status(), response.text().await?))
                    };
                    match answer.await {
                        Ok((status, body)) if status == expected => tally.lock().served.push(body),
                        other => tally.lock().failures.push(format!("{other:?}")),
                    }
                    tokio::time::sleep(PACE).await;
                }
            });
        }
        load
    }

    /// Waits until this many more have been served.
    pub async fn serves(&self, more: usize) {
        let goal = self.tally.lock().served.len() + more;
        eventually(async || self.tally.lock().served.len() >= goal).await;
    }

    pub async fn finish(self) -> Tally {
        self.stop.cancel();
        self.clients.join_all().await;
        std::mem::take(&mut self.tally.lock())
    }

    /// Returns how many were served.
    pub async fn finish_without_failure(self) -> u64 {
        let Tally { served, failures } = self.finish().await;
        assert!(failures.is_empty(), "{} failed, the first with {}", failures.len(), failures[0]);
        served.len() as u64
    }
}

impl Tally {
    /// Of the links that [`Load::creates`] was told exist.
    pub fn codes(&self) -> Vec<String> {
        pluck(&self.served.iter().map(|link| serde_json::from_str::<Value>(link).unwrap()).collect(), "code")
    }
}
