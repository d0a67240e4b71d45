//! What each `action` does.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::Url;

use super::{Parameters, reply::Reply};
use crate::{
    accounts::Actor,
    db::DomainId,
    error::{Error, Result},
    http::App,
    links::{
        self, Fields, Link,
        browse::{self, Filter, Order, Window},
    },
};

/// The release of YOURLS whose API this is.
const VERSION: &str = "1.10.2";

pub struct Call<'a> {
    pub app: &'a App,
    pub actor: Actor,
    pub home: DomainId,
    pub parameters: &'a Parameters,
}

impl Call<'_> {
    pub async fn run(&self) -> Result<Reply> {
        const NOT_SIMPLE: &str = "Need either XML or JSON format for stats";
        Ok(match self.parameters.get("action").unwrap_or_default() {
            "shorturl" => self.shorten().await?,
            "expand" => {
                let link = self.link().await?;
                let (short, long) = (self.app.catalog.short_url(&link), &link.settings.url);
                success(long, json!({"keyword": link.code, "shorturl": short, "longurl": long, "title": title(&link)}))
            }
            "url-stats" => success(NOT_SIMPLE, json!({"link": self.figures(&self.link().await?)})),
            "stats" => success(NOT_SIMPLE, json!({"stats": self.totals().await?})).with_links(self.ranking().await?),
            "db-stats" => success(NOT_SIMPLE, json!({"db-stats": self.totals().await?})),
            "version" => Reply::new(VERSION, json!({"version": VERSION})),
            _ => return Err(Error::invalid("action", "Unknown or missing \"action\" parameter")),
        })
    }

    /// YOURLS keeps one link for each destination, and scripts count on that when they call it again.
    async fn shorten(&self) -> Result<Reply> {
        let text = |name| self.parameters.get(name).map(str::to_owned);
        let url = text("url").unwrap_or_default();
        let is_ours = Url::parse(&url).is_ok_and(|url| self.app.domains.answering(&url).is_some());
        let fields =
            Fields { alias: text("keyword"), title: Some(text("title")), reuse: Some(true), ..Fields::to(url) };
        let created = links::create(&self.app.catalog, &self.actor, self.home, fields, None)
            .await
            .map_err(|error| if is_ours { Error { code: "short_link".into(), ..error } } else { error })?;
        let (link, url) = (&created.link, &created.link.settings.url);
        let short = self.app.catalog.short_url(link);
        let message = format!("{url} {} database", if created.is_new { "added to" } else { "already exists in" });
        let fields = json!({
            "status": "success", "statusCode": "200", "message": message, "title": title(link), "shorturl": short,
            "url": {"keyword": link.code, "url": url, "title": title(link), "date": date(link), "ip": ""},
        });
        Ok(Reply::new(short, fields))
    }

    /// The link that `shorturl` names by its code or its whole URL.
    async fn link(&self) -> Result<Link> {
        let named = self.parameters.get("shorturl").unwrap_or_default();
        let Some(url) = Url::parse(named).ok().filter(Url::has_host) else {
            return crate::compat::find(self.app, &self.actor, self.home, named).await;
        };
        let domain = self.app.domains.serving(url.host_str().unwrap_or_default()).id;
        let code = percent_decode_str(url.path().trim_matches('/')).decode_utf8_lossy();
        crate::compat::find(self.app, &self.actor, domain, &code).await
    }

    async fn ranking(&self) -> Result<Vec<Value>> {
        let number = |name| {
            let number = self.parameters.get(name).unwrap_or("0").parse();
            number.map_err(|_| Error::invalid(name, format!("“{name}” must be a whole number.")))
        };
        let (order, descending) = match self.parameters.get("filter") {
            Some("bottom") => (Order::Clicks, false),
            Some("last") => (Order::Created, true),
            Some("rand" | "random") => (Order::Random, false),
            _ => (Order::Clicks, true),
        };
        let window = Window { order, descending, offset: number("start")?, limit: number("limit")? };
        let links = browse::page(&self.app.catalog, &self.actor, &Filter::default(), &window).await?;
        Ok(links.iter().map(|link| self.figures(link)).collect())
    }

    async fn totals(&self) -> Result<Value> {
        let totals = browse::totals(&self.app.catalog, &self.actor).await?;
        Ok(json!({"total_links": totals.links, "total_clicks": totals.clicks}))
    }

    /// `ip` is always empty, since none is stored.
    fn figures(&self, link: &Link) -> Value {
        json!({
            "shorturl": self.app.catalog.short_url(link), "url": link.settings.url, "title": title(link),
            "timestamp": date(link), "ip": "", "clicks": link.clicks,
        })
    }
}

fn success(simple: &str, mut fields: Value) -> Reply {
    (fields["statusCode"], fields["message"]) = ("200".into(), "success".into());
    Reply::new(simple, fields)
}

/// YOURLS too shows the destination where it has no title.
fn title(link: &Link) -> &str {
    link.settings.title.as_deref().unwrap_or(&link.settings.url)
}

fn date(link: &Link) -> String {
    link.created_at.format("%F %T").to_string()
}
