//! `tunnel list`, `tunnel stop`, `status` and `logout`, and the commands that must start nothing.

use harness::time;
use serde_json::json;

use super::Private;
use crate::support::*;

/// `prod` is reached through a sign-in and `dev` with Bob's keys. Both tunnels are running.
fn two_tunnels() -> Private {
    let mut private = Private::new();
    private.add("dev", "--profile bob");
    private
        .sandbox()
        .write_credentials(format!("[bob]\n{}", private.sandbox().aws.user("bob").ini()));
    private.open();
    private.entry(1).run().succeeds();
    private
}

#[test]
fn list_and_status_show_the_tunnels_that_are_running_and_send_nothing() {
    let private = Private::new();
    let sandbox = private.sandbox();
    sandbox.run("tunnel list").succeeds().mentions(&["No tunnel is running."]);
    assert_eq!(sandbox.run("status --output json").json()["tunnels"], json!([]));
    private.open();
    let connections = private.runs()[0].connections();

    let [tunnel] = &private.listed()[..] else { panic!("{:?}", private.listed()) };
    let summary = format!("prod on 127.0.0.1:{}, started ", private.port);
    let (log, command) = (tunnel["log"].as_str().unwrap(), tunnel["command"].as_array().unwrap());
    sandbox.run("tunnel list").succeeds().prints(&[&summary, &private.host, log]);
    sandbox.run("status").succeeds().prints(&[&format!("Tunnel:    {summary}")]);

    assert_eq!((&tunnel["port"], &tunnel["host"]), (&json!(private.port), &json!(private.host)));
    assert_eq!(command.last(), Some(&tunnel["host"]));
    assert!(time::parse_rfc3339(tunnel["started"].as_str().unwrap()).is_some(), "{tunnel}");
    assert_eq!(sandbox.run("status --output json").json()["tunnels"], json!([tunnel]));
    assert_eq!(private.runs()[0].connections(), connections);
}

#[test]
fn stop_ends_the_tunnel_of_one_context_or_all_of_them() {
    let private = two_tunnels();
    let sandbox = private.sandbox();
    assert_eq!(private.listed_clusters(), json!(["dev", "prod"]));

    sandbox.run("tunnel stop --context dev").succeeds().mentions(&["Stopped the tunnel to dev."]);
    assert_eq!(private.alive(), [true, false]);
    sandbox.run("--context dev tunnel stop").succeeds().mentions(&["dev is not running"]);

    private.entry(1).run().succeeds();
    sandbox.run("tunnel stop").succeeds().mentions(&["tunnel to dev.", "tunnel to prod."]);
    assert_eq!(private.alive(), [false, false, false]);
}

#[test]
fn stop_ends_nothing_for_a_context_that_has_no_tunnel() {
    let mut private = Private::new();
    private.world.add("public", "--profile work");
    private.open();

    let stop = |name| private.sandbox().eks_token("tunnel stop --context").arg(name).run();
    stop("public").fails(CONFIGURATION).mentions(&["public has no tunnel"]);
    stop("prdo").fails(CONFIGURATION).mentions(&["prdo"]);
    stop("").fails(USAGE);

    assert_eq!(private.alive(), [true]);
}

#[test]
fn stop_ends_a_tunnel_that_is_still_starting_and_its_caller_is_told() {
    let private = Private::new();
    private.set_script("wait");
    let get = private.entry(0).spawn();
    time::wait_for("the command", || private.runs().pop());

    private.sandbox().run("tunnel stop").succeeds();

    get.wait().fails(CONFIGURATION).mentions(&["stopped before the cluster answered"]);
    assert_eq!(private.alive(), [false]);
}

#[test]
fn logout_stops_the_tunnels_of_what_it_ends_and_no_others() {
    each_in_parallel(
        [
            ("", [false, false]),
            ("--sso-session acme", [false, true]),
            ("--profile work", [false, true]),
            ("--profile bob", [true, false]),
            ("--context dev", [true, false]),
        ],
        |(options, alive)| {
            let private = two_tunnels();

            let output = private.sandbox().run(&format!("logout {options}"));

            output.succeeds().mentions(&["Stopped the tunnel to "]);
            assert_eq!(private.alive(), alive);
        },
    );
}

#[test]
fn logout_of_a_context_stops_its_tunnel_whoever_opened_it() {
    let private = Private::new();
    private
        .sandbox()
        .write_credentials(format!("[bob]\n{}", private.sandbox().aws.user("bob").ini()));
    private.entry(0).args(["--profile", "bob"]).run().succeeds();

    private.sandbox().run("logout --context prod").succeeds();

    assert_eq!(private.alive(), [false]);
}

#[test]
fn no_command_but_get_and_start_runs_the_tunnel_that_a_kubeconfig_names() {
    let private = Private::new();
    for command in [
        "status",
        "whoami",
        "whoami --context prod",
        "login --if-needed",
        "doctor",
        "doctor --context prod",
        "doctor --all",
        "kubeconfig sync",
        "tunnel list",
        "tunnel stop --context prod",
        "logout --context prod",
    ] {
        private.sandbox().run(command).exits(command.starts_with("doctor").into());
        assert_eq!(private.runs(), [], "{command}");
    }
}
