//! MFA codes from options and commands, and what happens when there is no way to ask.

use std::io::{Read, Write};

use harness::time::{HOUR, MINUTE};
use harness::{Fault, Role, Sandbox, Service};

use crate::support::*;

pub const SERIAL: &str = "arn:aws:iam::111122223333:mfa/alice";

/// The default profile assumes a role that demands MFA. `extra` adds lines to it.
pub fn guarded(extra: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.aws.add_role(Role::with_arn(ADMIN).needs_mfa());
    sandbox.write_credentials(format!("[base]\n{}", sandbox.aws.user("alice").ini()));
    let lines =
        format!("role_arn = {ADMIN}\nsource_profile = base\nmfa_serial = {SERIAL}\n{extra}\n");
    sandbox.write_config(format!("[default]\n{lines}[profile work]\n{lines}"));
    sandbox
}

fn with_code(sandbox: &Sandbox) -> String {
    format!("--mfa-code {}", sandbox.aws.mfa_code(SERIAL))
}

#[test]
fn one_code_serves_every_cluster_however_it_was_supplied() {
    let sandbox = guarded("");
    let code = with_code(&sandbox);
    let session = sandbox.caller(&code);
    assert_eq!(sandbox.caller(&code), session);
    assert_eq!(sandbox.who(&sandbox.run("get --cluster-name staging"), "staging"), session);
    assert_eq!(sandbox.caller("--mfa-command false"), session);
}

#[test]
fn the_serial_option_is_for_the_first_hop() {
    let sandbox = alice();
    sandbox.aws.add_role(Role::with_arn(ADMIN).needs_mfa());
    let next = sandbox.aws.add_role(Role::named("next"));
    sandbox.caller(&format!(
        "{AS_ADMIN} --role-arn {next} --mfa-serial {SERIAL} {}",
        with_code(&sandbox)
    ));
    let serials: Vec<_> =
        sandbox.aws.calls().iter().map(|call| call.request.param("SerialNumber")).collect();
    assert_eq!(serials, [SERIAL, ""]);
}

#[test]
fn a_wrong_or_used_code_is_refused_and_not_sent_twice() {
    let sandbox = guarded("");
    let code = with_code(&sandbox);
    sandbox.caller(&format!("{code} --no-cache"));
    let output = sandbox.get(&code).run();
    assert!(matches!(output.code, Some(NEEDS_LOGIN | REFUSED)), "{output}");
    output.mentions(&["MFA"]);
    assert_eq!(sandbox.aws.count("AssumeRole"), 2);
}

#[test]
fn a_malformed_code_is_refused_before_any_call() {
    let sandbox = guarded("");
    for code in ["12345", "1234567", "abcdef"] {
        sandbox.get("--mfa-code").arg(code).run().fails(USAGE).mentions(&["digits"]);
    }
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn with_no_terminal_stdin_is_left_untouched() {
    let sandbox = guarded("");
    let (mut stdin, mut feeder) = std::io::pipe().unwrap();
    let manifest = format!("{}\nkind: ConfigMap\n", sandbox.aws.mfa_code(SERIAL));
    feeder.write_all(manifest.as_bytes()).unwrap();
    drop(feeder);
    sandbox
        .get("")
        .stdin(stdin.try_clone().unwrap())
        .run()
        .fails(NEEDS_LOGIN)
        .mentions(&["eks-token login"]);

    let mut left = String::new();
    stdin.read_to_string(&mut left).unwrap();
    assert_eq!(left, manifest);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[cfg(unix)]
#[test]
fn the_login_line_works_from_a_shell_that_lacks_the_callers_environment() {
    let sandbox = guarded("");
    std::fs::rename(sandbox.path(".aws/config"), sandbox.path("team's config")).unwrap();
    let next = sandbox.aws.add_role(Role::named("next").allows_tags());
    let get = || {
        let get = sandbox
            .get(&format!("--role-arn {next} --session-name robin --tag"))
            .arg("team=blue one");
        get.env("AWS_PROFILE", "work")
            .env("AWS_REGION", "eu-west-1")
            .env("AWS_CONFIG_FILE", sandbox.path("team's config"))
            .env("EKS_TOKEN_CACHE_DIR", sandbox.path("my cache"))
            .run()
    };
    let output = get();
    let line = output
        .fails(NEEDS_LOGIN)
        .stderr
        .lines()
        .find(|line| line.contains("eks-token login"))
        .unwrap();
    let line = line.split_once(": ").map_or(line, |(_, command)| command);
    sandbox.command("sh").arg("-c").arg(format!("{line} {}", with_code(&sandbox))).run().succeeds();
    assert_eq!(sandbox.caller_of(&get()).principal, next);
}

#[test]
fn a_session_that_cost_a_code_is_used_to_its_end() {
    let sandbox = guarded("");
    let start = sandbox.local_now();
    let session = sandbox.caller(&with_code(&sandbox));
    for minutes in [20, 30, 7] {
        sandbox.advance(minutes * MINUTE);
        assert_eq!(sandbox.caller("--output external"), session);
    }
    assert_near(sandbox.get("").run().is_quiet().expiry(), start + 59 * MINUTE);
    sandbox.advance(3 * MINUTE);
    sandbox.get("").run().fails(NEEDS_LOGIN);
}

#[test]
fn a_later_hop_is_renewed_from_the_session_that_cost_a_code() {
    let sandbox = guarded("duration_seconds = 14400");
    let next = format!("--role-arn {}", sandbox.aws.add_role(Role::named("next")));
    let first = sandbox.caller(&format!("{next} {}", with_code(&sandbox)));
    sandbox.advance(2 * HOUR);
    assert_ne!(sandbox.caller(&next), first);
}

#[test]
fn login_replaces_the_session_and_its_tokens() {
    let sandbox = guarded("");
    sandbox.caller(&with_code(&sandbox));
    sandbox.aws.revoke_sessions();
    sandbox.run(&format!("login {}", with_code(&sandbox))).succeeds();
    assert_eq!(sandbox.caller("").principal, ADMIN);
}

#[test]
fn login_fails_if_it_cannot_store_the_session() {
    let sandbox = guarded("");
    sandbox.set_env("EKS_TOKEN_CACHE_DIR", sandbox.write("file", "").join("cache"));
    let output = sandbox.run(&format!("login {}", with_code(&sandbox)));
    assert_ne!(output.mentions(&["error", "cache"]).code, Some(0));
}

#[cfg(unix)]
mod commands {
    use super::*;

    /// Installs `otp`, which prints its arguments to a log and the next of `codes` fresh codes.
    fn install_otp(sandbox: &Sandbox, codes: usize) {
        sandbox.write(
            "codes",
            (0..codes).map(|_| sandbox.aws.mfa_code(SERIAL) + "\n").collect::<String>(),
        );
        sandbox
            .script("otp", r#"echo "$#:$*" >> runs; sed -n "$(wc -l < runs | tr -d ' ')p" codes"#);
    }

    #[test]
    fn the_profiles_command_answers_and_the_option_beats_it() {
        let sandbox = guarded("mfa_process = otp \"from profile\"");
        install_otp(&sandbox, 2);
        sandbox.caller_of(&sandbox.get("").exec_info(false).run());
        sandbox.caller_of(&sandbox.get("--refresh --mfa-command").arg("otp from $option").run());
        assert_eq!(sandbox.read("runs"), "1:from profile\n2:from $option\n");
    }

    #[test]
    fn parallel_callers_for_two_clusters_spend_one_code() {
        let sandbox = guarded("mfa_process = otp");
        install_otp(&sandbox, 1);
        let clusters = || ["prod", "staging"].into_iter().cycle().take(20);
        let outputs = stampede(
            clusters().map(|cluster| sandbox.eks_token("get --cluster-name").arg(cluster)),
        );
        for (output, cluster) in outputs.iter().zip(clusters()) {
            assert_eq!(sandbox.who(output, cluster).principal, ADMIN);
        }
        assert_eq!(sandbox.read("runs").lines().count(), 1);
    }

    #[test]
    fn two_roles_on_one_device_take_turns() {
        let sandbox = alice();
        install_otp(&sandbox, 2);
        sandbox.script("device", "mkdir busy || exit 1; sleep 0.3; otp; rmdir busy");
        let roles =
            ["blue", "green"].map(|name| sandbox.aws.add_role(Role::named(name).needs_mfa()));
        let get = |role| {
            sandbox.get(&format!("--role-arn {role} --mfa-serial {SERIAL} --mfa-command device"))
        };
        for (output, role) in stampede(roles.iter().map(get)).iter().zip(&roles) {
            assert_eq!(&sandbox.caller_of(output).principal, role);
        }
    }

    #[test]
    fn a_failing_command_is_explained_and_its_output_is_not_sent() {
        let sandbox = guarded("mfa_process = otp");
        for (script, fact) in [
            ("echo 'no key inserted' >&2; exit 1", "no key inserted"),
            ("echo hunter2", "six-digit"),
        ] {
            sandbox.script("otp", script);
            let output = sandbox.get("").run();
            assert!(matches!(output.code, Some(CONFIGURATION | NEEDS_LOGIN)), "{output}");
            assert!(!output.mentions(&["otp", fact]).stderr.contains("hunter2"), "{output}");
        }
        assert_eq!(sandbox.aws.connections(), 0);
    }
}

#[test]
fn a_denial_of_a_later_role_is_shown_and_costs_no_code() {
    let sandbox = guarded("");
    let before = sandbox.caller(&with_code(&sandbox));
    let denial = "User: alice is not authorized to perform: sts:AssumeRole with an explicit deny";
    sandbox.aws.fail_next(1, Service::Sts, Fault::Refuse(403, "AccessDenied", denial));
    sandbox
        .get("--role-arn arn:aws:iam::111122223333:role/next")
        .run()
        .fails(REFUSED)
        .mentions(&["explicit deny"]);
    assert_eq!(sandbox.caller(""), before);
}

#[test]
fn a_failed_login_or_refresh_keeps_the_session_that_works() {
    let sandbox = guarded("");
    let before = sandbox.caller(&with_code(&sandbox));
    sandbox.run("login --mfa-code 000000").fails(REFUSED);
    sandbox.run("login").fails(NEEDS_LOGIN);
    sandbox.get("--refresh").run().fails(NEEDS_LOGIN);
    assert_eq!(sandbox.caller(""), before);
}

#[test]
fn a_refresh_over_several_regions_takes_one_code() {
    let sandbox = guarded("");
    sandbox.caller(&format!("--region eu-west-1 {}", with_code(&sandbox)));
    let add = "kubeconfig add --all --refresh --region eu-west-1 --region us-east-1";
    sandbox.run(&format!("{add} {}", with_code(&sandbox))).succeeds();
    assert_eq!((sandbox.aws.count("AssumeRole"), sandbox.aws.count("ListClusters")), (2, 2));
}

#[test]
fn a_code_that_was_entered_with_no_region_serves_every_region() {
    let sandbox = guarded("");
    sandbox.use_real_host_names();
    sandbox.run(&format!("login --profile work {}", with_code(&sandbox))).succeeds();
    assert_eq!(
        sandbox.aws.last("AssumeRole").request.header("host"),
        Some("sts.us-east-1.amazonaws.com")
    );
    assert_eq!(
        sandbox.caller("--profile work --region af-south-1"),
        sandbox.caller("--profile work")
    );
}

#[test]
fn a_region_that_is_not_enabled_is_named_and_costs_no_session() {
    let sandbox = guarded("mfa_session = 12h");
    sandbox.caller(&with_code(&sandbox));
    sandbox.aws.disable_region(harness::ACCOUNT, "ap-east-1");
    sandbox
        .get("--duration 900 --region ap-east-1")
        .run()
        .fails(REFUSED)
        .mentions(&["enable ap-east-1"]);
    sandbox.run("doctor --region ap-east-1").exits(1).prints(&["ap-east-1"]);
    sandbox.caller("");
    sandbox.caller("--duration 900");

    // Where another region refuses it too, the session is dead.
    sandbox.aws.revoke_sessions();
    sandbox.get("--duration 1800 --region af-south-1").run().fails(NEEDS_LOGIN);
}
