//! Tetrahedra for any surface, by isosurface stuffing (Labelle and Shewchuk 2007).
//!
//! The generalised winding number says which nodes of a lattice are inside, so holes and crossings do no harm.
//! Parts too thin for the lattice are thickened, and the surface itself rides on the result.

mod carry;
mod faces;
mod part;
mod polish;
mod side;
mod stuff;
mod thin;

pub use carry::InTetrahedron;

use super::{CellKind, Mesh};
use crate::error::InputError;
use faces::Neighbours;
use part::Part;
use rayon::prelude::*;
use std::ops::RangeInclusive;
use stuff::Stuffing;

/// How many tetrahedra may be asked for.
pub const FILL_BUDGETS: RangeInclusive<usize> = 24..=5_000_000;
/// The search for a spacing ends when the count is within this share of the budget, or after this many tries.
const COUNT_TOLERANCE: f64 = 0.07;
const MAX_TRIES: usize = 4;
/// The most by which one try's expected count differs from the last one's.
const MAX_COUNT_RATIO: f64 = 16.0;
/// If the count is off by more than this share, the search starts again with cells that need not fit the surface's box.
const FITTED_TOLERANCE: f64 = 0.17;

/// A surface's inside, as tetrahedra.
#[derive(Clone, Debug)]
pub struct Filled {
    /// It has the surface's groups and notes, and notes of its own.
    pub mesh: Mesh,
    /// One for each point of the surface.
    pub embeddings: Vec<InTetrahedron>,
    /// The volume of the tetrahedra over that inside the surface, less 1. A bare sheet has no inside to compare with.
    pub volume_error: Option<f64>,
}

/// Fills a surface, or the boundary of a solid, with about `budget` tetrahedra.
pub fn fill(surface: &Mesh, budget: usize) -> Result<Filled, InputError> {
    if !FILL_BUDGETS.contains(&budget) {
        let (least, most) = FILL_BUDGETS.into_inner();
        return Err(format!("{budget} tetrahedra are asked for; a surface is filled with {least} to {most}").into());
    }
    let mut skin = Mesh::new(surface.points.clone(), CellKind::Triangle, surface.surface().into_flattened());
    if skin.corners.is_empty() || !skin.bounds().diagonal().is_normal() || skin.bounds().flat_axis().is_some() {
        return Err("the surface is flat, so there is nothing to fill; use a 3D surface".into());
    }
    skin.orient();
    let enclosed = skin.volume();
    let parts = Part::all(&skin, surface.pieces(), enclosed.is_some());
    let stuffings = stuff_to_budget(&parts, budget);
    let thickened = stuffings.iter().map(|stuffing| stuffing.thickened).sum();
    let mut mesh = Mesh::new(Vec::new(), CellKind::Tetrahedron, Vec::new());
    mesh.notes.clone_from(&surface.notes);
    mesh.groups = surface.groups.keys().map(|name| (name.clone(), Vec::new())).collect();
    let mut embeddings = vec![InTetrahedron::default(); surface.points.len()];
    for (part, Stuffing { mesh: mut solid, .. }) in parts.iter().zip(stuffings) {
        let neighbours = Neighbours::split_at_hinges(&mut solid);
        polish::polish(&mut solid, &neighbours, &part.tree);
        let first = mesh.points.len() as u32;
        let places =
            carry::embed(part.points.par_iter().map(|&point| surface.points[point as usize]), &solid, &neighbours);
        let carried = carry::groups(surface, part, &places, &solid, &neighbours);
        for (group, nodes) in mesh.groups.values_mut().zip(carried) {
            group.extend(nodes.iter().map(|node| first + node));
        }
        for (&point, place) in part.points.iter().zip(places) {
            embeddings[point as usize] = InTetrahedron { nodes: place.nodes.map(|node| first + node), ..place };
        }
        mesh.corners.extend(solid.corners.iter().map(|node| first + node));
        mesh.points.extend(solid.points);
    }
    let inside = Part::volume_of_all(&parts, enclosed);
    let volume_error = mesh.volume().zip(inside).map(|(filled, inside)| filled / inside - 1.0);
    mesh.notes.push(match volume_error {
        Some(error) => {
            format!("Filled with {} tetrahedra; their volume is off by {:+.2}%.", mesh.cell_count(), 100.0 * error)
        }
        None => format!("The surface encloses nothing, so it became a layer of {} tetrahedra.", mesh.cell_count()),
    });
    mesh.note("Nodes added to thicken parts that are thinner than a tetrahedron", thickened);
    Ok(Filled { mesh, embeddings, volume_error })
}

/// All parts get one spacing, so that their tetrahedra are of one size.
fn stuff_to_budget(parts: &[Part], budget: usize) -> Vec<Stuffing> {
    let (volume, area) = parts.iter().fold((0.0, 0.0), |(volume, area), part| (volume + part.volume, area + part.area));
    // A cell holds 12 tetrahedra, and the boundary adds about 5 for each square of the spacing.
    let expected = |spacing: f64| 12.0 * volume / spacing.powi(3) + 5.0 * area / spacing.powi(2);
    let spacing_for = |count: f64| {
        let first = (5.0 * area / count).sqrt();
        (0..20).fold(first, |spacing, _| spacing * (expected(spacing) / count).cbrt())
    };
    let mut best = (f64::INFINITY, Vec::new());
    // Cells that fit the box keep its edges sharp but give only certain counts, so they may miss by more.
    for (fits_box, penalty) in [(true, 0.0), (false, FITTED_TOLERANCE - COUNT_TOLERANCE)] {
        let mut aim = budget as f64;
        let mut too_few = 0.0;
        let mut too_many = f64::INFINITY;
        let mut last: Option<(f64, f64)> = None;
        for _ in 0..MAX_TRIES {
            let stuffings: Vec<_> =
                parts.par_iter().map(|part| Stuffing::of(part, spacing_for(aim), fits_box)).collect();
            let ratio =
                stuffings.iter().map(|stuffing| stuffing.mesh.cell_count()).sum::<usize>() as f64 / budget as f64;
            if ratio.ln().abs() + penalty < best.0 {
                best = (ratio.ln().abs() + penalty, stuffings);
            }
            if ratio.ln().abs() < COUNT_TOLERANCE {
                return best.1;
            }
            if ratio < 1.0 {
                too_few = aim;
            } else {
                too_many = aim;
            }
            // The count of a wire grows more slowly than is expected, by this power.
            let power =
                last.replace((aim, ratio)).map_or(1.0, |last| (ratio / last.1).log(aim / last.0).clamp(0.3, 1.0));
            // The count jumps where a wall gains a layer, so a proportional step may overshoot.
            let bracket = too_few * too_many;
            aim = if bracket.is_normal() {
                bracket.sqrt()
            } else {
                aim / ratio.powf(1.0 / power).clamp(1.0 / MAX_COUNT_RATIO, MAX_COUNT_RATIO)
            };
        }
        if best.0 < FITTED_TOLERANCE {
            break;
        }
    }
    best.1
}
