//! The commands that wait for a pane's worker, merged so that the newest edit and pointer position win.

use crate::app::session::Revision;
use crate::scene::{BodySpec, Scene};
use crate::world::{Command, Pointer};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// What waiting input may interrupt, once that has taken a while.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interrupts {
    #[default]
    Nothing,
    Solve,
    /// Precomputation too. That would start again from nothing, so a drag leaves it alone.
    Anything,
}

impl Interrupts {
    pub fn of_edit(old: &Scene, new: &Scene) -> Self {
        let without_handles = |body: &BodySpec| BodySpec { handles: Vec::new(), ..body.clone() };
        if has_same_physics(old, new) {
            Self::Nothing
        } else if old.bodies.iter().map(without_handles).eq(new.bodies.iter().map(without_handles)) {
            Self::Solve
        } else {
            Self::Anything
        }
    }
}

/// Whether two scenes differ only in how they are shown.
pub fn has_same_physics(a: &Scene, b: &Scene) -> bool {
    a.world == b.world
        && a.colliders == b.colliders
        && a.bodies == b.bodies
        && a.folder == b.folder
        && a.view.corners == b.view.corners
}

pub struct Edit {
    pub revision: Arc<Revision>,
    /// Panes of the same shapes share this lock, so that the first prepares the shapes and the others reuse them.
    pub shape_lock: Arc<Mutex<()>>,
    /// Whether the world takes the edit even if its physics is unchanged, as it must for another back end.
    pub is_forced: bool,
}

/// What a worker does in one go, in the order of the fields.
#[derive(Default)]
pub struct Batch {
    pub edit: Option<Edit>,
    /// The arguments of each [`Command::Grab`].
    pub grabs: Vec<(String, Option<Pointer>)>,
    pub clears_record: bool,
    /// Whether to leave an unfinished solve as it is.
    pub cancels_solve: bool,
    /// The command that changes the time. It ends the batch, so that every frame is published.
    pub advance: Option<Command>,
    interrupts: Interrupts,
}

#[derive(Default)]
pub struct CommandQueue {
    batches: VecDeque<Batch>,
}

impl CommandQueue {
    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Whether a waiting command changes the time.
    pub fn has_advance(&self) -> bool {
        self.batches.iter().any(|batch| batch.advance.is_some())
    }

    pub fn interrupts(&self) -> Interrupts {
        self.batches.iter().map(|batch| batch.interrupts).max().unwrap_or_default()
    }

    pub fn pop(&mut self) -> Option<Batch> {
        self.batches.pop_front()
    }

    /// The batch that takes new input.
    fn open_batch(&mut self, interrupts: Interrupts) -> &mut Batch {
        if self.batches.back().is_none_or(|batch| batch.advance.is_some()) {
            self.batches.push_back(Batch::default());
        }
        let batch = self.batches.back_mut().expect("there is one now");
        batch.interrupts = batch.interrupts.max(interrupts);
        batch
    }

    pub fn edit(&mut self, mut edit: Edit, interrupts: Interrupts) {
        let batch = self.open_batch(interrupts);
        edit.is_forced |= batch.edit.as_ref().is_some_and(|earlier| earlier.is_forced);
        batch.edit = Some(edit);
        batch.cancels_solve &= interrupts == Interrupts::Nothing;
    }

    /// A move replaces the one before it, but not a release.
    pub fn grab(&mut self, body: String, pointer: Option<Pointer>) {
        let batch = self.open_batch(Interrupts::Solve);
        batch.grabs.pop_if(|(_, earlier)| earlier.is_some() && pointer.is_some());
        batch.grabs.push((body, pointer));
        batch.cancels_solve = false;
    }

    pub fn clear_record(&mut self) {
        self.open_batch(Interrupts::Nothing).clears_record = true;
    }

    pub fn cancel_solve(&mut self) {
        self.open_batch(Interrupts::Anything).cancels_solve = true;
    }

    /// Adds a command that changes the time. A rewind replaces one that comes just before it.
    pub fn advance(&mut self, command: Command) {
        if let (Some(Batch { advance: Some(Command::Rewind(frame)), .. }), Command::Rewind(newer)) =
            (self.batches.back_mut(), &command)
        {
            *frame = *newer;
            return;
        }
        let is_jump = matches!(command, Command::Rewind(_) | Command::Reset);
        self.open_batch(if is_jump { Interrupts::Solve } else { Interrupts::Nothing }).advance = Some(command);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::DVec3;

    #[test]
    fn the_newest_pointer_and_rewind_win_but_no_release_or_step_is_lost() {
        let at = |x: f64| Some(Pointer::Point { own: DVec3::X * x, keys: Vec::new() });
        let mut queue = CommandQueue::default();
        queue.advance(Command::Step);
        assert_eq!(queue.interrupts(), Interrupts::Nothing);
        for pointer in [at(1.0), at(2.0), None, at(3.0)] {
            queue.grab("body".into(), pointer);
        }
        queue.advance(Command::Rewind(7));
        queue.advance(Command::Rewind(4));
        assert_eq!(queue.interrupts(), Interrupts::Solve);

        assert!(matches!(queue.pop(), Some(Batch { advance: Some(Command::Step), grabs, .. }) if grabs.is_empty()));
        let batch = queue.pop().unwrap();
        let x = |pointer: &Option<Pointer>| match pointer {
            Some(Pointer::Point { own, .. }) => Some(own.x),
            _ => None,
        };
        assert_eq!(batch.grabs.iter().map(|grab| x(&grab.1)).collect::<Vec<_>>(), [Some(2.0), None, Some(3.0)]);
        assert!(matches!(batch.advance, Some(Command::Rewind(4))) && queue.is_empty());
    }
}
