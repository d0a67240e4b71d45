//! Backups, metrics, logs, a CDN, and the proxies in `deploy/`.

mod backup;
mod observing;
mod proxies;
