//! From the form's fields to a link's, and back.

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

use super::{
    routing,
    time::{expiry, local, time},
};
use crate::{
    error::Result,
    links::{self, Campaign, Card, Fields, Link},
    web::typed::Typed,
};

/// `link` is the one being edited, if any.
pub fn fields(typed: &Typed, zone: Tz, link: Option<&Link>) -> Result<Fields> {
    let times = link.map_or_default(stored_times);
    let password = Some(typed.get("password")).filter(|password| !password.is_empty()).map(str::to_owned);
    Ok(Fields {
        alias: typed.text("alias"),
        title: Some(typed.text("title")),
        tags: Some(Some(typed.list("tags"))),
        starts_at: Some(time(typed, "starts_at", zone, &times)?),
        expires_at: expiry(
            typed,
            zone,
            &link.and_then(|link| link.settings.expires_at).into_iter().collect::<Vec<_>>(),
        )?,
        expired_url: Some(typed.text("expired_url")),
        max_clicks: Some(typed.number("max_clicks")?),
        password: (password.is_some() || typed.is_on("remove_password")).then_some(password),
        long_code: Some(typed.is_on("long_code")),
        forward_query: Some(typed.get("forward_query").parse().ok()),
        forward_path: Some(Some(typed.is_on("forward_path"))),
        redirect_status: Some(typed.number("redirect_status")?),
        rules: Some(Some(routing::rules(typed, zone, &times)?)),
        split: Some(Some(routing::split(typed)?)),
        card: Some(Some(Card {
            title: typed.text("card.title"),
            description: typed.text("card.description"),
            image_url: typed.text("card.image_url"),
        })),
        utm: Some(campaign(typed, link.map_or("", |link| &link.settings.url))),
        version: typed.number("version")?,
        ..Fields::to(typed.get("url"))
    })
}

/// Only what was changed in the builder overrides the parameters in the destination's own field.
/// Another page that brings no campaign of its own takes all that the builder shows.
fn campaign(typed: &Typed, stored_url: &str) -> Campaign {
    fn page_of(url: &str) -> &str {
        url.trim().split(['?', '#']).next().unwrap_or_default()
    }
    let url = typed.get("url");
    let has_moved = page_of(url) != page_of(&links::readable(stored_url)) && Campaign::of(url) == Campaign::default();
    let before = if has_moved { Campaign::default() } else { Campaign::of(stored_url) };
    let [source, medium, campaign, term, content] = before.parameters().map(|(name, before)| {
        Some(typed.get(name)).filter(|value| *value != before.unwrap_or_default()).map(str::to_owned)
    });
    Campaign { source, medium, campaign, term, content }
}

fn stored_times(link: &Link) -> Vec<DateTime<Utc>> {
    let of_rules = link.settings.behaviour.rules.iter().flat_map(|rule| [rule.when.from, rule.when.until]);
    of_rules.chain([link.settings.starts_at]).flatten().collect()
}

pub fn typed_of(link: &Link, zone: Tz) -> Typed {
    fn shown(value: Option<impl ToString>) -> String {
        value.map_or_default(|value| value.to_string())
    }
    let (settings, behaviour) = (&link.settings, &link.settings.behaviour);
    let card = behaviour.card.clone().unwrap_or_default();
    let mut typed = Typed::default();
    for (name, value) in [
        ("url", links::readable(&settings.url)),
        ("alias", link.code.clone()),
        ("title", shown(settings.title.as_ref())),
        ("tags", settings.tags.join(", ")),
        ("expiry", if settings.expires_at.is_some() { "exact" } else { "never" }.into()),
        ("expires_at", local(settings.expires_at, zone)),
        ("starts_at", local(settings.starts_at, zone)),
        ("expired_url", shown(behaviour.expired_url.as_ref())),
        ("max_clicks", shown(settings.max_clicks)),
        ("forward_query", shown(behaviour.forward_query)),
        ("forward_path", shown(behaviour.forward_path.then_some("on"))),
        ("redirect_status", shown(Some(behaviour.redirect_status).filter(|status| *status != 302))),
        ("card.title", shown(card.title)),
        ("card.description", shown(card.description)),
        ("card.image_url", shown(card.image_url)),
        ("version", link.version.to_string()),
    ] {
        typed.push(name, value);
    }
    for (name, value) in Campaign::of(&settings.url).parameters() {
        typed.push(name, shown(value));
    }
    routing::push_rows(&mut typed, behaviour, zone);
    typed
}
