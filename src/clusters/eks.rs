//! A client for the read-only EKS API calls. It converts the SDK's responses to plain values.

use std::time::Duration;

use aws_sdk_eks::Client;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::auth::aws::arn::Arn;
use crate::auth::aws::client::AwsClient;
use crate::auth::aws::settings::Service;
use crate::clusters::pace::Pace;
use crate::clusters::paging::all_pages;
use crate::error::{Error, Refusal, Result};
use crate::kubeconfig::Address;
use crate::system::secret::AccessKeys;
use crate::system::suggestion;

/// The CIDR range that allows every IPv4 address.
pub const ANY_IPV4_CIDR: &str = "0.0.0.0/0";

/// The parts of a `DescribeCluster` response that eks-token uses.
#[derive(Clone, Default)]
pub struct Cluster {
    pub name: String,
    pub arn: String,
    pub region: String,
    /// `ACTIVE`, `UPDATING`, `CREATING`, `DELETING`, `FAILED` or `PENDING`.
    pub status: String,
    /// The API server's URL. It is `None` while the cluster is being created.
    pub endpoint: Option<String>,
    /// The cluster's CA certificate, as base64-encoded PEM.
    pub certificate_authority_data: Option<String>,
    /// `API`, `API_AND_CONFIG_MAP` or `CONFIG_MAP`.
    pub authentication_mode: Option<String>,
    /// The ID of a local cluster on Outposts. Its tokens must be signed for this ID instead of its
    /// name.
    pub outpost_id: Option<String>,
    /// The CIDR ranges that may reach the public endpoint. Empty if the cluster has only a private
    /// endpoint.
    pub public_ranges: Vec<String>,
    /// Whether the cluster runs outside EKS and is only registered through the EKS Connector.
    pub is_connected: bool,
}

impl Cluster {
    /// The name or ID that tokens for this cluster must be signed for.
    pub fn signed_name(&self) -> &str {
        self.outpost_id.as_ref().unwrap_or(&self.name)
    }

    /// The server and certificate authority for this cluster's kubeconfig entry.
    pub fn address(&self) -> Address {
        Address {
            server: self.endpoint.clone(),
            certificate_authority_data: self.certificate_authority_data.clone(),
            ..Address::default()
        }
    }

    /// Explains why no kubeconfig entry should be written for this cluster, or returns `None` if
    /// the cluster is usable.
    pub fn why_unusable(&self) -> Option<String> {
        let Self { name, status, .. } = self;
        if self.is_connected {
            Some(format!(
                "the cluster {name} runs outside EKS and is only registered through the EKS Connector, so it takes no EKS token"
            ))
        } else if !matches!(status.as_str(), "ACTIVE" | "UPDATING") {
            Some(format!("the cluster {name} is {status}, and must be ACTIVE or UPDATING"))
        } else {
            self.endpoint.is_none().then(|| format!("EKS gives no address for the cluster {name}"))
        }
    }

    /// Advice for the user when [`Self::why_unusable`] returns a reason.
    pub fn advice_if_unusable(&self) -> &'static str {
        match self.is_connected {
            true => "Get its kubeconfig from whoever runs it.",
            false => "Try again when it is ready.",
        }
    }

    /// Whether the cluster has only a private endpoint.
    pub fn is_private(&self) -> bool {
        self.public_ranges.is_empty()
    }

    pub fn account(&self) -> &str {
        Arn::parse(&self.arn).map_or("", |arn| arn.account)
    }
}

/// An EKS client for one account and region. The timeout starts again for each call.
pub struct Eks<'a> {
    aws: AwsClient,
    region: String,
    keys: &'a AccessKeys,
    client: Client,
    pace: Option<&'a Pace>,
}

impl<'a> Eks<'a> {
    pub fn new(aws: &AwsClient, region: &str, keys: &'a AccessKeys) -> Self {
        Self::with_deadline_of(aws.with_new_deadline(), region, keys)
    }

    /// Returns a client with a different timeout, for a call that is not worth a long wait.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self::with_deadline_of(self.aws.with_timeout(timeout), &self.region, self.keys)
    }

    fn with_deadline_of(aws: AwsClient, region: &str, keys: &'a AccessKeys) -> Self {
        Self {
            client: Client::new(&aws.config(Service::Eks, region, Some(keys))),
            aws,
            region: region.into(),
            keys,
            pace: None,
        }
    }

    /// Makes this client follow a rate limit that it shares with other threads calling the same
    /// region.
    pub(super) fn paced_by(self, pace: &'a Pace) -> Self {
        Self { pace: Some(pace), ..self }
    }

    pub fn cluster_names(&self) -> Result<Vec<String>> {
        all_pages(Service::Eks, |token| {
            let page =
                self.call(|| self.client.list_clusters().set_next_token(token.clone()).send())?;
            Ok((page.clusters, page.next_token))
        })
    }

    /// Returns a "Did you mean …?" hint, if the clusters can be listed and one has a name close to
    /// `name`.
    pub fn suggestion(&self, name: &str) -> Option<String> {
        suggestion::for_cluster(name, self.cluster_names().ok()?.iter().map(String::as_str))
    }

    /// Describes the cluster `name`. Returns `None` if there is no such cluster.
    pub fn cluster(&self, name: &str) -> Result<Option<Cluster>> {
        let Some(reply) = if_found(self.call(|| self.client.describe_cluster().name(name).send()))?
        else {
            return Ok(None);
        };
        let cluster = reply.cluster.ok_or_else(incomplete_reply)?;
        let is_local =
            cluster.outpost_config.is_some_and(|outpost| outpost.etcd_instance_type.is_none());
        Ok(Some(Cluster {
            name: cluster.name.unwrap_or_else(|| name.to_owned()),
            arn: cluster.arn.ok_or_else(incomplete_reply)?,
            region: self.region.clone(),
            status: cluster.status.ok_or_else(incomplete_reply)?.as_str().to_owned(),
            endpoint: cluster.endpoint,
            certificate_authority_data: cluster
                .certificate_authority
                .and_then(|authority| authority.data),
            authentication_mode: cluster
                .access_config
                .and_then(|access| Some(access.authentication_mode?.as_str().to_owned())),
            is_connected: cluster.connector_config.is_some(),
            outpost_id: cluster.id.filter(|_| is_local),
            public_ranges: match cluster.resources_vpc_config {
                Some(vpc) if !vpc.endpoint_public_access => Vec::new(),
                vpc => vpc
                    .and_then(|vpc| vpc.public_access_cidrs)
                    .unwrap_or_else(|| vec![ANY_IPV4_CIDR.into()]),
            },
        }))
    }

    /// Returns the ARN, including its path, of every IAM principal that has an access entry.
    pub fn access_entries(&self, cluster: &str) -> Result<Vec<String>> {
        let request = self.client.list_access_entries().cluster_name(cluster);
        all_pages(Service::Eks, |token| {
            let page = self.call(|| request.clone().set_next_token(token.clone()).send())?;
            Ok((page.access_entries, page.next_token))
        })
    }

    /// Checks for one access entry, which is useful when the caller may not list them all. The ARN
    /// in `principal` must include its IAM path.
    pub fn has_access_entry(&self, cluster: &str, principal: &str) -> Result<bool> {
        let request =
            self.client.describe_access_entry().cluster_name(cluster).principal_arn(principal);
        Ok(if_found(self.call(|| request.clone().send()))?.is_some())
    }

    /// The namespaces to which any of the principal's access policies is scoped.
    pub fn policy_namespaces(&self, cluster: &str, principal: &str) -> Result<Vec<String>> {
        let request = self
            .client
            .list_associated_access_policies()
            .cluster_name(cluster)
            .principal_arn(principal);
        let policies = all_pages(Service::Eks, |token| {
            let page = self.call(|| request.clone().set_next_token(token.clone()).send())?;
            Ok((page.associated_access_policies, page.next_token))
        })?;
        Ok(policies
            .into_iter()
            .filter_map(|policy| policy.access_scope?.namespaces)
            .flatten()
            .collect())
    }

    /// Returns the ARN of the role that EKS Pod Identity assigns to a service account's pods, if
    /// any. A service account has at most one association.
    pub fn pod_identity_role(
        &self,
        cluster: &str,
        namespace: &str,
        service_account: &str,
    ) -> Result<Option<String>> {
        let request = self.client.list_pod_identity_associations().cluster_name(cluster);
        let request = request.namespace(namespace).service_account(service_account);
        let associations = all_pages(Service::Eks, |token| {
            let page = self.call(|| request.clone().set_next_token(token.clone()).send())?;
            Ok((page.associations, page.next_token))
        })?;
        let Some(id) = associations.into_iter().find_map(|association| association.association_id)
        else {
            return Ok(None);
        };
        let reply = self.call(|| {
            self.client
                .describe_pod_identity_association()
                .cluster_name(cluster)
                .association_id(&id)
                .send()
        })?;
        Ok(reply
            .association
            .and_then(|association| association.target_role_arn.or(association.role_arn)))
    }

    fn call<T, E, F>(&self, send: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = std::result::Result<T, SdkError<E, HttpResponse>>>,
        E: ProvideErrorMetadata,
    {
        let secrets = self.keys.secrets();
        match self.pace {
            Some(pace) => pace.call(&self.aws, Service::Eks, &secrets, send),
            None => {
                // A client may make any number of calls, and each gets the full timeout.
                self.aws.net.deadline.reset();
                self.aws.call(Service::Eks, &secrets, send)
            }
        }
    }
}

/// Turns a "not found" error into `Ok(None)`.
fn if_found<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.refusal() == Some(Refusal::NotFound) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn incomplete_reply() -> Error {
    crate::auth::aws::reply::unreadable(Service::Eks.title(), 200)
}
