//! A link from another shortener, and the checks that it must pass.

use chrono::{DateTime, NaiveDateTime, SubsecRound, Utc};
use siphasher::sip128::SipHasher13;
use uuid::Uuid;

use crate::{
    accounts::{Actor, password},
    db::DomainId,
    error::{Error, Result},
    links::{
        Catalog, Link, Settings,
        code::{self, Address},
        store::addresses::Claim,
    },
    text,
};

const MOST_CODE_CHARS: usize = 255;
pub const MOST_ADDRESSES: usize = 1000;

/// A link as another shortener knew it.
pub struct Incoming {
    /// The first is the one that is shown. With none, the link gets a generated code on `domain`.
    pub addresses: Vec<Address>,
    pub domain: DomainId,
    pub settings: Settings,
    pub created_at: Option<DateTime<Utc>>,
    pub last_click_at: Option<DateTime<Utc>>,
    pub clicks: i64,
    pub bots: i64,
    pub uses: Option<i64>,
    /// The same whichever zone is assumed, so that a second import recognises a row that has no code.
    pub times_as_written: Vec<Option<NaiveDateTime>>,
}

/// An incoming link that has passed the checks of any other.
pub struct Checked {
    pub(super) link: Link,
    pub(super) addresses: Vec<Address>,
    /// Without an address, a hash of all that its row says. It finds the link again, however that was edited.
    pub(super) source_row: Option<Uuid>,
}

impl Incoming {
    pub fn checked(self, catalog: &Catalog, actor: &Actor) -> Result<Checked> {
        let settings = self.settings.checked(&catalog.destinations, None)?;
        settings.password_hash.as_deref().map(password::check_hash).transpose()?;
        if self.addresses.len() > MOST_ADDRESSES {
            return Err(Error::invalid("code", format!("A link can bring at most {MOST_ADDRESSES} codes.")));
        }
        let mut addresses: Vec<Address> = Vec::with_capacity(self.addresses.len());
        for address in self.addresses {
            check_code(&address.code, actor)?;
            if !addresses.iter().any(|other| other.domain == address.domain && code::same(&other.code, &address.code)) {
                addresses.push(address);
            }
        }
        let source_row = addresses.is_empty().then(|| {
            // Stored, so it must never change.
            let Settings { url, title, tags, enabled, max_clicks, .. } = &settings;
            let details = (title, tags, enabled, max_clicks, &self.times_as_written, self.clicks);
            let row = (actor.workspace, self.domain.0, url, details);
            let row = postcard::to_vec(&row).expect("writing to memory cannot fail");
            Uuid::from_u128(SipHasher13::new().hash(&row).as_u128())
        });
        let created_at = self.created_at.unwrap_or_else(Utc::now).trunc_subsecs(6);
        let link = Link {
            uses: self.uses.or(settings.max_clicks.map(|_| self.clicks)).unwrap_or_default(),
            clicks: self.clicks,
            bots: self.bots,
            last_click_at: self.last_click_at,
            ..Link::new(actor.workspace, self.domain, String::new(), settings, created_at)
        };
        Ok(Checked { link, addresses, source_row })
    }
}

/// Any code will do that a visit can reach.
fn check_code(code: &str, actor: &Actor) -> Result<()> {
    text::line("code", code, MOST_CODE_CHARS)?;
    let key = code::key(code);
    let reason = if code.len().max(key.len()) > code::MOST_BYTES {
        format!("A code can have at most {} bytes.", code::MOST_BYTES)
    } else if code.is_empty() || code.split('/').any(|part| matches!(part, "." | "..")) {
        format!("No browser can ask for the code “{code}”.")
    } else if code::is_application_path(&format!("/{code}")) {
        format!("“{code}” is a path of Waypost itself.")
    } else if code::is_reserved(&key) && !actor.is_admin {
        format!("“{code}” is reserved. An admin can import it.")
    } else {
        return Ok(());
    };
    Err(Error::invalid("code", reason))
}

impl Checked {
    pub(super) fn claims(&self) -> impl Iterator<Item = Claim> {
        let (link, workspace) = (self.link.id, self.link.workspace);
        self.addresses.iter().map(move |address| Claim { address: address.clone(), link, workspace })
    }
}
