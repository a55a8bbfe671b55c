//! Every command that `doctor` prints works when it is pasted: afterwards, kubectl does too.

use std::os::unix::fs::symlink;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use harness::net::Authority;
use harness::time::HOUR;
use harness::{AccessEntry, Command, Role, Sandbox, Terminal, set_mode, sso_config};
use serde_json::{Value, json};

use crate::support::{Cluster, REGION, V1BETA1, exec_entry, kubectl, sandbox};

const ALICE: &str = "arn:aws:iam::111122223333:user/alice";
const DEVICE: &str = "arn:aws:iam::111122223333:mfa/alice";
const OLD_SERVER: &str = "https://0123.gr7.eu-west-1.eks.amazonaws.com";
/// Not the current context, nor in the usual file, and in need of quotes: a fix must carry all that.
const CONTEXT: &str = "Robin's prod";
const FILE: &str = "team config";

/// A person's machine, with a context that works until a test breaks it.
struct Laptop<'a> {
    sandbox: Sandbox,
    cluster: &'a Cluster,
    config: Value,
}

impl<'a> Laptop<'a> {
    fn new(account: &Sandbox, cluster: &'a Cluster) -> Self {
        let sandbox = Sandbox::with_aws(account.binary(), account.aws.clone());
        symlink(account.bin_dir().join("kubectl"), sandbox.bin_dir().join("kubectl")).unwrap();
        sandbox.write_credentials(format!("[dev]\n{}", sandbox.aws.user("alice").ini()));
        let description = cluster.description();
        let arn = sandbox.aws.add_cluster(description.clone());
        let get = format!("get --cluster-name prod --region {REGION} --profile dev");
        let mut config = cluster.kubeconfig(json!({"exec": exec_entry(V1BETA1, &get)}));
        config["current-context"] = "".into();
        config["contexts"][0] =
            json!({"name": CONTEXT, "context": {"cluster": arn, "user": "prod"}});
        config["clusters"][0]["name"] = arn.into();
        config["clusters"][0]["cluster"]["server"] = description.endpoint.into();
        config["clusters"][0]["cluster"]["proxy-url"] = cluster.open_tunnel().into();
        Self { sandbox, cluster, config }
    }

    fn exec(&mut self) -> &mut Value {
        &mut self.config["users"][0]["user"]["exec"]
    }

    fn entry(&mut self) -> &mut Value {
        &mut self.config["clusters"][0]["cluster"]
    }

    fn use_options(&mut self, options: &str) {
        *self.exec() =
            exec_entry(V1BETA1, &format!("get --cluster-name prod --region {REGION} {options}"));
    }

    fn rename_cluster(&mut self) {
        self.config["clusters"][0]["name"] = "prod".into();
        self.config["contexts"][0]["context"]["cluster"] = "prod".into();
    }

    fn kubectl(&self, arguments: &str) -> Command<'_> {
        kubectl(&self.sandbox, arguments).args(["--kubeconfig", FILE, "--context", CONTEXT])
    }

    fn doctor(&self) -> Command<'_> {
        self.sandbox.eks_token("doctor").args(["--kubeconfig", FILE, "--context", CONTEXT])
    }

    /// Checks that kubectl fails, and gives the one command that doctor prints, ready to run.
    #[track_caller]
    fn fix_for(&self, failing: &str, words: &str) -> Command<'_> {
        self.sandbox.write(FILE, self.config.to_string());
        assert_ne!(self.kubectl(failing).run().code, Some(0), "nothing is broken");
        self.printed_fix(words)
    }

    #[track_caller]
    fn printed_fix(&self, words: &str) -> Command<'_> {
        let report = self.doctor().run();
        let commands: Vec<_> =
            report.stdout.lines().filter_map(|it| it.strip_prefix("    ")).collect();
        assert!(commands.len() == 1 && commands[0].contains(words), "{report}");
        assert!(report.stdout.lines().count() <= 12, "{report}");
        self.sandbox.command("/bin/sh").args(["-c", commands[0]])
    }

    #[track_caller]
    fn assert_works(&self) {
        self.kubectl("get pods").run().succeeds();
        self.doctor().run().succeeds();
    }

    #[track_caller]
    fn assert_is_mended_by(&self, words: &str) {
        self.fix_for("get pods", words).run().succeeds();
        self.assert_works();
    }
}

fn account() -> (Sandbox, Cluster) {
    let account = sandbox();
    let cluster = Cluster::start(&account, "prod");
    cluster.add_admin(ALICE);
    (account, cluster)
}

#[test]
fn a_command_that_kubectl_cannot_run() {
    let (account, cluster) = account();
    let laptop = || Laptop::new(&account, &cluster);
    for command in [
        "~/bin/eks-token",
        "$HOME/eks-token",
        "/gone/eks-token",
        "./eks-token",
        r"C:\bin\eks-token.exe",
    ] {
        let mut laptop = laptop();
        laptop.exec()["command"] = command.into();
        laptop.assert_is_mended_by("convert");
    }

    let not_on_path = laptop();
    std::fs::remove_file(not_on_path.sandbox.bin_dir().join("eks-token")).unwrap();
    not_on_path.assert_is_mended_by("convert");

    let mut no_cli = laptop();
    *no_cli.exec() = exec_entry(V1BETA1, "eks get-token --cluster-name prod --profile dev");
    no_cli.exec()["command"] = "/gone/aws".into();
    no_cli.assert_is_mended_by("convert");

    let mut too_old = laptop();
    too_old.exec()["apiVersion"] = "client.authentication.k8s.io/v1alpha1".into();
    too_old.assert_is_mended_by("convert");

    let mut just_downloaded = laptop();
    let download = just_downloaded.sandbox.path("eks-token");
    just_downloaded.sandbox.command("cp").args([account.binary(), &download]).run().succeeds();
    set_mode(&download, 0o644);
    just_downloaded.exec()["command"] = download.to_str().into();
    just_downloaded.assert_is_mended_by("chmod");
}

#[test]
fn a_cluster_that_has_changed() {
    let (account, cluster) = account();
    let other_ca = Value::from(BASE64_STANDARD.encode(Authority::generate().pem()));
    for (is_named_by_arn, field, value, words) in [
        (true, "server", OLD_SERVER.into(), "sync"),
        (false, "server", OLD_SERVER.into(), "--profile dev"),
        (true, "certificate-authority-data", other_ca.clone(), "sync"),
        (false, "certificate-authority-data", other_ca, "sync"),
        (true, "certificate-authority-data", "not base64".into(), "sync"),
    ] {
        let mut laptop = Laptop::new(&account, &cluster);
        laptop.entry()[field] = value;
        if !is_named_by_arn {
            laptop.rename_cluster();
        }
        laptop.assert_is_mended_by(words);
    }

    for (is_named_by_arn, words) in [(true, "--prune"), (false, "delete-context")] {
        let mut laptop = Laptop::new(&account, &cluster);
        laptop.sandbox.use_real_host_names();
        laptop.entry()["server"] = OLD_SERVER.into();
        if !is_named_by_arn {
            laptop.rename_cluster();
        }
        account.aws.delete_cluster(&laptop.cluster.description().arn());
        laptop.fix_for("get pods", words).run().succeeds();
        assert!(!laptop.sandbox.read(FILE).contains("Robin"));
    }
}

#[test]
fn a_sign_in_or_an_mfa_code_that_is_due() {
    let (account, cluster) = account();
    cluster.add_admin("arn:aws:iam::111122223333:role/AWSReservedSSO_Admin_0123456789abcdef");
    for is_profile_a_variable in [false, true] {
        let mut laptop = Laptop::new(&account, &cluster);
        laptop.sandbox.write_config(sso_config("work"));
        laptop.sandbox.write_sso_login("acme", &account.aws.sso_login("alice", -HOUR));
        account.aws.revoke_sso_logins();
        laptop.use_options(if is_profile_a_variable { "" } else { "--profile work" });
        laptop.exec()["env"] = json!([{"name": "AWS_PROFILE", "value": "work"}]);
        let login = laptop.fix_for("get pods", "login").env("DISPLAY", ":0").spawn();
        account.aws.approve_sign_in(&login.wait_for_word("/authorize?"), "alice");
        login.wait().succeeds();
        laptop.assert_works();
    }

    let role = account.aws.add_role(Role::named("admin").needs_mfa());
    cluster.add_admin(&role);
    let mut laptop = Laptop::new(&account, &cluster);
    laptop.use_options(&format!("--profile dev --role-arn {role} --mfa-serial {DEVICE}"));
    let terminal = Terminal::open();
    let login = laptop.fix_for("get pods", "login").on(&terminal).spawn();
    terminal.wait_for("MFA");
    terminal.press(&format!("{}\n", account.aws.mfa_code(DEVICE)));
    login.wait().succeeds();
    laptop.assert_works();
}

#[test]
fn a_lock_a_namespace_and_a_wrapper() {
    let (account, cluster) = account();
    let locked = Laptop::new(&account, &cluster);
    let lock = locked.sandbox.write(format!("{FILE}.lock"), "");
    let lock = std::fs::File::options().write(true).open(lock).unwrap();
    lock.set_modified(std::time::UNIX_EPOCH).unwrap();
    locked.fix_for("config set-context other", "rm").run().succeeds();
    locked.kubectl("config set-context other").run().succeeds();

    let mut wrapped = Laptop::new(&account, &cluster);
    *wrapped.exec() = exec_entry(
        V1BETA1,
        &format!("AWS_PROFILE=dev aws eks get-token --cluster-name prod --region {REGION}"),
    );
    wrapped.exec()["command"] = "env".into();
    wrapped.sandbox.write(FILE, wrapped.config.to_string());
    let at_its_own_address =
        harness::Cluster { endpoint: cluster.server(), ..cluster.description() };
    account.aws.add_cluster(at_its_own_address.clone());
    wrapped.printed_fix("doctor").run().succeeds().prints(&["alice"]);

    // An entry that chooses its own config file, and so its own program, is not followed unasked.
    let mut redirected = Laptop::new(&account, &cluster);
    let sandbox = &redirected.sandbox;
    let keys = sandbox.write("keys.json", account.aws.user("alice").process_json().to_string());
    let config = format!("[profile team]\ncredential_process = cat {}\n", keys.display());
    let config = sandbox.write("team aws config", config);
    redirected.use_options("--profile team");
    redirected.exec()["env"] = json!([{"name": "AWS_CONFIG_FILE", "value": config}]);
    redirected.sandbox.write(FILE, redirected.config.to_string());
    account.aws.add_cluster(at_its_own_address);
    redirected.printed_fix("doctor").run().succeeds().prints(&["alice"]);

    cluster.map(ALICE, "alice", &[]);
    cluster.admin("create namespace shop");
    cluster.admin("create role pods --verb list --resource pods --namespace shop");
    cluster.admin("create rolebinding pods --role pods --user alice --namespace shop");
    let elsewhere = Laptop::new(&account, &cluster);
    let policies = vec![(
        "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy".into(),
        vec!["shop".into()],
    )];
    let access_entries =
        vec![AccessEntry { principal: ALICE.into(), policies, ..AccessEntry::default() }];
    account.aws.add_cluster(harness::Cluster { access_entries, ..cluster.description() });
    elsewhere.assert_is_mended_by("set-context");
}
