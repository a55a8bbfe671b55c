//! Resolves the region and the network settings. An option takes precedence over the environment,
//! and the environment over the profile.

use std::collections::BTreeMap;

use super::Options;
use super::profiles::{Profile, Profiles, undecorated};
use super::setting::Setting;
use super::values::{http_url, region_name};
use crate::auth::aws::settings::{Service, Settings};
use crate::auth::net::tls::CaBundle;
use crate::error::Result;
use crate::system::{Env, text};

#[derive(Default)]
pub struct Region {
    pub name: Option<String>,
    /// Whether FIPS endpoints were requested through an old-style region name such as
    /// `fips-us-east-1`.
    pub fips: bool,
}

pub fn region(options: &Options, env: &Env, profile: &Profile<'_>) -> Result<Region> {
    let setting = match Setting::flag("--region", options.region.as_ref()) {
        Some(flag) => Some(flag),
        None => configured(env, &["AWS_REGION", "AWS_DEFAULT_REGION"], profile, "region")?,
    };
    let Some(mut setting) = setting else {
        return Ok(Region { name: options.server_region.clone(), fips: false });
    };
    if setting.value == "aws-global" {
        return Ok(Region::default());
    }
    let without_fips = setting
        .value
        .strip_prefix("fips-")
        .or_else(|| setting.value.strip_suffix("-fips"))
        .map(str::to_owned);
    let fips = without_fips.is_some();
    setting.value = without_fips.unwrap_or(setting.value);
    Ok(Region { name: Some(region_name(&setting)?), fips })
}

pub fn network(
    options: &Options,
    env: &Env,
    profiles: &Profiles,
    profile: &Profile<'_>,
    fips_region: bool,
) -> Result<Settings> {
    let is_enabled = |variable, key| {
        Result::Ok(
            configured(env, &[variable], profile, key)?
                .is_some_and(|setting| text::is_true(&setting.value)),
        )
    };
    let mut endpoints =
        match is_enabled("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls")?
        {
            true => BTreeMap::new(),
            false => configured_endpoints(options, env, profiles, profile)?,
        };
    for (service, url) in
        [(Service::Sts, &options.endpoint_url), (Service::Eks, &options.eks_endpoint_url)]
    {
        endpoints.extend(Setting::flag("--endpoint-url", url.as_ref()).map(|flag| (service, flag)));
    }
    let checked = |(service, setting): (Service, Setting<'_>)| {
        http_url(&setting).map(|_| (service, setting.value))
    };
    Ok(Settings {
        fips: fips_region || is_enabled("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint")?,
        dual_stack: is_enabled("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint")?,
        endpoints: endpoints.into_iter().map(checked).collect::<Result<_>>()?,
        ca_bundle: ca_bundle(options, env, profile)?,
    })
}

fn configured_endpoints<'a>(
    options: &Options,
    env: &Env,
    profiles: &'a Profiles,
    profile: &Profile<'a>,
) -> Result<BTreeMap<Service, Setting<'a>>> {
    let services = profile
        .verbatim("services")?
        .map(|name| profiles.section("services", &name))
        .transpose()?
        .unwrap_or_default();
    let mut endpoints = BTreeMap::new();
    for service in Service::ALL {
        // `AWS_ENDPOINT_URL` applies to every service, and usually points to an emulator. When the
        // options specify the whole identity, it is ignored for services that receive a sign-in's
        // tokens or an OIDC token, so that the emulator does not get those.
        let receives_tokens = match service {
            Service::Sso | Service::SsoOidc | Service::Signin => true,
            Service::Sts => options.web_identity.is_some(),
            Service::Eks => false,
        };
        let variables = [service.endpoint_variable(), "AWS_ENDPOINT_URL"];
        let variable_count =
            if receives_tokens && options.specifies_whole_identity() { 1 } else { 2 };
        let from_environment = Setting::variable(env, &variables[..variable_count]);
        let from_services =
            services.config.get(Some(service.config_key()), "endpoint_url")?.and_then(undecorated);
        endpoints.extend(
            from_environment
                .or(from_services)
                .or(profile.get("endpoint_url")?)
                .map(|url| (service, url)),
        );
    }
    Ok(endpoints)
}

fn ca_bundle(options: &Options, env: &Env, profile: &Profile<'_>) -> Result<Option<CaBundle>> {
    let variable = |name: &str| env.path(name).map(|path| CaBundle { path, origin: name.into() });
    let flag = options
        .ca_bundle
        .clone()
        .map(|path| CaBundle { path: env.expand_path(&path), origin: "--ca-bundle".into() });
    let key = profile.path("ca_bundle", env)?.map(|(path, _)| CaBundle {
        path,
        origin: format!("ca_bundle in profile {}", profile.name),
    });
    Ok(flag
        .or_else(|| variable("AWS_CA_BUNDLE"))
        .or(key)
        .or_else(|| variable("REQUESTS_CA_BUNDLE")))
}

/// Returns the first of `variables` that is set, or else the profile's value for `key`.
pub fn configured<'a>(
    env: &Env,
    variables: &[&'a str],
    profile: &Profile<'a>,
    key: &str,
) -> Result<Option<Setting<'a>>> {
    Setting::variable(env, variables).map_or_else(|| profile.get(key), |setting| Ok(Some(setting)))
}
