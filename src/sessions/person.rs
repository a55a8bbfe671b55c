//! A helper's results are kept apart by its environment, which differs from one program to the next.
//! A session that took an MFA code must be found from all of them, so it is also stored under a key
//! for the person whose credentials the helper gives.

use super::Sessions;
use crate::error::Result;
use crate::plan::{Helper, Key, Plan, Source, Step};
use crate::sources::sts;

impl Sessions<'_> {
    pub(super) fn helper_behind_a_code(&self, step: Step) -> Option<&Helper> {
        match &self.plan.source {
            Source::Helper(helper) => self.plan.device(step).map(|_| helper),
            _ => None,
        }
    }

    /// The key of `step` for whoever the helper is now. Finding that out runs the helper.
    pub(super) fn key_by_person(&self, step: Step, helper: &Helper) -> Result<Key> {
        let base = self.source_session()?;
        let mut person = Key::builder("person");
        match base.keys.session_token {
            None => person.add(&base.keys.access_key_id).add(base.keys.secret_access_key.expose()),
            // Temporary keys differ each time, and AWS knows whose they are.
            Some(_) => {
                let caller = self.sts(&base).caller();
                person.add(caller.map_err(|error| sts::explain(error, &self.plan.source))?.arn)
            }
        };
        Ok(self.key_with(step, helper, person.finish()))
    }

    pub(super) fn key_with(&self, step: Step, helper: &Helper, key: Key) -> Key {
        let source = Source::Helper(Helper { key, ..helper.clone() });
        Plan { source, ..self.plan.clone() }.session_key(step)
    }
}
