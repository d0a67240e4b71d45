//! A real SMTP server on loopback.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::Duration,
};

use tempfile::TempDir;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::{Server, Value, stdout};

pub struct Smtp {
    process: Child,
    lines: UnboundedReceiver<String>,
    port: String,
    certificates: TempDir,
}

impl Smtp {
    /// With a server that sends its mail here.
    pub async fn with_server() -> (Self, Server) {
        let smtp = Self::start("plain").await;
        let server = smtp.sender("smtp", "", "ca").await;
        (smtp, server)
    }

    /// `mode` is `plain`, `tls` or `starttls`. Its certificate is from the authority `ca`, and not from `other-ca`.
    pub async fn start(mode: &str) -> Self {
        let certificates = tempfile::tempdir().unwrap();
        let own = "-CA ca -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        for (name, rest) in [("ca", ""), ("other-ca", ""), ("own", own)] {
            let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
            let arguments = format!("{new} -keyout {name}.key -out {name} -subj /CN={name} {rest}");
            stdout(
                Command::new("openssl").current_dir(&certificates).args(arguments.split_whitespace()).output().unwrap(),
            );
        }
        // Debian's own Python is the one that has its python3-aiosmtpd.
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/smtp_server.py");
        let mut python = Command::new("/usr/bin/python3");
        python.current_dir(&certificates).args([script, mode, "own", "own.key"]);
        let mut process = python.stdout(Stdio::piped()).spawn().unwrap();
        let ((sender, mut lines), output) = (unbounded_channel(), BufReader::new(process.stdout.take().unwrap()));
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let port = lines.recv().await.expect("python3-aiosmtpd is installed");
        Self { process, lines, port, certificates }
    }

    /// A server that sends its mail here, and trusts only `authority`.
    pub async fn sender(&self, scheme: &str, query: &str, authority: &str) -> Server {
        Server::with(&[
            ("WAYPOST_SMTP_URL", &format!("{scheme}://waypost:p%40ss@127.0.0.1:{}{query}", self.port)),
            ("WAYPOST_MAIL_FROM", "Waypost <links@s.example>"),
            ("SSL_CERT_FILE", self.certificates.path().join(authority).to_str().unwrap()),
        ])
        .await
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
