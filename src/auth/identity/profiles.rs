//! Loads the AWS config and credentials files, and looks up profiles and other named sections in
//! them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Options;
use super::ini::{Ini, Section, name_after, plain};
use super::setting::Setting;
use crate::error::{Error, Result};
use crate::system::files::{self, MIB};
use crate::system::{Env, suggestion, text};

const MAX_FILE_BYTES: u64 = 16 * MIB;

pub struct Profiles {
    config: Ini,
    credentials: Ini,
    /// The error from a file that could not be read. It is reported only when a profile is needed,
    /// because access keys in the environment work without one.
    unreadable: Option<Error>,
}

/// A section of the config file. For a profile, this includes the section of the same name in the
/// credentials file.
#[derive(Default)]
pub struct Profile<'a> {
    pub name: String,
    pub config: Section<'a>,
    pub credentials: Section<'a>,
}

impl Profiles {
    pub fn load(env: &Env) -> Result<Self> {
        let mut unreadable = None;
        let mut load = |variable, name| {
            let path = env.path(variable).or_else(|| Some(env.home()?.join(".aws").join(name)));
            read_ini(path.unwrap_or_default(), &mut unreadable)
        };
        let config = load("AWS_CONFIG_FILE", "config")?;
        let credentials = load("AWS_SHARED_CREDENTIALS_FILE", "credentials")?;
        Ok(Self { config, credentials, unreadable })
    }

    pub(super) fn none() -> Self {
        let empty = || Ini::new(PathBuf::new(), String::new());
        Self { config: empty(), credentials: empty(), unreadable: None }
    }

    /// Returns the profile to use, and whether an option or a variable named it. A named profile
    /// must exist, but the implicit `default` profile need not. If the options specify a whole
    /// identity, errors are ignored and only the profile's region and network settings are kept.
    pub(super) fn select(&self, options: &Options, env: &Env) -> Result<(Profile<'_>, bool)> {
        let selected = self.select_strictly(options, env);
        match options.specifies_whole_identity() {
            true => Ok((selected.unwrap_or_default().0.without_identity(), false)),
            false => selected,
        }
    }

    fn select_strictly(&self, options: &Options, env: &Env) -> Result<(Profile<'_>, bool)> {
        let flag = Setting::flag("--profile", options.profile.as_ref());
        match flag.or_else(|| Setting::variable(env, &["AWS_PROFILE", "AWS_DEFAULT_PROFILE"])) {
            Some(name) => Ok((self.named(&name)?, true)),
            None => Ok((
                self.find("default")?
                    .unwrap_or_else(|| Profile { name: "default".into(), ..Profile::default() }),
                false,
            )),
        }
    }

    /// Returns the profile that the setting `name` refers to, and fails if there is none.
    pub(super) fn named(&self, name: &Setting<'_>) -> Result<Profile<'_>> {
        match self.find(&name.value)? {
            Some(profile) => Ok(profile),
            None => self.find(plain(&name.value))?.ok_or_else(|| self.not_found(name)),
        }
    }

    /// Returns the section `[KIND NAME]` of the config file, where `kind` is `sso-session` or
    /// `services`.
    pub(super) fn section(&self, kind: &str, name: &Setting<'_>) -> Result<Profile<'_>> {
        for candidate in [&name.value, plain(&name.value)] {
            if let Some(config) = self.config.section(|title| is_titled(title, kind, candidate))? {
                return Ok(Profile {
                    name: candidate.into(),
                    config,
                    credentials: Section::default(),
                });
            }
        }
        let wanted = text::printable(plain(&name.value));
        let error =
            name.error(format_args!("names a section that does not exist: [{kind} {wanted}]"));
        Err(Error::config(error.message())
            .remedy(format!("Add it to {}, or correct the name.", self.config.path.display())))
    }

    /// Every `[KIND NAME]` section of the config file.
    pub(super) fn sections(&self, kind: &str) -> Result<Vec<Profile<'_>>> {
        let mut names: Vec<_> =
            self.config.titles().filter_map(|(title, _)| name_after(title, kind)).collect();
        names.sort_unstable();
        names.dedup();
        let names = names.into_iter().filter_map(|name| Setting::flag("", Some(name)));
        names.map(|name| self.section(kind, &name)).collect()
    }

    pub fn names(&self) -> Vec<&str> {
        let in_config = self.config.titles().filter_map(|(title, _)| profile_name(title));
        let mut names: Vec<_> =
            in_config.chain(self.credentials.titles().map(|(title, _)| title)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Fails if a file that might define a profile could not be read.
    pub(super) fn check_readable(&self) -> Result<()> {
        self.unreadable.clone().map_or(Ok(()), Err)
    }

    /// Fails if a file holds settings that belong to no profile.
    pub(super) fn check_no_stray_settings(&self) -> Result<()> {
        let Some(place) = self.credentials.stray_setting().or_else(|| self.config.stray_setting())
        else {
            return Ok(());
        };
        Err(place
            .error("this setting belongs to no profile")
            .remedy("Put a header, such as [default], above it."))
    }

    pub fn config_path(&self) -> &Path {
        &self.config.path
    }

    pub fn credentials_path(&self) -> &std::path::Path {
        &self.credentials.path
    }

    pub fn find(&self, name: &str) -> Result<Option<Profile<'_>>> {
        let config = self.config.section(|title| {
            title == name && name == "default" || is_titled(title, "profile", name)
        })?;
        let credentials = self.credentials.section(|title| title == name)?;
        let found = config.is_some() || credentials.is_some();
        Ok(found.then(|| Profile {
            name: name.into(),
            config: config.unwrap_or_default(),
            credentials: credentials.unwrap_or_default(),
        }))
    }

    fn not_found(&self, name: &Setting<'_>) -> Error {
        if let Err(error) = self.check_readable().and_then(|()| self.check_no_stray_settings()) {
            return error;
        }
        let wanted = plain(&name.value);
        let (config, credentials) = (self.config.path.display(), self.credentials.path.display());
        let error = name.error(format_args!(
            "names the profile {wanted:?}, which is in neither {config} nor {credentials}"
        ));
        Error::config(error.message()).remedy(self.remedy_for_missing(wanted))
    }

    fn remedy_for_missing(&self, wanted: &str) -> String {
        if let Some((_, place)) = self.config.titles().find(|(title, _)| *title == wanted) {
            return format!("{place}: in this file the header must read [profile {wanted}].");
        }
        if let Some((_, place)) =
            self.credentials.titles().find(|(title, _)| is_titled(title, "profile", wanted))
        {
            return format!("{place}: in this file the header must read [{wanted}].");
        }
        if let Some(place) = self.config.garbled_header().or(self.credentials.garbled_header()) {
            return format!("The header at {place} is not valid UTF-8. {}", text::SAVE_AS_UTF8);
        }
        suggestion::for_name(wanted, self.names())
            .unwrap_or_else(|| "Correct the name, or add the profile.".into())
    }
}

impl<'a> Profile<'a> {
    /// Keeps only the region and network settings. When the options specify a whole identity,
    /// nothing else is taken from the profile that happens to be selected.
    fn without_identity(mut self) -> Self {
        let keys = ["region", "ca_bundle", "use_fips_endpoint", "use_dualstack_endpoint"];
        [&mut self.config, &mut self.credentials].into_iter().for_each(|it| it.keep_only(&keys));
        self
    }

    pub fn has(&self, key: &str) -> bool {
        self.credentials.has(key) || self.config.has(key)
    }

    /// Returns a value exactly as written, for keys such as commands in which any character may
    /// matter. An empty value counts as unset.
    pub(super) fn verbatim(&self, key: &str) -> Result<Option<Setting<'a>>> {
        let section = if self.credentials.has(key) { &self.credentials } else { &self.config };
        Ok(section.get(None, key)?.filter(|setting| !setting.value.is_empty()))
    }

    /// Returns a value without quotes or a trailing comment, for keys such as ARNs in which those
    /// cannot be part of the value.
    pub(super) fn get(&self, key: &str) -> Result<Option<Setting<'a>>> {
        Ok(self.verbatim(key)?.and_then(undecorated))
    }

    pub(super) fn require(&self, key: &str, needed_by: &str) -> Result<Setting<'a>> {
        self.get(key)?.ok_or_else(|| self.missing_key_error(key, needed_by))
    }

    /// Builds the error for a missing `key`, which is required because the key `needed_by` is set.
    pub(super) fn missing_key_error(&self, key: &str, needed_by: &str) -> Error {
        let present = self
            .credentials
            .get(None, needed_by)
            .ok()
            .flatten()
            .or_else(|| self.config.get(None, needed_by).ok().flatten());
        let place = present.map_or(needed_by.to_owned(), |setting| setting.origin.to_string());
        let problem = if key == needed_by {
            "has no value".to_owned()
        } else {
            format!("needs a value for {key}")
        };
        Error::config(format!("{place} {problem} in profile {:?}", self.name))
            .remedy(format!("Set {key} there."))
    }

    /// Reads a setting that names a file. The value is used as written if such a file exists.
    /// Otherwise quotes and a trailing comment are stripped from it.
    pub(super) fn path(&self, key: &str, env: &Env) -> Result<Option<(PathBuf, Setting<'a>)>> {
        Ok(self.verbatim(key)?.map(|setting| {
            let [written, cleaned] =
                [&setting.value, plain(&setting.value)].map(|path| env.expand_path(path));
            (if written != cleaned && !written.exists() { cleaned } else { written }, setting)
        }))
    }
}

/// Strips quotes and a trailing comment from a setting. Returns `None` if nothing is left.
pub(super) fn undecorated(setting: Setting<'_>) -> Option<Setting<'_>> {
    let value = plain(&setting.value);
    (!value.is_empty()).then(|| Setting { value: value.into(), origin: setting.origin })
}

fn profile_name(title: &str) -> Option<&str> {
    if title == "default" { Some(title) } else { name_after(title, "profile") }
}

fn is_titled(title: &str, kind: &str, name: &str) -> bool {
    // There may be thousands of titles, so reject most of them cheaply: in a matching title, only a
    // quote or whitespace can follow the name.
    let may_fit = title.ends_with(name) || !title.ends_with(|c: char| c.is_ascii_alphanumeric());
    may_fit && name_after(title, kind) == Some(name)
}

/// Reads an INI file, treating a missing file as empty. A file that cannot be read is also returned
/// as empty, and its error is put in `unreadable`. A file that is too large or is not text fails at
/// once.
pub(super) fn read_ini(path: PathBuf, unreadable: &mut Option<Error>) -> Result<Ini> {
    let cause = match files::read_text(&path, MAX_FILE_BYTES) {
        Ok(text) => {
            let ini = Ini::new(path, text);
            if ini.is_binary() {
                let error = Error::config(format!("{} is not UTF-8 text", ini.path.display()));
                return Err(error.remedy(text::SAVE_AS_UTF8));
            }
            return Ok(ini);
        }
        Err(cause) => cause,
    };
    // Two more cases count as a missing file: a folder, which container engines mount in place of a
    // missing file, and /dev/null, which people use to mean "no file".
    if path.exists() && !path.is_dir() && path != Path::new("/dev/null") {
        let error = Error::config(format!("cannot read {}: {cause}", path.display()));
        if cause.kind() == ErrorKind::FileTooLarge {
            return Err(error.remedy("Check that it is the right file."));
        }
        *unreadable =
            Some(error.remedy("Check that it is a file, and that this user may read it."));
    }
    Ok(Ini::new(path, String::new()))
}
