//! An entry is the same identity in every shell, whichever variables chose it when it was written.

use harness::{CLUSTER_ISSUER, Role};

use super::*;
use crate::support::user;

const ADD: &str = "kubeconfig add --cluster-name prod --region eu-west-1";
const UPDATE: &str = "eks update-kubeconfig --name prod --region eu-west-1";

/// `~/.aws` has an administrator, and the files in `shop` have a reader, each as the default profile.
fn with_a_shop() -> Sandbox {
    let (sandbox, ..) = account();
    sandbox.write_config(format!("[default]\n{}", sandbox.aws.user("admin").ini()));
    sandbox.write("shop/aws", format!("[default]\n{}", sandbox.aws.user("reader").ini()));
    start_as_json(&sandbox);
    sandbox
}

#[test]
fn an_entry_names_the_file_that_a_variable_named() {
    for variable in ["AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"] {
        for command in [ADD, UPDATE] {
            let sandbox = with_a_shop();
            let in_the_shop = |line: &str| {
                sandbox.eks_token(line).env(variable, "aws").current_dir(sandbox.path("shop")).run()
            };
            in_the_shop(&format!("{command} --alias shop")).succeeds();
            sandbox.run(&format!("{command} --alias home")).succeeds();

            let config = Config::read(&sandbox);
            let people =
                ["shop", "home"].map(|context| config.who(&sandbox, context, "prod").origin);
            assert_eq!(people, ["reader", "admin"].map(user), "{variable}, {command}");
            in_the_shop(&format!("{command} --alias shop")).succeeds().prints(&["up to date"]);
        }
    }
}

#[test]
fn an_entry_that_is_written_again_loses_the_file_of_another_shell() {
    let sandbox = with_a_shop();
    sandbox.eks_token(UPDATE).env("AWS_CONFIG_FILE", "shop/aws").run().succeeds();
    sandbox.run(UPDATE).succeeds().mentions(&["no longer sets AWS_CONFIG_FILE"]);
    assert_eq!(Config::read(&sandbox).who(&sandbox, PROD, "prod").origin, user("admin"));
}

#[test]
fn an_entry_names_the_role_and_the_token_file_of_the_environment() {
    let sandbox = with_a_shop();
    let role = "arn:aws:iam::111122223333:role/reader";
    sandbox.aws.add_role(Role::with_arn(role).trusts_web(
        CLUSTER_ISSUER,
        "sts.amazonaws.com",
        "pod",
    ));
    sandbox.inject_irsa(role, "pod");
    sandbox.run(ADD).succeeds();
    ["AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE"].iter().for_each(|name| sandbox.unset_env(name));
    assert_eq!(Config::read(&sandbox).who(&sandbox, PROD, "prod").principal, role);
}
