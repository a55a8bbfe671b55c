//! Recognizes Identity Center start URLs, and resolves custom ones.
//!
//! A custom start URL is on a company's own domain and redirects to an AWS access portal. Identity
//! Center must be given the portal's URL, not the custom one.

use std::time::Duration;

use http::Method;
use url::Url;

use crate::auth::net::{self, HttpClient, Route};
use crate::auth::token::host::is_region;
use crate::error::{Error, Result};
use crate::system::address::origin;

/// The domains that the AWS CLI treats as belonging to AWS.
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

/// The domains of dual-stack portals, whose hosts have the form `INSTANCE.portal.REGION.DOMAIN`.
const DUAL_STACK_DOMAINS: [&str; 3] =
    ["app.aws", "app.amazonwebservices.com.cn", "api.amazonwebservices.eu"];
/// The domains of IPv4-only portals, whose hosts have the form `INSTANCE.REGION.portal.DOMAIN`.
const IPV4_DOMAINS: [&str; 3] = ["amazonaws.com", "amazonaws.com.cn", "amazonaws.eu"];

/// What the host name of a regional access portal reveals. A host on `awsapps.com` reveals neither
/// field, and has no `RegionalHost`.
#[derive(Debug, PartialEq, Eq)]
pub struct RegionalHost {
    pub region: String,
    pub is_dual_stack: bool,
}

impl RegionalHost {
    pub fn of(start_url: &str) -> Option<Self> {
        let url = Url::parse(start_url).ok()?;
        let labels: Vec<_> = url.host_str()?.trim_end_matches('.').splitn(4, '.').collect();
        let (region, is_dual_stack) = match labels[..] {
            [_, "portal", region, domain] if DUAL_STACK_DOMAINS.contains(&domain) => (region, true),
            [_, region, "portal", domain] if IPV4_DOMAINS.contains(&domain) => (region, false),
            _ => return None,
        };
        is_region(region).then(|| Self { region: region.into(), is_dual_stack })
    }
}

/// Returns the AWS access portal URL to which a custom start URL redirects. Returns `None` if the
/// start URL is not a custom one, or does not redirect to AWS. The request carries no secrets.
pub fn redirect(net: &HttpClient, start_url: &str) -> Result<Option<String>> {
    let url = Url::parse(start_url).map_err(|_| {
        Error::config("sso_start_url is not a URL").remedy("Copy it from the AWS access portal.")
    })?;
    if !may_redirect(start_url) {
        return Ok(None);
    }
    let net = net.with_timeout(Duration::from_secs(6));
    let reply = net.send(Route::Internet, net::request(Method::GET, &url, &[], Vec::new())?);
    let target =
        reply.ok().and_then(|reply| url.join(reply.headers().get("location")?.to_str().ok()?).ok());
    // A missing redirect is not an error. The start URL may be on an AWS domain that `AWS_DOMAINS`
    // does not list yet, so Identity Center is left to accept or reject it.
    Ok(target
        .filter(belongs_to_aws)
        .map(|url| format!("{}{}", origin(&url), url.path().trim_end_matches('/'))))
}

/// Whether this is a custom start URL: one that uses HTTPS and is not on a known AWS domain.
pub(super) fn may_redirect(start_url: &str) -> bool {
    Url::parse(start_url).is_ok_and(|url| url.scheme() == "https" && !belongs_to_aws(&url))
}

/// Whether `start_url` looks like the URL of an AWS access portal.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_host_of_aws_names_a_region() {
        for (host, want) in [
            ("ssoins-1.portal.eu-west-1.app.aws", Some(("eu-west-1", true))),
            ("SSOINS-1.EU-WEST-1.portal.amazonaws.com.", Some(("eu-west-1", false))),
            ("ssoins-1.portal.cn-north-1.app.amazonwebservices.com.cn", Some(("cn-north-1", true))),
            ("ssoins-1.eusc-de-east-1.portal.amazonaws.eu", Some(("eusc-de-east-1", false))),
            ("acme.awsapps.com", None),
            ("ssoins-1.portal.eu-west-1.app.aws.example", None),
            ("ssoins-1.portal.elsewhere.app.aws", None),
        ] {
            let want = want.map(|(region, is_dual_stack)| RegionalHost {
                region: region.into(),
                is_dual_stack,
            });
            assert_eq!(RegionalHost::of(&format!("https://{host}/")), want, "{host}");
        }
    }
}
