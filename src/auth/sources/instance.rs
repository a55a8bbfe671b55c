//! Reads an EC2 instance's role credentials and region from the instance metadata service (IMDS).
//! The SDK's IMDSv2 client makes the requests, through our HTTP stack.

use std::time::Duration;

use aws_config::imds::client::Client;
use aws_config::imds::client::error::ImdsError;
use aws_config::provider_config::ProviderConfig;
use aws_smithy_async::rt::sleep::{AsyncSleep, Sleep};
use aws_smithy_async::time::SystemTimeSource;

use super::platform_request::role_credentials;
use crate::auth::aws::{client, reply};
use crate::auth::identity::Instance;
use crate::auth::net::{self, HttpClient, Reply, Request, Route};
use crate::auth::token::EXPIRY_MARGIN;
use crate::auth::token::host::is_region;
use crate::error::{Cause, Error, InstanceRole, Refusal, Result};
use crate::system::clock::MINUTE;
use crate::system::secret::{AccessKeys, Secret, SecretJson};

const WHO: &str = "the instance metadata service";
const REMEDY: &str = "Check that the instance has a role and serves IMDSv2. From a container, its hop limit must be at least 2.";
const ROLES: &str = "/latest/meta-data/iam/security-credentials/";
/// The lifetime that we assume for credentials that IMDS serves at or near their expiry. It is
/// short because there is no way to know how much longer AWS will accept them.
const EXTENDED_LIFETIME: i64 = 6 * MINUTE;
const TOKEN_HEADER: &str = "x-aws-ec2-metadata-token";

/// A client for the instance metadata service.
pub struct Metadata {
    client: Client,
    /// Whether IMDS is being tried only because no other source of credentials was found.
    is_last_resort: bool,
}

impl Metadata {
    pub fn new(net: &HttpClient, instance: &Instance) -> Result<Self> {
        let (net, settings) = (net.clone(), instance.clone());
        // Start from an empty configuration, so that the SDK does not read environment variables or
        // config files itself.
        let config = ProviderConfig::empty()
            .with_http_client(client::http_client(move |request| send(&net, &settings, request)))
            .with_sleep_impl(NoTimer)
            .with_time_source(SystemTimeSource::new());
        let client = Client::builder()
            .configure(&config)
            .max_attempts(1)
            .token_ttl(Duration::from_secs(300))
            .endpoint(instance.endpoint.as_str().trim_end_matches('/'))
            .map_err(|_| Error::config(format!("the address of {WHO} is not a valid URL")))?;
        Ok(Self { client: client.build(), is_last_resort: instance.last_resort })
    }

    pub fn credentials(&self, now: i64) -> Result<AccessKeys> {
        let roles = self.get(ROLES)?;
        let role = roles.as_ref().and_then(|roles| roles.expose().lines().next());
        let role = role.ok_or(Cause::NoCredentials(InstanceRole::NotAttached))?;
        let unreadable = || reply::unreadable(WHO, 200).remedy(REMEDY);
        if !role.chars().all(|c| c.is_ascii_alphanumeric() || "_+=,.@-".contains(c)) {
            return Err(unreadable());
        }
        let document = self.get(&format!("{ROLES}{role}"))?;
        let json = document.and_then(|text| serde_json::from_str::<SecretJson>(text.expose()).ok());
        let json = json.ok_or_else(unreadable)?;
        if let Some(error) = reply::from_document(WHO, &json, &[]) {
            return Err(match error.refusal() {
                Some(Refusal::Denied) => error.remedy(format!(
                    "Check that the role {role} exists, and that its trust policy allows sts:AssumeRole to ec2.amazonaws.com."
                )),
                _ => error,
            });
        }
        let mut keys = role_credentials(&json).ok_or_else(unreadable)?;
        // When EC2 cannot refresh the credentials, IMDS keeps serving the old ones, and AWS keeps
        // accepting them past their stated expiry.
        if keys.expires.is_some_and(|end| end <= now + 2 * EXPIRY_MARGIN) {
            keys.expires = Some(now + EXTENDED_LIFETIME);
        }
        Ok(keys)
    }

    pub fn region(&self) -> Result<Option<String>> {
        let region = match self.get("/latest/meta-data/placement/region")? {
            Some(region) => Some(region.expose().to_owned()),
            // Some IMDS emulators serve only the availability zone.
            None => self
                .get("/latest/meta-data/placement/availability-zone")?
                .map(|zone| zone.expose().trim_end_matches(char::is_alphabetic).into()),
        };
        Ok(region.filter(|region| is_region(region)))
    }

    /// Reads one metadata item. Returns `None` if IMDS has no item at `path`.
    fn get(&self, path: &str) -> Result<Option<Secret>> {
        let failure = match pollster::block_on(self.client.get(path)) {
            Ok(text) => return Ok(Some(Secret::new(text.as_ref().trim()))),
            Err(failure) => failure,
        };
        let our_error = net::innermost(&failure).downcast_ref::<Error>().cloned();
        let error = our_error.unwrap_or_else(|| reply::unreadable(WHO, 200));
        match failure {
            _ if is_failing_or_throttled(&error.cause) => Err(error),
            // This machine is most likely not an EC2 instance.
            ImdsError::FailedToLoadToken(_) if self.is_last_resort => {
                Err(Cause::NoCredentials(InstanceRole::NoAnswer(error.message())).into())
            }
            ImdsError::FailedToLoadToken(_) => Err(error.remedy(REMEDY)),
            _ if error.refusal() == Some(Refusal::NotFound) => Ok(None),
            _ => Err(error.remedy(REMEDY)),
        }
    }
}

/// Sends one IMDS request for the SDK's client.
///
/// A request that gets no reply is tried only the configured number of times (once by default), so
/// that a machine outside EC2 is not kept waiting. A 429 or 5xx reply shows that IMDS exists, so it
/// gets the usual retries.
fn send(net: &HttpClient, instance: &Instance, mut request: Request) -> Result<Reply> {
    // Some proxies in front of IMDS reject a PUT that has no `Content-Length`.
    request.headers_mut().insert(http::header::CONTENT_LENGTH, 0.into());
    let token = request.headers().get(TOKEN_HEADER).and_then(|token| token.to_str().ok());
    let token = Secret::new(token.unwrap_or_default());
    let send_once = || net.send_within(Route::Direct, request.clone(), instance.timeout);
    net.retry_while(is_failing_or_throttled, || {
        let answer = (1..instance.attempts.min(10))
            .fold(send_once(), |sent, _| sent.or_else(|_| send_once()))?;
        match answer.status().is_success() {
            true => Ok(answer),
            false => Err(reply::from_http(WHO, &answer, &[], &[&token])),
        }
    })
}

fn is_failing_or_throttled(cause: &Cause) -> bool {
    matches!(cause, Cause::Failing { .. } | Cause::Throttled { .. })
}

/// A timer that never fires, which disables the SDK's own timeouts. Our HTTP stack enforces the
/// deadline instead.
#[derive(Debug)]
struct NoTimer;

impl AsyncSleep for NoTimer {
    fn sleep(&self, _: Duration) -> Sleep {
        Sleep::new(std::future::pending())
    }
}
