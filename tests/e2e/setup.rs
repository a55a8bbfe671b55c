//! From an empty home to real API servers, and on through the clusters' changes.

#[path = "../cli/kubeconfig/random_edits.rs"]
mod random_edits;

use std::os::unix::fs::symlink;

use harness::{Role, SSO_REGION, START_URL, Sandbox, sso_principal, sso_role_arn};

use crate::support::{Cluster, aws_cli, kubectl, peer, sandbox, tool};

const SHOP: &str = "100000000001";
const DATA: &str = "100000000002";

/// Starts a cluster that knows each of the account's roles as `ROLE-in-ACCOUNT`. Gives its ARN too.
fn start(sandbox: &Sandbox, name: &str, account: &str, region: &str) -> (Cluster, String) {
    let cluster = Cluster::start(sandbox, name);
    for role in ["Admin", "View"] {
        cluster.map(
            &sso_principal(account, role),
            &format!("{role}-in-{account}"),
            &["system:masters"],
        );
    }
    let arn = sandbox.aws.add_cluster(harness::Cluster {
        account: account.into(),
        region: region.into(),
        endpoint: cluster.server(),
        ..cluster.description()
    });
    (cluster, arn)
}

#[track_caller]
fn contexts(sandbox: &Sandbox) -> Vec<String> {
    let output = kubectl(sandbox, "config get-contexts --output name").run();
    output.succeeds().stdout.lines().map(String::from).collect()
}

/// Each context with the user that its cluster takes it for.
#[track_caller]
fn users(sandbox: &Sandbox) -> Vec<String> {
    let whoami = "auth whoami --output jsonpath={.status.userInfo.username} --context";
    let user = |context: String| {
        format!("{context}: {}", kubectl(sandbox, whoami).arg(&context).run().succeeds().stdout)
    };
    contexts(sandbox).into_iter().map(user).collect()
}

#[test]
fn setup_reaches_every_cluster_as_each_role_and_sync_follows_them() {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.aws.assign(SHOP, "Shop", &["Admin", "View"]);
    sandbox.aws.assign(DATA, "Data", &["View"]);
    let (web, _) = start(&sandbox, "web", SHOP, "eu-west-1");
    let (lake, lake_arn) = start(&sandbox, "lake", DATA, "us-east-2");
    assert_eq!(sandbox.home().read_dir().unwrap().count(), 0);

    let setup = sandbox
        .eks_token(&format!("setup {START_URL} --sso-region {SSO_REGION} --use-device-code"))
        .spawn();
    sandbox.aws.approve_sign_in(&setup.wait_for_word("user_code="), "alice");
    setup.wait().succeeds();

    kubectl(&sandbox, "get namespaces --context Shop/web@View")
        .run()
        .succeeds()
        .prints(&["kube-system"]);
    let everyone = [
        format!("Data/lake@View: View-in-{DATA}"),
        format!("Shop/web@Admin: Admin-in-{SHOP}"),
        format!("Shop/web@View: View-in-{SHOP}"),
    ];
    assert_eq!(users(&sandbox), everyone);

    drop(lake);
    sandbox.aws.delete_cluster(&lake_arn);
    let _recreated = start(&sandbox, "web", SHOP, "eu-west-1");
    drop(web);
    kubectl(&sandbox, "auth whoami --context Shop/web@View").run().exits(1);

    sandbox
        .run("kubeconfig sync --prune")
        .succeeds()
        .prints(&["Removed Data/lake@View", "Updated the address"]);

    assert_eq!(users(&sandbox), everyone[1..]);
}

#[test]
fn a_teams_file_sets_up_kubectl_and_the_aws_cli_and_remove_undoes_it() {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.aws.assign(SHOP, "Shop", &["Admin", "BreakGlass", "View"]);
    let _web = start(&sandbox, "web", SHOP, "eu-west-1");
    let own_config = "# Mine.\r\n[profile home]\r\nregion = us-west-2";
    sandbox.write_config(own_config);
    kubectl(&sandbox, "config set-context kind --cluster kind").run().succeeds();
    let file = format!(
        "start-url: {START_URL}\nsso-region: {SSO_REGION}\nregion: eu-west-1\n\
         role-name: '!Break*'\ncurrent-context: Shop/web@View\nwrite-profiles: true\n\
         clusters:\n- match: Shop/*\n  namespace: kube-system\n"
    );
    let file = sandbox.write("acme.yaml", file);
    let as_profile = |name| aws_cli(&sandbox, "sts get-caller-identity --profile").arg(name).run();

    let setup = sandbox.eks_token("setup --use-device-code --from").arg(file).spawn();
    sandbox.aws.approve_sign_in(&setup.wait_for_word("user_code="), "alice");
    setup.wait().succeeds();

    kubectl(&sandbox, "get services").run().succeeds().mentions(&["in kube-system namespace"]);
    as_profile("Shop/Admin").succeeds().prints(&[SHOP, "AWSReservedSSO_Admin"]);

    let _api = start(&sandbox, "api", SHOP, "eu-west-1");
    sandbox.aws.assign(SHOP, "Shop", &["BreakGlass", "View"]);
    sandbox.run("setup --prune").succeeds();

    assert_eq!(contexts(&sandbox), ["Shop/api@View", "Shop/web@View", "kind"]);
    kubectl(&sandbox, "auth whoami --context Shop/api@View").run().succeeds().prints(&["View-in"]);
    as_profile("Shop/View").succeeds();
    assert!(as_profile("Shop/Admin").stderr.contains("could not be found"));
    assert_eq!(sandbox.aws.count("StartDeviceAuthorization"), 1);

    sandbox.run("setup --remove").succeeds();

    assert_eq!(sandbox.read(".aws/config"), own_config);
    assert_eq!(contexts(&sandbox), ["kind"]);
    assert!(!sandbox.read(".kube/config").contains("arn:"));
}

#[test]
fn kubectl_reads_the_file_after_any_sequence_of_edits() {
    for seed in 100..104 {
        let sandbox = sandbox();
        random_edits::run(&sandbox, seed, || contexts(&sandbox));
    }
}

#[test]
fn the_aws_cli_shares_and_refreshes_a_sign_in_that_is_named_by_its_start_url() {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    sandbox.aws.assign(SHOP, "Shop", &["View"]);
    let _web = start(&sandbox, "web", SHOP, "eu-west-1");
    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", 8 * harness::time::HOUR));
    let line = format!("setup {START_URL} --sso-region {SSO_REGION} --region eu-west-1");
    sandbox.run(&line).succeeds();
    sandbox.run("setup --write-profiles").succeeds();

    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", 60));
    aws_cli(&sandbox, "sts get-caller-identity --profile Shop/View").run().succeeds();
    assert_eq!(sandbox.aws.count("CreateToken"), 1);
    assert_eq!(users(&sandbox), [format!("Shop/web@View: View-in-{SHOP}")]);
}

#[test]
fn a_cluster_that_admits_only_a_second_role_sees_each_persons_own_name() {
    let company = sandbox();
    company.aws.assign(SHOP, "Shop", &["Dev"]);
    let role = Role::with_arn(&format!("arn:aws:iam::{SHOP}:role/eks-admin"));
    let role = company.aws.add_role(role.trusts(&sso_role_arn(SHOP, "Dev")));
    ["ListClusters", "DescribeCluster"].iter().for_each(|it| company.aws.deny_eks(&role, it));
    let (web, _) = start(&company, "web", SHOP, "eu-west-1");
    web.map(&role, "admin:{{SessionName}}", &["system:masters"]);
    let head = format!("start-url: {START_URL}\nsso-region: {SSO_REGION}\nregion: eu-west-1\n");
    let rule = "clusters: {match: 'Shop/*@Dev', role-arn: 'arn:aws:iam::{account}:role/eks-admin'}";

    for person in ["ana", "ben"] {
        let laptop = Sandbox::with_aws(company.binary(), company.aws.clone());
        symlink(tool("kubectl"), laptop.bin_dir().join("kubectl")).unwrap();
        laptop.write_sso_login(START_URL, &laptop.aws.sso_login(person, 8 * harness::time::HOUR));
        laptop.eks_token("setup --from").arg(laptop.write("acme.yaml", &head)).run().succeeds();
        kubectl(&laptop, "auth whoami").run().exits(1).mentions(&["Unauthorized"]);

        laptop.write("acme.yaml", head.clone() + rule);
        laptop.run("setup").succeeds();

        assert_eq!(users(&laptop), [format!("Shop/web@Dev: admin:{person}")]);
        laptop.run("doctor").succeeds();
    }
}

#[test]
fn a_context_of_the_aws_cli_works_before_during_and_after_setup() {
    let sandbox = sandbox();
    // The AWS CLI writes this account's name without quotes, and kubectl reads that as a boolean.
    sandbox.aws.assign(SHOP, "No", &["View"]);
    let (_web, arn) = start(&sandbox, "web", SHOP, "eu-west-1");
    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", 8 * harness::time::HOUR));
    sandbox.write_config(format!(
        "[profile mine]\nsso_start_url = {START_URL}\nsso_region = {SSO_REGION}\n\
         sso_account_id = {SHOP}\nsso_role_name = View\nregion = eu-west-1\n"
    ));
    symlink(peer("aws"), sandbox.bin_dir().join("aws")).unwrap();
    sandbox.use_real_host_names();
    let update = || {
        aws_cli(&sandbox, "eks update-kubeconfig --name web --profile mine").run().succeeds();
    };
    let assert_it_works = || {
        kubectl(&sandbox, "auth whoami --context").arg(&arn).run().succeeds().prints(&["View-in"]);
    };
    let route = || {
        let view = "config view --minify --output jsonpath={..server} --context No/web@View";
        kubectl(&sandbox, view).run().succeeds().stdout.clone()
    };
    update();
    assert_it_works();
    let file = format!(
        "start-url: {START_URL}\nsso-region: {SSO_REGION}\nregion: eu-west-1\n\
         clusters:\n- match: '*'\n  tunnel: ssh:bastion\n  role-arn: arn:aws:iam::{SHOP}:role/eks-admin"
    );

    sandbox.eks_token("setup --from").arg(sandbox.write("acme.yaml", file)).run().succeeds();
    assert_it_works();

    // Both tools rewrite the whole file, and must keep the tunnel and the records.
    let through_the_tunnel = route();
    update();
    kubectl(&sandbox, "config use-context No/web@View").run().succeeds();
    let again = sandbox.run("setup");
    again.succeeds().is_quiet().prints(&["nothing new"]);
    assert!(!again.stdout.contains("Updated"), "{again}");
    assert_eq!(route(), through_the_tunnel);
    assert_it_works();

    sandbox.run("setup --remove").succeeds();
    assert_it_works();
    assert_eq!(contexts(&sandbox), [arn.as_str()]);
    assert!(!sandbox.read(".kube/config").contains("eks-token"));
}
