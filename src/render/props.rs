//! What a pane shows besides its deformable bodies: the ground, colliders and rigid bodies, all as instances.

use super::forms::Forms;
use super::{Camera, Look, Pane, annotations};
use crate::contact::{Placed, Sampled, Solid};
use crate::frame::{BodyFrame, HoldId, RigidBodyFrame, RigidForm};
use crate::gpu::Gpu;
use glam::{DMat3, DQuat, DVec2, DVec3, Vec4};
use std::ops::Range;
use wgpu::Buffer;

const COLLIDER_COLOR: [u8; 4] = [176, 186, 202, 110];
const RIGID_COLOR: [u8; 4] = [255; 4];
pub const TWIN_COLOR: [u8; 4] = [255, 196, 0, 165];

/// Mirrors `Prop` in shaders/props.wgsl.
type Prop = [Vec4; 5];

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
pub struct Place {
    pub origin: DVec3,
    pub turn: DQuat,
    pub size: DVec3,
}

/// Props as they are collected.
pub struct Collection<'a> {
    pub camera: &'a Camera,
    pub forms: &'a mut Forms,
    gpu: &'a Gpu,
    planes: Vec<Prop>,
    batches: Vec<(Kind, Buffer, Vec<Prop>)>,
    is_whole: bool,
}

/// The props of one pane.
pub struct Props {
    buffer: Buffer,
    ground: Range<u32>,
    planes: Range<u32>,
    batches: Vec<(Kind, Buffer, Range<u32>)>,
    /// False if the GPU has no room for one of its meshes.
    pub is_whole: bool,
}

impl Collection<'_> {
    fn prop(&self, Place { origin, turn, size }: Place, color: [u8; 4]) -> Prop {
        let axes = DMat3::from_quat(turn) * DMat3::from_diagonal(size / self.camera.radius);
        let [x, y, z, origin] =
            [axes.x_axis, axes.y_axis, axes.z_axis, self.camera.staged(origin)].map(|v| v.as_vec3().extend(0.0));
        [x, y, z, origin, Vec4::from(color.map(f32::from)) / 255.0]
    }

    pub fn solid(&mut self, kind: Kind, form: Buffer, place: Place, color: [u8; 4]) -> &mut Prop {
        let prop = self.prop(place, color);
        let index = self.batches.iter().position(|batch| batch.0 == kind && batch.1 == form).unwrap_or_else(|| {
            self.batches.push((kind, form, Vec::new()));
            self.batches.len() - 1
        });
        self.batches[index].2.push_mut(prop)
    }

    /// The part of a plane that is nearest the camera's target, with a grid that stays put in the world.
    fn plane(&mut self, point: DVec3, turn: DQuat, color: [u8; 4], has_grid: bool) {
        let reach = (4.0 * self.camera.radius).max(if self.camera.flat { 2.0 } else { 0.6 } * self.camera.distance);
        let spacing = super::round_step(self.camera.radius / 7.5, &[1.0, 2.0, 5.0]);
        let middle = (turn.inverse() * (self.camera.target - point)).with_y(0.0);
        let mut prop = self.prop(Place { origin: point + turn * middle, turn, size: DVec3::splat(reach) }, color);
        let phase = (DVec2::new(middle.x, middle.z) / spacing).fract().as_vec2();
        (prop[0].w, prop[2].w, prop[3].w) = (phase.x, phase.y, (reach / spacing) as f32);
        prop[1].w = has_grid.into();
        self.planes.push(prop);
    }

    fn collider(&mut self, placed: &Placed, kind: Kind) {
        let (center, turn, sphere) = (placed.center, placed.world_from_own, self.forms.sphere.clone());
        let parts = match placed.solid {
            Solid::Plane => return self.plane(center, turn, [206, 212, 222, 150], true),
            Solid::Sphere { radius } => vec![(sphere, 0.0, DVec3::splat(radius))],
            Solid::Box { half_size } => vec![(self.forms.cube.clone(), 0.0, half_size)],
            Solid::Capsule { radius, half_length } => vec![
                (self.forms.cylinder.clone(), -half_length, DVec3::new(radius, 2.0 * half_length, radius)),
                (sphere.clone(), -half_length, DVec3::splat(radius)),
                (sphere, half_length, DVec3::splat(radius)),
            ],
            Solid::Mesh(Sampled { ref surface, ref field, scale }) => {
                let size = field.bounds().diagonal();
                let form = self.forms.mesh(self.gpu, surface, &surface.points, surface.corners.as_chunks().0, size);
                let Some(form) = form else { return self.is_whole = false };
                vec![(form, 0.0, DVec3::splat(size * scale))]
            }
        };
        for (form, height, size) in parts {
            self.solid(kind, form, Place { origin: center + turn * DVec3::Y * height, turn, size }, COLLIDER_COLOR);
        }
    }

    /// A cube gets pips and a ball a band, so that one sees them turn.
    fn rigid(&mut self, body: &RigidBodyFrame, color: [u8; 4]) {
        let (skin, scale) = (&body.skin, body.skin.bounds.diagonal());
        let (form, size, marking) = match skin.form {
            RigidForm::Box { half_size } => {
                (self.forms.cube.clone(), half_size, f32::from(half_size == DVec3::splat(half_size.x)))
            }
            RigidForm::Sphere { radius } => (self.forms.sphere.clone(), DVec3::splat(radius), 2.0),
            RigidForm::Mesh => {
                let form = self.forms.mesh(self.gpu, skin, &skin.points, &skin.triangles, scale);
                let Some(form) = form else { return self.is_whole = false };
                (form, DVec3::splat(scale), 0.0)
            }
        };
        // A twin is a hair smaller, so that the body shows while the two are in one place.
        let (kind, size, color) =
            if body.twin_of.is_some() { (Kind::Glass, 0.995 * size, TWIN_COLOR) } else { (Kind::Opaque, size, color) };
        let place = Place { origin: body.world_from_own().translation, turn: body.orientation, size };
        self.solid(kind, form, place, color)[0].w = marking;
    }

    /// What catches shadows: graph paper behind a 2D scene, and in 3D an unseen ground. That must not pass for a
    /// floor, so it has no grid, and is left out where a body is free to fall through it or has been pulled below it.
    fn ground(&mut self, pane: &Pane) {
        let (camera, low, frame) = (self.camera, pane.reach.low, &pane.frame);
        if camera.flat {
            let turn = DQuat::from_rotation_arc(DVec3::Y, DVec3::Z);
            return self.plane(DVec3::Z * (low.z - 0.035 * camera.radius), turn, [0; 4], true);
        }
        let is_floor = |placed: &Placed| placed.solid == Solid::Plane && (placed.world_from_own * DVec3::Y).y > 0.5;
        let is_free = |body: &BodyFrame| body.is_dynamic() && body.holds.iter().all(|hold| hold.id == HoldId::Pointer);
        let is_misleading = frame.colliders.iter().any(|collider| is_floor(&collider.placed))
            || !frame.rigid.bodies.is_empty()
            || frame.bodies.iter().any(is_free)
            || pane.boxes().any(|bounds| bounds.low.y < low.y - 0.05 * camera.radius);
        if !is_misleading && camera.eye().y > low.y {
            // Only what is held at its base stands on it.
            let mut holds =
                frame.bodies.iter().flat_map(|body| &body.holds).filter(|hold| matches!(hold.id, HoldId::Pin(_)));
            let gap = if holds.any(|hold| hold.pivot.y < low.y + 0.2 * camera.radius) { 1e-3 } else { 0.15 };
            self.plane(DVec3::Y * (low.y - gap * camera.radius), DQuat::IDENTITY, [0; 4], false);
        }
    }
}

impl Props {
    pub fn new(gpu: &Gpu, forms: &mut Forms, pane: &Pane, look: &Look) -> Self {
        let mut all =
            Collection { camera: &look.camera, forms, gpu, planes: Vec::new(), batches: Vec::new(), is_whole: true };
        all.ground(pane);
        let ground = 0..all.planes.len() as u32;
        let kind = if pane.tractions.is_empty() { Kind::Opaque } else { Kind::Glass };
        pane.frame.colliders.iter().for_each(|collider| all.collider(&collider.placed, kind));
        for (body, index) in pane.frame.rigid.bodies.iter().zip(pane.frame.bodies.len()..) {
            let own = pane
                .colors
                .get(index)
                .copied()
                .flatten()
                .map(|super::Color([red, green, blue])| [red, green, blue, 255]);
            all.rigid(body, own.unwrap_or(RIGID_COLOR));
        }
        annotations::add(&mut all, pane, look);
        let (planes, mut props) = (ground.end..all.planes.len() as u32, all.planes);
        let append = |(kind, form, more): (Kind, Buffer, Vec<Prop>)| {
            props.extend(&more);
            (kind, form, (props.len() - more.len()) as u32..props.len() as u32)
        };
        let batches = all.batches.into_iter().map(append).collect();
        Self { buffer: gpu.buffer(&props, wgpu::BufferUsages::VERTEX), ground, planes, batches, is_whole: all.is_whole }
    }

    fn bind(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        pass.set_pipeline(pipeline);
        pass.set_vertex_buffer(0, self.buffer.slice(..));
    }

    pub fn draw_ground(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        self.bind(pass, pipeline);
        pass.draw(0..4, self.ground.clone());
    }

    pub fn draw_planes(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline) {
        self.bind(pass, pipeline);
        pass.draw(0..4, self.planes.clone());
    }

    pub fn draw_solids(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline, kinds: &[Kind]) {
        self.bind(pass, pipeline);
        for (_, form, instances) in self.batches.iter().filter(|batch| kinds.contains(&batch.0)) {
            pass.set_vertex_buffer(1, form.slice(..));
            pass.draw(0..(form.size() / 24) as u32, instances.clone());
        }
    }
}
