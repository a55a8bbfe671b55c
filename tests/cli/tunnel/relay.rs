//! The supervisor relays connections, and replaces a command that has stopped working.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::thread;

use harness::time;

use super::{Private, is_echoed};

fn opened() -> Private {
    let private = Private::new();
    private.open();
    private
}

#[test]
fn bytes_pass_unchanged_both_ways_and_so_does_a_half_close() {
    let private = opened();
    let (client, mut random) = (private.connect(), fastrand::Rng::with_seed(33));
    let sent: Vec<_> = (0..3_000_000).map(|_| random.u8(..)).collect();

    let mut received = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| (&client).write_all(&sent).and_then(|()| client.shutdown(Shutdown::Write)));
        (&client).read_to_end(&mut received).unwrap();
    });

    assert!(received == [&sent[..], b"bye"].concat(), "{} bytes came back", received.len());
}

#[test]
fn the_next_connection_starts_a_dead_command_again_but_a_port_scan_does_not() {
    let private = opened();
    private.end_command();

    assert!(private.is_listening());
    private.sandbox().run("tunnel list").prints(&["has ended"]);
    private.connect();

    assert_eq!(private.alive(), [false, true]);
}

#[test]
fn a_command_that_hangs_is_replaced_once_while_its_connections_wait() {
    let private = opened();
    private.runs()[0].tell("hang");

    thread::scope(|scope| {
        [(); 5].map(|()| scope.spawn(|| private.connect())).map(|it| it.join().unwrap())
    });

    assert_eq!(private.alive(), [false, true]);
}

#[test]
fn a_connection_that_goes_silent_is_closed_so_that_its_client_makes_a_new_one() {
    let private = opened();
    let client = private.connect();
    private.runs()[0].tell("hang");

    (&client).write_all(b"ping").unwrap();
    let mut answer = Vec::new();
    let ending = (&client).read_to_end(&mut answer).map_err(|cause| cause.kind());

    assert!(matches!(ending, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{ending:?}");
    private.connect();
    assert_eq!(private.alive(), [false, true]);
}

#[test]
fn one_connection_that_fails_never_cuts_the_others() {
    let private = opened();
    let (other, command) = (private.connect(), &private.runs()[0]);

    command.tell("drop");
    private.connect();

    command.tell("refuse");
    assert!(!is_echoed(&TcpStream::connect((Ipv4Addr::LOCALHOST, private.port)).unwrap()));

    assert!(is_echoed(&other));
    assert_eq!(private.alive(), [true]);
}

#[test]
fn connections_do_not_repeat_a_command_that_fails_and_the_next_get_says_why() {
    let private = opened();
    private.set_script("complain fail");
    private.end_command();

    for _ in 0..3 {
        assert!(!is_echoed(&TcpStream::connect((Ipv4Addr::LOCALHOST, private.port)).unwrap()));
    }

    private.entry(0).run().mentions(&["Permission denied"]);
    assert_eq!(private.runs().len(), 2);
}

#[test]
fn the_port_stays_for_clients_that_hold_a_token_although_a_later_get_has_failed() {
    let private = opened();
    private.set_script("fail");
    private.end_command();
    private.entry(0).run().mentions(&["255"]);

    private.set_script("forward");
    let works = || is_echoed(&TcpStream::connect((Ipv4Addr::LOCALHOST, private.port)).unwrap());
    time::wait_for("the pause to end", || works().then_some(()));
}

#[cfg(target_os = "linux")]
#[test]
fn it_listens_on_loopback_only_and_takes_a_limited_number_of_connections() {
    let private = opened();
    assert!(TcpStream::connect((Ipv4Addr::new(127, 0, 0, 2), private.port)).is_err());

    let connect = || TcpStream::connect((Ipv4Addr::LOCALHOST, private.port)).ok().filter(is_echoed);
    let mut clients: Vec<_> = std::iter::from_fn(connect).take(300).collect();
    assert_eq!(clients.len(), 256);

    clients.pop();
    time::wait_for("a place to be free", connect);
}
