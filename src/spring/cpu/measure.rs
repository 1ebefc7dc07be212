//! Sums over a state in host memory.

use super::cells::Cells;
use super::shape::GridF32;
use super::springs::{Corners, Layer};
use super::vectors::{dot, splat, width};
use crate::linalg::mat3::three;
use crate::spring::boundary::Boundary;
use crate::spring::model::Model;
use crate::spring::points::{Points, VELOCITY};
use crate::spring::step::{GroupTotals, Totals};
use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};

/// The sums over one plane's points, and the springs and cells that it owns.
#[inline(always)]
pub fn layer_totals<S: Simd>(simd: S, shape: &GridF32, layer: Layer) -> Totals {
    let corners = Corners::of(layer, shape);
    let zero = splat(simd, 0.0);
    let mut moment = [zero; 3];
    let mut kinetic = zero;
    let mut elastic = zero;
    let mut relative_speed_squared = zero;
    let mut inverted = 0;
    for at in layer.occupancy.spans.iter().flat_map(|span| span.clone().step_by(width::<S>())) {
        let inverse_mass = corners.weight(simd, at, 0);
        let mass = inverse_mass.simd_gt(0.0).select(splat(simd, 1.0) / inverse_mass, zero);
        let (moved, velocity) = (corners.vector(simd, at, 0, 0), corners.vector(simd, at, 0, VELOCITY));
        moment = three!(axis => mass.mul_add(moved[axis], moment[axis]));
        kinetic = mass.mul_add(dot::<S>(velocity, velocity), kinetic);
        macro_rules! springs {
            ($(($from:literal, $to:literal)),*) => {$({
                let class: usize = $from | $to;
                let weight = corners.weight(simd, at, class);
                let q = shape.stretch::<S>($from, $to, corners.difference(simd, at, $from, $to, 0)).1;
                let extension = q / ((q + shape.squares[class]).sqrt() + shape.lengths[class]);
                elastic = (weight * extension).mul_add(extension, elastic);
                if class.is_power_of_two() {
                    let relative = corners.difference(simd, at, $from, $to, VELOCITY);
                    relative_speed_squared = relative_speed_squared.max(weight.simd_gt(0.0).select(dot::<S>(relative, relative), zero));
                }
            })*};
        }
        springs!((0, 1), (0, 4), (0, 5), (1, 4));
        if at + shape.row < shape.plane {
            springs!((0, 2), (0, 3), (1, 2), (0, 6), (0, 7), (1, 6), (2, 4), (2, 5), (3, 4));
            let cells = Cells::at(simd, shape, &corners, at);
            let weight = corners.weight(simd, at, 7);
            inverted += (cells.volume.simd_le(0.0) & weight.simd_gt(0.0)).to_bitmask().count_ones() as usize;
            if shape.cell_stiffness > 0.0 {
                let shortfall = cells.shortfall();
                elastic = (weight * shape.cell_stiffness * shortfall).mul_add(shortfall, elastic);
            }
        }
    }
    Totals {
        moment: Vec3::from(three!(axis => moment[axis].reduce_sum())).as_dvec3(),
        kinetic: kinetic.reduce_sum().into(),
        elastic: elastic.reduce_sum().into(),
        relative_speed_squared: relative_speed_squared.reduce_max().into(),
        inverted,
        ..Totals::default()
    }
}

/// `reactions` has one force for each boundary point, or none before the first step.
pub fn group_totals(model: &Model, points: &Points, boundary: &Boundary, reactions: &[DVec3]) -> Vec<GroupTotals> {
    let grid = model.grid();
    let mut groups = vec![GroupTotals::default(); boundary.groups.len()];
    for (index, (totals, slots)) in groups.iter_mut().zip(&boundary.groups).enumerate() {
        totals.displacement = slots.iter().map(|&slot| points.vector(slot as usize, 0)).sum();
        if index >= boundary.active.len() {
            totals.stress = slots.iter().map(|&slot| points.probe(model, slot as usize).stress).sum();
        }
    }
    for (boundary_point, reaction) in boundary.boundary_points.iter().zip(reactions) {
        let arm = grid.world_from_own
            * (grid.rest(boundary_point.slot as usize) + points.vector(boundary_point.slot as usize, 0));
        for axis in 0..3 {
            if let Some(totals) = groups.get_mut(boundary_point.holds[axis] as usize) {
                let force = DVec3::AXES[axis] * reaction[axis];
                totals.force += force;
                totals.torque += arm.cross(force);
            }
        }
    }
    groups
}
