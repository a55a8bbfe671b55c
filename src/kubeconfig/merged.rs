//! Merges several kubeconfig files as kubectl does: the first file that defines a name, or sets the
//! current context, wins.

use crate::system::suggestion;
use std::collections::HashMap;
use std::path::Path;
use std::ptr;

use super::entries::{Cluster, Context, User};
use super::file::File;
use super::paths::Paths;
use crate::error::{Advice, Error, Result};

pub struct Kubeconfig {
    pub files: Vec<File>,
    contexts: Index,
    clusters: Index,
    users: Index,
}

/// Maps a name to the definition that wins: the index of its file, and its index in that file's
/// list.
type Index = HashMap<String, (usize, usize)>;

/// A context, with the cluster and the kubeconfig user that it refers to.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub context: &'a Context,
    pub cluster: &'a Cluster,
    pub user: &'a User,
}

impl Kubeconfig {
    pub fn load(paths: &Paths) -> Result<Self> {
        paths.iter().map(File::load).collect::<Result<_>>().map(Self::merge)
    }

    /// Like [`Self::load`], but skips the files that cannot be read.
    pub fn load_readable(paths: &Paths) -> Self {
        Self::merge(paths.iter().filter_map(|path| File::load(path).ok()).collect())
    }

    pub fn merge(files: Vec<File>) -> Self {
        Self {
            contexts: index(&files, |file| &file.contexts, |context| &context.name),
            clusters: index(&files, |file| &file.clusters, |cluster| &cluster.name),
            users: index(&files, |file| &file.users, |user| &user.name),
            files,
        }
    }

    pub fn current_context(&self) -> Option<&str> {
        self.files.iter().find_map(|file| file.current_context.as_deref())
    }

    /// Returns every context, including those shadowed by one of the same name in an earlier file.
    pub fn contexts(&self) -> impl Iterator<Item = &Context> {
        self.files.iter().flat_map(|file| &file.contexts)
    }

    /// Returns every context that is not shadowed by one of the same name in an earlier file.
    pub fn visible_contexts(&self) -> impl Iterator<Item = &Context> {
        self.contexts().filter(|it| self.context(&it.name).is_some_and(|first| ptr::eq(first, *it)))
    }

    /// Returns every kubeconfig user that is not shadowed by one of the same name in an earlier
    /// file.
    pub fn visible_users(&self) -> impl Iterator<Item = &User> {
        let users = self.files.iter().flat_map(|file| &file.users);
        users.filter(|it| self.user(&it.name).is_some_and(|first| ptr::eq(first, *it)))
    }

    pub fn context(&self, name: &str) -> Option<&Context> {
        self.contexts.get(name).map(|&(file, at)| &self.files[file].contexts[at])
    }

    pub fn cluster(&self, name: &str) -> Option<&Cluster> {
        self.clusters.get(name).map(|&(file, at)| &self.files[file].clusters[at])
    }

    pub fn file_of_cluster(&self, name: &str) -> Option<&Path> {
        self.cluster(name).map(|cluster| &*cluster.origin.file)
    }

    pub fn user(&self, name: &str) -> Option<&User> {
        self.users.get(name).map(|&(file, at)| &self.files[file].users[at])
    }

    /// Returns every visible context whose cluster and kubeconfig user are both defined.
    pub fn selections(&self) -> impl Iterator<Item = Selection<'_>> {
        self.visible_contexts().filter_map(|context| self.entries_of(context).ok())
    }

    /// Returns the names of the contexts that lead to the same API server as `own`, with another
    /// kubeconfig user.
    pub fn alternatives_to(&self, own: Selection<'_>) -> Vec<&str> {
        let host = |it: &Selection<'_>| {
            Some(it.server_name()?.trim_start_matches("https://").to_lowercase())
        };
        let others = self.selections().filter(|it| it.user.name != own.user.name);
        others.filter(|it| host(it) == host(&own)).map(|it| it.context.name.as_str()).collect()
    }

    /// Returns the named context, or else the current one, with its cluster and kubeconfig user.
    pub fn select(&self, name: Option<&str>) -> Result<Selection<'_>> {
        self.entries_of(self.require_context(name)?)
    }

    pub fn entries_of<'a>(&'a self, context: &'a Context) -> Result<Selection<'a>> {
        let cluster = context.cluster.as_deref().and_then(|name| self.cluster(name));
        let cluster = cluster
            .ok_or_else(|| missing_entry_error(context, "cluster", context.cluster.as_deref()))?;
        Ok(Selection { context, cluster, user: self.user_of(context)? })
    }

    /// Returns the named context, or else the current one. Its cluster and kubeconfig user need not
    /// be defined.
    pub fn require_context(&self, name: Option<&str>) -> Result<&Context> {
        self.require_a_file()?;
        let name = name.or(self.current_context()).ok_or_else(|| {
            Error::config(format!("no current context is set in {}", self.file_names()))
                .remedy("Pass --context, or run: kubectl config use-context NAME")
        })?;
        self.context(name).ok_or_else(|| {
            let hint = suggestion::for_name(name, self.contexts().map(|context| &*context.name));
            Error::config(format!("there is no context {name:?} in {}", self.file_names())).remedy(
                hint.map_or_else(
                    || Advice::command("List them with:", "kubectl config get-contexts"),
                    Advice::from,
                ),
            )
        })
    }

    pub fn user_of(&self, context: &Context) -> Result<&User> {
        let name = context.user.as_deref();
        name.and_then(|name| self.user(name))
            .ok_or_else(|| missing_entry_error(context, "user", name))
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

fn index<T>(files: &[File], list: fn(&File) -> &[T], name: fn(&T) -> &str) -> Index {
    let entries = files.iter().enumerate().flat_map(|(number, file)| {
        list(file).iter().enumerate().map(move |(at, it)| (name(it).to_owned(), (number, at)))
    });
    // A `HashMap` keeps the last value for a key, so reverse the order to let the first file win.
    entries.rev().collect()
}

fn missing_entry_error(context: &Context, kind: &str, name: Option<&str>) -> Error {
    let fault = name.map_or_else(
        || format!("names no {kind}"),
        |name| format!("names the {kind} {name:?}, which is not defined"),
    );
    Error::config(format!("the context {:?} ({}) {fault}", context.name, context.origin))
        .remedy("Check KUBECONFIG, or write its entries again with `eks-token kubeconfig add`.")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(texts: &[&str]) -> Kubeconfig {
        let parse = |(n, text): (usize, &&str)| {
            File::parse(Path::new(&format!("/kube/{n}/config")), Some(text.as_bytes()))
        };
        Kubeconfig::merge(texts.iter().enumerate().map(|text| parse(text).unwrap()).collect())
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
