//! The settings for reaching AWS: FIPS, dual-stack, endpoint overrides and the CA bundle. The
//! `identity` module fills them in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::auth::net::tls::CaBundle;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub fips: bool,
    pub dual_stack: bool,
    /// Endpoint overrides. They apply only to eks-token's own calls; a token always names a public
    /// STS host.
    pub endpoints: BTreeMap<Service, String>,
    pub ca_bundle: Option<CaBundle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Service {
    Sts,
    Sso,
    SsoOidc,
    Signin,
    Eks,
}

impl Service {
    pub const ALL: [Self; 5] = [Self::Sts, Self::Sso, Self::SsoOidc, Self::Signin, Self::Eks];

    /// The service's name in messages.
    pub fn title(self) -> &'static str {
        match self {
            Self::Sts => "STS",
            Self::Sso | Self::SsoOidc => "Identity Center",
            Self::Signin => "AWS Sign-In",
            Self::Eks => "EKS",
        }
    }

    /// The service's key in a `[services]` section of the AWS config file.
    pub fn config_key(self) -> &'static str {
        match self {
            Self::Sts => "sts",
            Self::Sso => "sso",
            Self::SsoOidc => "sso_oidc",
            Self::Signin => "signin",
            Self::Eks => "eks",
        }
    }

    pub fn endpoint_variable(self) -> &'static str {
        match self {
            Self::Sts => "AWS_ENDPOINT_URL_STS",
            Self::Sso => "AWS_ENDPOINT_URL_SSO",
            Self::SsoOidc => "AWS_ENDPOINT_URL_SSO_OIDC",
            Self::Signin => "AWS_ENDPOINT_URL_SIGNIN",
            Self::Eks => "AWS_ENDPOINT_URL_EKS",
        }
    }
}
