//! What a pane shows besides its deformable bodies: the wall behind a 2D scene, colliders and rigid bodies, all as instances.

use super::colors::TWIN_COLOR;
use super::primitives::Primitives;
use super::{Camera, Look, Pane};
use crate::contact::{Placed, Solid};
use crate::frame::{Color, RigidBodyFrame, RigidForm};
use crate::gpu::Gpu;
use glam::{DMat3, DQuat, DVec2, DVec3, Vec4};
use std::ops::Range;
use wgpu::Buffer;

const COLLIDER_COLOR: [u8; 4] = [176, 186, 202, 110];
const RIGID_COLOR: [u8; 4] = [255; 4];

/// Mirrors `Instance` in shaders/instances.wgsl.
type Instance = [Vec4; 5];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Opaque,
    /// What is behind it shows through: a twin, or a probe over its tractions.
    Glass,
    /// Arrows and trails, which cast no shadow.
    Annotation,
}

/// Where a unit solid goes.
#[derive(Clone, Copy)]
pub struct Transform {
    pub origin: DVec3,
    pub turn: DQuat,
    pub size: DVec3,
}

/// Instances of one mesh that are drawn in one call.
struct Batch<T> {
    kind: Kind,
    primitive: Buffer,
    slots: T,
}

/// Instances as they are collected.
pub struct InstanceList<'a> {
    pub camera: &'a Camera,
    pub primitives: &'a mut Primitives,
    gpu: &'a Gpu,
    planes: Vec<Instance>,
    batches: Vec<Batch<Vec<Instance>>>,
    is_complete: bool,
}

/// The instances of one pane.
pub struct Instances {
    buffer: Buffer,
    wall: Range<u32>,
    planes: Range<u32>,
    batches: Vec<Batch<Range<u32>>>,
    /// False if the GPU has no room for one of its meshes.
    pub is_complete: bool,
}

impl InstanceList<'_> {
    fn instance(&self, Transform { origin, turn, size }: Transform, color: [u8; 4]) -> Instance {
        let axes = DMat3::from_quat(turn) * DMat3::from_diagonal(size / self.camera.radius);
        let [x, y, z, origin] =
            [axes.x_axis, axes.y_axis, axes.z_axis, self.camera.in_scene(origin)].map(|v| v.as_vec3().extend(0.0));
        [x, y, z, origin, Vec4::from(color.map(f32::from)) / 255.0]
    }

    pub fn solid(&mut self, kind: Kind, primitive: Buffer, place: Transform, color: [u8; 4]) -> &mut Instance {
        let instance = self.instance(place, color);
        let index =
            self.batches.iter().position(|batch| batch.kind == kind && batch.primitive == primitive).unwrap_or_else(
                || {
                    self.batches.push(Batch { kind, primitive, slots: Vec::new() });
                    self.batches.len() - 1
                },
            );
        self.batches[index].slots.push_mut(instance)
    }

    /// The part of a plane that is nearest the camera's target, with a grid that stays put in the world.
    fn plane(&mut self, point: DVec3, turn: DQuat, color: [u8; 4]) {
        let reach = (4.0 * self.camera.radius).max(if self.camera.flat { 2.0 } else { 0.6 } * self.camera.distance);
        let spacing = super::round_step(self.camera.radius / 7.5, &[1.0, 2.0, 5.0]);
        let middle = (turn.inverse() * (self.camera.target - point)).with_y(0.0);
        let mut instance =
            self.instance(Transform { origin: point + turn * middle, turn, size: DVec3::splat(reach) }, color);
        let phase = (DVec2::new(middle.x, middle.z) / spacing).fract().as_vec2();
        instance[0].w = phase.x;
        instance[2].w = phase.y;
        instance[3].w = (reach / spacing) as f32;
        self.planes.push(instance);
    }

    fn collider(&mut self, placed: &Placed, kind: Kind) {
        let center = placed.center;
        let turn = placed.world_from_own;
        let sphere = self.primitives.sphere.clone();
        let parts = match placed.solid {
            Solid::Plane => return self.plane(center, turn, [206, 212, 222, 150]),
            Solid::Sphere { radius } => vec![(sphere, 0.0, DVec3::splat(radius))],
            Solid::Box { half_size } => vec![(self.primitives.cube.clone(), 0.0, half_size)],
            Solid::Capsule { radius, half_length } => vec![
                (self.primitives.cylinder.clone(), -half_length, DVec3::new(radius, 2.0 * half_length, radius)),
                (sphere.clone(), -half_length, DVec3::splat(radius)),
                (sphere, half_length, DVec3::splat(radius)),
            ],
            Solid::Mesh(ref mesh) => {
                let (surface, scale) = (&mesh.surface, mesh.scale);
                let size = mesh.bounds().diagonal() / scale;
                let primitive =
                    self.primitives.mesh(self.gpu, surface, &surface.points, surface.corners.as_chunks().0, size);
                let Some(primitive) = primitive else { return self.is_complete = false };
                vec![(primitive, 0.0, DVec3::splat(size * scale))]
            }
        };
        for (primitive, height, size) in parts {
            self.solid(
                kind,
                primitive,
                Transform { origin: center + turn * DVec3::Y * height, turn, size },
                COLLIDER_COLOR,
            );
        }
    }

    /// A cube gets pips and a ball a band, so that one sees them turn.
    fn rigid(&mut self, body: &RigidBodyFrame, color: [u8; 4]) {
        let skin = &body.skin;
        let scale = body.skin.bounds.diagonal();
        let (primitive, size, marking) = match skin.form {
            RigidForm::Box { half_size } => {
                (self.primitives.cube.clone(), half_size, f32::from(half_size == DVec3::splat(half_size.x)))
            }
            RigidForm::Sphere { radius } => (self.primitives.sphere.clone(), DVec3::splat(radius), 2.0),
            RigidForm::Mesh => {
                let primitive = self.primitives.mesh(self.gpu, skin, &skin.points, &skin.triangles, scale);
                let Some(primitive) = primitive else { return self.is_complete = false };
                (primitive, DVec3::splat(scale), 0.0)
            }
        };
        // A twin is a hair smaller, so that the body shows while the two are in one place.
        let (kind, size, color) =
            if body.twin_of.is_some() { (Kind::Glass, 0.995 * size, TWIN_COLOR) } else { (Kind::Opaque, size, color) };
        let place = Transform { origin: body.world_from_own().translation, turn: body.orientation, size };
        self.solid(kind, primitive, place, color)[0].w = marking;
    }

    /// A grid behind a 2D scene. In 3D, shadows fall only on what a body can rest on, so none suggests a floor.
    fn wall(&mut self, pane: &Pane) {
        if self.camera.flat {
            let turn = DQuat::from_rotation_arc(DVec3::Y, DVec3::Z);
            self.plane(DVec3::Z * (pane.reach.low.z - 0.035 * self.camera.radius), turn, [0; 4]);
        }
    }
}

impl Instances {
    /// `annotate` adds what is drawn over the bodies.
    pub fn new(
        gpu: &Gpu,
        primitives: &mut Primitives,
        pane: &Pane,
        look: &Look,
        annotate: impl FnOnce(&mut InstanceList),
    ) -> Self {
        let mut all = InstanceList {
            camera: &look.camera,
            primitives,
            gpu,
            planes: Vec::new(),
            batches: Vec::new(),
            is_complete: true,
        };
        all.wall(pane);
        let wall = 0..all.planes.len() as u32;
        let kind = if pane.tractions.is_empty() { Kind::Opaque } else { Kind::Glass };
        pane.frame.colliders.iter().for_each(|collider| all.collider(&collider.placed, kind));
        for (body, index) in pane.frame.rigid.bodies.iter().zip(pane.frame.bodies.len()..) {
            let own =
                pane.colors.get(index).copied().flatten().map(|Color([red, green, blue])| [red, green, blue, 255]);
            all.rigid(body, own.unwrap_or(RIGID_COLOR));
        }
        annotate(&mut all);
        let planes = wall.end..all.planes.len() as u32;
        let mut instances = all.planes;
        let append = |Batch { kind, primitive, slots: more }: Batch<Vec<Instance>>| {
            instances.extend(&more);
            Batch { kind, primitive, slots: (instances.len() - more.len()) as u32..instances.len() as u32 }
        };
        let batches = all.batches.into_iter().map(append).collect();
        Self {
            buffer: gpu.buffer(&instances, wgpu::BufferUsages::VERTEX),
            wall,
            planes,
            batches,
            is_complete: all.is_complete,
        }
    }

    fn bind(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        pass.set_pipeline(pipeline);
        pass.set_vertex_buffer(0, self.buffer.slice(..));
    }

    pub fn draw_wall(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        self.bind(pass, pipeline);
        pass.draw(0..4, self.wall.clone());
    }

    pub fn draw_planes(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        self.bind(pass, pipeline);
        pass.draw(0..4, self.planes.clone());
    }

    pub fn draw_solids(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline, kinds: &[Kind]) {
        self.bind(pass, pipeline);
        for Batch { primitive, slots, .. } in self.batches.iter().filter(|batch| kinds.contains(&batch.kind)) {
            pass.set_vertex_buffer(1, primitive.slice(..));
            pass.draw(0..(primitive.size() / 24) as u32, slots.clone());
        }
    }
}
