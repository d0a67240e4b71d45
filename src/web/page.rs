//! Renders a view as a whole page or as a fragment, and an error as a page.

use std::sync::{Arc, OnceLock};

use axum::{
    body::Body,
    extract::{FromRequestParts, Request},
    http::{HeaderMap, Method, Uri, header, request::Parts},
    middleware::Next,
    response::{Html, IntoResponse, Redirect, Response},
};
use leptos::{nonce::Nonce, prelude::*};
use parking_lot::Mutex;

use super::{
    flash::{self, Flash},
    security,
    typed::Typed,
    ui::{FormState, Layout},
};
use crate::{
    accounts::sign_in::sessions::SignedIn,
    error::{Error, Kind},
};

/// Filled in once a request's user is known, for the frame around any page, an error's included.
pub type Viewer = Arc<OnceLock<SignedIn>>;

pub struct Page {
    uri: Uri,
    headers: HeaderMap,
    viewer: Viewer,
    form: FormState,
    pub flash: Option<Flash>,
}

impl<S: Sync> FromRequestParts<S> for Page {
    type Rejection = !;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, !> {
        Ok(Self::of(parts))
    }
}

impl Page {
    fn of(parts: &mut Parts) -> Self {
        let viewer = parts.extensions.get_or_insert_default::<Viewer>().clone();
        let flash = Flash::read(&parts.headers).filter(|_| parts.method == Method::GET);
        Self { uri: parts.uri.clone(), headers: parts.headers.clone(), viewer, form: FormState::default(), flash }
    }

    pub fn headers(&self) -> &HeaderMap {
        &self.headers
    }

    /// Sets what the page's fields hold.
    pub fn filled(mut self, typed: Typed) -> Self {
        self.form.typed = Arc::new(typed);
        self
    }

    /// Fills in those of the fields that were not typed.
    pub fn defaulting(mut self, fields: impl IntoIterator<Item = (impl Into<String>, impl ToString)>) -> Self {
        let typed = Arc::make_mut(&mut self.form.typed);
        for (name, value) in fields {
            let name = name.into();
            if typed.all(&name).next().is_none() {
                typed.push(name, value);
            }
        }
        self
    }

    /// Shows the form again with what was typed, and the error beside its field.
    pub fn failed(mut self, typed: Typed, error: Error) -> Self {
        self.form.error = Some(error);
        self.filled(typed)
    }

    pub fn typed(&self) -> &Typed {
        &self.form.typed
    }

    pub async fn render<V: IntoView + 'static>(
        self,
        title: impl Into<String>,
        content: impl FnOnce() -> V + Send + 'static,
    ) -> Response {
        let Self { uri, viewer, form, flash, .. } = self;
        let (title, user, nonce, error, had_flash) =
            (title.into(), viewer.get().cloned(), Nonce::new(), form.error.clone(), flash.is_some());
        let here = uri.to_string();
        let page = move || {
            provide_context(form);
            provide_context(user.as_ref().map(|user| user.actor.workspace));
            view! { <Layout title user flash here>{content()}</Layout> }
        };
        // leptos_axum asks for a view that it could render many times. This one is rendered once.
        let (page, for_scripts) = (Arc::new(Mutex::new(Some(page))), nonce.clone());
        let render = leptos_axum::render_app_async_with_context(
            move || provide_context(for_scripts.clone()),
            move || page.lock().take().map(|page| page()),
        );
        let mut request = Request::new(Body::empty());
        *request.uri_mut() = uri;
        let mut response = render(request).await;
        security::protect(response.headers_mut(), &nonce);
        if had_flash {
            response.headers_mut().append(header::SET_COOKIE, flash::CLEARED);
        }
        match error {
            Some(error) => error.with_body(response),
            None => response,
        }
    }
}

/// A piece of a page, for a script to put in place.
pub fn fragment<V: IntoView>(content: impl FnOnce() -> V) -> Response {
    let mut response = Html(Owner::new().with(|| content().to_html())).into_response();
    security::protect(response.headers_mut(), &Nonce::new());
    response
}

/// Turns the problem document of a failed handler into a page.
pub async fn show_errors(request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let (page, is_get) = (Page { flash: None, ..Page::of(&mut parts) }, parts.method == Method::GET);
    let mut response = next.run(Request::from_parts(parts, body)).await;
    let Some(error) = response.extensions_mut().remove::<Error>() else { return response };
    let title = match error.kind {
        Kind::Unauthenticated => {
            let next = Some(page.uri.to_string()).filter(|next| is_get && next != "/app/").unwrap_or_default();
            return Redirect::to(&Typed::default().with("next", next).href("/app/sign-in")).into_response();
        }
        Kind::NotFound => "Not found",
        Kind::Forbidden => "Not allowed",
        Kind::Unavailable | Kind::Internal => "Something went wrong",
        _ => "That did not work",
    };
    let message = error.message.clone();
    let content = move || {
        view! {
            <div class="card stack door">
                <h1>{title}</h1>
                <p>{message}</p>
                <a class="button" href="/app/">"Back to your links"</a>
            </div>
        }
    };
    error.with_body(page.render(title, content).await)
}
