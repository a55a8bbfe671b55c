//! The sandbox and the fake AWS that every test runs in.
