//! The forces of an island's contact points in one step: one point at a time, or eight in SIMD lanes.
//!
//! What the lanes run is inlined by force and has no closures, since code that is not inlined into the dispatched
//! kernel loses its instruction set. It has no fused operations, so every processor gives the same result.

use super::solver_body::SolverBody;
use crate::contact::Contact;
use crate::linalg::simd::Real;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use glam::DVec3;
use std::ops::Mul;

const LANES: usize = 8;
/// Fewer points or steps than these do not repay being packed into lanes.
const MIN_SIMD_CONSTRAINTS: usize = 12;
const MIN_SIMD_STEPS: usize = 2;

/// A point at which two bodies touch, or may before the block ends. `R` is a number, or one for each lane.
#[derive(Clone, Copy, Debug)]
pub struct ContactConstraint<R = f64> {
    pub arms: [[R; 3]; 2],
    pub normal: [R; 3],
    pub depth: R,
    pub contact: Contact<R>,
    /// The force of the anchor spring.
    pub anchor_force: [R; 3],
    /// The force on the first body in the last step.
    pub force: [R; 3],
}

/// The numbers in a constraint.
const FIELDS: usize = 19;

impl<R: Copy> ContactConstraint<R> {
    #[inline(always)]
    fn from_fields(fields: [R; FIELDS]) -> Self {
        let [a, b, c, d, e, f, nx, ny, nz, ks, kd, mu, depth, px, py, pz, fx, fy, fz] = fields;
        let arms = [[a, b, c], [d, e, f]];
        let contact = Contact { ks, kd, mu };
        Self { arms, normal: [nx, ny, nz], depth, contact, anchor_force: [px, py, pz], force: [fx, fy, fz] }
    }

    #[inline(always)]
    fn fields(&self) -> [R; FIELDS] {
        let Self { arms: [[a, b, c], [d, e, f]], normal: [nx, ny, nz], depth, contact, .. } = *self;
        let ([px, py, pz], [fx, fy, fz]) = (self.anchor_force, self.force);
        [a, b, c, d, e, f, nx, ny, nz, contact.ks, contact.kd, contact.mu, depth, px, py, pz, fx, fy, fz]
    }
}

/// The fields from here on change in a step.
const FIRST_CHANGING: usize = 12;

impl<R: Real + Mul<f64, Output = R>> ContactConstraint<R> {
    /// Deepens the point by `elapsed` at the velocities and spins of `a` and `b`, and returns its relative velocity.
    #[inline(always)]
    fn approach(&mut self, a: &[R; LANES], b: &[R; LANES], elapsed: f64) -> [R; 3] {
        let (spun_a, spun_b) = (cross([a[3], a[4], a[5]], self.arms[0]), cross([b[3], b[4], b[5]], self.arms[1]));
        let mut velocity = spun_a;
        for axis in 0..3 {
            velocity[axis] = (a[axis] - b[axis]) + (spun_a[axis] - spun_b[axis]);
        }
        let [x, y, z] = self.normal;
        self.depth = self.depth - (velocity[0] * x + velocity[1] * y + velocity[2] * z) * elapsed;
        velocity
    }

    /// The force on the first body, and its torque about the centre of the body on `side`.
    #[inline(always)]
    fn wrench(&self, side: usize, zero: R) -> [R; LANES] {
        let [x, y, z] = self.force;
        let [u, v, w] = cross(self.arms[side], self.force);
        [x, y, z, u, v, w, zero, zero]
    }
}

#[inline(always)]
fn cross<R: Real>(a: [R; 3], b: [R; 3]) -> [R; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Eight constraints, field by field.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bundle {
    fields: [[f64; LANES]; FIELDS],
    solver_bodies: [[u32; LANES]; 2],
}

/// The constraints of one block.
#[derive(Default)]
pub struct ContactSolver {
    constraints: Vec<(ContactConstraint, [u32; 2])>,
    /// The constraints again, if they are stepped in lanes.
    bundles: Vec<Bundle>,
}

impl ContactSolver {
    pub fn clear(&mut self) {
        self.constraints.clear();
        self.bundles.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.constraints.is_empty()
    }

    pub fn push(&mut self, constraint: ContactConstraint, solver_bodies: [u32; 2]) {
        self.constraints.push((constraint, solver_bodies));
    }

    /// Multiplies each `kd` by the lesser share of the constraint's two bodies.
    pub fn scale_damping(&mut self, share: impl Fn(usize) -> f64) {
        for (constraint, [a, b]) in &mut self.constraints {
            constraint.contact.kd *= share(*a as usize).min(share(*b as usize));
        }
    }

    /// Packs the constraints into SIMD lanes, if that pays for about this many steps.
    pub fn prepare(&mut self, steps: usize) {
        if self.constraints.len() < MIN_SIMD_CONSTRAINTS || steps < MIN_SIMD_STEPS {
            return;
        }
        // A lane that is left over has no depth, and so no force.
        self.bundles.resize(
            self.constraints.len().div_ceil(LANES),
            Bundle { fields: [[0.0; LANES]; FIELDS], solver_bodies: [[0; LANES]; 2] },
        );
        for (bundle, constraints) in self.bundles.iter_mut().zip(self.constraints.chunks(LANES)) {
            for (lane, (constraint, solver_bodies)) in constraints.iter().enumerate() {
                bundle.fields.iter_mut().zip(constraint.fields()).for_each(|(lanes, value)| lanes[lane] = value);
                [bundle.solver_bodies[0][lane], bundle.solver_bodies[1][lane]] = *solver_bodies;
            }
        }
    }

    /// The anchor's pull and the force at a constraint.
    pub fn outcome(&self, index: usize) -> (DVec3, DVec3) {
        let constraint = match self.bundles.get(index / LANES) {
            Some(bundle) => {
                ContactConstraint::from_fields(std::array::from_fn(|field| bundle.fields[field][index % LANES]))
            }
            None => self.constraints[index].0,
        };
        (constraint.anchor_force.into(), constraint.force.into())
    }

    /// Sums the contact forces on each body. `elapsed` is the time since the depths were right: zero or one step.
    #[inline]
    pub fn apply_forces(&mut self, solver_bodies: &mut [SolverBody], elapsed: f64, dt: f64) {
        if !self.bundles.is_empty() {
            return dispatch!(Level::new(), simd => apply_bundles(simd, &mut self.bundles, solver_bodies, elapsed, dt));
        }
        for solver_body in solver_bodies.iter_mut() {
            solver_body.force = DVec3::ZERO;
            solver_body.torque = DVec3::ZERO;
        }
        for (constraint, ends) in &mut self.constraints {
            let [a, b] = ends.map(|index| index as usize);
            let velocity = constraint.approach(solver_bodies[a].twist(), solver_bodies[b].twist(), elapsed);
            if constraint.depth <= 0.0 {
                constraint.anchor_force = [0.0; 3];
                constraint.force = [0.0; 3];
                continue;
            }
            constraint.force = constraint.contact.anchored_force(
                constraint.depth,
                constraint.normal,
                velocity,
                dt,
                &mut constraint.anchor_force,
            );
            let force = DVec3::from(constraint.force);
            solver_bodies[a].force += force;
            solver_bodies[a].torque += DVec3::from(constraint.arms[0]).cross(force);
            if solver_bodies[b].inverse_mass > 0.0 {
                solver_bodies[b].force -= force;
                solver_bodies[b].torque -= DVec3::from(constraint.arms[1]).cross(force);
            }
        }
    }
}

#[inline(always)]
fn apply_bundles<S: Simd>(simd: S, bundles: &mut [Bundle], solver_bodies: &mut [SolverBody], elapsed: f64, dt: f64) {
    let zero = f64x8::splat(simd, 0.0);
    for solver_body in solver_bodies.iter_mut() {
        zero.store_slice(solver_body.wrench());
    }
    for bundle in bundles {
        let mut fields = [zero; FIELDS];
        for (field, lanes) in fields.iter_mut().zip(&bundle.fields) {
            *field = f64x8::from_slice(simd, lanes);
        }
        let mut constraint = ContactConstraint::from_fields(fields);
        let (a, b) = (
            gather(zero, solver_bodies, &bundle.solver_bodies[0]),
            gather(zero, solver_bodies, &bundle.solver_bodies[1]),
        );
        let velocity = constraint.approach(&a, &b, elapsed);
        constraint.force = constraint.contact.anchored_force(
            constraint.depth,
            constraint.normal,
            velocity,
            dt,
            &mut constraint.anchor_force,
        );
        for axis in 0..3 {
            constraint.force[axis] = zero.if_below(constraint.depth, constraint.force[axis], zero);
            constraint.anchor_force[axis] = zero.if_below(constraint.depth, constraint.anchor_force[axis], zero);
        }
        for (field, lanes) in constraint.fields().iter().zip(&mut bundle.fields).skip(FIRST_CHANGING) {
            field.store_slice(lanes);
        }
        let (on_a, on_b) = (transpose(constraint.wrench(0, zero)), transpose(constraint.wrench(1, zero)));
        for lane in 0..LANES {
            let sum = solver_bodies[bundle.solver_bodies[0][lane] as usize].wrench();
            (f64x8::from_slice(simd, sum) + on_a[lane]).store_slice(sum);
            let sum = solver_bodies[bundle.solver_bodies[1][lane] as usize].wrench();
            (f64x8::from_slice(simd, sum) - on_b[lane]).store_slice(sum);
        }
    }
}

/// The velocities and spins of eight bodies, component by component.
#[inline(always)]
fn gather<S: Simd>(zero: f64x8<S>, solver_bodies: &[SolverBody], indices: &[u32; LANES]) -> [f64x8<S>; LANES] {
    let mut rows = [zero; LANES];
    for (row, &index) in rows.iter_mut().zip(indices) {
        *row = f64x8::from_slice(zero.simd, solver_bodies[index as usize].twist());
    }
    transpose(rows)
}

/// Three perfect shuffles.
#[inline(always)]
fn transpose<S: Simd>(rows: [f64x8<S>; LANES]) -> [f64x8<S>; LANES] {
    shuffle(shuffle(shuffle(rows)))
}

#[inline(always)]
fn shuffle<S: Simd>([a, b, c, d, e, f, g, h]: [f64x8<S>; LANES]) -> [f64x8<S>; LANES] {
    let (first, second, third, fourth) = (a.interleave(e), b.interleave(f), c.interleave(g), d.interleave(h));
    [first.0, first.1, second.0, second.1, third.0, third.1, fourth.0, fourth.1]
}
