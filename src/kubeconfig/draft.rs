//! Adds, corrects and removes entries, each in the file that holds it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::addition::{Addition, UserName};
use super::address::Address;
use super::entries::Context;
use super::file_draft::FileDraft;
use super::merged::Kubeconfig;
use super::yaml::Document;
use super::{exec, redact};
use crate::error::{Error, Result};

pub struct Added {
    pub context: String,
    pub file: usize,
    pub effect: Effect,
    /// Side effects that the person may not expect.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    New,
    Updated,
    Unchanged,
}

const KINDS: [&str; 3] = ["cluster", "user", "context"];

/// The data of each file, as it is to become.
pub struct Draft<'a> {
    /// As it was read.
    pub config: &'a Kubeconfig,
    files: Vec<FileDraft<'a>>,
    /// The file for entries that exist nowhere yet. Others are edited where they are.
    home: usize,
    /// For each kind and name, the file whose entry counts, and its place in that file's list.
    places: HashMap<(&'static str, String), (usize, usize)>,
    contexts_by_user: HashMap<&'a str, Vec<&'a Context>>,
    removed_contexts: HashSet<&'a str>,
}

impl<'a> Draft<'a> {
    pub fn new(config: &'a Kubeconfig, home: &Path) -> Self {
        let files = config.files.iter().map(FileDraft::new).collect();
        let (places, contexts_by_user, removed_contexts) = Default::default();
        let mut draft = Self { config, files, home: 0, places, contexts_by_user, removed_contexts };
        for context in config.visible_contexts() {
            let user = context.user.as_deref().unwrap_or_default();
            draft.contexts_by_user.entry(user).or_default().push(context);
        }
        draft.set_home(home);
        draft.index();
        draft
    }

    pub fn home(&self) -> &Path {
        &self.config.files[self.home].path
    }

    pub fn set_home(&mut self, home: &Path) {
        self.home = self.config.files.iter().position(|file| file.path == home).unwrap_or(0);
    }

    /// The contexts that named this user when the kubeconfig was read.
    pub fn contexts_using(&self, user: &str) -> &[&'a Context] {
        self.contexts_by_user.get(user).map_or(&[], Vec::as_slice)
    }

    pub fn has_context(&self, name: &str) -> bool {
        self.places.contains_key(&("context", name.into()))
    }

    pub fn has_cluster(&self, name: &str) -> bool {
        self.places.contains_key(&("cluster", name.into()))
    }

    pub fn has_any_context(&self) -> bool {
        self.data().any(|data| !list(data, "context").is_empty())
    }

    pub fn has_removed(&self, context: &str) -> bool {
        self.removed_contexts.contains(context)
    }

    pub fn current_context(&self) -> Option<&str> {
        self.data().filter_map(|data| data["current-context"].as_str()).find(|it| !it.is_empty())
    }

    pub fn add(&mut self, addition: &Addition) -> Result<Added> {
        let Addition { cluster_arn, context, .. } = addition;
        let user = self.choose_user(addition)?;
        let mut notes = Vec::new();
        let old = self.config.context(context);
        for (kind, old, new) in [
            ("cluster", old.and_then(|old| old.cluster.as_ref()), cluster_arn),
            ("user", old.and_then(|old| old.user.as_ref()), &user),
        ] {
            notes.extend(
                old.filter(|old| *old != new)
                    .map(|old| format!("it had the {kind} {old}, and now has {new}")),
            );
        }
        if self.would_change_identity(&user, addition) {
            notes.extend(
                self.others_using(&user, context).map(|other| {
                    format!("the context {other} shares its user, and changes with it")
                }),
            );
        }

        let old_exec = self.config.user(&user).and_then(|it| it.exec.as_ref());
        let lost = old_exec.into_iter().flat_map(|old| addition.exec.variables_lost_from(old));
        notes.extend(
            lost.map(|name| {
                format!("its user no longer sets {name}, which is not set in this shell")
            }),
        );

        let cluster_changed = self.set_address(cluster_arn, &addition.address);
        let (_, user_changed) = self.merge("user", &user, |user| addition.exec.write_to(user));
        let (file, context_changed) =
            self.set_context(context, cluster_arn, &user, addition.namespace.as_deref());
        let effect = match old {
            None => Effect::New,
            Some(_) if cluster_changed || user_changed || context_changed => Effect::Updated,
            Some(_) => Effect::Unchanged,
        };
        Ok(Added { context: context.clone(), file, effect, notes })
    }

    /// Gives its file, and whether that changed anything. With no `namespace`, it keeps its own.
    pub fn set_context(
        &mut self,
        name: &str,
        cluster: &str,
        user: &str,
        namespace: Option<&str>,
    ) -> (usize, bool) {
        self.merge("context", name, |context| {
            context.insert("cluster".into(), cluster.into());
            context.insert("user".into(), user.into());
            context.extend(namespace.map(|namespace| ("namespace".into(), namespace.into())));
        })
    }

    /// Changes nothing else about the user. Gives whether that changed anything.
    pub fn set_command(&mut self, user: &str, command: &str, args: &[String]) -> bool {
        let write = |user: &mut Map<String, Value>| {
            exec::set_command(user, command);
            exec::set_arguments(user, |_| args.into());
        };
        self.merge("user", user, write).1
    }

    /// The current context follows. `new` must be free.
    pub fn rename_context(&mut self, old: &str, new: &str) {
        let Some((file, at)) = self.places.remove(&("context", old.into())) else { return };
        self.files[file].data_mut()["contexts"][at]["name"] = new.into();
        self.places.insert(("context", new.into()), (file, at));
        for data in self
            .files
            .iter_mut()
            .map(FileDraft::data_mut)
            .filter(|data| data["current-context"] == old)
        {
            data["current-context"] = new.into();
        }
    }

    /// Sets one field of a `cluster` or a `context`, or removes it.
    pub fn set_field(&mut self, kind: &'static str, name: &str, key: &str, value: Option<&str>) {
        self.merge(kind, name, |fields| match value {
            Some(value) => drop(fields.insert(key.into(), value.into())),
            None => drop(fields.shift_remove(key)),
        });
    }

    /// Gives whether that changed anything.
    pub fn set_address(&mut self, cluster: &str, address: &Address) -> bool {
        self.merge("cluster", cluster, |cluster| address.write_to(cluster)).1
    }

    /// Removes these contexts, with the clusters and plugin users that no other context names.
    /// A user that holds credentials of its own stays, since they could not be written again.
    pub fn remove_contexts(&mut self, contexts: &[&'a Context]) {
        self.removed_contexts.extend(contexts.iter().map(|context| context.name.as_str()));
        self.remove("context", contexts.iter().map(|context| context.name.as_str()));
        let users = contexts.iter().filter_map(|context| context.user.as_deref());
        self.remove_unused(users, contexts.iter().filter_map(|context| context.cluster.as_deref()));
        for data in self.files.iter_mut().map(FileDraft::data_mut) {
            if data["current-context"].as_str().is_some_and(|it| self.removed_contexts.contains(it))
            {
                data["current-context"] = "".into();
            }
        }
    }

    /// Removes those of these users and clusters that no context names.
    pub fn remove_unused<'n>(
        &mut self,
        users: impl Iterator<Item = &'n str>,
        clusters: impl Iterator<Item = &'n str>,
    ) {
        let users: Vec<_> = users.filter(|user| self.own_credentials(user).is_none()).collect();
        for (kind, names) in [("user", users), ("cluster", clusters.collect())] {
            let contexts = self.data().flat_map(|data| list(data, "context"));
            let in_use: HashSet<_> = contexts.filter_map(|it| text(&it["context"][kind])).collect();
            self.remove(kind, names.into_iter().filter(|name| !in_use.contains(*name)));
        }
    }

    pub fn set_current_context(&mut self, name: &str) {
        if self.config.current_context() != Some(name) {
            // An earlier file's setting would hide ours.
            let deciding = self.config.files.iter().position(|file| file.current_context.is_some());
            let file = deciding.map_or(self.home, |deciding| deciding.min(self.home));
            self.root(file).insert("current-context".into(), name.into());
        }
    }

    /// The file for new entries, to be shown. Only the entry of `cluster` keeps its secrets.
    pub fn without_secrets(&self, cluster: &str) -> Result<String> {
        let data = self.files[self.home].data();
        let shown = redact::data(data).and_then(|mut shown| {
            if let Some(at) = list(data, "cluster").iter().position(|it| it["name"] == cluster) {
                shown["clusters"][at] = data["clusters"][at].clone();
            }
            Document::of(&shown)
        });
        Ok(shown.map_err(|why| self.config.files[self.home].cannot_edit(why))?.text().into())
    }

    pub fn files(&self) -> &[FileDraft<'a>] {
        &self.files
    }

    fn data(&self) -> impl Iterator<Item = &Value> {
        self.files.iter().map(FileDraft::data)
    }

    fn choose_user(&self, addition: &Addition) -> Result<String> {
        let arn = &addition.cluster_arn;
        let arn_is_taken = || {
            self.own_credentials(arn).is_some()
                || (self.would_change_identity(arn, addition)
                    && self.others_using(arn, &addition.context).next().is_some())
        };
        let name = match &addition.user {
            UserName::Given(name) => name.clone(),
            UserName::ClusterArn if !arn_is_taken() => arn.clone(),
            UserName::ClusterArn | UserName::PerIdentity => addition.identity_name(),
        };
        match self.own_credentials(&name) {
            None => Ok(name),
            Some(field) => Err(Error::other(format!("the user {name:?} holds credentials of its own ({field}), which would be lost"))
                .remedy("Choose another name with --user-alias, or remove it with: kubectl config delete-user NAME")),
        }
    }

    fn own_credentials(&self, user: &str) -> Option<&'static str> {
        let user = self.config.user(user)?;
        let has_keys = user
            .exec
            .iter()
            .flat_map(|exec| &exec.env)
            .any(|(name, _)| name == "AWS_ACCESS_KEY_ID");
        user.other_credentials.or(has_keys.then_some("AWS_ACCESS_KEY_ID"))
    }

    fn would_change_identity(&self, user: &str, addition: &Addition) -> bool {
        self.config.user(user).is_some_and(|user| {
            user.exec.as_ref().is_none_or(|old| !addition.exec.has_identity_of(old))
        })
    }

    fn others_using(&self, user: &str, context: &str) -> impl Iterator<Item = &str> {
        let others = self.contexts_using(user).iter().filter(move |other| other.name != context);
        others.map(|other| other.name.as_str())
    }

    /// Null if there is no such entry.
    pub(super) fn fields(&self, kind: &'static str, name: &str) -> &Value {
        let place = self.places.get(&(kind, name.into()));
        place.map_or(&Value::Null, |&(file, at)| &list(self.files[file].data(), kind)[at][kind])
    }

    /// Lets `write` change the fields of an entry, which is made if need be. Gives its file, and whether it changed.
    pub(super) fn merge(
        &mut self,
        kind: &'static str,
        name: &str,
        write: impl FnOnce(&mut Map<String, Value>),
    ) -> (usize, bool) {
        let end = (self.home, list(self.files[self.home].data(), kind).len());
        let (file, at) = *self.places.entry((kind, name.into())).or_insert(end);
        let entries = array(self.root(file).entry(format!("{kind}s")).or_insert(Value::Null));
        if at == entries.len() {
            entries.push(json!({"name": name}));
        }
        let before = entries[at].clone();
        write(object(&mut entries[at][kind]));
        (file, entries[at] != before)
    }

    fn remove<'n>(&mut self, kind: &'static str, names: impl Iterator<Item = &'n str>) {
        let places: HashSet<_> =
            names.filter_map(|it| self.places.remove(&(kind, it.into()))).collect();
        for (file, data) in self.files.iter_mut().map(FileDraft::data_mut).enumerate() {
            if let Some(Value::Array(entries)) = data.get_mut(format!("{kind}s")) {
                let mut positions = 0..;
                entries
                    .retain(|_| positions.next().is_some_and(|at| !places.contains(&(file, at))));
            }
        }
        if !places.is_empty() {
            self.index();
        }
    }

    fn index(&mut self) {
        self.places.clear();
        for (file, data) in self.files.iter().map(FileDraft::data).enumerate() {
            for kind in KINDS {
                for (at, entry) in list(data, kind).iter().enumerate() {
                    let name = text(&entry["name"]).unwrap_or_default();
                    self.places.entry((kind, name)).or_insert((file, at));
                }
            }
        }
    }

    fn root(&mut self, file: usize) -> &mut Map<String, Value> {
        let root = object(self.files[file].data_mut());
        if root.is_empty() {
            root.extend([("apiVersion".into(), "v1".into()), ("kind".into(), "Config".into())]);
        }
        root
    }
}

fn list<'v>(data: &'v Value, kind: &str) -> &'v [Value] {
    data[format!("{kind}s")].as_array().map_or(&[], Vec::as_slice)
}

/// A name may be written as a number.
fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from).or_else(|| (!value.is_null()).then(|| value.to_string()))
}

/// Reading the file checked its shapes, so whatever else stands here is null.
fn object(value: &mut Value) -> &mut Map<String, Value> {
    match value {
        Value::Object(map) => map,
        other => {
            *other = json!({});
            object(other)
        }
    }
}

fn array(value: &mut Value) -> &mut Vec<Value> {
    match value {
        Value::Array(items) => items,
        other => {
            *other = json!([]);
            array(other)
        }
    }
}
