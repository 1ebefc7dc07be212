//! What must hold for every energy: those in the table, the same ones typed, and the starting points for typing.

mod bench;
mod curves;
mod typed;
mod window;

use crate::support::{assert_near, seeded};
use glam::{DMat3, DQuat, DVec3};
use pliant::linalg::mat3::{Mat3, across};
use pliant::linalg::svd::{Svd, compose};
use pliant::material::typed::PRESETS;
use pliant::material::{Energy, ForEnergy, Lame, Material, Model, Modes};
use pliant::scene::MaterialSpec;
use proptest::prelude::*;
use std::sync::LazyLock;

const LAME: Lame = Lame { mu: 3.0, lambda: 7.0 };

fn ours(matrix: DMat3) -> Mat3<f64> {
    Mat3(matrix.transpose().to_cols_array_2d())
}

fn theirs(matrix: Mat3<f64>) -> DMat3 {
    DMat3::from_cols_array_2d(&matrix.0).transpose()
}

fn built_in(model: Model) -> Material {
    Material::new(model, LAME, 1.0)
}

fn spec(energy: &str, params: &[(&str, f64)]) -> MaterialSpec {
    MaterialSpec {
        model: Model::Custom,
        shear: Some(LAME.mu),
        lambda: Some(LAME.lambda),
        energy: Some(energy.into()),
        params: params.iter().map(|&(name, value)| (name.into(), value)).collect(),
        ..MaterialSpec::default()
    }
}

/// Each with its name, and its lambda at small strain.
static EVERY: LazyLock<Vec<(String, Material, f64)>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for &model in Model::ALL {
        let lambda = if model == Model::Arap { 0.0 } else { LAME.lambda };
        all.push((model.name().into(), built_in(model), lambda));
        all.extend(model.typed().map(|text| (text.into(), spec(text, &[]).material(), lambda)));
    }
    all.extend(PRESETS.iter().map(|one| (one.name.into(), spec(one.energy, one.params).material(), LAME.lambda)));
    all
});

/// Energy and stress at G = F - I.
fn evaluate(material: &Material, g: DMat3) -> (f64, DMat3) {
    let (energy, stress) = material.evaluate(&ours(g), false);
    (energy, theirs(stress))
}

/// How the stress at F = diag(stretches) changes along `way`, by the material's modes.
fn stress_change(material: &Material, stretches: [f64; 3], way: DMat3) -> DMat3 {
    struct At([f64; 3]);
    impl ForEnergy for At {
        type Output = Modes<f64>;
        fn run<E: Energy>(self, energy: &E) -> Self::Output {
            energy.modes(self.0)
        }
    }
    let (modes, way, mut change) = (material.run(At(stretches)), ours(way), Mat3::diagonal(0.0));
    for k in 0..3 {
        let (i, j) = across(k);
        let (even, odd) = (modes.flip[k] * (way[i][j] + way[j][i]), modes.twist[k] * (way[i][j] - way[j][i]));
        (change[i][j], change[j][i]) = ((even + odd) / 2.0, (even - odd) / 2.0);
        change[k][k] = (0..3).map(|other| modes.stretch[k][other] * way[other][other]).sum();
    }
    theirs(change)
}

fn norm(matrix: DMat3) -> f64 {
    ours(matrix).norm_squared().sqrt()
}

fn matrices(size: f64) -> impl Strategy<Value = DMat3> {
    prop::array::uniform9(-size..size).prop_map(|entries| DMat3::from_cols_array(&entries))
}

fn rotations() -> impl Strategy<Value = DMat3> {
    prop::array::uniform3(-3.0..3.0).prop_map(|vector| DMat3::from_quat(DQuat::from_scaled_axis(vector.into())))
}

#[test]
fn the_rest_shape_has_no_energy_and_no_stress() {
    for (name, material, _) in &*EVERY {
        assert_eq!(evaluate(material, DMat3::ZERO), (0.0, DMat3::ZERO), "{name}");
        assert!(material.typed().is_none() || material.notes(false).is_empty(), "{name}");
    }
}

#[test]
fn a_uniform_stretch_gives_the_closed_forms() {
    let (g, log) = (DMat3::from_diagonal(DVec3::new(1.0, 0.0, -0.25)), 1.5f64.ln());
    for (model, expected) in [
        (Model::Linear, 3.0 * 1.0625 + 3.5 * 0.5625),
        (Model::Arap, 3.0 * 1.0625),
        (Model::NeoHookean, 1.5 * 2.5625 - 3.0 * 0.5 + 5.0 * 0.25),
        (Model::LogNeoHookean, 1.5 * 2.5625 - 3.0 * log + 3.5 * log * log),
        (Model::Stvk, 3.0 * (2.25 + 0.21875 * 0.21875) + 3.5 * 1.28125 * 1.28125),
        (Model::Corotated, 3.0 * 1.0625 + 3.5 * 0.5625),
    ] {
        assert_near(evaluate(&built_in(model), g).0, expected, 1e-14);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn stress_is_the_derivative_of_energy(g in matrices(1.2), way in matrices(1.0)) {
        for (name, material, _) in &*EVERY {
            // Differences mean nothing beside the edge of an energy's domain.
            if [1e-2, -1e-2].iter().all(|&step| evaluate(material, g + way * step).0.is_finite()) {
                let slope = (evaluate(material, g + way * 1e-6).0 - evaluate(material, g - way * 1e-6).0) / 2e-6;
                let power: f64 = (0..3).map(|k| evaluate(material, g).1.col(k).dot(way.col(k))).sum();
                prop_assert!((slope - power).abs() < 1e-5 * (1.0 + power.abs()), "{name}");
            }
        }
    }

    #[test]
    fn the_modes_are_the_derivative_of_stress_at_repeated_stretches_too(
        base in prop_oneof![Just(1.0), 0.6..1.7],
        gaps in prop::array::uniform2(prop_oneof![Just(0.0), Just(1e-13), Just(9e-6), Just(2e-5), -0.3..0.3]),
        way in matrices(1.0),
    ) {
        let stretches = [base, base + gaps[0], base + gaps[1]];
        let g = DMat3::from_diagonal(stretches.into()) - DMat3::IDENTITY;
        for (name, material, _) in &*EVERY {
            let change = (evaluate(material, g + way * 1e-6).1 - evaluate(material, g - way * 1e-6).1) / 2e-6;
            prop_assert!(norm(stress_change(material, stretches, way) - change) < 1e-7 * norm(change), "{name}");
        }
    }

    #[test]
    fn turning_before_or_after_changes_nothing(g in matrices(0.3), after in rotations(), before in rotations()) {
        for (name, material, _) in EVERY.iter().filter(|entry| !entry.1.model.is_quadratic()) {
            let (energy, stress) = evaluate(material, g);
            let turned = evaluate(material, after * (DMat3::IDENTITY + g) * before - DMat3::IDENTITY);
            assert_near(turned.0, energy, 1e-11);
            prop_assert!(norm(turned.1 - after * stress * before) < 1e-11 * norm(stress), "{name}");
        }
    }

    #[test]
    fn a_tiny_strain_is_linear_elasticity_under_any_rotation(g in matrices(1e-8), turn in rotations()) {
        let strain = (g + g.transpose()) * 0.5;
        let (square, trace) = (ours(strain).norm_squared(), ours(strain).trace());
        for (name, material, lambda) in &*EVERY {
            let turn = if material.model.is_quadratic() { DMat3::IDENTITY } else { turn };
            let (energy, stress) = evaluate(material, turn * (DMat3::IDENTITY + g) - DMat3::IDENTITY);
            let hooke = strain * 2.0 * LAME.mu + DMat3::IDENTITY * lambda * trace;
            assert_near(energy, LAME.mu * square + lambda / 2.0 * trace * trace, 1e-5);
            prop_assert!(norm(stress - turn * hooke) < 1e-5 * norm(hooke), "{name}");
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
