//! Starting, with the private database or an external one, and refusing to.

use std::{fs, process::Command};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use crate::harness::*;

#[tokio::test]
async fn a_start_that_cannot_work_says_what_to_do() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (setting, value, advice) in [
        ("WAYPOST_LISTEN", taken.as_str(), "Set WAYPOST_LISTEN to a free address"),
        ("WAYPOST_PUBLIC_URL", "https://example.com/s", "no sub-path, so use https://example.com"),
        ("WAYPOST_CACHE_SIZE", "lots", "WAYPOST_CACHE_SIZE"),
        ("WAYPOST_EXTRA_SCHEMES", "javascript", "never safe"),
        ("WAYPOST_GEOIP_DB", "/nowhere.mmdb", "Point WAYPOST_GEOIP_DB at"),
        ("WAYPOST_DATA_DIR", "/dev/null/waypost", "Choose a WAYPOST_DATA_DIR"),
        ("DATABASE_URL", "mysql://x", "Write DATABASE_URL like"),
        ("DATABASE_URL", "postgres:///x?host=/nowhere", "Check that DATABASE_URL"),
    ] {
        let message = stderr(Instance::managed().with(&[(setting, value)]).run(&[], ""));
        assert!(message.contains(advice) && message.lines().count() == 1, "{message}");
    }
    let wildcard =
        Instance::managed().command(&["--listen", "0.0.0.0:0"]).env_remove("WAYPOST_PUBLIC_URL").output().unwrap();
    assert!(stderr(wildcard).contains("Set WAYPOST_PUBLIC_URL"));

    let instance = Instance::managed();
    assert!(stderr(instance.run(&["user", "list"], "")).contains("There is no database in"));
    fs::create_dir(instance.data_dir().join("postgres")).unwrap();
    fs::write(instance.data_dir().join("postgres/PG_VERSION"), "99\n").unwrap();
    assert!(stderr(instance.run(&[], "")).contains("Install PostgreSQL 99"));
}

fn postmaster(instance: &Instance) -> Option<Pid> {
    let lines = fs::read_to_string(instance.data_dir().join("postgres/postmaster.pid")).ok()?;
    Some(Pid::from_raw(lines.lines().next()?.parse().ok()?))
}

#[tokio::test]
async fn the_private_database_runs_exactly_as_long_as_it_is_used() {
    let mut server = Server::with_user(Instance::managed());
    server.link("kept", json!({})).await;
    assert_eq!(
        server.instance.select("SELECT (current_setting('fsync'), current_setting('listen_addresses'))").await,
        r#"(on,"")"#
    );
    assert!(stderr(server.instance.run(&[], "")).contains("Another Waypost server is using"));

    let killed = postmaster(&server.instance).unwrap();
    kill(killed, Signal::SIGKILL).unwrap();
    // Its open connections may answer for a moment longer.
    eventually(async || postmaster(&server.instance).is_some_and(|running| running != killed)).await;
    eventually(async || server.api("GET", "/links/kept").ask().await.status == 200).await;

    server.stop(Signal::SIGKILL);
    eventually(async || postmaster(&server.instance).is_none()).await;
    assert!(stdout(server.instance.run(&["user", "list"], "")).contains(EMAIL));
    assert_eq!(postmaster(&server.instance), None);

    server.resume();
    assert_eq!(server.status_of("/kept").await, 302);
    assert!(server.stop(Signal::SIGTERM).success());
    assert_eq!(postmaster(&server.instance), None);
}

#[tokio::test]
async fn a_data_directory_too_long_for_a_socket_works() {
    let outer = Instance::managed();
    fs::set_permissions(outer.data_dir(), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let long = outer.data_dir().join("a long, odd name ".repeat(7));
    assert!(
        Instance::managed().with(&[("WAYPOST_DATA_DIR", long.to_str().unwrap())]).add_user(EMAIL).starts_with("wp_")
    );
}

#[tokio::test]
async fn an_external_database_is_reached_over_verified_tls() {
    let folder = tempfile::tempdir().unwrap();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut database = Command::new("tests/tls-postgres.sh");
    let database = database
        .arg(folder.path())
        .arg(port.to_string())
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::piped());
    let mut database = database.spawn().unwrap();
    std::io::Read::read_exact(database.stdout.as_mut().unwrap(), &mut [0; 5]).unwrap();

    let url = format!("postgres://postgres@localhost:{port}/postgres?sslmode=verify-full");
    let trusting = format!("{url}&sslrootcert={}/root.crt", folder.path().display());
    assert!(Instance::managed().with(&[("DATABASE_URL", &trusting)]).add_user(EMAIL).starts_with("wp_"));
    assert!(
        stderr(Instance::managed().with(&[("DATABASE_URL", &url)]).run(&["user", "list"], "")).contains("certificate")
    );
    database.wait().unwrap();
}

#[tokio::test]
async fn a_schema_from_a_newer_release_is_refused() {
    let instance = Instance::external().await;
    instance.add_user(EMAIL);
    instance.execute("INSERT INTO _sqlx_migrations VALUES (9999, 'future', now(), true, '', 0)").await;
    assert!(stderr(instance.run(&[], "")).contains("Upgrade Waypost"));
}
