//! What the page shows, all of which its URL holds.

use chrono::{Days, Utc};
use chrono_tz::Tz;

use crate::{
    accounts::sign_in::sessions::SignedIn,
    clicks::Dimension,
    db::LinkId,
    error::{Error, Result},
    http::App,
    links::{self, Link},
    stats::{Query, Scope, sharing},
    web::typed::Typed,
};

/// Each with its label and its number of days, which end today.
pub const RANGES: [(&str, &str, Option<u64>); 6] = [
    ("today", "Today", Some(1)),
    ("7d", "7 days", Some(7)),
    ("30d", "30 days", Some(30)),
    ("90d", "90 days", Some(90)),
    ("year", "Year", Some(365)),
    ("all", "All time", None),
];

#[derive(Clone)]
pub struct View {
    pub path: String,
    pub parameters: Typed,
    pub scope: Scope,
    pub link: Option<Link>,
    pub is_shared: bool,
    pub may_edit: bool,
    /// Set until a script has told a shared page its reader's time zone.
    pub wants_zone: bool,
    zone: Tz,
}

impl View {
    pub async fn of_user(app: &App, user: &SignedIn, mut parameters: Typed) -> Result<Self> {
        let not_an_id = |_| Error::invalid("link", format!("“{}” is not a link's number.", parameters.get("link")));
        let link = match parameters.number("link").map_err(not_an_id)? {
            Some(id) => Some(links::find_by_id(&app.catalog, &user.actor, LinkId(id)).await?),
            None => None,
        };
        // A link outranks a tag, so the chip of one that it does not carry would be untrue.
        if link.as_ref().zip(parameters.text("tag")).is_some_and(|(link, tag)| !link.settings.tags.contains(&tag)) {
            parameters = parameters.with("tag", "");
        }
        let scope = match (&link, parameters.text("tag")) {
            (Some(link), _) => Scope::link(&app.catalog, link),
            (None, Some(tag)) => Scope::tag(&app.catalog, &user.actor, &tag).await?,
            (None, None) => Scope::workspace(&user.actor),
        };
        Ok(Self {
            path: super::PATH.into(),
            parameters,
            scope,
            link,
            is_shared: false,
            may_edit: user.actor.must_edit().is_ok(),
            wants_zone: false,
            zone: user.zone,
        })
    }

    pub async fn shared(app: &App, token: &str, mut parameters: Typed) -> Result<Self> {
        let link = sharing::open(&app.catalog, token).await?;
        let wants_zone = !parameters.is_on("tz") && !parameters.is_on("zone");
        // Nobody typed the browser's zone, so one that is unknown here is no error.
        if let Ok(zone) = parameters.get("zone").parse::<Tz>() {
            parameters = parameters.with("tz", zone);
        }
        // A filter by destination would let a reader test guesses at it. Chat apps add parameters of their own.
        let is_filter = |name: &str| {
            Dimension::ALL.iter().any(|dimension| dimension.name() == name && *dimension != Dimension::Destination)
        };
        parameters
            .0
            .retain(|(name, _)| is_filter(name) || ["range", "from", "to", "tz", "interval"].contains(&name.as_str()));
        Ok(Self {
            path: format!("/app/shared/{token}"),
            parameters,
            scope: Scope::link(&app.catalog, &link),
            link: Some(link),
            is_shared: true,
            may_edit: false,
            wants_zone,
            zone: Tz::UTC,
        })
    }

    /// None for a custom range.
    pub fn range(&self) -> Option<&str> {
        let is_custom = self.parameters.is_on("from") || self.parameters.is_on("to");
        (!is_custom).then(|| if self.parameters.is_on("range") { self.parameters.get("range") } else { "30d" })
    }

    pub fn query(&self) -> Result<Query> {
        let parameters = self.parameters.0.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let mut query = Query::parse(parameters, &["link", "tag", "range"], self.zone)?;
        if let Some(range) = self.range() {
            let unknown = || Error::invalid("range", format!("There is no range “{range}”."));
            let (.., days) = RANGES.iter().find(|(name, ..)| *name == range).ok_or_else(unknown)?;
            let today = Utc::now().with_timezone(&query.zone).date_naive();
            (query.from, query.to) = days.map(|days| (today - Days::new(days - 1), today)).unzip();
        }
        Ok(query)
    }

    /// Such as `clicks-spring-2030-01-01-to-2030-01-31`, so that downloads can be told apart.
    pub fn file_name(&self, kind: &str) -> Result<String> {
        let query = self.query()?;
        let subject = self.link.as_ref().map(|link| link.code.clone()).or_else(|| self.parameters.text("tag"));
        let (from, to) = (query.from.map(|date| date.to_string()), query.to.map(|date| format!("to-{date}")));
        let parts: Vec<String> = [Some(kind.to_owned()), subject, from, to].into_iter().flatten().collect();
        Ok(parts.join("-").replace('/', "-"))
    }

    /// The address of this view with some parameters set, or removed if their value is empty.
    pub fn with(&self, changes: &[(&str, &str)]) -> String {
        changes
            .iter()
            .fold(self.parameters.clone(), |parameters, (name, value)| parameters.with(name, value))
            .href(&self.path)
    }
}
