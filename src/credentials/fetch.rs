//! Calls to the platforms' own credential services, which have no SDK client.

use serde_json::Value;

use crate::error::{Error, Result};
use crate::net::aws::unreadable_reply;
use crate::net::{Net, Reply, Request, Route};
use crate::secret::{Keys, Secret, quote_safely};
use crate::system::clock;

pub struct Fetch<'a> {
    pub who: &'a str,
    pub route: Route<'a>,
    /// What the request carries, to be kept out of errors.
    pub secrets: &'a [&'a Secret],
    /// Statuses, beside 429 and 5xx, after which this service asks for another try.
    pub passing: &'a [u16],
    pub remedy: &'a str,
}

impl Fetch<'_> {
    /// What `read` finds in the JSON reply.
    pub fn json<T>(
        &self,
        net: &Net,
        request: &Request,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<T> {
        let reply = net.retry(|| {
            let reply =
                net.send(self.route, request.clone()).map_err(|error| match self.route {
                    Route::Direct => error.context(self.who).remedy(self.remedy),
                    _ => error.context(self.who),
                })?;
            self.successful(reply)
        })?;
        let found = serde_json::from_slice(reply.body()).ok().and_then(|json| read(&json));
        found.ok_or_else(|| unreadable_reply(self.who, reply.status().as_u16()))
    }

    pub fn successful(&self, reply: Reply) -> Result<Reply> {
        let status = reply.status();
        if status.is_success() {
            return Ok(reply);
        }
        let said = match serde_json::from_slice::<Value>(reply.body()) {
            Ok(json) => ["error_description", "message", "Message", "error"]
                .iter()
                .find_map(|name| json[name].as_str())
                .map(Into::into),
            Err(_) => {
                String::from_utf8(reply.into_body()).ok().filter(|text| !text.contains(['<', '{']))
            }
        };
        let said =
            said.map(|text| quote_safely(&text, self.secrets)).filter(|text| !text.is_empty());
        let message = format!(
            "{} answered {status}{}",
            self.who,
            said.map(|text| format!(": {text}")).unwrap_or_default()
        );
        let may_pass =
            status.is_server_error() || status == 429 || self.passing.contains(&status.as_u16());
        let error = if may_pass { Error::network(message) } else { Error::refused(message) };
        Err(Error { code: Some(status.as_str().into()), ..error }.remedy(self.remedy))
    }
}

/// Credentials as the container and instance services write them.
pub fn role_credentials(json: &Value) -> Option<Keys> {
    let [id, secret, token, expiration] =
        ["AccessKeyId", "SecretAccessKey", "Token", "Expiration"].map(|name| json[name].as_str());
    Keys::temporary(id?, secret?, token?, clock::parse_time(expiration?)?)
}
