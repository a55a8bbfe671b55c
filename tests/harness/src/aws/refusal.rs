//! Errors, in each service's own format.

use std::fmt;

use serde_json::json;

use super::Service;
use crate::net::Response;

pub(super) type Outcome<T = Response> = Result<T, Refusal>;

#[derive(Debug)]
pub(super) struct Refusal {
    pub status: u16,
    pub code: String,
    pub message: String,
}

pub(super) fn refusal(status: u16, code: &str, message: impl Into<String>) -> Refusal {
    Refusal { status, code: code.into(), message: message.into() }
}

pub(super) fn ensure(holds: bool, otherwise: Refusal) -> Outcome<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Refusal {
    pub fn render(&self, service: Service) -> Response {
        let Self { status, code, message } = self;
        let aws_json = |body| Response::json(*status, &body).header("x-amzn-ErrorType", code);
        match service {
            Service::Sts => {
                let message = xml_text(message);
                let error =
                    format!("<Type>Sender</Type><Code>{code}</Code><Message>{message}</Message>");
                sts_xml(*status, "ErrorResponse", &format!("<Error>{error}</Error>"))
            }
            Service::Sso | Service::Eks => aws_json(json!({"message": message})),
            Service::SsoOidc => {
                aws_json(json!({"error": oauth_code(code), "error_description": message}))
            }
            Service::Signin => {
                let (error, message) =
                    message.split_once(": ").unwrap_or(("server_error", message));
                aws_json(json!({"error": error, "message": message}))
            }
            Service::Entra | Service::AzureMsi => {
                Response::json(*status, &json!({"error": code, "error_description": message}))
            }
            Service::GitHub | Service::AzureDevOps => {
                Response::json(*status, &json!({"message": message}))
            }
            Service::Container | Service::Imds | Service::Google => {
                Response::text(*status, message.as_str())
            }
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

/// `InvalidGrantException` becomes `invalid_grant`.
fn oauth_code(code: &str) -> String {
    let mut words = String::new();
    for letter in code.trim_end_matches("Exception").chars() {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push('_');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}

pub(super) fn sts_xml(status: u16, root: &str, content: &str) -> Response {
    let namespace = "https://sts.amazonaws.com/doc/2011-06-15/";
    Response::text(status, format!("<{root} xmlns=\"{namespace}\">{content}</{root}>"))
        .header("Content-Type", "text/xml")
}

pub(super) fn xml_text(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
