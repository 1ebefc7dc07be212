//! What a pane shows besides its bodies: the ground, colliders and force arrows.

use super::{Camera, HANDLE_COLOR, Look, PIN_COLOR, Pane};
use crate::contact::{Placed, Solid};
use crate::frame::{ColumnKind, HoldId};
use crate::gpu::Gpu;
use glam::{DMat3, DQuat, DVec2, DVec3, Vec3, Vec4};
use std::f32::consts::{PI, TAU};
use std::ops::Range;

const COLLIDER_COLOR: [u8; 4] = [196, 202, 212, 255];
const CONTACT_COLOR: [u8; 4] = [214, 48, 72, 255];

/// Beyond this many, only some of a pane's tractions are drawn.
const MAX_TRACTIONS: usize = 400;

/// Solids of unit radius. The cylinder and the cone stand on y = 0 and are 1 high.
#[derive(Clone, Copy)]
enum Form {
    Sphere,
    Cube,
    Cylinder,
    Cone,
}

/// The triangles of every `Form`, in one buffer.
pub struct Forms {
    corners: wgpu::Buffer,
    ranges: [Range<u32>; 4],
}

/// Mirrors `Prop` in shaders/props.wgsl.
type Prop = [Vec4; 5];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Colliders,
    Arrows,
}

/// The props of one pane.
pub struct Props {
    buffer: wgpu::Buffer,
    ground: Range<u32>,
    planes: Range<u32>,
    solids: [Range<u32>; 4],
    /// How many of each form are colliders. They come first.
    colliders: [u32; 4],
}

impl Forms {
    pub fn new(gpu: &Gpu) -> Self {
        let mut corners: Vec<[Vec3; 2]> = Vec::new();
        let mut add = |more: Vec<[Vec3; 2]>| {
            corners.extend(&more);
            (corners.len() - more.len()) as u32..corners.len() as u32
        };
        let arc = (0..=32).map(|k| (PI * k as f32 / 32.0).sin_cos()).map(|(sin, cos)| [sin, -cos, sin, -cos]);
        let disc = [[0.0, 0.0, 0.0, -1.0], [1.0, 0.0, 0.0, -1.0]];
        let ranges = [
            add(revolve(&arc.collect::<Vec<_>>())),
            add(cube()),
            add(revolve(&[disc[0], disc[1], [1.0, 0.0, 1.0, 0.0], [1.0, 1.0, 1.0, 0.0]])),
            add(revolve(&[disc[0], disc[1], [1.0, 0.0, 1.0, 1.0], [0.0, 1.0, 1.0, 1.0]])),
        ];
        Self { corners: gpu.buffer(&corners, wgpu::BufferUsages::VERTEX), ranges }
    }
}

/// Turns a profile of (radius, height, normal's radius, normal's height) about the y axis.
fn revolve(profile: &[[f32; 4]]) -> Vec<[Vec3; 2]> {
    const SIDES: usize = 64;
    let corner = |[radius, y, outward, upward]: [f32; 4], side: usize| {
        let (sin, cos) = (TAU * side as f32 / SIDES as f32).sin_cos();
        [Vec3::new(radius * cos, y, radius * sin), Vec3::new(outward * cos, upward, outward * sin)]
    };
    let band = |ends: &[[f32; 4]], side: usize| {
        [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)].map(|(end, next)| corner(ends[end], side + next))
    };
    profile.windows(2).flat_map(|ends| (0..SIDES).flat_map(move |side| band(ends, side))).collect()
}

fn cube() -> Vec<[Vec3; 2]> {
    let face = |number: usize| {
        let [normal, u, v] = [0, 1, 2].map(|k| Vec3::AXES[(number + k) % 3] * if number < 3 { 1.0 } else { -1.0 });
        [-u - v, u - v, u + v, -u - v, u + v, v - u].map(|offset| [normal + offset, normal])
    };
    (0..6).flat_map(face).collect()
}

/// Props as they are collected.
struct Collection<'a> {
    camera: &'a Camera,
    planes: Vec<Prop>,
    solids: [Vec<Prop>; 4],
}

impl Collection<'_> {
    fn prop(&self, origin: DVec3, turn: DQuat, size: DVec3, color: [u8; 4]) -> Prop {
        let axes = DMat3::from_quat(turn) * DMat3::from_diagonal(size / self.camera.radius);
        let [x, y, z, origin] =
            [axes.x_axis, axes.y_axis, axes.z_axis, self.camera.staged(origin)].map(|v| v.as_vec3().extend(0.0));
        [x, y, z, origin, Vec4::from(color.map(f32::from)) / 255.0]
    }

    fn solid(&mut self, form: Form, origin: DVec3, turn: DQuat, size: DVec3, color: [u8; 4]) {
        let prop = self.prop(origin, turn, size, color);
        self.solids[form as usize].push(prop);
    }

    /// The part of a plane that is nearest the camera's target, with a grid that stays put in the world.
    fn plane(&mut self, point: DVec3, turn: DQuat, color: [u8; 4]) {
        let reach = (4.0 * self.camera.radius).max(if self.camera.flat { 2.0 } else { 0.6 } * self.camera.distance);
        let decade = 10f64.powf((self.camera.radius / 3.0).log10().floor());
        let spacing =
            decade * [5.0, 2.0].into_iter().find(|step| step * decade < self.camera.radius / 3.0).unwrap_or(1.0);
        let middle = (turn.inverse() * (self.camera.target - point)).with_y(0.0);
        let mut prop = self.prop(point + turn * middle, turn, DVec3::splat(reach), color);
        let phase = (DVec2::new(middle.x, middle.z) / spacing).fract().as_vec2();
        (prop[0].w, prop[2].w, prop[3].w) = (phase.x, phase.y, (reach / spacing) as f32);
        self.planes.push(prop);
    }

    fn collider(&mut self, Placed { solid, center, world_from_own: turn }: Placed) {
        match solid {
            Solid::Plane => self.plane(center, turn, [206, 212, 222, 150]),
            Solid::Sphere { radius } => self.solid(Form::Sphere, center, turn, DVec3::splat(radius), COLLIDER_COLOR),
            Solid::Box { half_size } => self.solid(Form::Cube, center, turn, half_size, COLLIDER_COLOR),
            Solid::Capsule { radius, half_length } => {
                let ends = [-1.0, 1.0].map(|sign| center + turn * DVec3::Y * sign * half_length);
                self.solid(
                    Form::Cylinder,
                    ends[0],
                    turn,
                    DVec3::new(radius, 2.0 * half_length, radius),
                    COLLIDER_COLOR,
                );
                ends.into_iter()
                    .for_each(|end| self.solid(Form::Sphere, end, turn, DVec3::splat(radius), COLLIDER_COLOR));
            }
        }
    }

    /// An arrow at `at`, as long as `share` of the longest. It ends there if it points towards `inside`.
    fn arrow(&mut self, at: DVec3, share: DVec3, inside: DVec3, thickness: f64, color: [u8; 4]) {
        let (way, length) = (share * 0.4 * self.camera.radius).normalize_and_length();
        if length < 0.01 * self.camera.radius {
            return;
        }
        let radius = (thickness * self.camera.radius).min(length / 12.0);
        let lift = if self.camera.flat { DVec3::Z * 3.0 * radius } else { DVec3::ZERO };
        let tail = lift + if way.dot(inside - at) > 0.0 { at - way * length } else { at };
        let (turn, shaft) = (DQuat::from_rotation_arc(DVec3::Y, way), length - 7.0 * radius);
        self.solid(Form::Cylinder, tail, turn, DVec3::new(radius, shaft, radius), color);
        self.solid(Form::Cone, tail + way * shaft, turn, DVec3::new(2.6, 7.0, 2.6) * radius, color);
    }

    fn forces(&mut self, pane: &Pane, strongest: f64) {
        for (body, paint) in pane.frame.bodies.iter().zip(&pane.paints).filter(|(body, _)| body.status.solved) {
            for hold in &body.holds {
                let color = if matches!(hold.id, HoldId::Pin(_)) { PIN_COLOR } else { HANDLE_COLOR };
                self.arrow(hold.center, hold.force / strongest, paint.bounds.center(), 0.009, color);
            }
        }
        // The tractions of pins and of contacts each have a scale of their own.
        let greatest = [ColumnKind::Pinned, ColumnKind::Swapped].map(|kind| {
            let of_kind = pane.tractions.iter().filter(|arrow| arrow.kind == kind);
            of_kind.map(|arrow| arrow.traction.length()).fold(f64::MIN_POSITIVE, f64::max)
        });
        for arrow in pane.tractions.iter().step_by(pane.tractions.len().div_ceil(MAX_TRACTIONS).max(1)) {
            let (color, longest) = if arrow.kind == ColumnKind::Pinned {
                (PIN_COLOR, 0.4 / greatest[0])
            } else {
                (HANDLE_COLOR, 0.7 / greatest[1])
            };
            let inside = pane
                .paints
                .iter()
                .map(|paint| paint.bounds.center())
                .min_by(|a, b| a.distance(arrow.position).total_cmp(&b.distance(arrow.position)));
            self.arrow(arrow.position, arrow.traction * longest, inside.unwrap_or_default(), 0.003, color);
        }
        for collider in &pane.frame.colliders {
            if let Solid::Sphere { radius } = collider.placed.solid {
                let at = collider.placed.center + collider.force.normalize_or_zero() * radius;
                self.arrow(at, collider.force / strongest, collider.placed.center, 0.009, CONTACT_COLOR);
            }
        }
    }
}

impl Props {
    pub fn new(gpu: &Gpu, pane: &Pane, look: &Look) -> Self {
        let camera = &look.camera;
        let mut all = Collection { camera, planes: Vec::new(), solids: Default::default() };
        // The ground only catches shadows. It gives way to a real one, and is a wall behind a 2D scene.
        let is_ground = |placed: &Placed| placed.solid == Solid::Plane && (placed.world_from_own * DVec3::Y).y > 0.5;
        if camera.flat {
            all.plane(
                DVec3::Z * (pane.reach.low.z - 0.035 * camera.radius),
                DQuat::from_rotation_arc(DVec3::Y, DVec3::Z),
                [0; 4],
            );
        } else if !pane.frame.colliders.iter().any(|collider| is_ground(&collider.placed))
            && camera.eye().y > pane.reach.low.y
        {
            all.plane(DVec3::Y * (pane.reach.low.y - 1e-3 * camera.radius), DQuat::IDENTITY, [0; 4]);
        }
        let ground = 0..all.planes.len() as u32;
        pane.frame.colliders.iter().for_each(|collider| all.collider(collider.placed));
        let colliders = all.solids.each_ref().map(|solids| solids.len() as u32);
        if look.style.forces && look.scales.force > 0.0 {
            all.forces(pane, look.scales.force);
        }
        let (planes, mut props) = (ground.end..all.planes.len() as u32, all.planes);
        let solids = all.solids.map(|solids| {
            props.extend(&solids);
            (props.len() - solids.len()) as u32..props.len() as u32
        });
        Self { buffer: gpu.buffer(&props, wgpu::BufferUsages::VERTEX), ground, planes, solids, colliders }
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

    pub fn draw_solids(&self, pass: &mut wgpu::RenderPass, pipeline: &wgpu::RenderPipeline, forms: &Forms, kind: Kind) {
        self.bind(pass, pipeline);
        pass.set_vertex_buffer(1, forms.corners.slice(..));
        for ((corners, solids), colliders) in forms.ranges.iter().zip(&self.solids).zip(self.colliders) {
            let split = solids.start + colliders;
            pass.draw(corners.clone(), if kind == Kind::Colliders { solids.start..split } else { split..solids.end });
        }
    }
}
