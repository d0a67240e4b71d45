//! The settings of mail and of signing in.

use anyhow::{Context, ensure};
use clap::{ArgAction, Args, builder::BoolishValueParser};
use lettre::{AsyncSmtpTransport, Tokio1Executor, message::Mailbox};
use openidconnect::IssuerUrl;
use url::Host;

#[derive(Args, Clone)]
#[command(next_help_heading = "Mail and sign-in")]
pub struct Settings {
    /// The mail server, such as smtps://user:password@mail.example.com [default: no mail]
    #[arg(long, env = "WAYPOST_SMTP_URL", global = true, hide_env_values = true, value_parser = smtp, value_name = "URL")]
    pub smtp_url: Option<AsyncSmtpTransport<Tokio1Executor>>,

    /// The sender of mail, such as "Waypost <links@example.com>"
    #[arg(long, env = "WAYPOST_MAIL_FROM", global = true, value_name = "ADDRESS")]
    pub mail_from: Option<Mailbox>,

    /// An OpenID Connect provider's issuer, exactly as its discovery document has it
    #[arg(long, env = "WAYPOST_OIDC_ISSUER", global = true, value_parser = issuer, value_name = "URL")]
    pub oidc_issuer: Option<IssuerUrl>,

    /// This server's client id at the provider
    #[arg(long, env = "WAYPOST_OIDC_CLIENT_ID", global = true, value_name = "ID")]
    pub oidc_client_id: Option<String>,

    /// Its secret [default: a public client]
    #[arg(long, env = "WAYPOST_OIDC_CLIENT_SECRET", global = true, hide_env_values = true, value_name = "SECRET")]
    pub oidc_client_secret: Option<String>,

    /// What the sign-in button calls the provider
    #[arg(long, env = "WAYPOST_OIDC_NAME", global = true, default_value = "single sign-on", value_name = "NAME")]
    pub oidc_name: String,

    /// Turn off to sign in through the provider only
    #[arg(long, env = "WAYPOST_PASSWORD_SIGN_IN", global = true, default_value = "on", value_name = "on|off")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub password_sign_in: bool,
}

impl Settings {
    /// Refuses a half-configured feature, which would otherwise be off without a word.
    pub fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.smtp_url.is_some() == self.mail_from.is_some(),
            "Set WAYPOST_SMTP_URL and WAYPOST_MAIL_FROM together."
        );
        ensure!(
            self.oidc_issuer.is_some() == self.oidc_client_id.is_some(),
            "Set WAYPOST_OIDC_ISSUER and WAYPOST_OIDC_CLIENT_ID together."
        );
        ensure!(
            self.password_sign_in || self.oidc_issuer.is_some(),
            "Set WAYPOST_OIDC_ISSUER, since with WAYPOST_PASSWORD_SIGN_IN off nobody could sign in."
        );
        Ok(())
    }
}

fn smtp(text: &str) -> anyhow::Result<AsyncSmtpTransport<Tokio1Executor>> {
    let advice = "write smtps://user:password@host, or smtp://user:password@host?tls=required for STARTTLS";
    let url = url::Url::parse(text).ok().context(advice)?;
    let is_encrypted = url.scheme() == "smtps" || url.query() == Some("tls=required");
    ensure!(
        url.password().is_none() || is_encrypted || is_loopback(&url),
        "the password could be overheard, so {advice}"
    );
    Ok(AsyncSmtpTransport::<Tokio1Executor>::from_url(text).ok().context(advice)?.build())
}

fn issuer(text: &str) -> anyhow::Result<IssuerUrl> {
    let is_safe = |url: &url::Url| url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url));
    let issuer = IssuerUrl::new(text.to_owned()).ok().filter(|issuer| is_safe(issuer.url()));
    issuer.context("write an https address, such as https://id.example.com")
}

fn is_loopback(url: &url::Url) -> bool {
    match url.host_str().and_then(|host| Host::parse(host).ok()) {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name.is_some_and(|name| name.to_string() == "localhost"),
    }
}
