//! An island's advance, block by block.

use super::body::{IslandBody, Outcome};
use super::failure::MAX_STEPS;
use super::workspace::{Fault, Island, Travel, other_slot};
use crate::body::{Observer, SolveError, stable_step};
use crate::contact::Solid;
use crate::rigid::collide::Isometry;
use crate::rigid::constraint::StepTimes;
use crate::rigid::environment::Interval;
use crate::rigid::manifold::{COLLIDER, Manifold};
use crate::rigid::model::STABLE_SHARE;
use crate::rigid::solver_body::SolverBody;
use crate::rigid::state::BodyState;
use crate::solve::step_count;
use glam::DVec3;

/// A block lasts at most this many default steps.
const BLOCK_STEPS: f64 = 16.0;
/// Blocks between two polls of the observer.
const BLOCKS_PER_POLL: usize = 64;

impl Island<'_> {
    /// Advances the bodies `indices`, in ascending order, from `states`, and appends them to `outcomes`.
    pub fn run(
        &mut self,
        indices: &[u32],
        states: &[BodyState],
        observer: &dyn Observer,
        outcomes: &mut Vec<Outcome>,
    ) -> Result<(), Fault> {
        self.load(indices, states);
        for block in 1.. {
            if block % BLOCKS_PER_POLL == 0 && observer.wants_stop() {
                return Err((indices[0] as usize, SolveError::Interrupted));
            }
            if self.block()? {
                break;
            }
        }
        self.check_energy(states)?;
        self.unload(outcomes);
        Ok(())
    }

    fn load(&mut self, indices: &[u32], states: &[BodyState]) {
        let interval = self.interval;
        self.time = interval.start;
        self.bodies.clear();
        self.solver_bodies.clear();
        self.places.clear();
        self.pairs.clear();
        for (slot, &index) in (0..).zip(indices) {
            let state = &states[index as usize];
            let (entry, solver_body, place) = IslandBody::new(index, &self.models[index as usize], state);
            self.bodies.push(entry);
            self.solver_bodies.push(solver_body);
            self.places.push(place);
            self.pairs.extend(state.pairs().iter().filter_map(|pair| {
                let is_body = pair.collider().is_none();
                let other = if is_body { indices.binary_search(&pair.other).ok()? as u32 } else { pair.other };
                Some(Manifold { body: slot, other, ..pair.clone() })
            }));
        }
        self.colliders.clear();
        self.colliders.extend(interval.collider_paths.iter().map(|path| path.first).cloned());
        self.places.extend(self.colliders.iter().map(|placed| Isometry::new(placed.center, placed.world_from_own)));
        self.solver_bodies.resize(self.places.len(), SolverBody::FIXED);
        self.travels.clear();
        self.travels.resize(self.places.len(), Travel::default());
        let sets_dt = self.bodies.iter().any(|entry| entry.model.parameters.dt.is_some());
        let duration = interval.end - interval.start;
        self.fixed_step = interval.dt.filter(|_| sets_dt).map(|dt| duration / step_count(duration, dt));
    }

    /// Finds the contacts, and steps for as long as they stay valid. Returns whether the advance is complete.
    fn block(&mut self) -> Result<bool, Fault> {
        let left = self.interval.end - self.time;
        let default_step = self.bodies.iter().map(|entry| entry.model.constants.longest_default_step);
        let longest_step = default_step.fold(self.interval.dt.unwrap_or(f64::INFINITY), f64::min);
        let is_driven = self.bodies.iter().any(|entry| entry.is_driven());
        let is_pinned = is_driven && self.bodies.iter().any(|entry| entry.is_pinned());
        let steps = if is_pinned { 1.0 } else { BLOCK_STEPS };
        let span = self.fixed_step.unwrap_or((steps * longest_step).min(left));
        self.move_colliders(span);
        let span = self.fixed_step.unwrap_or_else(|| span.min(self.steady_span()));
        let span = left / step_count(left, span);
        self.find_constraints(span);

        let (limit, tightest) = self.stable_step();
        let mut count = self.fixed_step.map_or_else(|| step_count(span, longest_step.min(limit)), |_| 1.0);
        let dt = span / count;
        if (self.interval.end - self.interval.start) / dt > MAX_STEPS || dt.is_nan() {
            return Err(self.too_many_steps(tightest, dt));
        }
        if self.constraints.is_empty() && !is_driven {
            self.solver_bodies[..self.bodies.len()]
                .iter_mut()
                .for_each(|solver_body| solver_body.free_flight(self.interval.gravity, dt, count));
        } else {
            count = self.take_steps(dt, count as usize, is_driven) as f64;
        }
        self.keep_anchors();
        self.finish_block(dt, count * dt)?;
        Ok(count * dt > left - dt / 2.0)
    }

    fn move_colliders(&mut self, span: f64) {
        let moving = self.interval.collider_paths.iter().enumerate().filter(|(_, path)| path.moves);
        for (index, path) in moving {
            let slot = self.bodies.len() + index;
            let placed = path.at(self.time);
            (self.solver_bodies[slot].velocity, self.solver_bodies[slot].spin) =
                path.velocities(&placed, self.time, span);
            self.places[slot] = Isometry::new(placed.center, placed.world_from_own);
            self.colliders[index] = placed;
        }
    }

    /// For how long normals and arms may be taken as fixed. Sliding over a plane changes neither.
    fn steady_span(&self) -> f64 {
        let count = self.bodies.len();
        let collider_paths = || self.colliders.iter().zip(&self.places[count..]).zip(&self.solver_bodies[count..]);
        let spans = self.bodies.iter().zip(&self.solver_bodies).map(|(entry, solver_body)| {
            let mut speed = if count > 1 { solver_body.velocity.length_squared() } else { 0.0 };
            for ((placed, place), path) in collider_paths() {
                if !matches!(placed.solid, Solid::Plane) || path.spin != DVec3::ZERO {
                    speed =
                        speed.max(solver_body.velocity.distance_squared(path.velocity_at(entry.center - place.center)));
                }
            }
            entry.steady_span(solver_body, speed)
        });
        spans.fold(f64::INFINITY, f64::min)
    }

    /// Scales the damping. Returns the longest default step that the contacts then allow, and the body that sets it.
    fn stable_step(&mut self) -> (f64, usize) {
        let mut tightest = (f64::INFINITY, 0);
        for (slot, (entry, gram)) in self.bodies.iter_mut().zip(&self.grams).enumerate() {
            let solver_body = &self.solver_bodies[slot];
            let constants = &entry.model.constants;
            let mobility = gram.mobility(solver_body.inverse_mass, &solver_body.inverse_inertia);
            entry.damping_share = entry.model.damping_share(mobility);
            let limit = stable_step(mobility * entry.contact.ks, mobility * (entry.damping_share * entry.contact.kd));
            // In flight there is no limit, but a `dt` that is set is judged by the limit at rest.
            let is_set = entry.model.parameters.dt.is_some();
            entry.limit = if is_set && !limit.is_finite() { constants.stable_step } else { limit };
            entry.least_limit = entry.least_limit.min(limit);
            entry.contact_count = gram.points;
            let mut longest = STABLE_SHARE * limit;
            if entry.hardening > 1.0 && gram.points > 0.0 {
                longest = longest.min(constants.longest_default_step / entry.hardening.sqrt());
            }
            if longest < tightest.0 {
                tightest = (longest, slot);
            }
        }
        self.constraints.scale_damping(|slot| self.bodies.get(slot).map_or(1.0, |entry| entry.damping_share));
        tightest
    }

    /// Takes up to `count` steps, and returns how many: the block ends when a body leaves its predicted path.
    fn take_steps(&mut self, dt: f64, count: usize, is_driven: bool) -> usize {
        self.constraints.prepare(count);
        let Interval { gravity, horizon, .. } = *self.interval;
        for step in 0..count {
            self.constraints.apply_forces(&mut self.solver_bodies, if step == 0 { 0.0 } else { dt }, dt);
            let mut exceeds_prediction = false;
            for (slot, solver_body) in self.solver_bodies[..self.bodies.len()].iter_mut().enumerate() {
                solver_body.accelerate(gravity, dt);
                if is_driven && self.bodies[slot].is_driven() {
                    let times = StepTimes { time: self.time + step as f64 * dt, dt, horizon };
                    self.bodies[slot].drive(solver_body, &self.places[slot], times, gravity);
                }
                solver_body.drift(dt);
                exceeds_prediction |= solver_body.exceeds_prediction();
            }
            if exceeds_prediction {
                return step + 1;
            }
        }
        count
    }

    fn finish_block(&mut self, dt: f64, span: f64) -> Result<(), Fault> {
        self.time += span;
        let is_alone = self.bodies.len() == 1;
        for (slot, entry) in self.bodies.iter_mut().enumerate() {
            entry.dt = dt;
            self.travels[slot].done +=
                entry.finish_block(&mut self.solver_bodies[slot], &mut self.places[slot], span, is_alone);
        }
        match self.travels.iter().position(|travel| !travel.done.is_finite()) {
            Some(slot) => Err(self.blow_up(slot, "its motion is no longer finite")),
            None => Ok(()),
        }
    }

    fn unload(&mut self, outcomes: &mut Vec<Outcome>) {
        let asleep = self.bodies.iter().all(|entry| entry.may_sleep(self.interval.start));
        let count = self.bodies.len();
        self.pairs.retain(|pair| !pair.points.is_empty());
        for pair in &mut self.pairs {
            pair.force = pair.points.iter().map(|point| point.force).sum();
            pair.valid_until -= self.travels[pair.body as usize].done + self.travels[other_slot(pair, count)].done;
            if pair.other < COLLIDER {
                pair.other = self.bodies[pair.other as usize].index;
            }
        }
        let mut pairs = self.pairs.drain(..);
        for (slot, (entry, solver_body)) in (0..).zip(self.bodies.drain(..).zip(&self.solver_bodies)) {
            let owned = pairs.as_slice().iter().take_while(|pair| pair.body == slot).count();
            let owned = (owned > 0)
                .then(|| pairs.by_ref().take(owned).map(|pair| Manifold { body: entry.index, ..pair }).collect());
            outcomes.push(entry.outcome(solver_body, owned, asleep));
        }
    }
}
