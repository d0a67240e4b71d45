//! Row ids, as types that cannot be mixed up.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($name:ident($integer:ty)),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, sqlx::Type)]
        #[sqlx(transparent)]
        pub struct $name(pub $integer);

        impl From<$integer> for $name {
            fn from(id: $integer) -> Self {
                Self(id)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

ids!(UserId(i64), WorkspaceId(i64), KeyId(i64), SignInId(i64), LinkId(i64), DomainId(i32));

impl DomainId {
    pub const DEFAULT: Self = Self(0);
}
