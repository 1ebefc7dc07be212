//! One connected solid, cut into boundary elements.

use super::Elements;
use super::element::{Element, QUARTERS, node_place};
use super::face::{CENTROID, Face, ShapeFunction};
use crate::mesh::{Bounds, Bvh, Mesh, blend, nearest_on_triangle, outer};
use glam::{DMat3, DVec3};
use std::collections::BTreeMap;
use std::sync::OnceLock;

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

/// Where the inward normal of an element leaves the material.
#[derive(Debug)]
pub struct FarSide {
    pub element: usize,
    /// Barycentric.
    pub place: DVec3,
    pub depth: f64,
}

/// A connected solid. Lengths are in units of its diagonal, from its centre of mass.
#[derive(Debug)]
pub struct Component {
    pub elements: Elements,
    /// The centre of mass in the world, in metres.
    pub origin: DVec3,
    /// The diagonal, in metres.
    pub size: f64,
    /// Those of each element in turn.
    pub faces: Vec<Face>,
    /// Where the equations are collocated.
    pub sites: Vec<DVec3>,
    /// The shapes that interpolate each site's traction, and its displacement unless that is quadratic.
    pub supports: Vec<Vec<ShapeFunction>>,
    quadratic_supports: Vec<Vec<ShapeFunction>>,
    /// A closed surface of triangles whose corners are the sites.
    pub collocation_mesh: Vec<[u32; 3]>,
    /// For each site, the integral of x n^T times its shapes.
    pub fluxes: Vec<DMat3>,
    pub volume: f64,
    /// The integral of x x^T over the volume.
    pub second_moment: DMat3,
    far_sides: OnceLock<Vec<FarSide>>,
}

impl Component {
    /// The solid inside `faces` of `mesh`. `nodes_of` gives a face's corners and then any mid-edge nodes, which
    /// are numbered from 0 among those faces.
    pub fn new(mesh: &Mesh, faces: &[u32], nodes_of: impl Fn(u32) -> [u32; 6], elements: Elements) -> Self {
        let bounds = Bounds::of(faces.iter().flat_map(|&face| mesh.triangle(face)));
        let size = bounds.diagonal();
        let about = |origin: DVec3| faces.iter().map(move |&face| mesh.triangle(face).map(|at| (at - origin) / size));
        let (volume, first_moment, _) = moments(about(bounds.center()));
        let origin = bounds.center() + first_moment / volume * size;
        let second_moment = moments(about(origin)).2;
        let cells: Vec<[u32; 6]> = faces.iter().map(|&face| nodes_of(face)).collect();
        let mut faces = Vec::new();
        for (index, (nodes @ &[a, b, c, ..], corners)) in (0..).zip(cells.iter().zip(about(origin))) {
            match elements {
                Elements::Constant => faces.push(Face::new(corners, [index; 3])),
                Elements::Linear => faces.push(Face::new(corners, [a, b, c])),
                Elements::Quadratic => faces.extend(QUARTERS.map(|quarter| {
                    Face::new(quarter.map(|node| blend(corners, node_place(node))), quarter.map(|node| nodes[node]))
                })),
            }
        }
        let count = faces.iter().flat_map(|face| face.sites).max().map_or(0, |last| last as usize + 1);
        let (mut sites, mut supports) = (vec![DVec3::ZERO; count], vec![Vec::new(); count]);
        let corner_values: &[DVec3] = if elements == Elements::Constant { &[DVec3::ONE] } else { &DVec3::AXES };
        for (index, face) in (0..).zip(&faces) {
            for (&site, &values) in face.sites.iter().zip(corner_values) {
                sites[site as usize] = blend(face.corners, values / values.element_sum());
                supports[site as usize].push(ShapeFunction { face: index, values, factor: None });
            }
        }
        let collocation_mesh = match elements {
            Elements::Constant => dual(&Vec::from_iter(cells.iter().map(|&[a, b, c, ..]| [a, b, c]))),
            _ => faces.iter().map(|face| face.sites).collect(),
        };
        let mut own = Self {
            elements,
            origin,
            size,
            faces,
            sites,
            supports,
            quadratic_supports: Vec::new(),
            collocation_mesh,
            fluxes: Vec::new(),
            volume,
            second_moment,
            far_sides: OnceLock::new(),
        };
        if elements == Elements::Quadratic {
            let mut supports = vec![Vec::new(); count];
            for index in 0..own.element_count() {
                own.element(index).quadratic_shapes().for_each(|(site, shape)| supports[site as usize].push(shape));
            }
            own.quadratic_supports = supports;
        }
        own.fluxes = (0..count).map(|site| own.flux(site)).collect();
        own
    }

    fn flux(&self, site: usize) -> DMat3 {
        let of_shape = |shape: &ShapeFunction| {
            let face = &self.faces[shape.face as usize];
            outer(face.quadrature(shape).iter().map(|(place, weight)| place * weight).sum(), face.normal)
        };
        self.displacement_shapes(site).iter().map(of_shape).sum()
    }

    pub fn element_count(&self) -> usize {
        self.faces.len() / self.elements.faces_each()
    }

    pub fn element(&self, index: usize) -> Element<'_> {
        let first = index * self.elements.faces_each();
        Element::new(&self.faces[first..][..self.elements.faces_each()], first)
    }

    /// For each element, the far side of the material under its centroid.
    pub fn far_sides(&self) -> &[FarSide] {
        // The tree is built on the thread pool, so waiting for another thread's could block that thread itself.
        if self.far_sides.get().is_none() {
            let elements = || (0..self.element_count()).map(|index| self.element(index));
            let tree = Bvh::new(&Vec::from_iter(elements().map(|element| element.corners)));
            let under = |(index, element): (u32, Element)| {
                let start = blend(element.corners, CENTROID);
                let found = tree.crossings(start, start - element.normal()).into_iter().find(|it| it.face != index);
                let (other, depth) = found.map_or((index, 1.0), |crossing| (crossing.face, crossing.share));
                let place = nearest_on_triangle(self.element(other as usize).corners, start - depth * element.normal());
                FarSide { element: other as usize, place, depth }
            };
            drop(self.far_sides.set((0..).zip(elements()).map(under).collect()));
        }
        self.far_sides.wait()
    }

    pub fn element_of(&self, face: u32) -> usize {
        face as usize / self.elements.faces_each()
    }

    /// The faces of an element.
    pub fn faces_of(&self, element: u32) -> std::ops::Range<u32> {
        let each = self.elements.faces_each() as u32;
        element * each..(element + 1) * each
    }

    pub fn displacement_shapes(&self, site: usize) -> &[ShapeFunction] {
        self.quadratic_supports.get(site).unwrap_or(&self.supports[site])
    }

    /// That of the faces which have the site.
    pub fn area_around(&self, site: usize) -> f64 {
        self.supports[site].iter().map(|shape| self.faces[shape.face as usize].area).sum()
    }

    /// The rows of the system: three for each site, then the balance equations.
    pub fn unknowns(&self) -> usize {
        3 * self.sites.len() + if self.elements == Elements::Constant { 0 } else { 6 }
    }

    pub fn world_from_own(&self, point: DVec3) -> DVec3 {
        self.origin + point * self.size
    }

    /// The points that cannot move while `site` is held: a vertex, or the corners of a face.
    pub fn fixed_with(&self, site: u32) -> &[DVec3] {
        match self.elements {
            Elements::Constant => &self.faces[site as usize].corners,
            _ => std::slice::from_ref(&self.sites[site as usize]),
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
        let integral = |shape: &ShapeFunction| self.element(self.element_of(shape.face)).integral(shape, values);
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
