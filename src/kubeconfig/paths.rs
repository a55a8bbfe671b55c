//! Which files make up the kubeconfig.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::system::Env;

/// At least one file, in order of precedence. They need not exist.
pub struct Paths(Vec<PathBuf>);

impl Paths {
    /// `--kubeconfig` alone, else the list in `KUBECONFIG`, else `~/.kube/config`.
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
            let home = env.home().ok_or_else(|| {
                Error::config("there is no home folder in which to look for .kube/config")
                    .remedy("Pass --kubeconfig, or set KUBECONFIG.")
            })?;
            listed.push(home.join(".kube").join("config"));
        }
        Ok(Self(listed))
    }

    /// Expands a `~` that no shell did. kubectl does not, but a writer must not create a folder of that name.
    pub fn with_home_expanded(self, env: &Env) -> Self {
        let expand = |path: PathBuf| match path
            .strip_prefix("~")
            .ok()
            .and_then(|rest| Some(env.home()?.join(rest)))
        {
            Some(expanded) => expanded,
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

    /// Where kubectl puts new entries: in the first file that exists, else in the last.
    pub fn for_new_entries(&self) -> &Path {
        self.iter().find(|path| path.exists()).unwrap_or(&self.0[self.0.len() - 1])
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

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
