//! Errors, in each service's own format.

use std::fmt;

use serde_json::json;

use super::Service;
use crate::net::Response;

const REQUEST_ID: &str = "00000000-0000-4000-8000-000000000000";

pub(super) type Outcome<T = Response> = Result<T, Refusal>;

#[derive(Debug)]
pub(super) struct Refusal {
    pub status: u16,
    pub code: String,
    /// OIDC's `reason`, or Sign-In's `error`.
    pub reason: Option<&'static str>,
    pub message: String,
}

pub(super) fn refusal(status: u16, code: &str, message: impl Into<String>) -> Refusal {
    Refusal { status, code: code.into(), reason: None, message: message.into() }
}

pub(super) fn ensure(holds: bool, otherwise: Refusal) -> Outcome<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Refusal {
    pub fn render(&self, service: Service) -> Response {
        let Self { status, code, reason, message } = self;
        let aws_json = |kind: &str, body| {
            let reply = Response::json(*status, &body).header("x-amzn-RequestId", REQUEST_ID);
            reply.header("x-amzn-ErrorType", kind)
        };
        let in_namespace = |name| format!("{code}:http://internal.amazon.com/coral/{name}/");
        match service {
            Service::Sts => {
                let (side, message) =
                    (if *status < 500 { "Sender" } else { "Receiver" }, xml_text(message));
                let error =
                    format!("<Type>{side}</Type><Code>{code}</Code><Message>{message}</Message>");
                let content = format!("<Error>{error}</Error><RequestId>{REQUEST_ID}</RequestId>");
                sts_xml(*status, "ErrorResponse", &content)
            }
            Service::Eks => aws_json(code, json!({"message": message})),
            Service::Sso => {
                let name = "com.amazonaws.switchboard.portal";
                aws_json(
                    &in_namespace(name),
                    json!({"message": message, "__type": format!("{name}#{code}")}),
                )
            }
            Service::SsoOidc => {
                let mut body = json!({"error": oauth_code(code), "error_description": message});
                if let Some(reason) = reason {
                    body["reason"] = json!(reason);
                }
                aws_json(&in_namespace("com.amazonaws.sso.oidc"), body)
            }
            Service::Signin => {
                let usual = if *status < 500 { "INVALID_REQUEST" } else { "server_error" };
                aws_json(code, json!({"error": reason.unwrap_or(usual), "message": message}))
            }
            // The Pod Identity agent.
            Service::Container if code.ends_with("Exception") => {
                let side = if *status < 500 { "client" } else { "server" };
                Response::text(
                    *status,
                    format!("[{REQUEST_ID}]: ({code}): {message}, fault: {side}\n"),
                )
            }
            // The ECS agent.
            Service::Container => Response::json(
                *status,
                &json!({"code": code, "message": message, "HTTPErrorCode": status}),
            ),
            Service::Imds if *status == 200 => {
                let body = json!({"Code": code, "Message": message, "LastUpdated": "2026-01-01T00:00:00Z"});
                Response::text(200, format!("{body:#}"))
            }
            Service::Imds => Response::text(
                *status,
                format!("<html><head><title>{status} - {code}</title></head></html>"),
            ),
            Service::Entra | Service::AzureMsi => {
                Response::json(*status, &json!({"error": code, "error_description": message}))
            }
            Service::GitHub | Service::AzureDevOps => {
                Response::json(*status, &json!({"message": message}))
            }
            Service::Google => Response::text(*status, message.as_str()),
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
