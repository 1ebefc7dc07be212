//! A shape that a pin or handle gives its nodes, so that it can hold a strained part as it is.

use crate::notation::Vector;
use glam::DVec3;
use nalgebra::{Matrix4, Matrix4x3, Vector4};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A place between the samples follows the plane through about this many of the nearest.
const NEIGHBOURS: usize = 16;

/// The samples are sorted along this direction, which no flat face of a mesh is likely to be across.
const SWEEP: DVec3 = DVec3::new(0.48, 0.6, 0.64);

/// How far one place is moved from rest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// The place at rest.
    #[schemars(with = "Vector")]
    pub at: DVec3,
    /// Metres, before the keys turn it.
    #[schemars(with = "Vector")]
    pub by: DVec3,
}

/// A displacement that is known at some places, and interpolated between them, so that it suits any mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Offsets {
    samples: Vec<Offset>,
    /// A place this near to a sample is that sample.
    rounding: f64,
}

impl Offsets {
    /// For a body with this diagonal. `None` with no samples.
    pub fn new(samples: &[Offset], size: f64) -> Option<Self> {
        let mut samples = samples.to_vec();
        samples.sort_by(|a, b| a.at.dot(SWEEP).total_cmp(&b.at.dot(SWEEP)));
        (!samples.is_empty()).then_some(Self { samples, rounding: 1e-5 * size })
    }

    fn within(&self, place: DVec3, radius: f64) -> impl Iterator<Item = &Offset> {
        let [first, end] = [-radius, radius]
            .map(|reach| self.samples.partition_point(|sample| sample.at.dot(SWEEP) < place.dot(SWEEP) + reach));
        self.samples[first..end].iter().filter(move |sample| sample.at.distance_squared(place) <= radius * radius)
    }

    /// Moving least squares (Lancaster and Salkauskas 1981), which goes through the samples and keeps a uniform strain.
    pub fn at(&self, place: DVec3) -> DVec3 {
        let gap = |sample: &Offset| sample.at.distance_squared(place);
        if let Some(own) = self.within(place, self.rounding).min_by(|a, b| gap(a).total_cmp(&gap(b))) {
            return own.by;
        }
        let mut radius = 128.0 * self.rounding;
        while self.within(place, radius).count() < NEIGHBOURS.min(self.samples.len()) {
            radius *= 1.5;
        }
        let (mut normal, mut right) = (Matrix4::zeros(), Matrix4x3::zeros());
        for sample in self.within(place, radius) {
            let arm = (sample.at - place) / radius;
            let row = Vector4::new(1.0, arm.x, arm.y, arm.z);
            let weight = arm.length_squared().powi(-2);
            normal.ger(weight, &row, &row, 1.0);
            right.ger(weight, &row, &sample.by.to_array().into(), 1.0);
        }
        // Across samples that lie in a line or a plane, the slope is open, and this makes it zero.
        let ridge = 1e-9 * normal.fixed_view::<3, 3>(1, 1).trace();
        (1..4).for_each(|k| normal[(k, k)] += ridge);
        let mean = right.row(0) / normal[(0, 0)];
        let fit = normal.cholesky().map_or(mean, |normal| normal.solve(&right).row(0).into_owned());
        DVec3::new(fit[0], fit[1], fit[2])
    }
}
