//! Finds the files that make up the kubeconfig.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::system::Env;

/// The paths of the kubeconfig files, in order of precedence. There is always at least one, but the
/// files need not exist.
pub struct Paths(Vec<PathBuf>);

impl Paths {
    /// Uses `--kubeconfig` (`flag`) if it is given, else the list in `KUBECONFIG`, else
    /// `~/.kube/config`.
    pub fn find(flag: Option<&Path>, env: &Env) -> Result<Self> {
        if let Some(path) = flag.filter(|path| !path.as_os_str().is_empty()) {
            return Ok(Self(vec![path.to_owned()]).with_home_expanded(env));
        }
        let mut listed = Vec::new();
        for path in env.raw("KUBECONFIG").into_iter().flat_map(std::env::split_paths) {
            if !path.as_os_str().is_empty() && !listed.contains(&path) {
                listed.push(path);
            }
        }
        if listed.is_empty() {
            let home = kubectl_home(env).ok_or_else(|| {
                Error::config("there is no home folder in which to look for .kube/config")
                    .remedy("Pass --kubeconfig, or set KUBECONFIG.")
            })?;
            listed.push(home.join(".kube").join("config"));
        }
        Ok(Self(listed))
    }

    /// Like [`Self::find`], but also expands `~` in `KUBECONFIG`. Use it in a command that may
    /// create the files.
    pub fn find_for_edit(flag: Option<&Path>, env: &Env) -> Result<Self> {
        Ok(Self::find(flag, env)?.with_home_expanded(env))
    }

    /// Expands a leading `~` that the shell left unexpanded. kubectl does not do this, but an edit
    /// must not create a folder that is literally named `~`.
    fn with_home_expanded(self, env: &Env) -> Self {
        let home = || env.home()?.into_os_string().into_string().ok();
        let expand = |path: PathBuf| match path.to_str() {
            Some(text) => shellexpand::tilde_with_context(text, home).into_owned().into(),
            None => path,
        };
        Self(self.0.into_iter().map(expand).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(PathBuf::as_path)
    }

    pub fn first(&self) -> &Path {
        &self.0[0]
    }

    /// Returns the file in which kubectl puts new entries: the first that exists, or else the last.
    pub fn for_new_entries(&self) -> &Path {
        self.iter().find(|path| path.exists()).unwrap_or(&self.0[self.0.len() - 1])
    }
}

/// Returns the home folder in which kubectl looks for `.kube`.
fn kubectl_home(env: &Env) -> Option<PathBuf> {
    cfg!(windows).then(|| home_on_windows(env)).flatten().or_else(|| env.home())
}

/// Chooses the home folder as client-go does on Windows. It searches `HOME`, `HOMEDRIVE` with
/// `HOMEPATH`, and `USERPROFILE` for an existing kubeconfig. Failing that, it searches them in a
/// different order for a folder in which one could be created.
fn home_on_windows(env: &Env) -> Option<PathBuf> {
    let [home, profile] = ["HOME", "USERPROFILE"].map(|name| env.raw(name).map(PathBuf::from));
    let on_drive = env.raw("HOMEDRIVE").zip(env.raw("HOMEPATH"));
    let on_drive = on_drive.map(|(drive, path)| [drive, path].join("".as_ref()).into());
    let first = |candidates: [&Option<PathBuf>; 3], fits: fn(&Path) -> bool| {
        candidates.into_iter().flatten().find(|candidate| fits(candidate)).cloned()
    };
    let is_writable = |candidate: &Path| {
        candidate.metadata().is_ok_and(|folder| folder.is_dir() && !folder.permissions().readonly())
    };
    let for_a_new_file = [&home, &profile, &on_drive];
    first([&home, &on_drive, &profile], |candidate| candidate.join(".kube").join("config").exists())
        .or_else(|| first(for_a_new_file, is_writable))
        .or_else(|| first(for_a_new_file, Path::exists))
        .or_else(|| first(for_a_new_file, |_| true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_the_home_is_the_one_that_kubectl_takes() {
        let root = tempfile::tempdir().unwrap();
        let [home, drive, profile] =
            ["home", "drive", "profile"].map(|name| root.path().join(name));
        let env = Env::default()
            .with([("HOME", &*home), ("USERPROFILE", &profile), ("HOMEDRIVE", root.path())])
            .with([("HOMEPATH", format!("{}drive", std::path::MAIN_SEPARATOR))]);
        assert_eq!(home_on_windows(&env), Some(home.clone()));
        for (made, want) in [
            (drive.clone(), &drive),
            (profile.clone(), &profile),
            (home.clone(), &home),
            (profile.join(".kube/config"), &profile),
            (drive.join(".kube/config"), &drive),
            (home.join(".kube/config"), &home),
        ] {
            std::fs::create_dir_all(&made).unwrap();
            assert_eq!(home_on_windows(&env).as_ref(), Some(want), "after {made:?}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn the_flag_beats_the_variable_which_beats_the_default() {
        for (flag, variable, want) in [
            (None, "", vec!["/h/.kube/config"]),
            (None, "::", vec!["/h/.kube/config"]),
            (Some(""), "/a::b:/a:~/c", vec!["/a", "b", "~/c"]),
            (Some("/x:y"), "/a", vec!["/x:y"]),
            (Some("~/x"), "/a", vec!["/h/x"]),
        ] {
            let env = Env::default().with([("HOME", "/h"), ("KUBECONFIG", variable)]);
            let paths = Paths::find(flag.map(Path::new), &env).unwrap();
            assert_eq!(
                paths.0,
                want.iter().map(PathBuf::from).collect::<Vec<_>>(),
                "{flag:?} {variable}"
            );
        }
    }
}
