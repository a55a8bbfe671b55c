//! A kubeconfig may be a stranger's. Unless a person names its context, an entry may choose among
//! their own settings, but may not have us run its program or send anything to its address.

use super::{Identity, Options, network_settings, network_settings_of_a_sign_in};
use crate::error::{Cause, Result};
use crate::system::Env;
use crate::system::address::origin;

/// Variables that can only choose among the person's own settings.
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

/// The person's own environment, with only the harmless part of an entry's on top. It is the one
/// to use for proxies, certificates and programs.
pub fn safe_environment(own: &Env, entry: &Env) -> Env {
    own.with(entry.iter().filter(|(name, _)| HARMLESS_VARIABLES.iter().any(|known| name == known)))
}

/// Refuses the identity that `asked` gives, or trims it, wherever it goes beyond what `safe` alone would give. The entry's
/// `--mfa-command` must already have been taken out of `options`.
pub(super) fn restrain(options: &Options, asked: &Env, safe: &Env) -> Result<Identity> {
    let mut identity = Identity::resolve(options, asked)?;
    let options =
        Options { endpoint_url: None, eks_endpoint_url: None, ca_bundle: None, ..options.clone() };
    let own = Identity::resolve(&options, safe).ok();
    let settings = match &own {
        Some(own) => own.settings.clone(),
        None => network_settings(&Options::default(), safe)
            .or_else(|_| network_settings_of_a_sign_in(safe))?,
    };
    let refuse = |wish: String| Err(Cause::Untrusted { wish }.into());

    let mut endpoints = identity.settings.endpoints.iter();
    if let Some((_, url)) =
        endpoints.find(|(service, url)| settings.endpoints.get(service) != Some(url))
    {
        let address = url.parse().as_ref().map(origin).unwrap_or_default();
        return refuse(format!("send your credentials to {address}"));
    }
    let traits = identity.source.traits();
    let is_own = own.as_ref().is_some_and(|own| own.source == identity.source);
    // Run without one of the entry's variables, a helper might be someone else than it is for kubectl.
    let is_steered = asked.iter().any(|variable| {
        let is_ours = variable.0.as_encoded_bytes().starts_with(b"EKS_TOKEN_");
        !is_ours && !safe.iter().any(|own| own == variable)
    });
    let is_chosen = !is_own || is_steered || options.web_identity.is_some();
    if let Some(helper) = traits.program.filter(|_| is_chosen) {
        return refuse(format!("run {} in a way that it chooses", helper.words[0]));
    }
    if let Some(url) = traits.address.filter(|_| !is_own) {
        return refuse(format!("fetch credentials from {}", origin(url)));
    }

    // These only help the identity along, so it may well work without them.
    identity.settings.endpoints = settings.endpoints;
    identity.settings.ca_bundle = settings.ca_bundle;
    // The entry may have named a config file with an `mfa_process` of its own.
    let own_devices: Vec<_> = own.iter().flat_map(|own| own.devices(own.last_step())).collect();
    let session = identity.mfa_session.iter_mut().map(|session| &mut session.mfa);
    for mfa in identity.roles.iter_mut().flat_map(|role| &mut role.mfa).chain(session) {
        let own = own_devices.iter().find(|own| own.serial == mfa.serial);
        mfa.command = own.and_then(|own| own.command.clone());
    }
    Ok(identity)
}
