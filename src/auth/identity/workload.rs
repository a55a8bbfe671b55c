//! The credential sources that a platform provides to a workload: web identity token files (IRSA),
//! container credentials and EC2 instance metadata.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::Path;
use std::time::Duration;

use url::{Host, Url};

use super::profiles::Profile;
use super::setting::{Origin, Setting};
use super::settings::configured;
use super::values::{self, http_url};
use super::{Container, Instance, OidcToken, Source, WebIdentity, assume_role};
use crate::error::{Error, Result};
use crate::system::address::{is_loopback, origin};
use crate::system::files::{self, KIB};
use crate::system::secret::Secret;
use crate::system::{self, Env, text};

const MAX_TOKEN_FILE_BYTES: u64 = 64 * KIB;

const ECS_AGENT: Ipv4Addr = Ipv4Addr::new(169, 254, 170, 2);
const POD_IDENTITY_AGENT: Ipv4Addr = Ipv4Addr::new(169, 254, 170, 23);
const POD_IDENTITY_AGENT_V6: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23);
/// The instance metadata service, which has the same address on EC2 and on Azure.
pub const METADATA_SERVICE: &str = "http://169.254.169.254";
const EC2_METADATA_SERVICE_V6: &str = "http://[fd00:ec2::254]";

/// Returns the web identity that IRSA's variables or the profile's settings configure, if any. As
/// in the AWS CLI, the token file, the role and the session name are each looked up separately:
/// first in `credentials_env`, then in the profile.
pub fn web_identity(
    env: &Env,
    credentials_env: &Env,
    profile: &Profile<'_>,
) -> Result<Option<Source>> {
    const VARIABLE: &str = "AWS_WEB_IDENTITY_TOKEN_FILE";
    let (path, origin) =
        match (credentials_env.path(VARIABLE), profile.path("web_identity_token_file", env)?) {
            (Some(path), _) => (path, Origin::Variable(VARIABLE)),
            (None, Some((path, setting))) => (path, setting.origin),
            (None, None) if profile.has("web_identity_token_file") && profile.has("role_arn") => {
                return Err(profile.missing_key_error("web_identity_token_file", "role_arn"));
            }
            (None, None) => return Ok(None),
        };
    let role_arn = configured(credentials_env, &["AWS_ROLE_ARN"], profile, "role_arn")?
        .ok_or_else(|| {
            Error::config(format!("{origin} is set, but no role is"))
                .remedy("Set AWS_ROLE_ARN, or role_arn in the profile.")
        })?;
    let session_name =
        configured(credentials_env, &["AWS_ROLE_SESSION_NAME"], profile, "role_session_name")?;
    Ok(Some(Source::WebIdentity(WebIdentity {
        role_arn: values::role_arn(role_arn)?,
        session_name: assume_role::session_name(session_name)?.unwrap_or_default(),
        token: token_in_file(&path, origin)?,
        duration: None,
    })))
}

/// Returns the container credentials endpoint that the environment names, if any. EKS Pod Identity
/// and ECS task roles use one.
pub fn container(env: &Env) -> Result<Option<Source>> {
    let relative = Setting::variable(env, &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"]);
    let relative = relative.map(|setting| Setting {
        value: format!("http://{ECS_AGENT}{}", setting.value),
        ..setting
    });
    let Some(setting) =
        relative.or_else(|| Setting::variable(env, &["AWS_CONTAINER_CREDENTIALS_FULL_URI"]))
    else {
        return Ok(None);
    };
    let url = http_url(&setting)?;
    if !may_serve_container_credentials(&url) {
        let error = setting.error(format_args!(
            "names {}, which may not get the container's token over plain HTTP",
            origin(&url)
        ));
        return Err(error.remedy(format!(
            "Use HTTPS, loopback, {ECS_AGENT}, {POD_IDENTITY_AGENT} or {POD_IDENTITY_AGENT_V6}."
        )));
    }
    const FILE: &str = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
    let token = match env.path(FILE) {
        Some(path) => Some(read_token(&path, Origin::Variable(FILE))?),
        None => env.get("AWS_CONTAINER_AUTHORIZATION_TOKEN").map(Secret::new),
    };
    Ok(Some(Source::Container(Container { url, token, host_name: system::host_name() })))
}

/// Returns the EC2 instance's role as a source, or `None` if `AWS_EC2_METADATA_DISABLED` is true.
pub fn instance(env: &Env, profile: &Profile<'_>, last_resort: bool) -> Result<Option<Source>> {
    if env.is_true("AWS_EC2_METADATA_DISABLED") {
        return Ok(None);
    }
    let setting = |variable, key| configured(env, &[variable], profile, key);
    let number = |variable, key| {
        Result::Ok(
            setting(variable, key)?
                .and_then(|setting| setting.value.parse::<u32>().ok())
                .unwrap_or(1)
                .max(1),
        )
    };
    let mode =
        setting("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ec2_metadata_service_endpoint_mode")?;
    let is_v6 = mode.is_some_and(|mode| mode.value.eq_ignore_ascii_case("ipv6"));
    const ENDPOINT: &str = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
    let default_endpoint = || {
        variable_or(env, ENDPOINT, if is_v6 { EC2_METADATA_SERVICE_V6 } else { METADATA_SERVICE })
    };
    Ok(Some(Source::Instance(Instance {
        endpoint: http_url(
            &setting(ENDPOINT, "ec2_metadata_service_endpoint")?.unwrap_or_else(default_endpoint),
        )?,
        host_name: system::host_name(),
        timeout: Duration::from_secs(
            number("AWS_METADATA_SERVICE_TIMEOUT", "metadata_service_timeout")?.into(),
        ),
        attempts: number("AWS_METADATA_SERVICE_NUM_ATTEMPTS", "metadata_service_num_attempts")?,
        last_resort,
    })))
}

/// Whether `url` is one that the AWS SDKs allow as a container credentials endpoint.
fn may_serve_container_credentials(url: &Url) -> bool {
    is_confidential(url) || is_aws_agent(url)
}

fn is_aws_agent(url: &Url) -> bool {
    matches!(
        url.host(),
        Some(Host::Ipv4(ECS_AGENT | POD_IDENTITY_AGENT) | Host::Ipv6(POD_IDENTITY_AGENT_V6))
    )
}

impl Container {
    /// Whether the endpoint is the ECS agent or the EKS Pod Identity agent. Those always return the
    /// same role to a workload, while any other server may return a different role each time.
    pub(super) fn is_aws_agent(&self) -> bool {
        is_aws_agent(&self.url)
    }
}

/// Whether a request to `url` is safe from eavesdroppers on the network.
pub fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || is_loopback(url)
}

pub fn variable_or(env: &Env, name: &'static str, default: &str) -> Setting<'static> {
    Setting { value: env.get(name).unwrap_or(default).into(), origin: Origin::Variable(name) }
}

pub fn token_in_file(path: &Path, origin: Origin<'_>) -> Result<OidcToken> {
    Ok(OidcToken::Provided { token: read_token(path, origin)?, origin: path.display().to_string() })
}

pub fn read_token(path: &Path, origin: Origin<'_>) -> Result<Secret> {
    // Every JWT begins with "eyJ". If a token was passed in place of a file name, the usual error
    // message below would reveal it.
    if path.as_os_str().as_encoded_bytes().starts_with(b"eyJ") && !path.exists() {
        return Err(Error::config(format!("{origin} holds a token, not the name of a file"))
            .remedy("Save the token to a file, and name that."));
    }
    let unusable = |cause: &dyn std::fmt::Display| {
        Error::config(format!("cannot use the token file {} ({origin}): {cause}", path.display()))
            .remedy("Check that the token is mounted there, and that this user can read it.")
    };
    let contents =
        files::read_text(path, MAX_TOKEN_FILE_BYTES).map_err(|cause| unusable(&cause))?;
    Some(text::unquote(&contents))
        .filter(|token| !token.is_empty())
        .map(Secret::new)
        .ok_or_else(|| unusable(&"it is empty"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_goes_only_to_the_agents_and_loopback() {
        for (url, want) in [
            ("http://169.254.170.2/v2/credentials/id", true),
            ("http://169.254.170.23/v1/credentials", true),
            ("http://[fd00:ec2::23]/v1/credentials", true),
            ("http://127.9.9.9:8080/", true),
            ("http://[::1]/", true),
            ("http://localhost/", true),
            ("https://creds.example.com/", true),
            ("http://creds.example.com/", false),
            ("http://localhost.example.com/", false),
            ("http://169.254.169.254/", false),
            ("http://169.254.170.24/", false),
            ("http://169.254.170.2@example.com/", false),
            ("http://[fd00:ec2::24]/", false),
            ("http://10.0.0.1/", false),
        ] {
            assert_eq!(may_serve_container_credentials(&url.parse().unwrap()), want, "{url}");
        }
    }

    #[test]
    fn only_the_agents_at_the_addresses_of_aws_are_not_asked_on_every_call() {
        for (url, is_asked) in [
            ("http://169.254.170.2/v2/credentials/id", false),
            ("http://169.254.170.23/v1/credentials", false),
            ("http://[fd00:ec2::23]/v1/credentials", false),
            ("http://127.0.0.1:9911/", true),
            ("https://creds.example.com/", true),
        ] {
            let env = Env::default().with([("AWS_CONTAINER_CREDENTIALS_FULL_URI", url)]);
            let source = container(&env).unwrap().unwrap();
            assert_eq!(source.traits().is_asked_every_time, is_asked, "{url}");
        }
    }

    #[test]
    fn the_default_addresses_are_the_platforms_own() {
        let env = |pairs: &[(&str, &str)]| Env::default().with(pairs.iter().copied());
        let described = |source: Result<Option<Source>>| source.unwrap().unwrap().to_string();
        let profile = Profile::default();
        assert_eq!(
            described(instance(&env(&[]), &profile, true)),
            "instance role from http://169.254.169.254"
        );
        let v6 = env(&[("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "IPv6")]);
        assert_eq!(
            described(instance(&v6, &profile, true)),
            "instance role from http://[fd00:ec2::254]"
        );
        let ecs = env(&[
            ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2/id"),
            ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://[::1]"),
        ]);
        assert_eq!(described(container(&ecs)), "container credentials from http://169.254.170.2");
    }
}
