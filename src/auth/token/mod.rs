//! Creates the bearer token for a cluster. A token is a presigned STS `GetCallerIdentity` URL,
//! which the cluster requests in order to learn who signed it.

pub mod decode;
pub mod host;
pub mod regions;

use std::time::Duration;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    SignableBody, SignableRequest, SignatureLocation, SigningSettings, sign,
};
use aws_sigv4::sign::v4::SigningParams;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::system::clock::{self, MINUTE};
use crate::system::secret::{AccessKeys, Secret, url_encode};
use host::StsHost;

pub const PREFIX: &str = "k8s-aws-v1.";
pub const CLUSTER_HEADER: &str = "x-k8s-aws-id";
/// The token size, in bytes, above which clusters have traditionally rejected a token. STS can
/// issue sessions whose tokens are larger, and the limit is being raised, so we only warn and let
/// the cluster decide.
const USUAL_MAX_TOKEN_BYTES: usize = 4096;
pub const SHRINKING_ADVICE: &str =
    "To make it smaller, use fewer session tags, or a smaller session policy.";
/// A cluster accepts a token for this many seconds after it was signed, whatever `X-Amz-Expires`
/// says.
pub const ACCEPTED_FOR: i64 = 15 * MINUTE;
/// The seconds subtracted from every expiry, to allow for small clock errors and requests in
/// flight.
pub const EXPIRY_MARGIN: i64 = MINUTE;

/// The signature's query parameters in the AWS CLI's order, so that the same inputs produce an
/// identical token.
const SIGNATURE_PARAMETERS: [&str; 7] = [
    "X-Amz-Algorithm",
    "X-Amz-Credential",
    "X-Amz-Date",
    "X-Amz-Expires",
    "X-Amz-SignedHeaders",
    "X-Amz-Security-Token",
    "X-Amz-Signature",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Token {
    pub value: Secret,
    /// When the token expires, in Unix seconds by the local clock, because the Kubernetes client
    /// compares it with that clock.
    pub expires: i64,
}

/// Signs a token for `cluster`. `now` is the local time, and `offset` is the number of seconds by
/// which AWS's clock is ahead of it. Fails if the credentials expire within [`EXPIRY_MARGIN`].
pub fn presign(
    keys: &AccessKeys,
    cluster: &str,
    host: &StsHost,
    now: i64,
    offset: i64,
) -> Result<Token> {
    let signed_at = now + offset;
    let expires = expiry(signed_at, keys.expires) - offset;
    if expires <= now {
        return Err(Error::config("the AWS credentials have expired, or will within a minute")
            .remedy(
                "Get new ones where these came from. If they are new, check AWS_CREDENTIAL_EXPIRATION and this machine's clock.",
            ));
    }

    let mut url = format!("https://{}/?Action=GetCallerIdentity&Version=2011-06-15", host.name);
    let mut settings = SigningSettings::default();
    settings.signature_location = SignatureLocation::QueryParams;
    settings.expires_in = Some(Duration::from_secs(60));
    let identity = Credentials::from(keys).into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(&host.signing_region)
        .name("sts")
        .time(clock::system_time(signed_at))
        .settings(settings)
        .build()
        .map_err(cannot_sign)?;
    let request = SignableRequest::new(
        "GET",
        &url,
        [(CLUSTER_HEADER, cluster)].into_iter(),
        SignableBody::empty(),
    );
    let (signature, _) =
        sign(request.map_err(cannot_sign)?, &parameters.into()).map_err(cannot_sign)?.into_parts();

    for wanted in SIGNATURE_PARAMETERS {
        if let Some((name, value)) = signature.params().iter().find(|(name, _)| *name == wanted) {
            url.extend(["&", name, "=", &url_encode(value)]);
        }
    }
    let mut value = PREFIX.to_owned();
    BASE64_URL_SAFE_NO_PAD.encode_string(url, &mut value);
    Ok(Token { value: Secret::new(value), expires })
}

/// If the token is so large that some clusters would reject it, returns a clause that says so, for
/// use in a message.
pub fn excess_size(token: &str) -> Option<String> {
    let size = token.len();
    (size > USUAL_MAX_TOKEN_BYTES)
        .then(|| format!("it has {size} bytes, and some clusters refuse more than 4,096"))
}

/// Returns a full warning, with advice, if [`excess_size`] finds the token too large.
pub fn size_warning(token: &str) -> Option<String> {
    excess_size(token).map(|size| format!("the token is large: {size}. {SHRINKING_ADVICE}"))
}

fn expiry(signed_at: i64, credentials_end: Option<i64>) -> i64 {
    // The cluster has STS verify the signature when the token is used, so the token stops working
    // when its credentials expire, even within its 15 minutes.
    (signed_at + ACCEPTED_FOR)
        .min(credentials_end.unwrap_or(i64::MAX))
        .saturating_sub(EXPIRY_MARGIN)
}

fn cannot_sign(cause: impl std::fmt::Display) -> Error {
    Error::other(format!("cannot sign the token: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expires_with_the_window_or_the_credentials_by_the_local_clock() {
        const NOW: i64 = 1_900_000_000;
        for (case, credentials_end, offset, want) in [
            ("long-term keys", None, 0, Some(NOW + 840)),
            ("a long session", Some(NOW + 3600), 0, Some(NOW + 840)),
            ("four minutes left", Some(NOW + 240), 0, Some(NOW + 180)),
            ("four minutes left, our clock behind", Some(NOW + 2400 + 240), 2400, Some(NOW + 180)),
            ("the last usable second", Some(NOW + 61), 0, Some(NOW + 1)),
            ("within the margin", Some(NOW + 60), 0, None),
        ] {
            let keys = AccessKeys {
                access_key_id: "AKIDEXAMPLE".into(),
                secret_access_key: Secret::new("made-up"),
                session_token: None,
                expires: credentials_end,
            };
            let token = presign(&keys, "demo", &StsHost::new(None, false, false), NOW, offset);
            assert_eq!(token.ok().map(|token| token.expires), want, "{case}");
        }
    }
}
