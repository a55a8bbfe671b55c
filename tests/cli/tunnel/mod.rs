//! Tunnels to private clusters, with a stand-in for ssh. tests/e2e/tunnel.rs uses the real one.

mod commands;
mod doctor;
mod entries;
mod failures;
mod foreground;
mod identity;
mod lifetime;
mod opening;
mod relay;
mod setup;
mod stand_in;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use harness::net::unused_port;
use harness::{Command, Output, Sandbox, time};
use serde_json::{Value, json};

use crate::doctor::world::World;
use stand_in::Run;

/// A signed-in person whose current context, `prod`, has a tunnel.
struct Private {
    world: World,
    port: u16,
    host: String,
}

impl Private {
    fn new() -> Self {
        let mut private = Self { world: World::new(), port: 0, host: String::new() };
        (private.port, private.host) = private.add("prod", "--profile work");
        private
    }

    /// Adds a cluster with a tunnel, and its context. Gives the tunnel's port and host.
    fn add(&mut self, name: &str, options: &str) -> (u16, String) {
        let Self { world, .. } = self;
        let host = world.add(name, options).endpoint["https://".len()..].to_lowercase();
        let (port, at) = (unused_port(), world.config["users"].as_array().unwrap().len() - 1);
        let entry = world.config["clusters"][at]["cluster"].as_object_mut().unwrap();
        let proxy = entry.remove("proxy-url").unwrap();
        world.sandbox.set_env(stand_in::FAR_END, &proxy.as_str().unwrap()["http://".len()..]);
        entry.insert("server".into(), format!("https://127.0.0.1:{port}").into());
        entry.insert("tls-server-name".into(), host.as_str().into());
        let (line, number) = (stand_in::line(""), port.to_string());
        let tunnel = ["--tunnel", &line, "--tunnel-port", &number, "--tunnel-host", &host];
        let arguments = &mut world.config["users"][at]["user"]["exec"]["args"];
        arguments.as_array_mut().unwrap().extend(tunnel.map(Value::from));
        world.save();
        (port, host)
    }

    fn sandbox(&self) -> &Sandbox {
        &self.world.sandbox
    }

    /// The entry of the context at `index`, as kubectl runs it. A later option wins over an earlier one.
    fn entry(&self, index: usize) -> Command<'_> {
        let arguments = self.world.config["users"][index]["user"]["exec"]["args"].as_array();
        let arguments = arguments.unwrap().iter().map(|word| word.as_str().unwrap());
        self.sandbox().eks_token("").args(arguments).exec_info(false)
    }

    /// Runs `prod`'s entry, which must give a token that the cluster accepts.
    #[track_caller]
    fn open(&self) -> Output {
        let output = self.entry(0).run();
        self.sandbox().who(output.is_quiet(), "prod");
        output
    }

    /// A connection to `prod`'s port on which the stand-in has answered.
    #[track_caller]
    fn connect(&self) -> TcpStream {
        let client = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
        client.set_read_timeout(Some(time::HANG)).unwrap();
        assert!(is_echoed(&client), "the tunnel closed the connection");
        client
    }

    fn is_listening(&self) -> bool {
        TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).is_ok()
    }

    /// Has the newest command exit, and waits until the supervisor knows.
    fn end_command(&self) {
        self.runs().last().unwrap().tell("exit");
        let has_ended = || self.sandbox().run("tunnel list").stdout.contains("has ended");
        time::wait_for("the command's end to be noticed", || has_ended().then_some(()));
    }

    fn runs(&self) -> Vec<Run> {
        Run::all(self.sandbox())
    }

    /// Whether each process that has been started is still alive, the oldest first.
    fn alive(&self) -> Vec<bool> {
        self.runs().iter().map(Run::is_alive).collect()
    }

    fn set_script(&self, steps: &str) {
        stand_in::set_script(self.sandbox(), steps);
    }

    fn listed(&self) -> Vec<Value> {
        let list = self.sandbox().run("tunnel list --output json").succeeds().json();
        list["tunnels"].as_array().unwrap().clone()
    }

    fn listed_clusters(&self) -> Value {
        json!(self.listed().iter().map(|tunnel| &tunnel["cluster"]).collect::<Vec<_>>())
    }
}

fn is_echoed(mut client: &TcpStream) -> bool {
    let mut answer = [0; 4];
    client.write_all(b"ping").and_then(|()| client.read_exact(&mut answer)).is_ok()
        && answer == *b"ping"
}

impl Drop for Private {
    fn drop(&mut self) {
        self.sandbox().run("tunnel stop");
    }
}

#[cfg(unix)]
fn signal(sandbox: &Sandbox, name: &str, process_id: &Value) {
    let line = format!("kill -{name} {process_id}");
    sandbox.command("sh").args(["-c", &line]).run().succeeds();
}
