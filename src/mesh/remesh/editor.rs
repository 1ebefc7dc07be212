//! Collapses and flips of a surface's edges, which keep its topology.

use super::surface::{Surface, area_vector, sides};
use smallvec::SmallVec;

pub type Few = SmallVec<[u32; 16]>;

const GONE: [u32; 3] = [u32::MAX; 3];

pub struct Editor {
    /// Faces that have been removed keep their places until the end.
    pub surface: Surface,
    pub around: Vec<Few>,
    pub face_count: usize,
}

/// The two faces on an edge from `a` to `b`, with `c` on its left and `d` on its right.
pub struct Quad {
    pub faces: [u32; 2],
    pub corners: [u32; 4],
}

impl Editor {
    pub fn new(surface: Surface) -> Self {
        let mut around = vec![Few::new(); surface.points.len()];
        for (index, face) in (0..).zip(&surface.faces) {
            face.iter().for_each(|&point| around[point as usize].push(index));
        }
        Self { around, face_count: surface.faces.len(), surface }
    }

    pub fn finish(self) -> Surface {
        let Surface { faces, labels, .. } = self.surface;
        let (faces, labels) = faces.into_iter().zip(labels).filter(|(face, _)| *face != GONE).unzip();
        Surface { faces, labels, ..self.surface }
    }

    pub fn faces_at(&self, point: u32) -> impl Iterator<Item = (u32, [u32; 3])> {
        self.around[point as usize].iter().map(|&face| (face, self.surface.faces[face as usize]))
    }

    pub fn faces_on(&self, [a, b]: [u32; 2]) -> impl Iterator<Item = (u32, [u32; 3])> {
        self.faces_at(a).filter(move |(_, corners)| corners.contains(&b))
    }

    pub fn neighbours(&self, point: u32) -> Few {
        let mut found = Few::new();
        self.faces_at(point).for_each(|(_, corners)| found.extend(corners.into_iter().filter(|&other| other != point)));
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn quad(&self, [a, b]: [u32; 2]) -> Option<Quad> {
        let mut faces = self.faces_on([a, b]);
        let (mut left, mut right) = (faces.next()?, faces.next()?);
        if !sides(left.1).contains(&[a, b]) {
            std::mem::swap(&mut left, &mut right);
        }
        let [c, d] = [left, right].map(|(_, [p, q, r])| p ^ q ^ r ^ a ^ b);
        faces.next().is_none().then_some(Quad { faces: [left.0, right.0], corners: [a, b, c, d] })
    }

    /// Whether labels or parts meet at this edge.
    pub fn is_feature(&self, ends: [u32; 2]) -> bool {
        let label = |face: u32| self.surface.labels[face as usize];
        self.quad(ends).is_none_or(|Quad { faces: [left, right], .. }| label(left) != label(right))
    }

    /// The link condition: the ends share no neighbours but those of the edge's faces, and no two faces become one.
    pub fn can_collapse(&self, from: u32, to: u32) -> bool {
        let theirs = self.neighbours(to);
        let mut shared = self.neighbours(from);
        shared.retain(|other| theirs.contains(other));
        let spans = |point: u32| {
            self.faces_at(point).any(|(_, face)| face.iter().all(|corner| *corner == point || shared.contains(corner)))
        };
        shared.len() == self.faces_on([from, to]).count() && !(spans(from) && spans(to))
    }

    pub fn collapse(&mut self, from: u32, to: u32) {
        for face in self.around[from as usize].clone() {
            let corners = self.surface.faces[face as usize];
            let moved = corners.map(|point| if point == from { to } else { point });
            self.set(face, if corners.contains(&to) { GONE } else { moved });
        }
    }

    pub fn can_flip(&self, Quad { corners: [.., c, d], .. }: &Quad) -> bool {
        c != d && self.faces_on([*c, *d]).next().is_none()
    }

    pub fn flip(&mut self, Quad { faces: [left, right], corners: [a, b, c, d] }: Quad) {
        self.set(left, [a, d, c]);
        self.set(right, [b, c, d]);
    }

    fn set(&mut self, face: u32, corners: [u32; 3]) {
        for point in std::mem::replace(&mut self.surface.faces[face as usize], corners) {
            self.around[point as usize].retain(|other| *other != face);
        }
        match corners {
            GONE => self.face_count -= 1,
            _ => corners.iter().for_each(|&point| self.around[point as usize].push(face)),
        }
    }

    /// Removes the faces narrower than `width`: a needle by its shortest edge, and a cap by flipping its longest.
    pub fn without_slivers(surface: Surface, width: f64) -> Surface {
        /// One sliver may lie against another.
        const SWEEPS: usize = 4;
        let mut own = Self::new(surface);
        for face in std::iter::repeat_n(0..own.face_count as u32, SWEEPS).flatten() {
            let corners = own.surface.faces[face as usize];
            if corners == GONE {
                continue;
            }
            let mut edges =
                sides(corners).map(|ends| (own.surface.at(ends), ends)).map(|([a, b], ends)| (a.distance(b), ends));
            edges.sort_by(|a, b| a.0.total_cmp(&b.0));
            let [(shortest, [from, to]), _, (longest, base)] = edges;
            if area_vector(own.surface.at(corners)).length() > width * longest {
                continue;
            }
            if shortest < 2.0 * width && own.can_collapse(from, to) {
                own.collapse(from, to);
            } else if let Some(quad) = own.quad(base).filter(|quad| own.can_flip(quad)) {
                own.surface.labels[face as usize] = own.surface.labels[quad.faces[1] as usize];
                own.flip(quad);
            }
        }
        own.finish()
    }
}
