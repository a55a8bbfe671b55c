//! Signs in to Identity Center, and stores the result where the AWS CLI finds it too.

use std::time::{Duration, Instant};

use aws_sdk_ssooidc::Client;
use aws_sdk_ssooidc::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sdk_ssooidc::operation::create_token::CreateTokenOutput;
use aws_sdk_ssooidc::operation::create_token::builders::CreateTokenFluentBuilder;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use serde_json::json;
use url::Url;

use super::callback::{self, Callback};
use super::{oidc_client, record_tokens, start_url};
use crate::credentials::shared_login;
use crate::error::{Error, Kind, Result};
use crate::net::aws::{Aws, unreadable_reply};
use crate::net::settings::Service;
use crate::plan::Sso;
use crate::secret::{Secret, quote_safely, random};
use crate::system::clock::format_time;
use crate::system::{System, browser};

const DEFAULT_SCOPE: &str = "sso:account:access";
const PATIENCE: Duration = Duration::from_secs(600);
const USUAL_POLL_SECONDS: u64 = 5;

#[derive(Clone, Copy)]
pub struct SignInOptions {
    pub use_device_code: bool,
    pub open_browser: bool,
}

struct SignIn<'a> {
    system: &'a System,
    aws: &'a Aws,
    sso: &'a Sso,
    client: Client,
    start_url: String,
    open_browser: bool,
}

struct Registration {
    id: String,
    secret: Secret,
    expires: i64,
}

pub fn sign_in(system: &System, aws: &Aws, sso: &Sso, options: SignInOptions) -> Result<()> {
    // Before the person spends any effort.
    shared_login::check_writable(&sso.login.path)?;
    let run = || {
        let start_url = start_url::resolve(&aws.net, &sso.start_url)?;
        let flow = SignIn {
            system,
            aws,
            sso,
            client: oidc_client(aws, sso),
            start_url,
            open_browser: options.open_browser,
        };
        // The legacy layout has only ever had the device flow.
        let with_pkce = sso.session.is_some() && !options.use_device_code;
        let registration = flow.register(with_pkce)?;
        let tokens = if with_pkce {
            flow.authorize_with_pkce(&registration)
        } else {
            flow.authorize_device(&registration)
        }?;

        let mut login = json!({
            "startUrl": sso.start_url,
            "region": sso.region,
            "clientId": registration.id,
            "clientSecret": registration.secret.expose(),
            "registrationExpiresAt": format_time(registration.expires),
        });
        record_tokens(&mut login, tokens, system.clock.now())?;
        shared_login::replace(system, &sso.login.path, &login)
    };
    run().map_err(|error| error.context(format_args!("cannot sign in at {}", sso.start_url)))
}

impl SignIn<'_> {
    fn scopes(&self) -> Vec<String> {
        let wants_default = self.sso.scopes.is_empty() && self.sso.session.is_some();
        if wants_default { vec![DEFAULT_SCOPE.into()] } else { self.sso.scopes.clone() }
    }

    fn register(&self, with_pkce: bool) -> Result<Registration> {
        let scopes = Some(self.scopes()).filter(|scopes| !scopes.is_empty());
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
            .map_err(suspect_settings)?;
        let (id, secret) = reply.client_id.zip(reply.client_secret).ok_or_else(unreadable)?;
        Ok(Registration {
            id,
            secret: Secret::new(secret),
            expires: reply.client_secret_expires_at,
        })
    }

    fn authorize_with_pkce(&self, registration: &Registration) -> Result<CreateTokenOutput> {
        let unguessable = || {
            random::<48>()
                .map(|bytes| BASE64_URL_SAFE_NO_PAD.encode(bytes))
                .map_err(|cause| Error::other(cause.to_string()))
        };
        let (verifier, state) = (Secret::new(unguessable()?), unguessable()?);
        let callback = Callback::listen()?;
        let mut url = self.authorization_url()?;
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &registration.id)
            .append_pair("redirect_uri", &callback.uri)
            .append_pair("state", &state)
            .append_pair("scopes", &self.scopes().join(" "))
            .append_pair("code_challenge_method", "S256")
            .append_pair(
                "code_challenge",
                &BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.expose().as_bytes())),
            );
        self.show(
            &url,
            "If your browser is on another machine, run this again with --use-device-code.",
        );

        let code = callback.wait_for_code(&state, PATIENCE)?;
        self.system.deadline.restart();
        let request = self
            .token_request(registration, "authorization_code")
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
                .region(&self.sso.region)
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
            suspect_settings(Error::config("Identity Center has no sign-in page in this region"))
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
            .map_err(suspect_settings)?;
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
        );

        let request = self
            .token_request(registration, "urn:ietf:params:oauth:grant-type:device_code")
            .device_code(code.expose());
        let mut interval = u64::try_from(device.interval)
            .ok()
            .filter(|seconds| (1..=60).contains(seconds))
            .unwrap_or(USUAL_POLL_SECONDS);
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            self.system.deadline.restart();
            match self
                .aws
                .call(Service::SsoOidc, &[&registration.secret, &code], || request.clone().send())
            {
                Err(error) if error.has_code(&["AuthorizationPendingException"]) => {}
                Err(error) if error.has_code(&["SlowDownException"]) => {
                    interval += USUAL_POLL_SECONDS
                }
                Err(error) if error.kind == Kind::Refused => {
                    return Err(Error { kind: Kind::Login, ..error });
                }
                outcome => return outcome,
            }
            std::thread::sleep(Duration::from_secs(interval));
        }
        Err(Error::login("the code was not confirmed in time"))
    }

    fn token_request(
        &self,
        registration: &Registration,
        grant_type: &str,
    ) -> CreateTokenFluentBuilder {
        self.client
            .create_token()
            .client_id(&registration.id)
            .client_secret(registration.secret.expose())
            .grant_type(grant_type)
    }

    fn show(&self, url: &Url, advice: &str) {
        let log = &self.system.log;
        log.tell(format_args!("To sign in, open:\n\n{url}\n\n{advice}"));
        if let Some(Err(cause)) =
            self.open_browser.then(|| browser::open(&self.system.env, url.as_str()))
        {
            log.note(format_args!("cannot open a browser: {cause}"));
        }
    }
}

fn suspect_settings(error: Error) -> Error {
    if error.kind == Kind::Network {
        error
    } else {
        error.remedy("Check sso_start_url and sso_region.")
    }
}

fn unreadable() -> Error {
    unreadable_reply(Service::SsoOidc.title(), 200)
}
