//! The `cluster` step: whether the API server can be reached, and accepts the token.

use std::net::TcpStream;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use url::Url;

use super::api::Api;
use super::server::Server;
use super::{EksLookup, Finding, Status, rewrite};
use crate::auth::net::tls::Trust;
use crate::auth::net::{HttpClient, tls};
use crate::auth::token::Token;
use crate::auth::token::host::region_of_url;
use crate::clusters::eks::ANY_IPV4_CIDR;
use crate::error::{Cause, Error, Result, Stage};
use crate::kubeconfig::Cluster;
use crate::system::address::{is_loopback, origin};
use crate::system::files::{self, MIB};
use crate::system::{System, text};

/// The result of sending a token to the Kubernetes API server.
pub enum ServerAnswer {
    /// The server accepts the token. The string describes the caller's Kubernetes username and
    /// groups.
    Accepted(Box<Api>, String),
    /// The server answers 401 Unauthorized.
    Refused,
    Unreachable(Error),
    /// The server was not tried, or did not answer as Kubernetes does. The finding says why.
    None(Finding),
    /// The server's address is unknown: there is no kubeconfig entry, and the EKS API did not
    /// return the cluster.
    NoAddress,
}

/// Sends `token` to the API server, through the proxy and with the certificates that kubectl would
/// use.
pub fn ask(system: &System, lookup: &EksLookup<'_>, token: &Token) -> ServerAnswer {
    let server = match server(lookup) {
        Ok(Some(server)) => server,
        Ok(None) => return ServerAnswer::NoAddress,
        Err(finding) => return ServerAnswer::None(finding),
    };
    let net =
        HttpClient::new(&System { env: lookup.target.client_env.clone(), ..system.clone() }, None);
    let proxy = match server.proxy(&lookup.target.client_env) {
        Ok(proxy) => proxy,
        Err(error) => return ServerAnswer::None(error.into()),
    };
    let api = Api { net, server, proxy, token: token.value.clone() };
    match api.user() {
        Ok(Some(user)) => ServerAnswer::Accepted(api.into(), user),
        Ok(None) => ServerAnswer::Refused,
        Err(error) if matches!(*error.cause, Cause::Unreachable { .. }) => check_way_there(&api)
            .map_or_else(ServerAnswer::None, |()| ServerAnswer::Unreachable(error)),
        Err(error) => ServerAnswer::None(error.into()),
    }
}

/// Fails if the server is reached through a proxy or a local port, and nothing listens there. The
/// cluster's own settings then have nothing to do with the failure.
fn check_way_there(api: &Api) -> std::result::Result<(), Finding> {
    let (url, role, fix) = match &api.proxy {
        Some(proxy) => {
            (proxy, "proxy", "Start the proxy, or correct the entry's proxy-url or HTTPS_PROXY.")
        }
        None if is_loopback(&api.server.url) => (
            &api.server.url,
            "local address",
            "Start the program that forwards it. Or run `eks-token kubeconfig sync --help` to see how a tunnel can open by itself.",
        ),
        None => return Ok(()),
    };
    const SOCKS_PORT: u16 = 1080;
    let addresses = url.socket_addrs(|| Some(SOCKS_PORT)).unwrap_or_default();
    if addresses.iter().any(|it| TcpStream::connect_timeout(it, Duration::from_secs(1)).is_ok()) {
        return Ok(());
    }
    let (host, port) =
        (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(SOCKS_PORT));
    Err(Finding::fault(format!(
        "kubectl reaches this cluster through the {role} {host}:{port}, where nothing answers."
    ))
    .fix(fix))
}

/// Turns the server's answer into this step's finding. `name` is the finding of the `cluster-name`
/// step, which may explain why the server could not be reached.
pub fn judge(answer: &ServerAnswer, name: &Finding, lookup: &EksLookup<'_>) -> Finding {
    let is_explained = name.status == Status::Fault;
    match answer {
        ServerAnswer::Accepted(api, user) => {
            Finding::ok(format!("{} knows you as {user}.", origin(&api.server.url)))
        }
        // The cluster gives its reason only in its own log, so another step has to explain the
        // refusal.
        ServerAnswer::Refused => {
            Finding::fault("The cluster answers Unauthorized to a token that AWS accepts.")
                .fix("The other steps say why: see the token, the cluster's name and access.")
                .symptom()
        }
        ServerAnswer::Unreachable(error) if is_explained => {
            Finding::fault(format!("{} {}", super::sentence(&error.message()), name.message))
                .caused_by(name)
        }
        ServerAnswer::Unreachable(error) => unreachable(error, lookup),
        ServerAnswer::None(finding) => finding.clone(),
        ServerAnswer::NoAddress => {
            let message =
                format!("The cluster was not tried, as its address is not known. {}", name.message);
            Finding {
                is_symptom: is_explained,
                fix: name.fix.clone(),
                ..Finding::unchecked(message)
            }
        }
    }
}

/// Warns if EKS has published a certificate authority that the kubeconfig lacks. During a rotation,
/// EKS publishes a cluster's next authority beside the current one, and switches to it later.
pub fn check_next_authority(answer: &ServerAnswer, lookup: &EksLookup<'_>) -> Option<Finding> {
    let (ServerAnswer::Accepted(api, _), Some(context)) = (answer, lookup.target.context) else {
        return None;
    };
    let trusted = tls::roots_from_pem(api.server.authority()?).roots;
    let cluster = lookup.description_if_quick()?;
    let published =
        tls::roots_from_pem(&decode_authority(cluster.certificate_authority_data.as_ref()?).ok()?)
            .roots;
    // If the kubeconfig trusts none of the published certificates, this is no rotation. The entry
    // is for a gateway, or for a cluster of the same name in another account.
    let known = published.iter().filter(|root| trusted.contains(root)).count();
    (1..published.len()).contains(&known).then(|| {
        let warning = Finding::warning(format!(
            "EKS has published another certificate authority for {}, which the kubeconfig lacks. kubectl will stop working if the cluster switches to it.",
            lookup.name
        ));
        let origin = &context.selection.cluster.origin;
        rewrite::offer(warning, lookup, &format!("Copy the cluster's certificate authority from EKS to the entry at {origin}."))
    })
}

/// Returns the server to send the token to, from the kubeconfig or else from the EKS API. `None`
/// means that its address is unknown, and an `Err` says why it cannot or must not be tried.
fn server(lookup: &EksLookup<'_>) -> std::result::Result<Option<Server>, Finding> {
    if let Some(context) = lookup.target.context {
        let entry = context.selection.cluster;
        if entry.insecure_skip_tls_verify {
            let unchecked = Finding::unchecked(
                "The cluster was not tried. Its entry has insecure-skip-tls-verify, and doctor sends no token to a server that it cannot verify.",
            );
            return Err(unchecked.fix(format!(
                "Replace that setting, at {}, with the cluster's certificate-authority-data.",
                entry.origin
            )));
        }
        let server = server_of_entry(entry).map_err(|error| {
            let fault =
                Finding::fault(format!("The cluster's entry cannot be used: {}.", error.message()));
            rewrite::offer(fault, lookup, &format!("Correct the cluster at {}.", entry.origin))
        })?;
        return match untrusted_host(&server).filter(|_| !context.is_named) {
            Some(address) => Err(Finding::unchecked(format!(
                "The cluster was not tried. Its entry leads to {address}, which is not an address of EKS, and whoever gets a token can use it."
            ))
            .fix("If you trust that server, name the context:")
            .paste(context.command(&["doctor"]))),
            None => Ok(Some(server)),
        };
    }
    let Ok(Some(cluster)) = lookup.description() else { return Ok(None) };
    let Some(address) = &cluster.endpoint else {
        if let Some(why) = cluster.why_unusable().filter(|_| cluster.is_connected) {
            return Err(Finding::fault(super::sentence(&why)).fix(cluster.advice_if_unusable()));
        }
        let message =
            format!("The cluster {} has no address yet: it is {}.", cluster.name, cluster.status);
        return Err(Finding::fault(message).fix("Try again when it is ACTIVE."));
    };
    let authority =
        cluster.certificate_authority_data.as_deref().map(decode_authority).transpose()?;
    Ok(Some(Server::new(address, Trust { authority, server_name: None }, None)?))
}

/// Returns the host of the entry's proxy or server if that host is neither loopback nor the
/// cluster's EKS endpoint, and so must not get a token unasked. The proxy counts because the entry
/// also chooses which certificates to trust, which would let its proxy read the token.
fn untrusted_host(server: &Server) -> Option<String> {
    let is_eks = region_of_url(&server.url).is_some();
    let mut others = server.proxy.iter().chain(Some(&server.url).filter(|_| !is_eks));
    others.find(|url| !is_loopback(url)).and_then(Url::host_str).map(Into::into)
}

fn server_of_entry(cluster: &Cluster) -> Result<Server> {
    let address = cluster.server.as_ref().ok_or_else(|| Error::config("it has no server"))?;
    let authority =
        match (&cluster.certificate_authority_data, &cluster.certificate_authority) {
            (Some(data), _) => Some(decode_authority(data)?),
            (None, Some(path)) => Some(files::read_text(path, MIB).map_err(|cause| {
                Error::config(format!("cannot read {}: {cause}", path.display()))
            })?),
            (None, None) => None,
        };
    let trust = Trust { authority, server_name: cluster.tls_server_name.clone() };
    Server::new(address, trust, cluster.proxy_url.as_deref())
}

fn decode_authority(data: &str) -> Result<String> {
    let pem = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
    pem.map(text::decode).map_err(|_| Error::config("its certificate-authority-data is not base64"))
}

/// Explains why the server could not be reached, using the endpoint access settings that EKS
/// reports.
fn unreachable(error: &Error, lookup: &EksLookup<'_>) -> Finding {
    const WAY_IN: &str = "a VPN, a machine inside its VPC, or a proxy-url in its kubeconfig entry";
    let Cause::Unreachable { target, stage, detail } = &*error.cause else {
        return error.clone().into();
    };
    let name = lookup.name;
    if *stage == Stage::CheckingCertificate {
        // Keep only the first clause, because rustls goes on to list every name in the certificate.
        let why = detail.split("; ").next().unwrap_or(detail);
        let fault = Finding::fault(format!(
            "The server of {name} has a certificate that does not fit its entry ({why})."
        ));
        let manual_fix = "Check the entry's certificate-authority-data and tls-server-name. If your network inspects TLS, put the cluster's host in NO_PROXY.";
        return rewrite::offer(fault, lookup, manual_fix);
    }
    let fault = |why: &str| Finding::fault(format!("The cluster {name} cannot be reached{why}"));
    let finding = match lookup.description().ok().flatten().map(|it| &it.public_ranges[..]) {
        Some([]) => fault(": it has only a private endpoint.")
            .fix(format!("Connect through {WAY_IN}."))
            .fix("Or give it a tunnel with ssh:DESTINATION or ssm:INSTANCE_ID. See --tunnel in:")
            .paste("eks-token kubeconfig sync --help"),
        Some(ranges) if !ranges.iter().any(|range| range == ANY_IPV4_CIDR) => {
            fault(&format!(": its public endpoint admits only {}.", ranges.join(", "))).fix(
                format!("Have this machine's public address added, or connect through {WAY_IN}."),
            )
        }
        Some(_) => fault(&format!(" ({detail}), although its endpoint is public."))
            .fix("Check your network, HTTPS_PROXY and NO_PROXY, and any proxy-url in its entry."),
        None => fault(&format!(" ({detail}), and EKS would not say whether it still exists."))
            .fix(format!("If it has only a private endpoint, connect through {WAY_IN}.")),
    };
    finding.detail(format!("doctor cannot reach {target}: {detail}."))
}
