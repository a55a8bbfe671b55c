//! The credentials with which EKS is asked.

use crate::auth::aws::client::AwsClient;
use crate::auth::caller::Caller;
use crate::clusters::pace::SerialPace;
use crate::error::Result;
use crate::system::secret::AccessKeys;

#[derive(Clone)]
pub struct EksCaller {
    pub aws: AwsClient,
    pub keys: AccessKeys,
}

/// Gets the credentials of many identities. It goes one by one, since any may ask for an MFA code.
#[derive(Default)]
pub struct EksCallers {
    /// One for each way of reaching AWS, so that identities share their connections.
    clients: Vec<AwsClient>,
    pub pace: SerialPace,
}

impl EksCallers {
    /// Also gives the identity's own region.
    pub fn get(&mut self, caller: &Caller) -> Result<(EksCaller, Option<String>)> {
        let (aws, keys, region) = self.pace.call(|| {
            caller.with_session(|sessions, session| {
                let region = session.region(sessions.context.identity).map(String::from);
                Ok((sessions.context.aws().clone(), session.keys.clone(), region))
            })
        })?;
        let shared = self.clients.iter().find(|other| other.settings == aws.settings).cloned();
        self.clients.extend(shared.is_none().then(|| aws.clone()));
        Ok((EksCaller { aws: shared.unwrap_or(aws), keys }, region))
    }
}
