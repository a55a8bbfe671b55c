//! Performs a new IAM Identity Center sign-in. It uses either the authorization code flow with
//! PKCE, in a browser on this machine, or the device code flow, which works from any device.

use std::cell::{Cell, RefCell};
use std::io;
use std::time::{Duration, Instant};

use aws_sdk_ssooidc::Client;
use aws_sdk_ssooidc::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sdk_ssooidc::operation::create_token::CreateTokenOutput;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use url::Url;

use super::callback::{self, Callback};
use super::start_url::{self, RegionalHost};
use super::tokens;
use crate::auth::aws::client::{AwsClient, call_once};
use crate::auth::aws::reply;
use crate::auth::aws::settings::Service;
use crate::auth::identity::{Portal, StoredSignIn};
use crate::auth::token::host::Partition;
use crate::error::{Cause, Error, Refusal, Result};
use crate::system::browser::{self, Launch};
use crate::system::clock::format_time;
use crate::system::secret::{Secret, quote_safely, random};
use crate::system::{Env, System};

const APPROVAL_TIMEOUT: Duration = Duration::from_secs(600);
const DEFAULT_POLL_SECONDS: u64 = 5;

#[derive(Clone, Copy)]
pub struct SignInMethod {
    pub use_device_code: bool,
    pub open_browser: bool,
}

impl SignInMethod {
    /// The default method: open a browser if this machine can show one, and otherwise show a device
    /// code to confirm on another device.
    pub fn usual(env: &Env) -> Self {
        let has_browser = browser::can_be_shown(env);
        Self { use_device_code: !has_browser, open_browser: has_browser }
    }

    /// The default method, adjusted by `--use-device-code` and `--no-browser`.
    pub fn chosen(env: &Env, use_device_code: bool, no_browser: bool) -> Self {
        let usual = Self::usual(env);
        Self {
            // With --no-browser the user opens the URL themselves, so a missing display does not
            // force the device code flow.
            use_device_code: use_device_code || usual.use_device_code && !no_browser,
            open_browser: usual.open_browser && !no_browser,
        }
    }
}

/// How the sign-in communicates with the user.
pub trait SignInPrompter {
    /// Shows `text` to the user. Returns false if there is nowhere to show it.
    fn show(&self, text: &str) -> bool;

    /// Tells the user how to switch to a device code. The text completes the sentence "If your
    /// browser is on another machine, …".
    fn device_code_advice(&self) -> &'static str;

    /// Called every second while the sign-in waits for the user's approval. An error ends the wait.
    fn keep_waiting(&self) -> Result<()>;
}

struct SignInFlow<'a> {
    system: &'a System,
    aws: &'a AwsClient,
    portal: &'a Portal,
    client: Client,
    region: &'a str,
    start_url: String,
    open_browser: bool,
    browser: RefCell<Option<Launch>>,
    is_url_shown: Cell<bool>,
    prompter: &'a dyn SignInPrompter,
    started: Instant,
}

/// The OAuth client that `RegisterClient` created for this sign-in.
struct Registration {
    id: String,
    secret: Secret,
    expires: i64,
}

/// Signs the user in, and returns the contents for the sign-in's file in the AWS CLI's format. The
/// caller saves the file.
pub fn sign_in(
    system: &System,
    aws: &AwsClient,
    portal: &Portal,
    method: SignInMethod,
    prompter: &dyn SignInPrompter,
) -> Result<StoredSignIn> {
    let redirect = start_url::redirect(&aws.net, &portal.start_url)?;
    let region = region_for(portal, redirect.as_deref(), prompter)?;
    let start_url = redirect.unwrap_or_else(|| portal.start_url.clone());
    // A profile in the AWS CLI's legacy SSO format has no scopes, and always uses the device code
    // flow.
    let with_pkce = !portal.scopes.is_empty() && !method.use_device_code;
    // The verification page of a device code is dual-stack only if the endpoint that issued the
    // code is. The company's identity provider may accept only the kind of host that the start URL
    // has, so a dual-stack start URL needs the dual-stack endpoint.
    let mut aws = aws.clone();
    aws.settings.dual_stack |=
        !with_pkce && RegionalHost::of(&start_url).is_some_and(|host| host.is_dual_stack);
    let flow = SignInFlow {
        system,
        aws: &aws,
        portal,
        client: tokens::client(&aws, &region),
        region: &region,
        start_url,
        open_browser: method.open_browser,
        browser: RefCell::default(),
        is_url_shown: Cell::new(false),
        prompter,
        started: Instant::now(),
    };
    let registration = flow.register(with_pkce)?;
    let issued = if with_pkce {
        flow.authorize_with_pkce(&registration)
    } else {
        flow.authorize_device(&registration)
    };
    // `SignInRejected` means that an existing sign-in has ended, and here none exists yet.
    let issued =
        issued.map_err(|error| error.reclassify(Refusal::SignInRejected, Refusal::Other))?;

    let mut contents = StoredSignIn {
        start_url: Some(portal.start_url.clone()),
        region: Some(region),
        client_id: Some(Secret::new(registration.id)),
        client_secret: Some(registration.secret),
        registration_expires_at: Some(format_time(registration.expires)),
        ..StoredSignIn::default()
    };
    tokens::record(&mut contents, issued, system.clock.now())?;
    Ok(contents)
}

/// The region to sign in to: that of the portal to which the start URL redirects, if any, and
/// otherwise the configured one. The two differ when a company fails over by pointing its custom
/// start URL at another region's portal.
fn region_for(
    portal: &Portal,
    redirect: Option<&str>,
    prompter: &dyn SignInPrompter,
) -> Result<String> {
    let configured = &portal.region;
    let host = redirect.and_then(RegionalHost::of).filter(|host| host.region != *configured);
    let Some(RegionalHost { region, .. }) = host else { return Ok(configured.clone()) };
    if Partition::of(Some(&region)) != Partition::of(Some(configured)) {
        return Err(Error::config(format!(
            "it leads to a portal in {region}, which is in another partition than {configured}"
        ))
        .remedy(format!("If that is right, set sso_region or --sso-region to {region}.")));
    }
    prompter.show(&format!(
        "Your start URL leads to the portal in {region}, so you sign in there. The AWS CLI can share this sign-in only with sso_region = {region}."
    ));
    Ok(region)
}

impl SignInFlow<'_> {
    fn register(&self, with_pkce: bool) -> Result<Registration> {
        let scopes = Some(self.portal.scopes.clone()).filter(|scopes| !scopes.is_empty());
        let mut request = self
            .client
            .register_client()
            .client_name("eks-token")
            .client_type("public")
            .set_scopes(scopes);
        if with_pkce {
            request = request
                .grant_types("authorization_code")
                .grant_types("refresh_token")
                .redirect_uris(callback::REGISTERED_URI)
                .issuer_url(&self.start_url);
        }
        let reply = self
            .aws
            .call(Service::SsoOidc, &[], || request.clone().send())
            .map_err(|error| self.explain_invalid_request(error))?;
        let (id, secret) = reply.client_id.zip(reply.client_secret).ok_or_else(unreadable)?;
        Ok(Registration {
            id,
            secret: Secret::new(secret),
            expires: reply.client_secret_expires_at,
        })
    }

    fn authorize_with_pkce(&self, registration: &Registration) -> Result<CreateTokenOutput> {
        let random_string = || {
            random::<48>()
                .map(|bytes| BASE64_URL_SAFE_NO_PAD.encode(bytes))
                .map_err(|cause| Error::other(cause.to_string()))
        };
        let (verifier, state) = (Secret::new(random_string()?), random_string()?);
        let callback = Callback::listen()?;
        let mut url = self.authorization_url()?;
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &registration.id)
            .append_pair("redirect_uri", &callback.uri)
            .append_pair("state", &state)
            .append_pair("scopes", &self.portal.scopes.join(" "))
            .append_pair("code_challenge_method", "S256")
            .append_pair(
                "code_challenge",
                &BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.expose().as_bytes())),
            );
        let advice = self.prompter.device_code_advice();
        self.show(&url, &format!("If your browser is on another machine, {advice}."))?;

        let code = callback.wait_for_code(&state, || self.keep_waiting())?;
        let request = self
            .client
            .create_token()
            .client_id(&registration.id)
            .client_secret(registration.secret.expose())
            .grant_type("authorization_code")
            .code(code.expose())
            .code_verifier(verifier.expose())
            .redirect_uri(&callback.uri);
        self.aws.call(Service::SsoOidc, &[&registration.secret, &code, &verifier], || {
            request.clone().send()
        })
    }

    fn authorization_url(&self) -> Result<Url> {
        let settings = &self.aws.settings;
        let endpoint = settings.endpoints.get(&Service::SsoOidc).cloned().or_else(|| {
            let params = Params::builder()
                .region(self.region)
                .use_fips(settings.fips)
                .use_dual_stack(settings.dual_stack)
                .build()
                .ok()?;
            Some(
                pollster::block_on(DefaultResolver::new().resolve_endpoint(&params))
                    .ok()?
                    .url()
                    .to_owned(),
            )
        });
        let url = endpoint.and_then(|endpoint| {
            Url::parse(&format!("{}/authorize", endpoint.trim_end_matches('/'))).ok()
        });
        url.ok_or_else(|| {
            Error::config("Identity Center has no sign-in page in this region")
                .remedy("Check sso_region or --sso-region, and the FIPS and dual-stack settings.")
        })
    }

    fn authorize_device(&self, registration: &Registration) -> Result<CreateTokenOutput> {
        let request = self
            .client
            .start_device_authorization()
            .client_id(&registration.id)
            .client_secret(registration.secret.expose())
            .start_url(&self.start_url);
        let device = self
            .aws
            .call(Service::SsoOidc, &[&registration.secret], || request.clone().send())
            .map_err(|error| self.explain_invalid_request(error))?;
        let url = device
            .verification_uri_complete()
            .or(device.verification_uri())
            .and_then(|url| Url::parse(url).ok());
        let url =
            url.filter(|url| matches!(url.scheme(), "https" | "http")).ok_or_else(unreadable)?;
        let code = Secret::new(device.device_code().ok_or_else(unreadable)?);
        self.show(
            &url,
            &format!(
                "Confirm the code {} there.",
                quote_safely(device.user_code().unwrap_or_default(), &[])
            ),
        )?;

        let mut interval = u64::try_from(device.interval)
            .ok()
            .filter(|seconds| (1..=60).contains(seconds))
            .unwrap_or(DEFAULT_POLL_SECONDS);
        let secrets = [&registration.secret, &code];
        // Approval may take minutes, so tolerate a few failed polls in a row. One lost reply should
        // not make the user start again.
        let mut failures = 0;
        loop {
            let client = tokens::client(&self.aws.with_new_deadline(), self.region);
            let poll = client
                .create_token()
                .client_id(&registration.id)
                .client_secret(registration.secret.expose())
                .grant_type("urn:ietf:params:oauth:grant-type:device_code")
                .device_code(code.expose());
            let error = match call_once(Service::SsoOidc, &secrets, poll.send()) {
                Ok(issued) => return Ok(issued),
                Err(error) => error,
            };
            match *error.cause {
                Cause::Refused { why: Refusal::ApprovalPending, .. } => failures = 0,
                Cause::Refused { why: Refusal::Denied | Refusal::SignInRejected, .. } => {
                    let error = error.reclassify(Refusal::SignInRejected, Refusal::Other);
                    let problem = format!("the code was not confirmed ({})", error.message());
                    return Err(Cause::SignInAbandoned(problem).into());
                }
                Cause::Throttled { .. } => interval += DEFAULT_POLL_SECONDS,
                _ if failures < 3 && error.cause.allows_retry(false) => failures += 1,
                _ => return Err(error),
            }
            for _ in 0..interval {
                self.keep_waiting()?;
                std::thread::sleep(Duration::from_secs(1));
            }
        }
    }

    fn keep_waiting(&self) -> Result<()> {
        if self.started.elapsed() > APPROVAL_TIMEOUT {
            return Err(
                Cause::SignInAbandoned("it was not approved within ten minutes".into()).into()
            );
        }
        let failure = self.browser.borrow_mut().as_mut().and_then(|launch| launch.check().err());
        failure.map_or(Ok(()), |cause| self.continue_without_browser(&cause))?;
        self.prompter.keep_waiting()
    }

    /// Shows the sign-in URL, and opens it in the browser if that is wanted. Fails if neither is
    /// possible.
    fn show(&self, url: &Url, advice: &str) -> Result<()> {
        let name = self.portal.name();
        let lead = match self.open_browser {
            true => format!("Opening your browser to sign in to {name}. If nothing opens, go to:"),
            false => format!("To sign in to {name}, open:"),
        };
        self.is_url_shown.set(self.prompter.show(&format!("{lead}\n{url}\n{advice}\n")));
        match self.open_browser.then(|| browser::open(&self.system.env, url.as_str())) {
            Some(Ok(launch)) => *self.browser.borrow_mut() = Some(launch),
            Some(Err(cause)) => self.continue_without_browser(&cause)?,
            None if self.is_url_shown.get() => {}
            None => {
                let problem = "there is neither a browser nor a terminal";
                return Err(Cause::SignInAbandoned(problem.into()).into());
            }
        }
        Ok(())
    }

    /// Handles a browser that did not start. The sign-in continues if the user has been shown the
    /// URL and can open it themselves, and fails otherwise.
    fn continue_without_browser(&self, cause: &io::Error) -> Result<()> {
        if !self.is_url_shown.get() {
            let problem = format!("your browser could not be started ({cause})");
            return Err(Cause::SignInAbandoned(problem).into());
        }
        self.prompter.show(&format!(
            "Your browser could not be started ({cause}), so open that address yourself."
        ));
        Ok(())
    }

    /// Adds a remedy to an "invalid request" error. Identity Center returns the same error for a
    /// wrong start URL and a wrong region, so the region is blamed if the URL looks well formed.
    fn explain_invalid_request(&self, error: Error) -> Error {
        if error.refusal() != Some(Refusal::InvalidRequest) {
            return error;
        }
        let region = self.region;
        let suspicion = match start_url::is_well_formed(&self.start_url) {
            true => format!(
                "The region is most likely wrong: it must be that of Identity Center itself, and not of your clusters. \
                 If {region} is right, check the spelling of the start URL."
            ),
            false => "The start URL is most likely wrong: it usually looks like https://COMPANY.awsapps.com/start.".into(),
        };
        error.remedy(format!("{suspicion}\nThe AWS access portal shows sso_start_url and sso_region under Access keys."))
    }
}

fn unreadable() -> Error {
    reply::unreadable(Service::SsoOidc.title(), 200)
}
