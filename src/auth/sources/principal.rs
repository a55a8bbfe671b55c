//! Works out the IAM user or role to which a cluster must grant access.

use super::sts::CallerIdentity;
use crate::auth::aws::arn::Arn;
use crate::auth::identity::{Identity, Source};

pub struct Principal {
    /// The ARN to use in an EKS access entry, which needs a role's IAM path. Equal to
    /// `arn_without_path` if the path is not known.
    pub arn: String,
    /// The ARN to use in the aws-auth ConfigMap, where a role's ARN must not include its IAM path.
    pub arn_without_path: String,
    /// Whether `arn` is known to have the right IAM path. STS never returns a role's path, so it is
    /// known only if it can be derived from the configuration.
    pub is_path_known: bool,
    /// A description for use in messages, such as "your role Admin".
    pub title: String,
}

impl Principal {
    pub fn of(identity: &Identity, caller: &CallerIdentity) -> Self {
        let arn_without_path = caller.iam_arn();
        let arn = Arn::parse(&arn_without_path);
        let (is_role, mut name) = arn.map_or((false, ""), |arn| (arn.is_role(), arn.name()));
        let full_arn = match (identity.roles.last(), &identity.source) {
            _ if !is_role => Some(arn_without_path.clone()),
            (Some(role), _) => Some(role.role_arn.clone()),
            (None, Source::WebIdentity(web)) => Some(web.role_arn.clone()),
            (None, Source::Sso(sso)) => {
                name = &sso.role_name;
                // The path of an Identity Center role includes the region, unless that is
                // us-east-1.
                let region = format!("{}/", sso.portal.region).replace("us-east-1/", "");
                arn.map(|arn| {
                    arn.in_iam(&format!(
                        "role/aws-reserved/sso.amazonaws.com/{region}{}",
                        arn.name()
                    ))
                })
            }
            (None, _) => None,
        };
        Self {
            title: format!("your {} {name}", if is_role { "role" } else { "user" }),
            is_path_known: full_arn.is_some(),
            arn: full_arn.unwrap_or_else(|| arn_without_path.clone()),
            arn_without_path,
        }
    }

    pub fn is_role(&self) -> bool {
        Arn::parse(&self.arn_without_path).is_some_and(|arn| arn.is_role())
    }

    pub fn account(&self) -> &str {
        Arn::parse(&self.arn_without_path).map_or("", |arn| arn.account)
    }
}
