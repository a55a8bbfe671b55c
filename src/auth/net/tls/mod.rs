//! The TLS configuration, and the choice of root certificates to trust. docs/security.md has the
//! rules as a table.

mod verifier;

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::client::WebPkiServerVerifier;
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};

use crate::error::{Error, Result};
use crate::system::System;
use crate::system::files::{self, MIB};
use serde::{Deserialize, Serialize};
use verifier::{Fallback, Verifier};

const AMAZON_ROOTS: &str = include_str!("amazon-roots.pem");
const MAX_BUNDLE_BYTES: u64 = 16 * MIB;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaBundle {
    pub path: PathBuf,
    /// The option, environment variable or config key that named the bundle, for error messages.
    pub origin: String,
}

/// A kubeconfig's settings for verifying its API server's certificate. Use the default for any
/// other server.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Trust {
    /// The cluster's certificate authority, as PEM. If it is set, no other root is trusted.
    pub authority: Option<String>,
    /// The kubeconfig's `tls-server-name`.
    pub server_name: Option<String>,
}

pub fn config(system: &System, bundle: Option<&CaBundle>, trust: &Trust) -> Result<ClientConfig> {
    let failed = |cause: &dyn Display| Error::config(format!("cannot set up TLS: {cause}"));
    let (roots, fallback_system) = match &trust.authority {
        Some(pem) => (roots_from_pem(pem), None),
        None => (amazon_and_bundle_roots(bundle)?, Some(system.clone())),
    };
    let primary = WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build();
    let name = trust.server_name.clone().map(ServerName::try_from).transpose();
    let verifier = Verifier {
        primary: primary.map_err(|cause| failed(&cause))?,
        fallback: LazyLock::new(Box::new(move || system_verifier(&fallback_system?))),
        name: name.map_err(|_| failed(&"tls-server-name is not a host name"))?,
    };
    Ok(ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(|cause| failed(&cause))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth())
}

/// A configuration with no trusted roots, for checking that a TLS server is listening. The
/// handshake always fails at the server's certificate, which is proof enough.
pub fn config_that_trusts_nobody() -> std::result::Result<ClientConfig, rustls::Error> {
    let builder =
        ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth())
}

/// The crypto provider. We use ring because aws-lc spends 40 ms gathering entropy before its first
/// handshake.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange; docs/security.md says so")]
fn provider() -> Arc<CryptoProvider> {
    // Offer X25519 first. rustls would otherwise start with P-384, which accounts for a quarter of
    // the time of an uncached call.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    Arc::new(CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() })
}

/// A root store that holds only the certificates in `pem`.
pub fn roots_from_pem(pem: &str) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates(pem));
    roots
}

fn amazon_and_bundle_roots(bundle: Option<&CaBundle>) -> Result<RootCertStore> {
    let mut roots = roots_from_pem(AMAZON_ROOTS);
    if let Some(CaBundle { path, origin }) = bundle {
        let unusable = |cause: &dyn Display| {
            Error::config(format!(
                "cannot use the CA bundle {} ({origin}): {cause}",
                path.display()
            ))
            .remedy("Name a readable file of PEM certificates (-----BEGIN CERTIFICATE-----).")
        };
        let (added, _) =
            roots.add_parsable_certificates(read_bundle(path).map_err(|cause| unusable(&cause))?);
        if added == 0 {
            return Err(unusable(&"it holds no certificate"));
        }
    }
    Ok(roots)
}

/// The fallback verifier: the operating system's, unless `SSL_CERT_FILE` or `SSL_CERT_DIR` names
/// other roots. We honour those variables on every platform, whereas rustls-platform-verifier reads
/// them only on Linux.
fn system_verifier(System { env, log, .. }: &System) -> Fallback {
    log.note(format_args!(
        "neither Amazon nor a CA bundle vouches for the server; asking this machine"
    ));
    let folders = env.raw("SSL_CERT_DIR").into_iter().flat_map(std::env::split_paths);
    let root_paths: Vec<_> = env.path("SSL_CERT_FILE").into_iter().chain(folders).collect();
    let log_no_roots =
        |cause: &dyn Display| log.note(format_args!("it has no usable roots: {cause}"));
    if root_paths.is_empty() {
        let verifier = rustls_platform_verifier::Verifier::new(provider());
        return Some(Arc::new(verifier.inspect_err(|cause| log_no_roots(cause)).ok()?));
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(root_paths.iter().flat_map(|path| read_bundle(path)).flatten());
    let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build();
    Some(verifier.inspect_err(|cause| log_no_roots(cause)).ok()?)
}

/// Reads the certificates in a PEM file or, as the AWS CLI also allows, in a folder of PEM files.
fn read_bundle(path: &Path) -> io::Result<Vec<CertificateDer<'static>>> {
    let read = |path: &Path| files::read_text(path, MAX_BUNDLE_BYTES).map(|pem| certificates(&pem));
    if !path.is_dir() {
        return read(path);
    }
    Ok(path.read_dir()?.flatten().filter_map(|entry| read(&entry.path()).ok()).flatten().collect())
}

/// Returns the certificates in PEM text. Everything else, including damaged blocks, is skipped.
pub fn certificates(pem: &str) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_roots_are_all_of_amazons_in_mozillas_store_and_no_others() {
        let built_in = amazon_and_bundle_roots(None).unwrap().roots;
        let amazons = webpki_roots::TLS_SERVER_ROOTS.iter().filter(|root| {
            let subject = String::from_utf8_lossy(&root.subject);
            subject.contains("Amazon") || subject.contains("Starfield Services")
        });
        assert_eq!((built_in.len(), amazons.clone().count()), (5, 5));
        assert!(amazons.into_iter().all(|root| built_in.contains(root)));
    }

    #[test]
    fn reads_certificates_among_comments_keys_and_damage() {
        let pem = "# Acme Root\r\n-----BEGIN CERTIFICATE-----\r\n  AQID\r\n  BA==\r\n-----END CERTIFICATE-----\r\n\
            -----BEGIN PRIVATE KEY-----\nCQkJ\n-----END PRIVATE KEY-----\n\
            -----BEGIN CERTIFICATE-----\n!!\n-----END CERTIFICATE-----\n\
            -----BEGIN CERTIFICATE-----\nBQ==\n-----END CERTIFICATE-----\n\
            -----BEGIN CERTIFICATE-----\nBg";
        let found: Vec<_> = certificates(pem).iter().map(|der| der.to_vec()).collect();
        assert_eq!(found, [vec![1, 2, 3, 4], vec![5]]);
    }
}
