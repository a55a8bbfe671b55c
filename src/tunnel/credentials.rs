//! Hands AWS credentials to a tunnel's command, and renews them while it runs.
//!
//! The supervisor listens on a second loopback port. The command's `credential_process` is
//! `eks-token tunnel credentials`, which asks there. Any user of the machine can connect, so a
//! request must hold a random password. That is passed only in the command's environment, which
//! other users cannot read.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use zeroize::Zeroizing;

use super::aws_profile::GeneratedProfile;
use super::log::TunnelLog;
use super::{Tunnel, port};
use crate::auth::caller::{Caller, LIFETIME_IF_RENEWED};
use crate::auth::identity::{Digest, Identity};
use crate::auth::sessions::Session;
use crate::error::{Error, Result};
use crate::system::clock::format_time;
use crate::system::files::{self, MIB};
use crate::system::secret::{self, AccessKeys, Secret};
use crate::system::{Clock, Env, System, locked};

const PORT_VARIABLE: &str = "EKS_TOKEN_TUNNEL_CREDENTIALS_PORT";
const PASSWORD_VARIABLE: &str = "EKS_TOKEN_TUNNEL_PASSWORD";
/// Requests are answered one at a time, so a caller that sends nothing must not be waited for.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
struct Request {
    password: Secret,
    /// Selects access keys from the user's config file, instead of the entry's identity.
    index: Option<usize>,
}

pub struct CredentialServer {
    port: u16,
    password: Secret,
    profile: GeneratedProfile,
    caller: Caller,
    /// The folder in which `get` ran. Relative paths and credential helpers depend on it.
    folder: Option<PathBuf>,
    first_session: Option<Session>,
    keys_in_config: Mutex<Vec<AccessKeys>>,
    log: Arc<TunnelLog>,
}

impl CredentialServer {
    /// Starts to answer requests on a thread. The process then leaves its working folder, which it
    /// must not keep in use for as long as a tunnel lasts.
    pub(super) fn start(
        tunnel: &Tunnel,
        caller: Caller,
        identity: &Identity,
        first_session: Option<Session>,
        log: &Arc<TunnelLog>,
    ) -> io::Result<Arc<Self>> {
        let listener = TcpListener::bind(port::address(0))?;
        let server = Arc::new(Self {
            port: listener.local_addr()?.port(),
            password: Secret::new(hex::encode(secret::random::<32>()?)),
            profile: GeneratedProfile::new(tunnel, identity, &caller.system().env)?,
            caller,
            folder: std::env::current_dir().ok(),
            first_session,
            keys_in_config: Mutex::default(),
            log: log.clone(),
        });
        log.redact_from_now_on(&server.password);
        server.go_home();
        let shared = server.clone();
        thread::Builder::new().spawn(move || {
            loop {
                let _ = shared.answer(&port::accept(&listener));
            }
        })?;
        Ok(server)
    }

    /// Writes the command's AWS config file to `path`, and returns the command's environment.
    pub(super) fn prepare_environment(&self, path: &Path) -> io::Result<Env> {
        let config = self.profile.generate_config();
        files::write_atomically(path, config.text.as_bytes())?;
        *locked(&self.keys_in_config) = config.keys;
        let port = self.port.to_string();
        let env = self
            .profile
            .env
            .with([(PORT_VARIABLE, &*port), (PASSWORD_VARIABLE, self.password.expose())]);
        Ok(env.with([("AWS_CONFIG_FILE", path)]))
    }

    fn answer(&self, stream: &TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(REQUEST_TIMEOUT))?;
        let Request { password, index } = receive(stream)?;
        // Comparing digests takes a time that says nothing about the password.
        let digest =
            |password: &Secret| Digest::builder("password").add(password.expose()).finish();
        if digest(&password) != digest(&self.password) {
            return Ok(());
        }
        let keys = match index {
            Some(index) => locked(&self.keys_in_config)
                .get(index)
                .cloned()
                .ok_or_else(|| Error::other("the AWS config file has changed")),
            None => self.keys_of_entry(),
        };
        keys.iter().flat_map(AccessKeys::secrets).for_each(|it| self.log.redact_from_now_on(it));
        send(stream, &keys)
    }

    /// Returns the entry's credentials, with their expiry by the local clock.
    fn keys_of_entry(&self) -> Result<AccessKeys> {
        let now = self.caller.system().clock.now();
        let first_with =
            |lifetime| self.first_session.clone().filter(|it| it.time_left(now) > lifetime);
        let Session { keys, offset, .. } = match first_with(LIFETIME_IF_RENEWED) {
            Some(session) => session,
            None => self.renew().or_else(|error| first_with(0).ok_or(error))?,
        };
        Ok(AccessKeys { expires: keys.expires.map(|end| end.saturating_sub(offset)), ..keys })
    }

    /// Gets credentials as a new run of eks-token would, in the folder in which `get` ran.
    fn renew(&self) -> Result<Session> {
        let system = self.caller.system();
        let caller =
            self.caller.with_system(System { clock: Clock::start(&system.env), ..system.clone() });
        let is_in_folder =
            self.folder.as_ref().is_some_and(|it| std::env::set_current_dir(it).is_ok());
        let session = caller.with_session_chain(|chain| {
            if !is_in_folder && chain.context.identity.source.traits().program.is_some() {
                return Err(Error::config(
                    "the folder in which the tunnel was opened is gone, and its credential helper \
                     may choose another identity elsewhere",
                ));
            }
            chain.session(LIFETIME_IF_RENEWED)
        });
        self.go_home();
        session
    }

    fn go_home(&self) {
        let _ = self.caller.system().env.home().map(std::env::set_current_dir);
    }
}

/// Asks the supervisor that has started this process's parent, and returns what a
/// `credential_process` must print.
pub fn ask_supervisor(index: Option<usize>, env: &Env) -> Result<Secret> {
    let ask = || {
        let port = env.get(PORT_VARIABLE).and_then(|port| port.parse().ok());
        let (port, password) = port.zip(env.get(PASSWORD_VARIABLE)).ok_or_else(|| {
            io::Error::other(format!("{PORT_VARIABLE} and {PASSWORD_VARIABLE} were not passed on"))
        })?;
        let stream = TcpStream::connect(port::address(port))?;
        send(&stream, &Request { password: Secret::new(password), index })?;
        receive::<Result<AccessKeys>>(&stream)
    };
    let keys = ask().map_err(|cause| {
        Error::config(format!("cannot get credentials from the tunnel: {cause}"))
            .remedy("This profile works only for a tunnel's command, while that tunnel runs.")
    })??;
    let mut output = json!({"Version": 1, "AccessKeyId": keys.access_key_id, "SecretAccessKey": keys.secret_access_key});
    keys.session_token.iter().for_each(|token| output["SessionToken"] = token.expose().into());
    keys.expires.into_iter().for_each(|end| output["Expiration"] = format_time(end).into());
    Ok(Secret::new(format!("{output}\n")))
}

fn send(mut stream: &TcpStream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&Zeroizing::new(serde_json::to_vec(message)?))?;
    stream.shutdown(Shutdown::Write)
}

fn receive<T: DeserializeOwned>(stream: &TcpStream) -> io::Result<T> {
    let bytes = Zeroizing::new(files::read_stream(stream, MIB)?);
    // serde's error message is discarded, because it could quote a secret.
    serde_json::from_slice(&bytes).map_err(|_| io::Error::other("the request was refused"))
}
