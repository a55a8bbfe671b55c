//! A temporary home and a cleared environment, in which every address leads to the fake.

mod command;
mod diagnosis;
mod identities;
mod output;
mod process;
mod regions;
#[cfg_attr(windows, path = "console.rs")]
mod terminal;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

pub use command::Command;
pub use diagnosis::Diagnosis;
pub use identities::sso_config;
pub use output::Output;
pub use process::Process;
use tempfile::TempDir;
pub use terminal::Terminal;
#[cfg(unix)]
pub use unix::{is_root, set_mode};

use crate::aws::lock;
use crate::{Caller, FakeAws};

/// Read by a build of the product with the `testing` feature.
const CLOCK_OFFSET: &str = "EKS_TOKEN_TEST_CLOCK_OFFSET";

pub struct Sandbox {
    pub aws: FakeAws,
    binary: PathBuf,
    root: TempDir,
    env: Mutex<BTreeMap<String, OsString>>,
}

/// On macOS this folder is behind a link, whereas a program sees its working folder's real path.
fn temporary_folder() -> PathBuf {
    let folder = env::temp_dir();
    if cfg!(unix) { folder.canonicalize().expect("a temporary folder") } else { folder }
}

impl Sandbox {
    /// A sandbox for the product at `binary`, or at `$EKS_TOKEN_BIN` if that is set.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Self::with_aws(binary, FakeAws::start())
    }

    /// As [`Self::new`], on a fake that other sandboxes or a cluster share.
    pub fn with_aws(binary: impl Into<PathBuf>, aws: FakeAws) -> Self {
        let binary = env::var_os("EKS_TOKEN_BIN").map_or(binary.into(), PathBuf::from);
        let sandbox = Self {
            aws,
            binary: std::path::absolute(binary).expect("a path to the binary"),
            root: TempDir::with_prefix_in("eks-token-test-", temporary_folder())
                .expect("a temporary folder"),
            env: Mutex::default(),
        };
        for folder in [sandbox.home(), sandbox.bin_dir(), sandbox.root.path().join("tmp")] {
            fs::create_dir(folder).expect("a folder in the sandbox");
        }
        fs::write(sandbox.ca_file(), sandbox.aws.authority().pem()).expect("the CA file");
        sandbox.set_up_platform();
        sandbox.point_at_fake();
        sandbox
    }

    #[cfg(unix)]
    fn set_up_platform(&self) {
        let root = self.root.path().display();
        std::os::unix::fs::symlink(&self.binary, self.bin_dir().join("eks-token")).expect("a link");
        self.set_env("PATH", format!("{root}/bin:/usr/bin:/bin"));
        self.set_env("HOME", self.home());
        self.set_env("TMPDIR", format!("{root}/tmp"));
        // Left unset, these would lead to the developer's own browser and keyring.
        self.set_env("BROWSER", "true");
        self.set_env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={root}/no-bus"));
    }

    #[cfg(windows)]
    fn set_up_platform(&self) {
        let system = env::var("SystemRoot").expect("SystemRoot");
        let product = self.binary.parent().expect("the binary's folder").display();
        self.set_env("PATH", format!(r"{};{product};{system}\System32", self.bin_dir().display()));
        self.set_env("PATHEXT", ".COM;.EXE;.BAT;.CMD");
        self.set_env("ComSpec", format!(r"{system}\System32\cmd.exe"));
        self.set_env("SystemRoot", system);
        self.set_env("USERPROFILE", self.home());
        self.set_env("TEMP", self.root.path().join("tmp"));
        self.set_env("BROWSER", "hostname");
        self.set_env("LOCALAPPDATA", self.path(".cache"));
    }

    fn point_at_fake(&self) {
        for name in
            ["AWS_ENDPOINT_URL", "AZURE_AUTHORITY_HOST"].iter().chain(&command::METADATA_ENDPOINTS)
        {
            self.set_env(name, self.aws.url());
        }
        self.set_env(command::GOOGLE_METADATA_HOST, self.aws.url().trim_start_matches("http://"));
        // Whatever still asks for a real host name gets the fake, too.
        self.set_env("HTTPS_PROXY", self.aws.proxy_url());
        self.set_env("HTTP_PROXY", self.aws.proxy_url());
        self.set_env("NO_PROXY", "127.0.0.1,localhost");
        self.set_env("SSL_CERT_FILE", self.ca_file());
    }

    /// Drops the endpoint overrides, so that programs ask the fake's proxy for real host names.
    pub fn use_real_host_names(&self) {
        self.unset_env("AWS_ENDPOINT_URL");
        self.unset_env("AZURE_AUTHORITY_HOST");
        self.set_env("AWS_CA_BUNDLE", self.ca_file());
    }

    /// The product with these arguments, split at whitespace.
    pub fn eks_token(&self, arguments: &str) -> Command<'_> {
        self.command(&self.binary).args(arguments.split_whitespace())
    }

    /// Runs [`Self::eks_token`] to its end.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        self.eks_token(arguments).run()
    }

    /// Any program. On its PATH are [`Self::bin_dir`], the product and the system's tools.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command<'_> {
        Command::new(self, program.as_ref())
    }

    /// Whom `cluster` takes the token in a successful output for. Panics if it refuses it.
    #[track_caller]
    pub fn who(&self, output: &Output, cluster: &str) -> Caller {
        match self.aws.verify(&output.token(), cluster) {
            Ok(caller) => caller,
            Err(why) => panic!("{cluster} refuses the token: {why}\n{output}"),
        }
    }

    pub fn set_env(&self, name: &str, value: impl AsRef<OsStr>) {
        lock(&self.env).insert(name.into(), value.as_ref().into());
    }

    pub fn unset_env(&self, name: &str) {
        lock(&self.env).remove(name);
    }

    /// The whole environment, for a caller that starts processes itself.
    pub fn env(&self) -> BTreeMap<String, OsString> {
        lock(&self.env).clone()
    }

    /// Lets time pass, for the product and the fake alike.
    pub fn advance(&self, seconds: i64) {
        self.move_local_clock(seconds);
        self.aws.move_clock(seconds);
    }

    /// Makes the product's timeouts run out three times as soon, for a test that must sit one out.
    pub fn hurry(&self) {
        self.set_env("EKS_TOKEN_TEST_HURRY", "3");
    }

    /// Makes the product keep the log that [`Self::await_session_checks`] reads.
    pub fn watch_session_checks(&self) {
        self.set_env("EKS_TOKEN_LOG", self.session_check_log());
    }

    /// Waits for the end of each check that the product has started in the background after a
    /// repeated request. Returns how many there have been.
    #[track_caller]
    pub fn await_session_checks(&self) -> usize {
        crate::time::wait_for("the checks of the session", || {
            let log = fs::read_to_string(self.session_check_log()).unwrap_or_default();
            let started = log.matches("checks the session").count();
            (started == log.matches("the check has ended").count()).then_some(started)
        })
    }

    fn session_check_log(&self) -> PathBuf {
        self.root.path().join("session-checks.log")
    }

    /// Moves the product's clock alone.
    pub fn move_local_clock(&self, seconds: i64) {
        self.set_env(CLOCK_OFFSET, (self.local_offset() + seconds).to_string());
    }

    /// The time by the product's clock.
    pub fn local_now(&self) -> i64 {
        crate::time::now() + self.local_offset()
    }

    fn local_offset(&self) -> i64 {
        let offset = self.env().remove(CLOCK_OFFSET).unwrap_or_default();
        offset.to_string_lossy().parse().unwrap_or(0)
    }

    pub fn binary(&self) -> &Path {
        &self.binary
    }

    /// Also the working directory of every command.
    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    pub fn bin_dir(&self) -> PathBuf {
        self.root.path().join("bin")
    }

    /// The fake's CA, in PEM.
    pub fn ca_file(&self) -> PathBuf {
        self.root.path().join("ca.pem")
    }

    pub fn cache_dir(&self) -> PathBuf {
        let caches = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
        self.path(caches).join("eks-token")
    }

    /// Where the product keeps what cannot be fetched again.
    pub fn state_dir(&self) -> PathBuf {
        self.path(match env::consts::OS {
            "windows" => ".cache/eks-token-state",
            "macos" => "Library/Application Support/eks-token",
            _ => ".local/state/eks-token",
        })
    }

    /// Replaces the product's own folders, which differ between systems, in text for a snapshot.
    /// The text must write the home folder as `~`.
    pub fn with_folder_names(&self, text: &str) -> String {
        let folders = [(self.state_dir(), "STATE_FOLDER"), (self.cache_dir(), "CACHE_FOLDER")];
        folders.iter().fold(text.into(), |text, (folder, name)| {
            let below_home = folder.strip_prefix(self.home()).expect("a folder in the home");
            text.replace(&Path::new("~").join(below_home).display().to_string(), name)
        })
    }

    /// The backups of kubeconfigs, sorted.
    pub fn backups(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.state_dir().join("backups")).into_iter().flatten();
        let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        files.sort();
        files
    }

    /// The only backup.
    #[track_caller]
    pub fn backup(&self) -> PathBuf {
        let [only] = self.backups().try_into().expect("one backup");
        only
    }

    /// The files in the cache whose names start with `prefix`, sorted.
    pub fn cache_files(&self, prefix: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.cache_dir()).into_iter().flatten().flatten();
        let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        let mut files: Vec<_> = named.map(|entry| entry.path()).collect();
        files.sort();
        files
    }

    /// A path relative to the home.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        // Messages on Windows show a path with backslashes throughout.
        let path = self.home().join(relative);
        if cfg!(windows) { path.components().collect() } else { path }
    }

    /// Writes a file under the home, with its folders, and gives its whole path.
    #[track_caller]
    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().expect("a parent folder")).expect("the file's folder");
        fs::write(&path, contents).expect("a written file");
        path
    }

    #[track_caller]
    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        let path = self.path(relative);
        match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {}: {error}", path.display()),
        }
    }

    pub fn write_config(&self, contents: impl AsRef<[u8]>) -> PathBuf {
        self.write(".aws/config", contents)
    }

    pub fn write_credentials(&self, contents: impl AsRef<[u8]>) -> PathBuf {
        self.write(".aws/credentials", contents)
    }
}
