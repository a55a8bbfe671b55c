//! The IAM user or role that a cluster must know.

use crate::plan::{Plan, Source};
use crate::sources::sts::CallerIdentity;

pub struct Principal {
    /// For an access entry, which needs a role's IAM path.
    pub arn: String,
    /// For the aws-auth ConfigMap, which must not have the path.
    pub path_free: String,
    /// STS never tells the path, so it is known only where the configuration shows it.
    pub is_path_known: bool,
    /// For a sentence, such as "your role Admin".
    pub title: String,
}

impl Principal {
    pub fn of(plan: &Plan, identity: &CallerIdentity) -> Self {
        let path_free = identity.iam_arn();
        let is_role = path_free.contains(":role/");
        let mut name = path_free.rsplit(['/', ':']).next().unwrap_or_default();
        let known = match (plan.hops.last(), &plan.source) {
            _ if !is_role => Some(path_free.clone()),
            (Some(hop), _) => Some(hop.role_arn.clone()),
            (None, Source::WebIdentity(web)) => Some(web.role_arn.clone()),
            (None, Source::Sso(sso)) => {
                name = &sso.role_name;
                // Identity Center leaves its oldest region out of the path.
                let region = format!("{}/", sso.portal.region).replace("us-east-1/", "");
                let path = format!(":role/aws-reserved/sso.amazonaws.com/{region}");
                Some(path_free.replacen(":role/", &path, 1))
            }
            (None, _) => None,
        };
        Self {
            title: format!("your {} {name}", if is_role { "role" } else { "user" }),
            is_path_known: known.is_some(),
            arn: known.unwrap_or_else(|| path_free.clone()),
            path_free,
        }
    }

    pub fn is_role(&self) -> bool {
        self.path_free.contains(":role/")
    }

    pub fn account(&self) -> &str {
        self.path_free.split(':').nth(4).unwrap_or_default()
    }
}
