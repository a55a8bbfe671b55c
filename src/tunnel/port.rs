//! A tunnel's port on loopback: whether it is free, and whether a cluster answers behind it.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use rustls::ClientConnection;

use super::Tunnel;
use crate::auth::net::tls;

/// Long enough for a tunnel that is busy with a large download.
pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
/// Loopback connects at once, but Windows takes 2 s to say that nobody listens.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(100);

/// Why no cluster answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoAnswer {
    NotListening,
    /// As ssh does when the far end cannot reach the host.
    Closed,
    /// As after sleep, or a change of network.
    Silent,
    NotTls,
}

pub fn address(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

pub fn is_taken(port: u16) -> bool {
    // macOS and Windows let us bind beside a program that listens on all addresses.
    connect(port).is_ok() || TcpListener::bind(address(port)).is_err()
}

/// Begins a TLS handshake, and goes as far as the server's certificate. That shows the tunnel to be
/// alive, and no more: it is the client that checks the certificate, before it sends a token.
pub fn ask(tunnel: &Tunnel, timeout: Duration) -> Result<(), NoAnswer> {
    let mut socket = connect(tunnel.port).map_err(|_| NoAnswer::NotListening)?;
    let Err(error) = shake_hands(&mut socket, &tunnel.host, timeout) else { return Ok(()) };
    match (error.get_ref().and_then(|inner| inner.downcast_ref()), error.kind()) {
        (Some(rustls::Error::InvalidCertificate(_)), _) => Ok(()),
        (Some(_), _) => Err(NoAnswer::NotTls),
        (None, ErrorKind::WouldBlock | ErrorKind::TimedOut) => Err(NoAnswer::Silent),
        (None, _) => Err(NoAnswer::Closed),
    }
}

fn connect(port: u16) -> io::Result<TcpStream> {
    TcpStream::connect_timeout(&address(port), CONNECT_TIMEOUT)
}

fn shake_hands(socket: &mut TcpStream, host: &str, timeout: Duration) -> io::Result<()> {
    let deadline = Instant::now() + timeout;
    let name = host.to_owned().try_into().map_err(io::Error::other)?;
    let config = tls::config_that_trusts_nobody().map_err(io::Error::other)?;
    let mut tls = ClientConnection::new(config.into(), name).map_err(io::Error::other)?;
    // rustls's own loop would allow the whole time anew for each read.
    while tls.is_handshaking() {
        while tls.wants_write() {
            tls.write_tls(socket)?;
        }
        let left = deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
        socket.set_read_timeout(Some(left))?;
        if tls.read_tls(socket)? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        tls.process_new_packets().map_err(io::Error::other)?;
    }
    Ok(())
}
