//! `setup --from` and `setup --print`.

use super::*;

const RULES: &str = "\
role-name: [View, Admin]
current-context: Shop/web@View
clusters:
- match: '*'
  namespace: everyone
- match: shop/web
  namespace: shop
  proxy-url: socks5://proxy.acme.example:1080
  tls-server-name: web.acme.example
";

#[test]
fn a_file_gives_the_choices_and_a_later_rule_wins() {
    let sandbox = company();
    write_team_file(&sandbox, RULES);

    setup_from_file(&sandbox, "").succeeds().is_quiet();

    assert_eq!(contexts(&sandbox), CONTEXTS);
    assert_eq!(current_context(&sandbox).unwrap(), "Shop/web@View");
    assert_eq!(namespace(&sandbox, "Shop/web@Admin").unwrap(), "shop");
    assert_eq!(namespace(&sandbox, "Data-Lake/main@Admin").unwrap(), "everyone");
    let [web, main] = ["Shop/web@View", "Shop/main@View"].map(|it| cluster_of(&sandbox, it));
    assert_eq!(web["proxy-url"], "socks5://proxy.acme.example:1080");
    assert_eq!(web["tls-server-name"], "web.acme.example");
    assert!(main["proxy-url"].is_null());
}

#[test]
fn options_win_over_the_file() {
    let sandbox = company();
    write_team_file(&sandbox, RULES);
    setup_from_file(&sandbox, "--role-name Admin --current-context Shop/main@Admin").succeeds();
    assert_eq!(contexts(&sandbox), ["Shop/main@Admin", "Shop/web@Admin", "Data-Lake/main@Admin"]);
    assert_eq!(current_context(&sandbox).unwrap(), "Shop/main@Admin");
}

#[test]
fn a_changed_file_reaches_the_entries_but_not_what_a_person_has_set() {
    let sandbox = company();
    write_team_file(&sandbox, RULES);
    setup_from_file(&sandbox, "").succeeds();
    edit(&sandbox, |config| config["contexts"][2]["context"]["namespace"] = "mine".into());

    write_team_file(&sandbox, "clusters:\n  match: Shop/web\n  namespace: moved\n");
    sandbox.run("setup").succeeds().prints(&["Updated"]);

    let namespaces = CONTEXTS.map(|name| namespace(&sandbox, name));
    assert_eq!(namespaces, [None, None, Some("mine".into()), Some("moved".into()), None]);
    assert!(!sandbox.read(CONFIG).contains("acme.example"));
}

#[test]
fn a_file_is_taken_as_people_save_it() {
    let clean = format!(
        "start-url: {START_URL}\nsso-region: {SSO_REGION}\nregion: [{REGION}]\n\
         account: ['001234567012']\nrole-name: [View]\n"
    );
    let utf16 = [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        format!("# Café\n---\n{}...\n", clean.replace('\n', "  # why\n\n")),
        clean.replace(['[', ']'], ""),
        clean.replace('\'', ""),
        clean.replace("['001234567012']", "1234567012"),
        clean.replace("['001234567012']", "\n- 0012-3456-7012"),
        clean.replace("/start", "/start/#/").trim_end().to_owned(),
    ];
    let files = texts.into_iter().map(String::into_bytes).chain([utf16.collect()]);
    each_in_parallel(files, |file| {
        let sandbox = company();
        sandbox.aws.assign("001234567012", "Old", &["Admin", "View"]);
        sandbox.aws.add_cluster(cluster_in("001234567012", "main", REGION));
        sandbox.write(TEAM_FILE, file);
        setup_from_file(&sandbox, "").succeeds().is_quiet();
        assert_eq!(contexts(&sandbox), ["Old/main@View"]);
    });
}

#[test]
fn a_bad_file_is_named_with_its_line_and_changes_nothing() {
    let sandbox = company();
    for (rest, facts) in [
        ("role_names: View", &["acme.yaml:4", "nearest is role-name"][..]),
        ("clusters:\n- match: '*'\n  namespce: a", &["acme.yaml:6", "nearest is namespace"]),
        ("ca-bundle: /tmp/mine.pem", &["acme.yaml:4", "ca-bundle"]),
        ("kubeconfig: /etc/motd", &["acme.yaml:4", "kubeconfig"]),
        ("sign-in: auto", &["acme.yaml:4", "sign-in"]),
        ("account:\n- Shop\n- !Data", &["acme.yaml:6", "quotes"]),
        ("account: [Shop, !Data x]", &["acme.yaml:4", "quotes"]),
        ("account: *-prod", &["acme.yaml:4", "quotes"]),
        ("account: []", &["acme.yaml:4", "empty"]),
        ("role-name:", &["acme.yaml:4", "no value"]),
        ("region: us-east-1", &["acme.yaml:4", "line 3"]),
        ("write-profiles: maybe", &["acme.yaml:4", "true or false"]),
        ("alias: '{profile}'", &["acme.yaml:4", "{profile}"]),
        ("clusters:\n- namespace: a", &["acme.yaml:5", "no match"]),
        ("clusters:\n- match: web", &["acme.yaml:5", "*/web"]),
        ("clusters:\n- match: '*'\n  namespace: My Shop", &["acme.yaml:6", "namespace"]),
        ("clusters:\n- match: '*'\n  proxy-url: http://a:hunter2@b", &["acme.yaml:6", "password"]),
        ("---\naccount: Shop", &["acme.yaml:5", "second YAML document"]),
    ] {
        write_team_file(&sandbox, rest);
        let output = setup_from_file(&sandbox, "");
        output.fails(CONFIGURATION).mentions(facts);
        assert!(!output.stderr.contains("hunter2"), "{output}");
    }
    sandbox.run("setup --from missing.yaml").fails(CONFIGURATION).mentions(&["missing.yaml"]);
    sandbox.write(TEAM_FILE, "# Nothing yet.\n");
    setup_from_file(&sandbox, "").fails(CONFIGURATION);

    assert_eq!((sandbox.aws.connections(), sandbox.read(CONFIG)), (0, "{}".into()));
    assert!(!saved_choices(&sandbox).exists());
}

#[test]
fn a_pattern_that_matches_nothing_is_named() {
    let sandbox = company();
    write_team_file(&sandbox, "account: Shpo\nwrite-profiles: true");
    setup_from_file(&sandbox, "").fails(CONFIGURATION).mentions(&["Shpo", "\"Shop\""]);
    assert_eq!(sandbox.read(CONFIG), "{}");
    assert!(!saved_choices(&sandbox).exists() && !sandbox.path(AWS_CONFIG).exists());

    // Not everyone in a team has every account.
    write_team_file(&sandbox, "account: [Shop, pay-*]\nclusters: [{match: Shop/wbe}]");
    setup_from_file(&sandbox, "").succeeds().mentions(&["pay-*", "Shop/wbe"]);
    assert_eq!(contexts(&sandbox), CONTEXTS[..4]);
}

#[test]
fn print_gives_what_a_team_can_share_and_asks_aws_nothing() {
    let sandbox = company();
    sandbox.run("setup --print").fails(CONFIGURATION).mentions(&["no earlier run"]);
    let options = format!("--region {REGION} --account !Data* --role-name * --sign-in auto");
    setup(&sandbox, &options).succeeds();
    let calls = sandbox.aws.calls().len();

    let output = sandbox.run("setup --print");

    let file = format!(
        "start-url: {START_URL}\nsso-region: {SSO_REGION}\nregion:\n- {REGION}\n\
         account:\n- \"!Data*\"\nrole-name:\n- \"*\"\n"
    );
    assert_eq!(output.succeeds().stdout.replace('\r', ""), file);
    assert_eq!(sandbox.aws.calls().len(), calls);
}
