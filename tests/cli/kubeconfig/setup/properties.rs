//! What holds for any company, any choices and any edits by hand.

use fastrand::Rng;
use serde_json::{Value, json};

use super::*;

const ACCOUNTS: [&str; 6] = ["Shop", "shop ", "R&D (EU)", "no", "0123", "東京: #1"];
const ROLES: [&str; 3] = ["Admin", "View", "null"];
const REGIONS: [&str; 2] = [REGION, "us-east-2"];

fn random_company(sandbox: &Sandbox, rng: &mut Rng) {
    for (name, id) in rng.choose_multiple(ACCOUNTS, 3).into_iter().zip(1..) {
        let id = format!("{id:012}");
        sandbox.aws.assign(&id, name, &ROLES[..rng.usize(2..=3)]);
        for _ in 0..rng.usize(1..=3) {
            let (name, region) = (rng.choice(["main", "1e3"]), rng.choice(REGIONS));
            sandbox.aws.add_cluster(cluster_in(&id, name.unwrap(), region.unwrap()));
        }
    }
}

fn random_options(rng: &mut Rng) -> String {
    let options = [
        "--account !000000000002",
        "--role-name *i*,!Admin",
        "--alias {role}:{account}:{region}:{cluster}",
        "--write-profiles",
    ];
    let chosen: Vec<_> = options.into_iter().filter(|_| rng.bool()).collect();
    format!("--region {} {}", REGIONS.join(","), chosen.join(" "))
}

fn random_edit(config: &mut Value, rng: &mut Rng) {
    let mut any = |kind: &str| rng.usize(..config[kind].as_array().unwrap().len());
    let (context, user, cluster) = (any("contexts"), any("users"), any("clusters"));
    let exec = &mut config["users"][user]["user"]["exec"];
    match rng.usize(..7) {
        0 => exec["args"].as_array_mut().unwrap().push("--verbose".into()),
        1 => exec["args"] = json!(["get", "--cluster-name", "main", "--profile", "ro"]),
        2 => exec["command"] = "with-mfa".into(),
        3 => config["contexts"][context]["name"] = format!("mine-{}", rng.u32(..)).into(),
        4 => config["contexts"][context]["context"]["namespace"] = "mine".into(),
        5 => config["contexts"][context]["context"]["user"] = "kind".into(),
        _ => config["clusters"][cluster]["cluster"]["server"] = "https://localhost:8443".into(),
    }
}

#[test]
fn a_second_run_changes_nothing_and_the_printed_choices_give_the_same_contexts() {
    each_in_parallel(0..10, |seed| {
        let rng = &mut Rng::with_seed(seed);
        let sandbox = signed_in();
        sandbox.use_real_host_names();
        sandbox.write_config("[default]\n");
        start_as_json(&sandbox);
        random_company(&sandbox, rng);
        setup(&sandbox, &random_options(rng)).succeeds();
        let files = |it: &Sandbox| [CONFIG, AWS_CONFIG].map(|path| it.read(path));

        let colleague = Sandbox::with_aws(sandbox.binary(), sandbox.aws.clone());
        colleague.write_sso_login(START_URL, &sandbox.aws.sso_login("bob", 3600));
        colleague.write_config("[default]\n");
        colleague.write(TEAM_FILE, &sandbox.run("setup --print").succeeds().stdout);
        start_as_json(&colleague);
        setup_from_file(&colleague, "").succeeds();
        // The records differ only in the source that they name.
        let source = |name: &str| format!("[{}]", json!(name));
        let of_file = source(colleague.path(TEAM_FILE).to_str().unwrap());
        let compact = |it: &Sandbox| [Config::read(it).0.to_string(), it.read(AWS_CONFIG)];
        let theirs = compact(&colleague).map(|text| text.replace(&of_file, &source(START_URL)));
        assert_eq!(theirs, compact(&sandbox));

        edit(&sandbox, |config| (0..4).for_each(|_| random_edit(config, rng)));
        let (edited, before) = (Config::read(&sandbox), files(&sandbox));
        sandbox.run("setup --prune").succeeds();
        let (config, after) = (Config::read(&sandbox), files(&sandbox));
        for kind in ["context", "user", "cluster"] {
            for name in edited.names(kind) {
                assert_eq!(config.entry(kind, name), edited.entry(kind, name));
            }
        }
        assert_eq!(after[1], before[1]);
        sandbox.run("setup --prune").succeeds();
        assert_eq!(files(&sandbox), after);
    });
}
