//! Provenance: digests that say which source, MFA session and roles a cached session or token came
//! from. Each cache entry records them, and `logout` and `status` find entries by them.
//!
//! These digests are coarser than a session's cache key. They leave out the region, the session's
//! options and the principal that a source returned, so one digest matches every variant of an
//! identity that has been cached.

use super::{Digest, Identity, SignIn, Source, Step};

impl Identity {
    /// Returns one digest for each step from the source to `step`, inclusive. Pass
    /// `from_mfa_session` if the first role was assumed from the MFA session, to include that too.
    pub fn provenance(&self, step: Step, from_mfa_session: bool) -> Vec<Digest> {
        let mfa_session =
            self.mfa_session.as_ref().filter(|_| from_mfa_session || step == Step::MfaSession);
        let mut keys = vec![self.source.provenance()];
        keys.extend(mfa_session.map(|session| self.digest_with_source(&session.mfa.serial)));
        let mut parent = None;
        for role in self.roles_up_to(step) {
            let name = self.digest_with_source(&role.role_arn).to_string();
            let mut key = Digest::builder("provenance of a role");
            key.add(name).add_optional(parent.as_ref().map(Digest::to_string));
            keys.push(
                *parent.insert(key.add_optional(role.mfa.as_ref().map(|it| &it.serial)).finish()),
            );
        }
        keys
    }

    /// Returns the provenance digests to remove, with everything derived from them, to sign this
    /// identity out. Other roles that are assumed from the same access keys or credential helper
    /// are separate identities, and stay signed in.
    pub fn roots(&self) -> Vec<Digest> {
        let traits = self.source.traits();
        let first = if self.roles.is_empty() { self.last_step() } else { Step::Role(0) };
        let mut keys = self.provenance(first, true);
        if first != Step::Source && traits.sign_in.is_none() && !traits.is_cached {
            keys.remove(0);
        }
        keys.extend(traits.program.map(|helper| helper.command_key()));
        keys
    }

    /// Returns a digest of this identity's source and `name`, which is a role ARN or an MFA serial.
    fn digest_with_source(&self, name: &str) -> Digest {
        // Credential helpers that return the same principal share cached sessions, so the digest
        // must not depend on which helper is used.
        let source = Some(&self.source).filter(|source| !matches!(source, Source::Helper(_)));
        let source = source.map(|source| source.provenance().to_string());
        Digest::builder("provenance of a session").add_optional(source).add(name).finish()
    }
}

impl Source {
    pub fn provenance(&self) -> Digest {
        let mut key = Digest::builder("provenance of a source");
        match self {
            Self::Sso(sso) => return SignIn::IdentityCenter(&sso.portal).provenance(),
            Self::Console(console) => return SignIn::Console(console).provenance(),
            Self::AccessKeys(keys, _) => key.add(&keys.access_key_id),
            Self::WebIdentity(web) => key.add(&web.role_arn).add(web.token.to_string()),
            Self::Helper(helper) => key.add_list(&helper.words),
            Self::Container(container) => key.add(container.url.as_str()),
            Self::Instance(instance) => key.add(instance.endpoint.as_str()),
        }
        .finish()
    }
}

impl SignIn<'_> {
    /// Depends only on the name of the sign-in's file, so it stays the same when the user signs in
    /// again.
    pub fn provenance(self) -> Digest {
        let name = self.file().path.file_name().unwrap_or_default();
        Digest::builder("provenance of a sign-in").add(name.as_encoded_bytes()).finish()
    }
}
