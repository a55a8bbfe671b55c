//! The answer of a source that can change who it is unseen, and its reuse under `--reuse-helper`.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::context::IdentityContext;
use super::engine::{Cacheable, Freshness, PROMPT_BELOW, RenewalLock, Renewed, Requirement};
use super::session::Session;
use super::{fetch, locks};
use crate::auth::cache::{Entry, EntryName};
use crate::auth::identity::{Digest, Helper, Source, Step};
use crate::auth::sources::web_identity::Claims;
use crate::auth::sources::{issuers, sts};
use crate::error::Result;
use crate::system::clock::HOUR;
use crate::system::secret::Secret;

/// How many sets of temporary keys we remember the owner of, for one source.
const REMEMBERED_KEYS: usize = 8;

/// It is stored only under `--reuse-helper`, and then without long-term keys or an OIDC token.
#[derive(Clone, Serialize, Deserialize)]
pub struct SourceAnswer {
    /// A digest of the keys, or of whom the OIDC token is for.
    pub fingerprint: Digest,
    #[serde(default, skip_serializing_if = "is_not_temporary")]
    pub session: Option<Session>,
    #[serde(skip)]
    pub oidc_token: Option<Secret>,
    /// How long the source took, if this run has asked it.
    #[serde(skip)]
    pub took: Option<Duration>,
    /// Whose its temporary keys are, once that is known.
    #[serde(skip)]
    owner: Option<Digest>,
}

fn is_not_temporary(session: &Option<Session>) -> bool {
    session.as_ref().is_none_or(|session| session.keys.session_token.is_none())
}

struct CacheableAnswer<'a> {
    context: &'a IdentityContext<'a>,
    /// Set if a stored answer will not do, because it lacks the secret or that has been refused.
    must_ask: bool,
}

impl Cacheable for CacheableAnswer<'_> {
    type Value = SourceAnswer;

    fn name(&self) -> Option<EntryName> {
        reused_helper(self.context).map(|(helper, _)| EntryName::Session(helper.key))
    }

    fn label(&self) -> String {
        format!("the reused answer of {}", self.context.identity.source)
    }

    fn provenance(&self) -> Vec<Digest> {
        let source = &self.context.identity.source;
        [source.provenance()]
            .into_iter()
            .chain(source.traits().program.map(Helper::command_key))
            .collect()
    }

    /// An old answer never stands in for one that cannot be had, since it may be someone else's.
    fn ends(&self, _: &SourceAnswer) -> i64 {
        0
    }

    fn judge(&self, entry: &mut Entry<SourceAnswer>, _: Requirement) -> Result<Freshness> {
        let lifetime =
            entry.value.session.as_ref().map(|it| it.time_left(self.context.system.clock.now()));
        Ok(match reused_helper(self.context) {
            _ if self.must_ask => Freshness::Renew("its credentials are needed"),
            _ if lifetime.is_some_and(|lifetime| lifetime < PROMPT_BELOW) => {
                Freshness::Renew("it is about to expire")
            }
            Some((_, seconds)) if entry.age < seconds => Freshness::Reuse,
            _ => Freshness::Renew("its time for reuse is over"),
        })
    }

    fn lock_renewal(&self) -> Result<Option<RenewalLock>> {
        let helper = self.context.identity.source.traits().program;
        helper.map_or(Ok(None), |helper| locks::for_helper(self.context, helper))
    }

    fn renew(&self, _: bool) -> Result<Renewed<SourceAnswer>> {
        let (context, started) = (self.context, Instant::now());
        let (fingerprint, session, oidc_token) = match &context.identity.source {
            Source::WebIdentity(web) => {
                let token = issuers::fetch_token(context.io(), &web.token)?;
                (Claims::holder(&token), None, Some(token))
            }
            _ => {
                let session = fetch::from_source(context)?;
                let mut key = Digest::builder("person");
                key.add(&session.keys.access_key_id).add(session.keys.secret_access_key.expose());
                (key.finish(), Some(session), None)
            }
        };
        let answer = SourceAnswer {
            fingerprint,
            session,
            oidc_token,
            took: Some(started.elapsed()),
            owner: None,
        };
        let reuse = reused_helper(context).filter(|_| !context.is_diagnosis());
        let keep_until = reuse.map(|(_, seconds)| context.system.clock.now() + seconds);
        note_that_this_is_an_instance(context);
        Ok(Renewed { entry: Entry::new(answer), keep_until })
    }
}

/// The cached answer if it may be reused, and otherwise a new one.
pub fn obtain(context: &IdentityContext<'_>) -> Result<SourceAnswer> {
    let item = CacheableAnswer { context, must_ask: false };
    Ok(context.engine().obtain(&item, context.need(1))?.value)
}

/// A new answer, even if a cached one could be reused.
pub fn ask(context: &IdentityContext<'_>) -> Result<SourceAnswer> {
    let item = CacheableAnswer { context, must_ask: true };
    Ok(context.engine().obtain(&item, context.need(1))?.value)
}

pub fn remove_cached(context: &IdentityContext<'_>) {
    if let Some((helper, _)) = reused_helper(context) {
        context.cache.remove(EntryName::Session(helper.key));
    }
}

impl SourceAnswer {
    /// Whether an earlier run got this answer.
    pub fn is_reused(&self) -> bool {
        self.took.is_none()
    }

    /// A digest of the principal behind the answer. It stays the same when temporary keys are rotated.
    pub fn owner(&mut self, context: &IdentityContext<'_>) -> Result<Digest> {
        let temporary = self.session.as_ref().filter(|it| it.keys.session_token.is_some());
        match (temporary, self.owner) {
            (None, _) => Ok(self.fingerprint),
            (Some(_), Some(owner)) => Ok(owner),
            (Some(session), None) => {
                Ok(*self.owner.insert(ask_owner(context, session, self.fingerprint)?))
            }
        }
    }
}

/// The source's helper, and the seconds for which its answer is reused, if `--reuse-helper` is set.
fn reused_helper<'a>(context: &IdentityContext<'a>) -> Option<(&'a Helper, i64)> {
    let helper = context.identity.source.traits().program?;
    Some((helper, helper.reuse?))
}

/// Temporary keys may be new each time, and only AWS knows whose they are. Its word is kept, so
/// that keys which stay the same cost one call.
fn ask_owner(
    context: &IdentityContext<'_>,
    session: &Session,
    fingerprint: Digest,
) -> Result<Digest> {
    if context.cache.path().is_none() {
        return Ok(fingerprint);
    }
    let source = &context.identity.source;
    let note =
        EntryName::Note(Digest::builder("owners").add(source.provenance().to_string()).finish());
    let mut known: Vec<(Digest, Digest)> =
        context.cache.get(note).map(|it| it.value).unwrap_or_default();
    if let Some((_, owner)) = known.iter().find(|(keys, _)| *keys == fingerprint) {
        return Ok(*owner);
    }
    let caller = context.sts(session).caller().map_err(|error| {
        sts::explain(error, source).context(format_args!("cannot use the {source}"))
    })?;
    let owner = Digest::builder("person").add(caller.arn).finish();
    if !context.is_diagnosis() {
        known.truncate(REMEMBERED_KEYS - 1);
        known.insert(0, (fingerprint, owner));
        context.cache.put(note, &known, context.system.clock.now() + 36 * HOUR, String::new());
    }
    Ok(owner)
}

/// `status` makes no network call, so this note is how it knows that instance metadata works here.
fn note_that_this_is_an_instance(context: &IdentityContext<'_>) {
    let IdentityContext { system, identity, cache, .. } = context;
    if identity.source.is_last_resort()
        && !context.is_diagnosis()
        && !is_known_as_an_instance(context)
    {
        cache.put(instance_note(context), &(), system.clock.now() + HOUR, String::new());
    }
}

pub fn is_known_as_an_instance(context: &IdentityContext<'_>) -> bool {
    context.cache.header(instance_note(context)).is_some()
}

fn instance_note(context: &IdentityContext<'_>) -> EntryName {
    EntryName::Note(context.identity.session_key(Step::Source, None))
}
