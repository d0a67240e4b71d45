//! Users, keys and sample data on the command line.

use crate::harness::*;

#[tokio::test]
async fn passwords_and_keys_are_stored_only_as_hashes() {
    let server = Server::start().await;
    let stored = server.instance.select("SELECT (users, api_keys) FROM users, api_keys").await;
    assert!(stored.contains("$argon2id$") && !stored.contains(PASSWORD) && !stored.contains(&server.key[10..]));
    let listed = stdout(server.instance.run(&["key", "list", EMAIL], ""));
    assert!(listed.contains(&server.key[..9]) && !listed.contains(&server.key));
}

#[tokio::test]
async fn a_removed_key_stops_working_on_a_running_server() {
    let server = Server::start().await;
    server.get("/links").await;
    stdout(server.instance.run(&["key", "remove", EMAIL, "1"], ""));
    eventually(async || server.api("GET", "/links").ask().await.status == 401).await;
}

#[tokio::test]
async fn a_removed_users_links_are_erased_and_their_codes_stay_reserved() {
    let mut server = Server::start().await;
    server.link("printed", json!({"tags": ["t"]})).await;
    server.status_of("/printed").await;
    server.counts("printed", 1, 0).await;
    assert!(stderr(server.instance.run(&["user", "remove", EMAIL], "")).contains("--yes"));
    stdout(server.instance.run(&["user", "remove", EMAIL, "--yes"], ""));
    eventually(async || server.request("HEAD", "/printed").ask().await.status == 410).await;
    for table in ["links", "clicks", "tags", "rollups", "rollup_parts", "api_keys"] {
        assert_eq!(server.instance.select(&format!("SELECT count(*) FROM {table}")).await, "0", "{table}");
    }
    server.key = server.instance.add_user(EMAIL);
    server.try_create(json!({"url": "example.org", "alias": "printed"})).await.problem(409, "alias_taken");
}

#[tokio::test]
async fn bad_users_are_refused_with_the_reason() {
    let instance = Instance::external().await;
    instance.add_user(EMAIL);
    let add = |email, password| stderr(instance.run(&["user", "add", email, "--password-stdin"], password));
    assert!(add("OWNER@example.com", PASSWORD).contains("already an account"));
    assert!(add("new@example.com", "short").contains("8 to 256 characters"));
    assert!(add("nobody", PASSWORD).contains("name@example.com"));
    assert_eq!(stdout(instance.run(&["user", "list"], "")).lines().count(), 1);
}

#[tokio::test]
async fn sample_data_is_marked_as_generated_and_never_mixes_with_real_data() {
    let instance = Instance::external().await;
    let command = ["sample", "--links", "12", "--clicks", "3000"];
    assert!(stdout(instance.run(&command, "")).contains("Sign in as"));
    assert_eq!(instance.select("SELECT count(*) FROM links WHERE 'generated' = ANY (tags)").await, "12");
    assert_eq!(instance.select("SELECT sum(clicks + bots) FROM link_totals").await, "3000");
    assert!(stderr(instance.run(&command, "")).contains("has users"));
}

#[tokio::test]
async fn the_last_admin_stays_while_there_are_other_users() {
    let instance = Instance::external().await;
    stdout(instance.run(&["user", "add", "admin@example.com", "--admin", "--password-stdin"], PASSWORD));
    instance.add_user(EMAIL);
    assert!(stderr(instance.run(&["user", "remove", "admin@example.com", "--yes"], "")).contains("last admin"));
}

#[tokio::test]
async fn a_list_without_a_header_loses_no_line_and_no_comma() {
    let instance = Instance::external().await;
    instance.add_user(EMAIL);
    let file = instance.data_dir().join("list.csv");
    let import = |text: &str| {
        std::fs::write(&file, text).unwrap();
        instance.run(&["import", file.to_str().unwrap(), "--user", EMAIL], "")
    };
    let maps = "https://example.com/@48.85,2.29\nhttps://example.com/@40.68,-74.04\n";
    assert!(stderr(import(maps)).contains("a comma may end the address"));
    stdout(import(&format!("url\n{maps}")));
    stdout(import("example.org\nhttps://example.org/b\n"));
    let urls =
        "https://example.com/@48.85,2.29 https://example.com/@40.68,-74.04 https://example.org/ https://example.org/b";
    assert_eq!(instance.select("SELECT string_agg(url, ' ' ORDER BY id) FROM links").await, urls);
}
