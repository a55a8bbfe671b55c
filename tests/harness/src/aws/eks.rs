//! The read-only calls of the EKS API. A caller sees the clusters of its account and region.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::iam::{ACCOUNT, last_segment};
use super::refusal::{Outcome, Refusal, ensure, refusal};
use super::{FakeAws, Fault, Service, World, partitions, sha256, sigv4};
use crate::net::{Request, Response};

/// Small, so that a handful of clusters makes a client page.
const PAGE_SIZE: usize = 3;

#[derive(Default)]
pub(super) struct Eks {
    clusters: Vec<Cluster>,
    /// Principal and action.
    denials: Vec<(String, String)>,
    /// Account and region.
    disabled_regions: Vec<(String, String)>,
    /// Account and region.
    forbidden_regions: Vec<(String, String)>,
    /// Region and action, with what every such call gets.
    outages: Vec<(String, String, Fault)>,
    page_size: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Cluster {
    pub name: String,
    pub region: String,
    pub account: String,
    pub endpoint: String,
    pub ca_pem: String,
    pub status: &'static str,
    pub authentication_mode: &'static str,
    pub access_entries: Vec<AccessEntry>,
    /// Namespace, service account and role ARN.
    pub pod_identities: Vec<[String; 3]>,
    /// An object of further fields for DescribeCluster, such as `id` and `outpostConfig`.
    pub extra: Value,
}

#[derive(Clone, Debug, Default)]
pub struct AccessEntry {
    pub principal: String,
    pub username: String,
    pub groups: Vec<String>,
    /// Policy ARNs, each with its namespaces; none means the whole cluster.
    pub policies: Vec<(String, Vec<String>)>,
}

impl Cluster {
    pub fn new(name: &str, region: &str) -> Self {
        let id = hex::encode_upper(sha256(format!("{region}/{name}")));
        let (_, domain) = partitions::of_region(region);
        Self {
            name: name.into(),
            region: region.into(),
            account: ACCOUNT.into(),
            endpoint: format!("https://{}.gr7.{region}.eks.{domain}", &id[..32]),
            ca_pem: String::new(),
            status: "ACTIVE",
            authentication_mode: "API_AND_CONFIG_MAP",
            access_entries: Vec::new(),
            pod_identities: Vec::new(),
            extra: json!({}),
        }
    }

    pub fn arn(&self) -> String {
        let (partition, _) = partitions::of_region(&self.region);
        format!("arn:{partition}:eks:{}:{}:cluster/{}", self.region, self.account, self.name)
    }

    fn describe(&self) -> Value {
        let mut description = json!({
            "name": self.name,
            "arn": self.arn(),
            "status": self.status,
            "endpoint": self.endpoint,
            "certificateAuthority": {"data": BASE64_STANDARD.encode(&self.ca_pem)},
            "accessConfig": {"authenticationMode": self.authentication_mode},
        });
        for (key, value) in self.extra.as_object().into_iter().flatten() {
            description[key] = value.clone();
        }
        description
    }

    fn access_entries(&self) -> Outcome<&[AccessEntry]> {
        let message = "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.";
        ensure(
            self.authentication_mode != "CONFIG_MAP",
            refusal(400, "InvalidRequestException", message),
        )?;
        Ok(&self.access_entries)
    }

    fn access_entry(&self, encoded_arn: &str) -> Outcome<&AccessEntry> {
        let arn = percent_decode_str(encoded_arn).decode_utf8_lossy();
        let entry = self.access_entries()?.iter().find(|entry| entry.principal == arn);
        entry.ok_or_else(|| not_found("The specified access entry resource can't be found.".into()))
    }

    fn associations(&self) -> impl Iterator<Item = Value> {
        self.pod_identities.iter().enumerate().map(|(index, [namespace, account, _])| {
            json!({
                "associationId": format!("a-{index}"),
                "clusterName": self.name,
                "namespace": namespace,
                "serviceAccount": account,
            })
        })
    }
}

impl Eks {
    pub fn is_enabled(&self, account: &str, region: &str) -> bool {
        !self.disabled_regions.contains(&(account.to_owned(), region.to_owned()))
    }

    fn check_region(&self, account: &str, region: &str, action: &str) -> Outcome<()> {
        let place = (account.to_owned(), region.to_owned());
        let unknown = "The security token included in the request is invalid";
        ensure(
            self.is_enabled(account, region),
            refusal(403, "UnrecognizedClientException", unknown),
        )?;
        let denied = format!(
            "User is not authorized to perform: eks:{action} with an explicit deny in a service control policy"
        );
        ensure(
            !self.forbidden_regions.contains(&place),
            refusal(403, "AccessDeniedException", denied),
        )
    }
}

pub(super) fn action(segments: &[&str]) -> Option<&'static str> {
    Some(match segments[1..] {
        [] => "ListClusters",
        [_] => "DescribeCluster",
        [_, "access-entries"] => "ListAccessEntries",
        [_, "access-entries", _] => "DescribeAccessEntry",
        [_, "access-entries", _, "access-policies"] => "ListAssociatedAccessPolicies",
        [_, "pod-identity-associations"] => "ListPodIdentityAssociations",
        [_, "pod-identity-associations", _] => "DescribePodIdentityAssociation",
        _ => return None,
    })
}

pub(super) fn handle(world: &mut World, request: &Request) -> Outcome {
    let signer =
        sigv4::authenticate(&world.iam, request, "eks", world.now()).map_err(json_protocol_code)?;
    let segments: Vec<_> = request.path.split('/').skip(1).collect();
    let action = action(&segments).unwrap_or_default();
    world.eks.check_region(&signer.caller.account, &signer.region, action)?;
    let mut outages = world.eks.outages.iter();
    if let Some((.., fault)) =
        outages.find(|outage| outage.0 == signer.region && outage.1 == action)
    {
        return fault.clone().outcome(Service::Eks);
    }
    let page_size = world.eks.page_size.unwrap_or(PAGE_SIZE);
    let page =
        |field, items: &mut dyn Iterator<Item = Value>| page(request, page_size, field, items);
    ensure(
        !world.eks.denials.contains(&(signer.caller.principal, action.into())),
        refusal(
            403,
            "AccessDeniedException",
            format!("User: {} is not authorized to perform: eks:{action}", signer.caller.arn),
        ),
    )?;

    let clusters = world.eks.clusters.iter();
    let mut visible = clusters.filter(|cluster| {
        cluster.account == signer.caller.account && cluster.region == signer.region
    });
    let Some(name) = segments.get(1) else {
        return page("clusters", &mut visible.map(|cluster| json!(cluster.name)));
    };
    let cluster = visible.find(|cluster| cluster.name == *name);
    let cluster =
        cluster.ok_or_else(|| not_found(format!("No cluster found for name: {name}.")))?;
    let single = |field: &str, value: Value| Ok(Response::json(200, &json!({field: value})));

    match action {
        "DescribeCluster" => single("cluster", cluster.describe()),
        "ListAccessEntries" => page(
            "accessEntries",
            &mut cluster.access_entries()?.iter().map(|entry| json!(entry.principal)),
        ),
        "DescribeAccessEntry" => {
            let AccessEntry { principal, username, groups, .. } =
                cluster.access_entry(segments[3])?;
            let entry = json!({"principalArn": principal, "username": username, "kubernetesGroups": groups, "type": "STANDARD"});
            single("accessEntry", entry)
        }
        "ListAssociatedAccessPolicies" => {
            let mut policies = cluster.access_entry(segments[3])?.policies.iter().map(|(arn, namespaces)| {
                let scope = if namespaces.is_empty() { "cluster" } else { "namespace" };
                json!({"policyArn": arn, "accessScope": {"type": scope, "namespaces": namespaces}})
            });
            page("associatedAccessPolicies", &mut policies)
        }
        "ListPodIdentityAssociations" => {
            let params = request.params();
            let matches = |association: &Value| {
                let agrees =
                    |key: &str| params.get(key).is_none_or(|wanted| association[key] == **wanted);
                agrees("namespace") && agrees("serviceAccount")
            };
            page("associations", &mut cluster.associations().filter(matches))
        }
        _ => {
            let id = last_segment(&request.path);
            let mut all = cluster.associations().zip(&cluster.pod_identities);
            let found = all.find(|(association, _)| association["associationId"] == id);
            let (mut association, [.., role]) =
                found.ok_or_else(|| not_found(format!("No association {id}.")))?;
            association["roleArn"] = json!(role);
            single("association", association)
        }
    }
}

fn page(
    request: &Request,
    page_size: usize,
    field: &str,
    items: impl Iterator<Item = Value>,
) -> Outcome {
    let invalid = |name| refusal(400, "InvalidParameterException", format!("Invalid {name}"));
    let params = request.params();
    let Ok(size @ 1..=100) = params.get("maxResults").map_or(Ok(100), |text| text.parse::<usize>())
    else {
        return Err(invalid("maxResults"));
    };
    let start = match params.get("nextToken") {
        Some(token) => token.strip_prefix("next/+=").and_then(|start| start.parse().ok()),
        None => Some(0),
    };
    let start = start.ok_or_else(|| invalid("nextToken"))?;
    let mut rest = items.skip(start);
    let items: Vec<_> = rest.by_ref().take(size.min(page_size)).collect();
    let next = rest.next().map(|_| format!("next/+={}", start + items.len()));
    Ok(Response::json(200, &json!({field: items, "nextToken": next})))
}

fn not_found(message: String) -> Refusal {
    refusal(404, "ResourceNotFoundException", message)
}

/// JSON services name the signature errors differently from STS.
fn json_protocol_code(refused: Refusal) -> Refusal {
    let code = match &*refused.code {
        "InvalidClientTokenId" => "UnrecognizedClientException".into(),
        "SignatureDoesNotMatch" => "InvalidSignatureException".into(),
        other => format!("{other}Exception"),
    };
    Refusal { code, ..refused }
}

impl FakeAws {
    /// Adds or replaces a cluster, and gives its ARN. It gets the fake's CA unless it has one.
    pub fn add_cluster(&self, mut cluster: Cluster) -> String {
        if cluster.ca_pem.is_empty() {
            cluster.ca_pem = self.authority.pem();
        }
        let arn = cluster.arn();
        let clusters = &mut self.world().eks.clusters;
        clusters.retain(|other| other.arn() != arn);
        clusters.push(cluster);
        arn
    }

    pub fn delete_cluster(&self, arn: &str) {
        self.world().eks.clusters.retain(|cluster| cluster.arn() != arn);
    }

    /// A region that an account has not opted in to does not know that account's keys.
    pub fn disable_region(&self, account: &str, region: &str) {
        self.world().eks.disabled_regions.push((account.into(), region.into()));
    }

    /// Closes a region to an account, as a service control policy does.
    pub fn forbid_region(&self, account: &str, region: &str) {
        self.world().eks.forbidden_regions.push((account.into(), region.into()));
    }

    /// Spoils every call of one EKS action in one region.
    pub fn fail_region(&self, region: &str, action: &str, fault: Fault) {
        self.world().eks.outages.push((region.into(), action.into(), fault));
    }

    /// The most items on a page of EKS's lists. The real service allows 100.
    pub fn set_eks_page_size(&self, items: usize) {
        self.world().eks.page_size = Some(items);
    }

    /// Denies one EKS action, such as `DescribeAccessEntry`, to an IAM user or role.
    pub fn deny_eks(&self, principal: &str, action: &str) {
        self.world().eks.denials.push((principal.into(), action.into()));
    }
}
