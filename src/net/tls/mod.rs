//! TLS, and the roots that it trusts: the OS's together with the configured bundle's.

mod under_name;

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::crypto::CryptoProvider;
use rustls::crypto::ring::kx_group;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use super::settings::CaBundle;
use crate::error::{Error, Result};
use crate::system::System;
use crate::system::files::{self, MIB};
use under_name::UnderName;

const MAX_BUNDLE_BYTES: u64 = 16 * MIB;

/// Uses ring, since aws-lc spends 40 ms gathering entropy before its first handshake.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange; docs/security.md says so")]
pub fn config(roots: RootCertStore, server_name: Option<&str>) -> Result<ClientConfig> {
    let failed = |cause: &dyn Display| Error::config(format!("cannot set up TLS: {cause}"));
    // rustls would lead with P-384, which takes a quarter of a cold call's time.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    let provider =
        Arc::new(CryptoProvider { kx_groups, ..rustls::crypto::ring::default_provider() });
    let builder = ClientConfig::builder_with_provider(provider.clone());
    let builder = builder.with_safe_default_protocol_versions().map_err(|cause| failed(&cause))?;
    let Some(name) = server_name else {
        return Ok(builder.with_root_certificates(roots).with_no_client_auth());
    };
    let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
    let verifier = UnderName {
        verifier: verifier.map_err(|cause| failed(&cause))?,
        name: name
            .to_owned()
            .try_into()
            .map_err(|_| failed(&"tls-server-name is not a host name"))?,
    };
    Ok(builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth())
}

pub fn only_roots(pem: &str) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates(pem));
    roots
}

pub fn roots(system: &System, bundle: Option<&CaBundle>) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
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
    roots.add_parsable_certificates(system_certificates(system));
    system.log.note(format_args!("trusting {} root certificates", roots.len()));
    if roots.is_empty() {
        return Err(Error::config("found no root certificates, so no HTTPS server can be trusted")
            .remedy("Install the ca-certificates package, or name a PEM file in AWS_CA_BUNDLE."));
    }
    Ok(roots)
}

fn system_certificates(system: &System) -> Vec<CertificateDer<'static>> {
    // On Linux the bundle file holds every root. rustls-native-certs would
    // read them all twice more from the folder beside it, for several milliseconds.
    if cfg!(target_os = "linux") && system.env.raw("SSL_CERT_DIR").is_none() {
        let bundle = system.env.path("SSL_CERT_FILE").or_else(|| openssl_probe::probe().cert_file);
        if let Some(Ok(certificates)) = bundle.map(|path| read_bundle(&path)) {
            return certificates;
        }
    }
    rustls_native_certs::load_native_certs().certs
}

/// A file, or as the AWS CLI allows, a folder of them.
fn read_bundle(path: &Path) -> io::Result<Vec<CertificateDer<'static>>> {
    let read = |path: &Path| files::read_text(path, MAX_BUNDLE_BYTES).map(|pem| certificates(&pem));
    if !path.is_dir() {
        return read(path);
    }
    Ok(path.read_dir()?.flatten().filter_map(|entry| read(&entry.path()).ok()).flatten().collect())
}

/// The certificates in PEM text. Anything else in it, damaged blocks included, is passed over.
pub fn certificates(pem: &str) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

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
