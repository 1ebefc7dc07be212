//! The rigid-body modes that constraints leave free.

use super::component::{Component, site_of};
use glam::DVec3;
use nalgebra::{Matrix6, Vector6};

/// A small rigid motion.
#[derive(Clone, Copy, Debug)]
pub struct RigidMotion {
    shift: DVec3,
    turn: DVec3,
}

impl RigidMotion {
    pub fn at(self, point: DVec3) -> DVec3 {
        self.shift + self.turn.cross(point)
    }

    /// A basis of the motions that move none of these rows.
    pub fn null_space(component: &Component, rows: impl IntoIterator<Item = usize>) -> Vec<Self> {
        let mut gram = Matrix6::zeros();
        for row in rows {
            let axis = DVec3::AXES[row % 3];
            for point in component.fixed_with(site_of(row)) {
                let jacobian = Vector6::from_row_slice([axis, point.cross(axis)].map(DVec3::into).as_flattened());
                gram += jacobian * jacobian.transpose();
            }
        }
        let eigen = gram.symmetric_eigen();
        let free = (0..6).filter(|&mode| eigen.eigenvalues[mode] <= 1e-12 * eigen.eigenvalues.max());
        let halves =
            |mode: usize| [0, 3].map(|first| DVec3::from_slice(&eigen.eigenvectors.as_slice()[6 * mode + first..]));
        free.map(halves).map(|[shift, turn]| Self { shift, turn }).collect()
    }
}
