//! `get` for a private cluster, through a real OpenSSH to a real API server.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use crate::cases::ours;
use crate::measure::{Case, Subject};
use crate::support::{Bastion, Cluster, Source};

pub const TUNNEL: &[Case] = &[
    ("Cache hit, no tunnel", 100, || ours(Source::Role)),
    ("Cache hit, tunnel up", 100, || with_tunnel().0),
    ("Cache hit, with proof that the tunnel is alive", 10, with_proof),
    ("First call, which starts the tunnel", 2, first_call),
    ("ssh alone: the tunnel's login and one connection", 2, ssh_alone),
];

/// Also gives the API server's address, as the bastion knows it.
fn with_tunnel() -> (Subject, String) {
    let mut subject = ours(Source::Role);
    let cluster = shared_cluster(&subject);
    let bastion = Bastion::start(&subject.sandbox, &cluster);
    let address = format!("{}:{}", bastion.host, cluster.port());
    subject.words.extend(bastion.options());
    subject.servers = Some(Box::new((bastion, cluster)));
    (subject, address)
}

fn with_proof() -> Subject {
    // As if the cluster had last answered long ago.
    let (subject, _) = with_tunnel();
    subject.sandbox.script(
        "age-the-proof",
        r#"for it in .local/state/*/*/*.answered; do [ ! -e "$it" ] || echo 0 >"$it"; done"#,
    );
    Subject { prepare: Some("age-the-proof"), ..subject }
}

fn first_call() -> Subject {
    Subject { prepare: Some("eks-token tunnel stop"), ..with_tunnel().0 }
}

fn ssh_alone() -> Subject {
    let (subject, address) = with_tunnel();
    let words = ["ssh", "-F", "ssh_config", "-W", &address, "bastion"].map(String::from).into();
    Subject { words, check: |_, output| assert_eq!(output.stderr, ""), ..subject }
}

/// An idle API server takes CPU, so all the cases have one.
fn shared_cluster(subject: &Subject) -> Rc<Cluster> {
    thread_local!(static RUNNING: RefCell<Weak<Cluster>> = RefCell::default());
    let running = RUNNING.with_borrow(Weak::upgrade);
    let cluster = running.unwrap_or_else(|| Cluster::start(&subject.sandbox, "prod").into());
    RUNNING.set(Rc::downgrade(&cluster));
    cluster
}
