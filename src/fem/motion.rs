//! A body in motion: its velocities, and the cutting of a substep into steps.

use super::body::{FemBody, State};
use super::model::Model;
use super::parameters::Integrator;
use super::passivity::Surplus;
use super::problem::Problem;
use crate::body::{Observer, Pressing, SolveError, Substep, step_count};
use crate::frame::figure;
use glam::DVec3;
use std::sync::Arc;

/// The most steps in one substep.
const MAX_STEPS: f64 = 1e6;

/// A step that fails is halved, up to this many times.
const MAX_HALVINGS: u32 = 8;

/// In a default implicit step, no point moves past the others or past a collider by more than this share of the size.
const MOST_TRAVEL: f64 = 0.1;

#[derive(Clone)]
pub struct Motion {
    pub velocity: Vec<DVec3>,
    /// The state before, after an implicit step.
    pub earlier: Option<Earlier>,
    /// The last step, or 0 before the first.
    pub step: f64,
    /// How many more steps are to be Euler's.
    pub cautious: u8,
    /// How often a default explicit step has had to be halved.
    pub halvings: u32,
    pub surplus: Surplus,
}

impl Motion {
    /// With no step behind it.
    pub fn new(velocity: Vec<DVec3>) -> Self {
        Self { velocity, earlier: None, step: 0.0, cautious: 0, halvings: 0, surplus: Surplus::default() }
    }
}

pub fn kinetic_energy(model: &Model, density: f64, velocity: &[DVec3]) -> f64 {
    let doubled = velocity.iter().zip(&model.volumes).map(|(velocity, volume)| velocity.length_squared() * volume);
    doubled.sum::<f64>() * density / 2.0
}

#[derive(Clone)]
pub struct Earlier {
    pub u: Vec<DVec3>,
    pub velocity: Vec<DVec3>,
}

/// The centre of mass at the displacement `u`.
pub fn center(model: &Model, u: &[DVec3]) -> DVec3 {
    let moment: DVec3 = (0..u.len()).map(|node| (model.rest[node] + u[node]) * model.volumes[node]).sum();
    moment / model.volumes.iter().sum::<f64>()
}

impl FemBody {
    /// The motion of `state`. One that has none yet is launched if the time is 0, and else starts from rest.
    pub(super) fn motion_of(&self, state: &State) -> Arc<Motion> {
        state.motion.clone().unwrap_or_else(|| {
            let (model, u) = (&self.model, &state.solution.point.u);
            let mut velocity = vec![DVec3::ZERO; u.len()];
            if let Some(dynamics) = self.dynamics.filter(|_| state.solution.time == 0.0) {
                let (center, plane) = (center(model, u), DVec3::ONE.with_z((model.dimension() - 2) as f64));
                let turn = if model.dimension() == 2 {
                    DVec3::Z * dynamics.angular_velocity.z
                } else {
                    dynamics.angular_velocity
                };
                for (node, velocity) in velocity.iter_mut().enumerate() {
                    *velocity = (dynamics.velocity + turn.cross(model.rest[node] + u[node] - center)) * plane;
                }
                let problem = self.problem(0.0, &Pressing::default());
                problem.held.iter().filter(|held| held.exact).for_each(|held| velocity[held.node][held.axis] = 0.0);
            }
            Arc::new(Motion::new(velocity))
        })
    }

    /// The problem at the end of `substep`. A target that has jumped since `from` is caught up with evenly.
    pub(super) fn moving_problem(&self, from: &State, substep: Substep, pressing: &Pressing) -> Problem {
        let (mut problem, last, holds) =
            (self.problem(substep.until, pressing), &from.solution, &self.conditions.holds);
        let lag = substep.lag(last.time, substep.until);
        if lag == 0.0 {
            return problem;
        }
        let moves: Vec<_> = holds.iter().map(|hold| hold.target(hold.motion.pose(last.time))).collect();
        let mut earlier = last.problem.held.iter().peekable();
        let point = |node: usize, axis: usize| (self.model.analysis.order[node], axis);
        for held in &mut problem.held {
            while earlier.next_if(|old| point(old.node, old.axis) < point(held.node, held.axis)).is_some() {}
            let same = earlier.next_if(|old| (old.node, old.axis, old.hold) == (held.node, held.axis, held.hold));
            let keyed = moves[held.hold](self.model.rest[held.node])[held.axis];
            let was =
                if held.exact { last.point.u[held.node][held.axis] } else { same.map_or(keyed, |old| old.target) };
            held.target += lag * (was - keyed);
        }
        problem
    }

    /// The longest step from the present state.
    pub(super) fn longest_step(&self) -> f64 {
        let (dt, motion) = (self.constants().dt, self.motion_of(&self.state));
        let Some(dynamics) = self.dynamics.filter(|dynamics| dynamics.dt.is_none()) else { return dt };
        if dynamics.integrator == Integrator::Explicit {
            return dt / f64::from(1 << motion.halvings);
        }
        let hull = self.model.collision_mesh();
        let velocities = || hull.nodes.iter().map(|&node| motion.velocity[node as usize]);
        let mean = velocities().sum::<DVec3>() / hull.nodes.len() as f64;
        let speed_about_mean = velocities().map(|velocity| velocity.distance_squared(mean)).fold(0.0, f64::max).sqrt();
        let middle = center(&self.model, &self.state.solution.point.u);
        let is_near = |collider: &crate::contact::Collider| {
            let gap = collider.at(self.state.solution.time).distance(middle).0;
            gap < self.model.diagonal + mean.length() * dynamics.frame
        };
        let speed =
            2.0 * speed_about_mean + if self.conditions.colliders.iter().any(is_near) { mean.length() } else { 0.0 };
        // In halves, since each new length of step takes a new factor.
        let whole = dynamics.frame / step_count(dynamics.frame, dt);
        whole / (speed * whole / (MOST_TRAVEL * hull.size)).log2().ceil().clamp(0.0, 3.0).exp2()
    }

    /// Steps to the end of `substep`, or short of it if the observer asks to stop. Returns the force of each cushion.
    pub(super) fn travel(
        &mut self,
        substep: Substep,
        pressing: &Pressing,
        observer: &dyn Observer,
    ) -> Result<Vec<DVec3>, SolveError> {
        let (from, mut forces) = (self.state.clone(), Vec::new());
        let (start, longest) = (from.solution.time, self.longest_step());
        let count = if pressing.cushions.is_empty() { step_count(substep.until - start, longest) } else { 1.0 };
        if !(..=MAX_STEPS).contains(&count) {
            return Err(SolveError::Diverged(format!(
                "a frame would take over {MAX_STEPS:e} steps of {} s; raise `dt` or `fps`, or choose an implicit `integrator`",
                figure(longest)
            )));
        }
        let (mut iterations, mut factorisations) = (0, 0);
        for taken in 1..=count as usize {
            let until = substep.until - (count - taken as f64) / count * (substep.until - start);
            match self.stride(Substep { until, ..substep }, pressing, 0) {
                Ok(pressed) => forces = pressed,
                Err(failure) => return self.retreat(from, substep, pressing, observer, failure),
            }
            let convergence = &mut Arc::make_mut(&mut self.state).solution.convergence;
            (iterations, factorisations) =
                (iterations + convergence.iterations, factorisations + convergence.factorisations);
            (convergence.iterations, convergence.factorisations) = (iterations, factorisations);
            if until < substep.until && observer.wants_stop() {
                return Err(SolveError::Interrupted);
            }
        }
        Ok(forces)
    }

    /// One step, or if an implicit one fails, two of half the length.
    fn stride(&mut self, substep: Substep, pressing: &Pressing, halvings: u32) -> Result<Vec<DVec3>, SolveError> {
        let from = self.state.clone();
        if self.is_explicit() {
            self.state = Arc::new(self.step_explicitly(&from, substep, pressing)?);
            return Ok(Vec::new());
        }
        match self.step_implicitly(&from, substep, pressing) {
            Ok((state, forces)) => {
                self.state = Arc::new(state);
                Ok(forces)
            }
            Err(_) if halvings < MAX_HALVINGS && pressing.cushions.is_empty() => {
                self.solver.forget();
                self.stride(
                    Substep { until: from.solution.time.midpoint(substep.until), ..substep },
                    pressing,
                    halvings + 1,
                )?;
                self.stride(substep, pressing, halvings + 1)
            }
            Err(failure) => Err(failure),
        }
    }

    /// Goes back to `from`. Strain can stiffen a body past its default explicit step, which is then halved for good.
    fn retreat(
        &mut self,
        from: Arc<State>,
        substep: Substep,
        pressing: &Pressing,
        observer: &dyn Observer,
        failure: SolveError,
    ) -> Result<Vec<DVec3>, SolveError> {
        self.solver.forget();
        let mut motion = Motion::clone(&self.motion_of(&from));
        let mut outcome = Err(failure);
        if self.is_explicit() && self.dynamics.is_some_and(|it| it.dt.is_none()) && motion.halvings < MAX_HALVINGS / 2 {
            motion.halvings += 1;
            self.state = Arc::new(State { motion: Some(Arc::new(motion)), ..State::clone(&from) });
            outcome = self.travel(substep, pressing, observer);
        }
        if matches!(outcome, Err(SolveError::Diverged(_) | SolveError::Unheld(_))) {
            self.state = from;
        }
        outcome
    }
}
