//! HTTP/1.1 messages, and the ways in which a reply can go wrong on the wire.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use serde_json::Value;

/// How a request reached the server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Via {
    #[default]
    Plain,
    Tls,
    Proxy,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    /// As sent, still percent-encoded.
    pub path: String,
    pub query: Vec<(String, String)>,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub via: Via,
}

impl Request {
    /// A request for `target`, which is a path with a query, or a whole URL.
    pub fn new(method: &str, target: &str) -> Self {
        let (location, query) = target.split_once('?').unwrap_or((target, ""));
        let path = match location.split_once("://") {
            Some((_, rest)) => rest.find('/').map_or("/", |start| &rest[start..]),
            None => location,
        };
        Self {
            method: method.into(),
            path: path.into(),
            query: form_pairs(query.as_bytes()),
            ..Self::default()
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(key, _)| key == name)?;
        Some(value)
    }

    pub fn host(&self) -> &str {
        self.header("host").unwrap_or_default()
    }

    /// The body as JSON, or null.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The query, with the fields of a form or the top-level strings of a JSON body.
    pub fn params(&self) -> BTreeMap<String, String> {
        let mut params: BTreeMap<_, _> = self.query.iter().cloned().collect();
        let content_type = self.header("content-type").unwrap_or_default();
        if content_type.starts_with("application/x-www-form-urlencoded") {
            params.extend(form_pairs(&self.body));
        } else if let Value::Object(fields) = self.json() {
            let text = |(key, value): (String, Value)| Some((key, value.as_str()?.to_owned()));
            params.extend(fields.into_iter().filter_map(text));
        }
        params
    }

    /// One of [`Self::params`], or an empty string.
    pub fn param(&self, name: &str) -> String {
        self.params().remove(name).unwrap_or_default()
    }

    pub(super) fn read(stream: &mut impl BufRead) -> io::Result<Self> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if stream.read_until(b'\n', &mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let method = parsed.method.unwrap_or_default();
        let mut request = Self::new(method, parsed.path.unwrap_or_default());
        for header in parsed.headers {
            let value = String::from_utf8_lossy(header.value).into_owned();
            request.headers.push((header.name.to_lowercase(), value));
        }
        let length = request.header("content-length").unwrap_or("0");
        let length = length.parse().map_err(io::Error::other)?;
        stream.take(length).read_to_end(&mut request.body)?;
        Ok(request)
    }
}

fn form_pairs(text: &[u8]) -> Vec<(String, String)> {
    url::form_urlencoded::parse(text).into_owned().collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Whole,
    /// Nothing is sent, and the connection stays open.
    Never,
    /// The connection closes without a reply.
    HangUp,
    /// The body arrives a byte at a time and never ends.
    Trickle,
    /// The body arrives at full speed and never ends.
    Flood,
    /// The body is sent with no status line or headers.
    BodyOnly,
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub delivery: Delivery,
}

impl Response {
    pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into(), delivery: Delivery::Whole }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::text(status, body.to_string()).header("Content-Type", "application/json")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    /// An error means that the connection is finished.
    pub(super) fn write(&self, stream: &mut (impl Read + Write)) -> io::Result<()> {
        let mut head = format!("HTTP/1.1 {} Fake\r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        let mut send = |bytes: &[u8]| stream.write_all(bytes).and_then(|()| stream.flush());
        let (filler, pause): (&[u8], _) = match self.delivery {
            Delivery::Whole => {
                head += &format!("Content-Length: {}\r\n\r\n", self.body.len());
                return send(&[head.as_bytes(), &self.body].concat());
            }
            Delivery::Never => return io::copy(stream, &mut io::sink()).and_then(|_| hang_up()),
            Delivery::HangUp => return hang_up(),
            Delivery::BodyOnly => return send(&self.body).and_then(|()| hang_up()),
            Delivery::Trickle => (b" ", Duration::from_millis(200)),
            Delivery::Flood => (&[b' '; 1 << 14], Duration::ZERO),
        };
        send(format!("{head}Connection: close\r\n\r\n").as_bytes())?;
        loop {
            send(filler)?;
            std::thread::sleep(pause);
        }
    }
}

fn hang_up() -> io::Result<()> {
    Err(io::ErrorKind::ConnectionAborted.into())
}
