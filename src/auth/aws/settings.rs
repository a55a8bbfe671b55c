//! How to reach AWS: plain values, which the identity fills in.

use std::collections::BTreeMap;

use crate::auth::net::tls::CaBundle;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub fips: bool,
    pub dual_stack: bool,
    /// These steer our own calls. A token always names a public host.
    pub endpoints: BTreeMap<Service, String>,
    pub ca_bundle: Option<CaBundle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    Sts,
    Sso,
    SsoOidc,
    Signin,
    Eks,
}

impl Service {
    pub const ALL: [Self; 5] = [Self::Sts, Self::Sso, Self::SsoOidc, Self::Signin, Self::Eks];

    pub fn title(self) -> &'static str {
        match self {
            Self::Sts => "STS",
            Self::Sso | Self::SsoOidc => "Identity Center",
            Self::Signin => "AWS Sign-In",
            Self::Eks => "EKS",
        }
    }

    /// Its key in a `services` section.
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
