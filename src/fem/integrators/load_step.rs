//! One move of the holds and loads of static bodies, with the contacts held fixed.

use super::path::{HoldPath, HoldPaths};
use crate::body::Conditions;
use crate::fem::colliders::Instant;
use crate::fem::problem::Problem;
use crate::fem::state::State;
use crate::fem::system::System;
use crate::linalg::vector::max_norm;
use crate::solve::{Continuation, Goal, Monitor, Objective, Point, SolveError, Strain, tolerance};
use glam::DVec3;
use std::ops::Range;
use std::sync::Arc;

/// Lists have one entry for each body.
pub struct LoadStep {
    pub ends: Vec<Instant>,
    pub problems: Vec<Problem>,
    pub start: Arc<[DVec3]>,
    /// With no contact and no proximal term.
    pub objective: Objective,
    pub conditions: Vec<Arc<Conditions>>,
    from: Vec<Arc<State>>,
    ranges: Vec<Range<usize>>,
}

impl LoadStep {
    /// Over this `share` of the way from the present states to the conditions at `time`.
    pub fn new(system: &System, time: f64, share: f64) -> Self {
        let from = system.states().0;
        let lag = 1.0 - share;
        let ends: Vec<_> = from.iter().map(|state| Instant { time: time - lag * (time - state.time), lag }).collect();
        let mut problems: Vec<_> = system.parts.iter().zip(&ends).map(|(part, &end)| part.problem(end)).collect();
        // Loads that have jumped, as all do at the start, are caught up with evenly.
        for (problem, last) in problems.iter_mut().zip(&from).filter(|(_, last)| lag > 0.0 && last.time == time) {
            problem.forces =
                last.problem.forces.iter().zip(&*problem.forces).map(|(was, &is)| was.lerp(is, share)).collect();
        }
        Self {
            ends,
            start: system.displacements(),
            objective: system.static_objective(&problems),
            problems,
            from,
            conditions: system.parts.iter().map(|part| part.conditions.clone()).collect(),
            ranges: system.ranges.clone(),
        }
    }

    /// Whether it moves a hold or a collider.
    pub fn is_driven(&self) -> bool {
        self.from.iter().enumerate().filter(|(_, last)| !last.reactions.is_empty() || last.contacts.is_pressed()).any(
            |(body, last)| {
                let targets =
                    |problem: &Problem| problem.constraints.iter().map(|held| held.target).collect::<Vec<_>>();
                targets(&self.problems[body]) != targets(&last.problem)
                    || !last.contacts.is_among(&self.conditions[body].colliders, self.ends[body].time)
            },
        )
    }

    /// Takes `at`, which has the displacements `start`, to the minimum of `objective`.
    pub fn arrive(
        &self,
        continuation: &mut Continuation,
        objective: &mut Objective,
        at: &mut Point,
        goal: Goal,
        monitor: Monitor,
    ) -> Result<(), SolveError> {
        let path =
            |body: usize| HoldPath::from_state(&self.problems[body], &self.conditions[body].holds, &self.from[body]);
        continuation.follow(objective, &HoldPaths((0..self.from.len()).map(path).collect()), at, goal, monitor)?;
        // What is left on the way back to rest would show as stresses of 1e-20.
        let is_unloaded = !objective.has_springs() && self.problems.iter().all(Problem::is_unloaded);
        if is_unloaded && max_norm(&at.u) <= tolerance::distance(&objective.nodes, &at.u) {
            *at = objective.at(vec![DVec3::ZERO; at.u.len()]);
        }
        self.untangle(continuation, objective, at, monitor);
        Ok(())
    }

    /// A body that has been turned inside out may stay knotted when it is let go. Each time its energy has halved,
    /// this solves again from the rest shape, and keeps the lower minimum.
    fn untangle(&self, continuation: &mut Continuation, objective: &Objective, at: &mut Point, monitor: Monitor) {
        let is_due = |body: usize| self.has_halved(body, &at.strains[body]) && at.strains[body].energy > at.noise;
        if !objective.rotates() || !(0..self.from.len()).any(is_due) {
            return;
        }
        let mut other = Point { u: at.u.clone(), ..Point::default() };
        let path = |(body, nodes): (usize, &Range<usize>)| {
            let problem = &self.problems[body];
            let holds = &self.conditions[body].holds;
            if !is_due(body) {
                return HoldPath::still(problem, holds);
            }
            other.u[nodes.clone()].fill(DVec3::ZERO);
            HoldPath::from_shape(problem, holds, &other.u[nodes.clone()])
        };
        let paths = HoldPaths(self.ranges.iter().enumerate().map(path).collect());
        let residual = continuation.minimiser.convergence.residual;
        continuation.forget();
        let outcome = continuation.follow(&mut objective.clone(), &paths, &mut other, Goal::Equilibrium, monitor);
        if outcome.is_ok() && other.energy < at.energy - 1e-3 * at.strain_energy() {
            *at = other;
        } else {
            continuation.minimiser.convergence.residual = residual;
            continuation.forget();
        }
    }

    fn has_halved(&self, body: usize, strain: &Strain) -> bool {
        strain.energy < self.from[body].tangled_energy / 2.0
    }

    /// The [`State::tangled_energy`] of a body that ends with this strain.
    pub fn tangled_energy(&self, body: usize, strain: &Strain) -> f64 {
        match strain.inverted {
            0 => 0.0,
            _ if self.has_halved(body, strain) => strain.energy,
            _ => strain.energy.max(self.from[body].tangled_energy),
        }
    }
}
