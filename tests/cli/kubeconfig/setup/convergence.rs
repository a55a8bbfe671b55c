//! After any history, `setup --prune` leaves what a new laptop gets, plus the person's own changes.

use std::collections::BTreeMap;

use fastrand::Rng;
use harness::{Fault, Service};

use super::*;

const ACCOUNTS: [&str; 3] = [SHOP, DATA, "100000000003"];
const ACCOUNT_NAMES: [&str; 4] = ["prod", "dev", "R&D (EU)", "old-prod"];
const REGIONS: [&str; 2] = [REGION, "us-east-2"];
const FILES: [&str; 2] = ["a.yaml", "b.yaml"];
const OWN_PROFILES: &str = "# Mine.\n[profile home]\nregion=us-west-2\n";
const STEPS: usize = 24;

/// The entries of a kubeconfig by their kind and name, without `setup`'s records.
type Entries = BTreeMap<(&'static str, String), Value>;

#[derive(Debug)]
enum HandEdit {
    Namespace(String),
    Name(String),
    Option,
}

struct History {
    rng: Rng,
    laptop: Sandbox,
    clusters: BTreeMap<String, Cluster>,
    /// The team's files, in the order in which they were first run.
    sources: Vec<&'static str>,
    /// Each edit, with the name of the edited context's kubeconfig user.
    hand_edits: Vec<(String, HandEdit)>,
    /// The ARN of each cluster that `aws eks update-kubeconfig` was run for.
    of_the_aws_cli: Vec<String>,
    log: Vec<String>,
}

impl History {
    fn start(seed: u64) -> Self {
        let mut history = Self {
            rng: Rng::with_seed(seed),
            laptop: prepared(signed_in()),
            clusters: BTreeMap::new(),
            sources: Vec::new(),
            hand_edits: Vec::new(),
            of_the_aws_cli: Vec::new(),
            log: Vec::new(),
        };
        ACCOUNTS.into_iter().for_each(|account| history.assign(account));
        (0..6).for_each(|_| history.create_cluster());
        FILES.into_iter().for_each(|file| history.write_file(file));
        history.run_a_file();
        history
    }

    fn any<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn step(&mut self) {
        let (account, file) = (self.any(&ACCOUNTS), self.any(&FILES));
        match self.rng.usize(..16) {
            0 => self.run_a_file(),
            1 => self.run(""),
            2 => self.run("--prune"),
            3 | 4 => {
                let region = format!("--region {}", self.any(&REGIONS));
                let account = format!("--account {account}");
                let filter = self.any(&["--role-name BreakGlass", &region, &account]);
                let prune = self.any(&["", "--prune"]);
                self.run(&format!("{filter} {prune}"));
            }
            5 | 6 => self.write_file(file),
            7 => self.assign(account),
            8 if account != SHOP => {
                self.log.push(format!("unassign {account}"));
                self.laptop.aws.unassign(account);
            }
            8 | 9 => self.create_cluster(),
            10 => self.delete_cluster(),
            11 => self.run_in_an_outage(),
            12 => self.update_as_the_aws_cli(),
            13 if self.sources.len() > 1 => self.remove_source(file),
            _ => self.edit_by_hand(),
        }
    }

    /// Everyone keeps `View` in the first account, so that no file is left with no role at all.
    fn assign(&mut self, account: &str) {
        let name = self.any(&ACCOUNT_NAMES);
        let roles = ["View", "Admin", "BreakGlass"].into_iter();
        let roles: Vec<_> = roles.filter(|it| *it == "View" || self.rng.bool()).collect();
        self.log.push(format!("assign {account} {name} {roles:?}"));
        self.laptop.aws.assign(account, name, &roles);
    }

    /// A cluster that exists is replaced by one with another endpoint.
    fn create_cluster(&mut self) {
        let cluster =
            cluster_in(self.any(&ACCOUNTS), self.any(&["main", "web"]), self.any(&REGIONS));
        let endpoint =
            format!("https://{:X}.gr7.{}.eks.amazonaws.com", self.rng.u32(..), cluster.region);
        let cluster = Cluster { endpoint, ..cluster };
        self.log.push(format!("create {}", cluster.arn()));
        self.clusters.insert(self.laptop.aws.add_cluster(cluster.clone()), cluster);
    }

    fn any_cluster(&mut self) -> Option<Cluster> {
        self.rng.choice(self.clusters.values()).cloned()
    }

    fn delete_cluster(&mut self) {
        if let Some(arn) = self.any_cluster().map(|it| it.arn()) {
            self.log.push(format!("delete {arn}"));
            self.laptop.aws.delete_cluster(&arn);
            self.clusters.remove(&arn);
        }
    }

    fn write_file(&mut self, file: &str) {
        let without_data = format!("account: ['{SHOP}', '*3']");
        let mut lines = vec![
            format!("start-url: {START_URL}\nsso-region: {SSO_REGION}"),
            self.any(&["region: eu-west-1", "region: [eu-west-1, us-east-2]"]).into(),
            self.any(&["role-name: View", "role-name: '!Break*'", ""]).into(),
            self.any(&[&without_data, "", ""]).into(),
            self.any(&["alias: '{role}:{account}:{region}:{cluster}'", "", ""]).into(),
            self.any(&["write-profiles: true", "write-profiles: false"]).into(),
            "clusters:".into(),
        ];
        for _ in 0..self.rng.usize(1..=3) {
            let pattern = self.any(&["*", "*/web", "prod/*", "*/main@Admin", "*/*@Vi*"]);
            let setting = self.any(&[
                "namespace: shop",
                "namespace: data",
                "tunnel: 'ssh -L {port}:{host}:443 old'",
                "tunnel: 'ssh -L {port}:{host}:443 new'",
                "proxy-url: 'http://proxy.test'",
                "tls-server-name: kubernetes",
                "role-arn: 'arn:aws:iam::{account}:role/eks-{cluster}'",
            ]);
            lines.push(format!("- {{match: '{pattern}', {setting}}}"));
        }
        self.log.push(format!("write {file}: {:?}", &lines[1..]));
        self.laptop.write(file, lines.join("\n"));
    }

    fn run_a_file(&mut self) {
        let file = self.any(&FILES);
        let output = self.laptop.eks_token("setup --from").arg(self.laptop.path(file)).run();
        self.log.push(output.succeeds().to_string());
        if !self.sources.contains(&file) {
            self.sources.push(file);
        }
    }

    /// A typed filter that matches nothing is an error, so the exit code is not checked.
    fn run(&mut self, options: &str) {
        let output = self
            .laptop
            .eks_token(&format!("setup {options}"))
            .current_dir(self.laptop.home())
            .run();
        assert!(!output.stderr.contains("panicked"), "{output}");
        self.log.push(output.to_string());
        let config = Config::read(&self.laptop);
        self.hand_edits.retain(|(user, _)| config.names("user").contains(&user.as_str()));
    }

    fn remove_source(&mut self, file: &str) {
        self.run(&format!("--remove --from {file}"));
        self.sources.retain(|it| *it != file);
    }

    fn run_in_an_outage(&mut self) {
        let service = self.any(&[Service::Eks, Service::Sso]);
        self.laptop.aws.fail(service, Fault::Refuse(400, "InvalidRequestException", "Oops"));
        self.run("--prune");
        self.laptop.aws.heal();
    }

    fn update_as_the_aws_cli(&mut self) {
        if let Some(cluster) = self.any_cluster() {
            self.log.push(format!("aws eks update-kubeconfig {}", cluster.arn()));
            update_as_the_aws_cli(&self.laptop, &cluster);
            self.of_the_aws_cli.push(cluster.arn());
        }
    }

    fn edit_by_hand(&mut self) {
        let config = Config::read(&self.laptop);
        let users = config.names("user").into_iter().filter(|it| it.starts_with("sso/"));
        let Some(user) = self.rng.choice(Vec::from_iter(users)) else { return };
        let word = format!("mine-{}", self.rng.u32(..));
        let change = match self.rng.usize(..3) {
            0 => HandEdit::Namespace(word),
            1 => HandEdit::Name(word),
            _ => HandEdit::Option,
        };
        self.log.push(format!("edit {user}: {change:?}"));
        change.apply(&self.laptop, user);
        self.hand_edits.push((user.into(), change));
    }

    fn new_laptop(&self) -> Sandbox {
        let laptop = prepared(Sandbox::with_aws(self.laptop.binary(), self.laptop.aws.clone()));
        laptop.write_sso_login(START_URL, &laptop.aws.sso_login("alice", 3600));
        let files = self.sources.iter().flat_map(|it| ["--from".into(), self.laptop.path(it)]);
        laptop.eks_token("setup").args(files).run().succeeds();
        self.hand_edits.iter().for_each(|(user, change)| change.apply(&laptop, user));
        laptop
    }

    /// Whether `aws eks update-kubeconfig` or the person wrote the entry with this name.
    fn is_not_of_setup(&self, name: &String) -> bool {
        name == "kind" || self.of_the_aws_cli.contains(name)
    }
}

impl HandEdit {
    fn apply(&self, laptop: &Sandbox, user: &str) {
        edit(laptop, |config| {
            let position = |kind: &str, pointer: &str| {
                let mut entries = config[kind].as_array().unwrap().iter();
                entries.position(|it| it.pointer(pointer).unwrap() == user).expect(user)
            };
            let (context, user) =
                (position("contexts", "/context/user"), position("users", "/name"));
            match self {
                Self::Namespace(word) => {
                    config["contexts"][context]["context"]["namespace"] = json!(word)
                }
                Self::Name(word) => config["contexts"][context]["name"] = json!(word),
                Self::Option => {
                    let arguments = &mut config["users"][user]["user"]["exec"]["args"];
                    if !arguments.as_array().unwrap().contains(&json!("--verbose")) {
                        arguments.as_array_mut().unwrap().push("--verbose".into());
                    }
                }
            }
        });
    }
}

fn prepared(laptop: Sandbox) -> Sandbox {
    laptop.use_real_host_names();
    laptop.write_config(OWN_PROFILES);
    let kind = json!({
        "clusters": [{"name": "kind", "cluster": {"server": "https://127.0.0.1:6443"}}],
        "contexts": [{"name": "kind", "context": {"cluster": "kind", "user": "kind"}}],
        "users": [{"name": "kind", "user": {"token": "made-up"}}],
    });
    laptop.write(CONFIG, kind.to_string());
    laptop
}

/// Neither the port that a tunnel was given nor the order of different options matters.
fn entries(laptop: &Sandbox) -> Entries {
    let config = Config::read(laptop);
    let mut entries = Entries::new();
    for kind in ["cluster", "context", "user"] {
        for name in config.names(kind) {
            let mut entry = config.entry(kind, name).clone();
            entry.as_object_mut().unwrap().remove("extensions");
            if name.starts_with("tunnel") {
                assert!(entry["server"].take().as_str().unwrap().starts_with("https://127.0.0.1:"));
            }
            if let Some(arguments) = entry.pointer_mut("/exec/args").and_then(Value::as_array_mut) {
                arguments.retain(|it| it.as_str().unwrap().parse::<u16>().is_err());
                let is_a_value =
                    |_: &Value, next: &Value| !next.as_str().unwrap().starts_with("--");
                let mut options: Vec<_> = arguments.chunk_by(is_a_value).collect();
                options.sort_by_key(|option| option[0].as_str());
                *arguments = options.concat();
            }
            assert!(entries.insert((kind, name.into()), entry).is_none(), "two of {name}");
        }
    }
    entries
}

/// The sections of the AWS config file, in no particular order and without their comments.
fn sections(laptop: &Sandbox) -> Vec<String> {
    let text = laptop.read(AWS_CONFIG);
    let lines: Vec<_> = text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
    let sections = lines.chunk_by(|_, next| !next.starts_with('['));
    let mut sections: Vec<_> = sections.map(|lines| lines.join("\n")).collect();
    sections.sort();
    sections
}

fn check(seed: u64) {
    let mut history = History::start(seed);
    (0..STEPS).for_each(|_| history.step());
    history.run("--prune");
    let (laptop, log) = (&history.laptop, history.log.join("\n"));

    let new = history.new_laptop();
    let (old_entries, new_entries) = (entries(laptop), entries(&new));
    for key in old_entries.keys().chain(new_entries.keys()) {
        if new_entries.contains_key(key) || !history.is_not_of_setup(&key.1) {
            assert_eq!(old_entries.get(key), new_entries.get(key), "{key:?} after:\n{log}");
        }
    }
    assert_eq!(sections(laptop), sections(&new), "after:\n{log}");

    let files = || [CONFIG, AWS_CONFIG].map(|path| laptop.read(path));
    let before = files();
    let again = laptop.run("setup --prune");
    assert!(files() == before, "{log}\nAnother run changed a file:\n{again}");

    laptop.run("setup --remove").succeeds();
    let mut others = old_entries;
    others.retain(|(_, name), _| history.is_not_of_setup(name));
    assert_eq!(entries(laptop), others, "after:\n{log}");
    assert_eq!(laptop.read(AWS_CONFIG), OWN_PROFILES, "after:\n{log}");
}

#[test]
fn after_any_history_prune_gives_what_a_new_laptop_gets_and_remove_leaves_the_rest() {
    each_in_parallel(0..12, check);
}
