//! The loopback HTTP server that receives the OAuth authorization code from the browser.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::Builder;
use std::time::Duration;

use url::form_urlencoded;

use crate::error::{Cause, Error, Result};
use crate::system::secret::{Secret, quote_safely};

/// The redirect URI that is registered with Identity Center. It has no port, which allows the
/// server to listen on any free one.
pub const REGISTERED_URI: &str = "http://127.0.0.1/oauth/callback";
const PATH: &str = "/oauth/callback";
const MAX_REQUEST_BYTES: u64 = 64 * 1024;

pub struct Callback {
    pub uri: String,
    listener: TcpListener,
}

impl Callback {
    pub fn listen() -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(cannot_listen)?;
        Ok(Self {
            uri: format!("http://{}{PATH}", listener.local_addr().map_err(cannot_listen)?),
            listener,
        })
    }

    /// Waits for the browser to deliver the authorization code for the sign-in that `state`
    /// identifies. Calls `keep_waiting` every second, and stops with its error if it returns one.
    pub fn wait_for_code(
        &self,
        state: &str,
        keep_waiting: impl Fn() -> Result<()>,
    ) -> Result<Secret> {
        let (listener, state) =
            (self.listener.try_clone().map_err(cannot_listen)?, state.to_owned());
        let (sender, receiver) = mpsc::channel();
        let server = Builder::new().spawn(move || {
            // Each connection gets its own thread, because browsers open spare connections and
            // leave them idle.
            for stream in listener.incoming().map_while(|stream| stream.ok()) {
                let (sender, state) = (sender.clone(), state.clone());
                let _ = Builder::new().spawn(move || {
                    serve(&stream, &state).is_some_and(|outcome| sender.send(outcome).is_ok())
                });
            }
        });
        server.map_err(cannot_listen)?;
        loop {
            match receiver.recv_timeout(Duration::from_secs(1)) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => keep_waiting()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(cannot_listen(ErrorKind::ConnectionAborted.into()));
                }
            }
        }
    }
}

/// Answers one HTTP request, and returns the authorization code or the error that it carries.
/// Returns `None` unless the request is this sign-in's callback. An old browser tab, for example,
/// may send the callback of an earlier sign-in.
fn serve(mut stream: &TcpStream, state: &str) -> Option<Result<Secret>> {
    stream.set_read_timeout(Some(Duration::from_secs(30))).ok()?;
    let mut lines =
        BufReader::new(stream.take(MAX_REQUEST_BYTES)).lines().map_while(|line| line.ok());
    let request_line = lines.next()?;
    // Read the remaining headers. Closing a socket that has unread data resets the connection, and
    // the browser would not show the page.
    lines.find(String::is_empty);

    let query = request_line
        .split(' ')
        .nth(1)
        .and_then(|target| target.strip_prefix(PATH)?.strip_prefix('?'));
    let outcome = query.and_then(|query| code_in(query, state));
    let (status, page) = match &outcome {
        Some(Ok(_)) => ("200 OK", "eks-token has your approval. You can close this page."),
        Some(Err(_)) => ("400 Bad Request", "The sign-in failed. Your terminal says why."),
        None => ("404 Not Found", "This is not the sign-in that eks-token is waiting for."),
    };
    let headers =
        format!("Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close", page.len());
    let _ = stream.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{page}").as_bytes());
    outcome
}

/// Returns the authorization code in a callback's query string, or an error if the sign-in was not
/// approved. Returns `None` if the query does not have the expected `state`.
pub fn code_in(query: &str, state: &str) -> Option<Result<Secret>> {
    let value = |wanted| {
        form_urlencoded::parse(query.as_bytes())
            .find(|(name, _)| name == wanted)
            .map(|(_, value)| value)
    };
    // Any web page can send the browser to this URL, so ignore a request that does not have our
    // `state`.
    value("state").filter(|echoed| echoed == state)?;
    let problem = match (value("error"), value("code")) {
        (None, Some(code)) => return Some(Ok(Secret::new(code))),
        (Some(refusal), _) => {
            format!("it was not approved in the browser ({})", quote_safely(&refusal, &[]))
        }
        (None, None) => "the browser came back with no code".into(),
    };
    Some(Err(Cause::SignInAbandoned(problem).into()))
}

fn cannot_listen(cause: std::io::Error) -> Error {
    Error::other(format!("cannot listen for the browser on 127.0.0.1: {cause}"))
        .remedy("Pass --use-device-code.")
}
