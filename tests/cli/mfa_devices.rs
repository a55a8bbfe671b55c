//! MFA settings as people write them for aws-vault and the AWS CLI.

use harness::{Role, Sandbox};

use crate::support::*;

#[cfg(unix)]
const DEVICE: &str = "arn:aws:iam::111122223333:mfa/alice";

/// The profile `admin` assumes a role with the keys of `base`. Each gets these further lines.
fn with_profiles(base: &str, admin: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.aws.add_role(Role::with_arn(ADMIN).needs_mfa());
    let keys = sandbox.aws.user("alice").ini();
    sandbox.write_config(format!(
        "[profile base]\n{keys}{base}\n[profile admin]\nsource_profile = base\nrole_arn = {ADMIN}\n{admin}\n"
    ));
    sandbox
}

#[cfg(unix)]
#[test]
fn the_source_profiles_command_serves_the_same_device_and_no_other() {
    for (serial, is_used) in [(DEVICE, true), ("arn:aws:iam::111122223333:mfa/other", false)] {
        let base = format!("mfa_serial = {serial}\nmfa_process = cat code");
        let sandbox = with_profiles(&base, &format!("mfa_serial = {DEVICE}"));
        sandbox.write("code", sandbox.aws.mfa_code(DEVICE));
        let output = sandbox.get("--profile admin").run();
        match is_used {
            true => assert_eq!(sandbox.caller_of(&output).principal, ADMIN),
            false => drop(output.fails(NEEDS_LOGIN)),
        }
    }
}

#[cfg(unix)]
#[test]
fn a_command_that_needs_a_shell_is_told_that_it_has_none() {
    for (line, needs_one) in [
        ("cat code | head -1", true),
        ("cat $CODE", true),
        ("cat code", false),
        ("sh -c false|false", false),
    ] {
        let mfa = with_profiles("", &format!("mfa_serial = {DEVICE}\nmfa_process = {line}"));
        let helper = sandbox();
        helper.write_config(format!("[profile admin]\ncredential_process = {line}\n"));
        for sandbox in [mfa, helper] {
            let advice = if needs_one { "It runs without a shell" } else { "Run it by hand" };
            sandbox.get("--profile admin").run().fails(CONFIGURATION).mentions(&[advice]);
        }
    }
}

#[test]
fn nobody_is_asked_for_the_code_of_a_security_key() {
    let sandbox =
        with_profiles("", "mfa_serial = arn:aws:iam::111122223333:u2f/user/alice/key-ABCDEF");
    for line in ["get --cluster-name prod", "login", "login --mfa-session 12h"] {
        let output = sandbox.run(&format!("{line} --profile admin"));
        output.fails(CONFIGURATION).mentions(&["security key", "authenticator app"]);
    }
    assert_eq!(sandbox.aws.connections(), 0);
}
