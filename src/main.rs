fn main() -> std::process::ExitCode {
    eks_token::run()
}
