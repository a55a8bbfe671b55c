//! What the topics share.

use harness::Sandbox;

pub fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_eks-token"))
}
