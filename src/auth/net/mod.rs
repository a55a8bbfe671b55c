//! The one HTTP stack: every call has a deadline, a size limit and no redirects.
//!
//! A [`HttpClient`] costs nothing until its first request. Only then are the async
//! runtime and the TLS roots made, and callers stay synchronous throughout.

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

/// Longer than the 5 s after which a resolver gives up on a silent name server and asks the next.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);
const RETRY_PAUSES_MS: [u64; 3] = [150, 450, 1200];
const CANCELLATION_INTERVAL: Duration = Duration::from_millis(90);
const MAX_REPLY_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Route<'a> {
    /// Through the proxy that the environment names, if any.
    Internet,
    /// To a service of this machine or pod. A proxy must never see these requests.
    Direct,
    /// Through this proxy or none, to a server whose certificate is checked in this way.
    Exactly { proxy: Option<&'a Url>, trust: &'a Trust },
}

/// Which open connections a [`HttpClient`] uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pool {
    /// Threads that call one host through the same pool take each other's connections while their
    /// own are being opened, and so keep opening more. Each should have a number of its own.
    Numbered(usize),
    /// No connection is kept open.
    None,
}

/// Lets whoever makes many requests at once give some of them up before their deadline.
pub trait Cancellation: Send + Sync {
    /// Called for each reply that arrives.
    fn note_reply(&self);

    /// Asked again and again while a request that was sent at `sent` waits, and before a retry.
    fn is_cancelled(&self, sent: Instant) -> bool;
}

#[derive(Clone)]
pub struct HttpClient {
    pub deadline: Deadline,
    pool: Pool,
    cancellation: Option<Arc<dyn Cancellation>>,
    shared: Arc<Connections>,
}

struct Connections {
    system: System,
    ca_bundle: Option<CaBundle>,
    runtime: OnceLock<Runtime>,
    clients: Mutex<HashMap<Connection, reqwest::Client>>,
}

/// What a client is built for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Connection {
    proxy: Option<Url>,
    uses_tls: bool,
    trust: Trust,
    pool: Pool,
}

impl HttpClient {
    pub fn new(system: &System, ca_bundle: Option<CaBundle>) -> Self {
        let shared = Connections {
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

    /// The same connections, with a deadline of their own.
    pub fn within(&self, allowance: Duration) -> Self {
        Self { deadline: Deadline::of(allowance, self.shared.system.clock), ..self.clone() }
    }

    /// The same connections, for another job that gets the usual time.
    pub fn with_new_deadline(&self) -> Self {
        self.within(deadline::DEFAULT_TIMEOUT)
    }

    /// Repeats `attempt` while it fails for a reason that may pass, and time remains.
    pub fn retry<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        self.retry_while(|cause| cause.allows_retry(false), attempt)
    }

    pub fn retry_while<T>(
        &self,
        may_pass: impl Fn(&Cause) -> bool,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        for pause in RETRY_PAUSES_MS {
            // Callers that failed together should not come back together.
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
                Err(error) if may_pass(&error.cause) && self.deadline.left() > pause * 2 => {
                    let log = &self.shared.system.log;
                    log.note(format_args!("retrying in {pause:?}: {}", error.message()));
                    self.deadline.spend(|_| std::thread::sleep(pause));
                }
                outcome => return outcome,
            }
        }
        attempt()
    }

    /// One attempt, which may take all the time that is left, so that a slow service is not asked
    /// twice. Any complete reply is `Ok`, whatever its status.
    pub fn send(&self, route: Route<'_>, request: Request) -> Result<Reply> {
        self.send_within(route, request, Duration::MAX)
    }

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
            Route::Exactly { proxy, trust } => (proxy.cloned(), trust.clone()),
        };
        // Origins only: the rest of a URL, and a proxy's user part, can hold secrets.
        let target = match &proxy {
            Some(proxy) => format!("{} through the proxy {}", origin(request.url()), origin(proxy)),
            None => origin(request.url()),
        };
        let uses_tls = proxy.iter().chain([request.url()]).any(|url| url.scheme() == "https");
        let client = self.client(Connection { proxy, uses_tls, trust, pool: self.pool })?;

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
            let interval = self.shared.system.clock.timeout(CANCELLATION_INTERVAL);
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

    fn client(&self, connection: Connection) -> Result<reqwest::Client> {
        let mut clients = locked(&self.shared.clients);
        if let Some(client) = clients.get(&connection) {
            return Ok(client.clone());
        }
        // A broken CA bundle must not fail a call that needs none.
        let bundle = self.shared.ca_bundle.as_ref().filter(|_| connection.uses_tls);
        let failed = |cause: reqwest::Error| {
            Error::other(format!("cannot start networking: {}", cause.without_url()))
        };
        let mut builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls::config(&self.shared.system, bundle, &connection.trust)?)
            .dns_resolver(resolver::Resolver)
            .user_agent(concat!("eks-token/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .no_proxy();
        if connection.pool == Pool::None {
            builder = builder.pool_max_idle_per_host(0);
        }
        if let Some(proxy) = &connection.proxy {
            builder = builder.proxy(reqwest::Proxy::all(proxy.clone()).map_err(failed)?);
        }
        let client = builder.build().map_err(failed)?;
        clients.insert(connection, client.clone());
        Ok(client)
    }
}

impl Drop for Connections {
    fn drop(&mut self) {
        // A plain drop would wait for a name look-up that we have given up on.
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

/// The error that all the others wrap.
pub fn innermost<'e>(
    error: &'e (dyn std::error::Error + 'static),
) -> &'e (dyn std::error::Error + 'static) {
    // An `io::Error` skips the error inside it when asked for its source.
    match error.downcast_ref().and_then(std::io::Error::get_ref) {
        Some(inner) => innermost(inner),
        None => error.source().map_or(error, innermost),
    }
}

/// Builds a request. Header values are the user's text, so a bad one is an error that does not repeat it.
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
