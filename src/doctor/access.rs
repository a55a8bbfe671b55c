//! The `access` step: whether the cluster has granted the identity access, by an access entry or
//! the aws-auth ConfigMap, and whether the identity has any permissions there.

use super::api::Api;
use super::{EksLookup, Finding, ServerAnswer};
use crate::auth::aws::arn::Arn;
use crate::auth::sources::Principal;
use crate::error::{Refusal, Result};
use crate::system::shell;

pub fn check(answer: &ServerAnswer, lookup: &EksLookup<'_>, principal: &Principal) -> Finding {
    let access = AccessCheck { lookup, principal };
    match answer {
        ServerAnswer::Accepted(api, _) => access.permissions(api),
        ServerAnswer::Refused => access.why_refused(),
        ServerAnswer::Unreachable(_) | ServerAnswer::None(_) | ServerAnswer::NoAddress => {
            access.check_without_server()
        }
    }
}

struct AccessCheck<'a> {
    lookup: &'a EksLookup<'a>,
    principal: &'a Principal,
}

/// Where a cluster looks up which IAM principals have access.
#[derive(PartialEq)]
enum AuthenticationMode {
    AccessEntries,
    AwsAuth,
    /// The cluster uses both access entries and the aws-auth ConfigMap, or its mode is unknown.
    Either,
}

impl AccessCheck<'_> {
    fn why_refused(&self) -> Finding {
        let (cluster, who) = (self.lookup.name, &self.principal.title);
        let not_granted = format!(
            "You are signed in, but the cluster {cluster} has not granted access to {who}."
        );
        if self.mode() == AuthenticationMode::AwsAuth {
            let fault = Finding::fault(not_granted);
            return fault
                .fix(format!("Ask its administrator to add this {}", self.aws_auth_place()))
                .paste(self.aws_auth_line());
        }
        match self.entry() {
            Ok(Some(entry)) => Finding::fault(format!(
                "The cluster {cluster} still refuses {who}, although it has an access entry."
            ))
            .fix(
                "An access entry stops working when its user or role is deleted and created again.",
            )
            .fix("Ask an administrator to create the entry anew.")
            .detail(format!("It is for {entry}."))
            .guess(),
            Ok(None) => self
                .with_grant_commands(Finding::fault(not_granted))
                .detail("EKS lists no access entry for it."),
            Err(error) => {
                let elsewhere = match self.lookup.is_in_another_account() {
                    true => format!(
                        " It is not in your account, {}, so check your profile or role.",
                        self.lookup.account
                    ),
                    false => String::new(),
                };
                let fault = Finding::fault(format!(
                    "The cluster {cluster} refuses {who}, most likely because it has not granted it access.{elsewhere}"
                ));
                self.with_grant_commands(fault)
                    .detail(format!("The access entries cannot be read: {}.", error.message()))
                    .guess()
            }
        }
    }

    /// Checks access through the EKS API alone. This is for a cluster whose server was not reached,
    /// which the `cluster` step has already reported.
    fn check_without_server(&self) -> Finding {
        let (cluster, who) = (self.lookup.name, &self.principal.title);
        match (self.mode(), self.entry()) {
            (AuthenticationMode::AwsAuth, _) => Finding::skipped("Only the cluster can say whom its aws-auth ConfigMap lets in."),
            (_, Ok(Some(entry))) => Finding::ok(format!("{entry} has an access entry.")),
            (AuthenticationMode::AccessEntries, Ok(None)) => self.with_grant_commands(Finding::fault(format!(
                "The cluster {cluster} has no access entry for {who}."
            ))),
            (AuthenticationMode::Either, Ok(None)) => self.with_grant_commands(Finding::warning(format!(
                "The cluster {cluster} has no access entry for {who}, so it gets in only if the aws-auth ConfigMap lists it."
            )).symptom()),
            (_, Err(error)) => Finding::skipped(format!("The access entries cannot be read: {}.", error.message())),
        }
    }

    fn permissions(&self, api: &Api) -> Finding {
        let (cluster, namespace) = (self.lookup.name, self.lookup.target.namespace());
        match api.has_permissions(namespace) {
            Ok(true) => {
                return Finding::ok(format!("You have permissions in the namespace {namespace}."));
            }
            Ok(false) => {}
            Err(error) => {
                return Finding::unchecked(format!(
                    "Your permissions could not be checked: {}.",
                    error.message()
                ))
                .fix("Try again, or ask the cluster with `kubectl auth can-i --list`.");
            }
        }
        let message = format!(
            "The cluster {cluster} lets you in, but gives {} no permissions in the namespace {namespace}.",
            self.principal.title
        );
        let entry = self.entry().ok().flatten();
        let elsewhere = entry
            .as_ref()
            .and_then(|entry| self.lookup.client().ok()?.policy_namespaces(cluster, entry).ok());
        match (&elsewhere.unwrap_or_default()[..], self.lookup.target.context) {
            ([], _) => {
                let arn = entry.as_ref().unwrap_or(&self.principal.arn);
                let mut fault =
                    Finding::fault(message).fix(format!("Ask {} to run:", self.administrator()));
                // An identity that has access through aws-auth needs an access entry before an
                // access policy can be associated with it.
                if entry.is_none() {
                    fault = fault.paste(self.command("create-access-entry", arn, &[]));
                }
                match self.mode() {
                    AuthenticationMode::AwsAuth => Finding { fix: Vec::new(), ..fault }
                        .fix("Ask its administrator for a RoleBinding for your user or one of your groups."),
                    _ => fault.paste(self.associate_policy_command(arn)).detail("A RoleBinding for your user or one of your groups would do as well."),
                }
            }
            (namespaces, context) => {
                let warning =
                    Finding::warning(format!("{message} It does in {}.", namespaces.join(", ")));
                context.into_iter().fold(warning, |warning, context| {
                    let name = &context.selection.context.name;
                    let words = ["config", "set-context", name, "--namespace", &namespaces[0]];
                    warning
                        .fix("Switch to that namespace:")
                        .paste(context.command_of("kubectl", &words))
                })
            }
        }
    }

    fn mode(&self) -> AuthenticationMode {
        let cluster = self.lookup.description().ok().flatten();
        match cluster.and_then(|cluster| cluster.authentication_mode.as_deref()) {
            Some("API") => AuthenticationMode::AccessEntries,
            Some("CONFIG_MAP") => AuthenticationMode::AwsAuth,
            _ => AuthenticationMode::Either,
        }
    }

    /// Returns the principal ARN of the identity's access entry, or `None` if it has no access
    /// entry.
    fn entry(&self) -> Result<Option<String>> {
        let Principal { arn, arn_without_path, is_path_known, .. } = self.principal;
        let (eks, cluster) = (self.lookup.client()?, self.lookup.name);
        match eks.access_entries(cluster) {
            Ok(entries) => Ok(entries
                .into_iter()
                .find(|entry| Arn::is_same_principal(entry, arn_without_path))),
            Err(error) if error.refusal() == Some(Refusal::Denied) => {
                match eks.has_access_entry(cluster, arn)? {
                    false if !is_path_known => Err(error),
                    found => Ok(found.then(|| arn.clone())),
                }
            }
            Err(error) => Err(error),
        }
    }

    /// Adds to `finding` the commands with which an administrator can grant the identity access.
    fn with_grant_commands(&self, finding: Finding) -> Finding {
        let Principal { arn, is_path_known, .. } = self.principal;
        let note = if *is_path_known {
            ""
        } else {
            ", adding the role's IAM path to its ARN if it has one"
        };
        let finding = finding
            .fix(format!("Ask {} to run{note}:", self.administrator()))
            .paste(self.command("create-access-entry", arn, &[]))
            .paste(self.associate_policy_command(arn));
        match self.mode() {
            AuthenticationMode::AccessEntries => finding,
            _ => finding.detail(format!(
                "Or they can add this {} `{}`.",
                self.aws_auth_place(),
                self.aws_auth_line()
            )),
        }
    }

    fn administrator(&self) -> String {
        let described = || Some(self.lookup.description().ok()??.account());
        match self.lookup.target.context.and_then(|it| it.account()).or_else(described) {
            Some(account) => format!("an administrator of account {account}"),
            None => "an administrator of the cluster".into(),
        }
    }

    fn aws_auth_place(&self) -> String {
        let list = if self.principal.is_role() { "mapRoles" } else { "mapUsers" };
        format!("to {list} in the aws-auth ConfigMap, with a username and groups:")
    }

    fn aws_auth_line(&self) -> String {
        let key = if self.principal.is_role() { "rolearn" } else { "userarn" };
        format!("{key}: {}", self.principal.arn_without_path)
    }

    /// Returns the command that associates `AmazonEKSViewPolicy` with `arn`. Read-only access is
    /// the least that is useful, and an administrator will know when to grant more.
    fn associate_policy_command(&self, arn: &str) -> String {
        let partition = Arn::parse(arn).map_or("aws", |arn| arn.partition);
        let policy = format!("arn:{partition}:eks::aws:cluster-access-policy/AmazonEKSViewPolicy");
        self.command(
            "associate-access-policy",
            arn,
            &["--policy-arn", &policy, "--access-scope", "type=cluster"],
        )
    }

    fn command(&self, action: &str, arn: &str, rest: &[&str]) -> String {
        let mut words = vec!["aws", "eks", action];
        words.extend(self.lookup.region.iter().flat_map(|region| ["--region", region]));
        words.extend(["--cluster-name", self.lookup.name, "--principal-arn", arn]);
        shell::command_line(&[], &[&words, rest].concat())
    }
}
