//! One action on the selected links.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use crate::{
    accounts::sign_in::sessions::SignedIn,
    db::LinkId,
    error::{Error, Result},
    http::{App, Form},
    links::{self, Fields},
    web::{
        flash::Flash,
        link_form::{PRESETS, expiry},
        security::local_path,
        typed::Typed,
        ui::words,
    },
};

const MOST_SELECTED: usize = 100;

pub async fn submit(State(app): State<App>, user: SignedIn, Form(typed): Form<Typed>) -> Result<Response> {
    user.actor.must_edit()?;
    let ids: Vec<LinkId> = typed.all("id").filter_map(|id| id.parse().ok().map(LinkId)).collect();
    if ids.len() > MOST_SELECTED {
        return Err(Error::invalid("id", format!("Select at most {MOST_SELECTED} links at once.")));
    }
    let (mut changed, mut verb, mut refusal) = (Vec::new(), "", None);
    for id in &ids {
        match apply(&app, &user, *id, &typed).await {
            Ok(done) => {
                verb = done;
                changed.push(*id);
            }
            Err(error) => refusal = Some(error.message),
        }
    }
    let done = (!changed.is_empty()).then(|| format!("{} {verb}.", words::count(changed.len(), "link")));
    let left =
        refusal.map(|reason| format!("{} not changed: {reason}", words::count(ids.len() - changed.len(), "link")));
    let flash = Flash {
        is_warning: left.is_some() || ids.is_empty(),
        undo: if typed.get("action") == "delete" { changed } else { Vec::new() },
        ..Flash::saying(if ids.is_empty() {
            "Select some links first.".into()
        } else {
            done.into_iter().chain(left).collect::<Vec<_>>().join(" ")
        })
    };
    Ok(flash.redirect(local_path(typed.get("back"))))
}

/// Returns what was done, for the message.
async fn apply(app: &App, user: &SignedIn, id: LinkId, typed: &Typed) -> Result<&'static str> {
    let (catalog, actor, tags) = (&app.catalog, &user.actor, typed.list("with_tags"));
    let edit = |fields| links::edit(catalog, actor, id, fields);
    let (verb, result) = match typed.get("action") {
        "tag" | "untag" if tags.is_empty() => return Err(Error::invalid("with_tags", "Enter a tag.")),
        "tag" => ("tagged", links::edit_tags(catalog, actor, id, &tags, &[]).await),
        "untag" => ("untagged", links::edit_tags(catalog, actor, id, &[], &tags).await),
        "expire" if typed.get("expiry") == "now" => ("expired", links::expire_now(catalog, actor, id).await),
        "expire" => (
            "given a new expiry",
            edit(Fields { expires_at: expiry(typed, user.zone, &[])?, ..Fields::default() }).await,
        ),
        "disable" => ("disabled", edit(Fields { enabled: Some(Some(false)), ..Fields::default() }).await),
        "enable" => ("enabled", edit(Fields { enabled: Some(Some(true)), ..Fields::default() }).await),
        "delete" => ("deleted", links::delete(catalog, actor, id).await),
        "restore" => ("restored", links::restore(catalog, actor, id).await),
        _ => return Err(Error::not_found("action")),
    };
    result.map(|_| verb)
}

/// Shown while any link is selected.
#[component]
pub fn BulkBar(are_deleted: bool) -> impl IntoView {
    let presets = [("now", "Now")]
        .into_iter()
        .chain(PRESETS)
        .map(|(value, label)| view! { <option value=value>{label}</option> })
        .collect_view();
    let actions = (!are_deleted).then(|| {
        view! {
            <div class="joined">
                <input name="with_tags" aria-label="Tags to add or remove" placeholder="Tag" autocomplete="off" />
                <button name="action" value="tag">"Add tag"</button>
                <button name="action" value="untag">"Remove tag"</button>
            </div>
            <div class="joined">
                <select name="expiry" aria-label="When to expire">{presets}</select>
                <button name="action" value="expire">"Expire"</button>
            </div>
            <div class="joined">
                <button name="action" value="disable">"Disable"</button>
                <button name="action" value="enable">"Enable"</button>
            </div>
            <button class="danger" name="action" value="delete">"Delete"</button>
        }
    });
    view! {
        <div class="bulk" role="group" aria-label="Selected links">
            <strong class="selected"></strong>
            <button type="button" class="quiet with-script" data-select-all>"Select all"</button>
            {actions}
            {are_deleted.then(|| view! { <button class="primary" name="action" value="restore">"Restore"</button> })}
        </div>
    }
}

/// The same actions on one link, from its own page.
#[component]
pub fn LinkAction(
    link: LinkId,
    action: &'static str,
    label: &'static str,
    #[prop(optional)] class: &'static str,
) -> impl IntoView {
    let back = if action == "delete" { "/app/".into() } else { super::path(link) };
    view! {
        <form method="post" action="/app/links/bulk">
            <input type="hidden" name="id" value=link.0 />
            <input type="hidden" name="back" value=back />
            <button class=class name="action" value=action>{label}</button>
        </form>
    }
}
