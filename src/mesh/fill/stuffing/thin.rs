//! The nodes to pin inside, so that thin parts neither vanish nor come loose.
//!
//! The nodes nearest to a path are joined by edges of the lattice, and the tetrahedra around nodes that are joined
//! share faces. So pinning the nodes nearest to a part gives it a solid, connected body, however thin it is.

use super::part::Part;
use super::side::Side;
use crate::mesh::lattice::Lattice;
use crate::mesh::topology::Partition;
use foldhash::fast::FixedState;
use glam::DVec3;
use rayon::prelude::*;
use std::collections::HashMap;
use std::iter::once;

/// Places nearer than this many spacings have the same nearest node, or two that share an edge.
const SAMPLE_GAP: f64 = 0.33;
/// A wall or rod of fewer spacings than this is thin.
const THIN: f64 = 0.9;
/// The cosine between the normals of two faces, below which they are the sides of a wall and not of a wedge.
const OPPOSED: f64 = -0.85;
/// A node has this many neighbours in the next layer of the lattice.
const LAYER: usize = 4;

/// The surface, as the lattice sees it.
pub struct Shell<'a> {
    part: &'a Part,
    lattice: &'a Lattice,
    /// Places spread over the surface, each with its face.
    samples: Vec<(DVec3, u32)>,
    /// The nodes nearest to two places that are next to each other on the surface. They may be the same.
    links: Vec<[u32; 2]>,
}

impl<'a> Shell<'a> {
    pub fn of(part: &'a Part, lattice: &'a Lattice) -> Self {
        let gap = SAMPLE_GAP * lattice.spacing.min_element();
        let low = part.tree.bounds().low;
        let mut samples = HashMap::with_hasher(FixedState::default());
        let mut links = Vec::new();
        let mut link_up = |path: &mut dyn Iterator<Item = DVec3>| {
            path.map(|place| node_near(part, lattice, place)).reduce(|last, node| {
                let link = [last.min(node), last.max(node)];
                links.extend((links.last() != Some(&link)).then_some(link));
                node
            });
        };
        // A comb covers a triangle, however slender, with few places: teeth rise from its longest edge.
        for (face, &corners) in (0..).zip(&part.triangles) {
            let lengths = DVec3::from([0, 1, 2].map(|k| corners[k].distance_squared(corners[(k + 1) % 3])));
            let [a, b, c] = [0, 1, 2].map(|k| corners[(lengths.max_position() + k) % 3]);
            for end in [b, c] {
                link_up(&mut once(a).chain(spread(a, end, gap)).chain([end]));
            }
            let below_apex = a + (c - a).project_onto(b - a);
            for foot in spread(a, b, gap) {
                let rise = [a, b].map(|end| foot.distance(end) / below_apex.distance(end));
                let tip = foot + (c - below_apex) * rise[0].min(rise[1]);
                link_up(&mut once(foot).chain(spread(foot, tip, gap)));
                for place in spread(foot, tip, gap) {
                    samples.entry(((place - low) / gap).as_ivec3().to_array()).or_insert((place, face));
                }
            }
        }
        links.par_sort_unstable();
        links.dedup();
        Self { part, lattice, samples: samples.into_values().collect(), links }
    }

    /// The nodes nearest to the middle of each thin wall or rod, and to each bare sheet.
    pub fn thin_nodes(&self, sides: &[Side]) -> Vec<u32> {
        let tree = &self.part.tree;
        let depth = THIN * self.lattice.spacing.max_element();
        let normal = |face: u32| {
            let [a, b, c] = self.part.triangles[face as usize];
            (b - a).cross(c - a).normalize_or_zero()
        };
        let middle = |&(place, face): &(DVec3, u32)| {
            let step = -depth * normal(face);
            let crossings = tree.crossings(place + 1e-6 * step, place + step);
            let Some(exit) = crossings.iter().find(|crossing| crossing.is_exit) else {
                let is_backed = sides[self.lattice.nearest(place + step) as usize].is_in()
                    || tree.winding_number(place + step / 2.0).abs() > 0.5;
                return (!is_backed).then_some(place);
            };
            let is_wall =
                normal(exit.face).dot(normal(face)) < OPPOSED && !tree.contains(place + (exit.share + 1e-3) * step);
            is_wall.then_some(place + exit.share / 2.0 * step)
        };
        // Where the wall has a layer of nodes inside it already, those will do, and it stays as thin as it can.
        let to_pin = |place: DVec3| {
            let node = node_near(self.part, self.lattice, place);
            let layer: Vec<u32> =
                self.lattice.neighbours(node).into_iter().filter(|&other| sides[other as usize].is_in()).collect();
            if layer.len() >= LAYER && !sides[node as usize].is_in() { layer } else { vec![node] }
        };
        self.samples.par_iter().filter_map(middle).flat_map_iter(to_pin).collect()
    }

    /// The nodes that bring the solid near all of the surface, and join what the surface joins.
    pub fn missing_links(&self, sides: &[Side]) -> Vec<u32> {
        let is_in = |node: u32| sides[node as usize].is_in();
        let mut bodies = Partition::new(sides.len());
        for node in (0..sides.len() as u32).filter(|&node| is_in(node)) {
            for other in self.lattice.neighbours(node).into_iter().filter(|&other| is_in(other)) {
                bodies.join(node, other);
            }
        }
        // A way of at most two edges into the solid, with its end repeated. A node with none must be pinned itself.
        let way_in = |node: u32| {
            let step_in = |from: u32| self.lattice.neighbours(from).into_iter().rev().find(|&to| is_in(to));
            let vias = self.lattice.neighbours(node).into_iter().rev().filter(|&via| self.may_pin(via));
            let mut ways = once(node).chain(vias).filter_map(|via| Some([node, via, step_in(via)?]));
            if is_in(node) { [node; 3] } else { ways.next().unwrap_or([node; 3]) }
        };
        // A ring that is cut once is still one body, so pinned nodes must also be joined locally, through one node.
        let is_gap = |ends: [u32; 2]| {
            let [first, second] = ends.map(|end| self.lattice.neighbours(end));
            let is_via = |via: &u32| is_in(*via) && (*via == ends[1] || second.contains(via));
            ends.iter().all(|&end| sides[end as usize] == Side::Pinned)
                && ends[0] != ends[1]
                && !first.iter().any(is_via)
        };
        let mut pins = Vec::new();
        for ways in self.links.par_iter().map(|link| link.map(way_in)).collect::<Vec<_>>() {
            let ends = ways.map(|way| way[2]);
            if bodies.root(ends[0]) != bodies.root(ends[1]) || !ends.into_iter().all(is_in) || is_gap(ends) {
                pins.extend(ways.as_flattened());
                bodies.join(ends[0], ends[1]);
            }
        }
        pins
    }

    fn may_pin(&self, node: u32) -> bool {
        self.lattice.is_inner(node) && self.lattice.position(node).y > self.part.tree.bounds().low.y
    }
}

/// The nearest node that is clear of the walls of the box, since one pinned in a wall would bulge through it.
fn node_near(part: &Part, lattice: &Lattice, place: DVec3) -> u32 {
    let bounds = part.tree.bounds();
    let clearance = 0.5 * lattice.spacing;
    let lowest = (bounds.low + clearance).min(bounds.center()).with_y(bounds.low.y + clearance.y);
    lattice.nearest(place.min((bounds.high - clearance).max(bounds.center())).max(lowest))
}

/// The middles of the fewest equal stretches, none longer than `gap`, from `start` to `end`.
fn spread(start: DVec3, end: DVec3, gap: f64) -> impl Iterator<Item = DVec3> {
    let count = (start.distance(end) / gap).ceil();
    (0..count as u32).map(move |stretch| start.lerp(end, (f64::from(stretch) + 0.5) / count))
}
