//! Adds, corrects and removes entries, each in the file that holds it.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::addition::{Addition, PROFILE_VARIABLES, UserName};
use super::address::Address;
use super::editor::{Editor, Saved};
use super::entries::Context;
use super::file::File;
use super::merged::Kubeconfig;
use super::yaml::Document;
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

/// The data of each file, as it is to become.
pub struct Draft<'a> {
    config: &'a Kubeconfig,
    data: Vec<Value>,
    /// The file for entries that exist nowhere yet. Others are edited where they are.
    home: usize,
}

impl<'a> Draft<'a> {
    pub fn new(config: &'a Kubeconfig, home: &Path) -> Self {
        let data = config.files.iter().map(|file| file.document.root().data()).collect();
        Self {
            config,
            data,
            home: config.files.iter().position(|file| file.path == home).unwrap_or(0),
        }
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

        let cluster_changed = self.set_address(cluster_arn, &addition.address);
        let (_, user_changed) = self.merge("user", &user, |user| {
            addition.write_exec(object(user.entry("exec").or_insert(Value::Null)))
        });
        let (file, context_changed) = self.merge("context", context, |context| {
            context.insert("cluster".into(), cluster_arn.as_str().into());
            context.insert("user".into(), user.as_str().into());
            if let Some(namespace) = &addition.namespace {
                context.insert("namespace".into(), namespace.as_str().into());
            }
        });
        let effect = match old {
            None => Effect::New,
            Some(_) if cluster_changed || user_changed || context_changed => Effect::Updated,
            Some(_) => Effect::Unchanged,
        };
        Ok(Added { context: context.clone(), file, effect, notes })
    }

    /// Gives whether that changed anything.
    pub fn set_address(&mut self, cluster: &str, address: &Address) -> bool {
        self.merge("cluster", cluster, |cluster| address.write_to(cluster)).1
    }

    /// Removes these contexts, with the clusters and plugin users that no other context names.
    /// A user that holds credentials of its own stays, since they could not be written again.
    pub fn remove_contexts(&mut self, contexts: &[&Context]) {
        let config = self.config;
        let goes = |context: &Context| contexts.iter().any(|it| std::ptr::eq(*it, context));
        let orphans = |named: fn(&Context) -> Option<&str>| {
            let staying = config.contexts().filter(|context| !goes(context));
            let in_use: HashSet<_> = staying.filter_map(named).collect();
            let named = contexts.iter().filter_map(|context| named(context));
            named.filter(|name| !in_use.contains(name)).collect::<HashSet<_>>()
        };
        let clusters = orphans(|context| context.cluster.as_deref());
        let mut users = orphans(|context| context.user.as_deref());
        users.retain(|user| self.own_credentials(user).is_none());
        let names: HashSet<_> = contexts.iter().map(|context| context.name.as_str()).collect();

        for (kind, names) in [("cluster", &clusters), ("user", &users), ("context", &names)] {
            names.iter().for_each(|name| self.remove(kind, name));
        }
        for data in &mut self.data {
            if data["current-context"].as_str().is_some_and(|name| names.contains(name)) {
                data["current-context"] = "".into();
            }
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

    /// Saves no file unless every one can be edited.
    pub fn save(&self, editor: &Editor) -> Result<Vec<(&'a File, Saved)>> {
        let edited = self.documents()?;
        edited.iter().map(|(file, document)| Ok((*file, editor.save(file, document)?))).collect()
    }

    pub fn documents(&self) -> Result<Vec<(&'a File, Document)>> {
        let changed = self
            .config
            .files
            .iter()
            .zip(&self.data)
            .filter(|(file, data)| file.document.root().data() != **data);
        let edit = |(file, data): (&'a File, _)| {
            Ok((file, file.document.with_data(data).map_err(|why| file.cannot_edit(why))?))
        };
        changed.map(edit).collect()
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
            user.exec.as_ref().is_none_or(|exec| {
                exec.args != addition.args
                    || exec.env.iter().any(|(name, _)| PROFILE_VARIABLES.contains(&name.as_str()))
            })
        })
    }

    fn others_using(&self, user: &str, context: &str) -> impl Iterator<Item = &str> {
        let others = self
            .config
            .contexts()
            .filter(move |other| other.name != context && other.user.as_deref() == Some(user));
        others.map(|other| other.name.as_str())
    }

    /// Lets `write` change the fields of an entry, which is made if need be. Gives its file, and whether it changed.
    fn merge(
        &mut self,
        kind: &str,
        name: &str,
        write: impl FnOnce(&mut Map<String, Value>),
    ) -> (usize, bool) {
        let key = format!("{kind}s");
        let found = self.find(&key, name);
        let file = found.map_or(self.home, |(file, _)| file);
        let entries = array(self.root(file).entry(&key).or_insert(Value::Null));
        let index = found.map_or(entries.len(), |(_, index)| index);
        if found.is_none() {
            entries.push(json!({"name": name}));
        }
        let before = entries[index].clone();
        write(object(&mut entries[index][kind]));
        (file, entries[index] != before)
    }

    fn remove(&mut self, kind: &str, name: &str) {
        let key = format!("{kind}s");
        if let Some((file, index)) = self.find(&key, name) {
            array(&mut self.data[file][&key]).remove(index);
        }
    }

    /// The first file whose list `key` has an entry of this name, and its place there.
    fn find(&self, key: &str, name: &str) -> Option<(usize, usize)> {
        let position =
            |data: &Value| data[key].as_array()?.iter().position(|entry| entry["name"] == name);
        self.data.iter().enumerate().find_map(|(file, data)| Some((file, position(data)?)))
    }

    fn root(&mut self, file: usize) -> &mut Map<String, Value> {
        let root = object(&mut self.data[file]);
        if root.is_empty() {
            root.extend([("apiVersion".into(), "v1".into()), ("kind".into(), "Config".into())]);
        }
        root
    }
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
