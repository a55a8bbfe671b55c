//! How long a session is used, and what happens when a cluster refuses its token.

use harness::time::{HOUR, MINUTE};
use harness::{ACCOUNT, Command, Fault, Output, Role, Sandbox, Service};

use crate::identity_center::{WORK, signed_in};
use crate::mfa::{SERIAL, guarded};
use crate::support::*;

const CHECK: &str = "GetCallerIdentity";

/// A run by one client, which has no terminal.
fn again<'a>(sandbox: &'a Sandbox, options: &str) -> Command<'a> {
    sandbox.get(options).exec_info(false).by_the_same_client()
}

/// Asks again, as client-go does after a 401, and waits for the check that this starts. Gives the
/// output of the next command.
fn after_a_401(sandbox: &Sandbox, options: &str) -> Output {
    again(sandbox, options).run().succeeds().is_quiet();
    sandbox.await_session_checks();
    sandbox.get(options).exec_info(false).run()
}

fn with_a_profiles_role() -> Sandbox {
    let sandbox = sandbox();
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    sandbox.write_credentials(format!("[base]\n{}", sandbox.aws.user("alice").ini()));
    sandbox.write_config(format!("[profile work]\nrole_arn = {ADMIN}\nsource_profile = base\n"));
    sandbox
}

/// Gives the first run's output.
fn with_a_session_that_took_a_code(options: &str) -> (Sandbox, Output) {
    let sandbox = guarded("");
    let code = sandbox.aws.mfa_code(SERIAL);
    let first = again(&sandbox, &format!("{options} --mfa-code {code}")).run();
    (sandbox, first)
}

#[test]
fn what_the_aws_cli_keeps_is_used_until_near_its_end() {
    for sandbox in [signed_in(HOUR), with_a_profiles_role()] {
        let first = sandbox.caller(WORK);
        for _ in 0..5 {
            sandbox.advance(10 * MINUTE);
            assert_eq!(sandbox.caller(WORK), first);
        }
        assert_eq!(sandbox.aws.calls().len(), 1);

        sandbox.advance(5 * MINUTE);
        let output = sandbox.get(WORK).run();
        assert_near(output.expiry(), sandbox.local_now() + 14 * MINUTE);
    }
}

#[test]
fn a_live_session_needs_no_refresh_of_the_sign_in_and_ends_with_logout() {
    let sandbox = signed_in(HOUR);
    sandbox.aws.set_permission_set_duration("Admin", 8 * HOUR);
    sandbox.caller(WORK);
    sandbox.advance(7 * HOUR);
    sandbox.caller(WORK);
    assert_eq!(sandbox.aws.actions(), ["GetRoleCredentials"]);

    sandbox.run("logout --profile work").succeeds();
    sandbox.get(WORK).exec_info(false).run().fails(NEEDS_LOGIN);
}

#[test]
fn a_dead_session_is_replaced_when_its_client_asks_again() {
    for (sandbox, options) in
        [(signed_in(HOUR), WORK), (with_a_profiles_role(), WORK), (alice(), AS_ADMIN)]
    {
        sandbox.caller(options);
        sandbox.run(&format!("get --cluster-name staging {options}")).succeeds();
        sandbox.advance(5 * MINUTE);
        sandbox.aws.revoke_sessions();
        let refused = again(&sandbox, options).run();
        assert!(sandbox.aws.verify(&refused.token(), "prod").is_err());

        sandbox.caller_of(after_a_401(&sandbox, options).is_quiet());

        sandbox.who(&sandbox.run(&format!("get --cluster-name staging {options}")), "staging");
    }
}

#[test]
fn a_token_of_an_earlier_session_is_replaced_though_the_present_one_works() {
    let sandbox = signed_in(HOUR);
    sandbox.caller(WORK);
    sandbox.advance(45 * MINUTE);
    let earlier = sandbox.caller_of(&again(&sandbox, WORK).run());
    sandbox.advance(2 * MINUTE);
    sandbox.run(&format!("get --cluster-name staging {WORK} --output token")).succeeds();
    assert_eq!(sandbox.aws.count("GetRoleCredentials"), 2);

    assert_ne!(sandbox.caller_of(&after_a_401(&sandbox, WORK)), earlier);
}

#[test]
fn a_dead_session_that_took_a_code_asks_for_another() {
    let (sandbox, _) = with_a_session_that_took_a_code("");
    sandbox.aws.revoke_sessions();
    after_a_401(&sandbox, "").fails(NEEDS_LOGIN).mentions(&["MFA"]);
    assert_eq!(all_text_under(&sandbox.path(".aws/cli/cache")), "");
}

#[test]
fn a_repeated_request_gets_its_token_before_sts_has_answered() {
    let sandbox = signed_in(HOUR);
    let first = again(&sandbox, WORK).run();
    sandbox.aws.revoke_sessions();
    sandbox.aws.hold(Service::Sts);

    // `run` returns only once no process holds the client's stdout or stderr.
    assert_eq!(again(&sandbox, WORK).run().is_quiet().stdout, first.stdout);

    sandbox.aws.release();
    assert_eq!(sandbox.await_session_checks(), 1);
    sandbox.caller(WORK);
}

#[test]
fn a_caller_outside_the_exec_protocol_is_never_taken_to_have_met_a_401() {
    let sandbox = signed_in(HOUR);
    for _ in 0..3 {
        again(&sandbox, WORK).env_remove("KUBERNETES_EXEC_INFO").run().succeeds();
        again(&sandbox, WORK).args(["--output", "token"]).run().succeeds();
        again(&sandbox, WORK).args(["--query", "status.token"]).run().succeeds();
    }
    assert_eq!(sandbox.await_session_checks(), 0);
    assert_eq!(sandbox.aws.actions(), ["GetRoleCredentials"]);
}

#[test]
fn a_session_that_is_stored_during_the_check_survives_it() {
    let (sandbox, _) = with_a_session_that_took_a_code("");
    sandbox.aws.revoke_sessions();
    sandbox.aws.fail_next(1, Service::Sts, Fault::Refuse(403, "InvalidClientTokenId", "Invalid"));
    sandbox.aws.delay_region("us-east-2", std::time::Duration::from_secs(2));
    again(&sandbox, "").run().succeeds();
    sandbox.aws.wait_for_calls(CHECK, 1);
    sandbox.run(&format!("login --mfa-code {}", sandbox.aws.mfa_code(SERIAL))).succeeds();
    sandbox.await_session_checks();
    sandbox.caller("");
}

#[test]
fn what_the_check_learns_about_the_clock_serves_the_next_command() {
    let sandbox = signed_in(HOUR);
    sandbox.aws.set_permission_set_duration("Admin", 8 * HOUR);
    again(&sandbox, WORK).run().succeeds();
    sandbox.aws.move_clock(HOUR);
    sandbox.caller_of(&after_a_401(&sandbox, WORK));
    assert_eq!(sandbox.aws.count("GetRoleCredentials"), 1);
}

#[test]
#[cfg(unix)]
fn the_check_runs_no_credential_helper_and_ends_a_dead_reused_answer() {
    let sandbox = sandbox();
    let will_print = || {
        let keys = sandbox.aws.session(ADMIN, "alice", HOUR);
        sandbox.write("keys.json", keys.process_json().to_string())
    };
    sandbox.write_config("[default]\ncredential_process = creds\nreuse_helper = 1h\n");
    sandbox.script("creds", "echo run >> runs; cat keys.json");
    will_print();
    again(&sandbox, "").run().succeeds();
    sandbox.aws.revoke_sessions();
    will_print();

    again(&sandbox, "").run().succeeds();
    assert_eq!((sandbox.await_session_checks(), &*sandbox.read("runs")), (1, "run\n"));
    sandbox.caller("");
}

#[test]
fn a_good_identity_that_is_refused_for_a_minute_costs_two_checks_and_no_code() {
    let (sandbox, first) = with_a_session_that_took_a_code("");
    for _ in 0..=12 {
        assert_eq!(sandbox.caller_of(&again(&sandbox, "").run()), sandbox.caller_of(&first));
        sandbox.await_session_checks();
        sandbox.advance(5);
    }
    assert_eq!(sandbox.aws.actions(), ["AssumeRole", CHECK, CHECK]);
}

#[test]
fn two_hundred_calls_from_one_parent_cost_one_check() {
    let sandbox = signed_in(HOUR);
    let start = sandbox.local_now();
    again(&sandbox, WORK).run().succeeds();
    for _ in 0..20 {
        let runs: Vec<_> = (0..10).map(|_| again(&sandbox, WORK).spawn()).collect();
        for run in runs {
            sandbox.caller_of(&run.wait());
        }
    }
    sandbox.await_session_checks();
    // A slow machine may take more than a minute over them.
    let minutes_begun = 1 + (sandbox.local_now() - start) / MINUTE;
    assert!((1..=minutes_begun as usize).contains(&sandbox.aws.count(CHECK)));
}

#[test]
fn other_clients_and_a_renewal_at_expiry_cost_no_check() {
    let sandbox = signed_in(HOUR);
    for _ in 0..3 {
        again(&sandbox, WORK).run().succeeds();
        sandbox.caller(WORK);
        sandbox.caller(WORK);
        // The Python client comes back five minutes before a token ends.
        sandbox.advance(9 * MINUTE);
    }
    assert_eq!(sandbox.aws.actions(), ["GetRoleCredentials"]);
}

#[test]
fn the_token_is_served_whatever_is_wrong_with_sts() {
    let denied = Fault::Refuse(403, "AccessDenied", "A VPC endpoint's policy denies this");
    let faults = [Fault::Silence, Fault::Unavailable, Fault::Throttle, Fault::Garbage, denied];
    each_in_parallel(faults, |fault| {
        let sandbox = signed_in(HOUR);
        let first = again(&sandbox, WORK).run();
        sandbox.aws.fail(Service::Sts, fault);
        for _ in 0..3 {
            assert_eq!(again(&sandbox, WORK).run().is_quiet().stdout, first.stdout);
        }
        assert_eq!((sandbox.await_session_checks(), sandbox.aws.count(CHECK)), (1, 1));
    });
}

#[test]
fn one_regions_word_does_not_drop_a_session() {
    let (sandbox, first) = with_a_session_that_took_a_code("--region eu-west-1");
    let session = sandbox.caller_of(&first);
    let refusal = Fault::Refuse(403, "InvalidClientTokenId", "The security token is invalid");
    sandbox.aws.fail_next(1, Service::Sts, refusal.clone());
    assert_eq!(sandbox.caller_of(&after_a_401(&sandbox, "--region eu-west-1")), session);
    assert_eq!(sandbox.aws.count(CHECK), 2);

    sandbox.advance(2 * MINUTE);
    sandbox.aws.fail_next(1, Service::Sts, refusal);
    sandbox.aws.fail_next(1, Service::Sts, Fault::Unavailable);
    again(&sandbox, "--region eu-west-1").run().succeeds();
    let rerun = after_a_401(&sandbox, "--region eu-west-1");
    assert_eq!(sandbox.caller_of(&rerun), session);
    assert_eq!(sandbox.aws.count(CHECK), 4);
}

#[test]
fn where_only_one_region_answers_a_session_that_is_free_to_renew_is_replaced() {
    let sandbox = signed_in(HOUR);
    again(&sandbox, WORK).run().succeeds();
    sandbox.aws.revoke_sessions();
    sandbox.aws.fail_next(1, Service::Sts, Fault::Refuse(403, "InvalidClientTokenId", "Invalid"));
    sandbox.aws.fail_next(1, Service::Sts, Fault::Unavailable);
    sandbox.caller_of(&after_a_401(&sandbox, WORK));
}

#[test]
fn eks_in_a_region_that_is_not_enabled_costs_no_session() {
    let (sandbox, _) = with_a_session_that_took_a_code("");
    sandbox.aws.disable_region(ACCOUNT, "ap-east-1");
    sandbox.run("eks update-kubeconfig --name prod --region ap-east-1").fails(REFUSED);
    sandbox.caller("");
}

#[test]
fn eks_is_asked_with_a_young_session_or_else_with_the_old_one() {
    let sandbox = signed_in(HOUR);
    sandbox.aws.add_cluster(harness::Cluster::new("prod", "eu-west-1"));
    let update = format!("eks update-kubeconfig --name prod --region eu-west-1 {WORK}");
    sandbox.caller(WORK);
    sandbox.advance(20 * MINUTE);
    sandbox.run(&update).succeeds();
    assert_eq!(sandbox.aws.count("GetRoleCredentials"), 2);

    sandbox.advance(20 * MINUTE);
    sandbox.aws.revoke_sso_logins();
    sandbox.run(&update).succeeds();
}

#[test]
fn whoami_replaces_a_dead_session() {
    let sandbox = signed_in(HOUR);
    sandbox.caller(WORK);
    sandbox.aws.revoke_sessions();
    sandbox.run(&format!("whoami {WORK}")).succeeds();
    sandbox.caller(WORK);
}

#[test]
fn after_a_failed_renewal_later_callers_get_the_valid_session_at_once() {
    let sandbox = alice();
    let first = sandbox.caller(&format!("{AS_ADMIN} --region eu-west-1"));
    sandbox.advance(20 * MINUTE);
    sandbox.aws.fail(Service::Sts, Fault::Unavailable);
    let get = |cluster: &str, region: &str| {
        let line = format!("get --cluster-name {cluster} --region {region} {AS_ADMIN}");
        sandbox.who(&sandbox.run(&line), cluster)
    };
    assert_eq!(get("a", "eu-west-1"), first);
    let calls = sandbox.aws.calls().len();

    assert_eq!([get("b", "eu-west-1"), get("c", "us-west-2")], [first.clone(), first.clone()]);
    assert_eq!(sandbox.aws.calls().len(), calls);

    sandbox.aws.heal();
    sandbox.advance(MINUTE + 5);
    assert_ne!(get("d", "eu-west-1"), first);
}

#[test]
fn a_piped_manifest_does_not_use_up_the_check_of_a_later_client() {
    let sandbox = signed_in(HOUR);
    again(&sandbox, WORK).run().succeeds();
    after_a_401(&sandbox, WORK).succeeds();
    sandbox.advance(15);
    sandbox.aws.revoke_sessions();

    sandbox.watch_session_checks();
    for _ in 0..2 {
        sandbox.get(WORK).env("EKS_TOKEN_TEST_PARENT", "4000000").run().succeeds();
    }
    assert_eq!(sandbox.await_session_checks(), 2);
    sandbox.caller(WORK);
}
