//! Builds the machine that a case describes.

use harness::time::HOUR;
use harness::{ACCOUNT, CLUSTER_ISSUER, Role, START_URL, Sandbox};

use crate::support::sandbox;

const AUDIENCE: &str = "sts.amazonaws.com";

/// Something true of a machine, besides the shared `config` and `credentials` and the sign-ins.
#[derive(Clone, Copy, Debug)]
pub enum Fact {
    /// The keys of `env-user`.
    EnvKeys,
    /// Temporary keys of the role `exported`.
    EnvSession,
    Irsa,
    PodIdentity,
    EcsTask,
    Instance,
    SignedOut,
    Var(&'static str, &'static str),
    /// Renames a variable.
    Rename(&'static str, &'static str),
    /// Goes at the top of the config file.
    Config(&'static str),
    /// Writes a file under the home.
    File(&'static str, &'static str),
}

pub fn build(facts: &[Fact]) -> Sandbox {
    let sandbox = sandbox();
    sandbox.use_real_host_names();
    add_roles(&sandbox);
    sign_in(&sandbox);
    sandbox.write_config(fill(&sandbox, include_str!("config")));
    sandbox.write_credentials(fill(&sandbox, include_str!("credentials")));
    for &fact in facts {
        establish(&sandbox, fact);
    }
    sandbox
}

/// Replaces `{role}` with the start of a role's ARN, `{keys:NAME}` with the lines that hold a
/// user's keys, and `{token-file}` with the path of an OIDC token for the subject `job`.
pub fn fill(sandbox: &Sandbox, template: &str) -> String {
    let mut text = template
        .replace("{role}/", &role(""))
        .replace("{token-file}", &sandbox.path("job.jwt").to_string_lossy());
    for user in ["bob", "carol", "dave"] {
        let keys = sandbox.aws.user(user);
        text = text
            .replace(&format!("{{keys:{user}}}"), &keys.ini())
            .replace(&format!("{{id:{user}}}"), &keys.id)
            .replace(&format!("{{secret:{user}}}"), &keys.secret);
    }
    text
}

fn role(name: &str) -> String {
    format!("arn:aws:iam::{ACCOUNT}:role/{name}")
}

fn add_roles(sandbox: &Sandbox) {
    let web = |name| {
        let role = Role::named(name).trusts_web(CLUSTER_ISSUER, AUDIENCE, "job");
        role.trusts_web(CLUSTER_ISSUER, AUDIENCE, "pod")
    };
    for role in [
        Role::named("admin").allows_tags(),
        Role::named("ops"),
        Role::named("audit"),
        Role::named("partner").needs_external_id("shared-word"),
        web("ci"),
        web("irsa"),
    ] {
        sandbox.aws.add_role(role);
    }
}

fn sign_in(sandbox: &Sandbox) {
    let aws = &sandbox.aws;
    sandbox.write_sso_login("acme", &aws.sso_login("sam", HOUR));
    sandbox.write_sso_login(START_URL, &aws.sso_login("lee", HOUR));
    let console = role("console");
    sandbox.write_console_login(&console, &aws.console_login(&console, "kim", HOUR));
    sandbox.write("job.jwt", aws.web_token(CLUSTER_ISSUER, AUDIENCE, "job"));
    let reply = aws.user("helper-user").process_json();
    sandbox.script("helper", &format!("[ \"$2\" = 'blue one' ] && echo '{reply}'"));
}

fn establish(sandbox: &Sandbox, fact: Fact) {
    let aws = &sandbox.aws;
    match fact {
        Fact::EnvKeys => sandbox.export_keys(&aws.user("env-user")),
        Fact::EnvSession => sandbox.export_keys(&aws.session(&role("exported"), "shell", HOUR)),
        Fact::Irsa => drop(sandbox.inject_irsa(&role("irsa"), "pod")),
        Fact::PodIdentity => drop(sandbox.inject_pod_identity(&role("pod-identity"))),
        Fact::EcsTask => {
            aws.set_task_role(&role("task"));
            sandbox.set_env("AWS_CONTAINER_CREDENTIALS_FULL_URI", aws.container_url());
        }
        Fact::Instance => aws.set_instance_role(&role("node")),
        Fact::SignedOut => std::fs::remove_dir_all(sandbox.path(".aws/sso")).expect("a sign-out"),
        Fact::Var(name, value) => sandbox.set_env(name, fill(sandbox, value)),
        Fact::Rename(old, new) => {
            sandbox.set_env(new, &sandbox.env()[old]);
            sandbox.unset_env(old);
        }
        Fact::Config(text) => {
            sandbox.write_config(fill(sandbox, text) + "\n" + &sandbox.read(".aws/config"));
        }
        Fact::File(path, text) => drop(sandbox.write(path, fill(sandbox, text))),
    }
}
