//! Suggests the IAM trust policy statement that would accept a web identity token that STS has
//! refused.

use serde_json::{Value, json};

use crate::auth::aws::arn::Arn;
use crate::auth::identity::Source;
use crate::auth::sessions::SessionChain;
use crate::auth::sources::issuers::fetch_token;
use crate::auth::sources::web_identity::Claims;
use crate::error::{Advice, Error, Kind, Refusal};

/// Adds the suggested statement to the advice in `refusal`, if STS refused
/// `AssumeRoleWithWebIdentity` itself and not a later role in the chain.
pub fn with_statement(refusal: Error, chain: &SessionChain<'_>) -> Error {
    let Source::WebIdentity(web) = &chain.context.identity.source else { return refusal };
    let exchange_fails =
        || chain.source_session().is_err_and(|error| error.kind() == Kind::Refused);
    if !matches!(refusal.refusal(), Some(Refusal::Denied | Refusal::BadWebToken))
        || !(chain.context.identity.roles.is_empty() || exchange_fails())
    {
        return refusal;
    }
    let claims =
        fetch_token(chain.context.io(), &web.token).ok().and_then(|token| Claims::of(&token));
    let Some(claims) = claims.filter(|claims| !claims.subject.is_empty()) else { return refusal };
    // The caveats and the introduction share one line, because a trimmed short report keeps only
    // the line directly before the statement.
    let lead = format!(
        "{}This statement in the trust policy of {} would accept this token:",
        caveats(&claims).map(|caveat| caveat + " ").collect::<String>(),
        web.role_arn
    );
    let statement = Advice::document(lead, statement(&web.role_arn, &claims));
    let advice = refusal.advice().unwrap_or_default().and(statement);
    refusal.remedy(advice)
}

fn statement(role_arn: &str, claims: &Claims) -> Value {
    let issuer = claims.issuer_name();
    let key = |claim| format!("{issuer}:{claim}");
    let audience = match &claims.audiences[..] {
        [only] => json!(escape_variables(only)),
        several => several.iter().map(|audience| escape_variables(audience)).collect(),
    };
    let party = claims.authorized_party.as_ref().map(|party| json!(escape_variables(party)));
    let mut condition = json!({"StringEquals": {key("aud"): party.as_ref().unwrap_or(&audience)}});
    let principal = if claims.is_from_google() {
        condition["StringEquals"][key("oaud")] = audience;
        issuer.to_owned()
    } else {
        Arn::parse(role_arn)
            .map(|role| role.in_iam(&format!("oidc-provider/{issuer}")))
            .unwrap_or_default()
    };
    match pattern_for_every_run(issuer, &claims.subject) {
        Some(pattern) => condition["StringLike"] = json!({key("sub"): pattern}),
        None => condition["StringEquals"][key("sub")] = json!(escape_variables(&claims.subject)),
    }
    json!({
        "Effect": "Allow",
        "Principal": {"Federated": principal},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": condition,
    })
}

/// Returns a `StringLike` pattern for the `sub` claim, or `None` if the subject should be matched
/// exactly. Some issuers put the commit, the step or the user into the subject, so an exact match
/// would refuse the pipeline's next run.
fn pattern_for_every_run(issuer: &str, subject: &str) -> Option<String> {
    let subject = escape_variables(subject).replace('*', "${*}").replace('?', "${?}");
    match issuer.split('/').next()? {
        // Split at the first `:ref:` and `:commit:`. A Git ref cannot contain a colon, but the step
        // key at the end of the subject can.
        "agent.buildkite.com" => {
            let (pipeline, rest) = subject.split_once(":ref:")?;
            Some(format!("{pipeline}:ref:{}:*", rest.split_once(":commit:")?.0))
        }
        "api.bitbucket.org" => Some(format!("{}:*", subject.rsplit_once(':')?.0)),
        "oidc.circleci.com" => {
            let (project, rest) = subject.split_once("/user/")?;
            let (user, origin) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            // Match the user id with a `?` for each character. A `*` would also match a branch
            // whose name imitates the rest of the subject.
            Some(format!("{project}/user/{}{origin}", user.replace(|c| c != '-', "?")))
        }
        _ => None,
    }
}

/// Returns the warnings that the user must read before adding the statement to a trust policy.
fn caveats(claims: &Claims) -> impl Iterator<Item = String> {
    let others = others_admitted(claims.issuer_name(), &claims.subject);
    let others = others.map(|(who, advice)| {
        format!("Warning: the statement below gives the role to {who}. {advice}")
    });
    let audiences = (claims.audiences.len() > 1 && claims.authorized_party.is_none()).then(|| {
        "Warning: the statement below accepts a token for any one of these audiences. Keep only the one that is meant for AWS.".into()
    });
    let phase = claims.subject.contains(":run_phase:").then(|| {
        "The statement below accepts this run phase only. Add the other phase's subject if that needs the role too, \
         but remember that a pull request can start a plan."
            .into()
    });
    [others, audiences, phase].into_iter().flatten()
}

/// Returns who else the statement would let assume the role, and advice on how to narrow that.
/// Platforms that can be self-hosted have no fixed issuer, so they are recognised by the form of
/// their subjects.
fn others_admitted(issuer: &str, subject: &str) -> Option<(&'static str, &'static str)> {
    let host = issuer.split('/').next()?;
    let parts: Vec<_> = subject.split(':').collect();
    let is_github = host.contains("actions.githubusercontent.com") || parts[0] == "repo";
    Some(match (host, &parts[..]) {
        (_, ["repo", _, "pull_request", ..]) => (
            "every pull request in this repository, whatever code it runs",
            "Unless the role is harmless, give the job a protected environment, and run doctor again.",
        ),
        (_, ["repo", _, "environment", ..]) => (
            "every job that names this environment, on any branch",
            "Limit the environment's deployment branches in the repository's settings.",
        ),
        (_, ["repo", _, "ref", ..]) => return None,
        _ if is_github => (
            "every job whose customised subject is the same, which may be on any branch or in another repository",
            "Check that the subject's template names the repository, and a branch or an environment.",
        ),
        (_, ["system", "serviceaccount", _, "default"]) => (
            "every pod in this namespace that names no service account",
            "Give the workload a service account of its own, and run doctor again.",
        ),
        ("agent.buildkite.com", _) => (
            "every step of every build of this branch",
            "If the pipeline builds pull requests from forks, have it prefix their branch names.",
        ),
        ("api.bitbucket.org", [_, _, _]) => (
            "every step that deploys to this environment, on any branch",
            "Limit the environment's branches in the repository's settings.",
        ),
        ("api.bitbucket.org", _) => (
            "every step in this repository, on any branch",
            "To narrow it, make the step a deployment, and run doctor again.",
        ),
        ("oidc.circleci.com", _) if subject.contains("/vcs-ref/") => (
            "every job on this branch, whoever starts it",
            "Check who can start the project's pipelines.",
        ),
        ("oidc.circleci.com", _) => (
            "every job of this project, on any branch",
            "The subject of CIRCLE_OIDC_TOKEN_V2 may name the branch as well.",
        ),
        _ => return None,
    })
}

/// Escapes `${` in `text`, which IAM would otherwise read as the start of a policy variable.
fn escape_variables(text: &str) -> String {
    text.replace("${", "${$}{")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_subject_becomes_a_wildcard_or_a_policy_variable() {
        let subject = "organization:a:pipeline:*?${aws:userid}:ref:main:commit:1:step:a";
        assert_eq!(
            pattern_for_every_run("agent.buildkite.com", subject).unwrap(),
            "organization:a:pipeline:${*}${?}${$}{aws:userid}:ref:main:*"
        );
    }
}
