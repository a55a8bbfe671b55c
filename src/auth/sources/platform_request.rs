//! Calls to the platforms' own credential services, which have no SDK client.

use std::time::Duration;

use serde_json::Value;

use crate::auth::aws::reply;
use crate::auth::net::{HttpClient, Reply, Request, Route};
use crate::error::Result;
use crate::system::clock;
use crate::system::secret::{AccessKeys, Secret, SecretJson};

const TIME_TO_SHOW_ITSELF: Duration = Duration::from_secs(2);

pub struct PlatformRequest<'a> {
    pub who: &'a str,
    pub route: Route<'a>,
    /// What the request carries, to be kept out of errors.
    pub secrets: &'a [&'a Secret],
    /// Statuses, beside 429 and 5xx, after which this service asks for another try.
    pub passing: &'a [u16],
    pub remedy: &'a str,
}

impl PlatformRequest<'_> {
    /// What `read` finds in the JSON reply.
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

    /// Fails soon unless a metadata server gives some answer to `request`, which must cost it no
    /// work. Asking for a token would not do, since a server that is there may take long to make one.
    pub fn check_presence(&self, net: &HttpClient, request: &Request, cloud: &str) -> Result<()> {
        let net = net.within(TIME_TO_SHOW_ITSELF);
        net.retry(|| net.send(self.route, request.clone())).map(drop).map_err(|error| {
            let seconds = TIME_TO_SHOW_ITSELF.as_secs();
            error.context(format_args!("{} was not found within {seconds} s", self.who)).remedy(
                format!("It can be reached only from inside {cloud}. Elsewhere, choose another --web-identity."),
            )
        })
    }

    /// A reply whose status says that it succeeded.
    pub fn reply(&self, net: &HttpClient, request: &Request) -> Result<Reply> {
        net.retry(|| {
            let answer =
                net.send(self.route, request.clone()).map_err(|error| match self.route {
                    Route::Direct => error.context(self.who).remedy(self.remedy),
                    Route::Internet | Route::Exactly { .. } => error.context(self.who),
                })?;
            if answer.status().is_success() {
                return Ok(answer);
            }
            Err(reply::from_http(self.who, &answer, self.passing, self.secrets).remedy(self.remedy))
        })
    }
}

/// Credentials as the container and instance services write them.
pub fn role_credentials(json: &Value) -> Option<AccessKeys> {
    let [id, secret, token, expiration] =
        ["AccessKeyId", "SecretAccessKey", "Token", "Expiration"].map(|name| json[name].as_str());
    AccessKeys::temporary(id?, secret?, token?, clock::parse_time(expiration?)?)
}
