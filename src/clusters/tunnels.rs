//! Adds, changes or removes a cluster's tunnel for `kubeconfig add` and `sync`. The tunnel has a
//! cluster entry of its own, which is named by every context of the cluster that can open it.

use std::collections::HashMap;

use super::phrases::all_of;
use super::ports::Ports;
use super::report::Report;
use crate::clusters::eks::Cluster;
use crate::error::{Error, Result};
use crate::kubeconfig::program::Program;
use crate::kubeconfig::{
    self, Addition, Arguments, Context, Draft, Exec, Kubeconfig, Selection, User, entry_name,
};
use crate::system::address::host_of;
use crate::system::shell;
use crate::tunnel::{EXAMPLE, TunnelLine, TunnelOptions};

/// What the user wants done with a cluster's tunnel.
#[derive(Clone, PartialEq, Eq)]
pub enum TunnelChoice {
    Keep,
    /// Use this tunnel command, and this local port if one was specified.
    Set(TunnelLine, Option<u16>),
    /// Keep the tunnel command, but use this local port.
    Move(u16),
    Remove,
}

/// Plans the tunnel changes of one kubeconfig edit.
pub struct TunnelPlanner<'a> {
    config: &'a Kubeconfig,
    /// The contexts, grouped by the name of their cluster entry.
    contexts: HashMap<&'a str, Vec<Selection<'a>>>,
    pub ports: Ports,
}

/// The planned change to the tunnel of one cluster.
pub struct TunnelChange<'a> {
    cluster: Cluster,
    /// The cluster entry with the cluster's own address.
    shared: String,
    /// The cluster entry that has the tunnel so far, if any. It is `shared` itself if it was written
    /// by hand or by an earlier release.
    old: Option<String>,
    /// The cluster entry that the contexts name after the change.
    entry: String,
    contexts: Vec<Selection<'a>>,
    /// The local port, or `None` if the tunnel is being removed.
    port: Option<u16>,
    /// The new tunnel command. If this is `None`, each kubeconfig user keeps the command that it
    /// has.
    line: Option<TunnelLine>,
}

impl<'a> TunnelPlanner<'a> {
    pub fn new(config: &'a Kubeconfig) -> Self {
        let mut contexts = HashMap::<_, Vec<_>>::new();
        for selection in config.selections() {
            contexts.entry(selection.cluster.name.as_str()).or_default().push(selection);
        }
        Self { config, contexts, ports: Ports::of(config) }
    }

    /// Plans the change for the contexts of the cluster entry `named`, and for those of the
    /// cluster's tunnel. Returns `None` if the cluster has no tunnel and is not getting one.
    pub fn plan(
        &mut self,
        named: &str,
        cluster: &Cluster,
        choice: &TunnelChoice,
    ) -> Result<Option<TunnelChange<'a>>> {
        let shared = entry_name::shared(named);
        let usual = entry_name::routed(entry_name::TUNNEL, None, shared);
        let old = [named, &usual].into_iter().find_map(|name| Some((name, self.port_of(name)?)));
        let predecessor = old.map_or(named, |(name, _)| name);
        let own = old.map(|(name, _)| name).filter(|name| *name != shared).unwrap_or(&usual);
        let (entry, line, port) = match (choice, old) {
            (TunnelChoice::Keep | TunnelChoice::Remove, None) => return Ok(None),
            (TunnelChoice::Move(_), None) => {
                return Err(Error::usage(format!(
                    "the cluster {} has no tunnel to move",
                    cluster.name
                ))
                .remedy("To give it one, pass --tunnel too."));
            }
            (TunnelChoice::Remove, Some(_)) => (shared, None, None),
            (TunnelChoice::Keep, Some((entry, port))) => (entry, None, Some(port)),
            (TunnelChoice::Move(port), Some(_)) => {
                (own, None, Some(self.ports.claim(*port, own, predecessor)?))
            }
            (TunnelChoice::Set(line, port), _) => {
                let port = match port.or(old.map(|(_, port)| port)) {
                    Some(port) => self.ports.claim(port, own, predecessor)?,
                    None => self.ports.choose(own, &cluster.arn),
                };
                (own, Some(line.clone()), Some(port))
            }
        };
        let mut entries = vec![predecessor, named];
        entries.dedup();
        let contexts = entries.into_iter().flat_map(|name| self.contexts_of(name));
        Ok(Some(TunnelChange {
            cluster: cluster.clone(),
            shared: shared.into(),
            old: old.map(|(name, _)| name.into()),
            entry: entry.into(),
            contexts: contexts.copied().collect(),
            port,
            line,
        }))
    }

    /// Returns the port of the tunnel that `entry` leads into. A tunnel counts only if a context of
    /// the entry opens the entry's local port. Any other is a leftover, or comes from an untrusted
    /// kubeconfig.
    pub fn port_of(&self, entry: &str) -> Option<u16> {
        let port = self.config.cluster(entry).and_then(kubeconfig::Cluster::local_port)?;
        let mut tunnels = self.contexts_of(entry).iter().filter_map(|it| it.user.tunnel());
        tunnels.any(|tunnel| tunnel.port == port).then_some(port)
    }

    /// Returns the contexts that named the cluster entry `entry` before the edit.
    pub fn contexts_of(&self, entry: &str) -> &[Selection<'a>] {
        self.contexts.get(entry).map_or(&[], Vec::as_slice)
    }
}

impl TunnelChange<'_> {
    /// Gives the tunnel to a context that is about to be added.
    pub fn add_to_addition(&self, addition: &mut Addition, draft: &Draft<'_>, report: &mut Report) {
        let context = &addition.context;
        match self.options(self.inherited_by(context, draft)) {
            Some(options) => {
                addition.exec.args.extend(options.to_arguments());
                addition.cluster_entry.clone_from(&self.entry);
            }
            None if self.port.is_some() => report.warn(self.cannot_open_warning(context)),
            None => {}
        }
    }

    /// Returns the tunnel of the cluster's other contexts, for a new `context`.
    ///
    /// Another file in KUBECONFIG may be untrusted, and its tunnel command must not be copied into
    /// our entries. So the command is inherited only from the context of the same name, or from a
    /// kubeconfig user in the file that receives new entries.
    fn inherited_by(&self, context: &str, draft: &Draft<'_>) -> Option<TunnelOptions> {
        let is_ours =
            |it: &&Selection<'_>| it.context.name == context || it.user.origin.file == draft.home();
        self.contexts.iter().filter(is_ours).find_map(|it| it.user.tunnel())
    }

    /// Applies the change to the cluster entries and to the contexts, except for the context that
    /// has just been `added`. Returns whether anything changed.
    pub fn write(&self, draft: &mut Draft<'_>, report: &mut Report, added: Option<&str>) -> bool {
        let mut has_changed = self.write_cluster_entries(draft, report);
        for Selection { context, user, cluster } in &self.contexts {
            if added == Some(&context.name) || draft.has_removed(&context.name) {
                continue;
            }
            let options = self.options(user.tunnel());
            let can_follow = options.is_some() == self.port.is_some() && self.may_edit(user, draft);
            if can_follow {
                has_changed |= draft.set_tunnel(&user.name, options.as_ref());
            } else if self.line.is_some() {
                report.warn(self.cannot_open_warning(&context.name));
            }
            if cluster.name != self.entry && (can_follow || self.port.is_none()) {
                draft.set_field("context", &context.name, "cluster", Some(&self.entry));
                has_changed = true;
            }
        }
        if self.port.is_none() {
            let old = self.old.as_deref().filter(|old| *old != self.shared);
            draft.remove_unused(std::iter::empty(), old.into_iter());
        }
        has_changed
    }

    fn write_cluster_entries(&self, draft: &mut Draft<'_>, report: &mut Report) -> bool {
        let Self { cluster, shared, entry, .. } = self;
        let address = cluster.address();
        let mut has_changed = false;
        match draft.config.cluster(entry) {
            None => {
                if !draft.has_cluster(entry) {
                    draft.branch_cluster(self.old.as_ref().unwrap_or(shared), entry);
                }
                has_changed = draft.set_address(entry, &address);
            }
            // The entry must verify the cluster's own certificate authority. Otherwise any process
            // that listens on the local port would receive the token.
            Some(it)
                if self.line.is_some()
                    && (address.is_behind_gateway(it) || it.insecure_skip_tls_verify) =>
            {
                has_changed = draft.set_address(entry, &address);
            }
            Some(it) => has_changed |= draft.set_address(entry, &address.corrections_for(it)),
        }
        let had_proxy = self.contexts.iter().any(|it| it.cluster.proxy_url.is_some());
        if self.line.is_some() && had_proxy {
            report.warn(format!("the tunnel to {} takes the place of its proxy-url", cluster.name));
        }
        let leaves_shared = self.old.as_ref() == Some(shared) && entry != shared;
        if leaves_shared {
            draft.set_address(shared, &address);
            draft.set_tunnel_port(shared, self.endpoint(), None);
        }
        has_changed | draft.set_tunnel_port(entry, self.endpoint(), self.port)
    }

    /// Names the contexts that share the tunnel.
    pub fn context_names(&self) -> String {
        let sharing = self.contexts.iter().filter(|it| can_open_a_tunnel(it.user));
        all_of(sharing.map(|it| &it.context.name))
    }

    /// Returns a line for the report that shows the tunnel command, or says that the tunnel was
    /// removed. The command is read from the exec `arguments`, unless this change sets a new one.
    pub fn describe(&self, arguments: &[String]) -> Option<String> {
        match self.port {
            Some(_) => Some(format!(
                "  When you use it, it opens a tunnel with: {}",
                command_line(&self.options(Arguments(arguments).tunnel())?, &self.cluster)?
            )),
            None => Some("  It no longer has a tunnel.".into()),
        }
    }

    /// Returns the tunnel options for a kubeconfig user whose tunnel so far was `existing`. The
    /// result is `None` if the tunnel is being removed, or if there is no command for it.
    fn options(&self, existing: Option<TunnelOptions>) -> Option<TunnelOptions> {
        let line = self.line.clone().or(existing.map(|existing| existing.line))?;
        Some(options_for(line, self.port?, &self.cluster))
    }

    fn endpoint(&self) -> &str {
        self.cluster.endpoint.as_deref().unwrap_or_default()
    }

    /// Whether the tunnel options of `user` may be edited. The kubeconfig user must be used only
    /// with this cluster, so that no other cluster gets the tunnel.
    fn may_edit(&self, user: &User, draft: &Draft<'_>) -> bool {
        let is_for_this_cluster =
            |it: &&Context| it.cluster.as_deref().map(entry_name::shared) == Some(&self.shared);
        can_open_a_tunnel(user) && draft.contexts_using(&user.name).iter().all(is_for_this_cluster)
    }

    fn cannot_open_warning(&self, context: &str) -> String {
        format!(
            "the context {context} cannot open the tunnel to {}. To change that, have it run \
             eks-token directly, and pass --tunnel to `eks-token kubeconfig sync --context`",
            self.cluster.name
        )
    }
}

/// Whether `user` runs eks-token directly. Another program would reject the tunnel's options.
pub fn can_open_a_tunnel(user: &User) -> bool {
    let program = user.exec.as_ref().and_then(Exec::token_program);
    program.is_some_and(|it| it.program == Program::EksToken && it.wrapped_at.is_none())
}

/// Returns the options with which an exec entry opens a tunnel to `cluster`.
pub fn options_for(line: TunnelLine, port: u16, cluster: &Cluster) -> TunnelOptions {
    let account = line.uses("account").then(|| cluster.account().into());
    let host = host_of(cluster.endpoint.as_deref().unwrap_or_default());
    TunnelOptions { port, host, line, account }
}

/// Returns the command that an entry with these options runs, as it would be typed in a shell.
pub fn command_line(options: &TunnelOptions, cluster: &Cluster) -> Option<String> {
    Some(options.tunnel_to(cluster.signed_name(), Some(&cluster.region)).ok()?.command_line())
}

/// Returns advice for private clusters that have no proxy or tunnel in the kubeconfig. The example
/// command uses `context`, which should belong to one of those clusters.
pub fn how_to_reach(context: &str) -> [String; 2] {
    let words = ["eks-token", "kubeconfig", "sync", "--tunnel", EXAMPLE, "--context", context];
    [
        "To reach a private cluster, use a VPN or a proxy into its VPC, or give it a tunnel with ssh: or ssm:, as in:"
            .into(),
        format!("  {}", shell::command_line(&[], &words)),
    ]
}
