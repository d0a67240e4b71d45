//! A user of the dashboard, as far as that is a cookie and some forms.

use std::sync::Mutex;

use reqwest::RequestBuilder;

use super::{Answer, Ask, PASSWORD, Server, Value, stdout};

pub struct Browser<'s> {
    server: &'s Server,
    cookie: Mutex<String>,
}

impl Server {
    pub fn browser(&self) -> Browser<'_> {
        Browser { server: self, cookie: Mutex::default() }
    }

    pub async fn signed_in(&self, email: &str) -> Browser<'_> {
        let browser = self.browser();
        assert_eq!(browser.sign_in(email, PASSWORD).await.location(), "/app/");
        browser
    }

    pub async fn new_user(&self, email: &str) -> Browser<'_> {
        stdout(self.instance.run(&["user", "add", email, "--password-stdin"], PASSWORD));
        self.signed_in(email).await
    }

    pub async fn new_admin(&self) -> Browser<'_> {
        stdout(self.instance.run(&["user", "add", "admin@example.com", "--admin", "--password-stdin"], PASSWORD));
        self.signed_in("admin@example.com").await
    }

    /// Lets any owner's invitation create an account.
    pub async fn let_owners_invite(&self) {
        self.instance.execute("UPDATE sign_up_policy SET owners_invite = true").await;
    }

    pub async fn user_id(&self, email: &str) -> String {
        self.instance.select(&format!("SELECT id FROM users WHERE email = '{email}'")).await
    }
}

impl Browser<'_> {
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.server.request(method, path).header("cookie", self.cookie())
    }

    pub fn cookie(&self) -> String {
        self.cookie.lock().unwrap().clone()
    }

    pub async fn get(&self, path: &str) -> Answer {
        self.request("GET", path).ask().await
    }

    pub async fn post(&self, path: &str, form: &[(&str, &str)]) -> Answer {
        let answer = self.request("POST", path).form(form).ask().await;
        if let Some(session) = answer.cookie("waypost") {
            *self.cookie.lock().unwrap() = format!("waypost={session}");
        }
        answer
    }

    /// Posts a form that must succeed, and returns what it shows once, such as a new key.
    pub async fn submit(&self, path: &str, form: &[(&str, &str)]) -> String {
        let answer = self.post(path, form).await;
        assert!(!answer.location().starts_with("/app/sign-in") || answer.cookie("waypost_flash").is_some());
        let flash = answer.cookie("waypost_flash").unwrap_or_default();
        let flash: Value = serde_json::from_slice(&percent_encoding::percent_decode_str(&flash).collect::<Vec<_>>())
            .unwrap_or_default();
        flash["secret"].as_str().unwrap_or_default().to_owned()
    }

    pub async fn sign_in(&self, email: &str, password: &str) -> Answer {
        self.post("/app/sign-in", &[("email", email), ("password", password)]).await
    }

    pub async fn is_signed_in(&self) -> bool {
        self.get("/app/settings").await.status == 200
    }

    pub async fn new_key(&self, scope: &str) -> String {
        self.submit("/app/keys", &[("name", "Test"), ("scope", scope)]).await
    }

    /// Creates a workspace, switches to it, and returns the base of its forms.
    pub async fn new_workspace(&self, name: &str) -> String {
        self.submit("/app/workspaces", &[("name", name)]).await;
        format!("/app/workspaces/{}", self.server.instance.select("SELECT max(id) FROM workspaces").await)
    }

    /// Returns the invitation's token.
    pub async fn invite(&self, workspace: &str, role: &str) -> String {
        token_in(&self.submit(&format!("{workspace}/invitations"), &[("role", role)]).await)
    }

    pub async fn join(&self, inviter: &Self, workspace: &str, role: &str) {
        self.submit("/app/join/accept", &[("token", &inviter.invite(workspace, role).await)]).await;
    }
}

pub fn token_in(text: &str) -> String {
    text.split_once("?token=").expect(text).1.chars().take_while(char::is_ascii_alphanumeric).collect()
}

impl Answer {
    fn cookie(&self, name: &str) -> Option<String> {
        let mut cookies = self.headers.get_all("set-cookie").iter().map(|cookie| cookie.to_str().unwrap());
        cookies.find_map(|cookie| Some(cookie.split(';').next()?.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    }

    #[track_caller]
    pub fn shows(&self, status: u16, text: &str) {
        assert!(self.status == status && self.text.contains(text), "{} without {text:?}: {}", self.status, self.text);
    }
}
