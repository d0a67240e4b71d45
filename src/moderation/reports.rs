//! Reports of abuse from the public, and what an admin does about a link.

use std::{net::IpAddr, time::Duration};

use chrono::{DateTime, Utc};

use super::{
    directory::{self, FoundLink},
    store,
    subject::subject_at,
};
use crate::{
    accounts::{
        Actor, Email, Entrance,
        attempts::{self, Limit},
        audit,
    },
    db::{Db, LinkId},
    error::{Error, Result},
    links::{
        Catalog, Lookup,
        hold::{self, Hold, HoldKind},
    },
    text,
    visitors::network,
};

pub const MOST_DETAILS: usize = 2000;
const HOUR: Duration = Duration::from_secs(3600);
const PER_CLIENT: Limit = Limit { most: 10, window: HOUR };
const NOTICES: Limit = Limit { most: 1, window: HOUR };

pub struct NewReport<'a> {
    pub short_url: &'a str,
    pub details: &'a str,
    pub contact: &'a str,
    /// A field that people do not see, and that programs fill in.
    pub honeypot: &'a str,
}

/// It stays until an admin has dealt with it, whatever becomes of its subject.
#[derive(Clone)]
pub struct Report {
    /// The id of the first report of the same subject.
    pub case: i64,
    pub in_case: i64,
    /// None for a domain's redirect.
    pub link: Option<LinkId>,
    pub created_at: DateTime<Utc>,
    pub short_url: String,
    /// Where that led when it was reported, and who answered for it.
    pub url: String,
    pub account: Option<String>,
    pub details: String,
    pub contact: Option<String>,
}

/// The report is stored before any mail is tried, so broken mail loses nothing.
pub async fn submit(
    catalog: &Catalog,
    lookup: &Lookup,
    entrance: &Entrance,
    new: NewReport<'_>,
    client: IpAddr,
) -> Result<()> {
    let db = &catalog.db;
    attempts::begin(db, &format!("report {}", network(client)), PER_CLIENT).await?;
    if !new.honeypot.is_empty() {
        return Ok(());
    }
    let details = new.details.trim().replace("\r\n", "\n");
    if !(1..=MOST_DETAILS).contains(&details.chars().count()) {
        return Err(Error::invalid("details", format!("Say what is wrong, in at most {MOST_DETAILS} characters.")));
    }
    let contact = (!new.contact.trim().is_empty()).then(|| new.contact.parse::<Email>()).transpose()?;
    let unknown = || Error::invalid("link", "This is not a short link of this server. Paste the whole address.");
    let short_url = text::line("link", new.short_url, 8192)?;
    let subject = subject_at(catalog, lookup, short_url).await?.ok_or_else(unknown)?;
    store::insert_report(db.pool(), &subject, short_url, &details, contact.as_ref()).await?;

    if let Some(mailer) = &entrance.mailer
        && attempts::begin(db, "report notice", NOTICES).await.is_ok()
    {
        let body = format!("A link was reported. The queue is at\n\n{}app/admin/reports\n", entrance.public_url);
        for admin in store::admin_addresses(db.pool()).await? {
            mailer.send_later(admin.parse()?, "A link was reported on Waypost", body.clone());
        }
    }
    Ok(())
}

/// The cases that have waited longest, each with its first few reports, and its link if there is one.
pub async fn queue(catalog: &Catalog, admin: &Actor) -> Result<Vec<(Vec<Report>, Option<FoundLink>)>> {
    admin.must_administer()?;
    let reports = store::open_reports(catalog.db.pool()).await?;
    let mut ids: Vec<LinkId> = reports.iter().filter_map(|report| report.link).collect();
    ids.dedup();
    let links = directory::describe(catalog, admin, &ids).await?;
    let with_link =
        |case: &[Report]| (case.to_vec(), links.iter().find(|found| Some(found.link.id) == case[0].link).cloned());
    Ok(reports.chunk_by(|one, next| one.case == next.case).map(with_link).collect())
}

/// For a case with no link to [`decide`] on.
pub async fn close(db: &Db, admin: &Actor, case: i64) -> Result<()> {
    admin.must_administer()?;
    let mut transaction = db.begin().await?;
    let short_url = store::close_case(&mut transaction, case).await?;
    audit::record(&mut transaction, admin.user, None, &format!("Closed the reports of {short_url}")).await?;
    transaction.commit().await
}

#[derive(Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Flag,
    TakeDown,
    /// Lifts a flag or a takedown.
    Release,
    /// Leaves the link as it is.
    Dismiss,
}

/// Closes the link's reports. Its workspace is shown `reason`. Returns the hold that the link is then under.
pub async fn decide(
    catalog: &Catalog,
    admin: &Actor,
    id: LinkId,
    verdict: Verdict,
    reason: &str,
) -> Result<Option<Hold>> {
    admin.must_administer()?;
    let reason = text::line("reason", reason, 300)?;
    let hold = |kind| match reason {
        "" => Err(Error::invalid("reason", "Give a reason. The link's owner will see it.")),
        _ => Ok(Some(Hold { kind, reason: reason.to_owned() })),
    };
    let (hold, did) = match verdict {
        Verdict::Flag => (hold(HoldKind::Flagged)?, "Flagged"),
        Verdict::TakeDown => (hold(HoldKind::TakenDown)?, "Took down"),
        Verdict::Release => (None, "Released"),
        Verdict::Dismiss => (None, "Dismissed the reports of"),
    };
    let link = hold::find_any(catalog, admin, &[id]).await?.pop().ok_or_else(|| Error::not_found("link"))?;
    let mut transaction = catalog.db.begin().await?;
    if !matches!(verdict, Verdict::Dismiss) {
        hold::set(catalog, &mut transaction, &link, hold.as_ref()).await?;
    }
    store::close_reports(&mut transaction, id).await?;
    let action = format!("{did} {} {reason}", catalog.short_url(&link));
    audit::record(&mut transaction, admin.user, None, action.trim_end()).await?;
    transaction.commit().await?;
    Ok(hold::find_any(catalog, admin, &[id]).await?.pop().and_then(|link| link.hold))
}
