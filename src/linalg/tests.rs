//! Each way of solving, against the dense matrix.

use super::*;
use glam::{DMat3, DVec3};
use std::sync::Arc;

/// The graph of a grid with `side` nodes along each of `dimension` axes, in two copies that do not touch. Each of its
/// edges may have a middle, of which one in ten is kept.
fn two_grids(side: u32, dimension: usize, has_middles: bool) -> Arc<Plan> {
    let count = 2 * side.pow(dimension as u32);
    let links = |stride: u32| {
        (0..count).filter(move |node| node / stride % side + 1 < side).map(move |node| [node, node + stride])
    };
    let edges: Vec<[u32; 2]> = (0..dimension as u32).flat_map(|axis| links(side.pow(axis))).collect();
    let mut graph = adjacency(edges.iter().flatten().copied(), 2, count as usize);
    let mut order = nested_dissection(&graph);
    let middle = |(node, &ends)| Middle { node, ends, is_kept: node % 10 == 0 };
    let middles: Vec<Middle> = (count..).zip(&edges).filter(|_| has_middles).map(middle).collect();
    if has_middles {
        order.splice(..0, middles.iter().map(|middle| middle.node as usize));
        let nodes = middles.iter().flat_map(|middle| [middle.ends[0], middle.ends[1], middle.node]);
        graph = adjacency(nodes, 3, order.len());
    }
    Arc::new(Plan::new(Pattern::of(&graph), order, middles, dimension))
}

/// Adds |u_a - B u_b|^2 / 2 for each pair, with a random B, and `shift` on the diagonal.
fn assemble(plan: &Plan, further: &[(usize, usize)], shift: f64) -> BlockMatrix {
    let mut random = fastrand::Rng::with_seed(3);
    let mut whole = BlockMatrix::zeros(plan.pattern.clone());
    let mut matrix = whole.starting_at(0);
    for (a, b) in plan.pattern.edges().chain(further.iter().copied()) {
        let is_unused = |entry: usize| plan.dimension == 2 && (entry % 3 == 2 || entry > 5);
        let mix = DMat3::from_cols_array(&std::array::from_fn(|k| if is_unused(k) { 0.0 } else { random.f64() }));
        matrix.add(a, a, DMat3::IDENTITY);
        matrix.add(a, b, -mix);
        matrix.add(b, b, mix.transpose() * mix);
    }
    (0..plan.order.len()).for_each(|node| matrix.add_to_diagonal(node, DVec3::splat(shift)));
    whole
}

/// Blocks between the two grids, which come and go.
fn couplings(plan: &Plan) -> [Vec<(usize, usize)>; 5] {
    let count = plan.order.len();
    let across = |step: usize| (0..count / 2).step_by(step).map(|node| (count - 1 - node, node)).collect();
    [Vec::new(), across(7), across(3), across(50), Vec::new()]
}

fn wave(plan: &Plan, pace: f64) -> Vec<DVec3> {
    let entry = |node: usize, axis: usize| (pace * (3 * node + axis) as f64).sin() * f64::from(axis < plan.dimension);
    (0..plan.order.len()).map(|node| DVec3::from_array([0, 1, 2].map(|axis| entry(node, axis)))).collect()
}

fn gap(a: &[DVec3], b: &[DVec3]) -> f64 {
    vector::max_norm(&vector::stepped(a, -1.0, b))
}

#[test]
fn a_product_is_that_of_the_dense_matrix() {
    let plan = two_grids(4, 3, true);
    let (matrix, vector) = (assemble(&plan, &couplings(&plan)[1], 0.5), wave(&plan, 1.0));
    let dense = matrix.to_dense(3) * nalgebra::DVector::from_column_slice(bytemuck::cast_slice(&vector));
    assert!(gap(&matrix.times(&vector), bytemuck::cast_slice(dense.as_slice())) < 1e-12);
}

#[test]
fn a_factor_solves_as_blocks_come_and_go() {
    // The largest is enough for the strips and the threads.
    for (side, dimension) in [(2, 2), (17, 2), (10, 3)] {
        let plan = two_grids(side, dimension, false);
        let (mut inverse, answer) = (Inverse::new(plan.clone()), wave(&plan, 1.0));
        for further in couplings(&plan) {
            for (precision, allowed) in [(Precision::Double, 1e-11), (Precision::Single, 2e-3)] {
                *inverse.cleared_matrix() = assemble(&plan, &further, -10.0);
                assert!(!inverse.factorise(1.0, precision, Purpose::Many), "an indefinite matrix was taken");
                let matrix = assemble(&plan, &further, 0.5);
                let [mut found, mut again] = [(); 2].map(|()| matrix.times(&answer));
                *inverse.cleared_matrix() = matrix;
                assert!(inverse.factorise(0.25, precision, Purpose::Many));
                inverse.clone().solve(&mut again, Accuracy::Rough);
                inverse.solve(&mut found, Accuracy::Rough);
                assert!(gap(&found, &answer) < allowed, "{side} {precision:?} {}", further.len());
                assert_eq!(found, again);
            }
        }
    }
}

#[test]
fn a_cycle_is_symmetric_and_exact_on_the_coarse_level_as_blocks_come_and_go() {
    for (side, dimension) in [(2, 2), (25, 2), (8, 3)] {
        let plan = two_grids(side, dimension, true);
        let mut cycle = cycle::Cycle::new(plan.clone());
        let [first, second] = [1.0, 0.37].map(|pace| wave(&plan, pace));
        let mut smooth = first.clone();
        for &Middle { node, ends: [a, b], .. } in plan.middles.iter().filter(|middle| !middle.is_kept) {
            smooth[node as usize] = first[a as usize].midpoint(first[b as usize]);
        }
        for further in couplings(&plan) {
            let matrix = assemble(&plan, &further, 0.5);
            assert!(cycle.factorise(&matrix, 0.25, Precision::Double));
            assert!(gap(&cycle.coarse_answer(&matrix, &matrix.times(&smooth)), &smooth) < 1e-11);
            let [mut a, mut b] = [first.clone(), second.clone()];
            cycle.solve(&mut a);
            cycle.solve(&mut b);
            assert!((vector::dot(&a, &second) - vector::dot(&b, &first)).abs() < 1e-6 * vector::dot(&a, &first));
            let force = matrix.times(&first);
            let found = conjugate::conjugate_gradients(&matrix, &mut cycle, force, 1e-10, |count, _| count < 25);
            assert!(gap(&found.answer, &first) < 1e-8, "{side} {}", further.len());
        }
    }
}

#[test]
fn iterations_find_a_negative_mode_that_the_coarse_level_lacks() {
    let plan = two_grids(4, 3, true);
    let least = assemble(&plan, &[], 0.0).to_dense(3).symmetric_eigenvalues().min();
    let mut cycle = cycle::Cycle::new(plan.clone());
    for (share, ending) in [(0.97, conjugate::Ending::Converged), (1.03, conjugate::Ending::Indefinite)] {
        let matrix = assemble(&plan, &[], -share * least);
        assert!(cycle.factorise(&matrix, 1.0, Precision::Double));
        let found = conjugate::conjugate_gradients(&matrix, &mut cycle, wave(&plan, 1.0), 1e-3, |_, _| true);
        assert_eq!(found.ending, ending);
    }
}
