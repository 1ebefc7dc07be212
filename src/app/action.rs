//! Everything that a user can ask of the window.

use super::drag::DragTarget;
use super::recovery::RecoveryFile;
use super::{Change, Focus, Tool};
use crate::mesh::Pose;
use crate::study::Source;
use crate::world::{Backend, Pointer};
use std::path::PathBuf;

#[derive(Clone)]
pub enum Action {
    // The scene.
    /// Changes the scene, as seen from the pane in focus.
    Edit(Vec<Change>),
    Undo,
    Redo,
    /// Starts fitting the contact of the body in focus to its twin, or with `false` stops the fit.
    FitContact(bool),
    /// Refines the meshes of static bodies for the scene as it is, as a drag alone does not.
    Refine,

    // The simulation. In the Newton view, the first four go through its iterations instead.
    Play(bool),
    /// Pauses and goes on by one frame, or by one time step of the rigid bodies.
    Nudge,
    /// Pauses and goes back by one frame.
    Back,
    Reset,
    /// Pauses and goes to the frame nearest this time.
    Seek(f64),
    /// Shows this iteration in the Newton view.
    ShowIteration(usize),
    /// Holds the body of this name by a handle that is no part of the scene, or lets it go.
    Grab(String, Option<Pointer>),
    ComputeOn(Backend),
    /// Stops a long computation, until something changes.
    CancelWork,
    ClearPlots,

    // The record of a drag.
    /// The pointer starts to drag something that has this pose.
    StartDrag(DragTarget, Pose),
    ContinueDrag(Pose),
    /// Writes the last drag into the scene as keys.
    KeepDrag,

    // What the window shows.
    Focus(Focus),
    UseTool(Tool),
    FrameAll,
    TogglePanels,
    ShowHelp,
    ShowGallery,
    CloseDialog,
    /// Says why something cannot be done.
    ShowError(String),
    DismissError,
    Lecture(bool),
    Dark(bool),

    // Opening and saving.
    /// Asks which file to open.
    Browse,
    /// This and `Close` ask first if there is unsaved work.
    Open(Source),
    /// Opens the scene that is this many further on in the gallery, or in its folder.
    TurnPage(isize),
    CancelOpening,
    Close,
    /// Does an `Open` or a `Close` without asking about unsaved work.
    Confirmed(Box<Action>),
    /// Saves, asking for a name if there is none or `rename` is set, and does `then` if that worked.
    Save {
        rename: bool,
        then: Option<Box<Action>>,
    },
    SaveTo {
        path: PathBuf,
        then: Option<Box<Action>>,
    },
    /// Replaces the unsaved work by the scene's file, which has changed on disk, or with `false` keeps the work.
    Reload(bool),
    /// Opens the unsaved work that a crash left behind.
    Restore(RecoveryFile),
    /// Asks which measured curve to put on the test bench.
    BrowseCurves,
    LoadCurve(PathBuf),

    // Exports. Each `Ask` opens the file picker.
    AskExport,
    /// Writes the pane in focus as OBJ, or its body in focus as VTU.
    Export(PathBuf),
    AskPicture,
    AskFilm,
    /// Writes a picture or a film, as the extension says.
    Capture(PathBuf),
    /// Cancels a film, or dismisses the message that a file is written.
    EndCapture,
    AskCsv(usize),
    /// Writes the numbers of the plot of this index.
    SaveCsv(usize, PathBuf),
}

impl From<Change> for Action {
    fn from(change: Change) -> Self {
        Self::Edit(vec![change])
    }
}
