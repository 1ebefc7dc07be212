//! A triangle of linear or quadratic displacement, and the faces that carry its tractions.
//!
//! The traction is linear on each face. A quadratic element is four faces, so that a force at any of its sites has a
//! distribution that is nowhere negative, which contact needs: a corner's quadratic function has no integral.

use super::face::{Face, ShapeFunction};
use crate::mesh::{Midpoints, outer};
use glam::{DMat3, DVec3};

/// The faces of a quadratic element, by its nodes: one at each corner, and the middle one.
pub const QUARTERS: [[usize; 3]; 4] = [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]];

/// The barycentric coordinates of a quadratic element's nodes.
pub fn node_place(node: usize) -> DVec3 {
    Midpoints::node_ends(3).nth(node).map_or(DVec3::ZERO, |[a, b]| DVec3::AXES[a].midpoint(DVec3::AXES[b]))
}

pub struct Element<'a> {
    pub corners: [DVec3; 3],
    /// The corners, and then the middles of the edges. A linear element has its corners again.
    pub sites: [u32; 6],
    faces: &'a [Face],
    /// The index of the first of them.
    first: usize,
}

impl<'a> Element<'a> {
    /// From its one or four faces.
    pub fn new(faces: &'a [Face], first: usize) -> Self {
        let of_corner = |corner: usize| &faces[corner % faces.len()];
        let [a, b, c] = [0, 1, 2].map(|corner| of_corner(corner).sites[corner]);
        let [d, e, f] = faces[faces.len() - 1].sites;
        let corners = [0, 1, 2].map(|corner| of_corner(corner).corners[corner]);
        Self { corners, sites: [a, b, c, d, e, f], faces, first }
    }

    pub fn is_quadratic(&self) -> bool {
        self.faces.len() > 1
    }

    pub fn normal(&self) -> DVec3 {
        self.faces[0].normal
    }

    pub fn area(&self) -> f64 {
        self.faces[0].area * self.faces.len() as f64
    }

    /// The face that has the place with these barycentric coordinates, and the coordinates in that.
    pub fn face_at(&self, place: DVec3) -> (usize, DVec3) {
        let corner = place.max_position();
        match self.is_quadratic() {
            false => (self.first, place),
            true if place[corner] > 0.5 => (self.first + corner, 2.0 * place - DVec3::AXES[corner]),
            true => (self.first + 3, 1.0 - 2.0 * DVec3::new(place.z, place.x, place.y)),
        }
    }

    /// Each site of a quadratic element with its function on each face: l (2 l - 1) at a corner, 4 l m between two.
    pub fn quadratic_shapes(&self) -> impl Iterator<Item = (u32, ShapeFunction)> {
        (self.first as u32..).zip(QUARTERS).flat_map(move |(face, nodes)| {
            let coordinate = move |corner: usize| DVec3::from(nodes.map(|node| node_place(node)[corner]));
            Midpoints::node_ends(3).zip(self.sites).map(move |([a, b], site)| {
                let factor = if a == b { 2.0 * coordinate(a) - 1.0 } else { 4.0 * coordinate(b) };
                (site, ShapeFunction { face, values: coordinate(a), factor: Some(factor) })
            })
        })
    }

    /// The integral of a field that has `values` at the sites, times a linear shape on one of its faces.
    pub fn integral(&self, shape: &ShapeFunction, values: &[DVec3]) -> DVec3 {
        let quarter = shape.face as usize - self.first;
        let face = &self.faces[quarter];
        if !self.is_quadratic() {
            return face.integral(shape.values, face.sites.map(|site| values[site as usize]));
        }
        let within = Face { corners: QUARTERS[quarter].map(node_place), ..*face };
        within.quadrature(shape).into_iter().map(|(place, weight)| self.value(place, values) * weight).sum()
    }

    /// Such a field at these barycentric coordinates.
    pub fn value(&self, place: DVec3, values: &[DVec3]) -> DVec3 {
        let (linear, quadratic) = (place.to_array(), Midpoints::weights(&place.to_array()));
        let shares = if self.is_quadratic() { &quadratic[..self.sites.len()] } else { &linear };
        self.sites.iter().zip(shares).map(|(&site, share)| values[site as usize] * share).sum()
    }

    /// The gradient along the surface of such a field, at these barycentric coordinates.
    pub fn gradient(&self, place: DVec3, values: &[DVec3]) -> DMat3 {
        let slopes = Face::slopes(self.corners);
        let quadratic = Midpoints::gradients(&place.to_array(), &slopes);
        let slopes = if self.is_quadratic() { &quadratic[..self.sites.len()] } else { &slopes };
        self.sites.iter().zip(slopes).map(|(&site, &slope)| outer(values[site as usize], slope)).sum()
    }
}
