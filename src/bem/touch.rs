//! The sites at a collider, and the planes that keep them out of it.
//!
//! As in Signorini's problem of linear elasticity, the planes follow from the *undented* surface: each point meets
//! the collider where its ray along the dent's axis leaves it. A collider that goes deeper then only shifts its planes,
//! the energy is convex in its travel, and the force cannot fall. With planes laid where the dented sites are, the
//! sites would slide round a probe and let it through, since linear elasticity lets a surface stretch without bound.

use super::complementarity::Plane;
use super::obstacle::Passing;
use super::piece::Piece;
use crate::mesh::blend;
use glam::DVec3;

/// A point's ray is this many times as long as its dent, so that a point that is hardly dented, such as one beside or
/// behind the collider, meets the nearest part of it.
const RAY: f64 = 3.0;
/// A ray ends this many spacings of the sites clear of the collider, so that the planes turn gradually from site to site.
const MARGIN: f64 = 2.0;

/// A site that a collider pushes, or may push.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub site: u32,
    pub collider: usize,
    /// On the body.
    pub force: DVec3,
    pub displacement: DVec3,
    /// The displacement that it would have if nothing touched the body.
    pub untouched: DVec3,
}

impl Touch {
    pub fn is_pushed(&self) -> bool {
        self.force != DVec3::ZERO
    }

    pub fn dent(&self) -> DVec3 {
        self.displacement - self.untouched
    }

    fn undented(&self, piece: &Piece) -> DVec3 {
        piece.sites[self.site as usize] + self.untouched
    }

    fn margin(&self, piece: &Piece) -> f64 {
        let shapes = &piece.supports[self.site as usize];
        let area: f64 = shapes.iter().map(|shape| piece.faces[shape.face as usize].area).sum();
        MARGIN * (2.0 * area / shapes.len() as f64).sqrt()
    }
}

/// The triangles whose corners all touch one collider, as indices of `touches`.
pub fn triangles_between(touches: &[Touch], colliders: &[Passing]) -> Vec<[usize; 3]> {
    let mut triangles = Vec::new();
    for (index, collider) in colliders.iter().enumerate() {
        let mut slots = vec![None; collider.piece.sites.len()];
        let own = touches.iter().enumerate().filter(|(_, touch)| touch.collider == index);
        own.for_each(|(slot, touch)| slots[touch.site as usize] = Some(slot));
        let among = |&[a, b, c]: &[u32; 3]| Some([slots[a as usize]?, slots[b as usize]?, slots[c as usize]?]);
        triangles.extend(collider.piece.net.iter().filter_map(among));
    }
    triangles
}

/// One tangent plane for each touch, and then one of the core for each triangle. `axes` has one for each collider.
pub fn lay_planes(touches: &[Touch], triangles: &[[usize; 3]], colliders: &[Passing], axes: &[DVec3]) -> Vec<Plane> {
    let along_axis = |touch: &Touch| axes[touch.collider] * axes[touch.collider].dot(touch.dent()).max(0.0);
    let of_site = |(slot, touch): (usize, &Touch)| {
        let collider = &colliders[touch.collider];
        let place = touch.undented(collider.piece);
        let (gap, normal) = collider.tangent(place, RAY * along_axis(touch), touch.margin(collider.piece));
        // Only a concave collider reaches over its tangent plane.
        let gap = gap.min(collider.gap(place + touch.dent()).0 - normal.dot(touch.dent()));
        Plane { slots: [slot; 3], weights: DVec3::X, normal, gap }
    };
    let of_triangle = |&slots: &[usize; 3]| {
        let corners = slots.map(|slot| &touches[slot]);
        let collider = &colliders[corners[0].collider];
        let places = corners.map(|touch| touch.undented(collider.piece));
        let dent = corners.map(along_axis).into_iter().sum::<DVec3>() / 3.0;
        let weights = collider.deepest(places.map(|place| place + dent));
        let (gap, normal) = collider.tangent(blend(places, weights), RAY * dent, corners[0].margin(collider.piece));
        Plane { slots, weights, normal, gap: gap + collider.rind() }
    };
    touches.iter().enumerate().map(of_site).chain(triangles.iter().map(of_triangle)).collect()
}

/// The undented surface's inward normal where collider number `index` presses on it. Each triangle counts by the force
/// on its corners and by its area as seen along `way`, the direction of the whole force, so a wall beside the dent does not count.
pub fn inward_normal(touches: &[Touch], triangles: &[[usize; 3]], piece: &Piece, index: usize, way: DVec3) -> DVec3 {
    let weighted = |slots: &[usize; 3]| {
        let [a, b, c] = slots.map(|slot| touches[slot].undented(piece));
        let (area, force) = ((b - a).cross(c - a), slots.iter().map(|&slot| touches[slot].force.length()).sum::<f64>());
        area.normalize_or_zero() * (area.dot(way) * force)
    };
    triangles.iter().filter(|slots| touches[slots[0]].collider == index).map(weighted).sum::<DVec3>().normalize_or(way)
}
