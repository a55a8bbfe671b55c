//! The bearer token: a presigned STS `GetCallerIdentity` URL, which the cluster replays.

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
/// Clusters have long refused anything larger. But STS now issues sessions that exceed it, and the
/// limit is being raised, so we leave the decision to the cluster.
const USUAL_LIMIT: usize = 4096;
pub const SHRINKING_ADVICE: &str =
    "To make it smaller, use fewer session tags, or a smaller session policy.";
/// A cluster accepts a token for this long after its signing, whatever `X-Amz-Expires` says.
pub const ACCEPTED_FOR: i64 = 15 * MINUTE;
/// Taken off every expiry, for small clock errors and requests in flight.
pub const EXPIRY_MARGIN: i64 = MINUTE;

/// The AWS CLI's order, so that the same inputs give the very same token.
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
    /// Unix seconds by the local clock, which is the one that the caller compares with.
    pub expires: i64,
}

/// Signs at local time `now`, with AWS's clock `offset` seconds ahead of that.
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

/// For a token that some clusters would refuse for its size, a clause that says so.
pub fn excess_size(token: &str) -> Option<String> {
    let size = token.len();
    (size > USUAL_LIMIT)
        .then(|| format!("it has {size} bytes, and some clusters refuse more than 4,096"))
}

/// The warning for a token that [`excess_size`] finds large.
pub fn size_warning(token: &str) -> Option<String> {
    excess_size(token).map(|size| format!("the token is large: {size}. {SHRINKING_ADVICE}"))
}

fn expiry(signed_at: i64, credentials_end: Option<i64>) -> i64 {
    // The cluster has STS check the signature on use, so a token dies with
    // the credentials behind it, even inside its own window.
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
