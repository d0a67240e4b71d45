//! The rows of rules and of an A/B split. Their fields are named as errors name them, such as `rules[1].url`.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use leptos::prelude::*;
use url::form_urlencoded;

use super::time::{local, time};
use crate::{
    error::Result,
    links::{Behaviour, Conditions, Rule, Variant},
    visitors::{Device, System},
    web::{
        typed::Typed,
        ui::{Choices, Field, Fold, FormState, options, typed, words},
    },
};

/// A little more than a link may have, so that one too many gets its message.
const MOST_ROWS: usize = 60;

fn row_of<'a>(list: &str, name: &'a str) -> Option<(usize, &'a str)> {
    let (index, field) = name.strip_prefix(list)?.strip_prefix('[')?.split_once("].")?;
    Some((index.parse().ok()?, field))
}

fn row_count(typed: &Typed, list: &str) -> usize {
    typed
        .0
        .iter()
        .filter_map(|(name, _)| row_of(list, name))
        .map(|(index, _)| index.min(MOST_ROWS) + 1)
        .max()
        .unwrap_or(0)
}

/// Drops blank rows and those marked for removal, and numbers the rest in their chosen order.
pub fn tidy_rows(mut typed: Typed) -> Typed {
    for list in ["rules", "split"] {
        let mut rows = BTreeMap::<usize, Typed>::new();
        for (name, value) in typed.0.extract_if(.., |(name, _)| row_of(list, name).is_some()) {
            if let Some((index, field)) = row_of(list, &name) {
                rows.entry(index).or_default().push(field, value);
            }
        }
        let is_filled = |row: &Typed| row.0.iter().any(|(field, value)| field != "order" && !value.trim().is_empty());
        let mut rows: Vec<_> = rows.into_iter().filter(|(_, row)| is_filled(row) && !row.is_on("remove")).collect();
        // A row that was given another's number goes to that row's place.
        rows.sort_by_key(|(index, row)| {
            let order = row.get("order").parse().unwrap_or(index.saturating_add(1));
            (order, order.cmp(&index.saturating_add(1)))
        });
        for (index, (_, row)) in rows.into_iter().enumerate() {
            row.with("order", "")
                .0
                .into_iter()
                .for_each(|(field, value)| typed.push(format!("{list}[{index}].{field}"), value));
        }
    }
    typed
}

pub fn rules(typed: &Typed, zone: Tz, stored: &[DateTime<Utc>]) -> Result<Vec<Rule>> {
    let rule = |index| {
        let name = |field| format!("rules[{index}].when.{field}");
        let query = typed.text(&name("query")).unwrap_or_default();
        let when = Conditions {
            device: typed.choices(&name("device"))?,
            os: typed.choices(&name("os"))?,
            country: typed.list(&name("country")),
            language: typed.list(&name("language")),
            query: form_urlencoded::parse(query.trim_start_matches('?').as_bytes()).into_owned().collect(),
            from: time(typed, &name("from"), zone, stored)?,
            until: time(typed, &name("until"), zone, stored)?,
        };
        Ok(Rule { when, url: typed.get(&format!("rules[{index}].url")).into() })
    };
    (0..row_count(typed, "rules")).map(rule).collect()
}

pub fn split(typed: &Typed) -> Result<Vec<Variant>> {
    let variant = |index| {
        let weight = typed.number(&format!("split[{index}].weight"))?.unwrap_or(50);
        Ok(Variant { url: typed.get(&format!("split[{index}].url")).into(), weight })
    };
    (0..row_count(typed, "split")).map(variant).collect()
}

pub fn push_rows(typed: &mut Typed, behaviour: &Behaviour, zone: Tz) {
    for (index, Rule { when, url }) in behaviour.rules.iter().enumerate() {
        let name = |field| format!("rules[{index}].when.{field}");
        when.device.iter().for_each(|device| typed.push(name("device"), device.name()));
        when.os.iter().for_each(|system| typed.push(name("os"), system.name()));
        typed.push(name("country"), when.country.join(", "));
        typed.push(name("language"), when.language.join(", "));
        typed.push(name("query"), form_urlencoded::Serializer::new(String::new()).extend_pairs(&when.query).finish());
        typed.push(name("from"), local(when.from, zone));
        typed.push(name("until"), local(when.until, zone));
        typed.push(format!("rules[{index}].url"), url);
    }
    for (index, variant) in behaviour.split.iter().enumerate() {
        typed.push(format!("split[{index}].url"), &variant.url);
        typed.push(format!("split[{index}].weight"), variant.weight);
    }
}

pub fn devices() -> Vec<(String, String)> {
    options(Device::ALL.map(|device| (device.name(), words::capitalised(device.name()))))
}

pub fn systems() -> Vec<(String, String)> {
    options(System::ALL.map(|system| (system.name(), system.name())))
}

/// Submits the form without saving it, to get it back with another blank row.
#[component]
fn AddRow(list: &'static str, label: &'static str) -> impl IntoView {
    view! { <button name="add" value=list formnovalidate=true>{label}</button> }
}

#[component]
pub fn Rules() -> impl IntoView {
    let (filled, is_adding) = (row_count(&typed(), "rules"), typed().get("add") == "rules");
    let count = (filled + usize::from(is_adding)).max(1);
    view! {
        <Fold title="Rules" in_use={filled > 0} open=is_adding>
            <p class="hint">"Send some visitors elsewhere. The first rule whose conditions all hold wins."</p>
            {(0..count).map(|index| view! { <RuleRow index count is_new=is_adding && index == filled /> }).collect_view()}
            {expect_context::<FormState>().error_at("rules")}
            <AddRow list="rules" label="Add another rule" />
        </Fold>
    }
}

#[component]
fn RuleRow(index: usize, count: usize, is_new: bool) -> impl IntoView {
    let name = move |field| format!("rules[{index}].{field}");
    let places = (1..=count).map(|place| view! { <option selected=place == index + 1>{place}</option> }).collect_view();
    view! {
        <fieldset class="group stack">
            <legend>{format!("Rule {}", index + 1)}</legend>
            <Field name=name("url") label="Send to" kind="url" placeholder="https://" autofocus=is_new />
            <Choices name=name("when.device") label="Device" many=true options=devices() />
            <Choices name=name("when.os") label="Operating system" many=true options=systems() />
            <div class="columns">
                <Field name=name("when.country") label="Countries" placeholder="DE, AT" />
                <Field name=name("when.language") label="Languages" placeholder="de, pt-BR" />
                <Field name=name("when.query") label="Query parameter" placeholder="name=value" />
            </div>
            <div class="columns">
                <Field name=name("when.from") label="From" kind="datetime-local" />
                <Field name=name("when.until") label="Until" kind="datetime-local" />
            </div>
            {expect_context::<FormState>().error_at(&name("when"))}
            <div class="row">
                {(count > 1).then(|| view! { <label class="check">"Position"<select name=name("order")>{places}</select></label> })}
                <label class="check"><input type="checkbox" name=name("remove") />"Remove this rule"</label>
            </div>
        </fieldset>
    }
}

#[component]
pub fn Split() -> impl IntoView {
    let (filled, is_adding) = (row_count(&typed(), "split"), typed().get("add") == "split");
    let row = move |index: usize| {
        view! {
            <div class="variant">
                <Field name=format!("split[{index}].url") label=format!("Variant {}", index + 1) kind="url" placeholder="https://" autofocus=is_adding && index == filled />
                <Field name=format!("split[{index}].weight") label=format!("Weight {}", index + 1) kind="number" placeholder="50" />
            </div>
        }
    };
    view! {
        <Fold title="A/B split" in_use={filled > 0} open=is_adding>
            <p class="hint">"Shares out the visitors that no rule took, in place of the destination. Each visitor stays on one variant. Empty a row to remove it."</p>
            {(0..(filled + usize::from(is_adding)).max(2)).map(row).collect_view()}
            {expect_context::<FormState>().error_at("split")}
            <AddRow list="split" label="Add another variant" />
        </Fold>
    }
}
