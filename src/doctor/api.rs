//! A client for the Kubernetes `SelfSubject*Review` APIs, with which any authenticated caller may
//! ask about its own identity and permissions. These requests store nothing in the cluster.

use http::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::server::Server;
use crate::auth::net::{self, HttpClient, Route};
use crate::error::{Error, Result};
use crate::system::address::origin;
use crate::system::secret::{Secret, quote_safely};

pub struct Api {
    pub net: HttpClient,
    pub server: Server,
    /// The proxy that kubectl would use.
    pub proxy: Option<Url>,
    pub token: Secret,
}

impl Api {
    /// Returns a phrase with the caller's Kubernetes username and groups, or `None` if the cluster
    /// refuses the token.
    pub fn user(&self) -> Result<Option<String>> {
        let (status, answer) = self.review("authentication.k8s.io", "SelfSubjectReview", None)?;
        let user = &answer["userInfo"];
        match (status, user["username"].as_str()) {
            (StatusCode::UNAUTHORIZED, _) => Ok(None),
            (_, Some(name)) => {
                let groups: Vec<_> = strings(&user["groups"]).collect();
                Ok(Some(quote_safely(
                    &format!("{name}, in the groups {}", groups.join(", ")),
                    &[&self.token],
                )))
            }
            // Kubernetes before 1.28 lacks `SelfSubjectReview`. It answers 403 or 404 only after it
            // has authenticated the caller, so the token was accepted.
            (StatusCode::FORBIDDEN | StatusCode::NOT_FOUND, None) if answer == "Failure" => {
                Ok(Some("a user whose name it does not tell".into()))
            }
            _ => Err(Error::other(format!(
                "{} did not answer as Kubernetes does (HTTP {status})",
                origin(&self.server.url)
            ))
            .remedy("Check the server's address, and any proxy on the way; then try again.")),
        }
    }

    /// Whether the caller has any permission in `namespace` beyond those that every authenticated
    /// user has.
    pub fn has_permissions(&self, namespace: &str) -> Result<bool> {
        // `SelfSubjectRulesReview` leaves out what EKS access policies grant, so first ask directly
        // whether the caller may list pods.
        if self.is_allowed(json!({"namespace": namespace, "verb": "list", "resource": "pods"}))? {
            return Ok(true);
        }
        let answer =
            self.ask_authorizer("SelfSubjectRulesReview", json!({"namespace": namespace}))?;
        let mut resources = answer["resourceRules"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(|rule| strings(&rule["resources"]));
        Ok(resources.any(|resource| !resource.starts_with("selfsubject")))
    }

    /// Whether the caller may do what these `resourceAttributes` describe.
    pub fn is_allowed(&self, attributes: Value) -> Result<bool> {
        let spec = json!({"resourceAttributes": attributes});
        Ok(self.ask_authorizer("SelfSubjectAccessReview", spec)?["allowed"] == true)
    }

    fn ask_authorizer(&self, kind: &str, spec: Value) -> Result<Value> {
        match self.review("authorization.k8s.io", kind, Some(spec))? {
            (status, answer) if status.is_success() => Ok(answer),
            (status, _) => {
                Err(Error::other(format!("the cluster answered a {kind} with HTTP {status}")))
            }
        }
    }

    /// Posts a review of this `kind`, and returns the HTTP status and the `status` field of the
    /// reply.
    fn review(&self, group: &str, kind: &str, spec: Option<Value>) -> Result<(StatusCode, Value)> {
        let mut url = self.server.url.clone();
        url.set_path(&format!(
            "{}/apis/{group}/v1/{}s",
            url.path().trim_end_matches('/'),
            kind.to_lowercase()
        ));
        let mut body = json!({"apiVersion": format!("{group}/v1"), "kind": kind});
        if let Some(spec) = spec {
            body["spec"] = spec;
        }
        let bearer = format!("Bearer {}", self.token.expose());
        let headers = [("authorization", bearer.as_str()), ("content-type", "application/json")];
        let request = net::request(Method::POST, &url, &headers, body.to_string().into())?;
        let route = Route::Custom { proxy: self.proxy.as_ref(), trust: &self.server.trust };
        let reply = self.net.with_new_deadline().send(route, request)?;
        let json: Value = serde_json::from_slice(reply.body()).unwrap_or_default();
        Ok((reply.status(), json["status"].clone()))
    }
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
