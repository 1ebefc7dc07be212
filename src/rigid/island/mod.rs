//! Takes a group of bodies that may touch each other through one advance.

mod contacts;
mod failure;
mod member;
mod search;

use super::collide::Place;

use super::links::Links;
use super::model::{Model, STABLE_SHARE};
use super::mover::Mover;
use super::pair::{COLLIDER, Pair};
use super::stability::Crowding;
use super::stage::Stage;
use super::state::BodyState;
use crate::body::stable_step;
use crate::body::{Observer, SolveError};
use crate::contact::{Placed, Solid};
use crate::solve::step_count;
use glam::DVec3;
use member::Member;
use std::sync::Arc;

/// A block lasts at most this many default steps.
const BLOCK_STEPS: f64 = 16.0;
/// An advance takes at most this many steps.
pub const MOST_STEPS: f64 = 1e7;
/// Blocks between two looks at whether to stop.
const WATCH_BLOCKS: usize = 64;

/// A body after an advance.
pub struct Outcome {
    pub index: u32,
    pub state: BodyState,
    /// The farthest that its centre was from where it began.
    pub excursion: f64,
}

/// Working memory, which serves one island after another.
pub struct Island<'a> {
    stage: &'a Stage<'a>,
    models: &'a [Arc<Model>],
    time: f64,
    /// The step, if a member sets `dt`.
    fixed_step: Option<f64>,
    members: Vec<Member<'a>>,
    /// These three list the members, then the colliders. `travels` is how far any point has moved, at most.
    movers: Vec<Mover>,
    places: Vec<Place>,
    travels: Vec<Travel>,
    colliders: Vec<Placed>,
    /// In order of their keys, which here count the members.
    pairs: Vec<Pair>,
    links: Links,
    /// The pair and point of each link.
    sources: Vec<(u32, u32)>,
    crowdings: Vec<Crowding>,
    scratch: search::Scratch,
    keys: Vec<(u32, u32)>,
    spare_pairs: Vec<Pair>,
}

/// Since the advance began: until now, and until the end of the block as foreseen.
#[derive(Clone, Copy, Default)]
struct Travel {
    done: f64,
    foreseen: f64,
}

/// The index of the body at fault, and why.
pub type Fault = (usize, SolveError);

impl<'a> Island<'a> {
    pub fn new(stage: &'a Stage<'a>, models: &'a [Arc<Model>]) -> Self {
        Self {
            stage,
            models,
            time: stage.start,
            fixed_step: None,
            members: Vec::new(),
            movers: Vec::new(),
            places: Vec::new(),
            travels: Vec::new(),
            colliders: Vec::new(),
            pairs: Vec::new(),
            links: Links::default(),
            sources: Vec::new(),
            crowdings: Vec::new(),
            scratch: search::Scratch::default(),
            keys: Vec::new(),
            spare_pairs: Vec::new(),
        }
    }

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
            if block % WATCH_BLOCKS == 0 && observer.wants_stop() {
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
        let stage = self.stage;
        self.time = stage.start;
        self.members.clear();
        self.movers.clear();
        self.places.clear();
        self.pairs.clear();
        for (slot, &index) in (0..).zip(indices) {
            let state = &states[index as usize];
            let (member, mover, place) = Member::new(index, &self.models[index as usize], state);
            self.members.push(member);
            self.movers.push(mover);
            self.places.push(place);
            self.pairs.extend(state.pairs().iter().filter_map(|pair| {
                let is_body = pair.collider().is_none();
                let other = if is_body { indices.binary_search(&pair.other).ok()? as u32 } else { pair.other };
                Some(Pair { body: slot, other, ..pair.clone() })
            }));
        }
        self.colliders.clear();
        self.colliders.extend(stage.obstacles.iter().map(|obstacle| obstacle.first).cloned());
        self.places.extend(self.colliders.iter().map(|placed| Place::new(placed.center, placed.world_from_own)));
        self.movers.resize(self.places.len(), Mover::STILL);
        self.travels.clear();
        self.travels.resize(self.places.len(), Travel::default());
        let sets_dt = self.members.iter().any(|member| member.model.parameters.dt.is_some());
        let duration = stage.end - stage.start;
        self.fixed_step = stage.dt.filter(|_| sets_dt).map(|dt| duration / step_count(duration, dt));
    }

    /// Finds the contacts, and steps for as long as they hold good. Returns whether the advance is complete.
    fn block(&mut self) -> Result<bool, Fault> {
        let left = self.stage.end - self.time;
        let default_step = self.members.iter().map(|member| member.model.constants.longest_default_step);
        let longest_step = default_step.fold(self.stage.dt.unwrap_or(f64::INFINITY), f64::min);
        let is_driven = self.members.iter().any(|member| member.is_driven());
        let is_pinned = is_driven && self.members.iter().any(|member| member.is_pinned());
        let steps = if is_pinned { 1.0 } else { BLOCK_STEPS };
        let span = self.fixed_step.unwrap_or((steps * longest_step).min(left));
        self.move_colliders(span);
        let span = self.fixed_step.unwrap_or_else(|| span.min(self.steady_span()));
        let span = left / step_count(left, span);
        self.find_links(span);

        let (limit, tightest) = self.stable_step();
        let mut count =
            self.fixed_step.map_or_else(|| step_count(span, longest_step.min(STABLE_SHARE * limit)), |_| 1.0);
        let dt = span / count;
        if (self.stage.end - self.stage.start) / dt > MOST_STEPS || dt.is_nan() {
            return Err(self.too_many_steps(tightest, dt));
        }
        if self.links.is_empty() && !is_driven {
            self.movers[..self.members.len()].iter_mut().for_each(|mover| mover.fly(self.stage.gravity, dt, count));
        } else {
            count = self.take_steps(dt, count as usize, is_driven) as f64;
        }
        self.keep_anchors();
        self.finish_block(dt, count * dt)?;
        Ok(count * dt > left - dt / 2.0)
    }

    fn move_colliders(&mut self, span: f64) {
        let moving = self.stage.obstacles.iter().enumerate().filter(|(_, obstacle)| obstacle.moves);
        for (index, obstacle) in moving {
            let (slot, placed) = (self.members.len() + index, obstacle.at(self.time));
            (self.movers[slot].velocity, self.movers[slot].spin) = obstacle.velocities(&placed, self.time, span);
            self.places[slot] = Place::new(placed.center, placed.world_from_own);
            self.colliders[index] = placed;
        }
    }

    /// For how long normals and arms may be taken as fixed. Sliding over a plane changes neither.
    fn steady_span(&self) -> f64 {
        let count = self.members.len();
        let obstacles = || self.colliders.iter().zip(&self.places[count..]).zip(&self.movers[count..]);
        let spans = self.members.iter().zip(&self.movers).map(|(member, mover)| {
            let mut speed = if count > 1 { mover.velocity.length_squared() } else { 0.0 };
            for ((placed, place), obstacle) in obstacles() {
                if !matches!(placed.solid, Solid::Plane) || obstacle.spin != DVec3::ZERO {
                    speed =
                        speed.max(mover.velocity.distance_squared(obstacle.velocity_at(member.center - place.center)));
                }
            }
            member.steady_span(mover, speed)
        });
        spans.fold(f64::INFINITY, f64::min)
    }

    /// Settles the damping. Returns the longest step that is then sure to be stable, and the member that sets it.
    fn stable_step(&mut self) -> (f64, usize) {
        let mut tightest = (f64::INFINITY, 0);
        for (slot, (member, crowding)) in self.members.iter_mut().zip(&self.crowdings).enumerate() {
            let (mover, constants) = (&self.movers[slot], &member.model.constants);
            let mobility = crowding.mobility(mover.inverse_mass, &mover.inverse_inertia);
            member.damping_share = member.model.damping_share(mobility);
            let limit =
                stable_step(mobility * constants.contact.ks, mobility * (member.damping_share * constants.contact.kd));
            // In flight a default step has no limit, and one that is set must do for the landing.
            let is_set = member.model.parameters.dt.is_some();
            member.limit = if is_set && !limit.is_finite() { constants.stable_step } else { limit };
            (member.least_limit, member.links) = (member.least_limit.min(limit), crowding.points);
            if limit < tightest.0 {
                tightest = (limit, slot);
            }
        }
        self.links.scale_damping(|slot| self.members.get(slot).map_or(1.0, |member| member.damping_share));
        tightest
    }

    /// Takes up to `count` steps, and returns how many: a body that is knocked off its course ends the block.
    fn take_steps(&mut self, dt: f64, count: usize, is_driven: bool) -> usize {
        self.links.prepare(count);
        let Stage { gravity, horizon, .. } = *self.stage;
        for step in 0..count {
            self.links.press(&mut self.movers, if step == 0 { 0.0 } else { dt }, dt);
            let mut has_strayed = false;
            for (slot, mover) in self.movers[..self.members.len()].iter_mut().enumerate() {
                mover.accelerate(gravity, dt);
                if is_driven && self.members[slot].is_driven() {
                    let times = [self.time + step as f64 * dt, dt, horizon];
                    self.members[slot].drive(mover, &self.places[slot], times, gravity);
                }
                mover.drift(dt);
                has_strayed |= mover.has_strayed();
            }
            if has_strayed {
                return step + 1;
            }
        }
        count
    }

    fn finish_block(&mut self, dt: f64, span: f64) -> Result<(), Fault> {
        self.time += span;
        let is_alone = self.members.len() == 1;
        for (slot, member) in self.members.iter_mut().enumerate() {
            member.dt = dt;
            self.travels[slot].done +=
                member.finish_block(&mut self.movers[slot], &mut self.places[slot], span, is_alone);
        }
        match self.travels.iter().position(|travel| !travel.done.is_finite()) {
            Some(slot) => Err(self.blow_up(slot, "its motion is no longer finite")),
            None => Ok(()),
        }
    }

    fn unload(&mut self, outcomes: &mut Vec<Outcome>) {
        let asleep = self.members.iter().all(|member| member.may_sleep(self.stage.start));
        let count = self.members.len();
        self.pairs.retain(|pair| !pair.points.is_empty());
        for pair in &mut self.pairs {
            pair.force = pair.points.iter().map(|point| point.force).sum();
            pair.due -= self.travels[pair.body as usize].done + self.travels[other_slot(pair, count)].done;
            if pair.other < COLLIDER {
                pair.other = self.members[pair.other as usize].index;
            }
        }
        let mut pairs = self.pairs.drain(..);
        for (slot, (member, mover)) in (0..).zip(self.members.drain(..).zip(&self.movers)) {
            let owned = pairs.as_slice().iter().take_while(|pair| pair.body == slot).count();
            let owned = (owned > 0)
                .then(|| pairs.by_ref().take(owned).map(|pair| Pair { body: member.index, ..pair }).collect());
            outcomes.push(member.outcome(mover, owned, asleep));
        }
    }
}

/// Where the other side of a pair is among `members` bodies followed by the colliders.
#[inline(always)]
fn other_slot(pair: &Pair, members: usize) -> usize {
    pair.collider().map_or(pair.other as usize, |collider| members + collider)
}
