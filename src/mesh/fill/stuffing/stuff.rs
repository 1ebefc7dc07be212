//! Cutting a lattice's tetrahedra off at the surface.

use super::part::Part;
use super::side::Side;
use super::thin::Shell;
use crate::mesh::clean::cone;
use crate::mesh::fill::faces::quality;
use crate::mesh::lattice::Lattice;
use crate::mesh::{Bounds, Bvh, CellKind, Mesh, signed_volume};
use foldhash::fast::FixedState;
use glam::DVec3;
use rayon::prelude::*;
use std::collections::HashMap;

/// A node moves onto a cut that is within this share of a short edge or of a long one. These are the paper's values
/// for the best least dihedral angle.
const SHORT_EDGE_SNAP: f64 = 0.41189;
const LONG_EDGE_SNAP: f64 = 0.24999;
/// Cells are stretched by at most this share so that they fit the surface's box, whose walls then come out flat.
const MAX_STRETCH: f64 = 0.1;
/// The most nodes of one lattice. A larger spacing is taken to stay below it.
const MAX_NODES: f64 = 3e7;
/// The least quality at which a tetrahedron with all its corners on the surface is kept.
const LEAST_QUALITY: f64 = 0.25;
/// How often nodes are pinned and the surface is cut anew.
const MAX_REPAIRS: usize = 4;

/// A corner of a tetrahedron. Quadrilaterals are cut from their least corner, which this order makes the best one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Corner {
    /// Where the edge from a node inside to one outside is cut.
    LongCut(u32, u32),
    Node(u32),
    ShortCut(u32, u32),
}

impl Corner {
    fn cut(inner: u32, outer: u32) -> Self {
        if Lattice::is_long(inner, outer) { Self::LongCut(inner, outer) } else { Self::ShortCut(inner, outer) }
    }
}

pub struct Stuffing {
    pub mesh: Mesh,
    /// How many nodes outside the surface were pinned inside.
    pub thickened: usize,
}

impl Stuffing {
    pub fn of(part: &Part, spacing: f64, fits_box: bool) -> Self {
        let lattice = lay_lattice(part.tree.bounds(), spacing, fits_box);
        let side = |node| if part.tree.contains(lattice.position(node)) { Side::Inside } else { Side::Outside };
        let found: Vec<Side> = (0..lattice.node_count()).into_par_iter().map(side).collect();
        let shell = Shell::of(part, &lattice);
        let mut sides = found.clone();
        let mut pins = shell.thin_nodes(&found);
        let mut repairs = 0;
        let cutting = loop {
            for &node in &pins {
                sides[node as usize] = Side::Pinned;
            }
            let cutting = Cutting::new(&lattice, &part.tree, sides.clone());
            pins = shell.missing_links(&cutting.sides);
            repairs += 1;
            if pins.is_empty() || repairs == MAX_REPAIRS {
                break cutting;
            }
        };
        let thickened = found.iter().zip(&sides).filter(|(was, is)| !was.is_in() && is.is_in()).count();
        Self { mesh: cutting.mesh(&part.tree), thickened }
    }
}

/// A layer of nodes lies just below the box, so that a flat base comes out exactly flat.
fn lay_lattice(bounds: Bounds, mut spacing: f64, fits_box: bool) -> Lattice {
    while Lattice::size_over(bounds, spacing) > MAX_NODES {
        spacing *= 1.05;
    }
    // Uneven, so that no node or edge lies exactly in a face that is square or diagonal to the axes.
    let clearance = DVec3::new(1.0, 1.3, 1.7) * 1e-7 * spacing;
    let size = bounds.size() + 2.7 * clearance;
    let fitted = size / (size / spacing).round();
    let fits = (fitted / spacing - 1.0).abs().cmple(DVec3::splat(if fits_box { MAX_STRETCH } else { 0.0 }));
    let spacing = DVec3::select(fits, fitted, DVec3::splat(spacing));
    let overhang = DVec3::select(fits, DVec3::ZERO, (size / spacing).ceil() * spacing - size).with_y(0.0);
    Lattice::over(Bounds { low: bounds.low - clearance - overhang / 2.0, high: bounds.high }, spacing)
}

/// A possible move of a node onto the cut of one of its edges.
struct Snap {
    node: u32,
    /// The other end of the edge.
    other: u32,
    is_inner: bool,
    distance: f64,
    place: DVec3,
}

/// Where the surface cuts the lattice's edges, after the nodes that were too near a cut have moved onto it.
struct Cutting<'a> {
    lattice: &'a Lattice,
    sides: Vec<Side>,
    /// The positions of cuts and of moved nodes.
    places: HashMap<Corner, DVec3, FixedState>,
}

impl<'a> Cutting<'a> {
    fn new(lattice: &'a Lattice, tree: &Bvh, sides: Vec<Side>) -> Self {
        let cuts_of = |inner: u32| {
            let sides = &sides;
            let ends = lattice.neighbours(inner);
            ends.into_iter().filter(|&outer| !sides[outer as usize].is_in()).map(move |outer| {
                let ends = [inner, outer].map(|node| lattice.position(node));
                (inner, outer, cut_share(tree, ends, sides[inner as usize] == Side::Pinned))
            })
        };
        let inner = (0..lattice.node_count()).into_par_iter().filter(|&node| sides[node as usize].is_in());
        let cuts: Vec<(u32, u32, f64)> = inner.flat_map_iter(cuts_of).collect();
        let mut cutting = Self { lattice, sides, places: HashMap::default() };
        // Nodes outside move first, which spares many inside. Each takes its nearest cut that still stands.
        let mut moves = Vec::new();
        for &(inner, outer, share) in &cuts {
            let place = lattice.position(inner).lerp(lattice.position(outer), share);
            let is_long = Lattice::is_long(inner, outer);
            cutting.places.insert(Corner::cut(inner, outer), place);
            for (is_inner, node, other, way) in [(false, outer, inner, 1.0 - share), (true, inner, outer, share)] {
                let distance = place.distance(lattice.position(node));
                if way < if is_long { LONG_EDGE_SNAP } else { SHORT_EDGE_SNAP } {
                    moves.push(Snap { node, other, is_inner, distance, place });
                }
            }
        }
        moves.sort_by(|a, b| a.is_inner.cmp(&b.is_inner).then(a.distance.total_cmp(&b.distance)));
        for Snap { node, other, place, .. } in moves {
            if cutting.sides[node as usize] != Side::On && cutting.sides[other as usize] != Side::On {
                cutting.sides[node as usize] = Side::On;
                cutting.places.insert(Corner::Node(node), place);
            }
        }
        cutting
    }

    fn place(&self, corner: Corner) -> DVec3 {
        match corner {
            Corner::Node(node) if self.sides[node as usize] != Side::On => self.lattice.position(node),
            _ => self.places[&corner],
        }
    }

    fn mesh(&self, tree: &Bvh) -> Mesh {
        let is_kept = |node: u32| self.sides[node as usize] != Side::Outside && self.lattice.is_inner(node);
        let of_node = |node: u32| {
            let mut kept = Vec::new();
            for nodes in self.lattice.tetrahedra_of(node, is_kept) {
                self.clip(nodes, tree, &mut kept);
            }
            kept
        };
        let nodes = (0..self.lattice.node_count()).into_par_iter().filter(|&node| is_kept(node));
        let tetrahedra: Vec<[Corner; 4]> = nodes.flat_map_iter(of_node).collect();
        let mut points = Vec::new();
        let mut numbers = HashMap::with_hasher(FixedState::default());
        let number = |corner: Corner| {
            *numbers.entry(corner).or_insert_with(|| {
                points.push(self.place(corner));
                points.len() as u32 - 1
            })
        };
        let mut corners: Vec<u32> = tetrahedra.into_iter().flatten().map(number).collect();
        for cell in corners.as_chunks_mut::<4>().0 {
            if signed_volume(cell.map(|corner| points[corner as usize])) < 0.0 {
                cell.swap(2, 3);
            }
        }
        Mesh::new(points, CellKind::Tetrahedron, corners)
    }

    /// Adds what is inside of one lattice tetrahedron: a tetrahedron, or a prism whose edges may have no length.
    fn clip(&self, mut nodes: [u32; 4], tree: &Bvh, kept: &mut Vec<[Corner; 4]>) {
        let side = |node: u32| self.sides[node as usize];
        nodes.sort_unstable_by_key(|&node| (!side(node).is_in(), side(node) == Side::Outside, node));
        let toward = |inner: u32, node: u32| match side(node) {
            Side::Outside if side(inner).is_in() => Corner::cut(inner, node),
            _ => Corner::Node(node),
        };
        let [a, b, c, d] = nodes;
        let whole = nodes.map(Corner::Node);
        let prism = match nodes.iter().filter(|&&node| side(node).is_in()).count() {
            0 => return kept.extend((side(d) == Side::On && self.fills_dent(nodes, tree)).then_some(whole)),
            1 => return kept.push(nodes.map(|node| toward(a, node))),
            _ if side(d) != Side::Outside => return kept.push(whole),
            2 => [whole[0], toward(a, c), toward(a, d), whole[1], toward(b, c), toward(b, d)],
            _ => [whole[0], whole[1], whole[2], toward(a, d), toward(b, d), toward(c, d)],
        };
        kept.extend(cone(&prism, prism.into_iter().fold(whole[0], Ord::min)));
    }

    /// Whether a tetrahedron with all its corners on the surface is inside, well shaped, and held by two faces.
    fn fills_dent(&self, nodes: [u32; 4], tree: &Bvh) -> bool {
        let (rest, moved) =
            (nodes.map(|node| self.lattice.position(node)), nodes.map(|node| self.place(Corner::Node(node))));
        let is_backed = |&apart: &usize| {
            // The mirror image of a corner in the opposite face is the node beyond that face.
            let [a, b, c] = [1, 2, 3].map(|k| rest[(apart + k) % 4]);
            let normal = (b - a).cross(c - a).normalize();
            self.sides[self.lattice.nearest(rest[apart] - 2.0 * normal * normal.dot(rest[apart] - a)) as usize].is_in()
        };
        quality(moved) * signed_volume(rest).signum() > LEAST_QUALITY
            && (0..4).filter(is_backed).count() >= 2
            && tree.contains(moved.into_iter().sum::<DVec3>() / 4.0)
    }
}

/// How far along the edge from a node inside to one outside the solid ends.
fn cut_share(tree: &Bvh, [inner, outer]: [DVec3; 2], is_pinned: bool) -> f64 {
    let crossed = tree.crossings(inner, outer).last().map(|crossing| crossing.share);
    if is_pinned {
        return crossed.unwrap_or_default().max(SHORT_EDGE_SNAP);
    }
    // Over a hole there is no triangle to meet, and the winding number passes one half instead.
    let halve = |share: f64, round: i32| {
        share + if tree.contains(inner.lerp(outer, share)) { 1.0 } else { -1.0 } * 0.5f64.powi(round)
    };
    crossed.unwrap_or_else(|| (2..12).fold(0.5, halve))
}
