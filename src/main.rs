// musl's allocator gives pages back to the kernel so eagerly that it takes a quarter of a cache hit.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

#[cfg(all(target_env = "musl", target_arch = "x86_64"))]
#[allow(unsafe_code, reason = "no Rust code can run before the program's data is relocated")]
mod entry {
    std::arch::global_asm!(include_str!("entry.s"), options(raw));
}

fn main() -> std::process::ExitCode {
    eks_token::run()
}
