//! `eks update-kubeconfig`.

use harness::{Cluster, Role};
use serde_json::json;

use super::{CONFIG, Config, MIXED, PROD, REGION, account, start_as_json};

const UPDATE: &str = "eks update-kubeconfig --name prod";

#[test]
fn entries_are_named_as_the_aws_cli_names_them() {
    let (sandbox, dev, _) = account();
    for (options, user, context) in [
        ("", PROD, PROD),
        ("--alias a", PROD, "a"),
        ("--user-alias u", "u", "u"),
        ("--alias a --user-alias u", "u", "a"),
    ] {
        start_as_json(&sandbox);

        sandbox
            .run(&format!("--profile dev {UPDATE} {options}"))
            .succeeds()
            .prints(&[&format!("Added new context {context} to ")]);

        let config = Config::read(&sandbox);
        assert_eq!(
            ["cluster", "user", "context"].map(|kind| config.names(kind)),
            [[PROD], [user], [context]]
        );
        assert_eq!(config.0["current-context"], context);
        assert_eq!(config.who(&sandbox, context, "prod").principal, dev.principal);
    }
}

#[test]
fn role_arn_is_for_the_entry_and_assume_role_arn_for_the_look_up() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    let admin = sandbox.aws.add_role(Role::named("admin"));
    let finder = sandbox.aws.add_role(Role::with_arn("arn:aws:iam::444455556666:role/finder"));
    let arn = sandbox
        .aws
        .add_cluster(Cluster { account: "444455556666".into(), ..Cluster::new("prod", REGION) });

    let options = format!(
        "--role-arn {admin} --assume-role-arn {finder} --proxy-url http://proxy.test --output json --no-cli-pager"
    );
    sandbox.run(&format!("{UPDATE} --profile dev {options}")).succeeds();

    assert_eq!(sandbox.aws.count("AssumeRole"), 1);
    assert_eq!(
        sandbox.aws.last("AssumeRole").request.params()["RoleSessionName"],
        "EKSDescribeClusterSession"
    );
    let config = Config::read(&sandbox);
    assert_eq!(config.entry("cluster", &arn)["proxy-url"], "http://proxy.test");
    assert_eq!(config.who(&sandbox, &arn, "prod").roles, [admin]);
}

#[test]
fn its_entries_can_be_reverted_to_the_aws_cli() {
    let (sandbox, ..) = account();
    start_as_json(&sandbox);
    sandbox.run(&format!("{UPDATE} --profile dev")).succeeds();
    sandbox.run("kubeconfig revert").succeeds();
    assert_eq!(Config::read(&sandbox).exec(PROD)["command"], "aws");
}

#[test]
fn another_profile_under_another_alias_leaves_the_first_context_alone() {
    let (sandbox, dev, ops) = account();
    start_as_json(&sandbox);
    for _ in 0..2 {
        sandbox.run(&format!("{UPDATE} --profile dev --alias first")).succeeds();
        sandbox.run(&format!("{UPDATE} --profile ops --alias second")).succeeds();
    }

    let config = Config::read(&sandbox);
    assert_eq!(config.names("user").len(), 2);
    assert_eq!(config.who(&sandbox, "first", "prod").principal, dev.principal);
    assert_eq!(config.who(&sandbox, "second", "prod").principal, ops.principal);
}

#[test]
fn an_entry_of_the_aws_cli_is_taken_over_without_its_old_profile() {
    let (sandbox, _, ops) = account();
    let exec = json!({"command": "aws", "args": ["eks", "get-token"], "env": [{"name": "AWS_PROFILE", "value": "dev"}]});
    let context = json!({"cluster": PROD, "user": PROD, "namespace": "payments"});
    let before = json!({"users": [{"name": PROD, "user": {"exec": exec}}], "contexts": [{"name": PROD, "context": context}]});
    sandbox.write(CONFIG, before.to_string());
    sandbox.write_credentials(format!("[default]\n{}", ops.ini()));

    sandbox.run(&format!("{UPDATE} --region {REGION}")).succeeds().prints(&["Updated context"]);

    let config = Config::read(&sandbox);
    assert_eq!((config.entry("context", PROD), config.exec(PROD).get("env")), (&context, None));
    assert_eq!(config.who(&sandbox, PROD, "prod").principal, ops.principal);
}

#[test]
fn a_user_with_credentials_of_its_own_is_not_overwritten() {
    let (sandbox, ..) = account();
    sandbox.write(CONFIG, MIXED);
    sandbox.run(&format!("{UPDATE} --profile dev --user-alias static")).fails(1).mentions(&[
        "static",
        "token",
        "--user-alias",
    ]);
    assert_eq!(sandbox.read(CONFIG), MIXED);
}

#[test]
fn the_file_is_the_one_that_holds_the_cluster_or_else_the_first_listed() {
    let (sandbox, ..) = account();
    let paths = [
        sandbox.path("new/first"),
        sandbox.write("second", json!({"clusters": [{"name": PROD}]}).to_string()),
    ];
    sandbox.set_env("KUBECONFIG", std::env::join_paths(paths).unwrap());
    sandbox.aws.add_cluster(Cluster::new("stage", REGION));

    sandbox.run(&format!("{UPDATE} --profile dev")).succeeds();
    assert_eq!(Config::read_from(&sandbox, "second").names("context"), [PROD]);
    assert!(!sandbox.path("new/first").exists());

    sandbox.run("eks update-kubeconfig --name stage --profile dev --alias stage").succeeds();
    assert!(sandbox.read("new/first").contains("current-context: stage"));

    sandbox.run(&format!("{UPDATE} --profile dev")).succeeds();
    assert!(
        sandbox.read("new/first").contains(&format!("current-context: {PROD}")),
        "the first file decides"
    );

    sandbox.run(&format!("{UPDATE} --profile dev --kubeconfig=~/third")).succeeds();
    assert!(sandbox.read("third").contains(PROD));
}

#[test]
fn a_dry_run_prints_a_kubeconfig_without_the_secrets_of_other_users() {
    let (sandbox, dev, _) = account();
    let before = MIXED
        .replace("# café", "# token: hush")
        .replace("env: null", "env: [{name: API_KEY, value: hush}]");
    sandbox.write(CONFIG, &before);

    let output = sandbox.run(&format!("{UPDATE} --profile dev --alias new --dry-run"));

    output.succeeds().prints(&["current-context: new\n", "name: authenticator"]);
    assert!(!["hush", "a-static-secret"].iter().any(|it| output.stdout.contains(it)), "{output}");
    assert_eq!(sandbox.read(CONFIG), before);
    sandbox.write("printed", &output.stdout);
    sandbox.run("whoami --kubeconfig printed").succeeds().prints(&[&dev.principal]);
}
