//! A service that is dead, silent, failing or talking nonsense ends in a clear error.

use std::time::Duration;

use harness::net::{ClosedPort, Response};
use harness::{Fault, Role, Service};

use crate::sources::Source;
use crate::support::*;

/// The product allows itself 15 s. The rest is for a busy machine.
const DEADLINE: Duration = Duration::from_secs(25);

#[test]
fn a_passing_fault_is_retried() {
    each_in_parallel([Fault::Throttle, Fault::Unavailable, Fault::HangUp], |fault| {
        let sandbox = alice();
        sandbox.aws.fail_next(2, Service::Sts, fault);
        assert_eq!(sandbox.caller_of(sandbox.get(AS_ADMIN).run().is_quiet()).principal, ADMIN);
    });
}

#[test]
fn a_lasting_fault_in_any_service_is_a_network_error_within_the_deadline() {
    let faults = [
        Fault::Throttle,
        Fault::Silence,
        Fault::HangUp,
        Fault::Trickle,
        Fault::Garbage,
        Fault::NotHttp,
    ];
    let sources = [
        Source::EnvironmentKeys,
        Source::IdentityCenter,
        Source::Irsa,
        Source::GitHub,
        Source::Azure,
        Source::AzureMsi,
        Source::AzureDevOps,
        Source::Google,
        Source::PodIdentity,
    ];
    let cases = sources.iter().flat_map(|source| faults.iter().map(move |fault| (source, fault)));
    each_in_parallel(cases, |(source, fault)| {
        let sandbox = sandbox();
        let options = source.sign_in(&sandbox, "alice").options;
        sandbox.aws.fail(source.service().unwrap_or(Service::Sts), fault.clone());
        sandbox.hurry();
        sandbox.get(&format!("{options} {AS_ADMIN}")).deadline(DEADLINE).run().fails(NETWORK);
        assert!(sandbox.aws.calls().len() <= 10, "too many retries: {:?}", sandbox.aws.actions());
    });
}

#[test]
fn a_dead_endpoint_is_named() {
    let dead = ClosedPort::reserve();
    let url = dead.url("http");
    let output = alice().get(AS_ADMIN).env("AWS_ENDPOINT_URL", &url).deadline(DEADLINE).run();
    output.fails(NETWORK).mentions(&[url.trim_start_matches("http://")]);
}

#[test]
fn a_reply_that_lacks_its_credentials_is_not_a_session() {
    let partial = |inside: &str| {
        let body = format!(
            "<AssumeRoleResponse><AssumeRoleResult>{inside}</AssumeRoleResult></AssumeRoleResponse>"
        );
        Fault::Reply(Response::text(200, body))
    };
    let faults = [
        Fault::Reply(Response::text(200, "")),
        partial(""),
        partial("<Credentials><AccessKeyId>ASIAFAKE</AccessKeyId></Credentials>"),
        partial("<Credentials><Expiration>tomorrow</Expiration></Credentials>"),
    ];
    each_in_parallel(faults, |fault| {
        let sandbox = alice();
        sandbox.aws.fail(Service::Sts, fault);
        sandbox.get(AS_ADMIN).run().fails(NETWORK);
        sandbox.aws.heal();
        sandbox.caller(AS_ADMIN);
    });
}

#[test]
fn the_deadline_covers_lock_waits_and_a_live_session_outlasts_silence() {
    let sandbox = alice();
    let next = sandbox.aws.add_role(Role::named("next"));
    let live = sandbox.caller(AS_ADMIN);
    sandbox.advance(20 * harness::time::MINUTE);
    sandbox.aws.fail(Service::Sts, Fault::Silence);
    sandbox.hurry();

    let start = |options: &str| sandbox.get(options).deadline(DEADLINE).spawn();
    let chain = format!("{AS_ADMIN} --role-arn {next}");
    let (cold, warm) = ([(); 3].map(|()| start(&chain)), [(); 3].map(|()| start(AS_ADMIN)));
    for process in cold {
        process.wait().fails(NETWORK);
    }
    for process in warm {
        assert_eq!(sandbox.caller_of(&process.wait()), live);
    }
}
