//! Each recipe as it stands on its page, with its install line and its trust statement.

use std::{fs, thread};

use harness::time::HOUR;
use harness::{AZURE_TENANT, CLUSTER_ISSUER, Output, Role, Sandbox};
use serde_json::{Value, json};

use super::{CLUSTERS, Job, ROLE, World, assert_no_usable_secret_in, github, text};
use crate::support::{Cluster, kubectl, repository, sandbox, tool};
use crate::terraform::{init, tofu};

const PAGE: &str = "docs/pipelines.md";
const STS: &str = "sts.amazonaws.com";

/// Gives a job what its platform would, going by the recipe's own definition of it, and runs it. The
/// job is the trusted one if `owner` is the name in the recipe's statement, and a stranger's otherwise.
type Platform = fn(&mut Job<'_>, &Recipe, owner: &str) -> Output;

const PLATFORMS: [(&str, &str, Platform); 8] = [
    ("GitHub Actions", "acme", github_actions),
    ("GitLab", "acme", gitlab),
    ("Buildkite", "acme", buildkite),
    ("CircleCI", "PROJECT_ID", circleci),
    ("Bitbucket Pipelines", "REPOSITORY_UUID", bitbucket),
    ("Azure DevOps", "SUBJECT", azure_devops),
    ("Google Cloud", "UNIQUE_ID", google_cloud),
    ("AKS", "OBJECT_ID", aks),
];

fn github_actions(job: &mut Job<'_>, recipe: &Recipe, owner: &str) -> Output {
    let workflow = job.yaml(recipe.block("yaml"));
    github::run(job, &workflow["jobs"]["deploy"], owner)
}

fn gitlab(job: &mut Job<'_>, recipe: &Recipe, owner: &str) -> Output {
    let definition = &job.yaml(recipe.block("yaml"))["deploy"];
    let rule = text(&definition["rules"][0]["if"]);
    let branch = rule.strip_prefix("$CI_COMMIT_BRANCH == ").expect("a branch").trim_matches('"');
    let subject = format!("project_path:{owner}/shop:ref_type:branch:ref:{branch}");
    for (name, token) in definition["id_tokens"].as_object().expect("id_tokens") {
        job.set(
            name,
            job.runner.aws.web_token("https://gitlab.com", text(&token["aud"]), &subject),
        );
    }
    job.run(&lines(&definition["script"]))
}

fn buildkite(job: &mut Job<'_>, recipe: &Recipe, owner: &str) -> Output {
    let step = &job.yaml(recipe.block("yaml"))["steps"][0];
    let (branch, command) = (text(&step["branches"]), text(&step["command"]));
    let subject =
        format!("organization:{owner}:pipeline:shop:ref:refs/heads/{branch}:commit:9f31:step:");
    job.set("VENDOR_SAYS", job.runner.aws.web_token("https://agent.buildkite.com", STS, &subject));
    give_a_secret(job, "BUILDKITE_AGENT_ACCESS_TOKEN");
    assert!(!command.replace("$$", "").contains('$'), "the upload would fill in a variable");
    job.run(&command.replace("$$", "$"))
}

fn circleci(job: &mut Job<'_>, recipe: &Recipe, owner: &str) -> Output {
    let subject = format!("org/ORG_ID/project/{owner}/user/7/vcs-origin/x/vcs-ref/refs/heads/main");
    let token = job.runner.aws.web_token("https://oidc.circleci.com/org/ORG_ID", STS, &subject);
    job.set("VENDOR_SAYS", token);
    give_a_secret(job, "CIRCLE_OIDC_TOKEN_V2");
    job.run(text(&job.yaml(recipe.block("yaml"))["steps"][0]["run"]))
}

fn bitbucket(job: &mut Job<'_>, recipe: &Recipe, owner: &str) -> Output {
    let step = &job.yaml(recipe.block("yaml"))["pipelines"]["branches"]["main"][0]["step"];
    let issuer = "https://api.bitbucket.org/2.0/workspaces/acme/pipelines-config/identity/oidc";
    let audience = "ari:cloud:bitbucket::workspace/WORKSPACE_UUID";
    let environment = if step["deployment"].is_string() { "{ENVIRONMENT_UUID}:" } else { "" };
    let subject = format!("{{{owner}}}:{environment}{{step}}");
    if step["oidc"] == true {
        job.set("BITBUCKET_STEP_OIDC_TOKEN", job.runner.aws.web_token(issuer, audience, &subject));
    }
    job.run(&lines(&step["script"]))
}

fn azure_devops(job: &mut Job<'_>, recipe: &Recipe, owner: &str) -> Output {
    let task = &job.yaml(recipe.block("yaml"))[0];
    let claims = json!({
        "iss": "https://login.microsoftonline.com/TENANT_ID/v2.0",
        "aud": "fb60f99c-7a34-4190-8149-302f77469936",
        "azp": "499b84ac-1321-427f-aa17-267ca6975798",
        "sub": owner,
    });
    let aws = &job.runner.aws;
    let path = "acme/shop/_apis/distributedtask/hubs/build/plans/1/jobs/1/oidctoken";
    job.set("SYSTEM_OIDCREQUESTURI", format!("{}/{path}", aws.url()));
    job.set("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", "connection");
    if task["env"]["SYSTEM_ACCESSTOKEN"] == "$(System.AccessToken)" {
        job.set("SYSTEM_ACCESSTOKEN", aws.azure_devops_job(&[("connection", claims)]));
    }
    job.run(text(&task["inputs"]["inlineScript"]))
}

/// As a GitLab job on a runner in Google Cloud.
fn google_cloud(job: &mut Job<'_>, recipe: &Recipe, owner: &str) -> Output {
    job.runner.aws.set_google_account(owner);
    give_a_secret(job, "CI_JOB_TOKEN");
    job.run(recipe.block("sh"))
}

fn aks(job: &mut Job<'_>, recipe: &Recipe, owner: &str) -> Output {
    let pod = Sandbox::with_aws(job.runner.binary(), job.runner.aws.clone());
    pod.inject_azure_workload_identity(owner);
    job.env.extend(pod.env().into_iter().filter(|(name, _)| name.starts_with("AZURE_")));
    job.run(recipe.block("sh"))
}

fn give_a_secret(job: &mut Job<'_>, variable: &str) {
    job.set(variable, format!("{:032x}", fastrand::u128(..)));
}

fn lines(script: &Value) -> String {
    script.as_array().expect("a script").iter().map(text).collect::<Vec<_>>().join("\n")
}

/// The vendors' programs print `VENDOR_SAYS`, if they get the arguments that their manuals give.
fn install_vendor_programs(runner: &Sandbox) {
    let signing = format!(
        "credential-process|--certificate|/etc/pki/server.pem|--private-key|/etc/pki/server.key|\
         --trust-anchor-arn|TRUST_ANCHOR_ARN|--profile-arn|PROFILE_ARN|--role-arn|{ROLE}"
    );
    for (name, arguments) in [
        ("buildkite-agent", "oidc|request-token|--audience|sts.amazonaws.com"),
        ("circleci", r#"run|oidc|get|--claims|{"aud": "sts.amazonaws.com"}"#),
        ("aws_signing_helper", &signing),
    ] {
        runner
            .script(name, &format!(r#"IFS='|'; [ "$*" = '{arguments}' ] && echo "$VENDOR_SAYS""#));
    }
}

/// It waits until both jobs have written their contexts, and then also checks which cluster it reaches.
fn install_kubectl(runner: &Sandbox) {
    let script = format!(
        r#"touch "$TMPDIR/$CLUSTER.ready"
        for _ in $(seq 600); do [ -e "$TMPDIR/prod.ready" -a -e "$TMPDIR/staging.ready" ] || sleep 0.05; done
        '{0}' "$@" && '{0}' get configmap "$CLUSTER""#,
        tool("kubectl").display()
    );
    runner.script("kubectl", &script);
}

struct Recipe(String);

impl Recipe {
    fn read(page: &str, heading: &str) -> Self {
        let page = fs::read_to_string(repository().join(page)).expect("the page");
        let mut sections = page.split("\n## ");
        let text = sections.find_map(|section| section.strip_prefix(&format!("{heading}\n")));
        Self(text.expect("the heading").into())
    }

    fn block(&self, language: &str) -> &str {
        let mut blocks = self.0.split("```");
        blocks.find_map(|block| block.strip_prefix(&format!("{language}\n"))).expect(language)
    }

    fn json(&self) -> Value {
        let json = self
            .block("json")
            .replace("windows.net/TENANT_ID", &format!("windows.net/{AZURE_TENANT}"));
        serde_json::from_str(&json).expect("JSON")
    }

    fn for_cluster(&self, name: &str) -> Self {
        let text = self.0.replace("cluster-name prod", &format!("cluster-name {name}"));
        Self(text.replace("cluster-name: prod", &format!("cluster-name: {name}")))
    }

    /// Runs it for both clusters at once, in one home folder.
    fn run_twice(&self, world: &World, owner: &str, platform: Platform) -> Sandbox {
        let runner = world.runner();
        install_vendor_programs(&runner);
        install_kubectl(&runner);
        thread::scope(|scope| {
            for cluster in CLUSTERS {
                let mut job = Job::on(&runner);
                job.set("CLUSTER", cluster);
                scope.spawn(move || {
                    let output = platform(&mut job, &self.for_cluster(cluster), owner);
                    output.succeeds().mentions(&["No resources found"]).prints(&[cluster]);
                });
            }
        });
        assert_no_usable_secret_in(&runner);
        runner
    }
}

#[track_caller]
fn assert_is_refused(output: &Output) {
    assert_ne!(output.mentions(&["trust policy"]).code, Some(0), "{output}");
}

#[test]
fn each_recipe_takes_two_jobs_to_their_own_clusters_leaves_no_secret_and_keeps_a_stranger_out() {
    let world = World::start();
    let trust = |recipe: &Recipe| {
        world.host.aws.add_role(Role::with_arn(ROLE).with_statement(recipe.json()));
    };
    for (heading, owner, platform) in PLATFORMS {
        println!("{heading}");
        let recipe = Recipe::read(PAGE, heading);
        trust(&recipe);
        let runner = recipe.run_twice(&world, owner, platform);
        assert_is_refused(&platform(&mut Job::on(&runner), &recipe, &format!("{owner}2")));
    }

    trust(&Recipe::read(PAGE, "GitHub Actions"));
    Recipe::read("README.md", "CI").run_twice(&world, "acme", github_actions);

    Recipe::read(PAGE, "IAM Roles Anywhere").run_twice(&world, "", |job, recipe, _| {
        let config = format!("config-{}", job.env["CLUSTER"].display());
        job.set("AWS_CONFIG_FILE", job.runner.write(config, recipe.block("ini")));
        let session = job.runner.aws.session(ROLE, "server", HOUR);
        job.set("VENDOR_SAYS", session.process_json().to_string());
        job.run(recipe.block("sh"))
    });

    let recipe = Recipe::read(PAGE, "HCP Terraform");
    trust(&recipe);
    hcp_terraform(&world, &recipe);
}

/// kubectl stands in for the provider, which runs the `exec` block through the same library.
fn hcp_terraform(world: &World, recipe: &Recipe) {
    let runner = world.runner();
    runner.write(
        "main.tf",
        format!("{}output \"exec\" {{ value = module.auth.exec }}", recipe.block("hcl")),
    );
    // Only the download of the module goes to the release's site.
    let downloader = Sandbox::with_aws(runner.binary(), runner.aws.clone());
    downloader.set_env("HTTPS_PROXY", world.site.url());
    downloader.set_env("SSL_CERT_FILE", world.host.path("site.pem"));
    init(&downloader, &format!("-chdir={}", runner.home().display()));
    tofu(&runner, "apply -auto-approve").run().succeeds();
    let mut exec = tofu(&runner, "output -json exec").run().succeeds().json();
    exec["apiVersion"] = exec["api_version"].take();
    exec["interactiveMode"] = "Never".into();
    runner.write("kubeconfig", world.clusters[0].kubeconfig(json!({"exec": exec})).to_string());

    let run = |workspace, phase| {
        let subject =
            format!("organization:acme:project:shop:workspace:{workspace}:run_phase:{phase}");
        let token = runner.aws.web_token("https://app.terraform.io", STS, &subject);
        let get =
            kubectl(&runner, "get configmap prod --kubeconfig").arg(runner.path("kubeconfig"));
        get.env("TFC_WORKLOAD_IDENTITY_TOKEN", token).run()
    };
    run("prod", "plan").succeeds();
    run("prod", "apply").succeeds();
    assert_is_refused(&run("dev", "apply"));
    assert_no_usable_secret_in(&runner);
}

#[test]
fn argo_cds_values_suit_a_restricted_namespace_and_its_secret_reaches_a_spoke() {
    let (recipe, pod) = (Recipe::read(PAGE, "Argo CD"), sandbox());
    let cluster = Cluster::start(&pod, "prod");
    let (subject, spoke) =
        ("system:serviceaccount:argocd:argocd-server", "arn:aws:iam::444455556666:role/deploy");
    pod.aws.add_role(Role::with_arn(ROLE).trusts_web(CLUSTER_ISSUER, STS, subject));
    pod.aws.add_role(Role::with_arn(spoke).trusts(ROLE));
    pod.inject_irsa(ROLE, subject);
    cluster.add_admin(spoke);
    // The image's program, in the volume that the init container fills.
    let mut exec = recipe.json()["execProviderConfig"].clone();
    let in_volume = |path: &Value| pod.path(format!(".{}", text(path)));
    let values = Job::on(&pod).yaml(recipe.block("yaml"));
    let volume = in_volume(&values["server"]["volumeMounts"][0]["mountPath"]);
    fs::create_dir(&volume).expect("a folder");
    std::os::unix::fs::symlink(pod.binary(), volume.join("eks-token")).expect("a link");
    exec["command"] = json!(in_volume(&exec["command"]));
    let cache = in_volume(&exec["env"]["EKS_TOKEN_CACHE_DIR"]);
    exec["env"] = json!([{"name": "EKS_TOKEN_CACHE_DIR", "value": cache}]);
    exec["interactiveMode"] = "Never".into();
    cluster.write_kubeconfig(&pod, exec);

    kubectl(&pod, "create serviceaccount default").run().succeeds();
    kubectl(&pod, "label namespace default pod-security.kubernetes.io/enforce=restricted")
        .run()
        .succeeds();
    for component in ["controller", "server"].map(|name| &values[name]) {
        // The chart's own container already meets the standard.
        let security = json!({
            "runAsNonRoot": true, "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"},
        });
        let manifest = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "argocd"}, "spec": {
            "initContainers": component["initContainers"],
            "volumes": component["volumes"],
            "containers": [{
                "name": "argocd", "image": "argocd", "securityContext": security,
                "volumeMounts": component["volumeMounts"],
            }],
        }});
        kubectl(&pod, "create --dry-run=server --filename -")
            .input(manifest.to_string())
            .run()
            .succeeds();
    }
}
