//! The calls to STS: `GetCallerIdentity`, `AssumeRole`, `GetSessionToken` and
//! `AssumeRoleWithWebIdentity`.

use std::fmt;

use aws_sdk_sts::types::{Credentials, Tag};

use crate::auth::aws::arn::Arn;
use crate::auth::aws::client::{AwsClient, call_once};
use crate::auth::aws::reply::unreadable;
use crate::auth::aws::settings::Service;
use crate::auth::identity::{AssumeRole, KeysOrigin, Mfa, Source, WebIdentity};
use crate::auth::token::host::StsHost;
use crate::auth::token::regions;
use crate::error::{Blame, Cause, Error, Refusal, Result};
use crate::system::secret::{AccessKeys, Secret};

/// An STS client for one region, which signs with one set of credentials or with none.
pub struct Sts {
    aws: AwsClient,
    client: aws_sdk_sts::Client,
    region: String,
    keys: Option<AccessKeys>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallerIdentity {
    pub arn: String,
    pub account: String,
    pub user_id: String,
}

/// Whether STS still accepts credentials whose token a cluster may have rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyStatus {
    Accepted,
    /// STS rejects the credentials in two regions, or in one if there is no second region to ask.
    Refused,
    /// STS rejects the credentials in one region, and the second region gave no clear answer.
    RefusedByOneRegion,
    Unknown,
}

impl fmt::Display for KeyStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Accepted => "still accepts the session",
            Self::Refused => "no longer accepts the session",
            Self::RefusedByOneRegion => "refuses the session in one region",
            Self::Unknown => "does not say whether the session works",
        })
    }
}

impl Sts {
    pub fn new(aws: &AwsClient, host: &StsHost, keys: Option<&AccessKeys>) -> Self {
        let config = aws.config_at(Some(endpoint(aws, host)), &host.signing_region, keys);
        Self {
            aws: aws.clone(),
            client: aws_sdk_sts::Client::new(&config),
            region: host.signing_region.clone(),
            keys: keys.cloned(),
        }
    }

    /// Calls `GetCallerIdentity`.
    pub fn caller(&self) -> Result<CallerIdentity> {
        let reply = self
            .aws
            .call(Service::Sts, &self.secrets(), || self.client.get_caller_identity().send())
            .map_err(|error| self.diagnose_opt_in_region(error))?;
        match (reply.arn, reply.account, reply.user_id) {
            (Some(arn), Some(account), Some(user_id)) => {
                Ok(CallerIdentity { arn, account, user_id })
            }
            _ => Err(unreadable("STS", 200)),
        }
    }

    /// Asks STS whether it still accepts the credentials, and confirms a rejection in a second
    /// region. Transient failures are not retried, because the caller can continue without an
    /// answer.
    pub fn key_status(&self) -> KeyStatus {
        match self.are_keys_refused() {
            None => KeyStatus::Unknown,
            Some(false) => KeyStatus::Accepted,
            Some(true) => match self.in_another_region().map(|sts| sts.are_keys_refused()) {
                None | Some(Some(true)) => KeyStatus::Refused,
                Some(Some(false)) => KeyStatus::Accepted,
                Some(None) => KeyStatus::RefusedByOneRegion,
            },
        }
    }

    /// Whether STS rejects the credentials. Returns `None` if the call failed for any other reason.
    fn are_keys_refused(&self) -> Option<bool> {
        let ask =
            || call_once(Service::Sts, &self.secrets(), self.client.get_caller_identity().send());
        match self.aws.retry_if_clock_was_wrong(|why| why == Refusal::BadSignature, ask) {
            Ok(_) => Some(false),
            Err(error) => (error.cause.blames_session() == Blame::Yes).then_some(true),
        }
    }

    /// A client for another region of the same partition, to confirm a rejection. The region is one
    /// that is enabled in every account. Returns `None` if there is no such region.
    fn in_another_region(&self) -> Option<Self> {
        let Self { aws, region, keys, .. } = self;
        let mut others = regions::all_in_partition_of(Some(region), aws.settings.fips).into_iter();
        let other = others.find(|other| other != region && !regions::needs_opt_in(other))?;
        let host = StsHost::new(Some(other), aws.settings.fips, aws.settings.dual_stack);
        Some(Self::new(aws, &host, keys.as_ref()))
    }

    pub fn assume_role(
        &self,
        role: &AssumeRole,
        session_name: &str,
        code: Option<&Secret>,
    ) -> Result<AccessKeys> {
        let tags =
            role.tags.iter().map(|tag| Tag::builder().key(&tag.key).value(&tag.value).build());
        let tags: Vec<_> = tags
            .collect::<std::result::Result<_, _>>()
            .map_err(|cause| Error::other(cause.to_string()))?;
        let request = self
            .client
            .assume_role()
            .role_arn(&role.role_arn)
            .role_session_name(session_name)
            .set_duration_seconds(role.duration)
            .set_external_id(role.external_id.clone())
            .set_source_identity(role.source_identity.clone())
            .set_tags(Some(tags).filter(|tags| !tags.is_empty()))
            .set_transitive_tag_keys(
                Some(role.transitive_tags.clone()).filter(|keys| !keys.is_empty()),
            )
            .set_serial_number(role.mfa.as_ref().map(|mfa| mfa.serial.clone()))
            .set_token_code(code.map(|code| code.expose().to_owned()));
        let secrets: Vec<_> = self.secrets().into_iter().chain(code).collect();
        let reply = self.aws.call(Service::Sts, &secrets, || request.clone().send());
        keys_from(reply.map_err(|error| self.diagnose_opt_in_region(error))?.credentials)
    }

    /// Calls `GetSessionToken` with an MFA code, for a session that lasts `seconds`.
    pub fn mfa_session(&self, mfa: &Mfa, seconds: i32, code: &Secret) -> Result<AccessKeys> {
        let request = self
            .client
            .get_session_token()
            .duration_seconds(seconds)
            .serial_number(&mfa.serial)
            .token_code(code.expose());
        let secrets: Vec<_> = self.secrets().into_iter().chain([code]).collect();
        let reply = self.aws.call(Service::Sts, &secrets, || request.clone().send());
        keys_from(reply.map_err(|error| self.diagnose_opt_in_region(error))?.credentials)
    }

    pub fn assume_role_with_web_identity(
        &self,
        web: &WebIdentity,
        session_name: &str,
        token: &Secret,
    ) -> Result<AccessKeys> {
        let request = self
            .client
            .assume_role_with_web_identity()
            .role_arn(&web.role_arn)
            .role_session_name(session_name)
            .set_duration_seconds(web.duration)
            .web_identity_token(token.expose());
        let reply = self.aws.call(Service::Sts, &[token], || request.clone().send());
        // This call is unsigned, so an "expired token" error refers to the OIDC token and not to
        // AWS credentials.
        let blame_oidc_token =
            |error: Error| error.reclassify(Refusal::ExpiredCredentials, Refusal::BadWebToken);
        keys_from(reply.map_err(blame_oidc_token)?.credentials)
    }

    /// Turns an "unknown credentials" error into "region not enabled" where that is the likely
    /// cause.
    ///
    /// An opt-in region that the account has not enabled rejects valid credentials with the same
    /// error as invalid ones. The credentials are therefore blamed only if a region that is enabled
    /// in every account rejects them too, or if there is no such region to ask.
    fn diagnose_opt_in_region(&self, mut error: Error) -> Error {
        let region = &self.region;
        let Cause::Refused { who, why: why @ Refusal::UnknownCredentials, .. } = &mut *error.cause
        else {
            return error;
        };
        let is_refused = |other: Self| {
            other.caller().is_err_and(|error| error.cause.blames_session() == Blame::Yes)
        };
        if !regions::needs_opt_in(region) || self.in_another_region().is_none_or(is_refused) {
            return error;
        }
        (*who, *why) = (format!("STS in {region}"), Refusal::RegionNotEnabled);
        error.remedy(format!("Use another --region, or ask an administrator to enable {region}."))
    }

    fn secrets(&self) -> Vec<&Secret> {
        self.keys.iter().flat_map(AccessKeys::secrets).collect()
    }
}

/// The URL for eks-token's own STS calls: the configured endpoint override if there is one, and
/// otherwise the host that a token would name.
pub fn endpoint(aws: &AwsClient, host: &StsHost) -> String {
    aws.settings
        .endpoints
        .get(&Service::Sts)
        .cloned()
        .unwrap_or_else(|| format!("https://{}", host.name))
}

/// The role session name that the AWS CLI generates when none is configured. We use the same form
/// because trust policies may match on it.
pub fn generated_session_name(aws: &AwsClient) -> String {
    format!("botocore-session-{}", aws.now())
}

/// Adds a remedy to the errors that any signed call can return: expired or unknown credentials, a
/// bad signature, or a wrong MFA code.
pub fn explain(error: Error, source: &Source) -> Error {
    let is_from_a_tool = matches!(
        source,
        Source::Helper(_)
            | Source::AccessKeys(_, KeysOrigin::Profile { noted_expiry: Some(_), .. })
    );
    let remedy = match error.refusal() {
        Some(Refusal::UnknownCredentials) if is_from_a_tool => {
            format!("Sign in again with the tool behind the {source}.")
        }
        Some(Refusal::ExpiredCredentials) => {
            format!("Get new credentials in place of the {source}.")
        }
        Some(Refusal::UnknownCredentials) => {
            format!(
                "Check that the {source} is still active and was copied whole.\n\
                 Keys for GovCloud, China or the European Sovereign Cloud work only with a --region there."
            )
        }
        Some(Refusal::BadSignature) => format!("Check the secret key that goes with the {source}."),
        Some(Refusal::WrongMfaCode) => {
            "An MFA code works only once. Wait for the next one, and check the device's serial."
                .into()
        }
        _ => return error,
    };
    error.remedy(remedy)
}

fn keys_from(credentials: Option<Credentials>) -> Result<AccessKeys> {
    let keys = credentials.and_then(|issued| {
        AccessKeys::temporary(
            &issued.access_key_id,
            &issued.secret_access_key,
            &issued.session_token,
            issued.expiration.secs(),
        )
    });
    keys.ok_or_else(|| unreadable("STS", 200))
}

impl CallerIdentity {
    /// The ARN by which a cluster identifies the caller. For an assumed-role session, this is the
    /// role's ARN without its IAM path.
    pub fn iam_arn(&self) -> String {
        Arn::parse(&self.arn).map_or_else(|| self.arn.clone(), |arn| arn.principal())
    }

    /// The session name, which is the part of the user ID after the colon. An IAM user has none.
    pub fn session_name(&self) -> Option<&str> {
        self.user_id.split_once(':').map(|(_, name)| name)
    }
}
