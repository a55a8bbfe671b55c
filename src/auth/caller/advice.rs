//! Adds advice to errors when the advice depends on the caller's options and environment. Most of
//! it is about building the `login` command that the user should run.

use super::Caller;
use crate::auth::cache::{Cache, Delivery};
use crate::auth::identity::{
    Digest, Identity, KeysOrigin, OidcToken, Options, Portal, SignIn, Source, WebIdentity,
    named_portal,
};
use crate::error::{Advice, Cause, Error, Kind};
use crate::system::clock::format_span;
use crate::system::secret::is_secret_variable;
use crate::system::{parent, shell, terminal};

/// Environment variables that can affect any identity, have no equivalent flag, and hold no secret.
/// A suggested `login` command repeats those that are set.
const IDENTITY_VARIABLES: [&str; 11] = [
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_LOGIN_CACHE_DIRECTORY",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_SIGNIN",
    "AWS_ENDPOINT_URL_SSO",
    "AWS_ENDPOINT_URL_SSO_OIDC",
    "AWS_ENDPOINT_URL_STS",
    "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
    "AWS_USE_DUALSTACK_ENDPOINT",
    "AWS_USE_FIPS_ENDPOINT",
];

/// A profile that `AWS_PROFILE` names, but that is silently overridden by credentials in the
/// environment.
pub struct HiddenProfile {
    /// The environment variable that overrides the profile, such as `AWS_ACCESS_KEY_ID`.
    pub variable: &'static str,
    /// The name of the profile.
    pub name: String,
    /// The identity that the profile would resolve to if it were not overridden.
    pub meant: Identity,
}

impl Caller {
    /// Adds the command that fixes `error`, if there is one. When the user has to sign in or enter
    /// an MFA code, that is the `login` command for `identity`.
    pub fn with_advice(&self, error: Error, identity: &Identity) -> Error {
        if error.kind() != Kind::Login {
            return self.with_explicit_command(error);
        }
        match (&*error.cause, identity.source.traits().sign_in) {
            (Cause::SignInEnded { .. }, Some(SignIn::Console(console))) => {
                let words = ["aws", "login", "--profile", &console.profile];
                error.remedy(Advice::command("Run:", shell::command_line(&[], &words)))
            }
            _ => error.remedy(self.login_advice(identity)),
        }
    }

    /// If `error` refuses something that an untrusted kubeconfig asks for, adds the command with
    /// which the user can allow it.
    pub(super) fn with_explicit_command(&self, error: Error) -> Error {
        match (&*error.cause, &self.untrusted) {
            (Cause::Untrusted { .. }, Some(entry)) => error.remedy(Advice::command(
                "If you trust this kubeconfig, run:",
                &entry.explicit_command,
            )),
            _ => error,
        }
    }

    /// Warns at a terminal if the tool that wrote a profile's temporary keys noted an expiry that
    /// has passed. The cluster would answer only with a bare 401. kubectl then runs eks-token
    /// several times, so each parent process is told once.
    pub(super) fn warn_if_keys_seem_expired(&self, identity: &Identity) {
        let Self { system, cache, .. } = self;
        let Source::AccessKeys(keys, KeysOrigin::Profile { name, noted_expiry: Some(end) }) =
            &identity.source
        else {
            return;
        };
        let age = system.clock.now() - end;
        if age < 0 || keys.session_token.is_none() || !terminal::stderr_is_terminal() {
            return;
        }
        let mut warning = Digest::builder("warning of expired keys");
        warning.add_optional(parent::id(&system.env).map(u32::to_be_bytes)).add(end.to_be_bytes());
        if Cache::open_unencrypted(system, cache).note_delivery(warning.finish()) == Delivery::First
        {
            system.log.warn(format_args!(
                "the keys of the profile {name} seem to have expired {} ago. Sign in again with the tool that wrote them.",
                format_span(age)
            ));
        }
    }

    /// Returns the profile that `AWS_PROFILE` names, if credentials in the environment override it
    /// and it would resolve to a different identity.
    pub fn hidden_profile(&self, identity: &Identity) -> Option<HiddenProfile> {
        let name = identity.profile.clone()?;
        let variable = overriding_variable(&identity.source)?;
        let options = Options { profile: Some(name.clone()), ..self.options.clone() };
        let meant = Identity::resolve(&options, self.identity_env()).ok()?;
        // A profile that only falls through to the container's or the instance's credentials does
        // not define an identity of its own.
        let uses_machine_credentials =
            matches!(meant.source, Source::Container(_) | Source::Instance(_));
        let has_own_identity =
            !uses_machine_credentials || meant.roles.len() > identity.roles.len();
        let is_hidden = has_own_identity && meant.key() != identity.key();
        is_hidden.then_some(HiddenProfile { variable, name, meant })
    }

    /// Returns advice to run the `login` command that signs in to `portal`.
    pub fn portal_login_advice(&self, portal: &Portal) -> Advice {
        let portal_options = match (self.options.names_identity_center(), &portal.session) {
            (true, _) => self.shortest_options_for(portal),
            (false, Some(name)) => {
                Options { sso_session: Some(name.clone()), ..Options::default() }
            }
            (false, None) => Options {
                sso_start_url: Some(portal.start_url.clone()),
                sso_region: Some(portal.region.clone()),
                ..Options::default()
            },
        };
        let words =
            [vec!["eks-token".into(), "login".into()], portal_options.to_arguments()].concat();
        Advice::command("Run:", shell::command_line(&[], &words))
    }

    /// Returns the `--sso-…` options that select `portal`, which this caller's own options name.
    /// The sign-in's name is enough if it leads to the same portal. A short command matters,
    /// because a full-screen client such as k9s shows it on top of its own screen.
    fn shortest_options_for(&self, portal: &Portal) -> Options {
        let Options { sso_session, sso_start_url, sso_region, .. } = self.options.clone();
        let by_name = Options { sso_session: portal.session.clone(), ..Options::default() };
        let is_enough = by_name.names_identity_center()
            && named_portal(&by_name, self.identity_env())
                .is_ok_and(|it| it.as_ref() == Some(portal));
        match is_enough {
            true => by_name,
            false => Options { sso_session, sso_start_url, sso_region, ..Options::default() },
        }
    }

    /// Returns advice to run the `login` command for `identity`.
    ///
    /// The user will run the command in a shell that lacks the `env` of the kubeconfig's exec
    /// entry, so the command must include every option and variable that chose the identity. Only
    /// known variables are included, because any other might hold a secret.
    fn login_advice(&self, identity: &Identity) -> Advice {
        let Self { options, cache, .. } = self;
        // `--profile` overrides credentials in the environment, but `AWS_PROFILE` does not. If the
        // credentials come from the environment, the profile must therefore be passed as a
        // variable.
        let is_from_environment =
            options.profile.is_none() && overriding_variable(&identity.source).is_some();
        let names = IDENTITY_VARIABLES.iter().chain(identity.source.traits().variables);
        let names = names.chain(is_from_environment.then_some(&"AWS_PROFILE"));
        let mut variables: Vec<_> = names
            .filter_map(|&name| Some((name, self.identity_env().raw(name)?.to_str()?)))
            .filter(|(name, value)| !is_secret_variable(name, value))
            .collect();
        variables.sort_unstable();

        let needs_mfa_code = identity.devices(identity.last_step()).next().is_some();
        let mut login_options = Options {
            profile: identity.profile.clone().filter(|_| !is_from_environment),
            region: identity.region.clone(),
            // The MFA command may contain a secret, and it does not affect which identity is used.
            mfa_command: None,
            sign_in: None,
            ..options.clone()
        };
        // One sign-in serves every region and role. Leave those options out, so that all contexts
        // which share the sign-in suggest the same command.
        if !needs_mfa_code {
            login_options.region = None;
            if let (true, Source::Sso(sso)) = (options.names_identity_center(), &identity.source) {
                let ca_bundle = login_options.ca_bundle;
                login_options = Options { ca_bundle, ..self.shortest_options_for(&sso.portal) };
            }
        }
        let mut words = vec!["eks-token".to_owned(), "login".to_owned()];
        words.extend(login_options.to_arguments());
        words.extend(cache.to_arguments());

        let condition = match identity.source {
            Source::AccessKeys(_, KeysOrigin::Environment) => {
                ", with the same AWS_ACCESS_KEY_ID and its secrets set"
            }
            _ => "",
        };
        Advice::command(format!("Run{condition}:"), shell::command_line(&variables, &words))
    }
}

/// If `source` is one that overrides `AWS_PROFILE`, returns the environment variable that selects
/// it.
fn overriding_variable(source: &Source) -> Option<&'static str> {
    match source {
        Source::AccessKeys(_, KeysOrigin::Environment) => Some("AWS_ACCESS_KEY_ID"),
        Source::WebIdentity(WebIdentity { token: OidcToken::Provided { .. }, .. }) => {
            Some("AWS_WEB_IDENTITY_TOKEN_FILE")
        }
        _ => None,
    }
}
