//! Verifies a server's certificate against the roots that are already loaded (Amazon's and any CA
//! bundle's), and consults the operating system's trust store only if that fails.
//!
//! This order saves time. macOS can take seconds to search its keychain, and a new Windows
//! installation downloads each root the first time that it is needed. Most calls go to AWS, and
//! never need the operating system's store.

use std::fmt;
use std::sync::{Arc, LazyLock};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};

/// The verifier to try when the primary one rejects a certificate, or `None` if no other roots are
/// trusted.
pub type Fallback = Option<Arc<dyn ServerCertVerifier>>;

pub struct Verifier {
    pub primary: Arc<WebPkiServerVerifier>,
    pub fallback: LazyLock<Fallback, Box<dyn FnOnce() -> Fallback + Send>>,
    /// A kubeconfig's `tls-server-name`. If it is set, the certificate must match this name instead
    /// of the URL's host.
    pub name: Option<ServerName<'static>>,
}

impl fmt::Debug for Verifier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Verifier")
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        address: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let name = self.name.as_ref().unwrap_or(address);
        let verify_with = |verifier: &dyn ServerCertVerifier| {
            verifier.verify_server_cert(certificate, intermediates, name, ocsp_response, now)
        };
        verify_with(&*self.primary).or_else(|primary_error| {
            match self.fallback.as_deref().map(verify_with) {
                Some(Ok(verified)) => Ok(verified),
                // If the primary verifier did not know the issuer, report the fallback's error. The
                // fallback may know the issuer, and so have a more useful reason, such as a wrong
                // name.
                Some(Err(fallback_error @ Error::InvalidCertificate(_)))
                    if primary_error == CertificateError::UnknownIssuer.into() =>
                {
                    Err(fallback_error)
                }
                _ => Err(primary_error),
            }
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.primary.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.primary.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.primary.supported_verify_schemes()
    }
}
