//! No secret reaches stderr, the log, the failure notes, `cache list` or `doctor`.
//!
//! The harness checks the stderr of every run in every test. These tests add the other outlets.

use std::fs;

use harness::net::Response;
use harness::{Fault, Role, Sandbox, Service};

use crate::sources::Source;
use crate::support::*;

fn assert_no_leak(sandbox: &Sandbox, options: &str) {
    let log = sandbox.read("log");
    assert!(!log.is_empty());
    sandbox.aws.assert_no_secret_in(&log);
    for file in sandbox.cache_files("failure") {
        sandbox.aws.assert_no_secret_in(&String::from_utf8_lossy(&fs::read(file).unwrap()));
    }
    for line in [
        "cache list".into(),
        format!("whoami {options}"),
        format!("doctor --cluster-name prod {options}"),
    ] {
        let output = sandbox.run(&line);
        assert!(output.code != Some(USAGE), "{output}");
        sandbox.aws.assert_no_secret_in(&output.stdout);
    }
}

#[test]
fn no_source_leaks_when_it_works_or_when_the_next_hop_is_refused() {
    each_in_parallel(Source::ALL, |source| {
        let sandbox = sandbox();
        sandbox.set_env("EKS_TOKEN_LOG", sandbox.path("log"));
        let options = source.sign_in(&sandbox, "alice").options;
        let hop = format!("{options} {AS_ADMIN}");
        sandbox.get(&options).arg("--verbose").run().succeeds();
        sandbox.get(&hop).arg("--verbose").run().fails(REFUSED);
        assert_no_leak(&sandbox, &hop);

        sandbox.aws.add_role(Role::with_arn(ADMIN).allows_tags());
        sandbox.get(&hop).arg("--verbose").run().succeeds();
        assert_no_leak(&sandbox, &hop);
    });
}

#[test]
fn a_reply_that_cannot_be_parsed_is_not_quoted() {
    each_in_parallel(Source::ALL, |source| {
        let sandbox = sandbox();
        sandbox.set_env("EKS_TOKEN_LOG", sandbox.path("log"));
        let options = format!("{} {AS_ADMIN}", source.sign_in(&sandbox, "alice").options);
        let cut =
            format!("{{\"SecretAccessKey\": \"{}\", \"Tok", sandbox.aws.user("planted").secret);
        sandbox
            .aws
            .fail(source.service().unwrap_or(Service::Sts), Fault::Reply(Response::text(200, cut)));
        assert_ne!(sandbox.get(&options).arg("--verbose").run().code, Some(0));
        assert_no_leak(&sandbox, &options);
    });
}

#[test]
fn a_refusal_that_quotes_our_request_is_redacted() {
    let sandbox = sandbox();
    sandbox.set_env("EKS_TOKEN_LOG", sandbox.path("log"));
    let keys = sandbox.aws.session("arn:aws:iam::111122223333:role/staff", "alice", 3600);
    sandbox.export_keys(&keys);
    // AWS does this when a signature does not match.
    let message = format!(
        "The request signature we calculated does not match the signature you provided.\n\n\
         The Canonical String for this request should have been\n'POST\n/\n\nx-amz-security-token:{}\n'",
        keys.session_token.unwrap()
    );
    sandbox.aws.fail(Service::Sts, Fault::Refuse(403, "SignatureDoesNotMatch", message.leak()));
    sandbox.get(AS_ADMIN).arg("--verbose").run().fails(REFUSED);
    assert_no_leak(&sandbox, AS_ADMIN);
}

#[test]
fn a_secret_in_the_wrong_place_is_not_echoed() {
    let sandbox = sandbox();
    sandbox.set_env("EKS_TOKEN_LOG", sandbox.path("log"));
    let secret = sandbox.aws.user("alice").secret;
    let jwt = sandbox.aws.web_token("https://issuer.test", "audience", "subject");
    for lines in [
        format!("aws_secret_access_key {secret}"),
        format!("aws_access_key_id = {secret}\naws_secret_access_key = AKIAFAKESWAPPED"),
        format!("credential_process = no-such-helper --password {secret}"),
        format!("role_arn = {ADMIN}\nweb_identity_token_file = {jwt}"),
    ] {
        sandbox.write_config(format!("[default]\n{lines}\n"));
        assert_ne!(sandbox.get(AS_ADMIN).arg("--verbose").run().code, Some(0));
        assert_no_leak(&sandbox, AS_ADMIN);
    }
}

#[test]
fn verbose_explains_on_stderr_and_leaves_stdout_alone() {
    let sandbox = alice();
    let miss = sandbox.get(AS_ADMIN).arg("--verbose").run();
    let hit = sandbox.get(AS_ADMIN).arg("--verbose").run();
    miss.mentions(&[ADMIN, "AssumeRole", "ms"]);
    assert!(!hit.mentions(&["cache"]).stderr.contains("AssumeRole"), "{hit}");
    assert_eq!(hit.json(), miss.json());
}

#[test]
fn the_log_is_appended_to_holds_errors_and_keeps_stderr_quiet() {
    let sandbox = alice();
    sandbox.set_env("EKS_TOKEN_LOG", sandbox.path("log"));
    sandbox.get(AS_ADMIN).run().succeeds().is_quiet();
    let first = sandbox.read("log");
    sandbox.get("--profile missing").run().fails(CONFIGURATION);
    assert!(first.contains("AssumeRole"));
    assert!(sandbox.read("log").strip_prefix(&first).unwrap().contains("missing"));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&sandbox.path("log").metadata().unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn a_log_that_cannot_be_written_costs_no_token() {
    let sandbox = alice();
    sandbox.set_env("EKS_TOKEN_LOG", sandbox.write("file", "").join("log"));
    sandbox.caller(AS_ADMIN);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn a_credentials_file_of_any_size_is_wiped_once_it_has_been_read() {
    use std::os::unix::fs::FileExt;

    for padding in [0, 110_000] {
        let sandbox = alice();
        let (used, other) = (sandbox.aws.user("bobby"), sandbox.aws.user("carol"));
        // All through the file, since freed memory is soon used again in part.
        let comment = format!("# {}", other.secret).repeat(padding / 80);
        sandbox.write_credentials(format!(
            "[used]\n{}{comment}\n[other]\n{}{comment}",
            used.ini(),
            other.ini()
        ));
        sandbox.aws.hold(Service::Sts);
        let get = sandbox.get(&format!("--profile used {AS_ADMIN}")).spawn();
        sandbox.aws.wait_for_calls("AssumeRole", 1);

        let memory = fs::File::open(format!("/proc/{}/mem", get.id())).unwrap();
        let maps = fs::read_to_string(format!("/proc/{}/maps", get.id())).unwrap();
        let read = |line: &str| {
            let (start, end) = line.split_once(' ')?.0.split_once('-')?;
            let [start, end] = [start, end].map(|it| u64::from_str_radix(it, 16).unwrap());
            let mut bytes = vec![0; (end - start) as usize];
            memory.read_exact_at(&mut bytes, start).ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        };
        let written: String =
            maps.lines().filter(|line| line.contains(" rw")).filter_map(read).collect();
        assert!(written.contains(&used.secret), "the search must be able to find a key");
        assert!(!written.contains(&other.secret), "with {padding} bytes of comments");
    }
}
