//! A stand-in for Session Manager and for the SSM Agent behind it, as far as the AWS CLI and its
//! plugin need them to forward a port. It checks each call's signature, and leads every session to
//! one address.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use harness::net::{Authority, Request, Response, Server};
use harness::{FakeAws, time};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::{Value, json};

/// The length of a message's header, which its payload follows.
const HEADER: usize = 120;
/// The types of payload.
const DATA: u32 = 1;
const HANDSHAKE_REQUEST: u32 = 5;
const HANDSHAKE_RESPONSE: u32 = 6;
const HANDSHAKE_COMPLETE: u32 = 7;
const FLAG: u32 = 10;
const TERMINATE_SESSION: [u8; 4] = 2_u32.to_be_bytes();
/// The commands of smux, with which the plugin carries many connections in one session.
const OPEN: u8 = 0;
const CLOSE: u8 = 1;
const PUSH: u8 = 2;

#[derive(Clone, Debug)]
pub struct SsmCall {
    pub action: String,
    pub principal: String,
    pub access_key_id: String,
    pub region: String,
    pub body: Value,
}

pub struct SessionManager {
    /// Only the API's certificate comes from this authority, so a caller needs a CA bundle.
    pub authority: Authority,
    api: Server,
    state: Shared,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    calls: Vec<SsmCall>,
    sessions: Vec<Session>,
}

#[derive(Default)]
struct Session {
    local_port: Value,
    token: String,
    socket: Option<TcpStream>,
    next_sent: u64,
    next_expected: u64,
    /// These are sent again on a new socket.
    unacknowledged: BTreeMap<u64, Vec<u8>>,
    /// The beginning of an smux frame.
    partial_frame: Vec<u8>,
    streams: HashMap<u32, TcpStream>,
    is_terminated: bool,
}

impl SessionManager {
    pub fn start(aws: &FakeAws, cluster: SocketAddr) -> Self {
        let (state, authority) = (Shared::default(), Authority::generate());
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port");
        let stream_url = format!("ws://{}", listener.local_addr().expect("an address"));
        let shared = state.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let shared = shared.clone();
                thread::spawn(move || shared.serve_socket(socket, cluster));
            }
        });
        let (aws, shared) = (aws.clone(), state.clone());
        let answer = move |request: Request| shared.answer(&aws, &request, &stream_url);
        Self { api: Server::tls(&authority, Arc::new(answer)), authority, state }
    }

    pub fn url(&self) -> String {
        self.api.url()
    }

    /// The calls whose signature was good.
    pub fn calls(&self) -> Vec<SsmCall> {
        self.state.lock().calls.clone()
    }

    /// Closes each session's socket, as AWS does about once an hour.
    pub fn drop_sockets(&self) {
        for socket in self.state.lock().sessions.iter_mut().filter_map(|it| it.socket.take()) {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }

    #[track_caller]
    pub fn wait_until_all_are_terminated(&self) {
        let are_terminated = || self.state.lock().sessions.iter().all(|it| it.is_terminated);
        time::wait_for("the plugin to end its session", || are_terminated().then_some(()));
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no panic")
    }

    fn answer(&self, aws: &FakeAws, request: &Request, stream_url: &str) -> Response {
        let refuse =
            |kind: &str, why: &str| Response::json(400, &json!({"__type": kind, "message": why}));
        let caller = match aws.authenticate(request, "ssm") {
            Ok(caller) => caller,
            Err(why) => return refuse("UnrecognizedClientException", &why),
        };
        let authorization = request.header("authorization").unwrap_or_default();
        let scope: Vec<_> = authorization.split(['=', '/']).collect();
        let action = request.header("x-amz-target").unwrap_or_default().replace("AmazonSSM.", "");
        let (body, mut state) = (request.json(), self.lock());
        let id = match &*action {
            "StartSession" => {
                let local_port = body["Parameters"]["localPortNumber"][0].clone();
                state.sessions.push(Session { local_port, ..Session::default() });
                state.sessions.len() - 1
            }
            "ResumeSession" => {
                body["SessionId"].as_str().and_then(|id| id.parse().ok()).expect("an ID")
            }
            _ => return refuse("UnknownOperationException", &action),
        };
        let (access_key_id, region) = (scope[1].into(), scope[3].into());
        state.calls.push(SsmCall {
            action,
            principal: caller.principal,
            access_key_id,
            region,
            body,
        });
        let token = format!("token-{}", fastrand::u64(..));
        state.sessions[id].token.clone_from(&token);
        Response::json(
            200,
            &json!({"SessionId": id.to_string(), "TokenValue": token, "StreamUrl": stream_url}),
        )
    }

    fn serve_socket(&self, socket: TcpStream, cluster: SocketAddr) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut reader = accept_websocket(&socket)?;
        let opening: Value = serde_json::from_slice(&read_frame(&mut reader)?)?;
        let id = self.lock().sessions.iter().position(|it| opening["TokenValue"] == it.token);
        let id = id.ok_or(io::ErrorKind::PermissionDenied)?;
        self.lock().sessions[id].attach(socket.try_clone()?);
        loop {
            let message = read_frame(&mut reader)?;
            let opened = self.lock().sessions[id].receive(&message, cluster)?;
            for (stream_id, server) in opened {
                let shared = self.clone();
                thread::spawn(move || shared.send_back(id, stream_id, server));
            }
        }
    }

    fn send_back(&self, id: usize, stream_id: u32, mut server: TcpStream) {
        let mut buffer = [0; 1000];
        while let Ok(length @ 1..) = server.read(&mut buffer) {
            self.lock().sessions[id].send_smux(PUSH, stream_id, &buffer[..length]);
        }
        self.lock().sessions[id].send_smux(CLOSE, stream_id, &[]);
    }
}

impl Session {
    fn attach(&mut self, socket: TcpStream) {
        self.socket = Some(socket);
        self.unacknowledged.values().for_each(|message| self.write(message));
        if self.next_sent == 0 {
            let properties = json!({"portNumber": "443", "localPortNumber": self.local_port, "type": "LocalPortForwarding"});
            let action = json!({"ActionType": "SessionType", "ActionParameters": {"SessionType": "Port", "Properties": properties}});
            let request = json!({"AgentVersion": "3.3.0.0", "RequestedClientActions": [action]});
            self.send(HANDSHAKE_REQUEST, request.to_string().as_bytes());
        }
    }

    /// Returns the connections to the cluster that the message has opened.
    fn receive(
        &mut self,
        message: &[u8],
        cluster: SocketAddr,
    ) -> io::Result<Vec<(u32, TcpStream)>> {
        let number = u64::from_be_bytes(message[48..56].try_into().expect("eight bytes"));
        let payload_type = u32::from_be_bytes(message[112..116].try_into().expect("four bytes"));
        let payload = &message[HEADER..];
        if message[4..].starts_with(b"acknowledge") {
            let number =
                serde_json::from_slice::<Value>(payload)?["AcknowledgedMessageSequenceNumber"]
                    .as_u64();
            self.unacknowledged.remove(&number.expect("a number"));
            return Ok(Vec::new());
        }
        self.is_terminated |= payload_type == FLAG && payload == TERMINATE_SESSION;
        // The plugin repeats each message until it is acknowledged.
        if number <= self.next_expected {
            let body = json!({"AcknowledgedMessageType": "input_stream_data", "AcknowledgedMessageSequenceNumber": number});
            self.write(&encode("acknowledge", 0, 0, body.to_string().as_bytes()));
        }
        if number == self.next_expected {
            self.next_expected += 1;
            match payload_type {
                HANDSHAKE_RESPONSE => self.send(HANDSHAKE_COMPLETE, b"{}"),
                DATA => self.partial_frame.extend(payload),
                _ => {}
            }
        }
        self.take_smux_frames(cluster)
    }

    fn take_smux_frames(&mut self, cluster: SocketAddr) -> io::Result<Vec<(u32, TcpStream)>> {
        let mut opened = Vec::new();
        while let [_, command, low, high, a, b, c, d, ..] = self.partial_frame[..]
            && let end = 8 + usize::from(u16::from_le_bytes([low, high]))
            && end <= self.partial_frame.len()
        {
            let (stream_id, frame) =
                (u32::from_le_bytes([a, b, c, d]), self.partial_frame.drain(..end));
            let data: Vec<_> = frame.skip(8).collect();
            match command {
                OPEN => {
                    let server = TcpStream::connect(cluster)?;
                    opened.push((stream_id, server.try_clone()?));
                    self.streams.insert(stream_id, server);
                }
                PUSH => drop(self.streams.get_mut(&stream_id).map(|it| it.write_all(&data))),
                CLOSE => {
                    drop(self.streams.remove(&stream_id).map(|it| it.shutdown(Shutdown::Both)))
                }
                keepalive => self.send_smux(keepalive, 0, &[]),
            }
        }
        Ok(opened)
    }

    fn send_smux(&mut self, command: u8, stream_id: u32, data: &[u8]) {
        let length = u16::try_from(data.len()).expect("a small frame").to_le_bytes();
        self.send(DATA, &[&[1, command][..], &length, &stream_id.to_le_bytes(), data].concat());
    }

    fn send(&mut self, payload_type: u32, payload: &[u8]) {
        let message = encode("output_stream_data", self.next_sent, payload_type, payload);
        self.write(&message);
        self.unacknowledged.insert(self.next_sent, message);
        self.next_sent += 1;
    }

    /// Sends one binary WebSocket frame.
    fn write(&self, message: &[u8]) {
        let length = u16::try_from(message.len()).expect("a small message").to_be_bytes();
        let frame = [&[0x82, 126][..], &length, message].concat();
        let _ = self.socket.as_ref().map(|mut socket| socket.write_all(&frame));
    }
}

fn encode(kind: &str, number: u64, payload_type: u32, payload: &[u8]) -> Vec<u8> {
    let (schema_version, created_millis, flags) = (1_u32, time::now() * 1000, 0_u64);
    [
        &(HEADER as u32 - 4).to_be_bytes()[..],
        format!("{kind:32}").as_bytes(),
        &schema_version.to_be_bytes(),
        &created_millis.to_be_bytes(),
        &number.to_be_bytes(),
        &flags.to_be_bytes(),
        &fastrand::u128(..).to_be_bytes(),
        digest(&SHA256, payload).as_ref(),
        &payload_type.to_be_bytes(),
        &(payload.len() as u32).to_be_bytes(),
        payload,
    ]
    .concat()
}

fn accept_websocket(mut socket: &TcpStream) -> io::Result<BufReader<&TcpStream>> {
    let mut reader = BufReader::new(socket);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let key =
        head.iter().find_map(|line| line.strip_prefix("Sec-WebSocket-Key: ")).unwrap_or_default();
    let proof = format!("{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
    let proof = BASE64_STANDARD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, proof.as_bytes()));
    let upgrade = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade";
    socket.write_all(format!("{upgrade}\r\nSec-WebSocket-Accept: {proof}\r\n\r\n").as_bytes())?;
    Ok(reader)
}

/// The plugin's messages are small, so each is one frame with a length of at most two bytes.
fn read_frame(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut read = |length| {
        let mut bytes = vec![0; length];
        reader.read_exact(&mut bytes).map(|()| bytes)
    };
    let start = read(2)?;
    let length = match start[1] & 0x7f {
        126 => read(2).map(|it| u16::from_be_bytes([it[0], it[1]]).into())?,
        short => short.into(),
    };
    let (mask, masked) = (read(4)?, read(length)?);
    const PING: u8 = 0x89;
    if start[0] == PING {
        return read_frame(reader);
    }
    Ok(masked.iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask).collect())
}
