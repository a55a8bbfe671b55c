//! A tunnel as an entry's arguments have it, before the placeholders are filled in.
//!
//! The port and the host repeat the cluster's entry, because not every client tells its plugin of that.

use super::Tunnel;
use super::line::{Placeholders, TunnelLine};
use crate::error::Result;
use crate::token::host::region_of_server;

const FLAGS: [&str; 4] = ["--tunnel", "--tunnel-port", "--tunnel-host", "--tunnel-account"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TunnelOptions {
    pub line: TunnelLine,
    pub port: u16,
    pub host: String,
    pub account: Option<String>,
}

impl TunnelOptions {
    /// `region` stands in if the host's name has none.
    pub fn fill(&self, cluster: &str, region: Option<&str>) -> Result<Tunnel> {
        let Self { line, port, host, account } = self;
        let region_of_host = region_of_server(host);
        let region = region_of_host.as_deref().or(region);
        let values =
            Placeholders { port: *port, host, cluster, region, account: account.as_deref() };
        let words = line.fill(&values)?;
        Ok(Tunnel { cluster: cluster.into(), host: host.clone(), port: *port, words })
    }

    pub fn to_arguments(&self) -> Vec<String> {
        let Self { line, port, host, account } = self;
        let values = [
            Some(line.as_str().into()),
            Some(port.to_string()),
            Some(host.clone()),
            account.clone(),
        ];
        let given = FLAGS.into_iter().zip(values).filter_map(|(flag, it)| Some([flag.into(), it?]));
        given.flatten().collect()
    }

    /// Takes these options out of an entry's arguments, and gives their words.
    pub fn remove_from(arguments: &mut Vec<String>) -> Vec<String> {
        let mut is_value = false;
        let is_ours = |word: &mut String| {
            let is_flag = FLAGS.contains(&word.split('=').next().unwrap_or_default());
            std::mem::replace(&mut is_value, is_flag && !word.contains('=')) || is_flag
        };
        arguments.extract_if(.., is_ours).collect()
    }
}
