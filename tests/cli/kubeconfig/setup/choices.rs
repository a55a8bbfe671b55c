//! `setup` makes no risky choice for a person.

use super::*;

#[test]
fn none_of_several_contexts_becomes_the_current_one() {
    let sandbox = company();
    setup(&sandbox, IN_USE).succeeds().prints(&["no current context", "config use-context"]);
    assert_eq!(current_context(&sandbox), None);

    // Someone who has unset the current context has not asked for another.
    setup(&sandbox, IN_USE).succeeds();
    assert_eq!(current_context(&sandbox), None);
}

#[test]
fn the_only_context_becomes_current_once_and_is_named_in_full() {
    let sandbox = company();
    let one = format!("--account Shop --role-name View --region {REGION}");
    setup(&sandbox, &one).succeeds().prints(&["kubectl get namespaces"]);
    assert_eq!(current_context(&sandbox).unwrap(), "Shop/main@View");

    edit(&sandbox, |config| config["current-context"] = "".into());
    setup(&sandbox, &one).succeeds();
    assert_eq!(current_context(&sandbox), None);
}

#[test]
fn a_named_current_context_fills_only_an_empty_place() {
    let sandbox = company();
    setup(&sandbox, &format!("{IN_USE} --current-context Shop/web@Root"))
        .succeeds()
        .mentions(&["no context Shop/web@Root"]);
    assert_eq!(current_context(&sandbox), None);

    for wanted in ["Shop/web@View", "Shop/web@Admin"] {
        setup(&sandbox, &format!("{IN_USE} --current-context {wanted}")).succeeds();
        assert_eq!(current_context(&sandbox).unwrap(), "Shop/web@View");
    }
}

#[test]
fn accounts_and_roles_that_are_left_out_cost_no_call() {
    let sandbox = company();
    sandbox.aws.assign("100000000003", "Shop-audit", &["Admin"]);

    setup(&sandbox, &format!("{IN_USE} --account sh*,!*audit --role-name !Admin")).succeeds();

    assert_eq!(contexts(&sandbox), ["Shop/main@View", "Shop/web@View"]);
    let calls = ["ListAccountRoles", "GetRoleCredentials"].map(|it| sandbox.aws.count(it));
    assert_eq!(calls, [1, 1]);
}

#[test]
fn a_mistyped_exclusion_takes_no_session() {
    let sandbox = company();
    setup(&sandbox, "--role-name !Admn").fails(CONFIGURATION).mentions(&["Admn", "\"Admin\""]);
    assert_eq!(sandbox.aws.count("GetRoleCredentials"), 0);
}

#[test]
fn a_region_is_in_a_name_only_to_tell_two_clusters_apart() {
    let sandbox = company();
    sandbox.aws.add_cluster(cluster_in(SHOP, "web", REGION));
    setup(&sandbox, &format!("{IN_USE} --role-name View")).succeeds();
    assert_eq!(
        contexts(&sandbox),
        ["Shop/main@View", "Shop/web.eu-west-1@View", "Shop/web.us-east-2@View"]
    );
}

#[cfg(unix)]
#[test]
fn at_a_terminal_it_asks_for_the_roles_before_it_takes_a_session_and_only_once() {
    let sandbox = company();
    sandbox.aws.assign(DATA, "Data Lake", &["Admin", "BreakGlass"]);
    let at = |terminal: &harness::Terminal, line: &str| {
        let command = sandbox.eks_token(line).on(terminal);
        command.stdin(terminal.device()).stderr(terminal.device()).spawn()
    };
    let terminal = harness::Terminal::open();
    let process = at(&terminal, &setup_line(IN_USE));

    terminal.wait_for("Roles (");
    assert!(terminal.screen().contains("2  BreakGlass, in Data Lake"), "{}", terminal.screen());
    terminal.press("\n");
    terminal.wait_for_nth(2, "Roles (");
    assert_eq!(sandbox.aws.count("GetRoleCredentials"), 0);
    terminal.press("3\n");
    terminal.wait_for("Add profiles?");
    terminal.press("y\n");
    terminal.wait_for("Context: ");
    terminal.press("2\n");
    process.wait().succeeds();
    assert_eq!(contexts(&sandbox), ["Shop/main@View", "Shop/web@View"]);
    assert_eq!(current_context(&sandbox).unwrap(), "Shop/web@View");
    assert!(sandbox.read(AWS_CONFIG).contains("[profile Shop/View]"));

    at(&harness::Terminal::open(), "setup").wait().succeeds().prints(&["nothing new"]);
    let calls = sandbox.aws.calls_to("GetRoleCredentials");
    assert!(calls.iter().all(|call| call.param("role_name").unwrap() == "View"));
}
