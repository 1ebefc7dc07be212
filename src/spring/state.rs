//! A lattice at one time, as drawing and export see it.

use super::backend::Snapshot;
use super::model::Model;
use super::points::VELOCITY;
use crate::error::DeviceError;
use crate::frame::{Channel, Field, FieldInfo, Location, Paint, Skin, State};
use crate::mesh::Mesh;
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

/// In the order that `shaders/spring_paint.wgsl` numbers them.
pub const FIELDS: &[FieldInfo] = &[
    FieldInfo::DISPLACEMENT,
    FieldInfo::new("velocity", "Velocity", "m/s", Location::Nodes, 3),
    FieldInfo::new("strain", "Largest spring strain", "", Location::Nodes, 1),
];

pub struct LatticeState {
    pub model: Arc<Model>,
    pub snapshot: Snapshot,
    /// Added to every stored displacement, in metres.
    pub offset: DVec3,
}

impl State for LatticeState {
    fn mesh(&self) -> &Arc<Mesh> {
        self.model.lattice.mesh()
    }

    fn skin(&self) -> &Arc<Skin> {
        self.model.lattice.skin()
    }

    fn displacements(&self, nodes: &[u32]) -> Result<Vec<DVec3>, DeviceError> {
        let grid = self.model.grid();
        let slots = nodes.iter().map(|&node| self.model.lattice.slots[node as usize]);
        let stored = match &self.snapshot {
            Snapshot::Host(points) => slots.map(|slot| grid.in_world(points.vector(slot as usize, 0))).collect(),
            Snapshot::Device(stored) => stored.displacements(&slots.collect::<Vec<_>>())?,
        };
        Ok(stored.into_iter().map(|moved| moved + self.offset).collect())
    }

    fn fields(&self) -> &'static [FieldInfo] {
        FIELDS
    }

    fn field(&self, index: usize) -> Result<Field, DeviceError> {
        let points = self.snapshot.on_host()?;
        let grid = self.model.grid();
        let slots = self.model.lattice.slots.par_iter().with_min_len(1024).map(|&slot| slot as usize);
        let (run, offset) = match index {
            0 => (0, self.offset),
            1 => (VELOCITY, DVec3::ZERO),
            _ => return Ok(slots.map(|slot| points.probe(&self.model, slot).strain).collect()),
        };
        let vector = |slot| (grid.in_world(points.vector(slot, run)) + offset).to_array();
        Ok(slots.map(vector).collect::<Vec<_>>().into_flattened())
    }

    fn paint(&self, channel: Option<&Channel>) -> Result<Paint, DeviceError> {
        let Snapshot::Device(stored) = &self.snapshot else { return Paint::on_host(self, channel) };
        let coloring = channel.and_then(|channel| {
            let field = FIELDS.iter().position(|field| *field == channel.field)?;
            Some((field, channel.component.map(|(_, axis)| axis)))
        });
        stored.paint(self.offset, coloring)
    }
}
