//! Parses addresses. A guard and the connection that it allows must agree on the host, so no other
//! code takes an address apart.

use url::Url;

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
