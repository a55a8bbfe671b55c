//! Limits what an exec entry from an untrusted kubeconfig can do.
//!
//! Unless the user names its context explicitly, such an entry may select among the user's own
//! settings, but may not make us run a program or send a request to an address of its choosing.

use super::{Identity, Options, network_settings, network_settings_without_profile};
use crate::error::{Cause, Result};
use crate::system::Env;
use crate::system::address::origin;

/// Variables that an untrusted entry may set, because they only select among the user's own
/// settings.
const HARMLESS_VARIABLES: [&str; 10] = [
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_STS_REGIONAL_ENDPOINTS",
    "AWS_DEFAULT_OUTPUT",
    "AWS_USE_FIPS_ENDPOINT",
    "AWS_USE_DUALSTACK_ENDPOINT",
    "EKS_TOKEN_KEYRING",
    "EKS_TOKEN_SIGN_IN",
];

/// Returns the user's own environment, with only the harmless variables of the kubeconfig entry
/// added. Use this environment for proxies, certificates and child processes.
pub fn safe_environment(own: &Env, entry: &Env) -> Env {
    own.with(entry.iter().filter(|(name, _)| HARMLESS_VARIABLES.iter().any(|known| name == known)))
}

/// Resolves the identity of an untrusted entry in `entry_env`, and compares it with the one that
/// `safe_env` alone produces. An endpoint, program or credential URL that the entry chose is an
/// error. Its CA bundle and MFA commands are replaced with the user's own.
///
/// The caller must already have removed the entry's `--mfa-command` from `options`.
pub(super) fn resolve(options: &Options, entry_env: &Env, safe_env: &Env) -> Result<Identity> {
    let mut identity = Identity::resolve(options, entry_env)?;
    let options =
        Options { endpoint_url: None, eks_endpoint_url: None, ca_bundle: None, ..options.clone() };
    let own = Identity::resolve(&options, safe_env).ok();
    let settings = match &own {
        Some(own) => own.settings.clone(),
        None => network_settings(&Options::default(), safe_env)
            .or_else(|_| network_settings_without_profile(safe_env))?,
    };
    let refuse = |requested: String| Err(Cause::Untrusted { requested }.into());

    let mut endpoints = identity.settings.endpoints.iter();
    if let Some((_, url)) =
        endpoints.find(|(service, url)| settings.endpoints.get(service) != Some(url))
    {
        let address = url.parse().as_ref().map(origin).unwrap_or_default();
        return refuse(format!("send your credentials to {address}"));
    }
    let traits = identity.source.traits();
    let is_own_source = own.as_ref().is_some_and(|own| own.source == identity.source);
    // We run a credential helper in the safe environment. If that lacks one of the entry's
    // variables, the helper might return a different identity than it does for kubectl.
    let has_dropped_variables = entry_env.iter().any(|variable| {
        let is_eks_token_variable = variable.0.as_encoded_bytes().starts_with(b"EKS_TOKEN_");
        !is_eks_token_variable && !safe_env.iter().any(|own| own == variable)
    });
    let is_chosen_by_entry =
        !is_own_source || has_dropped_variables || options.web_identity.is_some();
    if let Some(helper) = traits.program.filter(|_| is_chosen_by_entry) {
        return refuse(format!("run {} in a way that it chooses", helper.words[0]));
    }
    if let Some(url) = traits.address.filter(|_| !is_own_source) {
        return refuse(format!("fetch credentials from {}", origin(url)));
    }

    // These settings only affect how AWS is reached, so the identity may well work with the user's
    // own. They are replaced rather than refused.
    identity.settings.endpoints = settings.endpoints;
    identity.settings.ca_bundle = settings.ca_bundle;
    // The entry may have named a config file with its own `mfa_process`, so keep only the MFA
    // commands that the user's own settings have for the same devices.
    let own_devices: Vec<_> = own.iter().flat_map(|own| own.devices(own.last_step())).collect();
    let session = identity.mfa_session.iter_mut().map(|session| &mut session.mfa);
    for mfa in identity.roles.iter_mut().flat_map(|role| &mut role.mfa).chain(session) {
        let own = own_devices.iter().find(|own| own.serial == mfa.serial);
        mfa.command = own.and_then(|own| own.command.clone());
    }
    Ok(identity)
}
