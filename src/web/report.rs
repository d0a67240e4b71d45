//! The public form for reporting a link.

use axum::{Router, extract::State, response::Response, routing::get};
use leptos::prelude::*;

use super::{
    flash::Flash,
    page::Page,
    typed::Typed,
    ui::{Door, Field, FormState},
};
use crate::{
    http::{App, Client, Form, Query},
    moderation::reports::{self, MOST_DETAILS, NewReport},
};

const PATH: &str = "/app/report";

pub fn routes() -> Router<App> {
    Router::new().route(PATH, get(show).post(submit))
}

async fn show(page: Page, Query(query): Query<Typed>) -> Response {
    page.filled(query.only(&["link"])).render("Report a link", ReportForm).await
}

async fn submit(State(app): State<App>, Client(client): Client, page: Page, Form(typed): Form<Typed>) -> Response {
    let new = NewReport {
        short_url: typed.get("link"),
        details: typed.get("details"),
        contact: typed.get("email"),
        honeypot: typed.get("homepage"),
    };
    match reports::submit(&app.catalog, &app.lookup, &app.entrance, new, client).await {
        Ok(()) => Flash::saying("Thank you. An admin will look at the link.").redirect(PATH),
        Err(error) => page.failed(typed, error).render("Report a link", ReportForm).await,
    }
}

#[component]
fn ReportForm() -> impl IntoView {
    let form = expect_context::<FormState>();
    view! {
        <Door title="Report a link" about="Tell this server's admins of phishing, malware, spam or other abuse." action=PATH>
            <Field name="link" label="The short link" kind="url" required=true />
            <div class="field">
                <label for="details">"What is wrong with it?"</label>
                <textarea id="details" name="details" rows="4" maxlength=MOST_DETAILS required>{form.typed.get("details").to_owned()}</textarea>
                {form.error_at("details")}
            </div>
            <Field name="email" label="Your email address" kind="email" autocomplete="email" hint="Optional. Only admins see it." />
            <div hidden><input name="homepage" aria-label="Leave this empty" autocomplete="off" /></div>
            <button class="primary">"Send report"</button>
        </Door>
    }
}
