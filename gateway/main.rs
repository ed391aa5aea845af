//! The `sasha` program: the gateway and the operator's commands.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    sasha_gateway::main()
}
