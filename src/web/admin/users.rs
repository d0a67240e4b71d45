//! All users, and their standing.

use axum::{extract::State, response::Response};
use leptos::prelude::*;

use super::{
    Admin,
    frame::{self, Listing, Search},
};
use crate::{
    db::UserId,
    error::Result,
    http::{App, Form, InPath, Query},
    moderation::{
        directory::{self, Account},
        standing::{self, Step},
    },
    web::{
        flash::Flash,
        page::Page,
        typed::Typed,
        ui::{Fold, words},
    },
};

const PATH: &str = "/app/admin/users";

pub async fn show(
    State(app): State<App>,
    Admin(user): Admin,
    page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    let accounts = directory::accounts(&app.db, &user.actor, query.get("q"), query.number("before")?).await?;
    let (listing, page) = (Listing::of(&query, accounts.iter().map(|account| account.id)), page.filled(query.clone()));
    let content = move || {
        let row = |account: Account| view! { <Row action=query.href(&format!("{PATH}/{}", account.id)) is_me=account.id == user.actor.user account /> };
        view! {
            <Search action=PATH label="Email address" />
            {listing.around("No user matches.", view! { <ul class="rows wrapping">{accounts.into_iter().map(row).collect_view()}</ul> })}
        }
        .into_any()
    };
    Ok(frame::render(page, "Users", content).await)
}

pub async fn change(
    State(app): State<App>,
    Admin(user): Admin,
    InPath(id): InPath<UserId>,
    Query(query): Query<Typed>,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let step = typed.choice("step")?;
    standing::change(&app.db, &user.actor, id, step).await?;
    let message = match step {
        Step::Suspend => "The account is suspended. Its sessions, keys and links have stopped.",
        Step::Reinstate => "The account is back, with its keys and links.",
        Step::Promote => "They are an admin now.",
        Step::Demote => "They are no longer an admin.",
        Step::Erase => "The account is erased.",
    };
    Ok(Flash::saying(message).redirect(&query.href(PATH)))
}

#[component]
fn Row(account: Account, is_me: bool, action: String) -> impl IntoView {
    let button = |step: &'static str, text: &'static str, class: &'static str| {
        view! {
            <form method="post" action=action.clone()>
                <button class=class name="step" value=step aria-label=format!("{text}: {}", account.email)>{text}</button>
            </form>
        }
    };
    let rights = if account.is_admin {
        button("demote", "Remove admin rights", "")
    } else {
        button("promote", "Make admin", "")
    };
    let access = if account.is_suspended {
        button("reinstate", "Reinstate", "")
    } else {
        button("suspend", "Suspend", "danger")
    };
    let erase = account.is_suspended.then(|| button("erase", "Erase for good", "danger"));
    view! {
        <li>
            <div>
                <div class="name">
                    <strong>{account.email.clone()}</strong>
                    {account.is_admin.then(|| view! { <span class="badge good">"Admin"</span> })}
                    {account.is_suspended.then(|| view! { <span class="badge bad">"Suspended"</span> })}
                    {(!account.email_verified).then(|| view! { <span class="badge">"Unverified address"</span> })}
                </div>
                <p class="meta">
                    <span>{format!("Joined {}", words::relative(account.created_at))}</span>
                    <span><a href=format!("/app/admin/links?creator={}", account.id)>"Their links"</a></span>
                </p>
                {erase.map(|erase| view! {
                    <Fold title="Erase this account">
                        <p class="muted">"Workspaces that nobody else is in are erased with their links. This cannot be undone."</p>
                        {erase}
                    </Fold>
                })}
            </div>
            {(!is_me).then_some((rights, access))}
        </li>
    }
}
