//! One model file of a 3MF package, in metres.

use super::package::canonical;
use crate::mesh::read::input::{coordinate, count, quoted, words};
use crate::mesh::read::xml::{attribute, each_tag, text_attribute};
use glam::{DAffine3, DVec3};
use quick_xml::events::BytesStart;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::rc::Rc;

/// An extension with one of these in its namespace is read, or leaves the shape as it is.
const HARMLESS: [&str; 3] = ["/production/", "/material/", "/slice/"];

/// Which object, of which model file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub file: Rc<str>,
    pub id: u32,
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "object {}", self.id)
    }
}

#[derive(Default)]
pub struct Object {
    id: u32,
    pub name: String,
    /// False for supports, and for the shapes that only steer a slicer.
    pub is_material: bool,
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    pub components: Vec<(Key, DAffine3)>,
}

pub struct Model {
    /// In metres.
    pub unit: f64,
    pub objects: BTreeMap<u32, Object>,
    pub build: Vec<(Key, DAffine3)>,
}

impl Model {
    /// `file` is its [`canonical`] name in the package.
    pub fn parse(bytes: &[u8], file: &Rc<str>) -> Result<Self, String> {
        let (mut unit, mut objects, mut build) = (1.0, Vec::new(), Vec::new());
        each_tag(bytes, |path, tag| {
            match (path.strip_prefix(b"/model/resources/object/"), objects.last_mut()) {
                (Some(within), Some(object)) => Object::take(object, within, tag, file, unit)?,
                _ if path == b"/model" => unit = check_extensions(tag).and_then(|()| unit_of(tag))?,
                _ if path == b"/model/resources/object" => objects.push(Object::begin(tag)?),
                _ if path == b"/model/build/item" => build.push(reference(tag, file, unit)?),
                _ => {}
            }
            Ok(())
        })?;
        let mut model = Self { unit, objects: BTreeMap::new(), build };
        for object in objects {
            if let Some(Object { id, .. }) = model.objects.insert(object.id, object) {
                return Err(format!("two objects have the id {id}"));
            }
        }
        Ok(model)
    }
}

impl Object {
    fn begin(tag: &BytesStart) -> Result<Self, String> {
        let is_material = !matches!(&attribute(tag, "type")[..], b"support" | b"solidsupport" | b"other");
        Ok(Self { id: whole(tag, "id")?, name: text_attribute(tag, "name"), is_material, ..Self::default() })
    }

    fn take(&mut self, path: &[u8], tag: &BytesStart, file: &Rc<str>, unit: f64) -> Result<(), String> {
        match path {
            b"mesh/vertices/vertex" => {
                let [x, y, z] = ["x", "y", "z"].map(|axis| coordinate(&required(tag, axis)?));
                self.points.push(unit * DVec3::new(x?, y?, z?));
            }
            b"mesh/triangles/triangle" => {
                self.triangles.push([whole(tag, "v1")?, whole(tag, "v2")?, whole(tag, "v3")?])
            }
            b"components/component" => self.components.push(reference(tag, file, unit)?),
            _ => {}
        }
        Ok(())
    }
}

fn required(tag: &BytesStart, key: &str) -> Result<Vec<u8>, String> {
    let value = attribute(tag, key);
    if value.is_empty() { Err(format!("{} has no `{key}`", quoted(tag.name().as_ref()))) } else { Ok(value) }
}

pub fn whole(tag: &BytesStart, key: &str) -> Result<u32, String> {
    count(&required(tag, key)?)?.try_into().map_err(|_| format!("`{key}` is too large"))
}

fn unit_of(model: &BytesStart) -> Result<f64, String> {
    Ok(match &attribute(model, "unit")[..] {
        b"micron" => 1e-6,
        b"millimeter" | b"" => 0.001,
        b"centimeter" => 0.01,
        b"inch" => 0.0254,
        b"foot" => 0.3048,
        b"meter" => 1.0,
        other => return Err(format!("{} is not one of 3MF's units", quoted(other))),
    })
}

fn check_extensions(model: &BytesStart) -> Result<(), String> {
    let required = text_attribute(model, "requiredextensions");
    let required: BTreeSet<&[u8]> = required.split_whitespace().map(str::as_bytes).collect();
    for declared in model.attributes().with_checks(false).map_while(Result::ok) {
        let is_required = declared.key.as_ref().strip_prefix(b"xmlns:").is_some_and(|prefix| required.contains(prefix));
        let namespace = String::from_utf8_lossy(&declared.value);
        if is_required && !HARMLESS.iter().any(|word| namespace.contains(word)) {
            return Err(format!("it needs the extension {namespace:.200}, which is not read; export plain triangles"));
        }
    }
    Ok(())
}

/// The object that an item or a component places, and where.
fn reference(tag: &BytesStart, own_file: &Rc<str>, unit: f64) -> Result<(Key, DAffine3), String> {
    let path = text_attribute(tag, "path");
    let file = if path.is_empty() { own_file.clone() } else { canonical(path.as_bytes()).into() };
    let numbers = words(&attribute(tag, "transform")).into_iter().map(coordinate).collect::<Result<Vec<_>, _>>()?;
    // 3MF multiplies row vectors, so its rows are glam's columns.
    let mut transform = match numbers.len() {
        0 => DAffine3::IDENTITY,
        12 => DAffine3::from_cols_slice(&numbers),
        count => return Err(format!("a transform has {count} numbers, where 12 belong")),
    };
    transform.translation *= unit;
    Ok((Key { file, id: whole(tag, "objectid")? }, transform))
}
