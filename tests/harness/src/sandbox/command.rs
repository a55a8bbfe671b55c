//! A program to be run in a sandbox.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use super::{Output, Process, Sandbox};
use crate::time::HANG;

/// Metadata calls bypass proxies, so these alone keep a program off the real addresses.
pub(super) const METADATA_ENDPOINTS: [&str; 2] =
    ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AZURE_POD_IDENTITY_AUTHORITY_HOST"];
/// The same for Google Cloud, whose variable holds a host and a port with no scheme.
pub(super) const GOOGLE_METADATA_HOST: &str = "GCE_METADATA_HOST";

/// Read by a build of the product with the `testing` feature. With it, each command stands for a
/// client of its own, though the test starts them all.
const PARENT: &str = "EKS_TOKEN_TEST_PARENT";

/// Unless told otherwise it has no terminal, an empty stdin, and pipes for its output.
#[must_use]
pub struct Command<'a> {
    pub(super) sandbox: &'a Sandbox,
    /// The program and its arguments.
    pub(super) words: Vec<OsString>,
    pub(super) stdin: Stdio,
    pub(super) stdout: Stdio,
    pub(super) stderr: Stdio,
    #[cfg(unix)]
    pub(super) unix: super::unix::Options,
    #[cfg(windows)]
    pub(super) windows: super::windows::Options,
    env: BTreeMap<String, OsString>,
    directory: PathBuf,
    input: Option<Vec<u8>>,
    deadline: Duration,
    is_product: bool,
}

impl<'a> Command<'a> {
    pub(super) fn new(sandbox: &'a Sandbox, program: &OsStr) -> Self {
        static CLIENTS: AtomicU32 = AtomicU32::new(1);
        let mut env = sandbox.env();
        env.insert(PARENT.into(), CLIENTS.fetch_add(1, Ordering::Relaxed).to_string().into());
        Self {
            sandbox,
            words: vec![program.into()],
            stdin: Stdio::null(),
            stdout: Stdio::piped(),
            stderr: Stdio::piped(),
            #[cfg(unix)]
            unix: super::unix::Options::default(),
            #[cfg(windows)]
            windows: super::windows::Options::default(),
            env,
            directory: sandbox.home(),
            input: None,
            deadline: HANG,
            is_product: program == sandbox.binary(),
        }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.words.extend(arguments.into_iter().map(|word| word.as_ref().into()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    /// Lets the product see its real parent, so that the test is one client that runs it again and again.
    pub fn by_the_same_client(self) -> Self {
        let log = self.sandbox.session_check_log();
        self.env_remove(PARENT).env("EKS_TOKEN_LOG", log)
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    /// Sets `KUBERNETES_EXEC_INFO` as client-go does, for the v1 API.
    pub fn exec_info(self, interactive: bool) -> Self {
        let info = serde_json::json!({
            "kind": "ExecCredential",
            "apiVersion": "client.authentication.k8s.io/v1",
            "spec": {"interactive": interactive},
        });
        self.env("KUBERNETES_EXEC_INFO", format!("{info}\n"))
    }

    pub fn current_dir(self, directory: impl AsRef<Path>) -> Self {
        Self { directory: directory.as_ref().into(), ..self }
    }

    /// Sends these bytes to stdin, then closes it.
    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), stdin: Stdio::piped(), ..self }
    }

    pub fn stdin(self, stdin: impl Into<Stdio>) -> Self {
        Self { stdin: stdin.into(), ..self }
    }

    pub fn stdout(self, stdout: impl Into<Stdio>) -> Self {
        Self { stdout: stdout.into(), ..self }
    }

    pub fn stderr(self, stderr: impl Into<Stdio>) -> Self {
        Self { stderr: stderr.into(), ..self }
    }

    /// How long a wait for this process may last before it is killed and the test fails.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().wait()
    }

    #[track_caller]
    pub fn spawn(self) -> Process {
        for name in METADATA_ENDPOINTS.into_iter().chain([GOOGLE_METADATA_HOST]) {
            let endpoint = self.env.get(name).map(|url| url.to_string_lossy());
            assert!(
                endpoint.is_some_and(|url| url
                    .rsplit("://")
                    .next()
                    .is_some_and(|host| host.starts_with("127.0.0.1:"))),
                "{name} must stay on loopback"
            );
        }
        let mut command = process::Command::new(&self.words[0]);
        command.args(&self.words[1..]).env_clear().envs(&self.env).current_dir(&self.directory);
        command.stdin(self.stdin).stdout(self.stdout).stderr(self.stderr);
        #[cfg(unix)]
        let started = self.unix.spawn(command);
        #[cfg(windows)]
        let started = self.windows.spawn(command);

        let line = self.words.join(" ".as_ref()).to_string_lossy().into_owned();
        let child = match started {
            Ok(child) => child,
            Err(error) => panic!("cannot start {line}: {error}"),
        };
        let audit = self.is_product.then(|| self.sandbox.aws.clone());
        Process::watch(child, line, self.input, self.deadline, audit)
    }
}
