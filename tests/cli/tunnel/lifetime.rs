//! How long a tunnel and its tokens last.

use harness::time::{self, MINUTE};

use super::{Private, is_echoed};

#[test]
fn a_token_states_its_usual_life_except_to_a_client_in_a_ci_job() {
    let private = Private::new();
    let life = |get: harness::Command<'_>| get.run().expiry() - private.sandbox().local_now();

    assert!(life(private.entry(0)) > 10 * MINUTE);
    for (name, value) in [("CI", "true"), ("TF_BUILD", "True"), ("CI_JOB_TOKEN", "made-up")] {
        assert!(life(private.entry(0).env(name, value)) <= 30, "{name}");
        assert!(
            life(private.entry(0).env(name, value).args(["--output", "external"])) > 10 * MINUTE
        );
    }
}

#[test]
fn the_tunnel_of_a_ci_job_ends_by_itself_unless_a_connection_or_a_token_needs_it() {
    let [unused, connected, promised] = [(); 3].map(|()| Private::new());
    for private in [&connected, &promised, &unused] {
        private.sandbox().hurry();
        private.entry(0).env("CI", "true").run().succeeds();
    }
    let client = connected.connect();
    // The token of someone outside the job lasts longer than the job's tunnel would.
    promised.open();

    unused.runs()[0].ends();
    time::wait_for("the port to close", || (!unused.is_listening()).then_some(()));
    assert!(is_echoed(&client));
    assert_eq!(promised.alive(), [true]);

    drop(client);
    connected.runs()[0].ends();
}

#[cfg(target_os = "linux")]
#[test]
fn old_files_from_before_a_restart_are_removed() {
    let private = Private::new();
    let folder = private.sandbox().state_dir().join("tunnels");
    let [old, recent] = ["20443-00000000.log", "20443-11111111.log"]
        .map(|name| private.sandbox().write(folder.join(name), ""));
    std::fs::File::open(&old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();

    private.open();

    assert_eq!((old.exists(), recent.exists()), (false, true));
}
