//! The `sasha-worker` program: claims research runs and does each in a sandbox.

fn main() -> std::process::ExitCode {
    sasha_worker::main()
}
