//! An HTTP and SOCKS5 proxy that leads every connection to one loopback port, whichever host is asked for.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::thread;

/// Gives the proxy's URL. It serves until the process ends.
pub fn open(port: u16) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port");
    let url = format!("http://{}", listener.local_addr().expect("an address"));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || relay(client, port));
        }
    });
    url
}

fn relay(mut client: TcpStream, port: u16) -> io::Result<()> {
    let mut first = [0];
    client.peek(&mut first)?;
    if first == [5] {
        greet_socks(&mut client)?
    } else {
        greet_http(&mut client)?
    }
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Write);
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(&client, &server));
        pump(&server, &client);
    });
    Ok(())
}

fn greet_http(client: &mut TcpStream) -> io::Result<()> {
    for line in BufReader::new(&*client).lines() {
        if line?.is_empty() {
            break;
        }
    }
    client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")
}

/// The client sends its methods, then its request, and waits for the answer to each.
fn greet_socks(client: &mut TcpStream) -> io::Result<()> {
    for answer in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
        if client.read(&mut [0; 512])? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        client.write_all(answer)?;
    }
    Ok(())
}
