//! What a world can be told to do, and how that can fail.

use crate::mesh::Key;
use crate::scene::{HoldSpec, KeyPath, Scene, SceneError};
use glam::DVec3;
use std::sync::Arc;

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
    /// Goes to this frame of [`World::span`](super::World::span), as it was. Any other command goes on from there under the latest scene,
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

/// Why a command was not carried out.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The scene is at fault.
    #[error(transparent)]
    Input(#[from] SceneError),
    /// A solver failed. The text names the body, the frame, the cause and the cure.
    #[error("{0}")]
    Failed(String),
    /// The observer asked to stop. `Settle` goes on from there.
    #[error("the solve was interrupted")]
    Interrupted,
}

impl Error {
    /// As a fault of the scene, which is `at` that place unless it has its own.
    pub(super) fn in_scene(self, at: &KeyPath) -> SceneError {
        if let Self::Input(error) = self { error } else { at.error(self.to_string()) }
    }
}
