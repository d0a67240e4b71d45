//! `waypost sample`: generated links and long-tailed clicks, for newcomers and benchmarks.

use anyhow::ensure;
use chrono::{DateTime, TimeDelta, Timelike, Utc};
use clap::Args;
use indicatif::ProgressBar;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use uuid::Uuid;

use crate::{
    accounts::{Actor, Email, users},
    clicks::{
        self, Click,
        batch::{Batch, BatchId},
    },
    config::Config,
    db::{Database, DomainId, LinkId},
    links::{self, Catalog, Fields},
    text,
};

const EMAIL: &str = "sample@example.com";
const CLICKS_PER_BATCH: u64 = 100_000;
const TOPICS: &[&str] =
    &["launch", "newsletter", "docs", "pricing", "webinar", "careers", "podcast", "survey", "changelog", "support"];
const PLACES: &[(&str, &str)] = &[
    ("US", "en"),
    ("DE", "de"),
    ("GB", "en"),
    ("IN", "en"),
    ("FR", "fr"),
    ("BR", "pt"),
    ("JP", "ja"),
    ("CA", "en"),
    ("NL", "nl"),
    ("ES", "es"),
    ("AU", "en"),
    ("PL", "pl"),
    ("KR", "ko"),
    ("IT", "it"),
    ("MX", "es"),
    ("SE", "sv"),
    ("NG", "en"),
    ("ID", "id"),
    ("TR", "tr"),
    ("NP", "ne"),
];
const AGENTS: &[[&str; 3]] = &[
    ["mobile", "Safari", "iOS"],
    ["desktop", "Chrome", "Windows"],
    ["mobile", "Chrome", "Android"],
    ["desktop", "Chrome", "macOS"],
    ["desktop", "Edge", "Windows"],
    ["mobile", "Instagram", "iOS"],
    ["desktop", "Firefox", "Linux"],
    ["tablet", "Safari", "iOS"],
    ["mobile", "Samsung Internet", "Android"],
    ["desktop", "Safari", "macOS"],
];
const REFERRERS: &[&str] = &["", "search.example", "social.example", "news.example", "mail.example", "forum.example"];
const CAMPAIGNS: &[[&str; 3]] =
    &[["newsletter", "email", "monthly"], ["social", "post", "launch"], ["partner", "banner", "spring"]];

#[derive(Args)]
pub struct Command {
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=100_000_000))]
    links: u64,
    #[arg(long, default_value_t = 50_000, value_parser = clap::value_parser!(u64).range(..=10_000_000_000))]
    clicks: u64,
    /// How far back the clicks reach
    #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(i64).range(1..=3650))]
    days: i64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Command {
    pub async fn run(self, config: &Config) -> anyhow::Result<()> {
        let database = Database::start(config, true).await?;
        let catalog = super::catalog(&database, config).await?;
        let db = &catalog.db;
        ensure!(
            users::list(db).await?.is_empty(),
            "This instance has users. Give sample data a WAYPOST_DATA_DIR of its own."
        );
        let password = text::random(16);
        let actor = users::actor(db, users::add(db, &EMAIL.parse::<Email>()?, &password, true).await?.id).await?;

        let progress = ProgressBar::new(self.links + self.clicks);
        let mut random = StdRng::seed_from_u64(self.seed);
        let links = self.add_links(&catalog, &actor, &mut random, &progress).await?;
        let (run, now, batches) = (Uuid::new_v4(), Utc::now(), self.clicks.div_ceil(CLICKS_PER_BATCH));
        let span = TimeDelta::days(self.days) / batches.max(1) as i32;
        for number in 0..batches {
            let (mut records, count) = (Vec::new(), CLICKS_PER_BATCH.min(self.clicks - number * CLICKS_PER_BATCH));
            for _ in 0..count {
                let at = busy_time(&mut random, now - span * (batches - number) as i32, span);
                add_click(&mut random, &actor, &links, at, &mut records);
            }
            Batch::new(records).store(db, BatchId { run, number: number.cast_signed() }).await?;
            progress.inc(count);
        }
        clicks::tidy(db).await?;
        progress.finish_and_clear();
        println!(
            "Generated {} links and {} clicks. Sign in as {EMAIL} with the password {password}",
            self.links, self.clicks
        );
        Ok(())
    }

    /// The busiest come first in the result, and last in time, so that they head the list.
    async fn add_links(
        &self,
        catalog: &Catalog,
        actor: &Actor,
        random: &mut StdRng,
        progress: &ProgressBar,
    ) -> anyhow::Result<Vec<LinkId>> {
        let (mut ids, mut numbers) = (Vec::new(), (0..self.links as usize).rev().peekable());
        while numbers.peek().is_some() {
            let items = numbers.by_ref().take(links::MOST_AT_ONCE).map(|number| {
                let topic = TOPICS[number % TOPICS.len()];
                Ok(Fields {
                    alias: (number < TOPICS.len()).then(|| topic.to_owned()),
                    title: Some(Some(format!("Generated sample: {topic} {}", number + 1))),
                    tags: Some(Some(vec![
                        "generated".into(),
                        format!("campaign-{}", 1 + long_tail(random, self.links.div_ceil(250) + 4)),
                    ])),
                    ..Fields::to(format!("https://example.com/{topic}/{:x}", random.random::<u32>()))
                })
            });
            for created in links::create_many(catalog, actor, DomainId::DEFAULT, items.collect(), None).await? {
                ids.push(created?.link.id);
                progress.inc(1);
            }
        }
        ids.reverse();
        Ok(ids)
    }
}

/// A rank below `count`, nearly by Zipf's law.
fn long_tail(random: &mut StdRng, count: u64) -> usize {
    (((count + 1) as f64).powf(random.random()) as usize - 1).min(count as usize - 1)
}

/// Afternoons and weekdays are busier.
fn busy_time(random: &mut StdRng, start: DateTime<Utc>, span: TimeDelta) -> DateTime<Utc> {
    loop {
        let time = start + TimeDelta::milliseconds(random.random_range(0..span.num_milliseconds()));
        let by_hour = 0.6 + 0.4 * ((f64::from(time.hour()) - 15.0) / 24.0 * std::f64::consts::TAU).cos();
        let is_weekend = chrono::Datelike::weekday(&time).number_from_monday() > 5;
        if random.random_bool(by_hour * if is_weekend { 0.55 } else { 1.0 }) {
            return time;
        }
    }
}

fn add_click(random: &mut StdRng, actor: &Actor, links: &[LinkId], at: DateTime<Utc>, records: &mut Vec<u8>) {
    fn pick<T: Copy>(random: &mut StdRng, items: &[T]) -> T {
        items[long_tail(random, items.len() as u64)]
    }
    let ((country, language), [device, browser, os]) = (pick(random, PLACES), pick(random, AGENTS));
    let site = format!("site-{}.example", long_tail(random, 20_000) + 1);
    let referrer = if random.random_bool(0.75) { pick(random, REFERRERS) } else { &site };
    let [source, medium, campaign] = if random.random_bool(0.3) { pick(random, CAMPAIGNS) } else { [""; 3] };
    let via = if referrer.is_empty() && device == "mobile" && random.random_bool(0.3) { "qr" } else { "" };
    // A third of the clicks come from people who return during the day.
    let regular = (at.timestamp() / 86_400).cast_unsigned() << 32 | long_tail(random, 5000) as u64;
    let visitor = if random.random_bool(0.33) { StdRng::seed_from_u64(regular).random() } else { random.random() };
    let click = Click {
        workspace: actor.workspace,
        link: pick(random, links),
        at: at.timestamp_micros(),
        visitor,
        is_bot: random.random_bool(0.06),
        values: [country, "", "", device, browser, os, referrer, language, via, source, medium, campaign, ""],
    };
    click.append_to(records);
}
