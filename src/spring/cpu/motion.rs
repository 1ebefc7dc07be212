//! Moves one plane of points by a step: gravity, loads, contact and holds.

use super::blocks::{self, Block};
use super::layout::Occupancy;
use super::record::Record;
use super::shape::GridF32;
use super::vectors::{Floats, Vector, apply, dot, load, runs, splat, store, three_runs_mut, width};
use crate::contact::{Contact, Solid, with_friction};
use crate::linalg::mat3::three;
use crate::linalg::simd::F32s;
use crate::mesh::Bounds;
use crate::spring::boundary::{BoundaryPoint, PointLoad};
use crate::spring::grid::Grid;
use crate::spring::model::MAX_CONTACT_INVERSE_MASS;
use crate::spring::points::{SIDE, VELOCITY, read, write};
use crate::spring::step::{CullTest, HardContact, Rows, Step, StepCollider, pack_side, rows, unpack_side};
use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};

/// In place of a side, for a point that is held exactly. Its hold carries it, and hard contact leaves it alone.
const HELD: f32 = -1.0;

/// A collider in single precision.
pub struct ColliderF32 {
    solid_from_grid: Rows,
    velocity: Rows,
    is_plane: bool,
    half_size: [f32; 3],
    radius: f32,
    reach: f32,
}

impl ColliderF32 {
    pub fn of(step_collider: &StepCollider) -> Self {
        let (half_size, radius) = step_collider.solid.rounded_box().unwrap_or_default();
        Self {
            solid_from_grid: rows(step_collider.solid_from_grid),
            velocity: rows(step_collider.velocity),
            is_plane: step_collider.solid == Solid::Plane,
            half_size: half_size.as_vec3().to_array(),
            radius: radius as f32,
            reach: step_collider.reach as f32,
        }
    }
}

/// All that moving one plane needs besides its state and its springs' forces.
pub struct PlaneIntegrator<'a> {
    pub grid: &'a Grid,
    pub shape: &'a GridF32,
    pub step: &'a Step,
    pub colliders: &'a [ColliderF32],
    pub cull_test: CullTest,
    /// Where the plane rests along a.
    pub level: f32,
    /// Two runs: where each slot rests along b and c.
    pub rest: &'a [f32],
    /// Its first run of weights is the inverse relative mass of each slot.
    pub occupancy: &'a Occupancy,
    pub boundary_points: &'a [BoundaryPoint],
    pub point_loads: &'a [PointLoad],
}

/// A vector of points that may be touching colliders.
struct Moving<S: Simd> {
    position: Vector<S>,
    velocity: Vector<S>,
    inverse_mass: Floats<S>,
    sides: Floats<S>,
}

impl PlaneIntegrator<'_> {
    /// Steps `plane` in place.
    #[inline(always)]
    pub fn advance<S: Simd>(
        &self,
        simd: S,
        plane: &mut [f32],
        forces: &mut [Block<3>],
        mut record: Option<&mut Record>,
    ) {
        let step = self.step;
        let stride = self.shape.stride;
        self.add_loads(forces);
        blocks::join(forces);
        let (u, rest) = plane.split_at_mut(VELOCITY * stride);
        let (v, sides) = rest.split_at_mut((SIDE - VELOCITY) * stride);
        let (u, v) = (three_runs_mut(u, stride), three_runs_mut(v, stride));
        if step.forget_sides {
            sides.fill(0.0);
        }
        let dt = step.dt as f32;
        let response = (step.kick * step.stiffness) as f32;
        let fall = (step.gravity * step.kick).as_vec3().to_array();
        let shift = step.shift.as_vec3().to_array();
        let CullTest { planes, ball } = self.cull_test;
        let sweep = step.sweep as f32;
        let is_hard = step.hard.is_some();
        let [rest_b, rest_c] = runs(self.rest, stride);
        let inverse_masses = &self.occupancy.weights[..forces.len()];
        let sides = &mut sides[..stride];
        let level = self.level;
        let zero = splat(simd, 0.0);
        for span in &self.occupancy.spans {
            for at in span.clone().step_by(width::<S>()) {
                let inverse_mass = blocks::read(simd, inverse_masses, 0, at, false);
                let (moved, velocity) =
                    (three!(axis => load(simd, u[axis], at)), three!(axis => load(simd, v[axis], at)));
                let gain = inverse_mass * response;
                let force = three!(axis => blocks::read(simd, forces, axis, at, false));
                let mut next = three!(axis => velocity[axis] + force[axis].mul_add(gain, fall[axis]));
                let (reached, velocity) = match is_hard {
                    true => (three!(axis => next[axis].mul_add(dt, moved[axis])), next),
                    false => (moved, velocity),
                };
                let position =
                    [reached[0] + level, reached[1] + load(simd, rest_b, at), reached[2] + load(simd, rest_c, at)];
                let from_ball = three!(axis => position[axis] - ball[axis]);
                let reach = speed_bound::<S>(velocity).mul_add(sweep, ball[3]);
                let height = apply(simd, &planes[0], position).min(apply(simd, &planes[1], position));
                let remembered = load(simd, sides, at);
                let near = height.simd_lt(0.0)
                    | dot::<S>(from_ball, from_ball).simd_le(reach * reach)
                    | remembered.abs().simd_gt(0.0);
                if (near & inverse_mass.simd_gt(0.0)).any_true() {
                    let moving = Moving::<S> { position, velocity, inverse_mass, sides: remembered };
                    let kept;
                    (next, kept) = self.collide_out_of_line(simd, &moving, next, record.as_deref_mut());
                    store::<S>(sides, at, kept);
                }
                let present = inverse_mass.simd_gt(0.0);
                for axis in 0..3 {
                    store::<S>(v[axis], at, present.select(next[axis], zero));
                    store::<S>(u[axis], at, present.select(next[axis].mul_add(dt, moved[axis] - shift[axis]), zero));
                }
            }
        }
        self.hold(plane, record);
    }

    /// Keeps the rare case out of the loop, where it would spill registers.
    #[inline(never)]
    fn collide_out_of_line<S: Simd>(
        &self,
        simd: S,
        moving: &Moving<S>,
        free: Vector<S>,
        record: Option<&mut Record>,
    ) -> (Vector<S>, Floats<S>) {
        simd.vectorize(
            #[inline(always)]
            || self.collide(simd, moving, free, record),
        )
    }

    /// The velocity `next` after the colliders have acted on it, and the sides to remember.
    #[inline(always)]
    fn collide<S: Simd>(
        &self,
        simd: S,
        moving: &Moving<S>,
        mut next: Vector<S>,
        mut record: Option<&mut Record>,
    ) -> (Vector<S>, Floats<S>) {
        let Moving { position, velocity, inverse_mass, sides } = *moving;
        let zero = splat(simd, 0.0);
        let present = inverse_mass.simd_gt(0.0) & sides.simd_ge(0.0);
        let mut kept = zero;
        for (index, collider) in self.colliders.iter().enumerate() {
            let map = &collider.solid_from_grid;
            let (depth, normal) = if collider.is_plane {
                (-apply(simd, &map[1], position), three!(axis => splat(simd, map[1][axis])))
            } else {
                let own = three!(axis => apply(simd, &map[axis], position));
                let half_size = collider.half_size;
                let beyond = three!(axis => own[axis] - own[axis].max(-half_size[axis]).min(half_size[axis]));
                let travel = speed_bound::<S>(velocity) * self.step.sweep as f32;
                let square = dot::<S>(beyond, beyond);
                let reach = travel + collider.reach;
                let mut near = square.simd_le(reach * reach) & present;
                if near.any_true() && self.is_clear_of_mesh::<S>(index, own, reach, near.to_bitmask()) {
                    near = zero.simd_gt(0.0);
                }
                near |= sides.simd_gt(0.0);
                if !near.any_true() {
                    continue;
                }
                // A point that is not deep in a round solid, and cannot have crossed it, leaves by the nearest way.
                let distance = square.sqrt();
                let radius = collider.radius;
                let plain = distance.simd_gt((reach - radius).max(radius / 2.0)) & sides.simd_le(0.0);
                let outward = three!(axis => beyond[axis] / distance);
                let normal = three!(axis => dot::<S>(outward, three!(row => splat(simd, map[row][axis]))));
                let mut found = (plain.select(-distance + radius, zero), normal);
                self.touch(index, (near & !plain).to_bitmask(), moving, &mut found, &mut kept);
                found
            };
            let touching = depth.simd_gt(0.0) & present;
            if !touching.any_true() {
                continue;
            }
            let Contact { ks, kd, mu } = self.step.contact;
            let kick = self.step.kick;
            // With constants times kick / m, the law gives changes of velocity. Friction cancels the sliding that the
            // step would otherwise end with, so a point that can stick does not creep.
            let carried = three!(axis => apply(simd, &collider.velocity[axis], position));
            let relative = three!(axis => velocity[axis] - carried[axis]);
            let stick = three!(axis => carried[axis] - next[axis]);
            let rise = dot::<S>(relative, normal);
            let pressing = if let Some(HardContact { slop, recovery }) = self.step.hard {
                let dt = self.step.dt as f32;
                let before = depth + rise * dt;
                let least =
                    (before - slop as f32 / 2.0).min(0.0) + (before - slop as f32).max(0.0).min(recovery as f32);
                least / dt + dot::<S>(stick, normal)
            } else {
                let scale = inverse_mass.min(MAX_CONTACT_INVERSE_MASS as f32);
                scale * (ks * kick) as f32 * depth - scale * (kd * kick) as f32 * rise
            };
            let change = with_friction(
                F32s::<S>(pressing),
                F32s(splat(simd, mu as f32)),
                three!(axis => F32s(normal[axis])),
                three!(axis => F32s(stick[axis])),
            );
            next = three!(axis => touching.select(next[axis] + change[axis].0, next[axis]));
            if let Some(record) = &mut record {
                let impulse = three!(axis => touching.select(change[axis].0 / inverse_mass, zero).reduce_sum());
                record.collider_forces.push((index, Vec3::from(impulse).as_dvec3() / kick));
            }
        }
        (next, kept)
    }

    /// Whether the collider is a mesh with no triangle within `reach` of the points at `own` in the set `lanes`.
    #[inline(always)]
    fn is_clear_of_mesh<S: Simd>(&self, index: usize, own: Vector<S>, reach: Floats<S>, mut lanes: u64) -> bool {
        let Solid::Mesh(mesh) = &self.step.step_colliders[index].solid else { return false };
        let (mut low, mut high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let point = Vec3::from(three!(axis => own[axis].as_slice()[lane]));
            (low, high) = (low.min(point - reach.as_slice()[lane]), high.max(point + reach.as_slice()[lane]));
        }
        !mesh.reaches(Bounds { low: low.into(), high: high.into() }.grown(self.step.mesh_reach.depth))
    }

    /// Finds the depths and normals of the points in the set `lanes`, one at a time.
    #[inline(always)]
    fn touch<S: Simd>(
        &self,
        index: usize,
        mut lanes: u64,
        moving: &Moving<S>,
        (depths, normals): &mut (Floats<S>, Vector<S>),
        kept: &mut Floats<S>,
    ) {
        let solid_from_grid = &self.step.step_colliders[index].solid_from_grid;
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let position = Vec3::from(three!(axis => moving.position[axis].as_slice()[lane])).as_dvec3();
            let velocity = Vec3::from(three!(axis => moving.velocity[axis].as_slice()[lane])).as_dvec3();
            let side = unpack_side(moving.sides.as_slice()[lane], index);
            if let Some(touch) = self.step.touch(index, position, velocity, side) {
                let normal = solid_from_grid.matrix3.transpose() * touch.normal;
                depths.as_mut_slice()[lane] = touch.depth as f32;
                for axis in 0..3 {
                    normals[axis].as_mut_slice()[lane] = normal[axis] as f32;
                }
                if touch.remember && (side.is_some() || kept.as_slice()[lane] == 0.0) {
                    kept.as_mut_slice()[lane] = pack_side(index, touch.normal);
                }
            }
        }
    }

    fn add_loads(&self, forces: &mut [Block<3>]) {
        for boundary_point in self.boundary_points {
            for pull in
                &self.point_loads[boundary_point.point_loads[0] as usize..boundary_point.point_loads[1] as usize]
            {
                let scale = (self.step.load_scales[pull.load as usize] / self.step.stiffness) as f32;
                let at = boundary_point.slot as usize % self.shape.plane;
                (0..3).for_each(|axis| blocks::add_to_entry(forces, axis, at, scale * pull.force[axis]));
            }
        }
    }

    /// Corrects the step that held points have just taken freely. Mirrored by `hold` in `shaders/spring_step.wgsl`.
    fn hold(&self, plane: &mut [f32], mut record: Option<&mut Record>) {
        let step = self.step;
        let stride = self.shape.stride;
        let world_from_own = self.grid.world_from_own;
        for boundary_point in self.boundary_points {
            let at = boundary_point.slot as usize % self.shape.plane;
            let rest = Vec3::new(self.level, self.rest[at], self.rest[stride + at]).as_dvec3();
            let moved = read(plane, at, stride);
            let velocity = read(plane, VELOCITY * stride + at, stride);
            let free = world_from_own * (moved + step.shift);
            let before = free - world_from_own * velocity * step.dt;
            let mass = 1.0 / f64::from(blocks::entry(&self.occupancy.weights, 0, at));
            let correction = DVec3::from(
                three!(axis => step.hold_targets.get(boundary_point.holds[axis] as usize).map_or(0.0, |hold_target| {
                    let offset = Vec3::from(boundary_point.offsets[axis]).as_dvec3();
                    let shaped = hold_target.target.transform_point3(rest + offset) + world_from_own * offset * (1.0 - hold_target.keep);
                    let target = shaped[axis] + hold_target.keep * before[axis];
                    (target - free[axis]) / (1.0 + hold_target.compliance * mass)
                })),
            );
            let is_exact = |hold: &u32| step.hold_targets.get(*hold as usize).is_some_and(|it| it.compliance == 0.0);
            if step.hard.is_some() && boundary_point.holds.iter().all(is_exact) {
                plane[SIDE * stride + at] = HELD;
            }
            let own = world_from_own.transpose() * correction;
            write(plane, at, stride, moved + own);
            write(plane, VELOCITY * stride + at, stride, velocity + own / step.dt);
            if let Some(record) = &mut record {
                record.reactions.push(correction * mass / (step.dt * step.kick));
            }
        }
    }
}

/// The 1-norm, which bounds the speed without a square root.
#[inline(always)]
fn speed_bound<S: Simd>(velocity: Vector<S>) -> Floats<S> {
    velocity[0].abs() + velocity[1].abs() + velocity[2].abs()
}
