//! Signs out: removes sign-ins, and the cached sessions and tokens that were derived from them or
//! from a given identity.
//!
//! A file that cannot be removed does not stop the sign-out. All failures are collected and
//! reported at the end.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::sign_in::{self, RemovedSignIn, SignInRefresher, SignOutResult};
use crate::auth::aws::arn::Arn;
use crate::auth::aws::client::AwsClient;
use crate::auth::cache::aws_cli::{AwsCliFile, AwsCliSession};
use crate::auth::cache::entry_format::Header;
use crate::auth::cache::{self, Cache};
use crate::auth::identity::{AssumeRole, Digest, Identity, Portal, SignIn, SignInFile};
use crate::auth::sign_in::sign_out_times;
use crate::error::Error;
use crate::system::{Env, System};

/// A sign-out in progress. Its methods remove local files at once, and [`Self::finish`] then ends
/// the removed sign-ins at AWS.
pub struct SignOut<'a> {
    system: &'a System,
    /// Every known cache folder on this machine.
    caches: Vec<Cache<'a>>,
    /// The sign-ins whose files have been removed. They are ended at AWS last, because those calls
    /// may be slow.
    removed: Vec<(RemovedSignIn, AwsClient)>,
    report: SignOutReport,
}

#[derive(Default)]
pub struct SignOutReport {
    /// The name of each sign-in that was found, and whether AWS ended it.
    pub sign_ins: Vec<(String, SignOutResult)>,
    /// How many cached sessions and tokens were removed.
    pub entries: usize,
    /// An error for each thing that could not be removed or recorded.
    pub failures: Vec<Error>,
}

impl<'a> SignOut<'a> {
    /// Prepares to sign out of the caches in `folders`, and of every other cache folder that is
    /// known to have held credentials.
    pub fn new(system: &'a System, mut folders: Vec<PathBuf>) -> Self {
        folders.extend(cache::used_folders(&system.env));
        folders.sort_unstable();
        folders.dedup();
        let open = |folder| {
            Cache::open_unencrypted(
                system,
                &cache::CacheOptions { folder: Some(folder), ..Default::default() },
            )
        };
        let caches = folders.into_iter().filter(|folder| folder.is_dir()).map(open).collect();
        Self { system, caches, removed: Vec::new(), report: SignOutReport::default() }
    }

    /// Removes all sign-ins, all cache entries, and the AWS CLI's cached sessions.
    ///
    /// `entry_envs` are the environments of the kubeconfig's exec entries, which may point to other
    /// sign-in folders.
    pub fn everything(&mut self, cache: &Cache<'_>, aws: &AwsClient, entry_envs: &[Env]) {
        let (system, env) = (self.system, &self.system.env);
        self.record_time(None);
        let configured = Portal::all_configured(env).unwrap_or_default();
        let own_sign_in_folders: Vec<_> =
            sign_in_folders(env).chain(SignInFile::fallback_folders(env)).collect();
        let mut folders: Vec<_> = entry_envs
            .iter()
            .flat_map(sign_in_folders)
            .chain(own_sign_in_folders.clone())
            .collect();
        folders.sort_unstable();
        folders.dedup();
        for folder in &folders {
            let files = sign_in::files_named_by_digest(folder, "json");
            // Removing a sign-in also removes the temporary files that a killed process left for
            // it, so a listed file may be gone by the time the loop reaches it.
            for path in files
                .into_iter()
                .chain(sign_in::temporary_files_in(folder))
                .filter(|it| it.exists())
            {
                let configured_portal = configured
                    .iter()
                    .find(|portal| portal.sign_in_file.places().any(|it| *it == path));
                match configured_portal.cloned().or_else(|| Portal::of_file(path.clone())) {
                    Some(portal) => {
                        self.remove_sign_in(
                            &SignInRefresher {
                                system,
                                cache,
                                sign_in: SignIn::IdentityCenter(&portal),
                            },
                            aws,
                        );
                    }
                    None => self.remove_other_file(&path, own_sign_in_folders.contains(folder)),
                }
            }
        }
        self.remove_entries(|_| true);
        // Also remove the entries that hold no credentials. Errors are ignored, because
        // `remove_entries` has already reported any problem with these folders.
        self.caches.iter().for_each(|cache| drop(cache.clear()));
        self.remove_sessions_of_the_aws_cli(|_| true);
    }

    /// Removes the cached sessions and tokens of `identity`. This is for an identity whose source
    /// is not a sign-in; otherwise use [`Self::sign_in`].
    pub fn sessions(&mut self, identity: &Identity) {
        let roots = identity.roots();
        roots.iter().for_each(|root| self.record_time(Some(*root)));
        self.remove_entries(|header| may_have_come_from(header, &roots));
    }

    /// Removes the sessions that the AWS CLI has cached for the roles of `identity`.
    pub fn sessions_of_the_aws_cli(&mut self, identity: &Identity) {
        let is_for = |role: &AssumeRole, session: &AwsCliSession| {
            Arn::is_same_principal(&session.arn, &role.role_arn)
                || session.key.is_some() && session.key == role.aws_cli_cache_key()
        };
        self.remove_sessions_of_the_aws_cli(|session| {
            identity.roles.iter().any(|role| is_for(role, session))
        });
    }

    /// Removes one sign-in, and every cached session and token that was derived from it.
    pub fn sign_in(&mut self, refresher: &SignInRefresher<'_>, aws: &AwsClient) {
        let root = refresher.sign_in.provenance();
        self.record_time(Some(root));
        self.remove_sign_in(refresher, aws);
        self.remove_entries(|header| may_have_come_from(header, &[root]));
        if let SignIn::IdentityCenter(_) = refresher.sign_in {
            // The AWS CLI's cached Identity Center sessions do not record which sign-in they came
            // from, so all of them are removed. The CLI can fetch those of other sign-ins again
            // without prompting.
            self.remove_sessions_of_the_aws_cli(|session| session.is_from_identity_center);
        }
    }

    /// Ends the removed sign-ins at AWS, and returns the report.
    pub fn finish(mut self) -> SignOutReport {
        let results = self
            .removed
            .into_iter()
            .map(|(removed, aws)| (removed.name.clone(), removed.end_at_aws(&aws)));
        self.report.sign_ins.extend(results);
        self.report
    }

    /// Records the time of the sign-out, so that a concurrent run does not store credentials again.
    /// `None` stands for every identity.
    fn record_time(&mut self, root: Option<Digest>) {
        if let Err(cause) = sign_out_times::record(self.system, root) {
            self.add_failure(
                Error::config(format!("cannot record the sign-out, so a request that is under way may undo it: {cause}"))
                    .remedy("Make your home folder writable, and sign out again."),
            );
        }
    }

    fn remove_sign_in(&mut self, refresher: &SignInRefresher<'_>, aws: &AwsClient) {
        let (removed, failures) = refresher.remove();
        self.removed.extend(removed.map(|removed| (removed, aws.clone())));
        failures.into_iter().for_each(|failure| self.add_failure(failure));
    }

    /// Handles a file that is not a readable Identity Center sign-in. An `aws login` session is
    /// always removed. Anything else, such as an OAuth client registration or a damaged sign-in, is
    /// removed only if `is_own`, which means that the folder comes from the user's environment and
    /// not only from a kubeconfig entry.
    fn remove_other_file(&mut self, path: &Path, is_own: bool) {
        let contents = SignInFile::read(path.into()).contents;
        let is_console = contents.is_ok_and(|contents| contents.console_keys().is_some());
        match (is_console || is_own).then(|| sign_in::remove(path)) {
            Some(Ok(())) if is_console => {
                self.report.sign_ins.push(("the AWS console".into(), SignOutResult::NotPossible))
            }
            Some(Err(error)) => self.add_failure(error),
            Some(Ok(())) | None => {}
        }
    }

    /// Removes the matching cache entries. The AWS CLI's copy of a shared session goes too, or the
    /// next `get` would take the session back from there.
    fn remove_entries(&mut self, should_remove: impl Fn(Option<&Header>) -> bool) {
        let removed = RefCell::new(Vec::new());
        let note_if_removed = |header: Option<&Header>| {
            let is_removed = should_remove(header);
            removed.borrow_mut().extend(header.filter(|_| is_removed).cloned());
            is_removed
        };
        let outcomes: Vec<_> =
            self.caches.iter().map(|cache| cache.remove_credentials(note_if_removed)).collect();
        self.remove_files_of_the_aws_cli(|session| {
            session.key.is_some_and(|key| removed.borrow().iter().any(|it| it.came_from(key)))
        });
        for (count, outcome) in outcomes {
            self.report.entries += count;
            outcome.err().into_iter().for_each(|error| self.add_failure(error));
        }
    }

    /// Removes the matching sessions from `~/.aws/cli/cache`. A context that still runs the AWS CLI
    /// would otherwise keep working after the sign-out.
    fn remove_sessions_of_the_aws_cli(&mut self, should_remove: impl Fn(&AwsCliSession) -> bool) {
        self.report.entries += self.remove_files_of_the_aws_cli(should_remove);
    }

    /// Returns how many files were removed.
    fn remove_files_of_the_aws_cli(
        &mut self,
        should_remove: impl Fn(&AwsCliSession) -> bool,
    ) -> usize {
        let files = AwsCliFile::all(&self.system.env).filter(|(_, session)| should_remove(session));
        let outcomes = files.map(|(file, _)| sign_in::remove(&file.path));
        outcomes.filter_map(|outcome| outcome.map_err(|error| self.add_failure(error)).ok()).count()
    }

    fn add_failure(&mut self, error: Error) {
        if self.report.failures.iter().all(|known| known.message() != error.message()) {
            self.report.failures.push(error);
        }
    }
}

fn sign_in_folders(env: &Env) -> impl Iterator<Item = PathBuf> + use<> {
    [SignInFile::sso_folder(env), SignInFile::console_folder(env)].into_iter().flatten()
}

/// Returns whether a cache entry may have been derived from one of `roots`. An entry with an empty
/// provenance could have come from anything, so it matches. An entry with no readable header does
/// not.
fn may_have_come_from(header: Option<&Header>, roots: &[Digest]) -> bool {
    header.is_some_and(|header| {
        header.provenance.is_empty() || roots.iter().any(|root| header.came_from(*root))
    })
}
