//! Parts of a body that are made of other materials than its own.

use super::model::Model;
use crate::frame::Skin;
use crate::material::Material;
use std::sync::{Arc, OnceLock};

/// The most regions that one body may have.
pub const MAX_REGIONS: usize = u8::MAX as usize;

/// Where two have a cell in common, the later one gets it.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub cells: Arc<[u32]>,
    pub material: Material,
}

#[derive(Clone, Default)]
pub(super) struct Regions {
    list: Vec<Region>,
    /// The body's own material, which the nodes' shares are relative to. It does not matter with no regions.
    own: Option<Material>,
    /// For each cell its region from 1, or 0. Empty with no regions.
    numbers: Arc<[u8]>,
    skin: Arc<OnceLock<Arc<Skin>>>,
}

impl Model {
    /// The same nodes, with these regions in a body of the material `own`. Only what they outdate is made again.
    pub fn with_regions(self: &Arc<Self>, own: &Material, list: Vec<Region>) -> Arc<Self> {
        assert!(list.len() <= MAX_REGIONS, "a body has at most {MAX_REGIONS} regions");
        if list == self.regions.list && self.regions.own.as_ref().is_none_or(|old| old == own) {
            return self.clone();
        }
        let mut model = Self::clone(self);
        if !same_cells(&list, &self.regions.list) {
            let mut numbers = vec![0; if list.is_empty() { 0 } else { self.mesh.cell_count() }];
            for (index, region) in list.iter().enumerate() {
                region.cells.iter().for_each(|&cell| numbers[cell as usize] = index as u8 + 1);
            }
            model.regions = Regions { numbers: numbers.into(), ..Regions::default() };
            model.chunks = model.lay_out().into();
        }
        let materials = || std::iter::once(own).chain(list.iter().map(|region| &region.material));
        let ratios = materials().map(|other| [other.density / own.density, modulus(other) / modulus(own)]);
        let ratios: Vec<_> = ratios.collect();
        model.share_out(|region| ratios[region as usize]);
        (model.regions.own, model.regions.list) = ((!list.is_empty()).then(|| own.clone()), list);
        Arc::new(model)
    }

    /// From 1, or 0 for a cell of the body's own material.
    pub(super) fn region_of(&self, cell: usize) -> u8 {
        self.regions.numbers.get(cell).copied().unwrap_or(0)
    }

    pub(super) fn regions(&self) -> &[Region] {
        &self.regions.list
    }

    pub(super) fn has_regions(&self) -> bool {
        !self.regions.list.is_empty()
    }

    /// The body's own material, then each region's.
    pub(super) fn materials<'a>(&'a self, own: &'a Material) -> impl Iterator<Item = &'a Material> {
        std::iter::once(own).chain(self.regions.list.iter().map(|region| &region.material))
    }

    pub(super) fn material<'a>(&'a self, own: &'a Material, region: u8) -> &'a Material {
        region.checked_sub(1).map_or(own, |index| &self.regions.list[index as usize].material)
    }

    /// The greatest ratio between two of its materials' moduli.
    pub(super) fn contrast(&self, own: &Material) -> f64 {
        let spread = |of: fn(&Material) -> f64| {
            let moduli = || self.materials(own).map(of);
            moduli().fold(0.0, f64::max) / moduli().fold(f64::INFINITY, f64::min)
        };
        spread(modulus).max(spread(|material| material.lame.mu))
    }

    /// What the user should know of any of its materials, each thing once.
    pub(super) fn notes(&self, own: &Material) -> Vec<String> {
        let mut notes = Vec::new();
        for note in self.materials(own).flat_map(|material| material.notes(self.dimension() == 2)) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        notes
    }

    pub(super) fn same_division(&self, other: &Self) -> bool {
        same_cells(&self.regions.list, &other.regions.list)
    }

    /// Whether the regions of the two store the same energy at any displacement.
    pub(super) fn same_regions(&self, other: &Self) -> bool {
        let (mine, theirs) = (&self.regions.list, &other.regions.list);
        self.same_division(other) && mine.iter().zip(theirs).all(|(a, b)| a.material.same_energy(&b.material))
    }

    /// The surface that is drawn, with the region of each triangle.
    pub(super) fn skin(&self) -> &Arc<Skin> {
        if !self.has_regions() {
            return self.bare_skin();
        }
        self.regions.skin.get_or_init(|| {
            let regions = self.hosts().iter().map(|&cell| self.region_of(cell as usize)).collect();
            Arc::new(Skin { regions, ..Skin::clone(self.bare_skin()) })
        })
    }

    /// The cell under the middle of each triangle of the skin.
    fn hosts(&self) -> &[u32] {
        self.lookups.hosts.get_or_init(|| {
            let (skin, around) = (self.bare_skin(), self.mesh.cells_around());
            let host = |triangle: &[u32; 3]| {
                let middle = triangle.iter().map(|&point| skin.points[point as usize]).sum::<glam::DVec3>() / 3.0;
                // An embedding's first node is a corner of the cell that its point is in.
                let near =
                    triangle.iter().flat_map(|&point| &around[skin.embeddings[point as usize].nodes[0] as usize]);
                self.mesh.locate(middle, near.map(|&cell| cell as usize)).map_or(0, |(cell, _)| cell as u32)
            };
            skin.triangles.iter().map(host).collect()
        })
    }
}

fn same_cells(a: &[Region], b: &[Region]) -> bool {
    a.iter().map(|region| &region.cells).eq(b.iter().map(|region| &region.cells))
}

/// About what a node's stiffness is in proportion to.
pub(super) fn modulus(material: &Material) -> f64 {
    material.lame.mu + material.lame.lambda.max(0.0) / 3.0
}
