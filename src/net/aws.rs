//! Runs the AWS SDK's clients over our HTTP stack, with our retries and AWS's clock.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_sdk_sts::config::{BehaviorVersion, IdentityCache};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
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

use super::settings::{Service, Settings};
use super::{Net, Reply, Route};
use crate::error::{Error, Kind, Result};
use crate::secret::{Keys, Secret, quote_safely};
use crate::system::clock::{self, MINUTE};
use crate::system::{Clock, System, locked};

/// A `Date` header counts whole seconds and takes time to arrive.
const OFFSET_NOISE: i64 = 5;
/// An offset beyond this suggests a wrong clock, which someone may set at any time.
pub const LARGE_OFFSET: i64 = MINUTE;

const PASSING_CODES: [&str; 4] =
    ["IDPCommunicationError", "RequestLimitExceeded", "RequestTimeout", "TooManyRequestsException"];
const SIGNATURE_CODES: [&str; 4] = [
    "SignatureDoesNotMatch",
    "InvalidSignatureException",
    "RequestExpired",
    "RequestTimeTooSkewed",
];

#[derive(Clone)]
pub struct Aws {
    pub net: Net,
    pub settings: Settings,
    clock: Clock,
    offset: Arc<Mutex<Option<i64>>>,
}

impl Aws {
    pub fn new(system: &System, settings: &Settings) -> Self {
        Self {
            net: Net::new(system, settings.ca_bundle.clone()),
            settings: settings.clone(),
            clock: system.clock,
            offset: Arc::default(),
        }
    }

    /// For a call that we can do without. It gets half of the time that is left.
    pub fn hurried(&self) -> Self {
        let mut aws = self.clone();
        aws.net.deadline = self.net.deadline.halved();
        aws
    }

    /// AWS's clock minus ours, in seconds, once a reply has shown it.
    pub fn offset(&self) -> Option<i64> {
        *locked(&self.offset)
    }

    /// Our best knowledge of AWS's time, in Unix seconds.
    pub fn now(&self) -> i64 {
        self.clock.now() + self.offset().unwrap_or(0)
    }

    pub fn learn_offset(&self, reply: &Reply) {
        let date = reply.headers().get("date").and_then(|date| date.to_str().ok());
        let date = date.and_then(|date| chrono::DateTime::parse_from_rfc2822(date).ok());
        // A 5xx may be a proxy's, with the proxy's clock.
        if let Some(date) = date.filter(|_| !reply.status().is_server_error()) {
            let offset = date.timestamp() - self.clock.now();
            *locked(&self.offset) = Some(if offset.abs() > OFFSET_NOISE { offset } else { 0 });
        }
    }

    /// For an SDK client of `service`. It reads no variable or file of its own accord.
    pub fn config(&self, service: Service, region: &str, keys: Option<&Keys>) -> SdkConfig {
        self.config_at(self.settings.endpoints.get(&service).cloned(), region, keys)
    }

    /// With no `endpoint`, the service's own rules pick its host.
    pub fn config_at(
        &self,
        endpoint: Option<String>,
        region: &str,
        keys: Option<&Keys>,
    ) -> SdkConfig {
        let connector = SharedHttpConnector::new(self.clone());
        let mut config = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new(region.to_owned()))
            // The SDK refuses either variant beside an explicit endpoint.
            .use_fips(self.settings.fips && endpoint.is_none())
            .use_dual_stack(self.settings.dual_stack && endpoint.is_none())
            .http_client(http_client_fn(move |_, _| connector.clone()))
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

    /// Makes an SDK call, again if need be. `secrets` are those that the
    /// request carries, and are kept out of any error.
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
        let attempt =
            || pollster::block_on(send()).map_err(|error| explain(service, &error, secrets));
        let signed_with = self.offset().unwrap_or(0);
        match self.net.retry(attempt) {
            Err(error)
                if error.has_code(&SIGNATURE_CODES)
                    && (self.offset().unwrap_or(0) - signed_with).abs() > LARGE_OFFSET =>
            {
                self.net.retry(attempt)
            }
            outcome => outcome,
        }
    }

    fn exchange(&self, request: HttpRequest) -> Result<HttpResponse> {
        let request = request
            .try_into_http1x()
            .map_err(|_| Error::config("cannot build a request to AWS"))?;
        let request = request.map(|body| body.bytes().unwrap_or_default().to_vec());
        let reply = self.net.send(Route::Internet, request)?;
        self.learn_offset(&reply);
        reply
            .map(SdkBody::from)
            .try_into()
            .map_err(|_| Error::network("AWS sent a header that is not text"))
    }
}

fn explain<E: ProvideErrorMetadata>(
    service: Service,
    error: &SdkError<E, HttpResponse>,
    secrets: &[&Secret],
) -> Error {
    match error {
        SdkError::ServiceError(failure) => {
            let (status, error) = (failure.raw().status().as_u16(), failure.err());
            explain_reply(service, status, error.code(), error.message(), secrets)
        }
        SdkError::ResponseError(failure) => {
            explain_reply(service, failure.raw().status().as_u16(), None, None, secrets)
        }
        SdkError::DispatchFailure(failure) => {
            explain_unsent(service, failure.as_connector_error(), secrets)
        }
        _ => explain_unsent(service, None, secrets),
    }
}

fn explain_unsent(service: Service, error: Option<&ConnectorError>, secrets: &[&Secret]) -> Error {
    let causes =
        std::iter::successors(error.map(|error| error as &dyn std::error::Error), |cause| {
            cause.source()
        });
    let cause = causes.last();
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

/// Turns a service's error reply into a refusal, or into an outage if it may pass.
pub fn explain_reply(
    service: Service,
    status: u16,
    code: Option<&str>,
    message: Option<&str>,
    secrets: &[&Secret],
) -> Error {
    let title = service.title();
    let Some(code) = code.or((status == 401).then_some("UnauthorizedException")) else {
        return unreadable_reply(title, status);
    };
    let code = quote_safely(code, secrets);
    // After these words a signature error repeats the whole request.
    let message = message.and_then(|message| message.split("The Canonical String").next());
    let said = match message.map(|message| quote_safely(message, secrets)) {
        Some(message) if !message.is_empty() => format!("{code}: {message}"),
        _ => code.clone(),
    };
    let may_pass = status >= 500
        || status == 429
        || code.starts_with("Throttl")
        || PASSING_CODES.contains(&code.as_str());
    let error = match may_pass {
        true => {
            Error::network(format!("{title} is failing: {said}")).remedy("Try again in a moment.")
        }
        false => Error::new(Kind::Refused, format!("{title} answered {said}")),
    };
    error.code(code)
}

/// The body is left out: it may be anything, a part of the credentials included.
pub fn unreadable_reply(who: &str, status: u16) -> Error {
    Error::network(format!("{who} sent a reply that cannot be understood (HTTP {status})"))
        .remedy("Try again in a moment. If it persists, check for a proxy, a captive portal or a wrong endpoint override.")
}

impl HttpConnector for Aws {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::ready(
            self.exchange(request).map_err(|error| ConnectorError::other(error.into(), None)),
        )
    }
}

impl TimeSource for Aws {
    fn now(&self) -> SystemTime {
        clock::system_time(Aws::now(self))
    }
}

impl fmt::Debug for Aws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Aws")
    }
}
