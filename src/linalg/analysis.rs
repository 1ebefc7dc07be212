//! Ordering and symbolic factorisation, on the graph of vertices.

use nalgebra_sparse::pattern::SparsityPattern;
use rayon::prelude::*;
use std::ops::Range;

const NONE: usize = usize::MAX;

/// Subtrees with fewer factor entries than this are not worth handing to another thread, and a whole factor with fewer
/// than `SHARED` is not worth waking one for.
const GRAIN: usize = 60_000;
const SHARED: usize = 300_000;

/// All that the factorisation needs of a pattern. A vertex is a node under its number in the order of elimination.
pub struct Analysis {
    /// Unknowns to a node.
    pub dimension: usize,
    /// The node of each vertex.
    pub order: Vec<usize>,
    /// Entries of the factor.
    pub entries: usize,
    /// Multiply-adds in a factorisation.
    pub work: f64,
    /// Children before parents, each subtree contiguous.
    pub(super) fronts: Vec<Front>,
    /// The blocks in each column of the permuted lower triangle.
    pub(super) columns: Lists<Source>,
    pub(super) roots: Vec<usize>,
}

/// Where a block of the permuted matrix comes from.
#[derive(Clone, Copy, Default)]
pub(super) struct Source {
    pub slot: u32,
    pub is_transposed: bool,
    /// Its vertex at first, and its first row in the front once that is known.
    pub row: u32,
}

/// A list for each vertex.
pub(super) struct Lists<T> {
    pub offsets: Vec<usize>,
    pub items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    pub fn new(count: usize, entries: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut offsets = vec![0; count + 2];
        entries.clone().for_each(|(vertex, _)| offsets[vertex + 2] += 1);
        (2..offsets.len()).for_each(|index| offsets[index] += offsets[index - 1]);
        let mut items = vec![T::default(); offsets[count + 1]];
        entries.for_each(|(vertex, item)| {
            items[offsets[vertex + 1]] = item;
            offsets[vertex + 1] += 1;
        });
        Self { offsets, items }
    }

    pub fn of(&self, vertex: usize) -> &[T] {
        &self.items[self.offsets[vertex]..self.offsets[vertex + 1]]
    }
}

/// Vertices that are eliminated together, as one dense matrix.
#[derive(Default)]
pub(super) struct Front {
    pub vertices: Range<usize>,
    /// Unknowns eliminated here, and further rows that they update.
    pub own: usize,
    pub below: usize,
    pub children: Vec<usize>,
    /// Where the further rows lie in the parent's front: each by itself for a solve, and in runs for a factorisation.
    pub places: Vec<u32>,
    pub runs: Vec<Run>,
    pub first_descendant: usize,
    subtree_entries: usize,
}

/// Consecutive rows of a child's update that are consecutive in its parent, and all `own` or all `below` there.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub from: usize,
    pub to: usize,
    pub length: usize,
}

impl Analysis {
    /// `entries` has the [row, column] of each slot of a lower triangle. The fill is that of eliminating the nodes
    /// in `order`.
    pub fn new(entries: impl Iterator<Item = [u32; 2]> + Clone, order: &[usize], dimension: usize) -> Self {
        let groups = eliminate_in_groups(entries.clone(), order);
        let order: Vec<usize> = groups.iter().flat_map(|group| group.vertices.iter().copied()).collect();
        let ranks = inverse(&order);
        let source = |(slot, entry): (usize, [u32; 2])| {
            let [row, column] = entry.map(|node| ranks[node as usize]);
            (row.min(column), Source { slot: slot as u32, is_transposed: row < column, row: row.max(column) as u32 })
        };
        let columns = Lists::new(order.len(), entries.enumerate().map(source));
        let fronts = Vec::with_capacity(groups.len());
        let roots = Vec::new();
        let mut analysis = Self { dimension, order, entries: 0, work: 0.0, fronts, columns, roots };
        let mut rows = Vec::with_capacity(groups.len());
        let mut position = vec![0; ranks.len()];
        for group in groups {
            analysis.add_front(group, &mut rows, &mut position);
        }
        analysis
    }

    /// `rows` keeps each front's further vertices until its parent has used them.
    fn add_front(&mut self, group: Group, rows: &mut Vec<Vec<usize>>, position: &mut [usize]) {
        let start = self.fronts.last().map_or(0, |front| front.vertices.end);
        let vertices = start..start + group.vertices.len();
        let blocks = &mut self.columns.items[self.columns.offsets[start]..self.columns.offsets[vertices.end]];
        let inherited = group.children.iter().flat_map(|&child| &rows[child]).copied();
        let all = blocks.iter().map(|block| block.row as usize).chain(inherited);
        let mut further: Vec<usize> = all.filter(|&vertex| vertex >= vertices.end).collect();
        further.sort_unstable();
        further.dedup();
        for (place, vertex) in vertices.clone().chain(further.iter().copied()).enumerate() {
            position[vertex] = place * self.dimension;
        }
        blocks.iter_mut().for_each(|block| block.row = position[block.row as usize] as u32);

        let (own, below) = (vertices.len() * self.dimension, further.len() * self.dimension);
        for &child in &group.children {
            let Front { runs, places, .. } = &mut self.fronts[child];
            for (place, vertex) in std::mem::take(&mut rows[child]).into_iter().enumerate() {
                places.extend((position[vertex] as u32..).take(self.dimension));
                match (runs.last_mut(), position[vertex]) {
                    (Some(run), to) if run.to + run.length == to && to != own => run.length += self.dimension,
                    (_, to) => runs.push(Run { from: place * self.dimension, to, length: self.dimension }),
                }
            }
        }
        let entries = own * (own + 1) / 2 + own * below;
        self.entries += entries;
        self.work += (((own + below) as f64).powi(3) - (below as f64).powi(3)) / 6.0;
        if further.is_empty() {
            self.roots.push(self.fronts.len());
        }
        let children = group.children;
        self.fronts.push(Front {
            first_descendant: children.first().map_or(self.fronts.len(), |&child| self.fronts[child].first_descendant),
            subtree_entries: entries + children.iter().map(|&child| self.fronts[child].subtree_entries).sum::<usize>(),
            places: Vec::new(),
            runs: Vec::new(),
            vertices,
            own,
            below,
            children,
        });
        rows.push(further);
    }

    /// Calls `visit(front, its data, data of the fronts just before it)`, children first, until one returns false.
    /// The slice holds at least the front's descendants.
    pub(super) fn upward<D: Send>(
        &self,
        data: &mut [D],
        visit: &(impl Fn(usize, &mut D, &mut [D]) -> bool + Sync),
    ) -> bool {
        self.each_subtree(&self.roots, data, &|root, data| self.subtree_upward(root, data, visit))
    }

    fn subtree_upward<D: Send>(
        &self,
        root: usize,
        data: &mut [D],
        visit: &(impl Fn(usize, &mut D, &mut [D]) -> bool + Sync),
    ) -> bool {
        let front = &self.fronts[root];
        let mut next = 0;
        if front.subtree_entries > GRAIN {
            next = data.len() - 1;
            if !self.each_subtree(&front.children, &mut data[..next], &|at, data| self.subtree_upward(at, data, visit))
            {
                return false;
            }
        }
        (next..data.len()).all(|index| {
            let (before, rest) = data.split_at_mut(index);
            visit(front.first_descendant + index, &mut rest[0], before)
        })
    }

    /// Calls `visit(front, its data, its parent's data)`, parents first.
    pub(super) fn downward<D: Send + Sync>(&self, data: &mut [D], visit: &(impl Fn(usize, &mut D, Option<&D>) + Sync)) {
        self.subtrees_downward(&self.roots, None, data, visit);
    }

    fn subtrees_downward<D: Send + Sync>(
        &self,
        roots: &[usize],
        parent: Option<&D>,
        data: &mut [D],
        visit: &(impl Fn(usize, &mut D, Option<&D>) + Sync),
    ) {
        self.each_subtree(roots, data, &|root, data| {
            let (descendants, own) = data.split_at_mut(data.len() - 1);
            visit(root, &mut own[0], parent);
            self.subtrees_downward(&self.fronts[root].children, Some(&own[0]), descendants, visit);
            true
        });
    }

    /// Hands each of these sibling subtrees its part of `data`, in parallel where that pays.
    fn each_subtree<D: Send>(
        &self,
        roots: &[usize],
        data: &mut [D],
        work: &(dyn Fn(usize, &mut [D]) -> bool + Sync),
    ) -> bool {
        let mut rest = data;
        let mut parts = roots.iter().map(|&root| {
            (root, rest.split_off_mut(..root + 1 - self.fronts[root].first_descendant).unwrap_or_default())
        });
        let weights = || roots.iter().map(|&root| self.fronts[root].subtree_entries);
        if self.entries < SHARED || weights().sum::<usize>() - weights().max().unwrap_or(0) < GRAIN {
            return parts.all(|(root, part)| work(root, part));
        }
        parts.collect::<Vec<_>>().into_par_iter().all(|(root, part)| work(root, part))
    }
}

/// An order of elimination that keeps the fill low.
pub fn nested_dissection(graph: &SparsityPattern) -> Vec<usize> {
    let narrow = |indices: &[usize]| indices.iter().map(|&index| index as i32).collect::<Vec<_>>();
    let (offsets, indices) = (narrow(graph.major_offsets()), narrow(graph.minor_indices()));
    let pattern = feral_metis::CscPattern::new(graph.major_dim(), &offsets, &indices).expect("a pattern is valid");
    // The library's defaults take a fifth longer, for a factor that is about 1% smaller.
    let options = feral_metis::MetisOptions { niparts: 3, fm_passes: 3, coarsen_floor: 60, ..Default::default() };
    let (order, ..) = feral_metis::metis_order_full(&pattern, &options).expect("a symmetric pattern can be ordered");
    order.into_iter().map(|vertex| vertex as usize).collect()
}

pub(super) fn inverse(order: &[usize]) -> Vec<usize> {
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &vertex)| places[vertex] = place);
    places
}

#[derive(Default)]
struct Group {
    vertices: Vec<usize>,
    children: Vec<usize>,
    /// Vertices in the rows below the group.
    below: usize,
    /// Blocks that are stored although they are zero.
    zeros: usize,
}

/// Builds the elimination tree of `order`, merges children into parents where that stores few zeros, and
/// returns the groups with children first.
fn eliminate_in_groups(entries: impl Iterator<Item = [u32; 2]> + Clone, order: &[usize]) -> Vec<Group> {
    let count = order.len();
    let places = inverse(order);
    let by_row = |entry: [u32; 2]| {
        let [a, b] = entry.map(|node| places[node as usize]);
        (a.max(b), a.min(b) as u32)
    };
    let rows = Lists::new(count, entries.map(by_row));
    let mut groups: Vec<Group> = order.iter().map(|&v| Group { vertices: vec![v], ..Group::default() }).collect();
    // Row i of the factor is the union of the paths from i's earlier neighbours up to i (Liu 1990).
    let (mut parents, mut reached_by) = (vec![NONE; count], vec![NONE; count]);
    for row in 0..count {
        for mut column in rows.of(row).iter().map(|&column| column as usize) {
            while column < row && reached_by[column] != row {
                reached_by[column] = row;
                groups[column].below += 1;
                if parents[column] == NONE {
                    parents[column] = row;
                    groups[row].children.push(column);
                }
                column = parents[column];
            }
        }
    }
    for parent in 0..count {
        let mut children = std::mem::take(&mut groups[parent].children);
        children.sort_by_key(|&child| std::cmp::Reverse(groups[child].below));
        for child in children {
            let mine = &groups[parent];
            let theirs = &groups[child];
            let size = mine.vertices.len() + theirs.vertices.len();
            let added = theirs.vertices.len() * (mine.vertices.len() + mine.below - theirs.below);
            let zeros = mine.zeros + theirs.zeros + added;
            let stored = size * (size + 1) / 2 + size * mine.below;
            if zeros as f64 > (1.2 / size as f64).max(0.02) * stored as f64 {
                groups[parent].children.push(child);
                continue;
            }
            let mut merged = std::mem::take(&mut groups[child]);
            merged.vertices.append(&mut groups[parent].vertices);
            merged.children.append(&mut groups[parent].children);
            groups[parent] = Group { below: groups[parent].below, zeros, ..merged };
        }
    }

    let mut sequence = Vec::new();
    let mut stack: Vec<usize> = (0..count).filter(|&vertex| parents[vertex] == NONE).collect();
    while let Some(group) = stack.pop() {
        sequence.push(group);
        stack.extend(&groups[group].children);
    }
    let mut numbers = vec![NONE; count];
    let renumber = |(number, &group): (usize, &usize)| {
        numbers[group] = number;
        let mut group = std::mem::take(&mut groups[group]);
        group.children.iter_mut().for_each(|child| *child = numbers[*child]);
        group
    };
    sequence.iter().rev().enumerate().map(renumber).collect()
}
