//! Stops running tunnels that a kubeconfig edit has removed or changed.

use std::cell::LazyCell;

use super::report::Report;
use crate::kubeconfig::{Kubeconfig, Paths};
use crate::system::Env;
use crate::tunnel::{self, RunningTunnel, Tunnel, TunnelOptions};

/// The running tunnels that a kubeconfig refers to, each with the tunnel options of the kubeconfig
/// users that refer to it.
pub struct TunnelsInUse(Vec<(RunningTunnel, Vec<TunnelOptions>)>);

impl TunnelsInUse {
    pub fn of(config: &Kubeconfig, env: &Env) -> Self {
        let with_options = |running: RunningTunnel| {
            let options = options_for(&running.record.tunnel, config);
            (!options.is_empty()).then_some((running, options))
        };
        Self(tunnel::running(env).into_iter().filter_map(with_options).collect())
    }

    /// Stops each tunnel for which the kubeconfig no longer has any of the options that it had
    /// before the edit. Call this after the kubeconfig has been saved and its lock released.
    pub fn stop_outdated(self, paths: &Paths, report: &mut Report) {
        let config = LazyCell::new(|| Kubeconfig::load_readable(paths));
        for (running, before) in self.0 {
            let tunnel = &running.record.tunnel;
            if !options_for(tunnel, &config).iter().any(|now| before.contains(now)) {
                match tunnel::stop(&running) {
                    Ok(()) => report.say(format!("Stopped the tunnel to {}.", tunnel.cluster)),
                    Err(error) => report.fail(error),
                }
            }
        }
    }
}

/// Returns the tunnel options of every context that has the same port and host as `tunnel`.
fn options_for(tunnel: &Tunnel, config: &Kubeconfig) -> Vec<TunnelOptions> {
    let all = config.selections().filter_map(|selection| selection.user.tunnel());
    all.filter(|it| (it.port, &it.host) == (tunnel.port, &tunnel.host)).collect()
}
