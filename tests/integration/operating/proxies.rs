//! The files in `deploy/`, run by the real proxies. Only addresses and certificates are changed.

use std::{fs, net::SocketAddr, process::Command};

use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::{harness::*, rig::*};

const HOST: &str = "s.example.com";

struct Proxy {
    daemon: Daemon,
    address: SocketAddr,
    folder: TempDir,
}

fn shipped(file: &str, changes: &[(&str, &str)]) -> String {
    changes.iter().fold(fs::read_to_string(format!("deploy/{file}")).unwrap(), |text, (old, new)| {
        assert!(text.contains(old), "{file} no longer has {old}");
        text.replacen(old, new, 1)
    })
}

fn addresses(nodes: &[Server]) -> Vec<&str> {
    nodes.iter().map(|node| node.instance.setting("WAYPOST_LISTEN")).collect()
}

impl Proxy {
    async fn nginx(nodes: &[Server], tls: bool) -> Self {
        let (folder, address) = (tempfile::tempdir().unwrap(), free_address());
        // Its workers run as another user, and buffer large bodies here.
        fs::set_permissions(folder.path(), std::os::unix::fs::PermissionsExt::from_mode(0o711)).unwrap();
        let certificate =
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out root.crt -subj";
        let mut openssl = Command::new("openssl");
        stdout(openssl.current_dir(&folder).args(certificate.split(' ')).arg(format!("/CN={HOST}")).output().unwrap());

        let node = "server 127.0.0.1:3000 max_fails=0;";
        let servers: String = addresses(nodes).iter().map(|address| node.replace("127.0.0.1:3000", address)).collect();
        let listen = format!("listen {address}{};", if tls { " ssl http2" } else { "" });
        let site = shipped(
            "nginx.conf",
            &[
                (node, &servers),
                ("listen 80;", &format!("listen {};", free_address())),
                ("listen 443 ssl http2;", &listen),
                ("/etc/ssl/waypost/fullchain.pem", "root.crt"),
                ("/etc/ssl/waypost/privkey.pem", "key"),
            ],
        );
        let paths =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|use_| format!("{use_}_temp_path {use_};"));
        let whole = format!("daemon off; pid pid; events {{}} http {{ {}\n{site} }}", paths.concat());
        fs::write(folder.path().join("nginx.conf"), whole).unwrap();
        let mut nginx = Command::new(installed("nginx"));
        nginx.arg("-p").arg(folder.path()).args(["-c", "nginx.conf", "-e", "log", "-g", "error_log log;"]);
        Self { daemon: Daemon::listening_on(address, &mut nginx).await, address, folder }
    }

    async fn caddy(nodes: &[Server], tls: bool) -> Self {
        let (folder, address) = (tempfile::tempdir().unwrap(), free_address());
        let (port, other) = (address.port(), address.port() ^ 1);
        let (https, http) = if tls { (port, other) } else { (other, port) };
        // Its own certificate authority stands in for a public one.
        let local = format!(
            "admin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\nhttps_port {https}\n\
             http_port {http}\non_demand_tls {{"
        );
        let bound = format!("(waypost) {{\nbind {}", address.ip());
        let file = folder.path().join("Caddyfile");
        fs::write(&file, shipped("Caddyfile", &[("on_demand_tls {", &local), ("(waypost) {", &bound)])).unwrap();
        let mut caddy = Command::new("caddy");
        caddy.args(["run", "--config"]).arg(file).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        caddy.env("HOME", folder.path()).env("WAYPOST_HOST", if tls { HOST } else { "http://" });
        caddy.env("WAYPOST_NODES", addresses(nodes).join(" ")).env("WAYPOST_FIRST_NODE", addresses(nodes)[0]);
        let log = fs::File::create(folder.path().join("log")).unwrap();
        let daemon = Daemon::listening_on(address, caddy.stderr(log)).await;
        let root = folder.path().join(".local/share/caddy/pki/authorities/local/root.crt");
        std::os::unix::fs::symlink(root, folder.path().join("root.crt")).unwrap();
        Self { daemon, address, folder }
    }

    /// The headers and body of the answer over verified TLS, or nothing if there was no connection.
    fn curl(&self, host: &str, path: &str, arguments: &[&str]) -> String {
        let mut curl = Command::new("curl");
        curl.current_dir(&self.folder).args(["-qsi", "--noproxy", "*", "--cacert", "root.crt", "-A", DESKTOP]);
        curl.args(["--connect-to", &format!("::{}", self.address), &format!("https://{host}{path}")]).args(arguments);
        String::from_utf8(curl.output().unwrap().stdout).unwrap()
    }
}

async fn behind_tls() -> [Server; 1] {
    let settings = [("WAYPOST_PUBLIC_URL", "https://s.example.com"), ("WAYPOST_TRUSTED_PROXIES", "127.0.0.1,::1")];
    [Server::with_user(observed(Instance::external().await).with(&settings))]
}

async fn passes_everything_through(proxy: &Proxy, node: &Server) {
    eventually(async || proxy.curl(HOST, "/api/health/ready", &[]).starts_with("HTTP/2 200")).await;
    let long = format!("https://example.com/my%20file#{}", "x".repeat(8000));
    node.link("docs/메뉴", json!({"url": long})).await;
    // Two visitors, of whom one also claims to be a third, in the United States.
    for (from, claim) in
        [("127.0.0.2", "accept: */*"), ("127.0.0.3", "accept: */*"), ("127.0.0.3", "x-forwarded-for: 8.8.8.8")]
    {
        let answer = proxy.curl(HOST, "/docs/%EB%A9%94%EB%89%B4", &["--interface", from, "-H", claim]);
        assert!(answer.starts_with("HTTP/2 302") && answer.contains(&format!("location: {long}\r\n")), "{answer}");
    }
    node.has_recorded_exactly(3).await;
    assert_eq!(node.instance.select("SELECT (count(DISTINCT visitor), count(country)) FROM clicks").await, "(2,0)");

    let key = format!("authorization: Bearer {}", node.key);
    let link = proxy.curl(HOST, "/api/links/docs%2F%EB%A9%94%EB%89%B4", &["-H", &key]);
    assert!(link.contains(r#""short_url":"https://s.example.com/docs/"#), "{link}");
    fs::write(proxy.folder.path().join("bulk"), " ".repeat(2 << 20) + &json!({"links": [{"url": long}]}).to_string())
        .unwrap();
    let large =
        proxy.curl(HOST, "/api/links/bulk", &["-H", &key, "--json", "@bulk", "-o", "/dev/null", "-w", "%{http_code}"]);
    assert_eq!(large, "200");
    let form = ["-d", &format!("email={EMAIL}&password={PASSWORD}"), "-H", "origin: https://s.example.com"];
    let signed_in = proxy.curl(HOST, "/app/sign-in", &form);
    assert!(signed_in.starts_with("HTTP/2 303") && signed_in.contains("Secure"), "{signed_in}");
}

#[tokio::test]
async fn nginx_passes_long_destinations_large_bodies_and_the_true_client_address() {
    let nodes = behind_tls().await;
    passes_everything_through(&Proxy::nginx(&nodes, true).await, &nodes[0]).await;
}

#[tokio::test]
async fn caddy_does_the_same_and_gets_certificates_only_for_registered_domains() {
    let nodes = behind_tls().await;
    let caddy = Proxy::caddy(&nodes, true).await;
    passes_everything_through(&caddy, &nodes[0]).await;
    let register = "INSERT INTO domains (host, workspace_id) VALUES ('go.example', 1);
                    INSERT INTO changes (change) VALUES ('\"domains\"')";
    nodes[0].instance.execute(register).await;
    eventually(async || caddy.curl("go.example", "/unknown", &[]).starts_with("HTTP/2 404")).await;
    assert_eq!(caddy.curl("stranger.example", "/unknown", &[]), "");
}

#[tokio::test]
async fn a_proxy_logs_no_secret_and_no_visitor_address_when_its_node_is_down() {
    let mut nodes = behind_tls().await;
    let proxies = [Proxy::nginx(&nodes, true).await, Proxy::caddy(&nodes, true).await];
    for proxy in &proxies {
        eventually(async || proxy.curl(HOST, "/api/health/ready", &[]).starts_with("HTTP/2 200")).await;
    }
    nodes[0].stop(Signal::SIGKILL);
    for proxy in proxies {
        let answer = proxy.curl(HOST, "/yourls-api.php?signature=query-secret", &["--interface", "127.0.0.77"]);
        assert!(answer.starts_with("HTTP/2 502"), "{answer}");
        // Once it has stopped, it has written all that it will.
        drop(proxy.daemon);
        let log = fs::read_to_string(proxy.folder.path().join("log")).unwrap();
        assert!(!log.contains("query-secret") && !log.contains("127.0.0.77"), "{log}");
    }
}

async fn restart_in_turn(proxy: impl AsyncFn(&[Server], bool) -> Proxy, with_writes: bool) {
    let first = Server::with_user(observed(Instance::external().await));
    first.link("hot", json!({})).await;
    let mut nodes = [first.second_node_elsewhere(), first];
    let proxy = proxy(&nodes, false).await;
    let base = format!("http://{}", proxy.address);
    let (visits, creates) = (Load::visits(&base, "/hot"), with_writes.then(|| Load::creates(&base, &nodes[0].key)));
    for turn in [0, 1, 0, 1] {
        eventually(async || nodes[turn].metric("waypost_visits_total").await > 50).await;
        assert!(nodes[turn].stop(Signal::SIGTERM).success());
        visits.serves(50).await;
        nodes[turn].resume();
    }
    let visits = visits.finish_without_failure().await;
    let creates = if let Some(creates) = creates { creates.finish_without_failure().await } else { 0 };
    eprintln!("rolling restart: {visits} redirects and {creates} creates, none failed");
    nodes[0].has_recorded_exactly(visits).await;
    assert_eq!(nodes[0].instance.select("SELECT count(*) - 1 FROM links").await, creates.to_string());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rolling_restart_behind_nginx_fails_no_request_and_loses_no_click() {
    restart_in_turn(Proxy::nginx, true).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rolling_restart_behind_caddy_fails_no_redirect_and_loses_no_click() {
    // Debian's Caddy 2.6 has closed a request's body by the time it tries the next node.
    restart_in_turn(Proxy::caddy, false).await;
}
