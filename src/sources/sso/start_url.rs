//! A company's own start URL is a redirect to one of AWS's, which is what Identity Center must be told.

use std::time::Duration;

use http::Method;
use url::Url;

use crate::aws::{self, Net, Route};
use crate::error::{Error, Result};

/// The domains that the AWS CLI takes to be AWS's own.
const AWS_DOMAINS: [&str; 12] = [
    "app.aws",
    "portal.amazonaws.com",
    "portal.amazonaws.com.cn",
    "app.amazonwebservices.com.cn",
    "portal.amazonaws.eu",
    "api.amazonwebservices.eu",
    "awsapps.com",
    "awsapps.cn",
    "identitycenter.amazonaws.com",
    "identitycenter.amazonaws.com.cn",
    "identitycenter.amazonaws.eu",
    "identitycenter.us-gov.amazonaws.com",
];

pub fn resolve(net: &Net, start_url: &str) -> Result<String> {
    let url = Url::parse(start_url).map_err(|_| {
        Error::config("sso_start_url is not a URL").remedy("Copy it from the AWS access portal.")
    })?;
    if belongs_to_aws(&url) || url.scheme() != "https" {
        return Ok(start_url.into());
    }
    let net = net.within(Duration::from_secs(6));
    let reply = net.send(Route::Internet, aws::request(Method::GET, &url, &[], Vec::new())?);
    let target =
        reply.ok().and_then(|reply| url.join(reply.headers().get("location")?.to_str().ok()?).ok());
    // If it leads nowhere, our list may be out of date, and Identity Center will be the judge.
    Ok(target.filter(belongs_to_aws).map_or(start_url.into(), |url| {
        format!("{}{}", aws::origin(&url), url.path().trim_end_matches('/'))
    }))
}

/// Whether it has the shape of an access portal's address.
pub fn is_well_formed(start_url: &str) -> bool {
    Url::parse(start_url).is_ok_and(|url| {
        let needs_start = url.host_str().is_some_and(|host| host.ends_with(".awsapps.com"));
        belongs_to_aws(&url)
            && (!needs_start
                || url.path().split('/').nth(1) == Some("start")
                || url.path().starts_with("/directory/"))
    })
}

fn belongs_to_aws(url: &Url) -> bool {
    let host = format!(".{}", url.host_str().unwrap_or_default().trim_end_matches('.'));
    url.scheme() == "https"
        && AWS_DOMAINS
            .iter()
            .any(|domain| host.strip_suffix(domain).is_some_and(|front| front.ends_with('.')))
}
