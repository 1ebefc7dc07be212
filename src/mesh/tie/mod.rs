//! Joins tied parts into one conforming mesh, so that every solver and every order of element sees a single body.
//!
//! The two surfaces are overlaid (`overlay`), the cells behind them are cut to the common refinement (`refine`), and
//! the slivers that this leaves are removed by edge collapses (`collapse`). The finer surface is the *master*, and
//! keeps its shape. The other, the *slave*, is moved onto it. Where the meshes match, only nodes are merged.

mod cell;
mod collapse;
mod overlay;
mod refine;
mod side;
mod triangulate;

use super::{Mesh, group_entry};
use cell::Cell;
use overlay::Overlay;
use side::Side;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Two surfaces that are glued together wherever they meet.
#[derive(Clone, Debug)]
pub struct Tie {
    pub name: String,
    /// The points of each surface.
    pub sides: [Vec<u32>; 2],
    /// The widest gap that is closed. Left out, it follows the size of the faces.
    pub tolerance: Option<f64>,
}

/// What the cells of one label share.
#[derive(Clone, Default)]
struct Label {
    piece: usize,
    /// Indices of the mesh's `element_groups`.
    groups: Vec<usize>,
}

/// A mesh whose ties are being joined.
struct Joiner<'a> {
    mesh: &'a mut Mesh,
    cell_labels: Vec<u32>,
    labels: Vec<Label>,
    /// For both sides of each tie, its points in each piece, in ascending order.
    sides: Vec<[BTreeMap<usize, Vec<u32>>; 2]>,
    is_refined: bool,
}

impl Mesh {
    /// Joins the ties of a mesh of tetrahedra or flat triangles with positive measures. It leaves unused points
    /// behind, and returns how many points it has added to those in use.
    pub(super) fn tie(&mut self, ties: &[Tie]) -> Result<usize, String> {
        let first_added = self.points.len() as u32;
        let mut joiner = Joiner::new(self, ties);
        let mut joined = 0;
        for (index, tie) in ties.iter().enumerate() {
            joined += usize::from(joiner.join(index, tie).map_err(|cause| format!("tie `{}`: {cause}", tie.name))?);
        }
        if joiner.is_refined {
            joiner.list_element_groups();
        }
        let added = self.corners.iter().filter(|&&point| point >= first_added).collect::<BTreeSet<_>>().len();
        self.note("Ties joined", joined);
        self.note("Points added where tied meshes do not match", added);
        Ok(added)
    }
}

impl<'a> Joiner<'a> {
    fn new(mesh: &'a mut Mesh, ties: &[Tie]) -> Self {
        let pieces = mesh.pieces();
        let around = mesh.cells_around();
        let mut piece_of = vec![0; mesh.points.len()];
        for (piece, points) in (0..).zip(&pieces) {
            for &at in points {
                piece_of[at as usize] = piece;
            }
        }
        let mut labels: Vec<Label> = (0..pieces.len()).map(|piece| Label { piece, groups: Vec::new() }).collect();
        let mut cell_labels: Vec<u32> = mesh.cells().map(|cell| piece_of[cell[0] as usize] as u32).collect();
        for (group, elements) in mesh.element_groups.values().enumerate() {
            let mut with_group = HashMap::new();
            for (label, _) in cell_labels.iter_mut().zip(mesh.parts_of(elements, &around)).filter(|pair| pair.1) {
                *label = *with_group.entry(*label).or_insert_with(|| {
                    let Label { piece, groups } = &labels[*label as usize];
                    labels.push(Label { piece: *piece, groups: [&groups[..], &[group]].concat() });
                    labels.len() as u32 - 1
                });
            }
        }
        let by_piece = |points: &Vec<u32>| {
            let mut pieces: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
            for &point in points.iter().filter(|&&point| !around[point as usize].is_empty()).collect::<BTreeSet<_>>() {
                pieces.entry(piece_of[point as usize]).or_default().push(point);
            }
            pieces
        };
        let sides = ties.iter().map(|tie| tie.sides.each_ref().map(by_piece)).collect();
        Self { mesh, cell_labels, labels, sides, is_refined: false }
    }

    /// Returns false if one side is only on shells or beams, which have been left out.
    fn join(&mut self, index: usize, tie: &Tie) -> Result<bool, String> {
        let [first, second] = self.sides[index].each_ref().map(|side| side.keys().copied().collect::<Vec<_>>());
        if first.is_empty() || second.is_empty() {
            return Ok(false);
        }
        for pieces in first.iter().flat_map(|&a| second.iter().map(move |&b| [a, b])) {
            self.join_pieces(index, pieces, tie.tolerance)?;
        }
        let [first, second] = self.sides[index].each_ref().map(|side| side.values().flatten().collect::<BTreeSet<_>>());
        match first.is_disjoint(&second) {
            true => Err("no faces of its surfaces meet; close the gap, or give a `POSITION TOLERANCE`".into()),
            false => Ok(true),
        }
    }

    fn join_pieces(&mut self, index: usize, pieces: [usize; 2], tolerance: Option<f64>) -> Result<(), String> {
        let points = [0, 1].map(|side| &self.sides[index][side][&pieces[side]]);
        let mut is_tied = vec![false; self.mesh.points.len()];
        for &point in points.into_iter().flatten() {
            is_tied[point as usize] = true;
        }
        let is_near = |cell: &usize| self.mesh.cell(*cell).iter().any(|&point| is_tied[point as usize]);
        let near: Vec<usize> = (0..self.mesh.cell_count()).filter(is_near).collect();
        let cell = |&cell: &usize| Cell { corners: self.mesh.cell(cell).into(), label: self.cell_labels[cell] };
        let cells: Vec<Cell> = near.iter().map(cell).collect();

        let outer = cell::borders(&cells, |_| 0);
        let facets = |side: usize| {
            let is_on_side = |(facet, label): &&(Vec<u32>, u32)| {
                self.labels[*label as usize].piece == pieces[side]
                    && facet.iter().all(|point| points[side].binary_search(point).is_ok())
            };
            outer.iter().filter(is_on_side).map(|facet| facet.0.clone()).collect::<Vec<_>>()
        };
        let [first, second] = [0, 1].map(|side| Side::new(facets(side), &self.mesh.points, tolerance));
        let (master, slave) = if first.mean_size() < second.mean_size() { (first, second) } else { (second, first) };
        let mut overlay = Overlay::new(&master, &slave, &mut self.mesh.points);
        if overlay.on_slave.is_empty() {
            return Ok(());
        }
        let failure = "its meshes cannot be joined without turning an element inside out; make them meet more closely";
        let refined = refine::refine(&cells, [&master, &slave], &mut overlay, &mut self.mesh.points).ok_or(failure)?;
        self.is_refined |= refined.len() != cells.len();
        self.inherit(&overlay);
        let (cells, merged_into) = collapse::simplify(refined, &overlay, &self.mesh.points).ok_or(failure)?;
        self.renumber(|point| {
            let merged = overlay.merged(point);
            std::iter::successors(Some(merged), |point| merged_into.get(point).copied()).last().unwrap_or(merged)
        });
        self.replace(&near, cells);
        Ok(())
    }

    /// A point joins each group that has all the corners of an edge or a face that it lies on.
    fn inherit(&mut self, overlay: &Overlay) {
        let mut is_member = vec![false; self.mesh.points.len()];
        let sides = self.sides.iter_mut().flatten().flat_map(BTreeMap::values_mut);
        for group in self.mesh.groups.values_mut().chain(sides) {
            for &point in group.iter() {
                is_member[point as usize] = true;
            }
            let inherits = |(_, parents): &(&u32, &Vec<u32>)| parents.iter().all(|&point| is_member[point as usize]);
            let added: Vec<u32> = overlay.parents().filter(inherits).map(|(&point, _)| point).collect();
            for &point in group.iter() {
                is_member[point as usize] = false;
            }
            group.extend(added);
        }
    }

    fn renumber(&mut self, new_index: impl Fn(u32) -> u32) {
        let merged_into: Vec<u32> = (0..self.mesh.points.len() as u32).map(new_index).collect();
        self.mesh.renumber(|point| Some(merged_into[point as usize]));
        for side in self.sides.iter_mut().flatten().flat_map(BTreeMap::values_mut) {
            *side =
                side.iter().map(|&point| merged_into[point as usize]).collect::<BTreeSet<_>>().into_iter().collect();
        }
    }

    /// Puts `cells` in the places of the `old` ones, which are ascending, and the rest at the end.
    fn replace(&mut self, old: &[usize], cells: Vec<Cell>) {
        let width = self.mesh.kind.corners();
        let mut cells = cells.into_iter();
        let mut filled = 0;
        for (&slot, cell) in old.iter().zip(&mut cells) {
            self.mesh.corners[slot * width..][..width].copy_from_slice(&cell.corners);
            self.cell_labels[slot] = cell.label;
            filled += 1;
        }
        for &slot in old[filled..].iter().rev() {
            let last = self.mesh.corners.len() - width;
            self.mesh.corners.copy_within(last.., slot * width);
            self.mesh.corners.truncate(last);
            self.cell_labels.swap_remove(slot);
        }
        for cell in cells {
            self.mesh.corners.extend(cell.corners);
            self.cell_labels.push(cell.label);
        }
    }

    /// The file's elements no longer hold their cells, so each group lists the cells themselves.
    fn list_element_groups(&mut self) {
        let mut lists = vec![Vec::new(); self.mesh.element_groups.len()];
        for (cell, &label) in self.mesh.cells().zip(&self.cell_labels) {
            for &group in &self.labels[label as usize].groups {
                lists[group].extend(group_entry(cell));
            }
        }
        for (group, list) in self.mesh.element_groups.values_mut().zip(lists) {
            *group = list;
        }
    }
}
