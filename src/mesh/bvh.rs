//! A tree of boxes over triangles: the nearest place, crossings of a segment, and the generalised winding number.

use super::triangle::pierce;
use super::{Bounds, blend, nearest_on_triangle, winding_number};
use glam::DVec3;
use std::f64::consts::PI;

const LEAF_SIZE: usize = 4;
/// A cluster further away than this many of its radii counts as one dipole (Barill et al. 2018).
const FAR: f64 = 2.5;
/// Subtrees of more triangles than this are built on two threads.
const PARALLEL_SIZE: usize = 4096;

/// A direction for rays, at least 1 long. It is skewed so that a ray from a grid's node hits no edge of a regular mesh.
pub const ASKEW: DVec3 = DVec3::new(1.0, 0.073_194_7, 0.041_738_3);

/// The triangles need not be closed, welded or free of crossings.
#[derive(Clone, Debug)]
pub struct Bvh {
    /// The children of node k are 2k + 1 and 2k + 2, each with half of its triangles.
    nodes: Vec<Node>,
    /// In the order of the leaves, with the index that each had.
    triangles: Vec<([DVec3; 3], u32)>,
    is_closed: bool,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    bounds: Bounds,
    /// The centroid by area, the sum of area times normal, and the squared distance beyond which these will do.
    center: DVec3,
    dipole: DVec3,
    far_squared: f64,
    area: f64,
}

/// The place on a surface that is nearest to a point.
#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    pub face: u32,
    /// Of the face's corners.
    pub weights: DVec3,
    pub point: DVec3,
    pub distance: f64,
}

/// Where a segment goes through a triangle.
#[derive(Clone, Copy, Debug)]
pub struct Crossing {
    pub face: u32,
    /// From 0 at the segment's start to 1 at its end.
    pub share: f64,
    /// Whether it goes from the back of the triangle to its front.
    pub is_exit: bool,
}

/// A stage of a walk through the tree, depth first.
pub enum TreeVisit<'a> {
    /// A node's box and, for a leaf, its triangles with their indices.
    Enter(Bounds, &'a [([DVec3; 3], u32)]),
    Leave,
}

/// A node and the range of its triangles.
#[derive(Clone, Copy)]
struct Span {
    node: usize,
    start: usize,
    end: usize,
}

impl Span {
    fn children(self) -> Option<[Self; 2]> {
        let Self { node, start, end } = self;
        let middle = start + (end - start) / 2;
        (end - start > LEAF_SIZE).then_some([
            Self { node: 2 * node + 1, start, end: middle },
            Self { node: 2 * node + 2, start: middle, end },
        ])
    }
}

impl Bvh {
    pub fn new(triangles: &[[DVec3; 3]]) -> Self {
        let mut order: Vec<(DVec3, u32)> = triangles.iter().map(|&[a, b, c]| a + b + c).zip(0..).collect();
        median_split(&mut order);
        let empty =
            Node { bounds: Bounds::EMPTY, center: DVec3::ZERO, dipole: DVec3::ZERO, far_squared: 0.0, area: 0.0 };
        let mut tree = Self {
            nodes: vec![empty; 2 * triangles.len().div_ceil(LEAF_SIZE).next_power_of_two() - 1],
            triangles: order.into_iter().map(|(_, face)| (triangles[face as usize], face)).collect(),
            is_closed: false,
        };
        tree.build_nodes(tree.root());
        tree
    }

    /// Each point stands for a triangle of no size.
    pub fn of_points(points: impl Iterator<Item = DVec3>) -> Self {
        Self::new(&points.map(|point| [point; 3]).collect::<Vec<_>>())
    }

    /// The triangles' indices, with those that are near each other together.
    pub fn order(&self) -> impl Iterator<Item = u32> {
        self.triangles.iter().map(|triangle| triangle.1)
    }

    /// Says whether the triangles enclose a volume and are wound alike, which makes `contains` faster.
    pub fn closed(self, is_closed: bool) -> Self {
        Self { is_closed, ..self }
    }

    pub fn bounds(&self) -> Bounds {
        self.nodes[0].bounds
    }

    /// Moves each triangle to the `corners` given for its index, and keeps the tree's shape. Only its boxes follow,
    /// so the triangles must be `closed`, and their winding number is not known any more.
    pub fn refit(&mut self, corners: impl Fn(u32) -> [DVec3; 3]) {
        for (own, face) in &mut self.triangles {
            *own = corners(*face);
        }
        self.enclose(self.root());
    }

    fn enclose(&mut self, span: Span) -> Bounds {
        self.nodes[span.node].bounds = match span.children() {
            Some([left, right]) => self.enclose(left).union(self.enclose(right)),
            None => Bounds::of(self.triangles[span.start..span.end].iter().flat_map(|triangle| triangle.0)),
        };
        self.nodes[span.node].bounds
    }

    fn root(&self) -> Span {
        Span { node: 0, start: 0, end: self.triangles.len() }
    }

    fn build_nodes(&mut self, span: Span) -> Node {
        let of_triangle = |&([a, b, c], _): &([DVec3; 3], u32)| {
            let dipole = (b - a).cross(c - a) / 2.0;
            Node {
                bounds: Bounds::of([a, b, c]),
                center: (a + b + c) / 3.0,
                dipole,
                far_squared: 0.0,
                area: dipole.length(),
            }
        };
        let join = |a: Node, b: Node| {
            let area = a.area + b.area;
            let center = if area > 0.0 { a.center.lerp(b.center, b.area / area) } else { a.center };
            Node { bounds: a.bounds.union(b.bounds), center, dipole: a.dipole + b.dipole, far_squared: 0.0, area }
        };
        let joined = match span.children() {
            Some([left, right]) => Some(join(self.build_nodes(left), self.build_nodes(right))),
            None => self.triangles[span.start..span.end].iter().map(of_triangle).reduce(join),
        };
        if let Some(node) = joined {
            let radius_squared = (node.center - node.bounds.low).max(node.bounds.high - node.center).length_squared();
            self.nodes[span.node] = Node { far_squared: FAR * FAR * radius_squared, ..node };
        }
        self.nodes[span.node]
    }

    /// The triangles whose boxes meet this one.
    pub fn meeting(&self, bounds: Bounds) -> Vec<u32> {
        let mut found = Vec::new();
        let mut pending = vec![self.root()];
        while let Some(span) = pending.pop() {
            match span.children() {
                _ if !self.nodes[span.node].bounds.meets(bounds) => {}
                Some(children) => pending.extend(children),
                None => {
                    let leaf = self.triangles[span.start..span.end].iter();
                    found.extend(
                        leaf.filter(|triangle| Bounds::of(triangle.0).meets(bounds)).map(|triangle| triangle.1),
                    );
                }
            }
        }
        found
    }

    /// Whether the box of any triangle meets this one.
    pub fn reaches(&self, bounds: Bounds) -> bool {
        self.span_reaches(self.root(), bounds)
    }

    fn span_reaches(&self, span: Span, bounds: Bounds) -> bool {
        self.nodes[span.node].bounds.meets(bounds)
            && match span.children() {
                Some([left, right]) => self.span_reaches(left, bounds) || self.span_reaches(right, bounds),
                None => self.triangles[span.start..span.end].iter().any(|it| Bounds::of(it.0).meets(bounds)),
            }
    }

    pub fn visit(&self, visitor: &mut impl FnMut(TreeVisit)) {
        self.visit_span(self.root(), visitor);
    }

    fn visit_span(&self, span: Span, visitor: &mut impl FnMut(TreeVisit)) {
        let own = if span.children().is_none() { &self.triangles[span.start..span.end] } else { &[] };
        visitor(TreeVisit::Enter(self.nodes[span.node].bounds, own));
        span.children().into_iter().flatten().for_each(|child| self.visit_span(child, visitor));
        visitor(TreeVisit::Leave);
    }

    /// With no triangles, the distance is infinite.
    pub fn nearest(&self, point: DVec3) -> Nearest {
        let none = Nearest { face: 0, weights: DVec3::X, point, distance: f64::INFINITY };
        self.nearest_among(point, f64::INFINITY, &|_| true).unwrap_or(none)
    }

    /// The nearest place within `reach` on the triangles for which `accepts` is true.
    pub fn nearest_among(&self, point: DVec3, reach: f64, accepts: &impl Fn(&[DVec3; 3]) -> bool) -> Option<Nearest> {
        let mut best = Nearest { face: 0, weights: DVec3::X, point, distance: reach * reach };
        self.search_nearest(self.root(), point, accepts, &mut best);
        (best.distance < reach * reach).then(|| Nearest { distance: best.distance.sqrt(), ..best })
    }

    /// Here `best.distance` is squared.
    fn search_nearest(&self, span: Span, point: DVec3, accepts: &impl Fn(&[DVec3; 3]) -> bool, best: &mut Nearest) {
        let gap = |bounds: Bounds| (bounds.low - point).max(point - bounds.high).max(DVec3::ZERO).length_squared();
        let Some(children) = span.children() else {
            for &(corners, face) in &self.triangles[span.start..span.end] {
                if gap(Bounds::of(corners)) < best.distance && accepts(&corners) {
                    let weights = nearest_on_triangle(corners, point);
                    let place = blend(corners, weights);
                    if place.distance_squared(point) < best.distance {
                        *best = Nearest { face, weights, point: place, distance: place.distance_squared(point) };
                    }
                }
            }
            return;
        };
        let gaps = children.map(|child| gap(self.nodes[child.node].bounds));
        let first = usize::from(gaps[1] < gaps[0]);
        for child in [first, 1 - first] {
            if gaps[child] < best.distance {
                self.search_nearest(children[child], point, accepts, best);
            }
        }
    }

    /// 1 inside a closed surface and 0 outside, to within a few hundredths. It passes smoothly through holes.
    pub fn winding_number(&self, point: DVec3) -> f64 {
        self.winding_of(self.root(), point)
    }

    fn winding_of(&self, span: Span, point: DVec3) -> f64 {
        let node = &self.nodes[span.node];
        let offset = node.center - point;
        let square = offset.length_squared();
        if square > node.far_squared {
            return node.dipole.dot(offset) / (4.0 * PI * square * square.sqrt());
        }
        match span.children() {
            Some([left, right]) => self.winding_of(left, point) + self.winding_of(right, point),
            None => winding_number(self.triangles[span.start..span.end].iter().map(|triangle| triangle.0), point),
        }
    }

    /// Overlapping and inside-out parts are solid.
    pub fn contains(&self, point: DVec3) -> bool {
        if !self.bounds().contains(point) {
            return false;
        }
        if !self.is_closed {
            return self.winding_number(point).abs() > 0.5;
        }
        // The winding number of a closed surface is the signed count of crossings along any ray.
        let crossings = self.crossings(point, point + ASKEW * self.bounds().diagonal());
        2 * crossings.iter().filter(|crossing| crossing.is_exit).count() != crossings.len()
    }

    /// The crossings of the segment, in order from its start. One on an edge is there for both faces.
    pub fn crossings(&self, start: DVec3, end: DVec3) -> Vec<Crossing> {
        let mut found = Vec::new();
        self.cross(self.root(), start, end - start, (end - start).recip(), &mut found);
        found.sort_unstable_by(|a, b| a.share.total_cmp(&b.share));
        found
    }

    fn cross(&self, span: Span, start: DVec3, step: DVec3, per_step: DVec3, found: &mut Vec<Crossing>) {
        let Bounds { low, high } = self.nodes[span.node].bounds;
        let (mut enter, mut leave) = (0f64, 1f64);
        for axis in 0..3 {
            let shares = [low[axis], high[axis]].map(|wall| (wall - start[axis]) * per_step[axis]);
            let near = usize::from(per_step[axis] < 0.0);
            // A segment that runs in a wall gives NaN, which `max` and `min` pass over.
            enter = enter.max(shares[near]);
            leave = leave.min(shares[1 - near]);
        }
        if enter > leave + 1e-12 {
            return;
        }
        match span.children() {
            Some(children) => children.into_iter().for_each(|child| self.cross(child, start, step, per_step, found)),
            None => found.extend(self.triangles[span.start..span.end].iter().filter_map(|&(corners, face)| {
                let (share, is_exit) = pierce(corners, start, step)?;
                (0.0..=1.0).contains(&share).then_some(Crossing { face, share, is_exit })
            })),
        }
    }
}

/// Orders the centres by recursive median splits along the longest axis of their box.
pub fn median_split(centers: &mut [(DVec3, u32)]) {
    if centers.len() <= LEAF_SIZE {
        return;
    }
    let axis = Bounds::of(centers.iter().map(|center| center.0)).size().max_position();
    let middle = centers.len() / 2;
    centers.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (left, right) = centers.split_at_mut(middle);
    if middle > PARALLEL_SIZE {
        rayon::join(|| median_split(left), || median_split(right));
    } else {
        median_split(left);
        median_split(right);
    }
}
