//! Listeners, with a thread for each connection.

use std::io::{self, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use super::{Authority, Request, Response, Via};

pub type Handler = Arc<dyn Fn(Request) -> Response + Send + Sync>;

/// Serves on a free loopback port until it is dropped.
pub struct Server {
    scheme: &'static str,
    address: SocketAddr,
    connections: Arc<AtomicUsize>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn plain(handler: Handler) -> Self {
        Self::start("http", move |stream| {
            serve(stream, &*handler, |request| request.via = Via::Plain)
        })
    }

    /// Serves with a certificate for 127.0.0.1 and localhost.
    pub fn tls(authority: &Authority, handler: Handler) -> Self {
        let config = authority.server_config(&["127.0.0.1", "localhost"]);
        Self::start("https", move |stream| {
            let stream = super::tls::accept(config.clone(), stream)?;
            serve(stream, &*handler, |request| request.via = Via::Tls)
        })
    }

    /// An HTTP proxy that answers for every host itself, with a certificate made on the spot.
    pub fn proxy(authority: Arc<Authority>, handler: Handler) -> Self {
        Self::start("http", move |mut stream| {
            let mut first = Request::read(&mut BufReader::new(&stream))?;
            if first.method != "CONNECT" {
                first.via = Via::Proxy;
                let response = handler(first).header("Connection", "close");
                return response.write(&mut stream);
            }
            let (host, _port) = first.path.rsplit_once(':').unwrap_or_default();
            let config = authority.server_config(&[host]);
            stream.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
            first.headers.retain(|(name, _)| name.starts_with("proxy-"));
            serve(super::tls::accept(config, stream)?, &*handler, |request| {
                request.via = Via::Proxy;
                request.headers.extend(first.headers.clone());
            })
        })
    }

    pub fn url(&self) -> String {
        format!("{}://{}", self.scheme, self.address)
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// How many connections have been accepted.
    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    fn start(
        scheme: &'static str,
        converse: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port");
        let server = Self {
            scheme,
            address: listener.local_addr().expect("a bound address"),
            connections: Arc::default(),
            stopped: Arc::default(),
        };
        let (connections, stopped) = (server.connections.clone(), server.stopped.clone());
        let converse = Arc::new(converse);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if stopped.load(SeqCst) {
                    break;
                }
                connections.fetch_add(1, SeqCst);
                let converse = converse.clone();
                thread::spawn(move || stream.set_nodelay(true).and_then(|()| converse(stream)));
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        // Wakes the thread that is blocked in accept.
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(
    stream: impl Read + Write,
    handler: &dyn Fn(Request) -> Response,
    annotate: impl Fn(&mut Request),
) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut request = Request::read(&mut stream)?;
        annotate(&mut request);
        handler(request).write(stream.get_mut())?;
    }
}

/// A free loopback port for a program that must be told its port in advance. It is below those
/// that the system hands out and those of tunnels' commands, so no other test can take it meanwhile.
pub fn unused_port() -> u16 {
    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    let next = || 2_000 + (std::process::id() as usize * 100 + TAKEN.fetch_add(1, SeqCst)) % 6_000;
    let mut ports = std::iter::repeat_with(|| next() as u16);
    ports.find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()).expect("a port")
}

/// A loopback port that refuses connections.
///
/// It is the near end of a live connection, so no other test can be given it meanwhile.
pub struct ClosedPort {
    near_end: TcpStream,
    _far_end: TcpListener,
}

impl ClosedPort {
    pub fn reserve() -> Self {
        let far_end = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port");
        let address = far_end.local_addr().expect("a bound address");
        Self {
            near_end: TcpStream::connect(address).expect("a loopback connection"),
            _far_end: far_end,
        }
    }

    pub fn url(&self, scheme: &str) -> String {
        let address = self.near_end.local_addr().expect("a bound address");
        format!("{scheme}://{address}")
    }
}
