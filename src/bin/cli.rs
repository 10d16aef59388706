//! The `schedarium` command.

fn main() -> std::process::ExitCode {
    schedarium::cli_main()
}
