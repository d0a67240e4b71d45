//! Tags, which exist for as long as a link carries them.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Catalog, code, store};
use crate::{
    accounts::Actor,
    db::LinkId,
    error::{Error, Result},
    text,
};

pub const MOST_PER_LINK: usize = 50;
pub const MOST_CHARS: usize = 64;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Tag {
    pub name: String,
    /// How many links that are not deleted carry it.
    pub links: i64,
}

fn name<'a>(field: &str, typed: &'a str) -> Result<&'a str> {
    let name = text::line(field, typed, MOST_CHARS)?;
    if name.contains(',') {
        return Err(Error::invalid(field, "A tag cannot contain a comma, which separates tags."));
    }
    Ok(name)
}

/// Trims the tags, and drops empty and repeated ones.
pub(super) fn tidy(typed: &[String]) -> Result<Vec<String>> {
    let mut tags: Vec<String> = Vec::new();
    for tag in typed {
        let tag = name("tags", tag)?;
        if !tag.is_empty() && !tags.iter().any(|other| other == tag) {
            tags.push(tag.to_owned());
        }
        if tags.len() > MOST_PER_LINK {
            return Err(Error::invalid("tags", format!("A link can have at most {MOST_PER_LINK} tags.")));
        }
    }
    Ok(tags)
}

/// In alphabetical order.
pub async fn list(catalog: &Catalog, actor: &Actor) -> Result<Vec<Tag>> {
    let mut tags = store::tags::all(catalog.db.pool(), actor.workspace).await?;
    tags.sort_by_cached_key(|tag| code::fold(&tag.name));
    Ok(tags)
}

/// The names of the most used tags, in alphabetical order.
pub async fn commonest(catalog: &Catalog, actor: &Actor, most: usize) -> Result<Vec<String>> {
    let mut names = store::tags::commonest(catalog.db.pool(), actor.workspace, most as i64).await?;
    names.sort_by_cached_key(|name| code::fold(name));
    Ok(names)
}

/// The links that carry the tag, deleted ones included.
pub async fn link_ids(catalog: &Catalog, actor: &Actor, tag: &str) -> Result<Vec<LinkId>> {
    store::tags::link_ids(catalog.db.pool(), actor.workspace, name("tag", tag)?).await
}

/// Renames the tag on every link. If the new name is in use, the two tags merge.
pub async fn rename(catalog: &Catalog, actor: &Actor, old: &str, new: &str) -> Result<()> {
    match name("name", new)? {
        "" => Err(Error::invalid("name", "Enter the tag's new name.")),
        new => replace(catalog, actor, old, Some(new)).await,
    }
}

/// Takes the tag off every link. The links stay.
pub async fn remove(catalog: &Catalog, actor: &Actor, tag: &str) -> Result<()> {
    replace(catalog, actor, tag, None).await
}

async fn replace(catalog: &Catalog, actor: &Actor, old: &str, new: Option<&str>) -> Result<()> {
    actor.must_edit()?;
    let mut transaction = catalog.db.begin().await?;
    let ids = store::tags::lock_links(&mut transaction, actor.workspace, name("tag", old)?).await?;
    if ids.is_empty() {
        return Err(Error::not_found("tag"));
    }
    let mut counts = store::tags::Counts::default();
    for ids in ids.chunks(2000) {
        let mut links = store::read::by_ids(&mut *transaction, ids).await?;
        for link in &mut links {
            counts.add(link, -1);
            let renamed = link.settings.tags.iter().filter_map(|tag| if tag == old { new } else { Some(tag.as_str()) });
            link.settings.tags = tidy(&renamed.map(str::to_owned).collect::<Vec<_>>())?;
            counts.add(link, 1);
        }
        store::tags::save(&mut transaction, &links, actor.user).await?;
    }
    counts.store(&mut transaction).await?;
    transaction.commit().await
}
