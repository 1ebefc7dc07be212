//! Every pipeline, with the layouts that they share.

use crate::gpu::Gpu;
use wgpu::{BindGroupLayout, BindingType, PrimitiveTopology, RenderPipeline, ShaderStages, VertexBufferLayout};

pub const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
pub const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
pub const PICKED: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;
pub const SAMPLES: u32 = 4;

pub struct Pipelines {
    pub globals_layout: BindGroupLayout,
    pub maps_layout: BindGroupLayout,
    pub body_layout: BindGroupLayout,
    pub overlay_layout: BindGroupLayout,
    /// `place` and `shade` of shaders/skin.wgsl, unless the driver cannot compile them.
    pub skinning: Option<[wgpu::ComputePipeline; 2]>,
    pub backdrop: RenderPipeline,
    pub wall: RenderPipeline,
    pub plane: RenderPipeline,
    pub solid: RenderPipeline,
    pub glass: RenderPipeline,
    pub solid_shadow: RenderPipeline,
    pub surface: RenderPipeline,
    pub surface_shadow: RenderPipeline,
    pub pick: RenderPipeline,
    pub translucent: RenderPipeline,
    pub ghost: RenderPipeline,
    pub markers: RenderPipeline,
    pub nodes: RenderPipeline,
    pub springs: RenderPipeline,
    pub overlay: RenderPipeline,
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    /// Tests and writes depth.
    Opaque,
    /// Tests depth only.
    Translucent,
    /// Ignores depth.
    Flat,
    Shadow,
    Pick,
}

/// A shader with the bind groups that its pipelines take.
struct Program<'a> {
    gpu: &'a Gpu,
    module: &'a wgpu::ShaderModule,
    groups: &'a [Option<&'a BindGroupLayout>],
}

impl Program<'_> {
    fn pipeline(
        &self,
        entries: [&str; 2],
        pass: Pass,
        topology: PrimitiveTopology,
        buffers: &[Option<VertexBufferLayout>],
    ) -> RenderPipeline {
        let mut groups = self.groups.to_vec();
        if matches!(pass, Pass::Shadow | Pass::Pick) {
            groups[1] = None;
        }
        let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &groups, immediate_size: 0 };
        let blend = (pass != Pass::Opaque || topology == PrimitiveTopology::TriangleStrip)
            .then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let targets = match pass {
            Pass::Pick => vec![Some(PICKED.into()); 2],
            _ => vec![Some(wgpu::ColorTargetState { format: COLOR, blend, write_mask: wgpu::ColorWrites::ALL })],
        };
        let compare = match pass {
            Pass::Flat => wgpu::CompareFunction::Always,
            Pass::Shadow => wgpu::CompareFunction::Less,
            _ => wgpu::CompareFunction::GreaterEqual,
        };
        let module = self.module;
        let [vertex, fragment] = entries.map(Some);
        self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: vertex,
            layout: Some(&self.gpu.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState { module, entry_point: vertex, compilation_options: Default::default(), buffers },
            primitive: wgpu::PrimitiveState { topology, ..Default::default() },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(!matches!(pass, Pass::Translucent | Pass::Flat)),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState {
                count: if matches!(pass, Pass::Shadow | Pass::Pick) { 1 } else { SAMPLES },
                ..Default::default()
            },
            fragment: (pass != Pass::Shadow).then(|| wgpu::FragmentState {
                module,
                entry_point: fragment,
                compilation_options: Default::default(),
                targets: &targets,
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}

fn layout(gpu: &Gpu, bindings: &[(ShaderStages, BindingType)]) -> BindGroupLayout {
    let entry = |(binding, &(visibility, ty))| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        use PrimitiveTopology::{LineList, TriangleList, TriangleStrip};
        use wgpu::{SamplerBindingType as Sampler, TextureSampleType as Sample, TextureViewDimension as View};
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let uniform = (ShaderStages::VERTEX_FRAGMENT, buffer(wgpu::BufferBindingType::Uniform));
        let storage = (ShaderStages::VERTEX, buffer(wgpu::BufferBindingType::Storage { read_only: true }));
        let texture = |sample_type, view_dimension| {
            (ShaderStages::FRAGMENT, BindingType::Texture { sample_type, view_dimension, multisampled: false })
        };
        let sampler = |kind| (ShaderStages::FRAGMENT, BindingType::Sampler(kind));
        let picture = texture(Sample::Float { filterable: true }, View::D2);
        let globals_layout = layout(gpu, &[uniform]);
        let maps_layout = layout(
            gpu,
            &[
                texture(Sample::Depth, View::D2Array),
                sampler(Sampler::Comparison),
                picture,
                sampler(Sampler::Filtering),
            ],
        );
        let body_layout = layout(gpu, &[&[uniform][..], &[storage; 8]].concat());
        let overlay_layout = layout(gpu, &[picture]);

        let with_globals = |source: &str| gpu.shader(&[include_str!("../../shaders/globals.wgsl"), source].concat());
        let groups = [Some(&globals_layout), Some(&maps_layout), Some(&body_layout)];
        let body = Program { gpu, module: &with_globals(include_str!("../../shaders/body.wgsl")), groups: &groups };
        let instances =
            Program { gpu, module: &with_globals(include_str!("../../shaders/instances.wgsl")), groups: &groups[..2] };
        let overlay = Program {
            gpu,
            module: &gpu.shader(include_str!("../../shaders/overlay.wgsl")),
            groups: &[Some(&overlay_layout)],
        };
        let skinning = gpu.attempt(|| {
            let skin = gpu.shader(include_str!("../../shaders/skin.wgsl"));
            Ok(["place", "shade"].map(|entry| gpu.compute_pipeline(&skin, entry)))
        });

        let stream =
            |array_stride, step_mode, attributes| Some(VertexBufferLayout { array_stride, step_mode, attributes });
        let instance =
            wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4];
        let (corner, mark) = (
            wgpu::vertex_attr_array![5 => Float32x3, 6 => Float32x3],
            wgpu::vertex_attr_array![0 => Uint32, 1 => Unorm8x4],
        );
        let solids = [
            stream(80, wgpu::VertexStepMode::Instance, &instance[..]),
            stream(24, wgpu::VertexStepMode::Vertex, &corner[..]),
        ];
        let markers = [stream(8, wgpu::VertexStepMode::Instance, &mark[..])];
        Self {
            skinning: skinning.ok(),
            backdrop: instances.pipeline(["backdrop_vertex", "backdrop_fragment"], Pass::Flat, TriangleStrip, &[]),
            wall: instances.pipeline(["plane_vertex", "plane_fragment"], Pass::Flat, TriangleStrip, &solids[..1]),
            plane: instances.pipeline(
                ["plane_vertex", "plane_fragment"],
                Pass::Translucent,
                TriangleStrip,
                &solids[..1],
            ),
            solid: instances.pipeline(["solid_vertex", "solid_fragment"], Pass::Opaque, TriangleList, &solids),
            glass: instances.pipeline(["solid_vertex", "glass_fragment"], Pass::Translucent, TriangleList, &solids),
            solid_shadow: instances.pipeline(["solid_shadow", ""], Pass::Shadow, TriangleList, &solids),
            surface: body.pipeline(["surface_vertex", "surface_fragment"], Pass::Opaque, TriangleList, &[]),
            surface_shadow: body.pipeline(["surface_shadow", ""], Pass::Shadow, TriangleList, &[]),
            pick: body.pipeline(["surface_vertex", "pick_fragment"], Pass::Pick, TriangleList, &[]),
            translucent: body.pipeline(
                ["surface_vertex", "translucent_fragment"],
                Pass::Translucent,
                TriangleList,
                &[],
            ),
            ghost: body.pipeline(["ghost_vertex", "ghost_fragment"], Pass::Translucent, TriangleList, &[]),
            markers: body.pipeline(["mark_vertex", "dot_fragment"], Pass::Opaque, TriangleStrip, &markers),
            nodes: body.pipeline(["node_vertex", "dot_fragment"], Pass::Opaque, TriangleStrip, &[]),
            springs: body.pipeline(["spring_vertex", "spring_fragment"], Pass::Opaque, LineList, &[]),
            overlay: overlay.pipeline(["overlay_vertex", "overlay_fragment"], Pass::Flat, TriangleStrip, &[]),
            globals_layout,
            maps_layout,
            body_layout,
            overlay_layout,
        }
    }
}
