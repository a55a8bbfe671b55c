//! How long a token claims to live, and when tokens and sessions are renewed.

use harness::time::{HOUR, MINUTE, rfc3339};
use harness::{Fault, Role, Service};

use crate::support::*;

#[test]
fn a_token_expires_fourteen_minutes_after_signing() {
    let output = alice().get("").run();
    assert_eq!(output.expiry(), output.token().signed_at() + 14 * MINUTE);
}

#[test]
fn a_token_ends_a_minute_before_its_credentials() {
    let sandbox = alice();
    sandbox.aws.add_role(Role::with_arn(ADMIN).sessions_last(4 * MINUTE));
    let output = sandbox.get(AS_ADMIN).run();
    sandbox.caller_of(&output);
    assert_near(output.expiry(), output.token().signed_at() + 3 * MINUTE);
    assert_eq!(sandbox.aws.count("AssumeRole"), 1, "a short session is not renewed twice in a run");
}

#[test]
fn environment_keys_can_state_their_end() {
    let sandbox = sandbox();
    let keys = sandbox.aws.session(ADMIN, "robin", 4 * MINUTE);
    sandbox.export_keys(&keys);
    sandbox.set_env("AWS_CREDENTIAL_EXPIRATION", rfc3339(keys.expires.unwrap()));
    assert_eq!(sandbox.get("").run().expiry(), keys.expires.unwrap() - MINUTE);
}

#[test]
fn a_cached_token_is_served_while_six_minutes_remain() {
    let sandbox = alice();
    let first = sandbox.get(AS_ADMIN).run();
    sandbox.advance(7 * MINUTE);
    assert_eq!(sandbox.get(AS_ADMIN).run().stdout, first.stdout);

    sandbox.advance(MINUTE + 1);
    let second = sandbox.get(AS_ADMIN).run();
    assert_near(second.expiry(), sandbox.local_now() + 14 * MINUTE);
    assert_eq!(sandbox.caller_of(&second), sandbox.caller_of(&first));
}

#[test]
fn a_caller_that_cannot_renew_gets_thirteen_minutes() {
    let sandbox = alice();
    sandbox.caller(AS_ADMIN);
    sandbox.advance(2 * MINUTE);
    let no_exec_info = sandbox.get(AS_ADMIN).env_remove("KUBERNETES_EXEC_INFO").run();
    assert_near(no_exec_info.token().signed_at(), sandbox.local_now());
    for options in
        ["--output token", "--output header", "--output external", "--query status.token"]
    {
        sandbox.advance(2 * MINUTE);
        let output = sandbox.get(&format!("{AS_ADMIN} {options}")).run();
        assert_near(output.token().signed_at(), sandbox.local_now());
    }
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
}

#[test]
fn a_session_too_short_for_the_caller_is_renewed() {
    let sandbox = alice();
    let options = format!("{AS_ADMIN} --duration 900");
    let first = sandbox.caller(&options);
    sandbox.advance(3 * MINUTE);
    assert_eq!(sandbox.caller(&options), first);
    let output = sandbox.get(&format!("{options} --output external")).run();
    assert_near(output.expiry(), sandbox.local_now() + 14 * MINUTE);
    assert_ne!(sandbox.caller_of(&output), first);
}

#[test]
fn a_revoked_session_is_gone_once_it_is_fifteen_minutes_old() {
    let sandbox = alice();
    sandbox.caller(AS_ADMIN);
    sandbox.advance(14 * MINUTE);
    sandbox.caller(AS_ADMIN);
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);

    sandbox.aws.revoke_sessions();
    sandbox.advance(MINUTE + 1);
    assert_eq!(sandbox.caller(AS_ADMIN).principal, ADMIN);
}

#[test]
fn a_session_that_sts_rejects_on_the_next_hop_is_dropped_with_its_tokens() {
    let sandbox = alice();
    let next = sandbox.aws.add_role(Role::named("next"));
    sandbox.caller(AS_ADMIN);
    sandbox.aws.revoke_sessions();
    assert_eq!(sandbox.caller(&format!("{AS_ADMIN} --role-arn {next}")).principal, next);
    assert_eq!(sandbox.caller(AS_ADMIN).principal, ADMIN);
    assert_eq!(sandbox.aws.count("AssumeRole"), 4);
}

#[test]
fn a_rejected_session_is_replaced_only_once() {
    let sandbox = alice();
    let next = sandbox.aws.add_role(Role::named("next"));
    sandbox.caller(AS_ADMIN);
    sandbox
        .aws
        .fail(Service::Sts, Fault::Refuse(403, "ExpiredToken", "The security token is expired"));
    sandbox.get(&format!("{AS_ADMIN} --role-arn {next}")).run().fails(REFUSED);
    assert_eq!(sandbox.aws.count("AssumeRole"), 3);
}

#[test]
fn in_an_outage_a_live_session_is_served_with_its_true_expiry() {
    let sandbox = alice();
    let start = sandbox.local_now();
    let first = sandbox.caller(AS_ADMIN);
    sandbox.aws.fail(Service::Sts, Fault::Unavailable);
    sandbox.advance(55 * MINUTE);
    let output = sandbox.get(AS_ADMIN).run();
    assert_eq!(sandbox.caller_of(output.is_quiet()), first);
    assert_near(output.expiry(), start + 59 * MINUTE);

    sandbox.advance(5 * MINUTE);
    sandbox.get(AS_ADMIN).run().fails(NETWORK);
}

#[test]
fn a_refusal_is_not_papered_over_with_the_old_session() {
    let sandbox = alice();
    sandbox.caller(AS_ADMIN);
    sandbox.aws.add_role(Role::with_arn(ADMIN).trusts(&user("bob")));
    sandbox.advance(20 * MINUTE);
    sandbox.get(AS_ADMIN).run().fails(REFUSED);
}

#[test]
fn an_expired_session_is_never_served() {
    let sandbox = alice();
    let first = sandbox.caller(AS_ADMIN);
    sandbox.advance(HOUR);
    assert_ne!(sandbox.caller(AS_ADMIN), first);
}

#[test]
fn an_expiry_noted_beside_the_keys_shortens_the_token_unless_it_is_past() {
    for key in ["aws_session_expiration", "x_security_token_expires", "aws_expiration"] {
        let sandbox = sandbox();
        let keys = sandbox.aws.session(ADMIN, "alice", HOUR);
        let now = sandbox.local_now();
        for (noted, want) in [(now + 5 * MINUTE, now + 4 * MINUTE), (now - HOUR, now + 14 * MINUTE)]
        {
            sandbox.write_credentials(format!(
                "[default]\n{}{key} = {}\n",
                keys.ini(),
                rfc3339(noted)
            ));
            assert_near(sandbox.get("").run().expiry(), want);
        }
    }
}

#[test]
fn in_an_outage_of_a_source_that_can_change_unseen_no_identity_is_guessed() {
    for options in ["", AS_ADMIN] {
        let sandbox = sandbox();
        sandbox.aws.add_role(harness::Role::with_arn(ADMIN).allows_tags());
        sandbox.inject_pod_identity("arn:aws:iam::111122223333:role/pod");
        sandbox.caller(options);
        sandbox.aws.fail(Service::Container, Fault::Unavailable);
        sandbox.get(options).run().fails(NETWORK);
    }
}
