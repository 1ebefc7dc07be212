//! Holds and loads, carried from the surface's nodes to the sites and faces of each piece.

use super::Elements;
use super::capacitance::{RigidMotion, rows_of};
use super::model::Model;
use super::piece::{Piece, Shape, Spread};
use crate::body::{Conditions, Load};
use crate::frame::HoldId;
use std::sync::Arc;

/// A selection on one piece. Both lists ascend.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Patch {
    pub sites: Vec<u32>,
    /// The faces that lie wholly in it.
    pub faces: Vec<u32>,
}

impl Patch {
    fn tidy(&mut self) {
        for list in [&mut self.sites, &mut self.faces] {
            list.sort_unstable();
            list.dedup();
        }
    }

    /// Adds the faces around `site`, and their sites.
    fn grow_around(&mut self, site: u32, piece: &Piece) {
        for shape in &piece.supports[site as usize] {
            self.faces.push(shape.face);
            self.sites.extend(piece.faces[shape.face as usize].sites);
        }
        self.tidy();
    }
}

/// The part of a load that falls on one piece.
#[derive(Clone, Debug)]
pub struct LoadPart {
    /// Its index among the loads.
    pub load: usize,
    pub spread: Arc<Spread>,
    /// Its share of the total force.
    pub share: f64,
}

#[derive(Debug, Default)]
pub struct OnPiece {
    /// One for each hold.
    pub holds: Vec<Patch>,
    pub loads: Vec<LoadPart>,
    /// What the reference problem pins.
    pub anchor: Patch,
}

/// It serves any conditions that select the same places.
#[derive(Debug)]
pub struct Placement {
    conditions: Arc<Conditions>,
    pub pieces: Vec<OnPiece>,
    /// For each hold, its sites on all pieces.
    pub site_counts: Vec<usize>,
}

impl Placement {
    pub fn new(model: &Model, conditions: Arc<Conditions>) -> Self {
        let mut pieces: Vec<OnPiece> = model.pieces.iter().map(|_| OnPiece::default()).collect();
        let mut site_counts = Vec::new();
        for hold in &conditions.holds {
            let patches = patches(model, &hold.nodes, hold.faces.as_deref());
            site_counts.push(patches.iter().map(|patch| patch.sites.len()).sum());
            pieces.iter_mut().zip(patches).for_each(|(on, patch)| on.holds.push(patch));
        }
        for (index, load) in conditions.loads.iter().enumerate() {
            for (piece, spread, share) in spreads(model, load) {
                pieces[piece].loads.push(LoadPart { load: index, spread: Arc::new(spread), share });
            }
        }
        for (on, piece) in pieces.iter_mut().zip(&model.pieces) {
            on.anchor = anchor(piece, &conditions, &on.holds);
        }
        Self { conditions, pieces, site_counts }
    }

    pub fn serves(&self, conditions: &Conditions) -> bool {
        let (holds, loads) = (&self.conditions.holds, &self.conditions.loads);
        let nodes = |load: &Load| load.forces.iter().map(|entry| entry.0).collect::<Vec<_>>();
        (holds.len(), loads.len()) == (conditions.holds.len(), conditions.loads.len())
            && holds
                .iter()
                .zip(&conditions.holds)
                .all(|(a, b)| (a.id, &a.nodes, &a.faces) == (b.id, &b.nodes, &b.faces))
            && loads.iter().zip(&conditions.loads).all(|(a, b)| a.faces == b.faces && nodes(a) == nodes(b))
    }
}

/// The pins, whenever and however they act, or else the first handle. What they do not really hold is released by
/// the capacitance matrix. If they would let the piece turn, a ring of faces is added.
fn anchor(piece: &Piece, conditions: &Conditions, holds: &[Patch]) -> Patch {
    let mut anchor = Patch::default();
    for (hold, patch) in conditions.holds.iter().zip(holds) {
        if matches!(hold.id, HoldId::Pin(_)) || anchor.sites.is_empty() {
            anchor.sites.extend(&patch.sites);
            anchor.faces.extend(&patch.faces);
        }
    }
    anchor.tidy();
    if let Some(&first) = anchor.sites.first()
        && !RigidMotion::left_free(piece, anchor.sites.iter().flat_map(|&site| rows_of(site))).is_empty()
    {
        anchor.grow_around(first, piece);
    }
    anchor
}

/// A load on each piece that it touches, with that piece's share by area.
fn spreads(model: &Model, load: &Load) -> Vec<(usize, Spread, f64)> {
    let nodes: Vec<u32> = load.forces.iter().map(|entry| entry.0).collect();
    let mut spreads = Vec::new();
    for (index, (patch, piece)) in patches(model, &nodes, load.faces.as_deref()).iter().zip(&model.pieces).enumerate() {
        let shapes: Vec<Shape> = match &patch.faces[..] {
            [] => patch.sites.iter().flat_map(|&site| piece.supports[site as usize].iter().copied()).collect(),
            faces => faces.iter().copied().map(Shape::uniform).collect(),
        };
        if !shapes.is_empty() {
            let spread = piece.spread(shapes);
            let area = spread.area * piece.size * piece.size;
            spreads.push((index, spread, area));
        }
    }
    let area: f64 = spreads.iter().map(|part| part.2).sum();
    spreads.iter_mut().for_each(|part| part.2 /= area);
    spreads
}

/// A selection of the surface, on each piece. Where it has no whole face, constant elements take the faces it touches.
fn patches(model: &Model, nodes: &[u32], faces: Option<&[u32]>) -> Vec<Patch> {
    let points = solved_points(model, nodes);
    let faces =
        faces.filter(|_| model.coarsening.is_none()).map_or_else(|| model.solved.cells_within(&points), Vec::from);
    let mut patches = vec![Patch::default(); model.pieces.len()];
    for face in faces.into_iter().map(|face| model.faces[face as usize]) {
        patches[face.piece].faces.push(face.index);
        patches[face.piece].sites.extend(model.pieces[face.piece].faces[face.index as usize].sites);
    }
    for point in points {
        let local = model.points[point as usize];
        let patch = &mut patches[local.piece];
        match model.elements {
            Elements::Linear => patch.sites.push(local.index),
            Elements::Constant if patch.faces.is_empty() => {
                patch.sites.extend(model.around[point as usize].iter().map(|&face| model.faces[face as usize].index));
            }
            Elements::Constant => {}
        }
    }
    patches.iter_mut().for_each(Patch::tidy);
    patches
}

/// The points of the solved mesh among `nodes`, ascending. On a piece where there is none, the nearest to each node.
fn solved_points(model: &Model, nodes: &[u32]) -> Vec<u32> {
    let mut points = nodes.to_vec();
    if let Some(coarsening) = &model.coarsening {
        let kept = |node: &u32| coarsening.point_origins.binary_search(node).ok().map(|point| point as u32);
        points = nodes.iter().filter_map(kept).collect();
        let mut reached = vec![false; model.pieces.len()];
        points.iter().for_each(|&point| reached[model.points[point as usize].piece] = true);
        let places = nodes.iter().map(|&node| coarsening.embedding.points[node as usize]);
        let nearest = places.map(|place| model.solved.cell(place.face as usize)[place.weights.max_position()]);
        points.extend(nearest.filter(|&point| !reached[model.points[point as usize].piece]));
    }
    points.sort_unstable();
    points.dedup();
    points
}
