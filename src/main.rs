fn main() -> std::process::ExitCode {
    // SAFETY: no thread has been started yet.
    #[cfg(all(target_os = "linux", feature = "gpu"))]
    unsafe {
        pliant::gpu::name_runtime_folder();
    }
    pliant::cli::main()
}
