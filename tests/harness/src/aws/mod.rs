//! One fake for AWS and for the services that hand identities to workloads.
//!
//! Each file holds a service: its state, its handler, and the methods of [`FakeAws`] that set it up.

mod calls;
mod eks;
mod faults;
mod iam;
mod identity_center;
mod identity_providers;
mod jwt;
mod metadata;
mod modelled;
mod partitions;
mod portal;
mod refusal;
mod signin;
mod sigv4;
mod sts;
#[cfg(test)]
mod tests;
mod traffic;
mod web_trust;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use calls::{Call, Service};
pub use eks::{AccessEntry, Cluster};
pub use faults::Fault;
pub use iam::{ACCOUNT, Caller, Keys, Role};
pub use identity_center::{SSO_REGION, START_URL};
pub use identity_providers::{
    AZURE_DEVOPS_ISSUER, AZURE_EXCHANGE_AUDIENCE, AZURE_ISSUER, AZURE_TENANT, GITHUB_ISSUER,
    GOOGLE_ISSUER,
};
pub use jwt::CLUSTER_ISSUER;
pub use modelled::ModelledError;
pub use portal::{sso_principal, sso_role_arn};

use crate::net::{Authority, Handler, Request, Response, Server};
use crate::{Token, time};

/// A handle on the fake. Clones share one state.
#[derive(Clone)]
pub struct FakeAws {
    world: Arc<Mutex<World>>,
    authority: Arc<Authority>,
    servers: Arc<Servers>,
}

struct Servers {
    plain: Server,
    tls: Server,
    proxy: Server,
}

#[derive(Default)]
struct World {
    clock_offset: i64,
    secrets: Vec<String>,
    calls: Vec<Call>,
    faults: faults::Faults,
    iam: iam::Iam,
    issuers: jwt::Issuers,
    identity_center: identity_center::IdentityCenter,
    signin: signin::Signin,
    metadata: metadata::Metadata,
    providers: identity_providers::Providers,
    eks: eks::Eks,
    portal: portal::Portal,
    traffic: traffic::Traffic,
}

impl FakeAws {
    pub fn start() -> Self {
        let world = Arc::<Mutex<World>>::default();
        let authority = Arc::new(Authority::generate());
        let served = world.clone();
        let handler: Handler = Arc::new(move |request| handle(&served, &request));
        let servers = Arc::new(Servers {
            plain: Server::plain(handler.clone()),
            tls: Server::tls(&authority, handler.clone()),
            proxy: Server::proxy(authority.clone(), handler),
        });
        Self { world, authority, servers }
    }

    /// Every service answers here, told apart by path.
    pub fn url(&self) -> String {
        self.servers.plain.url()
    }

    pub fn tls_url(&self) -> String {
        self.servers.tls.url()
    }

    /// A proxy that serves the fake under whichever host name is asked for.
    pub fn proxy_url(&self) -> String {
        self.servers.proxy.url()
    }

    /// The CA behind [`Self::tls_url`] and the proxy.
    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// How many connections have been made to any of the three ports.
    pub fn connections(&self) -> usize {
        let Servers { plain, tls, proxy } = &*self.servers;
        plain.connections() + tls.connections() + proxy.connections()
    }

    pub fn now(&self) -> i64 {
        self.world().now()
    }

    /// Moves the fake's clock alone, which leaves a client's clock wrong.
    pub fn move_clock(&self, seconds: i64) {
        self.world().clock_offset += seconds;
    }

    /// The telling part of every key, token and code made so far. Encoding for a URL or for JSON
    /// leaves it as it is.
    pub fn secrets(&self) -> Vec<String> {
        self.world().secrets.clone()
    }

    /// Those of [`Self::secrets`] that were made in answer to a call to such a service.
    pub fn secrets_issued_by(&self, fits: impl Fn(Service) -> bool) -> Vec<String> {
        let calls = self.calls().into_iter().filter(|call| fits(call.service));
        calls.flat_map(|call| call.issued).collect()
    }

    /// Fails the test if `text` holds one of [`Self::secrets`] or a cluster token.
    #[track_caller]
    pub fn assert_no_secret_in(&self, text: &str) {
        // The prefix, then "https" in base64.
        let mut secrets = self.secrets().into_iter().chain(["k8s-aws-v1.aHR0cH".into()]);
        let leaked = secrets.find(|secret| text.contains(secret));
        assert!(leaked.is_none(), "the secret {leaked:?} appears in:\n{text}");
    }

    /// Whom `cluster` would take this token for, or why it would refuse it. Not a recorded call.
    pub fn verify(&self, token: &Token, cluster: &str) -> Result<Caller, String> {
        self.verify_at(token, cluster, self.now())
    }

    /// As [`Self::verify`], at another moment.
    pub fn verify_at(&self, token: &Token, cluster: &str, when: i64) -> Result<Caller, String> {
        let request = token.screen(cluster, when)?;
        let signer = sigv4::authenticate(&self.world().iam, &request, "sts", when);
        let failed = |refusal| format!("sts getCallerIdentity failed: {refusal}");
        Ok(signer.map_err(failed)?.caller)
    }

    /// Who signed a request to a `service` that another server plays, or why AWS would refuse it.
    pub fn authenticate(&self, request: &Request, service: &str) -> Result<Caller, String> {
        let now = self.now();
        let signer = sigv4::authenticate(&self.world().iam, request, service, now);
        signer.map(|it| it.caller).map_err(|refusal| refusal.to_string())
    }

    fn world(&self) -> MutexGuard<'_, World> {
        lock(&self.world)
    }
}

impl World {
    fn now(&self) -> i64 {
        time::now() + self.clock_offset
    }

    /// Makes a secret and remembers it, so that a leak can be recognised.
    fn secret(&mut self, kind: &str) -> String {
        let core = random_text(28);
        // The punctuation catches a client that forgets to encode.
        let secret = format!("{kind}/{core}+=");
        self.secrets.push(core);
        secret
    }
}

fn handle(world: &Mutex<World>, request: &Request) -> Response {
    let Some(call) = Call::of(request) else {
        return Response::text(404, "the fake has no such service");
    };
    let service = call.service;
    let index = {
        let mut world = lock(world);
        world.calls.push(call);
        world.calls.len() - 1
    };
    traffic::travel(world, request, || {
        time::poll(time::HANG, || (!lock(world).faults.holds(service)).then_some(()));
    });

    let response = answer(&mut lock(world), request, service, index);
    time::poll(time::HANG, || (!lock(world).faults.holds_replies(service)).then_some(()));
    response
}

/// `index` is the call's place in the record.
fn answer(world: &mut World, request: &Request, service: Service, index: usize) -> Response {
    let known = world.secrets.len();
    let outcome = match (world.faults.take(&world.calls[index]), service) {
        (Some(fault), _) => fault.outcome(service),
        (None, Service::Sts) => sts::handle(world, request),
        (None, Service::Sso) => portal::handle(world, request),
        (None, Service::SsoOidc) => identity_center::oidc(world, request),
        (None, Service::Signin) => signin::refresh(world, request),
        (None, Service::Eks) => eks::handle(world, request),
        (None, Service::Container) => metadata::container(world, request),
        (None, Service::Imds) => metadata::instance(world, request),
        (None, Service::AzureMsi) => identity_providers::managed_identity(world, request),
        (None, Service::Entra) => identity_providers::entra(world, request),
        (None, Service::GitHub) => identity_providers::github(world, request),
        (None, Service::Google) => identity_providers::google(world, request),
        (None, Service::AzureDevOps) => identity_providers::azure_devops(world, request),
    };
    world.calls[index].issued = world.secrets[known..].to_vec();
    world.calls[index].refusal = outcome.as_ref().err().map(|refusal| refusal.code.clone());
    let date = time::format(world.now(), "%a, %d %b %Y %H:%M:%S GMT");
    outcome.unwrap_or_else(|refusal| refusal.render(service)).header("Date", &date)
}

/// One failed assertion should not turn into a cascade of poisoned locks.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn random_text(length: usize) -> String {
    std::iter::repeat_with(fastrand::alphanumeric).take(length).collect()
}

fn sha256(bytes: impl AsRef<[u8]>) -> ring::digest::Digest {
    ring::digest::digest(&ring::digest::SHA256, bytes.as_ref())
}
