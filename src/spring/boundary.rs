//! The few points that are held, loaded or measured, listed so that the rest pay nothing for them.

use super::lattice::Lattice;
use crate::body::{Conditions, Firmness, Hold};
use bytemuck::{Pod, Zeroable};
use std::sync::Arc;

/// In place of a hold, for a direction that is free.
pub const FREE: u32 = u32::MAX;

/// A point that is held or loaded. Mirrors `BoundaryPoint` in `shaders/spring_common.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct BoundaryPoint {
    pub slot: u32,
    /// The hold that each of the world's x, y and z obeys.
    pub holds: [u32; 3],
    /// The range of its loads.
    pub point_loads: [u32; 2],
    /// The offset that each of those holds gives it, along the grid's axes and in its unit.
    pub offsets: [[f32; 3]; 3],
}

/// One load's force on one point. Mirrors `PointLoad` in `shaders/spring_step.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct PointLoad {
    /// Newtons along the grid's axes, at scale 1.
    pub force: [f32; 3],
    pub load: u32,
}

/// The holds, loads and gauges by slot. It depends on their nodes and not on their motion, so a drag keeps it valid.
pub struct Boundary {
    /// In order of slot.
    pub boundary_points: Vec<BoundaryPoint>,
    pub point_loads: Vec<PointLoad>,
    /// The slots of each hold, then of each gauge.
    pub groups: Vec<Vec<u32>>,
    /// Whether each hold acts.
    pub active: Vec<bool>,
    source: Arc<Conditions>,
}

impl Boundary {
    pub fn new(lattice: &Lattice, conditions: &Arc<Conditions>, time: f64) -> Self {
        enum Entry {
            Hold(u32, [f32; 3]),
            PointLoad(PointLoad),
        }
        let slot = |node: &u32| lattice.slots[*node as usize];
        let members = conditions.holds.iter().map(|hold| &hold.nodes).chain(conditions.gauges.iter().map(|g| &g.nodes));
        let groups: Vec<Vec<u32>> = members.map(|nodes| nodes.iter().map(slot).collect()).collect();
        let active: Vec<bool> = conditions.holds.iter().map(|hold| hold.is_active(time)).collect();

        let mut entries = Vec::new();
        let own_from_world = lattice.grid.world_from_own.transpose();
        for hold in (0..active.len()).filter(|&hold| active[hold]) {
            let Hold { nodes, offsets, .. } = &conditions.holds[hold];
            let offset = |node: &u32| {
                let offset = offsets.as_ref().map(|offsets| offsets.at(lattice.mesh().points[*node as usize]));
                (own_from_world * offset.unwrap_or_default() / lattice.grid.unit).as_vec3().to_array()
            };
            entries.extend(nodes.iter().map(|node| (slot(node), Entry::Hold(hold as u32, offset(node)))));
        }
        for (load, forces) in (0..).zip(conditions.loads.iter().map(|load| &load.forces)) {
            let pull = |force| {
                Entry::PointLoad(PointLoad { force: own_from_world.mul_vec3(force).as_vec3().to_array(), load })
            };
            entries.extend(forces.iter().map(|(node, force)| (slot(node), pull(*force))));
        }
        // A stable sort, so that the last hold on a direction wins.
        entries.sort_by_key(|(slot, _)| *slot);

        let mut boundary_points = Vec::new();
        let mut point_loads = Vec::new();
        for same in entries.chunk_by(|a, b| a.0 == b.0) {
            let mut holds = [FREE; 3];
            let mut offsets = [[0.0; 3]; 3];
            let first = point_loads.len() as u32;
            for (_, entry) in same {
                match *entry {
                    Entry::PointLoad(pull) => point_loads.push(pull),
                    Entry::Hold(hold, offset) => {
                        let held = conditions.holds[hold as usize].axes.0;
                        for axis in (0..3).filter(|&axis| held[axis]) {
                            holds[axis] = hold;
                            offsets[axis] = offset;
                        }
                    }
                }
            }
            boundary_points.push(BoundaryPoint {
                slot: same[0].0,
                holds,
                point_loads: [first, point_loads.len() as u32],
                offsets,
            });
        }
        Self { boundary_points, point_loads, groups, active, source: conditions.clone() }
    }

    /// Whether `conditions` hold, load and measure the same points in the same way.
    pub fn has_points_of(&self, conditions: &Conditions) -> bool {
        fn same<T: PartialEq>(a: &Arc<[T]>, b: &Arc<[T]>) -> bool {
            Arc::ptr_eq(a, b) || a == b
        }
        fn pairwise<T>(a: &[T], b: &[T], alike: impl Fn(&T, &T) -> bool) -> bool {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
        }
        let kind = |hold: &Hold| (hold.axes, hold.firmness == Firmness::Exact, hold.offsets.clone());
        pairwise(&self.source.holds, &conditions.holds, |a, b| kind(a) == kind(b) && same(&a.nodes, &b.nodes))
            && pairwise(&self.source.loads, &conditions.loads, |a, b| same(&a.forces, &b.forces))
            && pairwise(&self.source.gauges, &conditions.gauges, |a, b| same(&a.nodes, &b.nodes))
    }

    /// Whether the same holds act at `time`.
    pub fn is_current(&self, conditions: &Conditions, time: f64) -> bool {
        conditions.holds.iter().map(|hold| hold.is_active(time)).eq(self.active.iter().copied())
    }
}
