use reqwest::{RequestBuilder, header::HeaderMap};
use serde_json::Value;

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

pub trait Ask {
    async fn ask(self) -> Answer;
}

impl Ask for RequestBuilder {
    async fn ask(self) -> Answer {
        let response = self.send().await.unwrap();
        Answer {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await.unwrap(),
        }
    }
}

impl Answer {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.json()
    }

    #[track_caller]
    pub fn location(&self) -> String {
        assert!((301..=308).contains(&self.status), "{} {}", self.status, self.text);
        self.header("location").to_owned()
    }

    /// Returns the field at fault.
    #[track_caller]
    pub fn problem(&self, status: u16, code: &str) -> String {
        let problem = self.expect(status);
        assert_eq!(
            (self.header("content-type"), problem["code"].as_str()),
            ("application/problem+json", Some(code)),
            "{problem}"
        );
        assert!(problem["detail"].as_str().unwrap().len() > 10);
        problem["field"].as_str().unwrap_or_default().to_owned()
    }

    pub fn mentions(&self, text: &str) -> bool {
        format!("{:?}{}", self.headers, self.text).contains(text)
    }
}
