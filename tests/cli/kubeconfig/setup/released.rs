//! What commit 5e95b30 wrote is taken over at the next run.

use harness::time::HOUR;

use super::sign_in_names::{add_section, person};
use super::*;

/// A home as commit 5e95b30 left it after `setup` with these files, and with Ana's sign-in under `name`.
fn as_released(case: &str, name: &str) -> Sandbox {
    let sandbox = sandbox();
    add_company(&sandbox);
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cli/kubeconfig/released")
        .join(case);
    for (file, place) in [
        ("kubeconfig", sandbox.path(CONFIG)),
        ("config", sandbox.path(AWS_CONFIG)),
        ("setup.json", saved_choices(&sandbox)),
    ] {
        let text = std::fs::read_to_string(folder.join(file)).unwrap();
        let team_file = json!(sandbox.path(TEAM_FILE)).to_string();
        sandbox.write(place, text.replace("\"/home/robin/acme.yaml\"", &team_file));
    }
    sandbox.write_sso_login(name, &sandbox.aws.sso_login("ana", 8 * HOUR));
    sandbox
}

#[test]
fn released_contexts_keep_their_sign_in_and_get_its_full_name() {
    for (case, name) in [("by-address", START_URL), ("with-profiles", "acme"), ("by-section", "me")]
    {
        let sandbox = as_released(case, name);
        assert_eq!(person(&sandbox), "ana", "{case}");
        add_section(&sandbox, "admin", "ana-admin");
        assert_eq!(person(&sandbox), "ana", "{case}");

        let config = sandbox.read(AWS_CONFIG);
        sandbox.run("setup").succeeds().is_quiet();
        assert_eq!(sandbox.read(AWS_CONFIG), config, "{case}");
        std::fs::remove_dir_all(sandbox.path(".aws/eks-token")).unwrap_or_default();
        sandbox.write_config("");
        add_section(&sandbox, "admin", "ana-admin");
        assert_eq!(person(&sandbox), "ana", "{case}");
        assert_eq!(sandbox.aws.count("RegisterClient"), 0);
    }
}

#[test]
fn a_released_context_is_not_taken_over_before_its_first_use_or_after_logout() {
    let sandbox = as_released("by-address", START_URL);
    add_section(&sandbox, "admin", "ana-admin");
    assert_eq!(person(&sandbox), "ana");
    sandbox.run("logout").succeeds();
    sandbox.write_sso_login("admin", &sandbox.aws.sso_login("ana-admin", 8 * HOUR));
    sandbox.run("status --context Shop/main@View").exits(NEEDS_LOGIN);
}

/// That commit ran `aws eks update-kubeconfig` for `web`, and then `setup` with a team's file that
/// has an alias, a namespace, a tunnel to `web` and a proxy.
fn released_team() -> Sandbox {
    let sandbox = as_released("team", "acme");
    sandbox.use_real_host_names();
    sandbox.write(TEAM_FILE, include_str!("../released/team/acme.yaml"));
    sandbox
}

#[test]
fn released_entries_follow_the_file_and_keep_the_persons_changes() {
    let sandbox = released_team();
    edit(&sandbox, |config| {
        config["contexts"][1]["name"] = "mine".into();
        config["contexts"][2]["context"]["namespace"] = "mine".into();
    });
    let (names, web) = (contexts(&sandbox), cluster_in(SHOP, "web", "us-east-2"));
    let port = cluster_of(&sandbox, "Shop-web-View")["server"].clone();
    let file = sandbox
        .read(TEAM_FILE)
        .replace("old", "new")
        .replace("namespace: shop", "namespace: moved");
    sandbox.write(TEAM_FILE, file);

    sandbox.run("setup --prune").succeeds().is_quiet();

    assert_eq!(contexts(&sandbox), names);
    let namespaces =
        ["mine", "Shop-main-View", "Shop-web-View"].map(|it| namespace(&sandbox, it).unwrap());
    assert_eq!(namespaces, ["moved", "mine", "moved"]);
    assert!(option_of(&sandbox, "Shop-web-View", "--tunnel").unwrap().ends_with(" new"));
    assert_eq!(cluster_of(&sandbox, "Shop-web-View")["server"], port);
    assert_eq!(cluster_of(&sandbox, "Data-Lake-main-Admin")["proxy-url"], "http://new.test");
    assert!(!sandbox.read(CONFIG).contains("old.test"));
    let of_the_aws_cli = cluster_of(&sandbox, &web.arn());
    assert!(
        of_the_aws_cli["server"] == web.endpoint && of_the_aws_cli["tls-server-name"].is_null()
    );
    assert_eq!(Config::read(&sandbox).who(&sandbox, "mine", "main").origin, "ana");
    assert_eq!(sandbox.aws.count("RegisterClient"), 0);
}

#[test]
fn remove_takes_released_entries_away_and_gives_the_aws_cli_its_address_back() {
    each_in_parallel([false, true], |runs_first| {
        let (sandbox, web) = (released_team(), cluster_in(SHOP, "web", "us-east-2"));
        if runs_first {
            sandbox.run("setup").succeeds().prints(&["nothing new"]);
        }

        sandbox.run("setup --remove").succeeds();

        for kind in ["cluster", "context", "user"] {
            assert_eq!(Config::read(&sandbox).names(kind), [web.arn()]);
        }
        let server = cluster_of(&sandbox, &web.arn())["server"].as_str().unwrap().to_lowercase();
        assert_eq!(server, web.endpoint.to_lowercase());
        assert!(!sandbox.path(AWS_CONFIG).exists());
    });
}
