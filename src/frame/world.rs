//! A world at one time.

use super::{BodyFrame, ElementReading, FieldInfo, Measurements, RigidFrame, Sample};
use crate::contact::Placed;
use glam::DVec3;

/// A world at one time.
#[derive(Clone)]
pub struct Frame {
    pub index: usize,
    /// Seconds.
    pub time: f64,
    /// The deformable bodies.
    pub bodies: Vec<BodyFrame>,
    pub rigid: RigidFrame,
    /// The recent past of the rigid bodies, oldest first, where that was asked for.
    pub trace: Vec<Sample>,
    pub colliders: Vec<ColliderFrame>,
    /// What the world as a whole cannot honour, as sentences.
    pub notes: Vec<&'static str>,
}

/// A collider at one time.
#[derive(Clone, Debug)]
pub struct ColliderFrame {
    pub name: Option<String>,
    pub placed: Placed,
    /// Newtons, on the collider from all bodies.
    pub force: DVec3,
}

impl Frame {
    /// Every measurement that is at hand, under its full name. Mesh errors are not, since they take time.
    pub fn measurements(&self) -> Measurements {
        self.row(|_| None)
    }

    /// A row of the history, which has a column for each mesh error too. Those are NaN unless it `estimates` them.
    pub fn history_row(&self, estimates: bool) -> Measurements {
        self.row(|body| {
            body.has_mesh_error().then(|| estimates.then(|| body.mesh_error()).flatten().unwrap_or(f64::NAN))
        })
    }

    fn row(&self, mesh_error: impl Fn(&BodyFrame) -> Option<f64>) -> Measurements {
        let mut row = Measurements::default();
        row.push("frame", self.index as f64);
        row.push("time", self.time);
        for body in &self.bodies {
            for (name, value) in &body.measurements.0 {
                row.push(format!("{}.{name}", body.name), *value);
            }
            row.0
                .extend(mesh_error(body).map(|error| (format!("{}.{}", body.name, FieldInfo::MESH_ERROR.name), error)));
        }
        self.rigid.measure(&mut row, |_| true);
        for collider in &self.colliders {
            if let Some(name) = &collider.name {
                row.push_vector(&format!("collider.{name}.force"), collider.force);
            }
        }
        row
    }

    /// The element that was nearest to `place` at rest, and the index of its body.
    pub fn element_at(&self, place: DVec3) -> Option<(usize, ElementReading)> {
        let each = self.bodies.iter().enumerate().filter_map(|(index, body)| Some((index, body.state.element(place)?)));
        each.min_by(|a, b| a.1.rest.distance_squared(place).total_cmp(&b.1.rest.distance_squared(place)))
    }
}
