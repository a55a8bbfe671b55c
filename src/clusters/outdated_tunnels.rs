//! Stops the tunnels that an edit has removed from the kubeconfig, or changed.

use std::cell::LazyCell;

use super::report::Report;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::system::Env;
use crate::tunnel::{self, RunningTunnel, Tunnel, TunnelOptions};

/// The running tunnels that a kubeconfig asks for, each with the options of those who ask.
pub struct TunnelsInUse(Vec<(Tunnel, Vec<TunnelOptions>)>);

impl TunnelsInUse {
    pub fn of(config: &Kubeconfig, env: &Env) -> Self {
        let with_askers = |running: RunningTunnel| {
            let tunnel = running.request.tunnel;
            let askers = asked_for(&tunnel, config);
            (!askers.is_empty()).then_some((tunnel, askers))
        };
        Self(tunnel::running(env).into_iter().filter_map(with_askers).collect())
    }

    /// Call this once the kubeconfig has been saved, and its lock released.
    pub fn stop_the_outdated(self, paths: &Paths, env: &Env, report: &mut Report) {
        let config = LazyCell::new(|| Kubeconfig::load_readable(paths));
        for (tunnel, before) in self.0 {
            if !asked_for(&tunnel, &config).iter().any(|now| before.contains(now)) {
                match tunnel::stop(&tunnel, env) {
                    Ok(()) => report.say(format!("Stopped the tunnel to {}.", tunnel.cluster)),
                    Err(error) => report.fail(error),
                }
            }
        }
    }
}

fn asked_for(tunnel: &Tunnel, config: &Kubeconfig) -> Vec<TunnelOptions> {
    let all = config.selections().filter_map(|selection| selection.user.tunnel());
    all.filter(|it| (it.port, &it.host) == (tunnel.port, &tunnel.host)).collect()
}
