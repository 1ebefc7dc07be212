//! The assembled derivatives against finite differences.

use super::problem::Problem;
use super::terms::{Elasticity, Inertia, PenaltyContact, PointContact};
use super::{Model, Order, Region};
use crate::body::Conditions;
use crate::contact::{Compliance, Contact, ContactConstraint, ContactStart};
use crate::linalg::BlockMatrix;
use crate::linalg::vector::stepped;
use crate::material::{Lame, Material, Model as Energy};
use crate::mesh::{Mesh, shapes};
use crate::solve::{Nodes, Objective, Term};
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
    let mut matrix = BlockMatrix::zeros(model.nodes.plan.pattern.clone());
    elasticity(model, energy).add_hessian(u, filter, &mut matrix.starting_at(0));
    matrix.to_dense(model.dimension())
}

#[test]
fn gradient_and_hessian_match_finite_differences_with_and_without_inversion() {
    for model in small_models() {
        for (&energy, shake) in
            Energy::ALL.iter().flat_map(|energy| [0.0, 0.002, 0.1, 0.7].map(|shake| (energy, shake)))
        {
            let u = shaken(&model, shake);
            let size = model.dimension();
            let step = 1e-6;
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

/// Two bodies of different elements, with every kind of term, and a contact whose blocks are in neither's pattern.
#[test]
fn the_derivatives_of_a_whole_objective_match_finite_differences() {
    let [first, _, second, _] = small_models().map(Arc::new);
    let split = first.nodes.count();
    let nodes = Nodes::join(&[first.nodes.clone(), second.nodes.clone()]);
    let mut objective = Objective::new(nodes.clone());
    let mut u = Vec::new();
    for (model, start) in [(first, 0), (second, split)] {
        let conditions = Conditions { gravity: DVec3::NEG_Y, ..Conditions::default() };
        let problem = Problem::new(model.clone(), material(Energy::LogNeoHookean), &conditions, 0.0);
        problem.add_to(&mut objective, start, problem.elasticity());
        let inertia = Inertia::new(problem.masses(), 7.0, shaken(&model, 0.3));
        objective.add(start..start + model.nodes.count(), Arc::new(inertia));
        u.extend(shaken(&model, 0.05));
    }
    let normal = DVec3::new(0.6, 0.0, 0.8);
    let compliance = Compliance::default();
    let start =
        ContactStart { normal, depth: 0.2, drift: DVec3::ZERO, step: f64::INFINITY, size: 1.0, speed: 1.0, compliance };
    let mut constraint = ContactConstraint::new(Contact { ks: 40.0, kd: 0.0, mu: 0.5 }, start, None);
    constraint.limit_friction(100.0);
    let stencil = [(split + 3, 1.0), (0, -0.2), (1, -0.3), (30, -0.5)].into_iter().collect();
    let points = vec![PointContact { stencil, constraint, spacing: 1.0 }];
    objective.add(0..u.len(), Arc::new(PenaltyContact { points, start: vec![DVec3::ZERO; u.len()].into() }));

    let mut matrix = BlockMatrix::zeros(nodes.plan.pattern.clone());
    let at = objective.at(u.clone());
    let step = 1e-6;
    objective.add_hessian(&u, 0.0, true, &mut matrix);
    let dense = matrix.to_dense(3);
    assert!(dense[(3 * (split + 3), 0)] != 0.0);
    for unknown in 0..dense.nrows() {
        let mut nudge = vec![DVec3::ZERO; u.len()];
        nudge[unknown / 3][unknown % 3] = 1.0;
        let [after, before] = [step, -step].map(|step| objective.at(stepped(&u, step, &nudge)));
        assert!(((after.energy - before.energy) / (2.0 * step) - at.gradient[unknown / 3][unknown % 3]).abs() < 1e-7);
        for (row, product) in objective.curvature(&at, &nudge).iter().flat_map(DVec3::to_array).enumerate() {
            let slope = (after.gradient[row / 3] - before.gradient[row / 3])[row % 3] / (2.0 * step);
            assert!((slope - dense[(row, unknown)]).abs() < 1e-6 && (slope - product).abs() < 1e-4, "{row} {unknown}");
        }
    }
}
