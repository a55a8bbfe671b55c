//! HTTP requests to credential services that have no AWS SDK client: the container credentials
//! endpoint, and the OIDC token services of CI systems and other clouds.

use std::time::Duration;

use serde_json::Value;

use crate::auth::aws::reply;
use crate::auth::net::{HttpClient, Reply, Request, Route};
use crate::error::Result;
use crate::system::clock;
use crate::system::secret::{AccessKeys, Secret, SecretJson};

const PRESENCE_TIMEOUT: Duration = Duration::from_secs(2);

/// How to reach one such service, and how to report its failures.
pub struct PlatformRequest<'a> {
    /// The service's name, for error messages.
    pub who: &'a str,
    pub route: Route<'a>,
    /// The secrets that the request carries, which are redacted from error messages.
    pub secrets: &'a [&'a Secret],
    /// The HTTP statuses, besides 429 and 5xx, that this service uses for transient failures.
    pub retryable_statuses: &'a [u16],
    /// The advice to show if the service returns an error, or if a local service cannot be reached.
    pub remedy: &'a str,
}

impl PlatformRequest<'_> {
    /// Sends the request, and returns what `read` extracts from the JSON reply. If `read` returns
    /// `None`, the reply is reported as unreadable.
    pub fn json<T>(
        &self,
        net: &HttpClient,
        request: &Request,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<T> {
        let mut answer = self.reply(net, request)?;
        let body = zeroize::Zeroizing::new(std::mem::take(answer.body_mut()));
        let found = serde_json::from_slice::<SecretJson>(&body).ok().and_then(|json| read(&json));
        found.ok_or_else(|| reply::unreadable(self.who, answer.status().as_u16()))
    }

    /// Checks that a metadata server exists, so that a run outside `cloud` fails quickly. A reply
    /// of any status counts.
    ///
    /// `request` must be cheap for the server to answer. A request for a token is not suitable,
    /// because a working server may take longer than this check's timeout to issue one.
    pub fn check_presence(&self, net: &HttpClient, request: &Request, cloud: &str) -> Result<()> {
        let net = net.with_timeout(PRESENCE_TIMEOUT);
        net.retry(|| net.send(self.route, request.clone())).map(drop).map_err(|error| {
            let seconds = PRESENCE_TIMEOUT.as_secs();
            error.context(format_args!("{} was not found within {seconds} s", self.who)).remedy(
                format!("It can be reached only from inside {cloud}. Elsewhere, choose another --web-identity."),
            )
        })
    }

    /// Sends the request, retrying transient failures. Any status other than 2xx is an error.
    pub fn reply(&self, net: &HttpClient, request: &Request) -> Result<Reply> {
        net.retry(|| {
            let answer =
                net.send(self.route, request.clone()).map_err(|error| match self.route {
                    Route::Direct => error.context(self.who).remedy(self.remedy),
                    Route::Internet | Route::Custom { .. } => error.context(self.who),
                })?;
            if answer.status().is_success() {
                return Ok(answer);
            }
            Err(reply::from_http(self.who, &answer, self.retryable_statuses, self.secrets)
                .remedy(self.remedy))
        })
    }
}

/// Parses credentials in the JSON format of the container endpoint and the instance metadata
/// service.
pub fn role_credentials(json: &Value) -> Option<AccessKeys> {
    let [id, secret, token, expiration] =
        ["AccessKeyId", "SecretAccessKey", "Token", "Expiration"].map(|name| json[name].as_str());
    AccessKeys::temporary(id?, secret?, token?, clock::parse_time(expiration?)?)
}
