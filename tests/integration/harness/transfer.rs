use std::process::Output;

use super::{EMAIL, Instance, Server, eventually, stdout};

impl Instance {
    pub fn import(&self, content: impl AsRef<[u8]>, options: &[&str]) -> Output {
        self.import_as(EMAIL, content, options)
    }

    pub fn import_as(&self, email: &str, content: impl AsRef<[u8]>, options: &[&str]) -> Output {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        self.run(&[&["import", file.path().to_str().unwrap(), "--user", email], options].concat(), "")
    }

    pub fn export(&self, email: &str, format: &str) -> String {
        stdout(self.run(&["export", "--user", email, "--format", format], ""))
    }
}

impl Server {
    /// Gives the first user's workspace a domain.
    pub async fn give_domain(&self, host: &str) {
        let sql = format!("INSERT INTO domains (host, workspace_id) SELECT '{host}', min(id) FROM workspaces");
        self.instance.execute(&format!(r#"{sql}; INSERT INTO changes (change) VALUES ('"domains"')"#)).await;
        let path = format!("/links/absent?domain={host}");
        eventually(async || self.api("GET", &path).send().await.unwrap().status() == 404).await;
    }
}
