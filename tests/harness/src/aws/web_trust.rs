//! How IAM matches an OIDC token against the statements of a role's trust policy.

use serde_json::{Value, json};

use super::GOOGLE_ISSUER;
use super::iam::{Role, arn_field};
use super::refusal::{Outcome, Refusal, ensure, refusal};

const ACTION: &str = "sts:AssumeRoleWithWebIdentity";

impl Role {
    /// `audience` is the value of the `aud` condition, so it is `azp` for a token that has one.
    pub fn trusts_web(self, issuer: &str, audience: &str, subject: &str) -> Self {
        let name = provider_name(issuer);
        let exact = json!({format!("{name}:aud"): audience, format!("{name}:sub"): subject});
        let principal = json!({"Federated": self.principal_for(issuer)});
        self.with_statement(json!({
            "Effect": "Allow", "Principal": principal, "Action": ACTION,
            "Condition": {"StringEquals": exact},
        }))
    }

    /// Adds a statement for web identities, as it is written in a trust policy.
    pub fn with_statement(mut self, statement: Value) -> Self {
        self.web_statements.push(statement);
        self
    }

    pub(super) fn admit_token(&self, claims: &Value) -> Outcome<()> {
        let issuer = claims["iss"].as_str().unwrap_or_default();
        let mut statements: Vec<_> = self.web_statements.iter().collect();
        statements.retain(|statement| {
            statement["Effect"] == "Allow"
                && strings(&statement["Action"]).contains(&ACTION)
                && statement["Principal"]["Federated"] == *self.principal_for(issuer)
        });
        ensure(!statements.is_empty(), denied())?;
        // The fake has no OIDC providers, so these conditions stand in for their lists of audiences.
        statements.retain(|statement| holds(statement, claims, ":aud"));
        let unknown_audience = refusal(400, "InvalidIdentityToken", "Incorrect token audience");
        ensure(!statements.is_empty(), unknown_audience)?;
        ensure(statements.iter().any(|statement| holds(statement, claims, "")), denied())
    }

    fn principal_for(&self, issuer: &str) -> String {
        let name = provider_name(issuer);
        if issuer == GOOGLE_ISSUER {
            return name.into();
        }
        let (partition, account) = (arn_field(&self.arn, 1), arn_field(&self.arn, 4));
        format!("arn:{partition}:iam::{account}:oidc-provider/{name}")
    }
}

pub(super) fn denied() -> Refusal {
    refusal(403, "AccessDenied", format!("Not authorized to perform {ACTION}"))
}

fn provider_name(issuer: &str) -> &str {
    issuer.trim_start_matches("https://")
}

/// Whether the token meets every condition whose key ends with `suffix`.
fn holds(statement: &Value, claims: &Value, suffix: &str) -> bool {
    let name = provider_name(claims["iss"].as_str().unwrap_or_default());
    let claim = |key: &str| match key.strip_prefix(name) {
        Some(":aud") => claims.get("azp").unwrap_or(&claims["aud"]),
        Some(":oaud") => &claims["aud"],
        Some(":sub") => &claims["sub"],
        _ => &Value::Null,
    };
    let entries = |object: &Value| object.as_object().cloned().unwrap_or_default();
    entries(&statement["Condition"]).iter().all(|(operator, conditions)| {
        let matches = |wanted: &str, found: &str| match &**operator {
            "StringEquals" => wanted == found,
            "StringLike" => is_like(wanted, found),
            _ => false,
        };
        entries(conditions).iter().filter(|(key, _)| key.ends_with(suffix)).all(|(key, wanted)| {
            let found = strings(claim(key));
            strings(wanted).iter().any(|wanted| found.iter().any(|found| matches(wanted, found)))
        })
    })
}

fn is_like(pattern: &str, text: &str) -> bool {
    let (mut wanted, mut found) = (pattern.chars(), text.chars());
    match (wanted.next(), found.next()) {
        (None, next) => next.is_none(),
        (Some('*'), next) => {
            is_like(wanted.as_str(), text) || (next.is_some() && is_like(pattern, found.as_str()))
        }
        (Some(_), None) => false,
        (Some(c), Some(next)) => {
            (c == '?' || c == next) && is_like(wanted.as_str(), found.as_str())
        }
    }
}

/// Claims and policies both write one string bare, and several as a list.
pub(super) fn strings(value: &Value) -> Vec<&str> {
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    values.iter().filter_map(Value::as_str).collect()
}
