//! The common refinement of two surfaces: where the vertices of each lie on the other, and where their edges cross.
//!
//! The slave's vertices are projected onto the master. Each of its edges then becomes the plane through its two ends
//! and its normal. The side of that plane on which a master vertex lies decides both which face it is in and which
//! edges are crossed, so the two agree on curved surfaces too.

use super::cell::sorted;
use super::side::{Facet, Side};
use crate::mesh::{blend, nearest_on_triangle};
use glam::DVec3;
use std::collections::{BTreeMap, HashMap, HashSet};

/// A vertex lies on an edge, or on another vertex, within these shares of the narrower facet's width.
const ON_EDGE: f64 = 1e-3;
const ON_VERTEX: f64 = 1e-2;
/// Across a gap, "on an edge" grows by the gap, up to this share of the width.
const ON_EDGE_AT_MOST: f64 = 0.1;

/// A vertex, an edge or a face, by its corners in ascending order.
pub type Feature = Vec<u32>;

pub struct Overlay<'a> {
    /// Facets of the master and of the slave that may overlap.
    pub pairs: Vec<[&'a Facet; 2]>,
    /// For each point that lies on both surfaces, the least feature of each that holds it.
    pub on_master: BTreeMap<u32, Feature>,
    pub on_slave: BTreeMap<u32, Feature>,
    /// The points in the middle of cells, with the cells' corners.
    pub in_cells: BTreeMap<u32, Feature>,
    /// The master vertex that a slave vertex has become.
    merges: HashMap<u32, u32>,
    /// The points from this one on are the overlay's own.
    pub first_added: u32,
}

/// Whether all the corners of `feature` are among these.
pub fn within(feature: &[u32], corners: &[u32]) -> bool {
    feature.iter().all(|corner| corners.contains(corner))
}

/// Where the foot of `point` is between the two ends, from 0 to 1, and that foot.
pub fn along([start, end]: [DVec3; 2], point: DVec3) -> (f64, DVec3) {
    let share = (point - start).dot(end - start) / start.distance_squared(end);
    (share, start.lerp(end, share))
}

/// A slave edge, as the plane that cuts the master.
struct Cut {
    ends: [DVec3; 2],
    /// It points to the left of the way from the lesser corner to the greater, seen from outside the slave.
    across: DVec3,
}

impl Cut {
    fn side(&self, point: DVec3) -> f64 {
        (point - self.ends[0]).dot(self.across)
    }

    /// How far the point is from the edge, if it is beside it and not beyond an end.
    fn distance(&self, point: DVec3) -> Option<f64> {
        let (share, foot) = along(self.ends, point);
        (0.0 < share && share < 1.0).then(|| foot.distance(point))
    }
}

impl<'a> Overlay<'a> {
    /// Moves the slave's vertices onto the master, and adds the crossings to `points`.
    pub fn new(master: &'a Side, slave: &'a Side, points: &mut Vec<DVec3>) -> Self {
        let mut overlay = Self {
            pairs: if master.0.is_empty() { Vec::new() } else { master.facing(slave) },
            on_master: BTreeMap::new(),
            on_slave: BTreeMap::new(),
            in_cells: BTreeMap::new(),
            merges: HashMap::new(),
            first_added: points.len() as u32,
        };
        overlay.project_slave_vertices(points);
        let cuts = overlay.cuts(points);
        overlay.locate_master_vertices(&cuts, points);
        overlay.cross_edges(&cuts, points);
        overlay
    }

    pub fn merged(&self, point: u32) -> u32 {
        self.merges.get(&point).copied().unwrap_or(point)
    }

    /// Each point, once with each feature or cell that it lies in.
    pub fn parents(&self) -> impl Iterator<Item = (&u32, &Feature)> {
        self.on_master.iter().chain(&self.on_slave).chain(&self.in_cells)
    }

    fn add(&mut self, point: u32, on_master: Feature, on_slave: Feature) {
        self.on_master.insert(point, on_master);
        self.on_slave.insert(point, on_slave);
    }

    fn project_slave_vertices(&mut self, points: &mut [DVec3]) {
        let mut nearest: BTreeMap<u32, (f64, DVec3, [&Facet; 2])> = BTreeMap::new();
        for &pair @ [master, slave] in &self.pairs {
            for (&vertex, &place) in slave.corners.iter().zip(&slave.places) {
                let foot = match master.places {
                    [a, b, _] if master.corners.len() == 2 => a.lerp(b, along([a, b], place).0.clamp(0.0, 1.0)),
                    triangle => blend(triangle, nearest_on_triangle(triangle, place)),
                };
                if nearest.get(&vertex).is_none_or(|best| foot.distance(place) < best.0) {
                    nearest.insert(vertex, (foot.distance(place), foot, pair));
                }
            }
        }
        // Of two vertices that would merge with one, the nearer does.
        let mut nearest: Vec<_> = nearest.into_iter().collect();
        nearest.sort_by(|a, b| a.1.0.total_cmp(&b.1.0));
        for (vertex, (_, foot, [master, slave])) in nearest {
            let offset = points[vertex as usize] - foot;
            let width = master.width.min(slave.width);
            let gap = offset.dot(master.normal).abs();
            let overhang = offset.reject_from(master.normal).length();
            if gap > master.reach(slave) + ON_EDGE * width || overhang > gap + ON_EDGE * width {
                continue;
            }
            let (feature, place) = snap(master, foot, width, points);
            let point = if let [duplicate] = feature[..] { duplicate } else { vertex };
            if !self.on_slave.contains_key(&point) {
                points[vertex as usize] = place;
                self.merges.extend((point != vertex).then_some((vertex, point)));
                self.add(point, feature, vec![vertex]);
            }
        }
    }

    fn cuts(&self, points: &[DVec3]) -> HashMap<Feature, Cut> {
        let mut normals: HashMap<Feature, DVec3> = HashMap::new();
        for same in self.pairs.chunk_by(|a, b| std::ptr::eq(a[1], b[1])) {
            let slave = same[0][1];
            for edge in slave.edges() {
                *normals.entry(sorted(&edge)).or_default() += slave.normal;
            }
        }
        let cut = |(edge, normal): (Feature, DVec3)| {
            let ends = [0, 1].map(|end| points[edge[end] as usize]);
            (edge, Cut { ends, across: normal.cross(ends[1] - ends[0]).normalize_or_zero() })
        };
        normals.into_iter().map(cut).collect()
    }

    fn locate_master_vertices(&mut self, cuts: &HashMap<Feature, Cut>, points: &[DVec3]) {
        // An edge comes before a face, and then the nearer one.
        let mut found: BTreeMap<u32, ((usize, f64), Feature)> = BTreeMap::new();
        for &[master, slave] in &self.pairs {
            let width = master.width.min(slave.width);
            let reach = master.reach(slave) + ON_EDGE * width;
            for &vertex in master.corners.iter().filter(|vertex| !self.on_slave.contains_key(vertex)) {
                let place = points[vertex as usize];
                let gap = (place - slave.places[0]).dot(slave.normal).abs();
                let mut offer = |distance: f64, feature: Feature| {
                    if found.get(&vertex).is_none_or(|best| (feature.len(), distance) < best.0) {
                        found.insert(vertex, ((feature.len(), distance), feature));
                    }
                };
                let mut is_inside = slave.corners.len() == 3 && gap <= reach;
                for [from, to] in slave.edges() {
                    let edge = sorted(&[from, to]);
                    let cut = &cuts[&edge];
                    let margin = ON_EDGE * width + gap.min(ON_EDGE_AT_MOST * width);
                    let side = cut.side(place);
                    is_inside &= (side > 0.0) == (from < to);
                    if side.abs() <= margin && cut.distance(place).is_some_and(|distance| distance <= reach) {
                        offer(side.abs(), edge);
                    }
                }
                if is_inside {
                    offer(gap, sorted(&slave.corners));
                }
            }
        }
        for (vertex, (_, feature)) in found {
            self.add(vertex, vec![vertex], feature);
        }
    }

    fn cross_edges(&mut self, cuts: &HashMap<Feature, Cut>, points: &mut Vec<DVec3>) {
        let mut crossed = HashSet::new();
        for [master, slave] in self.pairs.clone().into_iter().filter(|pair| pair[0].corners.len() == 3) {
            let reach = master.reach(slave) + ON_EDGE * master.width.min(slave.width);
            for theirs in slave.edges().map(|edge| sorted(&edge)) {
                let cut = &cuts[&theirs];
                for own in master.edges() {
                    let [start, end] = own.map(|end| points[end as usize]);
                    let before = cut.side(start);
                    let after = cut.side(end);
                    let place = start.lerp(end, before / (before - after));
                    if (before > 0.0) == (after > 0.0) || !cut.distance(place).is_some_and(|distance| distance <= reach)
                    {
                        continue;
                    }
                    // Edges that meet at an end of either do not cross as well.
                    let meet_at = |point: u32| {
                        let features = self.on_master.get(&point).zip(self.on_slave.get(&point));
                        features
                            .is_some_and(|(on_master, on_slave)| within(on_master, &own) && within(on_slave, &theirs))
                    };
                    let do_meet = own.iter().chain(&theirs).any(|&end| meet_at(self.merged(end)));
                    if !do_meet && crossed.insert((sorted(&own), theirs.clone())) {
                        self.add(points.len() as u32, sorted(&own), theirs.clone());
                        points.push(place);
                    }
                }
            }
        }
    }
}

/// The least feature of a facet that a place on it is next to, and the place on that feature.
fn snap(facet: &Facet, place: DVec3, width: f64, points: &[DVec3]) -> (Feature, DVec3) {
    let vertices = facet.corners.iter().map(|&corner| (vec![corner], points[corner as usize], ON_VERTEX));
    let edges =
        facet.edges().map(|edge| (sorted(&edge), along(edge.map(|end| points[end as usize]), place).1, ON_EDGE));
    let near = vertices.chain(edges).find(|(_, foot, share)| foot.distance(place) <= share * width);
    near.map_or_else(|| (sorted(&facet.corners), place), |(feature, foot, _)| (feature, foot))
}
