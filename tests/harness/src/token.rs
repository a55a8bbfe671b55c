//! A bearer token, and the rules by which aws-iam-authenticator's server screens one.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use url::Url;

use crate::net::Request;
use crate::time::{self, MINUTE};

const PREFIX: &str = "k8s-aws-v1.";
const MAX_BYTES: usize = 4096;
const ALLOWED_PARAMS: [&str; 9] = [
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

/// Region prefix, domain and dual-stack domain. The last row matches every other region.
const PARTITIONS: [(&str, &str, Option<&str>); 7] = [
    ("cn-", "amazonaws.com.cn", Some("api.amazonwebservices.com.cn")),
    ("eusc-de-", "amazonaws.eu", Some("api.amazonwebservices.eu")),
    ("us-iso-", "c2s.ic.gov", None),
    ("us-isob-", "sc2s.sgov.gov", None),
    ("eu-isoe-", "cloud.adc-e.uk", None),
    ("us-isof-", "csp.hci.ic.gov", None),
    ("", "amazonaws.com", Some("api.aws")),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token(pub String);

impl Token {
    /// The first token in any text: JSON, a header, or the bare token.
    pub fn find(text: &str) -> Option<Self> {
        let rest = &text[text.find(PREFIX)?..];
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.=".contains(c));
        Some(Self(rest[..end.unwrap_or(rest.len())].into()))
    }

    pub fn from_url(url: &str) -> Self {
        Self(format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(url)))
    }

    #[track_caller]
    pub fn url(&self) -> Url {
        self.decode().expect("a token that holds a URL")
    }

    #[track_caller]
    pub fn host(&self) -> String {
        self.url().authority().into()
    }

    pub fn param(&self, name: &str) -> Option<String> {
        let url = self.url();
        let (_, value) = url.query_pairs().find(|(key, _)| key == name)?;
        Some(value.into_owned())
    }

    #[track_caller]
    pub fn signed_at(&self) -> i64 {
        let date = self.param("X-Amz-Date").expect("X-Amz-Date");
        time::parse_amz_date(&date).expect("a well-formed X-Amz-Date")
    }

    /// Applies the verifier's rules, and gives the request that a cluster would send to STS.
    pub(crate) fn screen(&self, cluster: &str, now: i64) -> Result<Request, String> {
        let ensure = |holds: bool, rule: &str| holds.then_some(()).ok_or(rule.to_owned());
        ensure(self.0.len() <= MAX_BYTES, "token is too large")?;
        let url = self.decode()?;
        ensure(url.scheme() == "https", "unexpected scheme")?;
        let host = url.authority();
        ensure(sts_region(host).is_some(), &format!("unexpected hostname {host}"))?;
        ensure(url.path() == "/", "unexpected path")?;

        let mut params = BTreeMap::new();
        for (key, value) in url.query_pairs() {
            let key = key.to_lowercase();
            ensure(ALLOWED_PARAMS.contains(&&*key), "non-whitelisted query parameter")?;
            ensure(params.insert(key, value).is_none(), "duplicate query parameter found")?;
        }
        let param = |name: &str| params.get(name).map_or("", |value| value.as_ref());
        ensure(param("action") == "GetCallerIdentity", "unexpected action parameter")?;
        let mut signed_headers = param("x-amz-signedheaders").split(';');
        ensure(
            signed_headers.any(|name| name == "x-k8s-aws-id"),
            "client did not sign the x-k8s-aws-id header",
        )?;
        ensure(
            matches!(param("x-amz-expires").parse(), Ok(0..=900)),
            "invalid X-Amz-Expires parameter",
        )?;
        let date = time::parse_amz_date(param("x-amz-date")).ok_or("invalid X-Amz-Date")?;
        ensure(now <= date + 15 * MINUTE, "X-Amz-Date parameter is expired")?;

        let mut request = Request::new("GET", url.as_str());
        request.headers.push(("host".into(), host.into()));
        request.headers.push(("x-k8s-aws-id".into(), cluster.into()));
        Ok(request)
    }

    fn decode(&self) -> Result<Url, String> {
        let encoded = self.0.strip_prefix(PREFIX).ok_or("token is missing expected prefix")?;
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(encoded).map_err(|error| error.to_string())?;
        Url::parse(&String::from_utf8_lossy(&bytes)).map_err(|error| error.to_string())
    }
}

/// The signing region of a public STS host, or `None` for any other name.
pub(crate) fn sts_region(host: &str) -> Option<&str> {
    if host == "sts.amazonaws.com" {
        return Some("us-east-1");
    }
    let rest = host.strip_prefix("sts.").or(host.strip_prefix("sts-fips."))?;
    let (region, domain) = rest.split_once('.')?;
    let (_, plain, dual_stack) = PARTITIONS.iter().find(|row| region.starts_with(row.0))?;
    let is_region = region.ends_with(|c: char| c.is_ascii_digit());
    (is_region && (domain == *plain || Some(domain) == *dual_stack)).then_some(region)
}
