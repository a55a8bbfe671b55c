//! The eks-token binary. It chooses the allocator and calls the library.

#![forbid(unsafe_code)]

// musl's allocator returns pages to the kernel so eagerly that it accounts for a quarter of the
// time of a `get` that is served from the cache. dlmalloc avoids that cost.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    eks_token::run()
}
