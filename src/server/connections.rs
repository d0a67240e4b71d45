//! Accepts connections, within limits on their number, their headers and their silence.

use std::{
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use hyper::{
    header::{self, HeaderValue},
    server::conn::http1,
    service::service_fn,
};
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

/// Kept for the database and the spool.
const SPARE_FILES: u64 = 200;
const MOST_HEADER_BYTES: usize = 32 << 10;
/// For a request's headers to arrive, which includes the wait on an idle connection.
const HEADER_PATIENCE: Duration = Duration::from_secs(30);
/// Longer than the proxies in `deploy/` keep an idle connection, so that none is closed just as they reuse it.
const DRAIN_LIMIT: Duration = Duration::from_secs(2);
const LAST_REQUESTS_LIMIT: Duration = Duration::from_secs(10);

/// While it is set, each answer tells its client that the connection is over.
static IS_DRAINING: AtomicBool = AtomicBool::new(false);

/// Returns after `stop`, once the requests in flight have been answered.
pub async fn serve(listener: TcpListener, most: u64, routes: Routes, stop: CancellationToken) {
    let most = most_connections(most);
    let (places, open) = (Arc::new(Semaphore::new(most as usize)), GracefulShutdown::new());
    let (routes, count) = (Arc::new(routes), metrics::gauge!("waypost_connections_open"));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE).max_buf_size(MOST_HEADER_BYTES).writev(false);

    let mut stopped = pin!(stop.cancelled());
    loop {
        let accepted = tokio::select! {
            biased;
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
            futures_util::FutureExt::map(routes.answer(request, Peer(peer.ip())), |mut response| {
                if IS_DRAINING.load(Ordering::Relaxed) {
                    response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
                }
                Ok::<_, !>(response)
            })
        });
        let (connection, count) = (open.watch(http.serve_connection(TokioIo::new(stream), service)), count.clone());
        count.increment(1);
        tokio::spawn(async move {
            drop((connection.await, place));
            count.decrement(1);
        });
    }
    drop(listener);
    IS_DRAINING.store(true, Ordering::Relaxed);
    _ = timeout(DRAIN_LIMIT, places.acquire_many(most)).await;
    _ = timeout(LAST_REQUESTS_LIMIT, open.shutdown()).await;
}

/// As many of `asked` as the limit on open files allows.
fn most_connections(asked: u64) -> u32 {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap_or((1024, 1024));
    let wanted = hard.min(asked + SPARE_FILES);
    let files = if soft < wanted && setrlimit(Resource::RLIMIT_NOFILE, wanted, hard).is_err() { soft } else { wanted };
    files.saturating_sub(SPARE_FILES).max(16) as u32
}
