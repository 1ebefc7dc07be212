//! Steps as the step kernel reads them.

use super::meshes::Meshes;
use crate::contact::Solid;
use crate::spring::grid::Grid;
use crate::spring::step::{self, MAX_COLLIDERS, Rows, rows};
use bytemuck::{Pod, Zeroable, bytes_of};
use glam::{DMat3, DVec3};

const HAS_BOUNDARY: u32 = 1;
const FORGET_SIDES: u32 = 2;
const RECORD: u32 = 4;
const HARD: u32 = 8;

/// The bytes of a step that the kernel sees. Those past its last collider belong to later steps, and are not read.
pub const WINDOW: usize = size_of::<Step>() + MAX_COLLIDERS * size_of::<StepCollider>();

/// Mirrors `Step` in `shaders/spring_step.wgsl`, up to its colliders.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Step {
    fall: [f32; 3],
    dt: f32,
    shift: [f32; 3],
    kick: f32,
    law: [f32; 3],
    sweep: f32,
    world_from_own: [[f32; 4]; 3],
    planes: [[f32; 4]; 2],
    ball: [f32; 4],
    stiffness: f32,
    damping: f32,
    full_mobility: f32,
    switches: u32,
    hold_targets: u32,
    load_scales: u32,
    mesh_reach: [f32; 2],
}

/// Mirrors `StepCollider` in `shaders/spring_contact.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct StepCollider {
    solid_from_grid: Rows,
    velocity: Rows,
    half_size: [f32; 3],
    radius: f32,
    shape: u32,
    reach: f32,
    root: u32,
    scale: f32,
}

/// Some steps, ready to be copied to the device.
#[derive(Default)]
pub struct Encoded {
    pub uniforms: Vec<u8>,
    /// Where each step starts in `uniforms`.
    pub offsets: Vec<u32>,
    pub step_data: Vec<[f32; 4]>,
}

/// The columns of a matrix, padded as WGSL's `mat3x3f` is.
pub fn columns(matrix: DMat3) -> [[f32; 4]; 3] {
    [0, 1, 2].map(|column| matrix.col(column).extend(0.0).as_vec4().to_array())
}

/// The forces of the last step are recorded.
pub fn encode(steps: &[step::Step], grid: &Grid, meshes: &Meshes, has_boundary: bool, alignment: usize) -> Encoded {
    let mut encoded = Encoded::default();
    let Encoded { uniforms, offsets, step_data } = &mut encoded;
    let single = |vector: DVec3| vector.as_vec3().to_array();
    for (number, step) in steps.iter().enumerate() {
        let hold_targets = step_data.len() as u32;
        for hold_target in &step.hold_targets {
            step_data.extend(rows(hold_target.target));
            step_data.push([hold_target.keep as f32, hold_target.compliance as f32, 0.0, 0.0]);
        }
        let load_scales = step_data.len() as u32;
        step_data.extend(step.load_scales.iter().map(|&scale| [scale as f32; 4]));
        let flags = [
            (HAS_BOUNDARY, has_boundary),
            (FORGET_SIDES, step.forget_sides),
            (RECORD, number + 1 == steps.len()),
            (HARD, step.hard.is_some()),
        ];
        let flags: u32 = flags.iter().filter(|(_, set)| *set).map(|(flag, _)| flag).sum();
        let switches = step_data.len() as u32;
        step_data.push([step.step_colliders.len() as f32, flags as f32, 0.0, 0.0]);
        let penalty = [step.contact.ks * step.kick, step.contact.kd * step.kick];
        let [first, second] = step.hard.map_or(penalty, |hard| [hard.slop, hard.recovery]);
        offsets.push(uniforms.len() as u32);
        uniforms.extend(bytes_of(&Step {
            fall: single(step.gravity * step.kick),
            dt: step.dt as f32,
            shift: single(step.shift),
            kick: step.kick as f32,
            law: single(DVec3::new(first, second, step.contact.mu)),
            sweep: step.sweep as f32,
            world_from_own: columns(grid.world_from_own),
            planes: step.cull_test.planes,
            ball: step.cull_test.ball,
            stiffness: step.stiffness as f32,
            damping: step.damping as f32,
            full_mobility: step.full_mobility as f32,
            switches,
            hold_targets,
            load_scales,
            mesh_reach: [step.mesh_reach.skin as f32, step.mesh_reach.depth as f32],
        }));
        for step_collider in &step.step_colliders {
            let (half_size, radius) = step_collider.solid.rounded_box().unwrap_or_default();
            let (root, scale) = match &step_collider.solid {
                Solid::Mesh(mesh) => (meshes.start(&mesh.faces), mesh.scale as f32),
                _ => (0, 1.0),
            };
            uniforms.extend(bytes_of(&StepCollider {
                solid_from_grid: rows(step_collider.solid_from_grid),
                velocity: rows(step_collider.velocity),
                half_size: single(half_size),
                radius: radius as f32,
                shape: match &step_collider.solid {
                    Solid::Plane => 0,
                    Solid::Sphere { .. } | Solid::Capsule { .. } => 1,
                    Solid::Box { .. } => 2,
                    Solid::Mesh(mesh) if mesh.is_closed() => 3,
                    Solid::Mesh(_) => 4,
                },
                reach: step_collider.reach as f32,
                root,
                scale,
            }));
        }
        uniforms.resize(uniforms.len().next_multiple_of(alignment), 0);
    }
    encoded
}
