//! `setup` beside the AWS CLI and other tools that edit the same files.

use super::*;

const TUNNEL: &str = "clusters: {match: Shop/web, tunnel: 'ssh -L {port}:{host}:443 bastion'}";
const WEB: &str = "Shop/web@View";

fn web() -> Cluster {
    cluster_in(SHOP, "web", "us-east-2")
}

#[test]
fn a_context_of_the_aws_cli_is_never_touched() {
    for rule in [TUNNEL, "clusters: {match: '*', proxy-url: 'http://proxy.test'}"] {
        let sandbox = company();
        update_as_the_aws_cli(&sandbox, &web());
        let before = Config::read(&sandbox).0;
        write_team_file(&sandbox, rule);

        setup_from_file(&sandbox, "").succeeds().is_quiet();
        assert_eq!(cluster_of(&sandbox, &web().arn()), before["clusters"][0]["cluster"]);
        assert_ne!(cluster_of(&sandbox, WEB), before["clusters"][0]["cluster"]);

        sandbox.run("setup --remove").succeeds();
        for kind in ["clusters", "contexts", "users"] {
            assert_eq!(Config::read(&sandbox).0[kind], before[kind]);
        }
    }
}

#[test]
fn leaving_gives_a_converted_context_back_as_it_was() {
    let sandbox = company();
    update_as_the_aws_cli(&sandbox, &web());
    let before = Config::read(&sandbox).0;
    sandbox.run("kubeconfig convert").succeeds();
    write_team_file(&sandbox, TUNNEL);
    setup_from_file(&sandbox, "").succeeds();

    for step in ["logout", "setup --remove", "kubeconfig revert"] {
        sandbox.run(step).succeeds();
    }

    for kind in ["clusters", "contexts", "users"] {
        assert_eq!(Config::read(&sandbox).0[kind], before[kind]);
    }
}

#[test]
fn the_aws_cli_does_not_cut_a_tunnel() {
    let sandbox = company();
    write_team_file(&sandbox, TUNNEL);
    setup_from_file(&sandbox, "").succeeds();
    let before = cluster_of(&sandbox, WEB);

    update_as_the_aws_cli(&sandbox, &web());

    assert_eq!(cluster_of(&sandbox, WEB), before);
    let port = option_of(&sandbox, WEB, "--tunnel-port").unwrap();
    assert_eq!(before["server"], format!("https://127.0.0.1:{port}"));
    sandbox.run(&format!("kubeconfig sync --context {WEB}")).succeeds().prints(&["up to date"]);
    let without = sandbox.run(&format!("kubeconfig sync --context {WEB} --no-tunnel"));
    without.succeeds().prints(&["tunnel of Shop/web@Admin and Shop/web@View"]);
}

#[test]
fn a_context_of_the_aws_cli_is_given_no_tunnel() {
    let (sandbox, ..) = crate::kubeconfig::account();
    start_as_json(&sandbox);
    let prod = Cluster::new("prod", REGION);
    update_as_the_aws_cli(&sandbox, &prod);
    let before = sandbox.read(CONFIG);

    let sync = sandbox.eks_token(&format!("kubeconfig sync --context {} --tunnel", prod.arn()));

    sync.arg("ssh -L {port}:{host}:443 b")
        .run()
        .fails(CONFIGURATION)
        .mentions(&["kubeconfig convert"]);
    assert_eq!(sandbox.read(CONFIG), before);
}

#[test]
fn the_layout_of_a_profile_is_not_a_change() {
    let sandbox = company_at_aws();
    setup(&sandbox, &format!("{IN_USE} --write-profiles")).succeeds();
    let aligned = sandbox.read(AWS_CONFIG).replace(" = ", "      =  ");
    sandbox.write_config(aligned.replacen("=  eu-west-1", "=  us-west-2", 1));
    sandbox.aws.assign("100000000003", "Other", &["View"]);
    [SHOP, DATA].into_iter().for_each(|account| sandbox.aws.unassign(account));

    let output = sandbox.run("setup --prune");

    output
        .succeeds()
        .prints(&["Removed 2 profiles", "Left 1 profile that you changed: Shop/Admin"]);
}

#[test]
fn a_profiles_name_has_only_what_every_sdk_can_read() {
    let sandbox = company();
    sandbox.aws.assign(SHOP, "東京 Shop", &["a=b,c"]);

    setup(&sandbox, &format!("{IN_USE} --account {SHOP} --write-profiles")).succeeds();

    let config = sandbox.read(AWS_CONFIG);
    let name =
        config.lines().find_map(|it| it.strip_prefix("[profile ")?.strip_suffix(']')).unwrap();
    assert!(name.chars().all(|it| it.is_ascii_alphanumeric() || "_@+.%:/-".contains(it)), "{name}");
    let caller = sandbox.caller(&format!("--profile {name}"));
    assert_eq!(caller.principal, harness::sso_principal(SHOP, "a=b,c"));
}

#[test]
fn a_record_that_cannot_be_read_makes_its_entry_the_persons() {
    for (kind, field, value) in [
        ("user", "version", json!(2)),
        ("user", "values", json!("torn")),
        ("context", "version", json!(2)),
        ("context", "sources", json!(null)),
    ] {
        let sandbox = company();
        write_team_file(&sandbox, "clusters: {match: '*', namespace: old}");
        setup_from_file(&sandbox, "").succeeds();
        let first = format!("/{kind}s/0/{kind}");
        edit(&sandbox, |config| {
            config.pointer_mut(&first).unwrap()["extensions"][0]["extension"][field] = value;
        });
        let entry = || Config::read(&sandbox).0.pointer(&first).cloned();
        let before = entry();
        let role = "role-arn: 'arn:aws:iam::{account}:role/eks'";
        write_team_file(&sandbox, &format!("clusters: {{match: '*', namespace: new, {role}}}"));

        for command in ["setup", "setup --remove"] {
            sandbox.run(command).succeeds().mentions(&["damaged or comes from a later eks-token"]);
            assert_eq!(entry(), before);
        }
        assert_eq!(contexts(&sandbox), CONTEXTS[..1]);
    }
}

#[test]
fn a_profile_whose_record_cannot_be_read_is_the_persons() {
    let sandbox = company();
    setup(&sandbox, &format!("{IN_USE} --account {DATA} --write-profiles")).succeeds();
    let later = sandbox.read(AWS_CONFIG).replace("\"version\":1", "\"version\":2");
    sandbox.write_config(&later);

    sandbox.run("setup --remove").succeeds().mentions(&["profile Data-Lake/Admin is damaged"]);

    assert_eq!(sandbox.read(AWS_CONFIG), later);
}

#[test]
fn a_renamed_sso_session_leaves_the_contexts_working() {
    let sandbox = company();
    let section = |name| {
        format!("[sso-session {name}]\nsso_start_url = {START_URL}\nsso_region = {SSO_REGION}\n")
    };
    sandbox.write_config(section("old"));
    sandbox.write_sso_login("old", &sandbox.aws.sso_login("ana", 3600));
    sandbox.run(&format!("setup --sso-session old {IN_USE}")).succeeds();
    sandbox.write_config(section("new"));

    sandbox.run("setup").succeeds();

    assert_eq!(Config::read(&sandbox).who(&sandbox, WEB, "web").origin, "ana");
}
