//! Settings. Each is both a flag and an environment variable.

mod entrance;

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::{Context, bail, ensure};
use bytesize::ByteSize;
use clap::{ArgAction, Args, builder::BoolishValueParser};
use ipnet::IpNet;
use url::Url;

#[derive(Args, Clone)]
#[command(next_help_heading = "Settings")]
pub struct Config {
    /// An external PostgreSQL database [default: a private one in the data directory]
    #[arg(long, env = "DATABASE_URL", global = true, hide_env_values = true, value_name = "URL")]
    pub database_url: Option<String>,

    /// A streaming replica, for statistics and for uncached links while the database is down
    #[arg(long, env = "WAYPOST_REPLICA_URL", global = true, hide_env_values = true, value_name = "URL")]
    pub replica_url: Option<String>,

    /// Holds the private database and the click spool
    #[arg(long, env = "WAYPOST_DATA_DIR", global = true, default_value_os_t = default_data_dir(), value_name = "DIR")]
    pub data_dir: PathBuf,

    /// The address to serve on
    #[arg(long, env = "WAYPOST_LISTEN", global = true, default_value = "127.0.0.1:3000", value_name = "IP:PORT")]
    pub listen: SocketAddr,

    /// The base of short links, such as https://s.example.com [default: from the listen address]
    #[arg(long, env = "WAYPOST_PUBLIC_URL", global = true, value_parser = public_url, value_name = "URL")]
    pub public_url: Option<Url>,

    /// The most memory for cached links
    #[arg(long, env = "WAYPOST_CACHE_SIZE", global = true, default_value = "256MB", value_name = "SIZE")]
    pub cache_size: ByteSize,

    /// The most disk space for clicks that wait for the database
    #[arg(long, env = "WAYPOST_SPOOL_SIZE", global = true, default_value = "1GB", value_name = "SIZE")]
    pub spool_size: ByteSize,

    /// The most open connections; further ones are closed at once
    #[arg(long, env = "WAYPOST_MAX_CONNECTIONS", global = true, default_value = "10000", value_name = "COUNT")]
    #[arg(value_parser = clap::value_parser!(u64).range(16..=1_000_000))]
    pub max_connections: u64,

    /// Let a CDN keep plain redirects for up to 60 seconds; the visits that it answers are not counted
    #[arg(long, env = "WAYPOST_CDN_SECONDS", global = true, default_value = "0", value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(i64).range(0..=60))]
    pub cdn_seconds: i64,

    /// Networks whose X-Forwarded-For header is believed, separated by commas
    #[arg(long, env = "WAYPOST_TRUSTED_PROXIES", global = true, default_value = "127.0.0.0/8,::1")]
    #[arg(value_delimiter = ',', value_parser = network, value_name = "NETWORKS")]
    pub trusted_proxies: Vec<IpNet>,

    /// An .mmdb file; a city database adds region and city [default: embedded countries]
    #[arg(long, env = "WAYPOST_GEOIP_DB", global = true, value_name = "FILE")]
    pub geoip_db: Option<PathBuf>,

    /// Turn off for load tests only
    #[arg(long, env = "WAYPOST_RATE_LIMITS", global = true, default_value = "on", value_name = "on|off")]
    #[arg(action = ArgAction::Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub rate_limits: bool,

    /// An address for Prometheus to read /metrics from
    #[arg(long, env = "WAYPOST_METRICS_LISTEN", global = true, value_name = "IP:PORT")]
    pub metrics_listen: Option<SocketAddr>,

    /// Schemes that destinations may use besides http and https, such as mailto,tel
    #[arg(long, env = "WAYPOST_EXTRA_SCHEMES", global = true, value_name = "SCHEMES")]
    #[arg(value_delimiter = ',', value_parser = scheme)]
    pub extra_schemes: Vec<String>,

    /// How long a new link lives unless it is given an expiry, such as 90d [default: for ever]
    #[arg(long, env = "WAYPOST_DEFAULT_LIFETIME", global = true, value_parser = period, value_name = "PERIOD")]
    pub default_lifetime: Option<Duration>,

    /// Purge links, and free the codes of those not on hold, this long after they expired or were deleted [default: never]
    #[arg(long, env = "WAYPOST_PURGE_AFTER", global = true, value_parser = period, value_name = "PERIOD")]
    pub purge_after: Option<Duration>,

    /// Drop click rows older than this, keeping their totals [default: never]
    #[arg(long, env = "WAYPOST_CLICK_RETENTION", global = true, value_parser = period, value_name = "PERIOD")]
    pub click_retention: Option<Duration>,

    #[command(flatten)]
    pub entrance: entrance::Settings,
}

impl Config {
    /// The base of short links for a server that listens on `address`.
    pub fn public_url_for(&self, address: SocketAddr) -> anyhow::Result<Url> {
        match &self.public_url {
            Some(url) => Ok(url.clone()),
            None if address.ip().is_unspecified() => {
                bail!("Set WAYPOST_PUBLIC_URL to the address that visitors use, since {address} does not name one.")
            }
            None => Ok(Url::parse(&format!("http://{address}"))?),
        }
    }
}

fn default_data_dir() -> PathBuf {
    // PostgreSQL will not run as root, and no other user can reach root's home.
    let personal = dirs::data_dir().filter(|_| !nix::unistd::geteuid().is_root());
    personal.unwrap_or_else(|| "/var/lib".into()).join("waypost")
}

fn public_url(text: &str) -> anyhow::Result<Url> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.context("write it with its scheme, such as https://s.example.com")?;
    let origin = url.origin().ascii_serialization();
    ensure!(url.as_str() == format!("{origin}/"), "Waypost needs a whole host and no sub-path, so use {origin}");
    Ok(url)
}

fn network(text: &str) -> anyhow::Result<IpNet> {
    let text = text.trim();
    let single = |_| text.parse::<std::net::IpAddr>().map(IpNet::from);
    text.parse().or_else(single).ok().context("write an address or a network, such as 10.0.0.0/8")
}

fn scheme(text: &str) -> anyhow::Result<String> {
    let url = Url::parse(&format!("{}://host", text.trim())).ok().context("write a scheme's name, such as mailto")?;
    let runs_code_or_reads_files = matches!(url.scheme(), "javascript" | "vbscript" | "data" | "blob" | "file");
    ensure!(!runs_code_or_reads_files, "this scheme is never safe to redirect to, so remove it");
    Ok(url.scheme().to_owned())
}

fn period(text: &str) -> anyhow::Result<Duration> {
    const CENTURY: Duration = Duration::from_secs(100 * 366 * 86_400);
    let period = humantime::parse_duration(text).ok().filter(|period| !period.is_zero() && *period <= CENTURY);
    period.context("write a period of up to 100 years with its unit, such as 90d or 12h")
}
