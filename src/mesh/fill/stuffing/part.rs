//! The parts of a surface that are filled each on its own lattice, so that no narrow gap fuses them.

use crate::mesh::topology::Partition;
use crate::mesh::{Bounds, Bvh, Mesh, Voxels};
use glam::DVec3;
use rayon::prelude::*;

/// More pieces than this are a soup of patches, and share one lattice.
const MAX_PIECES: usize = 1000;
/// Pieces belong together if their boxes come within this share of the smaller one's diagonal.
const TOUCHING: f64 = 1e-3;
/// The cells of the grids that measure the parts' volumes, all together, and the fewest along a side of one.
const MEASURING_CELLS: f64 = 16_000.0;
const LEAST_CELLS: usize = 6;

pub struct Part {
    /// Indices of the surface's points, ascending.
    pub points: Vec<u32>,
    pub faces: Vec<[u32; 3]>,
    pub triangles: Vec<[DVec3; 3]>,
    pub tree: Bvh,
    pub area: f64,
    /// With holes spanned, and overlaps counted once.
    pub volume: f64,
}

impl Part {
    /// `pieces` lists the points of each connected piece.
    pub fn all(surface: &Mesh, pieces: Vec<Vec<u32>>, is_closed: bool) -> Vec<Self> {
        let bounds = |piece: &Vec<u32>| Bounds::of(piece.iter().map(|&point| surface.points[point as usize]));
        let boxes: Vec<Bounds> = pieces.iter().map(bounds).collect();
        let mut partition = Partition::new(pieces.len());
        for (later, &a) in (0..).zip(&boxes) {
            if pieces.len() > MAX_PIECES {
                partition.join(0, later);
                continue;
            }
            for (earlier, &b) in (0..later).zip(&boxes) {
                if (a.low - b.high).max(b.low - a.high).max_element() <= TOUCHING * a.diagonal().min(b.diagonal()) {
                    partition.join(earlier, later);
                }
            }
        }
        let mut part_of_point = vec![0; surface.points.len()];
        let mut lists = Vec::new();
        for (part, class) in partition.classes().into_iter().enumerate() {
            let mut points: Vec<u32> = class.iter().flat_map(|&piece| &pieces[piece as usize]).copied().collect();
            points.sort_unstable();
            for &point in &points {
                part_of_point[point as usize] = part;
            }
            lists.push((points, Vec::new()));
        }
        for face in surface.surface() {
            lists[part_of_point[face[0] as usize]].1.push(face);
        }
        lists.retain(|(_, faces)| !faces.is_empty());
        let cells = LEAST_CELLS.max((MEASURING_CELLS / lists.len() as f64).cbrt() as usize);
        lists.into_par_iter().map(|(points, faces)| Self::new(surface, points, faces, cells, is_closed)).collect()
    }

    fn new(surface: &Mesh, points: Vec<u32>, faces: Vec<[u32; 3]>, cells: usize, is_closed: bool) -> Self {
        let triangles: Vec<_> = faces.iter().map(|face| face.map(|point| surface.points[point as usize])).collect();
        let tree = Bvh::new(&triangles).closed(is_closed);
        let area = faces.iter().map(|face| surface.measure(face)).sum();
        let is_flat = tree.bounds().flat_axis().is_some();
        let volume = if is_flat { 0.0 } else { Voxels::inside(&tree, tree.bounds(), [cells; 3]).volume() };
        Self { points, faces, triangles, tree, area, volume }
    }

    /// `enclosed` is exact for a closed surface, unless it counts overlaps twice, which the measured volumes show.
    pub fn volume_of_all(parts: &[Self], enclosed: Option<f64>) -> Option<f64> {
        let measured: f64 = parts.iter().map(|part| part.volume).sum();
        let is_exact = |enclosed: &f64| *enclosed < 1.01 * measured || measured == 0.0;
        Some(enclosed.filter(is_exact).unwrap_or(measured)).filter(|&volume| volume > 0.0)
    }
}
