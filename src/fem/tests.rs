//! The assembled derivatives against finite differences.

use super::terms::Elasticity;
use super::{Model, Order, Region};
use crate::linalg::BlockMatrix;
use crate::linalg::vector::stepped;
use crate::material::{Lame, Material, Model as Energy};
use crate::mesh::{Mesh, shapes};
use crate::solve::Term;
use glam::{DVec2, DVec3};
use nalgebra::{DMatrix, DVector};
use std::sync::Arc;

fn model(mesh: Mesh) -> Model {
    Model::new(Arc::new(mesh)).unwrap()
}

/// Linear and quadratic, in 3D and 2D. The quadratic ones have a region of another energy.
fn small_models() -> [Model; 4] {
    let quadratic = |mesh| {
        let other = Material::new(Energy::Linear, Lame { mu: 3.0, lambda: 1.0 }, 2.0);
        let model = Arc::new(Model::of_order(Arc::new(mesh), Order::Quadratic).unwrap());
        let regions = vec![Region { cells: [1, 4].into(), material: other }];
        Arc::unwrap_or_clone(model.with_regions(&material(Energy::Linear), regions))
    };
    [
        model(shapes::cuboid(DVec3::new(1.0, 0.8, 0.6), [3, 2, 2])),
        model(shapes::grid(DVec2::new(1.0, 0.7), [4, 3])),
        quadratic(shapes::cuboid(DVec3::new(1.5, 0.8, 0.7), [2, 1, 1])),
        quadratic(shapes::grid(DVec2::new(1.8, 1.1), [3, 2])),
    ]
}

fn material(model: Energy) -> Material {
    Material::new(model, Lame { mu: 2.0, lambda: 5.0 }, 1.0)
}

fn shaken(model: &Model, size: f64) -> Vec<DVec3> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut draw = |is_free: bool| if is_free { size * (random.f64() - 0.5) } else { 0.0 };
    model.nodes.rest.iter().map(|_| DVec3::new(draw(true), draw(true), draw(model.dimension() == 3))).collect()
}

fn elasticity(model: &Model, energy: Energy) -> Elasticity {
    Elasticity::new(Arc::new(model.clone()), material(energy))
}

fn hessian(model: &Model, energy: Energy, u: &[DVec3], filter: f64) -> DMatrix<f64> {
    let mut matrix = BlockMatrix::zeros(model.nodes.pattern.clone());
    elasticity(model, energy).add_hessian(u, filter, &mut matrix.starting_at(0));
    matrix.to_dense(model.dimension())
}

#[test]
fn gradient_and_hessian_match_finite_differences_with_and_without_inversion() {
    for model in small_models() {
        for (&energy, shake) in
            Energy::ALL.iter().flat_map(|energy| [0.0, 0.002, 0.1, 0.7].map(|shake| (energy, shake)))
        {
            let (u, size, step) = (shaken(&model, shake), model.dimension(), 1e-6);
            let term = elasticity(&model, energy);
            let (totals, gradient) = term.internal_forces(&u);
            assert_eq!(totals.inverted > 0, shake > 0.5);
            assert!(totals.inverted <= model.mesh.cell_count());
            assert_eq!(totals.energy.is_nan(), shake > 0.5 && energy == Energy::LogNeoHookean);
            if totals.energy.is_nan() {
                continue;
            }
            let matrix = hessian(&model, energy, &u, 0.0);
            for unknown in 0..matrix.nrows() {
                let mut nudge = vec![DVec3::ZERO; u.len()];
                nudge[unknown / size][unknown % size] = 1.0;
                let [after, before] = [step, -step].map(|step| term.internal_forces(&stepped(&u, step, &nudge)));
                let slope = (after.0.energy - before.0.energy) / (2.0 * step);
                assert!(
                    (slope - gradient[unknown / size][unknown % size]).abs() < 1e-6 * (1.0 + slope.abs()),
                    "{energy:?} at {shake}"
                );
                let column = DVector::from_fn(matrix.nrows(), |k, _| {
                    (after.1[k / size] - before.1[k / size])[k % size] / (2.0 * step)
                });
                assert!((column - matrix.column(unknown)).amax() < 1e-6 * matrix.amax(), "{energy:?} at {shake}");
            }
        }
    }
}

#[test]
fn the_full_filter_removes_negative_curvature_and_only_adds_stiffness() {
    for model in small_models() {
        for energy in [Energy::Arap, Energy::NeoHookean] {
            let [exact, filtered] = [0.0, 1.0].map(|filter| hessian(&model, energy, &shaken(&model, 0.7), filter));
            let rounding = 1e-10 * exact.amax();
            assert!(exact.symmetric_eigenvalues().min() < -1e-3);
            assert!(filtered.symmetric_eigenvalues().min() > -rounding);
            assert!((filtered - exact).symmetric_eigenvalues().min() > -rounding);
        }
    }
}
