//! Pins and handles.

use super::Offsets;
use crate::frame::{HoldFrame, HoldId, Measurements};
use crate::mesh::{Motion, Pose};
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Which of x, y and z are held.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Axes(pub [bool; 3]);

impl Default for Axes {
    fn default() -> Self {
        Self([true; 3])
    }
}

impl TryFrom<String> for Axes {
    type Error = String;
    fn try_from(letters: String) -> Result<Self, String> {
        let lower = letters.to_ascii_lowercase();
        if lower.is_empty() || lower.contains(|letter| !"xyz".contains(letter)) {
            return Err(format!(r#"`{letters}` names no axes; write some of x, y and z, such as "xz""#));
        }
        Ok(Self(['x', 'y', 'z'].map(|letter| lower.contains(letter))))
    }
}

impl From<Axes> for String {
    fn from(axes: Axes) -> Self {
        "xyz".chars().zip(axes.0).filter(|(_, held)| *held).map(|(letter, _)| letter).collect()
    }
}

/// How hard a hold pulls its nodes to their targets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Firmness {
    #[default]
    Exact,
    /// The penalty K/2 |x - target|^2 on each node, with K in N/m.
    Stiffness(f64),
    /// A penalty that follows the material: all nodes together are this many times as stiff as the body.
    Grip(f64),
}

/// A pin or handle.
#[derive(Clone, Debug, PartialEq)]
pub struct Hold {
    pub id: HoldId,
    /// A named hold is measured.
    pub name: Option<String>,
    pub nodes: Arc<[u32]>,
    /// On a surface mesh, the cells that are held, ascending. `None` means those with all their corners in `nodes`.
    pub faces: Option<Arc<[u32]>>,
    pub axes: Axes,
    pub firmness: Firmness,
    /// It acts from the first time until just before the second, in seconds.
    pub active: [f64; 2],
    pub motion: Motion,
    /// The shape that it gives its nodes, before its motion moves them as a whole.
    pub offsets: Option<Arc<Offsets>>,
}

impl Hold {
    /// Holds `nodes` exactly where they rest, for ever.
    pub fn fixed(id: HoldId, nodes: Arc<[u32]>, rest: &[DVec3]) -> Self {
        let pivot = nodes.iter().map(|&node| rest[node as usize]).sum::<DVec3>() / nodes.len() as f64;
        let axes = Axes::default();
        let firmness = Firmness::Exact;
        let motion = Motion { pivot, keys: Vec::new() };
        let active = [f64::NEG_INFINITY, f64::INFINITY];
        Self { id, name: None, nodes, faces: None, axes, firmness, active, motion, offsets: None }
    }

    /// The displacement that it wants for any place at rest, in this pose.
    pub fn target(&self, pose: Pose) -> impl Fn(DVec3) -> DVec3 {
        let rigid = pose.displacement(self.motion.pivot);
        move |rest| match &self.offsets {
            Some(offsets) => {
                let offset = offsets.at(rest);
                offset + rigid(rest + offset)
            }
            None => rigid(rest),
        }
    }

    pub fn is_active(&self, time: f64) -> bool {
        (self.active[0]..self.active[1]).contains(&time)
    }

    /// The penalty on each node in N/m, infinite if exact. `body_stiffness` is shear modulus times size.
    pub fn stiffness(&self, body_stiffness: f64) -> f64 {
        match self.firmness {
            Firmness::Exact => f64::INFINITY,
            Firmness::Stiffness(stiffness) => stiffness,
            Firmness::Grip(grip) => grip * body_stiffness / self.nodes.len() as f64,
        }
    }

    /// Adds this hold's columns to `measurements`, and describes it for drawing if it acts at `time`.
    pub(crate) fn report(
        &self,
        time: f64,
        rest: &[DVec3],
        reaction: Reaction,
        measurements: &mut Measurements,
    ) -> Option<HoldFrame> {
        let Reaction { force, torque, displacement } = reaction;
        if let Some(name) = &self.name {
            measurements.push_vector(&format!("{name}.force"), force);
            measurements.push_vector(&format!("{name}.torque"), torque);
            measurements.push_vector(&format!("{name}.displacement"), displacement);
        }
        self.is_active(time).then(|| {
            let mean = self.nodes.iter().map(|&node| rest[node as usize]).sum::<DVec3>() / self.nodes.len() as f64;
            let nodes = self.nodes.clone();
            let pivot = self.motion.pivot;
            let pose = self.motion.pose(time);
            HoldFrame { id: self.id, nodes, pivot, pose, center: mean + displacement, force, torque }
        })
    }
}

/// What a hold applies to the body, and where its nodes are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reaction {
    pub force: DVec3,
    /// About the moved pivot.
    pub torque: DVec3,
    /// The mean over its nodes.
    pub displacement: DVec3,
}

/// For each direction of each node, the index of the hold that it obeys at `time`.
pub fn owners(holds: &[Hold], node_count: usize, time: f64) -> Vec<[Option<u16>; 3]> {
    let mut owners = vec![[None; 3]; node_count];
    for (index, hold) in holds.iter().enumerate().filter(|(_, hold)| hold.is_active(time)) {
        for &node in hold.nodes.iter() {
            for axis in (0..3).filter(|&axis| hold.axes.0[axis]) {
                owners[node as usize][axis] = Some(index as u16);
            }
        }
    }
    owners
}
