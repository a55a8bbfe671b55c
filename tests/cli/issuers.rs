//! Google Cloud and Azure DevOps as issuers of OIDC tokens, and the rules that every issuer shares.

use harness::net::Response;
use harness::time::MINUTE;
use harness::{Fault, GOOGLE_ISSUER, Role, Sandbox, Service};
use serde_json::{Value, json};

use crate::sources::{CONNECTION, Source, WORKLOAD};
use crate::support::*;
use crate::web_identity::signed_in;

/// The sources that ask for a new OIDC token whenever they need one.
const ISSUERS: &[Source] = &[
    Source::GitHub,
    Source::Azure,
    Source::AzureMsi,
    Source::AzureDevOps,
    Source::Google,
    #[cfg(unix)]
    Source::TokenCommand,
];

#[test]
fn google_is_asked_for_the_audience_as_text_and_each_has_its_own_session() {
    let (sandbox, options) = signed_in(Source::Google);
    sandbox.caller(&options);
    assert_eq!(sandbox.aws.last("GoogleToken").param("audience").unwrap(), "sts.amazonaws.com");
    let audience = "https://acme.test/?a=1&b=2 #3";
    sandbox.caller_of(&sandbox.get(&options).args(["--audience", audience]).run());
    assert_eq!(sandbox.aws.last("GoogleToken").param("audience").unwrap(), audience);
}

#[test]
fn a_google_machine_with_no_service_account_is_told_so() {
    let sandbox = sandbox();
    let get = sandbox.get(&format!("--web-identity gcp --role-arn {WORKLOAD}"));
    get.run().fails(REFUSED).mentions(&["service account"]);
}

#[test]
fn a_metadata_server_that_is_not_there_is_given_up_on_at_once() {
    let clouds = [(Source::Google, "inside Google Cloud"), (Source::AzureMsi, "inside Azure")];
    each_in_parallel(clouds, |(source, cloud)| {
        let (sandbox, options) = signed_in(source);
        sandbox.aws.fail(source.service().unwrap(), Fault::Silence);
        sandbox.get(&options).run().fails(NETWORK).mentions(&["2 s", cloud]);
        assert_eq!(sandbox.aws.calls().len(), 1);
    });
}

#[test]
fn a_metadata_host_that_is_no_host_is_named() {
    let (sandbox, options) = signed_in(Source::Google);
    let get = sandbox.get(&options).env("GCE_METADATA_HOST", "127.0.0.1:port");
    get.run().fails(CONFIGURATION).mentions(&["GCE_METADATA_HOST"]);
}

#[test]
fn a_reply_that_is_no_jwt_is_neither_shown_nor_sent_on() {
    let (sandbox, options) = signed_in(Source::Google);
    for body in [String::new(), sandbox.aws.user("alice").secret] {
        sandbox.aws.heal();
        sandbox.aws.fail(Service::Google, Fault::Reply(Response::text(200, body)));
        sandbox.get(&options).run().fails(NETWORK).mentions(&["Google"]);
    }
    assert_eq!(sandbox.aws.count("AssumeRoleWithWebIdentity"), 0);
}

#[test]
fn an_azure_devops_step_is_told_which_variable_it_lacks() {
    let (sandbox, options) = signed_in(Source::AzureDevOps);
    let without = |name| sandbox.get(&options).env_remove(name).run();
    without("SYSTEM_ACCESSTOKEN")
        .fails(CONFIGURATION)
        .mentions(&["SYSTEM_ACCESSTOKEN: $(System.AccessToken)"]);
    without("SYSTEM_OIDCREQUESTURI").fails(CONFIGURATION).mentions(&["SYSTEM_OIDCREQUESTURI"]);
    let in_the_clear = sandbox.get(&options).env("SYSTEM_OIDCREQUESTURI", "http://devops.test/");
    in_the_clear.run().fails(CONFIGURATION).mentions(&["SYSTEM_OIDCREQUESTURI", "https://"]);
    assert_eq!(sandbox.aws.connections(), 0);
}

#[test]
fn azure_devops_refusals_are_passed_on() {
    let (sandbox, options) = signed_in(Source::AzureDevOps);
    let stale = sandbox.get(&options).env("SYSTEM_ACCESSTOKEN", "stale");
    stale.run().fails(REFUSED).mentions(&["Azure DevOps", "TF400813"]);

    let by_name = sandbox.get(&options.replace(CONNECTION, "aws&deploy")).run();
    by_name.fails(REFUSED).mentions(&["No service connection", "not its name"]);
    let asked = sandbox.aws.last("AzureDevOpsToken").param("serviceConnectionId");
    assert_eq!(asked.unwrap(), "aws&deploy");
}

#[test]
fn a_source_that_lacks_its_value_or_has_a_fixed_audience_is_a_usage_error() {
    let sandbox = sandbox();
    for (source, fact) in [
        ("azure-devops", "azure-devops:CONNECTION_ID"),
        ("azure-devops:", "azure-devops:CONNECTION_ID"),
        ("command:", "command:LINE"),
        ("gcp:project", "gcp"),
        ("azure-devops:id --audience a", "--audience"),
        ("command:true --audience a", "--audience"),
    ] {
        let get = sandbox.get(&format!("--role-arn {WORKLOAD} --web-identity {source}"));
        get.run().fails(USAGE).mentions(&[fact]);
    }
}

#[test]
fn two_jobs_with_one_home_never_get_each_others_token() {
    // Google's identity belongs to the machine, so jobs on one runner cannot differ in it.
    each_in_parallel(ISSUERS.iter().filter(|it| **it != Source::Google), |source| {
        let runner = sandbox();
        let jobs = ["alice", "bob"].map(|person| {
            let job = Sandbox::with_aws(runner.binary(), runner.aws.clone());
            let options = source.sign_in(&job, person).options;
            job.set_env("HOME", runner.home());
            job.set_env("EKS_TOKEN_CACHE_DIR", runner.cache_dir());
            (job, options, person)
        });
        assert_eq!(jobs[0].1, jobs[1].1, "only the environment may tell the jobs apart");
        let trusts_both = jobs.iter().fold(Role::with_arn(WORKLOAD), |role, (.., person)| {
            crate::sources::trusting_every_issuer(role, person)
        });
        runner.aws.add_role(trusts_both);

        for _ in 0..3 {
            let running = jobs.each_ref().map(|(job, options, _)| job.get(options).spawn());
            for (process, (job, _, person)) in running.into_iter().zip(&jobs) {
                assert_eq!(job.caller_of(&process.wait()).origin, *person);
            }
        }
        assert_eq!(runner.aws.count("AssumeRoleWithWebIdentity"), 2);
    });
}

#[test]
fn no_oidc_token_is_stored_or_logged() {
    each_in_parallel(ISSUERS, |source| {
        let sandbox = sandbox();
        let options = format!("{} --verbose", source.sign_in(&sandbox, "alice").options);
        sandbox.set_env("EKS_TOKEN_LOG", sandbox.path(".cache/log"));
        sandbox.write(".cache/log", "");
        sandbox.caller(&options);
        sandbox.aws.add_role(Role::with_arn(WORKLOAD));
        sandbox.advance(20 * MINUTE);
        sandbox.get(&options).run().fails(REFUSED);

        let kept = all_text_under(&sandbox.path(".cache")) + &all_text_under(&sandbox.cache_dir());
        for call in sandbox.aws.calls_to("AssumeRoleWithWebIdentity") {
            let token = call.param("WebIdentityToken").unwrap();
            assert!(!kept.contains(token.rsplit('.').next().unwrap()));
        }
    });
}

/// The statement that `doctor` prints for a role that trusts nobody.
fn statement_from_doctor(sandbox: &Sandbox, options: &str) -> Value {
    sandbox.aws.add_role(Role::with_arn(WORKLOAD));
    let diagnosis = sandbox.eks_token(&format!("doctor -i prod {options}")).diagnose();
    let text = diagnosis.blames("sts", &["trust policy"]).text("sts");
    let json = serde_json::Deserializer::from_str(&text[text.find("\n{").expect(&text)..]);
    json.into_iter().next().unwrap().unwrap()
}

#[test]
fn the_statement_that_doctor_prints_lets_that_job_in_and_no_other() {
    each_in_parallel(ISSUERS, |source| {
        let sandbox = sandbox();
        let options = source.sign_in(&sandbox, "alice").options;
        let role =
            Role::with_arn(WORKLOAD).with_statement(statement_from_doctor(&sandbox, &options));
        sandbox.aws.add_role(role.clone());
        assert_eq!(sandbox.caller(&options).origin, "alice");

        source.sign_in(&sandbox, "bob");
        sandbox.aws.add_role(role);
        sandbox.get(&options).arg("--no-cache").run().fails(REFUSED);
    });
}

#[test]
fn doctor_writes_googles_statement_in_the_form_that_iam_wants() {
    let sandbox = sandbox();
    let options = Source::Google.sign_in(&sandbox, "1001").options;
    let statement = statement_from_doctor(&sandbox, &options);
    assert_eq!(statement["Principal"]["Federated"], GOOGLE_ISSUER["https://".len()..]);
    let want = json!({"StringEquals": {
        "accounts.google.com:aud": "1001",
        "accounts.google.com:oaud": "sts.amazonaws.com",
        "accounts.google.com:sub": "1001",
    }});
    assert_eq!(statement["Condition"], want);
}

#[test]
fn doctors_statement_holds_for_the_next_run_of_the_same_pipeline() {
    let bitbucket = "https://api.bitbucket.org/2.0/workspaces/acme/pipelines-config/identity/oidc";
    for (issuer, [first, next, stranger]) in [
        (
            "https://agent.buildkite.com",
            ["main:commit:1:step:a", "main:commit:2:step:b", "main2:commit:1:step:a"]
                .map(|end| format!("organization:acme:pipeline:shop:ref:refs/heads/{end}")),
        ),
        (
            "https://oidc.circleci.com/org/1",
            [(1, "main"), (2, "main"), (1, "dev")].map(|(user, branch)| {
                format!("org/1/project/2/user/{user}/vcs-origin/acme/vcs-ref/refs/heads/{branch}")
            }),
        ),
        (bitbucket, ["{r}:{env}:{1}", "{r}:{env}:{2}", "{r}:{other}:{1}"].map(String::from)),
        (
            "https://app.terraform.io",
            ["prod:run_phase:apply", "prod:run_phase:apply", "prod:run_phase:plan"]
                .map(|end| format!("organization:acme:project:shop:workspace:{end}")),
        ),
    ] {
        let sandbox = sandbox();
        let options = format!("--role-arn {WORKLOAD} --web-identity env:JWT");
        let run_as = |subject| sandbox.set_env("JWT", sandbox.aws.web_token(issuer, "a", subject));
        run_as(&first);
        let statement = statement_from_doctor(&sandbox, &options);
        sandbox.aws.add_role(Role::with_arn(WORKLOAD).with_statement(statement));

        run_as(&next);
        assert_eq!(sandbox.caller(&options).origin, next);
        run_as(&stranger);
        sandbox.get(&options).run().fails(REFUSED);
    }
}

#[test]
fn doctor_says_who_else_its_statement_would_let_in() {
    let (github, circleci) = (harness::GITHUB_ISSUER, "https://oidc.circleci.com/org/1");
    let bitbucket = "https://api.bitbucket.org/2.0/workspaces/acme/pipelines-config/identity/oidc";
    let buildkite = "organization:acme:pipeline:shop:ref:refs/heads/main:commit:1:step:a";
    let sandbox = sandbox();
    let advice_for = |issuer, audience: Value, subject: &str| {
        let end = sandbox.aws.now() + 5 * MINUTE;
        let claims = json!({"iss": issuer, "aud": audience, "sub": subject, "exp": end});
        let doctor = sandbox.eks_token(&format!("doctor -r {WORKLOAD} --web-identity env:JWT"));
        let screen = doctor.env("JWT", sandbox.aws.sign_jwt(&claims)).run().stdout;
        screen.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    for (issuer, subject, others) in [
        (github, "repo:acme/shop:pull_request", Some("every pull request")),
        ("https://git.acme.test/_services/token", "repo:a/b:pull_request", Some("every pull")),
        (github, "repo:acme/shop:environment:prod", Some("every job that names this environment")),
        (github, "repository_owner:acme", Some("every job whose customised subject")),
        (github, "repo:acme/shop:ref:refs/heads/main", None),
        (harness::CLUSTER_ISSUER, "system:serviceaccount:ci:default", Some("every pod")),
        (harness::CLUSTER_ISSUER, "system:serviceaccount:default:runner", None),
        ("https://agent.buildkite.com", buildkite, Some("every step of every build")),
        (bitbucket, "{r}:{1}", Some("every step in this repository")),
        (bitbucket, "{r}:{env}:{1}", Some("every step that deploys")),
        (circleci, "org/1/project/2/user/3", Some("every job of this project")),
        (circleci, "org/1/project/2/user/3/vcs-origin/a/vcs-ref/b", Some("every job on this")),
    ] {
        let advice = advice_for(issuer, json!("a"), subject);
        assert!(advice.contains("sts:AssumeRoleWithWebIdentity"), "{advice}");
        let warning = advice
            .split_once("Warning: the statement below gives the role to ")
            .map(|(_, rest)| rest);
        assert_eq!(warning.is_some(), others.is_some(), "{advice}");
        assert!(warning.unwrap_or_default().starts_with(others.unwrap_or_default()), "{advice}");
    }
    assert!(advice_for(github, json!(["a", "b"]), "a").contains("any one of these audiences"));
}

#[test]
fn a_job_with_one_short_token_works_until_its_session_ends() {
    let sandbox = sandbox();
    sandbox.aws.set_web_token_lifetime(5 * MINUTE);
    let options = Source::TokenVariable.sign_in(&sandbox, "alice").options;
    let first = sandbox.caller(&options);
    sandbox.advance(40 * MINUTE);
    assert_eq!(sandbox.caller(&options), first);
    sandbox.advance(17 * MINUTE);
    assert_eq!(sandbox.caller(&options), first);
    sandbox.advance(3 * MINUTE);
    sandbox.get(&options).run().fails(REFUSED).mentions(&["expired"]);
}
