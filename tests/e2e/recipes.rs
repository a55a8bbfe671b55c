//! The recipes in docs/pipelines.md, with their own commands and trust statements.

use harness::time::HOUR;
use harness::{Role, Sandbox};
use serde_json::{Value, json};

use crate::support::{Cluster, V1, exec_entry, repository, sandbox, tool};

const ROLE: &str = "arn:aws:iam::111122223333:role/ci";
const STS: &str = "sts.amazonaws.com";

/// Leaves in the sandbox what a platform gives to a job. The job is the one that the recipe's
/// statement trusts if `owner` is the name that stands there, and a stranger's otherwise.
type StartJob = fn(&Sandbox, owner: &str);

const OIDC_RECIPES: [(&str, &str, StartJob); 7] = [
    ("GitLab", "acme", |job, owner| {
        let subject = format!("project_path:{owner}/shop:ref_type:branch:ref:main");
        job.set_env("AWS_ID_TOKEN", job.aws.web_token("https://gitlab.com", STS, &subject));
    }),
    ("Buildkite", "acme", |job, owner| {
        let subject =
            format!("organization:{owner}:pipeline:shop:ref:refs/heads/main:commit:9f31:step:");
        let token = job.aws.web_token("https://agent.buildkite.com", STS, &subject);
        vendor_program(
            job,
            "buildkite-agent",
            "oidc|request-token|--audience|sts.amazonaws.com",
            &token,
        );
    }),
    ("CircleCI", "PROJECT_ID", |job, owner| {
        let subject =
            format!("org/ORG_ID/project/{owner}/user/7/vcs-origin/x/vcs-ref/refs/heads/main");
        let token = job.aws.web_token("https://oidc.circleci.com/org/ORG_ID", STS, &subject);
        vendor_program(
            job,
            "circleci",
            r#"run|oidc|get|--claims|{"aud": "sts.amazonaws.com"}"#,
            &token,
        );
    }),
    ("Bitbucket Pipelines", "REPOSITORY_UUID", |job, owner| {
        let issuer = "https://api.bitbucket.org/2.0/workspaces/acme/pipelines-config/identity/oidc";
        let audience = "ari:cloud:bitbucket::workspace/WORKSPACE_UUID";
        let token = job.aws.web_token(issuer, audience, &format!("{{{owner}}}:{{step}}"));
        job.set_env("BITBUCKET_STEP_OIDC_TOKEN", token);
    }),
    ("Azure DevOps", "SUBJECT", |job, owner| {
        let claims = json!({
            "iss": "https://login.microsoftonline.com/TENANT_ID/v2.0",
            "aud": "fb60f99c-7a34-4190-8149-302f77469936",
            "azp": "499b84ac-1321-427f-aa17-267ca6975798",
            "sub": owner,
        });
        job.inject_azure_devops_job("connection", owner);
        job.set_env("SYSTEM_ACCESSTOKEN", job.aws.azure_devops_job(&[("connection", claims)]));
        job.set_env("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", "connection");
    }),
    ("HCP Terraform", "acme", |job, owner| {
        let subject = format!("organization:{owner}:project:shop:workspace:prod:run_phase:apply");
        let token = job.aws.web_token("https://app.terraform.io", STS, &subject);
        job.set_env("TFC_WORKLOAD_IDENTITY_TOKEN", token);
    }),
    ("Google Cloud", "UNIQUE_ID", |job, owner| job.aws.set_google_account(owner)),
];

/// A program that prints `output` when its arguments, joined by `|`, match `pattern`.
fn vendor_program(sandbox: &Sandbox, name: &str, pattern: &str, output: &str) {
    sandbox.script(
        name,
        &format!("IFS='|'; case \"$*\" in '{pattern}') echo '{output}';; *) exit 64;; esac"),
    );
}

struct Recipe(String);

impl Recipe {
    fn read(heading: &str) -> Self {
        let page =
            std::fs::read_to_string(repository().join("docs/pipelines.md")).expect("the page");
        let mut sections = page.split("\n## ");
        let text = sections.find_map(|section| section.strip_prefix(&format!("{heading}\n")));
        Self(text.expect("the heading").into())
    }

    fn block(&self, language: &str) -> Option<&str> {
        self.0.split("```").find_map(|block| block.strip_prefix(&format!("{language}\n")))
    }

    fn statement(&self) -> Value {
        serde_json::from_str(self.block("json").expect("a statement")).expect("JSON")
    }

    /// Runs its commands, or kubectl with the arguments of its `exec` block.
    fn run(&self, job: &Sandbox, cluster: &Cluster) -> harness::Output {
        let script = if let Some(hcl) = self.block("hcl") {
            let list = &hcl[hcl.find('[').expect("args")..=hcl.rfind(']').expect("args")];
            let mut exec = exec_entry(V1, "");
            exec["args"] = serde_json::from_str(list).expect("a list of strings");
            cluster.write_kubeconfig(job, exec);
            "kubectl get pods".into()
        } else {
            let step = self.block("yaml").or(self.block("sh")).expect("a step").replace("\\\n", "");
            let lines = step.lines().map(|line| line.trim_start_matches([' ', '-']));
            let commands =
                lines.filter(|line| line.starts_with("eks-token ") || line.starts_with("kubectl "));
            commands.collect::<Vec<_>>().join("\n")
        };
        job.command("bash").args(["-ec", &script]).run()
    }
}

#[test]
fn each_recipe_lets_its_own_job_in_and_keeps_a_stranger_out() {
    let host = sandbox();
    let cluster = Cluster::start(&host, "prod");
    cluster.add_admin(ROLE);
    host.aws.add_cluster(harness::Cluster { endpoint: cluster.server(), ..cluster.description() });
    let new_job = || {
        let job = Sandbox::with_aws(host.binary(), host.aws.clone());
        std::os::unix::fs::symlink(tool("kubectl"), job.bin_dir().join("kubectl")).expect("a link");
        job
    };

    for (heading, owner, start_job) in OIDC_RECIPES {
        let recipe = Recipe::read(heading);
        host.aws.add_role(Role::with_arn(ROLE).with_statement(recipe.statement()));
        let run_as = |owner: &str| {
            let job = new_job();
            start_job(&job, owner);
            recipe.run(&job, &cluster)
        };
        run_as(owner).succeeds().mentions(&["No resources found"]);
        let stranger = run_as(&format!("{owner}2"));
        assert_ne!(stranger.mentions(&["trust policy"]).code, Some(0), "{stranger}");
    }

    let (recipe, server) = (Recipe::read("IAM Roles Anywhere"), new_job());
    server.write_config(recipe.block("ini").expect("a profile"));
    let arguments = format!(
        "credential-process|--certificate|/etc/pki/server.pem|--private-key|/etc/pki/server.key|\
         --trust-anchor-arn|TRUST_ANCHOR_ARN|--profile-arn|PROFILE_ARN|--role-arn|{ROLE}"
    );
    let session = host.aws.session(ROLE, "server", HOUR).process_json().to_string();
    vendor_program(&server, "aws_signing_helper", &arguments, &session);
    recipe.run(&server, &cluster).succeeds().mentions(&["No resources found"]);
    assert_eq!(recipe.statement()["Principal"]["Service"], "rolesanywhere.amazonaws.com");
}
