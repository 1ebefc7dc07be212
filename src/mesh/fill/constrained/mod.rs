//! Tetrahedra that follow a closed surface: points are placed on and inside it, their Delaunay tetrahedra are made to
//! contain its faces, those outside are removed, and the worst of the rest are mended.

mod chambers;
mod complex;
mod delaunay;
mod finish;
mod flips;
mod improve;
mod points;
mod recover;
mod shape;

use super::failure::{Failure, Watch};
use super::options::{Filled, Meshing};
use crate::mesh::Mesh;
use crate::mesh::remesh::{
    Editor, Freedom, Patches, Sampling, Size, Surface, TOLERANCE, UnitBox, decimate, overlay, spacing_for, triangulate,
};
use complex::Complex;
use finish::Solid;

/// Coarsening aims at this many faces for each tetrahedron of the budget.
const FACES_PER_CELL: f64 = 0.22;
/// A flat patch of this width, in spacings, is a face of the design.
const FLAT_WIDTH: f64 = 0.25;
/// Each attempt's narrowest face, in tolerances, and the share of the budget that its coarsening supposes. Where rounding
/// defeats one, the next has other points, other weights and fewer tiny faces.
const ATTEMPTS: [(f64, f64); 4] = [(2.0, 1.0), (2.0, 1.2), (20.0, 1.5), (100.0, 4.0)];

/// `source` has triangles that are wound outwards.
pub fn fill(source: &Mesh, meshing: &Meshing, watch: Watch) -> Result<Filled, Failure> {
    let unit = UnitBox::around(source.bounds());
    let mut surface = Surface::new(source, unit);
    // One manifold piece seldom touches itself, so its first attempt goes without the overlay.
    let is_simple = source.piece_count() == 1 && surface.edges().by_facet().all(|uses| uses.len() == 2);
    let mut failure = Failure::Degenerate;
    for (attempt, (narrowest, share)) in ATTEMPTS.into_iter().enumerate() {
        if attempt == usize::from(is_simple) {
            surface = overlay(&surface).ok_or(Failure::Open)?;
        }
        let whole = Editor::without_slivers(surface.clone(), narrowest * TOLERANCE);
        let job = Job { source, meshing, unit, watch, volume: surface.volume() };
        let outcome = job.coarsen(whole, share).and_then(|(whole, coarse)| job.mesh(&whole, &coarse, attempt as u64));
        match outcome {
            Err(Failure::Cancelled) | Ok(_) => return outcome,
            Err(_) if attempt == 1 && surface.crosses_itself() => return Err(Failure::Crossing),
            Err(other) => failure = other,
        }
    }
    Err(failure)
}

struct Job<'a> {
    source: &'a Mesh,
    meshing: &'a Meshing<'a>,
    unit: UnitBox,
    watch: Watch<'a>,
    /// In the unit box.
    volume: f64,
}

impl Job<'_> {
    /// The surface in its own shape, and as the tetrahedra are to follow it.
    fn coarsen(&self, whole: Surface, share: f64) -> Result<(Surface, Surface), Failure> {
        self.watch.at(0.05)?;
        let budget = share * self.meshing.budget as f64;
        let spacing = spacing_for(points::expected_count(&whole), budget);
        // Flat faces lose their inner vertices, and the long facets of curved ones are cut to the spacing.
        let mut patches = Patches::of(&whole);
        patches.label_flats(&whole, FLAT_WIDTH * spacing);
        let is_exact = self.meshing.truth.is_some();
        let size = Size { spacing: if is_exact { 2.0 } else { spacing }, limit: &|_| f64::INFINITY };
        let Sampling { points, polygons, .. } = Sampling::new(&whole, &patches, None, size);
        let mut coarse = triangulate(&whole, &patches, points, &polygons).ok_or(Failure::Degenerate)?;
        if !is_exact {
            let faces = (FACES_PER_CELL * budget) as usize;
            coarse = decimate(coarse, spacing, faces, self.meshing.keeps_shape, |share| {
                self.watch.stage(0.1, 0.4).at(share)
            })?;
        }
        Ok((whole, coarse))
    }

    fn mesh(&self, whole: &Surface, coarse: &Surface, seed: u64) -> Result<Filled, Failure> {
        let Self { source, meshing, unit, watch, volume } = *self;
        let (patches, tree) = (Patches::of(coarse), coarse.tree());
        let Sampling { mut points, mut freedoms, polygons } =
            points::place(coarse, &patches, &tree, meshing, unit, watch.stage(0.4, 0.5))?;
        let outside = points.len() as u32;
        points.extend(delaunay::FRAME);
        freedoms.resize(points.len(), Freedom::Fixed);
        let cells = delaunay::delaunay(&points, seed, watch.stage(0.5, 0.65))?;
        let mut mesh = Complex::new(points, freedoms, cells);
        recover::remove_flat_cells(&mut mesh);
        recover::recover(&mut mesh, &patches, &tree, &polygons, watch.stage(0.65, 0.75))?;
        let groups = chambers::carve(&mut mesh, &patches, &coarse.group_sets, outside)?;
        improve::improve(&mut mesh, watch.stage(0.75, 0.95))?;
        let lost = volume - coarse.volume();
        Solid { mesh, groups, patches: &patches, sets: &coarse.group_sets, lost }.finish(source, whole, meshing, unit)
    }
}
