//! The identity options, however they were spelled on the command line.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::net::settings::Service;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub region: Option<String>,
    pub profile: Option<String>,
    pub role_arns: Vec<String>,
    pub session_name: Option<String>,
    pub forward_session_name: bool,
    pub external_id: Option<String>,
    pub duration: Option<u32>,
    pub source_identity: Option<String>,
    /// Each as `KEY=VALUE`.
    pub tags: Vec<String>,
    pub transitive_tags: Vec<String>,
    pub mfa_serial: Option<String>,
    pub mfa_command: Option<String>,
    pub web_identity: Option<WebIdentityOption>,
    pub audience: Option<String>,
    pub ca_bundle: Option<PathBuf>,
    /// The AWS CLI's `--endpoint-url`, with the service that the command is about.
    pub endpoint_url: Option<(Service, String)>,
    /// The API server's region, for when nothing else names one.
    pub server_region: Option<String>,
}

impl Options {
    /// The arguments of `get` that give this identity.
    pub fn to_arguments(&self) -> Vec<String> {
        let Self {
            region,
            profile,
            role_arns,
            session_name,
            forward_session_name,
            external_id,
            duration,
            source_identity,
            tags,
            transitive_tags,
            mfa_serial,
            mfa_command,
            web_identity,
            audience,
            ca_bundle,
            endpoint_url,
            server_region: _,
        } = self;
        let mut arguments = Vec::new();
        let mut add = |flag: &str, values: &[String]| {
            for value in values {
                // Apart, a value that begins with a dash would be read as a flag.
                match value.starts_with('-') {
                    true => arguments.push(format!("{flag}={value}")),
                    false => arguments.extend([flag.to_owned(), value.clone()]),
                }
            }
        };
        add("--profile", profile.as_slice());
        add("--region", region.as_slice());
        add("--web-identity", web_identity.as_ref().map(ToString::to_string).as_slice());
        add("--audience", audience.as_slice());
        add("--role-arn", role_arns);
        add("--session-name", session_name.as_slice());
        add("--external-id", external_id.as_slice());
        add("--duration", duration.map(|seconds| seconds.to_string()).as_slice());
        add("--source-identity", source_identity.as_slice());
        add("--tag", tags);
        add("--transitive-tag", transitive_tags);
        add("--mfa-serial", mfa_serial.as_slice());
        add("--mfa-command", mfa_command.as_slice());
        add("--ca-bundle", ca_bundle.as_ref().map(|path| path.display().to_string()).as_slice());
        if let Some((Service::Sts, url)) = endpoint_url {
            add("--endpoint-url", std::slice::from_ref(url));
        }
        arguments.extend(forward_session_name.then(|| "--forward-session-name".into()));
        arguments
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WebIdentityOption {
    Github,
    Azure,
    AzureMsi,
    File(String),
    Variable(String),
}

impl FromStr for WebIdentityOption {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.split_once(':').filter(|(_, rest)| !rest.is_empty())) {
            ("github", _) => Ok(Self::Github),
            ("azure", _) => Ok(Self::Azure),
            ("azure-msi", _) => Ok(Self::AzureMsi),
            (_, Some(("file", path))) => Ok(Self::File(path.into())),
            // `env:$NAME` in a shell puts the token itself here, and it must go no further.
            (_, Some(("env", name))) if !name.contains('.') => Ok(Self::Variable(name.into())),
            _ => Err("--web-identity takes github, azure, azure-msi, file:PATH or env:NAME"),
        }
    }
}

impl fmt::Display for WebIdentityOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Github => f.write_str("github"),
            Self::Azure => f.write_str("azure"),
            Self::AzureMsi => f.write_str("azure-msi"),
            Self::File(path) => write!(f, "file:{path}"),
            Self::Variable(name) => write!(f, "env:{name}"),
        }
    }
}
