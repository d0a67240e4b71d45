//! The states that a link can be in.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Active,
    Scheduled,
    Expired,
    UsedUp,
    Disabled,
    TakenDown,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "hold_kind", rename_all = "snake_case")]
pub enum HoldKind {
    /// Visitors get a warning, and may go on.
    Flagged,
    /// Visitors get 410.
    TakenDown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Hold {
    pub kind: HoldKind,
    pub reason: String,
}

impl Hold {
    /// The strongest of the holds that a link is under.
    pub(super) fn strongest(by_admin: Option<Self>, blocked_host: Option<String>, is_suspended: bool) -> Option<Self> {
        let reason = match (&by_admin, blocked_host) {
            (Some(Self { kind: HoldKind::TakenDown, .. }), _) => return by_admin,
            (_, Some(host)) => format!("{host} is on this server's blocklist."),
            _ if is_suspended => "The account that answers for it is suspended.".to_owned(),
            _ => return by_admin,
        };
        Some(Self { kind: HoldKind::TakenDown, reason })
    }
}
