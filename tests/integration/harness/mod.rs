//! A server with a database of its own, a user and their key.

mod answer;
mod browser;
mod instance;
mod smtp;
mod transfer;

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, ExitStatus, Stdio},
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use reqwest::{Method, RequestBuilder};
pub use serde_json::{Value, json};

pub use self::{
    answer::{Answer, Ask},
    browser::{Browser, token_in},
    instance::{Instance, stderr, stdout},
    smtp::Smtp,
    transfer::{with_file, workbook},
};

pub const EMAIL: &str = "owner@example.com";
pub const PASSWORD: &str = "correct horse";
pub const DESKTOP: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0";
pub const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1";
pub const MASTODON: &str = "http.rb/5.2.0 (Mastodon/4.3.0; +https://social.example/)";

pub struct Server {
    pub instance: Instance,
    pub base: String,
    pub key: String,
    pub process: Child,
    http: reqwest::Client,
}

impl Server {
    pub async fn start() -> Self {
        Self::with(&[]).await
    }

    pub async fn with(settings: &[(&str, &str)]) -> Self {
        Self::with_user(Instance::external().await.with(settings))
    }

    pub fn with_user(instance: Instance) -> Self {
        let mut server = Self::of(instance, String::new());
        server.key = server.instance.add_user(EMAIL);
        server
    }

    pub fn of(instance: Instance, key: String) -> Self {
        let (process, base) = launch(&instance);
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).no_proxy().build().unwrap();
        Self { instance, base, key, process, http }
    }

    /// Another node on the same database.
    pub fn second_node(&self) -> Self {
        Self::of(self.instance.sibling(), self.key.clone())
    }

    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        kill(Pid::from_raw(self.process.id() as i32), signal).unwrap();
        self.process.wait().unwrap()
    }

    pub fn resume(&mut self) {
        (self.process, self.base) = launch(&self.instance);
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.http.request(Method::from_bytes(method.as_bytes()).unwrap(), format!("{}{path}", self.base))
    }

    pub fn api(&self, method: &str, path: &str) -> RequestBuilder {
        self.request(method, &format!("/api{path}")).bearer_auth(&self.key)
    }

    pub fn visit(&self, path: &str) -> RequestBuilder {
        self.visit_as(DESKTOP, path)
    }

    pub fn visit_as(&self, user_agent: &str, path: &str) -> RequestBuilder {
        self.request("GET", path).header("user-agent", user_agent)
    }

    pub async fn get(&self, path: &str) -> Value {
        self.api("GET", path).ask().await.expect(200)
    }

    pub async fn try_create(&self, link: Value) -> Answer {
        self.api("POST", "/links").json(&link).ask().await
    }

    pub async fn create(&self, link: Value) -> Value {
        self.try_create(link).await.expect(201)
    }

    /// Creates `/alias`, leading to `https://example.com/alias` unless `fields` says otherwise.
    pub async fn link(&self, alias: &str, fields: Value) -> Value {
        let mut link = json!({"alias": alias, "url": format!("https://example.com/{alias}")});
        link.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.create(link).await
    }

    pub async fn edit(&self, code: &str, fields: Value) -> Value {
        self.api("PATCH", &format!("/links/{code}")).json(&fields).ask().await.expect(200)
    }

    pub async fn delete(&self, code: &str) {
        self.api("DELETE", &format!("/links/{code}")).ask().await.expect(204);
    }

    pub async fn status_of(&self, path: &str) -> u16 {
        self.visit(path).ask().await.status
    }

    pub async fn location_of(&self, path: &str) -> String {
        self.visit(path).ask().await.location()
    }

    /// Waits until the link has exactly these totals.
    pub async fn counts(&self, code: &str, clicks: u64, bots: u64) {
        eventually(async || {
            let link = self.get(&format!("/links/{code}")).await;
            let found = (link["clicks"].as_u64().unwrap(), link["bots"].as_u64().unwrap());
            assert!(found.0 <= clicks && found.1 <= bots, "{found:?} is more than {clicks} and {bots}");
            found == (clicks, bots)
        })
        .await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            self.stop(if self.instance.is_managed() { Signal::SIGTERM } else { Signal::SIGKILL });
        }
    }
}

fn launch(instance: &Instance) -> (Child, String) {
    let mut process = instance.command(&[]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
    let first = lines.next().expect("the server starts").unwrap();
    std::thread::spawn(move || lines.count());
    (process, first.strip_prefix("Waypost is serving on ").unwrap().to_owned())
}

/// Polls until it holds. The limit only ends a test that has failed.
pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let began = Instant::now();
    while !holds().await {
        assert!(began.elapsed() < Duration::from_secs(90), "the condition never held");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

pub async fn all_at_once(requests: impl IntoIterator<Item = RequestBuilder>) -> Vec<Answer> {
    futures_util::future::join_all(requests.into_iter().map(Ask::ask)).await
}

pub fn count_with_status(answers: &[Answer], status: u16) -> usize {
    answers.iter().filter(|answer| answer.status == status).count()
}

pub fn in_seconds(seconds: i64) -> String {
    (chrono::Utc::now() + chrono::TimeDelta::seconds(seconds)).to_rfc3339()
}

/// One field of each object in a list, as text.
pub fn pluck(list: &Value, field: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].as_str().map_or_else(|| item[field].to_string(), str::to_owned))
        .collect()
}

/// Says so even though the output of a test that passes is captured.
pub fn skipped(what: &str) {
    _ = std::io::Write::write_all(&mut std::io::stderr(), format!("skipped {what}\n").as_bytes());
}

/// A file of the public test data, which is not part of the project.
pub fn test_data(path: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("WAYPOST_TEST_DATA");
    if folder.is_none() {
        eprintln!("skipped: WAYPOST_TEST_DATA is not set");
    }
    Some(PathBuf::from(folder?).join(path))
}
