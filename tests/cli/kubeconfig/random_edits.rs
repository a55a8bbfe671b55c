//! A seeded sequence of `setup`, `add`, `convert`, `revert` and `sync`, while clusters come and go.

use fastrand::Rng;
use harness::time::HOUR;
use harness::{ACCOUNT, Cluster, SSO_REGION, START_URL, Sandbox};

const CONFIG: &str = ".kube/config";
const REGION: &str = "eu-west-1";
const CLUSTERS: [&str; 3] = ["kind", "no", "0123"];
const STEPS: usize = 14;

/// A person's own entries, each with its comments. The first context has a name that `setup` wants.
const FOREIGN: [(&str, [&str; 2]); 3] = [
    (
        "clusters",
        [
            "# The laptop's own.\n- name: kind   # café\n  cluster: {server: 'https://127.0.0.1:6443'}\n",
            "-   cluster:\n        server: \"https://gke.example\"\n\n    name: gke\n",
        ],
    ),
    (
        "contexts",
        [
            "- {name: kind, context: {cluster: kind, user: kind}}\n",
            "- name: 'gke'\n  # Ask Robin first.\n  context:\n    user: gke\n    cluster: gke\n",
        ],
    ),
    (
        "users",
        [
            "- name: kind\n  user:\n    token: >-\n      a-static\n      secret\n",
            "- name: gke\n  user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: gke-gcloud-auth-plugin}}\n",
        ],
    ),
];

/// `contexts` reads the file after each step, and gives the names in it.
pub fn run(sandbox: &Sandbox, seed: u64, contexts: impl Fn() -> Vec<String>) {
    let mut rng = Rng::with_seed(seed);
    sandbox.use_real_host_names();
    sandbox.write_config(format!(
        "[profile dev]\nregion = {REGION}\n{}",
        sandbox.aws.user("dev").ini()
    ));
    sandbox.write_sso_login(START_URL, &sandbox.aws.sso_login("alice", 8 * HOUR));
    sandbox.aws.assign(ACCOUNT, "Shop: #1", &["Admin", "View"][..rng.usize(1..=2)]);
    CLUSTERS.iter().for_each(|name| drop(sandbox.aws.add_cluster(Cluster::new(name, REGION))));

    let line_break = if rng.bool() { "\n" } else { "\r\n" };
    let (text, foreign) = starting_file(&mut rng);
    sandbox.write(CONFIG, text.replace('\n', line_break));

    let mut history = Vec::new();
    for step in 0..STEPS {
        let cluster = Cluster::new(CLUSTERS[rng.usize(..CLUSTERS.len())], REGION);
        let endpoint = format!("https://{step}.gr7.{REGION}.eks.amazonaws.com");
        match rng.usize(..3) {
            0 => sandbox.aws.delete_cluster(&cluster.arn()),
            1 => drop(sandbox.aws.add_cluster(Cluster { endpoint, ..cluster })),
            _ => {}
        }
        let command = random_command(&mut rng);
        history.push(command.clone());
        sandbox.run(&command).succeeds();

        let text = sandbox.read(CONFIG);
        let story = format!("seed {seed}, after {history:#?}:\n{text}");
        let mut rest = text.as_str();
        for piece in foreign.iter().map(|piece| piece.replace('\n', line_break)) {
            rest = rest.split_once(&piece).unwrap_or_else(|| panic!("lost {piece:?}; {story}")).1;
        }
        let names = contexts();
        assert!(["kind", "gke"].iter().all(|name| names.iter().any(|it| it == name)), "{story}");

        sandbox.run(&command).succeeds();
        assert!(sandbox.read(CONFIG) == text, "a second run changed it; {story}");
    }
}

fn random_command(rng: &mut Rng) -> String {
    let setup = format!("setup {START_URL} --sso-region {SSO_REGION} --region {REGION}");
    let commands = [
        &setup,
        &format!("{setup} --sign-in auto"),
        "kubeconfig add --all --profile dev",
        "kubeconfig add --all --profile dev --alias dev/{cluster} --namespace y",
        "kubeconfig convert",
        "kubeconfig convert --wrapped --sign-in auto",
        "kubeconfig revert",
        "kubeconfig sync",
        "kubeconfig sync --prune",
        "kubeconfig sync --prune",
    ];
    commands[rng.usize(..commands.len())].to_owned()
}

/// The foreign entries with some of the AWS CLI's among them, and the pieces that must stay, in order.
fn starting_file(rng: &mut Rng) -> (String, Vec<String>) {
    let mut pieces = vec![("# Robin's clusters.\napiVersion: v1\nkind: Config\n".to_owned(), true)];
    for (section, foreign) in FOREIGN {
        pieces.push((format!("\n{section}:  # {section}\n"), true));
        let mut entries: Vec<_> =
            foreign.iter().map(|&entry| vec![(entry.to_owned(), true)]).collect();
        for name in &CLUSTERS[1..] {
            let comment = format!("# Above {name} in {section}.\n");
            entries.push(vec![(comment, true), (entry_of_the_aws_cli(section, name), false)]);
        }
        rng.shuffle(&mut entries);
        pieces.extend(entries.concat());
    }
    pieces.push(("# The end.\n".into(), true));
    let text = pieces.iter().map(|(piece, _)| piece.as_str()).collect();
    (text, pieces.into_iter().filter_map(|(piece, stays)| stays.then_some(piece)).collect())
}

fn entry_of_the_aws_cli(section: &str, name: &str) -> String {
    let cluster = Cluster::new(name, REGION);
    let arn = cluster.arn();
    match section {
        "clusters" => format!("- cluster:\n    server: {}\n  name: {arn}\n", cluster.endpoint),
        "contexts" => format!("- context:\n    cluster: {arn}\n    user: {arn}\n  name: {arn}\n"),
        _ => format!(
            "- name: {arn}\n  user:\n    exec:\n      apiVersion: client.authentication.k8s.io/v1beta1\n      \
             command: aws\n      args: [eks, get-token, --cluster-name, '{name}', --profile, dev]\n"
        ),
    }
}
