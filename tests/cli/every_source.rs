//! The rules that hold for every way of being signed in.

use harness::net::Via;
use harness::time::MINUTE;
use harness::{Fault, Role, Sandbox, Service};

use crate::sources::{SignedIn, Source};
use crate::support::*;

fn for_every_source(check: impl Fn(Source, &Sandbox, SignedIn) + Sync) {
    each_in_parallel(Source::ALL, |&source| {
        let sandbox = sandbox();
        sandbox.aws.add_role(Role::with_arn(ADMIN).allows_tags());
        check(source, &sandbox, source.sign_in(&sandbox, "alice"));
    });
}

#[test]
fn gives_its_identity_in_silence() {
    for_every_source(|_, sandbox, alice| {
        assert_eq!(
            sandbox.caller_of(sandbox.get(&alice.options).run().is_quiet()).origin,
            alice.origin
        );
    });
}

#[test]
fn can_sit_under_a_chain_of_roles() {
    for_every_source(|_, sandbox, alice| {
        let last = sandbox.aws.add_role(Role::named("last").trusts(ADMIN).allows_tags());
        let caller = sandbox.caller(&format!("{} {AS_ADMIN} --role-arn {last}", alice.options));
        assert_eq!(caller.origin, alice.origin);
        assert!(caller.roles.ends_with(&[ADMIN.into(), last]), "{caller:?}");
    });
}

#[test]
fn a_cache_hit_opens_no_socket_but_to_a_source_that_can_change_unseen() {
    for_every_source(|source, sandbox, alice| {
        if source.can_change_unseen() {
            let options = format!("{} {AS_ADMIN}", alice.options);
            assert_eq!(sandbox.caller(&options), sandbox.caller(&options));
            return assert_eq!(sandbox.aws.count("AssumeRole"), 1);
        }
        for options in [alice.options.clone(), format!("{} {AS_ADMIN}", alice.options)] {
            let first = sandbox.caller(&options);
            let connections = sandbox.aws.connections();
            sandbox.advance(MINUTE);
            assert_eq!(sandbox.caller(&options), first);
            assert_eq!(sandbox.aws.connections(), connections);
        }
    });
}

#[test]
fn a_change_of_identity_shows_at_once() {
    for hop in ["", AS_ADMIN] {
        for_every_source(|source, sandbox, alice| {
            let options = format!("{} {hop}", alice.options);
            assert_eq!(sandbox.caller(&options).origin, alice.origin);
            let bob = source.sign_in(sandbox, "bob");
            assert_eq!(sandbox.caller(&options).origin, bob.origin);
        });
    }
}

#[test]
fn keeps_working_as_its_sessions_expire() {
    for_every_source(|_, sandbox, alice| {
        let options = format!("{} {AS_ADMIN}", alice.options);
        for _ in 0..5 {
            assert_eq!(sandbox.caller(&options).origin, alice.origin);
            sandbox.advance(11 * MINUTE);
        }
    });
}

#[test]
fn stores_nothing_that_it_was_given() {
    for_every_source(|source, sandbox, alice| {
        let before = sandbox.aws.secrets();
        sandbox.caller(&format!("{} {AS_ADMIN}", alice.options));
        // A platform hands over its tokens and keys only now. Sessions from AWS are ours to keep.
        let given = [
            before,
            sandbox
                .aws
                .secrets_issued_by(|service| !matches!(service, Service::Sts | Service::Sso)),
        ];
        assert!(source.service() != Some(Service::Imds) || !given[1].is_empty());
        let cached = all_text_under(&sandbox.cache_dir());
        assert!(!cached.is_empty());
        for secret in given.concat() {
            assert!(!cached.contains(&secret), "{source:?} left {secret} in the cache");
        }
    });
}

#[test]
fn an_outage_is_a_network_error_and_never_a_step_to_the_next_source() {
    for_every_source(|source, sandbox, alice| {
        let service = source.service().unwrap_or(Service::Sts);
        sandbox.aws.set_instance_role("arn:aws:iam::111122223333:role/node");
        sandbox.aws.fail(service, Fault::Unavailable);
        sandbox.get(&format!("{} {AS_ADMIN}", alice.options)).run().fails(NETWORK);
        assert!(
            sandbox.aws.calls().iter().all(|call| call.service == service),
            "{:?}",
            sandbox.aws.actions()
        );
    });
}

#[test]
fn a_passing_fault_is_retried() {
    for_every_source(|source, sandbox, alice| {
        // Twice, because the first call to a metadata server only sees whether it is there.
        sandbox.aws.fail_next(
            2,
            source.service().unwrap_or(harness::Service::Sts),
            Fault::Unavailable,
        );
        assert_eq!(sandbox.caller(&format!("{} {AS_ADMIN}", alice.options)).origin, alice.origin);
    });
}

#[test]
fn only_calls_to_aws_go_through_the_proxy() {
    use harness::Service::{AzureMsi, Container, Google, Imds};
    for_every_source(|_, sandbox, alice| {
        sandbox.unset_env("AWS_ENDPOINT_URL");
        sandbox.unset_env("NO_PROXY");
        sandbox.set_env("ALL_PROXY", sandbox.aws.proxy_url());
        sandbox.caller(&format!("{} {AS_ADMIN}", alice.options));
        for call in sandbox.aws.calls() {
            if [Container, Imds, AzureMsi, Google].contains(&call.service) {
                assert_eq!(call.request.via, Via::Plain, "{}", call.action);
            }
        }
        assert_eq!(sandbox.aws.last("AssumeRole").request.via, Via::Proxy);
    });
}

#[cfg(unix)]
#[test]
fn works_for_an_ordinary_user_with_a_read_only_home() {
    for_every_source(|_, sandbox, alice| {
        harness::set_mode(sandbox.home(), 0o555);
        let output = sandbox.get(&format!("{} {AS_ADMIN}", alice.options)).unprivileged().run();
        harness::set_mode(sandbox.home(), 0o755);
        assert_eq!(sandbox.caller_of(output.is_quiet()).origin, alice.origin);
        assert!(!sandbox.cache_dir().exists());
    });
}
