//! Wiring: what starts in which order, and how it stops.

mod connections;
mod metrics;
mod routes;
mod upkeep;

use std::{fs::File, net::SocketAddr, os::unix::fs::DirBuilderExt, path::Path, time::Duration};

use anyhow::{Context, anyhow};
use tokio::{
    net::{TcpListener, TcpSocket},
    signal::unix::{SignalKind, signal},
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

pub async fn serve(config: Config) -> anyhow::Result<()> {
    // What is quick to check comes before anything is created.
    config.public_url_for(config.listen)?;
    config.entrance.check()?;
    let locator = Locator::open(config.geoip_db.as_deref())?;
    let listener = listen(config.listen, "WAYPOST_LISTEN")?;
    let address = listener.local_addr()?;
    let _sole_server = lock_data_dir(&config.data_dir)?;
    if let Some(address) = config.metrics_listen {
        metrics::serve(listen(address, "WAYPOST_METRICS_LISTEN")?)?;
    }

    let database = Database::start(&config, true).await?;
    let domains = Domains::new(config.public_url_for(address)?);
    let app = App::new(config, database.open().await?, domains, locator);
    app.db.follow(app.clone()).await?;
    let clicks = Pipeline::start(app.db.clone(), &app.config, app.clicks.clone(), app.locator.clone()).await?;
    tokio::spawn(upkeep::run(app.clone()));
    tokio::spawn(crate::links::blocklist::keep_sweeping(app.catalog.clone()));

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let set_up = sign_in::set_up::offer(&app.db).await?;
    println!("Waypost is serving on http://{address}");
    if let Some(token) = set_up {
        println!("Create the first account at {}app/set-up?token={token}", app.domains.public_url());
    }
    let stop = tokio_util::sync::CancellationToken::new();
    let serving = tokio::spawn(connections::serve(listener, routes::Routes::new(app), stop.clone()));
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

fn listen(address: SocketAddr, setting: &str) -> anyhow::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    let listener = socket.bind(address).and_then(|()| socket.listen(4096));
    listener.with_context(|| format!("Set {setting} to a free address, since {address} cannot be used"))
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
