//! The form's sections.

use chrono_tz::Tz;
use leptos::prelude::*;

use super::{
    ExpiryPicker,
    routing::{Rules, Split},
};
use crate::{
    db::LinkId,
    web::ui::{Check, Choices, Field, Fold, Select, options, typed},
};

fn any_typed(names: &[&str]) -> bool {
    names.iter().any(|name| typed().is_on(name))
}

#[component]
pub fn Basics(
    zone: Tz,
    #[prop(optional)] link: Option<LinkId>,
    #[prop(optional)] has_default_expiry: bool,
) -> impl IntoView {
    let check = link.map_or("/app/alias".into(), |link| format!("/app/alias?link={link}"));
    view! {
        <div class="columns">
            <Field name="alias" label="Alias" placeholder="A random code">
                <output class="hint" data-echo=check data-from="alias domain">{link.map(|_| "If you rename it, the old address keeps working.")}</output>
            </Field>
            <Field name="title" label="Title" />
            <Field name="tags" label="Tags" placeholder="Separated by commas" />
        </div>
        <ExpiryPicker zone has_default=has_default_expiry />
    }
}

#[component]
pub fn Advanced(zone: Tz, #[prop(optional)] is_new: bool, #[prop(optional)] has_password: bool) -> impl IntoView {
    view! {
        <div class="folds">
            <Access is_new has_password />
            <Schedule zone />
            <CampaignBuilder />
            <Rules />
            <Split />
            <SocialCard />
            <Forwarding />
        </div>
    }
}

#[component]
fn Access(is_new: bool, has_password: bool) -> impl IntoView {
    let hint = if has_password {
        "It has one. Leave this empty to keep it."
    } else {
        "Visitors must enter it. It is not shown again."
    };
    view! {
        <Fold title="Password and click limit" in_use=has_password || any_typed(&["password", "max_clicks", "long_code"])>
            <div class="columns">
                // Plain text, so that a failed form keeps it and the link is never saved unprotected by mistake.
                <Field name="password" label="Link password" hint />
                <Field name="max_clicks" label="Click limit" kind="number" hint="1 makes a one-time link. Bots use nothing up." />
            </div>
            {has_password.then(|| view! { <Check name="remove_password" label="Remove the password" /> })}
            {is_new.then(|| view! { <Check name="long_code" label="Use a 22-character code that nobody can guess" /> })}
        </Fold>
    }
}

#[component]
fn Schedule(zone: Tz) -> impl IntoView {
    view! {
        <Fold title="Start time and fallback" in_use=any_typed(&["starts_at", "expired_url"])>
            <div class="columns">
                <Field name="starts_at" label="Starts" kind="datetime-local" hint=format!("In {zone}. Until then, visitors see “not open yet”.") />
                <Field name="expired_url" label="Fallback" kind="url" placeholder="https://" hint="Where visitors go once it has expired or is used up." />
            </div>
        </Fold>
    }
}

#[component]
fn CampaignBuilder() -> impl IntoView {
    view! {
        <Fold title="Campaign (UTM)" in_use=any_typed(&["utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"])>
            <p class="hint">"Added to the main destination, for that site’s own analytics. To follow a campaign here, give its links a tag."</p>
            <div class="columns">
                <Field name="utm_source" label="Source" placeholder="newsletter" />
                <Field name="utm_medium" label="Medium" placeholder="email" />
                <Field name="utm_campaign" label="Campaign" placeholder="spring-sale" />
            </div>
            <div class="columns">
                <Field name="utm_term" label="Term" />
                <Field name="utm_content" label="Content" />
            </div>
        </Fold>
    }
}

#[component]
fn SocialCard() -> impl IntoView {
    view! {
        <Fold title="Social card" in_use=any_typed(&["card.title", "card.description", "card.image_url"])>
            <p class="hint">"What chat apps and social networks show, in place of the destination’s own card."</p>
            <div class="columns">
                <Field name="card.title" label="Card title" />
                <Field name="card.image_url" label="Card image" kind="url" placeholder="https://" />
            </div>
            <Field name="card.description" label="Card description" />
        </Fold>
    }
}

#[component]
fn Forwarding() -> impl IntoView {
    let queries = [("", "Unless the destination has its own"), ("true", "Always"), ("false", "Never")];
    let statuses = [
        ("", "302 Found"),
        ("307", "307 Temporary Redirect"),
        ("301", "301 Moved Permanently"),
        ("308", "308 Permanent Redirect"),
    ];
    view! {
        <Fold title="Forwarding and redirect status" in_use=any_typed(&["forward_query", "forward_path", "redirect_status"])>
            <Choices name="forward_query" label="Forward the visit’s query" options=options(queries) />
            <Check name="forward_path" label="Forward the path, so that /alias/intro reaches the destination’s /intro" />
            <Select
                name="redirect_status" label="Redirect status" options=options(statuses)
                hint="A browser remembers a permanent redirect for up to a day. Meanwhile its repeat visits are not counted, and it misses your edits."
            />
        </Fold>
    }
}
