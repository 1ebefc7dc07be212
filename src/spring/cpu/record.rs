//! The forces of one step that are measured.

use glam::DVec3;

/// In order of slot.
#[derive(Default)]
pub struct Record {
    /// A collider, and its force on some points.
    pub collider_forces: Vec<(usize, DVec3)>,
    /// For each boundary point, the force of its holds along the world's axes.
    pub reactions: Vec<DVec3>,
}
