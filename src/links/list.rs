//! Finding a workspace's links: one by its code, or a page of them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Catalog, Link, Status, code, store};
use crate::{
    accounts::Actor,
    db::{DomainId, LinkId},
    error::{Error, Result},
    text,
};

const MOST_PER_PAGE: u32 = 1000;
const MOST_TERMS: usize = 50;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    #[default]
    Created,
    Clicks,
    LastClick,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Listing {
    /// Words that must all occur in the code, title, tags or destination. One of two letters matches the start of a word.
    /// At most 50.
    pub q: Option<String>,
    pub tag: Option<String>,
    /// Without it, every link that is not deleted.
    #[param(inline)]
    pub status: Option<Status>,
    /// Highest first.
    #[param(inline)]
    pub sort: Option<Sort>,
    #[param(minimum = 1, maximum = 1000, default = 50)]
    #[serde(default, deserialize_with = "number")]
    pub limit: Option<u32>,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<String>,
}

/// The form parser would take an empty value for an absent one.
fn number<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<u32>, D::Error> {
    u32::deserialize(value).map(Some)
}

pub struct Page {
    pub links: Vec<Link>,
    pub next_cursor: Option<String>,
}

/// A place in a sorted list: the sort value, a count or microseconds, and the id that breaks ties.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub value: i64,
    pub id: LinkId,
}

impl Position {
    fn cursor(self, sort: Sort) -> String {
        format!("{}.{}.{}", sort as u8, self.value, self.id)
    }

    fn parse(cursor: &str, sort: Sort) -> Option<Self> {
        let (value, id) = cursor.strip_prefix(&format!("{}.", sort as u8))?.split_once('.')?;
        let position = Self { value: value.parse().ok()?, id: LinkId(id.parse().ok()?) };
        (position.value >= 0 && position.time().is_some()).then_some(position)
    }

    pub fn time(self) -> Option<DateTime<Utc>> {
        DateTime::from_timestamp_micros(self.value)
    }
}

pub(super) struct Selection<'a> {
    pub terms: Vec<String>,
    pub tag: Option<&'a str>,
    pub status: Option<Status>,
    pub sort: Sort,
    pub after: Option<Position>,
    pub limit: usize,
}

pub async fn list(catalog: &Catalog, actor: &Actor, listing: &Listing) -> Result<Page> {
    let (sort, limit) = (listing.sort.unwrap_or_default(), listing.limit.unwrap_or(50));
    if !(1..=MOST_PER_PAGE).contains(&limit) {
        return Err(Error::invalid("limit", format!("The limit is from 1 to {MOST_PER_PAGE}.")));
    }
    let bad_cursor = || Error::invalid("cursor", "This cursor does not come from a list with this sort.");
    let cursor = listing.cursor.as_deref().filter(|cursor| !cursor.is_empty());
    let selection = Selection {
        terms: terms(catalog, listing.q.as_deref().unwrap_or_default())?,
        tag: Some(text::line("tag", listing.tag.as_deref().unwrap_or_default(), 200)?).filter(|tag| !tag.is_empty()),
        status: listing.status,
        sort,
        after: cursor.map(|cursor| Position::parse(cursor, sort).ok_or_else(bad_cursor)).transpose()?,
        // One more, which tells whether there is a next page.
        limit: limit as usize + 1,
    };
    let mut positions = store::page::positions(catalog.db.pool(), actor.workspace, &selection).await?;
    let has_more = positions.len() == selection.limit;
    positions.truncate(limit as usize);
    let ids: Vec<LinkId> = positions.iter().map(|position| position.id).collect();
    let next_cursor = positions.last().filter(|_| has_more).map(|last| last.cursor(sort));
    Ok(Page { links: find_many(catalog, actor, &ids).await?, next_cursor })
}

/// A pasted short link finds its link, and a pasted destination the links to it.
pub(super) fn terms(catalog: &Catalog, search: &str) -> Result<Vec<String>> {
    let words = text::line("q", search, 8192)?.split_whitespace();
    if words.clone().count() > MOST_TERMS {
        return Err(Error::invalid("q", format!("Search for at most {MOST_TERMS} words.")));
    }
    let own_host = format!("{}/", catalog.domains.name(DomainId::DEFAULT));
    let term = |word: &str| {
        let word = if word.contains("://") { &super::readable(word) } else { word };
        let word = word.split_once("://").map_or(word, |(_, place)| place);
        let word = word.strip_prefix(&own_host).unwrap_or(word);
        code::fold(&word[..word.floor_char_boundary(200)])
    };
    Ok(words.map(term).filter(|term| !term.is_empty()).collect())
}

/// The link at this code, or at one that it had before. A deleted link is found too.
pub async fn find(catalog: &Catalog, actor: &Actor, domain: DomainId, spelling: &str) -> Result<Link> {
    if spelling.contains('\0') {
        return Err(Error::not_found("link"));
    }
    let mut connection = catalog.db.pool().acquire().await?;
    let on_key = store::addresses::on_key(&mut *connection, &(domain, code::key(spelling))).await?;
    let meant = code::meant(spelling, &on_key, |claim| (&claim.address.code, claim.address.generated));
    // Forgiving punctuation, or guessing between two codes, suits a visit but not a request that may delete.
    let is_certain = |code: &str| code == spelling || (on_key.len() == 1 && code::fold(code) == code::fold(spelling));
    let claim = meant.filter(|claim| is_certain(&claim.address.code));
    let mut links = owned(&mut *connection, actor, claim.map(|claim| claim.link).as_slice()).await?;
    links.pop().ok_or_else(|| Error::not_found("link"))
}

pub async fn find_by_id(catalog: &Catalog, actor: &Actor, id: LinkId) -> Result<Link> {
    find_many(catalog, actor, &[id]).await?.pop().ok_or_else(|| Error::not_found("link"))
}

/// Those of the links that are the workspace's, in the order asked for.
pub async fn find_many(catalog: &Catalog, actor: &Actor, ids: &[LinkId]) -> Result<Vec<Link>> {
    owned(catalog.db.pool(), actor, ids).await
}

async fn owned(executor: impl sqlx::PgExecutor<'_>, actor: &Actor, ids: &[LinkId]) -> Result<Vec<Link>> {
    let mut links = store::read::by_ids(executor, ids).await?;
    links.retain(|link| link.workspace == actor.workspace);
    Ok(links)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn an_accepted_cursor_names_a_time_and_belongs_to_one_sort(cursor in "[0-2]\\.[-+]?[0-9]{0,20}\\.-?[0-9]{0,20}|.{0,9}") {
            if let Some(position) = Position::parse(&cursor, Sort::Created) {
                let again = Position::parse(&position.cursor(Sort::Created), Sort::Created).unwrap();
                prop_assert_eq!((again.value, again.id), (position.value, position.id));
                prop_assert!(position.time() >= Some(DateTime::UNIX_EPOCH) && Position::parse(&cursor, Sort::Clicks).is_none());
            }
        }
    }
}
