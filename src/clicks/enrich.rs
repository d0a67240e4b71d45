//! Turns a hit into a click, and leaves behind all that could identify its visitor.

use std::borrow::Cow;

use url::form_urlencoded;

use super::{Click, Hit};
use crate::visitors::{self, Agent, Locator, QR_MARKER, Visitor};

const MOST_DESTINATION_BYTES: usize = 290;
const MOST_CAMPAIGN_CHARS: usize = 100;

pub fn append_click(hit: &Hit<'_>, locator: &Locator, visitor_key: &[u8; 16], records: &mut Vec<u8>) {
    let (agent, place) = (Agent::of(hit.user_agent), locator.place(hit.client));
    let referrer = lower_case(visitors::referrer_host(hit.referrer));
    let language = lower_case(visitors::primary_language(visitors::language(hit.accept_language)));
    let via = if hit.query.split('&').any(|pair| pair == QR_MARKER) { "qr" } else { "" };
    let [source, medium, campaign] = campaign(hit.query);
    let destination = shortened(hit.alternative);
    let click = Click {
        workspace: hit.workspace,
        link: hit.link,
        at: hit.at,
        visitor: visitors::fingerprint(visitor_key, hit.client, hit.user_agent),
        is_bot: agent.visitor != Visitor::Person && !hit.confirmed,
        values: [
            place.country,
            place.region,
            place.city,
            agent.device.name(),
            agent.browser(),
            agent.system.name(),
            &referrer,
            &language,
            via,
            &source,
            &medium,
            &campaign,
            &destination,
        ],
    };
    click.append_to(records);
}

/// The checksum keeps apart two long destinations that begin alike.
fn shortened(url: &str) -> Cow<'_, str> {
    if url.len() <= MOST_DESTINATION_BYTES {
        return url.into();
    }
    format!("{}…{:08x}", &url[..url.floor_char_boundary(MOST_DESTINATION_BYTES)], crc32fast::hash(url.as_bytes()))
        .into()
}

fn lower_case(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) { text.to_ascii_lowercase().into() } else { text.into() }
}

fn campaign(query: &str) -> [String; 3] {
    let mut values = <[String; 3]>::default();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        if let Some(index) = ["utm_source", "utm_medium", "utm_campaign"].iter().position(|known| name == *known) {
            // PostgreSQL would refuse a NUL, and the whole batch with it.
            let value: String = value.chars().filter(|c| !c.is_control()).take(MOST_CAMPAIGN_CHARS).collect();
            // Statistics use these two names for rows of their own.
            values[index] =
                if matches!(value.trim(), "(none)" | "(other)") { String::new() } else { value.trim().to_owned() };
        }
    }
    values
}
