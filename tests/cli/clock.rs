//! A local clock that is wrong, and then set right.

use harness::Sandbox;
use harness::time::{HOUR, MINUTE};

use crate::sources::Source;
use crate::support::*;

const ERRORS: [i64; 4] = [40 * MINUTE, -40 * MINUTE, 5 * MINUTE, -5 * MINUTE];

#[test]
fn signs_by_the_clock_of_sts_and_states_the_expiry_by_the_local_one() {
    each_in_parallel(ERRORS, |error| {
        let sandbox = alice();
        sandbox.move_local_clock(error);
        let output = sandbox.get(AS_ADMIN).run();
        sandbox.caller_of(output.is_quiet());
        assert_near(output.token().signed_at(), sandbox.aws.now());
        assert_near(output.expiry(), sandbox.local_now() + 14 * MINUTE);

        assert_eq!(sandbox.caller(AS_ADMIN), sandbox.caller_of(&output));
    });
}

#[test]
fn keeps_signing_well_while_the_clock_stays_wrong() {
    each_in_parallel(ERRORS, |error| {
        let sandbox = alice();
        sandbox.move_local_clock(error);
        for _ in 0..8 {
            sandbox.caller(AS_ADMIN);
            sandbox.advance(9 * MINUTE);
        }
    });
}

#[test]
fn recovers_when_the_clock_is_set_right() {
    each_in_parallel([40 * MINUTE, -40 * MINUTE], |error| {
        let sandbox = alice();
        sandbox.move_local_clock(error);
        sandbox.caller(AS_ADMIN);
        sandbox.move_local_clock(-error);
        let output = sandbox.get(AS_ADMIN).run();
        sandbox.caller_of(&output);
        assert_near(output.token().signed_at(), sandbox.aws.now());
    });
}

#[test]
fn measures_a_large_offset_again_before_signing_for_another_cluster() {
    let sandbox = alice();
    sandbox.move_local_clock(-10 * MINUTE);
    sandbox.caller(AS_ADMIN);
    sandbox.move_local_clock(10 * MINUTE);
    let output = sandbox.run(&format!("get --cluster-name staging {AS_ADMIN}"));
    assert_near(output.token().signed_at(), sandbox.aws.now());
}

#[test]
fn an_entry_from_the_future_is_a_miss() {
    let sandbox = alice();
    let first = sandbox.caller(AS_ADMIN);
    sandbox.move_local_clock(-3 * MINUTE);
    assert_ne!(sandbox.caller(AS_ADMIN), first);
}

#[test]
fn learns_the_offset_from_a_web_identity_exchange() {
    each_in_parallel(ERRORS, |error| {
        let sandbox = sandbox();
        Source::Irsa.sign_in(&sandbox, "pod");
        sandbox.move_local_clock(error);
        let output = sandbox.get("").run();
        sandbox.caller_of(&output);
        assert_near(output.token().signed_at(), sandbox.aws.now());
    });
}

/// How many of twelve commands, on two clusters over 80 minutes, get a 401 after the clock has jumped.
/// After a 401, kubectl runs its plugin once more.
fn refusals_after_a_jump(jump: i64, first: impl Fn(&Sandbox, &str)) -> usize {
    let sandbox = sandbox();
    sandbox.aws.set_permission_set_duration("Admin", 8 * HOUR);
    let options = Source::IdentityCenter.sign_in(&sandbox, "alice").options;
    let get = |cluster| {
        sandbox.eks_token(&format!("get --cluster-name {cluster} {options}")).exec_info(false)
    };
    get("prod").run().succeeds();
    sandbox.advance(2 * HOUR);
    get("prod").run().succeeds();
    sandbox.move_local_clock(jump);
    first(&sandbox, &options);

    sandbox.watch_session_checks();
    let mut refusals = 0;
    for (client, cluster) in ["prod", "staging"].into_iter().cycle().take(12).enumerate() {
        let run = || get(cluster).env("EKS_TOKEN_TEST_PARENT", format!("90000{client}")).run();
        if sandbox.aws.verify(&run().token(), cluster).is_err() {
            refusals += 1;
            run().succeeds();
            sandbox.await_session_checks();
        }
        sandbox.advance(7 * MINUTE);
    }
    refusals
}

#[test]
fn a_jump_under_a_long_session_costs_one_command() {
    each_in_parallel([-HOUR, HOUR], |jump| assert_eq!(refusals_after_a_jump(jump, |_, _| {}), 1));
}

#[test]
fn any_call_to_aws_corrects_the_session_and_its_tokens() {
    each_in_parallel([-HOUR, HOUR], |jump| {
        let whoami = |sandbox: &Sandbox, options: &str| {
            sandbox.run(&format!("whoami {options}")).succeeds();
        };
        assert_eq!(refusals_after_a_jump(jump, whoami), 0);
        let as_someone_else = |sandbox: &Sandbox, _: &str| {
            sandbox.write_credentials(format!("[bob]\n{}", sandbox.aws.user("bob").ini()));
            whoami(sandbox, "--profile bob");
        };
        assert_eq!(refusals_after_a_jump(jump, as_someone_else), 0);
    });
}

#[test]
fn a_sign_in_is_refreshed_and_used_while_the_clock_is_hours_behind() {
    let sandbox = crate::identity_center::signed_in(-HOUR);
    sandbox.aws.move_clock(2 * HOUR);
    let output = sandbox.get(crate::identity_center::WORK).run();
    assert_eq!(sandbox.caller_of(&output).origin, "alice");
}
