//! Changing a link. Every change goes through [`change`], which records and announces it.

use chrono::{SubsecRound, Utc};

use super::{
    Catalog, Fields, Link,
    code::{Address, alias_taken},
    difference::Difference,
    quota::Quota,
    store::{self, addresses::Claim},
};
use crate::{
    accounts::Actor,
    db::LinkId,
    error::{Error, Kind, Result},
};

pub async fn edit(catalog: &Catalog, actor: &Actor, id: LinkId, mut fields: Fields) -> Result<Link> {
    actor.must_edit()?;
    for (field, value) in [("reuse", fields.reuse), ("long_code", fields.long_code)] {
        if value == Some(true) {
            return Err(Error::invalid(field, "This applies only when creating a link."));
        }
    }
    let (alias, version) = (fields.alias.take(), fields.version);
    let fields = fields.hashed().await?;
    let apply = |link: &mut Link| {
        if link.deleted_at.is_some() {
            return Err(Error::new(Kind::Conflict, "link_deleted", "This link was deleted. Restore it to change it."));
        }
        link.settings = fields.applied_to(link.settings.clone())?;
        link.code = alias.unwrap_or_else(|| link.code.clone());
        Ok(())
    };
    change(catalog, actor, id, version, apply).await
}

/// Adds and removes tags, and leaves the link's other tags alone.
pub async fn edit_tags(
    catalog: &Catalog,
    actor: &Actor,
    id: LinkId,
    add: &[String],
    remove: &[String],
) -> Result<Link> {
    let apply = |link: &mut Link| {
        link.settings.tags.retain(|tag| !remove.contains(tag));
        link.settings.tags.extend_from_slice(add);
        Ok(())
    };
    change(catalog, actor, id, None, apply).await
}

pub async fn expire_now(catalog: &Catalog, actor: &Actor, id: LinkId) -> Result<Link> {
    let apply = |link: &mut Link| {
        let (settings, now) = (&mut link.settings, Utc::now());
        settings.expires_at = Some(settings.expires_at.map_or(now, |expiry| expiry.min(now)));
        settings.starts_at = settings.starts_at.filter(|start| *start < now);
        Ok(())
    };
    change(catalog, actor, id, None, apply).await
}

/// The link answers 410 from now on. Its codes stay reserved, and it can be restored.
pub async fn delete(catalog: &Catalog, actor: &Actor, id: LinkId) -> Result<Link> {
    let apply = |link: &mut Link| {
        link.deleted_at.get_or_insert(Utc::now().trunc_subsecs(6));
        Ok(())
    };
    change(catalog, actor, id, None, apply).await
}

pub async fn restore(catalog: &Catalog, actor: &Actor, id: LinkId) -> Result<Link> {
    let apply = |link: &mut Link| {
        let not_deleted = || Error::new(Kind::Conflict, "link_not_deleted", "The link at this code is not deleted.");
        link.deleted_at.take().map(drop).ok_or_else(not_deleted)
    };
    change(catalog, actor, id, None, apply).await
}

/// With a `version`, the link must still be at it.
pub(super) async fn change(
    catalog: &Catalog,
    actor: &Actor,
    id: LinkId,
    version: Option<i32>,
    apply: impl FnOnce(&mut Link) -> Result<()>,
) -> Result<Link> {
    actor.must_edit()?;
    let mut transaction = catalog.db.begin().await?;
    let quota = Quota::lock(&mut transaction, &[actor.workspace]).await?;
    let before =
        store::update::lock(&mut transaction, actor.workspace, id).await?.ok_or_else(|| Error::not_found("link"))?;
    let mut link = before.clone();
    let difference = apply(&mut link).and_then(|()| {
        link.settings = std::mem::take(&mut link.settings).checked(&catalog.destinations, Some(&before.settings))?;
        Difference::between(&before, &link)
    });
    let is_stale = before.deleted_at.is_none() && version.is_some_and(|version| version != before.version);
    let difference = match difference.transpose() {
        // The same form sent twice is no conflict.
        None => return Ok(before),
        Some(_) if is_stale => {
            let message = "Someone else changed this link after you opened it, so your changes were not saved.";
            return Err(Error::new(Kind::Conflict, "edit_conflict", message).at("version"));
        }
        Some(difference) => difference?,
    };

    let is_restored = before.deleted_at.is_some() && link.deleted_at.is_none();
    if is_restored {
        quota.room(&mut transaction).await?.take(link.workspace)?;
    }
    if (link.code != before.code || is_restored)
        && !store::addresses::codes(&mut *transaction, id).await?.contains(&link.code)
    {
        let address = if is_restored {
            Address { domain: link.domain, code: link.code.clone(), generated: false }
        } else {
            Address::alias(link.domain, &link.code)?
        };
        if !store::addresses::claim(&mut transaction, &[Claim { address, link: id, workspace: link.workspace }]).await?
            [0]
        {
            let in_use = format!("A newer link uses “{}”. Delete that one to restore this one.", link.code);
            return Err(if is_restored {
                Error::new(Kind::Conflict, "alias_taken", in_use)
            } else {
                alias_taken(&link.code)
            });
        }
    }
    if before.settings.max_clicks.is_none() && link.settings.max_clicks.is_some() {
        link.uses = link.clicks;
    }
    link.version += 1;
    store::update::save(&mut transaction, &link).await?;
    store::history::record(&mut transaction, &link, actor.user, &difference).await?;
    store::tags::count(&mut transaction, [(&before, -1), (&link, 1)].into_iter()).await?;
    store::addresses::announce(&mut transaction, &[id]).await?;
    transaction.commit().await?;
    Ok(link)
}
