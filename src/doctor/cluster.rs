//! The `cluster` step: whether the API server can be reached, and takes the token.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::api::Api;
use super::{Finding, Registry, Report, Step};
use crate::eks::EVERYWHERE;
use crate::error::{Error, Kind, Result};
use crate::kubeconfig::Cluster;
use crate::net::cluster::{Server, Trust};
use crate::net::{self, Net};
use crate::system::files::{self, MIB};
use crate::system::{System, text};
use crate::token::Token;

const REWRITE: &str =
    "Write the cluster's entry again with: eks-token kubeconfig add --cluster-name NAME";

pub enum Answer {
    Accepted(Box<Api>),
    Refused,
    /// The cluster was not asked, or not reached.
    Unknown,
}

pub fn check(
    system: &System,
    registry: &Registry<'_>,
    token: &Token,
    report: &mut Report,
) -> Answer {
    let (finding, answer) = match server(registry) {
        Ok(server) => {
            let env = registry.target.client_env.as_ref().unwrap_or(&system.env).clone();
            let net = Net::new(&System { env, ..system.clone() }, None);
            ask(Api { net, server, token: token.value.clone() }, registry)
        }
        Err(finding) => (finding, Answer::Unknown),
    };
    report.add(Step::Cluster, finding);
    answer
}

fn ask(api: Api, registry: &Registry<'_>) -> (Finding, Answer) {
    let address = net::origin(&api.server.url);
    match api.user() {
        Ok(Some(user)) => (
            Finding::ok(format!("{address} knows the caller as {user}")),
            Answer::Accepted(api.into()),
        ),
        Ok(None) => {
            let finding = Finding::fault(format!(
                "{address} answers Unauthorized to a token that STS accepts"
            ));
            (finding.fix("Either the token is for another cluster, or this identity is not let in: see cluster-name and access."), Answer::Refused)
        }
        Err(error) if error.kind() == Kind::Network => {
            (unreachable(error, registry), Answer::Unknown)
        }
        Err(error) => (error.into(), Answer::Unknown),
    }
}

fn server(registry: &Registry<'_>) -> std::result::Result<Server, Finding> {
    if let Some(selection) = registry.target.context {
        let cluster = selection.cluster;
        if cluster.insecure_skip_tls_verify {
            return Err(Finding::skipped("the entry has insecure-skip-tls-verify, and doctor sends no token to an unverified server").fix(REWRITE));
        }
        let place = format!("the cluster {} ({})", cluster.name, cluster.origin);
        return of_entry(cluster).map_err(|error| error.context(place).remedy(REWRITE).into());
    }
    let unknown = |why: &str| Finding::skipped(format!("its address is not known: {why}"));
    let cluster = registry
        .description()
        .map_err(|error| unknown(&error.message()))?
        .ok_or_else(|| unknown("EKS has no such cluster"))?;
    let address =
        cluster.endpoint.as_ref().ok_or_else(|| unknown(&format!("it is {}", cluster.status)))?;
    let authority = cluster.certificate_authority_data.as_deref().map(decode).transpose()?;
    Ok(Server::new(address, Trust { authority, server_name: None }, None)?)
}

fn of_entry(cluster: &Cluster) -> Result<Server> {
    let address = cluster.server.as_ref().ok_or_else(|| Error::config("it has no server"))?;
    let authority =
        match (&cluster.certificate_authority_data, &cluster.certificate_authority) {
            (Some(data), _) => Some(decode(data)?),
            (None, Some(path)) => Some(files::read_text(path, MIB).map_err(|cause| {
                Error::config(format!("cannot read {}: {cause}", path.display()))
            })?),
            (None, None) => None,
        };
    let trust = Trust { authority, server_name: cluster.tls_server_name.clone() };
    Server::new(address, trust, cluster.proxy_url.as_deref())
}

fn decode(data: &str) -> Result<String> {
    let pem = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
    pem.map(text::decode).map_err(|_| Error::config("its certificate-authority-data is not base64"))
}

fn unreachable(error: Error, registry: &Registry<'_>) -> Finding {
    const WAY_IN: &str =
        "Connect through a VPN or from inside its VPC, or set proxy-url in the cluster's entry.";
    let message = error.message();
    if message.contains("certificate") {
        return Finding::fault(message).fix(format!(
            "The cluster's CA may have changed, or a proxy may be inspecting TLS.\n{REWRITE}"
        ));
    }
    match registry.description().ok().flatten().map(|cluster| &cluster.public_ranges[..]) {
        Some([]) => Finding::fault(format!("{message}; the cluster has only a private endpoint")).fix(WAY_IN),
        Some(ranges) if !ranges.iter().any(|range| range == EVERYWHERE) => {
            Finding::fault(format!("{message}; its public endpoint admits only {}", ranges.join(", ")))
                .fix(format!("Add this machine's public address to those ranges, or use the private endpoint.\n{WAY_IN}"))
        }
        Some(_) => Finding::fault(message).fix("Its endpoint is public. Check the network, HTTPS_PROXY and NO_PROXY."),
        None => Finding::fault(message).fix(format!("The cluster may be gone, or have only a private endpoint.\n{WAY_IN}")),
    }
}
