//! Makes the README's picture from what the programs really print, and fails if it is out of date.
//! `tests/e2e/make-demo` redraws it.

use harness::time::wait_for;
use harness::{SSO_REGION, START_URL, Sandbox, Terminal, sso_principal};
use snapbox::{Data, assert_data_eq};

use crate::day::{approve_tab, let_the_night_pass, with_a_browser};
use crate::support::{Cluster, kubectl, repository};

const MERGED: &str = r#""$@" 2>&1"#;

#[test]
fn the_picture_shows_what_the_programs_print() {
    let sandbox = with_a_browser();
    sandbox.use_real_host_names();
    let _cluster = company(&sandbox);

    let portal = format!("start-url: {START_URL}\nsso-region: {SSO_REGION}\n");
    sandbox.write("acme.yaml", portal + "current-context: Shop/prod@Developer\n");
    let setup = "setup --from acme.yaml";
    let running = sandbox.eks_token(setup).current_dir(sandbox.home()).in_shell(MERGED).spawn();
    approve_tab(&sandbox, 1);
    let mut screen = format!("$ eks-token {setup}\n{}", running.wait().succeeds().stdout);

    let_the_night_pass(&sandbox, "eks-token-acme");
    let (terminal, get) = (Terminal::open(), "get namespaces --output name");
    let running = kubectl(&sandbox, get).on(&terminal).stdout(terminal.device()).spawn();
    terminal.wait_for("Press Enter");
    terminal.press("\n");
    approve_tab(&sandbox, 2);
    running.wait().succeeds();
    screen += &format!("\n# The next morning\n$ kubectl {get}\n{}", terminal.screen());

    let screen = screen.replace(&sandbox.home().display().to_string(), "~");
    assert_data_eq!(
        picture(&screen),
        Data::read_from(&repository().join("docs/demo.svg"), None).raw()
    );
}

/// Two accounts with three clusters, of which the first is real.
fn company(sandbox: &Sandbox) -> Cluster {
    let (shop, data) = ("111122223333", "444455556666");
    sandbox.aws.assign(shop, "Shop", &["Developer"]);
    sandbox.aws.assign(data, "Data", &["Developer"]);
    let cluster = Cluster::start(sandbox, "prod");
    cluster.add_admin(&sso_principal(shop, "Developer"));
    wait_for("the namespaces", || {
        (cluster.admin("get namespaces --output name").stdout.lines().count() == 4).then_some(())
    });
    sandbox
        .aws
        .add_cluster(harness::Cluster { endpoint: cluster.server(), ..cluster.description() });
    for (name, account) in [("staging", shop), ("analytics", data)] {
        let other = harness::Cluster::new(name, "us-east-2");
        sandbox.aws.add_cluster(harness::Cluster { account: account.into(), ..other });
    }
    cluster
}

fn picture(screen: &str) -> String {
    const COLUMNS: usize = 88;
    let lines: Vec<_> = screen.lines().map(str::trim_end).collect();
    let (width, height) = (COLUMNS * 8 + 32, lines.len() * 18 + 24);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" xml:space=\"preserve\"\n  \
         font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"13\">\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"#1e1e2e\"/>\n"
    );
    for (row, line) in lines.iter().enumerate().filter(|(_, line)| !line.is_empty()) {
        // A sign-in address is long, and differs each time.
        let line = line
            .split_once("/authorize?")
            .map_or(line.to_string(), |(page, _)| format!("{page}/authorize?…"));
        assert!(line.chars().count() <= COLUMNS, "too wide for the picture: {line}");
        let colour = match line.chars().next() {
            Some('$') => "#a6e3a1",
            Some('#') => "#9399b2",
            _ => "#cdd6f4",
        };
        let text = line.replace('&', "&amp;").replace('<', "&lt;");
        svg += &format!("<text x=\"16\" y=\"{}\" fill=\"{colour}\">{text}</text>\n", 26 + row * 18);
    }
    svg + "</svg>\n"
}
