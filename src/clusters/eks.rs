//! The EKS API's read-only calls, as plain values.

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

pub const EVERYWHERE: &str = "0.0.0.0/0";

#[derive(Clone)]
pub struct Cluster {
    pub name: String,
    pub arn: String,
    pub region: String,
    /// `ACTIVE`, `UPDATING`, `CREATING`, `DELETING`, `FAILED` or `PENDING`.
    pub status: String,
    /// Absent while the cluster is being made.
    pub endpoint: Option<String>,
    /// PEM in base64.
    pub certificate_authority_data: Option<String>,
    /// `API`, `API_AND_CONFIG_MAP` or `CONFIG_MAP`.
    pub authentication_mode: Option<String>,
    /// A local cluster on Outposts takes tokens signed for this, not for its name.
    pub outpost_id: Option<String>,
    /// The address ranges that may reach its public endpoint. Empty if it has only a private one.
    pub public_ranges: Vec<String>,
    /// It runs elsewhere, and is only registered with EKS through the EKS Connector.
    pub is_connected: bool,
}

impl Cluster {
    /// What its tokens must be signed for.
    pub fn signed_name(&self) -> &str {
        self.outpost_id.as_ref().unwrap_or(&self.name)
    }

    /// What its kubeconfig entry should say.
    pub fn address(&self) -> Address {
        Address {
            server: self.endpoint.clone(),
            certificate_authority_data: self.certificate_authority_data.clone(),
            ..Address::default()
        }
    }

    /// Why no entry should be written for it now.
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

    /// What to do about [`Self::why_unusable`].
    pub fn way_to_use_it(&self) -> &'static str {
        match self.is_connected {
            true => "Get its kubeconfig from whoever runs it.",
            false => "Try again when it is ready.",
        }
    }

    /// Whether it has only a private endpoint.
    pub fn is_private(&self) -> bool {
        self.public_ranges.is_empty()
    }

    pub fn account(&self) -> &str {
        Arn::parse(&self.arn).map_or("", |arn| arn.account)
    }
}

/// The clusters of one account and region. Each request gets the full time allowed.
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

    /// For a question that is not worth a long wait.
    pub fn within(&self, allowance: Duration) -> Self {
        Self::with_deadline_of(self.aws.within(allowance), &self.region, self.keys)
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

    /// For one of many threads that call the same region.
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

    /// "Did you mean …?", if the clusters can be listed and one comes near to `name`.
    pub fn suggestion(&self, name: &str) -> Option<String> {
        suggestion::for_cluster(name, self.cluster_names().ok()?.iter().map(String::as_str))
    }

    /// `None` if there is no such cluster.
    pub fn cluster(&self, name: &str) -> Result<Option<Cluster>> {
        let Some(reply) = if_found(self.call(|| self.client.describe_cluster().name(name).send()))?
        else {
            return Ok(None);
        };
        let cluster = reply.cluster.ok_or_else(incomplete)?;
        let is_local =
            cluster.outpost_config.is_some_and(|outpost| outpost.etcd_instance_type.is_none());
        Ok(Some(Cluster {
            name: cluster.name.unwrap_or_else(|| name.to_owned()),
            arn: cluster.arn.ok_or_else(incomplete)?,
            region: self.region.clone(),
            status: cluster.status.ok_or_else(incomplete)?.as_str().to_owned(),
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
                    .unwrap_or_else(|| vec![EVERYWHERE.into()]),
            },
        }))
    }

    /// The IAM ARNs, paths included, that have an access entry.
    pub fn access_entries(&self, cluster: &str) -> Result<Vec<String>> {
        let request = self.client.list_access_entries().cluster_name(cluster);
        all_pages(Service::Eks, |token| {
            let page = self.call(|| request.clone().set_next_token(token.clone()).send())?;
            Ok((page.access_entries, page.next_token))
        })
    }

    /// For those who may not list them. `principal` must have its path.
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

    /// The role that Pod Identity gives a service account's pods. An account has at most one association.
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
            None => self.aws.call_as_a_job(Service::Eks, &secrets, send),
        }
    }
}

fn if_found<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.refusal() == Some(Refusal::NotFound) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn incomplete() -> Error {
    crate::auth::aws::reply::unreadable(Service::Eks.title(), 200)
}
