//! kubectl's preferences file, which from 1.35 on can forbid credential plugins.

use std::path::{Path, PathBuf};

use super::Finding;
use crate::kubeconfig::Exec;
use crate::kubeconfig::program::find_on_path;
use crate::kubeconfig::yaml::Document;
use crate::system::Env;
use crate::system::files::{self, MIB};

/// `found` is the file that the entry's command leads to.
pub fn check(exec: &Exec, found: Option<&Path>, env: &Env) -> Option<Finding> {
    let path = path(env)?;
    let file = path.display();
    let preferences = match Document::parse(files::read_text(&path, MIB).ok()?) {
        Ok(document) => document.root().data(),
        Err(problem) => {
            return Some(
                Finding::warning(format!(
                    "kubectl's preferences in {file} cannot be read: {problem}."
                ))
                .fix("Correct that file."),
            );
        }
    };
    // The key was `name` in 1.35.
    let allowlist = preferences["credentialPluginAllowlist"].as_array().into_iter().flatten();
    let mut allowed =
        allowlist.filter_map(|item| item["command"].as_str().or(item["name"].as_str()));
    let matches = |name: &str| {
        name == exec.command
            || found.is_some_and(|found| {
                found == Path::new(name) || find_on_path(name, env).as_deref() == Some(found)
            })
    };
    let problem = match preferences["credentialPluginPolicy"].as_str()? {
        "DenyAll" => format!("kubectl's preferences in {file} block every credential plugin."),
        "Allowlist" if !allowed.any(matches) => {
            format!(
                "kubectl's preferences in {file} block {}, which is not in their allowlist.",
                exec.command
            )
        }
        _ => return None,
    };
    let fix = "In that file, set `credentialPluginPolicy: Allowlist`, and add this to credentialPluginAllowlist:";
    Some(Finding::fault(problem).fix(fix).paste(format!("- command: {:?}", exec.command)))
}

fn path(env: &Env) -> Option<PathBuf> {
    if env.get("KUBERC") == Some("off") || env.get("KUBECTL_KUBERC") == Some("false") {
        return None;
    }
    env.raw("KUBERC").map(PathBuf::from).or_else(|| Some(env.home()?.join(".kube").join("kuberc")))
}
