//! A mesh as its source lists it.

use crate::error::InputError;
use crate::mesh::{NEXT_ELEMENT, Tie};
use glam::DVec3;
use std::collections::BTreeMap;

/// The most corners that one polygon may have.
const MAX_POLYGON: usize = 1000;

/// The shape of a listed element. Its corners come first among its nodes, in VTK's order or the mirror of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Point,
    Line,
    Triangle,
    Quadrilateral,
    Tetrahedron,
    Pyramid,
    Prism,
    Hexahedron,
}

impl Element {
    pub fn corners(self) -> usize {
        match self {
            Self::Point => 1,
            Self::Line => 2,
            Self::Triangle => 3,
            Self::Quadrilateral | Self::Tetrahedron => 4,
            Self::Pyramid => 5,
            Self::Prism => 6,
            Self::Hexahedron => 8,
        }
    }

    pub fn dimension(self) -> u8 {
        match self {
            Self::Point => 0,
            Self::Line => 1,
            Self::Triangle | Self::Quadrilateral => 2,
            Self::Tetrahedron | Self::Pyramid | Self::Prism | Self::Hexahedron => 3,
        }
    }
}

/// Indices count from 0.
#[derive(Clone, Debug, Default)]
pub struct RawMesh {
    pub points: Vec<DVec3>,
    pub tetrahedra: Vec<[u32; 4]>,
    /// The corners of pyramids, prisms and hexahedra, which their number tells apart.
    pub polyhedra: Vec<Vec<u32>>,
    pub faces: Vec<Vec<u32>>,
    /// Single points, then any elements. A reader marks where each of those begins. A group with no single points
    /// has those of its elements.
    pub groups: BTreeMap<String, Vec<u32>>,
    pub ties: Vec<Tie>,
    /// How many elements of dimension 0 or 1 were listed.
    pub points_and_lines: usize,
    /// All six or ten nodes of each second-order triangle or tetrahedron, which is listed above by its corners too.
    pub quadratic_triangles: Vec<u32>,
    pub quadratic_tetrahedra: Vec<u32>,
    /// How many other faces and solids had nodes besides their corners.
    pub higher_order: usize,
    /// Whether the solids come in pieces, each with its own copy of the points that they share.
    pub has_seams: bool,
    /// What the reader left out, as sentences.
    pub notes: Vec<String>,
}

impl RawMesh {
    /// Adds an element of any order. A triangle or a tetrahedron of the second keeps its curved edges.
    pub fn add(&mut self, element: Element, nodes: &[u32]) -> Result<(), InputError> {
        match (element, nodes.len()) {
            (Element::Triangle, 6) => self.quadratic_triangles.extend(nodes),
            (Element::Tetrahedron, 10) => self.quadratic_tetrahedra.extend(nodes),
            _ => return self.add_straight(element, nodes),
        }
        self.add_straight(element, &nodes[..element.corners()])
    }

    /// Adds an element by its corners alone.
    pub fn add_straight(&mut self, element: Element, nodes: &[u32]) -> Result<(), InputError> {
        let too_few = || format!("an element has {} nodes, but needs {}", nodes.len(), element.corners());
        let corners = nodes.get(..element.corners()).ok_or_else(too_few)?;
        self.higher_order += usize::from(element.dimension() > 1 && nodes.len() > corners.len());
        match (element.dimension(), corners) {
            (0 | 1, _) => self.points_and_lines += 1,
            (2, _) => self.faces.push(corners.into()),
            (_, &[a, b, c, d]) => self.tetrahedra.push([a, b, c, d]),
            _ => self.polyhedra.push(corners.into()),
        }
        Ok(())
    }

    pub fn add_polygon(&mut self, corners: Vec<u32>) -> Result<(), InputError> {
        Ok(check_polygon(&corners).map(|()| self.faces.push(corners))?)
    }

    /// Adds the triangles of a strip, all wound as the first is.
    pub fn add_strip(&mut self, strip: &[u32]) {
        let triangles = strip.windows(3).enumerate().map(|(k, three)| vec![three[k % 2], three[1 - k % 2], three[2]]);
        self.faces.extend(triangles);
    }

    /// The index, if there is such a point.
    pub(crate) fn vertex(&self, index: usize) -> Result<u32, String> {
        match self.points.len() {
            count if index < count => Ok(index as u32),
            count => Err(format!("an element uses vertex {index}, but there are only {count}, counted from 0")),
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let lists = self
            .polyhedra
            .iter()
            .chain(&self.faces)
            .chain(self.ties.iter().flat_map(|tie| &tie.sides))
            .map(Vec::as_slice)
            .chain(self.groups.values().flat_map(|group| group.split(|&point| point == NEXT_ELEMENT)));
        let highest = lists
            .chain([self.tetrahedra.as_flattened(), &self.quadratic_triangles, &self.quadratic_tetrahedra])
            .filter_map(|list| list.iter().max())
            .max();
        highest.map_or(Ok(0), |&index| self.vertex(index as usize))?;
        if let Some(cell) = self.polyhedra.iter().find(|cell| ![5, 6, 8].contains(&cell.len())) {
            return Err(format!("a polyhedron has {} corners; it needs 5, 6 or 8", cell.len()));
        }
        // Beyond this, volumes and their squares leave the range of a double.
        if let Some(index) = self.points.iter().position(|point| !point.abs().cmplt(DVec3::splat(1e30)).all()) {
            return Err(format!("vertex {index}, counted from 0, has a coordinate beyond 1e30"));
        }
        self.faces.iter().try_for_each(|face| check_polygon(face))
    }
}

fn check_polygon(corners: &[u32]) -> Result<(), String> {
    match corners.len() {
        3..=MAX_POLYGON => Ok(()),
        count => Err(format!("a face has {count} corners; it needs 3 to {MAX_POLYGON}")),
    }
}
