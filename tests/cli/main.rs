//! Drives the binary from outside, in a sandbox, against the fake AWS of `tests/harness`.

mod support;
