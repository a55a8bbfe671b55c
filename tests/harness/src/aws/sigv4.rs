//! Checks Signature Version 4, in a header or in a presigned URL.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ring::hmac;

use super::iam::{Caller, Iam, arn_field};
use super::refusal::{Outcome, ensure, refusal};
use super::{partitions, sha256};
use crate::net::Request;
use crate::time::{self, AMZ_DATE, MINUTE};
use crate::token::sts_region;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const TOLERATED_SKEW: i64 = 15 * MINUTE;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(super) struct Signer {
    pub caller: Caller,
    pub region: String,
}

struct Signature {
    credential: String,
    signed_headers: String,
    value: String,
    date: String,
    session_token: Option<String>,
}

pub(super) fn authenticate(
    iam: &Iam,
    request: &Request,
    service: &str,
    now: i64,
) -> Outcome<Signer> {
    let unsigned =
        || refusal(403, "MissingAuthenticationToken", "Request is missing Authentication Token");
    let unknown = || {
        refusal(
            403,
            "InvalidClientTokenId",
            "The security token included in the request is invalid.",
        )
    };
    let mismatch = |why: &str| refusal(403, "SignatureDoesNotMatch", why);

    let signature = Signature::from_header(request).or_else(|| Signature::from_query(request));
    let signature = signature.ok_or_else(unsigned)?;
    let (key_id, scope) = signature.credential.split_once('/').ok_or_else(unsigned)?;
    let (keys, caller) = iam.credentials.get(key_id).ok_or_else(unknown)?;
    ensure(keys.session_token == signature.session_token, unknown())?;

    let signed_at = time::parse_amz_date(&signature.date).ok_or_else(unsigned)?;
    let claimed_region = scope.split('/').nth(1).unwrap_or_default();
    let region = sts_region(request.host()).unwrap_or(claimed_region);
    let day = time::format(signed_at, "%Y%m%d");
    ensure(
        !region.is_empty() && scope == format!("{day}/{region}/{service}/aws4_request"),
        mismatch("Credential should be scoped to a valid region and the correct service."),
    )?;
    // The users and roles that a test makes by name alone are known everywhere.
    let partition = arn_field(&caller.arn, 1);
    ensure(partition == "aws" || partition == partitions::of_region(region).0, unknown())?;
    if let Some(why) = skew(signed_at, now) {
        return Err(mismatch(&why));
    }
    ensure(
        signature.signed_headers.split(';').any(|name| name == "host")
            && signature.value == signature.expected(request, scope, &keys.secret),
        mismatch("The request signature we calculated does not match the signature you provided."),
    )?;
    ensure(
        keys.expires.is_none_or(|end| now < end),
        refusal(403, "ExpiredToken", "The security token included in the request is expired"),
    )?;
    Ok(Signer { caller: caller.clone(), region: region.into() })
}

fn skew(signed_at: i64, now: i64) -> Option<String> {
    let (problem, limit, sign) = match signed_at - now {
        ahead if ahead > TOLERATED_SKEW => {
            (("not yet current", "still later"), now + TOLERATED_SKEW, '+')
        }
        ahead if ahead < -TOLERATED_SKEW => (("expired", "now earlier"), now - TOLERATED_SKEW, '-'),
        _ => return None,
    };
    let (state, relation) = problem;
    let [signed_at, limit, now] = [signed_at, limit, now].map(|at| time::format(at, AMZ_DATE));
    Some(format!(
        "Signature {state}: {signed_at} is {relation} than {limit} ({now} {sign} 15 min.)"
    ))
}

impl Signature {
    fn from_header(request: &Request) -> Option<Self> {
        let fields = request.header("authorization")?.strip_prefix(ALGORITHM)?;
        let field =
            |name: &str| fields.split(',').find_map(|field| field.trim().strip_prefix(name));
        Some(Self {
            credential: field("Credential=")?.into(),
            signed_headers: field("SignedHeaders=")?.into(),
            value: field("Signature=")?.into(),
            date: request.header("x-amz-date")?.into(),
            session_token: request.header("x-amz-security-token").map(String::from),
        })
    }

    fn from_query(request: &Request) -> Option<Self> {
        let mut params = request.params();
        params.remove("X-Amz-Algorithm").filter(|name| name == ALGORITHM)?;
        Some(Self {
            credential: params.remove("X-Amz-Credential")?,
            signed_headers: params.remove("X-Amz-SignedHeaders")?,
            value: params.remove("X-Amz-Signature")?,
            date: params.remove("X-Amz-Date")?,
            session_token: params.remove("X-Amz-Security-Token"),
        })
    }

    fn expected(&self, request: &Request, scope: &str, secret: &str) -> String {
        let digest = hex::encode(sha256(self.canonical_request(request)));
        let string_to_sign = format!("{ALGORITHM}\n{}\n{scope}\n{digest}", self.date);
        let sign = |key: Vec<u8>, text: &str| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
        };
        let signing_key = scope.split('/').fold(format!("AWS4{secret}").into_bytes(), sign);
        hex::encode(sign(signing_key, &string_to_sign))
    }

    fn canonical_request(&self, request: &Request) -> String {
        let encode = |text: &str| utf8_percent_encode(text, RESERVED).to_string();
        // Every service but S3 encodes the already encoded path once more.
        let path: Vec<_> = request.path.split('/').map(encode).collect();

        let signed = request.query.iter().filter(|(key, _)| key != "X-Amz-Signature");
        let mut query: Vec<_> = signed.map(|(key, value)| [encode(key), encode(value)]).collect();
        query.sort();
        let query: Vec<_> = query.iter().map(|pair| pair.join("=")).collect();

        let mut headers = String::new();
        for name in self.signed_headers.split(';') {
            let words: Vec<_> =
                request.header(name).unwrap_or_default().split_whitespace().collect();
            headers += &format!("{name}:{}\n", words.join(" "));
        }
        [
            request.method.clone(),
            path.join("/"),
            query.join("&"),
            headers,
            self.signed_headers.clone(),
            hex::encode(sha256(&request.body)),
        ]
        .join("\n")
    }
}
