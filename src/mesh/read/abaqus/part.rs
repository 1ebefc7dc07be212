//! What a deck lists under one numbering: in a part, an instance of one, or the model itself.
//!
//! Nothing is looked up until the whole deck is read, since CalculiX takes its keywords in any order.

use super::elements::Layout;
use crate::mesh::read::tags::Tags;
use glam::{DAffine3, DVec3};

/// Each has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SetKind {
    Nodes,
    Surface,
    Elements,
}

/// The rows of one keyword that adds to a set.
#[derive(Clone)]
pub struct Addition {
    pub kind: SetKind,
    pub name: String,
    /// What the rows list. A node set may list elements, and a surface lists nodes, elements or surfaces.
    pub of: SetKind,
    /// The instance whose numbering they use, if not the part's own.
    pub instance: Option<usize>,
    /// Whether the keyword is `*NODE` or `*ELEMENT`.
    pub is_implicit: bool,
    pub tags: Vec<i64>,
    /// Sets, and anything after the name of an instance. In a surface of elements, each has the label of a face.
    pub words: Vec<(String, String)>,
}

impl Addition {
    pub fn new(kind: SetKind, name: String) -> Self {
        Self { kind, name, of: kind, instance: None, is_implicit: false, tags: Vec::new(), words: Vec::new() }
    }
}

/// One row of `*TIE`.
#[derive(Clone, Default)]
pub struct TiedPair {
    pub name: String,
    pub surfaces: [String; 2],
    pub tolerance: Option<f64>,
}

#[derive(Clone, Default)]
pub struct Part {
    pub name: String,
    /// For an instance, the index of its part.
    pub definition: Option<usize>,
    pub placement: DAffine3,
    pub points: Vec<DVec3>,
    pub node_tags: Tags,
    /// The tag, the layout and the nodes' tags of each.
    pub elements: Vec<(i64, Option<Layout>, Vec<i64>)>,
    pub element_tags: Tags,
    pub additions: Vec<Addition>,
    pub ties: Vec<TiedPair>,
}

impl Part {
    /// A node that is listed again takes the later place.
    pub fn add_node(&mut self, tag: i64, point: DVec3) -> Result<(), String> {
        if let Some(known) = self.node_tags.find(tag) {
            self.points[known as usize] = point;
            return Ok(());
        }
        self.points.push(point);
        self.node_tags.push("node", tag)
    }

    pub fn add_element(&mut self, tag: i64, layout: Option<Layout>, nodes: Vec<i64>) -> Result<(), String> {
        self.element_tags.push("element", tag).map(|()| self.elements.push((tag, layout, nodes)))
    }

    /// About how much memory a copy takes.
    pub fn bytes(&self) -> usize {
        let of_addition = |addition: &Addition| {
            let words = addition.words.iter().map(|(word, label)| 48 + word.len() + label.len());
            128 + addition.name.len() + size_of_val(&addition.tags[..]) + words.sum::<usize>()
        };
        let of_tie = |tie: &TiedPair| 128 + tie.name.len() + tie.surfaces[0].len() + tie.surfaces[1].len();
        let lists = self.additions.iter().map(of_addition).chain(self.ties.iter().map(of_tie));
        64 * self.points.len() + 128 * self.elements.len() + lists.sum::<usize>()
    }
}
