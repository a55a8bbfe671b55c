//! The main screens, word for word. To accept new words, run the tests with SNAPSHOTS=overwrite.

use harness::time::HOUR;
use harness::{Cluster, Output, Role, Terminal};
use serde_json::json;
use snapbox::{Data, assert_data_eq};

use super::world::World;
use crate::support::*;

const WORK: &str = "--profile work";

/// Compares what `doctor` printed with `screens/NAME.txt`.
#[track_caller]
fn assert_screen(world: &World, options: &str, code: i32, name: &str) -> Output {
    let output = world.sandbox.run(&format!("doctor {options}"));
    output.exits(code);
    let root = world.sandbox.home().parent().unwrap().display().to_string();
    let file = format!("{}/tests/cli/doctor/screens/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    // Only a test has this variable set.
    let endpoint = format!("AWS_ENDPOINT_URL={} ", world.sandbox.aws.url());
    assert_data_eq!(
        world.sandbox.with_folder_names(&output.stdout).replace(&root, "").replace(&endpoint, ""),
        Data::read_from(file.as_ref(), None)
    );
    output
}

/// As [`assert_screen`], for a report with one cause, which must be short and say it only once.
#[track_caller]
fn assert_one_cause(world: &World, code: i32, name: &str) {
    let output = assert_screen(world, "", code, name);
    output.is_quiet();
    assert!(output.stdout.lines().count() <= 12, "{output}");
    let mut prose = output.stdout.lines().filter(|line| !line.starts_with("    "));
    assert!(prose.all(|line| line.chars().count() <= 80), "{output}");
    assert!(output.stdout.matches("Problem:").count() <= 1, "{output}");
}

fn working() -> (World, Cluster) {
    let mut world = World::new();
    let cluster = world.add("prod", WORK);
    (world, cluster)
}

#[test]
fn all_is_well() {
    let (world, _) = working();
    assert_one_cause(&world, 0, "well");
    assert_screen(&world, "--verbose", 0, "well-verbose");
}

#[test]
fn the_sign_in_has_ended() {
    let (world, _) = working();
    world.sandbox.advance(2 * HOUR);
    world.sandbox.aws.revoke_sso_logins();
    world.sandbox.get(&format!("{WORK} --region eu-west-1")).run().fails(NEEDS_LOGIN);
    assert_one_cause(&world, 1, "signed-out");
}

#[test]
fn the_sign_in_is_refreshed_and_the_cluster_refuses_the_role() {
    let mut world = World::new();
    world.add_closed("prod", WORK);
    world.sandbox.advance(2 * HOUR);
    assert_one_cause(&world, 1, "no-access");
    assert_screen(&world, "--verbose", 1, "no-access-verbose");
    world.sandbox.caller(WORK);
    assert_eq!(world.sandbox.aws.count("CreateToken"), 1, "the refreshed sign-in was not kept");
}

#[test]
fn an_mfa_code_is_due_and_there_is_no_terminal() {
    let mut world = World::new();
    world
        .sandbox
        .write_credentials(format!("[default]\n{}", world.sandbox.aws.user("alice").ini()));
    world.add("prod", &format!("{AS_ADMIN} --mfa-serial arn:aws:iam::111122223333:mfa/alice"));
    assert_one_cause(&world, 1, "mfa");
}

#[test]
fn the_role_does_not_trust_the_caller() {
    let mut world = World::new();
    let role = world.sandbox.aws.add_role(Role::named("deploy").trusts(&user("bob")));
    world.add("prod", &format!("{WORK} --role-arn {role}"));
    assert_one_cause(&world, 1, "untrusted");
}

#[test]
fn the_role_does_not_trust_the_pods_token() {
    let mut world = World::new();
    let role = Role::named("web").trusts_web(harness::CLUSTER_ISSUER, "sts.amazonaws.com", "other");
    world.sandbox.inject_irsa(&world.sandbox.aws.add_role(role), "system:serviceaccount:ci:runner");
    world.add("prod", "");
    // Its words are those of `get`'s error, which has tests of its own.
    let output = world.sandbox.run("doctor");
    output.exits(1).prints(&[r#"    {"Effect":"Allow""#]);
    assert!(output.stdout.lines().count() <= 12, "{output}");
}

#[test]
fn there_is_nothing_set_up() {
    let world = World::new();
    assert_screen(&world, WORK, 0, "identity-only");
    assert_screen(&world, "", 0, "sign-in-only");
    world.sandbox.write_config("");
    assert_screen(&world, "", 1, "nothing");
}

#[test]
fn the_cluster_was_created_again() {
    let (mut world, cluster) = working();
    let endpoint = "https://0123.gr7.eu-west-1.eks.amazonaws.com".into();
    world.sandbox.aws.add_cluster(Cluster { endpoint, ..cluster });
    world.cut_off(0);
    assert_one_cause(&world, 1, "recreated");
}

#[test]
fn the_cluster_was_deleted() {
    let (mut world, cluster) = working();
    world.sandbox.aws.delete_cluster(&cluster.arn());
    world.cut_off(0);
    assert_one_cause(&world, 1, "deleted");
    let diagnosis = world.sandbox.eks_token("doctor").diagnose();
    assert!(
        !diagnosis.says("cluster", "fault", &["no longer exists"]).text("cluster").contains("VPN")
    );
}

#[test]
fn the_cluster_is_private() {
    let (mut world, cluster) = working();
    let extra = json!({"resourcesVpcConfig": {"endpointPublicAccess": false}});
    world.sandbox.aws.add_cluster(Cluster { extra, ..cluster });
    world.cut_off(0);
    assert_one_cause(&world, 1, "private");
}

#[test]
fn keys_in_the_environment_hide_the_profile() {
    let mut world = World::new();
    world.add_closed("prod", "");
    world.sandbox.set_env("AWS_PROFILE", "work");
    world.sandbox.export_keys(&world.sandbox.aws.user("old"));
    assert_one_cause(&world, 1, "hidden-profile");
}

#[test]
fn a_wrapper_cannot_be_checked() {
    let (mut world, _) = working();
    world.sandbox.script("aws-vault", "exit 1");
    let exec = &mut world.config["users"][0]["user"]["exec"];
    exec["command"] = "aws-vault".into();
    exec["args"] = "exec dev -- aws eks get-token --cluster-name prod".split(' ').collect();
    world.save();
    assert_one_cause(&world, 1, "wrapper");
}

#[test]
fn a_lock_was_left_behind() {
    let (world, _) = working();
    world.sandbox.write(".kube/config.lock", "");
    assert_one_cause(&world, 0, "well");
    world.sandbox.advance(3 * HOUR);
    assert_one_cause(&world, 0, "stale-lock");
}

#[test]
fn every_context_at_once() {
    let mut world = World::new();
    let second = harness::sso_config("old").replace("acme]", "beta]").replace("= acme", "= beta");
    world.sandbox.write_config(world.sandbox.read(".aws/config") + &second);
    world.add("dev", WORK);
    world.add_closed("prod", WORK);
    world.add("legacy-eu", "--profile old");
    world.add("legacy-us", &format!("--profile old {AS_ADMIN}"));
    let kind = json!({"name": "kind", "context": {"cluster": "kind", "user": "kind"}});
    world.config["contexts"].as_array_mut().unwrap().push(kind);
    world.save();
    assert_screen(&world, "--all", 1, "all").is_quiet();
}

#[test]
fn colour_and_symbols_only_where_the_terminal_takes_them() {
    let (mut world, _) = working();
    world.config["users"][0]["user"]["exec"]["apiVersion"] = "\u{1b}[2J".into();
    world.save();
    let on_a_terminal = |name, value| {
        let terminal = Terminal::open();
        let doctor = world.sandbox.eks_token("doctor").env("TERM", "xterm").env("LANG", "C.UTF-8");
        doctor.env(name, value).stdout(terminal.device()).run().exits(1);
        terminal.wait_for("access");
        assert!(!terminal.screen().contains("\u{1b}[2J"));
        (terminal.screen().contains('\u{1b}'), terminal.screen().contains('✗'))
    };
    assert_eq!(on_a_terminal("TERM", "xterm"), (true, true));
    assert_eq!(on_a_terminal("NO_COLOR", "1"), (false, true));
    assert_eq!(on_a_terminal("LC_ALL", "C"), (true, false));
    assert_eq!(on_a_terminal("TERM", "dumb"), (false, false));
    let piped = world.sandbox.eks_token("doctor").env("TERM", "xterm").env("LANG", "C.UTF-8").run();
    assert!(piped.stdout.is_ascii() && !piped.stdout.contains('\u{1b}'), "{piped}");
}
