//! Turns a service's error reply into a [`Cause`]. No other code looks at an error's code or text.

use serde_json::Value;

use super::settings::Service;
use crate::auth::net::Reply;
use crate::error::{Cause, Error, Refusal, RefusalHint};
use crate::system::secret::{Secret, quote_safely};

const THROTTLING_CODES: [&str; 3] =
    ["RequestLimitExceeded", "TooManyRequestsException", "SlowDownException"];
const ISSUER_ADVICE: &str = "STS could not get the signing keys of the OIDC token's issuer. Try again in a moment.\n\
    If it keeps happening, check that the issuer can be reached from the internet, and sends its whole certificate chain.";

/// An error reply from an AWS service, split into the fields that its API model defines.
#[derive(Default)]
pub struct AwsError {
    pub status: u16,
    pub code: Option<String>,
    /// Distinguishes between causes that share an error code. Examples are `KMS_DisabledException`
    /// and `TOKEN_EXPIRED`.
    pub reason: Option<String>,
    pub message: Option<String>,
}

impl AwsError {
    /// Adds the reason and the description from a JSON error body. The SDK's error metadata omits
    /// them.
    pub fn with_fields_of(self, service: Service, body: &[u8]) -> Self {
        let json = serde_json::from_slice::<Value>(body).unwrap_or_default();
        let field = |name: &str| json[name].as_str().filter(|it| !it.is_empty()).map(String::from);
        Self {
            reason: field(if service == Service::Signin { "error" } else { "reason" }),
            message: field("error_description").or(self.message),
            ..self
        }
    }
}

/// Classifies an error from an AWS service. `secrets` are the secrets that the request carried.
/// They are redacted, because servers sometimes echo them.
pub fn from_aws(service: Service, error: &AwsError, secrets: &[&Secret]) -> Error {
    let (status, reason) = (error.status, error.reason.as_deref());
    let code = match (error.code.as_deref(), status) {
        (Some(code), _) => code,
        (None, 401) => "UnauthorizedException",
        (None, 429) => "TooManyRequestsException",
        (None, _) => return unreadable(service.title(), status),
    };
    // Cut the message at "The Canonical String", after which a signature error repeats the whole
    // request.
    let message = error.message.as_deref().unwrap_or_default();
    let message = message.split("The Canonical String").next().unwrap_or_default().trim();
    let parts = [code, reason.unwrap_or_default(), message].into_iter();
    let explanation = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
    let (who, explanation) = (service.title().to_owned(), quote_safely(&explanation, secrets));

    let is_issuer_unreachable = code == "IDPCommunicationError"
        || code == "InvalidIdentityToken" && message.contains("retrieve verification key");
    if status == 429 || code.starts_with("Throttl") || THROTTLING_CODES.contains(&code) {
        Cause::Throttled { who, explanation }.into()
    } else if is_issuer_unreachable {
        Error::from(Cause::Failing { who, explanation }).remedy(ISSUER_ADVICE)
    } else if status >= 500 || code == "RequestTimeout" {
        Cause::Failing { who, explanation }.into()
    } else {
        let why = refusal_for_reason(service, status, reason)
            .unwrap_or_else(|| refusal_for_code(service, code, message));
        Cause::Refused {
            who,
            why,
            code: quote_safely(code, secrets),
            hint: hint_in(message),
            explanation,
        }
        .into()
    }
}

fn hint_in(message: &str) -> Option<RefusalHint> {
    let hints = [
        ("explicit deny", RefusalHint::ExplicitDeny),
        ("No OpenIDConnect provider found", RefusalHint::UnknownIssuer),
    ];
    hints.into_iter().find(|(words, _)| message.contains(words)).map(|(_, hint)| hint)
}

fn refusal_for_reason(service: Service, status: u16, reason: Option<&str>) -> Option<Refusal> {
    Some(match (service, reason) {
        (Service::SsoOidc, Some(reason)) if reason.starts_with("KMS_") => Refusal::KmsKeyUnusable,
        (Service::Signin, Some("INSUFFICIENT_PERMISSIONS")) => Refusal::MayNotRenew,
        (Service::Signin, Some("USER_CREDENTIALS_CHANGED")) => Refusal::SignInRejected,
        (Service::Signin, _) if status == 401 => Refusal::SignInRejected,
        (Service::Signin, Some("INVALID_REQUEST")) | (_, None) => return None,
        (_, Some(_)) => Refusal::Unknown,
    })
}

fn refusal_for_code(service: Service, code: &str, message: &str) -> Refusal {
    match (service, code) {
        (Service::SsoOidc, "ExpiredTokenException" | "InvalidGrantException")
        | (Service::SsoOidc, "InvalidClientException" | "UnauthorizedClientException")
        | (Service::Sso | Service::SsoOidc, "UnauthorizedException") => Refusal::SignInRejected,
        (_, "InvalidIdentityToken" | "IDPRejectedClaim") => Refusal::BadWebToken,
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
        (Service::Sts, "ValidationError")
            if !message.to_lowercase().contains("durationseconds") =>
        {
            Refusal::Other
        }
        (_, "ValidationError" | "ValidationException") => Refusal::InvalidParameter,
        (_, "InvalidRequestException") => Refusal::InvalidRequest,
        (_, "InvalidScopeException") => Refusal::InvalidScope,
        (_, "PackedPolicyTooLarge") => Refusal::SessionTooLarge,
        (_, "ResourceNotFoundException") => Refusal::NotFound,
        (Service::Sts, "MalformedPolicyDocument" | "InvalidParameterValue")
        | (Service::Sts, "InvalidContextAssertion")
        | (Service::SsoOidc, "InvalidClientMetadataException" | "InvalidRedirectUriException")
        | (Service::SsoOidc, "UnsupportedGrantTypeException")
        | (Service::Eks, "ClientException" | "InvalidParameterException") => Refusal::Other,
        _ => Refusal::Unknown,
    }
}

/// Returns the error in a credentials document, or `None` if it reports no error. Instance metadata
/// reports a role that it cannot assume with status 200 and a `Code` other than `Success`.
pub fn from_document(who: &str, json: &Value, secrets: &[&Secret]) -> Option<Error> {
    let code = json["Code"].as_str().filter(|code| *code != "Success")?;
    let explanation = quote_safely(&with_code(json, json["Message"].as_str()), secrets);
    let why = match code {
        "AssumeRoleUnauthorizedAccess" => Refusal::Denied,
        _ => Refusal::Unknown,
    };
    Some(
        Cause::Refused {
            who: who.into(),
            why,
            code: quote_safely(code, secrets),
            hint: None,
            explanation,
        }
        .into(),
    )
}

fn with_code(json: &Value, message: Option<&str>) -> String {
    let code = json["code"].as_str().or(json["Code"].as_str());
    code.into_iter().chain(message).collect::<Vec<_>>().join(": ")
}

/// Classifies an error reply from a service that has no SDK client. `retryable_statuses` are the
/// statuses, besides 429 and 5xx, that the service uses for transient failures.
pub fn from_http(
    who: &str,
    reply: &Reply,
    retryable_statuses: &[u16],
    secrets: &[&Secret],
) -> Error {
    let status = reply.status();
    let json = serde_json::from_slice::<Value>(reply.body());
    let explanation = match &json {
        Ok(json) => {
            let names = ["error_description", "message", "Message", "error"];
            with_code(json, names.iter().find_map(|name| json[name].as_str()))
        }
        Err(_) => {
            let text = str::from_utf8(reply.body()).ok();
            text.filter(|text| !text.contains(['<', '{'])).unwrap_or_default().into()
        }
    };
    let explanation = match quote_safely(&explanation, secrets) {
        explanation if explanation.is_empty() => status.to_string(),
        explanation => format!("{status}: {explanation}"),
    };
    let who = who.to_owned();
    Error::from(match status.as_u16() {
        429 => Cause::Throttled { who, explanation },
        code if code >= 500 || retryable_statuses.contains(&code) => {
            Cause::Failing { who, explanation }
        }
        code => {
            let why = if code == 404 { Refusal::NotFound } else { Refusal::Other };
            Cause::Refused { who, why, code: code.to_string(), hint: None, explanation }
        }
    })
}

/// The error for a reply that cannot be parsed. It omits the body, which could contain anything,
/// including part of the credentials.
pub fn unreadable(who: &str, status: u16) -> Error {
    Cause::Unreadable { who: who.into(), status }.into()
}
