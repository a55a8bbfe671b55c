//! Finds the sign-in of a kubeconfig user that an earlier release wrote.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::auth::identity::{self, Options, Portal, is_same_portal};
use crate::clusters::setup::record::Values;
use crate::clusters::setup::source::Source;
use crate::clusters::setup::user;
use crate::system::Env;

/// Finds the access portal of an entry that may name its sign-in only in part.
pub struct ReleasedSignIns<'a> {
    sources: Vec<&'a Source>,
    /// The portals that this run has signed in to.
    in_use: Vec<&'a Portal>,
    /// Thousands of entries may share a few sign-ins, and each lookup reads the AWS config file.
    known: HashMap<[Option<String>; 4], Option<(String, PathBuf)>>,
    /// How many entries have another sign-in than this run's, which may be another person's.
    pub others: usize,
}

impl<'a> ReleasedSignIns<'a> {
    pub fn new(sources: Vec<&'a Source>, in_use: Vec<&'a Portal>) -> Self {
        Self { sources, in_use, known: HashMap::new(), others: 0 }
    }

    /// Returns the start URL of the kubeconfig user with these values, and whether it has another
    /// sign-in to that portal than this run has.
    pub fn of_user(&mut self, values: &Values, env: &Env) -> (String, bool) {
        let key = [user::SSO_SESSION, user::START_URL, user::SSO_REGION, user::AWS_CONFIG_FILE]
            .map(|key| values.get(key).cloned());
        let [sso_session, sso_start_url, sso_region, file] = key.clone();
        let resolved = self.known.entry(key).or_insert_with(|| {
            let env = env.with(file.map(|file| (user::AWS_CONFIG_FILE, file)));
            let options = Options { sso_session, sso_start_url, sso_region, ..Options::default() };
            identity::named_portal(&options, &env)
                .ok()?
                .map(|portal| (portal.start_url, portal.sign_in_file.path))
        });
        let Some((start_url, file)) = resolved.clone() else {
            // The entry's `[sso-session]` has been renamed or removed.
            let source =
                self.sources.iter().find(|it| it.session.as_ref() == values.get(user::SSO_SESSION));
            return (source.map(|it| it.start_url.clone()).unwrap_or_default(), false);
        };
        let mut of_portal =
            self.in_use.iter().filter(|it| is_same_portal(&it.start_url, &start_url)).peekable();
        let is_another =
            of_portal.peek().is_some() && of_portal.all(|it| it.sign_in_file.path != file);
        self.others += usize::from(is_another);
        (start_url, is_another)
    }
}
