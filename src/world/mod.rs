//! A scene in motion: builds its bodies, steps them, takes commands, and gives frames.

mod conditions;
mod member;
mod timeline;

pub use member::Workshop;

use crate::body::{Failure, Watch};
use crate::frame::Frame;
use crate::mesh::Bounds;
use crate::scene::{Fault, KeyPath, Scene};
use member::Member;
use rayon::prelude::*;
use std::sync::Arc;
use timeline::Timeline;

pub struct World {
    scene: Arc<Scene>,
    workshop: Arc<Workshop>,
    members: Vec<Member>,
    /// The number of the present frame.
    index: usize,
    timeline: Option<Timeline>,
}

#[derive(Clone, Debug)]
pub enum Command {
    /// Takes a changed scene. The motion goes on, and only what the change outdates is prepared again.
    /// Static bodies answer it at the next `Settle` or `Step`.
    Edit(Arc<Scene>),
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
        let mut world = Self { scene: scene.clone(), workshop, members: Vec::new(), index: 0, timeline: None };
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
        let bodies = self.members.iter().map(|member| member.body.frame()).collect();
        Frame { index: self.index, time: self.time(self.index), bodies, colliders: Vec::new() }
    }

    /// Whether every later frame would be the same as this one.
    pub fn is_settled(&self) -> bool {
        self.time(self.index) >= self.scene.last_key_time()
            && !self.members.iter().any(|member| member.body.is_dynamic())
    }

    /// The box around the bodies at rest, and everywhere that keys take their handles.
    pub fn reach(&self) -> Bounds {
        self.members.iter().fold(Bounds::EMPTY, |bounds, member| bounds.union(member.reach()))
    }

    fn time(&self, index: usize) -> f64 {
        index as f64 / self.scene.world.fps
    }

    /// Nothing changes unless the whole scene is sound.
    fn edit(&mut self, scene: Arc<Scene>) -> Result<(), Fault> {
        let plans =
            (0..scene.bodies.len()).map(|index| self.workshop.plan(&scene, index)).collect::<Result<Vec<_>, _>>()?;
        let mut old: Vec<Option<Member>> = std::mem::take(&mut self.members).into_iter().map(Some).collect();
        let mut is_same_cast = old.len() == plans.len() && scene.world.fps == self.scene.world.fps;
        for (index, plan) in plans.into_iter().enumerate() {
            let slot = old.iter().position(|member| member.as_ref().is_some_and(|member| member.suits(&plan)));
            is_same_cast &= slot == Some(index);
            self.members.push(match slot.and_then(|slot| old[slot].take()) {
                Some(member) => member.updated(plan),
                None => Member::new(plan),
            });
        }
        if !is_same_cast {
            self.timeline.iter_mut().for_each(Timeline::clear);
        }
        self.index = (self.time(self.index) * scene.world.fps * (1.0 - 1e-12)).ceil() as usize;
        self.scene = scene;
        Ok(())
    }

    fn advance(&mut self, index: usize, watch: &dyn Watch) -> Result<(), Error> {
        let time = self.time(index);
        let outcomes: Vec<_> = self.members.par_iter_mut().map(|member| member.body.advance(time, watch)).collect();
        if let Some((body, failure)) =
            outcomes.into_iter().enumerate().find_map(|(body, outcome)| Some((body, outcome.err()?)))
        {
            let name = &self.scene.bodies[body].name;
            return Err(match failure {
                Failure::Unheld(cause) if index == 0 => Error::Input(KeyPath::body(body).fault(cause)),
                Failure::Unheld(cause) => Error::Input(KeyPath::body(body).fault(format!("at frame {index}, {cause}"))),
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
