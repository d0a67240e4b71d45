//! Turns a hit into a click, and leaves behind all that could identify its visitor.

use std::borrow::Cow;

use url::form_urlencoded;

use super::{Click, Hit, click};
use crate::visitors::{self, Agent, Locator, Place, QR_MARKER, Visitor};

const MOST_DESTINATION_BYTES: usize = 290;
const MOST_CAMPAIGN_CHARS: usize = 100;

/// Returns how many there were.
pub fn append_clicks(hits: &[u8], locator: &Locator, visitor_key: &[u8; 16], records: &mut Vec<u8>) -> u64 {
    let hits: Vec<Hit<'_>> = click::records(hits).map(|(_, hit)| hit).collect();
    // In a loop of their own, the searches wait for memory side by side.
    let places: Vec<Place<'_>> = hits.iter().map(|hit| locator.place(hit.client)).collect();
    hits.iter().zip(places).for_each(|(hit, place)| append_click(hit, place, visitor_key, records));
    hits.len() as u64
}

fn append_click(hit: &Hit<'_>, place: Place<'_>, visitor_key: &[u8; 16], records: &mut Vec<u8>) {
    let agent = Agent::of(hit.user_agent);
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
