//! A workspace's links as CSV for spreadsheets, or as JSON that holds everything about them.

use std::{borrow::Cow, sync::Arc, time::Duration};

use chrono::{DateTime, SecondsFormat, Utc};
use foldhash::HashMap;
use futures_util::{Stream, StreamExt, stream};
use serde::{Deserialize, Serialize, Serializer};
use tokio::sync::{Semaphore, mpsc};
use tokio_stream::wrappers::ReceiverStream;
use utoipa::ToSchema;

use crate::{
    accounts::Actor,
    db::DomainId,
    error::{Error, Kind, Result},
    links::{
        self, Behaviour, Catalog, code,
        export::{Sink, Whole},
    },
    spreadsheet::Sheet,
};

pub(super) const CSV_COLUMNS: [&str; 13] = [
    "short_url",
    "code",
    "url",
    "title",
    "tags",
    "clicks",
    "created_at",
    "starts_at",
    "expires_at",
    "max_clicks",
    "enabled",
    "has_password",
    "last_click_at",
];
/// How long a download may stall before it loses its database connection.
const PATIENCE: Duration = Duration::from_secs(120);

static TURNS: Semaphore = Semaphore::const_new(4);

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Csv,
    Json,
}

/// The file, in pieces. It ends with an error unless it is whole.
pub fn links(catalog: Arc<Catalog>, actor: Actor, format: Format) -> Result<impl Stream<Item = Result<Vec<u8>>>> {
    let turn = TURNS.try_acquire().map_err(|_| Error::throttled(Duration::from_secs(10)))?;
    let (sender, pieces) = mpsc::channel(2);
    let work = tokio::spawn(async move {
        let _turn = turn;
        let mut writer = Writer { catalog: &catalog, format, sender, origins: HashMap::default(), is_begun: false };
        catalog.db.unless_down(links::export::all(&catalog, &actor, &mut writer)).await?
    });
    let ending = async move {
        work.await.map_err(Error::internal)??;
        Ok(if format == Format::Json { b"\n]}\n".into() } else { Vec::new() })
    };
    Ok(ReceiverStream::new(pieces).map(Ok).chain(stream::once(ending)))
}

struct Writer<'a> {
    catalog: &'a Catalog,
    format: Format,
    sender: mpsc::Sender<Vec<u8>>,
    /// What each domain's short links begin with.
    origins: HashMap<DomainId, String>,
    is_begun: bool,
}

impl Sink for Writer<'_> {
    async fn take(&mut self, links: &[Whole]) -> Result<()> {
        let piece = match self.format {
            Format::Csv => self.csv(links),
            Format::Json => self.json(links)?,
        };
        self.is_begun = true;
        let stalled = |_| Error::new(Kind::Unavailable, "export_stalled", "Nothing read the export for two minutes.");
        self.sender.send_timeout(piece, PATIENCE).await.map_err(stalled)
    }
}

impl Writer<'_> {
    fn csv(&mut self, links: &[Whole]) -> Vec<u8> {
        let mut sheet = if self.is_begun { Sheet::default() } else { Sheet::with_header(CSV_COLUMNS) };
        let time =
            |time: Option<DateTime<Utc>>| time.map_or_default(|time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true));
        let flag = |value| if value { "true" } else { "false" };
        for Whole { link, .. } in links {
            sheet.row([
                self.short_url(link.domain, &link.code).as_str(),
                &written(&link.code),
                &link.url,
                link.title.as_deref().unwrap_or_default(),
                &link.tags,
                &link.clicks.to_string(),
                &time(Some(link.created_at)),
                &time(link.starts_at),
                &time(link.expires_at),
                &link.max_clicks.map_or_default(|limit| limit.to_string()),
                flag(link.enabled),
                flag(link.has_password),
                &time(link.last_click_at),
            ]);
        }
        sheet.into_bytes()
    }

    /// One link on each line.
    fn json(&mut self, links: &[Whole]) -> Result<Vec<u8>> {
        let mut json = Vec::with_capacity(links.len() * 512);
        if !self.is_begun {
            json.extend(br#"{"links": ["#);
        }
        for (index, Whole { link, generated, other_addresses }) in links.iter().enumerate() {
            json.extend(if self.is_begun || index > 0 { ",\n" } else { "\n" }.as_bytes());
            let others = other_addresses.iter().map(|address| OtherAddress {
                domain: self.catalog.domains.name(address.domain),
                code: written(&address.code).into_owned(),
                generated: address.generated,
            });
            let mut other_addresses: Vec<OtherAddress> = others.collect();
            other_addresses.sort();
            let record = Record {
                short_url: self.short_url(link.domain, &link.code),
                code: written(&link.code),
                generated: *generated,
                other_addresses,
                url: &link.url,
                title: link.title.as_deref(),
                tags: &link.tags,
                enabled: link.enabled,
                created_at: link.created_at,
                starts_at: link.starts_at,
                expires_at: link.expires_at,
                max_clicks: link.max_clicks,
                uses: link.uses,
                has_password: link.has_password,
                password_hash: link.password_hash.as_deref(),
                behaviour: link.behaviour.as_ref().map(|behaviour| &*behaviour.0),
                clicks: link.clicks,
                bots: link.bots,
                last_click_at: link.last_click_at,
            };
            serde_json::to_writer(&mut json, &record)?;
        }
        Ok(json)
    }

    fn short_url(&mut self, domain: DomainId, code: &str) -> String {
        let origin = self.origins.entry(domain).or_insert_with(|| self.catalog.short_url_of(domain, ""));
        [origin.as_str(), &code::in_path(code)].concat()
    }
}

/// An import decodes percent signs in codes.
fn written(code: &str) -> Cow<'_, str> {
    if code.contains('%') { code.replace('%', "%25").into() } else { code.into() }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct OtherAddress {
    pub domain: String,
    pub code: String,
    pub generated: bool,
}

#[derive(Serialize)]
struct Record<'a> {
    short_url: String,
    code: Cow<'a, str>,
    generated: bool,
    other_addresses: Vec<OtherAddress>,
    url: &'a str,
    title: Option<&'a str>,
    #[serde(serialize_with = "as_list")]
    tags: &'a str,
    enabled: bool,
    created_at: DateTime<Utc>,
    starts_at: Option<DateTime<Utc>>,
    expires_at: Option<DateTime<Utc>>,
    max_clicks: Option<i64>,
    uses: i64,
    has_password: bool,
    password_hash: Option<&'a str>,
    behaviour: Option<&'a Behaviour>,
    clicks: i64,
    bots: i64,
    last_click_at: Option<DateTime<Utc>>,
}

fn as_list<S: Serializer>(tags: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(tags.split_terminator(','))
}
