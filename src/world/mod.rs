//! A scene in motion: builds its bodies, steps them, takes commands, and gives frames.

mod adapter;
mod advance;
mod command;
mod conditions;
mod constants;
mod contact_manager;
mod deformable;
mod edit;
mod island;
mod meshing;
mod model_cache;
mod newton;
mod pairs;
mod refinement;
mod replay;
mod report;
mod rigids;
mod rounds;
mod sleep;
mod timeline;

pub use command::{Command, Error, Pointer};
pub use model_cache::{Backend, Meshes, ModelCache};
pub use timeline::TIMELINE_BUDGET;

use crate::body::{Observer, SolveError};
use crate::contact::Collider;
use crate::scene::{KeyPath, Scene, SceneError};
use contact_manager::ContactManager;
use deformable::DeformableBody;
use pairs::BodyId;
use rigids::Rigids;
use std::sync::Arc;
use timeline::{Snapshot, Timeline};

/// A scene in motion. It takes [`Command`]s, and gives frames.
///
/// ```
/// use pliant::scene::Document;
/// use pliant::world::{Command, World};
/// use std::sync::Arc;
///
/// let text = "
///     world.gravity = [0, -10, 0]
///     [[body]]
///     name = 'ball'
///     solver = 'rigid'
///     mesh = { shape = 'sphere', radius = 0.1 }
/// ";
/// let scene = Document::parse(text, "fall.toml", ".".as_ref())?.setups()?.remove(0).scene;
/// let mut world = World::new(scene, Arc::default())?;
/// world.apply(Command::Settle, &())?;
/// for _ in 0..10 {
///     world.apply(Command::Step, &())?;
/// }
/// let velocity = world.frame().measurements().get("ball.velocity.y").unwrap();
/// assert!((velocity + 10.0 * world.time()).abs() < 1e-9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World {
    scene: Arc<Scene>,
    model_cache: Arc<ModelCache>,
    bodies: Vec<DeformableBody>,
    rigids: Rigids,
    contacts: ContactManager,
    colliders: Vec<Collider>,
    /// The number of the present frame.
    index: usize,
    /// Seconds. It is the frame's own time, unless single steps have gone past that.
    time: f64,
    timeline: Option<Timeline>,
    /// Whether static bodies take refined meshes only from the cache.
    defers_refinement: bool,
}

impl World {
    /// The bodies at frame 0, which `Settle` then solves. Meshes that the scene leaves open are refined first.
    pub fn new(scene: Arc<Scene>, model_cache: Arc<ModelCache>) -> Result<Self, SceneError> {
        Self::build(scene, model_cache, false)
    }

    /// The same, but a scene of static bodies starts on coarse meshes. It takes the refined ones at the first edit after
    /// [`ModelCache::refine_ahead`] has made them.
    pub fn unrefined(scene: Arc<Scene>, model_cache: Arc<ModelCache>) -> Result<Self, SceneError> {
        Self::build(scene, model_cache, true)
    }

    fn build(scene: Arc<Scene>, model_cache: Arc<ModelCache>, defers_refinement: bool) -> Result<Self, SceneError> {
        let bodies = Vec::new();
        let colliders = Vec::new();
        let rigids = Rigids::new();
        let mut world = Self {
            scene: scene.clone(),
            model_cache,
            bodies,
            rigids,
            contacts: ContactManager::default(),
            colliders,
            index: 0,
            time: 0.0,
            timeline: None,
            defers_refinement,
        };
        world.edit(scene)?;
        Ok(world)
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    pub fn index(&self) -> usize {
        self.index
    }

    /// Seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    fn obey(&mut self, command: Command, observer: &dyn Observer) -> Result<(), Error> {
        match command {
            Command::Edit(scene) => {
                let _meshes = self.model_cache.mesh_ahead(&scene, observer)?;
                Ok(self.edit(scene)?)
            }
            Command::Grab(name, pointer) => {
                self.contacts.wake();
                let mut named = self.bodies.iter_mut().filter(|body| body.plan.name() == name);
                named.try_for_each(|body| body.grab(pointer.as_ref()))?;
                Ok(self.rigids.grab(&name, pointer.as_ref())?)
            }
            Command::Settle => self.advance(self.index, self.time, observer),
            Command::Step => self.advance_to(self.index + 1, observer),
            Command::Nudge => match self.rigids.system.time_step() {
                Some(step) if self.time + step * (1.0 + 1e-6) < self.time_of(self.index + 1) => {
                    self.advance(self.index, self.time + step, observer)
                }
                _ => self.advance_to(self.index + 1, observer),
            },
            Command::Rewind(index) => self.rewind(index, observer),
            Command::Reset => {
                self.refit()?;
                self.start_over(0, observer)
            }
        }
    }

    /// Does a short piece of work that will make later solves quicker. Returns the share done, if there was any.
    pub fn work_ahead(&mut self) -> Option<f64> {
        self.bodies.iter_mut().find_map(|body| body.body_mut().work_ahead())
    }

    /// Whether any body moves by inertia.
    pub fn is_dynamic(&self) -> bool {
        !self.rigids.is_empty() || self.bodies.iter().any(|body| body.body().is_dynamic())
    }

    /// Whether every later frame would be the same as this one.
    pub fn is_settled(&self) -> bool {
        let is_still = self.rigids.is_empty() || self.rigids.system.is_asleep();
        self.time >= self.scene.last_key_time()
            && is_still
            && (0..self.bodies.len())
                .all(|index| !self.bodies[index].body().is_dynamic() || self.contacts.sleep[index].is_asleep)
    }

    fn time_of(&self, index: usize) -> f64 {
        index as f64 / self.scene.world.fps
    }

    fn advance_to(&mut self, index: usize, observer: &dyn Observer) -> Result<(), Error> {
        self.advance(index, self.time_of(index), observer)
    }

    fn advance(&mut self, index: usize, time: f64, observer: &dyn Observer) -> Result<(), Error> {
        let has_several = self.bodies.len() + usize::from(!self.rigids.is_empty()) > 1;
        let before = (has_several && self.is_dynamic()).then(|| self.snapshot());
        let failure = self.advance_bodies(time, observer).err();
        if let (Some(before), Some((_, SolveError::Diverged(_) | SolveError::Unheld(_)))) = (before, &failure) {
            self.restore(&before);
        }
        let failure = failure.map(|(id, failure)| match id {
            BodyId::Deformable(index) => (self.bodies[index].plan.name(), self.bodies[index].plan.at.clone(), failure),
            BodyId::Rigid(index) => {
                (&*self.rigids.plan.bodies[index].name, KeyPath::body(self.rigids.plan.sources[index]), failure)
            }
        });
        let outcome = match failure {
            Some((_, at, SolveError::Unheld(cause))) if index == 0 => return Err(at.error(cause).into()),
            Some((_, at, SolveError::Unheld(cause))) => {
                return Err(at.error(format!("at frame {index}, {cause}")).into());
            }
            Some((name, _, SolveError::Diverged(cause))) => {
                return Err(Error::Failed(format!("body `{name}` failed at frame {index}: {cause}")));
            }
            Some((.., SolveError::Interrupted)) => Err(Error::Interrupted),
            None => Ok(()),
        };
        self.index = index;
        self.time = time;
        if outcome.is_ok() {
            self.remember();
        }
        outcome
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot {
            bodies: self.bodies.iter().map(|body| body.body().checkpoint()).collect(),
            rigid: self.rigids.system.checkpoint(),
            contacts: self.contacts.clone(),
        }
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        self.contacts = snapshot.contacts.clone();
        self.bodies.iter_mut().zip(&snapshot.bodies).for_each(|(body, checkpoint)| body.body_mut().restore(checkpoint));
        self.rigids.system.restore(&snapshot.rigid);
    }

    fn restart(&mut self) {
        self.bodies.iter_mut().for_each(DeformableBody::restart);
        self.rigids.restart();
        self.contacts = ContactManager::new(self.bodies.len());
        self.index = 0;
        self.time = 0.0;
    }
}
