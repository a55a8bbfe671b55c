//! Checks a server's certificate against the roots at hand, and only then against this machine's.
//!
//! The order saves time: a Mac can take seconds to search its keychain, and a new Windows downloads
//! a root when it first meets it. Most calls go to AWS, and never need either.

use std::fmt;
use std::sync::{Arc, LazyLock};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};

/// `None` if there are no more roots to try.
pub type Fallback = Option<Arc<dyn ServerCertVerifier>>;

pub struct Verifier {
    pub first: Arc<WebPkiServerVerifier>,
    pub fallback: LazyLock<Fallback, Box<dyn FnOnce() -> Fallback + Send>>,
    /// A kubeconfig's `tls-server-name`, which the certificate must have in place of the address's.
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
        let ask = |verifier: &dyn ServerCertVerifier| {
            verifier.verify_server_cert(certificate, intermediates, name, ocsp_response, now)
        };
        ask(&*self.first).or_else(|first| match self.fallback.as_deref().map(ask) {
            Some(Ok(verified)) => Ok(verified),
            // Whichever knows the issuer has the more useful reason, such as a wrong name.
            Some(Err(second @ Error::InvalidCertificate(_)))
                if first == CertificateError::UnknownIssuer.into() =>
            {
                Err(second)
            }
            _ => Err(first),
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.first.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.first.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.first.supported_verify_schemes()
    }
}
