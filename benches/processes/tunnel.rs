//! `get` for a private cluster, through a real OpenSSH.

use crate::cases::ours;
use crate::measure::{Case, Subject};
use crate::relay::{HOST, start_bastion};
use crate::support::Source;

pub const TUNNEL: &[Case] = &[
    ("Cache hit, no tunnel", 100, || ours(Source::Role)),
    ("Cache hit, tunnel up", 100, with_tunnel),
    ("First call, which starts the tunnel", 2, first_call),
    ("ssh alone: the tunnel's login and one connection", 2, ssh_alone),
];

pub fn with_tunnel() -> Subject {
    let mut subject = ours(Source::Role);
    let bastion = start_bastion(&subject.sandbox);
    subject.words.extend(bastion.options());
    Subject { servers: Some(Box::new(bastion)), finish: Some("eks-token tunnel stop"), ..subject }
}

fn first_call() -> Subject {
    Subject { prepare: Some("eks-token tunnel stop"), ..with_tunnel() }
}

fn ssh_alone() -> Subject {
    let words = ["ssh", "-W", &format!("{HOST}:443"), "bastion"].map(String::from).into();
    Subject { words, check: |_, output| assert_eq!(output.stderr, ""), ..with_tunnel() }
}
