//! The tree of a glTF scene, as an assembly of parts.

use super::data::Data;
use super::{nodes, primitives, skin};
use crate::mesh::RawMesh;
use crate::mesh::read::assembly::{Part, Patch, unfold};
use crate::mesh::read::source::Source;
use glam::DAffine3;
use gltf::json::{Index, Mesh, Node};
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Node(Index<Node>),
    /// With the node that has it, if that gives it a skin or weights of its own.
    Mesh(Index<Mesh>, Option<Index<Node>>),
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Node(index) => write!(formatter, "node {index}"),
            Self::Mesh(index, _) => write!(formatter, "mesh {index}"),
        }
    }
}

pub fn read(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let data = Data::parse(bytes, source)?;
    let mut scene = Scene { parents: nodes::parents(&data.root), data, points_and_lines: 0 };
    let mesh = unfold(&scene.roots()?, source, &mut |key| match *key {
        Key::Node(index) => scene.node(index),
        Key::Mesh(index, poser) => scene.mesh(index, poser),
    })?;
    Ok(RawMesh { points_and_lines: scene.points_and_lines, ..mesh })
}

struct Scene<'a> {
    data: Data<'a>,
    parents: Vec<Option<usize>>,
    points_and_lines: usize,
}

impl Scene<'_> {
    /// Those of the default scene, or else of the first. A file with no scene is a library, and gives all that it has.
    fn roots(&self) -> Result<Vec<(Key, DAffine3)>, String> {
        let root = &self.data.root;
        if root.nodes.is_empty() {
            let meshes = (0..root.meshes.len() as u32).map(|index| Key::Mesh(Index::new(index), None));
            return Ok(meshes.map(|key| (key, DAffine3::IDENTITY)).collect());
        }
        if root.scenes.is_empty() {
            let orphans = (0..).zip(&self.parents).filter(|(_, parent)| parent.is_none());
            return orphans.map(|(index, _)| self.placed(Index::new(index))).collect();
        }
        let scene = self.data.get("scene", root.scene.unwrap_or(Index::new(0)))?;
        scene.nodes.iter().map(|&index| self.placed(index)).collect()
    }

    fn placed(&self, index: Index<Node>) -> Result<(Key, DAffine3), String> {
        Ok((Key::Node(index), nodes::parent_from_node(self.data.get("node", index)?)))
    }

    fn node(&self, index: Index<Node>) -> Result<Part<Key>, String> {
        let node = self.data.get("node", index)?;
        let mesh = node.mesh.map(|mesh| self.data.get("mesh", mesh)).transpose()?;
        let name = node.name.as_ref().or(mesh.and_then(|mesh| mesh.name.as_ref()));
        let mut part = Part::named(name.map_or("", String::as_str));
        if let Some(mesh) = node.mesh {
            let key = Key::Mesh(mesh, (node.skin.is_some() || node.weights.is_some()).then_some(index));
            part.children.extend(nodes::instances(&self.data, node)?.into_iter().map(|place| (key, place)));
        }
        for &child in node.children.iter().flatten() {
            part.children.push(self.placed(child)?);
        }
        Ok(part)
    }

    fn mesh(&mut self, index: Index<Mesh>, poser: Option<Index<Node>>) -> Result<Part<Key>, String> {
        let data = &self.data;
        let (mesh, node) = (data.get("mesh", index)?, poser.map(|node| data.get("node", node)).transpose()?);
        let weights = node.and_then(|node| node.weights.as_deref()).or(mesh.weights.as_deref()).unwrap_or_default();
        let skin = node.and_then(|node| node.skin);
        let joints = skin.map(|skin| skin::joints(data, &self.parents, skin)).transpose()?;
        // The joints alone place a skinned mesh, wherever its own node is.
        let mut part = Part { is_in_world: joints.is_some(), ..Part::named("") };
        for primitive in &mesh.primitives {
            if !primitives::is_surface(primitive) {
                self.points_and_lines += 1;
                continue;
            }
            let mut points = primitives::points(data, primitive, weights)?;
            if let Some(joints) = &joints {
                skin::pose(data, primitive, joints, &mut points)?;
            }
            let mut triangles = primitives::triangles(data, primitive, points.len())?;
            triangles.as_flattened_mut().iter_mut().for_each(|corner| *corner += part.points.len() as u32);
            part.points.extend(points);
            part.patches.push(Patch { name: String::new(), triangles });
        }
        Ok(part)
    }
}
