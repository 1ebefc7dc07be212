//! A wgpu device, and shorthands for its buffers and pipelines.

use crate::error::DeviceError;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};

pub use wgpu::Buffer;

/// What to tell a user who has no adapter.
pub const NO_DRIVER: &str = "no graphics driver was found. Install your graphics card's Vulkan driver or, with no \
                             card, Mesa's software one (Debian, Ubuntu: `apt install mesa-vulkan-drivers libvulkan1`).";

/// A thread that takes longer to stop is in work that does not use the device, such as meshing.
const LONGEST_PARTING: Duration = Duration::from_secs(1);

/// Names the usual runtime folder if the environment has none, as over ssh or in a container. Mesa's Vulkan layer looks
/// for a Wayland display there, and libwayland prints an error without one.
///
/// # Safety
///
/// No other thread may be running, since it changes the environment.
#[cfg(target_os = "linux")]
pub unsafe fn name_runtime_folder() {
    use std::os::unix::fs::MetadataExt;
    if !std::env::var_os("XDG_RUNTIME_DIR").is_some_and(|folder| std::path::Path::new(&folder).is_absolute())
        && let Ok(process) = std::fs::metadata("/proc/self")
    {
        // SAFETY: the caller has no other thread.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", format!("/run/user/{}", process.uid())) };
    }
}

/// A device with its queue. Clones share them.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: wgpu::AdapterInfo,
    /// Why it has failed, once it has.
    pub fault: Arc<OnceLock<String>>,
    holders: Arc<()>,
}

/// Waits, when it is dropped, for other threads to let go of the device.
///
/// NVIDIA's driver crashes if the process ends while a thread is still using the device or destroying it.
pub struct LastHolder(pub Gpu);

impl Drop for LastHolder {
    fn drop(&mut self) {
        let start = Instant::now();
        while Arc::strong_count(&self.0.holders) > 1 {
            if start.elapsed() > LONGEST_PARTING {
                return std::mem::forget(self.0.clone());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        self.device == other.device
    }
}

impl Gpu {
    /// Opens the best adapter, with no window.
    pub fn headless() -> Result<Self, DeviceError> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(|_| NO_DRIVER)?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Self::descriptor(&adapter)))
            .map_err(|error| format!("the graphics driver would not start: {error}"))?;
        Self::adopt(&adapter, device, queue)
    }

    /// Asks for all that the adapter allows: wgpu's defaults rule out large bodies, and compute under OpenGL.
    pub fn descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        wgpu::DeviceDescriptor { label: Some("pliant"), required_limits: adapter.limits(), ..Default::default() }
    }

    /// Takes over a device that was opened with [`Gpu::descriptor`], so that its errors are kept instead of panicking.
    pub fn adopt(adapter: &wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Result<Self, DeviceError> {
        let needed = wgpu::DownlevelFlags::COMPUTE_SHADERS | wgpu::DownlevelFlags::VERTEX_STORAGE;
        if !adapter.get_downlevel_capabilities().flags.contains(needed) {
            return Err(format!("{} has no compute shaders, and {NO_DRIVER}", adapter.get_info().name).into());
        }
        let fault = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (fault.clone(), fault.clone());
        device.set_device_lost_callback(move |_, cause| drop(on_loss.set(format!("the GPU was lost ({cause})"))));
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(format!("the GPU failed: {error}")))));
        Ok(Self { device, queue, info: adapter.get_info(), fault, holders: Arc::default() })
    }

    /// The adapter's name.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// Whether the "GPU" is a program on the CPU.
    pub fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    /// An error once the device is lost or has failed. Nothing that it computed since can be trusted.
    pub fn check(&self) -> Result<(), DeviceError> {
        self.fault.get().cloned().map_or(Ok(()), |cause| Err(cause.into()))
    }

    /// Does `job`, and returns the first error that it causes on this thread: a shader that does not compile, a limit
    /// that is passed, or too little memory. Unlike errors outside it, those leave the device usable.
    pub fn attempt<T>(&self, job: impl FnOnce() -> Result<T, DeviceError>) -> Result<T, DeviceError> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let outcome = job();
        // Scopes close from the innermost. What fails for want of memory or a shader makes all that uses it invalid.
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        let Some(error) = errors.first() else { return outcome };
        let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        Err(format!("{} failed ({})", self.info.name, cause.lines().next().unwrap_or_default()).into())
    }

    /// The most bytes that a shader can take as one storage buffer.
    pub(crate) fn longest_binding(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
    }

    /// A buffer that holds `items`, which are whole 32-bit words, or one zeroed item if there are none, since a binding
    /// cannot be empty. It is filled through the queue, because mapping it would panic on a lost device.
    pub fn buffer<T: bytemuck::Pod>(&self, items: &[T], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let buffer = self.blank(size_of_val(items).max(size_of::<T>()) as u64, usage | wgpu::BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(items));
        buffer
    }

    /// A buffer of zeros.
    pub(crate) fn blank(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    /// Binds `resources` to the slots 0, 1, 2 and so on.
    pub(crate) fn bind(&self, layout: &wgpu::BindGroupLayout, resources: &[wgpu::BindingResource]) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip(resources.iter().cloned()).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    pub(crate) fn shader(&self, source: &str) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(source.into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    /// A pipeline whose layout follows from its shader.
    pub(crate) fn compute_pipeline(&self, module: &wgpu::ShaderModule, entry: &str) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: None,
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        })
    }

    /// Submits `encoder`, and returns what is then in `buffer`.
    pub(crate) fn fetch<T: bytemuck::Pod>(
        &self,
        mut encoder: wgpu::CommandEncoder,
        buffer: &wgpu::Buffer,
    ) -> Result<Vec<T>, DeviceError> {
        self.check()?;
        let staging = self.blank(buffer.size(), wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, None);
        self.queue.submit([encoder.finish()]);
        self.read(&staging)
    }

    /// Waits for the work submitted so far, and returns what is in a `MAP_READ` buffer.
    pub fn read<T: bytemuck::Pod>(&self, staging: &wgpu::Buffer) -> Result<Vec<T>, DeviceError> {
        let failed = |error: &dyn std::fmt::Display| format!("the GPU did not answer: {error}");
        let (sender, receiver) = mpsc::channel();
        staging.map_async(wgpu::MapMode::Read, .., move |mapped| drop(sender.send(mapped)));
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| failed(&error))?;
        self.check()?;
        receiver.recv().map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
        let items = bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..).map_err(|error| failed(&error))?);
        staging.unmap();
        Ok(items)
    }
}
