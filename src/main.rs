fn main() -> std::process::ExitCode {
    // SAFETY: no thread has been started yet.
    #[cfg(target_os = "linux")]
    unsafe {
        pliant::gpu::name_runtime_folder();
    }
    pliant::cli::main()
}
