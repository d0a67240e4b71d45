//! Tries every route as every kind of caller. The routes are read from the running router, so none can go without a row.

mod table;

use std::{
    collections::BTreeSet,
    io::{BufRead, BufReader},
    process::Stdio,
};

use self::table::{Row, rows};
use crate::harness::*;

/// It stands in the team's name, links and tags, and must reach no outsider.
const SECRET: &str = "classified";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Who {
    SignedOut,
    ReadOnlyKey,
    Outsider,
    Admin,
    Viewer,
    Editor,
    Owner,
}

struct Caller {
    who: Who,
    cookie: String,
    key: String,
}

#[derive(PartialEq)]
enum Expected {
    Allowed,
    /// Acts on a workspace of their own.
    Elsewhere,
    Refused,
}

fn expected(row: &Row, who: Who) -> Expected {
    let who = match who {
        Who::ReadOnlyKey if row.path.starts_with("/app/") => Who::SignedOut,
        Who::ReadOnlyKey => Who::Viewer,
        other => other,
    };
    let allowed: &[Who] = match row.rule.trim_end_matches('*') {
        "anyone" => return Expected::Allowed,
        "user" => &[Who::Outsider, Who::Admin, Who::Viewer, Who::Editor, Who::Owner],
        "viewer" => &[Who::Viewer, Who::Editor, Who::Owner],
        "editor" => &[Who::Editor, Who::Owner],
        "owner" => &[Who::Owner],
        "admin" => &[Who::Admin],
        "nobody" => &[],
        unknown => panic!("unknown rule {unknown}"),
    };
    match who {
        _ if allowed.contains(&who) => Expected::Allowed,
        Who::Outsider | Who::Admin if row.rule.ends_with('*') => Expected::Elsewhere,
        _ => Expected::Refused,
    }
}

#[tokio::test]
async fn every_route_lets_in_exactly_the_callers_that_its_row_names() {
    let server = Server::start().await;
    let rows = rows();
    let (listed, served) = (rows.iter().map(Row::route).collect::<BTreeSet<_>>(), served_routes(&server).await);
    assert_eq!(served.difference(&listed).collect::<Vec<_>>(), [""; 0], "these need a row in access/routes.txt");
    assert_eq!(listed.difference(&served).collect::<Vec<_>>(), [""; 0], "these rows name no route");

    let (callers, pool) = (populate(&server).await, server.instance.pool());
    sqlx::raw_sql(concat!(include_str!("snapshot.sql"), "SELECT saved.take()")).execute(&pool).await.unwrap();
    let digests = async || sqlx::query_scalar::<_, String>("SELECT saved.digests()").fetch_one(&pool).await.unwrap();
    let (before, mut faults) = (digests().await, Vec::new());
    for (row, caller) in rows.iter().flat_map(|row| callers.iter().map(move |caller| (row, caller))) {
        let answer = row.request(&server, &caller.key).header("cookie", &caller.cookie).ask().await;
        let (after, expected) = (digests().await, expected(row, caller.who));
        let is_sent_to_sign_in = row.rule != "anyone"
            && answer.header("location").starts_with("/app/sign-in")
            && !answer.mentions("waypost_flash");
        let is_right = match expected {
            Expected::Refused => (matches!(answer.status, 401 | 403 | 404) || is_sent_to_sign_in) && after == before,
            _ => row.allows(answer.status) && !is_sent_to_sign_in,
        };
        let is_inside = matches!(caller.who, Who::Viewer | Who::Editor | Who::Owner | Who::ReadOnlyKey);
        let is_trusted = is_inside || (row.rule == "admin" && expected == Expected::Allowed);
        let has_leaked = !is_trusted && answer.mentions(SECRET) && !row.mentions(SECRET);
        let has_meddled = !is_trusted && row.rule != "anyone" && after[32..] != before[32..];
        if !is_right || has_leaked || has_meddled {
            let (who, status, changed) = (caller.who, answer.status, after != before);
            faults.push(format!("{} as {who:?}: {status}, changed: {changed}, leaked: {has_leaked}", row.route()));
        }
        if after != before {
            sqlx::raw_sql("SELECT saved.put_back()").execute(&pool).await.unwrap();
            // An unknown code makes the server read the change log.
            server.status_of("/unknown").await;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Creates the users, and the things that routes.txt names by id.
async fn populate(server: &Server) -> Vec<Caller> {
    server.instance.execute("TRUNCATE api_keys RESTART IDENTITY").await;
    let owner = server.signed_in(EMAIL).await;
    let (editor, viewer) = (server.new_user("editor@example.com").await, server.new_user("viewer@example.com").await);
    let (outsider, admin) = (server.new_user("outsider@example.com").await, server.new_admin().await);
    let colleague = server.new_user("colleague@example.com").await;
    let team = owner.new_workspace("The classified team").await;
    for (member, role) in [(&editor, "editor"), (&viewer, "viewer"), (&colleague, "viewer")] {
        member.join(&owner, &team, role).await;
    }
    colleague.new_key("read").await;
    owner.invite(&team, "viewer").await;
    admin.submit("/app/admin/invitations", &[]).await;
    for host in ["go.example", "waiting.example"] {
        owner.submit(&format!("{team}/domains"), &[("host", host)]).await;
    }
    admin.submit("/app/admin/domain-requests/1/approve", &[]).await;
    for alias in ["plan", "bulk", "binned"] {
        owner.submit("/app/", &[("url", "example.com/classified"), ("alias", alias), ("tags", SECRET)]).await;
    }
    owner.submit("/app/links/bulk", &[("id", "1"), ("action", "tag"), ("with_tags", "second")]).await;
    owner.submit("/app/links/bulk", &[("id", "3"), ("action", "delete")]).await;
    owner.submit("/app/links/1/share", &[]).await;
    outsider.submit("/app/report", &[("link", "s.example/plan"), ("details", "Odd")]).await;
    with_file(owner.request("POST", "/app/transfer")).ask().await.location();

    let mut callers = vec![
        Caller { who: Who::SignedOut, cookie: String::new(), key: String::new() },
        Caller { who: Who::ReadOnlyKey, cookie: String::new(), key: owner.new_key("read").await },
    ];
    let people = [(Who::Outsider, outsider), (Who::Admin, admin), (Who::Viewer, viewer), (Who::Editor, editor)];
    for (who, browser) in people.into_iter().chain([(Who::Owner, owner)]) {
        callers.push(Caller { who, cookie: browser.cookie(), key: browser.new_key("write").await });
    }
    callers
}

/// Each as `METHOD path`. The paths are in the log of a starting server, and a refused method reveals the others.
async fn served_routes(server: &Server) -> BTreeSet<String> {
    let instance = server.instance.sibling().with(&[("RUST_LOG", "waypost::server::routes=trace")]);
    let mut process = instance.command(&[]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(process.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    process.kill().unwrap();
    process.wait().unwrap();
    let router = serde_json::from_str::<Value>(&line).unwrap()["router"].as_str().unwrap().to_owned();
    let paths = router.split("fallback_router").next().unwrap().split('"').filter(|part| part.starts_with('/'));
    let mut routes = BTreeSet::new();
    for path in paths {
        let answer = server.request("TRACE", path).ask().await;
        let methods = Some(answer.header("allow")).filter(|methods| !methods.is_empty()).unwrap_or("ANY");
        routes.extend(methods.split(',').filter(|method| *method != "HEAD").map(|method| format!("{method} {path}")));
    }
    routes
}
