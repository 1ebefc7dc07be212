//! Where a body's rest shape comes from.

use super::Solver;
use super::path::{KeyPath, SceneError};
use crate::fem::{MAX_ELEMENTS, Order};
use crate::mesh::{Figure, Mesh, Pose, RawMesh, Round, moulds, read, shapes};
use crate::notation::{Either, Vector};
use glam::{DVec2, DVec3};
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::path::{Path, PathBuf};

/// As a share of the shape's longest side. The mesher would take the two sides of a thinner one for the same.
const THINNEST_WALL: f64 = 2e-5;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum MeshSource {
    File(PathBuf),
    Table(MeshTable),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    Box,
    Sphere,
    /// Along y.
    Cylinder,
    Grid,
    /// A 2D rectangle with a round hole in its middle.
    Plate,
    /// A fluted pudding with a flat base.
    Jelly,
    Bowl,
    /// With a loose overhand knot in it.
    Rope,
    Duck,
    Octopus,
    Cactus,
    Knot,
}

/// A generated shape, or a mesh written out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MeshTable {
    pub shape: Option<Shape>,
    pub size: Option<Vec<f64>>,
    pub cells: Option<Vec<u32>>,
    pub radius: Option<f64>,
    /// Of a cylinder, or the longest side of a figure.
    pub length: Option<f64>,
    /// The thickness that makes a cylinder a tube, and a sphere hollow.
    pub wall: Option<f64>,
    pub points: Option<Vec<Vec<f64>>>,
    pub elements: Option<Vec<Vec<u32>>>,
}

/// A factor for each axis. A scene may give one for all.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(with = "Either<f64, Vector>")]
pub struct Scale(pub DVec3);

impl Default for Scale {
    fn default() -> Self {
        Self(DVec3::ONE)
    }
}

/// All that decides a rest shape. Equal placements give equal meshes.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub solver: Solver,
    pub order: Order,
    /// Whether boundary elements take the faces as they are, however few.
    pub keeps_faces: bool,
    pub source: MeshSource,
    pub resolution: Option<u32>,
    pub scale: DVec3,
    pub pose: Pose,
}

impl MeshSource {
    /// Whether it is a shape with its own `cells`.
    pub fn has_cells(&self) -> bool {
        matches!(self, Self::Table(table) if table.cells.is_some())
    }

    /// With a file's path taken as relative to `folder`.
    pub fn within(&self, folder: &Path) -> Self {
        if let Self::File(path) = self { Self::File(folder.join(path)) } else { self.clone() }
    }
}

impl Placement {
    /// The count of elements, lattice points or faces: as given, or else the solver's default.
    pub fn resolution(&self) -> u32 {
        self.resolution.unwrap_or(match self.solver {
            Solver::Fem if self.order == Order::Quadratic => 1500,
            Solver::Fem => 10_000,
            Solver::Spring => 5000,
            Solver::Bem | Solver::Rigid => 1280,
        })
    }

    pub fn table(&self) -> Option<&MeshTable> {
        if let MeshSource::Table(table) = &self.source { Some(table) } else { None }
    }

    /// The size and cells of a box. A lattice takes the corners of those cells as its points.
    pub fn lattice_box(&self) -> Option<(DVec3, [u32; 3])> {
        let table = self.table().filter(|table| table.shape == Some(Shape::Box))?;
        let size = table.size.as_ref()?;
        let points = |cells: &[f64]| cells.iter().map(|cells| cells + 1.0).product();
        Some((DVec3::from_slice(size), table.cells_or_about(self.resolution().into(), points).try_into().ok()?))
    }

    /// Reads or generates the mesh, and puts it in place. `body` is where the body's table is.
    pub fn mesh(&self, body: &KeyPath) -> Result<Mesh, SceneError> {
        let mut mesh = self.unmoved_mesh(body)?;
        mesh.place(DVec3::ONE, self.pose);
        Ok(mesh)
    }

    /// The same, scaled but not yet turned or moved. For finite elements, a primitive with no `cells` is only outlined.
    pub fn unmoved_mesh(&self, body: &KeyPath) -> Result<Mesh, SceneError> {
        let at = body.key("mesh");
        let mut mesh = match &self.source {
            MeshSource::File(path) => read::read(path).map_err(|cause| at.error(cause))?,
            MeshSource::Table(table) => table.mesh(self.solver, self.resolution().into(), &at)?,
        };
        mesh.place(self.scale, Pose::default());
        let bounds = mesh.bounds();
        let distance = (self.pose.matrix() * bounds.center() + self.pose.translate).length();
        if !(1e-30..1e30).contains(&bounds.diagonal()) || distance > 1e9 * bounds.diagonal() {
            return Err(at.error("the body is too large, too small, or too far from the origin for its size"));
        }
        Ok(mesh)
    }
}

impl MeshTable {
    /// Whether it is one of the geometric shapes, and not a figure or a written-out mesh.
    pub fn is_primitive(&self) -> bool {
        self.round().is_some() || matches!(self.shape, Some(Shape::Box | Shape::Grid))
    }

    pub fn round(&self) -> Option<Round> {
        let radius = self.radius?;
        let inner = self.wall.map_or(0.0, |wall| radius - wall);
        match self.shape? {
            Shape::Sphere => Some(Round::Ball { radius, inner }),
            Shape::Cylinder => Some(Round::Cylinder { radius, inner, length: self.length? }),
            Shape::Plate => Some(Round::Plate { size: DVec2::from_slice(self.size.as_ref()?), radius }),
            _ => None,
        }
    }

    /// `cells`, or else the coarsest grid of nearly cubic cells for which `count` reaches about `wanted`.
    fn cells_or_about(&self, wanted: f64, count: impl Fn(&[f64]) -> f64) -> Vec<u32> {
        self.cells.clone().unwrap_or_else(|| {
            let size = self.size.as_deref().unwrap_or_default();
            let longest = size.iter().copied().fold(0.0, f64::max);
            // Rounding to `f32` first settles a tie in the same way whatever rounding error the size has.
            let count_along = |along: f64, side: f64| f64::from(((along * side / longest) as f32).round().max(1.0));
            let cells = |along: f64| size.iter().map(|&side| count_along(along, side)).collect::<Vec<_>>();
            let mut along = 1.0;
            while count(&cells(along)) < 0.95 * wanted {
                along = (1.01 * along).ceil();
            }
            cells(along).into_iter().map(|count| count as u32).collect()
        })
    }

    fn mesh(&self, solver: Solver, resolution: f64, at: &KeyPath) -> Result<Mesh, SceneError> {
        let size = self.size.as_deref().unwrap_or_default();
        let radius = self.radius.unwrap_or_default();
        let within_limit = |count: f64, at: KeyPath| match count > MAX_ELEMENTS as f64 {
            true => Err(at.error(format!("that makes {count} elements, and the limit is {MAX_ELEMENTS}"))),
            false => Ok(()),
        };
        let cells = |each: f64| {
            let count = |cells: &[f64]| match (solver, cells) {
                (Solver::Bem, &[x, y, z]) => 4.0 * (x * y + y * z + z * x),
                _ => each * cells.iter().product::<f64>(),
            };
            let cells = self.cells_or_about(if solver == Solver::Fem { 1.0 } else { resolution }, count);
            let blamed = if self.cells.is_some() { at.key("cells") } else { at.parent().key("resolution") };
            within_limit(each * cells.iter().map(|&count| f64::from(count)).product::<f64>(), blamed).map(|()| cells)
        };
        let figure = |figure: Figure| figure.surface(self.length.unwrap_or_default());
        Ok(match (self.shape, solver) {
            (Some(Shape::Box), Solver::Rigid) => shapes::cuboid(DVec3::from_slice(size), [2; 3]),
            (Some(Shape::Box), _) => {
                cells(6.0).map(|cells| shapes::cuboid(DVec3::from_slice(size), [cells[0], cells[1], cells[2]]))?
            }
            (Some(Shape::Grid), _) => {
                cells(2.0).map(|cells| shapes::grid(DVec2::from_slice(size), [cells[0], cells[1]]))?
            }
            (Some(Shape::Plate | Shape::Sphere | Shape::Cylinder), _) => {
                let round = self.round().expect("its keys have been checked");
                let faces = if solver == Solver::Spring { 5120.0 } else { resolution.min(1e5) };
                let chord = (2.31 * round.area() / faces).sqrt();
                // A cylinder has 64 faces around it at least, or 32 where they are yet to be divided along it.
                let longest = if solver == Solver::Bem { 0.2 * radius } else { 0.1 * radius };
                round.facets(if self.shape == Some(Shape::Cylinder) { chord.min(longest) } else { chord })
            }
            (Some(Shape::Jelly), _) => moulds::jelly(radius, 1.3 * radius),
            (Some(Shape::Bowl), _) => moulds::bowl(radius),
            (Some(Shape::Rope), _) => shapes::knotted_rope(self.length.unwrap_or_default()),
            (Some(Shape::Duck), _) => figure(Figure::Duck),
            (Some(Shape::Octopus), _) => figure(Figure::Octopus),
            (Some(Shape::Cactus), _) => figure(Figure::Cactus),
            (Some(Shape::Knot), _) => figure(Figure::Knot),
            (None, _) => self.written_out().clean().map_err(|cause| at.key("elements").error(cause))?,
        })
    }

    fn written_out(&self) -> RawMesh {
        let point = |given: &Vec<f64>| DVec3::new(given[0], given[1], given.get(2).copied().unwrap_or(0.0));
        let mut raw = RawMesh { points: self.points.iter().flatten().map(point).collect(), ..RawMesh::default() };
        let is_flat = crate::mesh::Bounds::of(raw.points.iter().copied()).flat_axis().is_some();
        for element in self.elements.iter().flatten() {
            match element[..] {
                [a, b, c, d] if !is_flat => raw.tetrahedra.push([a, b, c, d]),
                _ => raw.faces.push(element.clone()),
            }
        }
        raw
    }

    pub(super) fn validate(&self, at: &KeyPath) -> Result<(), SceneError> {
        let (kind, needed, optional, dimension): (_, &[&str], &[&str], _) = match self.shape {
            Some(Shape::Box) => ("a box", &["size"], &["cells"], 3),
            Some(Shape::Grid) => ("a grid", &["size"], &["cells"], 2),
            Some(Shape::Plate) => ("a plate", &["size", "radius"], &[], 2),
            Some(Shape::Sphere) => ("a sphere", &["radius"], &["wall"], 3),
            Some(Shape::Cylinder) => ("a cylinder", &["radius", "length"], &["wall"], 3),
            Some(Shape::Jelly) => ("a jelly", &["radius"], &[], 3),
            Some(Shape::Bowl) => ("a bowl", &["radius"], &[], 3),
            Some(Shape::Rope) => ("a rope", &["length"], &[], 3),
            Some(_) => ("a figure", &["length"], &[], 3),
            None => ("a mesh with no `shape`", &["points", "elements"], &[], 3),
        };
        let given = [
            ("size", self.size.is_some()),
            ("cells", self.cells.is_some()),
            ("radius", self.radius.is_some()),
            ("length", self.length.is_some()),
            ("wall", self.wall.is_some()),
            ("points", self.points.is_some()),
            ("elements", self.elements.is_some()),
        ];
        at.require_keys(kind, &given, needed, optional)?;
        let cells = self.cells.as_ref().map(|cells| cells.iter().map(|&count| f64::from(count)).collect());
        for (key, values) in [("size", self.size.clone()), ("cells", cells)] {
            let Some(values): Option<Vec<f64>> = values else { continue };
            if values.len() != dimension {
                return Err(at.key(key).error(format!("{kind} takes {dimension} numbers here, not {}", values.len())));
            }
            values.iter().try_for_each(|&value| at.key(key).require_positive(Some(value)))?;
        }
        at.key("length").require_positive(self.length)?;
        at.key("radius").require_positive(self.radius)?;
        at.key("wall").require_positive(self.wall)?;
        if self.wall.zip(self.radius).is_some_and(|(wall, radius)| wall >= radius) {
            return Err(at.key("wall").error("the wall must be thinner than the radius; leave it out for a solid"));
        }
        let longest = self.radius.map(|radius| self.length.unwrap_or_default().max(2.0 * radius));
        if self.wall.zip(longest).is_some_and(|(wall, longest)| wall < THINNEST_WALL * longest) {
            return Err(at
                .key("wall")
                .error(format!("the wall must be at least {THINNEST_WALL:e} of the longest side")));
        }
        if self.size.iter().flatten().any(|&side| self.radius.is_some_and(|radius| 2.0 * radius >= side)) {
            return Err(at.key("radius").error("the hole must be narrower than the plate"));
        }
        if let Some(index) = self.points.iter().flatten().position(|point| !(2..=3).contains(&point.len())) {
            return Err(at.key("points").index(index).error("a point takes 2 or 3 numbers"));
        }
        let corners = self.elements.iter().flatten().next().map_or(3, Vec::len).clamp(3, 4);
        match self.elements.iter().flatten().position(|element| element.len() != corners) {
            Some(index) => Err(at.key("elements").index(index).error("all elements take 3 vertices, or all take 4")),
            None => Ok(()),
        }
    }
}

impl<'de> Deserialize<'de> for MeshSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct FileOrTable;
        impl<'de> Visitor<'de> for FileOrTable {
            type Value = MeshSource;
            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(r#"a file name, or a table such as { shape = "box", size = [1, 1, 1] }"#)
            }
            fn visit_str<E: Error>(self, name: &str) -> Result<MeshSource, E> {
                // A scene written on Windows opens elsewhere too.
                Ok(MeshSource::File(name.replace('\\', "/").into()))
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<MeshSource, A::Error> {
                MeshTable::deserialize(MapAccessDeserializer::new(map)).map(MeshSource::Table)
            }
        }
        deserializer.deserialize_any(FileOrTable)
    }
}

impl<'de> Deserialize<'de> for Scale {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrThree;
        impl<'de> Visitor<'de> for OneOrThree {
            type Value = Scale;
            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("one number, or three")
            }
            fn visit_f64<E: Error>(self, factor: f64) -> Result<Scale, E> {
                Ok(Scale(DVec3::splat(factor)))
            }
            fn visit_i64<E: Error>(self, factor: i64) -> Result<Scale, E> {
                self.visit_f64(factor as f64)
            }
            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Scale, A::Error> {
                DVec3::deserialize(SeqAccessDeserializer::new(list)).map(Scale)
            }
        }
        deserializer.deserialize_any(OneOrThree)
    }
}
