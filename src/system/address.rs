//! Parses addresses. A guard and the connection that it allows must agree on the host, so no other
//! code takes an address apart.

use url::{Host, Url};

/// `default_scheme` is for an address that has none, such as `proxy.example:3128`.
pub fn parse(address: &str, default_scheme: &str) -> Option<Url> {
    match address.contains("://") {
        true => Url::parse(address).ok(),
        false => Url::parse(&format!("{default_scheme}://{address}")).ok(),
    }
}

/// The host of an API server's address, in lower case. Empty if the address is not a URL.
pub fn host_of(server: &str) -> String {
    parse(server, "https").and_then(|url| url.host_str().map(Into::into)).unwrap_or_default()
}

/// The port of an API server's address, unless it is the default one.
pub fn port_of(server: &str) -> Option<u16> {
    parse(server, "https")?.port()
}

/// The scheme, the host and the port. Unlike the rest of a URL, these hold no secret.
pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        // A scheme such as socks5 leaves an address unparsed.
        Some(Host::Domain(name)) => name == "localhost" || name == "127.0.0.1",
        None => false,
    }
}
