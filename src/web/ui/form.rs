//! Form controls. Each takes its value and its error from the page's [`FormState`], by its name.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use leptos::prelude::*;

use crate::{error::Error, web::typed::Typed};

#[derive(Clone, Default)]
pub struct FormState {
    pub typed: Arc<Typed>,
    pub error: Option<Error>,
    is_error_shown: Arc<AtomicBool>,
}

impl FormState {
    pub fn is_at_fault(&self, name: &str) -> bool {
        self.error.as_ref().and_then(|error| error.field.as_deref()) == Some(name)
    }

    /// The message to show beside this field, if it is at fault.
    pub fn error_at(&self, name: &str) -> Option<impl IntoView + use<>> {
        let message = self.error.as_ref().filter(|_| self.is_at_fault(name))?.message.clone();
        self.is_error_shown.store(true, Ordering::Relaxed);
        Some(view! { <p class="error" id=format!("{name}-error") role="alert">{message}</p> })
    }

    pub fn unshown_error(&self) -> Option<String> {
        self.error.as_ref().filter(|_| !self.is_error_shown.load(Ordering::Relaxed)).map(|error| error.message.clone())
    }
}

pub fn typed() -> Arc<Typed> {
    expect_context::<FormState>().typed
}

/// Pairs of a value and its label.
pub fn options<V: ToString, L: ToString>(pairs: impl IntoIterator<Item = (V, L)>) -> Vec<(String, String)> {
    pairs.into_iter().map(|(value, label)| (value.to_string(), label.to_string())).collect()
}

#[component]
pub fn Field(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional, into)] hint: Option<String>,
    #[prop(optional, into)] placeholder: Option<String>,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] required: bool,
    #[prop(optional)] autofocus: bool,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let form = expect_context::<FormState>();
    let error = form.error_at(&name);
    // A user's password is never sent back.
    let value = (kind != "password").then(|| form.typed.get(&name).to_owned());
    let described_by =
        if error.is_some() { Some(format!("{name}-error")) } else { hint.is_some().then(|| format!("{name}-hint")) };
    // The browser's own check of `url` would refuse an address without a scheme.
    let (kind, input_mode) = if kind == "url" { ("text", Some("url")) } else { (kind, None) };
    view! {
        <div class="field">
            <label for=name.clone()>{label}</label>
            <input
                id=name.clone() name=name.clone() type=kind inputmode=input_mode value=value placeholder=placeholder
                autocomplete=autocomplete required=required aria-invalid=error.is_some().then_some("true")
                aria-describedby=described_by autofocus=error.is_some() || (autofocus && form.error.is_none())
                autocapitalize="none"
            />
            {error}
            {hint.map(|hint| view! { <p class="hint" id=format!("{name}-hint")>{hint}</p> })}
            {children.map(|children| children())}
        </div>
    }
}

/// A form's one upload, named `file`.
#[component]
pub fn FileField(#[prop(into)] hint: String) -> impl IntoView {
    view! {
        <div class="field">
            <label for="file">"File"</label>
            <input id="file" name="file" type="file" required aria-describedby="file-hint" />
            {expect_context::<FormState>().error_at("file")}
            <p class="hint" id="file-hint">{hint}</p>
        </div>
    }
}

#[component]
pub fn NewPassword(#[prop(default = "Password")] label: &'static str) -> impl IntoView {
    view! { <Field name="password" label kind="password" autocomplete="new-password" required=true hint="At least 8 characters." /> }
}

/// Confirms that it is the user. Someone without a password does that by having just signed in.
#[component]
pub fn CurrentPassword(name: &'static str, label: &'static str, has_password: bool) -> impl IntoView {
    has_password.then(|| view! { <Field name label kind="password" autocomplete="current-password" required=true /> })
}

#[component]
pub fn Select(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    options: Vec<(String, String)>,
    #[prop(optional, into)] hint: Option<String>,
    /// Shows the label to screen readers only.
    #[prop(optional)]
    bare: bool,
) -> impl IntoView {
    let form = expect_context::<FormState>();
    let option = |(value, label): (String, String)| {
        let is_selected = form.typed.get(&name) == value;
        view! { <option value=value selected=is_selected>{label}</option> }
    };
    let options = options.into_iter().map(option).collect_view();
    view! {
        <div class="field">
            <label for=name.clone() class=bare.then_some("unseen")>{label}</label>
            <select id=name.clone() name=name.clone() aria-describedby=hint.is_some().then(|| format!("{name}-hint"))>{options}</select>
            {form.error_at(&name)}
            {hint.map(|hint| view! { <p class="hint" id=format!("{name}-hint")>{hint}</p> })}
        </div>
    }
}

/// A row of pills. Unless `many` may be chosen, the first is chosen until another is.
#[component]
pub fn Choices(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    options: Vec<(String, String)>,
    #[prop(optional)] many: bool,
) -> impl IntoView {
    let form = expect_context::<FormState>();
    let is_typed = |value: &str| form.typed.all(&name).any(|typed| typed == value);
    let takes_first = !many && !options.iter().any(|(value, _)| is_typed(value));
    let pill = |(index, (value, label)): (usize, (String, String))| {
        let is_checked = is_typed(&value) || (takes_first && index == 0);
        view! { <label><input type=if many { "checkbox" } else { "radio" } name=name.clone() value=value checked=is_checked />{label}</label> }
    };
    let pills = options.into_iter().enumerate().map(pill).collect_view();
    view! { <fieldset class="field"><legend>{label}</legend><div class="pills">{pills}</div>{form.error_at(&name)}</fieldset> }
}

#[component]
pub fn Check(#[prop(into)] name: String, #[prop(into)] label: String) -> impl IntoView {
    let form = expect_context::<FormState>();
    view! {
        <div class="field">
            <label class="check"><input type="checkbox" name=name.clone() checked=form.typed.is_on(&name) />{label}</label>
            {form.error_at(&name)}
        </div>
    }
}

#[component]
pub fn Hidden(#[prop(into)] name: String) -> impl IntoView {
    view! { <input type="hidden" value=typed().get(&name).to_owned() name=name /> }
}

/// Folded until it is wanted. It opens by itself if a field inside is at fault.
#[component]
pub fn Fold(
    #[prop(into)] title: String,
    #[prop(optional)] in_use: bool,
    #[prop(optional)] open: bool,
    children: Children,
) -> impl IntoView {
    let form = expect_context::<FormState>();
    let (before, content, after) = (form.unshown_error(), children(), form.unshown_error());
    view! {
        <details class="fold" open=open || before != after>
            <summary>{title}{in_use.then(|| view! { <span class="badge good">"In use"</span> })}</summary>
            <div class="stack">{content}</div>
        </details>
    }
}

/// A form's action that names the workspace which the page shows, for a handler that takes `Here`.
pub fn in_workspace(path: &str) -> String {
    let workspace = expect_context::<Option<crate::db::WorkspaceId>>();
    workspace.map_or_else(|| path.to_owned(), |workspace| format!("{path}?workspace={workspace}"))
}
