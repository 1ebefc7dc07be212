//! The edges of a collision mesh, and the faces around its vertices.
//!
//! Each vertex and edge belongs to one face, so that pairs of faces give each pair of features once (Curtis et al. 2008).

use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub ends: [u32; 2],
    /// The third corners of the face that runs along it, and of the one that runs back. A rim has its only one twice.
    pub wings: [u32; 2],
}

#[derive(Debug)]
pub struct Adjacency {
    pub edges: Vec<Edge>,
    /// Where each face's own edges begin, and each vertex's ring.
    first_edges: Vec<u32>,
    first_rings: Vec<u32>,
    rings: Vec<[u32; 2]>,
    owners: Vec<u32>,
}

impl Adjacency {
    /// A `planar` face is one edge.
    pub fn new(vertex_count: usize, faces: &[[u32; 3]], planar: bool) -> Self {
        let corners =
            |&[a, b, c]: &[u32; 3]| [[a, b, c], [b, c, a], [c, a, b]].into_iter().take(if planar { 2 } else { 3 });
        let mut first_rings = vec![0; vertex_count + 2];
        faces.iter().flat_map(corners).for_each(|[own, ..]| first_rings[own as usize + 2] += 1);
        (2..first_rings.len()).for_each(|vertex| first_rings[vertex] += first_rings[vertex - 1]);
        let mut rings = vec![[0; 2]; first_rings[vertex_count + 1] as usize];
        let mut owners = vec![0; vertex_count];
        for (index, face) in (0..).zip(faces) {
            for [own, next, last] in corners(face) {
                let place = &mut first_rings[own as usize + 1];
                rings[*place as usize] = [next, last];
                *place += 1;
                owners[own as usize] = index;
            }
        }
        let mut adjacency = Self { edges: Vec::new(), first_edges: vec![0], first_rings, rings, owners };
        for face in faces {
            for [from, to, wing] in corners(face).take(if planar { 1 } else { 3 }) {
                let twin = adjacency.ring(to).iter().find(|[next, _]| *next == from && !planar);
                if from < to || twin.is_none() {
                    let wings = [wing, twin.map_or(wing, |[_, last]| *last)];
                    adjacency.edges.push(Edge { ends: [from, to], wings });
                }
            }
            adjacency.first_edges.push(adjacency.edges.len() as u32);
        }
        adjacency
    }

    /// The other two corners of each face at the vertex, counter-clockwise. In the plane, the edge that leaves it has
    /// its end twice, and the one that arrives has the vertex and then its start.
    pub fn ring(&self, vertex: u32) -> &[[u32; 2]] {
        &self.rings[self.first_rings[vertex as usize] as usize..self.first_rings[vertex as usize + 1] as usize]
    }

    pub fn edges_of(&self, face: u32) -> Range<u32> {
        self.first_edges[face as usize]..self.first_edges[face as usize + 1]
    }

    pub fn owns(&self, face: u32, vertex: u32) -> bool {
        self.owners[vertex as usize] == face
    }
}
