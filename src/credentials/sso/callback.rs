//! The loopback page to which the browser brings the authorization code.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::time::Duration;

use url::form_urlencoded;

use crate::error::{Error, Result};
use crate::secret::{Secret, quote_safely};

/// Registered without a port, which leaves us free to take any.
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

    pub fn wait_for_code(&self, state: &str, patience: Duration) -> Result<Secret> {
        let (listener, state) =
            (self.listener.try_clone().map_err(cannot_listen)?, state.to_owned());
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            // A thread each, since browsers open spare connections and leave them idle.
            for stream in listener.incoming().map_while(|stream| stream.ok()) {
                let (sender, state) = (sender.clone(), state.clone());
                std::thread::spawn(move || {
                    serve(&stream, &state).is_some_and(|outcome| sender.send(outcome).is_ok())
                });
            }
        });
        receiver
            .recv_timeout(patience)
            .unwrap_or_else(|_| Err(Error::login("the sign-in was not completed in time")))
    }
}

/// `None` for any request but this sign-in's callback: an old tab may bring an earlier one's.
fn serve(mut stream: &TcpStream, state: &str) -> Option<Result<Secret>> {
    stream.set_read_timeout(Some(Duration::from_secs(30))).ok()?;
    let mut lines =
        BufReader::new(stream.take(MAX_REQUEST_BYTES)).lines().map_while(|line| line.ok());
    let request_line = lines.next()?;
    // Closing with the headers unread would reset the connection before the page shows.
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

pub fn code_in(query: &str, state: &str) -> Option<Result<Secret>> {
    let value = |wanted| {
        form_urlencoded::parse(query.as_bytes())
            .find(|(name, _)| name == wanted)
            .map(|(_, value)| value)
    };
    let came_back = |with: &str| {
        Error::login(format!("the browser came back with {}", quote_safely(with, &[])))
    };
    match (value("state"), value("error")) {
        (Some(echoed), _) if echoed != state => None,
        (_, Some(refusal)) => Some(Err(came_back(&refusal))),
        (Some(_), None) => Some(value("code").map(Secret::new).ok_or_else(|| came_back("no code"))),
        (None, None) => None,
    }
}

fn cannot_listen(cause: std::io::Error) -> Error {
    Error::other(format!("cannot listen for the browser on 127.0.0.1: {cause}"))
        .remedy("Pass --use-device-code.")
}
