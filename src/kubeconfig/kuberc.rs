//! Reads kubectl's preferences file (kuberc), which can forbid credential plugins in kubectl 1.35
//! and later.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::program::{find_on_path, is_path};
use super::yaml::Document;
use crate::error::{Advice, Error, Result};
use crate::system::Env;
use crate::system::files::{self, MIB};

pub struct Kuberc<'a> {
    path: PathBuf,
    preferences: Value,
    env: &'a Env,
}

impl<'a> Kuberc<'a> {
    /// Returns `None` if kuberc is turned off, or if the file is missing or unreadable.
    pub fn load(env: &'a Env) -> Result<Option<Self>> {
        let found = path(env).and_then(|path| Some((files::read_text(&path, MIB).ok()?, path)));
        let Some((text, path)) = found else { return Ok(None) };
        let document = Document::parse(text).map_err(|problem| {
            Error::config(format!(
                "kubectl's preferences in {} cannot be read: {problem}",
                path.display()
            ))
            .remedy("Correct that file.")
        })?;
        Ok(Some(Self { path, preferences: document.root().data(), env }))
    }

    /// Fails if kubectl would refuse to run `command`.
    pub fn check(&self, command: &str) -> Result<()> {
        let found =
            if is_path(command) { Some(command.into()) } else { find_on_path(command, self.env) };
        self.check_found(command, found.as_deref())
    }

    /// Like [`Self::check`], for a caller that has already looked up `command`. `found` is the
    /// executable that it resolves to, if any.
    pub fn check_found(&self, command: &str, found: Option<&Path>) -> Result<()> {
        let items =
            self.preferences["credentialPluginAllowlist"].as_array().map_or(&[][..], |it| it);
        let mut allowed =
            items.iter().filter_map(|item| item["command"].as_str().or(item["name"].as_str()));
        let matches = |name: &str| {
            name == command
                || found.is_some_and(|found| {
                    found == Path::new(name)
                        || find_on_path(name, self.env).as_deref() == Some(found)
                })
        };
        let (blocked, lead) = match self.preferences["credentialPluginPolicy"].as_str() {
            Some("DenyAll") => (
                "every credential plugin".into(),
                "In that file, set `credentialPluginPolicy: Allowlist`, and add this to credentialPluginAllowlist:",
            ),
            Some("Allowlist") if !allowed.any(matches) => (
                format!("{command}, which is not in their allowlist"),
                "In that file, add this to credentialPluginAllowlist:",
            ),
            _ => return Ok(()),
        };
        // Suggest `command` only if the file already uses it. kubectl 1.35 knows only `name`, and
        // blocks every plugin if any item lacks that key.
        let key =
            if items.iter().any(|item| item["command"].is_string()) { "command" } else { "name" };
        Err(Error::config(format!(
            "kubectl's preferences in {} block {blocked}",
            self.path.display()
        ))
        .remedy(Advice::command(lead, format!("- {key}: {command:?}"))))
    }
}

fn path(env: &Env) -> Option<PathBuf> {
    if env.get("KUBERC") == Some("off") || env.get("KUBECTL_KUBERC") == Some("false") {
        return None;
    }
    env.raw("KUBERC").map(PathBuf::from).or_else(|| Some(env.home()?.join(".kube").join("kuberc")))
}
