//! Entries that get their token through another program.

use super::{CONFIG, with_exec};
use crate::support::sandbox;

const GET_TOKEN: &str = "eks get-token --cluster-name prod";

fn entry(line: &str) -> String {
    let words: Vec<_> = line.split(' ').collect();
    with_exec(words[0], &words[1..])
}

#[test]
fn wrapped_switches_that_one_word_and_revert_undoes_it() {
    let sandbox = sandbox();
    for (front, old, args) in [
        ("aws-vault exec dev --", "aws", GET_TOKEN),
        ("aws-vault exec aws --no-session --", "aws", GET_TOKEN),
        ("env AWS_PROFILE=aws", "aws2", "--profile aws eks get-token --cluster-name prod"),
        ("aws-okta exec dev --", "aws-iam-authenticator", "token -i prod"),
    ] {
        let before = entry(&format!("{front} {old} {args}"));
        sandbox.write(CONFIG, &before);

        sandbox.run("kubeconfig convert").succeeds().prints(&["--wrapped"]);
        assert_eq!(sandbox.read(CONFIG), before);
        sandbox.run("kubeconfig convert --wrapped").succeeds().prints(&["Converted u"]);
        assert_eq!(sandbox.read(CONFIG), entry(&format!("{front} eks-token {args}")));
        sandbox.run("kubeconfig convert --wrapped").succeeds().prints(&["nothing to convert"]);
        sandbox.run("kubeconfig revert").succeeds();
        assert_eq!(sandbox.read(CONFIG), before);
    }
}

#[test]
fn what_a_wrapper_could_not_run_is_left_with_no_replacement() {
    let sandbox = sandbox();
    let script = format!("aws {GET_TOKEN} --no-verify-ssl | cat");
    for (before, reason) in [
        (
            entry(&format!("aws-vault exec dev -- aws {GET_TOKEN} --no-verify-ssl")),
            "--no-verify-ssl",
        ),
        (entry(&format!("env aws {GET_TOKEN} --role a --role b")), "several roles"),
        (entry(&format!("ssh bastion aws {GET_TOKEN}")), "may not be installed"),
        (entry(&format!("docker run amazon/aws-cli {GET_TOKEN}")), "may not be installed"),
        (with_exec("sh", &["-c", &script]), "--no-verify-ssl"),
    ] {
        sandbox.write(CONFIG, &before);
        for command in ["kubeconfig convert", "kubeconfig convert --wrapped"] {
            let output = sandbox.run(command);
            output.succeeds().prints(&["Left u", reason]);
            assert!(!output.stdout.contains("run: "), "{output}");
            assert_eq!(sandbox.read(CONFIG), before);
        }
    }
}

#[cfg(unix)]
#[test]
fn every_printed_replacement_gives_a_token() {
    let (sandbox, dev, _) = super::account();
    for before in [
        entry(&format!("env AWS_PROFILE=dev awsv2 {GET_TOKEN}")),
        entry(&format!("env PATH=/nowhere aws --profile dev {GET_TOKEN}")),
        entry(&format!("/opt/acme/aws-latest --profile dev {GET_TOKEN}")),
    ] {
        sandbox.write(CONFIG, before);
        let output = sandbox.run("kubeconfig convert");
        let line = output.stdout.lines().find_map(|line| Some(line.split_once("run: ")?.1));
        let pasted = sandbox.command("sh").args(["-c", line.unwrap_or_else(|| panic!("{output}"))]);
        assert_eq!(sandbox.who(&pasted.run(), "prod").principal, dev.principal);
    }
}

#[test]
fn convert_can_write_when_to_sign_in_and_revert_takes_it_out() {
    let (sandbox, ..) = super::account();
    sandbox.write(CONFIG, super::MIXED);

    sandbox.run("kubeconfig convert --sign-in always").fails(2);
    sandbox.run("kubeconfig convert --sign-in ask").succeeds().prints(&["with --sign-in ask"]);
    sandbox.run("kubeconfig convert --sign-in auto").succeeds();

    let want = super::converted(super::MIXED)
        .replace("json]", r#"json, "--sign-in", "auto"]"#)
        .replace("        - prod\n", "        - prod\n        - --sign-in\n        - auto\n");
    assert_eq!(sandbox.read(CONFIG), want);
    for dialect in ["eks get-token --cluster-name", "token -i"] {
        let output = sandbox.run(&format!("{dialect} prod --profile dev --sign-in auto"));
        sandbox.who(&output, "prod");
    }

    sandbox.run("kubeconfig revert").succeeds();
    assert_eq!(sandbox.read(CONFIG), super::MIXED);
}

#[test]
fn a_script_is_named_and_never_printed() {
    let sandbox = sandbox();
    for before in
        ["curl -u bob:hush vault.test; ", "set -x KEY hush; ", "export AWS_SESSION_TOKEN=hush&&"]
    {
        sandbox.write(CONFIG, with_exec("sh", &["-c", &format!("{before}aws {GET_TOKEN}")]));
        let output = sandbox.run("kubeconfig convert");
        output
            .succeeds()
            .prints(&["inside a script", "replace the word that runs aws with: eks-token"]);
        assert!(!output.stdout.contains("hush"), "{output}");
        let output = sandbox.run("kubeconfig revert");
        assert!(!output.succeeds().stdout.contains("not for EKS"), "{output}");
    }
}
