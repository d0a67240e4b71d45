//! Signing in to the dashboard, and what a signed-in user can change about their account.
