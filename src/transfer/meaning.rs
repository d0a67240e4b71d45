//! What a row means: a link, or a click from a log.

use std::{borrow::Cow, net::Ipv4Addr};

use chrono::{DateTime, Datelike, NaiveDateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;

use super::{Field, Plan, export::OtherAddress, quoted, read::Layout, read::Row, times::Time, values};
use crate::{
    clicks::past::{Logged, PastClick},
    db::DomainId,
    error::Error,
    links::{
        Behaviour, MOST_TITLE_CHARS, Settings,
        code::Address,
        import::{Checked, Incoming, MOST_ADDRESSES},
        tags,
    },
    spreadsheet,
};

/// What stands in text for bytes that could not be decoded, here or by the program that wrote the file.
const DAMAGE: char = char::REPLACEMENT_CHARACTER;
/// The fields in which a damaged character would break the link.
const EXACT: [Field; 6] =
    [Field::Url, Field::Code, Field::ShortLink, Field::CustomLink, Field::Domain, Field::ExpiredUrl];

/// An error is the reason for which the row is refused.
type Result<T> = std::result::Result<T, String>;

pub struct Reading<'a> {
    plan: &'a Plan,
    cells: &'a [String],
    /// What was assumed or changed, for the report.
    pub notes: Vec<Cow<'a, str>>,
    /// How many addresses the row brings.
    pub codes: usize,
    times_as_written: Vec<Option<NaiveDateTime>>,
}

impl<'a> Reading<'a> {
    pub fn of(plan: &'a Plan, row: &'a Row) -> Result<Self> {
        let cells = row.cells.as_deref().map_err(|reason| *reason)?;
        if cells.iter().skip(plan.survey.names.len()).any(|cell| !cell.is_empty()) {
            return Err("This row has more values than the header. Quote a value that contains the separator.".into());
        }
        let reading = Self { plan, cells, notes: Vec::new(), codes: 0, times_as_written: Vec::new() };
        match EXACT.into_iter().find(|field| reading.cell(*field).contains(DAMAGE)) {
            Some(field) => Err(reading
                .in_column(field, "The file's text is damaged where “\u{FFFD}” stands. Export it again, as UTF-8.")),
            None => Ok(reading),
        }
    }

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

    fn time(&mut self, field: Field) -> Result<Option<DateTime<Utc>>> {
        let time = self.plan.calendar.read(self.text(field)).map_err(|reason| self.in_column(field, &reason))?;
        let zone = |time: &Time| if time.is_local { self.plan.calendar.zone } else { Tz::UTC };
        self.times_as_written.push(time.as_ref().map(|time| time.at.with_timezone(&zone(time)).naive_local()));
        if time.as_ref().is_some_and(|time| time.at.year() >= 9999) {
            if field != Field::Expires {
                return Err(self.in_column(field, "Only an expiry can lie in the year 9999."));
            }
            self.note("An expiry in the year 9999 means never.");
            return Ok(None);
        }
        if time.as_ref().is_some_and(|time| time.is_local) {
            self.note(self.plan.zone_note.as_str());
        }
        Ok(time.map(|time| time.at))
    }

    fn count(&self, field: Field) -> Result<Option<i64>> {
        values::count(self.text(field)).map_err(|reason| self.in_column(field, &reason))
    }

    fn json<T: DeserializeOwned + Default>(&self, field: Field) -> Result<T> {
        match self.text(field) {
            "" => Ok(T::default()),
            json => serde_json::from_str(json).map_err(|fault| {
                self.in_column(field, &format!("This cannot be read: {}.", quoted(&fault.to_string())))
            }),
        }
    }

    fn optional(&self, field: Field) -> Option<String> {
        Some(self.text(field)).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    /// The cell, unless it is a database's word for nothing.
    fn text(&self, field: Field) -> &'a str {
        match self.cell(field) {
            "NULL" | "\\N" if !self.plan.is_literal => "",
            text => text,
        }
    }

    fn cell(&self, field: Field) -> &'a str {
        let cell = self.plan.mapping.column(field).and_then(|column| self.cells.get(column)).map_or("", String::as_str);
        if self.plan.survey.layout == Layout::Json { cell } else { spreadsheet::unguarded(cell) }
    }

    fn note(&mut self, note: impl Into<Cow<'a, str>>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn explain(&self, error: &Error) -> String {
        match error.field.as_deref().map(|name| (name, name.parse())) {
            Some((_, Ok(field))) => self.in_column(field, &error.message),
            Some((name, _)) => format!("{name}: {error}"),
            None => error.message.clone(),
        }
    }

    fn in_column(&self, field: Field, reason: &str) -> String {
        match self.plan.mapping.column(field) {
            Some(column) => format!("In {}: {reason}", quoted(&self.plan.survey.names[column])),
            None => format!("{}: {reason}", field.label()),
        }
    }
}

/// The host and the path of a link that has a scheme, or begins like `s.example.com/`.
pub fn split_host(link: &str) -> Option<(&str, &str)> {
    let after_scheme = link.split_once("://").map(|(_, rest)| rest);
    let place = after_scheme.unwrap_or(link).split(['?', '#']).next()?;
    if after_scheme.is_some() && link.get(..4)?.eq_ignore_ascii_case("http") {
        return Some(place.split_once('/').unwrap_or((place, "")));
    }
    let (host, path) = link.split(['?', '#']).next()?.split_once('/')?;
    let (name, ending) = host.split(':').next()?.rsplit_once('.')?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || ".-".contains(c));
    (is_name && ending.len() > 1 && ending.chars().all(char::is_alphabetic)).then_some((host, path))
}

/// Some products write a bare code where others write the whole link.
fn split_link(link: &str) -> (Option<&str>, &str) {
    split_host(link).map_or((None, link), |(host, path)| (Some(host), path))
}

/// A code may be written percent-encoded, and between slashes.
fn code(written: &str) -> String {
    let decoded = percent_decode_str(written).decode_utf8().unwrap_or(written.into());
    decoded.trim_matches(|c: char| c == '/' || c.is_whitespace()).to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{jumble, seeded};

    #[test]
    fn a_short_link_may_lack_its_scheme_or_its_host() {
        for (link, host, path) in [
            ("https://s.example/a/b?qr", Some("s.example"), "a/b"),
            ("s.example.com/3aB", Some("s.example.com"), "3aB"),
            ("http://localhost:3000/x", Some("localhost:3000"), "x"),
            ("brave-otter", None, "brave-otter"),
            ("report.pdf", None, "report.pdf"),
            ("v1.2/notes", None, "v1.2/notes"),
        ] {
            assert_eq!(split_link(link), (host, path));
        }
    }

    #[test]
    fn a_code_is_decoded_once() {
        assert_eq!(
            ["%E8%8F%9C", "/menu/", "c++", "100%", "%2541", "%FF"].map(code),
            ["菜", "menu", "c++", "100%", "%41", "%FF"]
        );
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn any_short_link_gives_a_host_without_a_path_and_a_trimmed_code(link in jumble("http¦s¦://¦/¦a.example¦:¦?¦#¦%¦%2F¦%E9¦é¦ ")) {
            let (host, path) = split_link(&link);
            prop_assert!(host.is_none_or(|host| !host.contains(['/', '?', '#'])));
            prop_assert!(!code(path).starts_with('/') && (link.contains(DAMAGE) || !code(path).contains(DAMAGE)));
        }
    }
}
