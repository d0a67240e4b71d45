//! What the pages of administration share: their tabs, a search field and paging.

use axum::response::Response;
use leptos::prelude::*;

use crate::{
    accounts::audit::PAGE,
    web::{
        page::Page,
        typed::Typed,
        ui::{Empty, Heading, typed},
    },
};

const TABS: [(&str, &str); 8] = [
    ("Reports", "reports"),
    ("Links", "links"),
    ("Users", "users"),
    ("Workspaces", "workspaces"),
    ("Domains", "domains"),
    ("Blocklist", "blocklist"),
    ("Sign-up", "sign-up"),
    ("Audit log", "audit"),
];

pub async fn render(page: Page, tab: &'static str, content: impl FnOnce() -> AnyView + Send + 'static) -> Response {
    let link = move |(name, path)| view! { <a href=format!("/app/admin/{path}") aria-current=(name == tab).then_some("page")>{name}</a> };
    let framed = move || {
        view! {
            <Heading title="Administration" />
            <nav class="segments tabs" aria-label="Administration">{TABS.map(link)}</nav>
            {content()}
        }
        .into_any()
    };
    page.render(format!("{tab} · Administration"), framed).await
}

#[component]
pub fn Search(
    action: &'static str,
    label: &'static str,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <form class="row search" role="search" action=action>
            <input type="search" name="q" value=typed().get("q").to_owned() aria-label=label placeholder=label autocomplete="off" />
            {children.map(|children| children())}
            <button>"Search"</button>
        </form>
    }
}

/// One page of a list.
pub struct Listing {
    is_empty: bool,
    next: Option<String>,
}

impl Listing {
    /// `keys` are those of the rows. The next page is asked for with the last of them as `before`.
    pub fn of<K: ToString>(query: &Typed, keys: impl ExactSizeIterator<Item = K>) -> Self {
        let count = keys.len() as i64;
        let next = keys.last().filter(|_| count == PAGE).map(|last| query.clone().with("before", last).href(""));
        Self { is_empty: count == 0, next }
    }

    pub fn around(self, if_empty: &'static str, rows: impl IntoView + 'static) -> AnyView {
        view! {
            <div class="card">
                {self.is_empty.then(|| view! { <Empty title="Nothing here">{if_empty}</Empty> })}
                {rows}
                {self.next.map(|href| view! { <div class="pager"><a class="button" href=href rel="next">"Next page"</a></div> })}
            </div>
        }
        .into_any()
    }
}
