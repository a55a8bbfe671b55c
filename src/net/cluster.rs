//! How to reach a Kubernetes API server.

use url::{Host, Url};

use super::{proxy, tls};
use crate::error::{Error, Result};
use crate::system::Env;

pub struct Server {
    pub url: Url,
    pub(super) trust: Trust,
    proxy: Option<Url>,
}

/// By default, the system's roots and the address's own name.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Trust {
    /// PEM. It takes the place of the system's roots.
    pub authority: Option<String>,
    pub server_name: Option<String>,
}

impl Server {
    pub fn new(address: &str, trust: Trust, proxy_url: Option<&str>) -> Result<Self> {
        let address =
            if address.contains("://") { address.into() } else { format!("https://{address}") };
        let url = Url::parse(&address).ok().filter(|url| url.scheme() == "https");
        let url = url.ok_or_else(|| {
            Error::config("its server is not an https address, and a token goes to no other")
        })?;
        if trust.authority.as_ref().is_some_and(|pem| tls::only_roots(pem).is_empty()) {
            return Err(Error::config("its certificate authority holds no certificate"));
        }
        // client-go leaves the name look-up to a SOCKS proxy, which is how private endpoints resolve.
        let proxy = proxy_url.map(|url| Url::parse(&url.replacen("socks5://", "socks5h://", 1)));
        let proxy = proxy.transpose().map_err(|_| Error::config("its proxy-url is not a URL"))?;
        Ok(Self { url, trust, proxy })
    }

    pub(super) fn proxy(&self, env: &Env) -> Result<Option<Url>> {
        let is_local = match self.url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if self.proxy.is_some() || is_local {
            Ok(self.proxy.clone())
        } else {
            proxy::choose(env, &self.url)
        }
    }
}
