//! Several files seen as one: for each name, and for the current context, the first file wins.

use std::collections::HashSet;

use super::entries::{Cluster, Context, User};
use super::file::File;
use super::paths::Paths;
use crate::error::{Error, Result};
use crate::system::text;

pub struct Kubeconfig {
    pub files: Vec<File>,
}

/// A context, with the entries that it names.
pub struct Selection<'a> {
    pub context: &'a Context,
    pub cluster: &'a Cluster,
    pub user: &'a User,
}

impl Kubeconfig {
    pub fn load(paths: &Paths) -> Result<Self> {
        Ok(Self { files: paths.iter().map(File::load).collect::<Result<_>>()? })
    }

    pub fn current_context(&self) -> Option<&str> {
        self.files.iter().find_map(|file| file.current_context.as_deref())
    }

    /// Every context, including those that an earlier file hides.
    pub fn contexts(&self) -> impl Iterator<Item = &Context> {
        self.files.iter().flat_map(|file| &file.contexts)
    }

    pub fn context(&self, name: &str) -> Option<&Context> {
        self.contexts().find(|context| context.name == name)
    }

    pub fn cluster(&self, name: &str) -> Option<&Cluster> {
        self.files.iter().flat_map(|file| &file.clusters).find(|cluster| cluster.name == name)
    }

    pub fn user(&self, name: &str) -> Option<&User> {
        self.files.iter().flat_map(|file| &file.users).find(|user| user.name == name)
    }

    /// Every context that kubectl would use, and whose cluster and user are defined.
    pub fn selections(&self) -> impl Iterator<Item = Selection<'_>> {
        let mut seen = HashSet::new();
        let visible = self.contexts().filter(move |context| seen.insert(&context.name));
        visible.filter_map(|context| {
            let cluster = self.cluster(context.cluster.as_deref()?)?;
            Some(Selection { context, cluster, user: self.user(context.user.as_deref()?)? })
        })
    }

    /// The named context, or else the current one.
    pub fn select(&self, name: Option<&str>) -> Result<Selection<'_>> {
        let context = self.require_context(name)?;
        let cluster = context.cluster.as_deref().and_then(|name| self.cluster(name));
        let cluster =
            cluster.ok_or_else(|| dangling(context, "cluster", context.cluster.as_deref()))?;
        Ok(Selection { context, cluster, user: self.user_of(context)? })
    }

    /// The named context, or else the current one, whatever it refers to.
    pub fn require_context(&self, name: Option<&str>) -> Result<&Context> {
        self.require_a_file()?;
        let name = name.or(self.current_context()).ok_or_else(|| {
            Error::config(format!("no current context is set in {}", self.file_names()))
                .remedy("Pass --context, or run: kubectl config use-context NAME")
        })?;
        self.context(name).ok_or_else(|| {
            let hint = text::suggestion(name, self.contexts().map(|context| &*context.name));
            Error::config(format!("there is no context {name:?} in {}", self.file_names())).remedy(
                hint.unwrap_or_else(|| "List them with: kubectl config get-contexts".into()),
            )
        })
    }

    pub fn user_of(&self, context: &Context) -> Result<&User> {
        let name = context.user.as_deref();
        name.and_then(|name| self.user(name)).ok_or_else(|| dangling(context, "user", name))
    }

    pub fn require_a_file(&self) -> Result<()> {
        if self.files.iter().any(|file| file.exists) {
            return Ok(());
        }
        Err(Error::config(format!("there is no kubeconfig at {}", self.file_names()))
            .remedy("Name one with --kubeconfig, or make one with `eks-token setup` or `eks-token kubeconfig add`."))
    }

    fn file_names(&self) -> String {
        self.files.iter().map(|file| file.path.display().to_string()).collect::<Vec<_>>().join(", ")
    }
}

fn dangling(context: &Context, kind: &str, name: Option<&str>) -> Error {
    let fault = name.map_or_else(
        || format!("names no {kind}"),
        |name| format!("names the {kind} {name:?}, which is not defined"),
    );
    Error::config(format!("the context {:?} ({}) {fault}", context.name, context.origin))
        .remedy("Check KUBECONFIG, or write its entries again with `eks-token kubeconfig add`.")
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn merged(texts: &[&str]) -> Kubeconfig {
        let parse = |(n, text): (usize, &&str)| {
            File::parse(Path::new(&format!("/kube/{n}/config")), Some(text.as_bytes()))
        };
        Kubeconfig {
            files: texts
                .iter()
                .enumerate()
                .map(parse)
                .collect::<std::result::Result<_, _>>()
                .unwrap(),
        }
    }

    #[test]
    fn the_first_file_wins_each_whole_entry_and_paths_follow_their_own_file() {
        let config = merged(&[
            "current-context: ''\nusers: null\ncontexts:\n- {name: prod, context: {cluster: c, user: u}}\n",
            "current-context: prod\ncontexts:\n- {name: prod, context: {namespace: hidden}}\n\
             clusters:\n- {name: c, cluster: {certificate-authority: ca.pem, insecure-skip-tls-verify: yes}}\n\
             users:\n- {name: u, user: {token: '', exec: {command: ./bin/aws, args: [--duration, 900], env: null}}}\n",
        ]);
        let Selection { context, cluster, user } = config.select(None).unwrap();
        let exec = user.exec.as_ref().unwrap();
        let absolute = |path| std::path::absolute(path).unwrap();
        assert_eq!((context.namespace.as_deref(), user.other_credentials), (None, None));
        assert_eq!(cluster.certificate_authority, Some(absolute("/kube/1/ca.pem")));
        assert!(cluster.insecure_skip_tls_verify);
        assert_eq!(exec.program, absolute("/kube/1/bin/aws"));
        assert_eq!(exec.args, ["--duration", "900"]);
        assert_eq!(user.origin.to_string(), "/kube/1/config:7");
    }

    #[test]
    fn a_context_that_cannot_be_used_says_why() {
        let config = merged(&["contexts:\n- {name: production, context: {cluster: gone}}\n"]);
        for (name, want) in [
            (None, "no current context"),
            (Some("prod"), "Did you mean \"production\"?"),
            (Some("production"), "the cluster \"gone\", which is not defined"),
        ] {
            let error = config.select(name).err().unwrap().to_string();
            assert!(error.contains(want), "{error}");
        }
    }

    #[test]
    fn a_wrong_shape_is_refused_with_its_line() {
        for (text, line, want) in [
            ("just words", 1, "must be a map"),
            ("apiVersion: v1\nkind: Secret\n", 2, "not a kubeconfig"),
            ("kind: Config\nusers: {a: b}\n", 2, "`users` must be a list"),
            ("users:\n- name: a\n- name: a\n", 3, "already defined on line 2"),
            ("users:\n- user:\n    exec:\n      args: eks get-token\n", 4, "`args` must be a list"),
        ] {
            let problem = File::parse(Path::new("config"), Some(text.as_bytes())).err().unwrap();
            assert!(problem.line == Some(line) && problem.message.contains(want), "{problem}");
        }
    }
}
