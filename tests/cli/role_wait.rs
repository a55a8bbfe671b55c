//! `--wait-for-role`: a role that the same `terraform apply` has just made.

use harness::{Fault, Role, Sandbox, Service};

use crate::sources::Source;
use crate::support::*;
use crate::web_identity::signed_in;

const NEW: &str = "arn:aws:iam::111122223333:role/new";
const EXCHANGE: &str = "AssumeRoleWithWebIdentity";

fn hurried(sandbox: Sandbox) -> Sandbox {
    sandbox.hurry();
    sandbox
}

#[test]
fn a_role_that_appears_later_is_assumed_and_its_session_serves_callers_that_do_not_wait() {
    let sandbox = hurried(alice());
    let get = sandbox.get(&format!("--role-arn {NEW} --wait-for-role 10m")).spawn();
    sandbox.aws.wait_for_calls("AssumeRole", 3);
    sandbox.aws.add_role(Role::with_arn(NEW));

    let caller = sandbox.caller_of(get.wait().is_quiet());

    assert_eq!(caller.principal, NEW);
    assert_eq!(sandbox.caller(&format!("--role-arn {NEW}")), caller);
}

#[test]
fn an_oidc_token_waits_for_its_role_and_for_its_provider_and_is_fetched_once() {
    let no_provider = "No OpenIDConnect provider found in your account for https://a.test";
    let refusals = [
        Fault::Refuse(403, "AccessDenied", "Not authorized"),
        Fault::Refuse(400, "InvalidIdentityToken", no_provider),
    ];
    each_in_parallel(refusals, |refusal| {
        let (sandbox, options) = signed_in(Source::GitHub);
        sandbox.hurry();
        sandbox.aws.fail_next(3, Service::Sts, refusal);
        sandbox.caller(&format!("{options} --wait-for-role 10m"));
        assert_eq!((sandbox.aws.count(EXCHANGE), sandbox.aws.count("GitHubToken")), (4, 1));
    });
}

#[test]
fn the_last_error_is_the_real_one() {
    let sandbox = hurried(alice());
    let at_once = sandbox.get(&format!("--role-arn {NEW}")).run();
    let later = sandbox.get(&format!("--role-arn {NEW} --wait-for-role 3s")).run();
    assert_eq!(later.fails(REFUSED).stderr, at_once.stderr);
    assert!(sandbox.aws.count("AssumeRole") > 2);
}

#[test]
fn no_other_failure_is_waited_out() {
    let sandbox = alice();
    sandbox.aws.add_role(Role::with_arn(ADMIN).max_duration(3600));
    let options = format!("{AS_ADMIN} --wait-for-role 10m");
    sandbox.get(&options).env("AWS_SECRET_ACCESS_KEY", "wrong").run().fails(REFUSED);
    sandbox.get(&options).args(["--duration", "43200"]).run().fails(REFUSED);
    assert_eq!(sandbox.aws.count("AssumeRole"), 2);

    let (job, options) = signed_in(Source::GitHub);
    job.aws.fail(Service::GitHub, Fault::Refuse(403, "Forbidden", "The job has ended"));
    job.get(&format!("{options} --wait-for-role 10m")).run().fails(REFUSED);
    assert_eq!(job.aws.count("GitHubToken"), 1);
}

#[test]
fn a_spent_mfa_code_is_not_sent_again_and_doctor_does_not_wait() {
    let (sandbox, serial) = (alice(), "arn:aws:iam::111122223333:mfa/alice");
    let options = format!("--role-arn {NEW} --wait-for-role 10m");
    let mfa = format!("--mfa-serial {serial} --mfa-code {}", sandbox.aws.mfa_code(serial));
    sandbox.get(&format!("{options} {mfa}")).run().fails(REFUSED);
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);

    sandbox.eks_token(&format!("doctor {options}")).diagnose().blames("sts", &[NEW]);
}

#[test]
fn a_caller_that_waits_does_not_take_over_the_failure_of_one_that_does_not() {
    let sandbox = alice();
    sandbox.aws.hold_replies(Service::Sts);
    let impatient = sandbox.get(&format!("--role-arn {NEW}")).spawn();
    sandbox.aws.wait_for_calls("AssumeRole", 1);
    let patient = spawn_waiter(sandbox.get(&format!("--role-arn {NEW} --wait-for-role 10m")));
    sandbox.aws.release();

    impatient.wait().fails(REFUSED);
    sandbox.aws.add_role(Role::with_arn(NEW));
    assert_eq!(sandbox.caller_of(&patient.wait()).principal, NEW);
}

#[test]
fn a_wait_that_is_no_duration_or_too_long_is_a_usage_error() {
    for wait in ["soon", "11m", "-1"] {
        let get = format!("{AS_ADMIN} --wait-for-role={wait}");
        alice().get(&get).run().fails(USAGE).mentions(&["--wait-for-role", "up to 10m"]);
    }
}
