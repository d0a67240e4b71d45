//! Mail, open sign-up and the second factor. Single sign-on is tested in the browser.

use totp_rs::{Builder, Secret};

use crate::harness::*;

const NEW_PASSWORD: &str = "battery staple";

async fn reset(server: &Server, token: &str) -> Answer {
    server.browser().post("/app/reset/finish", &[("token", token), ("password", NEW_PASSWORD)]).await
}

#[tokio::test]
async fn an_invited_address_gets_a_reset_only_once_its_own_user_has_verified_it() {
    let (mut smtp, server) = Smtp::with_server().await;
    let (owner, invited, address) = (server.signed_in(EMAIL).await, server.browser(), "new@example.com");
    server.let_owners_invite().await;
    let team = owner.new_workspace("Größe").await;
    owner.submit(&format!("{team}/invitations"), &[("email", address), ("role", "editor")]).await;
    let mail = smtp.next_to(address).await;
    assert!(mail.contains("“Größe”") && mail.contains("https://s.example/app/join?token="), "{mail}");
    invited.submit("/app/join", &[("token", &token_in(&mail)), ("email", address), ("password", PASSWORD)]).await;
    let verification = token_in(&smtp.next_to(address).await);

    for email in [address, "nobody@example.com"] {
        server.browser().submit("/app/reset", &[("email", email)]).await;
    }
    assert_eq!(server.instance.select("SELECT count(*) FROM mail_tokens WHERE purpose = 'reset'").await, "0");
    assert_eq!(reset(&server, &verification).await.status, 404);
    owner.post("/app/verify", &[("token", &verification)]).await.shows(403, "another account");
    invited.submit("/app/verify", &[("token", &verification)]).await;

    let forged = server.request("POST", "/app/reset").header("host", "other.example");
    forged.form(&[("email", "NEW@example.com")]).ask().await.location();
    let mail = smtp.next_to(address).await;
    assert!(mail.contains("https://s.example/app/reset/finish?token="), "{mail}");
    assert_eq!(reset(&server, &token_in(&mail)).await.location(), "/app/sign-in");
    assert_eq!(reset(&server, &token_in(&mail)).await.status, 404);
    assert!(!invited.is_signed_in().await);
    assert_eq!(invited.sign_in(address, PASSWORD).await.status, 422);
    assert_eq!(invited.sign_in(address, NEW_PASSWORD).await.location(), "/app/");

    // A link to the old address, and its verification, end with a change of address.
    server.browser().submit("/app/reset", &[("email", address)]).await;
    let stale = token_in(&smtp.next_to(address).await);
    invited
        .submit("/app/settings", &[("form", "email"), ("email", "x@example.com"), ("email_password", NEW_PASSWORD)])
        .await;
    assert_eq!(reset(&server, &stale).await.status, 404);
    invited.get("/app/security").await.shows(200, "is not verified");
}

#[tokio::test]
async fn open_sign_up_makes_no_account_until_the_address_is_proved() {
    let (mut smtp, server) = Smtp::with_server().await;
    let (admin, visitor, address) = (server.new_admin().await, server.browser(), "new@corp.example");
    visitor.post("/app/sign-up", &[("email", address)]).await.shows(403, "invitation only");
    let open = [("is_open", "true"), ("mail_domains", "Corp.example"), ("link_quota", "1")];
    admin.submit("/app/admin/sign-up", &open).await;
    visitor.post("/app/sign-up", &[("email", "new@corp.example.org")]).await.shows(422, "cannot sign up");
    visitor.submit("/app/sign-up", &[("email", address)]).await;
    let token = token_in(&smtp.next_to(address).await);
    assert_eq!(server.user_id(address).await, "");

    let form = [("token", &*token), ("password", PASSWORD)];
    admin.submit("/app/admin/sign-up", &[("is_open", "false")]).await;
    visitor.post("/app/sign-up/finish", &form).await.shows(403, "invitation only");
    admin.submit("/app/admin/sign-up", &open).await;
    visitor.submit("/app/sign-up/finish", &form).await;
    visitor.submit("/app/", &[("url", "example.com/1")]).await;
    for _ in ["the personal workspace", "a new one"] {
        visitor.post("/app/", &[("url", "example.com/2")]).await.shows(403, "as many links as it may");
        visitor.new_workspace("More").await;
    }
    let again = || server.request("POST", "/app/sign-up").form(&[("email", address)]);
    assert_eq!(count_with_status(&all_at_once((0..6).map(|_| again())).await, 429), 2);
}

#[tokio::test]
async fn broken_mail_loses_neither_a_report_nor_an_invitation() {
    let (mut smtp, server) = Smtp::with_server().await;
    let admin = server.new_admin().await;
    server.link("bait", json!({})).await;
    let report = async |details| {
        server.browser().submit("/app/report", &[("link", "s.example/bait"), ("details", details)]).await
    };
    report("First").await;
    assert!(smtp.next_to("admin@example.com").await.contains("/app/admin/reports"));

    smtp.stop();
    server.instance.execute("DELETE FROM attempts").await;
    report("Asks for my PIN").await;
    admin.get("/app/admin/reports").await.shows(200, "Asks for my PIN");
    let answer = admin.post("/app/admin/invitations", &[("email", "new@example.com")]).await;
    assert!(answer.mentions("could%20not%20be%20sent"));
    let token = token_in(&admin.submit("/app/admin/invitations", &[("email", "new@example.com")]).await);
    server.browser().get(&format!("/app/join?token={token}")).await.shows(200, "Join Waypost");
}

#[tokio::test]
async fn a_code_works_once_and_a_password_reset_does_not_get_around_it() {
    let (mut smtp, server) = Smtp::with_server().await;
    let (owner, elsewhere) = (server.signed_in(EMAIL).await, server.signed_in(EMAIL).await);
    assert_eq!(owner.post("/app/security", &[("form", "offer"), ("totp_password", "wrong")]).await.status, 422);
    owner.submit("/app/security", &[("form", "offer"), ("totp_password", PASSWORD)]).await;
    let page = owner.get("/app/security").await.text;
    let secret = Secret::try_from_base32(&page.split_once("id=\"secret\">").unwrap().1[..32]).unwrap();
    let totp = Builder::new().with_secret(secret).build_noncompliant();
    let now = chrono::Utc::now().timestamp().cast_unsigned();
    let [first, next] = [now, now + 30].map(|time| totp.generate(time).to_string());
    let recovery = owner.submit("/app/security", &[("form", "turn_on"), ("code", &first)]).await;
    assert!(owner.is_signed_in().await && !elsewhere.is_signed_in().await);

    server.browser().submit("/app/reset", &[("email", EMAIL)]).await;
    reset(&server, &token_in(&smtp.next_to(EMAIL).await)).await.location();
    let half_way = async || {
        let browser = server.browser();
        assert_eq!(browser.sign_in(EMAIL, NEW_PASSWORD).await.location(), "/app/sign-in/code");
        assert!(!browser.is_signed_in().await);
        browser
    };
    let enter = |browser: &Browser, code: &str| browser.request("POST", "/app/sign-in/code").form(&[("code", code)]);
    for code in [next, recovery.lines().next().unwrap().to_uppercase()] {
        let browsers = [half_way().await, half_way().await];
        let answers = all_at_once(browsers.iter().map(|browser| enter(browser, &code))).await;
        assert_eq!((count_with_status(&answers, 303), count_with_status(&answers, 422)), (1, 1));
    }
    let guesser = half_way().await;
    let answers = all_at_once((0..10).map(|_| enter(&guesser, &first))).await;
    assert_eq!((count_with_status(&answers, 422), count_with_status(&answers, 429)), (8, 2));

    stdout(server.instance.run(&["user", "reset-two-step", EMAIL], ""));
    assert_eq!(guesser.sign_in(EMAIL, NEW_PASSWORD).await.location(), "/app/");
}

#[tokio::test]
async fn sign_up_cannot_be_opened_without_a_way_to_verify_addresses() {
    let server = Server::start().await;
    server.new_admin().await.post("/app/admin/sign-up", &[("is_open", "true")]).await.shows(422, "WAYPOST_SMTP_URL");
}

#[test]
fn unsafe_or_half_made_settings_are_refused_at_start() {
    for (name, value, advice) in [
        ("WAYPOST_PASSWORD_SIGN_IN", "off", "nobody could sign in"),
        ("WAYPOST_OIDC_ISSUER", "http://id.example", "https address"),
        ("WAYPOST_OIDC_ISSUER", "https://id.example", "WAYPOST_OIDC_CLIENT_ID"),
        ("WAYPOST_SMTP_URL", "smtps://me:hush@mail.example", "WAYPOST_MAIL_FROM"),
        ("WAYPOST_SMTP_URL", "smtp://me:hush@mail.example", "overheard"),
    ] {
        let refusal = stderr(Instance::managed().with(&[(name, value)]).run(&[], ""));
        assert!(refusal.contains(advice) && !refusal.contains("hush"), "{refusal}");
    }
}

async fn mails_an_invitation(server: Server, to: &str) -> bool {
    let answer = server.signed_in(EMAIL).await.post("/app/workspaces/1/invitations", &[("email", to)]).await;
    assert_ne!(answer.mentions("invitation%20is%20sent"), answer.mentions("could%20not%20be%20sent"));
    answer.mentions("invitation%20is%20sent")
}

#[tokio::test]
async fn mail_goes_over_tls_or_starttls_only_to_a_server_with_a_trusted_certificate() {
    for (mode, scheme, query) in [("tls", "smtps", ""), ("starttls", "smtp", "?tls=required")] {
        let mut smtp = Smtp::start(mode).await;
        assert!(!mails_an_invitation(smtp.sender(scheme, query, "other-ca").await, "a@example.com").await, "{mode}");
        assert!(mails_an_invitation(smtp.sender(scheme, query, "ca").await, "b@example.com").await, "{mode}");
        assert!(smtp.next_to("b@example.com").await.contains("/app/join?token="));
    }
    let without_tls = Smtp::start("plain").await;
    assert!(!mails_an_invitation(without_tls.sender("smtp", "?tls=required", "ca").await, "a@example.com").await);
}

#[tokio::test]
async fn nothing_in_the_table_of_sessions_signs_anyone_in() {
    let server = Server::start().await;
    let cookie = server.signed_in(EMAIL).await.cookie();
    let stored = server.instance.select("SELECT id FROM tower_sessions.session").await;
    for (cookie, status) in [(format!("waypost={stored}"), 303), (cookie, 200)] {
        assert_eq!(server.request("GET", "/app/").header("cookie", cookie).ask().await.status, status);
    }
}
