//! Tetrahedra that can be changed locally, and the faces and edges among them that must stay.

use crate::mesh::facets::{TETRAHEDRON_FACES, facet_key};
use crate::mesh::remesh::Freedom;
use foldhash::fast::FixedState;
use glam::DVec3;
use smallvec::SmallVec;
use std::collections::{HashMap, HashSet};

pub type Cell = [u32; 4];
pub type Cells = SmallVec<[Cell; 16]>;
pub type Indices = SmallVec<[u32; 16]>;

const GONE: Cell = [u32::MAX; 4];

/// A face of the mesh that lies on the surface.
#[derive(Clone, Copy)]
pub struct Wall {
    /// Wound as the surface is.
    pub corners: [u32; 3],
    pub patch: u32,
}

pub struct Complex {
    pub points: Vec<DVec3>,
    pub freedoms: Vec<Freedom>,
    /// For each point, the patches that it lies on.
    pub patches: Vec<SmallVec<[u32; 4]>>,
    cells: Vec<Cell>,
    /// For each cell, the part of space between walls that it is in.
    pub chambers: Vec<u32>,
    around: Vec<Vec<u32>>,
    free: Vec<u32>,
    /// By their corners in ascending order.
    walls: HashMap<[u32; 3], Wall, FixedState>,
    /// Edges that no flip may remove, by their ends in ascending order.
    pub locked: HashSet<[u32; 2], FixedState>,
}

/// The cells on an edge, and their other corners in order. Two of those in a row, after the edge's ends, are a cell.
pub struct Ring {
    pub cells: Indices,
    pub points: Indices,
}

impl Ring {
    pub fn is_closed(&self) -> bool {
        self.cells.len() == self.points.len()
    }
}

/// The faces of a cell, wound outwards.
pub fn faces(cell: Cell) -> [[u32; 3]; 4] {
    TETRAHEDRON_FACES.map(|face| face.map(|corner| cell[corner]))
}

pub fn edges([a, b, c, d]: Cell) -> [[u32; 2]; 6] {
    [[a, b], [a, c], [a, d], [b, c], [b, d], [c, d]]
}

/// The corner that is not on this face.
pub fn apex(cell: Cell, face: [u32; 3]) -> u32 {
    cell.into_iter().chain(face).fold(0, |sum, point| sum ^ point)
}

/// With one point in place of another.
pub fn renamed<const N: usize>(corners: [u32; N], from: u32, to: u32) -> [u32; N] {
    corners.map(|point| if point == from { to } else { point })
}

impl Complex {
    pub fn new(points: Vec<DVec3>, freedoms: Vec<Freedom>, cells: Vec<Cell>) -> Self {
        let mut around = vec![Vec::new(); points.len()];
        for (index, cell) in (0..).zip(&cells) {
            cell.iter().for_each(|&point| around[point as usize].push(index));
        }
        Self {
            patches: vec![SmallVec::new(); points.len()],
            chambers: vec![0; cells.len()],
            points,
            freedoms,
            cells,
            around,
            free: Vec::new(),
            walls: HashMap::default(),
            locked: HashSet::default(),
        }
    }

    pub fn add_point(&mut self, point: DVec3, freedom: Freedom, patches: SmallVec<[u32; 4]>) -> u32 {
        self.points.push(point);
        self.freedoms.push(freedom);
        self.patches.push(patches);
        self.around.push(Vec::new());
        self.points.len() as u32 - 1
    }

    pub fn at<const N: usize>(&self, points: [u32; N]) -> [DVec3; N] {
        points.map(|point| self.points[point as usize])
    }

    pub fn cell(&self, index: u32) -> Cell {
        self.cells[index as usize]
    }

    /// Each cell with its index.
    pub fn cells(&self) -> impl Iterator<Item = (u32, Cell)> {
        (0..).zip(self.cells.iter().copied()).filter(|(_, cell)| *cell != GONE)
    }

    pub fn star(&self, point: u32) -> &[u32] {
        &self.around[point as usize]
    }

    /// The cells that have all these corners.
    pub fn cells_with<const N: usize>(&self, points: [u32; N]) -> impl Iterator<Item = u32> {
        let fewest = points.iter().map(|&point| self.star(point)).min_by_key(|star| star.len()).unwrap_or_default();
        fewest.iter().copied().filter(move |&cell| points.iter().all(|point| self.cell(cell).contains(point)))
    }

    pub fn has<const N: usize>(&self, points: [u32; N]) -> bool {
        self.cells_with(points).next().is_some()
    }

    /// `None` if there is no such edge, or its cells are not joined face to face.
    pub fn ring(&self, [a, b]: [u32; 2]) -> Option<Ring> {
        let step = |index: u32| {
            let cell = self.cell(index);
            let base = faces(cell)[cell.iter().position(|&point| point == a).unwrap_or_default()];
            let first = base.iter().position(|&point| point == b).unwrap_or_default();
            (index, [base[(first + 1) % 3], base[(first + 2) % 3]])
        };
        let steps: SmallVec<[(u32, [u32; 2]); 16]> = self.cells_with([a, b]).map(step).collect();
        let is_first = |from: &u32| steps.iter().all(|(_, other)| other[1] != *from);
        let start = steps.iter().map(|step| step.1[0]).find(is_first).unwrap_or(steps.first()?.1[0]);
        let mut ring = Ring { cells: Indices::new(), points: [start].into_iter().collect() };
        for _ in &steps {
            let &(cell, [_, to]) = steps.iter().find(|(_, [from, _])| Some(from) == ring.points.last())?;
            ring.cells.push(cell);
            ring.points.extend((to != start).then_some(to));
        }
        Some(ring)
    }

    pub fn remove(&mut self, old: &[u32]) {
        for &index in old {
            for point in std::mem::replace(&mut self.cells[index as usize], GONE) {
                let star = &mut self.around[point as usize];
                star.swap_remove(
                    star.iter().position(|&other| other == index).expect("a cell is in its corners' stars"),
                );
            }
            self.free.push(index);
        }
    }

    pub fn add(&mut self, cell: Cell, chamber: u32) {
        let index = self.free.pop().unwrap_or_else(|| {
            self.cells.push(GONE);
            self.chambers.push(0);
            self.cells.len() as u32 - 1
        });
        self.cells[index as usize] = cell;
        self.chambers[index as usize] = chamber;
        cell.iter().for_each(|&point| self.around[point as usize].push(index));
    }

    /// Puts new cells in the place of some of one chamber.
    pub fn replace(&mut self, old: &[u32], new: &[Cell]) {
        let chamber = self.chambers[old[0] as usize];
        self.remove(old);
        new.iter().for_each(|&cell| self.add(cell, chamber));
    }

    /// Adds the two cells that a point on an edge makes of each cell there. Returns the old ones, which stay for now.
    pub fn add_halves(&mut self, ends: [u32; 2], point: u32) -> Indices {
        let old: Indices = self.cells_with(ends).collect();
        for (&cell, end) in old.iter().flat_map(|cell| ends.map(|end| (cell, end))) {
            self.add(renamed(self.cell(cell), end, point), self.chambers[cell as usize]);
        }
        old
    }

    /// Keeps only the cells of some chambers.
    pub fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        let old: Vec<_> = self.cells().map(|(index, cell)| (cell, self.chambers[index as usize])).collect();
        (self.cells, self.chambers, self.free) = Default::default();
        self.around.iter_mut().for_each(Vec::clear);
        old.into_iter().filter(|&(_, chamber)| keep(chamber)).for_each(|(cell, chamber)| self.add(cell, chamber));
    }

    pub fn wall(&self, face: [u32; 3]) -> Option<Wall> {
        let is_on_surface = face.iter().all(|&point| !self.patches[point as usize].is_empty());
        is_on_surface.then(|| self.walls.get(&facet_key(&face)).copied())?
    }

    pub fn add_wall(&mut self, wall: Wall) {
        self.walls.insert(facet_key(&wall.corners), wall);
    }

    pub fn remove_wall(&mut self, face: [u32; 3]) -> Option<Wall> {
        self.walls.remove(&facet_key(&face))
    }

    pub fn split_wall(&mut self, wall: Wall, ends: [u32; 2], point: u32) {
        self.remove_wall(wall.corners);
        ends.into_iter().for_each(|end| self.add_wall(Wall { corners: renamed(wall.corners, end, point), ..wall }));
    }

    pub fn walls_on(&self, [a, b]: [u32; 2]) -> Option<Vec<Wall>> {
        Some(self.ring([a, b])?.points.iter().filter_map(|&point| self.wall([a, b, point])).collect())
    }

    /// In ascending order of their corners.
    pub fn walls(&self) -> Vec<Wall> {
        let mut walls: Vec<Wall> = self.walls.values().copied().collect();
        walls.sort_unstable_by_key(|wall| wall.corners);
        walls
    }

    pub fn is_locked(&self, ends: [u32; 2]) -> bool {
        self.locked.contains(&facet_key(&ends))
    }

    pub fn lock(&mut self, ends: [u32; 2]) {
        self.locked.insert(facet_key(&ends));
    }
}
