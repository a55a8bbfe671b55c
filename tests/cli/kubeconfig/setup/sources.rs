//! Several files and portals, and the filters of one run.

use super::*;

const OTHER_PORTAL: &str = "https://other.awsapps.com/start";
const OTHER_ACCOUNT: &str = "200000000001";

fn write_file(sandbox: &Sandbox, name: &str, rest: &str) {
    write_team_file(sandbox, rest);
    std::fs::rename(sandbox.path(TEAM_FILE), sandbox.path(name)).unwrap();
}

fn run_at_home(sandbox: &Sandbox, line: &str) -> Output {
    sandbox.eks_token(line).current_dir(sandbox.home()).run()
}

fn sign_in_as(sandbox: &Sandbox, person: &str, start_url: &str) {
    let mut login = sandbox.aws.sso_login(person, 3600);
    login["startUrl"] = start_url.into();
    sandbox.write_sso_login(start_url, &login);
}

/// Alice at one portal and Bob at another each have an account `prod` with a cluster `main`.
fn two_portals() -> Sandbox {
    let sandbox = signed_in();
    sandbox.use_real_host_names();
    start_as_json(&sandbox);
    sign_in_as(&sandbox, "bob", OTHER_PORTAL);
    for (person, account) in [("alice", SHOP), ("bob", OTHER_ACCOUNT)] {
        sandbox.aws.assign_to(person, account, "prod", &["View"]);
        sandbox.aws.add_cluster(cluster_in(account, "main", REGION));
        sandbox.aws.add_cluster(cluster_in(account, "web", REGION));
    }
    write_file(&sandbox, "a", "write-profiles: true");
    write_file(&sandbox, "b", "write-profiles: true\ncurrent-context: prod/main@View");
    sandbox.write("b", sandbox.read("b").replace(START_URL, OTHER_PORTAL));
    run_at_home(&sandbox, "setup --from a").succeeds();
    run_at_home(&sandbox, "setup --from b").succeeds();
    sandbox
}

#[test]
fn a_retired_bastion_goes_whatever_ran_in_between() {
    let sandbox = company();
    let with_bastion = |name: &str| {
        let line = format!("ssh -L {{port}}:{{host}}:443 {name}");
        write_team_file(&sandbox, &format!("clusters: {{match: '*', tunnel: '{line}'}}"));
        line
    };
    let old = with_bastion("old");
    setup_from_file(&sandbox, "").succeeds();
    let new = with_bastion("new");
    sandbox.run(&format!("setup --account {DATA}")).succeeds();
    sandbox.eks_token("setup").env("KUBECONFIG", sandbox.write("other", "{}")).run().succeeds();

    sandbox.run("setup").succeeds().prints(&[&format!("--tunnel was {old}, and is now {new}")]);

    for context in CONTEXTS {
        assert_eq!(option_of(&sandbox, context, "--tunnel").unwrap(), new);
    }
}

#[test]
fn two_files_add_up_and_each_can_be_removed_alone() {
    for runs in [&["--from a --from b"][..], &["--from a", "--from b", "--from a", "--prune"]] {
        let sandbox = company_at_aws();
        write_file(&sandbox, "a", "account: Shop\nclusters: {match: '*', namespace: shop}");
        write_file(&sandbox, "b", "role-name: Admin\nclusters: {match: '*/main', namespace: data}");
        let namespaces = || {
            let of =
                |name: String| format!("{name} {}", namespace(&sandbox, &name).unwrap_or_default());
            Vec::from_iter(contexts(&sandbox).into_iter().map(of))
        };

        let outputs: Vec<_> =
            runs.iter().map(|it| run_at_home(&sandbox, &format!("setup {it}"))).collect();

        outputs.last().unwrap().succeeds().mentions(&["disagree about the namespace", CONTEXTS[0]]);
        let of_a = CONTEXTS[..4].iter().map(|name| format!("{name} shop")).collect::<Vec<_>>();
        assert_eq!(namespaces()[1..4], of_a[1..]);
        assert_eq!(
            [&namespaces()[0], &namespaces()[4]],
            ["Shop/main@Admin data", "Data-Lake/main@Admin data"]
        );

        std::fs::remove_file(sandbox.path("b")).unwrap();
        sandbox
            .run("setup")
            .exits(CONFIGURATION)
            .mentions(&["If it has moved", "setup --remove --from"]);
        let calls = sandbox.aws.calls().len();
        run_at_home(&sandbox, "setup --remove --from b").succeeds().prints(&["Removed 1 context"]);
        assert_eq!((namespaces(), sandbox.aws.calls().len()), (of_a, calls));
        sandbox.run("setup").succeeds().is_quiet();
    }
}

#[test]
fn a_role_for_one_night_is_not_taken_again() {
    let sandbox = company_at_aws();
    sandbox.aws.assign(SHOP, "Shop", &["Admin", "BreakGlass", "View"]);
    write_team_file(&sandbox, "role-name: '!BreakGlass'");
    setup_from_file(&sandbox, "").succeeds();
    sandbox.run("setup --role-name BreakGlass --prune").succeeds();
    assert_eq!(contexts(&sandbox)[5..], ["Shop/main@BreakGlass", "Shop/web@BreakGlass"]);
    let earlier = sandbox.aws.count("GetRoleCredentials");

    sandbox
        .run("setup")
        .succeeds()
        .prints(&["Kept 2 contexts that your choices no longer ask for"]);
    sandbox.run("setup --prune").succeeds().prints(&["Removed 2 contexts"]);

    assert_eq!(contexts(&sandbox), CONTEXTS);
    let calls = sandbox.aws.calls_to("GetRoleCredentials");
    assert!(calls[earlier..].iter().all(|call| call.param("role_name").unwrap() != "BreakGlass"));
}

#[cfg(unix)]
#[test]
fn the_file_beats_a_remembered_answer() {
    let sandbox = company_at_aws();
    write_team_file(&sandbox, "write-profiles: false\ncurrent-context: Shop/web@View");
    let terminal = harness::Terminal::open();
    let command = sandbox.eks_token("setup --from").arg(sandbox.path(TEAM_FILE)).on(&terminal);
    let process = command.stdin(terminal.device()).stderr(terminal.device()).spawn();
    terminal.wait_for("Roles (");
    terminal.press("all\n");
    process.wait().succeeds();

    write_team_file(&sandbox, "role-name: '!Admin'");
    sandbox.run("setup --prune").succeeds();

    assert_eq!(contexts(&sandbox), ["Shop/main@View", "Shop/web@View"]);
}

#[test]
fn a_setting_stays_until_it_is_changed() {
    let sandbox = company();
    setup(&sandbox, &format!("{IN_USE} --sign-in auto")).succeeds();
    setup(&sandbox, IN_USE).succeeds();
    assert_eq!(option_of(&sandbox, CONTEXTS[0], "--sign-in").unwrap(), "auto");

    sandbox.run("setup --sign-in=").succeeds().prints(&["--sign-in was auto, and is gone"]);
    sandbox.run("setup").succeeds();
    assert_eq!(option_of(&sandbox, CONTEXTS[0], "--sign-in"), None);
}

#[test]
fn a_new_start_url_in_the_file_is_followed() {
    let sandbox = company();
    write_team_file(&sandbox, "write-profiles: true");
    setup_from_file(&sandbox, "").succeeds();
    sign_in_as(&sandbox, "bob", OTHER_PORTAL);
    sandbox.write(TEAM_FILE, sandbox.read(TEAM_FILE).replace(START_URL, OTHER_PORTAL));

    sandbox
        .run("setup")
        .succeeds()
        .prints(&[&format!("was {START_URL}, and is now {OTHER_PORTAL}")]);

    assert_eq!(contexts(&sandbox), CONTEXTS);
    assert_eq!(Config::read(&sandbox).who(&sandbox, CONTEXTS[0], "main").origin, "bob");
    assert_eq!(sandbox.caller("--profile Shop/View").origin, "bob");
}

#[test]
fn a_new_sso_region_in_the_file_is_followed() {
    let sandbox = company();
    write_team_file(&sandbox, "write-profiles: true");
    setup_from_file(&sandbox, "").succeeds();
    let file = sandbox.read(TEAM_FILE);
    sandbox.write(
        TEAM_FILE,
        file.replace(&format!("sso-region: {SSO_REGION}"), "sso-region: eu-west-1"),
    );
    let mut login = sandbox.aws.sso_login("alice", 3600);
    login["region"] = "eu-west-1".into();
    sandbox.write_sso_login(START_URL, &login);

    sandbox.run("setup").succeeds().prints(&["--sso-region was us-east-2, and is now eu-west-1"]);

    assert_eq!(contexts(&sandbox), CONTEXTS);
    assert!(sandbox.read(AWS_CONFIG).contains("\nsso_region = eu-west-1"));
}

#[test]
fn a_company_with_no_portal_is_told_what_to_use_instead() {
    sandbox().run("setup").fails(CONFIGURATION).mentions(&["eks-token kubeconfig add --all"]);
}

#[test]
fn a_region_that_the_file_drops_is_named_and_pruned() {
    let sandbox = company_at_aws();
    write_team_file(&sandbox, "");
    setup_from_file(&sandbox, "").succeeds();
    sandbox.write(TEAM_FILE, sandbox.read(TEAM_FILE).replace(",ap-southeast-7", ""));

    sandbox.run("setup").succeeds().prints(&["Kept 1 context", CONTEXTS[4]]);
    sandbox.run("setup --prune").succeeds().prints(&["Removed 1 context"]);

    assert_eq!(contexts(&sandbox), CONTEXTS[..4]);
}

#[test]
fn when_accounts_swap_names_the_person_is_told_and_prune_renames() {
    let sandbox = company_at_aws();
    setup(&sandbox, &format!("{IN_USE} --role-name Admin --write-profiles")).succeeds();
    sandbox.aws.assign(SHOP, "Old", &["Admin"]);
    sandbox.aws.assign(DATA, "Shop", &["Admin"]);
    let accounts = || {
        let of_context = option_of(&sandbox, "Shop/main@Admin", "--sso-account-id").unwrap();
        [of_context, sandbox.caller("--profile Shop/Admin").account]
    };

    let renames = ["Shop/main@Admin to Old/main@Admin", "Shop/Admin to Old/Admin"];
    sandbox.run("setup").succeeds().prints(&["would rename"]).prints(&renames);
    assert_eq!(accounts(), [SHOP; 2]);

    sandbox.run("setup --prune").succeeds().prints(&["Renamed"]).prints(&renames);
    assert_eq!(accounts(), [DATA; 2]);
}

#[test]
fn a_second_portal_selects_its_own_context_and_its_names_say_whose_they_are() {
    let sandbox = two_portals();

    let current = current_context(&sandbox).unwrap();
    assert_eq!(current, "other/prod/main@View");
    assert_eq!(Config::read(&sandbox).who(&sandbox, &current, "main").account, OTHER_ACCOUNT);
    let profiles =
        ["prod/View", "other/prod/View"].map(|it| sandbox.caller(&format!("--profile {it}")));
    assert_eq!(profiles.map(|it| it.account), [SHOP, OTHER_ACCOUNT]);
}

#[test]
fn one_command_makes_one_backup_from_before_it() {
    let sandbox = two_portals();
    for account in [SHOP, OTHER_ACCOUNT] {
        sandbox.aws.delete_cluster(&cluster_in(account, "web", REGION).arn());
    }
    let before = sandbox.read(CONFIG);

    sandbox.run("setup --prune").succeeds().prints(&["Removed 2 contexts"]);

    assert!(sandbox.backups().iter().any(|backup| sandbox.read(backup) == before));
}

#[test]
fn a_routine_run_selects_no_context() {
    let sandbox = company_at_aws();
    setup(&sandbox, IN_USE).succeeds();
    sandbox.aws.add_cluster(cluster_in(DATA, "new", REGION));
    sandbox.run("setup --prune").succeeds().prints(&["added 1 context"]);
    assert_eq!(current_context(&sandbox), None);
}

#[test]
fn a_portal_that_shows_no_account_removes_nothing() {
    let sandbox = company_at_aws();
    setup(&sandbox, &format!("{IN_USE} --write-profiles")).succeeds();
    let files = || [CONFIG, AWS_CONFIG].map(|path| sandbox.read(path));
    let before = files();
    [SHOP, DATA].into_iter().for_each(|account| sandbox.aws.unassign(account));

    sandbox.run("setup --prune").succeeds().prints(&["no account"]);

    assert_eq!(files(), before);
}

#[test]
fn print_gives_what_was_last_applied_although_the_shell_has_emptied_the_file() {
    let sandbox = company();
    write_team_file(&sandbox, "clusters: {match: 'Shop/*@View', namespace: shop}");
    setup_from_file(&sandbox, "").succeeds();
    sandbox.write(TEAM_FILE, "");

    let output = sandbox.run("setup --print");

    sandbox.write(TEAM_FILE, &output.succeeds().prints(&["Shop/*@View", "namespace: shop"]).stdout);
    let before = sandbox.read(CONFIG);
    sandbox.run("setup").succeeds();
    assert_eq!(sandbox.read(CONFIG), before);
}

#[test]
fn a_bare_run_keeps_to_the_aws_config_file_of_the_first() {
    let sandbox = company();
    let line = setup_line(&format!("{IN_USE} --write-profiles"));
    sandbox.eks_token(&line).env("AWS_CONFIG_FILE", sandbox.write("other", "")).run().succeeds();
    sandbox.aws.assign(DATA, "Data Lake", &["Admin", "View"]);

    sandbox.run("setup").succeeds();

    assert!(sandbox.read("other").contains("Data-Lake/View") && !sandbox.path(AWS_CONFIG).exists());
}

#[test]
fn a_removed_files_route_leaves_every_context_of_the_cluster() {
    let sandbox = company();
    write_file(&sandbox, "a", "role-name: Admin");
    write_file(
        &sandbox,
        "b",
        "role-name: View\nclusters: {match: '*', proxy-url: 'http://b.test'}",
    );
    run_at_home(&sandbox, "setup --from a --from b").succeeds();
    assert_eq!(cluster_of(&sandbox, "Shop/web@Admin")["proxy-url"], "http://b.test");

    run_at_home(&sandbox, "setup --remove --from b").succeeds().prints(&["Updated 2 contexts"]);

    assert!(!sandbox.read(CONFIG).contains("b.test"));
}

#[test]
fn an_alias_that_gives_two_contexts_one_name_says_so() {
    let sandbox = company();
    setup(&sandbox, "--region us-east-2").succeeds();
    sandbox.run("setup --alias {cluster}").succeeds().mentions(&["Shop/web@View keeps its name"]);
    assert_eq!(contexts(&sandbox), ["web", "Shop/web@View"]);
}

#[test]
fn a_name_from_an_alias_never_passes_to_another_role() {
    let sandbox = company_at_aws();
    let choices = "account: Shop\nalias: '{cluster}'\nrole-name: ";
    write_team_file(&sandbox, &format!("{choices}View"));
    setup_from_file(&sandbox, "").succeeds();
    let assert_it_is_refused = |line| {
        sandbox.run(line).exits(1).mentions(&["as Admin: another context has the name web"]);
        assert_eq!(contexts(&sandbox), ["main", "web"]);
        assert_eq!(option_of(&sandbox, "web", "--sso-role-name").unwrap(), "View");
    };

    assert_it_is_refused("setup --prune --role-name Admin");
    write_team_file(&sandbox, &format!("{choices}[Admin, View]"));
    assert_it_is_refused("setup --prune");
}

#[test]
fn remove_names_a_context_once_although_it_concerns_two_roles() {
    let sandbox = company_at_aws();
    setup(&sandbox, "--region us-east-2").succeeds();
    edit(&sandbox, |config| {
        let view = config["contexts"].as_array_mut().unwrap().pop().unwrap();
        config["contexts"][0]["context"]["user"] = view["context"]["user"].clone();
    });

    sandbox.run("setup --remove").succeeds().prints(&["Left 1 context that you made"]);

    assert_eq!(contexts(&sandbox), ["Shop/web@Admin"]);
}

#[test]
fn what_is_not_found_is_reported_with_where_setup_looked() {
    let sandbox = company();
    let output = setup(&sandbox, "--region eu-wset-1");
    output.succeeds().prints(&["2 accounts that are without a cluster in eu-wset-1:"]);

    let output = setup(&sandbox, &format!("--account {DATA} --role-name View"));
    output.mentions(&["shows you no role \"View\" in the chosen accounts"]);
}
