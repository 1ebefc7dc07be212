//! Winding the faces of a surface so that all look out of the material.

use crate::mesh::facets::{FacetUses, facet_key};
use crate::mesh::{Bounds, Bvh, Mesh, signed_volume};
use glam::DVec3;
use std::cell::OnceCell;

/// How many faces of a shell are tested for lying inside another.
const NESTING_SAMPLES: usize = 64;
/// Only this many of the largest shells may hold others.
const MAX_ENCLOSING_SHELLS: usize = 256;

/// The face beyond an edge.
#[derive(Clone, Copy)]
struct Neighbour {
    face: u32,
    /// Whether both faces run along the edge in one direction, so that one of them is wound wrongly.
    disagrees: bool,
}

/// How the triangles of a surface meet.
pub struct Edges {
    neighbours: Vec<[Option<Neighbour>; 3]>,
    /// The edges of only one face.
    pub open: Vec<[u32; 2]>,
    /// The edges of more than two faces.
    pub non_manifold: Vec<[u32; 2]>,
    /// Whether each edge is run along equally often in both directions, so that the surface encloses a volume.
    pub are_balanced: bool,
}

/// One triangle's use of an edge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HalfEdge {
    face: u32,
    /// Which of the face's three edges it is.
    side: u8,
    /// Whether it runs from the lesser point to the greater.
    is_ascending: bool,
}

impl Edges {
    pub fn of(mesh: &Mesh) -> Self {
        let mut uses = Vec::with_capacity(mesh.corners.len());
        for (face, cell) in (0u32..).zip(mesh.cells()) {
            for side in 0..3 {
                let [from, to] = [cell[side], cell[(side + 1) % 3]];
                uses.push((facet_key::<2>(&[from, to]), HalfEdge { face, side: side as u8, is_ascending: from < to }));
            }
        }
        let neighbours = vec![[None; 3]; mesh.cell_count()];
        let mut edges = Self { neighbours, open: Vec::new(), non_manifold: Vec::new(), are_balanced: true };
        for uses in FacetUses::new(uses).by_facet() {
            edges.are_balanced &= 2 * uses.iter().filter(|(_, half)| half.is_ascending).count() == uses.len();
            match *uses {
                [(_, a), (_, b)] => {
                    let disagrees = a.is_ascending == b.is_ascending;
                    edges.neighbours[a.face as usize][a.side as usize] = Some(Neighbour { face: b.face, disagrees });
                    edges.neighbours[b.face as usize][b.side as usize] = Some(Neighbour { face: a.face, disagrees });
                }
                [(ends, _)] => edges.open.push(ends),
                _ => edges.non_manifold.push(uses[0].0),
            }
        }
        edges
    }
}

/// Faces that are joined edge to edge.
pub struct Shell {
    pub faces: Vec<u32>,
    pub bounds: Bounds,
    /// The shells that it lies in, if it is closed.
    pub enclosing: Vec<usize>,
    /// Wound consistently, in the direction that most of them had.
    triangles: Vec<[DVec3; 3]>,
    /// Negative if the triangles face inwards.
    pub volume: f64,
    is_closed: bool,
    tree: OnceCell<Bvh>,
}

impl Shell {
    fn new(faces: Vec<u32>, triangles: Vec<[DVec3; 3]>, edges: &Edges) -> Self {
        let bounds = Bounds::of(triangles.as_flattened().iter().copied());
        let has_rim = faces.iter().any(|&face| edges.neighbours[face as usize].iter().any(Option::is_none));
        // A rim of non-manifold edges may still close up, and then the vector area of the shell is zero.
        let area: DVec3 = triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a)).sum();
        let is_closed = !has_rim || (edges.open.is_empty() && area.length() < 1e-9 * bounds.diagonal().powi(2));
        let volume = cones(&triangles, bounds.center());
        Self { faces, bounds, enclosing: Vec::new(), triangles, volume, is_closed, tree: OnceCell::new() }
    }

    pub fn is_cavity(&self) -> bool {
        self.enclosing.len() % 2 == 1
    }

    /// Whether `other` lies wholly inside. Shells that cross are separate parts.
    fn contains(&self, other: &Self) -> bool {
        let mut samples = other.triangles.iter().step_by(other.triangles.len().div_ceil(NESTING_SAMPLES));
        self.bounds.low.cmplt(other.bounds.low).all()
            && other.bounds.high.cmplt(self.bounds.high).all()
            && samples.all(|corners| {
                self.tree.get_or_init(|| Bvh::new(&self.triangles).closed(self.is_closed)).contains(corners[0])
            })
    }
}

/// The volume between triangles and a point.
fn cones(triangles: &[[DVec3; 3]], apex: DVec3) -> f64 {
    triangles.iter().map(|&[a, b, c]| signed_volume([apex, a, b, c])).sum()
}

/// The shells of a surface, and the faces to turn.
pub struct Winding {
    pub shells: Vec<Shell>,
    /// Whether some shell cannot be wound alike, as a Möbius band cannot.
    pub is_one_sided: bool,
    turned: Vec<bool>,
}

impl Winding {
    pub fn of(mesh: &Mesh, edges: &Edges) -> Self {
        let mut winding = Self { shells: Vec::new(), is_one_sided: false, turned: vec![false; mesh.cell_count()] };
        let mut reached = vec![false; mesh.cell_count()];
        for seed in 0..mesh.cell_count() as u32 {
            if !std::mem::replace(&mut reached[seed as usize], true) {
                winding.grow_shell(seed, mesh, edges, &mut reached);
            }
        }
        winding.nest();
        // One open patch has no clear outside, so all of them are turned together or not at all.
        let center = mesh.bounds().center();
        let open = winding.shells.iter().filter(|shell| !shell.is_closed);
        let open_volume: f64 = open.map(|shell| cones(&shell.triangles, center)).sum();
        let open_face_in = open_volume < -1e-9 * mesh.bounds().diagonal().powi(3);
        for shell in &winding.shells {
            let faces_in = if shell.is_closed { (shell.volume < 0.0) != shell.is_cavity() } else { open_face_in };
            for &face in &shell.faces {
                winding.turned[face as usize] ^= faces_in;
            }
        }
        winding
    }

    fn grow_shell(&mut self, seed: u32, mesh: &Mesh, edges: &Edges, reached: &mut [bool]) {
        let mut faces = vec![seed];
        let mut next = 0;
        while let Some(&face) = faces.get(next) {
            for neighbour in edges.neighbours[face as usize].into_iter().flatten() {
                let wanted = self.turned[face as usize] != neighbour.disagrees;
                if !std::mem::replace(&mut reached[neighbour.face as usize], true) {
                    self.turned[neighbour.face as usize] = wanted;
                    faces.push(neighbour.face);
                }
                self.is_one_sided |= self.turned[neighbour.face as usize] != wanted;
            }
            next += 1;
        }
        let most_are_turned = 2 * faces.iter().filter(|&&face| self.turned[face as usize]).count() > faces.len();
        let mut wound = |&face: &u32| {
            let [a, b, c] = mesh.triangle(face);
            self.turned[face as usize] ^= most_are_turned;
            if self.turned[face as usize] { [a, c, b] } else { [a, b, c] }
        };
        let triangles = faces.iter().map(&mut wound).collect();
        self.shells.push(Shell::new(faces, triangles, edges));
    }

    fn nest(&mut self) {
        let closed: Vec<usize> = (0..self.shells.len()).filter(|&shell| self.shells[shell].is_closed).collect();
        let mut largest: Vec<usize> = (0..self.shells.len()).collect();
        largest.sort_by(|&a, &b| self.shells[b].volume.abs().total_cmp(&self.shells[a].volume.abs()));
        largest.truncate(MAX_ENCLOSING_SHELLS);
        for inner in closed {
            let enclosing = largest.iter().copied().filter(|&outer| self.shells[outer].contains(&self.shells[inner]));
            self.shells[inner].enclosing = enclosing.collect();
        }
    }

    pub fn apply(&self, mesh: &mut Mesh) {
        let cells = mesh.corners.chunks_exact_mut(3).zip(&self.turned);
        for (cell, _) in cells.filter(|(_, turned)| **turned) {
            cell.swap(1, 2);
        }
        mesh.note("Faces turned to look outwards", self.turned.iter().filter(|&&turned| turned).count());
    }
}

impl Mesh {
    /// Winds a triangle surface, closed or not, outwards. A closed shell inside another is a cavity.
    pub fn orient(&mut self) {
        Winding::of(self, &Edges::of(self)).apply(self);
    }

    /// The volume of a solid or inside a surface that is wound outwards, or the area of a 2D body.
    /// An open surface has none.
    pub fn volume(&self) -> Option<f64> {
        if self.kind != crate::mesh::CellKind::Triangle || self.is_planar() {
            return Some(self.cells().map(|cell| self.measure(cell)).sum());
        }
        Edges::of(self).are_balanced.then(|| cones(&self.triangles(), self.bounds().center()))
    }
}
