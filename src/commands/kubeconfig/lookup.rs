//! Finds a cluster in EKS, with the identity that its entry is to have.

use std::path::{Path, PathBuf};

use crate::aws::eks::{Cluster, Eks};
use crate::credentials::Caller;
use crate::discovery::Access;
use crate::error::{Error, Kind, Refusal, Result};
use crate::identity::{Identity, KeysOrigin, Options, Source};
use crate::kubeconfig::{Addition, Address, UserName};
use crate::sources::sts;
use crate::system::{Env, System};

#[derive(Clone)]
pub struct Found {
    pub cluster: Cluster,
    pub region: String,
    /// What the entry's arguments must say, the region aside.
    pub identity: Options,
}

/// An identity that is ready to call EKS.
pub struct Visitor {
    pub access: Access,
    /// Its own region.
    pub region: String,
    /// What its entries' arguments must say.
    pub identity: Options,
    pub source: Source,
}

/// Gets credentials as `caller`, for entries that will have `identity`.
pub fn visitor(caller: &Caller, identity: &Options) -> Result<Visitor> {
    let no_region =
        || Error::config("no region is set, and EKS needs one").remedy("Pass --region NAME.");
    let resolved = Identity::resolve(identity, &caller.system().env)?;
    if resolved.region.is_none() && !matches!(resolved.source, Source::Instance(_)) {
        return Err(no_region());
    }
    caller.with_session(|sessions, session| {
        Ok(Visitor {
            access: Access { aws: sessions.aws().clone(), keys: session.keys.clone() },
            region: session.region(sessions.identity).ok_or_else(no_region)?.into(),
            identity: pinned(identity, &resolved, &caller.system().env),
            source: sessions.identity.source.clone(),
        })
    })
}

/// The cluster of this name in the identity's own region.
pub fn one(caller: &Caller, identity: &Options, name: &str) -> Result<Found> {
    let Visitor { access, region, identity, source } = visitor(caller, identity)?;
    let eks = Eks::new(&access.aws, &region, &access.keys);
    let described = eks
        .cluster(name)
        .map_err(|error| explain(error, &source).context(format_args!("cannot look up {name}")));
    let cluster = described?.ok_or_else(|| {
        let names = eks.cluster_names().unwrap_or_default();
        let meant = names.iter().find(|other| is_typo_for(name, other));
        let hint = meant.map_or("Check the name and --profile.".into(), |meant| {
            format!("Did you mean {meant:?}?")
        });
        Error::new(
            Kind::Refused,
            format!("this identity's account has no cluster {name} in {region}"),
        )
        .remedy(format!(
            "{hint}\nTo look in every region, use `eks-token kubeconfig add` with --region all."
        ))
    })?;
    match cluster.why_unusable() {
        Some(why) => Err(Error::other(why).remedy("Try again when it is.")),
        None => Ok(Found { cluster, region, identity }),
    }
}

/// Strict, because `dev-eu` and `dev-us`, or `prod-1` and `prod-2`, are different clusters.
fn is_typo_for(typed: &str, name: &str) -> bool {
    let digits = |text: &str| text.matches(char::is_numeric).collect::<String>();
    strsim::osa_distance(&typed.to_lowercase(), &name.to_lowercase()) <= 1
        && digits(typed) == digits(name)
}

/// Adds the remedy for a refusal by EKS.
pub fn explain(error: Error, source: &Source) -> Error {
    match error.refusal() {
        Some(Refusal::Denied) => error
            .remedy("Allow this identity eks:DescribeCluster, and for --all eks:ListClusters too."),
        _ => sts::explain(error, source),
    }
}

pub fn warn_of_environment_keys(identity: &Options, system: &System) {
    let source = Identity::resolve(identity, &system.env).map(|resolved| resolved.source);
    if let Ok(Source::Keys(_, KeysOrigin::Environment)) = source {
        system.log.warn(format_args!(
            "the identity came from AWS_ACCESS_KEY_ID, and keys are never written, so the context \
             will act as whoever the environment names when it is used. Pass --profile to fix its identity"
        ));
    }
}

/// The options that give this identity from any folder, whatever is exported later.
fn pinned(options: &Options, resolved: &Identity, env: &Env) -> Options {
    let needs_profile = options.web_identity.is_none() && !options.names_identity_center();
    let profile = resolved.profile.clone().or(needs_profile.then(|| "default".into()));
    let named = Options { profile, ..options.clone() };
    let is_same = Identity::resolve(&named, env)
        .is_ok_and(|other| (&other.source, &other.roles) == (&resolved.source, &resolved.roles));

    let mut options = if is_same { named } else { options.clone() };
    options.region = None;
    options.ca_bundle = options.ca_bundle.map(absolute);
    options.web_identity = options.web_identity.map(|source| source.for_any_folder(env));
    options
}

/// For an entry, which clients run from any folder.
pub fn absolute(path: impl AsRef<Path>) -> String {
    std::path::absolute(&path)
        .unwrap_or_else(|_| PathBuf::from(path.as_ref()))
        .display()
        .to_string()
}

pub fn address_of(cluster: &Cluster) -> Address {
    Address {
        server: cluster.endpoint.clone(),
        certificate_authority_data: cluster.certificate_authority_data.clone(),
        ..Address::default()
    }
}

impl Found {
    /// An entry whose arguments are `verb`, the cluster, the region and the identity. It is named by the ARN.
    pub fn addition(&self, command: &str, verb: &[&str]) -> Addition {
        let Self { cluster, region, identity } = self;
        let flag = if cluster.outpost_id.is_some() { "--cluster-id" } else { "--cluster-name" };
        let front = [verb, &[flag, cluster.signed_name(), "--region", region]].concat();
        Addition {
            cluster_arn: cluster.arn.clone(),
            address: address_of(cluster),
            context: cluster.arn.clone(),
            namespace: None,
            user: UserName::PerIdentity,
            command: command.into(),
            args: front.into_iter().map(String::from).chain(identity.to_arguments()).collect(),
            identity: Options { sign_in: None, ..identity.clone() }.to_arguments(),
        }
    }
}
