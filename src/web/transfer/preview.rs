//! How a file will be read, with the means to correct that.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use chrono_tz::{TZ_VARIANTS, Tz};
use leptos::prelude::*;

use super::PATH;
use crate::{
    accounts::sign_in::sessions::SignedIn,
    error::Result,
    http::{App, Form, InPath, Query},
    links::{Catalog, import::Incoming},
    transfer::{
        DateOrder, Field, Options, Plan, Sample,
        uploads::{self, Upload},
    },
    web::{
        page::Page,
        typed::Typed,
        ui::{Card, Heading, Select, options, words},
    },
};

const SAMPLES: usize = 5;

pub async fn show(
    State(app): State<App>,
    user: SignedIn,
    page: Page,
    InPath(id): InPath<i64>,
    Query(typed): Query<Typed>,
) -> Result<Response> {
    let upload = uploads::find(&app.db, &user.actor, id).await?;
    let chosen = if typed.0.is_empty() { upload.options.clone() } else { chosen(&typed)? };
    render(&app, user, page, upload, chosen).await
}

pub async fn start(
    State(app): State<App>,
    user: SignedIn,
    page: Page,
    InPath(id): InPath<i64>,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    let (upload, chosen) = (uploads::find(&app.db, &user.actor, id).await?, chosen(&typed)?);
    match uploads::plan(&app.catalog, &user.actor, &upload, &chosen).await.and_then(|plan| plan.check().map(|()| plan))
    {
        Ok(plan) => uploads::start(&app.db, &upload, plan, &chosen).await?,
        Err(_) => return render(&app, user, page, upload, chosen).await,
    }
    Ok(Redirect::to(&format!("{PATH}/{id}")).into_response())
}

fn chosen(typed: &Typed) -> Result<Options> {
    let columns = typed.0.iter().filter_map(|(name, field)| Some((name.strip_prefix("column-")?, field)));
    Ok(Options {
        columns: columns.map(|(number, field)| (number.to_owned(), field.parse().ok())).collect(),
        domain: typed.text("domain"),
        zone: typed.choices("zone")?.pop(),
        date_order: typed.choices("date_order")?.pop(),
        dry_run: typed.get("action") == "check",
    })
}

fn filled(plan: &Plan, chosen: &Options) -> Typed {
    let order =
        chosen.date_order.map_or("", |order| if order == DateOrder::DayFirst { "day-first" } else { "month-first" });
    let (domain, zone) = (chosen.domain.as_deref().unwrap_or_default(), chosen.zone.unwrap_or(Tz::UTC));
    let mut typed = Typed::from([("domain", domain), ("zone", zone.name()), ("date_order", order)]);
    for ((_, field, _), number) in plan.columns().zip(1..) {
        typed.push(format!("column-{number}"), field.map_or("", Field::name));
    }
    typed
}

async fn render(app: &App, user: SignedIn, page: Page, upload: Upload, chosen: Options) -> Result<Response> {
    let plan = match uploads::plan(&app.catalog, &user.actor, &upload, &chosen).await {
        Ok(plan) => plan,
        Err(error) => return super::show(State(app.clone()), user, page.failed(Typed::default(), error)).await,
    };
    let (outlook, typed, fault) = (plan.outlook(), filled(&plan, &chosen), plan.check().err());
    let columns: Vec<_> = plan.columns().map(|(name, _, value)| (name.to_owned(), words::clipped(value, 80))).collect();
    let samples = if fault.is_some() || outlook.is_click_log { Vec::new() } else { plan.samples(SAMPLES) };
    let (catalog, domains) = (app.catalog.clone(), app.domains.usable_by(user.actor.workspace));
    let page = match fault {
        Some(fault) => page.failed(typed, fault),
        None => page.filled(typed),
    };
    let zone = chosen.zone.unwrap_or(Tz::UTC);
    let content = move || {
        let about = format!("{} · {}. Nothing is stored yet.", upload.name, words::count(outlook.rows, "row"));
        let samples =
            samples.into_iter().map(|sample| sample_row(&catalog, &outlook.unit, zone, sample)).collect_view();
        view! {
            <form class="narrow stack" method="post" action=format!("{PATH}/{}/preview", upload.id)>
                <Heading title="Preview the import" about />
                {outlook.notes.sentences().map(|note| view! { <p class="notice warn">{note}</p> }).collect_view()}
                <Columns columns />
                <Assumptions domains />
                {(!samples.is_empty()).then(|| view! { <Card title="The first links"><ul class="rows samples">{samples}</ul></Card> })}
                <div class="row">
                    <button formmethod="get">"Update preview"</button>
                    <button name="action" value="check">"Check every row"</button>
                    <button class="primary">"Import"</button>
                    <button class="quiet" formaction=format!("{PATH}/{}/discard", upload.id)>"Discard file"</button>
                </div>
            </form>
        }
    };
    Ok(page.render("Preview the import", content).await)
}

/// Each column's name and first value.
#[component]
fn Columns(columns: Vec<(String, String)>) -> impl IntoView {
    let select = |((label, hint), number): ((String, String), usize)| {
        let fields = Field::ALL.iter().map(|field| (field.name(), field.label()));
        view! { <Select name=format!("column-{number}") label hint options=options([("", "Leave out")].into_iter().chain(fields)) /> }
    };
    view! {
        <Card title="Columns" about="Each is shown with its first value. Correct any that is misread.">
            <div class="columns mapping">{columns.into_iter().zip(1..).map(select).collect_view()}</div>
        </Card>
    }
}

#[component]
fn Assumptions(domains: Vec<String>) -> impl IntoView {
    let orders = [("", "As the file proves"), ("day-first", "3 April"), ("month-first", "4 March")];
    view! {
        <Card title="Where the file does not say">
            <div class="columns">
                <Select name="domain" label="Domain for other links" options=options(domains.iter().map(|name| (name, name)))
                    hint="A domain that this workspace has is kept." />
                <Select name="zone" label="Time zone" options=options(TZ_VARIANTS.map(|zone| (zone, zone))) hint="For times that name none." />
                <Select name="date_order" label="03/04/2025 means" options=options(orders) hint="A date that stays ambiguous is refused." />
            </div>
        </Card>
    }
}

fn sample_row(catalog: &Catalog, unit: &str, zone: Tz, sample: Sample) -> AnyView {
    let Incoming { addresses, settings, created_at, clicks, .. } = match sample.link {
        Ok(link) => link,
        Err(reason) => {
            return view! { <li><p class="error">{format!("Refused, {unit} {}: {reason}", sample.line)}</p></li> }
                .into_any();
        }
    };
    let short =
        addresses.iter().take(3).map(|address| format!("{}/{}", catalog.domains.name(address.domain), address.code));
    let short = if addresses.is_empty() { "A new code".to_owned() } else { short.collect::<Vec<_>>().join(", ") };
    let tags = settings.tags.iter().map(|tag| tag.trim()).filter(|tag| !tag.is_empty()).map(|tag| format!("#{tag}"));
    let times = [("created", created_at), ("expires", settings.expires_at)].into_iter();
    let times = times.filter_map(|(verb, time)| Some(format!("{verb} {}", words::time(time?, zone))));
    let facts = settings.title.into_iter().chain(tags).chain([words::count(clicks, "click")]).chain(times);
    let facts = facts.collect::<Vec<_>>().join(" · ");
    view! {
        <li>
            <div>
                <strong><bdi>{short}</bdi></strong>" "{(!settings.enabled).then(|| view! { <span class="badge">"Disabled"</span> })}
                <p class="muted">{words::place(&settings.url)}</p>
                <p class="hint">{facts}</p>
            </div>
        </li>
    }
    .into_any()
}
