//! What a cached session or token came from. Its entry names that, and `logout` and `status` go by it.
//!
//! These keys are coarser than a session's own. They leave out the region, the session's options
//! and whatever a source may answer, so one key finds all the forms that an identity has taken.

use super::{Digest, Identity, SignIn, Source, Step};

impl Identity {
    /// From the source down to `step` itself. A first role may have been assumed `from_mfa_session`.
    pub fn provenance(&self, step: Step, from_mfa_session: bool) -> Vec<Digest> {
        let mfa_session =
            self.mfa_session.as_ref().filter(|_| from_mfa_session || step == Step::MfaSession);
        let mut keys = vec![self.source.provenance()];
        keys.extend(mfa_session.map(|session| self.after_source(&session.mfa.serial)));
        let mut parent = None;
        for role in self.roles_up_to(step) {
            let name = self.after_source(&role.role_arn).to_string();
            let mut key = Digest::builder("provenance of a role");
            key.add(name).add_optional(parent.as_ref().map(Digest::to_string));
            keys.push(
                *parent.insert(key.add_optional(role.mfa.as_ref().map(|it| &it.serial)).finish()),
            );
        }
        keys
    }

    /// What must go, with all that came from it, for this identity to be signed out. The other
    /// roles of the same keys or helper are other identities, and stay.
    pub fn roots(&self) -> Vec<Digest> {
        let traits = self.source.traits();
        let first = if self.roles.is_empty() { self.last_step() } else { Step::Role(0) };
        let mut keys = self.provenance(first, true);
        if first != Step::Source && traits.sign_in.is_none() && !traits.is_stored {
            keys.remove(0);
        }
        keys.extend(traits.program.map(|helper| helper.command_key()));
        keys
    }

    fn after_source(&self, name: &str) -> Digest {
        // Helpers that turn out to be one person share sessions, so here they all count as one.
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
    /// It is the same for every sign-in that is ever kept in this one's place.
    pub fn provenance(self) -> Digest {
        let name = self.file().path.file_name().unwrap_or_default();
        Digest::builder("provenance of a sign-in").add(name.as_encoded_bytes()).finish()
    }
}
