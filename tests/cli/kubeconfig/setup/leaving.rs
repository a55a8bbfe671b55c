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

#[test]
fn remove_keeps_a_session_that_a_profile_uses_however_that_is_written() {
    for line in ["sso_session = NAME  # work", "SSO_SESSION: \"NAME\" ; work", "sso_session=NAME\r"]
    {
        let sandbox = company();
        setup(&sandbox, &format!("{IN_USE} --write-profiles")).succeeds();
        let written = sandbox.read(AWS_CONFIG);
        let header = written.lines().find(|it| it.starts_with("[sso-session ")).unwrap();
        let line = line.replace("NAME", header["[sso-session ".len()..].trim_end_matches(']'));
        sandbox.write_config(format!(
            "{written}\n[profile mine]\n{line}\nsso_account_id = {SHOP}\nsso_role_name = View\n"
        ));

        sandbox.run("setup --remove").succeeds().prints(&["which other profiles use"]);
        sandbox.get("--profile mine").run().token();
    }
}

#[test]
fn remove_finds_the_aws_config_file_that_the_run_was_given() {
    let sandbox = company();
    let other = sandbox.write("other", "# mine\n");
    let line = setup_line(&format!("{IN_USE} --write-profiles"));
    sandbox.eks_token(&line).env("AWS_CONFIG_FILE", &other).run().succeeds();
    assert!(sandbox.read("other").contains("[profile "));

    sandbox.run("setup --remove").succeeds().prints(&["Removed 3 profiles"]);
    assert_eq!(sandbox.read("other"), "# mine\n");
}

#[test]
fn logout_takes_the_name_that_setup_gave_the_sign_in() {
    let sandbox = company();
    sandbox.run("logout").succeeds();
    std::fs::remove_dir_all(sandbox.path(".aws")).unwrap();
    let run = sandbox.eks_token(&setup_line(&format!("{IN_USE} --no-browser"))).spawn();
    sandbox.aws.approve_sign_in(&run.wait_for_word("/authorize?"), "alice");
    run.wait().succeeds();

    sandbox.run("logout --sso-session eks-token-acme").succeeds().mentions(&["Signed out of acme"]);
    assert!(!sandbox.sso_login_file("eks-token-acme").exists());
}

#[test]
fn remove_keeps_the_profiles_that_other_contexts_and_profiles_use() {
    let sandbox = company();
    setup(&sandbox, &format!("{IN_USE} --write-profiles")).succeeds();
    let add = "kubeconfig add --profile Shop/Admin --cluster-name main --alias mine";
    sandbox.run(&format!("{add} --region {REGION}")).succeeds();
    let chained = format!("\n[profile mine]\nrole_arn = {ADMIN}\nsource_profile = Shop/View\n");
    sandbox.write_config(sandbox.read(AWS_CONFIG) + &chained);

    sandbox.run("setup --remove").succeeds().prints(&["Removed 1 profile", "Left 2 profiles"]);

    for profile in ["Shop/Admin", "Shop/View"] {
        sandbox.get(&format!("--profile {profile}")).run().token();
    }
}
