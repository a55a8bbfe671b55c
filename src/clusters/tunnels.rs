//! Adds, changes or removes the tunnel in a cluster's kubeconfig entries, and keeps all the
//! contexts of that cluster on the same tunnel.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::report::Report;
use crate::auth::identity::Digest;
use crate::clusters::eks::Cluster;
use crate::error::{Error, Result};
use crate::kubeconfig::program::Program;
use crate::kubeconfig::{
    self, Addition, Arguments, Context, Draft, Exec, Kubeconfig, Selection, User,
};
use crate::system::address::host_of;
use crate::system::shell;
use crate::tunnel::{TunnelLine, TunnelOptions};

/// The range that local tunnel ports are chosen from. It lies below the ephemeral ports of
/// operating systems and the NodePort range of Kubernetes.
const PORTS: Range<u16> = 20_000..30_000;
const EXAMPLE: &str = "ssh -N -L 127.0.0.1:{port}:{host}:443 BASTION";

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

/// Plans the tunnel changes of one kubeconfig edit, and makes sure that no two clusters get the
/// same local port.
pub struct TunnelPlanner<'a> {
    config: &'a Kubeconfig,
    /// The contexts, grouped by the name of their cluster entry.
    contexts: HashMap<&'a str, Vec<Selection<'a>>>,
    /// Maps each local port to the name of the cluster entry that uses it.
    ports: HashMap<u16, String>,
}

/// The planned change to the tunnel of one cluster entry.
pub struct TunnelChange<'a> {
    entry: String,
    cluster: Cluster,
    contexts: Vec<Selection<'a>>,
    /// The local port, or `None` if the tunnel is being removed.
    port: Option<u16>,
    /// The new tunnel command. If this is `None`, each kubeconfig user keeps the command that it
    /// has.
    line: Option<TunnelLine>,
}

impl<'a> TunnelPlanner<'a> {
    pub fn new(config: &'a Kubeconfig) -> Self {
        let (mut contexts, mut ports) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for selection in config.selections() {
            let name = &selection.cluster.name;
            ports.extend(selection.cluster.local_port().map(|port| (port, name.clone())));
            contexts.entry(name.as_str()).or_default().push(selection);
        }
        Self { config, contexts, ports }
    }

    /// Plans the change for the cluster entry named `entry`. Returns `None` if the entry has no
    /// tunnel and is not getting one.
    pub fn plan(
        &mut self,
        entry: &str,
        cluster: &Cluster,
        choice: &TunnelChoice,
    ) -> Result<Option<TunnelChange<'a>>> {
        let contexts = self.contexts.get(entry).cloned().unwrap_or_default();
        let old = self.present(entry).next().map(|it| it.port);
        let (line, port) = match (choice, old) {
            (TunnelChoice::Keep | TunnelChoice::Remove, None) => return Ok(None),
            (TunnelChoice::Move(_), None) => {
                return Err(Error::usage(format!(
                    "the cluster {} has no tunnel to move",
                    cluster.name
                ))
                .remedy("To give it one, pass --tunnel too."));
            }
            (TunnelChoice::Remove, Some(_)) => (None, None),
            (TunnelChoice::Keep, Some(old)) => (None, Some(old)),
            (TunnelChoice::Move(port), Some(_)) => (None, Some(self.claim(*port, entry)?)),
            (TunnelChoice::Set(line, port), _) => {
                let port = port.or(old).unwrap_or_else(|| self.default_port(entry, &cluster.arn));
                (Some(line.clone()), Some(self.claim(port, entry)?))
            }
        };
        Ok(Some(TunnelChange {
            entry: entry.into(),
            cluster: cluster.clone(),
            contexts,
            port,
            line,
        }))
    }

    /// Returns the distinct tunnel commands of the contexts that use the cluster entry named
    /// `entry`.
    pub fn lines(&self, entry: &str) -> BTreeSet<String> {
        self.present(entry).map(|it| it.line.as_str().into()).collect()
    }

    /// Returns the tunnels of the contexts that use `entry`. A tunnel counts only if the entry's
    /// server is on the tunnel's local port. Any other is a leftover, or comes from an untrusted
    /// kubeconfig.
    fn present(&self, entry: &str) -> impl Iterator<Item = TunnelOptions> {
        let port = self.config.cluster(entry).and_then(kubeconfig::Cluster::local_port);
        let contexts = self.contexts.get(entry).into_iter().flatten();
        contexts.filter_map(|it| it.user.tunnel()).filter(move |it| Some(it.port) == port)
    }

    /// Picks a port that no other cluster entry uses. The search starts from a hash of the ARN, so
    /// that a cluster usually gets the same port in every kubeconfig.
    fn default_port(&self, entry: &str, arn: &str) -> u16 {
        let digest = Digest::builder("tunnel's port").add(arn).finish().to_string();
        let start = usize::from_str_radix(&digest[..7], 16).unwrap_or_default() % PORTS.len();
        let mut ports = PORTS.skip(start).chain(PORTS);
        let is_free = |port: &u16| self.ports.get(port).is_none_or(|holder| holder == entry);
        ports.find(is_free).unwrap_or(PORTS.start)
    }

    /// Reserves `port` for `entry`. Fails if another cluster entry already uses the port.
    fn claim(&mut self, port: u16, entry: &str) -> Result<u16> {
        match self.ports.entry(port).or_insert_with(|| entry.into()) {
            holder if holder == entry => Ok(port),
            holder => {
                Err(Error::config(format!("the cluster entry {holder} has port {port} already"))
                    .remedy("Choose another with --tunnel-port."))
            }
        }
    }
}

impl TunnelChange<'_> {
    /// Adds the tunnel options to the arguments of a context that is about to be added.
    pub fn add_to_addition(&self, addition: &mut Addition, draft: &Draft<'_>, report: &mut Report) {
        let options = self.for_new_context(&addition.context, draft, report);
        addition.exec.args.extend(options.iter().flat_map(TunnelOptions::to_arguments));
    }

    /// Adds the tunnel options to the kubeconfig user of a context that has just been added.
    pub fn add_to_user(
        &self,
        user: &str,
        context: &str,
        draft: &mut Draft<'_>,
        report: &mut Report,
    ) {
        let options = self.for_new_context(context, draft, report);
        draft.set_tunnel(user, options.as_ref());
    }

    fn for_new_context(
        &self,
        context: &str,
        draft: &Draft<'_>,
        report: &mut Report,
    ) -> Option<TunnelOptions> {
        // Another file in KUBECONFIG may be untrusted, and its tunnel command must not be copied
        // into our entries. So the command is inherited only from the context of the same name, or
        // from a kubeconfig user in the file that receives new entries.
        let is_ours =
            |it: &&Selection<'_>| it.context.name == context || it.user.origin.file == draft.home();
        let inherited = self.contexts.iter().filter(is_ours).find_map(|it| it.user.tunnel());
        let options = self.options(inherited);
        if options.is_none() && self.port.is_some() {
            report.warn(self.cannot_open_warning(context));
        }
        options
    }

    /// Applies the change to the cluster entry and to its contexts, except for the context that has
    /// just been `added`. Returns whether anything changed.
    pub fn write(&self, draft: &mut Draft<'_>, report: &mut Report, added: Option<&str>) -> bool {
        let Self { entry, cluster, .. } = self;
        let present = draft.config.cluster(entry);
        // The entry must verify the cluster's own certificate authority. Otherwise any process that
        // listens on the local port would receive the token.
        let skips_cluster_ca = |it: &kubeconfig::Cluster| {
            cluster.address().is_behind_gateway(it)
                || it.insecure_skip_tls_verify && self.line.is_some()
        };
        let mut has_changed = false;
        if present.is_some_and(skips_cluster_ca) {
            has_changed = draft.set_address(entry, &cluster.address());
        }
        if self.port.is_some() && draft.has_proxy(entry) {
            report.warn(format!("the tunnel to {} takes the place of its proxy-url", cluster.name));
        }
        has_changed |= draft.set_tunnel_port(entry, self.endpoint(), self.port);
        for Selection { context, user, .. } in &self.contexts {
            let options = self.options(user.tunnel());
            match (&options, self.port) {
                _ if added == Some(&context.name) || draft.has_removed(&context.name) => {}
                (Some(_), _) | (None, None) if self.may_edit(user, draft) => {
                    has_changed |= draft.set_tunnel(&user.name, options.as_ref());
                }
                (_, Some(_)) => report.warn(self.cannot_open_warning(&context.name)),
                (_, None) => {}
            }
        }
        has_changed
    }

    /// Returns a line for the report that shows the tunnel command, or says that the tunnel was
    /// removed. The command is read from the exec `arguments`, unless this change sets a new one.
    pub fn describe(&self, arguments: &[String]) -> Option<String> {
        match self.port {
            Some(_) => Some(format!(
                "  When you use it, it opens a tunnel with: {}",
                self.command_line(&self.options(Arguments(arguments).tunnel())?)?
            )),
            None => Some("  It no longer has a tunnel.".into()),
        }
    }

    /// Returns the command that an entry with these options runs, as it would be typed in a shell.
    pub fn command_line(&self, options: &TunnelOptions) -> Option<String> {
        let tunnel = options.fill(self.cluster.signed_name(), Some(&self.cluster.region));
        Some(tunnel.ok()?.command_line())
    }

    /// Returns the tunnel options for a kubeconfig user whose tunnel so far was `existing`. The
    /// result is `None` if the tunnel is being removed, or if there is no command for it.
    fn options(&self, existing: Option<TunnelOptions>) -> Option<TunnelOptions> {
        let line = self.line.clone().or(existing.map(|existing| existing.line))?;
        let account = line.uses("account").then(|| self.cluster.account().into());
        Some(TunnelOptions { port: self.port?, host: host_of(self.endpoint()), line, account })
    }

    fn endpoint(&self) -> &str {
        self.cluster.endpoint.as_deref().unwrap_or_default()
    }

    /// Whether the tunnel options of `user` may be edited. The kubeconfig user must run eks-token
    /// directly, because another program would reject the options. It must also be used only with
    /// this cluster, so that no other cluster gets the tunnel.
    fn may_edit(&self, user: &User, draft: &Draft<'_>) -> bool {
        let is_for_this_cluster = |it: &&Context| it.cluster.as_ref() == Some(&self.entry);
        let program = user.exec.as_ref().and_then(Exec::token_program);
        program.is_some_and(|it| it.program == Program::EksToken && it.wrapped_at.is_none())
            && draft.contexts_using(&user.name).iter().all(is_for_this_cluster)
    }

    fn cannot_open_warning(&self, context: &str) -> String {
        format!(
            "the context {context} goes through the tunnel to {}, but works only while another \
             context has opened it. To change that, have it run eks-token directly, and pass \
             --tunnel to `eks-token kubeconfig sync --context`",
            self.cluster.name
        )
    }
}

/// Returns advice for private clusters that have no proxy or tunnel in the kubeconfig. The example
/// command uses `context`, which should belong to one of those clusters.
pub fn how_to_reach(context: &str) -> [String; 2] {
    let words = ["eks-token", "kubeconfig", "sync", "--tunnel", EXAMPLE, "--context", context];
    [
        "To reach a private cluster, use a VPN or a proxy into its VPC, or give it a tunnel:"
            .into(),
        format!("  {}", shell::command_line(&[], &words)),
    ]
}
