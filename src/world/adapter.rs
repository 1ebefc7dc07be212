//! Lets bodies with explicit steps touch those of an implicit system, and each other.
//!
//! A contact sees such a body as going on at its velocity, and giving way by no more than its mass would. The force that
//! is found is then a constant for the body's own short steps. It is found once and given to both, so momentum is kept.

use super::pairs::{BodyId, Pair};
use crate::body::{Checkpoint, Collidable, Push, Substep};
use crate::collision::Surface;
use crate::contact::{Compliance, Contact, ContactPoint};
use crate::rigid::{RigidSystem, Wrench};
use crate::solve::SolveError;
use glam::DVec3;
use rayon::prelude::*;

/// The explicit bodies of an island. They have its slots from `first` on: the deformable ones, then the rigid ones.
pub struct Adapter<'a> {
    pub first: usize,
    pub deformable: Vec<(BodyId, &'a mut dyn Collidable)>,
    /// Their indices in the rigid system. All of that is stepped, if there are any.
    pub rigid: Vec<usize>,
    pub rigid_system: Option<&'a mut RigidSystem>,
}

/// A contact point of one body: its pair and its place there, and which side of it the body is.
#[derive(Clone, Copy)]
struct Side {
    pair: usize,
    point: usize,
    side: usize,
}

impl Adapter<'_> {
    fn rigid_bodies(&self) -> impl Iterator<Item = (&RigidSystem, usize)> {
        self.rigid_system.iter().flat_map(|system| self.rigid.iter().map(|&index| (&**system, index)))
    }

    pub fn is_empty(&self) -> bool {
        self.deformable.is_empty() && self.rigid.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = BodyId> {
        self.deformable.iter().map(|(id, _)| *id).chain(self.rigid.iter().map(|&index| BodyId::Rigid(index)))
    }

    pub fn laws(&self) -> impl Iterator<Item = Contact> {
        self.deformable
            .iter()
            .map(|(_, body)| body.law())
            .chain(self.rigid_bodies().map(|(system, index)| system.law(index)))
    }

    pub fn surfaces(&self) -> impl Iterator<Item = Surface> {
        let deformable =
            self.deformable.iter().map(|(_, body)| body.surface().expect("a body in an island has a surface"));
        deformable.chain(self.rigid_bodies().map(|(system, index)| system.surface(index)))
    }

    /// For each of its bodies.
    fn sides(&self, pairs: &[Pair]) -> Vec<Vec<Side>> {
        let mut sides = vec![Vec::new(); self.deformable.len() + self.rigid.len()];
        for (index, pair) in pairs.iter().enumerate() {
            for (side, slot) in pair.slots.into_iter().enumerate().filter(|(_, slot)| *slot >= self.first) {
                sides[slot - self.first].extend((0..pair.points.len()).map(|point| Side { pair: index, point, side }));
            }
        }
        sides
    }

    /// For each point of each pair, over a `step`. A body's mass is split among its points (Tonge et al. 2012): each
    /// counts itself in full, and the others by their likelihood.
    pub fn compliances(&self, pairs: &[Pair], surfaces: &[Surface], step: f64) -> Vec<Vec<Compliance>> {
        let mut all: Vec<_> = pairs.iter().map(|pair| vec![Compliance::default(); pair.points.len()]).collect();
        let mut add = |at: &Side, normal: f64, tangent: f64| {
            all[at.pair][at.point].normal += normal;
            all[at.pair][at.point].tangent += tangent;
        };
        let point = |at: &Side| -> &ContactPoint { &pairs[at.pair].points[at.point] };
        let sides = self.sides(pairs);
        let surfaces = &surfaces[self.first..];
        for (((_, body), sides), surface) in self.deformable.iter().zip(&sides).zip(surfaces) {
            let mut crowding = vec![0.0; surface.mesh.nodes.len()];
            for at in sides {
                point(at).on_meshes[at.side]
                    .shares()
                    .for_each(|(vertex, share)| crowding[vertex] += share * point(at).likelihood);
            }
            let crowded = body.accelerations(&crowding);
            for at in sides {
                let part = |(vertex, share): (usize, f64)| {
                    share * (crowded[vertex] + share * (1.0 - point(at).likelihood) * body.inverse_mass(vertex))
                };
                let own = step * step * point(at).on_meshes[at.side].shares().map(part).sum::<f64>();
                add(at, own, own);
            }
        }
        for ((system, index), sides) in self.rigid_bodies().zip(&sides[self.deformable.len()..]) {
            let points = sides.iter().map(|at| (point(at).positions[1], point(at).normal, point(at).likelihood));
            let (crowded, alone) = (system.compliance(index, step, points), system.rim_compliance(index, step));
            for at in sides {
                let doubt = 1.0 - point(at).likelihood;
                add(at, crowded.normal + doubt * alone.normal, crowded.tangent + doubt * alone.tangent);
            }
        }
        all
    }

    /// Takes the `substep` under the forces of these pairs.
    pub fn advance(&mut self, substep: Substep, pairs: &[Pair]) -> Result<(), (BodyId, SolveError)> {
        let sides = self.sides(pairs);
        let forces = |body: usize| {
            sides[body].iter().map(|at| {
                let force = pairs[at.pair].forces[at.point];
                (&pairs[at.pair].points[at.point], at.side, if at.side == 0 { force } else { -force })
            })
        };
        let advance = |(index, (id, body)): (usize, &mut (BodyId, &mut dyn Collidable))| {
            let mut pushes = Vec::new();
            for (point, side, force) in forces(index).filter(|(.., force)| *force != DVec3::ZERO) {
                pushes.extend(
                    point.on_meshes[side].shares().map(|(vertex, share)| Push { vertex, force: force * share }),
                );
            }
            body.advance_under(substep, &pushes).map_err(|error| (*id, error))
        };
        let outcomes: Vec<_> = self.deformable.par_iter_mut().enumerate().map(advance).collect();
        outcomes.into_iter().collect::<Result<(), _>>()?;

        let Some(system) = &mut self.rigid_system else { return Ok(()) };
        for (body, &index) in (self.deformable.len()..).zip(&self.rigid) {
            let mut wrench = Wrench::default();
            for (point, _, force) in forces(body) {
                // At the other body's point, so that the two torques cancel.
                wrench.force += force;
                wrench.torque += (point.positions[0] - system.center(index)).cross(force);
            }
            system.set_push(index, wrench);
        }
        system.advance_substep(substep, &()).map_err(|(index, error)| (BodyId::Rigid(index), error))
    }

    pub fn checkpoints(&self) -> Vec<Checkpoint> {
        let deformable = self.deformable.iter().map(|(_, body)| body.checkpoint());
        deformable.chain(self.rigid_system.iter().map(|system| system.checkpoint())).collect()
    }

    pub fn restore(&mut self, checkpoints: &[Checkpoint]) {
        self.deformable.iter_mut().zip(checkpoints).for_each(|((_, body), checkpoint)| body.restore(checkpoint));
        if let (Some(system), Some(checkpoint)) = (&mut self.rigid_system, checkpoints.last()) {
            system.restore(checkpoint);
        }
    }
}
