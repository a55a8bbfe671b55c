//! Signs out: removes sign-ins, and every cached session and token that came from what is named.
//!
//! It goes on past whatever cannot be removed, and reports all of that at the end.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use zeroize::Zeroizing;

use super::sign_in::{self, RemovedSignIn, SignInRefresher, SignOutResult};
use crate::auth::aws::arn::Arn;
use crate::auth::aws::client::AwsClient;
use crate::auth::cache::entry_format::Header;
use crate::auth::cache::{self, Cache};
use crate::auth::identity::{Digest, Identity, Portal, SignIn, SignInFile, aws_folder};
use crate::auth::sign_in::sign_out_times;
use crate::error::Error;
use crate::system::files::{self, MIB};
use crate::system::{Env, System};

pub struct SignOut<'a> {
    system: &'a System,
    /// Every cache on the machine that we know of.
    caches: Vec<Cache<'a>>,
    /// AWS is told of these last, since that may be slow.
    removed: Vec<(RemovedSignIn, AwsClient)>,
    report: SignOutReport,
}

#[derive(Default)]
pub struct SignOutReport {
    /// Each sign-in that was there, by its name.
    pub sign_ins: Vec<(String, SignOutResult)>,
    /// How many cached sessions and tokens went.
    pub entries: usize,
    /// What is left, and why.
    pub failures: Vec<Error>,
}

impl<'a> SignOut<'a> {
    pub fn new(system: &'a System, mut folders: Vec<PathBuf>) -> Self {
        folders.extend(cache::used_folders(&system.env));
        folders.sort_unstable();
        folders.dedup();
        let open = |folder| {
            Cache::open_unsealed(
                system,
                &cache::CacheOptions { folder: Some(folder), ..Default::default() },
            )
        };
        let caches = folders.into_iter().filter(|folder| folder.is_dir()).map(open).collect();
        Self { system, caches, removed: Vec::new(), report: SignOutReport::default() }
    }

    /// `others` are the environments of kubeconfig entries, which may keep sign-ins elsewhere.
    pub fn everything(&mut self, cache: &Cache<'_>, aws: &AwsClient, others: &[Env]) {
        let (system, env) = (self.system, &self.system.env);
        self.record(None);
        let configured = Portal::all_configured(env).unwrap_or_default();
        let own: Vec<_> = sign_in_folders(env).chain(SignInFile::own_folders(env)).collect();
        let mut folders: Vec<_> =
            others.iter().flat_map(sign_in_folders).chain(own.clone()).collect();
        folders.sort_unstable();
        folders.dedup();
        for folder in &folders {
            let files = sign_in::named_by_digest(folder, "json");
            // What a killed process left is removed with its sign-in, if that is still there.
            for path in files.into_iter().chain(sign_in::staged_in(folder)).filter(|it| it.exists())
            {
                let named =
                    configured.iter().find(|portal| portal.login.places().any(|it| *it == path));
                match named.cloned().or_else(|| Portal::of_file(path.clone())) {
                    Some(portal) => {
                        self.remove(
                            &SignInRefresher {
                                system,
                                cache,
                                sign_in: SignIn::IdentityCenter(&portal),
                            },
                            aws,
                        );
                    }
                    None => self.remove_other_file(&path, own.contains(folder)),
                }
            }
        }
        self.remove_entries(|_| true);
        // The notes go too. Whatever is in the way of that has been reported.
        self.caches.iter().for_each(|cache| drop(cache.clear()));
        self.remove_sessions_of_the_aws_cli(|_| true);
    }

    /// Ends all that `identity` has been given, where its source is no sign-in.
    pub fn sessions(&mut self, identity: &Identity) {
        let roots = identity.roots();
        roots.iter().for_each(|root| self.record(Some(*root)));
        self.remove_entries(|header| may_have_come_from(header, &roots));
    }

    /// Removes the sessions that the AWS CLI keeps for the roles of `identity`.
    pub fn sessions_of_the_aws_cli(&mut self, identity: &Identity) {
        self.remove_sessions_of_the_aws_cli(|session| {
            let holder = session.assumed_role_user.as_ref().map_or("", |user| &user.arn);
            identity.roles.iter().any(|role| Arn::is_same_principal(holder, &role.role_arn))
        });
    }

    pub fn sign_in(&mut self, refresher: &SignInRefresher<'_>, aws: &AwsClient) {
        let root = refresher.sign_in.provenance();
        self.record(Some(root));
        self.remove(refresher, aws);
        self.remove_entries(|header| may_have_come_from(header, &[root]));
        if let SignIn::IdentityCenter(_) = refresher.sign_in {
            // They do not say which sign-in they came from, and are fetched again without a person.
            self.remove_sessions_of_the_aws_cli(|session| {
                session.provider_type.as_deref() == Some("sso")
            });
        }
    }

    pub fn finish(mut self) -> SignOutReport {
        let told = self
            .removed
            .into_iter()
            .map(|(removed, aws)| (removed.name.clone(), removed.tell(&aws)));
        self.report.sign_ins.extend(told);
        self.report
    }

    fn record(&mut self, root: Option<Digest>) {
        if let Err(cause) = sign_out_times::record(self.system, root) {
            self.fail(
                Error::config(format!("cannot record the sign-out, so a request that is under way may undo it: {cause}"))
                    .remedy("Make your home folder writable, and sign out again."),
            );
        }
    }

    fn remove(&mut self, refresher: &SignInRefresher<'_>, aws: &AwsClient) {
        let (removed, failures) = refresher.remove();
        self.removed.extend(removed.map(|removed| (removed, aws.clone())));
        failures.into_iter().for_each(|failure| self.fail(failure));
    }

    /// An `aws login` session, or in a folder that `is_own` also a client's registration or a damaged sign-in.
    fn remove_other_file(&mut self, path: &Path, is_own: bool) {
        let contents = SignInFile::read(path.into()).contents;
        let is_console = contents.is_ok_and(|contents| contents.console_keys().is_some());
        match (is_console || is_own).then(|| sign_in::remove(path)) {
            Some(Ok(())) if is_console => {
                self.report.sign_ins.push(("the AWS console".into(), SignOutResult::NotPossible))
            }
            Some(Err(error)) => self.fail(error),
            Some(Ok(())) | None => {}
        }
    }

    fn remove_entries(&mut self, fits: impl Fn(Option<&Header>) -> bool) {
        let outcomes: Vec<_> =
            self.caches.iter().map(|cache| cache.remove_credentials(&fits)).collect();
        for (count, outcome) in outcomes {
            self.report.entries += count;
            outcome.err().into_iter().for_each(|error| self.fail(error));
        }
    }

    /// A context that still runs the AWS CLI would go on working with these.
    fn remove_sessions_of_the_aws_cli(&mut self, fits: impl Fn(&AwsCliSession) -> bool) {
        let folder = aws_folder(&self.system.env)
            .ok()
            .and_then(|it| it.join("cli").join("cache").read_dir().ok());
        for path in folder.into_iter().flatten().flatten().map(|file| file.path()) {
            if AwsCliSession::read(&path).is_some_and(|session| fits(&session)) {
                sign_in::remove(&path).err().into_iter().for_each(|error| self.fail(error));
            }
        }
    }

    fn fail(&mut self, error: Error) {
        if self.report.failures.iter().all(|known| known.message() != error.message()) {
            self.report.failures.push(error);
        }
    }
}

fn sign_in_folders(env: &Env) -> impl Iterator<Item = PathBuf> + use<> {
    [SignInFile::sso_folder(env), SignInFile::console_folder(env)].into_iter().flatten()
}

/// An entry that does not say where it came from may have come from anything.
fn may_have_come_from(header: Option<&Header>, roots: &[Digest]) -> bool {
    header.is_some_and(|header| {
        header.provenance.is_empty() || roots.iter().any(|root| header.came_from(*root))
    })
}

/// A file in `~/.aws/cli/cache`, as far as it tells whose session it holds.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct AwsCliSession {
    /// Required, so that no other kind of file is taken for a session.
    #[serde(rename = "Credentials")]
    _credentials: IgnoredAny,
    provider_type: Option<String>,
    assumed_role_user: Option<AssumedRoleUser>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct AssumedRoleUser {
    arn: String,
}

impl AwsCliSession {
    fn read(path: &Path) -> Option<Self> {
        serde_json::from_str(&Zeroizing::new(files::read_text(path, MIB).ok()?)).ok()
    }
}
