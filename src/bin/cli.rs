//! The `schedarium` command.

/// It takes a quarter off reading a workflow, which makes many small lists.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    schedarium::cli_main()
}
