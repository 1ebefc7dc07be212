//! Where a body's rest shape comes from.

use super::path::{Fault, KeyPath};
use crate::fem::MAX_ELEMENTS;
use crate::mesh::{Mesh, Pose, RawMesh, read, shapes};
use glam::{DVec2, DVec3};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::path::PathBuf;

/// About how many elements a shape gets when neither `cells` nor `resolution` is given.
const RESOLUTION: u32 = 6000;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum MeshSource {
    File(PathBuf),
    Table(MeshTable),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    Box,
    Sphere,
    Grid,
}

/// A generated shape, or a mesh written out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeshTable {
    pub shape: Option<Shape>,
    pub size: Option<Vec<f64>>,
    pub cells: Option<Vec<u32>>,
    pub radius: Option<f64>,
    pub points: Option<Vec<Vec<f64>>>,
    pub elements: Option<Vec<Vec<u32>>>,
}

/// A factor for each axis. A scene may give one for all.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Scale(pub DVec3);

impl Default for Scale {
    fn default() -> Self {
        Self(DVec3::ONE)
    }
}

/// All that decides a rest shape. Equal placements give equal meshes.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub source: MeshSource,
    pub resolution: Option<u32>,
    pub scale: DVec3,
    pub pose: Pose,
}

impl Placement {
    /// Reads or generates the mesh, and puts it in place. `body` is where the body's table is.
    pub fn mesh(&self, body: &KeyPath) -> Result<Mesh, Fault> {
        let at = body.key("mesh");
        let mut mesh = match &self.source {
            MeshSource::File(path) => read::read(path).map_err(|cause| at.fault(cause))?,
            MeshSource::Table(table) => table.mesh(self.resolution.unwrap_or(RESOLUTION), &at)?,
        };
        mesh.place(self.scale, self.pose);
        let bounds = mesh.bounds();
        if !(1e-30..1e30).contains(&bounds.diagonal()) || bounds.center().length() > 1e9 * bounds.diagonal() {
            return Err(at.fault("the body is too large, too small, or too far from the origin for its size"));
        }
        Ok(mesh)
    }
}

impl MeshTable {
    /// `cells`, or else nearly cubic cells that number about `count`.
    pub fn cells_or_about(&self, count: f64) -> Vec<u32> {
        self.cells.clone().unwrap_or_else(|| {
            let size = self.size.as_deref().unwrap_or_default();
            let mut spacing = (size.iter().product::<f64>() / count).powf(1.0 / size.len() as f64);
            let cells = |spacing: f64| size.iter().map(move |side| (side / spacing).round().max(1.0));
            // A side thinner than a cell still takes one, which the others must make up for.
            while cells(spacing).product::<f64>() > (2.0 * count).max(1.0) {
                spacing *= 1.1;
            }
            cells(spacing).map(|count| count as u32).collect()
        })
    }

    fn mesh(&self, resolution: u32, at: &KeyPath) -> Result<Mesh, Fault> {
        let size = self.size.as_deref().unwrap_or_default();
        let cells = |elements_each: f64| {
            let cells = self.cells_or_about(f64::from(resolution) / elements_each);
            let count = cells.iter().map(|&count| f64::from(count)).product::<f64>() * elements_each;
            if count > MAX_ELEMENTS as f64 {
                return Err(at
                    .key("cells")
                    .fault(format!("that makes {count} elements, and the limit is {MAX_ELEMENTS}")));
            }
            Ok(cells)
        };
        Ok(match self.shape {
            Some(Shape::Box) => {
                cells(6.0).map(|cells| shapes::cuboid(DVec3::from_slice(size), [cells[0], cells[1], cells[2]]))?
            }
            Some(Shape::Grid) => cells(2.0).map(|cells| shapes::grid(DVec2::from_slice(size), [cells[0], cells[1]]))?,
            Some(Shape::Sphere) => {
                let rings = (f64::from(resolution) / 48.0).cbrt().round().max(1.0);
                shapes::ball(self.radius.unwrap_or_default(), rings as u32)
            }
            None => self.written_out().clean().map_err(|cause| at.key("elements").fault(cause))?,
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

    pub(super) fn validate(&self, at: &KeyPath) -> Result<(), Fault> {
        let (kind, needed, optional, dimension): (_, &[&str], &[&str], _) = match self.shape {
            Some(Shape::Box) => ("a box", &["size"], &["cells"], 3),
            Some(Shape::Grid) => ("a grid", &["size"], &["cells"], 2),
            Some(Shape::Sphere) => ("a sphere", &["radius"], &[], 3),
            None => ("a mesh with no `shape`", &["points", "elements"], &[], 3),
        };
        let given = [
            ("size", self.size.is_some()),
            ("cells", self.cells.is_some()),
            ("radius", self.radius.is_some()),
            ("points", self.points.is_some()),
            ("elements", self.elements.is_some()),
        ];
        at.require_keys(kind, &given, needed, optional)?;
        let cells = self.cells.as_ref().map(|cells| cells.iter().map(|&count| f64::from(count)).collect());
        for (key, values) in [("size", self.size.clone()), ("cells", cells)] {
            let Some(values): Option<Vec<f64>> = values else { continue };
            if values.len() != dimension {
                return Err(at.key(key).fault(format!("{kind} takes {dimension} numbers here, not {}", values.len())));
            }
            values.iter().try_for_each(|&value| at.key(key).require_positive(Some(value)))?;
        }
        at.key("radius").require_positive(self.radius)?;
        if let Some(index) = self.points.iter().flatten().position(|point| !(2..=3).contains(&point.len())) {
            return Err(at.key("points").index(index).fault("a point takes 2 or 3 numbers"));
        }
        let corners = self.elements.iter().flatten().next().map_or(3, Vec::len).clamp(3, 4);
        match self.elements.iter().flatten().position(|element| element.len() != corners) {
            Some(index) => Err(at.key("elements").index(index).fault("all elements take 3 vertices, or all take 4")),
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
