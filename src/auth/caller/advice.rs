//! The remedies that depend on who the caller is, above all the `login` command to run.

use super::Caller;
use crate::auth::identity::{
    Identity, KeysOrigin, OidcToken, Options, Portal, SignIn, Source, WebIdentity,
};
use crate::error::{Advice, Cause, Error, Kind};
use crate::system::secret::is_secret_variable;
use crate::system::shell;

/// The variables that steer any identity, have no flag, and hold no secret.
const STEERING: [&str; 11] = [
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

/// `AWS_PROFILE` loses to an identity in the environment, and says nothing when it does.
pub struct HiddenProfile {
    pub variable: &'static str,
    pub name: String,
    /// What the profile would give.
    pub meant: Identity,
}

impl Caller {
    /// Tells a caller that needs a person which command that person should run.
    pub fn with_advice(&self, error: Error, identity: &Identity) -> Error {
        if error.kind() != Kind::Login {
            return self.with_explicit_command(error);
        }
        match (&*error.cause, identity.source.traits().sign_in) {
            (Cause::SignInEnded { .. }, Some(SignIn::Console(console))) => {
                let words = ["aws", "login", "--profile", &console.profile];
                error.remedy(Advice::command("Run:", shell::command_line(&[], &words)))
            }
            _ => error.remedy(self.login_line(identity)),
        }
    }

    pub(super) fn with_explicit_command(&self, error: Error) -> Error {
        match (&*error.cause, &self.untrusted) {
            (Cause::Untrusted { .. }, Some(entry)) => error.remedy(Advice::command(
                "If you trust this kubeconfig, run:",
                &entry.explicit_command,
            )),
            _ => error,
        }
    }

    pub fn hidden_profile(&self, identity: &Identity) -> Option<HiddenProfile> {
        let name = identity.profile.clone()?;
        let variable = variable_that_names(&identity.source)?;
        let options = Options { profile: Some(name.clone()), ..self.options.clone() };
        let meant = Identity::resolve(&options, self.identity_env()).ok()?;
        let is_the_machines = matches!(meant.source, Source::Container(_) | Source::Instance(_));
        let has_own_identity = !is_the_machines || meant.roles.len() > identity.roles.len();
        let is_hidden = has_own_identity && meant.key() != identity.key();
        is_hidden.then_some(HiddenProfile { variable, name, meant })
    }

    pub fn portal_login_line(&self, portal: &Portal) -> Advice {
        let Options { sso_session, sso_start_url, sso_region, .. } = self.options.clone();
        let naming = match (self.options.names_identity_center(), &portal.session) {
            (true, _) => Options { sso_session, sso_start_url, sso_region, ..Options::default() },
            (false, Some(name)) => {
                Options { sso_session: Some(name.clone()), ..Options::default() }
            }
            (false, None) => Options {
                sso_start_url: Some(portal.start_url.clone()),
                sso_region: Some(portal.region.clone()),
                ..Options::default()
            },
        };
        let words = [vec!["eks-token".into(), "login".into()], naming.to_arguments()].concat();
        Advice::command("Run:", shell::command_line(&[], &words))
    }

    /// It is run in a shell that lacks the kubeconfig's `env`, so all that chose the identity has
    /// to be in the line. Only known names are repeated, since any other may hold a secret.
    fn login_line(&self, identity: &Identity) -> Advice {
        let Self { options, cache, .. } = self;
        // `--profile` would switch such a source off, where `AWS_PROFILE` does not.
        let is_from_environment =
            options.profile.is_none() && variable_that_names(&identity.source).is_some();
        let names = STEERING.iter().chain(identity.source.traits().variables);
        let names = names.chain(is_from_environment.then_some(&"AWS_PROFILE"));
        let mut variables: Vec<_> = names
            .filter_map(|&name| Some((name, self.identity_env().raw(name)?.to_str()?)))
            .filter(|(name, value)| !is_secret_variable(name, value))
            .collect();
        variables.sort_unstable();

        let needs_a_code = identity.devices(identity.last_step()).next().is_some();
        let mut repeated = Options {
            profile: identity.profile.clone().filter(|_| !is_from_environment),
            region: identity.region.clone(),
            // It may hold a secret, and does not change the identity.
            mfa_command: None,
            sign_in: None,
            ..options.clone()
        };
        // One sign-in serves every region and role, so they should all be told the same command.
        if !needs_a_code {
            repeated.region = None;
            if repeated.names_identity_center() {
                let Options { sso_session, sso_start_url, sso_region, ca_bundle, .. } = repeated;
                repeated = Options {
                    sso_session,
                    sso_start_url,
                    sso_region,
                    ca_bundle,
                    ..Options::default()
                };
            }
        }
        let mut words = vec!["eks-token".to_owned(), "login".to_owned()];
        words.extend(repeated.to_arguments());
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

/// The variable that would override a profile with this source.
fn variable_that_names(source: &Source) -> Option<&'static str> {
    match source {
        Source::AccessKeys(_, KeysOrigin::Environment) => Some("AWS_ACCESS_KEY_ID"),
        Source::WebIdentity(WebIdentity { token: OidcToken::AtHand { .. }, .. }) => {
            Some("AWS_WEB_IDENTITY_TOKEN_FILE")
        }
        _ => None,
    }
}
