//! Adds, updates and removes kubeconfig entries in memory. Each entry is edited in the file that
//! defines it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::addition::{Addition, UserName};
use super::address::Address;
use super::entries::Context;
use super::file_draft::FileDraft;
use super::merged::Kubeconfig;
use super::yaml::Document;
use super::{entry_name, redact};
use crate::error::{Error, Result};

/// The result of [`Draft::add`].
pub struct Added {
    pub context: String,
    /// The index in [`Kubeconfig::files`] of the file that holds the context.
    pub file: usize,
    pub effect: Effect,
    /// Messages about side effects that the user may not expect.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    New,
    Updated,
    Unchanged,
}

const KINDS: [&str; 3] = ["cluster", "user", "context"];

/// The unsaved edits to all the files of a kubeconfig.
pub struct Draft<'a> {
    /// The kubeconfig as it was read, without the edits.
    pub config: &'a Kubeconfig,
    files: Vec<FileDraft<'a>>,
    /// The index of the file that receives new entries. Existing entries are edited in their own
    /// files.
    home: usize,
    /// Maps an entry's kind and name to the definition that kubectl would use: the index of its
    /// file, and its index in that file's list.
    positions_by_name: HashMap<(&'static str, String), (usize, usize)>,
    contexts_by_user: HashMap<&'a str, Vec<&'a Context>>,
    removed_contexts: HashSet<&'a str>,
}

impl<'a> Draft<'a> {
    /// Starts a draft with no edits. New entries go in the file `home`, or in the first file if
    /// `home` is not part of `config`.
    pub fn new(config: &'a Kubeconfig, home: &Path) -> Self {
        let files = config.files.iter().map(FileDraft::new).collect();
        let (positions_by_name, contexts_by_user, removed_contexts) = Default::default();
        let mut draft =
            Self { config, files, home: 0, positions_by_name, contexts_by_user, removed_contexts };
        for context in config.visible_contexts() {
            let user = context.user.as_deref().unwrap_or_default();
            draft.contexts_by_user.entry(user).or_default().push(context);
        }
        draft.set_file_for_new_entries(home);
        draft.rebuild_index();
        draft
    }

    /// Returns the file that receives new entries.
    pub fn home(&self) -> &Path {
        &self.config.files[self.home].path
    }

    /// Chooses the file that receives new entries.
    pub fn set_file_for_new_entries(&mut self, home: &Path) {
        self.home = self.config.files.iter().position(|file| file.path == home).unwrap_or(0);
    }

    /// Returns the contexts that referred to this kubeconfig user before any edits.
    pub fn contexts_using(&self, user: &str) -> &[&'a Context] {
        self.contexts_by_user.get(user).map_or(&[], Vec::as_slice)
    }

    pub fn has_context(&self, name: &str) -> bool {
        self.positions_by_name.contains_key(&("context", name.into()))
    }

    pub fn has_cluster(&self, name: &str) -> bool {
        self.positions_by_name.contains_key(&("cluster", name.into()))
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
        let Addition { cluster_arn, cluster_entry, context, .. } = addition;
        let user = self.choose_user(addition)?;
        let mut notes = Vec::new();
        let old = self.config.context(context);
        for (kind, old, new) in [
            (
                "cluster",
                old.and_then(|old| old.cluster.as_deref()).map(entry_name::shared),
                cluster_arn,
            ),
            ("user", old.and_then(|old| old.user.as_deref()), &user),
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
        let (_, user_changed) = self.edit_entry("user", &user, |user| addition.exec.write_to(user));
        let (file, context_changed) =
            self.set_context(context, cluster_entry, &user, addition.namespace.as_deref());
        let effect = match old {
            None => Effect::New,
            Some(_) if cluster_changed || user_changed || context_changed => Effect::Updated,
            Some(_) => Effect::Unchanged,
        };
        Ok(Added { context: context.clone(), file, effect, notes })
    }

    /// Creates or updates a context. Returns the index of its file, and whether the context
    /// changed. If `namespace` is `None`, the context keeps its namespace.
    pub fn set_context(
        &mut self,
        name: &str,
        cluster: &str,
        user: &str,
        namespace: Option<&str>,
    ) -> (usize, bool) {
        self.edit_entry("context", name, |context| {
            context.insert("cluster".into(), cluster.into());
            context.insert("user".into(), user.into());
            context.extend(namespace.map(|namespace| ("namespace".into(), namespace.into())));
        })
    }

    /// Renames a context, and updates `current-context` if it names that context. No context may be
    /// named `new` already.
    pub fn rename_context(&mut self, old: &str, new: &str) {
        let Some((file, at)) = self.positions_by_name.remove(&("context", old.into())) else {
            return;
        };
        self.files[file].data_mut()["contexts"][at]["name"] = new.into();
        self.positions_by_name.insert(("context", new.into()), (file, at));
        for data in self
            .files
            .iter_mut()
            .map(FileDraft::data_mut)
            .filter(|data| data["current-context"] == old)
        {
            data["current-context"] = new.into();
        }
    }

    /// Sets one field of a `cluster` or a `context`, or removes the field if `value` is `None`.
    pub fn set_field(&mut self, kind: &'static str, name: &str, key: &str, value: Option<&str>) {
        self.edit_entry(kind, name, |fields| match value {
            Some(value) => drop(fields.insert(key.into(), value.into())),
            None => drop(fields.shift_remove(key)),
        });
    }

    /// Writes `address` to the entry of `cluster`. Returns whether the entry changed.
    pub fn set_address(&mut self, cluster: &str, address: &Address) -> bool {
        self.edit_entry("cluster", cluster, |cluster| address.write_to(cluster)).1
    }

    /// Removes these contexts, and their clusters and kubeconfig users unless another context
    /// refers to them. A kubeconfig user that holds its own credentials is kept, because they could
    /// not be recreated.
    pub fn remove_contexts(&mut self, contexts: &[&'a Context]) {
        self.remove_only_contexts(contexts);
        let users = contexts.iter().filter_map(|context| context.user.as_deref());
        let clusters = contexts.iter().filter_map(|context| context.cluster.as_deref());
        self.remove_unused(users, clusters.flat_map(|name| [name, entry_name::shared(name)]));
    }

    /// Like [`Self::remove_contexts`], but leaves the entries that the contexts refer to.
    pub fn remove_only_contexts(&mut self, contexts: &[&'a Context]) {
        self.removed_contexts.extend(contexts.iter().map(|context| context.name.as_str()));
        self.remove("context", contexts.iter().map(|context| context.name.as_str()));
        for data in self.files.iter_mut().map(FileDraft::data_mut) {
            if data["current-context"].as_str().is_some_and(|it| self.removed_contexts.contains(it))
            {
                data["current-context"] = "".into();
            }
        }
    }

    /// Removes each of these kubeconfig users and clusters that no context refers to. A kubeconfig
    /// user that holds its own credentials is kept, and so is the shared entry of a cluster that a
    /// context reaches by another route.
    pub fn remove_unused<'n>(
        &mut self,
        users: impl Iterator<Item = &'n str>,
        clusters: impl Iterator<Item = &'n str>,
    ) {
        let users: Vec<_> = users.filter(|user| self.own_credentials(user).is_none()).collect();
        for (kind, names) in [("user", users), ("cluster", clusters.collect())] {
            let contexts = self.data().flat_map(|data| list(data, "context"));
            let named = contexts.filter_map(|it| text(&it["context"][kind]));
            let in_use: HashSet<_> =
                named.flat_map(|name| [entry_name::shared(&name).to_owned(), name]).collect();
            self.remove(kind, names.into_iter().filter(|name| !in_use.contains(*name)));
        }
    }

    pub fn set_current_context(&mut self, name: &str) {
        if self.config.current_context() != Some(name) {
            // kubectl uses the first file that sets `current-context`, so a value written to a
            // later file would have no effect.
            let first_with_setting =
                self.config.files.iter().position(|file| file.current_context.is_some());
            let file = first_with_setting.map_or(self.home, |first| first.min(self.home));
            self.root(file).insert("current-context".into(), name.into());
        }
    }

    /// Returns the text of the file that receives new entries, for printing. Secrets are removed or
    /// masked everywhere except in the entry of `cluster`.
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

    /// Returns the name of the field or variable in which a kubeconfig user holds its own
    /// credentials, if it has any.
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

    /// Returns the fields of an entry, or null if there is no such entry.
    pub fn fields(&self, kind: &'static str, name: &str) -> &Value {
        let position = self.positions_by_name.get(&(kind, name.into()));
        position.map_or(&Value::Null, |&(file, at)| &list(self.files[file].data(), kind)[at][kind])
    }

    /// Calls `write` to change the fields of an entry, creating the entry if necessary. Returns the
    /// index of its file, and whether the entry changed.
    pub fn edit_entry(
        &mut self,
        kind: &'static str,
        name: &str,
        write: impl FnOnce(&mut Map<String, Value>),
    ) -> (usize, bool) {
        let end = (self.home, list(self.files[self.home].data(), kind).len());
        let (file, at) = *self.positions_by_name.entry((kind, name.into())).or_insert(end);
        let entries = array(self.root(file).entry(format!("{kind}s")).or_insert(Value::Null));
        if at == entries.len() {
            entries.push(json!({"name": name}));
        }
        let before = entries[at].clone();
        write(object(&mut entries[at][kind]));
        (file, entries[at] != before)
    }

    fn remove<'n>(&mut self, kind: &'static str, names: impl Iterator<Item = &'n str>) {
        let removed: HashSet<_> =
            names.filter_map(|it| self.positions_by_name.remove(&(kind, it.into()))).collect();
        for (file, data) in self.files.iter_mut().map(FileDraft::data_mut).enumerate() {
            if let Some(Value::Array(entries)) = data.get_mut(format!("{kind}s")) {
                let mut positions = 0..;
                entries
                    .retain(|_| positions.next().is_some_and(|at| !removed.contains(&(file, at))));
            }
        }
        if !removed.is_empty() {
            self.rebuild_index();
        }
    }

    fn rebuild_index(&mut self) {
        self.positions_by_name.clear();
        for (file, data) in self.files.iter().map(FileDraft::data).enumerate() {
            for kind in KINDS {
                for (at, entry) in list(data, kind).iter().enumerate() {
                    let name = text(&entry["name"]).unwrap_or_default();
                    self.positions_by_name.entry((kind, name)).or_insert((file, at));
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

/// Returns a name as a string, even if it is written as a number. Returns `None` for null.
fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from).or_else(|| (!value.is_null()).then(|| value.to_string()))
}

/// Returns the map in `value`, first creating an empty one if there is none. No data is lost: the
/// types were checked when the file was read, so a value that is not a map is null.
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
