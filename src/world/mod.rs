//! A scene in motion: builds its bodies, steps them, takes commands, and gives frames.

mod company;
mod conditions;
mod coupling;
mod edit;
mod island;
mod lowering;
mod member;
mod model_cache;
mod newton;
mod pair;
mod replay;
mod report;
mod rest;
mod rigids;
mod timeline;

pub use model_cache::{Backend, ModelCache};
pub use timeline::TIMELINE_BUDGET;

use crate::body::{Checkpoint, Observer, SolveError};
use crate::contact::{Collider, Contact};
use crate::frame::Measurements;
use crate::mesh::Key;
use crate::scene::{HoldSpec, KeyPath, Scene, SceneError};
use company::Company;
use coupling::Party;
use glam::DVec3;
use member::Member;
use rigids::Rigids;
use std::sync::Arc;
use timeline::Timeline;

pub struct World {
    scene: Arc<Scene>,
    model_cache: Arc<ModelCache>,
    /// The deformable bodies.
    members: Vec<Member>,
    rigids: Rigids,
    company: Company,
    colliders: Vec<Collider>,
    /// The number of the present frame.
    index: usize,
    /// Seconds. It is the frame's own time, unless single steps have gone past that.
    time: f64,
    timeline: Option<Timeline>,
}

#[derive(Clone, Debug)]
pub enum Command {
    /// Takes a changed scene. The motion goes on, and only what the change outdates is prepared again.
    /// Static bodies answer it at the next `Settle` or `Step`.
    Edit(Arc<Scene>),
    /// Holds the body of this name by the pointer, which is no part of the scene; `None` lets go.
    Grab(String, Option<Pointer>),
    /// Solves the present frame.
    Settle,
    /// Goes on to the next frame.
    Step,
    /// Goes on by one time step of the rigid bodies, or with none to the next frame.
    Nudge,
    /// Goes to this frame of [`World::span`], as it was. Any other command goes on from there under the latest scene,
    /// and gives up the later frames. A frame before the span is solved anew.
    Rewind(usize),
    /// Starts again, exactly as after loading the scene as it is now.
    Reset,
}

/// How the pointer holds a body.
#[derive(Clone, Debug)]
pub enum Pointer {
    /// A deformable body, by one more handle.
    Patch(Box<HoldSpec>),
    /// A rigid body, by a point in its own axes. The keys' `translate` is where that is wanted.
    Point { own: DVec3, keys: Vec<Key> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// The scene is at fault.
    Input(SceneError),
    /// A solver failed. The text names the body, the frame, the cause and the cure.
    Failed(String),
    /// The [`Observer`] asked to stop. `Settle` goes on from there.
    Interrupted,
}

impl From<SceneError> for Error {
    fn from(fault: SceneError) -> Self {
        Self::Input(fault)
    }
}

impl World {
    /// The bodies at rest, at frame 0, which `Settle` then solves.
    pub fn new(scene: Arc<Scene>, model_cache: Arc<ModelCache>) -> Result<Self, SceneError> {
        let (members, colliders, rigids) = (Vec::new(), Vec::new(), Rigids::new());
        let mut world = Self {
            scene: scene.clone(),
            model_cache,
            members,
            rigids,
            company: Company::default(),
            colliders,
            index: 0,
            time: 0.0,
            timeline: None,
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
            Command::Edit(scene) => Ok(self.edit(scene)?),
            Command::Grab(name, pointer) => {
                self.company.wake();
                let mut named = self.members.iter_mut().filter(|member| member.plan.name() == name);
                named.try_for_each(|member| member.grab(pointer.as_ref()))?;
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
            Command::Reset => self.start_over(0, observer),
        }
    }

    /// Does a short piece of work that will make later solves quicker. Returns the share done, if there was any.
    pub fn work_ahead(&mut self) -> Option<f64> {
        self.members.iter_mut().find_map(|member| member.body.work_ahead())
    }

    /// Whether any body moves by inertia.
    pub fn is_dynamic(&self) -> bool {
        !self.rigids.is_empty() || self.members.iter().any(|member| member.body.is_dynamic())
    }

    /// Whether every later frame would be the same as this one.
    pub fn is_settled(&self) -> bool {
        let is_still = self.rigids.is_empty() || self.rigids.system.is_asleep();
        self.time >= self.scene.last_key_time()
            && is_still
            && (0..self.members.len())
                .all(|index| !self.members[index].body.is_dynamic() || self.company.is_asleep(index))
    }

    fn time_of(&self, index: usize) -> f64 {
        index as f64 / self.scene.world.fps
    }

    fn advance_to(&mut self, index: usize, observer: &dyn Observer) -> Result<(), Error> {
        self.advance(index, self.time_of(index), observer)
    }

    fn advance(&mut self, index: usize, time: f64, observer: &dyn Observer) -> Result<(), Error> {
        let has_several = self.members.len() + usize::from(!self.rigids.is_empty()) > 1;
        let before = (has_several && self.is_dynamic()).then(|| self.checkpoints());
        let failure = self.advance_bodies(time, observer).err();
        if let (Some(before), Some((_, SolveError::Diverged(_) | SolveError::Unheld(_)))) = (before, &failure) {
            self.restore(&before);
        }
        let failure = failure.map(|(party, failure)| match party {
            Party::Member(index) => (self.members[index].plan.name(), self.members[index].plan.at.clone(), failure),
            Party::Rigid(index) => {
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
        (self.index, self.time) = (index, time);
        if outcome.is_ok() {
            self.remember();
        }
        outcome
    }

    /// The whole state of all bodies.
    fn checkpoints(&self) -> Vec<Checkpoint> {
        self.members
            .iter()
            .map(|member| member.body.checkpoint())
            .chain([self.rigids.system.checkpoint(), self.company.checkpoint()])
            .collect()
    }

    fn restore(&mut self, checkpoints: &[Checkpoint]) {
        let (members, [rigids, company]) = checkpoints.split_last_chunk().expect("these two are always there");
        self.company.restore(company);
        self.members.iter_mut().zip(members).for_each(|(member, checkpoint)| member.body.restore(checkpoint));
        self.rigids.system.restore(rigids);
    }

    fn restart(&mut self) {
        self.members.iter_mut().for_each(Member::restart);
        self.rigids.restart();
        self.company = Company::of(self.members.len());
        (self.index, self.time) = (0, 0.0);
    }
}

/// Constants under their keys in the scene, those of contact included.
fn named_constants(own: &[(&str, f64)], contact: Contact) -> Measurements {
    let of_contact = [("contact.ks", contact.ks), ("contact.kd", contact.kd), ("contact.mu", contact.mu)];
    Measurements(own.iter().chain(&of_contact).map(|&(key, value)| (key.into(), value)).collect())
}
