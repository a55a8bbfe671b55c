//! Relays one client's connection to the tunnel's command, and has the command replaced if it has
//! stopped answering.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::command::RunningCommand;
use super::forwarder::Forwarder;
use super::port::{self, ANSWER_TIMEOUT};
use crate::system::locked;

/// The size of the buffer for each direction of a connection.
const BUFFER_BYTES: usize = 128 * 1024;
/// How long a client may take to begin its TLS handshake.
const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a new connection waits for its first answer, and then for that of a second connection.
/// kubectl allows 10 s for a handshake, and the command must be replaced within that time too.
const FIRST_ANSWER_TIMEOUT: Duration = Duration::from_secs(2);
/// How many times a new connection is given up and made again. After that it simply waits.
const MAX_RETRIES: usize = 2;

/// Returns when both directions of the connection have ended.
pub fn serve(mut client: &TcpStream, forwarder: &Arc<Forwarder>) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    client.set_nodelay(true)?;
    client.set_read_timeout(Some(HELLO_TIMEOUT))?;
    let length = client.read(&mut buffer)?;
    // A program that only tests the port sends nothing, and must not start the command.
    if length == 0 {
        return Ok(());
    }
    client.set_read_timeout(None)?;
    let (command, server) = connect(&buffer[..length], forwarder)?;
    let unanswered_since = Mutex::new(Some(Instant::now()));
    let connection =
        Connection { client, server: &server, command: &command, forwarder, unanswered_since };

    command.connections.fetch_add(1, SeqCst);
    let outcome = connection.relay(&mut buffer);
    command.connections.fetch_sub(1, SeqCst);
    forwarder.extend_lease();
    outcome
}

/// Connects through a working command, and sends `hello`. Those are the first bytes of the client's
/// TLS handshake, so it is safe to send them again on another connection.
fn connect(
    hello: &[u8],
    forwarder: &Arc<Forwarder>,
) -> io::Result<(Arc<RunningCommand>, TcpStream)> {
    let send_through = |command: &RunningCommand| {
        let mut server = port::connect(command.port)?;
        server.set_nodelay(true)?;
        server.write_all(hello).map(|()| server)
    };
    let mut command = forwarder.command(None).ok_or(ErrorKind::NotConnected)?;
    for _ in 0..MAX_RETRIES {
        let (sent, server) = (Instant::now(), send_through(&command));
        let is_answered =
            |timeout| server.as_ref().is_ok_and(|it| matches!(peek(it, timeout), Ok(Some(1..))));
        let is_broken =
            !is_answered(FIRST_ANSWER_TIMEOUT) && command.is_broken(sent, FIRST_ANSWER_TIMEOUT);
        // On a slow link, the answer may have come while the command was being judged.
        if is_answered(Duration::from_millis(1)) {
            return Ok((command, server?));
        }
        command =
            forwarder.command(is_broken.then_some(&command)).ok_or(ErrorKind::NotConnected)?;
    }
    send_through(&command).map(|server| (command, server))
}

/// Waits until `server` has something to read. Returns `None` on timeout, and zero if it has closed.
fn peek(server: &TcpStream, timeout: Duration) -> io::Result<Option<usize>> {
    server.set_read_timeout(Some(timeout))?;
    match server.peek(&mut [0]) {
        Err(cause) if port::is_timeout(&cause) => Ok(None),
        outcome => outcome.map(Some),
    }
}

struct Connection<'a> {
    client: &'a TcpStream,
    server: &'a TcpStream,
    command: &'a RunningCommand,
    forwarder: &'a Arc<Forwarder>,
    /// When the client first sent something after the server's last data.
    unanswered_since: Mutex<Option<Instant>>,
}

impl Connection<'_> {
    fn relay(&self, buffer: &mut [u8]) -> io::Result<()> {
        thread::scope(|scope| {
            let upload = || self.finish(self.upload(buffer), self.server);
            thread::Builder::new().spawn_scoped(scope, upload)?;
            self.finish(self.download(), self.client);
            Ok(())
        })
    }

    /// Passes the end of one direction on to its `receiver`. After an error, the other direction is
    /// ended too.
    fn finish(&self, outcome: io::Result<()>, receiver: &TcpStream) {
        if outcome.and_then(|()| receiver.shutdown(Shutdown::Write)).is_err() {
            let _ = self.client.shutdown(Shutdown::Both);
            let _ = self.server.shutdown(Shutdown::Both);
        }
    }

    fn upload(&self, buffer: &mut [u8]) -> io::Result<()> {
        let (mut client, mut server) = (self.client, self.server);
        loop {
            let length = client.read(buffer)?;
            // The end of the client's data also calls for an answer, which is the server's end.
            locked(&self.unanswered_since).get_or_insert_with(Instant::now);
            if length == 0 {
                return Ok(());
            }
            server.write_all(&buffer[..length])?;
        }
    }

    fn download(&self) -> io::Result<()> {
        let (mut client, mut server, mut buffer) =
            (self.client, self.server, vec![0; BUFFER_BYTES]);
        server.set_read_timeout(Some(ANSWER_TIMEOUT / 2))?;
        loop {
            match server.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(length) => {
                    *locked(&self.unanswered_since) = None;
                    self.command.note_received();
                    client.write_all(&buffer[..length])?;
                }
                Err(cause) if port::is_timeout(&cause) => self.check_silence(),
                // This is what Ctrl-Z and `bg` do to a read that has a timeout.
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
    }

    /// Replaces the command if the client has long waited for an answer and the command is broken.
    /// That closes this connection, so a client that keeps its connections makes a new one.
    fn check_silence(&self) {
        let overdue = locked(&self.unanswered_since).take_if(|it| it.elapsed() >= ANSWER_TIMEOUT);
        if overdue.is_some_and(|since| self.command.is_broken(since, ANSWER_TIMEOUT)) {
            self.forwarder.command(Some(self.command));
        }
    }
}
