//! Headings, cards and buttons.

use leptos::prelude::*;

use super::Icon;

/// A page's title, with its actions beside it.
#[component]
pub fn Heading(
    #[prop(into)] title: String,
    #[prop(optional, into)] about: Option<String>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="heading">
            <div>
                <h1>{title}</h1>
                {about.map(|about| view! { <p class="muted">{about}</p> })}
            </div>
            {children.map(|actions| view! { <div class="row">{actions()}</div> })}
        </div>
    }
}

#[component]
pub fn Card(
    #[prop(into)] title: String,
    #[prop(optional, into)] about: Option<String>,
    /// For links that lead straight to it.
    #[prop(optional)]
    id: Option<&'static str>,
    children: Children,
) -> impl IntoView {
    view! {
        <section class="card stack" id=id>
            <div>
                <h2>{title}</h2>
                {about.map(|about| view! { <p class="muted">{about}</p> })}
            </div>
            {children()}
        </section>
    }
}

/// A page that is one small form, such as signing up.
#[component]
pub fn Door(
    #[prop(into)] title: String,
    #[prop(into)] about: String,
    action: &'static str,
    children: Children,
) -> impl IntoView {
    view! {
        <form class="card stack door" method="post" action=action>
            <div><h1>{title}</h1><p class="muted">{about}</p></div>
            {children()}
        </form>
    }
}

/// Stands in for an empty list, and says what to do next.
#[component]
pub fn Empty(#[prop(into)] title: String, children: Children) -> impl IntoView {
    view! { <div class="empty"><strong>{title}</strong><p>{children()}</p></div> }
}

/// A form that is only a button. `label` names it for screen readers where the page has several alike.
#[component]
pub fn PostButton(
    #[prop(into)] action: String,
    #[prop(optional)] class: &'static str,
    #[prop(optional, into)] label: Option<String>,
    children: Children,
) -> impl IntoView {
    view! { <form method="post" action=action><button class=class aria-label=label>{children()}</button></form> }
}

/// Hidden without JavaScript, where the text beside it can be selected.
#[component]
pub fn CopyButton(
    #[prop(into)] text: String,
    #[prop(into)] label: String,
    #[prop(optional)] compact: bool,
) -> impl IntoView {
    view! {
        <button type="button" class=if compact { "copy quiet compact" } else { "copy" } data-copy=text aria-label=label>
            <Icon name="copy" />
            <span aria-live="polite">{(!compact).then_some("Copy")}</span>
        </button>
    }
}

/// Text to take elsewhere, such as a key. `label` names its button.
#[component]
pub fn Copyable(id: &'static str, text: String, label: &'static str) -> impl IntoView {
    view! { <div class="copyable"><pre id=id>{text.clone()}</pre><CopyButton text label /></div> }
}
