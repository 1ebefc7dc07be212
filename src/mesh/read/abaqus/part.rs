//! Nodes, elements and sets under one numbering: a part, an instance of one, or the model itself.

use crate::mesh::read::input::{integer, name};
use crate::mesh::read::source::Source;
use crate::mesh::read::tags::Tags;
use crate::mesh::{Element, RawMesh, member};
use glam::{DAffine3, DVec3};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Members {
    Nodes,
    Elements,
}

/// A named set, of tags.
#[derive(Clone, Default)]
struct Set {
    name: String,
    tags: Vec<i64>,
}

#[derive(Clone, Default)]
pub struct Part {
    pub placement: DAffine3,
    points: Vec<DVec3>,
    node_tags: Tags,
    /// The shape and the nodes' tags of each.
    elements: Vec<(Element, Vec<i64>)>,
    element_tags: Tags,
    /// By their names in upper case, since Abaqus ignores the case.
    sets: BTreeMap<(Members, String), Set>,
}

impl Part {
    pub fn add_node(&mut self, tag: i64, point: DVec3) -> Result<(), String> {
        self.points.push(point);
        self.node_tags.push("node", tag)
    }

    pub fn add_element(&mut self, tag: i64, element: Element, nodes: Vec<i64>) -> Result<(), String> {
        // Lines are dropped, and a connector's nodes may belong to other instances.
        if element.dimension() > 1 {
            nodes.iter().try_for_each(|&node| self.node_tags.node(node).map(drop))?;
        }
        self.element_tags.push("element", tag).map(|()| self.elements.push((element, nodes)))
    }

    pub fn set(&mut self, members: Members, name: &str) -> &mut Vec<i64> {
        let new = || Set { name: name.into(), tags: Vec::new() };
        &mut self.sets.entry((members, name.to_uppercase())).or_insert_with(new).tags
    }

    /// The tags that one entry of a set stands for: a number, or the name of an earlier set.
    pub fn resolve(&self, members: Members, word: &[u8]) -> Option<Vec<i64>> {
        let set = || self.sets.get(&(members, name(word).to_uppercase())).map(|set| set.tags.clone());
        integer(word).ok().map(|tag| vec![tag]).or_else(set)
    }

    /// About how much memory a copy takes.
    pub fn bytes(&self) -> usize {
        let sets = self.sets.values().map(|set| 128 + 2 * set.name.len() + size_of_val(&set.tags[..]));
        64 * self.points.len() + 128 * self.elements.len() + sets.sum::<usize>()
    }

    /// Adds all of it to `mesh`. Sets of the same name, in any part, make one group.
    pub fn append_to(&self, mesh: &mut RawMesh, source: &Source) -> Result<(), String> {
        let first = mesh.points.len() as u32;
        mesh.points.extend(self.points.iter().map(|&point| self.placement.transform_point3(point)));
        let indices = |tags: &[i64]| -> Vec<u32> {
            tags.iter().filter_map(|&tag| self.node_tags.find(tag)).map(|node| first + node).collect()
        };
        for (element, tags) in &self.elements {
            match element.dimension() {
                0 | 1 => mesh.points_and_lines += 1,
                _ => mesh.add(*element, &indices(tags))?,
            }
        }
        for ((members, _), set) in &self.sets {
            let group = mesh.groups.entry(set.name.clone()).or_default();
            if *members == Members::Nodes {
                group.splice(..0, indices(&set.tags));
                continue;
            }
            for element in set.tags.iter().filter_map(|&tag| self.element_tags.find(tag)) {
                let nodes = indices(&self.elements[element as usize].1);
                source.unfold(nodes.len(), size_of::<u32>())?;
                group.extend(member(&nodes));
            }
        }
        Ok(())
    }
}
