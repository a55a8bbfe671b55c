//! One MFA code serves both the real AWS CLI and the product.

use harness::{Command, Output, Role, Sandbox, Terminal};

use crate::support::{aws_cli, sandbox};

const SERIAL: &str = "arn:aws:iam::111122223333:mfa/alice";
const GET: &str = "eks get-token --cluster-name prod";
/// Each of these settings is part of the AWS CLI's cache key.
const SETTINGS: [&str; 2] =
    ["", "duration_seconds = 3000\nexternal_id = a/b:c\nrole_session_name = alice@acme"];

fn laptop(settings: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    let role = sandbox.aws.add_role(Role::named("admin").needs_mfa());
    sandbox.write_credentials(format!("[base]\n{}", sandbox.aws.user("alice").ini()));
    sandbox.write_config(format!(
        "[default]\nregion = eu-west-1\nrole_arn = {role}\nsource_profile = base\nmfa_serial = {SERIAL}\n{settings}\n"
    ));
    sandbox
}

fn with_a_typed_code(sandbox: &Sandbox, command: Command<'_>) -> Output {
    let terminal = Terminal::open();
    let process = command.controlled_by(&terminal).spawn();
    terminal.wait_for("Enter MFA code");
    terminal.press(&(sandbox.aws.mfa_code(SERIAL) + "\n"));
    process.wait()
}

#[test]
fn the_aws_clis_code_serves_us_until_logout() {
    for settings in SETTINGS {
        let sandbox = laptop(settings);
        let theirs = with_a_typed_code(&sandbox, aws_cli(&sandbox, GET));
        assert_eq!(sandbox.who(&sandbox.run(GET), "prod"), sandbox.who(&theirs, "prod"));
        sandbox.run("logout --profile default").succeeds();
        sandbox.run(GET).fails(4);
    }
}

#[test]
fn our_code_serves_the_aws_cli_until_logout() {
    for settings in SETTINGS {
        let sandbox = laptop(settings);
        let ours = with_a_typed_code(&sandbox, sandbox.eks_token(GET));
        assert_eq!(sandbox.who(&aws_cli(&sandbox, GET).run(), "prod"), sandbox.who(&ours, "prod"));
        sandbox.run("logout --profile default").succeeds();
        assert_ne!(aws_cli(&sandbox, GET).run().code, Some(0));
    }
}
