//! Asks a source whose principal can change without any file or variable changing, such as a
//! `credential_process`, and works out whose credentials it returned. Under `--reuse-helper`, the
//! answer is cached for later runs.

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

/// For each source, the number of sets of temporary keys whose owner is remembered.
const REMEMBERED_KEYS: usize = 8;

/// The credentials or the OIDC token that a source returned. An answer is cached only under
/// `--reuse-helper`, and long-term keys and OIDC tokens are left out of the cached copy.
#[derive(Clone, Serialize, Deserialize)]
pub struct SourceAnswer {
    /// A digest of the access keys, or of the claims that identify the OIDC token's subject.
    pub fingerprint: Digest,
    #[serde(default, skip_serializing_if = "is_not_temporary")]
    pub session: Option<Session>,
    #[serde(skip)]
    pub oidc_token: Option<Secret>,
    /// How long the source took to answer, or `None` if the answer was read from the cache.
    #[serde(skip)]
    pub took: Option<Duration>,
    /// A digest of the principal that owns the temporary keys, once it has been looked up.
    #[serde(skip)]
    owner: Option<Digest>,
}

fn is_not_temporary(session: &Option<Session>) -> bool {
    session.as_ref().is_none_or(|session| session.keys.session_token.is_none())
}

struct CacheableAnswer<'a> {
    context: &'a IdentityContext<'a>,
    /// Set if a cached answer must not be used, for example because it lacks the credentials or AWS
    /// has refused them.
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

    /// Reports every answer as expired, so that an old one is never the fallback when the source
    /// fails. The source may have switched to another principal since then.
    fn expires_at(&self, _: &SourceAnswer) -> i64 {
        0
    }

    fn check_freshness(
        &self,
        entry: &mut Entry<SourceAnswer>,
        _: Requirement,
    ) -> Result<Freshness> {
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
        let is_answer_shared = self.name().is_some() && !self.must_ask;
        helper.map_or(Ok(None), |helper| locks::for_helper(self.context, helper, is_answer_shared))
    }

    fn renew(&self, _: Requirement) -> Result<Renewed<SourceAnswer>> {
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
        record_instance_metadata_works(context);
        Ok(Renewed { entry: Entry::new(answer), keep_until })
    }
}

/// Returns the cached answer if it may be reused, and otherwise asks the source.
pub fn obtain(context: &IdentityContext<'_>) -> Result<SourceAnswer> {
    let item = CacheableAnswer { context, must_ask: false };
    Ok(context.engine().obtain(&item, context.requirement(1))?.value)
}

/// Asks the source, even if a cached answer could be reused.
pub fn ask(context: &IdentityContext<'_>) -> Result<SourceAnswer> {
    let item = CacheableAnswer { context, must_ask: true };
    Ok(context.engine().obtain(&item, context.requirement(1))?.value)
}

pub fn remove_cached(context: &IdentityContext<'_>) {
    if let Some((helper, _)) = reused_helper(context) {
        context.cache.remove(EntryName::Session(helper.key));
    }
}

impl SourceAnswer {
    /// Returns whether this answer was read from the cache, where another run stored it.
    pub fn is_reused(&self) -> bool {
        self.took.is_none()
    }

    /// Returns a digest of the principal behind the answer, which stays the same when temporary
    /// keys are rotated. For temporary keys, this may call STS.
    pub fn owner(&mut self, context: &IdentityContext<'_>) -> Result<Digest> {
        let temporary = self.session.as_ref().filter(|it| it.keys.session_token.is_some());
        match (temporary, self.owner) {
            (None, _) => Ok(self.fingerprint),
            (Some(_), Some(owner)) => Ok(owner),
            (Some(session), None) => {
                Ok(*self.owner.insert(look_up_owner(context, session, self.fingerprint)?))
            }
        }
    }
}

/// If `--reuse-helper` is set, returns the source's credential helper and the seconds for which its
/// answer may be reused.
fn reused_helper<'a>(context: &IdentityContext<'a>) -> Option<(&'a Helper, i64)> {
    let helper = context.identity.source.traits().program?;
    Some((helper, helper.reuse()?))
}

/// Returns a digest of the ARN that `GetCallerIdentity` reports for `session`.
///
/// A source may return new temporary keys every time, and only AWS knows whose they are. The result
/// is cached by `fingerprint`, so keys that stay the same cost only one call.
fn look_up_owner(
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

/// Records that instance metadata has provided credentials on this machine. `status` makes no
/// network calls, so it relies on this record.
fn record_instance_metadata_works(context: &IdentityContext<'_>) {
    let IdentityContext { system, identity, cache, .. } = context;
    if identity.source.is_last_resort()
        && !context.is_diagnosis()
        && !is_known_as_an_instance(context)
    {
        cache.put(instance_note(context), &(), system.clock.now() + HOUR, String::new());
    }
}

/// Returns whether instance metadata has provided credentials on this machine within the last hour.
pub fn is_known_as_an_instance(context: &IdentityContext<'_>) -> bool {
    context.cache.header(instance_note(context)).is_some()
}

fn instance_note(context: &IdentityContext<'_>) -> EntryName {
    EntryName::Note(context.identity.session_key(Step::Source, None))
}
