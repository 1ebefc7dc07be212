//! A collider as a scene describes it.

use super::MeshSource;
use super::path::{KeyPath, SceneError};
use crate::contact::{Collider, MeshSolid, Placed, Solid};
use crate::mesh::{Key, Motion, Pose};
use crate::notation::Vector;
use glam::{DQuat, DVec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ColliderShape {
    #[default]
    Plane,
    Sphere,
    Box,
    Capsule,
    Mesh,
}

/// Lengths are in metres.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ColliderSpec {
    pub name: Option<String>,
    pub label: Option<String>,
    pub shape: ColliderShape,
    #[schemars(with = "Option<Vector>")]
    pub point: Option<DVec3>,
    #[schemars(with = "Option<Vector>")]
    pub normal: Option<DVec3>,
    #[schemars(with = "Option<Vector>")]
    pub center: Option<DVec3>,
    pub radius: Option<f64>,
    #[schemars(with = "Option<Vector>")]
    pub size: Option<DVec3>,
    /// Between the centres of a capsule's ends, along its own y axis.
    pub length: Option<f64>,
    /// A file, a generated shape or a mesh written out, as for a body. Its origin goes to `center`.
    pub mesh: Option<MeshSource>,
    pub scale: Option<f64>,
    #[schemars(with = "Option<Vector>")]
    pub rotation: Option<DVec3>,
    #[schemars(with = "Option<Vector>")]
    pub pivot: Option<DVec3>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<Key>,
}

impl ColliderShape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plane => "plane",
            Self::Sphere => "sphere",
            Self::Box => "box",
            Self::Capsule => "capsule",
            Self::Mesh => "mesh",
        }
    }
}

impl ColliderSpec {
    pub fn title(&self) -> &str {
        self.label.as_deref().or(self.name.as_deref()).unwrap_or(self.shape.name())
    }

    /// The key that says where it is.
    pub fn place_key(&self) -> &'static str {
        if self.shape == ColliderShape::Plane { "point" } else { "center" }
    }

    pub fn place(&self) -> DVec3 {
        self.point.or(self.center).unwrap_or_default()
    }

    /// For a spec that has been validated. `solid_of` makes a solid of a mesh.
    pub fn collider(
        &self,
        solid_of: impl FnOnce(&MeshSource) -> Result<MeshSolid, SceneError>,
    ) -> Result<Collider, SceneError> {
        let radius = self.radius.unwrap_or_default();
        let solid = match self.shape {
            ColliderShape::Plane => Solid::Plane,
            ColliderShape::Sphere => Solid::Sphere { radius },
            ColliderShape::Box => Solid::Box { half_size: self.size.unwrap_or_default() / 2.0 },
            ColliderShape::Capsule => Solid::Capsule { radius, half_length: self.length.unwrap_or_default() / 2.0 },
            ColliderShape::Mesh => {
                let mesh = solid_of(self.mesh.as_ref().expect("validation found a mesh"))?;
                Solid::Mesh(mesh.scaled(self.scale.unwrap_or(1.0)))
            }
        };
        let world_from_own = match self.normal {
            Some(normal) => DQuat::from_rotation_arc(DVec3::Y, normal.normalize()),
            None => Pose { rotate: self.rotation.unwrap_or_default(), ..Pose::default() }.rotation(),
        };
        let motion = Motion { pivot: self.pivot.unwrap_or(self.place()), keys: self.keys.clone() };
        Ok(Collider { name: self.name.clone(), rest: Placed { solid, center: self.place(), world_from_own }, motion })
    }

    pub(super) fn validate(&self, at: &KeyPath) -> Result<(), SceneError> {
        let (needed, optional): (&[&str], &[&str]) = match self.shape {
            ColliderShape::Plane => (&[], &["point", "normal"]),
            ColliderShape::Sphere => (&["radius"], &["center"]),
            ColliderShape::Box => (&["size"], &["center", "rotation"]),
            ColliderShape::Capsule => (&["radius", "length"], &["center", "rotation"]),
            ColliderShape::Mesh => (&["mesh"], &["center", "rotation", "scale"]),
        };
        let given = [
            ("point", self.point.is_some()),
            ("normal", self.normal.is_some()),
            ("center", self.center.is_some()),
            ("radius", self.radius.is_some()),
            ("size", self.size.is_some()),
            ("length", self.length.is_some()),
            ("mesh", self.mesh.is_some()),
            ("scale", self.scale.is_some()),
            ("rotation", self.rotation.is_some()),
        ];
        at.require_keys(&format!("a {}", self.shape.name()), &given, needed, optional)?;
        if let Some(MeshSource::Table(table)) = &self.mesh {
            table.validate(&at.key("mesh"))?;
        }
        if self.normal.is_some_and(|normal| normal.try_normalize().is_none()) {
            return Err(at.key("normal").error("it must have a direction, such as [0, 1, 0]"));
        }
        let sizes = [
            ("scale", self.scale),
            ("radius", self.radius),
            ("length", self.length),
            ("size", self.size.map(DVec3::min_element)),
        ];
        sizes.into_iter().try_for_each(|(key, value)| at.key(key).require_positive(value))
    }
}
