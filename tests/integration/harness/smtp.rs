//! A real SMTP server on loopback.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::Duration,
};

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::{Server, Value};

pub struct Smtp {
    process: Child,
    lines: UnboundedReceiver<String>,
}

impl Smtp {
    /// With a server that sends its mail here.
    pub async fn with_server() -> (Self, Server) {
        // Debian's own Python is the one that has its python3-aiosmtpd.
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/smtp_server.py");
        let mut process = Command::new("/usr/bin/python3").arg(script).stdout(Stdio::piped()).spawn().unwrap();
        let ((sender, mut lines), output) = (unbounded_channel(), BufReader::new(process.stdout.take().unwrap()));
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let port = lines.recv().await.expect("python3-aiosmtpd is installed");
        let url = format!("smtp://waypost:p%40ss@127.0.0.1:{port}");
        let smtp = Self { process, lines };
        (smtp, Server::with(&[("WAYPOST_SMTP_URL", &url), ("WAYPOST_MAIL_FROM", "Waypost <links@s.example>")]).await)
    }

    /// The text of the next mail, which must be for this address alone.
    pub async fn next_to(&mut self, address: &str) -> String {
        let line = tokio::time::timeout(Duration::from_secs(90), self.lines.recv()).await.unwrap().unwrap();
        let mail: Value = serde_json::from_str(&line).unwrap();
        assert_eq!((&mail["from"], &mail["to"]), (&"links@s.example".into(), &[address].into()), "{mail}");
        mail["text"].as_str().unwrap().to_owned()
    }

    pub fn stop(&mut self) {
        _ = self.process.kill();
        self.process.wait().unwrap();
    }
}

impl Drop for Smtp {
    fn drop(&mut self) {
        self.stop();
    }
}
