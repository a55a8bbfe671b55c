//! The trust policy statement that a refused web identity lacks.

use serde_json::{Value, json};

use crate::aws::arn::Arn;
use crate::credentials::Sessions;
use crate::error::{Advice, Error, Kind, Refusal};
use crate::identity::Source;
use crate::sources::issuers::fetch_token;
use crate::sources::web_identity::Claims;

/// Adds the statement to `refusal` if it is the exchange that was refused, and not a later role.
pub fn with_statement(refusal: Error, sessions: &Sessions<'_>) -> Error {
    let Source::WebIdentity(web) = &sessions.identity.source else { return refusal };
    let exchange_fails =
        || sessions.source_session().is_err_and(|error| error.kind() == Kind::Refused);
    if !matches!(refusal.refusal(), Some(Refusal::Denied | Refusal::BadWebToken))
        || !(sessions.identity.roles.is_empty() || exchange_fails())
    {
        return refusal;
    }
    let claims = fetch_token(sessions.io(), &web.token).ok().and_then(|token| Claims::of(&token));
    let Some(claims) = claims else { return refusal };
    let lead =
        format!("This statement in the trust policy of {} would accept this token:", web.role_arn);
    let statement = Advice::document(lead, statement(&web.role_arn, &claims));
    let advice = refusal.advice().unwrap_or_default().and(statement);
    refusal.remedy(advice)
}

fn statement(role_arn: &str, claims: &Claims) -> Value {
    let issuer = claims.issuer_name();
    let key = |claim| format!("{issuer}:{claim}");
    let audience = match &claims.audiences[..] {
        [only] => json!(literal(only)),
        several => several.iter().map(|audience| literal(audience)).collect(),
    };
    let party = claims.authorized_party.as_ref().map(|party| json!(literal(party)));
    let mut condition = json!({"StringEquals": {key("aud"): party.as_ref().unwrap_or(&audience)}});
    let principal = if claims.is_googles() {
        condition["StringEquals"][key("oaud")] = audience;
        issuer.to_owned()
    } else {
        Arn::parse(role_arn)
            .map(|role| role.in_iam(&format!("oidc-provider/{issuer}")))
            .unwrap_or_default()
    };
    match pattern_for_every_run(issuer, &claims.subject) {
        Some(pattern) => condition["StringLike"] = json!({key("sub"): pattern}),
        None => condition["StringEquals"][key("sub")] = json!(literal(&claims.subject)),
    }
    json!({
        "Effect": "Allow",
        "Principal": {"Federated": principal},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": condition,
    })
}

/// Some issuers put the commit, the step or the person into the subject. A statement that named
/// those would refuse the pipeline's next run.
fn pattern_for_every_run(issuer: &str, subject: &str) -> Option<String> {
    let subject = literal(subject).replace('*', "${*}").replace('?', "${?}");
    let up_to = |mark| Some(format!("{}{mark}*", subject.rsplit_once(mark)?.0));
    match issuer.split('/').next()? {
        // A Git ref cannot hold a colon, but a step's key can.
        "agent.buildkite.com" => {
            let (pipeline, rest) = subject.split_once(":ref:")?;
            Some(format!("{pipeline}:ref:{}:*", rest.split_once(":commit:")?.0))
        }
        "api.bitbucket.org" => up_to(":"),
        "app.terraform.io" | "app.eu.terraform.io" => up_to(":run_phase:"),
        "oidc.circleci.com" => {
            let (project, rest) = subject.split_once("/user/")?;
            let (user, origin) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            // A `*` here would also match a branch whose name imitates the rest of the subject.
            Some(format!("{project}/user/{}{origin}", user.replace(|c| c != '-', "?")))
        }
        _ => None,
    }
}

/// IAM would read `${…}` as a policy variable.
fn literal(text: &str) -> String {
    text.replace("${", "${$}{")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_subject_becomes_a_wildcard_or_a_policy_variable() {
        let subject = "organization:a:project:*?${aws:userid}:workspace:w:run_phase:plan";
        assert_eq!(
            pattern_for_every_run("app.terraform.io", subject).unwrap(),
            "organization:a:project:${*}${?}${$}{aws:userid}:workspace:w:run_phase:*"
        );
    }
}
