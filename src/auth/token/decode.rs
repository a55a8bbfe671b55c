//! Decodes a token, and checks it against the rules that a cluster applies before it calls STS.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use chrono::NaiveDateTime;
use url::{Url, form_urlencoded};

use super::host::StsHost;
use super::{ACCEPTED_FOR, CLUSTER_HEADER, PREFIX};
use crate::system::clock::format_span;
use crate::system::secret::{Secret, quote_safely};

const ALLOWED_PARAMETERS: [&str; 9] = [
    "action",
    "version",
    "x-amz-algorithm",
    "x-amz-credential",
    "x-amz-date",
    "x-amz-expires",
    "x-amz-security-token",
    "x-amz-signature",
    "x-amz-signedheaders",
];

/// A token that has passed the checks of [`decode`].
#[derive(Debug)]
pub struct Decoded {
    pub host: StsHost,
    /// The presigned URL's query string. It contains the signature, so it is as secret as the
    /// token.
    pub query: Secret,
    /// The signature and any session token, which must be redacted from error messages.
    pub secrets: Vec<Secret>,
    pub signed_at: i64,
}

/// Decodes and checks `token` as a cluster would at the Unix time `now`. The error describes the
/// rule that the token breaks, and never quotes a secret part of it.
pub fn decode(token: &str, now: i64) -> Result<Decoded, String> {
    let encoded = token.strip_prefix(PREFIX).ok_or(format!("it lacks the prefix {PREFIX}"))?;
    let text =
        BASE64_URL_SAFE_NO_PAD.decode(encoded).ok().and_then(|it| String::from_utf8(it).ok());
    let url = text.as_deref().and_then(|text| Url::parse(text).ok());
    let url = url.ok_or("it is not a URL in unpadded base64url")?;
    if url.scheme() != "https" {
        return Err("its URL's scheme is not https".into());
    }
    let query = url.query().ok_or("its URL has no query")?;
    let host = StsHost::parse(url.authority()).ok_or_else(|| {
        let host = quote_safely(url.host_str().unwrap_or_default(), &[]);
        format!("its host, {host}, is not a public STS host")
    })?;
    if url.path() != "/" {
        return Err("its URL's path is not /".into());
    }
    // The `url` crate normalizes the host and the path, but a cluster compares them exactly as
    // written. Reject any URL that parsing has changed.
    if text.as_deref() != Some(url.as_str()) {
        return Err("its URL's host or path is not written exactly as STS's".into());
    }

    let parameters = parameters(query)?;
    let value =
        |name| parameters.iter().find(|(key, _)| *key == name).map_or("", |(_, value)| value);
    if value("action") != "GetCallerIdentity" {
        return Err("its action is not GetCallerIdentity".into());
    }
    if !value("x-amz-signedheaders")
        .split(';')
        .any(|header| header.eq_ignore_ascii_case(CLUSTER_HEADER))
    {
        return Err(format!(
            "it does not sign the {CLUSTER_HEADER} header, which names the cluster"
        ));
    }
    if !value("x-amz-expires").parse().is_ok_and(|seconds| (0..=ACCEPTED_FOR).contains(&seconds)) {
        return Err(format!("its X-Amz-Expires is not between 0 and {ACCEPTED_FOR}"));
    }
    let date = NaiveDateTime::parse_from_str(value("x-amz-date"), "%Y%m%dT%H%M%SZ");
    let signed_at =
        date.map_err(|_| "its X-Amz-Date is missing or malformed")?.and_utc().timestamp();
    if now - signed_at > ACCEPTED_FOR {
        return Err(format!(
            "it has expired: it was signed {} ago, and is good for 15 minutes",
            format_span(now - signed_at)
        ));
    }
    let secrets =
        ["x-amz-signature", "x-amz-security-token"].map(|name| Secret::new(value(name))).into();
    Ok(Decoded { host, query: Secret::new(query), secrets, signed_at })
}

fn parameters(query: &str) -> Result<Vec<(&'static str, String)>, String> {
    let mut parameters = Vec::new();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        let known = ALLOWED_PARAMETERS.into_iter().find(|known| name.eq_ignore_ascii_case(known));
        let name = known.ok_or("its URL has a query parameter that is not allowed")?;
        if parameters.iter().any(|(seen, _)| *seen == name) {
            return Err(format!("its URL repeats the query parameter {name}"));
        }
        parameters.push((name, value.into_owned()));
    }
    Ok(parameters)
}

#[cfg(test)]
mod tests {
    use super::*;

    const URL: &str = "https://sts.eu-west-1.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15\
        &X-Amz-Date=20300101T000000Z&X-Amz-Expires=60&X-Amz-SignedHeaders=host%3Bx-k8s-aws-id&X-Amz-Signature=abc";
    const SIGNED_AT: i64 = 1_893_456_000;

    fn token(url: &str) -> String {
        format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(url))
    }

    #[test]
    fn a_token_is_good_for_fifteen_minutes() {
        assert_eq!(decode(&token(URL), SIGNED_AT + 900).unwrap().signed_at, SIGNED_AT);
        assert!(decode(&token(URL), SIGNED_AT + 901).unwrap_err().contains("expired"));
    }

    #[test]
    fn names_the_rule_that_is_broken() {
        for (from, to, want) in [
            ("https", "http", "scheme"),
            (".com/", ".com.example.org/", "not a public STS host"),
            ("https://", "https://sts.amazonaws.com@", "not a public STS host"),
            (".com/", ".com/x", "path"),
            (".com/", ".com:443/", "not written exactly"),
            (".com/", ".com", "not written exactly"),
            ("Version", "Other", "not allowed"),
            ("Version", "ACTION", "repeats"),
            ("GetCallerIdentity", "AssumeRole", "action"),
            ("%3Bx-k8s-aws-id", "", "does not sign"),
            ("Expires=60", "Expires=901", "X-Amz-Expires"),
            ("20300101T", "2030-01-01T", "X-Amz-Date"),
        ] {
            let error = decode(&token(&URL.replace(from, to)), SIGNED_AT).unwrap_err();
            assert!(error.contains(want), "{to}: {error}");
        }
    }
}
