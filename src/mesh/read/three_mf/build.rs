//! The build of a 3MF package, as an assembly of parts.

use super::model::{Key, Model};
use super::package::{Package, canonical};
use super::slicers::{Settings, Volume};
use crate::mesh::RawMesh;
use crate::mesh::read::assembly::{Part, Patch, unfold};
use crate::mesh::read::source::Source;
use glam::{DAffine3, DVec3};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A quarter turn about x, which takes 3MF's z to Pliant's y.
const UPRIGHT: DAffine3 = DAffine3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y, DVec3::ZERO);

pub fn read(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let mut package = Package::open(bytes, source)?;
    let (file, model) = root_model(&mut package)?;
    if model.build.is_empty() {
        return Err("its build has no items; from a slicer, save the project, not the sliced plate".into());
    }
    let items: Vec<_> = model.build.iter().map(|(key, transform)| (key.clone(), UPRIGHT * *transform)).collect();
    let settings = Settings::of(&mut package)?;
    let mut build = Build { models: [(file.clone(), model)].into(), root: file, package, settings, source, helpers: 0 };
    let mut mesh = unfold(&items, source, &mut |key| build.part(key))?;
    if build.helpers > 0 {
        mesh.notes.push(format!("Supports, modifiers and negative parts left out: {}.", build.helpers));
    }
    Ok(mesh)
}

/// The unit that the file states, in metres.
pub fn unit(bytes: &[u8], source: &Source) -> Result<f64, String> {
    Ok(root_model(&mut Package::open(bytes, source)?)?.1.unit)
}

fn root_model(package: &mut Package) -> Result<(Rc<str>, Model), String> {
    let name = package.root_model()?;
    let file = canonical(name.as_bytes()).into();
    package.parse(&name, |bytes| Model::parse(bytes, &file)).map(|model| (file, model))
}

struct Build<'a> {
    package: Package<'a>,
    source: &'a Source<'a>,
    settings: Settings,
    /// The name of the model file that has the build.
    root: Rc<str>,
    /// Those that have been needed so far, less the objects that have become parts.
    models: BTreeMap<Rc<str>, Model>,
    helpers: usize,
}

impl Build<'_> {
    fn part(&mut self, Key { file, id }: &Key) -> Result<Part<Key>, String> {
        if !self.models.contains_key(file) {
            self.models.insert(file.clone(), self.package.parse(file, |bytes| Model::parse(bytes, file))?);
        }
        let object = self.models.get_mut(file).and_then(|model| model.objects.remove(id));
        let object = object.ok_or_else(|| format!("{file:.200} has no such object"))?;
        let in_root = *file == self.root;
        let entry = self.settings.objects.get(id).filter(|_| in_root).or(self.settings.parts.get(id));
        if !object.is_material || entry.is_some_and(|entry| entry.is_helper) {
            self.helpers += 1;
            return Ok(Part::named(""));
        }
        let name = entry.map(|entry| &entry.name).filter(|name| !name.is_empty()).unwrap_or(&object.name);
        let mut part = Part { points: object.points, children: object.components, ..Part::named(name) };
        let Some(volumes) = self.settings.volumes.get(id).filter(|_| in_root && !object.triangles.is_empty()) else {
            part.patches.push(Patch { name: String::new(), triangles: object.triangles });
            return Ok(part);
        };
        for Volume { entry, triangles } in volumes {
            let triangles = object.triangles.get(triangles.clone()).ok_or("a volume lists triangles that it lacks")?;
            if entry.is_helper {
                self.helpers += 1;
            } else {
                self.source.reserve(1, size_of_val(triangles))?;
                part.patches.push(Patch { name: entry.name.clone(), triangles: triangles.to_vec() });
            }
        }
        Ok(part)
    }
}
