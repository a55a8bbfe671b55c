//! A company's own start URL is a redirect to one of AWS's, which is what Identity Center must be told.

use std::time::Duration;

use http::Method;
use url::Url;

use crate::auth::net::{self, HttpClient, Route};
use crate::auth::token::host::is_region;
use crate::error::{Error, Result};
use crate::system::address::origin;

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

/// Where the hosts that take IPv6 end. They begin `INSTANCE.portal.REGION`.
const DUAL_STACK_DOMAINS: [&str; 3] =
    ["app.aws", "app.amazonwebservices.com.cn", "api.amazonwebservices.eu"];
/// Where the others end. They begin `INSTANCE.REGION.portal`.
const IPV4_DOMAINS: [&str; 3] = ["amazonaws.com", "amazonaws.com.cn", "amazonaws.eu"];

/// What the address of one region's access portal says. Those on `awsapps.com` say nothing.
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

/// The address of AWS's that a company's own start URL leads to. The request carries no secret.
pub fn redirect(net: &HttpClient, start_url: &str) -> Result<Option<String>> {
    let url = Url::parse(start_url).map_err(|_| {
        Error::config("sso_start_url is not a URL").remedy("Copy it from the AWS access portal.")
    })?;
    if !may_redirect(start_url) {
        return Ok(None);
    }
    let net = net.within(Duration::from_secs(6));
    let reply = net.send(Route::Internet, net::request(Method::GET, &url, &[], Vec::new())?);
    let target =
        reply.ok().and_then(|reply| url.join(reply.headers().get("location")?.to_str().ok()?).ok());
    // If it leads nowhere, our list may be out of date, and Identity Center will be the judge.
    Ok(target
        .filter(belongs_to_aws)
        .map(|url| format!("{}{}", origin(&url), url.path().trim_end_matches('/'))))
}

pub(super) fn may_redirect(start_url: &str) -> bool {
    Url::parse(start_url).is_ok_and(|url| url.scheme() == "https" && !belongs_to_aws(&url))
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
