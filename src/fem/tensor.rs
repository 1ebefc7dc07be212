//! Symmetric tensors as six numbers, and the scalars of a stress.

use crate::linalg::mat3::{Mat3, matrix};
use glam::DVec3;

/// In the order xx, yy, zz, xy, yz, xz.
pub(super) type Symmetric = [f64; 6];

/// The symmetric part.
pub(super) fn packed(tensor: &Mat3<f64>) -> Symmetric {
    let mean = |i: usize, j: usize| (tensor[i][j] + tensor[j][i]) / 2.0;
    [tensor[0][0], tensor[1][1], tensor[2][2], mean(0, 1), mean(1, 2), mean(0, 2)]
}

pub(super) fn unpacked([xx, yy, zz, xy, yz, xz]: Symmetric) -> Mat3<f64> {
    Mat3([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
}

/// All nine entries, by rows.
pub(super) fn by_rows(tensor: Symmetric) -> [f64; 9] {
    bytemuck::cast(unpacked(tensor).0)
}

/// Positive where the material is squeezed.
pub(super) fn pressure(stress: &Symmetric) -> f64 {
    -(stress[0] + stress[1] + stress[2]) / 3.0
}

/// The same deviator, with another pressure.
pub(super) fn with_pressure(mut stress: Symmetric, new: f64) -> Symmetric {
    let change = pressure(&stress) - new;
    stress[..3].iter_mut().for_each(|normal| *normal += change);
    stress
}

/// The sum of the squares of the deviator's nine entries.
pub(super) fn deviator_squared(stress: &Symmetric) -> f64 {
    unpacked(with_pressure(*stress, 0.0)).norm_squared()
}

pub(super) fn von_mises(stress: &Symmetric) -> f64 {
    (1.5 * deviator_squared(stress)).sqrt()
}

pub(super) fn traction(stress: Symmetric, normal: DVec3) -> DVec3 {
    unpacked(stress).0.map(|row| DVec3::from(row).dot(normal)).into()
}

/// The eigenvalues, greatest first: 2 r cos(a - 2 pi k / 3) - p, with r^2 = |s|^2 / 6 and cos 3a = det(s / r) / 2.
pub(super) fn principal(stress: &Symmetric) -> [f64; 3] {
    let radius = (deviator_squared(stress) / 6.0).sqrt();
    let deviator = unpacked(with_pressure(*stress, 0.0));
    let unit = glam::DMat3::from_cols_array_2d(&matrix!(i, j => deviator[i][j] / radius).0);
    let angle = if radius > 0.0 { (unit.determinant() / 2.0).clamp(-1.0, 1.0).acos() / 3.0 } else { 0.0 };
    [0.0, 1.0, 2.0].map(|k| 2.0 * radius * (angle - k * std::f64::consts::TAU / 3.0).cos() - pressure(stress))
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::DMat3;

    #[test]
    fn principal_stresses_are_those_of_a_turned_diagonal_greatest_first() {
        let turn = DMat3::from_rotation_x(0.4) * DMat3::from_rotation_y(0.9) * DMat3::from_rotation_z(-1.3);
        for expected in [[5.0, 2.0, -7.0], [3.0, 0.0, 0.0], [1.0, 1.0, -2.0], [-4.0; 3], [0.0; 3]] {
            let tensor = turn * DMat3::from_diagonal(expected.into()) * turn.transpose();
            let found = principal(&packed(&Mat3(tensor.to_cols_array_2d())));
            assert!(DVec3::from(found).abs_diff_eq(expected.into(), 1e-6), "{found:?}");
        }
    }
}
