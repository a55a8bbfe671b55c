//! Input past a limit is refused quickly and in little memory. What people really bring fits.

use harness::{Command, Fault, Output, Role, Service};

use crate::sources::Source;
use crate::support::*;

/// Runs with 256 MB for data, which an endless input would pass in under a second.
fn capped(command: Command<'_>) -> Output {
    command.in_shell(r#"ulimit -d 262144 && exec "$@""#).run()
}

/// Replaces a file with 4 GB of zeros that take no room on disk.
fn make_huge(path: &std::path::Path) {
    std::fs::File::create(path).unwrap().set_len(4 << 30).unwrap();
}

#[test]
fn an_endless_or_huge_file_is_refused_by_name() {
    for (source, variable) in [
        (Source::ProfileKeys, "AWS_CONFIG_FILE"),
        (Source::ProfileKeys, "AWS_SHARED_CREDENTIALS_FILE"),
        (Source::Irsa, "AWS_WEB_IDENTITY_TOKEN_FILE"),
        (Source::Irsa, "AWS_CA_BUNDLE"),
        (Source::Azure, "AZURE_FEDERATED_TOKEN_FILE"),
        (Source::PodIdentity, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
    ] {
        let sandbox = sandbox();
        sandbox.set_env("AWS_ENDPOINT_URL", sandbox.aws.tls_url());
        let options = source.sign_in(&sandbox, "alice").options;
        make_huge(&sandbox.path("huge"));
        for (file, why) in [("/dev/zero", "not a regular file"), ("huge", "larger than")] {
            capped(sandbox.get(&options).env(variable, file))
                .fails(CONFIGURATION)
                .mentions(&[file, why]);
        }
    }
}

#[test]
fn a_huge_login_file_is_refused() {
    let sandbox = sandbox();
    Source::IdentityCenter.sign_in(&sandbox, "alice");
    make_huge(&sandbox.sso_login_file("acme"));
    let output = capped(sandbox.get(""));
    assert!(matches!(output.code, Some(CONFIGURATION | NEEDS_LOGIN)), "{output}");
}

#[test]
fn a_huge_cache_entry_is_a_miss() {
    let sandbox = alice();
    sandbox.caller(AS_ADMIN);
    sandbox.cache_files("").iter().for_each(|file| make_huge(file));
    capped(sandbox.eks_token("cache list")).succeeds();
    sandbox.caller_of(&capped(sandbox.get(AS_ADMIN)));
}

#[test]
fn a_command_that_never_stops_printing_is_stopped() {
    let sandbox = alice();
    sandbox.write_config("[profile helper]\ncredential_process = yes\n");
    capped(sandbox.get("--profile helper")).fails(CONFIGURATION).mentions(&["yes"]);
    let output =
        capped(sandbox.get(&format!("{AS_ADMIN} --mfa-serial GAHT12345678 --mfa-command yes")));
    assert!(matches!(output.code, Some(CONFIGURATION | NEEDS_LOGIN)), "{output}");
}

#[test]
fn a_flood_on_a_helpers_stderr_is_cut_short() {
    let sandbox = sandbox();
    sandbox.script("creds", "head -c 400000000 /dev/zero >&2; exit 1");
    sandbox.write_config("[default]\ncredential_process = creds\n");
    assert!(capped(sandbox.get("")).fails(CONFIGURATION).stderr.len() < 100_000);
}

#[test]
fn an_endless_reply_is_a_network_error() {
    let sources = [
        Source::EnvironmentKeys,
        Source::IdentityCenter,
        Source::GitHub,
        Source::Azure,
        Source::PodIdentity,
    ];
    each_in_parallel(sources, |source| {
        let sandbox = sandbox();
        let options = source.sign_in(&sandbox, "alice").options;
        sandbox.aws.fail(source.service().unwrap_or(Service::Sts), Fault::Flood);
        capped(sandbox.get(&format!("{options} {AS_ADMIN}"))).fails(NETWORK);
    });
}

#[test]
fn with_no_room_for_another_thread_there_is_a_token_or_an_error() {
    let sandbox = alice();
    sandbox.set_env("AWS_ENDPOINT_URL", sandbox.aws.tls_url().replace("127.0.0.1", "localhost"));
    sandbox.write_config("[profile helper]\ncredential_process = true\n");
    // The limit does not bind root. Bash calls it -u, and dash -p.
    let alone = |options: &str| {
        let limit = r#"{ ulimit -u 1 || ulimit -p 1; } 2>/dev/null && exec "$@""#;
        sandbox.get(options).unprivileged().in_shell(limit).run()
    };
    assert_eq!(sandbox.caller_of(&alone(AS_ADMIN)).principal, ADMIN);
    alone("--profile helper").fails(CONFIGURATION).mentions(&["true"]);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let sandbox = alice();
    let nested = "[".repeat(50_000);
    sandbox.caller_of(
        &sandbox.get("").env("KUBERNETES_EXEC_INFO", format!("{{\"spec\":{{\"x\":{nested}")).run(),
    );
    sandbox.write("nested.json", nested);
    sandbox.write_config("[profile helper]\ncredential_process = cat nested.json\n");
    sandbox.get("--profile helper").run().fails(CONFIGURATION);
}

#[test]
fn a_long_chain_works_and_an_absurd_one_is_refused_before_any_call() {
    let sandbox = sandbox();
    let hop = |index: usize| {
        let role = sandbox.aws.add_role(Role::named(&format!("r{index}")));
        format!("[profile p{index}]\nrole_arn = {role}\nsource_profile = p{}\n", index - 1)
    };
    sandbox.write_credentials(format!("[p0]\n{}", sandbox.aws.user("alice").ini()));
    sandbox.write_config((1..=5000).map(hop).collect::<String>());
    capped(sandbox.get("--profile p5000")).fails(CONFIGURATION).mentions(&["chain"]);
    let output =
        capped(sandbox.get(&format!("--profile p0 {}", format!("{AS_ADMIN} ").repeat(1000))));
    assert!(matches!(output.code, Some(USAGE | CONFIGURATION)), "{output}");
    assert_eq!(sandbox.aws.connections(), 0);
    assert_eq!(sandbox.caller("--profile p6").roles.len(), 6);
}

#[test]
fn twenty_thousand_profiles_fit() {
    let sandbox = sandbox();
    let profile = |index| {
        format!(
            "[profile account-{index}]\nsso_session = acme\nsso_account_id = {index:012}\nsso_role_name = Admin\nregion = eu-west-1\n\n"
        )
    };
    let profiles: String = (0..20_000).map(profile).collect();
    sandbox.write_config(format!("{profiles}[profile last]\n{}", sandbox.aws.user("alice").ini()));
    assert_eq!(sandbox.caller_of(&capped(sandbox.get("--profile last"))).arn, user("alice"));
    capped(sandbox.get("--profile acount-7")).fails(CONFIGURATION).mentions(&["account-7"]);
}

#[test]
fn a_kubeconfig_that_is_huge_deep_or_an_alias_bomb_is_refused() {
    let sandbox = sandbox();
    let aliases: String = (1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let long_text = format!("a: &a {}\nb: [{}]\n", "x".repeat(1 << 20), "*a,".repeat(100_000));
    let refuses = |fact| {
        capped(sandbox.eks_token("kubeconfig convert")).fails(CONFIGURATION).mentions(&[fact]);
    };
    for (text, fact) in [
        (format!("a0: &a0 x\n{aliases}"), "aliases expanded"),
        (long_text, "aliases expanded"),
        ("- ".repeat(1 << 20), "line 1"),
        ("{a: ".repeat(1 << 20), "line 1"),
        ("a:\n".to_owned() + &"- 1\n".repeat(2_000_000), "values"),
        (format!("a: [{}]", "1,".repeat(4_000_000)), "values"),
    ] {
        sandbox.write(".kube/config", text);
        refuses(fact);
    }
    make_huge(&sandbox.path(".kube/config"));
    refuses("64 MiB");
}
