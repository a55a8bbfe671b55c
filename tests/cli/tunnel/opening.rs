//! `get` starts a tunnel, and shares it.

use harness::time;
use serde_json::json;

use super::{Private, stand_in};
use crate::support::*;

#[test]
fn get_returns_once_the_tunnel_answers_and_leaves_it_running() {
    let private = Private::new();
    private.set_script("wait forward");

    let mut get = private.entry(0).spawn();
    time::wait_for("the command", || private.runs().pop());
    assert!(get.is_running());
    private.sandbox().write("go", "");

    // This also waits for the end of stdout and stderr, as a client does.
    private.sandbox().who(get.wait().is_quiet(), "prod");
    assert_eq!(private.alive(), [true]);
    assert!(private.runs()[0].connections() > 0);
}

#[test]
fn ten_callers_at_once_start_one_tunnel() {
    let private = Private::new();

    for output in stampede((0..10).map(|_| private.entry(0))) {
        private.sandbox().who(&output, "prod");
    }

    assert_eq!(private.alive(), [true]);
}

#[test]
fn the_contexts_of_a_cluster_share_its_tunnel_and_another_cluster_has_its_own() {
    let mut private = Private::new();
    private.add("dev", "--profile work");
    private
        .sandbox()
        .write_credentials(format!("[bob]\n{}", private.sandbox().aws.user("bob").ini()));
    private.open();

    let as_bob = private.entry(0).args(["--profile", "bob", "--tunnel", &stand_in::line("bob")]);
    assert_eq!(private.sandbox().who(&as_bob.run(), "prod").principal, user("bob"));
    assert_eq!(private.alive(), [true]);

    private.entry(1).run().succeeds();
    assert_eq!(private.alive(), [true, true]);
}

#[test]
fn get_sends_nothing_through_a_tunnel_that_is_open() {
    let private = Private::new();
    private.open();
    let before = private.runs()[0].connections();

    private.sandbox().advance(5 * time::MINUTE);
    private.open();

    assert_eq!((private.runs()[0].connections(), private.alive()), (before, vec![true]));
}

#[test]
fn a_command_that_has_died_takes_its_children_along_and_the_next_get_brings_its_own_environment() {
    let private = Private::new();
    private.set_script("child forward");
    private.open();

    private.runs()[0].tell("exit");
    private.runs()[1].ends();
    private.entry(0).env("SSH_AUTH_SOCK", "new-agent").run().succeeds();

    assert_eq!(private.alive(), [false, false, true, true]);
    assert_eq!(private.runs()[2].facts()["env"]["SSH_AUTH_SOCK"], "new-agent");
}

#[test]
fn a_cluster_of_the_same_name_gets_the_port_only_when_the_old_one_no_longer_answers() {
    let private = Private::new();
    private.open();
    let host = "new.gr7.eu-west-1.eks.amazonaws.com";
    let get = || private.entry(0).args(["--tunnel-host", &host.to_uppercase()]).run();

    get().fails(CONFIGURATION).mentions(&["another cluster of that name", &private.host]);
    assert_eq!(private.alive(), [true]);

    private.runs()[0].tell("refuse");
    get().succeeds();
    assert_eq!(private.alive(), [false, true]);
    assert_eq!(private.runs()[1].facts()["arguments"][1], host);
}

#[test]
fn a_port_on_which_another_program_leads_to_the_cluster_is_used() {
    let private = Private::new();
    let _by_hand = stand_in::by_hand(&private);

    private.open();

    assert_eq!((private.runs().len(), private.listed()), (1, vec![]));
}

#[test]
fn a_client_with_another_state_folder_shares_the_tunnel_and_can_stop_it() {
    let private = Private::new();
    let elsewhere = private.sandbox().path("flatpak/state");
    private.entry(0).env("XDG_STATE_HOME", &elsewhere).run().succeeds();

    private.open();
    assert_eq!(private.listed_clusters(), json!(["prod"]));

    private.sandbox().eks_token("logout").env("XDG_STATE_HOME", &elsewhere).run().succeeds();
    assert_eq!(private.alive(), [false]);
}

#[test]
fn the_folder_of_the_program_is_on_its_path() {
    let private = Private::new();
    private.open();

    let path = private.runs()[0].facts()["env"]["PATH"].take();
    let program = std::env::current_exe().unwrap();
    assert_eq!(std::env::split_paths(path.as_str().unwrap()).last().as_deref(), program.parent());
}

#[test]
fn each_value_stays_one_argument_and_no_shell_reads_it() {
    let private = Private::new();
    let name = "a;b&$(c)'{host}\"";
    let line = stand_in::line(r#"{cluster} "in {region} of {account}""#);

    let get = private.entry(0).args(["--cluster-name", name, "--region", "us-east-1"]);
    get.args(["--tunnel", &line, "--tunnel-account", "111122223333"]).run().succeeds();

    let arguments = private.runs()[0].facts()["arguments"].take();
    assert_ne!(arguments[0], private.port.to_string(), "the command has a port of its own");
    assert_eq!(
        arguments,
        json!([arguments[0], private.host, name, "in eu-west-1 of 111122223333"])
    );
}

#[test]
fn the_log_is_bounded_and_no_file_of_the_tunnel_holds_a_secret() {
    let private = Private::new();
    private.set_script("flood leak forward");
    private.open();

    let log = private.listed()[0]["log"].as_str().unwrap().to_owned();
    let text = time::wait_for("the last line", || {
        std::fs::read_to_string(&log).ok().filter(|text| text.contains("using "))
    });

    assert!(text.len() < 1 << 20, "{} bytes", text.len());
    private.sandbox().aws.assert_no_secret_in(&all_text_under(&private.sandbox().state_dir()));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(log).unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn nothing_is_started_for_someone_who_gets_no_token() {
    let private = Private::new();
    private.sandbox().run("logout").succeeds();

    private.entry(0).run().fails(NEEDS_LOGIN);

    assert_eq!(private.runs(), []);
}

#[cfg(unix)]
mod on_unix {
    use super::super::signal;
    use super::*;

    #[test]
    fn the_tunnel_keeps_no_pipe_that_the_caller_had_open() {
        let private = Private::new();

        private.entry(0).in_shell(r#""$@" 7>&1 | cat"#).run().token();

        assert_eq!(private.alive(), [true]);
    }

    #[test]
    fn ctrl_c_while_it_starts_leaves_the_tunnel_for_the_next_caller() {
        let private = Private::new();
        private.set_script("wait forward");
        let get = private.entry(0).spawn();
        time::wait_for("the command", || private.runs().pop());

        get.interrupt();
        assert_eq!(get.wait().code, None);
        private.sandbox().write("go", "");
        private.open();

        assert_eq!(private.alive(), [true]);
    }

    #[test]
    fn a_command_that_is_suspended_is_ended() {
        let private = Private::new();
        private.open();

        signal(private.sandbox(), "STOP", &private.runs()[0].facts()["pid"]);
        private.runs()[0].ends();
        private.open();

        assert_eq!(private.alive(), [false, true]);
    }

    #[test]
    fn no_process_outlives_a_supervisor_that_is_ended_killed_or_frozen() {
        each_in_parallel(["TERM", "KILL", "STOP"], |name| {
            let private = Private::new();
            private.set_script("child forward");
            private.open();

            signal(private.sandbox(), name, &private.listed()[0]["pid"]);
            if name == "STOP" {
                private.sandbox().run("tunnel stop").succeeds();
            }

            private.runs().iter().for_each(|run| run.ends());
            time::wait_for("the port to close", || (!private.is_listening()).then_some(()));
            private.open();
        });
    }

    #[test]
    fn a_user_at_a_terminal_sees_what_a_slow_command_says_once() {
        let private = Private::new();
        private.set_script("touch wait complain fail");
        let terminal = harness::Terminal::open();
        let get = private.entry(0).stderr(terminal.device()).spawn();

        terminal.wait_for("to open the tunnel to prod.");
        terminal.wait_for("| Confirm user presence");
        private.sandbox().write("go", "");
        get.wait().exits(CONFIGURATION);

        terminal.wait_for("tunnel start --context prod");
        for line in ["Confirm user presence", "Permission denied"] {
            assert_eq!(terminal.screen().matches(line).count(), 1, "{}", terminal.screen());
        }
    }

    #[test]
    fn the_process_id_in_a_record_from_before_a_restart_is_left_alone() {
        let private = Private::new();
        private.open();
        let sandbox = private.sandbox();
        let record = private.listed()[0]["log"].as_str().unwrap().replace(".log", ".record");
        let mut old: serde_json::Value = serde_json::from_str(&sandbox.read(&record)).unwrap();
        sandbox.run("tunnel stop").succeeds();
        let mut bystander = sandbox.command("sleep").arg("600").spawn();
        old["process_id"] = bystander.id().into();
        harness::set_mode(sandbox.write(&record, old.to_string()), 0o600);

        sandbox.run("tunnel stop").succeeds().mentions(&["No tunnel is running."]);
        private.open();

        assert_eq!(private.alive(), [false, true]);
        assert!(bystander.is_running());
    }
}
