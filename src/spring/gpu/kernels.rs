//! One model's pipelines and fixed buffers on a device.

use crate::contact::{ANCHOR_SHARE, FACING, ROUNDING};
use crate::error::DeviceError;
use crate::gpu::Gpu;
use crate::spring::compression::{CRUSHED_AREA, ONSET};
use crate::spring::grid::Grid;
use crate::spring::model::{MAX_CONTACT_INVERSE_MASS, Model};
use crate::spring::step::MAX_COLLIDERS;
use crate::sync::lock;
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::BufferUsages as Usage;

pub const STORAGE: Usage = Usage::STORAGE.union(Usage::COPY_SRC).union(Usage::COPY_DST);
/// The threads in a workgroup of the kernels that measure and paint.
pub const GROUP: usize = 256;
/// The threads in a workgroup of the step kernel, and the rows that each takes.
const WIDTH: usize = 32;
const ROWS: usize = 4;
/// A thread marches through as many planes as still leaves this many workgroups.
const WORKGROUPS: usize = 2500;
/// The most planes in one march.
const MAX_MARCH: usize = 6;
/// Storage buffers that the step kernel binds.
const STEP_BUFFERS: u32 = 13;
/// The words of `sides` for each skin point: its anchor and its force.
const SKIN_WORDS: u64 = 7;

/// How the step kernel's workgroups cover the grid. Results do not depend on it.
#[derive(Clone, Copy)]
pub struct Tiling {
    march: usize,
    /// Workgroups along c, b and a.
    pub tiles: [u32; 3],
}

impl Tiling {
    fn of(grid: &Grid) -> Self {
        let [a, b, c] = grid.counts;
        let across = [(c - 1).div_ceil(WIDTH - 1), b.div_ceil(ROWS)];
        // A longer march repeats fewer springs, and a shorter one gives a large GPU enough workgroups to share out.
        let march = (a * across[0] * across[1] / WORKGROUPS).clamp(1, MAX_MARCH).max(a.div_ceil(65535));
        Self { march, tiles: [across[0], across[1], a.div_ceil(march)].map(|count| count as u32) }
    }

    pub fn threads(&self) -> usize {
        self.tiles.iter().product::<u32>() as usize * WIDTH
    }
}

pub struct Kernel {
    /// One for each entry point. They run in this order.
    pub pipelines: Vec<wgpu::ComputePipeline>,
    layout: wgpu::BindGroupLayout,
}

/// A state on the device.
pub struct Buffers {
    pub heads: wgpu::Buffer,
    pub tails: wgpu::Buffer,
    pub sides: wgpu::Buffer,
}

/// The two variants of a step kernel, each compiled when it is first needed.
#[derive(Default)]
struct StepKernels {
    without_meshes: OnceLock<Kernel>,
    with_meshes: OnceLock<Kernel>,
}

pub struct Kernels {
    pub gpu: Gpu,
    pub model: Arc<Model>,
    pub tiling: Tiling,
    plain_step: StepKernels,
    fine_step: StepKernels,
    common: String,
    pub measure: Kernel,
    pub paint: Kernel,
    /// The slot of each node.
    pub slots: wgpu::Buffer,
    kinds: wgpu::Buffer,
    weights: wgpu::Buffer,
    pub states: Pool<Buffers>,
    pub paints: Pool<wgpu::Buffer>,
}

impl Kernels {
    pub fn new(gpu: Gpu, model: Arc<Model>) -> Result<Self, DeviceError> {
        let grid = model.grid();
        let tiling = Tiling::of(model.grid());
        check_limits(&gpu, grid)?;
        let [a, b, c] = grid.counts;
        let spacing = grid.spacing.as_vec3();
        let Tiling { march, tiles } = tiling;
        let inner = &model.kinds[grid.plane()..grid.slot_count() - grid.plane()];
        let alike = inner.chunks(grid.plane()).all(|plane| *plane == inner[..grid.plane()]);
        let (skin_points, anchors) = (model.skin_mobilities.len(), padded_slots(grid));
        let constants = format!(
            "const COUNTS = vec3u({a}, {b}, {c}); const SPACING = vec3f({:?}, {:?}, {:?});
             const WIDTH = {WIDTH}u; const MARCH = {march}u; const TILES = vec2u({}, {});
             const THREADS = {}u; const MAX_COLLIDERS = {MAX_COLLIDERS}u; const ALIKE = {alike};
             const MAX_CONTACT_INVERSE_MASS = {MAX_CONTACT_INVERSE_MASS:?};
             const FACING = {FACING:?}; const ROUNDING = {ROUNDING:?}; const ANCHOR_SHARE = {ANCHOR_SHARE:?};
             const SKIN_POINTS = {skin_points}u; const ANCHORS = {anchors}u;
             const ONSET = {ONSET:?}; const CRUSHED_AREA = {CRUSHED_AREA:?}; const CELL_STIFFNESS = {:?};\n",
            spacing.x,
            spacing.y,
            spacing.z,
            tiles[0],
            tiles[1],
            tiling.threads(),
            model.cell_stiffness
        );
        let common = constants
            + include_str!("../../../shaders/spring_common.wgsl")
            + include_str!("../../../shaders/spring_cell.wgsl");
        let probe = include_str!("../../../shaders/spring_probe.wgsl");
        let measure = [&common, probe, include_str!("../../../shaders/spring_measure.wgsl")].concat();
        let paint = [&common, probe, include_str!("../../../shaders/spring_paint.wgsl")].concat();
        let kernels = Self {
            plain_step: StepKernels::default(),
            fine_step: StepKernels::default(),
            common,
            measure: Kernel::new(&gpu, &measure, &[None], 11, &[10]),
            paint: Kernel::new(&gpu, &paint, &[None], 8, &[6, 7]),
            slots: gpu.buffer(&model.lattice.slots, STORAGE),
            kinds: gpu.buffer(&kinds_and_skin(&model), STORAGE),
            weights: gpu.buffer(&model.weights, STORAGE),
            states: Pool(Mutex::default()),
            paints: Pool(Mutex::default()),
            gpu,
            model,
            tiling,
        };
        kernels.gpu.check().map(|()| kernels)
    }

    pub fn step(&self, fine: bool, has_meshes: bool) -> &Kernel {
        let variants = if fine { &self.fine_step } else { &self.plain_step };
        let kernel = if has_meshes { &variants.with_meshes } else { &variants.without_meshes };
        kernel.get_or_init(|| {
            let step = concat!(
                include_str!("../../../shaders/spring_contact.wgsl"),
                include_str!("../../../shaders/spring_mesh.wgsl"),
                include_str!("../../../shaders/spring_forces.wgsl"),
                include_str!("../../../shaders/spring_step.wgsl"),
                include_str!("../../../shaders/spring_skin.wgsl"),
            );
            let source = format!("{}const FINE = {fine}; const HAS_MESHES = {has_meshes};\n{step}", self.common);
            let entries = &[Some("press"), Some("main")][usize::from(!self.model.has_skin_points())..];
            Kernel::new(&self.gpu, &source, entries, STEP_BUFFERS + 1, &[5, 6, 7, 12])
        })
    }

    /// A state of zeros.
    pub fn blank_state(&self) -> Buffers {
        let slots = padded_slots(self.model.grid());
        let words = [4 * slots, 2 * slots, slots + SKIN_WORDS * self.model.skin_mobilities.len() as u64];
        let [heads, tails, sides] = words.map(|words| self.gpu.blank(4 * words, STORAGE));
        Buffers { heads, tails, sides }
    }

    /// Binds a state and the model to the slots 0 to 3, `uniform` to 4, and `others` to the rest.
    pub fn bind(
        &self,
        kernel: &Kernel,
        state: &Buffers,
        uniform: wgpu::BindingResource,
        others: &[&wgpu::Buffer],
    ) -> wgpu::BindGroup {
        let first = [&state.heads, &state.tails, &self.kinds, &self.weights].map(wgpu::Buffer::as_entire_binding);
        let others = others.iter().map(|buffer| buffer.as_entire_binding());
        self.gpu.bind(&kernel.layout, &first.into_iter().chain([uniform]).chain(others).collect::<Vec<_>>())
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.gpu.device.create_command_encoder(&Default::default())
    }
}

impl Kernel {
    /// Slot 4 is a uniform with a dynamic offset, and the others are storage.
    fn new(gpu: &Gpu, source: &str, entry_points: &[Option<&str>], slots: u32, written: &[u32]) -> Self {
        let entry = |binding: u32| {
            let storage = wgpu::BufferBindingType::Storage { read_only: !written.contains(&binding) };
            let ty = if binding == 4 { wgpu::BufferBindingType::Uniform } else { storage };
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: binding == 4, min_binding_size: None };
            wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
        };
        let entries: Vec<_> = (0..slots).map(entry).collect();
        let layout =
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let groups = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
        let (groups, module) = (gpu.device.create_pipeline_layout(&groups), gpu.shader(source));
        let pipeline = |&entry_point| {
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&groups),
                module: &module,
                entry_point,
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        };
        Self { pipelines: entry_points.iter().map(pipeline).collect(), layout }
    }

    pub fn dispatch(&self, encoder: &mut wgpu::CommandEncoder, bindings: &wgpu::BindGroup, [x, y]: [usize; 2]) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipelines[0]);
        pass.set_bind_group(0, bindings, &[0]);
        pass.dispatch_workgroups(x as u32, y as u32, 1);
    }
}

impl Buffers {
    pub fn copy_to(&self, other: &Self, encoder: &mut wgpu::CommandEncoder) {
        for (from, to) in [(&self.heads, &other.heads), (&self.tails, &other.tails), (&self.sides, &other.sides)] {
            encoder.copy_buffer_to_buffer(from, 0, to, 0, None);
        }
    }
}

/// The last few buffers that were handed out, each of which is used again once nothing else holds it.
pub struct Pool<T>(Mutex<Vec<Arc<T>>>);

impl<T> Pool<T> {
    pub fn take(&self, gpu: &Gpu, create: impl FnOnce() -> T) -> Result<Arc<T>, DeviceError> {
        const KEPT: usize = 6;
        let mut recent = lock(&self.0);
        let taken = match recent.iter().position(|buffer| Arc::strong_count(buffer) == 1) {
            Some(index) => recent.remove(index),
            None => Arc::new(gpu.attempt(|| Ok(create()))?),
        };
        recent.insert(0, taken.clone());
        recent.truncate(KEPT);
        Ok(taken)
    }
}

const SMALLER: &str = "lower `cells` or `resolution`, or use the CPU back end";

/// The cells at the far end of the grid read past it, with no weight.
pub fn padded_slots(grid: &Grid) -> u64 {
    (grid.slot_count() + grid.offset(7)) as u64
}

/// Laid out as `shaders/spring_skin.wgsl` says. One buffer has both, since a kernel can bind only so many.
fn kinds_and_skin(model: &Model) -> Vec<u32> {
    let mut words = model.kinds.clone();
    if model.has_skin_points() {
        let points = &model.lattice.skin_points;
        words.extend((0..=model.kinds.len() as u32).map(|slot| points.partition_point(|it| it.cell < slot) as u32));
        for (&point, mobility) in points.iter().zip(&model.skin_mobilities) {
            words.extend(bytemuck::cast::<_, [u32; 4]>(point).into_iter().chain([mobility.to_bits()]));
        }
    }
    words
}

fn check_limits(gpu: &Gpu, grid: &Grid) -> Result<(), DeviceError> {
    let limits = gpu.device.limits();
    let name = &gpu.info.name;
    if limits.max_storage_buffers_per_shader_stage < STEP_BUFFERS {
        return Err(format!(
            "{name} cannot bind the {STEP_BUFFERS} storage buffers that a lattice needs; use the CPU back end"
        )
        .into());
    }
    let most = gpu.longest_binding() / 16;
    if padded_slots(grid) > most {
        let slots = padded_slots(grid);
        return Err(
            format!("the lattice is too large for {name}: it needs {slots} grid points, of {most}; {SMALLER}").into()
        );
    }
    Ok(())
}
