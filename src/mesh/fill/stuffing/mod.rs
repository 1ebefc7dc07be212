//! Tetrahedra for any soup of triangles, by isosurface stuffing (Labelle and Shewchuk 2007).
//!
//! The generalised winding number says which nodes of a lattice are inside, so holes and crossings do no harm.
//! Parts too thin for the lattice are thickened, and the surface itself rides on the result.

mod groups;
mod part;
mod polish;
mod side;
mod stuff;
mod thin;

use super::embed::embed;
use super::faces::Neighbours;
use super::failure::{Failure, Watch};
use super::options::{Filled, InTetrahedron, Meshing, Method};
use crate::mesh::fitting::{Facets, Fit};
use crate::mesh::remesh::{COUNT_TOLERANCE, search_spacing};
use crate::mesh::{CellKind, Facet, Mesh, barycentric};
use part::Part;
use rayon::prelude::*;
use stuff::Stuffing;

/// One cell of the lattice with its surroundings has this many tetrahedra.
const LEAST_BUDGET: usize = 24;
/// If the count is off by more than this share, the search starts again with cells that need not fit the surface's box.
const FITTED_TOLERANCE: f64 = 0.17;
/// A volume within this share of the true one is off by its chords alone, and moving the boundary out mends that.
const CHORD_ERROR: f64 = 0.05;
/// The budget is doubled until it is that near, up to this many tetrahedra.
const MOST_FOR_VOLUME: usize = 100_000;

/// `surface` is wound outwards. `reason` says what is wrong with it.
pub fn fill(surface: &Mesh, meshing: &Meshing, reason: &str, watch: Watch) -> Result<Filled, Failure> {
    let enclosed = surface.volume();
    let parts = Part::all(surface, surface.pieces(), enclosed.is_some());
    let inside = Part::volume_of_all(&parts, enclosed);
    let mut budget = meshing.budget.max(LEAST_BUDGET);
    let stuffings = loop {
        let stuffings = stuff_to_budget(&parts, budget, watch.stage(0.0, 0.7))?;
        let volume: f64 = stuffings.iter().filter_map(|stuffing| stuffing.mesh.volume()).sum();
        budget *= 2;
        let is_off = inside.is_some_and(|inside| (volume / inside - 1.0).abs() > CHORD_ERROR);
        if !(meshing.keeps_shape && is_off && budget <= MOST_FOR_VOLUME) {
            break stuffings;
        }
    };
    let thickened = stuffings.iter().map(|stuffing| stuffing.thickened).sum();
    let mut mesh = Mesh::new(Vec::new(), CellKind::Tetrahedron, Vec::new());
    mesh.notes.clone_from(&surface.notes);
    mesh.groups = surface.groups.keys().map(|name| (name.clone(), Vec::new())).collect();
    let mut embeddings = vec![InTetrahedron::default(); surface.points.len()];
    for (part, Stuffing { mesh: mut solid, .. }) in parts.iter().zip(stuffings) {
        watch.at(0.8)?;
        if let Some(size) = meshing.size {
            solid.refine(size);
        }
        let neighbours = Neighbours::split_at_hinges(&mut solid);
        polish::polish(&mut solid, &neighbours, &part.tree);
        let first = mesh.points.len() as u32;
        let places = embed(part.points.par_iter().map(|&point| surface.points[point as usize]), &solid, &neighbours);
        let carried = groups::groups(surface, part, &places, &solid, &neighbours);
        for (group, nodes) in mesh.groups.values_mut().zip(carried) {
            group.extend(nodes.iter().map(|node| first + node));
        }
        for (&point, place) in part.points.iter().zip(places) {
            embeddings[point as usize] = InTetrahedron { nodes: place.nodes.map(|node| first + node), ..place };
        }
        mesh.corners.extend(solid.corners.iter().map(|node| first + node));
        mesh.points.extend(solid.points);
    }
    if let Some((volume, inside)) = mesh.volume().zip(inside)
        && (volume / inside - 1.0).abs() < CHORD_ERROR
    {
        let (boundary, truth) = (mesh.boundary(), Facets::new(surface.triangles()));
        Fit::new(&mesh, boundary.iter().map(Facet::corners), &truth).apply(&mut mesh, inside, false);
        embeddings.iter_mut().zip(&surface.points).for_each(|(place, &point)| {
            place.weights = barycentric(place.nodes.map(|node| mesh.points[node as usize]), point).to_array();
        });
    }
    let volume_error = mesh.volume().zip(inside).map(|(filled, inside)| filled / inside - 1.0);
    mesh.notes.push(match volume_error {
        Some(error) => format!(
            "The surface {reason}, so it was filled by stuffing, which bevels edges: {} tetrahedra, whose volume is off by {:+.2}%.",
            mesh.cell_count(),
            100.0 * error
        ),
        None => format!("The surface encloses nothing, so it became a layer of {} tetrahedra.", mesh.cell_count()),
    });
    mesh.note("Nodes added to thicken parts that are thinner than a tetrahedron", thickened);
    Ok(Filled { mesh, embeddings, volume_error, method: Method::Stuffing })
}

/// All parts get one spacing, so that their tetrahedra are of one size.
fn stuff_to_budget(parts: &[Part], budget: usize, watch: Watch) -> Result<Vec<Stuffing>, Failure> {
    let (volume, area) = parts.iter().fold((0.0, 0.0), |(volume, area), part| (volume + part.volume, area + part.area));
    let search = |fits_box: bool| {
        // A cell holds 12 tetrahedra, and the boundary adds about 5 for each square of the spacing.
        search_spacing([12.0 * volume, 5.0 * area], budget, f64::INFINITY, |spacing| {
            watch.at(if fits_box { 0.3 } else { 0.7 })?;
            let stuffings: Vec<_> = parts.par_iter().map(|part| Stuffing::of(part, spacing, fits_box)).collect();
            Ok((stuffings.iter().map(|stuffing| stuffing.mesh.cell_count()).sum(), stuffings))
        })
    };
    // Cells that fit the box keep its edges sharp but give only certain counts, so they may miss by more.
    let fitted = search(true)?;
    if fitted.0 < FITTED_TOLERANCE {
        return Ok(fitted.1);
    }
    let free = search(false)?;
    Ok(if free.0 + FITTED_TOLERANCE - COUNT_TOLERANCE < fitted.0 { free.1 } else { fitted.1 })
}
