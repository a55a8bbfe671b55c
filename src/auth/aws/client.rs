//! Configures and calls the AWS SDK's clients. They use our HTTP stack and our retry rules, and
//! sign with a time that is corrected for the local clock's offset from AWS's.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_sdk_sts::config::{BehaviorVersion, IdentityCache};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::{ConnectorError, SdkError};
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_types::SdkConfig;
use aws_types::region::Region;
use aws_types::sdk_config::{
    RetryConfig, StalledStreamProtectionConfig, TimeSource, TimeoutConfig,
};

use super::reply::{self, AwsError};
use super::settings::{Service, Settings};
use crate::auth::net::{HttpClient, Reply, Request, Route, innermost};
use crate::error::{Cause, Error, Refusal, Result};
use crate::system::clock::{self, MINUTE};
use crate::system::secret::{AccessKeys, Secret, quote_safely};
use crate::system::{Clock, System, locked};

/// A clock offset of up to this many seconds is treated as zero. The `Date` header from which the
/// offset is measured has whole seconds only, and takes time to arrive.
const OFFSET_NOISE: i64 = 5;
/// A clock offset above this many seconds suggests that the local clock is wrong. Such an offset
/// can go out of date at any moment, because someone may correct the clock.
pub const LARGE_OFFSET: i64 = MINUTE;

#[derive(Clone)]
pub struct AwsClient {
    pub net: HttpClient,
    pub settings: Settings,
    clock: Clock,
    offset: Arc<Mutex<Option<i64>>>,
    on_offset: Arc<dyn Fn(i64) + Send + Sync>,
}

impl AwsClient {
    pub fn new(system: &System, settings: &Settings) -> Self {
        Self {
            net: HttpClient::new(system, settings.ca_bundle.clone()),
            settings: settings.clone(),
            clock: system.clock,
            offset: Arc::default(),
            on_offset: Arc::new(|_| {}),
        }
    }

    /// Registers `listener`, which is called with [`Self::offset`] when the offset is first
    /// measured, and whenever it changes by more than [`LARGE_OFFSET`].
    pub fn on_offset(self, listener: impl Fn(i64) + Send + Sync + 'static) -> Self {
        Self { on_offset: Arc::new(listener), ..self }
    }

    /// Returns a client that shares this one's connections and clock offset, but has its own
    /// deadline of `timeout`.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { net: self.net.with_timeout(timeout), ..self.clone() }
    }

    /// Returns a client that shares this one's connections and clock offset, but has a new deadline
    /// of the default length.
    pub fn with_new_deadline(&self) -> Self {
        Self { net: self.net.with_new_deadline(), ..self.clone() }
    }

    /// AWS's clock minus the local clock, in seconds. `None` until it has been measured from a
    /// reply.
    pub fn offset(&self) -> Option<i64> {
        *locked(&self.offset)
    }

    /// The local clock, without any correction.
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// The current time by AWS's clock, in Unix seconds. This is the local time until the offset
    /// has been measured.
    pub fn now(&self) -> i64 {
        self.clock.now() + self.offset().unwrap_or(0)
    }

    /// Measures the clock offset from the reply's `Date` header.
    pub fn learn_offset(&self, reply: &Reply) {
        let date = reply.headers().get("date").and_then(|date| date.to_str().ok());
        // Ignore a 5xx reply, which may come from a proxy and carry the proxy's time.
        if let Some(date) =
            date.and_then(clock::parse_time).filter(|_| !reply.status().is_server_error())
        {
            let offset = date - self.clock.now();
            let offset = if offset.abs() > OFFSET_NOISE { offset } else { 0 };
            let before = locked(&self.offset).replace(offset);
            if before.is_none_or(|before| (offset - before).abs() > LARGE_OFFSET) {
                (self.on_offset)(offset);
            }
        }
    }

    /// The configuration for an SDK client of `service`. With it, the SDK does not read environment
    /// variables or config files itself.
    pub fn config(&self, service: Service, region: &str, keys: Option<&AccessKeys>) -> SdkConfig {
        self.config_at(self.settings.endpoints.get(&service).cloned(), region, keys)
    }

    /// Like [`Self::config`], with an explicit endpoint. If `endpoint` is `None`, the SDK's
    /// endpoint rules choose the host.
    pub fn config_at(
        &self,
        endpoint: Option<String>,
        region: &str,
        keys: Option<&AccessKeys>,
    ) -> SdkConfig {
        let aws = self.clone();
        let send = move |request| {
            aws.net.send(Route::Internet, request).inspect(|reply| aws.learn_offset(reply))
        };
        let mut config = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new(region.to_owned()))
            // The SDK rejects FIPS or dual-stack in combination with a custom endpoint.
            .use_fips(self.settings.fips && endpoint.is_none())
            .use_dual_stack(self.settings.dual_stack && endpoint.is_none())
            .http_client(http_client(send))
            .time_source(self.clone())
            .disable_clock_skew_correction(true)
            .retry_config(RetryConfig::disabled())
            .timeout_config(TimeoutConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .identity_cache(IdentityCache::no_cache());
        config.set_endpoint_url(endpoint);
        config.set_credentials_provider(
            keys.map(|keys| SharedCredentialsProvider::new(Credentials::from(keys))),
        );
        config.build()
    }

    /// Makes an SDK call, and retries transient failures. `secrets` are the secrets that the
    /// request carries, which are redacted from error messages.
    pub fn call<T, E, F>(
        &self,
        service: Service,
        secrets: &[&Secret],
        send: impl Fn() -> F,
    ) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
        E: ProvideErrorMetadata,
    {
        self.retry_while(|cause| cause.allows_retry(false), || call_once(service, secrets, send()))
    }

    /// Retries `attempt` while `is_retryable` accepts its failure, and starts over once if AWS
    /// rejected the signature because the local clock was wrong.
    pub fn retry_while<T>(
        &self,
        is_retryable: impl Fn(&Cause) -> bool,
        attempt: impl Fn() -> Result<T>,
    ) -> Result<T> {
        self.retry_if_clock_was_wrong(
            |refusal| refusal == Refusal::BadSignature,
            || self.net.retry_while(&is_retryable, &attempt),
        )
    }

    /// Calls `attempt`, and repeats it once if it was signed with the wrong time. That is assumed
    /// when `may_be_clock_skew` accepts the refusal, and the reply moved the measured clock offset
    /// by more than [`LARGE_OFFSET`].
    pub fn retry_if_clock_was_wrong<T>(
        &self,
        may_be_clock_skew: impl Fn(Refusal) -> bool,
        attempt: impl Fn() -> Result<T>,
    ) -> Result<T> {
        let signing_offset = self.offset().unwrap_or(0);
        let was_wrong = || (self.offset().unwrap_or(0) - signing_offset).abs() > LARGE_OFFSET;
        match attempt() {
            Err(error) if error.refusal().is_some_and(may_be_clock_skew) && was_wrong() => {
                attempt()
            }
            outcome => outcome,
        }
    }
}

/// Makes an SDK call, with no retry.
pub fn call_once<T, E: ProvideErrorMetadata>(
    service: Service,
    secrets: &[&Secret],
    call: impl Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
) -> Result<T> {
    pollster::block_on(call).map_err(|error| match error {
        SdkError::ServiceError(failure) => {
            let (raw, summary) = (failure.raw(), failure.err());
            let error = AwsError {
                status: raw.status().as_u16(),
                code: summary.code().map(Into::into),
                reason: None,
                message: summary.message().map(Into::into),
            };
            let body = raw.body().bytes().unwrap_or_default();
            reply::from_aws(service, &error.with_fields_of(service, body), secrets)
        }
        SdkError::ResponseError(failure) => {
            let error = AwsError { status: failure.raw().status().as_u16(), ..AwsError::default() };
            reply::from_aws(service, &error, secrets)
        }
        SdkError::DispatchFailure(failure) => {
            explain_unsent(service, failure.as_connector_error(), secrets)
        }
        _ => explain_unsent(service, None, secrets),
    })
}

/// The error for a call that got no reply: our HTTP stack's own error if the SDK wrapped one, and
/// otherwise an error saying that the SDK could not build the request.
fn explain_unsent(service: Service, error: Option<&ConnectorError>, secrets: &[&Secret]) -> Error {
    let cause = error.map(|error| innermost(error));
    cause.and_then(|cause| cause.downcast_ref::<Error>()).cloned().unwrap_or_else(|| {
        let cause = cause.map_or("a value in it is not valid".into(), ToString::to_string);
        Error::config(format!(
            "cannot build a request to {}: {}",
            service.title(),
            quote_safely(&cause, secrets)
        ))
        .remedy(
            "Check the credentials, the region, and the FIPS, dual-stack and endpoint settings.",
        )
    })
}

/// An HTTP client for the SDK that hands each request to `send`.
pub fn http_client(
    send: impl Fn(Request) -> Result<Reply> + Send + Sync + 'static,
) -> SharedHttpClient {
    let connector = SharedHttpConnector::new(Connector(Box::new(send)));
    http_client_fn(move |_, _| connector.clone())
}

struct Connector(Box<dyn Fn(Request) -> Result<Reply> + Send + Sync>);

impl Connector {
    fn exchange(&self, request: HttpRequest) -> Result<HttpResponse> {
        let request = request
            .try_into_http1x()
            .map_err(|_| Error::config("cannot build a request to AWS"))?;
        let answer = self.0(request.map(|body| body.bytes().unwrap_or_default().to_vec()))?;
        let status = answer.status().as_u16();
        answer.map(SdkBody::from).try_into().map_err(|_| reply::unreadable("AWS", status))
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::ready(
            self.exchange(request).map_err(|error| ConnectorError::other(error.into(), None)),
        )
    }
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connector")
    }
}

impl TimeSource for AwsClient {
    fn now(&self) -> SystemTime {
        clock::system_time(AwsClient::now(self))
    }
}

impl fmt::Debug for AwsClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Aws")
    }
}
