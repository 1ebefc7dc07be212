//! All the rigid bodies of a world at one time.

use super::{HoldId, Measurements, Stepping};
use crate::mesh::Bounds;
use glam::{DAffine3, DQuat, DVec3};
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct RigidFrame {
    /// The bodies in the order that they were given, then the reference twins.
    pub bodies: Vec<RigidBodyFrame>,
    /// Every pin and handle, in the order of the bodies.
    pub holds: Vec<RigidHoldFrame>,
    /// Empty unless they were asked for.
    pub contacts: Vec<ContactFrame>,
    /// Newtons, on each collider from all bodies but the twins.
    pub collider_forces: Vec<DVec3>,
    /// The shortest step and limit of any body; `None` if there are no bodies.
    pub stepping: Option<Stepping>,
}

#[derive(Clone, Debug)]
pub struct RigidBodyFrame {
    /// A twin's is `<body>-reference`.
    pub name: Arc<str>,
    /// Copies of a shape share this `Arc`, so they can be drawn as instances.
    pub skin: Arc<RigidSkin>,
    /// For a reference twin, the index of the body that it follows.
    pub twin_of: Option<usize>,
    /// The centre of mass.
    pub center: DVec3,
    /// Turns the shape's own axes into the world's.
    pub orientation: DQuat,
    pub velocity: DVec3,
    /// Radians per second, in the world's axes.
    pub angular_velocity: DVec3,
    /// Joules.
    pub kinetic_energy: f64,
    /// -m gravity.center, in joules.
    pub potential_energy: f64,
    /// The last step, in seconds.
    pub dt: f64,
    /// Newtons, from colliders and other bodies in the last step.
    pub contact_force: DVec3,
    pub asleep: bool,
}

/// A rigid shape in its own axes.
#[derive(Clone, Debug)]
pub struct RigidSkin {
    pub form: RigidForm,
    pub points: Vec<DVec3>,
    /// Counter-clockwise from outside.
    pub triangles: Vec<[u32; 3]>,
    pub bounds: Bounds,
    pub center_of_mass: DVec3,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RigidForm {
    Box { half_size: DVec3 },
    Sphere { radius: f64 },
    Mesh,
}

/// A pin or handle, with what it does to its body.
#[derive(Clone, Debug)]
pub struct RigidHoldFrame {
    pub body: usize,
    pub id: HoldId,
    /// A named hold is measured.
    pub name: Option<Arc<str>>,
    pub active: bool,
    /// Where the held point is now, and where it is wanted.
    pub point: DVec3,
    pub target: DVec3,
    /// The held point's displacement from rest.
    pub displacement: DVec3,
    /// Newtons, on the body.
    pub force: DVec3,
    /// Newton metres, about the moved pivot.
    pub torque: DVec3,
}

/// A point of contact, with the forces on `body` there in newtons.
#[derive(Clone, Copy, Debug)]
pub struct ContactFrame {
    pub body: usize,
    /// The body that takes the opposite forces; `None` for a collider.
    pub other: Option<usize>,
    pub point: DVec3,
    pub normal_force: DVec3,
    pub friction_force: DVec3,
}

/// All bodies and twins at one time in the past.
#[derive(Clone, Debug)]
pub struct Sample {
    pub time: f64,
    pub centers: Arc<[DVec3]>,
}

impl RigidBodyFrame {
    /// The box around it.
    pub fn bounds(&self) -> Bounds {
        Bounds::of(self.skin.bounds.corners().map(|corner| self.world_from_own().transform_point3(corner)))
    }

    /// Places the points of `skin`.
    pub fn world_from_own(&self) -> DAffine3 {
        let origin = self.center - self.orientation * self.skin.center_of_mass;
        DAffine3::from_rotation_translation(self.orientation, origin)
    }

    /// Appends this body's columns of the history, under their full names.
    pub fn measure(&self, row: &mut Measurements) {
        let named = |suffix| [&*self.name, suffix].concat();
        row.push_vector(&named(".center"), self.center);
        row.push(named(".kinetic_energy"), self.kinetic_energy);
        row.push(named(".potential_energy"), self.potential_energy);
        row.push(named(".elastic_energy"), 0.0);
        row.push(named(".dt"), self.dt);
        row.push_vector(&named(".contact_force"), self.contact_force);
        row.push_vector(&named(".velocity"), self.velocity);
        row.push_vector(&named(".angular_velocity"), self.angular_velocity);
        row.push(named(".orientation.w"), self.orientation.w);
        row.push_vector(&named(".orientation"), self.orientation.xyz());
    }
}

impl RigidFrame {
    /// Appends the history's columns for the bodies and twins whose index `is_wanted`, and for their named holds.
    pub fn measure(&self, row: &mut Measurements, is_wanted: impl Fn(usize) -> bool) {
        for (_, body) in self.bodies.iter().enumerate().filter(|(index, _)| is_wanted(*index)) {
            body.measure(row);
            if let Some(followed) = body.twin_of {
                row.push(format!("{}.distance", body.name), body.center.distance(self.bodies[followed].center));
            }
        }
        for hold in self.holds.iter().filter(|hold| is_wanted(hold.body)) {
            let Some(name) = &hold.name else { continue };
            let body = &self.bodies[hold.body].name;
            row.push_vector(&format!("{body}.{name}.force"), hold.force);
            row.push_vector(&format!("{body}.{name}.torque"), hold.torque);
            row.push_vector(&format!("{body}.{name}.displacement"), hold.displacement);
        }
    }
}
