//! A snapshot as a frame shows it: its named fields, on cells and on nodes.

use super::estimate::{Loading, MeshError};
use super::recovery::NodalMeans;
use super::snapshot::{Measure, Snapshot, green_strain, small_strain};
use super::tensor::{Symmetric, by_rows, packed, pressure, principal, von_mises};
use crate::error::DeviceError;
use crate::frame::{self, ElementReading, Field, FieldInfo, Location, Skin};
use crate::linalg::mat3::Mat3;
use crate::mesh::{Mesh, Midpoints};
use crate::sync::once;
use glam::DVec3;
use rayon::prelude::*;
use std::convert::identity;
use std::sync::{Arc, LazyLock, OnceLock};

const fn on_cells(name: &'static str, label: &'static str, unit: &'static str, width: usize) -> FieldInfo {
    FieldInfo::new(name, label, unit, Location::Cells, width)
}

const fn of_nodal_stress(name: &'static str, label: &'static str, width: usize) -> FieldInfo {
    FieldInfo { is_signed: true, ..FieldInfo::new(name, label, "Pa", Location::Nodes, width) }
}

/// Only a static body has a mesh error, and only one with regions the last.
pub const FIELDS: &[FieldInfo] = &[
    FieldInfo::DISPLACEMENT,
    on_cells("von_mises", "Von Mises stress", "Pa", 1),
    on_cells("stress", "Cauchy stress", "Pa", 9),
    FieldInfo::new("stress", "Cauchy stress", "Pa", Location::Nodes, 9),
    FieldInfo { is_principal: true, ..of_nodal_stress("principal_stress", "Principal stress", 3) },
    of_nodal_stress("pressure", "Pressure", 1),
    FieldInfo::new("contact_pressure", "Contact pressure", "Pa", Location::Nodes, 1),
    on_cells("green_strain", "Green strain", "", 9),
    on_cells("small_strain", "Small strain", "", 9),
    on_cells("energy_density", "Energy density", "J/m³", 1),
    FieldInfo { neutral: 1.0, is_signed: true, ..on_cells("volume_ratio", "Volume ratio J", "", 1) },
    FieldInfo::MESH_ERROR,
    on_cells("region", "Region", "", 1),
];

pub(super) struct FemState {
    snapshot: Snapshot,
    /// `None` for a body with inertia.
    loading: Option<Loading>,
    /// Nodes with their normal forces.
    pressed: Arc<[(u32, f64)]>,
    nodal_stress: OnceLock<NodalMeans<6>>,
    mesh_error: OnceLock<MeshError>,
}

impl FemState {
    pub fn new(snapshot: Snapshot, loading: Option<Loading>, pressed: Arc<[(u32, f64)]>) -> Self {
        Self { snapshot, loading, pressed, nodal_stress: OnceLock::new(), mesh_error: OnceLock::new() }
    }

    /// `finish` of each cell's mean, or of each node's recovered value.
    fn tabulate<const WIDTH: usize, const OUT: usize>(
        &self,
        location: Location,
        measure: impl Measure<WIDTH>,
        finish: impl Fn([f64; WIDTH]) -> [f64; OUT] + Sync,
    ) -> Field {
        if location == Location::Nodes {
            return self.snapshot.recover(&measure).all().flat_map(finish).collect();
        }
        let cells = (0..self.snapshot.model.mesh.cell_count()).into_par_iter().with_min_len(2048);
        cells.map(|cell| finish(self.snapshot.mean_over_cell(cell, &measure))).collect::<Vec<_>>().into_flattened()
    }

    fn of_stress<const OUT: usize>(&self, location: Location, finish: fn(&Symmetric) -> [f64; OUT]) -> Field {
        match location {
            Location::Cells => self.tabulate(location, self.snapshot.stress(), |stress| finish(&stress)),
            Location::Nodes => {
                once(&self.nodal_stress, || self.snapshot.nodal_stress()).all().flat_map(|it| finish(&it)).collect()
            }
        }
    }

    fn errors_of_cells(&self) -> &[f64] {
        let loading = self.loading.as_ref().expect("only a static body has this field");
        &once(&self.mesh_error, || self.snapshot.mesh_error(loading)).of_cells
    }

    fn values(&self, name: &str, at: Location) -> Field {
        let snapshot = &self.snapshot;
        let of_cells = |value: &(dyn Fn(usize) -> f64 + Sync)| match at {
            Location::Cells => (0..snapshot.model.mesh.cell_count()).map(value).collect(),
            Location::Nodes => self.tabulate(at, |cell, _: &Mat3<f64>| [value(cell)], identity),
        };
        match name {
            "von_mises" => self.of_stress(at, |stress| [von_mises(stress)]),
            "stress" => self.of_stress(at, |stress| by_rows(*stress)),
            "principal_stress" => self.of_stress(at, principal),
            "pressure" => self.of_stress(at, |stress| [pressure(stress)]),
            "contact_pressure" => snapshot.contact_pressure(&self.pressed),
            "small_strain" => self.tabulate(at, |_, g: &Mat3<f64>| packed(&small_strain(g)), by_rows),
            "green_strain" => self.tabulate(at, |_, g: &Mat3<f64>| packed(&green_strain(g)), by_rows),
            "energy_density" => self.tabulate(at, |cell, g: &Mat3<f64>| [snapshot.response(cell, g).0], identity),
            "volume_ratio" => self.tabulate(at, |_, g: &Mat3<f64>| [1.0 + g.volume_change()], identity),
            "mesh_error" => {
                let errors = self.errors_of_cells();
                of_cells(&|cell| errors[cell])
            }
            "region" => of_cells(&|cell| snapshot.model.regions.of_cell(cell).into()),
            _ => snapshot.u.iter().flat_map(DVec3::to_array).collect(),
        }
    }
}

impl frame::State for FemState {
    fn mesh(&self) -> &Arc<Mesh> {
        &self.snapshot.model.mesh
    }

    fn midpoints(&self) -> Option<&Midpoints> {
        self.snapshot.model.element.midpoints()
    }

    fn element_kind(&self) -> Option<&'static str> {
        Some(self.snapshot.model.element.name())
    }

    fn skin(&self) -> &Arc<Skin> {
        self.snapshot.model.skin()
    }

    fn displacements(&self, nodes: &[u32]) -> Result<Vec<DVec3>, DeviceError> {
        Ok(nodes.iter().map(|&node| self.snapshot.u[node as usize]).collect())
    }

    fn fields(&self) -> &'static [FieldInfo] {
        static IN_MOTION: LazyLock<Vec<FieldInfo>> =
            LazyLock::new(|| FIELDS.iter().copied().filter(|&field| field != FieldInfo::MESH_ERROR).collect());
        let fields = if self.loading.is_some() { FIELDS } else { &IN_MOTION };
        &fields[..fields.len() - usize::from(!self.snapshot.model.has_regions())]
    }

    fn field(&self, index: usize) -> Result<Field, DeviceError> {
        let FieldInfo { name, location, .. } = self.fields()[index];
        Ok(self.values(name, location))
    }

    fn recovered(&self, index: usize) -> Option<Field> {
        Some(self.values(self.fields()[index].name, Location::Nodes))
    }

    fn element(&self, place: DVec3) -> Option<ElementReading> {
        self.snapshot.probe(place)
    }
}
