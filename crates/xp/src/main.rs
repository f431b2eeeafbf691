//! The program `xp`.

/// The system's allocator gives large blocks back at once, and faulting them in again costs a tenth of a sweep.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    perifuse_xp::main()
}
