//! The sandbox and the fake AWS that every test of eks-token runs in.
//!
//! A [`Sandbox`] runs programs with a cleared environment and a temporary home, and points every
//! endpoint at its own [`FakeAws`] on loopback. The fake checks what AWS checks, signatures
//! included, and shares no code with the product.
//!
//! ```no_run
//! use harness::{Role, Sandbox};
//!
//! let sandbox = Sandbox::new("target/debug/eks-token");
//! sandbox.export_keys(&sandbox.aws.user("alice"));
//! let admin = sandbox.aws.add_role(Role::named("admin"));
//!
//! let output = sandbox.run(&format!("get --cluster-name prod --role-arn {admin}"));
//!
//! assert_eq!(sandbox.who(&output, "prod").principal, admin);
//! assert_eq!(sandbox.aws.count("AssumeRole"), 1);
//! ```

mod aws;
pub mod net;
mod sandbox;
pub mod time;
mod token;

pub use aws::*;
pub use sandbox::*;
pub use token::Token;
