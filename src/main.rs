#![forbid(unsafe_code)]

// musl's allocator gives pages back to the kernel so eagerly that it takes a quarter of a cache hit.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    eks_token::run()
}
