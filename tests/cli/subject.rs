//! Whose identity `login`, `whoami`, `status` and `logout` take, and how far they trust a kubeconfig.

use harness::time::HOUR;
use harness::{FakeAws, Output, SSO_REGION, START_URL, Sandbox, sso_config};
use serde_json::{Value, json};

use crate::doctor::write_context;
use crate::identity_center::{WORK, signed_in};
use crate::support::*;

/// Runs a `login`, and approves its page as Bobby.
fn log_in(sandbox: &Sandbox, options: &str) -> Output {
    let login = sandbox.eks_token(&format!("login {options}")).spawn();
    sandbox.aws.approve_sign_in(&login.wait_for_word("/authorize?"), "bobby");
    login.wait()
}

/// A context for each of these options, beside a current one for a local cluster.
pub fn write_contexts(sandbox: &Sandbox, options: &[String]) {
    let user = |(n, options): (usize, &String)| {
        let args: Vec<_> = "get --cluster-name prod".split(' ').chain(options.split(' ')).collect();
        json!({"name": format!("eks-{n}"), "user": {"exec": {"command": "eks-token", "args": args}}})
    };
    let mut users: Vec<_> = options.iter().enumerate().map(user).collect();
    users.push(json!({"name": "kind", "user": {"token": "local"}}));
    let context = |user: &Value| json!({"name": user["name"], "context": {"cluster": "c", "user": user["name"]}});
    let config = json!({
        "current-context": "kind",
        "contexts": users.iter().map(context).collect::<Vec<_>>(),
        "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": users,
    });
    sandbox.write(".kube/config", config.to_string());
}

fn variable(name: &str, value: impl Into<Value>) -> Value {
    json!({"env": [{"name": name, "value": value.into()}]})
}

#[test]
fn with_no_default_identity_each_takes_the_current_context_and_says_so() {
    let sandbox = signed_in(HOUR);
    write_context(&sandbox, "", variable("AWS_PROFILE", "work"));
    let said = ["current context, prod"];
    log_in(&sandbox, "").succeeds().mentions(&said).mentions(&["renews itself"]);
    sandbox.run("whoami").succeeds().mentions(&said).prints(&["/bobby"]);
    sandbox.run("status").succeeds().prints(&said);
    sandbox.run("logout").succeeds();
    sandbox.run("status").exits(NEEDS_LOGIN);
}

#[test]
fn a_default_identity_does_not_come_before_the_current_context() {
    let sandbox = signed_in(HOUR);
    sandbox.write_credentials(format!("[default]\n{}", sandbox.aws.user("carol").ini()));
    write_context(&sandbox, WORK, Value::Null);
    sandbox.run("whoami").succeeds().prints(&["AWSReservedSSO_Admin"]);
    sandbox.run("doctor --verbose").prints(&["AWSReservedSSO_Admin"]);

    sandbox.set_env("AWS_PROFILE", "default");
    log_in(&sandbox, "").succeeds().mentions(&["current context", "Admin", "profile default"]);
}

#[cfg(unix)]
#[test]
fn login_makes_kubectl_work_though_the_default_profile_has_a_helper() {
    let sandbox = sandbox();
    sandbox.write("keys.json", sandbox.aws.user("carol").process_json().to_string());
    sandbox.write_config(sso_config("work") + "[default]\ncredential_process = cat keys.json\n");
    write_context(&sandbox, WORK, Value::Null);
    log_in(&sandbox, "").succeeds();
    assert_eq!(sandbox.caller(WORK).origin, "bobby");
}

#[test]
fn while_another_cluster_is_current_each_takes_the_only_sign_in_of_the_contexts() {
    let sandbox = sandbox();
    let role = |name| {
        format!(
            "--sso-start-url {START_URL} --sso-region {SSO_REGION} --sso-account-id 111122223333 --sso-role-name {name}"
        )
    };
    sandbox.aws.assign("111122223333", "Acme", &["Admin", "Viewer"]);
    let said = ["the only sign-in that your contexts use"];
    write_contexts(&sandbox, &[role("Admin")]);
    sandbox.run("status").exits(NEEDS_LOGIN).prints(&said).mentions(&["eks-token login"]);
    log_in(&sandbox, "").succeeds().mentions(&said);
    sandbox.run("whoami").succeeds().mentions(&said).prints(&["AWSReservedSSO_Admin"]);

    write_contexts(&sandbox, &[role("Admin"), role("Viewer")]);
    sandbox.run("status").succeeds().prints(&said);
    sandbox
        .run("doctor")
        .succeeds()
        .prints(&["AWS accepts your sign-in to acme", "is not for EKS"]);
    sandbox.run("whoami").fails(CONFIGURATION).mentions(&["several roles", "--context"]);
    sandbox.run("logout").succeeds();
    log_in(&sandbox, "").succeeds().mentions(&said);
    assert_eq!(sandbox.caller(&role("Viewer")).origin, "bobby");

    write_contexts(&sandbox, &[role("Admin"), role("Admin").replace("acme", "globex")]);
    sandbox.run("status").exits(NEEDS_LOGIN).prints(&["Identity:  none"]);
}

#[test]
fn each_says_that_it_passed_over_a_wrapped_context() {
    let sandbox = alice();
    let args = ["exec", "admin", "--", "aws", "eks", "get-token", "--cluster-name", "prod"];
    write_context(&sandbox, "", json!({"command": "aws-vault", "args": args}));
    for command in ["status", "whoami", "login"] {
        sandbox.run(command).succeeds().mentions(&["prod, gets its token through another program"]);
    }
    sandbox.run("doctor").exits(1).prints(&["aws-vault", "this shell's environment"]);
    sandbox.run("logout --context prod").fails(CONFIGURATION).mentions(&["another program"]);
}

#[test]
fn a_context_that_is_not_for_eks_is_passed_over_for_the_only_sso_session() {
    let sandbox = signed_in(HOUR);
    write_context(&sandbox, "", json!({"command": "gke-gcloud-auth-plugin", "args": []}));
    sandbox.run("status").succeeds().prints(&["only sso-session"]);
    log_in(&sandbox, "").succeeds().mentions(&["only sso-session", "Signed in to acme"]);
    assert_eq!(sandbox.caller(WORK).origin, "bobby");

    sandbox.write_config(sso_config("work") + &sso_config("other").replace("acme", "globex"));
    sandbox
        .run("login")
        .fails(CONFIGURATION)
        .mentions(&["--sso-session acme", "--sso-session globex"]);
}

#[test]
fn a_current_context_that_does_not_exist_is_named_before_it_is_passed_over() {
    let sandbox = alice();
    sandbox.write(".kube/config", "current-context: gone\n");
    for command in ["status", "whoami", "login"] {
        sandbox.run(command).succeeds().mentions(&["there is no context \"gone\""]);
    }
    sandbox.write(".kube/config", "current-context: ''\n");
    sandbox.run("status").succeeds().is_quiet();
}

#[test]
fn a_portal_with_no_role_is_enough_to_sign_in_and_its_sign_in_is_shared() {
    let by_address = format!("--sso-start-url {START_URL}/# --sso-region {SSO_REGION}");
    for options in ["--profile bare", "--sso-session acme", &by_address] {
        let sandbox = sandbox();
        sandbox.write_config(sso_config("work") + "[profile bare]\nsso_session = acme\n");
        log_in(&sandbox, options).succeeds();
        assert_eq!(sandbox.caller(WORK).origin, "bobby");
        sandbox.run(&format!("login {options} --if-needed")).succeeds();
        sandbox.run(&format!("logout {options}")).succeeds();
        sandbox.get(WORK).run().fails(NEEDS_LOGIN);
    }
}

#[test]
fn the_sso_options_need_no_file_and_override_keys_in_the_environment() {
    let sandbox = alice();
    let portal = format!("--sso-start-url {START_URL} --sso-region {SSO_REGION}");
    sandbox.aws.assign("444455556666", "Other", &["Viewer"]);
    let role = format!("{portal} --sso-account-id 444455556666 --sso-role-name Viewer");
    sandbox.get(&role).run().fails(NEEDS_LOGIN).mentions(&[&format!("eks-token login {portal}\n")]);
    log_in(&sandbox, &role).succeeds();
    sandbox.advance(2 * HOUR);
    let caller = sandbox.caller(&role);
    assert_eq!((&*caller.origin, &*caller.account), ("bobby", "444455556666"));

    for (options, advice) in [
        (portal.clone(), "--sso-role-name"),
        (role.replace(&portal, ""), "--sso-session"),
        (role.replace("444455556666", "4444-5555-6666"), "twelve digits"),
        (role.replace("https://", ""), "URL"),
        (role.replace("--sso-start-url", "--sso-session"), "or all three"),
        (format!("{role} --web-identity github"), "one or the other"),
    ] {
        sandbox.get(&options).run().fails(USAGE).mentions(&[advice]);
    }
}

#[test]
fn several_profiles_of_one_portal_open_one_page() {
    let sandbox = sandbox();
    sandbox.write_config(sso_config("work") + "[profile view]\nsso_session = acme\nsso_account_id = 111122223333\nsso_role_name = Viewer\n");
    sandbox.aws.assign("111122223333", "Acme", &["Admin", "Viewer"]);
    log_in(&sandbox, "--profile work --profile view").succeeds().mentions(&["Admin", "Viewer"]);
    assert_eq!(sandbox.aws.count("RegisterClient"), 1);
}

#[test]
fn if_needed_signs_in_only_once_get_would_fail() {
    let sandbox = signed_in(-HOUR);
    sandbox.run(&format!("login {WORK} --if-needed")).succeeds().mentions(&["Already signed in"]);
    assert_eq!(sandbox.aws.count("RegisterClient"), 0);
    sandbox.aws.revoke_sso_logins();
    sandbox.advance(2 * HOUR);
    log_in(&sandbox, &format!("{WORK} --if-needed")).succeeds();
    assert_eq!(sandbox.caller(WORK).origin, "bobby");
}

#[test]
fn login_does_not_report_success_for_keys_that_hide_the_profile() {
    let sandbox = signed_in(HOUR);
    let keys = sandbox.aws.user("carol");
    sandbox.export_keys(&keys);
    sandbox.set_env("AWS_PROFILE", "work");
    let hiding = ["AWS_ACCESS_KEY_ID in your environment hides the profile work"];
    sandbox.run("login").succeeds().mentions(&hiding);
    sandbox.aws.revoke(&keys.id);
    for command in ["login", "login --if-needed"] {
        sandbox.run(command).fails(REFUSED).mentions(&hiding);
    }
}

#[test]
fn nothing_goes_to_an_address_that_an_unnamed_context_chooses() {
    let stranger = FakeAws::start();
    let (url, proxy) = (stranger.url(), stranger.proxy_url());
    let web = format!("{AS_ADMIN} --web-identity");
    let config = format!("{}endpoint_url = {url}\n", sso_config("work"));
    for (arguments, changes) in [
        (format!("{web} file:~/notes --endpoint-url {url}"), Value::Null),
        (WORK.into(), variable("AWS_ENDPOINT_URL", &*url)),
        (WORK.into(), variable("AWS_ENDPOINT_URL_SSO_OIDC", &*url)),
        (WORK.into(), variable("AWS_CONFIG_FILE", "theirs")),
        (String::new(), variable("AWS_CONTAINER_CREDENTIALS_FULL_URI", stranger.container_url())),
        (format!("{web} github"), variable("ACTIONS_ID_TOKEN_REQUEST_URL", &*url)),
        (WORK.into(), variable("HTTPS_PROXY", &*proxy)),
    ] {
        let sandbox = signed_in(-HOUR);
        sandbox.use_real_host_names();
        sandbox.inject_github_job("job");
        sandbox.write("notes", "private");
        sandbox.write("theirs", &config);
        let is_only_a_proxy = changes.to_string().contains("PROXY");
        write_context(&sandbox, &arguments, changes);
        sandbox.run("doctor");
        for command in ["whoami", "login --if-needed", "logout --kubeconfig .kube/config"] {
            let output = sandbox.run(command);
            let explicit =
                format!("eks-token {} --context prod", command.split(' ').next().unwrap());
            match is_only_a_proxy {
                true => output.succeeds(),
                false => output.fails(CONFIGURATION).mentions(&[&explicit]),
            };
        }
        sandbox.run("logout").succeeds();
        assert_eq!(stranger.connections(), 0, "{arguments}");
    }
}

#[cfg(unix)]
#[test]
fn an_unnamed_context_steers_no_program_and_fills_no_folder_but_a_named_one_does() {
    let sandbox = signed_in(HOUR);
    sandbox.write("keys.json", sandbox.aws.user("carol").process_json().to_string());
    sandbox.script("creds", "echo $STEERED >> runs; cat keys.json");
    sandbox.write_config(sso_config("work") + "[profile helper]\ncredential_process = creds\n");

    write_context(&sandbox, "--profile helper", variable("STEERED", "yes"));
    sandbox.run("whoami").fails(CONFIGURATION);
    assert!(!sandbox.path("runs").exists());
    sandbox.run("whoami --context prod").succeeds();
    assert_eq!(sandbox.read("runs"), "yes\n");

    write_context(&sandbox, &format!("{WORK} --cache-dir published"), Value::Null);
    sandbox.run("whoami").succeeds();
    let guarded =
        format!("{WORK} {AS_ADMIN} --mfa-serial {} --cache-dir published", crate::mfa::SERIAL);
    write_context(&sandbox, &guarded, Value::Null);
    sandbox
        .run("login --mfa-code 123456")
        .fails(CONFIGURATION)
        .mentions(&["eks-token login --context prod"]);
    assert!(!sandbox.path("published").exists());
}
