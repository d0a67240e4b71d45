//! Plain-text mail through the operator's SMTP server.

use std::time::Duration;

use lettre::{
    AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor,
    message::{Mailbox, header::ContentType},
};

use super::Email;
use crate::{
    config::Config,
    error::{Error, Kind, Result},
    text,
};

const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

impl Mailer {
    pub fn configured(config: &Config) -> Option<Self> {
        Some(Self { transport: config.entrance.smtp_url.clone()?, from: config.entrance.mail_from.clone()? })
    }

    pub async fn send(&self, to: &Email, subject: &str, body: String) -> Result<()> {
        let delivery = async {
            let message = Message::builder()
                .message_id(Some(format!("<{}@{}>", text::random(24), self.from.email.domain())))
                .from(self.from.clone())
                .to(Mailbox::new(None, to.as_str().parse()?))
                .subject(subject)
                .header(ContentType::TEXT_PLAIN)
                .body(body)?;
            tokio::time::timeout(PATIENCE, self.transport.send(message)).await??;
            anyhow::Ok(())
        };
        delivery.await.map_err(|cause| {
            tracing::warn!(%cause, "a mail could not be sent");
            Error::new(Kind::Unavailable, "mail_failed", "The mail could not be sent. The server's log has the cause.")
        })
    }

    /// For answers whose timing must not tell whether a mail went out. A failure is only logged.
    pub fn send_later(&self, to: Email, subject: &'static str, body: String) {
        let mailer = self.clone();
        tokio::spawn(async move { mailer.send(&to, subject, body).await });
    }
}
