//! `verify` and `whoami`.

use harness::time::MINUTE;
use harness::{Role, Token, sso_config};
use serde_json::json;

use crate::support::*;

#[test]
fn verify_reads_every_output_of_get_and_names_the_identity() {
    let sandbox = alice();
    for output in ["json", "token", "header", "external"] {
        let printed = sandbox.get(&format!("{AS_ADMIN} --output {output}")).run().stdout;
        let verified = sandbox
            .eks_token("verify -i prod --output json")
            .input(printed.replace('\n', "\r\n"))
            .run();
        assert_eq!(verified.succeeds().json()["iamArn"], ADMIN, "{output}");
        sandbox.aws.assert_no_secret_in(&verified.stdout);
    }
}

#[test]
fn verify_says_why_a_cluster_would_refuse_a_token() {
    let sandbox = alice();
    let Token(token) = sandbox.get(AS_ADMIN).run().token();
    let verify = |options: &str| sandbox.run(&format!("verify -t {token} {options}"));

    verify("-i staging").fails(1).mentions(&["another cluster than staging"]);
    sandbox.aws.revoke_sessions();
    verify("-i prod").fails(1).mentions(&["--refresh"]);
    verify("-i prod --offline").succeeds().prints(&["Not checked"]);
    sandbox.advance(16 * MINUTE);
    verify("-i prod --offline").fails(1).mentions(&["expired"]);
    sandbox.eks_token("verify -i prod").input("").run().fails(1).mentions(&["prefix"]);
}

#[test]
fn verify_sends_a_token_to_a_public_sts_host_and_to_no_other() {
    let sandbox = alice();
    sandbox.use_real_host_names();
    let token = sandbox.get("--region eu-west-1").run().token();
    let own_host = sandbox.aws.tls_url().replace("https://", "");
    for host in [
        own_host.as_str(),
        "sts.eu-west-1.amazonaws.com.example.test",
        "vpce-1.sts.eu-west-1.vpce.amazonaws.com",
    ] {
        let Token(altered) =
            Token::from_url(&token.url().as_str().replace("sts.eu-west-1.amazonaws.com", host));
        sandbox
            .eks_token("verify -i prod")
            .input(altered)
            .run()
            .fails(1)
            .mentions(&["not a public STS host"]);
    }
    assert_eq!(sandbox.aws.connections(), 0);

    sandbox.eks_token("verify -i prod").input(token.0).run().succeeds().prints(&[&user("alice")]);
    assert_eq!(sandbox.aws.last("GetCallerIdentity").request.host(), "sts.eu-west-1.amazonaws.com");
}

#[test]
fn whoami_shows_the_source_the_caller_and_the_arn_with_and_without_its_path() {
    let sandbox = alice();
    let role = sandbox.aws.add_role(Role::with_arn("arn:aws:iam::111122223333:role/team/ops"));
    sandbox.run(&format!("whoami --role-arn {role}")).succeeds().is_quiet().prints(&[
        &format!("from the environment -> role {role}"),
        "arn:aws:sts::111122223333:assumed-role/ops/EKSGetTokenAuth",
        "ARN to grant: arn:aws:iam::111122223333:role/team/ops\n",
        "In aws-auth:  arn:aws:iam::111122223333:role/ops\n",
    ]);
}

#[test]
fn whoami_and_login_take_a_contexts_arguments_and_environment() {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("work"));
    let role = sandbox.aws.add_role(Role::with_arn(ADMIN));
    let exec = json!({
        "command": "aws",
        "args": ["eks", "get-token", "--cluster-name", "prod", "--role", role],
        "env": [{"name": "AWS_PROFILE", "value": "work"}],
    });
    let config = json!({
        "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c"}],
        "users": [{"name": "u", "user": {"exec": exec}}],
    });
    sandbox.write(".kube/config", config.to_string());
    sandbox
        .run("whoami --context prod")
        .fails(NEEDS_LOGIN)
        .mentions(&["eks-token login --profile work"]);

    let login = sandbox.eks_token("login --context prod").spawn();
    sandbox.aws.approve_sign_in(&login.wait_for_word("/authorize"), "alice");
    login.wait().succeeds();

    assert_eq!(
        sandbox.run("whoami --context prod --output json").succeeds().json()["iamArn"],
        ADMIN
    );
    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
    sandbox.run("whoami --context prod --profile work").fails(USAGE);
}

#[test]
fn whoami_gives_the_arn_for_an_access_entry_and_the_one_for_aws_auth() {
    let sandbox = sandbox();
    let options = crate::sources::Source::IdentityCenter.sign_in(&sandbox, "alice").options;
    let facts = sandbox.run(&format!("whoami {options} --output json")).succeeds().json();
    assert_eq!(facts["principalArn"], harness::sso_role_arn(harness::ACCOUNT, "Admin"));
    assert_eq!(facts["iamArn"], harness::sso_principal(harness::ACCOUNT, "Admin"));
}
