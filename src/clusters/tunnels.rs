//! Gives a cluster's entries a tunnel, and keeps all its contexts leading into the same one.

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

/// Below the ports that systems hand out to connections, and Kubernetes to services.
const PORTS: Range<u16> = 20_000..30_000;
const EXAMPLE: &str = "ssh -N -L 127.0.0.1:{port}:{host}:443 BASTION";

/// What a person wants of a cluster's tunnel.
#[derive(Clone, PartialEq, Eq)]
pub enum TunnelChoice {
    Keep,
    /// With a port, if one is named.
    Set(TunnelLine, Option<u16>),
    Move(u16),
    Remove,
}

/// The tunnels of a kubeconfig that is being edited.
pub struct TunnelPlanner<'a> {
    config: &'a Kubeconfig,
    /// By the name of their cluster entry.
    contexts: HashMap<&'a str, Vec<Selection<'a>>>,
    /// The cluster entry that has each port.
    ports: HashMap<u16, String>,
}

/// What is to become of one cluster entry's tunnel.
pub struct TunnelChange<'a> {
    entry: String,
    cluster: Cluster,
    contexts: Vec<Selection<'a>>,
    /// `None` if the tunnel is being removed.
    port: Option<u16>,
    /// Without it, each user keeps its own.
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

    /// For the cluster entry named `entry`. `None` if it has no tunnel, and is not to get one.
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
                let port = port.or(old).unwrap_or_else(|| self.usual_port(entry, &cluster.arn));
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

    /// The commands that the contexts of the cluster entry named `entry` have for its tunnel.
    pub fn lines(&self, entry: &str) -> BTreeSet<String> {
        self.present(entry).map(|it| it.line.as_str().into()).collect()
    }

    /// A tunnel counts only if the entry leads into it. Another is left over, or a stranger's.
    fn present(&self, entry: &str) -> impl Iterator<Item = TunnelOptions> {
        let port = self.config.cluster(entry).and_then(kubeconfig::Cluster::local_port);
        let contexts = self.contexts.get(entry).into_iter().flatten();
        contexts.filter_map(|it| it.user.tunnel()).filter(move |it| Some(it.port) == port)
    }

    /// It follows from the ARN, so that a cluster mostly has the same one in every kubeconfig.
    fn usual_port(&self, entry: &str, arn: &str) -> u16 {
        let digest = Digest::builder("tunnel's port").add(arn).finish().to_string();
        let start = usize::from_str_radix(&digest[..7], 16).unwrap_or_default() % PORTS.len();
        let mut ports = PORTS.skip(start).chain(PORTS);
        let is_free = |port: &u16| self.ports.get(port).is_none_or(|holder| holder == entry);
        ports.find(is_free).unwrap_or(PORTS.start)
    }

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
    /// Gives the tunnel to a context that is about to be added.
    pub fn give_to(&self, addition: &mut Addition, draft: &Draft<'_>, report: &mut Report) {
        let options = self.for_new_context(&addition.context, draft, report);
        addition.exec.args.extend(options.iter().flat_map(TunnelOptions::to_arguments));
    }

    /// The same, for one that has just been added with this `user`.
    pub fn give_to_user(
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
        // Another file of KUBECONFIG may be a stranger's, and its command must not become ours.
        let is_ours =
            |it: &&Selection<'_>| it.context.name == context || it.user.origin.file == draft.home();
        let inherited = self.contexts.iter().filter(is_ours).find_map(|it| it.user.tunnel());
        let options = self.options(inherited);
        if options.is_none() && self.port.is_some() {
            report.warn(self.cannot_open(context));
        }
        options
    }

    /// Brings the cluster's entry and its contexts into line, but for one that has been `added`.
    /// Gives whether that changed anything.
    pub fn write(&self, draft: &mut Draft<'_>, report: &mut Report, added: Option<&str>) -> bool {
        let Self { entry, cluster, .. } = self;
        let present = draft.config.cluster(entry);
        // Whoever listens on the port would get the token, unless the cluster's own authority is checked.
        let lacks_its_authority = |it: &kubeconfig::Cluster| {
            cluster.address().is_behind_gateway(it)
                || it.insecure_skip_tls_verify && self.line.is_some()
        };
        let mut has_changed = false;
        if present.is_some_and(lacks_its_authority) {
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
                (_, Some(_)) => report.warn(self.cannot_open(&context.name)),
                (_, None) => {}
            }
        }
        has_changed
    }

    /// A line for a report, about an entry that has these `arguments` or gets a new command.
    pub fn describe(&self, arguments: &[String]) -> Option<String> {
        match self.port {
            Some(_) => Some(format!(
                "  When you use it, it opens a tunnel with: {}",
                self.command_line(&self.options(Arguments(arguments).tunnel())?)?
            )),
            None => Some("  It no longer has a tunnel.".into()),
        }
    }

    /// What an entry with these options runs, as a person would type it.
    pub fn command_line(&self, options: &TunnelOptions) -> Option<String> {
        let tunnel = options.fill(self.cluster.signed_name(), Some(&self.cluster.region));
        Some(tunnel.ok()?.command_line())
    }

    /// `own` is the tunnel that a user has had.
    fn options(&self, own: Option<TunnelOptions>) -> Option<TunnelOptions> {
        let line = self.line.clone().or(own.map(|own| own.line))?;
        let account = line.uses("account").then(|| self.cluster.account().into());
        Some(TunnelOptions { port: self.port?, host: host_of(self.endpoint()), line, account })
    }

    fn endpoint(&self) -> &str {
        self.cluster.endpoint.as_deref().unwrap_or_default()
    }

    /// Another program would refuse the options, and another cluster must not get this tunnel.
    fn may_edit(&self, user: &User, draft: &Draft<'_>) -> bool {
        let is_for_this_cluster = |it: &&Context| it.cluster.as_ref() == Some(&self.entry);
        let program = user.exec.as_ref().and_then(Exec::token_program);
        program.is_some_and(|it| it.program == Program::EksToken && it.wrapped_at.is_none())
            && draft.contexts_using(&user.name).iter().all(is_for_this_cluster)
    }

    fn cannot_open(&self, context: &str) -> String {
        format!(
            "the context {context} goes through the tunnel to {}, but works only while another \
             context has opened it. To change that, have it run eks-token directly, and pass \
             --tunnel to `eks-token kubeconfig sync --context`",
            self.cluster.name
        )
    }
}

/// For private clusters to which the kubeconfig knows no way. `context` is that of one of them.
pub fn how_to_reach(context: &str) -> [String; 2] {
    let words = ["eks-token", "kubeconfig", "sync", "--tunnel", EXAMPLE, "--context", context];
    [
        "To reach a private cluster, use a VPN or a proxy into its VPC, or give it a tunnel:"
            .into(),
        format!("  {}", shell::command_line(&[], &words)),
    ]
}
