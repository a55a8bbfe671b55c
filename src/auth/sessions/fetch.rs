//! Fetches new credentials from an identity's source. Nothing here reads or writes a cached
//! session.

use super::context::IdentityContext;
use super::session::Session;
use crate::auth::identity::{SignIn, Source, WebIdentity};
use crate::auth::sources::instance::Metadata;
use crate::auth::sources::{console, container, helper, issuers, sso, web_identity};
use crate::error::{Error, Result};
use crate::system::secret::Secret;

pub fn from_source(context: &IdentityContext<'_>) -> Result<Session> {
    let (identity, aws) = (context.identity, context.aws());
    let region = &identity.sts_host().signing_region;
    let mut instance_region = None;
    let keys =
        match &identity.source {
            Source::AccessKeys(keys, _) => Ok(keys.clone()),
            Source::WebIdentity(web) => {
                return with_oidc_token(context, web, || {
                    issuers::fetch_token(context.io(), &web.token)
                });
            }
            Source::Sso(role) => context
                .refresher(SignIn::IdentityCenter(&role.portal))
                .with_current(aws, region, |sign_in| sso::credentials(aws, role, sign_in)),
            Source::Console(console_login) => context
                .refresher(SignIn::Console(console_login))
                .with_current(aws, region, |sign_in| console::credentials(console_login, sign_in)),
            Source::Helper(process) => helper::credentials(context.io(), process),
            Source::Container(endpoint) => container::credentials(&aws.net, endpoint),
            Source::Instance(instance) => Metadata::new(&aws.net, instance).and_then(|metadata| {
                if identity.region.is_none() {
                    instance_region = metadata.region()?;
                }
                metadata.credentials(aws.now())
            }),
        };
    context
        .new_session(keys.map_err(|error| unless_files_changed(context, error))?, instance_region)
}

/// Calls `AssumeRoleWithWebIdentity`. `oidc_token` is called for each attempt.
pub fn with_oidc_token(
    context: &IdentityContext<'_>,
    web: &WebIdentity,
    oidc_token: impl Fn() -> Result<Secret>,
) -> Result<Session> {
    let keys = web_identity::exchange(context.io(), &context.identity.sts_host(), web, oidc_token);
    context.new_session(keys.map_err(|error| unless_files_changed(context, error))?, None)
}

/// Returns `error`, unless it is a refusal and the identity has changed since it was resolved. AWS
/// may have refused a token whose file has since been rotated, so `FilesChanged` is then returned
/// to make the caller start again. If the identity no longer resolves, that error is returned.
fn unless_files_changed(context: &IdentityContext<'_>, error: Error) -> Error {
    match error.refusal() {
        Some(_) => context.check_identity_is_current().err().unwrap_or(error),
        None => error,
    }
}
