//! Finds clusters in EKS, each with the identity that its entry is to have.

use std::path::{Path, PathBuf};

use crate::eks::{Cluster, Eks};
use crate::error::{Error, Kind, Refusal, Result};
use crate::kubeconfig::{Addition, UserName};
use crate::mint::Caller;
use crate::plan::{KeysOrigin, Options, Plan, Source, WebIdentityOption};
use crate::sources::sts;
use crate::system::{Env, System};

pub struct Found {
    pub cluster: Cluster,
    pub region: String,
    /// What the entry's arguments must say, the region aside.
    pub identity: Options,
}

/// The clusters that one identity sees in one region.
pub struct Directory<'a> {
    pub eks: Eks<'a>,
    region: &'a str,
    identity: &'a Options,
}

/// Lets `work` look clusters up as `caller`, for entries that will have `identity`.
pub fn with_directory<T>(
    caller: &Caller,
    identity: &Options,
    work: impl Fn(&Directory<'_>) -> Result<T>,
) -> Result<T> {
    let no_region =
        || Error::config("no region is set, and EKS needs one").remedy("Pass --region NAME.");
    let plan = Plan::resolve(identity, &caller.system.env)?;
    if plan.region.is_none() && !matches!(plan.source, Source::Instance(_)) {
        return Err(no_region());
    }
    let identity = &pinned(identity, &plan, &caller.system.env);
    caller.with_session(|sessions, session| {
        let region = session.region(sessions.plan).ok_or_else(no_region)?;
        let eks = Eks::new(sessions.aws(), region, &session.keys);
        work(&Directory { eks, region, identity }).map_err(|error| match error.refusal() {
            Some(Refusal::Denied) => error.remedy(
                "Allow this identity eks:DescribeCluster, and for --all eks:ListClusters too.",
            ),
            _ => sts::explain(error, &sessions.plan.source),
        })
    })
}

pub fn warn_of_environment_keys(identity: &Options, system: &System) {
    let source = Plan::resolve(identity, &system.env).map(|plan| plan.source);
    if let Ok(Source::Keys(_, KeysOrigin::Environment)) = source {
        system.log.warn(format_args!(
            "the identity came from AWS_ACCESS_KEY_ID, and keys are never written, so the context \
             will act as whoever the environment names when it is used. Pass --profile to fix its identity"
        ));
    }
}

/// The options that give this identity from any folder, whatever is exported later.
fn pinned(options: &Options, plan: &Plan, env: &Env) -> Options {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| PathBuf::from(path));
    let profile = plan
        .profile
        .clone()
        .or((options.web_identity.is_none() && !options.names_identity_center())
            .then(|| "default".into()));
    let named = Options { profile, ..options.clone() };
    let is_same = Plan::resolve(&named, env)
        .is_ok_and(|other| (&other.source, &other.hops) == (&plan.source, &plan.hops));

    let mut options = if is_same { named } else { options.clone() };
    options.region = None;
    options.ca_bundle = options.ca_bundle.map(|path| absolute(path.as_ref()).display().to_string());
    if let Ok(Some(WebIdentityOption::File(path))) = options.web_identity() {
        let path = absolute(&env.expand_path(&path)).display().to_string();
        options.web_identity = Some(WebIdentityOption::File(path).to_string());
    }
    options
}

impl Directory<'_> {
    /// `None` if there is no such cluster.
    pub fn describe(&self, name: &str) -> Result<Option<Found>> {
        let cluster = self
            .eks
            .cluster(name)
            .map_err(|error| error.context(format_args!("cannot look up {name}")))?;
        Ok(cluster.map(|cluster| Found {
            cluster,
            region: self.region.into(),
            identity: self.identity.clone(),
        }))
    }

    pub fn require(&self, name: &str) -> Result<Found> {
        let found = self.describe(name)?.ok_or_else(|| {
            let hint = self.eks.suggestion(name);
            Error::new(
                Kind::Refused,
                format!("this identity's account has no cluster {name} in {}", self.region),
            )
            .remedy(hint.unwrap_or_else(|| "Check the name, --region and --profile.".into()))
        })?;
        match found.why_unusable() {
            Some(why) => Err(Error::other(why).remedy("Try again when it is.")),
            None => Ok(found),
        }
    }
}

impl Found {
    pub fn why_unusable(&self) -> Option<String> {
        let Cluster { name, status, endpoint, .. } = &self.cluster;
        let is_ready = matches!(status.as_str(), "ACTIVE" | "UPDATING") && endpoint.is_some();
        (!is_ready)
            .then(|| format!("the cluster {name} is {status}, and must be ACTIVE or UPDATING"))
    }

    /// An entry whose arguments are `verb`, the cluster, the region and the identity. It is named by the ARN.
    pub fn addition(&self, command: &str, verb: &[&str]) -> Addition {
        let Self { cluster, region, identity } = self;
        let flag = if cluster.outpost_id.is_some() { "--cluster-id" } else { "--cluster-name" };
        let identity = identity.to_arguments();
        let front = [verb, &[flag, cluster.signed_name(), "--region", region]].concat();
        Addition {
            cluster_arn: cluster.arn.clone(),
            server: cluster.endpoint.clone().unwrap_or_default(),
            certificate_authority_data: cluster.certificate_authority_data.clone(),
            proxy_url: None,
            context: cluster.arn.clone(),
            user: UserName::PerIdentity,
            command: command.into(),
            args: front.into_iter().map(String::from).chain(identity.clone()).collect(),
            identity,
        }
    }
}
