//! The assembled derivatives against finite differences, and the sparse factor against a dense one.

use super::sparse::{Block, Factor, Scalar};
use super::vector::stepped;
use super::{Model, Order, Region};
use crate::material::{Lame, Material, Model as Energy};
use crate::mesh::{Mesh, shapes};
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
    model.rest.iter().map(|_| DVec3::new(draw(true), draw(true), draw(model.dimension() == 3))).collect()
}

fn hessian(model: &Model, energy: Energy, u: &[DVec3], filter: f64) -> Vec<Block> {
    let mut blocks = Vec::new();
    model.hessian(&material(energy), u, 0.0, filter, &mut blocks);
    blocks
}

fn dense(model: &Model, blocks: &[Block]) -> DMatrix<f64> {
    let size = model.dimension();
    let mut matrix = DMatrix::zeros(size * model.rest.len(), size * model.rest.len());
    for ((column, row), block) in model.analysis.lower.entries().zip(blocks) {
        for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
            matrix[(size * row + i, size * column + j)] = block[3 * j + i];
            matrix[(size * column + j, size * row + i)] = block[3 * j + i];
        }
    }
    matrix
}

#[test]
fn gradient_and_hessian_match_finite_differences_with_and_without_inversion() {
    for model in small_models() {
        for (&energy, shake) in
            Energy::ALL.iter().flat_map(|energy| [0.0, 0.002, 0.1, 0.7].map(|shake| (energy, shake)))
        {
            let (u, size, step) = (shaken(&model, shake), model.dimension(), 1e-6);
            let (totals, gradient) = model.gradient(&material(energy), &u, None);
            assert_eq!(totals.inverted > 0, shake > 0.5);
            assert!(totals.inverted <= model.mesh.cell_count());
            assert_eq!(totals.energy.is_nan(), shake > 0.5 && energy == Energy::LogNeoHookean);
            if totals.energy.is_nan() {
                continue;
            }
            let matrix = dense(&model, &hessian(&model, energy, &u, 0.0));
            for unknown in 0..matrix.nrows() {
                let mut nudge = vec![DVec3::ZERO; u.len()];
                nudge[unknown / size][unknown % size] = 1.0;
                let [after, before] =
                    [step, -step].map(|step| model.gradient(&material(energy), &stepped(&u, step, &nudge), None));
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
            let [exact, filtered] =
                [0.0, 1.0].map(|filter| dense(&model, &hessian(&model, energy, &shaken(&model, 0.7), filter)));
            let rounding = 1e-10 * exact.amax();
            assert!(exact.symmetric_eigenvalues().min() < -1e-3);
            assert!(filtered.symmetric_eigenvalues().min() > -rounding);
            assert!((filtered - exact).symmetric_eigenvalues().min() > -rounding);
        }
    }
}

/// The elastic Hessian, plus `shift` on its diagonal.
fn shifted(model: &Model, shift: f64) -> Vec<Block> {
    let mut blocks = hessian(model, Energy::Linear, &model.rest, 0.0);
    for &diagonal in &model.analysis.lower.major_offsets()[..model.rest.len()] {
        (0..3).for_each(|axis| blocks[diagonal][4 * axis] += shift);
    }
    blocks
}

fn solve<T: Scalar>(model: &Model, blocks: &[Block], right: &DVector<f64>) -> DVector<f64> {
    let mut factor = Factor::<T>::new(model.analysis.clone());
    assert!(!factor.factorise(&shifted(model, -0.01), 1.0), "an indefinite matrix was taken");
    assert!(factor.factorise(blocks, 1.0));
    let mut vector: Vec<T> = right.iter().map(|&value| T::narrowed(value)).collect();
    factor.solve(&mut vector);
    DVector::from_iterator(right.len(), vector.into_iter().map(Into::into))
}

#[test]
fn the_sparse_factor_solves_what_the_dense_matrix_multiplies() {
    let mut apart = shapes::ball(1.0, 2);
    let count = apart.points.len() as u32;
    apart.points.extend(apart.points.clone().iter().map(|point| *point + 3.0));
    apart.corners.extend(apart.corners.clone().iter().map(|corner| corner + count));
    // The cube is large enough for the strips and the threads.
    for mesh in [
        shapes::cuboid(DVec3::ONE, [10; 3]),
        shapes::grid(DVec2::ONE, [30, 17]),
        shapes::grid(DVec2::ONE, [1, 1]),
        apart,
    ] {
        let model = model(mesh);
        let blocks = shifted(&model, 0.1);
        let matrix = dense(&model, &blocks);
        let answer = DVector::from_fn(matrix.nrows(), |k, _| (k as f64).sin());
        assert!((solve::<f64>(&model, &blocks, &(&matrix * &answer)) - &answer).amax() < 1e-11);
        assert!((solve::<f32>(&model, &blocks, &(&matrix * &answer)) - &answer).amax() < 1e-3);
    }
}
