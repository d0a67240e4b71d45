//! Who may create an account.

use super::{Entrance, store};
use crate::{
    accounts::{Actor, Email, Host, audit, teams::workspaces},
    db::Db,
    error::{Error, Result},
};

const MOST_DOMAINS: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub is_open: bool,
    /// Any owner's invitation can create an account, and not only an admin's.
    pub owners_invite: bool,
    /// If there are any, an address must be at exactly one of them.
    pub mail_domains: Vec<String>,
    /// Given to each new account's personal workspace, unless it is an admin's.
    pub link_quota: Option<i32>,
}

impl Policy {
    pub fn must_be_open(&self) -> Result<()> {
        if !self.is_open {
            return Err(Error::forbidden("This server is by invitation only. Ask for one, and open its link."));
        }
        Ok(())
    }

    /// For an address that has been, or is about to be, verified.
    pub(super) fn must_admit(&self, email: &Email) -> Result<()> {
        self.must_be_open()?;
        let is_listed = |host: Host| self.mail_domains.iter().any(|domain| domain == host.as_str());
        if self.mail_domains.is_empty() || email.host().is_some_and(is_listed) {
            return Ok(());
        }
        Err(Error::invalid("email", "Addresses at this domain cannot sign up here without an invitation."))
    }
}

pub async fn get(db: &Db) -> Result<Policy> {
    store::entrance::policy(db.pool()).await
}

pub async fn set(entrance: &Entrance, admin: &Actor, mut policy: Policy) -> Result<()> {
    admin.must_administer()?;
    workspaces::check_quota(policy.link_quota)?;
    if policy.is_open && entrance.mailer.is_none() && entrance.provider.is_none() {
        let reason = "Open sign-up has to verify addresses. Set WAYPOST_SMTP_URL or WAYPOST_OIDC_ISSUER first.";
        return Err(Error::invalid("is_open", reason));
    }
    if policy.mail_domains.len() > MOST_DOMAINS {
        return Err(Error::invalid("mail_domains", format!("List at most {MOST_DOMAINS} domains.")));
    }
    for domain in &mut policy.mail_domains {
        *domain = Host::name("mail_domains", domain.trim_start_matches('@'))?.into();
    }
    let whom = match (policy.is_open, policy.mail_domains.join(", ")) {
        (false, _) => "invited people".to_owned(),
        (true, domains) if domains.is_empty() => "anyone".to_owned(),
        (true, domains) => format!("addresses at {domains}"),
    };
    let quota = policy.link_quota.map_or("no quota".into(), |quota| format!("a quota of {quota} links"));
    let mut transaction = entrance.db.begin().await?;
    store::entrance::set_policy(&mut transaction, &policy).await?;
    let inviters = if policy.owners_invite { "any owner" } else { "admins" };
    let action = format!("Allowed sign-up to {whom}, with {quota} and invitations by {inviters}");
    audit::record(&mut transaction, admin.user, None, &action).await?;
    transaction.commit().await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mail_domain_admits_no_look_alike() {
        let policy = Policy { is_open: true, mail_domains: vec!["corp.example".into()], ..Policy::default() };
        let admits = |email: &str| email.parse().is_ok_and(|email| policy.must_admit(&email).is_ok());
        assert!(admits("a@CORP.example"));
        for email in ["a@notcorp.example", "a@corp.example.org", "a@x.corp.example", "a@corp.example@b.example"] {
            assert!(!admits(email), "{email}");
        }
    }
}
