//! `doctor` checks a tunnel step by step.

use std::net::{Ipv4Addr, TcpListener};

use harness::Diagnosis;
use serde_json::{Value, json};

use super::{Private, stand_in};

#[track_caller]
fn diagnose(private: &Private) -> Diagnosis {
    private.sandbox().eks_token("doctor").diagnose()
}

#[test]
fn a_tunnel_that_is_not_running_is_shown_and_one_that_is_passes_each_step() {
    let private = Private::new();
    let open_it = "kubectl version --context prod";
    diagnose(&private).says("cluster", "skipped", &["not running", &private.host, open_it]);

    private.open();

    let steps = ["leads into its tunnel", "is running", "answers through", "knows you as alice"];
    diagnose(&private).is_all_ok().says("cluster", "ok", &steps);
}

#[test]
fn an_entry_that_does_not_lead_into_its_tunnel_is_told_what_to_set() {
    let mut private = Private::new();
    let sound = private.world.config.clone();
    for (field, value, fact) in [
        (
            "server",
            json!("https://127.0.0.1:1"),
            format!("server: https://127.0.0.1:{}", private.port),
        ),
        ("tls-server-name", Value::Null, format!("tls-server-name: {}", private.host)),
        ("proxy-url", json!("http://127.0.0.1:1"), "Remove proxy-url".into()),
    ] {
        private.world.config = sound.clone();
        private.world.config["clusters"][0]["cluster"][field] = value;
        private.world.save();

        diagnose(&private).blames("cluster", &[&fact]);
    }
}

#[test]
fn a_missing_program_a_taken_port_and_the_last_failure_are_told_apart() {
    let mut private = Private::new();
    private.set_script("complain prompt fail");
    private.entry(0).run();
    diagnose(&private).blames(
        "cluster",
        &["255", "last attempt", "Permission denied (publickey).", "| Password:", "tunnel start"],
    );

    let bind = || TcpListener::bind((Ipv4Addr::LOCALHOST, private.port)).ok();
    let stranger = harness::time::wait_for("the supervisor to end", bind);
    diagnose(&private).blames("cluster", &["taken by another program"]);
    drop(stranger);

    let arguments = private.world.config["users"][0]["user"]["exec"]["args"].as_array_mut();
    arguments.unwrap().extend([json!("--tunnel"), json!("no-such-ssh {port}")]);
    private.world.save();
    diagnose(&private).blames("cluster", &["no-such-ssh, cannot be found"]);
}

#[test]
fn a_tunnel_that_hangs_is_reported_and_left_as_it_is() {
    let private = Private::new();
    private.open();
    private.runs()[0].tell("hang");

    diagnose(&private).blames("cluster", &["is running, but it hangs", "kubectl version", ".log"]);

    assert_eq!(private.alive(), [true]);
}

#[test]
fn a_far_end_that_cannot_reach_the_cluster_is_told_from_a_hang() {
    let private = Private::new();
    private.open();
    private.runs()[0].tell("refuse");

    diagnose(&private).blames("cluster", &["its far end cannot reach the cluster"]);
}

#[test]
fn a_command_that_has_ended_is_not_started_again() {
    let private = Private::new();
    private.open();
    private.end_command();

    diagnose(&private).says("cluster", "skipped", &["not running"]);

    assert_eq!(private.alive(), [false]);
}

#[test]
fn a_port_that_the_user_has_opened_is_checked_as_a_tunnel_is() {
    let private = Private::new();
    let _by_hand = stand_in::by_hand(&private);

    diagnose(&private).is_all_ok().says("cluster", "ok", &["Another program has opened"]);
}

#[test]
fn a_proxy_or_a_local_port_that_nothing_holds_is_named() {
    let mut private = Private::new();
    private.world.add("public", "--profile work");
    let (port, sound) = (private.port, private.world.config.clone());
    let cluster = sound["clusters"][1]["cluster"].clone();
    for (change, fact) in [
        (json!({"proxy-url": format!("socks5://127.0.0.1:{port}")}), "proxy"),
        (
            json!({"server": format!("https://127.0.0.1:{port}"), "proxy-url": null}),
            "local address",
        ),
    ] {
        let mut fields = cluster.as_object().unwrap().clone();
        fields.extend(change.as_object().unwrap().clone());
        private.world.config["clusters"][1]["cluster"] = fields.into();
        private.world.save();

        let diagnosis = private.sandbox().eks_token("doctor --context public").diagnose();

        diagnosis
            .blames("cluster", &[&format!("the {fact} 127.0.0.1:{port}, where nothing answers")]);
    }
}

#[test]
fn the_certificate_behind_a_tunnel_is_checked_against_the_entrys_name() {
    let mut private = Private::new();
    private.open();
    private.world.config["clusters"][0]["cluster"]["tls-server-name"] = "other.test".into();
    private.world.save();

    diagnose(&private).blames("cluster", &["certificate that does not fit"]);
}

#[cfg(unix)]
#[test]
fn a_supervisor_that_is_suspended_is_named() {
    let private = Private::new();
    private.open();

    super::signal(private.sandbox(), "STOP", &private.listed()[0]["pid"]);

    diagnose(&private).blames("cluster", &["is suspended", "eks-token tunnel stop"]);
}
