//! What the worker threads tell the window.

use super::recording::DragRecording;
use crate::app::session::Revision;
use crate::frame::{Measurements, MeshLevel, Record};
use crate::render::Pane;
use crate::world::Backend;
use std::sync::Arc;
use std::time::Instant;

/// All that the window knows of the simulation.
#[derive(Clone, Default)]
pub struct Report {
    /// One for each variant.
    pub panes: Arc<Vec<Pane>>,
    /// What the view draws: `panes`, or their overlay.
    pub shown: Arc<Vec<Pane>>,
    /// One for each pane.
    pub statuses: Arc<Vec<PaneStatus>>,
    /// How many of the window's calls to the scheduler have taken full effect.
    pub calls_done: u64,
    pub is_playing: bool,
    /// Whether it is playing, and waits for something to disturb the bodies.
    pub is_at_rest: bool,
    /// Whether time changes anything.
    pub can_play: bool,
    /// Whether every pane has had its first solve.
    pub has_started: bool,
    pub activity: Option<Activity>,
    /// Why the simulation stopped.
    pub failure: Option<String>,
    /// Simulated time over wall time, while playing.
    pub share_of_real_time: f64,
    pub backend: Backend,
    /// The share that is done of the precomputation that fills idle time.
    pub precomputed: Option<f64>,
}

impl Report {
    /// The values besides the panes whose change needs a repaint.
    pub(super) fn fingerprint(&self) -> impl PartialEq + use<> {
        let flags = [self.is_playing, self.is_at_rest, self.can_play];
        (self.calls_done, flags, self.activity.as_ref().map(|activity| activity.share), self.backend, self.precomputed)
    }
}

/// How one pane is doing.
#[derive(Clone, Default)]
pub struct PaneStatus {
    /// What has been measured so far.
    pub record: Record,
    /// For each body, the constants that its solver uses.
    pub constants: Arc<Vec<Measurements>>,
    /// For each deformable body, as a share of its volume at rest. It is empty if there is only one pane.
    pub volume_changes: Vec<Option<f64>>,
    /// The greatest among its static bodies, when that was last estimated.
    pub mesh_error: Option<f64>,
    /// Whether they have changed since.
    pub needs_estimate: bool,
    /// For each deformable body, the rounds in which its mesh was refined.
    pub mesh_levels: Vec<Vec<MeshLevel>>,
    /// Whether some mesh has yet to be refined for the scene as it is.
    pub awaits_refinement: bool,
    /// The first and last time that the timeline holds.
    pub span: [f64; 2],
    /// Computing time for a frame, smoothed while playing.
    pub seconds: f64,
    /// The last drag of a dynamic body.
    pub last_drag: Option<Arc<DragRecording>>,
    pub failure: Option<String>,
    pub(super) has_started: bool,
    pub(super) precomputed: Option<f64>,
}

/// Precomputation that the pane is waiting for.
#[derive(Clone)]
pub struct Activity {
    pub task: String,
    /// How much is done. Work that does not report this cannot be cancelled.
    pub share: Option<f64>,
    pub since: Instant,
}

/// An edit that a world could not take.
pub struct Rejection {
    pub message: String,
    /// The revision that the world still has.
    pub accepted: Revision,
}
