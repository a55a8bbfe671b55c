//! The main screens, word for word, so that a reviewer sees what a person will.
//! After a change of words, run these with `SNAPSHOTS=overwrite`, and read the diff.

use harness::time::{HOUR, MINUTE};
use harness::{ACCOUNT, Fault, SSO_REGION, START_URL, Sandbox, Service, sso_config};
use snapbox::{Data, assert_data_eq};

use crate::identity_center::signed_in;
use crate::mfa::{SERIAL, guarded};
use crate::support::*;

#[derive(Default)]
struct Transcript(String);

impl Transcript {
    fn note(&mut self, text: &str) -> &mut Self {
        self.0 += &format!("# {text}\n");
        self
    }

    fn run(&mut self, sandbox: &Sandbox, arguments: &str) -> &mut Self {
        // Without an override, no port number gets into a message.
        sandbox.use_real_host_names();
        let output = sandbox.eks_token(arguments).in_shell(r#""$@" 2>&1"#).run();
        let text = output.stdout.replace(&sandbox.home().display().to_string(), "~");
        let text = sandbox.with_folder_names(&text);
        // A backup's name has a digest of the file's path.
        let text = sandbox.backups().iter().fold(text, |text, path| {
            text.replace(&*path.file_name().unwrap().to_string_lossy(), "config-1234abcd.bak")
        });
        let mut pieces = text.split("****");
        // The end of a key's id is random.
        let first = pieces.next().unwrap_or_default().to_owned();
        let text = pieces.fold(first, |text, piece| text + "****ABCD" + &piece[4..]);
        let exit =
            output.code.filter(|&code| code != 0).map(|code| format!("(exit code {code})\n"));
        self.0 += &format!("$ eks-token {arguments}\n{text}{}\n", exit.unwrap_or_default());
        self
    }

    #[track_caller]
    fn is(&self, name: &str) {
        let file = format!("{}/tests/cli/screens/{name}.txt", env!("CARGO_MANIFEST_DIR"));
        assert_data_eq!(&self.0, Data::read_from(file.as_ref(), None).raw());
    }
}

#[test]
fn help() {
    let sandbox = sandbox();
    let help = sandbox.run("--help").stdout;
    assert!(help.lines().count() <= 24 && help.lines().all(|line| line.len() <= 80), "{help}");
    Transcript::default()
        .run(&sandbox, "--help")
        .run(&sandbox, "get -h")
        .run(&sandbox, "login -h")
        .is("help");
}

#[test]
fn a_day() {
    let sandbox = signed_in(HOUR);
    sandbox.aws.assign(ACCOUNT, "Shop", &["Admin"]);
    sandbox.aws.add_cluster(harness::Cluster::new("prod", "eu-west-1"));
    let mut day = Transcript::default();
    day.run(&sandbox, "status")
        .run(&sandbox, &format!("setup {START_URL} --sso-region {SSO_REGION} --region eu-west-1"));
    for command in ["status", "login --if-needed", "whoami", "kubeconfig sync", "logout", "status"]
    {
        day.run(&sandbox, command);
    }
    day.is("day");
}

#[test]
fn a_team() {
    let sandbox = signed_in(HOUR);
    sandbox.aws.assign(ACCOUNT, "Shop", &["Admin", "View"]);
    sandbox.aws.add_cluster(harness::Cluster::new("prod", "eu-west-1"));
    let file = format!("start-url: {START_URL}\nregion: eu-west-1\naccount: [Shop, Pay]\n");
    let mut team = Transcript::default();
    sandbox.write("acme.yaml", file.clone() + "write-profile: true");
    team.note("A slip in the file").run(&sandbox, "setup --from ~/acme.yaml");
    sandbox.write("acme.yaml", file + "write-profiles: true");
    team.run(&sandbox, "setup --from ~/acme.yaml").run(&sandbox, "setup --print");
    sandbox.aws.assign(ACCOUNT, "Shop", &["View"]);
    team.note("A role has been taken away");
    for command in ["setup", "setup --prune", "setup --remove", "setup -h"] {
        team.run(&sandbox, command);
    }
    team.is("team");
}

#[test]
fn failures() {
    const GET: &str = "get --cluster-name prod";
    let mut all = Transcript::default();
    all.note("A new machine").run(&sandbox(), GET).run(&sandbox(), "get");

    let laptop = signed_in(-HOUR);
    laptop.write_config(sso_config("work"));
    all.note("A mistyped profile").run(&laptop, &format!("{GET} --profile wrok"));
    laptop.aws.fail_next(4, Service::SsoOidc, Fault::Unavailable);
    all.note("AWS is failing").run(&laptop, &format!("{GET} --profile work"));
    laptop.aws.revoke_sso_logins();
    all.note("The sign-in has ended").run(&laptop, &format!("{GET} --profile work"));

    let mfa = guarded("");
    all.note("A role that wants MFA").run(&mfa, GET).run(&mfa, &format!("{GET} --mfa-code 123456"));
    all.run(&mfa, &format!("{GET} --mfa-serial {SERIAL} --mfa-session 3d"));

    let keys = alice();
    all.note("A role that does not exist").run(&keys, &format!("{GET} {AS_ADMIN}-typo"));
    keys.export_keys(&keys.aws.session(ADMIN, "alice", -MINUTE));
    all.note("Exported keys that have expired").run(&keys, "whoami");
    keys.aws.revoke_sessions();
    all.note("Exported keys that were deleted").run(&keys, "whoami");
    all.is("failures");
}

#[test]
fn no_snapshot_names_a_folder_of_one_system() {
    for folder in ["screens", "doctor/screens"] {
        for entry in
            std::fs::read_dir(format!("{}/tests/cli/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap()
        {
            let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
            for name in ["/.cache", "/.local/", "/.config/", "/Library/", "/tmp/"] {
                assert!(!text.contains(name), "{name} is in:\n{text}");
            }
        }
    }
}
