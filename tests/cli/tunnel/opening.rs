//! `get` starts a tunnel, shares it, and replaces it.

use harness::time::{self, MINUTE};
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
fn a_running_tunnel_is_proved_only_now_and_then() {
    let private = Private::new();
    private.open();
    let connections = || private.runs()[0].connections();

    private.sandbox().advance(MINUTE);
    let before = connections();
    private.open();
    assert_eq!(connections(), before + 1);

    // However long a busy machine takes, one of these runs comes soon enough after a proof.
    time::wait_for("a run that makes no connection", || {
        let before = connections();
        private.open();
        (connections() == before).then_some(())
    });

    private.sandbox().advance(-MINUTE);
    let before = connections();
    private.open();
    assert_eq!(connections(), before + 1, "a proof from the future is none");
    assert_eq!(private.alive(), [true]);
}

#[test]
fn a_tunnel_that_has_died_is_replaced_and_its_children_go_with_it() {
    let private = Private::new();
    private.set_script("child forward");
    private.open();

    private.runs()[0].tell("exit");
    private.runs()[1].ends();
    time::wait_for("its end to be noticed", || private.listed().is_empty().then_some(()));
    private.open();

    assert_eq!(private.alive(), [false, false, true, true]);
}

#[test]
fn a_tunnel_that_hangs_is_replaced_once_for_all_who_find_it_so() {
    let private = Private::new();
    private.open();

    private.runs()[0].tell("hang");
    private.sandbox().advance(MINUTE);
    for output in stampede((0..3).map(|_| private.entry(0))) {
        output.succeeds();
    }

    assert_eq!(private.alive(), [false, true]);
}

#[test]
fn the_tunnel_to_a_cluster_that_has_been_recreated_is_replaced() {
    let private = Private::new();
    private.open();

    private
        .entry(0)
        .args(["--tunnel-host", "https://NEW.gr7.eu-west-1.eks.amazonaws.com"])
        .run()
        .succeeds();

    assert_eq!(private.alive(), [false, true]);
    assert_eq!(private.runs()[1].facts()["arguments"][1], "new.gr7.eu-west-1.eks.amazonaws.com");
}

#[test]
fn a_client_is_told_to_come_back_within_a_minute_and_a_script_is_told_the_truth() {
    let private = Private::new();

    let (for_client, after) = (private.open(), private.sandbox().local_now());
    let for_script = private.entry(0).args(["--output", "external"]).run();

    assert!(for_client.expiry() < after + MINUTE, "{for_client}");
    assert!(for_script.expiry() > after + 10 * MINUTE, "{for_script}");
}

#[test]
fn a_client_that_comes_back_when_it_was_told_to_is_not_taken_to_have_met_a_401() {
    let private = Private::new();
    let sandbox = private.sandbox();
    let again = || private.entry(0).by_the_same_client().run();
    for _ in 0..5 {
        sandbox.advance(again().expiry() - sandbox.local_now());
    }
    assert_eq!(sandbox.await_session_checks(), 0);

    sandbox.aws.revoke_sessions();
    // Two of these runs are within one stated life of each other.
    let tokens = [(); 3].map(|()| again().token());
    assert!(sandbox.aws.verify(&tokens[0], "prod").is_err());
    sandbox.await_session_checks();
    assert!(sandbox.aws.verify(&again().token(), "prod").is_ok());
}

#[test]
fn each_value_stays_one_argument_and_no_shell_reads_it() {
    let private = Private::new();
    let name = "a;b&$(c)'{host}\"";
    let line = stand_in::line(r#"{cluster} "in {region} of {account}""#);

    let get = private.entry(0).args(["--cluster-name", name, "--region", "us-east-1"]);
    get.args(["--tunnel", &line, "--tunnel-account", "111122223333"]).run().succeeds();

    assert_eq!(
        private.runs()[0].facts()["arguments"],
        json!([private.port.to_string(), private.host, name, "in eu-west-1 of 111122223333"])
    );
}

#[test]
fn the_command_is_the_entrys_identity_to_an_aws_tool() {
    let private = Private::new();
    let sandbox = private.sandbox();
    let ambient =
        [("AWS_PROFILE", "work"), ("AWS_REGION", "us-east-1"), ("AWS_SECURITY_TOKEN", "old")];
    let get = ambient.iter().fold(private.entry(0), |get, (name, value)| get.env(name, value));
    let entry = sandbox.who(&get.run(), "prod");

    let variables = private.runs()[0].facts()["env"].take();
    let variables = variables.as_object().unwrap().iter();
    let tool = variables
        .clone()
        .fold(sandbox.get(""), |get, (name, value)| get.env(name, value.as_str().unwrap()));

    assert_eq!(sandbox.caller_of(&tool.run()).arn, entry.arn);
    let mut of_aws: Vec<_> = variables
        .filter(|(name, _)| {
            ["PROFILE", "REGION", "SECURITY", "EXEC_INFO"].iter().any(|it| name.contains(it))
        })
        .filter(|(name, _)| name.starts_with("AWS_") || name.starts_with("KUBE"))
        .map(|(name, value)| format!("{name}={}", value.as_str().unwrap()))
        .collect();
    of_aws.sort();
    assert_eq!(of_aws, ["AWS_DEFAULT_REGION=eu-west-1", "AWS_REGION=eu-west-1"]);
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
    fn a_tunnel_is_still_known_and_ended_when_its_supervisor_is_killed_or_frozen() {
        each_in_parallel(["KILL", "STOP"], |name| {
            let private = Private::new();
            private.set_script("child forward");
            private.open();

            signal(private.sandbox(), name, &private.listed()[0]["pid"]);
            private.open();
            assert_eq!(private.alive(), [true, true]);

            private.sandbox().run("tunnel stop").succeeds();
            private.runs().iter().for_each(|run| run.ends());
        });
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
