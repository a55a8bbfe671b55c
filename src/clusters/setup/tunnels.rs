//! Sets each cluster's tunnel from the rules in a team's file, unless the user has configured
//! another way to reach the cluster.

use std::collections::{BTreeMap, BTreeSet};

use super::rules::{ClusterRules, TUNNEL};
use super::user;
use super::written::WrittenContext;
use crate::clusters::report::Report;
use crate::clusters::tunnels::{TunnelChange, TunnelChoice, TunnelPlanner};
use crate::error::Result;
use crate::kubeconfig::{Draft, Effect};
use crate::tunnel::TunnelLine;

pub struct TunnelWriter<'a> {
    pub rules: &'a ClusterRules<'a>,
    pub earlier_rules: &'a [ClusterRules<'a>],
}

impl TunnelWriter<'_> {
    /// Applies the tunnel rules. Call this after all the contexts are written, because every
    /// context of a cluster shares one tunnel.
    pub fn write_all(
        &self,
        written: &mut [WrittenContext<'_>],
        draft: &mut Draft<'_>,
        report: &mut Report,
    ) {
        let mut by_cluster = BTreeMap::<_, Vec<_>>::new();
        for context in written {
            by_cluster.entry(&context.cluster.arn).or_default().push(context);
        }
        let mut planner = TunnelPlanner::new(draft.config);
        for (arn, contexts) in by_cluster {
            let choice = self.choose(&contexts, &planner.lines(arn), draft);
            match choice.and_then(|choice| planner.plan(arn, contexts[0].cluster, &choice)) {
                Ok(Some(change)) => write(&change, contexts, draft, report),
                Ok(None) => {}
                Err(error) => report.fail(error),
            }
        }
    }

    /// Decides what to do with one cluster's tunnel. `contexts` are the cluster's contexts, and
    /// `present` holds their existing tunnel commands. A route that no earlier rule explains is the
    /// user's own choice, and is kept.
    fn choose(
        &self,
        contexts: &[&mut WrittenContext<'_>],
        present: &BTreeSet<String>,
        draft: &Draft<'_>,
    ) -> Result<TunnelChoice> {
        let WrittenContext { cluster, names, .. } = &*contexts[0];
        let was_wanted =
            |line| self.earlier_rules.iter().any(|rules| rules.get(names, TUNNEL) == line);
        let is_new = contexts.iter().all(|it| it.effect == Effect::New);
        let is_ours = match present.is_empty() {
            true => {
                !draft.has_proxy_or_tunnel(&cluster.arn, cluster.endpoint.as_deref())
                    && (is_new || was_wanted(None))
            }
            false => present.iter().all(|line| was_wanted(Some(line))),
        };
        Ok(match self.rules.get(names, TUNNEL) {
            _ if !is_ours => TunnelChoice::Keep,
            Some(line) => TunnelChoice::Set(TunnelLine::parse(line)?, None),
            None => TunnelChoice::Remove,
        })
    }
}

fn write(
    change: &TunnelChange<'_>,
    contexts: Vec<&mut WrittenContext<'_>>,
    draft: &mut Draft<'_>,
    report: &mut Report,
) {
    let has_changed = change.write(draft, report, None);
    for written in contexts {
        let user = user::name(&written.role.name, &written.cluster.arn);
        match written.effect {
            Effect::New => change.add_to_user(&user, &written.context, draft, report),
            _ if has_changed => written.effect = Effect::Updated,
            _ => {}
        }
        let before = draft.config.user(&user).and_then(|user| user.tunnel());
        let new = draft.tunnel_of(&user).filter(|now| Some(now) != before.as_ref());
        written.new_tunnel = new.and_then(|options| change.command_line(&options));
    }
}
