//! A cache as large as that of a controller with thousands of clusters.

use harness::time::HOUR;
use harness::{Sandbox, set_mode};
use sha2::{Digest, Sha256};

/// Adds sound entries that have not expired, which a sweep must read and keep.
pub fn fill_cache(sandbox: &Sandbox, count: usize) {
    let now = sandbox.local_now();
    let (written, expires, token) = (now * 1_000_000, now + 2 * HOUR, "x".repeat(1_500));
    let rest = format!(
        r#"{{"written_micros":{written},"expires":{expires},"sealed":false,"label":"filler"}}
{{"value":"{token}","expires":{expires}}}"#
    );
    for number in 0..count {
        let name = format!("token-{number:080x}");
        let entry = format!("eks-token-cache 1 {}\n{rest}", checksum(&name, &rest));
        set_mode(sandbox.write(sandbox.cache_dir().join(name), entry), 0o600);
    }
}

/// As in src/auth/cache/entry_format.rs.
fn checksum(name: &str, rest: &str) -> String {
    let mut digest = Sha256::new();
    for part in ["checksum", name, rest] {
        digest.update((part.len() as u64).to_be_bytes());
        digest.update(part);
    }
    hex::encode(&digest.finalize()[..20])
}
