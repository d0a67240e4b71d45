//! Workspaces, invitations, quotas and domains.

use crate::harness::*;

#[tokio::test]
async fn an_invitation_works_once_and_only_while_it_and_its_sender_stand() {
    let server = Server::start().await;
    server.let_owners_invite().await;
    let owner = server.signed_in(EMAIL).await;
    let team = owner.new_workspace("Design").await;
    let token = owner.invite(&team, "editor").await;
    let sign_up = |token: &str, email: &str| {
        server.request("POST", "/app/join").form(&[("token", token), ("email", email), ("password", PASSWORD)])
    };
    // A refused form does not use it up.
    sign_up(&token, EMAIL).ask().await.shows(409, "already an account");
    let answers = all_at_once((0..5).map(|n| sign_up(&token, &format!("new{n}@example.com")))).await;
    assert_eq!((count_with_status(&answers, 303), count_with_status(&answers, 404)), (1, 4));
    assert_eq!(server.instance.select("SELECT count(*) FROM users").await, "2");

    let expired = owner.invite(&team, "viewer").await;
    server.instance.execute("UPDATE invitations SET expires_at = now()").await;
    let withdrawn = owner.invite(&team, "viewer").await;
    owner.submit(&format!("{team}/invitations/3/revoke"), &[]).await;
    let second_owner = server.new_user("second@example.com").await;
    second_owner.join(&owner, &team, "owner").await;
    let orphaned = second_owner.invite(&team, "owner").await;
    let role = format!("{team}/members/{}/role", server.user_id("second@example.com").await);
    owner.submit(&role, &[("member_role", "viewer")]).await;
    for token in [&expired, &withdrawn, &orphaned, ""] {
        sign_up(token, "late@example.com").ask().await.shows(404, "used or withdrawn");
    }
    server.browser().get("/app/sign-up").await.shows(403, "invitation only");
}

#[tokio::test]
async fn a_removed_member_loses_the_workspace_and_their_keys_but_their_links_stay() {
    let server = Server::start().await;
    let (owner, editor) = (server.signed_in(EMAIL).await, server.new_user("editor@example.com").await);
    let team = "/app/workspaces/1";
    editor.join(&owner, team, "editor").await;
    let (key, other_node) = (editor.new_key("write").await, server.second_node());
    let read = async |node: &Server| node.request("GET", "/api/links/shared").bearer_auth(&key).ask().await.status;
    editor.submit("/app/", &[("url", "example.com/shared"), ("alias", "shared")]).await;
    assert_eq!((read(&server).await, read(&other_node).await), (200, 200));
    owner.get("/app/keys").await.shows(200, "Created by editor@example.com");
    // The command line means the personal workspace, although the team's is older.
    let personal = stdout(server.instance.run(&["key", "add", "editor@example.com"], ""));
    assert_eq!(server.request("GET", "/api/links/shared").bearer_auth(personal.trim()).ask().await.status, 404);

    owner.submit(&format!("{team}/members/2/remove"), &[]).await;
    assert_eq!((read(&server).await, editor.get("/app/links/1").await.status), (401, 404));
    eventually(async || read(&other_node).await == 401).await;
    assert_eq!(editor.post(&format!("{team}/switch"), &[]).await.status, 404);
    assert_eq!(server.status_of("/shared").await, 302);
    owner.get("/app/team").await.shows(200, "Removed editor@example.com");
}

#[tokio::test]
async fn a_workspace_keeps_an_owner_even_when_two_leave_at_once() {
    let server = Server::start().await;
    let (first, second) = (server.signed_in(EMAIL).await, server.new_user("second@example.com").await);
    let team = "/app/workspaces/1";
    first.post(&format!("{team}/members/1/remove"), &[]).await.shows(409, "without an owner");
    first.post(&format!("{team}/members/1/role"), &[("member_role", "editor")]).await.shows(409, "without an owner");
    second.join(&first, team, "owner").await;
    let leave = |browser: &Browser, id| browser.request("POST", &format!("{team}/members/{id}/remove"));
    let answers = all_at_once([leave(&first, 1), leave(&second, 2)]).await;
    assert_eq!((count_with_status(&answers, 303), count_with_status(&answers, 409)), (1, 1));
    assert!(first.is_signed_in().await && second.is_signed_in().await);
}

#[tokio::test]
async fn erasing_an_account_spares_the_links_of_a_team() {
    let server = Server::start().await;
    let (founder, colleague) = (server.signed_in(EMAIL).await, server.new_user("colleague@example.com").await);
    server.link("private", json!({})).await;
    let team = founder.new_workspace("Design").await;
    founder.submit("/app/", &[("url", "example.com/shared"), ("alias", "shared")]).await;
    colleague.join(&founder, &team, "editor").await;
    let remove = || server.instance.run(&["user", "remove", EMAIL, "--yes"], "");
    assert!(stderr(remove()).contains("“Design” would be left without an owner"));
    assert_eq!(server.status_of("/private").await, 302);
    founder.post(&format!("{team}/delete"), &[("confirm_name", "Design")]).await.shows(409, "other members");

    founder.submit(&format!("{team}/members/2/role"), &[("member_role", "owner")]).await;
    stdout(remove());
    eventually(async || server.status_of("/private").await == 410).await;
    assert_eq!(server.status_of("/shared").await, 302);
    colleague.get("/app/links/2").await.shows(200, "example.com/shared");

    colleague.post(&format!("{team}/delete"), &[("confirm_name", "design")]).await.shows(422, "exactly");
    colleague.submit(&format!("{team}/delete"), &[("confirm_name", "Design")]).await;
    assert_eq!(server.status_of("/shared").await, 410);
    colleague.post("/app/workspaces/2/delete", &[("confirm_name", "Personal")]).await.shows(422, "cannot be deleted");
}

#[tokio::test]
async fn a_quota_holds_across_nodes_and_against_restoring() {
    let server = Server::start().await;
    let (admin, other_node) = (server.new_admin().await, server.second_node());
    admin.submit("/app/admin/workspaces/1", &[("link_quota-1", "10")]).await;
    server.link("first", json!({})).await;
    let create = |node: &Server| node.api("POST", "/links").json(&json!({"url": "https://example.com/"}));
    let answers = all_at_once((0..20).flat_map(|_| [create(&server), create(&other_node)])).await;
    assert_eq!((count_with_status(&answers, 201), count_with_status(&answers, 403)), (9, 31));
    server.try_create(json!({"url": "https://example.com/", "reuse": true})).await.expect(200);

    server.delete("first").await;
    let two = json!({"links": [{"url": "https://example.com/a"}, {"url": "https://example.com/b"}]});
    let results = server.api("POST", "/links/bulk").json(&two).ask().await.expect(200)["results"].clone();
    assert_eq!((&results[0]["status"], &results[1]["error"]["code"]), (&json!("active"), &json!("quota_reached")));
    server.api("POST", "/links/first/restore").ask().await.problem(403, "quota_reached");
    admin.submit("/app/admin/workspaces/1", &[("link_quota-1", "")]).await;
    server.api("POST", "/links/first/restore").ask().await.expect(200);
}

#[tokio::test]
async fn a_domain_serves_only_its_workspaces_links_once_an_admin_has_approved_it() {
    let server = Server::start().await;
    let (owner, admin) = (server.signed_in(EMAIL).await, server.new_admin().await);
    let certify = async |host: &str| server.request("GET", &format!("/api/tls/ask?domain={host}")).ask().await.status;
    let visit = async |path: &str| server.visit(path).header("host", "go.example").ask().await;
    let link = json!({"url": "https://example.com/own", "alias": "x"});
    let create = || server.api("POST", "/links?domain=go.example").json(&link);
    owner.post("/app/workspaces/1/domains", &[("host", "www.s.example")]).await.shows(409, "own domain");
    owner.submit("/app/workspaces/1/domains", &[("host", "Go.Example")]).await;
    assert_eq!((certify("go.example").await, certify("s.example").await), (404, 200));
    assert_eq!(create().ask().await.problem(422, "invalid_field"), "domain");

    admin.submit("/app/admin/domain-requests/1/approve", &[]).await;
    assert_eq!(
        [certify("go.example").await, certify("www.go.example").await, certify("x.go.example").await],
        [200, 200, 404]
    );
    server.link("x", json!({})).await;
    server.link("default-only", json!({})).await;
    assert_eq!(create().ask().await.expect(201)["short_url"], "https://go.example/x");
    assert_eq!(visit("/x").await.location(), "https://example.com/own");
    for path in ["/", "/default-only", "/app/sign-in", "/app", "/api/health"] {
        visit(path).await.shows(404, "Link not found");
    }

    let redirects = "/app/workspaces/1/domains/1/redirects";
    for bad in ["javascript:alert(1)", "https://go.example/", "https://go.example/app/x"] {
        assert_eq!(owner.post(redirects, &[("not_found_url-1", bad)]).await.status, 422, "{bad}");
    }
    owner.submit(redirects, &[("root_url-1", "home.example"), ("not_found_url-1", "help.example/404")]).await;
    assert_eq!(visit("/").await.location(), "https://home.example/");
    assert_eq!(visit("/app/sign-in").await.location(), "https://help.example/404");
    assert_eq!(server.status_of("/unknown").await, 404);
    admin.submit("/app/admin/blocklist", &[("form", "add"), ("host", "help.example")]).await;
    assert_eq!(visit("/unknown").await.status, 404);

    // Its printed links must never lead where another workspace wants.
    admin.post("/app/workspaces/2/domains", &[("host", "www.go.example")]).await.shows(409, "in use");
    owner.submit("/app/workspaces/1/domains/1/remove", &[]).await;
    assert_eq!((visit("/x").await.status, certify("go.example").await), (410, 404));
    admin.post("/app/workspaces/2/domains", &[("host", "go.example")]).await.shows(409, "in use");
    owner.submit("/app/workspaces/1/domains", &[("host", "go.example")]).await;
    admin.submit("/app/admin/domain-requests/2/approve", &[]).await;
    assert_eq!(visit("/x").await.location(), "https://example.com/own");
}

#[tokio::test]
async fn a_form_that_was_opened_before_a_switch_of_workspace_changes_nothing() {
    let server = Server::start().await;
    server.link("a", json!({"tags": ["old"]})).await;
    let owner = server.signed_in(EMAIL).await;
    let mut actions = vec!["/app/workspaces/1/rename".to_owned()];
    for page in ["/app/", "/app/tags", "/app/keys", "/app/transfer"] {
        let action = format!("{page}?workspace=1");
        owner.get(page).await.shows(200, &format!("action=\"{action}\""));
        actions.push(action);
    }
    let upload = async || with_file(owner.request("POST", "/app/transfer?workspace=1")).ask().await;
    let preview = upload().await.location();

    owner.new_workspace("Design").await;
    for action in actions {
        let form = [("url", "example.com"), ("name", "new"), ("tag", "old")];
        owner.post(&action, &form).await.shows(403, "You have switched workspace");
    }
    upload().await.shows(403, "You have switched workspace");
    assert_eq!(owner.post(&preview, &[]).await.status, 404);
    for table in ["links", "api_keys", "uploads"] {
        assert_eq!(server.instance.select(&format!("SELECT count(*) FROM {table}")).await, "1");
    }
}

#[tokio::test]
async fn someone_elses_personal_workspace_says_whose_it_is() {
    let server = Server::start().await;
    let (owner, guest) = (server.signed_in(EMAIL).await, server.new_user("guest@example.com").await);
    guest.join(&owner, "/app/workspaces/1", "editor").await;
    let theirs = "Personal (owner@example.com)";
    guest.get("/app/").await.shows(200, &format!("Workspace: {theirs}"));
    guest.submit("/app/workspaces/2/switch", &[]).await;
    guest.get("/app/").await.shows(200, &format!("<bdi>{theirs}"));
    guest.get("/app/workspaces").await.shows(200, &format!("Open {theirs}"));
    assert!(!owner.get("/app/workspaces").await.mentions("Personal ("));
    assert!(!guest.get("/app/workspaces").await.mentions("Personal (guest"));
}

#[tokio::test]
async fn only_an_admins_invitation_creates_an_account_unless_the_policy_says_otherwise() {
    let server = Server::start().await;
    let (owner, admin) = (server.signed_in(EMAIL).await, server.new_admin().await);
    let sign_up = async |token: &str, email| {
        server.browser().post("/app/join", &[("token", token), ("email", email), ("password", PASSWORD)]).await
    };
    let token = owner.invite("/app/workspaces/1", "editor").await;
    let page = server.browser().get(&format!("/app/join?token={token}")).await;
    page.shows(200, "You need an account on this server first");
    assert!(!page.mentions("Create account"));
    assert_eq!(sign_up(&token, "a@example.com").await.status, 403);
    assert_eq!(server.user_id("a@example.com").await, "");

    sign_up(&admin.invite("/app/workspaces/2", "editor").await, "a@example.com").await.location();
    admin.submit("/app/admin/sign-up", &[("owners_invite", "true")]).await;
    sign_up(&token, "b@example.com").await.location();
}

#[tokio::test]
async fn more_workspaces_give_a_user_no_more_links() {
    let server = Server::start().await;
    let (admin, owner, other_node) = (server.new_admin().await, server.signed_in(EMAIL).await, server.second_node());
    admin.submit("/app/admin/workspaces/1", &[("link_quota-1", "10")]).await;
    owner.new_workspace("More").await;
    let keys = [&server.key, &owner.new_key("write").await];
    let link = json!({"url": "https://example.com/"});
    let create = |node: &Server, key| node.request("POST", "/api/links").bearer_auth(key).json(&link);
    let requests = (0..10).flat_map(|_| keys).flat_map(|key| [create(&server, key), create(&other_node, key)]);
    let answers = all_at_once(requests).await;
    assert_eq!((count_with_status(&answers, 201), count_with_status(&answers, 403)), (10, 30));
    owner.get("/app/workspaces").await.shows(200, "up to 10 links, shared");
    admin.get("/app/admin/workspaces").await.shows(200, "shares its creator");

    // Nor does the new personal workspace of someone who has handed theirs over.
    owner.submit("/app/workspaces/1/switch", &[]).await;
    admin.join(&owner, "/app/workspaces/1", "owner").await;
    owner.submit("/app/workspaces/1/members/1/remove", &[]).await;
    owner.post("/app/", &[("url", "example.com")]).await.shows(403, "as many links as it may");

    admin.submit("/app/admin/workspaces/3", &[("link_quota-3", "11")]).await;
    create(&server, keys[1]).ask().await.expect(201);
}

#[tokio::test]
async fn an_admin_appoints_no_owner_by_an_unverified_address() {
    let server = Server::start().await;
    let (admin, claimant) = (server.new_admin().await, server.new_user("claimant@example.com").await);
    let appoint = async |email| admin.post("/app/admin/workspaces/1", &[("form", "owner"), ("email-1", email)]).await;
    let change = [("form", "email"), ("email", "boss@example.com"), ("email_password", PASSWORD)];
    claimant.submit("/app/settings", &change).await;
    appoint("boss@example.com").await.shows(422, "not verified");
    assert_eq!(claimant.post("/app/workspaces/1/switch", &[]).await.status, 404);

    let verified = server.new_user("verified@example.com").await;
    appoint("verified@example.com").await.location();
    verified.submit("/app/workspaces/1/switch", &[]).await;
    verified.submit("/app/workspaces/1/rename", &[("name", "Mine")]).await;
}

#[tokio::test]
async fn one_invitation_cannot_ask_about_many_addresses() {
    let server = Server::start().await;
    let admin = server.new_admin().await;
    let [spent, fresh] =
        [admin.invite("/app/workspaces/2", "viewer").await, admin.invite("/app/workspaces/2", "viewer").await];
    let sign_up = async |token: &str| {
        server.browser().post("/app/join", &[("token", token), ("email", EMAIL), ("password", PASSWORD)]).await.status
    };
    for _ in 0..5 {
        assert_eq!(sign_up(&spent).await, 409);
    }
    assert_eq!((sign_up(&spent).await, sign_up(&fresh).await), (429, 409));
}
