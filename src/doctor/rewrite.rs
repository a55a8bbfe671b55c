//! The command that brings a context's address and certificate authority up to date.

use super::{CheckedContext, EksLookup, Finding};
use crate::auth::token::host::region_of_server;
use crate::clusters::eks::Cluster;

/// An entry's variables that the options of `kubeconfig add` replace, or that have no effect.
const CARRIED_OVER: [&str; 4] =
    ["AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_STS_REGIONAL_ENDPOINTS"];

/// Gives `finding` that command as its fix, or `by_hand` if no command would help.
pub fn offer(finding: Finding, lookup: &EksLookup<'_>, by_hand: &str) -> Finding {
    let known = lookup.target.context.zip(lookup.description().ok().flatten());
    match known.and_then(|(context, cluster)| command(context, cluster, lookup)) {
        Some(command) => finding.fix("Bring the kubeconfig up to date:").paste(command),
        None => finding.fix(by_hand),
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
    if entry.name == cluster.arn || address.is_host_of(entry) {
        return Some(context.command(&["kubeconfig", "sync"]));
    }

    // `sync` cannot know that this is the same cluster, so it takes `add`. That writes new entries,
    // which would lack a tunnel, most variables, and a proxy whose password we must not print.
    let is_direct = entry.tls_server_name.is_none()
        && entry.server.as_deref().is_none_or(|server| region_of_server(server).is_some());
    let mut variables = context.selection.user.exec.iter().flat_map(|exec| &exec.env);
    let is_carried_over = variables.all(|(name, _)| CARRIED_OVER.contains(&name.as_str()))
        && entry.proxy_url.as_ref().is_none_or(|url| !url.contains('@'));
    // In an alias, a brace would begin a placeholder.
    if !is_direct || !is_carried_over || context.selection.context.name.contains('{') {
        return None;
    }
    let region = lookup.region.as_deref()?;
    let mut words = vec!["kubeconfig", "add", "--cluster-name", &cluster.name, "--region", region];
    words.extend(lookup.identity_arguments.iter().map(String::as_str));
    words.extend(entry.proxy_url.iter().flat_map(|url| ["--proxy-url", url]));
    words.extend(["--alias", &context.selection.context.name]);
    Some(context.command_on_file(&words))
}
