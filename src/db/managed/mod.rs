//! The private PostgreSQL that Waypost runs when no `DATABASE_URL` is set.
