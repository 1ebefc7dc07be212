//! All the rigid bodies of a world.

use super::environment::{Environment, Interval};
use super::island::MAX_STEPS;
use super::manifold::{Manifold, ManifoldPoint};
use super::model::Model;
use super::state::BodyState;
use super::twin::Twin;
use super::{BodyParameters, PointHold, Surroundings, islands};
use crate::body::{Checkpoint, Observer, SolveError, Substep};
use crate::contact::Placed;
use crate::error::InputError;
use rayon::prelude::*;
use std::collections::HashMap;
use std::mem::{discriminant, size_of};
use std::sync::Arc;

/// Rigid bodies that meet each other and the colliders. An error comes with the index of the body at fault.
///
/// ```
/// use glam::DVec3;
/// use pliant::rigid::{BodyParameters, RigidSystem, Shape, Surroundings};
///
/// let ball = BodyParameters { velocity: DVec3::X, ..BodyParameters::new("ball", Shape::sphere(0.1)?, 1.0) };
/// let mut system = RigidSystem::new(vec![ball], Surroundings::default()).map_err(|(_, error)| error)?;
/// system.advance(2.0, &()).map_err(|(_, error)| error)?;
/// assert!(system.frame().bodies[0].center.distance(2.0 * DVec3::X) < 1e-9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct RigidSystem {
    pub(super) models: Vec<Arc<Model>>,
    pub(super) environment: Arc<Environment>,
    pub(super) time: f64,
    pub(super) states: Vec<BodyState>,
    /// In the order of their bodies.
    pub(super) twins: Vec<Twin>,
    /// Where the last advance left the colliders.
    pub(super) placed: Vec<Placed>,
}

impl RigidSystem {
    /// The bodies at time 0.
    pub fn new(bodies: Vec<BodyParameters>, surroundings: Surroundings) -> Result<Self, (usize, InputError)> {
        let environment = Arc::new(Environment::new(Surroundings::default(), None));
        let (models, states, twins, placed) = Default::default();
        let mut system = Self { models, environment, time: 0.0, states, twins, placed };
        system.update(bodies, surroundings)?;
        Ok(system)
    }

    /// Takes changed bodies and surroundings. A body whose name is known keeps its motion, unless the time is still 0;
    /// a new one begins from its start. A collider or target that has jumped moves there over the next advance.
    /// After an error nothing has changed.
    pub fn update(
        &mut self,
        bodies: Vec<BodyParameters>,
        surroundings: Surroundings,
    ) -> Result<(), (usize, InputError)> {
        let gravity = surroundings.gravity;
        let is_same_gravity = gravity == self.environment.surroundings.gravity;
        let models = bodies.into_iter().enumerate().map(|(index, body)| match self.models.get(index) {
            Some(model) if is_same_gravity && model.parameters == body => Ok(model.clone()),
            _ => Model::new(body, gravity).map(Arc::new).map_err(|cause| (index, cause)),
        });
        let models = models.collect::<Result<_, _>>()?;
        let environment = match surroundings == self.environment.surroundings {
            true => self.environment.clone(),
            false => Arc::new(Environment::new(surroundings, Some(&self.environment))),
        };
        self.adopt(models, environment);
        Ok(())
    }

    /// The same as an [`update`](Self::update) that changes only the holds of the body `index`, at a cost that does not
    /// grow with the number of bodies.
    pub fn set_holds(&mut self, index: usize, holds: Vec<PointHold>) -> Result<(), InputError> {
        let model = self.models.get_mut(index).ok_or_else(|| format!("there is no rigid body {index}"))?;
        let body = BodyParameters { holds, ..model.parameters.clone() };
        *model = Arc::new(Model::new(body, self.environment.surroundings.gravity)?);
        self.states[index].wake();
        Ok(())
    }

    /// Carries the state over to other models and colliders.
    fn adopt(&mut self, models: Vec<Arc<Model>>, environment: Arc<Environment>) {
        let before = std::mem::replace(&mut self.models, models);
        let is_same_environment = Arc::ptr_eq(&environment, &self.environment);
        self.environment = environment;
        let placed = self.environment.placed(self.time);
        let kind = |placed: &Placed| discriminant(&placed.solid);
        let has_same_bodies = before.len() == self.models.len()
            && placed.iter().map(kind).eq(self.placed.iter().map(kind))
            && before.iter().zip(&self.models).all(|(old, new)| {
                old.parameters.name == new.parameters.name && Arc::ptr_eq(&old.parameters.shape, &new.parameters.shape)
            });
        if self.time == 0.0 {
            self.states = self.models.iter().map(|model| BodyState::start(model)).collect();
            self.twins.clear();
        } else if has_same_bodies {
            for ((state, old), new) in self.states.iter_mut().zip(&before).zip(&self.models) {
                if !(is_same_environment && Arc::ptr_eq(old, new)) {
                    state.wake();
                }
            }
        } else {
            let mut known: HashMap<&str, BodyState> =
                before.iter().map(|model| &*model.parameters.name).zip(self.states.drain(..)).collect();
            let carried = self.models.iter().map(|model| match known.remove(&*model.parameters.name) {
                Some(BodyState { kinematics, hold_states, .. }) => {
                    BodyState { kinematics, hold_states, ..BodyState::start(model) }
                }
                None => BodyState::start(model),
            });
            self.states = carried.collect();
        }
        if self.time == 0.0 || !has_same_bodies {
            self.placed = placed;
        } else {
            // A collider takes a new size at once, and a new place by moving there.
            for (was, now) in self.placed.iter_mut().zip(placed) {
                if was.solid != now.solid {
                    self.states.iter_mut().for_each(|state| state.pairs = None);
                }
                *was = Placed { center: was.center, world_from_own: was.world_from_own, ..now };
            }
        }
        let mut known: HashMap<Arc<str>, Twin> =
            self.twins.drain(..).map(|twin| (before[twin.body].parameters.name.clone(), twin)).collect();
        let twins = self.models.iter().enumerate().filter_map(|(index, model)| {
            let old = known.remove(&model.parameters.name);
            Twin::follow(index, model, &self.environment, &self.placed, old)
        });
        self.twins = twins.collect();
    }

    /// Seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The shortest `dt` that any body sets.
    fn dt(&self) -> Option<f64> {
        self.models.iter().filter_map(|model| model.parameters.dt).reduce(f64::min)
    }

    /// The length of one time step in seconds: the shortest `dt` that any body sets, or else the shortest default.
    pub fn time_step(&self) -> Option<f64> {
        self.dt().or_else(|| self.models.iter().map(|model| model.constants.default_step).reduce(f64::min))
    }

    /// Advances by one [`time_step`](Self::time_step).
    pub fn step(&mut self, observer: &dyn Observer) -> Result<(), (usize, SolveError)> {
        self.advance(self.time + self.time_step().unwrap_or(0.0), observer)
    }

    /// Brings all bodies and twins to `time`, in seconds. After any failure they are as they were before the call.
    pub fn advance(&mut self, time: f64, observer: &dyn Observer) -> Result<(), (usize, SolveError)> {
        self.advance_substep(Substep::whole(time), observer)
    }

    /// The same for a part of a frame.
    pub(crate) fn advance_substep(
        &mut self,
        substep: Substep,
        observer: &dyn Observer,
    ) -> Result<(), (usize, SolveError)> {
        let time = substep.until;
        if !time.is_finite() || time <= self.time * (1.0 + 4.0 * f64::EPSILON) {
            return Ok(());
        }
        let is_too_short =
            |model: &Arc<Model>| model.parameters.dt.is_some_and(|dt| (time - self.time) / dt > MAX_STEPS);
        if let Some(index) = self.models.iter().position(is_too_short) {
            return Err((
                index,
                SolveError::Diverged(format!("a frame takes more than {MAX_STEPS:e} steps; raise `dt`")),
            ));
        }
        let interval = Interval::new(&self.environment, &self.placed, self.time, substep, self.dt());
        for outcome in islands::run(&interval, &self.models, &self.states, observer)?.into_iter().flatten() {
            self.states[outcome.index as usize] = outcome.state;
        }
        self.twins.par_iter_mut().for_each(|twin| twin.advance(&interval));
        self.time = time;
        self.placed = interval.collider_paths.iter().map(|path| path.at(time)).collect();
        Ok(())
    }

    /// Whether nothing will move until something is changed.
    pub fn is_asleep(&self) -> bool {
        let colliders = &self.environment.surroundings.colliders;
        self.states.iter().all(|state| state.asleep)
            && self.twins.iter().all(Twin::is_asleep)
            && colliders.iter().all(|collider| collider.motion.keys.last().is_none_or(|key| key.time <= self.time))
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let pairs = self.states.iter().flat_map(BodyState::pairs);
        let bytes = self.states.len() * (size_of::<BodyState>() + size_of::<Arc<Model>>())
            + pairs
                .map(|pair| size_of::<Manifold>() + pair.points.capacity() * size_of::<ManifoldPoint>())
                .sum::<usize>()
            + self.twins.len() * Twin::BYTES;
        Checkpoint { state: Arc::new(self.clone()), bytes }
    }

    /// Returns to a checkpoint that this system gave, under the parameters and surroundings as they are now.
    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        let kept = checkpoint.state.downcast_ref::<Self>().expect("a rigid system is given its own checkpoints");
        let Self { models, environment, .. } = std::mem::replace(self, kept.clone());
        self.adopt(models, environment);
    }
}
