//! Which proxy, if any, the environment asks for.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::error::{Error, Result};
use crate::system::Env;

pub fn choose(env: &Env, target: &Url) -> Result<Option<Url>> {
    // Lower case wins, as in curl and the AWS CLI.
    let names = match target.scheme() {
        "https" => ["https_proxy", "HTTPS_PROXY"],
        _ => ["http_proxy", "HTTP_PROXY"],
    };
    // The CLI ignores ALL_PROXY, so one that we cannot use must not stop us.
    let general =
        || env.first(&["all_proxy", "ALL_PROXY"]).filter(|(_, value)| parse(value).is_some());
    let Some((name, value)) = env.first(&names).or_else(general) else { return Ok(None) };
    if env.first(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| bypasses_proxy(list, target)) {
        return Ok(None);
    }
    parse(value).map(Some).ok_or_else(|| {
        Error::config(format!("{name} is not the address of an HTTP or HTTPS proxy"))
            .remedy("Write it as http://HOST:PORT, or http://USER:PASSWORD@HOST:PORT with the password percent-encoded.")
    })
}

fn parse(value: &str) -> Option<Url> {
    let url = if value.contains("://") {
        Url::parse(value)
    } else {
        Url::parse(&format!("http://{value}"))
    };
    url.ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Whether a `NO_PROXY` list covers `target`. It may hold `*`, domains (with
/// or without `.` or `*.` in front), addresses and CIDR ranges; a domain or
/// address may carry a port.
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
