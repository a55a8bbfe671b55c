//! `setup --remove`.

use super::*;
use crate::kubeconfig::MIXED;

#[test]
fn remove_takes_away_all_that_setup_wrote_with_no_sign_in() {
    let sandbox = company();
    let mine = "[default]\nregion = us-west-2";
    sandbox.write_config(mine);
    sandbox.write(CONFIG, format!("clusters:\n- {{name: prod, cluster: {{}}}}\n{MIXED}"));
    let kubeconfig = sandbox.read(CONFIG);
    write_team_file(&sandbox, "write-profiles: true\nclusters: {match: '*', namespace: shop}");
    setup_from_file(&sandbox, "").succeeds();
    sandbox.run("logout").succeeds();
    std::fs::remove_file(sandbox.path(TEAM_FILE)).unwrap();
    let files = || [CONFIG, AWS_CONFIG].map(|path| sandbox.read(path));
    let (written, connections) = (files(), sandbox.aws.connections());

    let preview = sandbox.run("setup --remove --dry-run");
    preview.succeeds().prints(&["-[profile Shop/View]", "name: Shop/web@View"]);
    assert!(files() == written && saved_choices(&sandbox).exists());

    sandbox.run("setup --remove").succeeds().prints(&["Removed 5 contexts", "Removed 3 profiles"]);
    assert_eq!(files(), [kubeconfig.as_str(), mine]);
    assert!(!saved_choices(&sandbox).exists());
    assert_eq!(sandbox.aws.connections(), connections);
    sandbox.run("setup --remove").succeeds().prints(&["nothing"]);
}

#[test]
fn a_config_file_that_setup_created_goes_and_the_sign_in_stays() {
    let sandbox = company();
    setup(&sandbox, &format!("{IN_USE} --write-profiles")).succeeds();
    sandbox.run("setup --remove").succeeds();
    assert!(!sandbox.path(AWS_CONFIG).exists());

    setup(&sandbox, IN_USE).succeeds();
    assert_eq!(sandbox.aws.count("RegisterClient"), 0);
}

#[test]
fn remove_leaves_what_a_person_has_made_their_own() {
    let sandbox = company();
    setup(&sandbox, IN_USE).succeeds();
    let args = serde_json::json!(["get", "--cluster-name", "main", "--profile", "ro"]);
    edit(&sandbox, |config| config["users"][0]["user"]["exec"]["args"] = args);

    sandbox.run("setup --remove").succeeds().prints(&["Left 1 context"]);

    let config = Config::read(&sandbox);
    assert_eq!(config.names("context"), CONTEXTS[..1]);
    assert_eq!(config.names("cluster"), [cluster_in(SHOP, "main", REGION).arn()]);
}

#[test]
fn remove_finds_the_kubeconfig_that_the_run_was_given() {
    let sandbox = company();
    let other = sandbox.write("other", "{}");
    sandbox.eks_token(&setup_line(IN_USE)).arg("--kubeconfig").arg(&other).run().succeeds();
    assert_eq!(Config::read_from(&sandbox, "other").names("context"), CONTEXTS);
    sandbox.run("setup --remove").succeeds();
    assert!(Config::read_from(&sandbox, "other").names("context").is_empty());
}

#[test]
fn remove_with_a_start_url_leaves_other_portals() {
    let sandbox = company();
    setup(&sandbox, &format!("{IN_USE} --write-profiles")).succeeds();
    sandbox.run("setup https://other.awsapps.com/start --remove").succeeds().prints(&["nothing"]);
    assert_eq!(contexts(&sandbox), CONTEXTS);
    assert!(saved_choices(&sandbox).exists() && sandbox.path(AWS_CONFIG).exists());
}

#[test]
fn an_empty_file_of_choices_counts_as_none() {
    let sandbox = company();
    sandbox.write(saved_choices(&sandbox), "");
    setup(&sandbox, IN_USE).succeeds();
    sandbox.run("setup --print").succeeds().prints(&[START_URL]);
}
