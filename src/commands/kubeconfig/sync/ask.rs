//! Asks EKS about each cluster, as the identities of the contexts that use it.

use std::collections::HashMap;

use super::target::Target;
use crate::aws::eks::Cluster;
use crate::cli::SubjectArgs;
use crate::discovery::{self, Access, Worker};
use crate::error::{Cause, Error, Kind, Refusal, Result};
use crate::kubeconfig::{Invocation, Selection};
use crate::sources::sts::Sts;
use crate::subject::{Asker, Command};
use crate::system::System;
use crate::token::host::StsHost;

/// After this many identities in a row could not reach AWS, the rest are not tried.
const MOST_OUTAGES: usize = 2;

pub enum Answer {
    Exists(Box<Cluster>),
    /// EKS has said so, in the account and region of the cluster's ARN.
    Gone,
    /// Nothing went wrong, but there is no telling.
    Unknown {
        why: String,
        advice: Option<String>,
    },
    Failed(Error),
}

impl Answer {
    /// Whether another identity might learn more.
    fn is_open(&self) -> bool {
        match self {
            Self::Exists(_) | Self::Gone => false,
            Self::Unknown { .. } => true,
            Self::Failed(error) => error.kind() != Kind::Network,
        }
    }
}

/// An answer for each target. All are asked by their first context, then those that are still
/// open by their second, and so on.
pub fn ask_about(targets: &[Target<'_>], system: &System) -> Vec<Answer> {
    let mut answers: Vec<Option<Answer>> = targets.iter().map(|_| None).collect();
    let mut identities = Identities { system, known: HashMap::new(), outages: Vec::new() };
    for turn in 0..targets.iter().map(|target| target.contexts.len()).max().unwrap_or(0) {
        let (mut questions, mut news) = (Vec::new(), Vec::new());
        for (index, target) in targets.iter().enumerate() {
            let is_open = answers[index].as_ref().is_none_or(Answer::is_open);
            let Some(selection) = target.contexts.get(turn).filter(|_| is_open) else { continue };
            match identities.question(target, selection) {
                Ok(question) => questions.push((index, question)),
                Err(answer) => news.push((index, answer)),
            }
        }
        news.extend(discovery::in_regions(
            "Reading clusters",
            &questions,
            |(_, question)| question.region,
            |(index, question), worker| {
                (*index, question.ask(worker).unwrap_or_else(Answer::Failed))
            },
        ));
        for (index, answer) in news {
            // A failure says more than that some other context could not ask at all.
            if !matches!((&answers[index], &answer), (Some(_), Answer::Unknown { .. })) {
                answers[index] = Some(answer);
            }
        }
    }
    answers.into_iter().flatten().collect()
}

struct Question<'a> {
    access: Access,
    name: &'a str,
    region: &'a str,
    account: Option<&'a str>,
}

impl Question<'_> {
    fn ask(&self, worker: Worker<'_>) -> Result<Answer> {
        let Self { access, name, region, account } = self;
        let described =
            access.eks(region, worker).cluster(name).map_err(|error| match error.refusal() {
                Some(Refusal::Denied) => error.remedy("Allow this identity eks:DescribeCluster."),
                _ => error,
            })?;
        let Some(account) = account else {
            let unproven = || Answer::Unknown {
                why: format!(
                    "its identity sees no cluster {name} in {region}, but the entry does not say which account it is in"
                ),
                advice: Some(
                    "If the cluster is gone, use: kubectl config delete-context NAME".into(),
                ),
            };
            return Ok(described.map_or_else(unproven, |cluster| Answer::Exists(cluster.into())));
        };
        let asked_in = match &described {
            Some(cluster) => cluster.account().to_owned(),
            None => self.own_account()?,
        };
        Ok(match described {
            _ if asked_in != *account => Answer::Unknown {
                why: format!(
                    "its identity is in account {asked_in}, and only account {account} can ask EKS about the cluster"
                ),
                advice: None,
            },
            Some(cluster) => Answer::Exists(cluster.into()),
            None => Answer::Gone,
        })
    }

    fn own_account(&self) -> Result<String> {
        let Access { aws, keys } = &self.access;
        let host = StsHost::new(Some(self.region), aws.settings.fips, aws.settings.dual_stack);
        Ok(Sts::new(&aws.anew(), &host, Some(keys)).caller()?.account)
    }
}

/// Gets each identity's credentials once. It goes one by one, since any may ask for an MFA code.
struct Identities<'a> {
    system: &'a System,
    known: HashMap<String, Result<Access>>,
    /// The failures to reach AWS since it last answered.
    outages: Vec<Error>,
}

impl Identities<'_> {
    fn question<'a>(
        &mut self,
        target: &'a Target<'_>,
        selection: &Selection<'_>,
    ) -> std::result::Result<Question<'a>, Answer> {
        let unknown = |why: String| Answer::Unknown {
            why,
            advice: Some(format!(
                "To look it up with an identity of your choice, run: {}",
                target.add_command()
            )),
        };
        let invocation = selection
            .read(&self.system.env)
            .require_direct(selection.context)
            .map_err(|error| unknown(error.message()))?;
        let (Some(name), Some(region)) = (&target.name, &target.region) else {
            return Err(unknown(
                "the entry does not say which cluster and region it is for".into(),
            ));
        };
        let access =
            self.access(selection, invocation, region).map_err(|error| match *error.cause {
                Cause::Untrusted { .. } => unknown(error.message()),
                _ => Answer::Failed(error),
            })?;
        Ok(Question { access, name, region, account: target.account.as_deref() })
    }

    fn access(
        &mut self,
        selection: &Selection<'_>,
        mut invocation: Invocation,
        region: &str,
    ) -> Result<Access> {
        invocation.get.options.region = Some(region.into());
        let asker =
            Asker { command: Command::Sync, args: &SubjectArgs::default(), system: self.system };
        let caller = asker.caller_of_entry(&selection.context.name, invocation)?;
        let identity = caller.identity()?;
        let key = format!("{} {:?}", identity.key(), identity.settings);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        if let Some(outage) = self.outages.get(MOST_OUTAGES - 1) {
            return Err(outage.clone());
        }
        let access = caller.with_session(|sessions, session| {
            Ok(Access::new(sessions.aws(), &session.keys, self.known.values().flatten()))
        });
        match &access {
            Err(error) if error.kind() == Kind::Network => self.outages.push(error.clone()),
            _ => self.outages.clear(),
        }
        self.known.insert(key, access.clone());
        access
    }
}
