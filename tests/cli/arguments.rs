//! Our own arguments, and the two borrowed dialects.

use crate::support::*;

#[test]
fn takes_the_aws_clis_arguments_in_every_shape() {
    let sandbox = alice();
    for line in [
        "get --cluster-name prod --region eu-west-1 --role-arn ROLE",
        "get --cluster-id prod --region eu-west-1 --role ROLE",
        "--region eu-west-1 eks get-token --cluster-name prod --output json --role ROLE",
        "eks get-token --output json --cluster-name prod --region eu-west-1 --role-arn ROLE",
        "eks --region eu-west-1 get-token --cluster-id prod --role-arn ROLE",
        "--output json --region=eu-west-1 eks get-token --cluster-name=prod --role-arn=ROLE",
        "eks get-token --cluster-n prod --reg eu-west-1 --role-a ROLE",
        "--region us-east-1 eks get-token --cluster-name prod --role ROLE --region eu-west-1",
    ] {
        let output = sandbox.run(&line.replace("ROLE", ADMIN));
        assert_eq!(sandbox.caller_of(output.is_quiet()).principal, ADMIN, "{line}");
        assert_eq!(output.token().host(), "sts.eu-west-1.amazonaws.com", "{line}");
    }
}

#[test]
fn accepts_the_aws_clis_harmless_global_flags_on_either_side() {
    let sandbox = alice();
    for flag in [
        "--color off",
        "--cli-read-timeout 30",
        "--cli-connect-timeout=30",
        "--cli-binary-format raw-in-base64-out",
        "--cli-error-format json",
        "--no-paginate",
        "--no-cli-pager",
        "--no-cli-auto-prompt",
        "--debug",
    ] {
        sandbox.caller_of(&sandbox.run(&format!("{flag} eks get-token --cluster-name prod")));
        sandbox.caller_of(&sandbox.run(&format!("eks get-token --cluster-name prod {flag}")));
    }
}

#[test]
fn refuses_a_peers_flag_whose_meaning_it_cannot_honour() {
    let sandbox = alice();
    for (flag, named) in [
        ("--no-verify-ssl", "--no-verify-ssl"),
        ("--no-sign-request", "--no-sign-request"),
        ("--cli-auto-prompt", "--cli-auto-prompt"),
        ("--output table", "table"),
        ("--query status.[token]", "--query"),
    ] {
        sandbox
            .run(&format!("eks get-token --cluster-name prod {flag}"))
            .fails(USAGE)
            .mentions(&[named]);
    }
}

#[test]
fn a_profile_may_be_named_like_a_command() {
    let sandbox = sandbox();
    for name in ["eks", "token", "get"] {
        sandbox.write_credentials(format!("[{name}]\n{}", sandbox.aws.user(name).ini()));
        let output = sandbox.run(&format!("--profile {name} eks get-token --cluster-name prod"));
        assert_eq!(sandbox.caller_of(&output).arn, user(name));
    }
}

#[test]
fn takes_the_authenticators_arguments_in_every_shape() {
    let sandbox = alice();
    for line in [
        "token -i prod -r ROLE -s robin -e shared-id",
        "token --cluster-id prod --role ROLE --session-name robin --external-id shared-id",
        "token -i=prod -r=ROLE -s=robin -e=shared-id --region=eu-west-1",
        "-i prod token -r ROLE -s robin -e shared-id --cache",
        "token -i prod -r ROLE -s robin -e shared-id --cache=false --token-only=false --forward-session-name=false",
        "token -i prod -r ROLE -s robin -e shared-id -l json --feature-gates A=true -v 0",
    ] {
        let output = sandbox.eks_token(&line.replace("ROLE", ADMIN)).arg("--refresh").run();
        assert_eq!(output.json()["kind"], "ExecCredential");
        assert!(sandbox.caller_of(&output).arn.ends_with("assumed-role/admin/robin"), "{line}");
        assert_eq!(sandbox.aws.last("AssumeRole").param("ExternalId").unwrap(), "shared-id");
    }
}

#[test]
fn token_only_prints_the_bare_token() {
    let sandbox = alice();
    for flag in ["--token-only", "--token-only=true"] {
        let output = sandbox.run(&format!("token -i prod {flag}"));
        assert_eq!(output.stdout, format!("{}\n", output.token().0));
    }
}

#[test]
fn the_authenticators_variables_apply_to_its_dialect_and_yield_to_flags() {
    let sandbox = alice();
    sandbox.set_env("KUBERNETES_AWS_AUTHENTICATOR_CLUSTER_ID", "prod");
    sandbox.set_env("DEFAULT_ROLE", ADMIN);
    assert_eq!(sandbox.caller_of(&sandbox.run("token")).principal, ADMIN);

    let viewer = sandbox.aws.add_role(harness::Role::named("viewer"));
    let output = sandbox.run(&format!("token -i staging -r {viewer}"));
    assert_eq!(sandbox.who(&output, "staging").principal, viewer);

    let output = sandbox.run("eks get-token --cluster-name prod");
    assert_eq!(sandbox.caller_of(&output).arn, user("alice"));
}

#[test]
fn the_authenticators_config_file_is_never_silently_ignored() {
    let sandbox = alice();
    sandbox.write("authenticator.yaml", format!("role: {ADMIN}\n"));
    sandbox.run("token -i prod -c authenticator.yaml").fails(USAGE).mentions(&["--config"]);
}

#[test]
fn an_empty_option_that_chooses_an_identity_is_refused_by_name() {
    let sandbox = alice();
    let identity = "--role-arn --profile --web-identity --sso-session --sso-start-url --sso-region \
                    --sso-account-id --sso-role-name";
    for (command, options) in [
        ("get --cluster-name prod", identity),
        ("eks get-token --cluster-name prod", "--role-arn --profile"),
        (&format!("get --cluster-name prod {AS_ADMIN}"), "--role-arn"),
        ("token -i prod", "--profile"),
        ("kubeconfig add --all", "--role-arn --profile"),
        ("eks update-kubeconfig --name prod", "--role-arn --assume-role-arn --profile"),
        ("kubeconfig sync", "--context"),
        ("kubeconfig convert", "--context"),
        ("setup https://acme.awsapps.com/start", "--sso-region"),
        ("whoami", "--context --profile"),
        ("doctor", "--context --role-arn"),
        ("logout", "--context --profile --sso-session"),
    ] {
        for (option, value) in options.split(' ').flat_map(|it| [(it, ""), (it, " ")]) {
            let output = sandbox.eks_token(command).args([option, value]).run();
            output.fails(USAGE).mentions(&[option, "is empty"]);
        }
    }
    sandbox.run("login --profile= --profile other").fails(USAGE);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn to_the_token_command_an_empty_role_means_none() {
    let sandbox = alice();
    let output =
        sandbox.eks_token("token -i prod -e secret-id -r").arg("").env("DEFAULT_ROLE", ADMIN).run();
    assert_eq!(sandbox.caller_of(&output).arn, user("alice"));
}

#[test]
fn usage_errors_name_the_argument_and_call_nothing() {
    let sandbox = alice();
    for (line, named) in [
        ("get", "--cluster-name"),
        ("get --cluster-name=", "--cluster-name"),
        ("eks get-token", "--cluster-name"),
        ("token", "--cluster-id"),
        ("eks get-token --cluster-name a --cluster-id b", "--cluster-id"),
        ("eks get-token --cluster prod", "--cluster"),
        ("get --cluster-name prod --regoin eu-west-1", "--regoin"),
        ("get --cluster-name prod --role-arn ROLE --duration soon", "--duration"),
        ("get --cluster-name prod --role-arn ROLE --tag team", "--tag"),
        ("token -i prod -r ROLE -s robin --forward-session-name", "--forward-session-name"),
        ("get --cluster-name prod --web-identity github", "--role-arn"),
        ("get --cluster-name prod --role-arn ROLE --web-identity gitlab", "env:NAME"),
        ("get --cluster-name prod --role-arn ROLE --web-identity azure", "--audience"),
        ("eks list-clusters", "list-clusters"),
    ] {
        sandbox.run(&line.replace("ROLE", ADMIN)).fails(USAGE).mentions(&[named]);
    }
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_cluster_name_cannot_add_a_header() {
    alice().eks_token("get --cluster-name").arg("prod\r\nx-evil: 1").run().fails(USAGE);
}

#[cfg(unix)]
#[test]
fn bytes_that_are_not_text_cause_no_panic() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = alice();
    let latin1 = std::ffi::OsStr::from_bytes(b"caf\xe9");
    sandbox.eks_token("get --cluster-name").arg(latin1).run().fails(USAGE);
    sandbox.caller_of(&sandbox.get("").env("UNRELATED", latin1).run());
    sandbox.get("").env("AWS_PROFILE", latin1).run().fails(CONFIGURATION);
}

#[test]
fn help_and_version_go_to_stdout() {
    let sandbox = sandbox();
    sandbox.run("--help").succeeds().is_quiet().prints(&["get", "login", "cache"]);
    sandbox.run("--version").succeeds().is_quiet().prints(&[env!("CARGO_PKG_VERSION")]);
}

#[test]
fn the_authenticators_command_alone_reads_the_go_sdks_names_for_the_keys() {
    let sandbox = sandbox();
    sandbox.write_credentials(format!("[default]\n{}", sandbox.aws.user("profile").ini()));
    let keys = sandbox.aws.user("exported");
    let who = |command: &str| sandbox.caller_of(&sandbox.run(command)).arn;
    sandbox.set_env("AWS_ACCESS_KEY", &keys.id);
    assert_eq!(who("token -i prod"), user("profile"));
    for secret in ["AWS_SECRET_KEY", "AWS_SECRET_ACCESS_KEY"] {
        sandbox.set_env(secret, &keys.secret);
        assert_eq!(who("token -i prod"), user("exported"));
        assert_eq!(who("eks get-token --cluster-name prod"), user("profile"));
        assert_eq!(who("get --cluster-name prod"), user("profile"));
        sandbox.unset_env(secret);
    }
}

#[test]
fn a_cluster_name_is_not_read_from_a_file() {
    alice().run("eks get-token --cluster-name file://name").fails(USAGE).mentions(&["file://"]);
}
