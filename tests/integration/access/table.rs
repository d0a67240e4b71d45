//! Reads routes.txt.

use reqwest::RequestBuilder;

use crate::harness::{Server, with_file};

pub struct Row {
    pub rule: &'static str,
    statuses: &'static str,
    method: &'static str,
    pub path: String,
    body: &'static str,
}

pub fn rows() -> Vec<Row> {
    let lines = include_str!("routes.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let row = |line: &'static str| {
        let mut words = line.split_whitespace();
        let [rule, statuses, method, path, body] = [(); 5].map(|()| words.next().unwrap_or_default());
        let mut paths = ["/v1/", "/v2/", "/v3/"].map(|version| path.replace("/vN/", version)).to_vec();
        paths.dedup();
        paths.into_iter().map(move |path| Row { rule, statuses, method, path, body })
    };
    lines.flat_map(row).collect()
}

impl Row {
    /// As the router names it.
    pub fn route(&self) -> String {
        let path = self.path_with(|name, _| format!("{{{name}}}"));
        format!("{} {}", self.method, path.split('?').next().unwrap())
    }

    pub fn allows(&self, status: u16) -> bool {
        self.statuses.split('|').any(|allowed| allowed == status.to_string())
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.path.contains(text) || self.body.contains(text)
    }

    pub fn request(&self, server: &Server, key: &str) -> RequestBuilder {
        let path = self.path_with(|_, value| value.to_owned()).replace("KEY", key);
        let request = server.request(if self.method == "ANY" { "GET" } else { self.method }, &path);
        let kind = if self.body.starts_with('{') { "application/json" } else { "application/x-www-form-urlencoded" };
        let request = match self.body {
            "FILE" => with_file(request),
            body => request.header("content-type", kind).body(body.replace("KEY", key)),
        };
        if key.is_empty() { request } else { request.bearer_auth(key).header("x-api-key", key) }
    }

    fn path_with(&self, parameter: impl Fn(&str, &str) -> String) -> String {
        let fill = |(index, part): (usize, &str)| match part.split_once('=').filter(|_| index % 2 == 1) {
            Some((name, value)) => parameter(name, value),
            None => part.to_owned(),
        };
        self.path.split(['{', '}']).enumerate().map(fill).collect()
    }
}
