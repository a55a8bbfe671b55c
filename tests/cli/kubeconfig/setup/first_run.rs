//! `setup` for one person: what it finds, writes and says.

use harness::time::HOUR;
use harness::{Cluster, Fault, SSO_REGION, START_URL, Sandbox, Service, sso_config, sso_principal};
use serde_json::json;

use super::*;

#[test]
fn a_start_url_becomes_a_context_for_each_cluster_and_role() {
    let sandbox = sandbox();
    add_company(&sandbox);
    start_as_json(&sandbox);

    let output = setup_as("alice", &sandbox);

    let table = "\
CONTEXT               CLUSTER  ACCOUNT                   REGION          ROLE
Shop/main@Admin       main     Shop (100000000001)       eu-west-1       Admin
Shop/main@View        main     Shop (100000000001)       eu-west-1       View
Shop/web@Admin        web      Shop (100000000001)       us-east-2       Admin
Shop/web@View         web      Shop (100000000001)       us-east-2       View
Data-Lake/main@Admin  main     Data Lake (100000000002)  ap-southeast-7  Admin
";
    output.succeeds().prints(&[table, "Found 3 clusters in 2 accounts", "config use-context"]);
    let config = Config::read(&sandbox);
    assert_eq!(config.names("context"), CONTEXTS);
    assert_eq!(config.who(&sandbox, "Shop/web@View", "web").principal, sso_principal(SHOP, "View"));
    assert_eq!(
        config.who(&sandbox, "Data-Lake/main@Admin", "main").principal,
        sso_principal(DATA, "Admin")
    );
    assert!(!sandbox.path(".aws/config").exists());
}

#[test]
fn the_kubeconfig_holds_no_secret_and_works_for_a_colleague() {
    let sandbox = company();
    setup(&sandbox, "").succeeds();
    let written = sandbox.read(CONFIG);
    sandbox.aws.assert_no_secret_in(&written);

    let colleague = Sandbox::with_aws(sandbox.binary(), sandbox.aws.clone());
    colleague.write(CONFIG, &written);
    let login = colleague.eks_token("login --use-device-code --context Shop/web@View").spawn();
    sandbox.aws.approve_sign_in(&login.wait_for_word(SIGN_IN_PAGE), "bob");
    login.wait().succeeds();

    let config = Config::read(&colleague);
    assert!(cfg!(windows) || config.exec("Shop/web@View")["command"] == "eks-token");
    assert_eq!(config.who(&colleague, "Data-Lake/main@Admin", "main").origin, "bob");
}

#[test]
fn a_later_run_adds_what_is_new_and_keeps_names_and_changes() {
    let sandbox = company();
    setup(&sandbox, "--sign-in auto").succeeds();
    let mut config = Config::read(&sandbox);
    assert!(config.args("Shop/web@View").windows(2).any(|pair| pair == ["--sign-in", "auto"]));
    config.0["contexts"][2]["name"] = "renamed".into();
    config.0["contexts"][2]["context"]["namespace"] = "payments".into();
    config.0["users"][2]["user"]["exec"]["args"].as_array_mut().unwrap().push("--no-cache".into());
    config.0["clusters"][1]["cluster"]["server"] = "https://localhost:8443".into();
    sandbox.write(CONFIG, config.0.to_string());

    setup(&sandbox, "").succeeds().prints(&["nothing new to add"]);
    assert_eq!(sandbox.read(CONFIG), config.0.to_string());

    sandbox.aws.assign(DATA, "Renamed", &["Admin", "View"]);
    setup(&sandbox, "--sign-in never").succeeds();
    let config = Config::read(&sandbox);
    assert_eq!(
        config.names("context")[2..],
        ["renamed", "Shop/web@View", "Data-Lake/main@Admin", "Renamed/main@View"]
    );
    assert!(["never", "--no-cache"].iter().all(|word| config.args("renamed").contains(word)));
}

#[test]
fn a_user_that_was_made_someone_else_is_left() {
    let by_profile = json!(["get", "--cluster-name", "main", "--profile", "ro"]);
    let variable = json!([{"name": "AWS_PROFILE", "value": "ro"}]);
    for fields in [
        json!({"command": "with-mfa", "args": ["aws", "eks", "get-token"], "env": variable}),
        json!({"args": ["get", "--cluster-name", "main"], "env": variable}),
        json!({"args": by_profile}),
    ] {
        let sandbox = company();
        setup(&sandbox, "").succeeds();
        let mut config = Config::read(&sandbox).0;
        let exec = config["users"][0]["user"]["exec"].as_object_mut().unwrap();
        exec.extend(fields.as_object().unwrap().clone());
        sandbox.write(CONFIG, config.to_string());

        setup(&sandbox, "--sign-in auto --absolute").succeeds();

        assert_eq!(Config::read(&sandbox).0["users"][0], config["users"][0]);
    }
}

#[test]
fn a_second_session_for_the_portal_changes_nobodys_identity() {
    let sandbox = company();
    sandbox.write_config(sso_config("work"));
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("bob", 8 * HOUR));
    setup(&sandbox, "").succeeds();
    let before = sandbox.read(CONFIG);

    let second =
        format!("[sso-session other]\nsso_start_url = {START_URL}\nsso_region = {SSO_REGION}\n");
    sandbox.write_config(sso_config("work") + &second);
    setup(&sandbox, "").succeeds();

    assert_eq!(sandbox.read(CONFIG), before);
}

#[test]
fn a_new_option_is_set_and_every_other_argument_stays() {
    let sandbox = company();
    setup(&sandbox, "").succeeds();
    let mut config = Config::read(&sandbox).0;
    let args = config["users"][0]["user"]["exec"]["args"].as_array_mut().unwrap();
    args.extend(["--verbose", "--sign-in=never", "--output", "json"].map(Into::into));
    sandbox.write(CONFIG, config.to_string());

    setup(&sandbox, "--sign-in auto").succeeds();

    let config = Config::read(&sandbox);
    assert!(config.args(CONTEXTS[0]).ends_with(&[
        "--verbose",
        "--sign-in=auto",
        "--output",
        "json"
    ]));
    assert!(config.args(CONTEXTS[1]).ends_with(&["--sign-in", "auto"]));
}

#[test]
fn what_aws_lists_twice_is_added_once() {
    let sandbox = company();
    sandbox.aws.assign(SHOP, "Shop", &["Admin", "View", "Admin"]);
    let page =
        harness::net::Response::json(200, &json!({"clusters": ["main"], "nextToken": "again"}));
    sandbox.aws.fail_region(REGION, "ListClusters", Fault::Reply(page));

    setup(&sandbox, &format!("--account Shop --region {REGION}")).succeeds();

    assert_eq!(Config::read(&sandbox).names("context"), CONTEXTS[..2]);
    assert_eq!(sandbox.aws.count("ListClusters"), 2 * 2);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_it_signs_in_as_login_does() {
    for command in ["login --sso-start-url", "setup"] {
        let sandbox = sandbox();
        let line = format!("{command} {START_URL} --sso-region {SSO_REGION} --no-browser");
        let process = sandbox.eks_token(&line).env_remove("BROWSER").spawn();
        let page = process.wait_for_word("https://");
        assert!(page.contains("/authorize?"), "{command} shows {page}");
        sandbox.aws.approve_sign_in(&page, "alice");
        process.wait().succeeds();
    }
}

#[test]
fn a_context_that_the_user_wrote_is_never_overwritten() {
    let sandbox = company();
    let mine = json!({"name": "Shop/web@View", "context": {"cluster": "kind", "user": "kind"}});
    sandbox
        .write(CONFIG, json!({"current-context": "Shop/web@View", "contexts": [mine]}).to_string());

    setup(&sandbox, "--alias Shop/{cluster}@{role} --region us-east-2")
        .exits(1)
        .mentions(&["Shop/web@View", "{account_name}"]);
    let longer = "Shop/web.us-east-2@View";
    setup(&sandbox, "--region us-east-2 --alias=")
        .succeeds()
        .prints(&["config use-context", longer]);

    let config = Config::read(&sandbox);
    assert_eq!(config.names("context"), ["Shop/web@View", "Shop/web@Admin", longer]);
    assert_eq!((&config.0["contexts"][0], &config.0["current-context"]), (&mine, &mine["name"]));
}

#[test]
fn closed_regions_roles_without_rights_and_empty_accounts_get_a_line_each() {
    let sandbox = company();
    sandbox.aws.assign("100000000003", "Billing", &["Admin"]);
    sandbox.aws.assign(DATA, "Data Lake", &["Admin", "Payer"]);
    sandbox.aws.deny_eks(&sso_principal(DATA, "Payer"), "ListClusters");
    sandbox.aws.deny_eks(&sso_principal(SHOP, "Admin"), "DescribeCluster");
    sandbox.aws.add_cluster(Cluster { status: "CREATING", ..cluster_in(DATA, "next", REGION) });
    for account in [SHOP, DATA, "100000000003"] {
        sandbox.aws.disable_region(account, "af-south-1");
        sandbox.aws.forbid_region(account, "sa-east-1");
    }

    setup(&sandbox, "").succeeds().is_quiet().prints(&["\
Skipped 1 region that is not enabled in one or more accounts: af-south-1.
Skipped 1 region that a policy closes to one or more roles: sa-east-1.
Skipped 1 role that may not list clusters: Payer in Data Lake (100000000002).
Skipped 1 account that is without a cluster: Billing (100000000003).
Skipped 1 cluster that is not ready for use: next (CREATING).
"]);
    assert_eq!(Config::read(&sandbox).names("context"), CONTEXTS);
}

#[test]
fn a_real_failure_keeps_the_rest_and_names_what_is_missing() {
    let sandbox = company();
    sandbox.aws.fail_region("ap-southeast-7", "ListClusters", Fault::Unavailable);

    let output = setup(&sandbox, "");

    output.exits(NETWORK).mentions(&["Data Lake (100000000002) in ap-southeast-7"]);
    assert!(!output.stdout.contains("without a cluster"), "{output}");
    assert_eq!(Config::read(&sandbox).names("context").len(), 4);
}

#[test]
fn accounts_roles_and_regions_can_be_chosen() {
    let sandbox = company();
    let alias = "--alias {account_name}.{account}.{region}.{cluster}.{role}";

    setup(
        &sandbox,
        &format!("--account shop --role-name view --region {REGION},us-west-1 {alias}"),
    )
    .succeeds();
    assert_eq!(Config::read(&sandbox).names("context"), ["Shop.100000000001.eu-west-1.main.View"]);
    assert_eq!(sandbox.aws.count("ListClusters"), 2);

    setup(&sandbox, "--account 1000-0000-0002").succeeds().prints(&["Data Lake"]);
    setup(&sandbox, "--account Shpo").fails(CONFIGURATION).mentions(&["\"Shop\""]);
    setup(&sandbox, "--role-name Root").fails(CONFIGURATION).mentions(&["Admin and View"]);
    setup(&sandbox, "--region europe").fails(USAGE);
    setup(&sandbox, "--region cn-north-1").fails(USAGE);
    setup(&sandbox, "--alias {profile}").fails(USAGE);
}

#[test]
fn names_are_free_text_and_those_that_are_alike_get_different_contexts() {
    let sandbox = signed_in();
    start_as_json(&sandbox);
    for (id, name) in [(SHOP, "a: {role}\n\x1b[2J"), (DATA, "A role 2J")] {
        sandbox.aws.assign(id, name, &["Ops+", "Ops="]);
        sandbox.aws.add_cluster(cluster_in(id, "main", REGION));
    }

    let output = setup(&sandbox, "");

    output.succeeds().prints(&[r"a: {role}\n\u{1b}[2J"]);
    let config = Config::read(&sandbox);
    let who = |name: &&str| config.who(&sandbox, name, "main").principal;
    assert_eq!(
        config.names("context").iter().map(who).collect::<Vec<_>>(),
        [(SHOP, "Ops+"), (SHOP, "Ops="), (DATA, "Ops+"), (DATA, "Ops=")]
            .map(|(id, role)| sso_principal(id, role))
    );
    setup(&sandbox, "--alias x{account_name}/{role}").succeeds();
    assert_eq!(Config::read(&sandbox).names("context").len(), 4);
}

#[test]
fn an_sso_session_with_the_start_url_is_used_so_the_aws_cli_shares_the_sign_in() {
    for arguments in ["", &format!("{START_URL}/#/")] {
        let sandbox = sandbox();
        add_company(&sandbox);
        start_as_json(&sandbox);
        sandbox.write_config(sso_config("work"));
        sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", 8 * HOUR));

        sandbox.run(&format!("setup {arguments}")).succeeds();

        let config = Config::read(&sandbox);
        assert!(
            config.args("Shop/web@View").windows(2).any(|pair| pair == ["--sso-session", "acme"])
        );
        assert_eq!(config.who(&sandbox, "Shop/web@View", "web").origin, "alice");
        assert_eq!(sandbox.read(".aws/config"), sso_config("work"));
    }
}

#[test]
fn a_sign_in_that_was_revoked_is_made_again() {
    let sandbox = company();
    sandbox.aws.revoke_sso_logins();
    setup_as("bob", &sandbox).succeeds();
    assert_eq!(Config::read(&sandbox).who(&sandbox, "Shop/web@View", "web").origin, "bob");
}

#[test]
fn a_dry_run_prints_the_change_and_writes_no_kubeconfig() {
    let sandbox = signed_in();
    add_company(&sandbox);
    let output = setup(&sandbox, "--dry-run");
    output.succeeds().prints(&["name: Shop/main@Admin"]).mentions(&["Data-Lake/main@Admin"]);
    assert!(!sandbox.path(".kube").exists() && !saved_choices(&sandbox).exists());
}

#[test]
fn a_kubeconfig_that_cannot_be_read_is_found_before_any_sign_in() {
    let sandbox = sandbox();
    sandbox.write(CONFIG, "users: {");
    setup(&sandbox, "").fails(CONFIGURATION);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn a_person_with_no_account_is_told_so() {
    let sandbox = signed_in();
    sandbox.aws.unassign(harness::ACCOUNT);
    setup(&sandbox, "").succeeds().prints(&["no account", "administrator"]);
    assert!(!sandbox.path(".kube").exists());
}

#[test]
fn what_is_missing_or_wrong_about_the_sign_in_is_named() {
    let sandbox = sandbox();
    sandbox.run("setup").fails(CONFIGURATION).mentions(&["start URL", "awsapps.com/start"]);
    sandbox.run(&format!("setup {START_URL}")).fails(CONFIGURATION).mentions(&["--sso-region"]);
    sandbox
        .run(&format!("setup acme --sso-region {SSO_REGION}"))
        .fails(USAGE)
        .mentions(&["start URL"]);
    sandbox
        .run(&format!("setup {START_URL} --sso-region Ireland"))
        .fails(USAGE)
        .mentions(&["--sso-region"]);

    sandbox.aws.fail(
        Service::SsoOidc,
        Fault::Refuse(400, "InvalidRequestException", "Invalid start url provided"),
    );
    setup(&sandbox, "").fails(REFUSED).mentions(&["The region is most likely wrong", SSO_REGION]);
    for url in ["https://acme.awsapps.com/console", "https://acme.okta.example/app"] {
        let output = sandbox.run(&format!("setup {url} --sso-region {SSO_REGION}"));
        output.fails(REFUSED).mentions(&["The start URL is most likely wrong"]);
    }
    let closed = harness::net::ClosedPort::reserve();
    let no_such_region = sandbox.eks_token(&format!("setup {START_URL} --sso-region eu-west-9"));
    let output = no_such_region.env("AWS_ENDPOINT_URL_SSO_OIDC", closed.url("http")).run();
    output.fails(NETWORK).mentions(&["no region eu-west-9"]);

    let second = "[sso-session other]\nsso_start_url = https://other.awsapps.com/start\nsso_region = us-east-1\n";
    sandbox.write_config(sso_config("work") + second);
    sandbox
        .run("setup")
        .fails(CONFIGURATION)
        .mentions(&[START_URL, "https://other.awsapps.com/start"]);
}

#[cfg(unix)]
#[test]
fn at_a_terminal_it_asks_for_what_is_missing_and_shows_progress() {
    let sandbox = company();
    let terminal = harness::Terminal::open();
    let command = sandbox.eks_token("setup").env("TERM", "xterm").on(&terminal);
    let process = command.stdin(terminal.device()).stderr(terminal.device()).spawn();

    terminal.wait_for("Start URL");
    terminal.press("acme\n");
    terminal.wait_for_nth(2, "Start URL");
    terminal.press(&format!(" {START_URL} \n"));
    terminal.wait_for("Region");
    terminal.press(&format!("{SSO_REGION}\n"));
    terminal.wait_for("Roles (");
    terminal.press("all\n");
    terminal.wait_for("Add profiles?");
    terminal.press("\n");
    terminal.wait_for("Context: ");
    terminal.press("\n");

    process.wait().succeeds();
    for words in ["Listing clusters", "no IAM Identity Center", "kubeconfig add --all"] {
        assert!(terminal.screen().contains(words), "{}", terminal.screen());
    }
    assert!(!sandbox.path(AWS_CONFIG).exists());
    assert_eq!(Config::read(&sandbox).names("context"), CONTEXTS);
}
