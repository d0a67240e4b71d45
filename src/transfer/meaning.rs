//! What a row means: a link, or a click from a log.

use std::net::Ipv4Addr;

use chrono::{Datelike, TimeDelta, Utc};

use super::{
    Field, Plan,
    export::OtherAddress,
    quoted,
    reading::{DAMAGE, Reading, Result},
    short_link::{code, split_host, split_link},
    values,
};
use crate::{
    clicks::past::{Logged, PastClick},
    db::DomainId,
    links::{
        Behaviour, MOST_TITLE_CHARS, Settings,
        code::Address,
        forwards_query,
        import::{Checked, Incoming, MOST_ADDRESSES},
        tags,
    },
};

impl Reading<'_> {
    pub fn link(&mut self) -> Result<Checked> {
        let incoming = self.incoming()?;
        incoming.checked(&self.plan.catalog, &self.plan.actor).map_err(|error| self.explain(&error))
    }

    pub fn incoming(&mut self) -> Result<Incoming> {
        if self.text(Field::Url).is_empty() {
            return Err("This row has no destination.".into());
        }
        let (domain, addresses) = self.addresses()?;
        self.codes = addresses.len();
        if addresses.is_empty() {
            self.note("There was no code, so one is generated.");
        }
        let mut behaviour: Behaviour = self.json(Field::Behaviour)?;
        behaviour.expired_url = self.optional(Field::ExpiredUrl).or(behaviour.expired_url);
        // Shlink says yes for nearly every link. Where that is the default, the link stays a plain one.
        let is_default = |wanted: bool| wanted && forwards_query(self.text(Field::Url));
        let forward_query = values::flag(self.text(Field::ForwardQuery)).filter(|wanted| !is_default(*wanted));
        behaviour.forward_query = forward_query.or(behaviour.forward_query);
        let settings = Settings {
            url: self.text(Field::Url).to_owned(),
            title: self.title(),
            tags: self.tags(),
            enabled: self.is_enabled(),
            starts_at: self.time(Field::Starts)?,
            expires_at: self.time(Field::Expires)?,
            max_clicks: self.count(Field::MaxClicks)?.filter(|limit| *limit > 0),
            password_hash: self.optional(Field::PasswordHash),
            behaviour,
        };
        Ok(Incoming {
            addresses,
            domain,
            settings,
            created_at: self.time(Field::Created)?,
            last_click_at: self.time(Field::LastClick)?,
            clicks: self.count(Field::Clicks)?.unwrap_or_default(),
            bots: self.count(Field::Bots)?.unwrap_or_default(),
            uses: self.count(Field::Uses)?,
            times_as_written: std::mem::take(&mut self.times_as_written),
        })
    }

    pub fn click(&mut self, secret: u128) -> Result<(Address, PastClick)> {
        let address = self.addresses()?.1.into_iter().next().ok_or("This click names no link.")?;
        let at = self.time(Field::ClickTime)?.ok_or("This click has no time.")?;
        // Each month of clicks gets a table of its own.
        if at.year() < 2000 || at > Utc::now() + TimeDelta::days(1) {
            return Err(self.in_column(Field::ClickTime, "A click must lie between the year 2000 and today."));
        }
        if address.code.contains(char::is_control) {
            return Err(format!("{} is not a code.", quoted(&address.code)));
        }
        let logged = Logged {
            id: self.count(Field::ClickId)?.ok_or("This click has no id.")?,
            at,
            client: self.text(Field::Client).parse().unwrap_or(Ipv4Addr::UNSPECIFIED.into()),
            user_agent: self.text(Field::UserAgent),
            referrer: self.text(Field::Referrer),
            country: self.text(Field::Country),
        };
        Ok((address, PastClick::new(&logged, secret)))
    }

    /// The link's domain, and its addresses with the one to show first.
    fn addresses(&mut self) -> Result<(DomainId, Vec<Address>)> {
        let (host, path) = split_link(self.cell(Field::ShortLink));
        let named = Some(self.text(Field::Domain)).filter(|name| !["", "default"].contains(&&*name.to_lowercase()));
        let named = named.map(|name| split_host(name).map_or(name, |(host, _)| host));
        let domain = self.domain(named.or(host));
        let mut addresses = Vec::new();
        let customs = self.text(Field::CustomLink).split([',', '|', ' ', '\n']).filter(|link| !link.is_empty());
        // One too many is enough to have the row refused.
        for custom in customs.take(MOST_ADDRESSES + 1) {
            let (host, path) = split_link(custom);
            let domain = if host.is_some() { self.domain(host) } else { domain };
            addresses.push(Address { domain, code: code(path), generated: false });
        }
        match code(Some(self.cell(Field::Code)).filter(|code| !code.is_empty()).unwrap_or(path)) {
            code if !code.is_empty() => {
                let generated = values::flag(self.text(Field::Generated)) == Some(true);
                addresses.push(Address { domain, code, generated });
            }
            _ if host.is_some() => return Err(self.in_column(Field::ShortLink, "This short link has no code.")),
            _ => {}
        }
        for other in self.json::<Vec<OtherAddress>>(Field::OtherAddresses)?.into_iter().take(MOST_ADDRESSES + 1) {
            let domain = self.domain(Some(&other.domain));
            addresses.push(Address { domain, code: code(&other.code), generated: other.generated });
        }
        Ok((domain, addresses))
    }

    fn domain(&mut self, host: Option<&str>) -> DomainId {
        let Plan { catalog, actor, other_domain, .. } = self.plan;
        let Some(host) = host else { return *other_domain };
        catalog.domains.chosen(actor, Some(host)).unwrap_or_else(|_| {
            let (host, instead) = (quoted(host), catalog.domains.name(*other_domain));
            self.note(format!("{host} is not a domain of this workspace, so {instead} is used instead."));
            *other_domain
        })
    }

    fn title(&mut self) -> Option<String> {
        let title = self.optional(Field::Title)?;
        Some(self.fitted(title, "title", MOST_TITLE_CHARS))
    }

    fn tags(&mut self) -> Vec<String> {
        let separators: &[char] = if self.plan.is_literal { &[','] } else { &[',', '|', ';', '\n'] };
        let mut written = self.text(Field::Tags).split(separators).map(str::trim).filter(|tag| !tag.is_empty());
        let first = written.by_ref().take(tags::MOST_PER_LINK);
        let kept = first.map(|tag| self.fitted(tag.to_owned(), "tag", tags::MOST_CHARS)).collect();
        if written.next().is_some() {
            self.note(format!("Only the first {} tags are kept.", tags::MOST_PER_LINK));
        }
        kept
    }

    /// A label that breaks a rule is made to fit, since it is not worth the link.
    fn fitted(&mut self, mut label: String, noun: &str, most_chars: usize) -> String {
        if label.contains(char::is_control) {
            self.note(format!("Line breaks and other control characters in a {noun} become spaces."));
            label = label.replace(char::is_control, " ").split_whitespace().collect::<Vec<_>>().join(" ");
        }
        if label.len() > most_chars
            && let Some((end, _)) = label.char_indices().nth(most_chars)
        {
            self.note(format!("A {noun} is cut to {most_chars} characters."));
            label.truncate(end);
        }
        if label.contains(DAMAGE) {
            self.note(format!(
                "A {noun} holds “{DAMAGE}” where the file's text is damaged. Search for that sign to correct it."
            ));
        }
        label
    }

    /// Whether the cell holds anything but a no.
    fn is_set(&self, field: Field) -> bool {
        !values::is_blank(self.text(field)) && values::flag(self.text(field)) != Some(false)
    }

    fn is_enabled(&mut self) -> bool {
        if self.is_set(Field::Banned) {
            self.note("The link was banned or switched off, and stays disabled.");
            return false;
        }
        if self.is_set(Field::HasPassword) && self.text(Field::PasswordHash).is_empty() {
            self.note("The link had a password, which cannot be brought along. It is disabled until you set one and enable it.");
            return false;
        }
        let status = self.text(Field::Enabled);
        let is_enabled = values::flag(status);
        match is_enabled {
            Some(false) => self.note("The link was switched off, and stays disabled."),
            None if !status.is_empty() => self.note(format!("The status {} counts as enabled.", quoted(status))),
            _ => {}
        }
        is_enabled.unwrap_or(true)
    }
}
