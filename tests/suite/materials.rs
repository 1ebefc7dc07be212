//! What must hold for every energy in the table.

use crate::support::{assert_near, seeded};
use glam::{DMat3, DQuat, DVec3};
use pliant::material::lanes::Mat3;
use pliant::material::svd::{Svd, compose};
use pliant::material::{Lame, Material, Model};
use proptest::prelude::*;

const LAME: Lame = Lame { mu: 3.0, lambda: 7.0 };

fn ours(matrix: DMat3) -> Mat3<f64> {
    Mat3(matrix.transpose().to_cols_array_2d())
}

fn theirs(matrix: Mat3<f64>) -> DMat3 {
    DMat3::from_cols_array_2d(&matrix.0).transpose()
}

/// Energy and stress at G = F - I.
fn evaluate(model: Model, g: DMat3) -> (f64, DMat3) {
    let (energy, stress) = Material::new(model, LAME, 1.0).evaluate(&ours(g), false);
    (energy, theirs(stress))
}

fn matrices(size: f64) -> impl Strategy<Value = DMat3> {
    prop::array::uniform9(-size..size).prop_map(|entries| DMat3::from_cols_array(&entries))
}

fn rotations() -> impl Strategy<Value = DMat3> {
    prop::array::uniform3(-3.0..3.0).prop_map(|vector| DMat3::from_quat(DQuat::from_scaled_axis(vector.into())))
}

#[test]
fn the_rest_shape_has_no_energy_and_no_stress() {
    for &model in Model::ALL {
        assert_eq!(evaluate(model, DMat3::ZERO), (0.0, DMat3::ZERO));
    }
}

#[test]
fn a_uniform_stretch_gives_the_closed_forms() {
    let g = DMat3::from_diagonal(DVec3::new(1.0, 0.0, -0.25));
    assert_near(evaluate(Model::Linear, g).0, 3.0 * 1.0625 + 3.5 * 0.5625, 1e-14);
    assert_near(evaluate(Model::Arap, g).0, 3.0 * 1.0625, 1e-14);
    assert_near(evaluate(Model::NeoHookean, g).0, 1.5 * 2.5625 - 3.0 * 0.5 + 5.0 * 0.25, 1e-14);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn stress_is_the_derivative_of_energy(g in matrices(1.2), way in matrices(1.0)) {
        let is_upright = (DMat3::IDENTITY + g).determinant() > 0.01;
        for &model in Model::ALL.iter().filter(|&&model| is_upright || model != Model::LogNeoHookean) {
            let slope = (evaluate(model, g + way * 1e-6).0 - evaluate(model, g - way * 1e-6).0) / 2e-6;
            let power: f64 = (0..3).map(|k| evaluate(model, g).1.col(k).dot(way.col(k))).sum();
            prop_assert!((slope - power).abs() < 1e-5 * (1.0 + power.abs()), "{model:?}");
        }
    }

    #[test]
    fn a_tiny_strain_keeps_its_energy_under_any_rotation(g in matrices(1e-8), turn in rotations()) {
        let strain = (g + g.transpose()) * 0.5;
        let (square, trace) = (ours(strain).norm_squared(), ours(strain).trace());
        for &model in Model::ALL.iter().filter(|model| !model.is_quadratic()) {
            let lambda = if model == Model::Arap { 0.0 } else { LAME.lambda };
            let turned = turn * (DMat3::IDENTITY + g) - DMat3::IDENTITY;
            assert_near(evaluate(model, turned).0, LAME.mu * square + lambda / 2.0 * trace * trace, 1e-5);
        }
    }

    #[test]
    fn the_svd_has_rotations_and_a_signed_last_stretch(
        left in rotations(),
        right in rotations(),
        stretches in prop::array::uniform3(prop_oneof![Just(0.0), Just(1.0), -2.0..2.0]),
    ) {
        let f = left * DMat3::from_diagonal(stretches.into()) * right;
        let Svd { u, stretches: found, v } = Svd::new(&ours(f), false);
        prop_assert!(theirs(compose(&u, found, &v)).abs_diff_eq(f, 1e-13));
        for factor in [theirs(u), theirs(v)] {
            prop_assert!((factor * factor.transpose()).abs_diff_eq(DMat3::IDENTITY, 1e-13) && factor.determinant() > 0.0);
        }
        prop_assert!(found[0] >= found[1] - 1e-13 && found[1] >= found[2].abs() - 1e-13);
    }
}
