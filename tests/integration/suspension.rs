//! Suspending an account, and undoing that.

use crate::harness::*;

#[tokio::test]
async fn one_action_stops_an_account_with_500_links_on_every_node_and_one_undoes_it() {
    let server = Server::start().await;
    let (admin, owner, other_node) = (server.new_admin().await, server.signed_in(EMAIL).await, server.second_node());
    let links: Vec<_> = (0..500).map(|n| json!({"url": "https://example.com/", "alias": format!("p{n}")})).collect();
    server.api("POST", "/links/bulk").json(&json!({"links": links})).ask().await.expect(200);
    admin.submit("/app/", &[("url", "example.com"), ("alias", "innocent")]).await;
    let invitation = owner.invite("/app/workspaces/1", "editor").await;
    let answering = async |node: &Server, status| {
        let mut count = 0;
        for first in (0..500).step_by(25) {
            count += count_with_status(
                &all_at_once((first..first + 25).map(|n| node.visit(&format!("/p{n}")))).await,
                status,
            );
        }
        count
    };
    assert_eq!(answering(&other_node, 302).await, 500);
    other_node.get("/links").await;

    admin.post("/app/admin/users/2", &[("step", "suspend")]).await.shows(403, "your own account");
    admin.submit("/app/admin/users/1", &[("step", "suspend")]).await;
    assert_eq!(answering(&server, 410).await, 500);
    eventually(async || other_node.api("GET", "/links").ask().await.status == 401).await;
    eventually(async || other_node.status_of("/p0").await == 410).await;
    assert_eq!((answering(&other_node, 410).await, other_node.status_of("/innocent").await), (500, 302));
    assert!(!owner.is_signed_in().await);
    owner.sign_in(EMAIL, PASSWORD).await.shows(403, "suspended");
    assert_eq!(server.browser().get(&format!("/app/join?token={invitation}")).await.status, 404);

    admin.submit("/app/admin/users/1", &[("step", "reinstate")]).await;
    other_node.get("/links").await;
    eventually(async || other_node.status_of("/p0").await == 302).await;
    assert_eq!(answering(&other_node, 302).await, 500);
    assert_eq!(owner.sign_in(EMAIL, PASSWORD).await.location(), "/app/");
}

#[tokio::test]
async fn erasing_a_suspended_account_does_not_revive_its_links_in_a_team() {
    let server = Server::start().await;
    let (admin, owner) = (server.new_admin().await, server.signed_in(EMAIL).await);
    let member = server.new_user("member@example.com").await;
    member.join(&owner, "/app/workspaces/1", "editor").await;
    member.submit("/app/", &[("url", "example.com"), ("alias", "bait")]).await;
    admin.post("/app/admin/users/3", &[("step", "erase")]).await.shows(403, "Suspend an account before");
    for step in ["suspend", "erase"] {
        admin.submit("/app/admin/users/3", &[("step", step)]).await;
        assert_eq!(server.status_of("/bait").await, 410);
    }
    assert_eq!(server.user_id("member@example.com").await, "");
}

#[tokio::test]
async fn suspending_a_workspaces_last_owner_stops_its_domain_redirects_and_the_links_of_erased_accounts() {
    let server = Server::start().await;
    let (admin, owner, team) = (server.new_admin().await, server.signed_in(EMAIL).await, "/app/workspaces/1");
    let mut members = Vec::new();
    for (name, role) in [("gone", "editor"), ("leaver", "editor"), ("partner", "owner")] {
        let member = server.new_user(&format!("{name}@example.com")).await;
        member.join(&owner, team, role).await;
        member.submit("/app/", &[("url", "example.com"), ("alias", name)]).await;
        members.push(member);
    }
    let erase = |email| stdout(server.instance.run(&["user", "remove", email, "--yes"], ""));
    erase("gone@example.com");
    server.give_domain("go.example").await;
    let redirects = [("root_url-1", "example.com"), ("not_found_url-1", "example.com/404")];
    owner.submit(&format!("{team}/domains/1/redirects"), &redirects).await;
    let statuses = async || {
        let on_domain = |path| server.visit(path).header("host", "go.example");
        let visits = [on_domain("/"), on_domain("/unknown"), server.visit("/gone"), server.visit("/leaver")];
        all_at_once(visits).await.iter().map(|answer| answer.status).collect::<Vec<_>>()
    };
    let step = async |user: u32, step| admin.submit(&format!("/app/admin/users/{user}"), &[("step", step)]).await;

    step(1, "suspend").await;
    assert_eq!(statuses().await, [302; 4]);
    members[2].post(&format!("{team}/members/5/remove"), &[]).await.shows(409, "without an owner");
    step(5, "suspend").await;
    assert_eq!(statuses().await, [404, 404, 410, 302]);
    erase("leaver@example.com");
    eventually(async || statuses().await == [404, 404, 410, 410]).await;
    step(1, "reinstate").await;
    assert_eq!((statuses().await, server.status_of("/partner").await), (vec![302; 4], 410));

    step(1, "suspend").await;
    assert_eq!(statuses().await, [404, 404, 410, 410]);
    admin.submit("/app/admin/workspaces/1", &[("form", "owner"), ("email-1", "admin@example.com")]).await;
    assert_eq!(statuses().await, [302; 4]);
}

#[tokio::test]
async fn a_suspension_and_a_takedown_are_lifted_apart() {
    let server = Server::start().await;
    let admin = server.new_admin().await;
    for (id, alias) in [(1, "down"), (2, "released")] {
        server.link(alias, json!({})).await;
        let form = [("verdict", "take_down"), (&format!("reason-{id}"), "Spam")];
        admin.submit(&format!("/app/admin/links/{id}"), &form).await;
    }
    admin.submit("/app/admin/users/1", &[("step", "suspend")]).await;
    admin.submit("/app/admin/links/2", &[("verdict", "release")]).await;
    assert_eq!(server.status_of("/released").await, 410);
    admin.submit("/app/admin/users/1", &[("step", "reinstate")]).await;
    assert_eq!((server.status_of("/down").await, server.status_of("/released").await), (410, 302));
}

#[tokio::test]
async fn a_link_that_is_created_during_a_suspension_is_stopped_too() {
    let server = Server::start().await;
    let (admin, pool) = (server.new_admin().await, server.instance.pool());
    let waiting = async |count: &str| {
        let sql =
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        eventually(async || server.instance.select(sql).await == count).await;
    };
    let hold_up = async |table| {
        let mut obstacle = pool.begin().await.unwrap();
        sqlx::query(sqlx::AssertSqlSafe(format!("LOCK {table} IN SHARE MODE"))).execute(&mut *obstacle).await.unwrap();
        obstacle
    };
    let step = async |step| admin.submit("/app/admin/users/1", &[("step", step)]).await;

    // The link is stored before the suspension begins, and committed after.
    let obstacle = hold_up("tags").await;
    tokio::join!(server.link("early", json!({"tags": ["a"]})), async {
        waiting("1").await;
        tokio::join!(step("suspend"), async {
            waiting("2").await;
            obstacle.rollback().await.unwrap();
        })
    });
    assert_eq!(server.status_of("/early").await, 410);
    step("reinstate").await;

    // The request is let in before the suspension, and its link is stored after.
    let obstacle = hold_up("addresses").await;
    tokio::join!(server.link("late", json!({})), async {
        waiting("1").await;
        step("suspend").await;
        obstacle.rollback().await.unwrap();
    });
    assert_eq!(server.status_of("/late").await, 410);
    step("reinstate").await;
    assert_eq!((server.status_of("/early").await, server.status_of("/late").await), (302, 302));
}
