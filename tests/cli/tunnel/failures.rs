//! Commands that do not work, ports that are taken, and options that make no sense.

use std::net::{Ipv4Addr, TcpListener};

use harness::time;

use super::{Private, stand_in};
use crate::support::*;

#[test]
fn a_command_that_is_missing_is_named_and_the_port_is_left_free() {
    let private = Private::new();

    let output = private.entry(0).args(["--tunnel", "no-such-ssh -L {port}:{host}:443"]).run();

    output.fails(CONFIGURATION).mentions(&["tunnel to prod: cannot run no-such-ssh", "PATH"]);
    time::wait_for("the supervisor to end", || private.listed().is_empty().then_some(()));
}

#[test]
fn a_command_that_exits_gives_its_last_lines_and_leaves_no_process() {
    for (ending, facts) in
        [("fail", ["255", "where it can prompt"]), ("succeed", ["foreground", "-f"])]
    {
        let private = Private::new();
        private.set_script(&format!("child flood leak complain complain {ending}"));

        let output = private.entry(0).run();

        let start = "eks-token tunnel start --context prod";
        output.fails(CONFIGURATION).mentions(&facts).mentions(&[start, "| using "]);
        assert_eq!(output.stderr.matches("Permission denied (publickey).").count(), 1, "{output}");
        assert!(output.stderr.lines().count() < 12 && !output.stderr.contains('\x1b'), "{output}");
        assert_eq!(private.runs().len(), 2);
        private.runs().iter().for_each(|run| run.ends());
    }
}

#[test]
fn a_command_that_never_listens_is_ended_and_waited_for_only_once() {
    let private = Private::new();
    private.set_script("child prompt");
    private.sandbox().hurry();

    let mut outputs = stampede((0..3).map(|_| private.entry(0)));
    outputs.push(private.entry(0).run());

    for output in outputs {
        output.fails(CONFIGURATION).mentions(&["did not listen", "| Password:", "tunnel start"]);
    }
    assert_eq!(private.runs().len(), 2);
    private.runs().iter().for_each(|run| run.ends());
}

#[test]
fn a_command_that_listens_is_not_blamed_for_a_cluster_that_is_silent() {
    let private = Private::new();
    private.set_script("wait forward");
    private.sandbox().hurry();
    let get = private.entry(0).spawn();
    time::wait_for("the command", || private.runs().pop()).tell("hang");
    private.sandbox().write("go", "");

    get.wait()
        .fails(CONFIGURATION)
        .mentions(&["listens, but the cluster is silent", "security group"]);
}

#[test]
fn a_command_that_keeps_failing_is_tried_with_a_growing_pause() {
    let private = Private::new();
    private.set_script("complain fail");
    let pause = || {
        let output = private.entry(0).run();
        output.fails(CONFIGURATION).mentions(&["Permission denied"]);
        let rest = output.stderr.split_once("not tried again for ").unwrap().1;
        // The clock runs on while the error is being written.
        rest.split(' ').next().unwrap().parse::<u32>().unwrap().next_multiple_of(10)
    };
    let mut pauses = Vec::new();
    for _ in 0..5 {
        private.sandbox().advance(time::MINUTE);
        pauses.push(pause());
    }
    assert_eq!((pauses, private.runs().len()), (vec![10, 20, 40, 60, 60], 5));

    pause();
    assert_eq!(private.runs().len(), 5);

    private.set_script("forward");
    private.entry(0).args(["--tunnel", &stand_in::line("corrected")]).run().token();
}

#[test]
fn a_client_that_runs_get_again_is_shown_the_failure_once() {
    let private = Private::new();
    private.set_script("complain fail");

    let outputs = [(); 3].map(|()| private.entry(0).by_the_same_client().run());

    outputs[0].fails(CONFIGURATION).mentions(&["Permission denied", "tunnel start"]);
    for output in &outputs[1..] {
        output.fails(CONFIGURATION).mentions(&["still not open"]);
        assert_eq!(output.stderr.lines().count(), 1, "{output}");
    }
}

#[test]
fn a_port_on_which_no_server_answers_gives_the_client_no_token() {
    let private = Private::new();
    let _stranger = TcpListener::bind((Ipv4Addr::LOCALHOST, private.port)).unwrap();

    let output = private.entry(0).run();

    let taken = format!("port {} is taken by another program", private.port);
    output.fails(CONFIGURATION).mentions(&[&taken, "--tunnel-port"]);
    assert_eq!(private.runs(), []);
}

#[test]
fn the_tunnel_of_another_cluster_is_neither_used_nor_ended() {
    let mut private = Private::new();
    private.add("dev", "--profile work");
    private.open();

    let output = private.entry(1).args(["--tunnel-port", &private.port.to_string()]).run();

    output.fails(CONFIGURATION).mentions(&["tunnel to dev", "taken by the tunnel to prod"]);
    assert_eq!(private.alive(), [true]);
}

#[test]
fn options_that_describe_no_tunnel_are_refused_before_anything_is_run() {
    let private = Private::new();
    for (options, fact) in [
        (&["--tunnel", "ssh -L 8443:{host}:443 b"][..], "has no {port}"),
        (&["--tunnel", ""], "has no {port}"),
        (&["--tunnel", "ssh -L {port}:{hots}:443 b"], "unknown placeholder, {hots}"),
        (&["--tunnel", "ssh -L \"{port}"], "never closed"),
        (&["--tunnel", "ssh -L {port} {account}"], "--tunnel-account"),
        (&["--tunnel", "ssh:-oProxyCommand=x"], "begins with -"),
        (&["--tunnel", "ssm:"], "names no machine"),
        (&["--tunnel", "ssh:b -p 2222"], "more than a destination"),
        (&["--tunnel-port", "0"], "--tunnel-port"),
        (&["--tunnel-host=-oProxyCommand=x"], "not a host name"),
        (&["--tunnel-host", "a b"], "not a host name"),
    ] {
        private.entry(0).args(options).run().fails(USAGE).mentions(&[fact]);
    }
    private.sandbox().get("--tunnel {port}").run().fails(USAGE).mentions(&["--tunnel-host"]);
    private.sandbox().get("--tunnel-port 1").run().fails(USAGE).mentions(&["--tunnel <LINE>"]);
    assert_eq!((private.runs().len(), private.sandbox().aws.connections()), (0, 0));
}

#[cfg(unix)]
#[test]
fn a_command_cannot_reach_the_callers_terminal() {
    let private = Private::new();
    private.sandbox().script("asks", "printf 'Password: ' >/dev/tty && read -r _ </dev/tty");
    let terminal = harness::Terminal::open();

    let output = private.entry(0).args(["--tunnel", "asks {port}"]).controlled_by(&terminal).run();

    output.fails(CONFIGURATION).mentions(&[
        "asks failed (exit status",
        "/dev/tty",
        "where it can prompt",
    ]);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_locks_a_tunnel_could_not_be_known_so_none_is_started() {
    let private = Private::new();

    private.entry(0).without_locks().run().fails(CONFIGURATION).mentions(&["lock files"]);

    assert_eq!(private.runs(), []);
}

#[test]
fn a_command_that_leaves_its_port_to_another_process_is_not_started_again_and_again() {
    let private = Private::new();
    private.set_script("wait");
    let get = private.entry(0).spawn();
    let command = time::wait_for("the command", || private.runs().pop());
    private.set_script("forward");
    let port = command.facts()["arguments"][0].as_str().unwrap().parse().unwrap();
    let _shared_connection = stand_in::by_hand_on(&private, port);
    get.wait().token();

    command.tell("exit");
    time::wait_for("its end to be noticed", || {
        private.sandbox().run("tunnel list").stdout.contains("has ended").then_some(())
    });

    private.entry(0).run().fails(CONFIGURATION).mentions(&["foreground", "ControlPath=none"]);
    assert_eq!(private.runs().len(), 2);
}
