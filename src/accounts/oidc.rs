//! The conversation with an OpenID Connect provider: discovery, then the code flow with PKCE, state and nonce.

use std::time::Duration;

use anyhow::Context;
use chrono::{DateTime, TimeDelta, Utc};
use openidconnect::{
    AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet,
    IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
    core::{CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata, CoreUserInfoClaims},
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Email, token};
use crate::{
    config::Config,
    error::{Error, Kind, Result},
};

const CALLBACK: &str = "/app/sso/callback";
const PATIENCE: Duration = Duration::from_secs(10);
const ATTEMPT_LIFETIME: TimeDelta = TimeDelta::minutes(15);

type Client =
    CoreClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointMaybeSet, EndpointMaybeSet>;

pub struct Provider {
    pub name: String,
    pub(super) issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    callback: RedirectUrl,
}

/// What the browser's session keeps while its user is at the provider.
#[derive(Serialize, Deserialize)]
pub struct Attempt {
    state: String,
    nonce: String,
    verifier: String,
    began_at: DateTime<Utc>,
}

/// Whom the provider vouches for.
pub struct Identity {
    pub(super) issuer: String,
    pub(super) subject: String,
    pub(super) email: Option<Email>,
    pub(super) email_verified: bool,
}

impl Provider {
    pub(super) fn configured(config: &Config, public_url: &Url) -> Option<Self> {
        let settings = &config.entrance;
        Some(Self {
            name: settings.oidc_name.clone(),
            issuer: settings.oidc_issuer.clone()?,
            client_id: ClientId::new(settings.oidc_client_id.clone()?),
            client_secret: settings.oidc_client_secret.clone().map(ClientSecret::new),
            callback: RedirectUrl::from_url(public_url.join(CALLBACK).ok()?),
        })
    }

    /// Where to send the browser.
    pub async fn begin(&self) -> Result<(Url, Attempt)> {
        let (client, _) = self.discover().await.map_err(failed)?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = client
            .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
            .add_scope(Scope::new("email".into()))
            .set_pkce_challenge(challenge)
            .url();
        let (state, nonce, verifier) = (state.into_secret(), nonce.secret().clone(), verifier.into_secret());
        Ok((url, Attempt { state, nonce, verifier, began_at: Utc::now() }))
    }

    pub async fn finish(&self, attempt: Attempt, state: &str, code: &str) -> Result<Identity> {
        if token::hash(state) != token::hash(&attempt.state) || Utc::now() - attempt.began_at > ATTEMPT_LIFETIME {
            return Err(not_begun());
        }
        self.exchange(attempt, code).await.map_err(failed)
    }

    async fn exchange(&self, attempt: Attempt, code: &str) -> anyhow::Result<Identity> {
        let (client, http) = self.discover().await?;
        let request = client.exchange_code(AuthorizationCode::new(code.to_owned()))?;
        let tokens = request.set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier)).request_async(&http).await?;
        let id_token = tokens.id_token().context("the provider sent no ID token")?;
        let claims = id_token.claims(&client.id_token_verifier(), &Nonce::new(attempt.nonce))?;
        let (mut email, mut verified) = (claims.email().cloned(), claims.email_verified());
        // The standard puts the address in the user info, and only some providers repeat it in the token.
        if email.is_none()
            && let Ok(request) = client.user_info(tokens.access_token().clone(), Some(claims.subject().clone()))
        {
            let info: CoreUserInfoClaims = request.request_async(&http).await?;
            (email, verified) = (info.email().cloned(), info.email_verified());
        }
        Ok(Identity {
            issuer: self.issuer.to_string(),
            subject: claims.subject().to_string(),
            email: email.and_then(|email| email.parse().ok()),
            email_verified: verified == Some(true),
        })
    }

    /// Done afresh each time, so that rotated keys work at once and a provider that is down cannot stop a start.
    async fn discover(&self) -> anyhow::Result<(Client, reqwest::Client)> {
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(PATIENCE).build()?;
        let metadata = CoreProviderMetadata::discover_async(self.issuer.clone(), &http).await?;
        let takes_basic = (metadata.token_endpoint_auth_methods_supported())
            .is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let client = CoreClient::from_provider_metadata(metadata, self.client_id.clone(), self.client_secret.clone())
            .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody })
            .set_redirect_uri(self.callback.clone());
        Ok((client, http))
    }
}

pub fn not_begun() -> Error {
    Error::forbidden("This sign-in did not begin in this browser, or took too long. Try again.")
}

fn failed(cause: anyhow::Error) -> Error {
    tracing::warn!(cause = format!("{cause:#}"), "single sign-on failed");
    Error::new(Kind::Unavailable, "sso_failed", "Single sign-on failed. The server's log has the cause.")
}
