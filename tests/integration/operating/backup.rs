//! `waypost backup` and `waypost restore`.

use std::{fs, os::unix::fs::MetadataExt, process::Command};

use nix::sys::signal::Signal;

use crate::{harness::*, rig::*};

fn back_up(instance: &Instance) -> String {
    let file = instance.data_dir().join("a backup.dump").to_str().unwrap().to_owned();
    stdout(instance.run(&["backup", &file], ""));
    file
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_taken_under_load_restores_as_one_consistent_moment() {
    let old = Server::with_user(Instance::managed());
    old.link("hot", json!({"title": "Größe \\.", "tags": ["kept"]})).await;
    let (visits, creates) = (Load::visits(&old.base, "/hot"), Load::creates(&old.base, &old.key));
    eventually(async || old.get("/links/hot").await["clicks"] != 0).await;
    let file = back_up(&old.instance);
    visits.finish_without_failure().await;
    creates.finish_without_failure().await;
    assert_eq!(fs::metadata(&file).unwrap().mode() & 0o777, 0o600);

    let instance = Instance::managed();
    stdout(instance.run(&["restore", &file], ""));
    let new = Server::of(instance, old.key.clone());
    let link = new.get("/links/hot").await;
    assert_eq!(json!([link["title"], link["tags"]]), json!(["Größe \\.", ["kept"]]));
    assert_eq!(new.instance.select("SELECT (SELECT count(*) FROM addresses) - count(*) FROM links").await, "0");
    let key = "SELECT key FROM visitor_keys ORDER BY day LIMIT 1";
    assert_ne!(new.instance.select(key).await, old.instance.select(key).await);

    let restored = new.settled_clicks().await;
    assert!(restored > 0);
    new.link("next", json!({})).await;
    assert_eq!(new.location_of("/hot").await, "https://example.com/hot");
    new.has_recorded_exactly(restored + 1).await;
}

#[tokio::test]
async fn a_server_that_has_no_users_yet_serves_a_restore_without_restarting() {
    let old = Server::start().await;
    old.link("a", json!({})).await;
    // An ordinary owner, beside another program's table.
    let instance = Instance::external().await;
    let (role, url) = (instance.select("SELECT current_database()").await, instance.database_url());
    instance.execute(&format!("CREATE ROLE {role} LOGIN; ALTER DATABASE {role} OWNER TO {role}")).await;
    let instance = instance.with(&[("DATABASE_URL", &url.replace("postgres@", &format!("{role}@")))]);
    instance.execute("CREATE TABLE orders AS SELECT 7 AS number").await;
    let mut new = Server::of(instance, old.key.clone());
    assert_eq!((new.status_of("/a").await, new.api("GET", "/links").ask().await.status), (404, 401));

    stdout(new.instance.run(&["restore", &back_up(&old.instance)], ""));
    assert_eq!(new.location_of("/a").await, "https://example.com/a");
    new.link("b", json!({})).await;
    new.stop(Signal::SIGTERM);
    new.resume();
    new.has_recorded_exactly(1).await;
    assert_eq!(new.instance.select("SELECT number FROM orders").await, "7");
}

#[tokio::test]
async fn a_restore_that_would_overwrite_or_cannot_finish_changes_nothing() {
    let old = Server::start().await;
    old.link("a", json!({})).await;
    let file = back_up(&old.instance);
    old.link("later", json!({})).await;
    assert!(stderr(old.instance.run(&["restore", &file], "")).contains("would overwrite"));
    old.get("/links/later").await;

    let (new, whole) = (Instance::external().await, fs::read(&file).unwrap());
    let refusal = |content: &[u8]| {
        let file = new.data_dir().join("bad");
        fs::write(&file, content).unwrap();
        stderr(new.run(&["restore", file.to_str().unwrap()], ""))
    };
    assert!(refusal(b"code,url\n").contains("not a file that `waypost backup` wrote"));
    assert!(refusal(&whole[..whole.len() - 100]).contains("Nothing was restored"));
    let stranger = Instance::external().await;
    stranger.execute("CREATE TABLE orders ()").await;
    let mut dump = Command::new(waypost::db::managed::program("pg_dump"));
    assert!(refusal(&dump.args(["-Fc", &stranger.database_url()]).output().unwrap().stdout).contains("other program"));
    old.instance.execute("INSERT INTO _sqlx_migrations VALUES (9999, 'future', now(), true, '', 0)").await;
    assert!(refusal(&fs::read(back_up(&old.instance)).unwrap()).contains("Upgrade Waypost"));

    assert_eq!(new.select("SELECT (count(*), to_regclass('orders')) FROM users").await, "(0,)");
    fs::write(&file, whole).unwrap();
    stdout(new.run(&["restore", &file], ""));
    assert_eq!(new.select("SELECT code FROM links").await, "a");
}

#[tokio::test]
async fn a_backup_replaces_only_an_earlier_one_and_only_once_it_is_whole() {
    let instance = Instance::external().await;
    instance.add_user(EMAIL);
    let file = back_up(&instance);
    let earlier = fs::read(&file).unwrap();
    let role = instance.select("SELECT current_database()").await;
    instance.execute(&format!("CREATE ROLE {role} LOGIN")).await;
    let may_not_read = instance.database_url().replace("postgres@", &format!("{role}@"));
    assert!(
        stderr(instance.run(&["backup", &file, "--database-url", &may_not_read], "")).contains("Nothing was written")
    );
    assert_eq!(fs::read(&file).unwrap(), earlier);

    fs::write(&file, "notes").unwrap();
    assert!(stderr(instance.run(&["backup", &file], "")).contains("not an earlier backup"));
    assert_eq!(fs::read_dir(instance.data_dir()).unwrap().count(), 1);
    assert!(stderr(instance.run(&["backup", "/dev/null/file"], "")).contains("Choose a folder"));
}

#[tokio::test]
async fn a_backup_leaves_out_uploaded_files_sessions_and_attempts() {
    let old = Server::start().await;
    with_file(old.signed_in(EMAIL).await.request("POST", "/app/transfer")).ask().await.location();
    old.instance.execute("INSERT INTO upload_refusals VALUES (1, 2, 'A cell of the file')").await;
    old.instance.execute("TRUNCATE attempts; INSERT INTO attempts VALUES ('address', 1, now() + '1 hour')").await;
    let new = Instance::external().await;
    stdout(new.run(&["restore", &back_up(&old.instance)], ""));
    for table in ["attempts", "uploads", "upload_parts", "upload_refusals", "tower_sessions.session"] {
        let count = format!("SELECT count(*) FROM {table}");
        assert_eq!([old.instance.select(&count).await, new.select(&count).await], ["1", "0"], "{table}");
    }
}
