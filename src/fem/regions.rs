//! Parts of a body that are made of other materials than its own.

use crate::material::Material;
use std::hash::BuildHasher;
use std::sync::Arc;

/// The most regions that one body may have.
pub const MAX_REGIONS: usize = u8::MAX as usize;

/// Where two have a cell in common, the later one gets it.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub cells: Arc<[u32]>,
    pub material: Material,
}

/// They are numbered from 1, and 0 is the body's own material.
#[derive(Clone, Default)]
pub(super) struct Regions {
    pub list: Vec<Region>,
    /// For each cell. Empty with no regions.
    numbers: Arc<[u8]>,
    /// A hash of those.
    pub division: u64,
}

impl Regions {
    pub fn new(list: Vec<Region>, cell_count: usize) -> Self {
        assert!(list.len() <= MAX_REGIONS, "a body has at most {MAX_REGIONS} regions");
        let mut numbers = vec![0; if list.is_empty() { 0 } else { cell_count }];
        for (index, region) in list.iter().enumerate() {
            region.cells.iter().for_each(|&cell| numbers[cell as usize] = index as u8 + 1);
        }
        let division = if list.is_empty() { 0 } else { foldhash::quality::FixedState::default().hash_one(&numbers) };
        Self { list, numbers: numbers.into(), division }
    }

    pub fn of_cell(&self, cell: usize) -> u8 {
        self.numbers.get(cell).copied().unwrap_or(0)
    }

    /// In order of number.
    pub fn materials<'a>(&'a self, own: &'a Material) -> impl Iterator<Item = &'a Material> {
        std::iter::once(own).chain(self.list.iter().map(|region| &region.material))
    }

    pub fn material<'a>(&'a self, own: &'a Material, region: u8) -> &'a Material {
        region.checked_sub(1).map_or(own, |index| &self.list[index as usize].material)
    }

    /// The greatest ratio between two of the materials' moduli.
    pub fn contrast(&self, own: &Material) -> f64 {
        let spread = |of: fn(&Material) -> f64| {
            let moduli = || self.materials(own).map(of);
            moduli().fold(0.0, f64::max) / moduli().fold(f64::INFINITY, f64::min)
        };
        spread(modulus).max(spread(|material| material.lame.mu))
    }

    /// What the user should know of any of the materials, each thing once.
    pub fn notes(&self, own: &Material, planar: bool) -> Vec<String> {
        let mut notes = Vec::new();
        for note in self.materials(own).flat_map(|material| material.notes(planar)) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        notes
    }

    /// Whether the two store the same energy at any displacement.
    pub fn same_energy(&self, other: &Self) -> bool {
        (self.division, self.list.len()) == (other.division, other.list.len())
            && self.list.iter().zip(&other.list).all(|(a, b)| a.material.same_energy(&b.material))
    }
}

/// About what a node's stiffness is in proportion to.
pub(super) fn modulus(material: &Material) -> f64 {
    material.lame.mu + material.lame.lambda.max(0.0) / 3.0
}
