//! The settings of one `setup` run. They come from command-line options, a team's file or the
//! previous run.

use serde::{Deserialize, Serialize};

/// Each field holds the command-line option of the same name. An empty text turns off a setting of
/// an earlier run. This struct is part of the stored format of `setup.json`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Choices {
    pub start_url: Option<String>,
    pub sso_region: Option<String>,
    pub region: Vec<String>,
    pub account: Vec<String>,
    pub role_name: Vec<String>,
    pub alias: Option<String>,
    pub current_context: Option<String>,
    pub write_profiles: Option<bool>,

    // The remaining options are specific to one user or one machine, so a team's file cannot set
    // them.
    pub from: Option<String>,
    pub sso_session: Option<String>,
    pub sign_in: Option<String>,
    pub keyring: Option<bool>,
    pub cache_dir: Option<String>,
    pub ca_bundle: Option<String>,
    pub kubeconfig: Option<String>,
    pub absolute: bool,
}

impl Choices {
    /// Returns these choices, with every unset field taken from `other`.
    pub fn or(self, other: Self) -> Self {
        let list = |own: Vec<String>, other| if own.is_empty() { other } else { own };
        Self {
            start_url: self.start_url.or(other.start_url),
            sso_region: self.sso_region.or(other.sso_region),
            region: list(self.region, other.region),
            account: list(self.account, other.account),
            role_name: list(self.role_name, other.role_name),
            alias: self.alias.or(other.alias),
            current_context: self.current_context.or(other.current_context),
            write_profiles: self.write_profiles.or(other.write_profiles),
            from: self.from.or(other.from),
            sso_session: self.sso_session.or(other.sso_session),
            sign_in: self.sign_in.or(other.sign_in),
            keyring: self.keyring.or(other.keyring),
            cache_dir: self.cache_dir.or(other.cache_dir),
            ca_bundle: self.ca_bundle.or(other.ca_bundle),
            kubeconfig: self.kubeconfig.or(other.kubeconfig),
            absolute: self.absolute || other.absolute,
        }
    }

    pub fn names_a_portal(&self) -> bool {
        self.start_url.is_some() || self.sso_session.is_some()
    }

    pub fn has_a_filter(&self) -> bool {
        !(self.account.is_empty() && self.role_name.is_empty() && self.region.is_empty())
    }

    pub fn without_filters(self) -> Self {
        Self { account: Vec::new(), role_name: Vec::new(), region: Vec::new(), ..self }
    }

    /// Returns the settings that stay until they are changed, even if the source is named again.
    pub fn settings(self) -> Self {
        let Self {
            alias, write_profiles, sign_in, keyring, cache_dir, ca_bundle, absolute, ..
        } = self;
        Self {
            alias,
            write_profiles,
            sign_in,
            keyring,
            cache_dir,
            ca_bundle,
            absolute,
            ..Self::default()
        }
    }
}
