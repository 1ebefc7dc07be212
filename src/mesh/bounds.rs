//! Axis-aligned boxes.

use glam::DVec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { low: point, high: point }))
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    pub fn is_empty(self) -> bool {
        self.low.cmpgt(self.high).any()
    }

    pub fn contains(self, point: DVec3) -> bool {
        self.low.cmple(point).all() && point.cmple(self.high).all()
    }

    pub fn meets(self, other: Self) -> bool {
        self.low.cmple(other.high).all() && other.low.cmple(self.high).all()
    }

    pub fn size(self) -> DVec3 {
        self.high - self.low
    }

    pub fn center(self) -> DVec3 {
        (self.low + self.high) / 2.0
    }

    pub fn diagonal(self) -> f64 {
        self.size().length()
    }

    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|k| DVec3::select([k & 1 > 0, k & 2 > 0, k & 4 > 0].into(), self.high, self.low))
    }

    /// The axis along which the box has no thickness, to the precision of a file of `f32`.
    pub fn flat_axis(self) -> Option<usize> {
        (0..3).rev().find(|&axis| self.size()[axis] <= 1e-6 * self.diagonal())
    }
}
