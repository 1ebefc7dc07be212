//! How far the elements put the elastic energy from that of the continuum.
//!
//! On the surface, the whole gradient of the displacement follows from its part along the surface and from the traction.
//! An element's error is the energy of three defects of that gradient:
//!
//! - the jump J of its strain across an edge of elements that are l wide. It reaches l deep, or to the middle of a wall;
//! - at a re-entrant edge, where the stress is most singular, the jump of its rotation too, which reaches l deep;
//! - in a wall of thickness t that is thinner than the element is long, the gap d between the displacements of its two sides
//!   that the gradients on them do not account for. It strains the wall by d / t, which shows locking.
//!
//! A contact is enforced at a site and acts on the faces around it. The work on the difference counts too.

use super::component::{Component, FarSide};
use super::face::CENTROID;
use super::solution::SiteValues;
use super::solver::Equilibrium;
use crate::linalg::vector::max_norm;
use crate::mesh::{blend, outer, trace};
use glam::{DMat3, DVec3};
use std::collections::BTreeMap;

/// The weights of the jumps of linear and of quadratic elements, of those at a right inner angle, and of the gaps. `tests/suite/bem/estimate.rs` holds
/// them to converged values.
const JUMPS: [f64; 2] = [0.035, 0.004];
const REENTRANT: f64 = 0.01;
const GAPS: f64 = 0.35;
/// The weight of that work.
const CONTACTS: f64 = 0.2;
/// Displacements are uncertain by this share of the largest, since the factors are `f32`. That is no fault of the mesh.
const ROUNDING: f64 = 1e-6;

/// The gradient of a displacement at the surface, from its part `along` the surface and the traction in shear moduli.
pub fn whole_gradient(along: DMat3, normal: DVec3, traction: DVec3, poisson: f64) -> DMat3 {
    let normal_stress = traction.dot(normal);
    let stretch = ((0.5 - poisson) * normal_stress - poisson * trace(along)) / (1.0 - poisson);
    along + outer(traction - along.transpose() * normal + normal * (stretch - normal_stress), normal)
}

/// The estimated error of the energy on each element, in the component's units.
pub fn errors(solved: &Equilibrium, values: &SiteValues, poisson: f64) -> Vec<f64> {
    let (component, tractions) = (&*solved.layout.component, solved.corner_tractions(values));
    let rounding = ROUNDING * max_norm(&values.displacements);
    let field = SurfaceField { component, displacements: &values.displacements, tractions, poisson, rounding };
    let mut errors: Vec<f64> = (0..component.element_count()).map(|element| field.gap_energy(element)).collect();
    let mut unpaired: BTreeMap<[u32; 2], Side> = BTreeMap::new();
    for (element, ends) in (0..errors.len()).flat_map(|element| [[0, 1], [1, 2], [2, 0]].map(|ends| (element, ends))) {
        let side = field.side(element, ends);
        let Some(other) = unpaired.remove(&side.sites) else {
            unpaired.insert(side.sites, side);
            continue;
        };
        let half = field.jump_energy(&side, &other) / 2.0;
        errors[side.element] += half;
        errors[other.element] += half;
    }
    for contact in solved.contact_set.pushed() {
        let distribution = &solved.layout.distributions[contact.site as usize];
        let lag = values.displacements[contact.site as usize] - component.mean(distribution, &values.displacements);
        let each = CONTACTS * contact.force.dot(lag).abs() / distribution.shapes.len() as f64;
        distribution.shapes.iter().for_each(|shape| errors[component.element_of(shape.face)] += each);
    }
    errors
}

struct SurfaceField<'a> {
    component: &'a Component,
    displacements: &'a [DVec3],
    /// At the corners of each face.
    tractions: Vec<[DVec3; 3]>,
    poisson: f64,
    rounding: f64,
}

/// One element's view of an edge.
struct Side {
    element: usize,
    /// Ascending.
    sites: [u32; 2],
    length: f64,
    /// The element's height over the edge.
    height: f64,
    /// At a quarter and at three quarters of the way.
    gradients: [DMat3; 2],
}

impl SurfaceField<'_> {
    fn gradient(&self, element: usize, place: DVec3) -> DMat3 {
        let element = self.component.element(element);
        let (face, within) = element.face_at(place);
        let along = element.gradient(place, self.displacements);
        whole_gradient(along, element.normal(), blend(self.tractions[face], within), self.poisson)
    }

    fn side(&self, index: usize, mut ends: [usize; 2]) -> Side {
        let element = self.component.element(index);
        ends.sort_by_key(|&end| element.sites[end]);
        let [from, to] = ends.map(|end| DVec3::AXES[end]);
        let length = blend(element.corners, to - from).length();
        let gradients = [0.25, 0.75].map(|share| self.gradient(index, from.lerp(to, share)));
        Side {
            element: index,
            sites: ends.map(|end| element.sites[end]),
            length,
            height: 2.0 * element.area() / length,
            gradients,
        }
    }

    fn jump_energy(&self, one: &Side, other: &Side) -> f64 {
        let width = one.length.min(one.height).min(other.height);
        let jumps = [0, 1].map(|point| one.gradients[point] - other.gradients[point]);
        let mean_square = |jumps: [DMat3; 2]| {
            let beyond_rounding =
                |jump: DMat3| (trace(jump.transpose() * jump).sqrt() - self.rounding / width).max(0.0);
            jumps.into_iter().map(|jump| beyond_rounding(jump).powi(2)).sum::<f64>() / 2.0
        };
        let half_walls = [one, other].map(|side| self.component.far_sides()[side.element].depth / 2.0);
        let [first, second] = [one, other].map(|side| self.component.element(side.element));
        let of_strain =
            JUMPS[usize::from(first.is_quadratic())] * mean_square(jumps.map(|jump| (jump + jump.transpose()) / 2.0));
        let is_reentrant = first.normal().dot(blend(second.corners, CENTROID) - first.corners[0]) > 0.0;
        let sharpness = if is_reentrant { (1.0 - first.normal().dot(second.normal())).powi(2) } else { 0.0 };
        let of_corner = REENTRANT * sharpness * mean_square(jumps);
        (of_strain * half_walls.into_iter().fold(width, f64::min) + of_corner * width) * width * one.length
    }

    /// The trapezoid rule along the normal is exact for a displacement that is quadratic across the wall, as in bending.
    fn gap_energy(&self, index: usize) -> f64 {
        let FarSide { element: other, place, depth } = self.component.far_sides()[index];
        let element = self.component.element(index);
        let [a, b, c] = element.corners;
        let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
        if depth > longest / 2.0 || depth <= 0.0 {
            return 0.0;
        }
        let far = self.component.element(other).value(place, self.displacements);
        let slope = (self.gradient(index, CENTROID) + self.gradient(other, place)) * element.normal() / 2.0;
        let gap = element.value(CENTROID, self.displacements) - far - slope * depth;
        GAPS * (gap.length() - self.rounding).max(0.0).powi(2) / depth * element.area()
    }
}
