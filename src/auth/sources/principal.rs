//! The IAM user or role that a cluster must know.

use super::sts::CallerIdentity;
use crate::auth::aws::arn::Arn;
use crate::auth::identity::{Identity, Source};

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
    pub fn of(identity: &Identity, caller: &CallerIdentity) -> Self {
        let path_free = caller.iam_arn();
        let arn = Arn::parse(&path_free);
        let (is_role, mut name) = arn.map_or((false, ""), |arn| (arn.is_role(), arn.name()));
        let known = match (identity.roles.last(), &identity.source) {
            _ if !is_role => Some(path_free.clone()),
            (Some(role), _) => Some(role.role_arn.clone()),
            (None, Source::WebIdentity(web)) => Some(web.role_arn.clone()),
            (None, Source::Sso(sso)) => {
                name = &sso.role_name;
                // Identity Center leaves its oldest region out of the path.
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
            is_path_known: known.is_some(),
            arn: known.unwrap_or_else(|| path_free.clone()),
            path_free,
        }
    }

    pub fn is_role(&self) -> bool {
        Arn::parse(&self.path_free).is_some_and(|arn| arn.is_role())
    }

    pub fn account(&self) -> &str {
        Arn::parse(&self.path_free).map_or("", |arn| arn.account)
    }
}
