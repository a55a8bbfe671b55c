//! Parses URLs and server addresses. A security check and the connection that it allows must agree
//! on the host, so no other code parses an address.

use url::{Host, Url};

/// Parses `address` as a URL. `default_scheme` is assumed if the address has no scheme, as in
/// `proxy.example:3128`.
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

/// The port of an API server's address. Returns `None` if it is the scheme's default port.
pub fn port_of(server: &str) -> Option<u16> {
    parse(server, "https")?.port()
}

/// The scheme, host and port of `url`. Unlike the rest of a URL, they hold no secret and are safe
/// to show.
pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        // For a scheme such as socks5, the url crate reports an IPv4 address as a domain.
        Some(Host::Domain(name)) => name == "localhost" || name == "127.0.0.1",
        None => false,
    }
}
