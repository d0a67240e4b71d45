//! The way to the OpenID Connect provider, and back.

use axum::{
    extract::State,
    http::header,
    response::{IntoResponse, Redirect, Response},
};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use tower_sessions::Session;

use crate::{
    accounts::{
        oidc::{self, Attempt},
        sign_in::{identities, sessions::SignedIn},
        teams::invitations,
    },
    db::SignInId,
    error::{Error, Result},
    http::{App, Query},
    web::{flash::Flash, page::Page, security::local_path, session, typed::Typed},
};

const PENDING: &str = "sso";

#[derive(Serialize, Deserialize)]
enum Errand {
    SignIn {
        next: String,
        invitation: Option<String>,
    },
    /// Connects the identity to the user of this sign-in.
    Connect(SignInId),
}

/// A link rather than a form, since the pages' policy lets no form lead to another site.
pub struct ProviderButton {
    name: String,
    href: String,
}

impl ProviderButton {
    /// `query` may hold `next`, or an invitation's `token`.
    pub fn of(app: &App, query: Typed) -> Option<Self> {
        Some(Self { name: app.entrance.provider.as_ref()?.name.clone(), href: query.href("/app/sso") })
    }

    pub fn view(self) -> impl IntoView {
        view! { <a class="button" href=self.href>{format!("Continue with {}", self.name)}</a> }
    }
}

pub async fn begin(State(app): State<App>, session: Session, Query(query): Query<Typed>) -> Result<Response> {
    let invitation = query.text("token");
    if let Some(token) = &invitation {
        invitations::find(&app.db, token).await?;
    }
    let next = Some(local_path(query.get("next"))).filter(|next| next.len() <= 8192).unwrap_or_default().to_owned();
    session::keep_briefly_unless_signed_in(&session).await?;
    Ok(Redirect::to(&leave(&app, &session, Errand::SignIn { next, invitation }).await?).into_response())
}

/// Answers a form, which may not redirect to another site, with a page that goes there by itself.
pub async fn begin_connecting(app: &App, session: &Session, user: &SignedIn, page: Page) -> Result<Response> {
    let url = leave(app, session, Errand::Connect(user.id)).await?;
    let refresh = [(header::REFRESH, format!("0; url={url}"))];
    let content = || view! { <div class="card stack door"><h1>"One moment"</h1><a class="button" href=url>"Go on to the provider"</a></div> };
    Ok((refresh, page.render("Single sign-on", content).await).into_response())
}

async fn leave(app: &App, session: &Session, errand: Errand) -> Result<String> {
    let (url, attempt) = app.entrance.must_have_provider()?.begin().await?;
    session.insert(PENDING, (attempt, errand)).await?;
    Ok(url.into())
}

pub async fn callback(
    State(app): State<App>,
    session: Session,
    current: Result<SignedIn>,
    page: Page,
    Query(query): Query<Typed>,
) -> Result<Response> {
    let provider = app.entrance.must_have_provider()?;
    let (attempt, errand): (Attempt, Errand) = session.remove(PENDING).await?.ok_or_else(oidc::not_begun)?;
    session::keep_briefly_unless_signed_in(&session).await?;
    // The session layer saves nothing after a server error, which would leave the attempt open.
    session.save().await?;
    let code = query.text("code").ok_or_else(|| Error::forbidden("The provider did not sign you in."))?;
    let identity = provider.finish(attempt, query.get("state"), &code).await?;
    match errand {
        Errand::Connect(sign_in) => {
            let user = current.ok().filter(|user| user.id == sign_in).ok_or_else(oidc::not_begun)?;
            identities::connect(&app.db, user.actor.user, &identity).await?;
            Ok(Flash::saying("Single sign-on is connected.").redirect("/app/security"))
        }
        Errand::SignIn { mut next, invitation } => {
            let (user, workspace) = identities::enter(&app.db, &identity, invitation.as_deref()).await?;
            // Someone who had an account has yet to accept.
            if let Some(token) = invitation
                && invitations::find(&app.db, &token).await.is_ok()
            {
                next = Typed::from([("token", &*token)]).href("/app/join");
            }
            super::enter(&app, &session, &page, (user, workspace), &Typed::from([("next", &*next)])).await
        }
    }
}
