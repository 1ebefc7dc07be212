//! One connected solid, cut into boundary elements.

use super::Elements;
use crate::mesh::{Bounds, Mesh, blend, outer};
use glam::{DMat3, DVec3};
use std::collections::BTreeMap;

/// A triangle that looks out of the material.
#[derive(Clone, Debug)]
pub struct Face {
    pub corners: [DVec3; 3],
    /// The site that gives each corner its value. For constant elements, all three are the face's own.
    pub sites: [u32; 3],
    pub centroid: DVec3,
    pub normal: DVec3,
    pub area: f64,
}

/// A shape function that is linear on one face and zero elsewhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShapeFunction {
    pub face: u32,
    /// Its values at the corners.
    pub values: DVec3,
}

/// The distribution of a force over the surface, in proportion to a sum of shape functions.
#[derive(Clone, Debug)]
pub struct Distribution {
    pub shapes: Vec<ShapeFunction>,
    /// The integral of the shapes.
    pub area: f64,
    /// Where the resultant acts.
    pub center: DVec3,
    /// The mean of x x^T, weighted by the shapes.
    pub second_moment: DMat3,
}

/// A connected solid. Lengths are in units of its diagonal, from its centre of mass.
#[derive(Debug)]
pub struct Component {
    pub elements: Elements,
    /// The centre of mass in the world, in metres.
    pub origin: DVec3,
    /// The diagonal, in metres.
    pub size: f64,
    pub faces: Vec<Face>,
    /// Where the equations are collocated.
    pub sites: Vec<DVec3>,
    /// The shapes that interpolate each site's value.
    pub supports: Vec<Vec<ShapeFunction>>,
    /// A closed surface of triangles whose corners are the sites.
    pub collocation_mesh: Vec<[u32; 3]>,
    /// For each site, the integral of x n^T times its shapes.
    pub fluxes: Vec<DMat3>,
    pub volume: f64,
    /// The integral of x x^T over the volume.
    pub second_moment: DMat3,
}

impl ShapeFunction {
    pub fn uniform(face: u32) -> Self {
        Self { face, values: DVec3::ONE }
    }
}

impl Face {
    /// The integral of the product of two linear functions, given by their values at the corners.
    pub fn integral(&self, shape: DVec3, vectors: [DVec3; 3]) -> DVec3 {
        blend(vectors, shape + shape.element_sum()) * (self.area / 12.0)
    }

    /// The integral of x x^T times a linear function.
    fn second_moment(&self, shape: DVec3) -> DMat3 {
        let total = shape.element_sum();
        let sum = blend(self.corners, DVec3::ONE);
        let weighted = blend(self.corners, shape);
        let squares: DMat3 = (0..3).map(|k| outer(self.corners[k], self.corners[k]) * (total + 2.0 * shape[k])).sum();
        (squares + outer(sum * total + weighted, sum) + outer(sum, weighted)) * (self.area / 60.0)
    }
}

impl Component {
    /// The solid inside `faces` of `mesh`. `site_of_point` numbers the corners of those faces from 0.
    pub fn new(mesh: &Mesh, faces: &[u32], site_of_point: impl Fn(u32) -> u32, elements: Elements) -> Self {
        let bounds = Bounds::of(faces.iter().flat_map(|&face| mesh.triangle(face)));
        let size = bounds.diagonal();
        let about = |origin: DVec3| faces.iter().map(move |&face| mesh.triangle(face).map(|at| (at - origin) / size));
        let (volume, first_moment, _) = moments(about(bounds.center()));
        let origin = bounds.center() + first_moment / volume * size;
        let second_moment = moments(about(origin)).2;
        let cells = faces.iter().map(|&face| [0, 1, 2].map(|k| site_of_point(mesh.cell(face as usize)[k])));
        let cells: Vec<[u32; 3]> = cells.collect();
        let faces: Vec<Face> = (0..)
            .zip(cells.iter().zip(about(origin)))
            .map(|(index, (&cell, corners @ [a, b, c]))| {
                let sites = if elements == Elements::Linear { cell } else { [index; 3] };
                let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
                Face { corners, sites, centroid: (a + b + c) / 3.0, normal, area: twice_area / 2.0 }
            })
            .collect();
        let count = faces.iter().flat_map(|face| face.sites).max().map_or(0, |last| last as usize + 1);
        let (mut sites, mut supports) = (vec![DVec3::ZERO; count], vec![Vec::new(); count]);
        let mut fluxes = vec![DMat3::ZERO; count];
        let corner_values: &[DVec3] = if elements == Elements::Linear { &DVec3::AXES } else { &[DVec3::ONE] };
        for (index, face) in (0..).zip(&faces) {
            for (&site, &values) in face.sites.iter().zip(corner_values) {
                sites[site as usize] = blend(face.corners, values / values.element_sum());
                supports[site as usize].push(ShapeFunction { face: index, values });
                fluxes[site as usize] += outer(face.integral(values, face.corners), face.normal);
            }
        }
        let collocation_mesh = if elements == Elements::Linear { cells } else { dual(&cells) };
        Self { elements, origin, size, faces, sites, supports, collocation_mesh, fluxes, volume, second_moment }
    }

    /// The rows of the system: three for each site, then the balance equations.
    pub fn unknowns(&self) -> usize {
        3 * self.sites.len() + if self.elements == Elements::Linear { 6 } else { 0 }
    }

    pub fn world_from_own(&self, point: DVec3) -> DVec3 {
        self.origin + point * self.size
    }

    /// The points that cannot move while `site` is held: a vertex, or the corners of a face.
    pub fn fixed_with(&self, site: u32) -> &[DVec3] {
        match self.elements {
            Elements::Constant => &self.faces[site as usize].corners,
            Elements::Linear => std::slice::from_ref(&self.sites[site as usize]),
        }
    }

    pub fn distribution(&self, shapes: Vec<ShapeFunction>) -> Distribution {
        let mut area = 0.0;
        let mut moment = DVec3::ZERO;
        let mut second = DMat3::ZERO;
        for shape in &shapes {
            let face = &self.faces[shape.face as usize];
            area += face.area * shape.values.element_sum() / 3.0;
            moment += face.integral(shape.values, face.corners);
            second += face.second_moment(shape.values);
        }
        Distribution { shapes, area, center: moment / area, second_moment: second / area }
    }

    /// The mean over `distribution` of a field that has `values` at the sites.
    pub fn mean(&self, distribution: &Distribution, values: &[DVec3]) -> DVec3 {
        let integral = |shape: &ShapeFunction| {
            let face = &self.faces[shape.face as usize];
            face.integral(shape.values, face.sites.map(|site| values[site as usize]))
        };
        distribution.shapes.iter().map(integral).sum::<DVec3>() / distribution.area
    }
}

/// The faces around each vertex of a closed surface, as a fan of triangles of face indices.
fn dual(cells: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let wedges = |(face, &[a, b, c]): (u32, &[u32; 3])| [((a, b), (face, c)), ((b, c), (face, a)), ((c, a), (face, b))];
    let mut wedges: BTreeMap<(u32, u32), (u32, u32)> = (0..).zip(cells).flat_map(wedges).collect();
    let mut triangles = Vec::new();
    while let Some(((vertex, _), (first, mut spoke))) = wedges.pop_first() {
        let mut previous = None;
        while let Some((face, next)) = wedges.remove(&(vertex, spoke)) {
            triangles.extend(previous.map(|previous| [first, previous, face]));
            previous = Some(face);
            spoke = next;
        }
    }
    triangles
}

/// The integrals of 1, x and x x^T over the inside of a closed surface, by tetrahedra from the origin.
fn moments(triangles: impl Iterator<Item = [DVec3; 3]>) -> (f64, DVec3, DMat3) {
    triangles.fold((0.0, DVec3::ZERO, DMat3::ZERO), |(zeroth, first, second), [a, b, c]| {
        let volume = a.dot(b.cross(c)) / 6.0;
        let sum = a + b + c;
        let squares = outer(a, a) + outer(b, b) + outer(c, c) + outer(sum, sum);
        (zeroth + volume, first + sum * (volume / 4.0), second + squares * (volume / 20.0))
    })
}

/// The site whose equation a row of the system is.
pub fn site_of(row: usize) -> u32 {
    (row / 3) as u32
}

pub fn rows_of(site: u32) -> std::ops::Range<usize> {
    3 * site as usize..3 * site as usize + 3
}
