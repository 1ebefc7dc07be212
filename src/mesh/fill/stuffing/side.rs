//! Which side of the surface a node of the lattice is on.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Outside,
    /// Moved onto the surface.
    On,
    Inside,
    /// Held inside, with room around it, wherever the surface is.
    Pinned,
}

impl Side {
    pub fn is_in(self) -> bool {
        matches!(self, Self::Inside | Self::Pinned)
    }
}
