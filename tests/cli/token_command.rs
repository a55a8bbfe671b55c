//! `--web-identity command:LINE`: a program that prints the OIDC token.

use harness::time::MINUTE;
use harness::{CLUSTER_ISSUER, Command, Role, Sandbox};
use serde_json::json;

use crate::sources::{STS_AUDIENCE, WORKLOAD};
use crate::support::*;

/// A job whose program `issue` counts its runs, notes its arguments, and then does `body`.
fn job(body: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.aws.add_role(Role::with_arn(WORKLOAD).trusts_web(CLUSTER_ISSUER, STS_AUDIENCE, "job"));
    sandbox.script("issue", &format!("echo >> runs; printf '%s\\n' \"$@\" > arguments\n{body}"));
    write_fresh_token(&sandbox);
    sandbox
}

fn write_fresh_token(sandbox: &Sandbox) -> String {
    let token = sandbox.aws.web_token(CLUSTER_ISSUER, STS_AUDIENCE, "job");
    sandbox.write("jwt", &token);
    token
}

fn get<'a>(sandbox: &'a Sandbox, line: &str) -> Command<'a> {
    sandbox.get(&format!("--role-arn {WORKLOAD} --web-identity")).arg(format!("command:{line}"))
}

fn runs(sandbox: &Sandbox) -> usize {
    std::fs::read(sandbox.path("runs")).map_or(0, |marks| marks.len())
}

#[test]
fn it_runs_on_every_call_and_its_session_is_reused() {
    let sandbox = job("cat jwt");
    let caller = || sandbox.caller_of(get(&sandbox, "issue").run().is_quiet());
    let first = caller();
    sandbox.advance(10 * MINUTE);
    write_fresh_token(&sandbox);
    assert_eq!((caller(), runs(&sandbox)), (first.clone(), 2));

    sandbox.advance(60 * MINUTE);
    write_fresh_token(&sandbox);
    assert_ne!(caller(), first);
    assert_eq!(runs(&sandbox), 3);
}

#[test]
fn tokens_that_differ_in_their_session_tags_share_no_session() {
    let sandbox = job("cat jwt");
    let [blue, red] = ["blue", "red"].map(|team| {
        let claims = json!({
            "iss": CLUSTER_ISSUER, "aud": STS_AUDIENCE, "sub": "job",
            "iat": sandbox.aws.now(), "exp": sandbox.aws.now() + 10 * MINUTE,
            "https://aws.amazon.com/tags": {"principal_tags": {"team": [team]}},
        });
        sandbox.write("jwt", sandbox.aws.sign_jwt(&claims));
        sandbox.caller_of(&get(&sandbox, "issue").run())
    });
    assert_ne!(blue.access_key_id, red.access_key_id);
}

#[test]
fn many_callers_at_once_share_one_exchange() {
    let sandbox = job("cat jwt");
    for output in stampede((0..8).map(|_| get(&sandbox, "issue"))) {
        sandbox.caller_of(&output);
    }
    assert_eq!(sandbox.aws.count("AssumeRoleWithWebIdentity"), 1);
}

#[test]
fn the_line_is_split_into_words_and_no_shell_reads_it() {
    let sandbox = job("cat jwt");
    let line = r#"issue --claims '{"aud": "a:b"}' $HOME ; "two words" > out"#;
    sandbox.caller_of(&get(&sandbox, line).run());
    let want = "--claims\n{\"aud\": \"a:b\"}\n$HOME\n;\ntwo words\n>\nout\n";
    assert_eq!(sandbox.read("arguments"), want);

    get(&sandbox, "issue 'open").run().fails(USAGE).mentions(&["--web-identity", "quot"]);
    get(&sandbox, "  ").run().fails(USAGE).mentions(&["--web-identity"]);
}

#[test]
fn a_session_is_found_by_the_tokens_issuer_subject_and_audience() {
    let sandbox = job("cat jwt");
    let first = sandbox.caller_of(&get(&sandbox, "issue").run());
    assert_eq!(
        sandbox.caller_of(&get(&sandbox, "issue").env("BUILDKITE_JOB_ID", "2").run()),
        first
    );
    for (issuer, audience, subject) in [
        ("https://other.test", STS_AUDIENCE, "job"),
        (CLUSTER_ISSUER, "other", "job"),
        (CLUSTER_ISSUER, STS_AUDIENCE, "other"),
    ] {
        sandbox.write("jwt", sandbox.aws.web_token(issuer, audience, subject));
        get(&sandbox, "issue").run().fails(REFUSED);
    }
}

#[test]
fn under_reuse_it_is_not_run_and_its_token_is_not_stored() {
    let sandbox = job("cat jwt");
    let caller =
        || sandbox.caller_of(&get(&sandbox, "issue").args(["--reuse-helper", "30m"]).run());
    let first = caller();
    sandbox.advance(20 * MINUTE);
    assert_eq!((caller(), runs(&sandbox)), (first, 1));
    assert!(!all_text_under(&sandbox.cache_dir()).contains(&sandbox.read("jwt")));
    sandbox.advance(11 * MINUTE);
    write_fresh_token(&sandbox);
    caller();
    assert_eq!(runs(&sandbox), 2);
}

#[test]
fn output_as_programs_really_print_it_gives_the_bare_token() {
    for format in [r"%s\n", r"%s\r\n", r"\n  %s \n\n", r#""%s"\n"#, r"\357\273\277%s"] {
        let sandbox = job(&format!("printf '{format}' \"$(cat jwt)\"; echo 'a notice' >&2"));
        sandbox.caller_of(&get(&sandbox, "issue").run());
        let sent = sandbox.aws.last("AssumeRoleWithWebIdentity").param("WebIdentityToken");
        assert_eq!(sent.unwrap(), sandbox.read("jwt"), "{format}");
    }
}

#[test]
fn output_that_is_no_jwt_is_neither_shown_nor_sent_on() {
    for (body, fact) in [
        ("true", "printed nothing"),
        ("echo hunter2", "not a JWT"),
        ("echo hunter2.hunter2.hunter2", "not a JWT"),
        ("echo 'hunter2:'; cat jwt", "not a JWT"),
        ("cat jwt; echo; echo hunter2", "not a JWT"),
        (r#"printf '{"hunter2": "%s"}' "$(cat jwt)""#, "not a JWT"),
        ("yes hunter2", "issue"),
    ] {
        let sandbox = job(body);
        let output = get(&sandbox, "issue").arg("--verbose").run();
        assert!(
            !output.fails(CONFIGURATION).mentions(&[fact]).stderr.contains("hunter2"),
            "{output}"
        );
        assert_eq!(sandbox.aws.connections(), 0);
    }
}

#[test]
fn a_program_that_fails_or_is_missing_is_named_without_its_arguments() {
    let sandbox = job("cat jwt; echo 'the job has ended' >&2; exit 3");
    for (line, fact) in
        [("issue --key hunter2", "the job has ended"), ("isssue --key hunter2", "PATH")]
    {
        let output = get(&sandbox, line).arg("--verbose").run();
        output.fails(CONFIGURATION).mentions(&[line.split(' ').next().unwrap(), fact]);
        assert!(!output.stderr.contains("hunter2"), "{output}");
    }
}

#[test]
fn a_token_that_the_shell_put_in_place_of_its_source_is_not_shown() {
    let sandbox = job("cat jwt");
    let token = sandbox.read("jwt");
    for kind in ["command:", "command: ", "command:'", "azure-devops:", "env:", ""] {
        let get = sandbox.get(&format!("--role-arn {WORKLOAD} --verbose --web-identity"));
        let output = get.arg(format!("{kind}{token}")).run();
        assert!(!output.fails(USAGE).mentions(&["a token"]).stderr.contains("eyJ"), "{output}");
    }
}

#[test]
fn an_entry_that_add_writes_finds_the_program_from_any_folder() {
    let sandbox = job(r#"cat "$HOME/jwt""#);
    sandbox.aws.add_cluster(harness::Cluster::new("prod", "eu-west-1"));
    std::fs::copy(sandbox.bin_dir().join("issue"), sandbox.path("my issuer")).unwrap();
    let add =
        format!("kubeconfig add --cluster-name prod --region eu-west-1 --role-arn {WORKLOAD}");
    let add = sandbox.eks_token(&add).args(["--web-identity", r#"command:"./my issuer" "it's" b"#]);
    add.run().succeeds();

    let context = "arn:aws:eks:eu-west-1:111122223333:cluster/prod";
    let whoami = sandbox.eks_token(&format!("whoami --no-cache --context {context}"));
    whoami.in_shell(r#"cd .kube && exec "$@""#).run().succeeds();
    assert_eq!(sandbox.read(".kube/arguments"), "it's\nb\n");
}

#[test]
fn doctor_runs_it_from_its_own_option_and_never_from_a_kubeconfig() {
    let sandbox = job("cat jwt");
    let options = format!("--cluster-name prod --role-arn {WORKLOAD} --web-identity command:issue");
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1", "command": "eks-token", "interactiveMode": "Never",
        "args": format!("get {options}").split(' ').collect::<Vec<_>>(),
    });
    let config = json!({
        "current-context": "prod",
        "contexts": [{"name": "prod", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "https://prod.test"}}],
        "users": [{"name": "u", "user": {"exec": exec}}],
    });
    sandbox.write(".kube/config", config.to_string());

    for command in ["doctor", "doctor --context prod", "doctor --refresh"] {
        sandbox.run(command).prints(&["issue"]);
    }
    assert_eq!(runs(&sandbox), 0);

    sandbox.eks_token(&format!("doctor {options}")).diagnose().says("token", "ok", &[]);
    assert_eq!(runs(&sandbox), 1);
}
