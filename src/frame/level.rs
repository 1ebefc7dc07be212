//! How an answer changed as its mesh was refined.

/// One round of refinement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeshLevel {
    pub cells: usize,
    /// The elastic energy, in joules, in the pose that has most.
    pub energy: f64,
    /// The estimated error, as a share of the energy, in the pose where that is greatest.
    pub error: f64,
}
