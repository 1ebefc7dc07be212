//! The model, arranged for vectors.

use super::blocks::{self, Block};
use super::shape::GridF32;
use crate::spring::grid::Grid;
use crate::spring::model::Model;
use crate::spring::points::{Aligned, LINE};
use crate::spring::skin_points::SkinPoint;
use fearless_simd::Level;
use glam::Vec3;
use std::ops::Range;
use std::sync::Arc;

/// A band is worth a thread if it has this many slots, and this many planes.
const MIN_BAND_SLOTS: usize = 1000;
const MIN_BAND_PLANES: usize = 4;

pub struct Layout {
    pub model: Arc<Model>,
    pub level: Level,
    pub shape: GridF32,
    /// One for each plane. Planes that are alike share theirs, and a box has three.
    pub occupancies: Vec<Arc<Occupancy>>,
    /// Two runs: where each slot of a plane rests along b and c.
    pub rest: Aligned,
    pub skin_points: Vec<PlacedPoint>,
}

/// The slots of one plane that the body occupies.
pub struct Occupancy {
    pub weights: Vec<Block<8>>,
    /// Whole vectors that cover every slot with a weight, and the slot after it, which its springs push too.
    pub spans: Vec<Range<usize>>,
}

impl Occupancy {
    fn new(model: &Model, kinds: &[u32], stride: usize) -> Self {
        let mut runs = vec![0.0; 8 * stride];
        let mut spans = Vec::<Range<usize>>::new();
        let mut follows_weight = false;
        for (at, &kind) in kinds.iter().enumerate() {
            let own = model.weights[kind as usize];
            (0..8).for_each(|class| runs[class * stride + at] = own[class]);
            let has_weight = own != [0.0; 8];
            if std::mem::replace(&mut follows_weight, has_weight) || has_weight {
                let end = (at + LINE).min(kinds.len());
                match spans.last_mut() {
                    Some(span) if at < span.end => {}
                    Some(span) if at == span.end => span.end = end,
                    _ => spans.push(at..end),
                }
            }
        }
        let mut weights = blocks::zeros(kinds.len());
        blocks::fill(&mut weights, &runs, stride);
        Self { weights, spans }
    }
}

/// A skin point is taken to stay within this many times its distance at rest of its cell's nearest corner.
const MOST_STRETCH: f32 = 2.0;

/// A skin point, arranged for the sweep.
pub struct PlacedPoint {
    /// Its cell's slot in the plane, and the weights of the corners.
    pub at: usize,
    pub weights: [f32; 8],
    pub rest: Vec3,
    /// The nearest corner: its plane from the first, its slot there, where it rests, and how far from it the point can be.
    pub nearest: [usize; 2],
    pub nearest_rest: Vec3,
    pub reach: f32,
}

impl PlacedPoint {
    pub fn new(grid: &Grid, point: &SkinPoint) -> Self {
        let (cell, weights, rest) = (point.cell as usize, point.weights(), point.rest(grid).as_vec3());
        let corner = point.within.iter().fold(0, |corner, &share| 2 * corner + usize::from(share > 0.5));
        let nearest_rest = grid.rest(cell + grid.offset(corner)).as_vec3();
        let at = cell % grid.plane();
        let nearest = [corner >> 2, at + grid.offset(corner & 3)];
        Self { at, weights, rest, nearest, nearest_rest, reach: MOST_STRETCH * rest.distance(nearest_rest) }
    }
}

impl Layout {
    pub fn new(model: Arc<Model>) -> Self {
        let grid = model.grid();
        let shape = GridF32::of(&model);
        let mut occupancies: Vec<Arc<Occupancy>> = Vec::new();
        let mut previous: &[u32] = &[];
        for kinds in model.kinds.chunks(shape.plane) {
            let shared = occupancies.last().filter(|_| kinds == previous).cloned();
            occupancies.push(shared.unwrap_or_else(|| Arc::new(Occupancy::new(&model, kinds, shape.stride))));
            previous = kinds;
        }
        let mut rest = Aligned::zeros(2 * shape.stride);
        for at in 0..shape.plane {
            (rest[at], rest[shape.stride + at]) = (grid.rest(at).y as f32, grid.rest(at).z as f32);
        }
        let skin_points = model.lattice.skin_points.iter().map(|point| PlacedPoint::new(grid, point)).collect();
        Self { model, level: Level::new(), shape, occupancies, rest, skin_points }
    }

    /// Bands of planes with about as much work each, for as many of these threads as the body can keep busy.
    pub fn bands(&self, threads: usize) -> Vec<Range<usize>> {
        let work: Vec<usize> = self.occupancies.iter().map(|it| it.spans.iter().map(Range::len).sum()).collect();
        let total: usize = work.iter().sum();
        let count = threads.min(total / MIN_BAND_SLOTS).min(work.len() / MIN_BAND_PLANES).max(1);
        let mut bands = Vec::<Range<usize>>::new();
        let mut done = 0;
        for (plane, work) in work.into_iter().enumerate() {
            let is_full = bands.len() < count && done * count >= bands.len() * total;
            match bands.last_mut() {
                Some(band) if !is_full => band.end += 1,
                _ => bands.push(plane..plane + 1),
            }
            done += work;
        }
        bands
    }
}
