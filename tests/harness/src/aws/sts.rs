//! AssumeRole, AssumeRoleWithWebIdentity, GetSessionToken and GetCallerIdentity.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde_json::json;

use super::iam::{Caller, Role};
use super::jwt::Rejection;
use super::refusal::{Outcome, Refusal, ensure, refusal, sts_xml, xml_text};
use super::{World, sigv4, web_trust};
use crate::net::{Request, Response};
use crate::time::{self, HOUR};

type Params = BTreeMap<String, String>;

/// Parameter, length, and the punctuation allowed besides letters and digits.
const LIMITS: [(&str, RangeInclusive<usize>, &str); 6] = [
    ("RoleArn", 20..=2048, "_+=,.@:/-"),
    ("RoleSessionName", 2..=64, "_+=,.@-"),
    ("ExternalId", 2..=1224, "_+=,.@:/-"),
    ("SerialNumber", 9..=256, "_+=,.@:/-"),
    ("TokenCode", 6..=6, ""),
    ("SourceIdentity", 2..=256, "_+=,.@-"),
];

pub(super) fn handle(world: &mut World, request: &Request) -> Outcome {
    let params = request.params();
    let action = request.param("Action");
    let signer = || {
        let signer = sigv4::authenticate(&world.iam, request, "sts", world.now())?;
        ensure(
            world.eks.is_enabled(&signer.caller.account, &signer.region),
            refusal(
                403,
                "InvalidClientTokenId",
                "The security token included in the request is invalid",
            ),
        )?;
        Outcome::Ok(signer)
    };
    let result = match (&*action, &*request.param("Version")) {
        ("GetCallerIdentity", "2011-06-15") => {
            let Caller { arn, user_id, account, .. } = signer()?.caller;
            if request.header("accept") == Some("application/json") {
                let result = json!({"Arn": arn, "UserId": user_id, "Account": account});
                let reply =
                    json!({"GetCallerIdentityResponse": {"GetCallerIdentityResult": result}});
                return Ok(Response::json(200, &reply));
            }
            elements(&[("Arn", &arn), ("UserId", &user_id), ("Account", &account)])
        }
        ("AssumeRole", "2011-06-15") => {
            let caller = signer()?.caller;
            assume_role(world, &caller, &params)?
        }
        ("GetSessionToken", "2011-06-15") => {
            let caller = signer()?.caller;
            session_token(world, caller, &params)?
        }
        ("AssumeRoleWithWebIdentity", "2011-06-15") => assume_with_web_identity(world, &params)?,
        _ => {
            return Err(refusal(
                400,
                "InvalidAction",
                format!("Could not find operation {action}"),
            ));
        }
    };
    let metadata = "<ResponseMetadata><RequestId>fake</RequestId></ResponseMetadata>";
    let content = format!("<{action}Result>{result}</{action}Result>{metadata}");
    Ok(sts_xml(200, &format!("{action}Response"), &content))
}

fn assume_role(world: &mut World, caller: &Caller, params: &Params) -> Outcome<String> {
    let (arn, session_name) = validate(params)?;
    let denied = |action: &str| {
        let who = &caller.arn;
        refusal(
            403,
            "AccessDenied",
            format!("User: {who} is not authorized to perform: {action} on resource: {arn}"),
        )
    };
    let mfa_at = spend_mfa_code(world, params)?.then(|| world.now()).or(caller.mfa_at);
    let mfa_age = mfa_at.map(|at| world.now() - at);
    let role = world.iam.roles.get(arn).filter(|role| {
        role.admits(caller)
            && role.max_mfa_age.is_none_or(|limit| mfa_age.is_some_and(|age| age <= limit))
            && (role.external_id.is_none() || role.external_id.as_ref() == params.get("ExternalId"))
    });
    let role = role.ok_or_else(|| denied("sts:AssumeRole"))?;

    let mut session = Caller::session(arn, session_name, &caller.origin);
    session.roles.splice(0..0, caller.roles.clone());
    apply_tags(&mut session, caller, params)?;
    ensure(session.tags.is_empty() || role.allows_tags, denied("sts:TagSession"))?;

    let (inherited, asked) = (caller.source_identity.as_ref(), params.get("SourceIdentity"));
    session.source_identity = asked.or(inherited).cloned();
    ensure(
        session.source_identity.is_none()
            || role.allows_source_identity
                && inherited.is_none_or(|old| asked.is_none_or(|new| new == old)),
        denied("sts:SetSourceIdentity"),
    )?;

    let lifetime = lifetime(role, params, caller.access_key_id.starts_with("ASIA"))?;
    Ok(session_xml(world, session, lifetime))
}

fn session_token(world: &mut World, mut caller: Caller, params: &Params) -> Outcome<String> {
    let message = "Cannot call GetSessionToken with session credentials";
    ensure(caller.access_key_id.starts_with("AKIA"), refusal(403, "AccessDenied", message))?;
    let asked = params.get("DurationSeconds").map_or(Ok(12 * HOUR), |text| text.parse());
    let Ok(lifetime @ 900..=129_600) = asked else {
        return Err(invalid_value("DurationSeconds"));
    };
    caller.mfa_at = spend_mfa_code(world, params)?.then(|| world.now());
    Ok(credentials_xml(world, caller, lifetime))
}

fn assume_with_web_identity(world: &mut World, params: &Params) -> Outcome<String> {
    let (arn, session_name) = validate(params)?;
    let token = params.get("WebIdentityToken").map_or("", String::as_str);
    ensure((4..=20_000).contains(&token.len()), invalid_value("WebIdentityToken"))?;
    let claims = world.issuers.verify(token, world.now()).map_err(|rejection| match rejection {
        Rejection::Expired => refusal(400, "ExpiredTokenException", "Token expired"),
        Rejection::Invalid(why) => refusal(400, "InvalidIdentityToken", why),
    })?;

    let role = world.iam.roles.get(arn).ok_or_else(web_trust::denied)?;
    role.admit_token(&claims)?;

    let subject = claims["sub"].as_str().unwrap_or_default();
    let session = Caller::session(arn, session_name, subject);
    let subject = elements(&[("SubjectFromWebIdentityToken", subject)]);
    let lifetime = lifetime(role, params, false)?;
    Ok(session_xml(world, session, lifetime) + &subject)
}

/// Checks the parameters' limits, and gives the role's ARN and the session's name.
fn validate(params: &Params) -> Outcome<(&str, &str)> {
    for (name, length, punctuation) in LIMITS {
        if let Some(value) = params.get(name) {
            let allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
            ensure(
                length.contains(&value.len()) && value.chars().all(allowed),
                invalid_value(name),
            )?;
        }
    }
    let required = |name| params.get(name).ok_or_else(|| invalid_value(name));
    Ok((required("RoleArn")?, required("RoleSessionName")?))
}

fn spend_mfa_code(world: &mut World, params: &Params) -> Outcome<bool> {
    let offered = (params.get("SerialNumber"), params.get("TokenCode"));
    if offered == (None, None) {
        return Ok(false);
    }
    let codes = &mut world.iam.mfa_codes;
    let found = codes.iter().position(|(serial, code)| offered == (Some(serial), Some(code)));
    let message = "MultiFactorAuthentication failed with invalid MFA one time pass code. ";
    codes.remove(found.ok_or_else(|| refusal(403, "AccessDenied", message))?);
    Ok(true)
}

fn apply_tags(session: &mut Caller, caller: &Caller, params: &Params) -> Outcome<()> {
    session.transitive_tags = caller.transitive_tags.clone();
    session.tags = caller.tags.clone();
    session.tags.retain(|key, _| caller.transitive_tags.contains(key));

    let fits = |text: &str, length: RangeInclusive<usize>| {
        length.contains(&text.chars().count())
            && text.chars().all(|c| c.is_alphanumeric() || " _.:/=+-@".contains(c))
    };
    for index in 1.. {
        let Some(key) = params.get(&format!("Tags.member.{index}.Key")) else {
            break;
        };
        let value = params
            .get(&format!("Tags.member.{index}.Value"))
            .ok_or_else(|| invalid_value("Tags"))?;
        ensure(index <= 50 && fits(key, 1..=128) && fits(value, 0..=256), invalid_value("Tags"))?;
        ensure(
            !session.tags.keys().any(|other| other.eq_ignore_ascii_case(key)),
            refusal(400, "InvalidParameterValue", "Duplicate tag keys found."),
        )?;
        session.tags.insert(key.clone(), value.clone());
    }
    for key in (1..).map_while(|index| params.get(&format!("TransitiveTagKeys.member.{index}"))) {
        let message = "The specified transitive tag key must be included in the requested tags.";
        ensure(session.tags.contains_key(key), refusal(400, "InvalidParameterValue", message))?;
        session.transitive_tags.push(key.clone());
    }
    Ok(())
}

fn lifetime(role: &Role, params: &Params, is_chained: bool) -> Outcome<i64> {
    let asked = params.get("DurationSeconds").map_or(Ok(HOUR), |text| text.parse());
    let Ok(asked @ 900..=43_200) = asked else {
        return Err(invalid_value("DurationSeconds"));
    };
    let exceeds = |limit| {
        refusal(
            400,
            "ValidationError",
            format!("The requested DurationSeconds exceeds the {limit}."),
        )
    };
    ensure(
        !is_chained || asked <= HOUR,
        exceeds("1 hour session limit for roles assumed by role chaining"),
    )?;
    ensure(asked <= role.max_duration, exceeds("MaxSessionDuration set for this role"))?;
    Ok(role.lifetime.unwrap_or(asked))
}

fn session_xml(world: &mut World, session: Caller, lifetime: i64) -> String {
    let user = elements(&[("Arn", &session.arn), ("AssumedRoleId", &session.user_id)]);
    let credentials = credentials_xml(world, session, lifetime);
    format!("{credentials}<AssumedRoleUser>{user}</AssumedRoleUser>")
}

fn credentials_xml(world: &mut World, session: Caller, lifetime: i64) -> String {
    let keys = world.issue(session, Some(lifetime));
    let credentials = elements(&[
        ("AccessKeyId", &keys.id),
        ("SecretAccessKey", &keys.secret),
        ("SessionToken", &keys.session_token.unwrap_or_default()),
        ("Expiration", &time::rfc3339(keys.expires.unwrap_or_default())),
    ]);
    format!("<Credentials>{credentials}</Credentials>")
}

fn elements(fields: &[(&str, &str)]) -> String {
    let element = |(name, text): &(&str, &str)| format!("<{name}>{}</{name}>", xml_text(text));
    fields.iter().map(element).collect()
}

fn invalid_value(name: &str) -> Refusal {
    let message =
        format!("1 validation error detected: Value at '{name}' failed to satisfy constraint");
    refusal(400, "ValidationError", message)
}
