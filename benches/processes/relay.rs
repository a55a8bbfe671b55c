//! What the supervisor's relay costs. Each figure is taken on the entry's port, and on the port of
//! the same ssh behind it. Except for one download, the far end does no TLS or HTTP work, which
//! would hide a part of the difference.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::time::{Duration, Instant};
use std::{fs, thread};

use harness::Sandbox;
use serde_json::Value;

use crate::cases::ours;
use crate::measure::Subject;
use crate::support::{Bastion, Source, private_address};

pub const NAME: &str = "The tunnel's relay";
pub const HOST: &str = "0123.gr7.eu-west-1.eks.amazonaws.com";

const ROUNDS: usize = 15;
const REQUEST: [u8; 500] = [b'r'; 500];
const REPLY_BYTES: usize = 5000;
const DOWNLOAD: u8 = b'd';
const DOWNLOAD_BYTES: usize = 200_000_000;
const CHUNK: usize = 100_000;
const IDLE: Duration = Duration::from_secs(10);

/// Behind this bastion, [`HOST`] answers a TLS handshake, a [`REQUEST`] and a [`DOWNLOAD`].
pub fn start_bastion(sandbox: &Sandbox) -> Bastion {
    let (address, tls_server) = (private_address(), sandbox.aws.tls_url().replace("https://", ""));
    let listener = TcpListener::bind(address).expect("port 443");
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let tls_server = tls_server.clone();
            thread::spawn(move || answer(&client, &tls_server));
        }
    });
    Bastion::start(sandbox, HOST, address.ip())
}

fn answer(mut client: &TcpStream, tls_server: &str) -> io::Result<()> {
    client.set_nodelay(true)?;
    let mut first = [0];
    client.peek(&mut first)?;
    if first == [DOWNLOAD] {
        client.read_exact(&mut first)?;
        return (0..DOWNLOAD_BYTES / CHUNK).try_for_each(|_| client.write_all(&[0; CHUNK]));
    }
    if first[0] == REQUEST[0] {
        loop {
            client.read_exact(&mut [0; REQUEST.len()])?;
            client.write_all(&[0; REPLY_BYTES])?;
        }
    }
    let server = TcpStream::connect(tls_server)?;
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write))
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(client, &server));
        pump(&server, client)
    })
}

/// Opens the tunnel, and gives its entry in `tunnel list`, with ssh's port and the supervisor's.
fn open(sandbox: &Sandbox, words: &[String]) -> (Value, [u16; 2]) {
    sandbox.command(&words[0]).args(&words[1..]).run().succeeds();
    let tunnel = sandbox.run("tunnel list --output json").json()["tunnels"][0].take();
    let words = tunnel["command"].as_array().expect("words").iter().filter_map(|it| it.as_str());
    let of_ssh = words
        .filter_map(|it| it.strip_prefix("127.0.0.1:")?.split(':').next()?.parse().ok())
        .next();
    let ports = [of_ssh.expect("a port"), tunnel["port"].to_string().parse().expect("a port")];
    (tunnel, ports)
}

fn print_row(name: &str, ports: [u16; 2], measure: impl Fn(u16) -> f64) {
    let rounds: Vec<_> = (0..ROUNDS).map(|_| ports.map(&measure)).collect();
    let [alone, relayed] = [0, 1].map(|at| median(rounds.iter().map(|it| it[at]).collect()));
    println!("| {name} | {alone:.2} | {relayed:.2} |");
}

/// curl fetches a file from OpenSSL's own HTTPS server.
fn compare_https_download() {
    let Subject { sandbox, mut words, .. } = ours(Source::Role);
    let (address, (certificate, key)) =
        (private_address(), sandbox.aws.authority().issue_pem(&[HOST]));
    sandbox.write("server.pem", certificate + &key);
    sandbox.write("large", vec![0; DOWNLOAD_BYTES]);
    let server = sandbox.command("openssl").args([
        "s_server",
        "-quiet",
        "-WWW",
        "-cert",
        "server.pem",
        "-accept",
    ]);
    let _server = server.arg(address.to_string()).spawn();
    let bastion = Bastion::start(&sandbox, HOST, address.ip());
    words.extend(bastion.options());

    print_row("A download of 200 MB over HTTPS, MB/s", open(&sandbox, &words).1, |port| {
        let curl = sandbox.command("curl").args([
            "--silent",
            "--insecure",
            "--output",
            "/dev/null",
            "--write-out",
            "%{speed_download}",
        ]);
        let output = curl.arg(format!("https://127.0.0.1:{port}/large")).run();
        output.succeeds().stdout.parse::<f64>().expect("a speed") / 1e6
    });
    sandbox.run("tunnel stop").succeeds();
}

pub fn compare() {
    let subject = crate::tunnel::with_tunnel();
    let sandbox = &subject.sandbox;
    let (tunnel, ports) = open(sandbox, &subject.words);

    let cases: [(_, fn(_) -> _); 3] = [
        ("A request on an open connection, ms", |port| {
            let connection = connect(port);
            median((0..200).map(|_| milliseconds(|| request(&connection))).collect())
        }),
        ("A request on a new connection, ms", |port| {
            median((0..20).map(|_| milliseconds(|| request(&connect(port)))).collect())
        }),
        ("A download of 200 MB with no TLS, MB/s", |port| {
            DOWNLOAD_BYTES as f64 / 1e3 / milliseconds(|| download(port))
        }),
    ];
    println!("| {NAME} | ssh alone | Through eks-token |\n|---|--:|--:|");
    cases.into_iter().for_each(|(name, measure)| print_row(name, ports, measure));
    compare_https_download();

    let process = format!("/proc/{}", tunnel["pid"]);
    thread::sleep(Duration::from_secs(1));
    let before = cpu_nanoseconds(&process);
    thread::sleep(IDLE);
    let (cpu_ms, megabytes) =
        ((cpu_nanoseconds(&process) - before) as f64 / 1e6, resident_megabytes(&process));
    println!("\nIdle for {} s: {cpu_ms:.2} ms of CPU, and {megabytes:.1} MB\n", IDLE.as_secs());
    sandbox.run("tunnel stop").succeeds();
}

fn connect(port: u16) -> TcpStream {
    let connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).expect("a connection");
    connection.set_nodelay(true).expect("no delay");
    connection
}

fn request(mut connection: &TcpStream) {
    connection
        .write_all(&REQUEST)
        .and_then(|()| connection.read_exact(&mut [0; REPLY_BYTES]))
        .expect("a reply");
}

fn download(port: u16) {
    let (mut connection, mut chunk) = (connect(port), [0; CHUNK]);
    connection.write_all(&[DOWNLOAD]).expect("a request");
    (0..DOWNLOAD_BYTES / CHUNK).for_each(|_| connection.read_exact(&mut chunk).expect("data"));
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn cpu_nanoseconds(process: &str) -> u64 {
    let of_thread = |thread: fs::DirEntry| {
        let figures = fs::read_to_string(thread.path().join("schedstat")).expect("schedstat");
        figures.split(' ').next().and_then(|it| it.parse::<u64>().ok()).expect("a time")
    };
    fs::read_dir(format!("{process}/task")).expect("threads").flatten().map(of_thread).sum()
}

fn resident_megabytes(process: &str) -> f64 {
    let status = fs::read_to_string(format!("{process}/status")).expect("a status");
    let kibibytes = status.lines().find_map(|it| {
        it.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse::<f64>().ok()
    });
    kibibytes.expect("a size") * 1024.0 / 1e6
}
