//! The address, TLS trust and proxy with which to reach a Kubernetes API server.

use url::Url;

use crate::auth::net::proxy;
use crate::auth::net::tls::{self, Trust};
use crate::error::{Error, Result};
use crate::system::{Env, address};

pub struct Server {
    pub url: Url,
    pub trust: Trust,
    /// The `proxy-url` of the kubeconfig's cluster entry.
    pub proxy: Option<Url>,
}

impl Server {
    pub fn new(server: &str, trust: Trust, proxy_url: Option<&str>) -> Result<Self> {
        let url = address::parse(server, "https").filter(|url| url.scheme() == "https");
        let url = url.ok_or_else(|| {
            Error::config("its server is not an https address, and a token goes to no other")
        })?;
        if trust.authority.as_ref().is_some_and(|pem| tls::roots_from_pem(pem).is_empty()) {
            return Err(Error::config("its certificate authority holds no certificate"));
        }
        let proxy = proxy_url
            .map(|url| parse_proxy(url).ok_or_else(|| Error::config("its proxy-url is not a URL")));
        Ok(Self { url, trust, proxy: proxy.transpose()? })
    }

    /// Returns the server's certificate authority in PEM, if one is configured.
    pub fn authority(&self) -> Option<&str> {
        self.trust.authority.as_deref()
    }

    /// Returns the proxy that kubectl would use. Unlike the AWS CLI, kubectl prefers the upper-case
    /// variables, and never reads the operating system's proxy settings.
    pub(super) fn proxy(&self, env: &Env) -> Result<Option<Url>> {
        let exemptions = env.first(&["NO_PROXY", "no_proxy"]).map_or("", |(_, list)| list);
        let is_exempt =
            address::is_loopback(&self.url) || proxy::bypasses_proxy(exemptions, &self.url);
        match env.first(&["HTTPS_PROXY", "https_proxy"]) {
            Some((name, value)) if self.proxy.is_none() && !is_exempt => {
                parse_proxy(value).map(Some).ok_or_else(|| proxy::unusable(name))
            }
            _ => Ok(self.proxy.clone()),
        }
    }
}

fn parse_proxy(value: &str) -> Option<Url> {
    let mut url = address::parse(value, "http")?;
    match url.scheme() {
        "http" | "https" => {}
        // kubectl lets a SOCKS proxy resolve the host name, which private endpoints depend on. Our
        // HTTP client does that only for the `socks5h` scheme.
        "socks5" | "socks5h" => url.set_scheme("socks5h").ok()?,
        _ => return None,
    }
    Some(url)
}

// Variable names are case-insensitive on Windows, so it cannot have both `HTTPS_PROXY` and
// `https_proxy`.
#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_is_reached_through_the_proxy_that_kubectl_would_use() {
        let server = Server::new("https://cluster.test", Trust::default(), None).unwrap();
        for (variables, want) in [
            ([("HTTPS_PROXY", "upper:1"), ("https_proxy", "lower:1")], Some("http://upper:1/")),
            ([("HTTPS_PROXY", "socks5://a:1"), ("https_proxy", "")], Some("socks5h://a:1")),
            ([("HTTPS_PROXY", "upper:1"), ("no_proxy", ".test")], None),
            ([("HTTP_PROXY", "plain:1"), ("ALL_PROXY", "all:1")], None),
        ] {
            let proxy = server.proxy(&Env::default().with(variables)).unwrap();
            assert_eq!(proxy.as_ref().map(Url::as_str), want, "{variables:?}");
        }
    }
}
