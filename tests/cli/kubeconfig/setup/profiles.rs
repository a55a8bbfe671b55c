//! `setup --write-profiles`.

use harness::{sso_config, sso_principal};

use super::*;

const MINE: &str = "\u{feff}# Caf\u{e9}\r\n[default]\r\nregion = us-west-2\r\n\r\n# The end";

fn with_profiles(sandbox: &Sandbox, options: &str) -> Output {
    setup(sandbox, &format!("{IN_USE} --write-profiles {options}"))
}

fn headers(sandbox: &Sandbox) -> Vec<String> {
    let text = sandbox.read(AWS_CONFIG);
    text.lines().filter(|line| line.starts_with('[')).map(String::from).collect()
}

#[test]
fn profiles_and_contexts_share_the_one_sign_in() {
    let sandbox = company();
    sandbox.write_config(MINE);

    with_profiles(&sandbox, "").succeeds().prints(&["Added 3 profiles"]);

    let written = sandbox.read(AWS_CONFIG);
    assert!(written.starts_with(MINE) && !written.replace("\r\n", "").contains('\n'));
    assert_eq!(
        headers(&sandbox)[1..],
        [
            "[sso-session https://acme.awsapps.com/start]",
            "[profile Shop/Admin]",
            "[profile Shop/View]",
            "[profile Data-Lake/Admin]"
        ]
    );
    assert!(sandbox.backups().iter().any(|backup| sandbox.read(backup) == MINE));
    let sign_ins = std::fs::read_dir(sandbox.path(".aws/sso/cache")).unwrap().flatten();
    assert_eq!(Vec::from_iter(sign_ins.map(|it| it.path())), [sandbox.sso_login_file(START_URL)]);
    let by_profile = sandbox.run("get --cluster-name main --profile Shop/View");
    assert_eq!(sandbox.who(&by_profile, "main").principal, sso_principal(SHOP, "View"));
    assert_eq!(Config::read(&sandbox).who(&sandbox, "Shop/web@View", "web").origin, "alice");

    let kubeconfig = sandbox.read(CONFIG);
    sandbox.run("setup").succeeds();
    assert_eq!((sandbox.read(AWS_CONFIG), sandbox.read(CONFIG)), (written, kubeconfig));
}

#[test]
fn a_session_that_exists_is_used_and_never_removed() {
    let sandbox = company();
    sandbox.write_config(sso_config("work"));
    sandbox.write_sso_login("acme", &sandbox.aws.sso_login("alice", 3600));
    with_profiles(&sandbox, "").succeeds();
    assert_eq!(sandbox.read(AWS_CONFIG).matches("[sso-session").count(), 1);

    sandbox.run("setup --remove").succeeds();
    assert_eq!(sandbox.read(AWS_CONFIG), sso_config("work"));
}

#[test]
fn a_profile_that_a_person_wrote_or_changed_is_never_touched() {
    let sandbox = company();
    sandbox.use_real_host_names();
    sandbox.write_config("[profile Shop/View]\nregion = us-west-2\n");
    sandbox.write_credentials(format!("[Data-Lake/Admin]\n{}", sandbox.aws.user("bob").ini()));
    with_profiles(&sandbox, "").succeeds().prints(&["Left 2 profiles"]);
    let changed = sandbox.read(AWS_CONFIG) + "output = json\n";
    sandbox.write_config(&changed);
    sandbox.aws.assign(SHOP, "Shop", &["View"]);

    for command in ["setup --prune", "setup --remove"] {
        sandbox.run(command).succeeds();
        assert_eq!(sandbox.read(AWS_CONFIG), changed);
    }
}

#[test]
fn prune_removes_the_profiles_of_lost_roles() {
    let sandbox = company();
    sandbox.use_real_host_names();
    with_profiles(&sandbox, "").succeeds();
    sandbox.aws.assign(SHOP, "Shop", &["View"]);

    sandbox.run("setup").succeeds();
    sandbox.run("setup --prune --dry-run").succeeds().prints(&["-[profile Shop/Admin]"]);
    assert_eq!(headers(&sandbox).len(), 4);

    sandbox.run("setup --prune").succeeds();
    assert_eq!(headers(&sandbox)[1..], ["[profile Shop/View]", "[profile Data-Lake/Admin]"]);
}

#[test]
fn an_accounts_name_cannot_add_a_line_or_a_section() {
    let sandbox = company();
    sandbox.aws.assign(DATA, "x]\n[default]\r\ncredential_process = y #", &["Admin"]);
    with_profiles(&sandbox, "").succeeds();
    assert_eq!(headers(&sandbox)[3..], ["[profile x-default-credential_process-y/Admin]"]);
}

#[test]
fn a_dry_run_shows_the_profiles_and_no_other_line_of_the_file() {
    let sandbox = company();
    let mine = format!("[default]\n{}", sandbox.aws.user("bob").ini());
    sandbox.write_config(&mine);

    let output = with_profiles(&sandbox, "--dry-run");

    output.succeeds().prints(&["+[profile Shop/View]"]);
    assert!(!output.stdout.contains("aws_secret"), "{output}");
    assert_eq!(sandbox.read(AWS_CONFIG), mine);
    assert!(sandbox.sso_login_file(START_URL).exists());
}

#[cfg(unix)]
#[test]
fn the_file_is_edited_through_a_symlink_and_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = company();
    let real = sandbox.write("dotfiles/aws", MINE);
    harness::set_mode(&real, 0o640);
    symlink(&real, sandbox.path(AWS_CONFIG)).unwrap();

    with_profiles(&sandbox, "").succeeds();

    assert!(sandbox.path(AWS_CONFIG).is_symlink() && sandbox.read(&real).contains("Shop/View"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_file_that_stays_locked_is_left_and_the_contexts_are_kept() {
    let sandbox = company();
    sandbox.hurry();
    sandbox.write_config(MINE);
    sandbox.write(".aws/config.lock", "");

    with_profiles(&sandbox, "").exits(1).mentions(&["config.lock"]);

    assert_eq!(sandbox.read(AWS_CONFIG), MINE);
    assert_eq!(Config::read(&sandbox).who(&sandbox, "Shop/web@View", "web").origin, "alice");
}

#[test]
fn runs_at_once_write_each_section_once() {
    let sandbox = company();
    let line = setup_line(&format!("--region {REGION} --write-profiles"));
    for output in stampede((0..3).map(|_| sandbox.eks_token(&line))) {
        output.succeeds();
    }
    assert_eq!(headers(&sandbox).len(), 4);
    assert_eq!(Config::read(&sandbox).who(&sandbox, "Shop/main@View", "main").origin, "alice");
}

// Only Linux enforces the memory cap.
#[cfg(target_os = "linux")]
#[test]
fn a_config_file_of_millions_of_lines_takes_memory_in_proportion() {
    let sandbox = company();
    let mine = "\n".repeat(4 << 20);
    sandbox.write_config(&mine);
    for options in ["--dry-run", ""] {
        let line = setup_line(&format!("--region {REGION} --write-profiles {options}"));
        let capped = sandbox.eks_token(&line).in_shell(r#"ulimit -d 150000; exec "$@""#);
        capped.run().succeeds();
    }
    assert!(sandbox.read(AWS_CONFIG).starts_with(&mine) && headers(&sandbox).len() == 4);
}
