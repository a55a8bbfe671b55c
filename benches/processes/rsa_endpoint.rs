//! The fake AWS behind a chain of RSA-2048 certificates and X25519, as is usual for public services.
//!
//! The harness's own certificates use P-256, and its chain has no intermediate.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use harness::Sandbox;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// Points the sandbox's STS calls at it. Its root is checked together with Amazon's built-in ones.
pub fn install(sandbox: &Sandbox) {
    issue(sandbox, "root", "");
    issue(sandbox, "middle", "-CA root.crt -CAkey root.key");
    let leaf = "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    issue(sandbox, "leaf", &format!("-CA middle.crt -CAkey middle.key {leaf}"));

    sandbox.set_env("AWS_CA_BUNDLE", sandbox.path("root.crt"));

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port");
    let address = listener.local_addr().expect("an address");
    sandbox.set_env("AWS_ENDPOINT_URL_STS", format!("https://{address}"));
    let (config, fake) = (server_config(sandbox), sandbox.aws.url().replace("http://", ""));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            // A failure here fails the run that is being timed.
            let _ = relay(client, config.clone(), &fake);
        }
    });
}

fn issue(sandbox: &Sandbox, name: &str, options: &str) {
    let request = format!(
        "req -x509 -newkey rsa:2048 -noenc -subj /CN={name} -keyout {name}.key -out {name}.crt {options}"
    );
    sandbox.command("openssl").args(request.split_whitespace()).run().succeeds();
}

fn server_config(sandbox: &Sandbox) -> Arc<ServerConfig> {
    let chain = ["leaf.crt", "middle.crt"]
        .map(|file| CertificateDer::from_pem_file(sandbox.path(file)).expect("a certificate"));
    let key = PrivateKeyDer::from_pem_file(sandbox.path("leaf.key")).expect("a key");
    #[allow(deprecated, reason = "a loopback fake needs no post-quantum key exchange")]
    let mut provider = rustls::crypto::ring::default_provider();
    // Left to itself, rustls would ask the client to start again with P-384.
    provider.kx_groups = vec![rustls::crypto::ring::kx_group::X25519];
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("TLS versions")
        .with_no_client_auth()
        .with_single_cert(chain.into(), key);
    config.expect("a TLS configuration").into()
}

/// Carries one request and its reply.
fn relay(client: TcpStream, config: Arc<ServerConfig>, fake: &str) -> io::Result<()> {
    client.set_nodelay(true)?;
    let connection = ServerConnection::new(config).map_err(io::Error::other)?;
    let mut client = StreamOwned::new(connection, client);
    let mut fake = TcpStream::connect(fake)?;
    fake.write_all(&read_message(&mut client)?)?;
    client.write_all(&read_message(&mut fake)?)?;
    client.flush()
}

fn read_message(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut message = Vec::new();
    while !is_whole(&String::from_utf8_lossy(&message).to_ascii_lowercase()) {
        let mut buffer = [0; 16384];
        match stream.read(&mut buffer)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            length => message.extend(&buffer[..length]),
        }
    }
    Ok(message)
}

fn is_whole(message: &str) -> bool {
    message.split_once("\r\n\r\n").is_some_and(|(head, body)| {
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        length.and_then(|length| length.parse().ok()) == Some(body.len())
    })
}
