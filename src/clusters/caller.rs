//! Obtains the credentials and the HTTP client that are used to call the EKS API.

use crate::auth::aws::client::AwsClient;
use crate::auth::caller::Caller;
use crate::clusters::pace::SerialPace;
use crate::error::Result;
use crate::system::secret::AccessKeys;

/// Everything that is needed to call EKS as one identity.
#[derive(Clone)]
pub struct EksCaller {
    pub aws: AwsClient,
    pub keys: AccessKeys,
}

/// Obtains credentials for many identities. It handles them one at a time, because any of them may
/// prompt for an MFA code.
#[derive(Default)]
pub struct EksCallers {
    /// One client for each distinct set of network settings, so that identities share connections.
    clients: Vec<AwsClient>,
    pub pace: SerialPace,
}

impl EksCallers {
    /// Returns the credentials of `caller`'s identity, and that identity's region if it has one.
    pub fn get(&mut self, caller: &Caller) -> Result<(EksCaller, Option<String>)> {
        let (aws, keys, region) = self.pace.call(|| {
            caller.with_session(|chain, session| {
                let region = session.region(chain.context.identity).map(String::from);
                Ok((chain.context.aws().clone(), session.keys.clone(), region))
            })
        })?;
        let shared = self.clients.iter().find(|other| other.settings == aws.settings).cloned();
        self.clients.extend(shared.is_none().then(|| aws.clone()));
        Ok((EksCaller { aws: shared.unwrap_or(aws), keys }, region))
    }
}

impl EksCaller {
    /// Returns the caller to ask with once EKS has denied this one, which is `caller`'s identity:
    /// the identity before its last role, if that is in the same account.
    pub fn before_last_role(&self, caller: &Caller) -> Option<Self> {
        let session =
            caller.with_session_chain(|chain| Ok(chain.session_before_last_role())).ok()??;
        Some(Self { aws: self.aws.clone(), keys: session.keys })
    }
}
