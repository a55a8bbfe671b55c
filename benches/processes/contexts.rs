//! The commands that go through a whole kubeconfig, at two sizes. Ten times the contexts should take
//! ten times the time and memory.

use harness::time::HOUR;
use harness::{ACCOUNT, Cluster, SSO_REGION, START_URL};

use crate::measure::{Case, Subject};
use crate::support::{REGION, kubeconfig_as_the_cli_writes_it, sandbox};

pub const CONTEXTS: &[Case] = &[
    ("`setup`, adding 1,000 contexts", 1, setup::<1_000>),
    ("`setup`, adding 10,000 contexts", 1, setup::<10_000>),
    ("`kubeconfig sync --prune`, removing 1,000 contexts", 1, prune::<1_000>),
    ("`kubeconfig sync --prune`, removing 10,000 contexts", 1, prune::<10_000>),
    ("`logout`, among 1,000 contexts", 1, logout::<1_000>),
    ("`logout`, among 10,000 contexts", 1, logout::<10_000>),
];

fn setup<const CONTEXTS: usize>() -> Subject {
    const ROLES: [&str; 10] = ["A", "B", "C", "D", "E", "F", "G", "H", "I", "J"];
    let subject =
        starting_with(0, &format!("setup {START_URL} --sso-region {SSO_REGION} --region {REGION}"));
    let sandbox = &subject.sandbox;
    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", 8 * HOUR));
    sandbox.aws.assign(ACCOUNT, "Shop", &ROLES);
    sandbox.aws.set_eks_page_size(100);
    for n in 0..CONTEXTS / ROLES.len() {
        sandbox.aws.add_cluster(Cluster::new(&format!("team-{n}"), REGION));
    }
    Subject {
        check: |_, output| _ = output.prints(&[&format!("added {CONTEXTS} contexts")]),
        ..subject
    }
}

fn prune<const CONTEXTS: usize>() -> Subject {
    Subject {
        check: |_, output| assert_eq!(output.stdout.matches("no longer exists").count(), CONTEXTS),
        ..starting_with(CONTEXTS, "kubeconfig sync --prune")
    }
}

fn logout<const CONTEXTS: usize>() -> Subject {
    Subject {
        check: |_, output| _ = output.mentions(&["not signed in"]),
        ..starting_with(CONTEXTS, "logout")
    }
}

fn starting_with(contexts: usize, arguments: &str) -> Subject {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.write_config(format!("[default]\n{}", sandbox.aws.user("dev").ini()));
    sandbox.write(".kube/first", kubeconfig_as_the_cli_writes_it(contexts));
    let program = sandbox.binary().to_owned();
    Subject {
        prepare: Some("cp .kube/first .kube/config"),
        ..Subject::new(sandbox, &program, arguments)
    }
}
