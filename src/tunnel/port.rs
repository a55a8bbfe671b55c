//! Loopback ports: whether one is free, and whether a cluster answers through it.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::ops::Range;
use std::time::{Duration, Instant};

use rustls::ClientConnection;
use serde::{Deserialize, Serialize};

use crate::auth::net::tls;

/// How long to wait for the cluster before a tunnel counts as silent.
pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
/// A loopback connection succeeds immediately, but Windows takes 2 s to report that nothing is
/// listening. This short timeout avoids that wait.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(100);

/// The ports that a command may be given. The operating system does not hand these out by itself, so
/// no other connection takes one while the command waits for its user.
const COMMAND_PORTS: Range<u16> = 10_000..20_000;

/// Why no cluster answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NoAnswer {
    NotListening,
    /// The connection was accepted and then closed, as ssh does when the remote end cannot reach
    /// the host.
    Closed,
    /// The connection was accepted but no reply came, as happens after the machine sleeps or
    /// changes networks.
    Silent,
    NotTls,
}

pub fn address(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

pub fn is_taken(port: u16) -> bool {
    // Binding alone is not a sufficient test: macOS and Windows let us bind to loopback even while
    // another program listens on the same port on all addresses.
    is_listening(port) || TcpListener::bind(address(port)).is_err()
}

/// Like [`is_taken`], but allows a moment for a process that is ending to release the port.
pub(super) fn stays_taken(port: u16) -> bool {
    [0, 10, 50, 200].into_iter().all(|pause| {
        std::thread::sleep(Duration::from_millis(pause));
        is_taken(port)
    })
}

pub fn is_listening(port: u16) -> bool {
    connect(port).is_ok()
}

/// Returns a free port for the command of the tunnel on `entry_port`.
pub(super) fn for_command(entry_port: u16) -> io::Result<u16> {
    let free = search_order(entry_port).find(|&port| !is_taken(port));
    free.ok_or_else(|| io::Error::other("no local port is free"))
}

/// A port looks free until a command listens on it, so two tunnels that start together must search
/// in different places. Users often give their entries neighbouring ports, so the search takes long
/// steps. The step is a prime number, so the search still reaches every port.
fn search_order(entry_port: u16) -> impl Iterator<Item = u16> {
    COMMAND_PORTS.cycle().skip(entry_port.into()).step_by(997).take(COMMAND_PORTS.len())
}

/// Waits for the next connection.
pub(super) fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept() {
            Ok((stream, _)) => return stream,
            // Most causes, such as a lack of file descriptors, do not pass at once.
            Err(_) => std::thread::sleep(Duration::from_millis(50)),
        }
    }
}

/// Whether a read has reached its timeout. Unix and Windows report that differently.
pub(super) fn is_timeout(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}

/// Begins a TLS handshake with `host` through `port`, and stops at the server's certificate. Success
/// shows only that a server answers. The Kubernetes client verifies the certificate itself before
/// it sends a token.
pub fn ask(port: u16, host: &str, timeout: Duration) -> Result<(), NoAnswer> {
    let mut socket = connect(port).map_err(|_| NoAnswer::NotListening)?;
    let Err(error) = tls_handshake(&mut socket, host, timeout) else { return Ok(()) };
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(_)) => Ok(()),
        Some(_) => Err(NoAnswer::NotTls),
        None if is_timeout(&error) => Err(NoAnswer::Silent),
        None => Err(NoAnswer::Closed),
    }
}

pub(super) fn connect(port: u16) -> io::Result<TcpStream> {
    TcpStream::connect_timeout(&address(port), CONNECT_TIMEOUT)
}

fn tls_handshake(socket: &mut TcpStream, host: &str, timeout: Duration) -> io::Result<()> {
    let deadline = Instant::now() + timeout;
    let name = host.to_owned().try_into().map_err(io::Error::other)?;
    let config = tls::config_that_trusts_nobody().map_err(io::Error::other)?;
    let mut tls = ClientConnection::new(config.into(), name).map_err(io::Error::other)?;
    // Drive the handshake here, because rustls's own loop would restart the timeout for each read.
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn neighbouring_entries_do_not_search_the_same_ports_first() {
        let first_choices = (8_443..8_543).flat_map(|entry_port| search_order(entry_port).take(5));
        assert_eq!(first_choices.collect::<BTreeSet<_>>().len(), 500);
    }

    #[test]
    fn the_search_reaches_every_port() {
        for entry_port in [1, 19_999, u16::MAX] {
            assert!(
                search_order(entry_port).collect::<BTreeSet<_>>().into_iter().eq(COMMAND_PORTS)
            );
        }
    }
}
