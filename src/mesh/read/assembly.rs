//! Parts that hold placed copies of other parts, as glTF's nodes and 3MF's objects do, unfolded into one surface.

use super::source::Source;
use crate::mesh::{RawMesh, group_entry};
use glam::{DAffine3, DVec3};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;

const MAX_DEPTH: usize = 256;
/// What a copy counts for even if it is empty, so that the limit on memory bounds the time too.
const COPY_BYTES: usize = 64;
const FACE_BYTES: usize = size_of::<Vec<u32>>() + size_of::<[u32; 3]>();

/// A key `K` tells the parts of a file apart, and names one in an error.
pub struct Part<K> {
    /// The group of all that is in it, unless this is empty.
    pub name: String,
    pub points: Vec<DVec3>,
    /// Whether the points stay where they are, however the part is placed.
    pub is_in_world: bool,
    pub patches: Vec<Patch>,
    pub children: Vec<(K, DAffine3)>,
}

pub struct Patch {
    /// A further group for these triangles, unless this is empty.
    pub name: String,
    pub triangles: Vec<[u32; 3]>,
}

impl<K> Part<K> {
    pub fn named(name: &str) -> Self {
        let name = name.trim().into();
        Self { name, points: Vec::new(), is_in_world: false, patches: Vec::new(), children: Vec::new() }
    }
}

/// Every copy of every part under `roots`. `load` is asked once for each part that is in use.
pub fn unfold<K: Clone + Ord + Display>(
    roots: &[(K, DAffine3)],
    source: &Source,
    load: &mut dyn FnMut(&K) -> Result<Part<K>, String>,
) -> Result<RawMesh, String> {
    let mut assembly = Assembly { source, load, parts: BTreeMap::new(), open: Vec::new(), mesh: RawMesh::default() };
    roots.iter().try_for_each(|(key, world_from_part)| assembly.place(key, *world_from_part))?;
    Ok(assembly.mesh)
}

struct Assembly<'a, K> {
    source: &'a Source<'a>,
    load: &'a mut dyn FnMut(&K) -> Result<Part<K>, String>,
    parts: BTreeMap<K, Rc<Part<K>>>,
    /// The part that is being placed, after those that hold it.
    open: Vec<Rc<Part<K>>>,
    mesh: RawMesh,
}

impl<K: Clone + Ord + Display> Assembly<'_, K> {
    fn place(&mut self, key: &K, world_from_part: DAffine3) -> Result<(), String> {
        let at = |cause: String| format!("{key}: {cause}");
        if !self.parts.contains_key(key) {
            self.parts.insert(key.clone(), Rc::new((self.load)(key).map_err(at)?));
        }
        let part = self.parts[key].clone();
        if self.open.iter().any(|holder| Rc::ptr_eq(holder, &part)) {
            return Err(at("it contains itself".into()));
        }
        if self.open.len() == MAX_DEPTH {
            return Err(at(format!("parts are nested more than {MAX_DEPTH} deep")));
        }
        self.open.push(part.clone());
        self.copy(&part, if part.is_in_world { DAffine3::IDENTITY } else { world_from_part }).map_err(at)?;
        for (child, part_from_child) in &part.children {
            self.place(child, world_from_part * *part_from_child)?;
        }
        self.open.pop();
        Ok(())
    }

    fn copy(&mut self, part: &Part<K>, world_from_part: DAffine3) -> Result<(), String> {
        if !world_from_part.is_finite() {
            return Err("its transform is not finite".into());
        }
        self.source.reserve(1, COPY_BYTES * (1 + part.patches.len()) + part.name.len())?;
        self.source.reserve(part.points.len(), size_of::<DVec3>())?;
        let first = self.mesh.points.len() as u32;
        self.mesh.points.extend(part.points.iter().map(|&point| world_from_part.transform_point3(point)));
        // A mirror turns the faces inside out.
        let order = if world_from_part.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        for Patch { name, triangles } in part.patches.iter().filter(|patch| !patch.triangles.is_empty()) {
            if let Some(index) = triangles.as_flattened().iter().find(|&&index| index as usize >= part.points.len()) {
                let count = part.points.len();
                return Err(format!("a triangle uses vertex {index}, but there are only {count}, counted from 0"));
            }
            self.source.reserve(triangles.len(), FACE_BYTES)?;
            let faces = || triangles.iter().map(|corners| order.map(|k| first + corners[k]));
            self.mesh.faces.extend(faces().map(Vec::from));
            let mut names: Vec<&String> = self.open.iter().map(|holder| &holder.name).chain([name]).collect();
            names.retain(|name| !name.is_empty());
            self.source.reserve(names.iter().map(|name| name.len()).sum(), 1)?;
            names.sort_unstable();
            names.dedup();
            for name in names {
                self.source.reserve(triangles.len(), size_of::<[u32; 4]>())?;
                let group = self.mesh.groups.entry(name.clone()).or_default();
                faces().for_each(|face| group.extend(group_entry(&face)));
            }
        }
        Ok(())
    }
}
