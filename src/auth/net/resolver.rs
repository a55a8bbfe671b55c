//! Looks up host names with the system's resolver.
//!
//! This replaces reqwest's default resolver, which panics when it cannot start a thread, as can
//! happen under `ulimit -u` or a pod's process limit.

use std::net::ToSocketAddrs;
use std::thread;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::oneshot;

pub struct Resolver;

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let host = name.as_str().to_owned();
        let look_up = move || (host.as_str(), 0).to_socket_addrs();
        Box::pin(async move {
            // A DNS lookup cannot be interrupted, so it runs on a thread that we can abandon at the
            // deadline. If no thread can be started, the lookup blocks instead.
            let (sender, receiver) = oneshot::channel();
            let in_background = look_up.clone();
            let addresses = match thread::Builder::new().spawn(move || sender.send(in_background()))
            {
                Ok(_) => receiver.await??,
                Err(_) => look_up()?,
            };
            Ok(Box::new(addresses) as Addrs)
        })
    }
}
