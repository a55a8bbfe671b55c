//! Commands that do not work, ports that are taken, and options that make no sense.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};

use harness::time::MINUTE;

use super::{Private, stand_in};
use crate::support::*;

#[test]
fn a_command_that_is_missing_is_named_with_its_line() {
    let private = Private::new();

    let output = private.entry(0).args(["--tunnel", "no-such-ssh -L {port}:{host}:443"]).run();

    let line = format!("no-such-ssh -L {}:{}:443", private.port, private.host);
    output.fails(CONFIGURATION).mentions(&[
        "tunnel to prod: cannot run no-such-ssh",
        "PATH",
        &line,
    ]);
    assert!(private.listed().is_empty());
}

#[test]
fn a_command_that_exits_gives_its_last_lines_and_leaves_no_process() {
    for (ending, facts) in [("fail", ["255", "cannot prompt"]), ("succeed", ["foreground", "-f"])] {
        let private = Private::new();
        private.set_script(&format!("child flood leak complain complain {ending}"));

        let output = private.entry(0).run();

        let line = format!("--nocapture {} {}", private.port, private.host);
        output.fails(CONFIGURATION).mentions(&facts).mentions(&[
            "run it by hand",
            &line,
            "| using ",
        ]);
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
        let waited = format!("no cluster answered on port {} in 20 s", private.port);
        output.fails(CONFIGURATION).mentions(&[&waited, "| Password:", "run it by hand"]);
    }
    assert_eq!(private.runs().len(), 2);
    private.runs().iter().for_each(|run| run.ends());
}

#[test]
fn a_failure_is_repeated_only_for_a_moment_and_only_for_the_same_command() {
    let private = Private::new();
    private.set_script("complain fail");
    for _ in 0..5 {
        private.entry(0).run().fails(CONFIGURATION).mentions(&["Permission denied"]);
    }
    let attempts = private.runs().len();
    // A busy machine may take long enough for a second attempt.
    assert!(attempts < 3, "{attempts} attempts");

    private.sandbox().advance(MINUTE);
    private.entry(0).run().fails(CONFIGURATION);
    assert_eq!(private.runs().len(), attempts + 1);

    private.set_script("forward");
    private.entry(0).args(["--tunnel", &stand_in::line("corrected")]).run().token();
}

#[test]
fn a_stranger_on_the_port_is_sent_nothing_and_the_client_gets_no_token() {
    let private = Private::new();
    let stranger = TcpListener::bind((Ipv4Addr::LOCALHOST, private.port)).unwrap();

    let output = private.entry(0).run();

    let taken = format!("port {} is taken by another program", private.port);
    output.fails(CONFIGURATION).mentions(&[&taken, "--tunnel-port"]);
    assert_eq!(private.runs(), []);
    stranger.set_nonblocking(true).unwrap();
    for mut connection in stranger.incoming().map_while(Result::ok) {
        assert_eq!(connection.read(&mut [0]).unwrap_or(0), 0);
    }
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
        "cannot prompt",
    ]);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_locks_a_tunnel_could_not_be_known_so_none_is_started() {
    let private = Private::new();

    private.entry(0).without_locks().run().fails(CONFIGURATION).mentions(&["lock files"]);

    assert_eq!(private.runs(), []);
}
