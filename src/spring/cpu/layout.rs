//! The model, arranged for vectors.

use super::blocks::{self, Block};
use super::springs::Shape;
use crate::spring::model::Model;
use crate::spring::points::{Aligned, LINE};
use fearless_simd::Level;
use std::ops::Range;
use std::sync::Arc;

/// A thread is worth waking for this many slots and planes.
const LEAST_BAND: (usize, usize) = (1000, 4);

pub struct Layout {
    pub model: Arc<Model>,
    pub level: Level,
    pub shape: Shape,
    /// One for each plane. Planes that are alike share theirs, and a box has three.
    pub fillings: Vec<Arc<Filling>>,
    /// Two runs: where each slot of a plane rests along b and c.
    pub rest: Aligned,
}

/// What there is of the body in one plane.
pub struct Filling {
    pub weights: Vec<Block<8>>,
    /// Whole vectors that cover every slot with a weight, and the slot after it, which its springs push too.
    pub spans: Vec<Range<usize>>,
}

impl Filling {
    fn new(model: &Model, kinds: &[u32], stride: usize) -> Self {
        let (mut runs, mut spans) = (vec![0.0; 8 * stride], Vec::<Range<usize>>::new());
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

impl Layout {
    pub fn new(model: Arc<Model>) -> Self {
        let (grid, shape) = (model.grid(), Shape::of(&model));
        let mut fillings: Vec<Arc<Filling>> = Vec::new();
        let mut previous: &[u32] = &[];
        for kinds in model.kinds.chunks(shape.plane) {
            let shared = fillings.last().filter(|_| kinds == previous).cloned();
            fillings.push(shared.unwrap_or_else(|| Arc::new(Filling::new(&model, kinds, shape.stride))));
            previous = kinds;
        }
        let mut rest = Aligned::zeros(2 * shape.stride);
        for at in 0..shape.plane {
            (rest[at], rest[shape.stride + at]) = (grid.rest(at).y as f32, grid.rest(at).z as f32);
        }
        Self { model, level: Level::new(), shape, fillings, rest }
    }

    /// Bands of planes with about as much work each, for as many of these threads as the body can keep busy.
    pub fn bands(&self, threads: usize) -> Vec<Range<usize>> {
        let work: Vec<usize> = self.fillings.iter().map(|it| it.spans.iter().map(Range::len).sum()).collect();
        let total: usize = work.iter().sum();
        let count = threads.min(total / LEAST_BAND.0).min(work.len() / LEAST_BAND.1).max(1);
        let (mut bands, mut done) = (Vec::<Range<usize>>::new(), 0);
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
