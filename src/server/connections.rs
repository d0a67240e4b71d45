//! Accepts connections, within limits on their number, their headers and their silence.

use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::{
    net::TcpListener,
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::routes::Routes;
use crate::http::Peer;

const MOST_CONNECTIONS: u64 = 10_000;
/// Kept for the database and the spool.
const SPARE_FILES: u64 = 200;
const MOST_HEADER_BYTES: usize = 32 << 10;
/// For a request's headers to arrive, which includes the wait on an idle connection.
const HEADER_PATIENCE: Duration = Duration::from_secs(30);
const LAST_REQUESTS_LIMIT: Duration = Duration::from_secs(10);

/// Returns after `stop`, once the requests in flight have been answered.
pub async fn serve(listener: TcpListener, routes: Routes, stop: CancellationToken) {
    let (places, routes, open) =
        (Arc::new(Semaphore::new(most_connections())), Arc::new(routes), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE).max_buf_size(MOST_HEADER_BYTES).writev(false);

    let mut stopped = pin!(stop.cancelled());
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stopped => break,
        };
        let Ok((stream, peer)) = accepted else {
            sleep(Duration::from_millis(10)).await;
            continue;
        };
        let Ok(place) = places.clone().try_acquire_owned() else {
            metrics::counter!("waypost_connections_shed_total").increment(1);
            continue;
        };
        _ = stream.set_nodelay(true);
        let routes = routes.clone();
        let service = service_fn(move |request| {
            futures_util::FutureExt::map(routes.answer(request, Peer(peer.ip())), Ok::<_, Infallible>)
        });
        let connection = open.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move { drop((connection.await, place)) });
    }
    drop(listener);
    _ = timeout(LAST_REQUESTS_LIMIT, open.shutdown()).await;
}

fn most_connections() -> usize {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap_or((1024, 1024));
    let wanted = hard.min(MOST_CONNECTIONS + SPARE_FILES);
    let files = if soft < wanted && setrlimit(Resource::RLIMIT_NOFILE, wanted, hard).is_err() { soft } else { wanted };
    files.saturating_sub(SPARE_FILES).max(16) as usize
}
