//! Companies in which one role looks a cluster up and another enters it.

use harness::{Role, sso_principal, sso_role_arn};

use super::*;

const EKS_ADMIN: &str = "arn:aws:iam::100000000001:role/eks-admin";
const RULE: &str =
    "clusters: {match: 'Shop/*@Admin', role-arn: 'arn:aws:iam::{account}:role/eks-admin'}";

fn deny_eks(sandbox: &Sandbox, principal: &str) {
    ["ListClusters", "DescribeCluster"].iter().for_each(|it| sandbox.aws.deny_eks(principal, it));
}

/// The role `eks-admin` has no IAM permission.
fn company_with_a_second_role() -> Sandbox {
    let sandbox = company_at_aws();
    sandbox.aws.add_role(Role::with_arn(EKS_ADMIN).trusts(&sso_role_arn(SHOP, "Admin")));
    deny_eks(&sandbox, EKS_ADMIN);
    sandbox
}

#[test]
fn a_rule_adds_a_role_for_the_roles_that_it_names_and_setup_does_not_assume_it() {
    let sandbox = company_with_a_second_role();
    write_team_file(&sandbox, RULE);

    setup_from_file(&sandbox, "").succeeds().is_quiet();

    assert_eq!(
        (contexts(&sandbox), sandbox.aws.count("AssumeRole")),
        (CONTEXTS.map(String::from).into(), 0)
    );
    let who = |context| Config::read(&sandbox).who(&sandbox, context, "main");
    let (admin, view) = (who("Shop/main@Admin"), who("Shop/main@View"));
    assert_eq!((&*admin.principal, admin.session_name), (EKS_ADMIN, view.session_name));
    assert_eq!(view.principal, sso_principal(SHOP, "View"));
    sandbox.run("kubeconfig sync --context Shop/main@Admin").succeeds().prints(&["up to date"]);

    write_team_file(&sandbox, "");
    sandbox.run("setup").succeeds().prints(&[&format!("--role-arn was {EKS_ADMIN}, and is gone")]);
    assert_eq!(who("Shop/main@Admin").principal, sso_principal(SHOP, "Admin"));
}

#[test]
fn a_list_of_roles_is_a_chain() {
    let sandbox = company_with_a_second_role();
    let last = format!("arn:aws:iam::{SHOP}:role/web-us-east-2");
    sandbox.aws.add_role(Role::with_arn(&last).trusts(EKS_ADMIN));
    let chain = format!("['{EKS_ADMIN}', 'arn:aws:iam::{{account}}:role/{{cluster}}-{{region}}']");
    write_team_file(&sandbox, &format!("clusters: {{match: Shop/web, role-arn: {chain}}}"));

    setup_from_file(&sandbox, "").succeeds();

    let caller = Config::read(&sandbox).who(&sandbox, "Shop/web@Admin", "web");
    assert!(caller.roles.ends_with(&[EKS_ADMIN.into(), last]), "{caller:?}");
}

#[test]
fn a_role_arn_that_could_not_work_is_refused_with_its_line() {
    let sandbox = company();
    for (value, fact) in [
        ("eks-admin", "ARN"),
        ("arn:aws:iam::{account}:user/ana", "ARN"),
        ("arn:aws:iam::{acount}:role/eks", "{acount}"),
        ("arn:aws:iam::{account}:role/a --profile b", "ARN"),
    ] {
        write_team_file(&sandbox, &format!("clusters:\n- match: '*'\n  role-arn: '{value}'"));
        setup_from_file(&sandbox, "").fails(CONFIGURATION).mentions(&["acme.yaml:6", fact]);
    }
}

#[test]
fn a_second_role_looks_up_what_no_other_may_and_its_failure_spoils_nothing_else() {
    let sandbox = company();
    sandbox.aws.add_role(Role::with_arn(EKS_ADMIN).trusts(&sso_role_arn(SHOP, "Admin")));
    deny_eks(&sandbox, &sso_principal(SHOP, "Admin"));
    let rule = |cluster, role| {
        format!("- {{match: Shop/{cluster}, role-arn: 'arn:aws:iam::{SHOP}:role/{role}'}}\n")
    };
    let rules = rule("main", "eks-admin") + &rule("web", "missing");
    write_team_file(&sandbox, &format!("role-name: Admin\nclusters:\n{rules}"));

    setup_from_file(&sandbox, "").exits(REFUSED).mentions(&["web of Shop", "role/missing"]);

    assert_eq!(contexts(&sandbox), ["Shop/main@Admin", "Data-Lake/main@Admin"]);
}

#[test]
fn a_cluster_that_is_named_in_full_need_not_be_listed() {
    let sandbox = company_at_aws();
    sandbox.aws.deny_eks(&sso_principal(DATA, "Admin"), "ListClusters");
    write_team_file(&sandbox, "clusters: {match: Data-Lake/main, namespace: spark}");
    setup_from_file(&sandbox, "").succeeds();
    assert_eq!(contexts(&sandbox), CONTEXTS);

    write_team_file(&sandbox, "");
    sandbox.run("setup --prune").succeeds();
    assert_eq!(contexts(&sandbox), CONTEXTS[..4]);
}

#[test]
fn a_role_that_is_named_in_full_need_not_be_allowed_to_call_eks() {
    for (roles, has_a_context) in [("View,BreakGlass", true), ("View,Break*", false)] {
        let sandbox = company();
        sandbox.aws.assign(SHOP, "Shop", &["BreakGlass", "View"]);
        deny_eks(&sandbox, &sso_principal(SHOP, "BreakGlass"));
        setup(&sandbox, &format!("{IN_USE} --role-name {roles}")).succeeds();
        assert_eq!(contexts(&sandbox).contains(&"Shop/main@BreakGlass".into()), has_a_context);
    }
}

#[test]
fn add_sync_and_doctor_look_a_cluster_up_as_the_identity_before_the_role() {
    let (sandbox, ..) = crate::kubeconfig::account();
    start_as_json(&sandbox);
    let role = sandbox.aws.add_role(Role::named("eks-admin").trusts(&user("dev")));
    deny_eks(&sandbox, &role);

    for which in ["--cluster-name prod", "--all"] {
        sandbox
            .run(&format!("kubeconfig add {which} --profile dev --role-arn {role} --alias prod"))
            .succeeds();
        assert_eq!(Config::read(&sandbox).who(&sandbox, "prod", "prod").principal, role);
    }

    let endpoint = "https://new.gr7.eu-west-1.eks.amazonaws.com";
    sandbox.aws.add_cluster(Cluster { endpoint: endpoint.into(), ..Cluster::new("prod", REGION) });
    sandbox.use_real_host_names();
    let diagnosis = sandbox.run("doctor --context prod");
    assert!(diagnosis.stdout.contains("kubeconfig sync"), "{diagnosis}");
    sandbox.run("kubeconfig sync").succeeds();
    assert_eq!(cluster_of(&sandbox, "prod")["server"], endpoint);
}
