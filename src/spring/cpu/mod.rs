//! The CPU back end.
//!
//! A step is one sweep along a, in place: once the springs between a plane and the next are summed, nothing needs the
//! plane's old state, and it moves. Each thread sweeps a band of planes and repeats the layer of springs before it,
//! from copies of its neighbours' edge planes. Every sum is made in the same order however the bands are cut.

mod blocks;
mod cells;
mod layout;
mod lockstep;
mod measure;
mod motion;
mod record;
mod shape;
mod skin;
mod springs;
mod vectors;

use super::boundary::Boundary;
use super::model::Model;
use super::points::{Aligned, Points, RUNS, SIDE};
use super::skin_points::Anchor;
use super::step::{CullTest, Step, Totals};
use crate::sync::lock;
use blocks::Block;
use fearless_simd::{Simd, dispatch};
use glam::DVec3;
use layout::Layout;
use motion::{ColliderF32, PlaneIntegrator};
use rayon::prelude::*;
use record::Record;
use skin::SkinLayer;
use springs::Layer;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

pub struct Engine {
    layout: Layout,
    bands: Vec<Band>,
    /// The number of threads that the bands were cut for.
    threads: usize,
    /// The first and last plane of each band before a step, and after it.
    edges: [Vec<RwLock<[Aligned; 2]>>; 2],
    /// Earlier states, whose memory is used again once no frame shows them.
    spares: Vec<Arc<Points>>,
}

/// One thread's planes, on cache lines of their own.
#[repr(align(128))]
struct Band {
    planes: Range<usize>,
    /// Copies of the plane that moves next and of the one after it, and the forces on them.
    states: [Vec<Block<SIDE>>; 2],
    forces: [Vec<Block<3>>; 2],
    /// A copy of all. It keeps up those of its own layers, and of the one that it repeats.
    anchors: Vec<Anchor>,
    record: Record,
}

/// What a band reads in one step.
struct Sweep<'a> {
    layout: &'a Layout,
    step: &'a Step,
    colliders: &'a [ColliderF32],
    boundary: &'a Boundary,
    recorded: bool,
    /// The planes on either side of the band.
    beside: [Option<&'a [f32]>; 2],
}

impl Engine {
    pub fn new(model: Arc<Model>) -> Self {
        Self {
            layout: Layout::new(model),
            bands: Vec::new(),
            threads: 0,
            edges: Default::default(),
            spares: Vec::new(),
        }
    }

    /// A copy of `from` to step.
    pub fn begin(&mut self, from: &Points) -> Points {
        self.cut_bands();
        let free = self.spares.iter().position(|spare| Arc::strong_count(spare) == 1);
        let points = match free.and_then(|index| Arc::into_inner(self.spares.remove(index))) {
            Some(mut points) => {
                points.values.copy_from(&from.values);
                points.anchors.clone_from(&from.anchors);
                points
            }
            None => from.clone(),
        };
        let size = RUNS * self.layout.shape.stride;
        for (band, edges) in self.bands.iter_mut().zip(&self.edges[0]) {
            copy_edges(&points.values[band.planes.start * size..band.planes.end * size], edges, [true; 2]);
            band.anchors.clone_from(&from.anchors);
            band.record = Record::default();
        }
        points
    }

    /// Takes the steps, and records the forces of the last.
    pub fn run(&mut self, points: &mut Points, boundary: &Boundary, steps: &[Step]) {
        let layout = &self.layout;
        let size = RUNS * self.layout.shape.stride;
        let mut unclaimed = &mut points.values[..];
        let parts: Vec<_> = (self.bands.iter_mut())
            .filter_map(|band| {
                unclaimed.split_off_mut(..band.planes.len() * size).map(|state| Mutex::new((band, state)))
            })
            .collect();
        let colliders: Vec<Vec<_>> =
            steps.iter().map(|step| step.step_colliders.iter().map(ColliderF32::of).collect()).collect();
        // No lock is ever waited for: a round's parts write to different places, and read what the last one wrote.
        lockstep::run(steps.len(), parts.len(), |round, index| {
            let (band, state) = &mut *lock(&parts[index]);
            let edges =
                |band: usize| Some(self.edges[round % 2].get(band)?.read().unwrap_or_else(PoisonError::into_inner));
            let below = edges(index.wrapping_sub(1));
            let above = edges(index + 1);
            let beside = [below.as_ref().map(|edges| &edges[1][..]), above.as_ref().map(|edges| &edges[0][..])];
            let step = &steps[round];
            let colliders = &colliders[round][..];
            let recorded = round + 1 == steps.len();
            let sweep = Sweep { layout, step, colliders, boundary, recorded, beside };
            dispatch!(layout.level, simd => sweep.run(simd, band, state));
            copy_edges(state, &self.edges[1 - round % 2][index], beside.map(|neighbour| neighbour.is_some()));
        });
        self.edges.rotate_left(steps.len() % 2);
    }

    /// Freezes a state that was stepped among `colliders` colliders, and measures it.
    pub fn finish(&mut self, mut points: Points, boundary: &Boundary, colliders: usize) -> (Arc<Points>, Totals) {
        let layout = &self.layout;
        for Band { planes, anchors, .. } in &self.bands {
            let own = layout.model.skin_layers[planes.start]..layout.model.skin_layers[planes.end];
            points.anchors[own.clone()].copy_from_slice(&anchors[own]);
        }
        let size = RUNS * self.layout.shape.stride;
        let plane = |index: usize| points.values.get(index * size..(index + 1) * size);
        let band_totals = |Band { planes, states, .. }: &mut Band| {
            let [mut near, mut far] = states.each_mut();
            let stride = layout.shape.stride;
            blocks::fill(far, &points.values[planes.start * size..], stride);
            let layer_totals = |index: usize| {
                std::mem::swap(&mut near, &mut far);
                let next = plane(index + 1).map(|next| blocks::fill(far, next, stride));
                let layer = Layer { near, far: next.map(|()| &far[..]), occupancy: &layout.occupancies[index] };
                dispatch!(layout.level, simd => measure::layer_totals(simd, &layout.shape, layer))
            };
            planes.clone().map(layer_totals).collect::<Vec<_>>()
        };
        let layers: Vec<Totals> = self.bands.par_iter_mut().flat_map_iter(band_totals).collect();
        let mut totals = Totals { collider_forces: vec![DVec3::ZERO; colliders], ..Totals::default() };
        for layer in layers {
            totals.moment += layer.moment;
            totals.kinetic += layer.kinetic;
            totals.elastic += layer.elastic;
            totals.inverted += layer.inverted;
            totals.relative_speed_squared = totals.relative_speed_squared.max(layer.relative_speed_squared);
        }
        let records = || self.bands.iter().map(|band| &band.record);
        for &(collider, force) in records().flat_map(|record| &record.collider_forces) {
            totals.collider_forces[collider] += force;
        }
        let reactions: Vec<DVec3> = records().flat_map(|record| record.reactions.iter().copied()).collect();
        totals.groups = measure::group_totals(&layout.model, &points, boundary, &reactions);

        let points = Arc::new(points);
        self.spares.insert(0, points.clone());
        self.spares.truncate(3);
        (points, totals)
    }

    /// One band for each thread of the current pool that the body can keep busy.
    fn cut_bands(&mut self) {
        let threads = rayon::current_num_threads();
        let stride = self.layout.shape.stride;
        if std::mem::replace(&mut self.threads, threads) != threads {
            let slots = self.layout.shape.plane;
            let edge = || Aligned::zeros(SIDE * stride);
            let (states, forces) = ([(); 2].map(|()| blocks::zeros(slots)), [(); 2].map(|()| blocks::zeros(slots)));
            let band = |planes| Band {
                planes,
                states: states.clone(),
                forces: forces.clone(),
                anchors: Vec::new(),
                record: Record::default(),
            };
            self.bands = self.layout.bands(threads).into_iter().map(band).collect();
            self.edges = [0, 1].map(|_| self.bands.iter().map(|_| RwLock::new([edge(), edge()])).collect());
        }
    }
}

fn copy_edges(band: &[f32], edges: &RwLock<[Aligned; 2]>, is_wanted: [bool; 2]) {
    let edges = &mut *edges.write().unwrap_or_else(PoisonError::into_inner);
    let length = edges[0].len();
    for (side, start) in [0, band.len() - length / SIDE * RUNS].into_iter().enumerate().filter(|it| is_wanted[it.0]) {
        edges[side].copy_from_slice(&band[start..][..length]);
    }
}

impl Sweep<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, band: &mut Band, state: &mut [f32]) {
        let Layout { model, shape, occupancies, rest, skin_points, .. } = self.layout;
        let size = RUNS * shape.stride;
        let first = band.planes.start;
        let [mut near, mut far] = band.forces.each_mut().map(|forces| &mut forces[..]);
        let [mut near_state, mut far_state] = band.states.each_mut().map(|state| &mut state[..]);
        blocks::fill(near_state, self.beside[0].unwrap_or(state), shape.stride);
        blocks::clear(near, shape.stride);
        let mut remaining = &self.boundary.boundary_points[self
            .boundary
            .boundary_points
            .partition_point(|boundary_point| (boundary_point.slot as usize) < first * shape.plane)..];
        band.record = Record::default();
        for (index, occupancy) in occupancies[..band.planes.end].iter().enumerate().skip(first.saturating_sub(1)) {
            let (own, ahead) = state.split_at_mut((index + 1 - first) * size);
            let start = own.len().saturating_sub(size);
            let plane = &mut own[start..];
            let next = if ahead.is_empty() { self.beside[1] } else { Some(&*ahead) };
            if let Some(next) = next {
                blocks::fill(far_state, next, shape.stride);
            }
            blocks::clear(far, shape.stride);
            let layer = Layer { near: near_state, far: next.map(|_| &*far_state), occupancy };
            if self.step.fine {
                springs::add_forces::<S, true>(simd, shape, self.step.damping as f32, layer, near, far);
            } else {
                springs::add_forces::<S, false>(simd, shape, self.step.damping as f32, layer, near, far);
            }
            if shape.cell_stiffness > 0.0 {
                cells::add_forces(simd, shape, layer, near, far);
            }
            if model.has_skin_points() && !self.colliders.is_empty() {
                let record = (self.recorded && index >= first).then_some(&mut band.record);
                let skin = SkinLayer { model, points: skin_points, step: self.step, plane: index, layer };
                skin.add_forces(&mut band.anchors, [near, far], record);
            }
            if index >= first {
                let in_plane;
                (in_plane, remaining) = remaining.split_at(
                    remaining
                        .partition_point(|boundary_point| (boundary_point.slot as usize) < (index + 1) * shape.plane),
                );
                let integrator = PlaneIntegrator {
                    grid: model.grid(),
                    shape,
                    step: self.step,
                    colliders: self.colliders,
                    cull_test: if model.has_skin_points() { CullTest::CLEAR } else { self.step.cull_test },
                    level: index as f32 * shape.spacing[0],
                    rest,
                    occupancy,
                    boundary_points: in_plane,
                    point_loads: &self.boundary.point_loads,
                };
                integrator.advance(simd, plane, near, self.recorded.then_some(&mut band.record));
            }
            (near, far, near_state, far_state) = (far, near, far_state, near_state);
        }
    }
}
