//! Suggests the `kubeconfig sync` or `kubeconfig add` command that updates a context's server
//! address and certificate authority.

use super::{CheckedContext, EksLookup, Finding};
use crate::auth::token::host::region_of_server;
use crate::clusters::eks::Cluster;
use crate::kubeconfig::entry_name;

/// The variables that an exec entry can lose without harm when `kubeconfig add` rewrites it. They
/// are either replaced by options or have no effect.
const DISPENSABLE_VARIABLES: [&str; 4] =
    ["AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_STS_REGIONAL_ENDPOINTS"];

/// Adds the command that updates the kubeconfig to `finding` as its fix. If no command would help,
/// adds the instructions in `manual_fix` instead.
pub fn offer(finding: Finding, lookup: &EksLookup<'_>, manual_fix: &str) -> Finding {
    let known = lookup.target.context.zip(lookup.description().ok().flatten());
    match known.and_then(|(context, cluster)| command(context, cluster, lookup)) {
        Some(command) => finding.fix("Bring the kubeconfig up to date:").paste(command),
        None => finding.fix(manual_fix),
    }
}

fn command(
    context: &CheckedContext<'_>,
    cluster: &Cluster,
    lookup: &EksLookup<'_>,
) -> Option<String> {
    let entry = context.selection.cluster;
    let address = cluster.address();
    if address.is_behind_gateway(entry) || address.corrections_for(entry).parts().is_empty() {
        return None;
    }
    if entry_name::shared(&entry.name) == cluster.arn || address.is_host_of(entry) {
        return Some(context.command(&["kubeconfig", "sync"]));
    }

    // `sync` cannot tell that this is the same cluster, so `add` is needed. But `add` writes new
    // entries, so suggest it only if nothing would be lost: a tunnel, most variables, or a proxy
    // URL with a password, which we must not print.
    let is_direct = entry.tls_server_name.is_none()
        && entry.server.as_deref().is_none_or(|server| region_of_server(server).is_some());
    let mut variables = context.selection.user.exec.iter().flat_map(|exec| &exec.env);
    let loses_nothing = variables.all(|(name, _)| DISPENSABLE_VARIABLES.contains(&name.as_str()))
        && entry.proxy_url.as_ref().is_none_or(|url| !url.contains('@'));
    // The context's name is passed as `--alias`, where a brace would begin a placeholder.
    if !is_direct || !loses_nothing || context.selection.context.name.contains('{') {
        return None;
    }
    let region = lookup.region.as_deref()?;
    let mut words = vec!["kubeconfig", "add", "--cluster-name", &cluster.name, "--region", region];
    words.extend(lookup.identity_arguments.iter().map(String::as_str));
    words.extend(entry.proxy_url.iter().flat_map(|url| ["--proxy-url", url]));
    words.extend(["--alias", &context.selection.context.name]);
    Some(context.command_without_context(&words))
}
