//! The one error that use cases return. Adapters turn it into a problem document, a form message or a line of text.

use std::{borrow::Cow, fmt, time::Duration};

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of a failure, which decides its HTTP status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Malformed,
    Unauthenticated,
    Forbidden,
    NotFound,
    WrongMethod,
    Conflict,
    TooLarge,
    Invalid,
    Throttled { retry_after: Duration },
    Unavailable,
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub kind: Kind,
    /// Stable, for programs to match on.
    pub code: Cow<'static, str>,
    /// The input at fault, such as `url` or `rules[1].url`.
    pub field: Option<String>,
    /// A sentence for people. It never holds internals.
    pub message: String,
}

impl Error {
    pub fn new(kind: Kind, code: &'static str, message: impl Into<String>) -> Self {
        Self { kind, code: code.into(), field: None, message: message.into() }
    }

    pub fn invalid(field: &str, message: impl Into<String>) -> Self {
        Self::new(Kind::Invalid, "invalid_field", message).at(field)
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(Kind::NotFound, "not_found", format!("There is no such {what}."))
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(Kind::Forbidden, "forbidden", message)
    }

    pub fn throttled(retry_after: Duration) -> Self {
        let retry_after = Duration::from_secs(retry_after.as_secs() + 1);
        let message = format!("Too many attempts. Try again in {}.", humantime::format_duration(retry_after));
        Self::new(Kind::Throttled { retry_after }, "rate_limited", message)
    }

    pub fn unavailable() -> Self {
        Self::new(Kind::Unavailable, "database_unavailable", "The database is not answering. Try again shortly.")
    }

    /// Logs the cause, and returns an error that does not reveal it.
    pub fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(%cause, "internal error");
        Self::new(Kind::Internal, "internal_error", "Something went wrong on the server. Its log has the cause.")
    }

    /// Names the field at fault.
    pub fn at(mut self, field: impl Into<String>) -> Self {
        self.field = Some(field.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<sqlx::Error> for Error {
    fn from(cause: sqlx::Error) -> Self {
        use sqlx::Error::{Io, PoolClosed, PoolTimedOut, Tls};

        let state = cause.as_database_error().and_then(|error| error.code()).unwrap_or_default();
        match (&cause, state.as_ref()) {
            (_, "53100") => {
                Self::new(Kind::Unavailable, "disk_full", "The database's disk is full. Nothing was saved.")
            }
            (_, "57014") => Self::new(Kind::Unavailable, "query_timeout", "This took too long. Ask for less at once."),
            (_, "22021" | "22P05") => Self::new(Kind::Invalid, "invalid_text", "Text cannot hold a NUL character."),
            (Io(_) | Tls(_) | PoolTimedOut | PoolClosed, _) => Self::unavailable(),
            (_, state) if is_outage(state) => Self::unavailable(),
            _ => Self::internal(&cause),
        }
    }
}

/// A lost connection, exhausted resources, a shutdown, or a primary that became read-only.
pub fn is_outage(sql_state: &str) -> bool {
    ["08", "53", "57", "25006"].iter().any(|class| sql_state.starts_with(class))
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::internal(cause)
    }
}
