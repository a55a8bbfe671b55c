//! Fetches credentials from the container credentials endpoint, which serves EKS Pod Identity and
//! ECS task roles.

use http::Method;
use serde_json::Value;

use super::platform_request::{PlatformRequest, role_credentials};
use crate::auth::aws::reply;
use crate::auth::identity::Container;
use crate::auth::net::{self, HttpClient, Route};
use crate::error::{Cause, Result};
use crate::system::secret::AccessKeys;

pub fn credentials(net: &HttpClient, container: &Container) -> Result<AccessKeys> {
    let authorization = container.token.as_ref().map(|token| ("authorization", token.expose()));
    let request = net::request(Method::GET, &container.url, authorization.as_slice(), Vec::new())?;
    let token = container.token.as_ref();
    let service = PlatformRequest {
        who: "the container credentials service",
        route: Route::Direct,
        secrets: token.as_slice(),
        retryable_statuses: &[],
        remedy: "On EKS, check that the Pod Identity agent runs on this node, that the service account has an association,\n\
                 and that its role trusts pods.eks.amazonaws.com for sts:AssumeRole and sts:TagSession. On ECS, check the task role.",
    };
    let read = |json: &Value| match reply::from_document(service.who, json, service.secrets) {
        Some(error) => Some(Err(error)),
        None => role_credentials(json).map(Ok),
    };
    service.json(net, &request, read).flatten().map_err(|error| match *error.cause {
        // Drop the remedy, which is about setup. The agent did answer, and a server error or
        // throttling does not suggest that the Pod Identity association is wrong.
        busy @ (Cause::Failing { .. } | Cause::Throttled { .. }) => busy.into(),
        _ => error,
    })
}
