//! A large cache, and a large kubeconfig behind `status`.

use crate::cases::ours;
use crate::measure::{Case, Subject};
use crate::support::{Source, fill_cache, kubeconfig_as_the_cli_writes_it};

pub const MISSES: &[Case] = &[
    ("Miss with a live session, among 10 entries", 30, miss_among::<10>),
    ("The same among 10,000 entries", 30, miss_among::<10_000>),
    ("The same, when it is this run's turn to sweep", 30, sweeping_miss),
];

pub fn hit_among<const ENTRIES: usize>() -> Subject {
    let subject = ours(Source::Role);
    subject.sandbox.eks_token("").args(&subject.words[1..]).run().succeeds();
    fill_cache(&subject.sandbox, ENTRIES);
    subject
}

fn miss_among<const ENTRIES: usize>() -> Subject {
    let mut subject = ours(Source::Role);
    // An ExecCredential would start the check after a 401, which removes the token by itself.
    subject.words.extend(["--output", "text"].map(String::from));
    subject.check = |_, output| _ = output.prints(&["k8s-aws-v1."]);
    let sandbox = &subject.sandbox;
    sandbox.eks_token("").args(&subject.words[1..]).run().succeeds();
    sandbox.set_env("TOKEN_ENTRY", &sandbox.cache_files("token-")[0]);
    fill_cache(sandbox, ENTRIES);
    // Without -f, this fails the benchmark unless the run before it has stored a token.
    Subject { prepare: Some("sh -c 'rm $TOKEN_ENTRY'"), ..subject }
}

/// Without its note, the sweep begins anew.
fn sweeping_miss() -> Subject {
    let subject = miss_among::<10_000>();
    let sandbox = &subject.sandbox;
    sandbox.eks_token("get --cluster-name other").run().succeeds();
    sandbox.set_env("SWEEP_NOTE", &sandbox.cache_files("note-")[0]);
    Subject { prepare: Some("sh -c 'rm $TOKEN_ENTRY $SWEEP_NOTE'"), ..subject }
}

pub fn status_of_a_profile() -> Subject {
    status("status --profile dev")
}

pub fn status_among_contexts<const CONTEXTS: usize>() -> Subject {
    let subject = status("status");
    let kubeconfig = kubeconfig_as_the_cli_writes_it(CONTEXTS);
    let current = kubeconfig.lines().filter_map(|line| line.strip_prefix("- name: ")).next_back();
    let current = format!("current-context: {}\n", current.expect("a user and its context"));
    subject.sandbox.write(".kube/config", kubeconfig + &current);
    Subject {
        check: |_, output| _ = output.prints(&["Signed in.", "the current context"]),
        ..subject
    }
}

fn status(arguments: &str) -> Subject {
    let sandbox = ours(Source::IdentityCenter).sandbox;
    let program = sandbox.binary().to_owned();
    Subject {
        check: |_, output| _ = output.prints(&["Signed in."]),
        ..Subject::new(sandbox, &program, arguments)
    }
}
