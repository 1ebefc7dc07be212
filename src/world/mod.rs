//! A scene in motion: builds its bodies, steps them, takes commands, and gives frames.

mod conditions;
mod member;
mod timeline;
mod workshop;

pub use workshop::{Backend, Workshop};

use crate::body::{Conditions, Failure, Watch};
use crate::contact::{Collider, Solid};
use crate::frame::{BodyFrame, ColliderFrame, Frame};
use crate::mesh::Bounds;
use crate::scene::{ColliderSpec, Fault, HoldSpec, KeyPath, Scene, Solver};
use member::{Member, Plan};
use rayon::prelude::*;
use std::sync::Arc;
use timeline::Timeline;

pub struct World {
    scene: Arc<Scene>,
    workshop: Arc<Workshop>,
    members: Vec<Member>,
    colliders: Vec<Collider>,
    /// The number of the present frame.
    index: usize,
    timeline: Option<Timeline>,
}

#[derive(Clone, Debug)]
pub enum Command {
    /// Takes a changed scene. The motion goes on, and only what the change outdates is prepared again.
    /// Static bodies answer it at the next `Settle` or `Step`.
    Edit(Arc<Scene>),
    /// Holds the body of this name by one more handle, which is no part of the scene; `None` lets go.
    Grab(String, Option<Box<HoldSpec>>),
    /// Solves the present frame.
    Settle,
    /// Goes on to the next frame.
    Step,
    /// Goes back to this frame, under the scene as it is now.
    Rewind(usize),
    /// Starts again, exactly as after loading the scene as it is now.
    Reset,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// The scene is at fault.
    Input(Fault),
    /// A solver failed. The text names the body, the frame, the cause and the cure.
    Failed(String),
    /// The [`Watch`] asked to stop. `Settle` goes on from there.
    Interrupted,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Input(fault)
    }
}

impl World {
    /// The bodies at rest, at frame 0, which `Settle` then solves.
    pub fn new(scene: Arc<Scene>, workshop: Arc<Workshop>) -> Result<Self, Fault> {
        let mut world = Self {
            scene: scene.clone(),
            workshop,
            members: Vec::new(),
            colliders: Vec::new(),
            index: 0,
            timeline: None,
        };
        world.edit(scene)?;
        Ok(world)
    }

    /// Keeps checkpoints from now on, so that `Rewind` need not start from frame 0.
    pub fn with_timeline(self) -> Self {
        Self { timeline: Some(Timeline::default()), ..self }
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    pub fn index(&self) -> usize {
        self.index
    }

    pub fn apply(&mut self, command: Command, watch: &dyn Watch) -> Result<(), Error> {
        match command {
            Command::Edit(scene) => Ok(self.edit(scene)?),
            Command::Grab(name, handle) => {
                let mut named = self.members.iter_mut().filter(|member| member.plan.name() == name);
                Ok(named.try_for_each(|member| member.grab(handle.as_deref()))?)
            }
            Command::Settle => self.advance(self.index, watch),
            Command::Step => self.advance(self.index + 1, watch),
            Command::Rewind(index) => self.rewind(index.min(self.index), watch),
            Command::Reset => {
                self.timeline.iter_mut().for_each(Timeline::clear);
                self.rewind(0, watch)
            }
        }
    }

    pub fn frame(&self) -> Frame {
        let (bodies, time): (Vec<BodyFrame>, _) =
            (self.members.iter().map(Member::frame).collect(), self.time(self.index));
        let collider = |(index, collider): (usize, &Collider)| ColliderFrame {
            name: collider.name.clone(),
            placed: collider.at(time),
            force: bodies.iter().filter_map(|body| body.collider_forces.get(index)).sum(),
        };
        let colliders = self.colliders.iter().enumerate().map(collider).collect();
        Frame { index: self.index, time, bodies, colliders, notes: self.missing_contacts() }
    }

    /// The contacts that the scene might count on, and that are not simulated.
    fn missing_contacts(&self) -> Vec<&'static str> {
        let has_elements = self.scene.bodies.iter().any(|body| body.solver == Solver::Fem);
        let notes = [
            (has_elements && !self.colliders.is_empty(), "Finite-element bodies pass through colliders."),
            (self.members.len() > 1, "Deformable bodies pass through other bodies."),
        ];
        notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect()
    }

    /// Does a short piece of work that will make later solves quicker. Returns the share done, if there was any.
    pub fn work_ahead(&mut self) -> Option<f64> {
        self.members.iter_mut().find_map(|member| member.body.work_ahead())
    }

    /// Whether every later frame would be the same as this one.
    pub fn is_settled(&self) -> bool {
        self.time(self.index) >= self.scene.last_key_time()
            && !self.members.iter().any(|member| member.body.is_dynamic())
    }

    /// The room that the scene is expected to take: its bodies and colliders, wherever keys take them.
    pub fn reach(&self) -> Bounds {
        let bodies = self.members.iter().fold(Bounds::EMPTY, |bounds, member| bounds.union(member.reach()));
        let of_collider = |collider: &Collider| match collider.rest.solid {
            Solid::Plane => {
                let (distance, normal) = collider.rest.distance(bodies.center());
                Bounds::of([bodies.center() - distance.min(20.0 * bodies.diagonal()) * normal])
            }
            _ => collider.motion.sweep(collider.rest.bounds()),
        };
        self.scene
            .view
            .corners
            .map_or_else(|| self.colliders.iter().map(of_collider).fold(bodies, Bounds::union), Bounds::of)
    }

    fn time(&self, index: usize) -> f64 {
        index as f64 / self.scene.world.fps
    }

    /// After a fault the world has the same bodies, and an edit back to the old scene restores it fully.
    fn edit(&mut self, scene: Arc<Scene>) -> Result<(), Fault> {
        let colliders = scene.colliders.iter().map(ColliderSpec::collider).collect();
        let surroundings = Conditions { gravity: scene.world.gravity, colliders, ..Conditions::default() };
        let (mut newcomers, mut slots) = (Vec::new(), Vec::new());
        for (index, spec) in
            scene.bodies.iter().enumerate().flat_map(|(index, body)| body.copies().map(move |copy| (index, copy)))
        {
            let plan = Plan::new(&self.workshop, spec, KeyPath::body(index), &scene.folder, &surroundings)?;
            match self.members.iter().position(|member| member.suits(&plan)) {
                Some(slot) => {
                    self.members[slot].plan = plan;
                    self.members[slot].configure(&self.workshop)?;
                    slots.push(slot);
                }
                None => {
                    slots.push(self.members.len() + newcomers.len());
                    newcomers.push(Member::new(plan, &self.workshop)?);
                }
            }
        }
        if !slots.iter().copied().eq(0..self.members.len()) || scene.world.fps != self.scene.world.fps {
            self.timeline.iter_mut().for_each(Timeline::clear);
        }
        // A body with inertia cannot join a motion that is under way.
        let must_restart = newcomers.iter().any(|member| member.body.is_dynamic()) && self.index > 0;
        let mut all: Vec<Option<Member>> = self.members.drain(..).chain(newcomers).map(Some).collect();
        self.members = slots.into_iter().filter_map(|slot| all[slot].take()).collect();
        self.index = (self.time(self.index) * scene.world.fps * (1.0 - 1e-12)).ceil() as usize;
        (self.scene, self.colliders) = (scene, surroundings.colliders);
        if must_restart {
            self.members.iter_mut().for_each(Member::restart);
            self.index = 0;
        }
        Ok(())
    }

    fn advance(&mut self, index: usize, watch: &dyn Watch) -> Result<(), Error> {
        let time = self.time(index);
        let outcomes: Vec<_> = self.members.par_iter_mut().map(|member| member.body.advance(time, watch)).collect();
        if let Some((body, failure)) =
            outcomes.into_iter().enumerate().find_map(|(body, outcome)| Some((body, outcome.err()?)))
        {
            let (name, at) = (self.members[body].plan.name(), &self.members[body].plan.at);
            return Err(match failure {
                Failure::Unheld(cause) if index == 0 => Error::Input(at.fault(cause)),
                Failure::Unheld(cause) => Error::Input(at.fault(format!("at frame {index}, {cause}"))),
                Failure::Diverged(cause) => Error::Failed(format!("body `{name}` failed at frame {index}: {cause}")),
                Failure::Interrupted => {
                    self.index = index;
                    Error::Interrupted
                }
            });
        }
        self.index = index;
        if let Some(timeline) = &mut self.timeline {
            timeline.record(index, || self.members.iter().map(|member| member.body.checkpoint()).collect());
        }
        Ok(())
    }

    fn rewind(&mut self, index: usize, watch: &dyn Watch) -> Result<(), Error> {
        match self.timeline.as_ref().and_then(|timeline| timeline.latest(index)) {
            Some((kept, checkpoints)) => {
                self.members
                    .iter_mut()
                    .zip(checkpoints)
                    .for_each(|(member, checkpoint)| member.body.restore(checkpoint));
                self.index = kept;
            }
            None => {
                self.members.iter_mut().for_each(Member::restart);
                // Static bodies have no past to replay.
                self.index = if self.members.iter().any(|member| member.body.is_dynamic()) { 0 } else { index };
            }
        }
        (self.index..=index).try_for_each(|index| self.advance(index, watch))
    }
}
