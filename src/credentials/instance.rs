//! An EC2 instance's role and region, by IMDSv2.

use http::Method;
use serde_json::Value;

use super::fetch::{Fetch, role_credentials};
use crate::error::{Kind, Recovery, Result};
use crate::net::aws::unreadable_reply;
use crate::net::{self, Net, Route};
use crate::plan::{Instance, no_credentials};
use crate::secret::{Keys, Secret};
use crate::token::host::is_region;

const WHO: &str = "the instance metadata service";
const REMEDY: &str = "Check that the instance has a role and serves IMDSv2. From a container, its hop limit must be at least 2.";
const ROLES: &str = "latest/meta-data/iam/security-credentials/";

pub struct Metadata<'a> {
    net: &'a Net,
    instance: &'a Instance,
    token: Option<Secret>,
}

impl<'a> Metadata<'a> {
    pub fn connect(net: &'a Net, instance: &'a Instance) -> Result<Self> {
        let mut metadata = Self { net, instance, token: None };
        let token = metadata.call(
            Method::PUT,
            "latest/api/token",
            ("x-aws-ec2-metadata-token-ttl-seconds", "300"),
        );
        let token = token.map_err(|error| {
            match instance.last_resort && (error.code.is_none() || error.kind == Kind::Refused) {
                // Most likely this is no EC2 instance. If it is one, a cached session is still right.
                true => no_credentials(&format!("no instance role ({})", error.message))
                    .recovery(Recovery::ServeCached),
                false => error.remedy(REMEDY),
            }
        })?;
        metadata.token = Some(Secret::new(token));
        Ok(metadata)
    }

    pub fn credentials(&self) -> Result<Keys> {
        let roles = self.get(ROLES)?.unwrap_or_default();
        let role =
            roles.lines().next().ok_or_else(|| no_credentials("this instance has no role"))?;
        let document = self
            .get(&format!("{ROLES}{role}"))?
            .and_then(|text| serde_json::from_str::<Value>(&text).ok());
        document
            .as_ref()
            .and_then(role_credentials)
            .ok_or_else(|| unreadable_reply(WHO, 200).remedy(REMEDY))
    }

    pub fn region(&self) -> Result<Option<String>> {
        let region = match self.get("latest/meta-data/placement/region")? {
            Some(region) => Some(region),
            // Some stand-ins for the service know only the zone.
            None => self
                .get("latest/meta-data/placement/availability-zone")?
                .map(|zone| zone.trim_end_matches(char::is_alphabetic).into()),
        };
        Ok(region.filter(|region| is_region(region)))
    }

    /// `None` if there is no such item.
    fn get(&self, path: &str) -> Result<Option<String>> {
        let token = self.token.as_ref().map_or("", Secret::expose);
        match self.call(Method::GET, path, ("x-aws-ec2-metadata-token", token)) {
            Err(error) if error.has_code(&["404"]) => Ok(None),
            outcome => outcome.map(Some).map_err(|error| error.remedy(REMEDY)),
        }
    }

    fn call(&self, method: Method, path: &str, header: (&'static str, &str)) -> Result<String> {
        let mut url = self.instance.endpoint.clone();
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        let request = net::request(method, &url, &[header, ("content-length", "0")], Vec::new())?;
        let token = self.token.as_ref();
        let fetch = Fetch {
            who: WHO,
            route: Route::Direct,
            secrets: token.as_slice(),
            passing: &[],
            remedy: REMEDY,
        };

        // Silence gets the configured tries, by default one, so that a laptop is not kept
        // waiting. An error status shows that the service is there, and gets the usual retries.
        let send = || self.net.send_within(Route::Direct, request.clone(), self.instance.timeout);
        let reply = self.net.retry(|| {
            match (1..self.instance.attempts.min(10))
                .fold(send(), |sent, _| sent.or_else(|_| send()))
            {
                Ok(reply) => fetch.successful(reply).map(Ok),
                Err(silence) => Ok(Err(silence)),
            }
        })??;
        Ok(String::from_utf8_lossy(reply.body()).trim().to_owned())
    }
}
