//! Going back in time: the nearest checkpoint is restored, and the inputs since are given again when they came.

use super::World;
use super::command::{Command, Error};
use super::timeline::{Inputs, TIMELINE_BUDGET, Timeline};
use crate::body::Observer;
use crate::scene::Scene;
use std::sync::Arc;

impl World {
    /// Keeps the past from now on, for `Rewind` and for trails.
    pub fn with_timeline(self) -> Self {
        self.with_timeline_of(TIMELINE_BUDGET)
    }

    /// Keeps as much of the past as fits in this many bytes.
    pub fn with_timeline_of(self, budget: usize) -> Self {
        Self { timeline: Some(Timeline::new(self.scene.clone(), budget)), ..self }
    }

    /// The first and last frame that `Rewind` shows as they were. After a rewind, the last is still to come.
    pub fn span(&self) -> [usize; 2] {
        let [first, last] = self.timeline.as_ref().and_then(Timeline::span).unwrap_or([self.index; 2]);
        [first, last.max(self.index)]
    }

    /// After a rewind, the scene of that time, if it has been edited since.
    pub fn earlier_scene(&self) -> Option<&Scene> {
        let timeline = self.timeline.as_ref()?;
        let then = &timeline.recalled.as_ref()?.scene;
        (!Arc::ptr_eq(then, &timeline.present.scene)).then_some(then)
    }

    /// The memory that the past takes.
    pub fn timeline_bytes(&self) -> usize {
        self.timeline.as_ref().map_or(0, Timeline::bytes)
    }

    /// Does a command, and keeps the timeline true to it.
    pub fn apply(&mut self, command: Command, observer: &dyn Observer) -> Result<(), Error> {
        if !matches!(command, Command::Rewind(_)) {
            self.resume()?;
        }
        let pointer = match &command {
            Command::Edit(_) => None,
            Command::Grab(name, pointer) => pointer.clone().map(|pointer| (name.clone(), pointer)),
            _ => return self.obey(command, observer),
        };
        self.obey(command, observer)?;
        let inputs = Arc::new(Inputs { scene: self.scene.clone(), pointer });
        self.timeline.iter_mut().for_each(|timeline| timeline.stamp(self.time, inputs.clone()));
        Ok(())
    }

    /// After a rewind: gives up the later frames, and takes the latest scene and pointer again.
    fn resume(&mut self) -> Result<(), Error> {
        let Some(mut timeline) = self.timeline.take_if(|timeline| timeline.recalled.is_some()) else { return Ok(()) };
        let outcome = self.recall(&timeline.present, &timeline.recalled.take().expect("it was just seen"));
        timeline.branch(self.index, self.time);
        self.timeline = Some(timeline);
        outcome
    }

    /// Gives the bodies `inputs` in place of `old`.
    fn recall(&mut self, inputs: &Arc<Inputs>, old: &Arc<Inputs>) -> Result<(), Error> {
        if Arc::ptr_eq(inputs, old) {
            return Ok(());
        }
        if !Arc::ptr_eq(&inputs.scene, &self.scene) {
            self.edit(inputs.scene.clone())?;
        } else if let Some((name, _)) = &old.pointer
            && inputs.pointer.as_ref().is_none_or(|(held, _)| held != name)
        {
            self.obey(Command::Grab(name.clone(), None), &())?;
        }
        let Some((name, pointer)) = inputs.pointer.clone() else { return Ok(()) };
        self.obey(Command::Grab(name, Some(pointer)), &())
    }

    pub(super) fn remember(&mut self) {
        let is_on_frame = self.time == self.time_of(self.index);
        let Some(mut timeline) = self.timeline.take() else { return };
        self.rigids.record();
        if is_on_frame {
            timeline.record(self.index, self.time, || self.snapshot());
        }
        self.timeline = Some(timeline);
    }

    /// Forgets the past, and solves the frames up to `index` under the scene as it is now.
    pub(super) fn start_over(&mut self, index: usize, observer: &dyn Observer) -> Result<(), Error> {
        self.resume()?;
        self.timeline.iter_mut().for_each(Timeline::clear);
        self.restart();
        // Static bodies have no past to replay.
        self.index = if self.is_dynamic() { 0 } else { index };
        (self.index..=index).try_for_each(|index| self.advance_to(index, observer))
    }

    pub(super) fn rewind(&mut self, index: usize, observer: &dyn Observer) -> Result<(), Error> {
        let index = index.min(self.span()[1]);
        // With the timeline out of the way, the replay leaves it as it is.
        let Some(mut timeline) = self.timeline.take_if(|timeline| timeline.latest(index).is_some()) else {
            return self.start_over(index, observer);
        };
        let is_in_past = timeline.recalled.is_some();
        let mut given = timeline.recalled.take().unwrap_or(timeline.present.clone());
        let outcome = self.replay(&timeline, index, is_in_past, &mut given);
        timeline.recalled = Some(given);
        self.timeline = Some(timeline);
        outcome
    }

    /// `given` follows what the bodies have.
    fn replay(
        &mut self,
        timeline: &Timeline,
        index: usize,
        is_in_past: bool,
        given: &mut Arc<Inputs>,
    ) -> Result<(), Error> {
        let kept = timeline.latest(index).expect("the caller has found one");
        if !(is_in_past && (kept.index..=index).contains(&self.index) && self.time == self.time_of(self.index)) {
            self.recall(&kept.inputs, &std::mem::replace(given, kept.inputs.clone()))?;
            self.restore(&kept.snapshot);
            (self.index, self.time) = (kept.index, self.time_of(kept.index));
        }
        for next in self.index + 1..=index {
            for (time, inputs) in timeline.between(self.time, self.time_of(next)) {
                if time > self.time {
                    self.advance(self.index, time, &())?;
                }
                self.recall(inputs, &std::mem::replace(given, inputs.clone()))?;
            }
            self.advance_to(next, &())?;
        }
        Ok(())
    }
}
