//! The cells around each point, and connected pieces.

use super::Mesh;
use glam::DVec3;

impl Mesh {
    /// The corners of each triangle of `surface`.
    pub fn triangles(&self) -> Vec<[DVec3; 3]> {
        self.surface().into_iter().map(|triangle| triangle.map(|point| self.points[point as usize])).collect()
    }

    /// The corners of a cell of a triangle mesh.
    pub fn triangle(&self, face: u32) -> [DVec3; 3] {
        self.corners.as_chunks::<3>().0[face as usize].map(|point| self.points[point as usize])
    }

    /// For each point, the cells that it is a corner of, in ascending order.
    pub fn cells_around(&self) -> Vec<Vec<u32>> {
        let mut around = vec![Vec::new(); self.points.len()];
        for (index, cell) in (0..).zip(self.cells()) {
            for &point in cell {
                around[point as usize].push(index);
            }
        }
        around
    }

    /// The points of each connected piece, in ascending order.
    pub fn pieces(&self) -> Vec<Vec<u32>> {
        self.partition().classes()
    }

    pub fn piece_count(&self) -> usize {
        let mut partition = self.partition();
        (0..self.points.len() as u32).filter(|&point| partition.root(point) == point).count()
    }

    fn partition(&self) -> Partition {
        let mut partition = Partition::new(self.points.len());
        for cell in self.cells() {
            for &point in &cell[1..] {
                partition.join(cell[0], point);
            }
        }
        partition
    }
}

/// Disjoint sets (union-find) of the numbers from 0.
pub struct Partition {
    parents: Vec<u32>,
}

impl Partition {
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// The least member of its class.
    #[inline]
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            self.parents[member as usize] = self.parents[self.parents[member as usize] as usize];
            member = self.parents[member as usize];
        }
        member
    }

    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// Each in ascending order.
    pub fn classes(mut self) -> Vec<Vec<u32>> {
        let mut classes = vec![Vec::new(); self.parents.len()];
        for member in 0..classes.len() as u32 {
            classes[self.root(member) as usize].push(member);
        }
        classes.retain(|class| !class.is_empty());
        classes
    }
}
