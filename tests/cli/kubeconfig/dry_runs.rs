//! What a dry run hides of the entries around its change.

use super::*;

const SECRET_VARIABLES: [&str; 5] = [
    "AWS_SECRET_KEY",
    "AWS_VAULT_FILE_PASSPHRASE",
    "CIRCLE_OIDC_TOKEN_V2",
    "OP_SESSION_acme",
    "vault_token",
];

/// A diff shows only the lines near a change, so each entry is on one line.
fn entry(command: &str, args: &str, env: &str) -> String {
    format!(
        "users:\n- {{name: u, user: {{exec: {{apiVersion: client.authentication.k8s.io/v1beta1, \
         command: {command}, args: [{args}eks, get-token, --cluster-name, prod], env: [{env}]}}}}}}\n"
    )
}

#[test]
fn no_dry_run_shows_a_secret_of_an_entry() {
    for name in SECRET_VARIABLES {
        let (sandbox, ..) = account();
        for config in [
            entry("aws", "", &format!("{{name: {name}, value: correct horse}}")),
            entry("env", &format!("{name}=correct horse, aws, "), ""),
            format!("# export {name}=\"correct horse\"\n{}", entry("aws", "", "")),
        ] {
            sandbox.write(CONFIG, config);
            for command in [
                "kubeconfig convert",
                "kubeconfig convert --wrapped",
                "kubeconfig add --cluster-name prod --profile dev",
                "eks update-kubeconfig --name prod --profile dev",
            ] {
                let output = sandbox.run(&format!("{command} --dry-run"));
                let shown = format!("{}{}", output.succeeds().stdout, output.stderr);
                assert!(!shown.contains("correct") && !shown.contains("horse"), "{output}");
            }
        }
    }
}

#[test]
fn a_dry_run_shows_the_settings_of_an_entry() {
    let (sandbox, ..) = account();
    sandbox
        .write(CONFIG, entry("aws", "", "{name: AWS_WEB_IDENTITY_TOKEN_FILE, value: /run/oidc}"));
    sandbox.run("kubeconfig convert --dry-run").succeeds().prints(&["/run/oidc"]);
}
