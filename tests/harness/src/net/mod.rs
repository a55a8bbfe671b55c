//! Small HTTP/1.1 servers on loopback: plain, TLS, and a proxy that never dials out.

mod http;
mod server;
mod tls;

pub use http::{Delivery, Request, Response, Via};
pub use server::{ClosedPort, Handler, Server, unused_port};
pub use tls::Authority;
