//! Bodies that may touch within a frame. Its implicit finite-element bodies are one system, and the adapter has the rest.

use super::adapter::Adapter;
use super::pairs::{BodyId, ExcludedPairs, Neighbours, Pair, PairCaches};
use crate::body::{Body, Observer, Substep};
use crate::collision::Surface;
use crate::contact::{Compliance, ContactConstraint, ContactPoint, ContactStart, characteristic_speed};
use crate::fem::{Coupling, Equilibrium, FemBody, ImplicitStep, MOST_TRAVEL, System, Taken, Verdict, falling_step};
use crate::solve::{SolveError, Step, StepControl};
use glam::DVec3;

pub type BodyError = (BodyId, SolveError);

pub struct Island<'a> {
    /// The static ones first.
    implicit: Vec<&'a mut FemBody>,
    adapter: Adapter<'a>,
    pub neighbours: Neighbours<'a>,
    pub control: StepControl,
    /// That which its dynamic bodies have reached.
    pub time: f64,
}

/// What an island takes over from the frames before.
pub struct IslandMemory<'a> {
    pub caches: PairCaches,
    pub excluded: &'a ExcludedPairs,
    pub control: StepControl,
    pub time: f64,
}

impl<'a> Island<'a> {
    pub fn new(
        mut implicit: Vec<(BodyId, &'a mut FemBody)>,
        adapter: Adapter<'a>,
        memory: IslandMemory<'a>,
        gravity: DVec3,
    ) -> Self {
        let IslandMemory { caches, excluded, control, time } = memory;
        implicit.sort_by_key(|(_, body)| body.is_dynamic());
        let (mut ids, implicit): (Vec<_>, Vec<_>) = implicit.into_iter().unzip();
        ids.extend(adapter.ids());
        let laws = implicit.iter().map(|body| body.contact()).chain(adapter.laws()).collect();
        let statics = implicit.partition_point(|body| !body.is_dynamic());
        let are_hard = implicit.iter().map(|body| body.has_hard_contact()).collect();
        let neighbours = Neighbours { ids, laws, are_hard, surfaces: Vec::new(), statics, caches, excluded, gravity };
        Self { implicit, adapter, neighbours, control, time }
    }

    pub fn rigid_system(&mut self) -> Option<&mut crate::rigid::RigidSystem> {
        self.adapter.rigid_system.as_deref_mut()
    }

    /// Brings all its bodies to `end`. If it is interrupted, it can go on from [`Self::time`].
    pub fn advance(&mut self, end: f64, observer: &dyn Observer) -> Result<(), BodyError> {
        let statics = self.neighbours.statics;
        let moves = end > self.time && (statics < self.implicit.len() || !self.adapter.is_empty());
        let is_unsolved = |island: &Self| island.implicit[..statics].iter().any(|body| !body.is_solved());
        self.neighbours.surfaces = self.surfaces();
        if !moves {
            self.show_conditions(end)?;
        } else {
            if is_unsolved(self) {
                self.equilibrate(self.time, observer)?;
            }
            self.cross(end, observer)?;
        }
        self.time = end;
        if statics > 0 && (!moves || is_unsolved(self)) { self.equilibrate(end, observer) } else { Ok(()) }
    }

    /// Of the first `count` implicit bodies.
    fn system(&mut self, count: usize) -> System<'_> {
        let mut system = FemBody::system(&mut self.implicit, count);
        system.excluded = self.neighbours.without_hard_contact();
        system
    }

    fn surfaces(&self) -> Vec<Surface> {
        self.implicit.iter().filter_map(|body| body.surface()).chain(self.adapter.surfaces()).collect()
    }

    /// Lets the dynamic bodies, which are at `time` already, take up an edit.
    fn show_conditions(&mut self, time: f64) -> Result<(), BodyError> {
        let implicit = self.implicit.iter_mut().map(|body| &mut **body as &mut dyn Body);
        let explicit = self.adapter.deformable.iter_mut().map(|(_, body)| &mut **body as &mut dyn Body);
        for (body, &id) in implicit.chain(explicit).zip(&self.neighbours.ids).skip(self.neighbours.statics) {
            body.advance(time, &()).map_err(|error| (id, error))?;
        }
        Ok(())
    }

    /// Solves the static bodies, while all others stand still.
    fn equilibrate(&mut self, time: f64, observer: &dyn Observer) -> Result<(), BodyError> {
        let count = self.neighbours.statics;
        let mut system = self.system(count);
        system.start_counting();
        let mut equilibrium = Equilibrium::new(&system, time, true);
        loop {
            let mut pairs = self.neighbours.pairs(0.0, true);
            for pair in &mut pairs {
                let law = pair.law;
                let is_solved = pair.slots[1] < count;
                // A body that stands still presses as it did.
                let unfelt = |point: &ContactPoint| {
                    point.past.map_or(0.0, |past| (point.depth - past.pressure() / law.ks).max(0.0))
                };
                let drift = |point: &ContactPoint| if is_solved { DVec3::ZERO } else { point.normal * unfelt(point) };
                constrain(
                    pair,
                    f64::INFINITY,
                    self.neighbours.gravity,
                    drift,
                    std::iter::repeat(Compliance::default()),
                );
            }
            let outcome = equilibrium.step(&mut self.system(count), &couplings(&pairs, count), observer);
            share_out(outcome.map_err(|error| (self.neighbours.ids[equilibrium.culprit], error))?, &mut pairs, count);
            let after = self.surfaces();
            let overshoot = self.neighbours.overshoot(&after, 0.0, equilibrium.leeway);
            let verdict = equilibrium.judge(&mut self.system(count), overshoot);
            if verdict != Verdict::Rejected {
                self.neighbours.commit(&pairs, after, 0.0);
            }
            if verdict == Verdict::Done {
                return Ok(());
            }
        }
    }

    /// Takes time steps to `end`, as short as it takes to keep the bodies apart.
    fn cross(&mut self, end: f64, observer: &dyn Observer) -> Result<(), BodyError> {
        let start = self.time;
        let count = self.implicit.len();
        let size = self.neighbours.surfaces.iter().map(|surface| surface.mesh.size).fold(f64::INFINITY, f64::min);
        let mut longest = if self.adapter.is_empty() {
            end - start
        } else {
            falling_step(size, self.neighbours.gravity, end - start)
        };
        for (body, &id) in self.implicit.iter().zip(&self.neighbours.ids) {
            longest = longest.min(body.longest_step(end - start).map_err(|error| (id, error))?);
        }
        if count > 0 {
            self.system(count).start_counting();
        }
        let mut steps = self.control.steps(start, end, longest);
        while let Some(step) = steps.propose(|length| self.neighbours.travel(length) > MOST_TRAVEL) {
            let states = (count > 0).then(|| self.system(count).states());
            let checkpoints = self.adapter.checkpoints();
            let mut pairs = self.neighbours.pairs(step.length, self.time == start);
            let outcome = self.step(step, end, &mut pairs);
            let culprit = outcome.as_ref().err().map_or(self.neighbours.ids[0], |(id, _)| *id);
            let after = self.surfaces();
            let error = |of_impact: f64| {
                self.neighbours
                    .depth_error(&pairs, &after)
                    .max(self.neighbours.overshoot(&after, step.length, 1.0).powi(2))
                    .max(of_impact)
            };
            if steps.judge(outcome.map(error).map_err(|(_, error)| error)).map_err(|error| (culprit, error))? {
                self.neighbours.commit(&pairs, after, step.length);
                self.time = step.until;
            } else {
                states.iter().for_each(|states| self.system(count).restore(states));
                self.adapter.restore(&checkpoints);
            }
            self.control = steps.control;
            if !steps.is_done() && observer.wants_stop() {
                return Err((culprit, SolveError::Interrupted));
            }
        }
        Ok(())
    }

    /// One time step, which gives these `pairs` their forces. Returns the error of its impacts.
    fn step(&mut self, step: Step, horizon: f64, pairs: &mut [Pair]) -> Result<f64, BodyError> {
        let Step { until, length, is_last_try } = step;
        let substep = Substep { until, horizon };
        let count = self.implicit.len();
        let gravity = self.neighbours.gravity;
        let fall = length * if self.neighbours.surfaces[0].mesh.planar { gravity.with_z(0.0) } else { gravity };
        let compliances = self.adapter.compliances(pairs, &self.neighbours.surfaces, length);
        for (pair, compliances) in pairs.iter_mut().zip(compliances) {
            let slots = pair.slots;
            let heading = |point: &ContactPoint, side: usize| match slots[side] < count {
                true => DVec3::ZERO,
                false => length * (point.velocities[side] + fall),
            };
            constrain(pair, length, gravity, |point| heading(point, 0) - heading(point, 1), compliances.into_iter());
        }
        let (mut forces, mut error) = (Vec::new(), 0.0);
        if count > 0 {
            let step = ImplicitStep { substep, couplings: &couplings(pairs, count), is_last_try };
            Taken { forces, error } =
                step.take(&mut self.system(count)).map_err(|error| (self.neighbours.ids[0], error))?;
        }
        share_out(forces, pairs, count);
        self.adapter.advance(substep, pairs).map(|()| error)
    }
}

/// Gives each point of a pair its constraint.
fn constrain(
    pair: &mut Pair,
    step: f64,
    gravity: DVec3,
    drift: impl Fn(&ContactPoint) -> DVec3,
    compliances: impl Iterator<Item = Compliance>,
) {
    let size = pair.size;
    let speed = characteristic_speed(pair.size, gravity);
    let constraint = |(point, compliance): (&ContactPoint, Compliance)| {
        let start = ContactStart {
            normal: point.normal,
            depth: point.depth,
            drift: drift(point),
            step,
            size,
            speed,
            compliance,
        };
        ContactConstraint::new(pair.law, start, point.past.as_ref())
    };
    pair.constraints = pair.points.iter().zip(compliances).map(constraint).collect();
}

/// For a system of the first `count` bodies.
fn couplings(pairs: &[Pair], count: usize) -> Vec<Coupling> {
    let mut couplings = Vec::new();
    for Pair { slots: [first, second], points, constraints, .. } in pairs.iter().filter(|pair| pair.slots[0] < count) {
        couplings.extend(points.iter().zip(constraints).map(|(point, &constraint)| Coupling {
            constraint,
            first: (*first, point.on_meshes[0]),
            second: (*second < count).then_some((*second, point.on_meshes[1])),
        }));
    }
    couplings
}

/// Gives the pairs the `forces` of those couplings. Between two bodies outside the system, nothing is solved for.
fn share_out(forces: Vec<DVec3>, pairs: &mut [Pair], count: usize) {
    let mut forces = forces.into_iter();
    for pair in pairs {
        pair.forces = match pair.slots[0] < count {
            true => forces.by_ref().take(pair.points.len()).collect(),
            false => pair.constraints.iter().map(|constraint| constraint.explicit_force(DVec3::ZERO)).collect(),
        };
    }
}
