//! The `access` step: whether the cluster lets the identity in, and lets it do anything.

use super::api::Api;
use super::{Answer, Finding, Registry, Status};
use crate::error::Result;
use crate::plan::{Plan, Source};
use crate::sources::sts::{CallerIdentity, without_path};
use crate::system::shell;

/// An IAM user or role, in the two spellings that EKS needs.
pub struct Principal {
    /// For an access entry: with its IAM path, where the plan shows one.
    arn: String,
    /// For aws-auth.
    path_free: String,
    is_path_known: bool,
}

impl Principal {
    pub fn of(plan: &Plan, identity: &CallerIdentity) -> Self {
        let path_free = identity.iam_arn();
        let known = match (plan.hops.last(), &plan.source) {
            _ if !path_free.contains(":role/") => Some(path_free.clone()),
            (Some(hop), _) => Some(hop.role_arn.clone()),
            (None, Source::WebIdentity(web)) => Some(web.role_arn.clone()),
            (None, Source::Sso(sso)) => {
                // Identity Center leaves its oldest region out of the path.
                let region = if sso.portal.region == "us-east-1" {
                    String::new()
                } else {
                    format!("{}/", sso.portal.region)
                };
                Some(path_free.replacen(
                    ":role/",
                    &format!(":role/aws-reserved/sso.amazonaws.com/{region}"),
                    1,
                ))
            }
            (None, _) => None,
        };
        Self {
            is_path_known: known.is_some(),
            arn: known.unwrap_or_else(|| path_free.clone()),
            path_free,
        }
    }
}

pub fn check(answer: &Answer, registry: &Registry<'_>, principal: &Principal) -> Finding {
    let case = Case { registry, principal };
    match answer {
        Answer::Accepted(api) => case.permissions(api),
        Answer::Refused => case.admission(true),
        Answer::Unknown => case.admission(false),
    }
}

struct Case<'a> {
    registry: &'a Registry<'a>,
    principal: &'a Principal,
}

impl Case<'_> {
    fn admission(&self, is_refused: bool) -> Finding {
        let Principal { arn, path_free, .. } = self.principal;
        let mode = self
            .registry
            .description()
            .ok()
            .flatten()
            .and_then(|cluster| cluster.authentication_mode.as_deref());
        if mode == Some("CONFIG_MAP") {
            let status = if is_refused { Status::Fault } else { Status::Skipped };
            return Finding::new(status, format!("the cluster takes identities from the aws-auth ConfigMap alone, which must map {path_free}")).fix(self.aws_auth());
        }
        let grant = match mode {
            Some("API") => self.grant(),
            _ => format!("{}\n{}", self.grant(), self.aws_auth()),
        };
        match self.entry() {
            Ok(Some(entry)) if is_refused => Finding::fault(format!("{entry} has an access entry, and is still refused"))
                .fix("An entry stops working when its user or role is deleted and made anew. Delete the entry, and create it again."),
            Ok(Some(entry)) => Finding::ok(format!("{entry} has an access entry")),
            Ok(None) if is_refused || mode == Some("API") => Finding::fault(format!("{arn} has no access entry")).fix(grant),
            Ok(None) => Finding::warning(format!("{arn} has no access entry, so it gets in only if aws-auth maps it")).fix(grant),
            Err(error) if is_refused => Finding::skipped(format!("{arn} probably has no access entry, but they cannot be read: {}", error.message())).fix(grant),
            Err(error) => Finding::skipped(format!("cannot read the access entries: {}", error.message())),
        }
    }

    fn permissions(&self, api: &Api) -> Finding {
        let namespace = self.registry.target.namespace();
        match api.has_permissions(namespace) {
            Ok(true) => {
                return Finding::ok(format!(
                    "the caller has permissions in the namespace {namespace}"
                ));
            }
            Ok(false) => {}
            Err(error) => return Finding::skipped(error.message()),
        }
        let message = format!(
            "the caller is authenticated, but has no permissions in the namespace {namespace}"
        );
        let entry = self.entry().ok().flatten();
        let elsewhere = entry.as_ref().and_then(|entry| {
            let (eks, cluster) = self.registry.client().ok()?;
            eks.policy_namespaces(cluster, entry).ok()
        });
        let elsewhere = elsewhere.unwrap_or_default();
        if let Some(first) = elsewhere.first() {
            let switch = shell::command_line(
                &[],
                &["kubectl", "config", "set-context", "--current", "--namespace", first],
            );
            return Finding::warning(format!(
                "{message}; its access policies cover {}",
                elsewhere.join(", ")
            ))
            .fix(format!("Run: {switch}"));
        }
        let associate = self.associate(entry.as_ref().unwrap_or(&self.principal.arn));
        Finding::fault(message).fix(format!(
            "Bind its user or a group to a role, or have an administrator run:\n{associate}"
        ))
    }

    /// The ARN under which the principal has an access entry.
    fn entry(&self) -> Result<Option<String>> {
        let Principal { arn, path_free, is_path_known } = self.principal;
        let (eks, cluster) = self.registry.client()?;
        match eks.access_entries(cluster) {
            Ok(entries) => Ok(entries
                .into_iter()
                .find(|entry| without_path(entry).eq_ignore_ascii_case(path_free))),
            Err(error) if error.refusal() == Some(crate::error::Refusal::Denied) => {
                match eks.has_access_entry(cluster, arn)? {
                    false if !is_path_known => Err(error),
                    found => Ok(found.then(|| arn.clone())),
                }
            }
            Err(error) => Err(error),
        }
    }

    fn grant(&self) -> String {
        let Principal { arn, is_path_known, .. } = self.principal;
        let note =
            if *is_path_known { "" } else { ", with the role's IAM path in the ARN if it has one" };
        format!(
            "Have an administrator run these{note}:\n{}\n{}",
            self.command("create-access-entry", arn, &[]),
            self.associate(arn)
        )
    }

    fn aws_auth(&self) -> String {
        let arn = &self.principal.path_free;
        match arn.contains(":role/") {
            true => format!(
                "In aws-auth, mapRoles needs the ARN without its IAM path: `rolearn: {arn}`"
            ),
            false => format!("In aws-auth, mapUsers needs `userarn: {arn}`"),
        }
    }

    fn associate(&self, arn: &str) -> String {
        let partition = arn.split(':').nth(1).unwrap_or("aws");
        let policy = format!("arn:{partition}:eks::aws:cluster-access-policy/AmazonEKSViewPolicy");
        self.command(
            "associate-access-policy",
            arn,
            &["--policy-arn", &policy, "--access-scope", "type=cluster"],
        )
    }

    fn command(&self, action: &str, arn: &str, rest: &[&str]) -> String {
        let cluster = self.registry.target.cluster.as_deref().unwrap_or("NAME");
        let region = self.registry.region.as_deref().unwrap_or("REGION");
        let front = [
            "aws",
            "eks",
            action,
            "--region",
            region,
            "--cluster-name",
            cluster,
            "--principal-arn",
            arn,
        ];
        shell::command_line(&[], &[&front, rest].concat())
    }
}
