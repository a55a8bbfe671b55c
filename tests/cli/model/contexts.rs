//! Random histories in which `[sso-session]` sections for one portal are added, renamed and removed,
//! and a second person signs in to them. A context never changes who it is, and is never signed out,
//! without a command that names it or its sign-in.

use fastrand::Rng;
use harness::time::{HOUR, MINUTE};
use harness::{ACCOUNT, Cluster, SSO_REGION, START_URL, Sandbox};
use serde_json::Value;

use crate::support::*;

const STEPS: usize = 50;
const PEOPLE: [&str; 2] = ["ana", "ana-admin"];
const SECTIONS: [&str; 3] = ["acme", "admin", "work"];

#[test]
fn a_context_never_changes_who_it_is_without_a_command_that_names_it() {
    super::for_each_seed(|seed| {
        let mut history = History::new(seed);
        (0..STEPS).for_each(|_| history.step());
        assert!(history.tokens > STEPS / 5, "only {} tokens were checked", history.tokens);
    });
}

struct History {
    random: Rng,
    sandbox: Sandbox,
    /// The section that was there before `setup`, and whose sign-in the contexts therefore share.
    shared_section: Option<&'static str>,
    /// `None` while the contexts are signed out.
    person: Option<&'static str>,
    events: Vec<String>,
    tokens: usize,
}

impl History {
    fn new(seed: u64) -> Self {
        let sandbox = sandbox();
        sandbox.aws.assign(ACCOUNT, "dev", &["Developer"]);
        sandbox.aws.add_cluster(Cluster::new("prod", "eu-west-1"));
        sandbox.write(".kube/config", "{}");
        sandbox.write_config("");
        let shared_section = seed.is_multiple_of(3).then_some("work");
        let mut history = Self {
            random: Rng::with_seed(seed),
            sandbox,
            shared_section,
            person: None,
            events: Vec::new(),
            tokens: 0,
        };
        shared_section.into_iter().for_each(|name| history.add_section(name));
        history.sign_in_by(
            &format!("setup {START_URL} --sso-region {SSO_REGION} --region eu-west-1"),
            "ana",
        );
        history.check();
        history
    }

    fn step(&mut self) {
        let [name, other] = [(); 2].map(|()| self.random.choice(SECTIONS).unwrap());
        let person = self.random.choice(PEOPLE).unwrap();
        match self.random.u8(..100) {
            0..20 => self.add_section(name),
            20..32 if !self.has_section(other) => {
                self.rename_section(name, &format!("sso-session {other}"))
            }
            32..38 => self.rename_section(name, "profile unused"),
            38..62 if self.has_section(name) => self.sign_in_with_the_aws_cli(name, person),
            62..68 if self.person.is_some() => self.run("setup"),
            68..74 if self.person.is_some() => self.run("setup --write-profiles"),
            74..80 => {
                self.run("logout");
                self.person = None;
            }
            80..86 => self.sandbox.advance(50 * MINUTE),
            86..100 if self.person.is_none() => {
                self.sign_in_by("login --context dev/prod@Developer", person)
            }
            _ => {}
        }
        self.check();
    }

    fn has_section(&self, name: &str) -> bool {
        self.sandbox.read(".aws/config").contains(&format!("[sso-session {name}]"))
    }

    fn add_section(&mut self, name: &str) {
        if !self.has_section(name) {
            self.events.push(format!("[sso-session {name}] is added"));
            let section = format!(
                "\n[sso-session {name}]\nsso_start_url = {START_URL}\nsso_region = {SSO_REGION}\n"
            );
            self.sandbox.write_config(self.sandbox.read(".aws/config") + &section);
        }
    }

    fn rename_section(&mut self, name: &str, title: &str) {
        self.events.push(format!("[sso-session {name}], if it is there, becomes [{title}]"));
        let config = self.sandbox.read(".aws/config");
        self.sandbox
            .write_config(config.replace(&format!("[sso-session {name}]"), &format!("[{title}]")));
    }

    fn sign_in_with_the_aws_cli(&mut self, section: &'static str, person: &'static str) {
        self.events.push(format!("{person} runs aws sso login --sso-session {section}"));
        self.sandbox.write_sso_login(section, &self.sandbox.aws.sso_login(person, 8 * HOUR));
        if self.shared_section == Some(section) {
            self.person = Some(person);
        }
    }

    fn sign_in_by(&mut self, command: &str, person: &'static str) {
        self.events.push(format!("{person} runs {command}"));
        let process = self.sandbox.eks_token(command).arg("--use-device-code").spawn();
        self.sandbox.aws.approve_sign_in(&process.wait_for_word("user_code="), person);
        process.wait().succeeds();
        self.person = Some(person);
    }

    fn run(&mut self, command: &str) {
        self.events.push(command.into());
        self.sandbox.run(command).succeeds();
    }

    /// Runs the entry that `setup` wrote, and one with only the start URL, as Terraform may have.
    fn check(&mut self) {
        let config: Value = serde_json::from_str(&self.sandbox.read(".kube/config")).unwrap();
        let written = config["users"][0]["user"]["exec"]["args"].as_array().unwrap();
        let written: Vec<_> = written.iter().map(|word| word.as_str().unwrap()).collect();
        let by_address = format!(
            "get --cluster-name prod --sso-start-url {START_URL} --sso-region {SSO_REGION} \
             --sso-account-id {ACCOUNT} --sso-role-name Developer"
        );
        for line in [written.join(" "), by_address] {
            let output = self.sandbox.run(&line);
            let Some(person) = self.person else {
                output.fails(NEEDS_LOGIN);
                continue;
            };
            assert_eq!(self.sandbox.who(&output, "prod").origin, person, "{line}");
            self.tokens += 1;
        }
    }
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The history that failed:\n{}", self.events.join("\n"));
        }
    }
}
