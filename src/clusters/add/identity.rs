//! Works out the identity options and environment variables that are written into an added entry.

use crate::auth::identity::{Identity, KeysOrigin, Options, Source};
use crate::auth::sources::sts;
use crate::clusters::entry_template::{PinnedIdentity, absolute};
use crate::error::{Error, Refusal, Result};
use crate::system::{Env, System};

/// Returns the options and variables that select the `resolved` identity from any folder and in any
/// shell. The profile is named explicitly, unless that would change the identity.
pub fn pinned(options: &Options, resolved: &Identity, env: &Env) -> Result<PinnedIdentity> {
    let needs_profile = options.web_identity.is_none() && !options.names_identity_center();
    let profile = resolved.profile.clone().or(needs_profile.then(|| "default".into()));
    let named = Options { profile, ..options.clone() };
    let is_same = Identity::resolve(&named, env)
        .is_ok_and(|other| (&other.source, &other.roles) == (&resolved.source, &resolved.roles));

    let mut options = if is_same { named } else { options.clone() };
    options.region = None;
    options.ca_bundle = options.ca_bundle.map(|path| absolute(env.expand_path(&path)));
    options.web_identity = options.web_identity.map(|source| source.with_absolute_paths(env));
    Ok(PinnedIdentity { env: resolved.pinned_variables(&options, env)?, options })
}

pub fn warn_of_environment_keys(identity: &Options, system: &System) {
    let source = Identity::resolve(identity, &system.env).map(|resolved| resolved.source);
    if let Ok(Source::AccessKeys(_, KeysOrigin::Environment)) = source {
        system.log.warn(format_args!(
            "the identity came from AWS_ACCESS_KEY_ID, and keys are never written, so the context \
             will act as whoever the environment names when it is used. Pass --profile to fix its identity"
        ));
    }
}

/// Adds advice to an error from EKS, based on the reason for the refusal and the source of the
/// credentials.
pub fn explain(error: Error, source: &Source) -> Error {
    match error.refusal() {
        Some(Refusal::Denied) => error
            .remedy("Allow this identity eks:DescribeCluster, and for --all eks:ListClusters too."),
        _ => sts::explain(error, source),
    }
}
