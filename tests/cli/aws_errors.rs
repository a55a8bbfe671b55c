//! What becomes of each error that AWS is known to give, and of one that it is not.

use std::collections::BTreeSet;

use harness::time::{HOUR, MINUTE, wait_for};
use harness::{ACCOUNT, Cluster, ModelledError, Output, SSO_REGION, START_URL, Sandbox, Service};

use self::Handling::*;
use crate::identity_center::{WORK, signed_in};
use crate::sources::Source;
use crate::support::*;

const DEVICE: &str = "arn:aws:iam::111122223333:mfa/alice";
const UNKNOWN: &str = "an error that eks-token does not know";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Handling {
    /// It is not sent again, and no cached session stands in. With its exit code.
    Final(i32),
    /// It is retried, a cached session that is still valid stands in, and it exits with 6.
    Passing,
    /// It is sent again more slowly, for longer than a test can wait.
    Paced,
}

const STS: &str = "AssumeRole AssumeRoleWithWebIdentity GetSessionToken GetCallerIdentity";
const SIGNED: &str = "AssumeRole GetSessionToken GetCallerIdentity";
const WEB: &str = "AssumeRoleWithWebIdentity";
const NEW_SIGN_IN: &str = "RegisterClient StartDeviceAuthorization";
const OIDC: &str = "RegisterClient StartDeviceAuthorization CreateToken";
const EKS: &str = "ListClusters DescribeCluster";
const AGENT: &str = "ContainerCredentials";
const IMDS: &str = "ImdsToken ImdsCredentials";

/// Operations, codes or reasons, what is done, and what is said beside AWS's own words.
#[rustfmt::skip]
const TABLE: &[(&str, &str, Handling, &str)] = &[
    (STS, "Throttling", Passing, "is limiting requests"),
    (STS, "InternalFailure ServiceUnavailable", Passing, "Try again in a moment"),
    (STS, "RegionDisabledException", Final(REFUSED), "Activate STS for this region"),
    (STS, "PackedPolicyTooLarge", Final(REFUSED), "fewer session tags"),
    (STS, "ValidationError MalformedPolicyDocument InvalidContextAssertion InvalidParameterValue", Final(REFUSED), "STS answered"),
    (SIGNED, "ExpiredToken ExpiredTokenException", Final(REFUSED), "your AWS credentials have expired"),
    (SIGNED, "InvalidClientTokenId", Final(REFUSED), "does not recognize your credentials"),
    (SIGNED, "SignatureDoesNotMatch", Final(REFUSED), "the secret key or this machine's clock"),
    ("AssumeRole AssumeRoleWithWebIdentity", "AccessDenied", Final(REFUSED), "trust policy"),
    ("GetSessionToken GetCallerIdentity", "AccessDenied", Final(REFUSED), "STS answered"),
    (WEB, "ExpiredTokenException InvalidIdentityToken IDPRejectedClaim", Final(REFUSED), "does not accept the OIDC token"),
    (WEB, "IDPCommunicationError", Passing, "signing keys of the OIDC token's issuer"),

    ("GetRoleCredentials", "ForbiddenException ResourceNotFoundException", Final(REFUSED), "eks-token logout"),
    ("GetRoleCredentials ListAccounts", "UnauthorizedException", Final(NEEDS_LOGIN), "your sign-in to acme has ended"),
    ("GetRoleCredentials ListAccounts", "TooManyRequestsException", Passing, "is limiting requests"),
    ("GetRoleCredentials ListAccounts ListAccountRoles", "InvalidRequestException", Final(REFUSED), "Identity Center answered"),
    ("ListAccounts ListAccountRoles", "ResourceNotFoundException", Final(REFUSED), "Identity Center answered"),
    ("ListAccountRoles", "UnauthorizedException", Final(REFUSED), "no longer accepts your sign-in"),
    ("ListAccountRoles", "TooManyRequestsException", Paced, ""),

    (OIDC, "KMS_AccessDeniedException KMS_DisabledException KMS_InvalidKeyUsageException KMS_InvalidStateException KMS_NotFoundException", Final(REFUSED), "cannot use its KMS key"),
    (OIDC, "SlowDownException", Passing, "is limiting requests"),
    (OIDC, "InternalServerException", Passing, "Try again in a moment"),
    (OIDC, "InvalidScopeException", Final(REFUSED), "sso_registration_scopes"),
    (NEW_SIGN_IN, "InvalidRequestException", Final(REFUSED), "The region is most likely wrong"),
    (NEW_SIGN_IN, "InvalidClientMetadataException InvalidRedirectUriException UnsupportedGrantTypeException", Final(REFUSED), "start: Identity Center answered"),
    (NEW_SIGN_IN, "InvalidClientException UnauthorizedClientException", Final(REFUSED), "start: Identity Center answered"),
    ("CreateToken", "AccessDeniedException ExpiredTokenException InvalidGrantException InvalidRequestException", Final(NEEDS_LOGIN), "your sign-in to acme has ended"),
    ("CreateToken", "InvalidClientException UnauthorizedClientException", Final(NEEDS_LOGIN), "your sign-in to acme has ended"),
    ("CreateToken", "AuthorizationPendingException UnsupportedGrantTypeException", Final(REFUSED), "cannot renew your sign-in"),

    ("CreateOAuth2Token", "TOKEN_EXPIRED AUTHCODE_EXPIRED USER_CREDENTIALS_CHANGED ValidationException", Final(NEEDS_LOGIN), "aws login"),
    ("CreateOAuth2Token", "INSUFFICIENT_PERMISSIONS", Final(REFUSED), "signin:CreateOAuth2Token"),
    ("CreateOAuth2Token", "TooManyRequestsError InternalServerException", Passing, "Try again in a moment"),

    (EKS, "ClientException InvalidParameterException", Final(REFUSED), "EKS answered"),
    (EKS, "AccessDeniedException", Final(REFUSED), "Allow this identity eks:DescribeCluster"),
    (EKS, "ExpiredTokenException", Final(REFUSED), "your AWS credentials have expired"),
    (EKS, "InvalidSignatureException", Final(REFUSED), "the secret key or this machine's clock"),
    (EKS, "UnrecognizedClientException", Final(REFUSED), "does not recognize your credentials"),
    (EKS, "ServerException ServiceUnavailableException", Passing, "Try again in a moment"),
    (EKS, "TooManyRequestsException", Paced, ""),

    (AGENT, "AccessDeniedException ExpiredTokenException InvalidParameterException InvalidRequestException", Final(REFUSED), "has an association"),
    (AGENT, "InvalidTokenException ResourceNotFoundException InvalidIdInRequest NoIdInRequest", Final(REFUSED), "check the task role"),
    (AGENT, "ThrottlingException InternalServerException ServiceUnavailableException", Passing, "Try again in a moment"),
    (AGENT, "InternalServerError CredentialsUninitialized", Passing, "Try again in a moment"),
    (IMDS, "TooManyRequests ServiceUnavailable", Passing, "Try again in a moment"),
    ("ImdsToken", "Forbidden", Final(CONFIGURATION), "found no AWS credentials"),
    ("ImdsCredentials", "Forbidden Unauthorized", Final(REFUSED), "serves IMDSv2"),
    ("ImdsCredentials", "AssumeRoleUnauthorizedAccess", Final(REFUSED), "sts:AssumeRole to ec2.amazonaws.com"),
];

/// Advice that names one cause. It may appear only where the table expects it.
const GUESSES: [&str; 5] =
    ["trust policy", "most likely wrong", "has ended", "are assigned", "has an association"];

/// A command that makes one operation's call.
struct Scene {
    sandbox: Sandbox,
    line: String,
    /// After this long, what the command has cached is due for renewal, and still valid.
    due_after: Option<i64>,
}

/// No command fails because one of these does: `logout` warns, and `doctor` says what it could not read.
const NEVER_FATAL: [&str; 6] = [
    "Logout",
    "ListAccessEntries",
    "DescribeAccessEntry",
    "ListAssociatedAccessPolicies",
    "ListPodIdentityAssociations",
    "DescribePodIdentityAssociation",
];

impl Scene {
    fn of(action: &str) -> Self {
        let get = |options: &str| format!("get --cluster-name prod {options}");
        let with = |source: Source| {
            let sandbox = sandbox();
            source.sign_in(&sandbox, "alice");
            sandbox
        };
        let (sandbox, line, due_after) = match action {
            "AssumeRole" => (alice(), get(AS_ADMIN), Some(20 * MINUTE)),
            "AssumeRoleWithWebIdentity" => (with(Source::Irsa), get(""), Some(20 * MINUTE)),
            "GetSessionToken" => (
                alice(),
                get(&format!("--mfa-serial {DEVICE} --mfa-session 1h --mfa-code 123456")),
                None,
            ),
            "GetCallerIdentity" => (alice(), "whoami".into(), None),
            "GetRoleCredentials" => (signed_in(8 * HOUR), get(WORK), Some(55 * MINUTE)),
            "ListAccounts" => {
                (signed_in(HOUR), "login --sso-session acme --if-needed".into(), None)
            }
            "ListAccountRoles" => {
                (signed_in(HOUR), format!("setup {START_URL} --sso-region {SSO_REGION}"), None)
            }
            "RegisterClient" | "StartDeviceAuthorization" => {
                (signed_in(HOUR), format!("login {WORK} --use-device-code"), None)
            }
            "CreateToken" => (signed_in(20 * MINUTE), get(WORK), Some(55 * MINUTE)),
            "CreateOAuth2Token" => {
                let sandbox = with(Source::ConsoleLogin);
                sandbox.aws.add_role(harness::Role::with_arn(ADMIN));
                (sandbox, get(AS_ADMIN), Some(20 * MINUTE))
            }
            "ListClusters" | "DescribeCluster" => {
                let sandbox = alice();
                sandbox.aws.add_cluster(Cluster::new("prod", "eu-west-1"));
                (sandbox, "kubeconfig add --all --region eu-west-1".into(), None)
            }
            "ContainerCredentials" => (with(Source::PodIdentity), get(""), None),
            "ImdsToken" | "ImdsCredentials" => {
                (with(Source::Instance), get("--region eu-west-1"), None)
            }
            _ => panic!("no command is known to call {action}"),
        };
        Self { sandbox, line, due_after }
    }

    /// With nothing cached that could stand in.
    fn fails_with(&self, error: ModelledError) -> (Output, usize) {
        let Self { sandbox, line, due_after } = self;
        sandbox.advance(due_after.unwrap_or(0));
        sandbox.aws.fail_with(error);
        (sandbox.run(line), sandbox.aws.count(error.action))
    }

    fn lets_a_session_stand_in(&self, error: ModelledError) -> bool {
        self.sandbox.run(&self.line).succeeds();
        let earlier = self.sandbox.aws.count(error.action);
        let (output, calls) = self.fails_with(error);
        assert!(calls > earlier, "the session was not due\n{output}");
        output.code == Some(0)
    }
}

fn row(error: &ModelledError) -> (Handling, &'static str) {
    let has = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    let find = |word| TABLE.iter().find(|row| has(row.0, error.action) && has(row.1, word));
    let row = error.reason.and_then(find).or_else(|| find(error.code));
    row.map(|row| (row.2, row.3)).unwrap_or_else(|| panic!("the table lacks {error:?}"))
}

#[track_caller]
fn assert_says(output: &Output, error: &ModelledError, advice: &str) {
    // Instance metadata has only a status, unless that is 200.
    match error.service == Service::Imds && error.status != 200 {
        true => output.mentions(&[&error.status.to_string(), advice]),
        false => output.mentions(&[
            error.code,
            error.reason.unwrap_or_default(),
            &error.message(),
            advice,
        ]),
    };
    assert_eq!(output.stderr.contains(UNKNOWN), advice == UNKNOWN, "{output}");
}

fn check(error: ModelledError) {
    let (handling, advice) = row(&error);
    let scene = Scene::of(error.action);
    if handling == Paced {
        scene.sandbox.aws.fail_with(error);
        let process = scene.sandbox.eks_token(&scene.line).spawn();
        wait_for("another try", || (scene.sandbox.aws.count(error.action) > 1).then_some(()));
        scene.sandbox.aws.heal();
        process.wait().succeeds();
        return;
    }
    let (output, calls) = scene.fails_with(error);
    assert_says(
        output.exits(if let Final(code) = handling { code } else { NETWORK }),
        &error,
        advice,
    );
    // A refused access token is replaced, and the new one is tried.
    let tries = if error.action == "GetRoleCredentials" && error.status == 401 { 2 } else { 1 };
    assert_eq!(calls > tries, handling == Passing, "{calls} calls\n{output}");

    let is_about_the_token = advice.contains("OIDC token") && handling != Passing;
    let is_expected = |guess: &str| match guess {
        "trust policy" => advice == guess || is_about_the_token || error.status == 200,
        "has ended" => handling == Final(NEEDS_LOGIN),
        "are assigned" => advice.contains("logout"),
        "has an association" => error.service == Service::Container && handling != Passing,
        _ => advice.contains(guess),
    };
    let guess = GUESSES.iter().find(|guess| output.stderr.contains(**guess) && !is_expected(guess));
    assert_eq!(guess, None, "{output}");

    if scene.due_after.is_some() {
        assert_eq!(Scene::of(error.action).lets_a_session_stand_in(error), handling == Passing);
    }
}

fn errors_of(service: Service) -> impl Iterator<Item = ModelledError> {
    ModelledError::all().into_iter().filter(move |error| error.service == service)
}

#[test]
fn every_error_of_sts() {
    each_in_parallel(errors_of(Service::Sts), check);
}

#[test]
fn every_error_of_the_access_portal() {
    let (of_logout, others): (Vec<_>, _) =
        errors_of(Service::Sso).partition(|it| it.action == "Logout");
    // `login --if-needed` answers this one with a new sign-in, and so needs a person.
    let needs_a_person =
        |error: &ModelledError| error.action == "ListAccounts" && error.status == 401;
    each_in_parallel(others, |error| match needs_a_person(&error) {
        true => {
            let Scene { sandbox, line, .. } = Scene::of(error.action);
            sandbox.aws.fail_with(error);
            let login = sandbox.eks_token(&line).spawn();
            let page = login.wait_for_word("/authorize?");
            sandbox.aws.heal();
            sandbox.aws.approve_sign_in(&page, "alice");
            login.wait().succeeds();
        }
        false => check(error),
    });
    each_in_parallel(of_logout, |error| {
        let sandbox = signed_in(HOUR);
        sandbox.aws.fail_with(error);
        let output = sandbox.run(&format!("logout {WORK}"));
        match error.status {
            401 => drop(output.succeeds().mentions(&["Signed out of acme"])),
            _ => assert_says(output.succeeds(), &error, "AWS was not told"),
        }
        assert!(!sandbox.sso_login_file("acme").exists());
    });
}

#[test]
fn every_error_of_a_sign_in() {
    each_in_parallel(errors_of(Service::SsoOidc).chain(errors_of(Service::Signin)), check);
}

#[test]
fn every_error_of_a_local_credential_service() {
    each_in_parallel(errors_of(Service::Container).chain(errors_of(Service::Imds)), check);
}

#[test]
fn every_error_of_eks() {
    let (of_a_search, others): (Vec<_>, _) =
        errors_of(Service::Eks).partition(|it| EKS.contains(it.action) && it.status != 404);
    let checked: BTreeSet<_> = of_a_search.iter().map(|error| error.code).collect();
    each_in_parallel(of_a_search, check);

    // The other operations are doctor's, and their errors are read by the same code.
    for code in BTreeSet::from_iter(others.iter().map(|error| error.code)).difference(&checked) {
        let error = others.iter().find(|error| error.code == *code).unwrap();
        let error = ModelledError { action: "DescribeCluster", ..*error };
        let sandbox = alice();
        sandbox.aws.fail_with(error);
        let output = sandbox.run("kubeconfig add --cluster-name prod --region eu-west-1");
        match error.status {
            404 => drop(output.fails(REFUSED).mentions(&["has no cluster prod"])),
            _ => assert_says(output.fails(REFUSED), &error, "EKS answered"),
        }
    }
}

#[test]
fn an_error_that_no_model_has_is_reported_as_unknown_and_ends_nothing() {
    let known = ModelledError::all();
    let services = [Service::Sts, Service::Sso, Service::SsoOidc, Service::Signin, Service::Eks];
    let mut operations: Vec<_> = known
        .iter()
        .filter(|it| services.contains(&it.service) && !NEVER_FATAL.contains(&it.action))
        .map(|it| (it.action, it.service))
        .collect();
    operations.sort_by_key(|(action, _)| *action);
    operations.dedup();
    let errors = operations
        .into_iter()
        .map(|(action, service)| ModelledError::parse(service, action, "400 BrandNewException"));
    let new_reason = ModelledError::parse(
        Service::SsoOidc,
        "CreateToken",
        "400 AccessDeniedException/BRAND_NEW",
    );
    each_in_parallel(errors.chain([new_reason]), |error| {
        let scene = Scene::of(error.action);
        let (output, calls) = scene.fails_with(error);
        assert_says(output.exits(REFUSED), &error, UNKNOWN);
        assert_eq!(calls, 1);
        assert!(!GUESSES.iter().any(|guess| output.stderr.contains(guess)), "{output}");
    });
}

#[test]
fn a_refresh_that_an_administrator_has_to_repair_is_tried_again_afterwards() {
    for (service, action, error) in [
        (Service::SsoOidc, "CreateToken", "400 AccessDeniedException/KMS_AccessDeniedException"),
        (
            Service::Signin,
            "CreateOAuth2Token",
            "403 AccessDeniedException/INSUFFICIENT_PERMISSIONS",
        ),
    ] {
        let scene = Scene::of(action);
        scene.fails_with(ModelledError::parse(service, action, error)).0.fails(REFUSED);
        scene.sandbox.aws.heal();
        assert_eq!(scene.sandbox.caller_of(&scene.sandbox.run(&scene.line)).origin, "alice");
    }
}

#[test]
fn a_key_that_fails_while_a_device_code_waits_is_not_blamed_on_the_person() {
    let sandbox = signed_in(HOUR);
    let error = ModelledError::parse(
        Service::SsoOidc,
        "CreateToken",
        "400 InvalidRequestException/KMS_DisabledException",
    );
    sandbox.aws.fail_with(error);
    assert_says(
        sandbox.run(&format!("login {WORK} --use-device-code")).fails(REFUSED),
        &error,
        "KMS key",
    );
}

#[test]
fn a_mistyped_scope_is_named_and_the_region_is_not_blamed() {
    let sandbox = sandbox();
    sandbox.write_config(harness::sso_config("work").replace("account:access", "acount:access"));
    let output = sandbox.run(&format!("login {WORK}"));
    output.fails(REFUSED).mentions(&["Invalid scope provided", "sso_registration_scopes"]);
    assert!(!output.stderr.contains("region"), "{output}");
}

#[test]
fn an_issuer_whose_keys_sts_cannot_get_is_given_another_try() {
    let words = "Couldn't retrieve verification key from your identity provider,  please reference the documentation";
    let fault = harness::Fault::Refuse(400, "InvalidIdentityToken", words);
    let Scene { sandbox, line, .. } = Scene::of(WEB);
    sandbox.aws.fail(Service::Sts, fault.clone());
    let output = sandbox.run(&line);
    output.fails(NETWORK).mentions(&["Couldn't retrieve verification key", "issuer"]);
    assert!(!output.stderr.contains("trust policy"), "{output}");

    sandbox.aws.heal();
    sandbox.aws.fail_next(2, Service::Sts, fault);
    assert_eq!(sandbox.caller("").origin, "alice");
}

#[test]
fn instance_keys_that_are_past_their_expiry_are_used_for_a_short_token() {
    let sandbox = Scene::of("ImdsCredentials").sandbox;
    sandbox.aws.add_role(harness::Role::with_arn(ADMIN));
    sandbox.aws.let_instance_keys_be_overdue();
    let output = sandbox.get("").run();
    assert!(sandbox.caller_of(&output).principal.ends_with("role/alice"));
    assert_near(output.expiry(), sandbox.local_now() + 5 * MINUTE);
    assert_eq!(sandbox.caller(AS_ADMIN).principal, ADMIN);
}

#[test]
fn a_role_is_given_only_to_its_people_and_for_as_long_as_its_permission_set_says() {
    let sandbox = signed_in(8 * HOUR);
    sandbox.aws.assign_to("bob", ACCOUNT, "Acme", &["Admin"]);
    sandbox.aws.assign_to("alice", ACCOUNT, "Acme", &["Long", "Short"]);
    sandbox.aws.set_permission_set_duration("Long", 4 * HOUR);
    sandbox.get(WORK).run().fails(REFUSED).mentions(&[
        "No access",
        "Admin",
        ACCOUNT,
        "eks-token logout",
    ]);

    let sessions = || {
        let options =
            |role| format!("--sso-session acme --sso-account-id {ACCOUNT} --sso-role-name {role}");
        ["Long", "Short"].map(|role| sandbox.caller(&options(role)))
    };
    let [long, short] = sessions();
    sandbox.advance(2 * HOUR);
    let [long_later, short_later] = sessions();
    assert_eq!((long == long_later, short == short_later), (true, false));
}

#[test]
fn a_long_duration_is_blamed_only_if_sts_names_it() {
    for (words, is_blamed) in [
        ("The requested DurationSeconds exceeds the MaxSessionDuration set for this role.", true),
        ("Value '50000' at 'durationSeconds' failed to satisfy constraint", true),
        ("Value at 'externalId' failed to satisfy constraint", false),
    ] {
        let sandbox = alice();
        sandbox.aws.fail(Service::Sts, harness::Fault::Refuse(400, "ValidationError", words));
        let output = sandbox.get(&format!("{AS_ADMIN} --duration 7200")).run();
        assert_eq!(
            output.fails(REFUSED).stderr.contains("Lower --duration"),
            is_blamed,
            "{output}"
        );
    }
}
