//! Wiring: what starts in which order, and how it stops.

mod connections;
mod metrics;
mod routes;
mod upkeep;
mod warming;

use std::{fs::File, net::SocketAddr, os::unix::fs::DirBuilderExt, path::Path, time::Duration};

use anyhow::{Context, anyhow};
use tokio::{
    net::TcpSocket,
    signal::unix::{SignalKind, signal},
    task::JoinSet,
};

use crate::{
    accounts::{Domains, sign_in},
    clicks::Pipeline,
    config::Config,
    db::{self, Change, Database, Follower},
    error::Result,
    http::App,
    visitors::Locator,
};

const BACKLOG: u32 = 4096;

pub async fn serve(config: Config) -> anyhow::Result<()> {
    // What is quick to check comes before anything is created.
    config.public_url_for(config.listen)?;
    config.entrance.check()?;
    let locator = Locator::open(config.geoip_db.as_deref())?;
    let socket = bind(config.listen, "WAYPOST_LISTEN")?;
    let address = socket.local_addr()?;
    let replica = config.replica_url.as_deref().filter(|url| !url.is_empty());
    let replica = replica.map(|url| db::parse_url(url, "WAYPOST_REPLICA_URL")).transpose()?;
    let _sole_server = lock_data_dir(&config.data_dir)?;
    let metrics = match config.metrics_listen {
        Some(address) => Some((bind(address, "WAYPOST_METRICS_LISTEN")?, metrics::install()?)),
        None => None,
    };

    let database = Database::start(&config, true).await?;
    // On a first start, a database that does not answer is more likely a mistake than an outage.
    if Pipeline::has_run_in(&config.data_dir) {
        database.wait_out_outage().await;
    }
    let db = database.open().await?;
    let db = if let Some(replica) = replica { db.with_replica(replica) } else { db };
    let domains = Domains::new(config.public_url_for(address)?);
    let app = App::new(config, db, domains, locator);
    app.db.follow(app.clone()).await?;
    // Dropped before `database`, so that no job takes the stopping of a private one for an outage.
    let mut jobs = JoinSet::new();
    jobs.spawn(app.db.clone().poll_changes());
    warming::start(app.clone()).await;
    let clicks = Pipeline::start(app.db.clone(), &app.config, app.clicks.clone(), app.locator.clone()).await?;
    jobs.spawn(upkeep::run(app.clone()));
    jobs.spawn(crate::links::blocklist::keep_sweeping(app.catalog.clone()));

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let set_up = sign_in::set_up::offer(&app.db).await?;
    // Until now connections were refused, which sends a load balancer on to another node.
    let listener = socket.listen(BACKLOG).with_context(|| unusable(address, "WAYPOST_LISTEN"))?;
    if let Some((socket, recorder)) = metrics {
        metrics::serve(socket.listen(BACKLOG)?, recorder, app.clone());
    }
    println!("Waypost is serving on http://{address}");
    if let Some(token) = set_up {
        println!("Create the first account at {}app/set-up?token={token}", app.domains.public_url());
    }
    let stop = tokio_util::sync::CancellationToken::new();
    let most = app.config.max_connections;
    let serving = tokio::spawn(connections::serve(listener, most, routes::Routes::new(app), stop.clone()));
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        () = watch_over(&database) => {}
    }
    stop.cancel();
    serving.await?;
    clicks.finish().await;
    Ok(())
}

fn bind(address: SocketAddr, setting: &str) -> anyhow::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Each connection inherits it. It ends one whose client has stopped reading.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&socket).set_tcp_user_timeout(Some(Duration::from_secs(30)))?;
    socket.bind(address).with_context(|| unusable(address, setting))?;
    Ok(socket)
}

fn unusable(address: SocketAddr, setting: &str) -> String {
    format!("Set {setting} to a free address, since {address} cannot be used")
}

fn lock_data_dir(data_dir: &Path) -> anyhow::Result<File> {
    let shown = data_dir.display();
    let lock = (std::fs::DirBuilder::new().recursive(true).mode(0o711).create(data_dir))
        .and_then(|()| db::private_file(&data_dir.join("server.lock")))
        .with_context(|| format!("Choose a WAYPOST_DATA_DIR that you may write to, since {shown} is not one"))?;
    lock.try_lock().map_err(|_| {
        anyhow!("Another Waypost server is using {shown}: stop it, or choose another WAYPOST_DATA_DIR.")
    })?;
    Ok(lock)
}

/// Brings the private database back even if its keeper was killed.
async fn watch_over(database: &Database) {
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        if let Some(Err(cause)) = database.managed.as_ref().map(|managed| managed.revive()) {
            tracing::error!(%cause, "the database could not be restarted");
        }
    }
}

impl Follower for App {
    async fn apply(&mut self, change: &Change) -> Result<()> {
        self.lookup.apply(change);
        if matches!(change, Change::Access | Change::Everything) {
            self.keyring.forget_all();
        }
        if matches!(change, Change::Domains | Change::Everything) {
            self.domains.reload(&self.db).await?;
        }
        if matches!(change, Change::Blocklist | Change::Everything) {
            self.catalog.destinations.blocklist.reload(&self.db).await?;
        }
        Ok(())
    }
}
