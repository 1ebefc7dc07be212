//! All that the kernels know of a kind of element: its shape functions' slopes at its samples.

use super::element::Element;
use crate::mesh::MOST_NODES;
use glam::DVec3;

/// Something for each node of a cell but the first, which the others are measured from.
pub type Others<T> = [T; MOST_NODES - 1];

pub struct Rule {
    /// Of a cell.
    pub nodes: usize,
    pub samples: Vec<Sample>,
}

pub struct Sample {
    pub place: [f64; 4],
    /// The derivatives by barycentric coordinates 1 to 3, each at the expense of coordinate 0. A triangle's last is 0.
    pub slopes: Others<[f64; 3]>,
}

impl Rule {
    pub fn of(element: &dyn Element, corners: usize) -> Self {
        let sample = |index: usize| {
            let place = element.sample_place(corners, index);
            let of_node = |other: usize| {
                let mut u = [DVec3::ZERO; MOST_NODES];
                u[other + 1] = DVec3::X;
                let slopes = element.slopes(&std::array::from_fn(|node| node as u32), &place[..corners], &u);
                [1, 2, 3].map(|corner| if corner < corners { slopes[corner].x - slopes[0].x } else { 0.0 })
            };
            Sample { place, slopes: std::array::from_fn(of_node) }
        };
        Self { nodes: element.node_count(corners), samples: (0..element.sample_count(corners)).map(sample).collect() }
    }

    /// The pairs of nodes of a cell, each once.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.nodes).flat_map(|row| (0..=row).map(move |column| (row, column)))
    }

    pub fn pair_count(&self) -> usize {
        self.nodes * (self.nodes + 1) / 2
    }
}
