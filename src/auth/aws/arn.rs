//! Parses, compares and formats Amazon Resource Names (ARNs).

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arn<'a> {
    pub partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let ["arn", partition, service, region, account, resource] =
            text.splitn(6, ':').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self { partition, service, region, account, resource })
    }

    /// Parses the ARN of an EKS cluster. Returns `None` for any other text.
    pub fn of_cluster(text: &'a str) -> Option<Self> {
        Self::parse(text).filter(|arn| arn.service == "eks" && arn.resource.starts_with("cluster/"))
    }

    /// The name of the cluster, role or user, without any IAM path. For an assumed-role session,
    /// this is the role's name.
    pub fn name(&self) -> &'a str {
        let mut parts = self.resource.split('/');
        if self.is_session() { parts.nth(1) } else { parts.next_back() }.unwrap_or_default()
    }

    pub fn is_role(&self) -> bool {
        self.service == "iam" && self.region.is_empty() && self.resource.starts_with("role/")
    }

    /// The role's name, if this is the ARN of a role or of an assumed-role session.
    pub fn role_name(&self) -> Option<&'a str> {
        (self.is_role() || self.is_session()).then(|| self.name())
    }

    /// The ARN by which a cluster identifies this principal. For a role or an assumed-role session,
    /// this is the role's ARN without its IAM path. Any other ARN is returned unchanged.
    pub fn principal(&self) -> String {
        self.role_name()
            .map_or_else(|| self.to_string(), |name| self.in_iam(&format!("role/{name}")))
    }

    /// Whether a cluster would treat the two ARNs as the same user or role.
    pub fn is_same_principal(a: &str, b: &str) -> bool {
        let both = Arn::parse(a).zip(Arn::parse(b));
        both.is_some_and(|(a, b)| a.principal().eq_ignore_ascii_case(&b.principal()))
    }

    /// The ARN of an IAM resource in the same account.
    pub fn in_iam(&self, resource: &str) -> String {
        Arn { service: "iam", region: "", resource, ..*self }.to_string()
    }

    fn is_session(&self) -> bool {
        self.service == "sts" && self.resource.starts_with("assumed-role/")
    }
}

impl fmt::Display for Arn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { partition, service, region, account, resource } = self;
        write!(f, "arn:{partition}:{service}:{region}:{account}:{resource}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_maps_to_its_role_and_others_to_themselves() {
        let session = "arn:aws-cn:sts::111122223333:assumed-role/Ops/robin";
        assert_eq!(
            Arn::parse(session).unwrap().principal(),
            "arn:aws-cn:iam::111122223333:role/Ops"
        );
        assert!(Arn::is_same_principal(session, "arn:aws-cn:iam::111122223333:role/team/blue/ops"));
        assert!(!Arn::is_same_principal(session, "arn:aws-cn:iam::999922223333:role/Ops"));
        for arn in [
            "arn:aws:iam::111122223333:user/team/robin",
            "arn:aws:sts::111122223333:federated-user/robin",
        ] {
            assert_eq!(Arn::parse(arn).unwrap().principal(), arn);
        }
    }
}
