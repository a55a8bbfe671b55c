//! Every error that the operations which eks-token calls are known to give.
//!
//! An end-to-end test holds this list to botocore's API models. The rest is from the Rust SDK's
//! newer ones, from the errors that all of a service's operations share, and from the source of
//! the Pod Identity and ECS agents.

use super::Service;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModelledError {
    pub service: Service,
    pub action: &'static str,
    pub status: u16,
    pub code: &'static str,
    /// Tells the causes of one code apart: OIDC's `reason`, and Sign-In's `error`.
    pub reason: Option<&'static str>,
}

/// Operations, and the errors that each of them has, as `STATUS CODE` or `STATUS CODE/REASON`.
const ERRORS: &[(Service, &str, &[&str])] = &[
    (
        Service::Sts,
        "AssumeRole AssumeRoleWithWebIdentity GetSessionToken GetCallerIdentity",
        &[
            "400 Throttling",
            "400 ValidationError",
            "403 AccessDenied",
            "500 InternalFailure",
            "503 ServiceUnavailable",
        ],
    ),
    (
        Service::Sts,
        "AssumeRole GetSessionToken GetCallerIdentity",
        &["403 ExpiredToken", "403 InvalidClientTokenId", "403 SignatureDoesNotMatch"],
    ),
    (
        Service::Sts,
        "AssumeRole AssumeRoleWithWebIdentity GetSessionToken",
        &["403 RegionDisabledException"],
    ),
    (
        Service::Sts,
        "AssumeRole AssumeRoleWithWebIdentity",
        &["400 ExpiredTokenException", "400 MalformedPolicyDocument", "400 PackedPolicyTooLarge"],
    ),
    (Service::Sts, "AssumeRole", &["400 InvalidContextAssertion", "400 InvalidParameterValue"]),
    (
        Service::Sts,
        "AssumeRoleWithWebIdentity",
        &["400 IDPCommunicationError", "400 InvalidIdentityToken", "403 IDPRejectedClaim"],
    ),
    (
        Service::Sso,
        "GetRoleCredentials ListAccounts ListAccountRoles Logout",
        &[
            "400 InvalidRequestException",
            "401 UnauthorizedException",
            "429 TooManyRequestsException",
        ],
    ),
    (
        Service::Sso,
        "GetRoleCredentials ListAccounts ListAccountRoles",
        &["404 ResourceNotFoundException"],
    ),
    (Service::Sso, "GetRoleCredentials", &["403 ForbiddenException"]),
    (
        Service::SsoOidc,
        "RegisterClient StartDeviceAuthorization CreateToken",
        &[
            "400 InvalidRequestException",
            "400 InvalidRequestException/KMS_DisabledException",
            "400 InvalidRequestException/KMS_InvalidKeyUsageException",
            "400 InvalidRequestException/KMS_InvalidStateException",
            "400 InvalidRequestException/KMS_NotFoundException",
            "400 SlowDownException",
            "500 InternalServerException",
        ],
    ),
    (
        Service::SsoOidc,
        "RegisterClient CreateToken",
        &["400 InvalidScopeException", "400 UnsupportedGrantTypeException"],
    ),
    (
        Service::SsoOidc,
        "RegisterClient",
        &["400 InvalidClientMetadataException", "400 InvalidRedirectUriException"],
    ),
    (
        Service::SsoOidc,
        "StartDeviceAuthorization CreateToken",
        &["400 UnauthorizedClientException", "401 InvalidClientException"],
    ),
    (
        Service::SsoOidc,
        "CreateToken",
        &[
            "400 AccessDeniedException",
            "400 AccessDeniedException/KMS_AccessDeniedException",
            "400 AuthorizationPendingException",
            "400 ExpiredTokenException",
            "400 InvalidGrantException",
        ],
    ),
    (
        Service::Signin,
        "CreateOAuth2Token",
        &[
            "400 ValidationException/INVALID_REQUEST",
            "401 AccessDeniedException/AUTHCODE_EXPIRED",
            "401 AccessDeniedException/TOKEN_EXPIRED",
            "403 AccessDeniedException/INSUFFICIENT_PERMISSIONS",
            "403 AccessDeniedException/USER_CREDENTIALS_CHANGED",
            "429 TooManyRequestsError/INVALID_REQUEST",
            "500 InternalServerException/server_error",
        ],
    ),
    (
        Service::Eks,
        "ListClusters DescribeCluster",
        &[
            "400 ClientException",
            "403 AccessDeniedException",
            "403 ExpiredTokenException",
            "403 InvalidSignatureException",
            "403 UnrecognizedClientException",
            "429 TooManyRequestsException",
            "500 ServerException",
            "503 ServiceUnavailableException",
        ],
    ),
    (Service::Eks, "DescribeCluster", &["404 ResourceNotFoundException"]),
    (
        Service::Eks,
        "ListClusters ListAccessEntries ListPodIdentityAssociations DescribePodIdentityAssociation",
        &["400 InvalidParameterException"],
    ),
    (
        Service::Eks,
        "ListAccessEntries DescribeAccessEntry ListAssociatedAccessPolicies",
        EKS_DETAILS,
    ),
    (Service::Eks, "ListPodIdentityAssociations DescribePodIdentityAssociation", EKS_DETAILS),
    // The Pod Identity agent passes on those of EKS Auth.
    (
        Service::Container,
        "ContainerCredentials",
        &[
            "400 AccessDeniedException",
            "400 ExpiredTokenException",
            "400 InvalidParameterException",
            "400 InvalidRequestException",
            "400 InvalidTokenException",
            "404 ResourceNotFoundException",
            "429 ThrottlingException",
            "500 InternalServerException",
            "503 ServiceUnavailableException",
        ],
    ),
    // The ECS agent.
    (
        Service::Container,
        "ContainerCredentials",
        &[
            "400 InvalidIdInRequest",
            "400 NoIdInRequest",
            "500 InternalServerError",
            "503 CredentialsUninitialized",
        ],
    ),
    (
        Service::Imds,
        "ImdsToken ImdsCredentials",
        &["403 Forbidden", "429 TooManyRequests", "503 ServiceUnavailable"],
    ),
    (Service::Imds, "ImdsCredentials", &["200 AssumeRoleUnauthorizedAccess", "401 Unauthorized"]),
];

const EKS_DETAILS: &[&str] =
    &["400 InvalidRequestException", "404 ResourceNotFoundException", "500 ServerException"];

impl ModelledError {
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for &(service, actions, errors) in ERRORS {
            for action in actions.split(' ') {
                all.extend(errors.iter().map(|error| Self::parse(service, action, error)));
            }
        }
        all
    }

    /// `error` is `STATUS CODE` or `STATUS CODE/REASON`.
    pub fn parse(service: Service, action: &'static str, error: &'static str) -> Self {
        let (status, name) = error.split_once(' ').expect("a status and a code");
        let (code, reason) =
            name.split_once('/').map_or((name, None), |(code, it)| (code, Some(it)));
        Self { service, action, status: status.parse().expect("a status"), code, reason }
    }

    /// The words that the fake sends with it.
    pub fn message(&self) -> String {
        format!("This is how {} explains it", self.action)
    }
}
