//! What we share with the AWS CLI and aws-iam-authenticator: the token's bytes, and sign-ins.

use std::thread;
use std::time::Duration;

use harness::time::{self, HOUR, MINUTE};
use harness::{Command, Keys, Role, Sandbox, Token, sso_config};

use crate::support::{aws_cli, peer, sandbox};

const GET: &str = "eks get-token --cluster-name prod --profile dev --region eu-west-1";

/// Neither program takes a signing time, so ours runs over and over while the CLI runs once.
fn tokens_signed_in_the_same_second(sandbox: &Sandbox, arguments: &str) -> (Token, Token) {
    time::wait_for("two tokens signed in the same second", || {
        let mut cli = aws_cli(sandbox, arguments).spawn();
        let mut ours = Vec::new();
        while cli.is_running() {
            ours.push(sandbox.eks_token(arguments).arg("--no-cache").run().token());
            thread::sleep(Duration::from_millis(50));
        }
        let theirs = cli.wait().token();
        ours.retain(|token| token.signed_at() == theirs.signed_at());
        Some((ours.pop()?, theirs))
    })
}

fn sorted_query(token: &Token) -> Vec<(String, String)> {
    let mut pairs: Vec<_> = token.url().query_pairs().into_owned().collect();
    pairs.sort();
    pairs
}

#[test]
fn our_signature_equals_the_aws_clis() {
    let long_term: fn(&Sandbox) -> Keys = |sandbox| sandbox.aws.user("alice");
    let temporary: fn(&Sandbox) -> Keys = |sandbox| {
        let role = sandbox.aws.add_role(Role::named("admin"));
        sandbox.aws.session(&role, "alice", HOUR)
    };
    let (fips, dual_stack) = ("AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT");
    for (keys, region, switches) in [
        (long_term, "eu-west-1", &[][..]),
        (temporary, "eu-west-1", &[]),
        (long_term, "aws-global", &[]),
        (long_term, "cn-north-1", &[]),
        (long_term, "eusc-de-east-1", &[]),
        (long_term, "us-iso-east-1", &[]),
        (long_term, "us-gov-west-1", &[fips]),
        (temporary, "us-east-2", &[fips]),
        (temporary, "eu-west-1", &[dual_stack]),
        (temporary, "us-east-2", &[fips, dual_stack]),
    ] {
        let sandbox = sandbox();
        sandbox.export_keys(&keys(&sandbox));
        for switch in switches {
            sandbox.set_env(switch, "true");
        }
        let arguments = format!("eks get-token --cluster-name Prod_1 --region {region}");

        let (ours, theirs) = tokens_signed_in_the_same_second(&sandbox, &arguments);

        assert!(ours.param("X-Amz-Signature").is_some());
        assert_eq!(ours.host(), theirs.host(), "{region} {switches:?}");
        assert_eq!(sorted_query(&ours), sorted_query(&theirs), "{region}");
    }
}

#[test]
fn the_authenticators_own_verifier_accepts_our_token() {
    let sandbox = sandbox();
    let alice = sandbox.aws.user("alice");
    sandbox.export_keys(&alice);
    // The packaged version is old, and knows the global host alone.
    let token = sandbox.run("get --cluster-name prod").token();
    let verify = |cluster| {
        let verifier = sandbox.command(peer("aws-iam-authenticator"));
        verifier.args(["verify", "-i", cluster, "-t", &token.0]).run()
    };

    verify("prod").succeeds().prints(&[&alice.principal]);
    verify("staging").fails(1).mentions(&["403"]);
}

/// Runs a login command, and plays `person` in the browser that it opens.
fn sign_in(sandbox: &Sandbox, login: Command, person: &str) {
    let browser = sandbox.script("browser", r#"echo "$1" > url.new && mv url.new url"#);
    let mut login = login.env("BROWSER", browser).spawn();
    let url = sandbox.path("url");
    time::wait_for("a browser", || (url.exists() || !login.is_running()).then_some(()));
    assert!(url.exists(), "no browser was opened\n{}", login.wait());
    sandbox.aws.approve_sign_in(sandbox.read(&url).trim(), person);
    login.wait().succeeds();
    std::fs::remove_file(url).expect("a removed file");
}

#[track_caller]
fn person(sandbox: &Sandbox, get: Command) -> String {
    sandbox.who(&get.run(), "prod").origin
}

/// Makes the saved login due for a refresh.
fn age_sso_login(sandbox: &Sandbox) {
    let text = sandbox.read(sandbox.sso_login_file("acme"));
    let mut login: serde_json::Value = serde_json::from_str(&text).expect("JSON");
    login["expiresAt"] = time::rfc3339(time::now() - MINUTE).into();
    sandbox.write_sso_login("acme", &login);
    let _ = std::fs::remove_dir_all(sandbox.path(".aws/cli/cache"));
    sandbox.run("cache clear").succeeds();
}

#[test]
fn identity_center_sign_ins_are_shared_both_ways() {
    let legacy = format!(
        "[profile dev]\nsso_start_url = {}\nsso_region = {}\nsso_account_id = {}\nsso_role_name = Admin\n",
        harness::START_URL,
        harness::SSO_REGION,
        harness::ACCOUNT,
    );
    for (config, flow) in
        [(sso_config("dev"), ""), (sso_config("dev"), "--use-device-code"), (legacy, "")]
    {
        let sandbox = sandbox();
        sandbox.use_real_host_names();
        sandbox.write_config(config);
        let login = format!("login --profile dev {flow}");

        sign_in(&sandbox, sandbox.eks_token(&login), "alice");
        assert_eq!(person(&sandbox, aws_cli(&sandbox, GET)), "alice");
        assert_eq!(person(&sandbox, sandbox.eks_token(GET)), "alice");

        sign_in(&sandbox, aws_cli(&sandbox, &format!("sso {login}")), "bob");
        assert_eq!(person(&sandbox, sandbox.eks_token(GET)), "bob");
    }
}

#[test]
fn each_program_refreshes_the_identity_center_login_that_the_other_left() {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.write_config(sso_config("dev"));
    sign_in(&sandbox, sandbox.eks_token("login --profile dev"), "alice");
    let before = sandbox.aws.count("CreateToken");

    // A refresh token works once, so each turn depends on what the last one saved.
    for get in [aws_cli(&sandbox, GET), sandbox.eks_token(GET), aws_cli(&sandbox, GET)] {
        age_sso_login(&sandbox);
        assert_eq!(person(&sandbox, get), "alice");
    }
    assert_eq!(sandbox.aws.count("CreateToken") - before, 3);
}

#[test]
fn each_program_refreshes_the_console_login_that_the_other_left() {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    let role = sandbox.aws.add_role(Role::named("admin"));
    // The AWS CLI refreshes in the region that it is given, so that must be the one that issued the sign-in.
    let get = &GET.replace("eu-west-1", "eu-north-1");
    sandbox.write_config(format!("[profile dev]\nlogin_session = {role}\nregion = eu-west-1\n"));
    let login = sandbox.aws.console_login(&role, "alice", HOUR);
    let file = sandbox.write_console_login(&role, &login);

    for get in [aws_cli(&sandbox, get), sandbox.eks_token(GET), aws_cli(&sandbox, get)] {
        let mut login: serde_json::Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
        login["accessToken"]["expiresAt"] = time::rfc3339(time::now() - MINUTE).into();
        sandbox.write_console_login(&role, &login);
        assert_eq!(person(&sandbox, get), "alice");
    }
    assert_eq!(sandbox.aws.count("CreateOAuth2Token"), 3);
}
