//! The HTTP client that all of eks-token's requests use. Every request has a deadline and a limit
//! on the reply's size, and redirects are never followed.
//!
//! Creating an [`HttpClient`] is cheap, because the async runtime and the TLS roots are set up only
//! for the first request. The API is synchronous.

mod deadline;
pub mod proxy;
mod resolver;
pub mod tls;

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use url::Url;

use crate::error::{Cause, Error, Result, Stage};
use crate::system::address::origin;
use crate::system::secret::quote_safely;
use crate::system::{System, locked};
use deadline::Deadline;
use tls::{CaBundle, Trust};

pub type Request = http::Request<Vec<u8>>;
pub type Reply = http::Response<Vec<u8>>;

/// The connect timeout includes the DNS lookup. It must exceed the 5 s after which a resolver gives
/// up on an unresponsive name server and tries the next one.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
const RETRY_PAUSES_MS: [u64; 3] = [150, 450, 1200];
const CANCELLATION_POLL_INTERVAL: Duration = Duration::from_millis(90);
const MAX_REPLY_BYTES: usize = 1 << 20;

/// How a request reaches its server.
#[derive(Clone, Copy)]
pub enum Route<'a> {
    /// Through the proxy that the environment or the system's settings name, if any.
    Internet,
    /// Without a proxy, for a service that is local to this machine or pod, such as instance
    /// metadata. A proxy must never see these requests.
    Direct,
    /// Through exactly this proxy, or none, with the server's certificate verified as `trust` says.
    /// Used for a cluster's API server.
    Custom { proxy: Option<&'a Url>, trust: &'a Trust },
}

/// Which connection pool an [`HttpClient`] uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pool {
    /// The pool with this number. Each thread should use a different number: threads that call one
    /// host through a shared pool take each other's connections while their own are still being
    /// opened, and so keep opening more.
    Numbered(usize),
    /// No pool: each connection is closed after its request.
    None,
}

/// Lets a caller that makes many requests at once cancel some of them before their deadline.
pub trait Cancellation: Send + Sync {
    /// Called for each reply that arrives.
    fn note_reply(&self);

    /// Whether to cancel a request that was sent at `sent`. Polled while the request waits for its
    /// reply, and checked before each retry.
    fn is_cancelled(&self, sent: Instant) -> bool;
}

#[derive(Clone)]
pub struct HttpClient {
    pub deadline: Deadline,
    pool: Pool,
    cancellation: Option<Arc<dyn Cancellation>>,
    shared: Arc<SharedState>,
}

/// The state that all clones of an [`HttpClient`] share.
struct SharedState {
    system: System,
    ca_bundle: Option<CaBundle>,
    runtime: OnceLock<Runtime>,
    clients: Mutex<HashMap<ClientSettings, reqwest::Client>>,
}

/// The settings of one `reqwest::Client`. Requests with equal settings share a client.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ClientSettings {
    proxy: Option<Url>,
    uses_tls: bool,
    trust: Trust,
    pool: Pool,
}

impl HttpClient {
    pub fn new(system: &System, ca_bundle: Option<CaBundle>) -> Self {
        let shared = SharedState {
            system: system.clone(),
            ca_bundle,
            runtime: OnceLock::new(),
            clients: Mutex::default(),
        };
        Self {
            deadline: Deadline::of(deadline::DEFAULT_TIMEOUT, system.clock),
            pool: Pool::Numbered(0),
            cancellation: None,
            shared: Arc::new(shared),
        }
    }

    pub fn with_pool(self, pool: Pool) -> Self {
        Self { pool, ..self }
    }

    pub fn with_cancellation(self, cancellation: Arc<dyn Cancellation>) -> Self {
        Self { cancellation: Some(cancellation), ..self }
    }

    /// Returns a client that shares this one's connections, but has its own deadline of `timeout`.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { deadline: Deadline::of(timeout, self.shared.system.clock), ..self.clone() }
    }

    /// Returns a client that shares this one's connections, but has a new deadline of the default
    /// length.
    pub fn with_new_deadline(&self) -> Self {
        self.with_timeout(deadline::DEFAULT_TIMEOUT)
    }

    /// Calls `attempt`, and retries transient failures up to three times while the deadline allows.
    pub fn retry<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        self.retry_while(|cause| cause.allows_retry(false), attempt)
    }

    /// Like [`Self::retry`], but `is_retryable` decides which failures are retried.
    pub fn retry_while<T>(
        &self,
        is_retryable: impl Fn(&Cause) -> bool,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        for pause in RETRY_PAUSES_MS {
            // Vary the pause by process, so that processes that failed together do not all retry at
            // the same moment.
            let jitter = u64::from(std::process::id()) % (pause / 2);
            let pause = Duration::from_millis(pause - jitter);
            match attempt() {
                outcome
                    if self
                        .cancellation
                        .as_ref()
                        .is_some_and(|it| it.is_cancelled(Instant::now())) =>
                {
                    return outcome;
                }
                Err(error) if is_retryable(&error.cause) && self.deadline.left() > pause * 2 => {
                    let log = &self.shared.system.log;
                    log.note(format_args!("retrying in {pause:?}: {}", error.message()));
                    self.deadline.spend(|_| std::thread::sleep(pause));
                }
                outcome => return outcome,
            }
        }
        attempt()
    }

    /// Sends the request once. It may use all the time that is left before the deadline, so that a
    /// slow service is not abandoned and then asked again. Any complete reply is `Ok`, whatever its
    /// status.
    pub fn send(&self, route: Route<'_>, request: Request) -> Result<Reply> {
        self.send_within(route, request, Duration::MAX)
    }

    /// Like [`Self::send`], but gives up after `timeout` if that comes before the deadline.
    pub fn send_within(
        &self,
        route: Route<'_>,
        request: Request,
        timeout: Duration,
    ) -> Result<Reply> {
        let request = reqwest::Request::try_from(request)
            .map_err(|_| Error::config("an endpoint is not a valid URL"))?;
        let (proxy, trust) = match route {
            Route::Internet => {
                (proxy::choose(&self.shared.system.env, request.url())?, Trust::default())
            }
            Route::Direct => (None, Trust::default()),
            Route::Custom { proxy, trust } => (proxy.cloned(), trust.clone()),
        };
        // Messages show only the origins, because a URL's path and query, and a proxy's user name
        // and password, can contain secrets.
        let target = match &proxy {
            Some(proxy) => format!("{} through the proxy {}", origin(request.url()), origin(proxy)),
            None => origin(request.url()),
        };
        let uses_tls = proxy.iter().chain([request.url()]).any(|url| url.scheme() == "https");
        let client = self.client(ClientSettings { proxy, uses_tls, trust, pool: self.pool })?;

        let runtime = self.runtime()?;
        let outcome = self.deadline.spend(|left| {
            runtime.block_on(async {
                let exchange = self.unless_cancelled(exchange(&client, request));
                tokio::time::timeout(timeout.min(left), exchange).await.ok().flatten()
            })
        });
        let reply = outcome
            .unwrap_or_else(|| Err((Stage::AwaitingReply, "it did not answer in time".into())))
            .map_err(|(stage, detail)| Cause::Unreachable {
                target: target.clone(),
                stage,
                detail,
            })?;
        self.shared.system.log.note(format_args!("{target} answered {}", reply.status()));
        self.cancellation.iter().for_each(|cancellation| cancellation.note_reply());
        Ok(reply)
    }

    async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let Some(cancellation) = &self.cancellation else { return Some(work.await) };
        let (sent, mut work) = (Instant::now(), pin!(work));
        while !cancellation.is_cancelled(sent) {
            let interval = self.shared.system.clock.timeout(CANCELLATION_POLL_INTERVAL);
            if let Ok(outcome) = tokio::time::timeout(interval, &mut work).await {
                return Some(outcome);
            }
        }
        None
    }

    fn runtime(&self) -> Result<&Runtime> {
        if let Some(runtime) = self.shared.runtime.get() {
            return Ok(runtime);
        }
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime =
            runtime.map_err(|cause| Error::other(format!("cannot start networking: {cause}")))?;
        Ok(self.shared.runtime.get_or_init(|| runtime))
    }

    fn client(&self, settings: ClientSettings) -> Result<reqwest::Client> {
        let mut clients = locked(&self.shared.clients);
        if let Some(client) = clients.get(&settings) {
            return Ok(client.clone());
        }
        // Load the CA bundle only for TLS, so that a broken bundle does not fail a plain HTTP
        // request.
        let bundle = self.shared.ca_bundle.as_ref().filter(|_| settings.uses_tls);
        let failed = |cause: reqwest::Error| {
            Error::other(format!("cannot start networking: {}", cause.without_url()))
        };
        let mut builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls::config(&self.shared.system, bundle, &settings.trust)?)
            .dns_resolver(resolver::Resolver)
            .user_agent(concat!("eks-token/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .no_proxy();
        if settings.pool == Pool::None {
            builder = builder.pool_max_idle_per_host(0);
        }
        if let Some(proxy) = &settings.proxy {
            builder = builder.proxy(reqwest::Proxy::all(proxy.clone()).map_err(failed)?);
        }
        let client = builder.build().map_err(failed)?;
        clients.insert(settings, client.clone());
        Ok(client)
    }
}

impl Drop for SharedState {
    fn drop(&mut self) {
        // Dropping the runtime normally would block on any DNS lookup that we have already
        // abandoned.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

async fn exchange(
    client: &reqwest::Client,
    request: reqwest::Request,
) -> std::result::Result<Reply, (Stage, String)> {
    let mut response = client.execute(request).await.map_err(root_cause)?;
    let mut reply = Reply::default();
    *reply.status_mut() = response.status();
    *reply.headers_mut() = std::mem::take(response.headers_mut());
    while let Some(chunk) = response.chunk().await.map_err(root_cause)? {
        if reply.body().len() + chunk.len() > MAX_REPLY_BYTES {
            return Err((Stage::AwaitingReply, "its reply is over the limit of 1 MiB".into()));
        }
        reply.body_mut().extend_from_slice(&chunk);
    }
    Ok(reply)
}

/// Returns the stage at which the request failed, and a description that does not include the URL.
fn root_cause(error: reqwest::Error) -> (Stage, String) {
    let error = error.without_url();
    let root = innermost(&error);
    let stage = match root.downcast_ref() {
        Some(rustls::Error::InvalidCertificate(_)) => Stage::CheckingCertificate,
        _ if error.is_connect() => Stage::Connecting,
        _ => Stage::AwaitingReply,
    };
    (stage, quote_safely(&root.to_string(), &[]))
}

/// Follows the chain of `source()` errors, and returns the last one.
pub fn innermost<'e>(
    error: &'e (dyn std::error::Error + 'static),
) -> &'e (dyn std::error::Error + 'static) {
    // `io::Error::source` skips the wrapped error and returns that error's source, so use `get_ref`
    // instead.
    match error.downcast_ref().and_then(std::io::Error::get_ref) {
        Some(inner) => innermost(inner),
        None => error.source().map_or(error, innermost),
    }
}

/// Builds a request. Header values come from the user and may be secret, so the error for an
/// invalid value does not quote it.
pub fn request(
    method: http::Method,
    url: &Url,
    headers: &[(&'static str, &str)],
    body: Vec<u8>,
) -> Result<Request> {
    let mut builder = http::Request::builder().method(method).uri(url.as_str());
    for &(name, value) in headers {
        let value = http::HeaderValue::from_str(value).map_err(|_| {
            Error::config(format!(
                "the value for the {name} header holds a line break or another control character"
            ))
            .remedy("Save the token on one line, with nothing else in its file or variable.")
        })?;
        builder = builder.header(name, value);
    }
    builder
        .body(body)
        .map_err(|_| Error::config(format!("the address at {} is not a valid URL", origin(url))))
}
