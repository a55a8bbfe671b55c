//! Chooses the proxy, if any, for a request, from the proxy variables and the system's settings.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::error::{Error, Result};
use crate::system::{Env, address};

/// The proxy that the AWS CLI would use for `target`.
pub fn choose(env: &Env, target: &Url) -> Result<Option<Url>> {
    let names = match target.scheme() {
        "https" => ["https_proxy", "HTTPS_PROXY"],
        _ => ["http_proxy", "HTTP_PROXY"],
    };
    // The lower-case variable wins even when it is empty, because setting it to the empty string is
    // a common way to turn a proxy off.
    let setting = |[lower, upper]: [&'static str; 2]| {
        env.first(&[if env.has(lower) { lower } else { upper }])
    };
    if setting(["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| bypasses_proxy(list, target)) {
        return Ok(None);
    }
    match setting(names) {
        Some((name, value)) => parse(value).map(Some).ok_or_else(|| unusable(name)),
        None if env.has(names[0]) && env.get(names[1]).is_some() => Ok(None),
        // The AWS CLI ignores ALL_PROXY, so a value that we cannot use, such as a SOCKS proxy, must
        // not be an error.
        None => Ok(setting(["all_proxy", "ALL_PROXY"])
            .and_then(|(_, value)| parse(value))
            .or_else(|| system_proxy(env, target))),
    }
}

/// The error for a proxy variable with an invalid value. It does not quote the value, which may
/// contain a password.
pub fn unusable(variable: &str) -> Error {
    Error::config(format!("{variable} is not the address of an HTTP or HTTPS proxy")).remedy(
        "Write it as http://HOST:PORT, or as http://USER:PASSWORD@HOST:PORT with the password percent-encoded.",
    )
}

/// The proxy from the network settings of macOS or Windows. As in the AWS CLI, those settings are
/// ignored if any proxy variable is set.
#[cfg(any(target_os = "macos", windows))]
fn system_proxy(env: &Env, target: &Url) -> Option<Url> {
    let is_proxy_variable = |name: &str| name.to_ascii_lowercase().ends_with("_proxy");
    let mut variables = env.iter().filter(|(_, value)| !value.is_empty());
    if address::is_loopback(target)
        || variables.any(|(name, _)| is_proxy_variable(&name.to_string_lossy()))
    {
        return None;
    }
    let settings = hyper_util::client::proxy::matcher::Matcher::from_system();
    let proxy = settings.intercept(&target.as_str().parse().ok()?)?;
    // In Windows's `https=HOST:PORT` setting, "https" is the kind of traffic to forward. The proxy
    // itself speaks plain HTTP, so drop the scheme.
    parse(proxy.uri().authority()?.as_str())
}

#[cfg(not(any(target_os = "macos", windows)))]
fn system_proxy(_: &Env, _: &Url) -> Option<Url> {
    None
}

fn parse(value: &str) -> Option<Url> {
    address::parse(value, "http").filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Whether a `NO_PROXY` list matches `target`. The list may contain `*`, domains (with or without a
/// leading `.` or `*.`), IP addresses and CIDR ranges. A domain or an address may have a port.
///
/// reqwest's own matcher is not used because it does not support ports, which both the AWS CLI and
/// kubectl honour.
pub fn bypasses_proxy(list: &str, target: &Url) -> bool {
    let mut entries = list.split([',', ' ', ';']).map(str::trim).filter(|entry| !entry.is_empty());
    entries.any(|entry| entry == "*" || covers(entry, target))
}

fn covers(entry: &str, target: &Url) -> bool {
    let (name, port) = match entry.rsplit_once(':') {
        Some((name, port)) if !name.contains(':') || name.ends_with(']') => (name, Some(port)),
        _ => (entry, None),
    };
    if port.is_some_and(|port| port.parse().ok() != target.port_or_known_default()) {
        return false;
    }
    let covers_address = |address: IpAddr| {
        let name = name.trim_matches(['[', ']']);
        name.parse() == Ok(address)
            || name.parse::<IpNet>().is_ok_and(|range| range.contains(&address))
    };
    match target.host() {
        Some(Host::Ipv4(address)) => covers_address(address.into()),
        Some(Host::Ipv6(address)) => covers_address(address.into()),
        Some(Host::Domain(host)) => {
            let domain = name.trim_start_matches('*').trim_matches('.').to_ascii_lowercase();
            let before = host.trim_end_matches('.').strip_suffix(&domain);
            !domain.is_empty()
                && before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
        }
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_covers_what_people_mean_by_it() {
        let sts = "https://sts.eu-west-1.amazonaws.com/";
        for (list, target, want) in [
            ("*", sts, true),
            ("localhost, .amazonaws.com", sts, true),
            ("*.AmazonAWS.com", sts, true),
            ("amazonaws.com:443", sts, true),
            ("amazonaws.com:8443", sts, false),
            ("aws.com", sts, false),
            (",.,", sts, false),
            ("10.0.0.0/8", "https://10.1.2.3/", true),
            ("10.0.0.0/8", "https://11.1.2.3/", false),
            ("127.0.0.1:9", "http://127.0.0.1:9/", true),
            ("::1", "http://[::1]:9/", true),
            ("[::1]:9", "http://[::1]:9/", true),
            ("fd00::/8", "http://[fd00::5]/", true),
        ] {
            assert_eq!(bypasses_proxy(list, &target.parse().unwrap()), want, "{list} for {target}");
        }
    }

    #[test]
    fn an_unusable_proxy_is_named_without_its_password() {
        let env = Env::default().with([("HTTPS_PROXY", "socks5://robin:hunter2@proxy:1080")]);
        let error = choose(&env, &"https://example.com".parse().unwrap()).unwrap_err().to_string();
        assert!(
            error.to_uppercase().contains("HTTPS_PROXY") && !error.contains("hunter2"),
            "{error}"
        );
    }
}
