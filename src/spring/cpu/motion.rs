//! Moves one plane of points by a step: gravity, loads, contact and holds.

use super::lanes::{Lanes, Vector, Wide, apply, dot, each, load, splat, store, three_runs_mut, width};
use super::springs::Shape;
use crate::contact::Contact;
use crate::spring::grid::Grid;
use crate::spring::model::MAX_CONTACT_LIGHTNESS;
use crate::spring::points::{SIDE, VELOCITY, read, write};
use crate::spring::step::{Obstacle, Rows, Step, pack_side, rows, unpack_side};
use crate::spring::ties::{Pull, Tie};
use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};

/// The forces of one step that are measured, in order of slot.
#[derive(Default)]
pub struct Record {
    /// A collider, and its force on some points.
    pub pushes: Vec<(usize, DVec3)>,
    /// For each tie, the force of its holds along the world's axes.
    pub reactions: Vec<DVec3>,
}

/// An obstacle in single precision.
pub struct Barrier {
    solid_from_grid: Rows,
    velocity: Rows,
    /// Half the size of its inner box, and its reach. A plane has neither.
    near: Option<([f32; 3], f32)>,
}

impl Barrier {
    pub fn of(obstacle: &Obstacle) -> Self {
        let near = obstacle.solid.rounded_box().map(|(half_size, _)| (half_size.as_vec3().to_array(), obstacle.reach as f32));
        Self { solid_from_grid: rows(obstacle.solid_from_grid), velocity: rows(obstacle.velocity), near }
    }
}

/// All that moving one plane needs besides its state and its springs' forces.
pub struct Mover<'a> {
    pub grid: &'a Grid,
    pub shape: &'a Shape,
    pub step: &'a Step,
    pub barriers: &'a [Barrier],
    /// Where the plane rests along a.
    pub level: f32,
    /// Two runs: where each slot rests along b and c.
    pub rest: &'a [f32],
    /// The inverse relative mass of each slot.
    pub lightness: &'a [f32],
    pub ties: &'a [Tie],
    pub pulls: &'a [Pull],
}

/// A vector of points that may be touching colliders.
struct Moving<S: Simd> {
    position: Vector<S>,
    velocity: Vector<S>,
    lightness: Lanes<S>,
    sides: Lanes<S>,
}

impl Mover<'_> {
    /// Steps `plane` in place, and leaves `forces` zero.
    #[inline(always)]
    pub fn advance<S: Simd>(&self, simd: S, plane: &mut [f32], forces: &mut [f32], mut record: Option<&mut Record>) {
        let (step, stride) = (self.step, self.shape.stride);
        self.add_loads(forces);
        let (u, rest) = plane.split_at_mut(VELOCITY * stride);
        let (v, sides) = rest.split_at_mut((SIDE - VELOCITY) * stride);
        let (u, v, forces) = (three_runs_mut(u, stride), three_runs_mut(v, stride), three_runs_mut(forces, stride));
        if step.forget_sides {
            sides.fill(0.0);
        }
        let (dt, response) = (step.dt as f32, (step.kick * step.stiffness) as f32);
        let (fall, shift) = ((step.gravity * step.kick).as_vec3().to_array(), step.shift.as_vec3().to_array());
        let has_solids = self.barriers.iter().any(|barrier| barrier.near.is_some());
        let zero = splat(simd, 0.0);
        for at in (0..self.shape.plane).step_by(width::<S>()) {
            let lightness = load(simd, &self.lightness[..stride], at);
            let (moved, velocity) = (each!(axis => load(simd, u[axis], at)), each!(axis => load(simd, v[axis], at)));
            let gain = lightness * response;
            let mut next = each!(axis => velocity[axis] + load(simd, forces[axis], at).mul_add(gain, fall[axis]));
            if !self.barriers.is_empty() {
                let (b, c) = (load(simd, self.rest, at), load(simd, self.rest, stride + at));
                let position = [moved[0] + self.level, moved[1] + b, moved[2] + c];
                let remembered = if has_solids { load(simd, sides, at) } else { zero };
                let moving = Moving::<S> { position, velocity, lightness, sides: remembered };
                if let Some(kept) = self.collide(simd, &moving, &mut next, record.as_deref_mut()) {
                    store::<S>(sides, at, kept);
                }
            }
            let present = lightness.simd_gt(0.0);
            for axis in 0..3 {
                store::<S>(v[axis], at, present.select(next[axis], zero));
                store::<S>(u[axis], at, present.select(next[axis].mul_add(dt, moved[axis] - shift[axis]), zero));
                store::<S>(forces[axis], at, zero);
            }
        }
        self.hold(plane, record);
    }

    /// Adds what the colliders do to the velocity `next`. Returns the sides to remember, if they may have changed.
    #[inline(always)]
    fn collide<S: Simd>(
        &self,
        simd: S,
        moving: &Moving<S>,
        next: &mut Vector<S>,
        mut record: Option<&mut Record>,
    ) -> Option<Lanes<S>> {
        let Moving { position, velocity, lightness, sides } = *moving;
        let (zero, present) = (splat(simd, 0.0), lightness.simd_gt(0.0));
        let mut kept = None;
        for (index, barrier) in self.barriers.iter().enumerate() {
            let map = &barrier.solid_from_grid;
            let (depth, normal) = if let Some((half_size, distance)) = barrier.near {
                let beyond = each!(axis => (apply(simd, &map[axis], position).abs() - half_size[axis]).max(0.0));
                let speed = velocity[0].abs() + velocity[1].abs() + velocity[2].abs();
                let reach = speed.mul_add(self.step.previous_dt as f32, distance);
                let near = (dot::<S>(beyond, beyond).simd_le(reach * reach) | sides.simd_gt(0.0)) & present;
                if !near.any_true() {
                    continue;
                }
                self.touch(simd, index, near.to_bitmask(), moving, kept.get_or_insert(zero))
            } else {
                (-apply(simd, &map[1], position), each!(axis => splat(simd, map[1][axis])))
            };
            let touching = depth.simd_gt(0.0) & present;
            if !touching.any_true() {
                continue;
            }
            let (Contact { ks, kd, mu }, kick) = (self.step.contact, self.step.kick);
            // With constants times kick / m, the law gives changes of velocity. Friction cancels the sliding that the
            // step would otherwise end with, so a point that can stick does not creep.
            let scale = lightness.min(MAX_CONTACT_LIGHTNESS as f32);
            let (ks, kd) = (scale * (ks * kick) as f32, scale * (kd * kick) as f32);
            let law = Contact { ks: Wide::<S>(ks), kd: Wide(kd), mu: Wide(splat(simd, mu as f32)) };
            let carried = each!(axis => apply(simd, &barrier.velocity[axis], position));
            let relative = each!(axis => Wide(velocity[axis] - carried[axis]));
            let stick = each!(axis => Wide(carried[axis] - next[axis]));
            let change = law.force(Wide(depth), each!(axis => Wide(normal[axis])), relative, stick);
            *next = each!(axis => touching.select(next[axis] + change[axis].0, next[axis]));
            if let Some(record) = &mut record {
                let impulse = each!(axis => touching.select(change[axis].0 / lightness, zero).reduce_sum());
                record.pushes.push((index, Vec3::from(impulse).as_dvec3() / kick));
            }
        }
        kept
    }

    /// The depths and normals of the points in the set `lanes`, one at a time. The others get no depth.
    #[inline(always)]
    fn touch<S: Simd>(
        &self,
        simd: S,
        index: usize,
        mut lanes: u64,
        moving: &Moving<S>,
        kept: &mut Lanes<S>,
    ) -> (Lanes<S>, Vector<S>) {
        let Obstacle { solid, solid_from_grid, velocity: carried, .. } = &self.step.obstacles[index];
        let (mut depths, mut normals) = (splat(simd, 0.0), [splat(simd, 0.0); 3]);
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let position = Vec3::from(each!(axis => moving.position[axis].as_slice()[lane])).as_dvec3();
            let velocity = Vec3::from(each!(axis => moving.velocity[axis].as_slice()[lane])).as_dvec3();
            let previous = position - (velocity - carried.transform_point3(position)) * self.step.previous_dt;
            let side = unpack_side(moving.sides.as_slice()[lane], index);
            let (point, previous) = (solid_from_grid.transform_point3(position), solid_from_grid.transform_point3(previous));
            if let Some(touch) = solid.touch(point, previous, side) {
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
        (depths, normals)
    }

    fn add_loads(&self, forces: &mut [f32]) {
        for tie in self.ties {
            for pull in &self.pulls[tie.pulls[0] as usize..tie.pulls[1] as usize] {
                let scale = (self.step.load_scales[pull.load as usize] / self.step.stiffness) as f32;
                let at = tie.slot as usize % self.shape.plane;
                (0..3).for_each(|axis| forces[axis * self.shape.stride + at] += scale * pull.force[axis]);
            }
        }
    }

    /// Corrects the step that held points have just taken freely. Mirrored by `hold` in `shaders/spring_step.wgsl`.
    fn hold(&self, plane: &mut [f32], mut record: Option<&mut Record>) {
        let (step, stride, world_from_own) = (self.step, self.shape.stride, self.grid.world_from_own);
        for tie in self.ties {
            let at = tie.slot as usize % self.shape.plane;
            let rest = Vec3::new(self.level, self.rest[at], self.rest[stride + at]).as_dvec3();
            let (moved, velocity) = (read(plane, at, stride), read(plane, VELOCITY * stride + at, stride));
            let free = world_from_own * (moved + step.shift);
            let before = free - world_from_own * velocity * step.dt;
            let mass = 1.0 / f64::from(self.lightness[at]);
            let correction = DVec3::from(each!(axis => step.aims.get(tie.holds[axis] as usize).map_or(0.0, |aim| {
                let target = aim.target.transform_point3(rest)[axis] + aim.keep * before[axis];
                (target - free[axis]) / (1.0 + aim.slack * mass)
            })));
            let own = world_from_own.transpose() * correction;
            write(plane, at, stride, moved + own);
            write(plane, VELOCITY * stride + at, stride, velocity + own / step.dt);
            if let Some(record) = &mut record {
                record.reactions.push(correction * mass / (step.dt * step.kick));
            }
        }
    }
}
