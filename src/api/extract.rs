//! Reads requests, with errors that name the field at fault.

use axum::{
    extract::{FromRequestParts, Path},
    http::request::Parts,
};
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::IntoParams;

use crate::{
    accounts::Actor,
    db::DomainId,
    error::{Error, Kind, Result},
    http::App,
    links::{self, Idempotency, Link},
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OnDomain {
    /// A short domain other than the default one.
    pub domain: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct AtCode {
    /// Write a `/` in it as `%2F`.
    #[serde(default = "bulk")]
    code: String,
}

fn bulk() -> String {
    "bulk".into()
}

/// The caller, and the domain that `?domain=` picks.
pub struct Caller(pub Actor, pub DomainId);

impl FromRequestParts<App> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let actor = Actor::from_request_parts(parts, app).await?;
        let OnDomain { domain } = crate::http::parse_form(parts.uri.query().unwrap_or_default().as_bytes())?;
        Ok(Self(actor, app.domains.chosen(&actor, domain.as_deref())?))
    }
}

/// The caller and their link at `{code}`, which may have been deleted.
pub struct AnyLink(pub Actor, pub Link);

impl FromRequestParts<App> for AnyLink {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Caller(actor, domain) = Caller::from_request_parts(parts, app).await?;
        let Path(AtCode { code }) = Path::from_request_parts(parts, app).await.map_err(|_| Error::not_found("link"))?;
        Ok(Self(actor, links::find(&app.catalog, &actor, domain, &code).await?))
    }
}

/// The same, but a deleted link is not found.
pub struct OwnLink(pub Actor, pub Link);

impl FromRequestParts<App> for OwnLink {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let AnyLink(actor, link) = AnyLink::from_request_parts(parts, app).await?;
        if link.deleted_at.is_some() { Err(Error::not_found("link")) } else { Ok(Self(actor, link)) }
    }
}

/// The `Idempotency-Key` header, with the address that the request was sent to.
pub struct RepeatKey(Option<(axum::http::HeaderValue, String)>);

impl FromRequestParts<App> for RepeatKey {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self> {
        Ok(Self(parts.headers.get("idempotency-key").map(|key| (key.clone(), parts.uri.to_string()))))
    }
}

impl RepeatKey {
    /// Spacing and the order of fields do not make a link a different one.
    pub fn for_links(&self, links: &[&[u8]]) -> Result<Option<Idempotency>> {
        let Some((key, address)) = &self.0 else { return Ok(None) };
        // One at a time, since JSON as a tree takes up to eighty times the memory.
        let canonical = |link: &&[u8]| match parse_link::<serde_json::Value>(link) {
            Ok(mut link) => {
                link.sort_all_objects();
                link.to_string().into_bytes()
            }
            Err(_) => link.to_vec(),
        };
        let links: Vec<u8> = links.iter().map(canonical).collect::<Vec<_>>().join(&0);
        Idempotency::new(key.as_bytes(), &[address.as_bytes(), &links]).map(Some)
    }
}

/// In bulk, a link has the same limit as by itself.
pub fn parse_link<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    if json.len() > super::MOST_BODY_BYTES {
        return Err(Error::new(Kind::TooLarge, "body_too_large", "One link can have at most 1 MB."));
    }
    crate::http::parse_json(json)
}
