//! The forces of an island's contact points in one step: one point at a time, or eight in SIMD lanes.
//!
//! What the lanes run is inlined by force and has no closures, since code that is not inlined into the dispatched
//! kernel loses its instruction set. It has no fused operations, so every processor gives the same result.

use super::mover::Mover;
use crate::contact::Contact;
use crate::linalg::simd::Real;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use glam::DVec3;
use std::ops::Mul;

const LANES: usize = 8;
/// Fewer points or steps than these do not repay being packed into lanes.
const LEAST_WIDE_LINKS: usize = 12;
const LEAST_WIDE_STEPS: usize = 2;

/// A point at which two movers touch, or may before the block ends. `R` is a number, or one for each lane.
#[derive(Clone, Copy, Debug)]
pub struct Link<R = f64> {
    pub arms: [[R; 3]; 2],
    pub normal: [R; 3],
    pub depth: R,
    pub contact: Contact<R>,
    /// Of the anchor spring.
    pub pull: [R; 3],
    /// On the first mover, in the last step.
    pub force: [R; 3],
}

/// The numbers in a link.
const FIELDS: usize = 19;

impl<R: Copy> Link<R> {
    #[inline(always)]
    fn from_fields(fields: [R; FIELDS]) -> Self {
        let [a, b, c, d, e, f, nx, ny, nz, ks, kd, mu, depth, px, py, pz, fx, fy, fz] = fields;
        let (arms, contact) = ([[a, b, c], [d, e, f]], Contact { ks, kd, mu });
        Self { arms, normal: [nx, ny, nz], depth, contact, pull: [px, py, pz], force: [fx, fy, fz] }
    }

    #[inline(always)]
    fn fields(&self) -> [R; FIELDS] {
        let Self { arms: [[a, b, c], [d, e, f]], normal: [nx, ny, nz], depth, contact, .. } = *self;
        let ([px, py, pz], [fx, fy, fz]) = (self.pull, self.force);
        [a, b, c, d, e, f, nx, ny, nz, contact.ks, contact.kd, contact.mu, depth, px, py, pz, fx, fy, fz]
    }
}

/// The fields from here on change in a step.
const FIRST_CHANGING: usize = 12;

impl<R: Real + Mul<f64, Output = R>> Link<R> {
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

    /// The force on the first mover, and its torque about the centre of the mover on `side`.
    #[inline(always)]
    fn wrench(&self, side: usize, zero: R) -> [R; LANES] {
        let ([x, y, z], [u, v, w]) = (self.force, cross(self.arms[side], self.force));
        [x, y, z, u, v, w, zero, zero]
    }
}

#[inline(always)]
fn cross<R: Real>(a: [R; 3], b: [R; 3]) -> [R; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Eight links, field by field.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bundle {
    fields: [[f64; LANES]; FIELDS],
    movers: [[u32; LANES]; 2],
}

/// The links of one block.
#[derive(Default)]
pub struct Links {
    links: Vec<(Link, [u32; 2])>,
    /// The links again, if they are stepped in lanes.
    bundles: Vec<Bundle>,
}

impl Links {
    pub fn clear(&mut self) {
        self.links.clear();
        self.bundles.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    pub fn push(&mut self, link: Link, movers: [u32; 2]) {
        self.links.push((link, movers));
    }

    /// Multiplies each `kd` by the lesser share of the link's two movers.
    pub fn scale_damping(&mut self, share: impl Fn(usize) -> f64) {
        for (link, [a, b]) in &mut self.links {
            link.contact.kd *= share(*a as usize).min(share(*b as usize));
        }
    }

    /// Readies the links for about this many steps.
    pub fn prepare(&mut self, steps: usize) {
        if self.links.len() < LEAST_WIDE_LINKS || steps < LEAST_WIDE_STEPS {
            return;
        }
        // A lane that is left over has no depth, and so no force.
        self.bundles.resize(
            self.links.len().div_ceil(LANES),
            Bundle { fields: [[0.0; LANES]; FIELDS], movers: [[0; LANES]; 2] },
        );
        for (bundle, links) in self.bundles.iter_mut().zip(self.links.chunks(LANES)) {
            for (lane, (link, movers)) in links.iter().enumerate() {
                bundle.fields.iter_mut().zip(link.fields()).for_each(|(lanes, value)| lanes[lane] = value);
                [bundle.movers[0][lane], bundle.movers[1][lane]] = *movers;
            }
        }
    }

    /// The anchor's pull and the force at a link.
    pub fn outcome(&self, index: usize) -> (DVec3, DVec3) {
        let link = match self.bundles.get(index / LANES) {
            Some(bundle) => Link::from_fields(std::array::from_fn(|field| bundle.fields[field][index % LANES])),
            None => self.links[index].0,
        };
        (link.pull.into(), link.force.into())
    }

    /// Sums the contact forces on each mover. `elapsed` is the time since the depths were right: zero or one step.
    #[inline]
    pub fn press(&mut self, movers: &mut [Mover], elapsed: f64, dt: f64) {
        if !self.bundles.is_empty() {
            return dispatch!(Level::new(), simd => press_bundles(simd, &mut self.bundles, movers, elapsed, dt));
        }
        for mover in movers.iter_mut() {
            (mover.force, mover.torque) = (DVec3::ZERO, DVec3::ZERO);
        }
        for (link, ends) in &mut self.links {
            let [a, b] = ends.map(|index| index as usize);
            let velocity = link.approach(movers[a].rates(), movers[b].rates(), elapsed);
            if link.depth <= 0.0 {
                (link.pull, link.force) = ([0.0; 3], [0.0; 3]);
                continue;
            }
            link.force = link.contact.anchored_force(link.depth, link.normal, velocity, dt, &mut link.pull);
            let force = DVec3::from(link.force);
            movers[a].force += force;
            movers[a].torque += DVec3::from(link.arms[0]).cross(force);
            if movers[b].inverse_mass > 0.0 {
                movers[b].force -= force;
                movers[b].torque -= DVec3::from(link.arms[1]).cross(force);
            }
        }
    }
}

#[inline(always)]
fn press_bundles<S: Simd>(simd: S, bundles: &mut [Bundle], movers: &mut [Mover], elapsed: f64, dt: f64) {
    let zero = f64x8::splat(simd, 0.0);
    for mover in movers.iter_mut() {
        zero.store_slice(mover.wrench());
    }
    for bundle in bundles {
        let mut fields = [zero; FIELDS];
        for (field, lanes) in fields.iter_mut().zip(&bundle.fields) {
            *field = f64x8::from_slice(simd, lanes);
        }
        let mut link = Link::from_fields(fields);
        let (a, b) = (gather(zero, movers, &bundle.movers[0]), gather(zero, movers, &bundle.movers[1]));
        let velocity = link.approach(&a, &b, elapsed);
        link.force = link.contact.anchored_force(link.depth, link.normal, velocity, dt, &mut link.pull);
        for axis in 0..3 {
            link.force[axis] = zero.if_below(link.depth, link.force[axis], zero);
            link.pull[axis] = zero.if_below(link.depth, link.pull[axis], zero);
        }
        for (field, lanes) in link.fields().iter().zip(&mut bundle.fields).skip(FIRST_CHANGING) {
            field.store_slice(lanes);
        }
        let (on_a, on_b) = (transpose(link.wrench(0, zero)), transpose(link.wrench(1, zero)));
        for lane in 0..LANES {
            let sum = movers[bundle.movers[0][lane] as usize].wrench();
            (f64x8::from_slice(simd, sum) + on_a[lane]).store_slice(sum);
            let sum = movers[bundle.movers[1][lane] as usize].wrench();
            (f64x8::from_slice(simd, sum) - on_b[lane]).store_slice(sum);
        }
    }
}

/// The velocities and spins of eight movers, component by component.
#[inline(always)]
fn gather<S: Simd>(zero: f64x8<S>, movers: &[Mover], indices: &[u32; LANES]) -> [f64x8<S>; LANES] {
    let mut rows = [zero; LANES];
    for (row, &index) in rows.iter_mut().zip(indices) {
        *row = f64x8::from_slice(zero.simd, movers[index as usize].rates());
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
