//! Takes over what releases without records wrote, by working out the record that they would have
//! kept. Once an entry has its record, nothing here applies to it.

pub mod entries;
pub mod runs;
pub mod sections;
pub mod sign_ins;
pub mod sources;
