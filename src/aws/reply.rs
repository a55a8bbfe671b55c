//! Turns a service's error reply into a [`Cause`]. No other code looks at an error's code or text.

use serde_json::Value;

use super::Reply;
use super::settings::Service;
use crate::error::{Cause, Error, Refusal};
use crate::secret::{Secret, quote_safely};

const THROTTLING_CODES: [&str; 3] =
    ["RequestLimitExceeded", "TooManyRequestsException", "SlowDownException"];
const PASSING_CODES: [&str; 2] = ["IDPCommunicationError", "RequestTimeout"];

/// For an AWS service. `secrets` are those that the request carried, since servers echo them.
pub fn from_aws(
    service: Service,
    status: u16,
    code: Option<&str>,
    message: Option<&str>,
    secrets: &[&Secret],
) -> Error {
    let Some(code) = code.or((status == 401).then_some("UnauthorizedException")) else {
        return unreadable(service.title(), status);
    };
    // After these words a signature error repeats the whole request.
    let message = message.and_then(|text| text.split("The Canonical String").next());
    let message = message.unwrap_or_default().trim();
    let said = if message.is_empty() { code.to_owned() } else { format!("{code}: {message}") };
    let (who, said) = (service.title().to_owned(), quote_safely(&said, secrets));

    if status == 429 || code.starts_with("Throttl") || THROTTLING_CODES.contains(&code) {
        Cause::Throttled { who, said }.into()
    } else if status >= 500 || PASSING_CODES.contains(&code) {
        Cause::Failing { who, said }.into()
    } else {
        Cause::Refused { who, why: refusal(service, status, code, message), said }.into()
    }
}

fn refusal(service: Service, status: u16, code: &str, message: &str) -> Refusal {
    match (service, code) {
        (Service::Signin, _) if status == 401 => Refusal::SignInRejected,
        (Service::SsoOidc, "ExpiredTokenException" | "InvalidGrantException")
        | (Service::SsoOidc, "InvalidClientException" | "UnauthorizedClientException")
        | (Service::Sso | Service::SsoOidc, "UnauthorizedException") => Refusal::SignInRejected,
        (Service::Sts, "ExpiredTokenException" | "InvalidIdentityToken") => Refusal::BadWebToken,
        (_, "AccessDenied") if message.starts_with("MultiFactorAuthentication failed") => {
            Refusal::WrongMfaCode
        }
        (_, "AccessDenied" | "AccessDeniedException" | "ForbiddenException") => Refusal::Denied,
        (_, "ExpiredToken" | "ExpiredTokenException") => Refusal::ExpiredCredentials,
        (_, "InvalidClientTokenId" | "UnrecognizedClientException") => Refusal::UnknownCredentials,
        (_, "SignatureDoesNotMatch" | "InvalidSignatureException")
        | (_, "RequestExpired" | "RequestTimeTooSkewed") => Refusal::BadSignature,
        (_, "RegionDisabledException") => Refusal::RegionDisabled,
        (_, "AuthorizationPendingException") => Refusal::ApprovalPending,
        (_, "ValidationError" | "ValidationException") => Refusal::InvalidParameter,
        (_, "ResourceNotFoundException") => Refusal::NotFound,
        _ => Refusal::Other,
    }
}

/// For any other service. `passing` are the statuses, beside 5xx, after which it asks for another try.
pub fn from_http(who: &str, reply: &Reply, passing: &[u16], secrets: &[&Secret]) -> Error {
    let status = reply.status();
    let json = serde_json::from_slice::<Value>(reply.body());
    let explanation = match &json {
        Ok(json) => ["error_description", "message", "Message", "error"]
            .iter()
            .find_map(|name| json[name].as_str()),
        Err(_) => str::from_utf8(reply.body()).ok().filter(|text| !text.contains(['<', '{'])),
    };
    let said = match quote_safely(explanation.unwrap_or_default(), secrets) {
        explanation if explanation.is_empty() => status.to_string(),
        explanation => format!("{status}: {explanation}"),
    };
    let who = who.to_owned();
    Error::from(match status.as_u16() {
        429 => Cause::Throttled { who, said },
        code if code >= 500 || passing.contains(&code) => Cause::Failing { who, said },
        404 => Cause::Refused { who, why: Refusal::NotFound, said },
        _ => Cause::Refused { who, why: Refusal::Other, said },
    })
}

/// The body is left out: it may be anything, a part of the credentials included.
pub fn unreadable(who: &str, status: u16) -> Error {
    Cause::Unreadable { who: who.into(), status }.into()
}
