//! Adding clusters: each gets a cluster, a user and a context entry, merged into any that are there.

use std::path::Path;

use ring::digest::{SHA256, digest};
use serde_json::{Map, Value, json};

use super::editor::{Editor, Saved};
use super::file::File;
use super::merged::Kubeconfig;
use super::yaml::Document;
use crate::error::{Error, Result};
use crate::exec::{V1, V1BETA1};

const INSTALL_HINT: &str = "This context gets its token from eks-token, which is not on this program's PATH. \
    Install it, or write its full path here with: eks-token kubeconfig convert --absolute";
/// They would still choose an identity, now that the arguments do.
const PROFILE_VARIABLES: [&str; 2] = ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"];

pub struct Addition {
    /// Also the name of the cluster entry.
    pub cluster_arn: String,
    pub server: String,
    pub certificate_authority_data: Option<String>,
    pub proxy_url: Option<String>,
    pub context: String,
    pub user: UserName,
    pub command: String,
    pub args: Vec<String>,
    /// Those of `args` that decide who the caller becomes.
    pub identity: Vec<String>,
}

pub enum UserName {
    PerIdentity,
    /// The cluster's ARN, as the AWS CLI has it, unless that would change who another context is.
    ClusterArn,
    Given(String),
}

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

impl Addition {
    /// `dev@ARN` for a profile alone; with any other option, `dev-Role-1f2e3d4c@ARN`.
    pub fn identity_name(&self) -> String {
        let last = |flag: &str| {
            self.identity.windows(2).rfind(|pair| pair[0] == flag).map(|pair| pair[1].as_str())
        };
        let label = match (last("--profile"), self.identity.len()) {
            (Some(profile), 2) => profile.to_owned(),
            (None, 0) => "+environment".to_owned(),
            (profile, _) => {
                let role = last("--role-arn").and_then(|arn| arn.rsplit('/').next());
                let hash = hex::encode(
                    &digest(&SHA256, self.identity.join("\0").as_bytes()).as_ref()[..4],
                );
                [profile, role, Some(&hash)].into_iter().flatten().collect::<Vec<_>>().join("-")
            }
        };
        format!("{label}@{}", self.cluster_arn)
    }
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

        let (_, cluster_changed) =
            self.merge("cluster", cluster_arn, |cluster| write_cluster(cluster, addition));
        let (_, user_changed) = self.merge("user", &user, |user| {
            write_exec(object(user.entry("exec").or_insert(Value::Null)), addition)
        });
        let (file, context_changed) = self.merge("context", context, |context| {
            context.insert("cluster".into(), cluster_arn.as_str().into());
            context.insert("user".into(), user.as_str().into());
        });
        let effect = match old {
            None => Effect::New,
            Some(_) if cluster_changed || user_changed || context_changed => Effect::Updated,
            Some(_) => Effect::Unchanged,
        };
        Ok(Added { context: context.clone(), file, effect, notes })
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
        let position =
            |data: &Value| data[&key].as_array()?.iter().position(|entry| entry["name"] == name);
        let found =
            self.data.iter().enumerate().find_map(|(file, data)| Some((file, position(data)?)));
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

    fn root(&mut self, file: usize) -> &mut Map<String, Value> {
        let root = object(&mut self.data[file]);
        if root.is_empty() {
            root.extend([("apiVersion".into(), "v1".into()), ("kind".into(), "Config".into())]);
        }
        root
    }
}

fn write_cluster(cluster: &mut Map<String, Value>, addition: &Addition) {
    cluster.insert("server".into(), addition.server.as_str().into());
    if let Some(data) = &addition.certificate_authority_data {
        cluster.insert("certificate-authority-data".into(), data.as_str().into());
        // client-go refuses either of these beside the data.
        cluster.shift_remove("certificate-authority");
        cluster.shift_remove("insecure-skip-tls-verify");
    }
    if let Some(url) = &addition.proxy_url {
        cluster.insert("proxy-url".into(), url.as_str().into());
    }
}

fn write_exec(exec: &mut Map<String, Value>, addition: &Addition) {
    // Every client takes v1beta1, and it is what we answer those that do not name a version.
    if exec.get("apiVersion").is_none_or(|version| version != V1) {
        exec.insert("apiVersion".into(), V1BETA1.into());
    }
    exec.insert("command".into(), addition.command.as_str().into());
    exec.insert("args".into(), addition.args.as_slice().into());
    exec.entry("interactiveMode").or_insert("IfAvailable".into());
    exec.entry("installHint").or_insert(INSTALL_HINT.into());
    if let Some(Value::Array(env)) = exec.get_mut("env") {
        env.retain(|variable| !PROFILE_VARIABLES.iter().any(|name| variable["name"] == *name));
        if env.is_empty() {
            exec.shift_remove("env");
        }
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
