//! Setting up, signing in, settings and API keys.

mod keys;
mod set_up;
mod settings;
mod sign_in;

use axum::{
    Router,
    routing::{get, post},
};

use crate::http::App;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/app/set-up", get(set_up::show).post(set_up::submit))
        .route("/app/sign-in", get(sign_in::show).post(sign_in::submit))
        .route("/app/sign-out", post(sign_in::sign_out))
        .route("/app/settings", get(settings::show).post(settings::submit))
        .route("/app/settings/sessions/{id}/end", post(settings::end_session))
        .route("/app/keys", get(keys::show).post(keys::create))
        .route("/app/keys/{id}/revoke", post(keys::revoke))
}
