//! Finds out whom a token identifies by sending its presigned request to STS, as a cluster does.

use http::Method;
use serde_json::Value;
use url::Url;

use super::sts::{self, CallerIdentity};
use crate::auth::aws::client::AwsClient;
use crate::auth::aws::reply::{AwsError, from_aws, unreadable};
use crate::auth::aws::settings::Service;
use crate::auth::net::{self, Reply, Route};
use crate::auth::token::CLUSTER_HEADER;
use crate::auth::token::decode::Decoded;
use crate::error::{Error, Result};

/// Sends the token's `GetCallerIdentity` request for `cluster`. A [`Decoded`] token can name only a
/// public STS host, so a malicious token cannot direct the request anywhere else.
pub fn identify(aws: &AwsClient, token: &Decoded, cluster: &str) -> Result<CallerIdentity> {
    let mut url = Url::parse(&sts::endpoint(aws, &token.host))
        .map_err(|_| Error::config("the STS endpoint is not a URL"))?;
    url.set_query(Some(token.query.expose()));
    // The signature covers the `Host` header, so the header keeps the token's host even when the
    // STS endpoint is overridden.
    let headers = [
        ("host", token.host.name.as_str()),
        (CLUSTER_HEADER, cluster),
        ("accept", "application/json"),
    ];
    let request = net::request(Method::GET, &url, &headers, Vec::new())?;
    aws.net.retry(|| {
        let reply = aws.net.send(Route::Internet, request.clone())?;
        aws.learn_offset(&reply);
        let (status, field) = (reply.status(), |name| field(&reply, name));
        if !status.is_success() {
            let secrets: Vec<_> = token.secrets.iter().collect();
            let (code, message) = (field("Code"), field("Message"));
            let error = AwsError { status: status.as_u16(), code, reason: None, message };
            return Err(from_aws(Service::Sts, &error, &secrets));
        }
        match ["Arn", "Account", "UserId"].map(field) {
            [Some(arn), Some(account), Some(user_id)] => {
                Ok(CallerIdentity { arn, account, user_id })
            }
            _ => Err(unreadable("STS", status.as_u16())),
        }
    })
}

/// Reads one field of an STS result or error, in JSON or XML. We ask STS for JSON, but a gateway in
/// front of it may still send XML.
pub fn field(reply: &Reply, name: &str) -> Option<String> {
    let body = str::from_utf8(reply.body()).ok()?;
    let Ok(json) = serde_json::from_str::<Value>(body) else {
        let (_, rest) = body.split_once(&format!("<{name}>"))?;
        return Some(rest.split_once('<')?.0.into());
    };
    let result = &json["GetCallerIdentityResponse"]["GetCallerIdentityResult"];
    result[name].as_str().or(json["Error"][name].as_str()).map(Into::into)
}
