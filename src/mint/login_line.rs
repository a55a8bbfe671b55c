//! The `eks-token login` line whose session the failed caller will find.
//!
//! It is run in a shell that lacks the kubeconfig's `env`, so all that went
//! into the cache key from the environment has to be in the line.

use super::Caller;
use crate::error::{Error, Kind};
use crate::plan::{KeysOrigin, OidcToken, Options, Plan, Source, WebIdentity};
use crate::system::{Env, shell};

/// The variables, by their beginnings, that steer any plan and have no flag.
const STEERING: [&str; 6] = [
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_LOGIN_CACHE_DIRECTORY",
    "AWS_ENDPOINT_URL",
    "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
    "AWS_USE_",
];

/// Gives the line to an error that asks for a login, and does not say how.
pub fn with_login_line(error: Error, caller: &Caller, plan: &Plan) -> Error {
    let needs_it = error.kind == Kind::Login && error.remedy.is_none();
    if needs_it { error.remedy(remedy(caller, plan)) } else { error }
}

fn remedy(caller: &Caller, plan: &Plan) -> String {
    let Caller { system, options, cache, .. } = caller;
    // `--profile` would switch such a source off, where `AWS_PROFILE` does not.
    let is_from_environment = options.profile.is_none()
        && matches!(
            plan.source,
            Source::Keys(_, KeysOrigin::Environment)
                | Source::WebIdentity(WebIdentity { token: OidcToken::AtHand { .. }, .. })
        );
    let needs_every_variable =
        is_from_environment || matches!(plan.source, Source::Helper(_) | Source::Container(_));

    let variables = system.env.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
    let mut variables: Vec<_> = variables
        .filter(|(name, _)| {
            name.starts_with("AWS_")
                && (needs_every_variable || STEERING.iter().any(|known| name.starts_with(known)))
        })
        .filter(|(name, value)| {
            !Env::is_secret(name)
                && *name != "AWS_ACCESS_KEY_ID"
                && !(value.contains("://") && value.contains('@'))
        })
        .collect();
    variables.sort_unstable();

    let profile = if is_from_environment { None } else { plan.profile.clone() };
    // An MFA command may hold a secret, and is not in the key.
    let identity =
        Options { profile, region: plan.region.clone(), mfa_command: None, ..options.clone() };
    let mut words = vec!["eks-token".to_owned(), "login".to_owned()];
    words.extend(identity.to_arguments());
    words.extend(cache.to_arguments());

    let condition = match plan.source {
        Source::Keys(_, KeysOrigin::Environment) => {
            ", with the same AWS_ACCESS_KEY_ID and its secrets set"
        }
        _ => "",
    };
    format!("Run{condition}: {}", shell::command_line(&variables, &words))
}
