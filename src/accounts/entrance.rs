//! The ways into this server that its operator has set up.

use url::Url;

use super::{Mailer, oidc::Provider};
use crate::{
    config::Config,
    db::Db,
    error::{Error, Result},
};

pub struct Entrance {
    pub db: Db,
    pub mailer: Option<Mailer>,
    pub provider: Option<Provider>,
    pub takes_passwords: bool,
    pub public_url: Url,
}

impl Entrance {
    pub fn new(db: Db, public_url: Url, config: &Config) -> Self {
        Self {
            mailer: Mailer::configured(config),
            provider: Provider::configured(config, &public_url),
            takes_passwords: config.entrance.password_sign_in,
            public_url,
            db,
        }
    }

    pub fn must_take_passwords(&self) -> Result<()> {
        if self.takes_passwords { Ok(()) } else { Err(Error::forbidden("This server does not use passwords.")) }
    }

    pub fn must_mail(&self) -> Result<&Mailer> {
        self.mailer.as_ref().ok_or_else(|| Error::forbidden("This server sends no mail. Ask its admin for help."))
    }

    pub fn must_have_provider(&self) -> Result<&Provider> {
        self.provider.as_ref().ok_or_else(|| Error::forbidden("This server has no single sign-on."))
    }

    /// Built from the public URL, never from a request's `Host`, which a stranger can choose.
    pub(super) fn url(&self, page: &str, token: &str) -> String {
        format!("{}app/{page}?token={token}", self.public_url)
    }
}
