//! Many callers at once, and callers that die or stall.

use std::time::Duration;

use harness::time::MINUTE;
use harness::{Fault, Role, Service};

use crate::support::*;

#[test]
fn two_hundred_cold_callers_for_several_clusters_make_one_call() {
    let sandbox = alice();
    let clusters = || (0..200).map(|index| format!("cluster-{}", index % 5));
    let get = |cluster| sandbox.eks_token(&format!("get --cluster-name {cluster} {AS_ADMIN}"));
    for (output, cluster) in stampede(clusters().map(get)).iter().zip(clusters()) {
        assert_eq!(sandbox.who(output.is_quiet(), &cluster).principal, ADMIN);
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}

#[test]
fn chains_that_share_hops_assume_each_role_once() {
    let sandbox = alice();
    let roles = ["blue", "green"].map(|name| sandbox.aws.add_role(Role::named(name)));
    let last_hops = || [ADMIN, &roles[0], &roles[1]].into_iter().cycle().take(30);
    let get = |role| match role {
        ADMIN => sandbox.get(AS_ADMIN),
        _ => sandbox.get(AS_ADMIN).args(["--role-arn", role]),
    };
    for (output, role) in stampede(last_hops().map(get)).iter().zip(last_hops()) {
        assert_eq!(sandbox.caller_of(output).principal, role);
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 3);
}

#[test]
fn waiters_accept_a_short_session_written_since_they_began() {
    let sandbox = alice();
    sandbox.aws.add_role(Role::with_arn(ADMIN).sessions_last(4 * MINUTE));
    sandbox.aws.hold(Service::Sts);
    let holder = sandbox.get(AS_ADMIN).spawn();
    sandbox.aws.wait_for_calls("AssumeRole", 1);
    let waiters = [(); 3].map(|()| spawn_waiter(sandbox.get(AS_ADMIN)));
    sandbox.aws.release();
    let session = sandbox.caller_of(&holder.wait());
    for waiter in waiters {
        assert_eq!(sandbox.caller_of(&waiter.wait()), session);
    }
}

#[test]
fn a_failure_is_shared_with_those_waiting_and_no_others() {
    let sandbox = alice();
    sandbox.aws.add_role(Role::with_arn(ADMIN).trusts(&user("bob")));
    sandbox.aws.hold(Service::Sts);
    let holder = sandbox.get(AS_ADMIN).spawn();
    sandbox.aws.wait_for_calls("AssumeRole", 1);
    let waiters = [(); 8].map(|()| spawn_waiter(sandbox.get(AS_ADMIN)));
    sandbox.aws.release();
    for process in waiters.into_iter().chain([holder]) {
        process.wait().fails(REFUSED).mentions(&["AccessDenied"]);
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);

    sandbox.aws.add_role(Role::with_arn(ADMIN));
    assert_eq!(sandbox.caller(AS_ADMIN).principal, ADMIN);
}

#[test]
fn a_hit_and_another_session_do_not_wait_for_a_lock_holder() {
    let sandbox = alice();
    sandbox.caller(AS_ADMIN);
    sandbox.advance(2 * MINUTE);
    sandbox.aws.hold(Service::Sts);
    let holder = sandbox.get(&format!("{AS_ADMIN} --session-name slow")).spawn();
    sandbox.aws.wait_for_calls("AssumeRole", 2);
    holder.stop();
    sandbox.aws.release();
    for options in ["", "--session-name other"] {
        let output = sandbox.get(&format!("{AS_ADMIN} --verbose {options}")).run();
        assert!(!output.succeeds().stderr.contains("waiting"), "{output}");
    }
}

#[test]
fn a_waiter_takes_over_from_a_killed_holder() {
    let sandbox = alice();
    sandbox.aws.hold(Service::Sts);
    let mut holder = sandbox.get(AS_ADMIN).spawn();
    sandbox.aws.wait_for_calls("AssumeRole", 1);
    let waiter = spawn_waiter(sandbox.get(AS_ADMIN));
    holder.kill();
    sandbox.aws.release();
    assert_eq!(sandbox.caller_of(&waiter.wait()).principal, ADMIN);
}

#[test]
fn a_stopped_holder_delays_others_but_does_not_block_them() {
    let sandbox = alice();
    sandbox.aws.hold(Service::Sts);
    let holder = sandbox.get(AS_ADMIN).spawn();
    sandbox.aws.wait_for_calls("AssumeRole", 1);
    holder.stop();
    sandbox.aws.release();
    sandbox.hurry();
    let output = sandbox.get(AS_ADMIN).deadline(Duration::from_secs(25)).run();
    assert_eq!(sandbox.caller_of(output.is_quiet()).principal, ADMIN);

    holder.resume();
    holder.wait();
    assert_eq!(sandbox.caller(AS_ADMIN).principal, ADMIN);
}

#[test]
fn a_waiter_looks_at_the_configuration_again() {
    let sandbox = sandbox();
    sandbox.aws.add_role(Role::with_arn(ADMIN));
    sandbox.write_credentials(format!("[default]\n{}", sandbox.aws.user("alice").ini()));
    sandbox.aws.hold(Service::Sts);
    let holder = sandbox.get(AS_ADMIN).spawn();
    sandbox.aws.wait_for_calls("AssumeRole", 1);
    let waiter = spawn_waiter(sandbox.get(AS_ADMIN));
    sandbox.write_credentials(format!("[default]\n{}", sandbox.aws.user("bob").ini()));
    sandbox.aws.release();

    assert_eq!(sandbox.caller_of(&holder.wait()).origin, user("alice"));
    assert_eq!(sandbox.caller_of(&waiter.wait()).origin, user("bob"));
    assert_eq!(sandbox.caller(AS_ADMIN).origin, user("bob"));
}

#[test]
fn a_process_killed_at_any_moment_leaves_a_working_cache() {
    let sandbox = alice();
    let next = sandbox.aws.add_role(Role::named("next"));
    let options = format!("{AS_ADMIN} --role-arn {next}");
    let start = std::time::Instant::now();
    sandbox.caller(&options);
    let whole_run = start.elapsed().min(Duration::from_millis(200));

    for step in 0..60 {
        // Every entry is due, so the victim rewrites them all.
        sandbox.advance(16 * MINUTE);
        let mut victim = sandbox.get(&options).spawn();
        std::thread::sleep(whole_run * step / 50);
        victim.kill();
        assert_eq!(sandbox.caller_of(sandbox.get(&options).run().is_quiet()).principal, next);
    }
    sandbox.run("cache clear").succeeds();
    assert_eq!(
        all_text_under(&sandbox.cache_dir()),
        "",
        "a half-written entry outlived `cache clear`"
    );
}

#[test]
fn clearing_the_cache_under_running_callers_costs_no_token() {
    let sandbox = alice();
    let commands = (0..40).map(|index| match index % 4 {
        0 => sandbox.eks_token("cache clear"),
        1 => sandbox.get(AS_ADMIN).arg("--refresh"),
        _ => sandbox.get(AS_ADMIN),
    });
    for (index, output) in stampede(commands).iter().enumerate() {
        output.succeeds();
        if index % 4 != 0 {
            assert_eq!(sandbox.caller_of(output).principal, ADMIN);
        }
    }
}

#[test]
fn fifty_callers_wait_for_a_slow_sts_and_make_one_call() {
    let sandbox = alice();
    sandbox.aws.set_latency(Duration::from_secs(6));
    for output in stampede((0..50).map(|_| sandbox.get(AS_ADMIN))) {
        sandbox.caller_of(&output);
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}

#[test]
fn one_regions_refusal_is_not_replayed_for_another() {
    let sandbox = alice();
    sandbox.aws.fail_next(
        1,
        Service::Sts,
        Fault::Refuse(403, "RegionDisabledException", "STS is not activated"),
    );
    sandbox.aws.hold(Service::Sts);
    let closed = sandbox.get(&format!("{AS_ADMIN} --region ap-east-1")).spawn();
    sandbox.aws.wait_for_calls("AssumeRole", 1);
    let open = spawn_waiter(sandbox.get(&format!("{AS_ADMIN} --region eu-west-1")));
    sandbox.aws.release();
    closed.wait().fails(REFUSED);
    sandbox.caller_of(&open.wait());
}
