//! A collider along its path, and the tangent plane that stops each point of the surface.

use super::component::Component;
use crate::contact::Placed;
use crate::mesh::{Mesh, blend, nearest_on_triangle, winding_number};
use glam::DVec3;

/// How far a collider's core lies under its surface, as a share of its thickness.
const CORE_DEPTH: f64 = 0.3;
/// The most projections in the search for a triangle's deepest point.
const PROJECTIONS: usize = 12;
/// A collider that starts deeper than this share of the body's diagonal is buried in it, and not pressed into it.
const DEEPEST_START: f64 = 0.2;
/// Halvings of a ray in the search for its exit.
const BISECTIONS: usize = 20;

/// A collider where it is now.
pub struct MovedCollider {
    pub placed: Placed,
    /// How far it has moved since the last solution, in metres.
    pub travel: DVec3,
}

impl MovedCollider {
    /// A collider with no earlier place. If its centre is just inside the rest shape, it entered through the nearest
    /// face.
    pub fn without_history(placed: Placed, surface: &Mesh) -> Self {
        let center = placed.center;
        let triangles = surface.triangles();
        let inward = |&corners: &[DVec3; 3]| center - blend(corners, nearest_on_triangle(corners, center));
        let way_in = triangles.iter().map(inward).min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let way_in = way_in.filter(|way| {
            way.length() < DEEPEST_START * surface.bounds().diagonal() && winding_number(triangles, center) > 0.5
        });
        let thickness = -placed.distance(center).0;
        Self { travel: way_in.map_or(DVec3::ZERO, |way| way + thickness * way.normalize_or_zero()), placed }
    }
}

/// A collider at one increment of its path, in the units of a component.
pub struct ColliderOnPath<'a> {
    placed: &'a Placed,
    pub component: &'a Component,
    /// The travel that is still to go, in metres.
    to_go: DVec3,
    pub center: DVec3,
    /// From its centre to its surface. A half-space has none, and needs no core.
    pub thickness: Option<f64>,
}

impl<'a> ColliderOnPath<'a> {
    pub fn new(collider: &'a MovedCollider, component: &'a Component, share_to_go: f64) -> Self {
        let placed = &collider.placed;
        let to_go = collider.travel * share_to_go;
        let thickness = Some(-placed.distance(placed.center).0 / component.size).filter(|&depth| depth > 0.0);
        Self {
            placed,
            component,
            to_go,
            center: (placed.center - to_go - component.origin) / component.size,
            thickness,
        }
    }

    /// The gap and the normal at a point.
    pub fn gap(&self, point: DVec3) -> (f64, DVec3) {
        let (distance, normal) = self.placed.distance(self.component.world_from_own(point) + self.to_go);
        (distance / self.component.size, normal)
    }

    /// The gap of `point` over a tangent plane, and the plane's normal. It is the plane nearest to where the ray from
    /// `point` gets `margin` clear of the collider, or passes closest, or ends.
    ///
    /// The margin rounds the collider's edges, so that the plane turns gradually as the ray moves past one.
    pub fn tangent(&self, point: DVec3, ray: DVec3, margin: f64) -> (f64, DVec3) {
        let is_short = |share: f64| {
            let (gap, normal) = self.gap(point + share * ray);
            gap < margin || normal.dot(ray) < 0.0
        };
        let halve = |(low, high): (f64, f64), _| {
            let middle = (low + high) / 2.0;
            if is_short(middle) { (middle, high) } else { (low, middle) }
        };
        let share = if is_short(1.0) { 1.0 } else { (0..BISECTIONS).fold((0.0, 1.0), halve).0 };
        let (gap, normal) = self.gap(point + share * ray);
        (gap - share * normal.dot(ray), normal)
    }

    /// How far the core lies under the surface; infinite for a half-space, which has none.
    pub fn core_depth(&self) -> f64 {
        self.thickness.map_or(f64::INFINITY, |thickness| CORE_DEPTH * thickness)
    }

    /// The weights of the point of a triangle that is nearest to the collider, or deepest in it.
    ///
    /// The triangle is drawn back along its normal, to where distances vary smoothly, and a point is projected in turn
    /// on to it and a little way into the collider.
    pub fn deepest(&self, corners @ [a, b, c]: [DVec3; 3]) -> DVec3 {
        let thickness = self.thickness.unwrap_or_default();
        let corners = corners.map(|corner| corner - (b - a).cross(c - a).normalize_or_zero() * thickness);
        let mut weights = nearest_on_triangle(corners, self.center);
        for _ in 0..PROJECTIONS {
            let point = blend(corners, weights);
            let last = weights;
            let (gap, normal) = self.gap(point);
            weights = nearest_on_triangle(corners, point - normal * (gap + thickness / 2.0));
            if weights.abs_diff_eq(last, 1e-9) {
                break;
            }
        }
        weights
    }

    /// Whether it has a core, and reaches through this triangle.
    pub fn pierces(&self, corners @ [a, b, c]: [DVec3; 3]) -> bool {
        self.thickness.is_some()
            && self.gap(a).0 < a.distance(b).max(a.distance(c))
            && self.gap(blend(corners, self.deepest(corners))).0 < 0.0
    }
}
