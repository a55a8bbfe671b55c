//! A kubeconfig's backup holds its secrets, so it is kept where nothing else looks.

use serde_json::json;

use crate::doctor::write_context;
use crate::support::*;

fn beside_the_kubeconfig(sandbox: &harness::Sandbox) -> usize {
    sandbox.path(".kube").read_dir().unwrap().count() - 1
}

#[test]
fn none_lies_beside_the_kubeconfig_and_one_that_did_is_moved() {
    let sandbox = sandbox();
    write_context(
        &sandbox,
        "",
        json!({"command": "aws-iam-authenticator", "args": ["token", "-i", "prod"]}),
    );
    sandbox.write(".kube/config.eks-token.bak", "earlier");
    let before = sandbox.read(".kube/config");

    let output = sandbox.run("kubeconfig convert");

    let backups = sandbox.backups();
    output.succeeds().prints(&[backups[0].file_name().unwrap().to_str().unwrap()]);
    assert_eq!(
        backups.iter().map(|path| sandbox.read(path)).collect::<Vec<_>>(),
        [&*before, "earlier"]
    );
    assert_eq!(beside_the_kubeconfig(&sandbox), 0);
}

#[cfg(unix)]
#[test]
fn with_no_home_folder_it_goes_to_a_private_temporary_one() {
    use std::os::unix::fs::MetadataExt;

    let sandbox = sandbox();
    write_context(
        &sandbox,
        "",
        json!({"command": "aws-iam-authenticator", "args": ["token", "-i", "prod"]}),
    );
    let convert = sandbox.eks_token("kubeconfig convert --kubeconfig .kube/config");
    let output = convert.env("HOME", sandbox.path("absent")).run();

    let backup = output.succeeds().stdout.split_whitespace().find(|word| word.ends_with(".bak."));
    let folder = std::path::Path::new(backup.unwrap()).parent().unwrap();
    assert_eq!(folder.metadata().unwrap().mode() & 0o777, 0o700);
    assert!(beside_the_kubeconfig(&sandbox) == 0 && !sandbox.path("absent").exists());
}
