//! Which blocks of a symmetric matrix have a place that is known beforehand.

use nalgebra_sparse::pattern::SparsityPattern;

/// The lower triangle, by columns. Each column starts with its diagonal block. A block's place is its *slot*.
#[derive(Debug)]
pub struct Pattern {
    offsets: Vec<u32>,
    rows: Vec<u32>,
}

impl Pattern {
    /// `graph` is symmetric, and has its whole diagonal.
    pub fn of(graph: &SparsityPattern) -> Self {
        let mut pattern = Self { offsets: vec![0], rows: Vec::with_capacity(graph.nnz() / 2 + graph.major_dim()) };
        for column in 0..graph.major_dim() {
            pattern.rows.extend(graph.lane(column).iter().filter(|&&row| row >= column).map(|&row| row as u32));
            pattern.offsets.push(pattern.rows.len() as u32);
        }
        pattern
    }

    /// The slots of each part stay together, in their order.
    pub fn block_diagonal<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let mut whole = Self { offsets: vec![0], rows: Vec::new() };
        for part in parts {
            let first_node = whole.node_count() as u32;
            let first_slot = whole.rows.len() as u32;
            whole.offsets.extend(part.offsets[1..].iter().map(|offset| first_slot + offset));
            whole.rows.extend(part.rows.iter().map(|row| first_node + row));
        }
        whole
    }

    /// Between the nodes that have new `numbers`, which ascend.
    pub fn among(&self, numbers: &[Option<u32>]) -> Self {
        let mut part = Self { offsets: vec![0], rows: Vec::new() };
        for column in (0..self.node_count()).filter(|&column| numbers[column].is_some()) {
            part.rows.extend(self.column(column).iter().filter_map(|&row| numbers[row as usize]));
            part.offsets.push(part.rows.len() as u32);
        }
        part
    }

    pub fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn slot_count(&self) -> usize {
        self.rows.len()
    }

    pub fn diagonal_slot(&self, node: usize) -> usize {
        self.offsets[node] as usize
    }

    pub(super) fn column(&self, column: usize) -> &[u32] {
        &self.rows[self.diagonal_slot(column)..self.diagonal_slot(column + 1)]
    }

    /// `None` for a block that is not in the pattern, or is above the diagonal.
    pub fn slot(&self, row: usize, column: usize) -> Option<usize> {
        Some(self.diagonal_slot(column) + self.column(column).binary_search(&(row as u32)).ok()?)
    }

    /// The [row, column] of each slot.
    pub fn entries(&self) -> impl Iterator<Item = [u32; 2]> + Clone {
        (0..self.node_count()).flat_map(|column| self.column(column).iter().map(move |&row| [row, column as u32]))
    }

    /// Each two different nodes that have a block.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.node_count()).flat_map(|a| self.column(a)[1..].iter().map(move |&b| (a, b as usize)))
    }
}

/// Which of `count` nodes share an element, where `nodes` lists `each` different ones for every element.
pub fn adjacency(nodes: impl Iterator<Item = u32>, each: usize, count: usize) -> SparsityPattern {
    let mut nodes: Vec<usize> = nodes.map(|node| node as usize).collect();
    nodes.chunks_exact_mut(each).for_each(<[usize]>::sort_unstable);
    let offsets = (0..=nodes.len()).step_by(each).collect();
    let elements = SparsityPattern::try_from_offsets_and_indices(nodes.len() / each, count, offsets, nodes)
        .expect("an element has distinct nodes");
    nalgebra_sparse::ops::serial::spmm_csr_pattern(&elements.transpose(), &elements)
}
