//! The `tunnel` of a team's file, and what `setup` says of private clusters.

use harness::Cluster;
use serde_json::{Value, json};

use super::*;

const SSH: &str = "ssh -N -L 127.0.0.1:{port}:{host}:443 bastion-{account}";
const OTHER: &str = "ssh -N -L 127.0.0.1:{port}:{host}:443 other";
const WEB: [&str; 2] = ["Shop/web@Admin", "Shop/web@View"];

fn web() -> Cluster {
    let extra = json!({"resourcesVpcConfig": {"endpointPublicAccess": false}});
    Cluster { extra, ..cluster_in(SHOP, "web", "us-east-2") }
}

fn host() -> String {
    web().endpoint["https://".len()..].to_lowercase()
}

/// Shop's `web` has only a private endpoint.
fn company_with_a_private_cluster() -> Sandbox {
    let sandbox = company();
    sandbox.aws.add_cluster(web());
    sandbox
}

/// Runs `setup` with one rule for `web`.
#[track_caller]
fn setup_with(sandbox: &Sandbox, setting: &str) -> Output {
    write_team_file(sandbox, &format!("clusters:\n- match: Shop/web\n  {setting}\n"));
    setup_from_file(sandbox, "")
}

fn with_a_tunnel() -> Sandbox {
    let sandbox = company_with_a_private_cluster();
    setup_with(&sandbox, &format!("tunnel: {SSH}")).succeeds();
    sandbox
}

fn entry_of_web(sandbox: &Sandbox) -> Value {
    cluster_of(sandbox, WEB[0])
}

/// The line of a context's tunnel, into which its cluster's entry must lead.
#[track_caller]
fn line_of(sandbox: &Sandbox, context: &str) -> Option<String> {
    let config = Config::read(sandbox);
    let entry = |kind| config.entry(kind, config.entry("context", context)[kind].as_str().unwrap());
    let arguments = entry("user")["exec"]["args"].as_array().unwrap();
    let value = |flag| arguments.windows(2).find(|it| it[0] == flag).and_then(|it| it[1].as_str());
    let (line, cluster) = (value("--tunnel")?, entry("cluster"));
    assert_eq!(cluster["server"], format!("https://127.0.0.1:{}", value("--tunnel-port")?));
    assert!(cluster["certificate-authority-data"].is_string() && cluster["proxy-url"].is_null());
    assert!(cluster["tls-server-name"].is_string());
    Some(line.into())
}

#[track_caller]
fn assert_web_has(sandbox: &Sandbox, line: Option<&str>) {
    assert_eq!(WEB.map(|it| line_of(sandbox, it)), [line; 2].map(|it| it.map(String::from)));
}

#[test]
fn a_rule_gives_its_clusters_a_tunnel_and_each_command_is_shown_once() {
    let sandbox = company_with_a_private_cluster();

    let output = setup_with(&sandbox, &format!("tunnel: {SSH}"));

    let command = format!(":{}:443' bastion-{SHOP}", host());
    output.succeeds().prints(&["1 cluster opens a tunnel", "Shop/web: ssh -o "]).is_quiet();
    assert_eq!(output.stdout.matches(&command).count(), 1, "{output}");
    assert!(!output.stdout.contains("VPN"), "{output}");
    assert_web_has(&sandbox, Some(SSH));
    assert_eq!(entry_of_web(&sandbox)["tls-server-name"], host());
    assert_eq!(line_of(&sandbox, "Shop/main@Admin"), None);

    let before = sandbox.read(CONFIG);
    let again = sandbox.run("setup");
    again.succeeds().prints(&["nothing new"]).is_quiet();
    assert!(!again.stdout.contains("ssh") && !again.stdout.contains("Updated"), "{again}");
    assert_eq!(sandbox.read(CONFIG), before);
}

#[test]
fn a_private_cluster_is_marked_and_the_way_that_is_offered_outlasts_the_next_run() {
    let sandbox = company_with_a_private_cluster();

    let output = setup(&sandbox, IN_USE);

    output.succeeds().prints(&["VPN", "kubeconfig sync --tunnel "]);
    assert!(output.stdout.replace('\'', "").contains("--context Shop/web@Admin"), "{output}");
    let marked = output.stdout.lines().filter(|line| line.ends_with("  private"));
    assert_eq!(Vec::from_iter(marked.filter_map(|line| line.split(' ').next())), WEB);
    sandbox
        .eks_token("kubeconfig sync --context Shop/web@Admin --tunnel")
        .arg(SSH)
        .run()
        .succeeds();

    sandbox.aws.assign(SHOP, "Shop", &["Admin", "Dev", "View"]);
    sandbox.run("setup").succeeds().prints(&["Shop/web: ssh"]).is_quiet();
    assert_web_has(&sandbox, Some(SSH));
    assert_eq!(line_of(&sandbox, "Shop/web@Dev").unwrap(), SSH);
}

#[test]
fn a_changed_file_adds_changes_and_removes_the_tunnel() {
    let sandbox = company_with_a_private_cluster();
    let proxy = "proxy-url: socks5://proxy.acme.example:1080";
    setup_with(&sandbox, "namespace: shop").succeeds();
    let direct = sandbox.read(CONFIG);

    for (setting, line) in [
        (&*format!("tunnel: {SSH}"), Some(SSH)),
        (&format!("tunnel: {OTHER}"), Some(OTHER)),
        (proxy, None),
        (&format!("tunnel: {SSH}"), Some(SSH)),
        ("namespace: shop", None),
    ] {
        let output = setup_with(&sandbox, setting);

        output.succeeds().prints(&["Updated 2 contexts"]).is_quiet();
        assert_eq!(output.stdout.contains("Shop/web: ssh"), line.is_some(), "{output}");
        assert_eq!(entry_of_web(&sandbox)["proxy-url"].is_string(), setting == proxy);
        assert_web_has(&sandbox, line);
    }
    let [now, direct] = [sandbox.read(CONFIG), direct].map(|it| it.parse::<Value>().unwrap());
    assert_eq!(now, direct);
}

#[test]
fn a_persons_own_way_to_a_cluster_stays_when_the_file_changes() {
    const MINE: &str = "mine {port}";
    let sync = "kubeconfig sync --context Shop/web@View";
    each_in_parallel([Some(MINE), None], |line| {
        let sandbox = with_a_tunnel();
        let option = line.map_or("--no-tunnel".into(), |line| format!("--tunnel={line}"));
        sandbox.eks_token(sync).arg(option).run().succeeds();
        sandbox.aws.assign(SHOP, "Shop", &["Admin", "Dev", "View"]);

        setup_with(&sandbox, &format!("tunnel: {OTHER}")).succeeds().is_quiet();

        assert_web_has(&sandbox, line);
        assert_eq!(line_of(&sandbox, "Shop/web@Dev").as_deref(), line);
    });
    let by_hosts_file = format!("https://{}:8443", host());
    for (key, value) in [("proxy-url", "socks5://127.0.0.1:1080"), ("server", &by_hosts_file)] {
        let sandbox = company_with_a_private_cluster();
        setup(&sandbox, IN_USE).succeeds();
        edit(&sandbox, |config| config["clusters"][1]["cluster"][key] = value.into());

        setup_with(&sandbox, &format!("tunnel: {SSH}")).succeeds().is_quiet();

        assert_web_has(&sandbox, None);
        assert_eq!(entry_of_web(&sandbox)[key], value);
    }
}

#[test]
fn of_a_tunnel_and_a_proxy_the_later_rule_wins() {
    let sandbox = company();
    let (proxy, tunnel) = ("proxy-url: 'http://proxy.test'", format!("tunnel: '{SSH}'"));
    let rules = [("'*'", proxy), ("Shop/*", &tunnel), ("Shop/main", proxy)]
        .map(|(pattern, setting)| format!("- {{match: {pattern}, {setting}}}\n"));
    write_team_file(&sandbox, &format!("clusters:\n{}", rules.concat()));

    setup_from_file(&sandbox, "").succeeds().is_quiet();

    assert_web_has(&sandbox, Some(SSH));
    assert_eq!(line_of(&sandbox, "Shop/main@View"), None);
    for context in ["Shop/main@View", "Data-Lake/main@Admin"] {
        assert_eq!(cluster_of(&sandbox, context)["proxy-url"], "http://proxy.test");
    }
}

#[test]
fn a_teams_tls_server_name_comes_and_goes_beside_a_tunnel() {
    let sandbox = with_a_tunnel();
    for (more, name) in [("\n  tls-server-name: kubernetes", "kubernetes"), ("", &host())] {
        setup_with(&sandbox, &format!("tunnel: {SSH}{more}")).succeeds();
        assert_eq!(entry_of_web(&sandbox)["tls-server-name"], name);
    }
}

#[test]
fn a_recreated_cluster_keeps_the_port_that_its_tunnel_was_moved_to() {
    let sandbox = with_a_tunnel();
    sandbox.run("kubeconfig sync --context Shop/web@View --tunnel-port 30443").succeeds();
    let host = "new.gr7.us-east-2.eks.amazonaws.com";
    sandbox.aws.add_cluster(Cluster { endpoint: format!("https://{host}"), ..web() });

    sandbox.run("setup").succeeds().prints(&[&format!("127.0.0.1:{{port}}:{host}:443")]);

    assert_web_has(&sandbox, Some(SSH));
    assert_eq!(entry_of_web(&sandbox)["tls-server-name"], host);
}

#[test]
fn a_cluster_whose_every_role_is_replaced_in_one_run_keeps_its_address_and_its_tunnel() {
    let sandbox = with_a_tunnel();
    sandbox.use_real_host_names();
    let before = Config::read(&sandbox);
    sandbox.aws.assign(SHOP, "Shop", &["Dev"]);

    sandbox.run("setup --prune").succeeds().prints(&["Removed 4 contexts"]).is_quiet();

    assert_eq!(line_of(&sandbox, "Shop/web@Dev").unwrap(), SSH);
    for arn in [web().arn(), cluster_in(SHOP, "main", REGION).arn()] {
        assert_eq!(Config::read(&sandbox).entry("cluster", &arn), before.entry("cluster", &arn));
    }
}

#[test]
fn print_gives_the_line_back_as_it_was_written() {
    let line = r#""/opt/my tools/ssh" -o 'A=b: #c' -L "{port}:{host}:443""#;
    let (sandbox, colleague) = (company(), company());
    setup_with(&sandbox, &format!("tunnel: >\n    {line}")).succeeds();

    colleague.write(TEAM_FILE, &sandbox.run("setup --print").succeeds().stdout);
    setup_from_file(&colleague, "").succeeds();

    assert_web_has(&colleague, Some(line));
}

#[test]
fn a_tunnel_that_could_not_work_is_refused_with_its_line_in_the_file() {
    let sandbox = company();
    for (setting, facts) in [
        ("tunnel: ssh -L 8443:{host}:443 b", ["acme.yaml:6", "has no {port}"]),
        ("tunnel: ssh -L {port}:{hots}:443 b", ["acme.yaml:6", "{hots}"]),
        ("tunnel: ssh -L {port}:{host}:443 $(bastion)", ["acme.yaml:6", "To run it in a shell"]),
        ("tunnel: [ssh, '{port}']", ["acme.yaml:6", "must be text"]),
        ("tunnel: ssh {port}\n  proxy-url: http://b", ["acme.yaml:5", "both"]),
    ] {
        setup_with(&sandbox, setting).fails(CONFIGURATION).mentions(&facts);
    }
    assert_eq!((sandbox.aws.connections(), sandbox.read(CONFIG)), (0, "{}".into()));
}

#[test]
fn a_line_that_is_continued_with_backslashes_is_joined_in_each_style_of_yaml() {
    for style in ["", "|\n    ", ">-\n    "] {
        let sandbox = company();
        let setting = format!("tunnel: {style}forward -N \\\n    -L {{port}} \\\n    bastion");

        let output = setup_with(&sandbox, &setting);

        output.succeeds().prints(&[": forward -N -L '{port}' bastion"]);
    }
}
