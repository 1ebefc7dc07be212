//! The contact constraints, linearised as tangent planes of the colliders.
//!
//! As in Signorini's problem of linear elasticity, the planes follow from the surface *without contact*: each point
//! meets the collider where its ray along the indentation's axis leaves it. A collider that goes deeper then only
//! shifts its planes, the energy is convex in its travel, and the force cannot fall. With planes taken at the deformed
//! sites, the sites would slide round a probe and let it through, since linear elasticity lets a surface stretch
//! without bound.

use super::collider::ColliderOnPath;
use super::complementarity::Plane;
use super::component::Component;
use crate::mesh::blend;
use glam::DVec3;

/// A point's ray is this many times as long as its indentation. A point that has hardly moved, such as one beside or
/// behind the collider, then meets the nearest part of it.
const RAY: f64 = 3.0;
/// A ray ends this many spacings of the sites clear of the collider, so that the planes turn gradually from site to
/// site.
const MARGIN: f64 = 2.0;

/// A site that a collider pushes, or may push.
#[derive(Clone, Copy, Debug)]
pub struct ContactPoint {
    pub site: u32,
    pub collider: usize,
    /// On the body.
    pub force: DVec3,
    pub displacement: DVec3,
    /// The displacement that it would have if nothing touched the body.
    pub contact_free: DVec3,
}

impl ContactPoint {
    pub fn is_pushed(&self) -> bool {
        self.force != DVec3::ZERO
    }

    pub fn indentation(&self) -> DVec3 {
        self.displacement - self.contact_free
    }

    fn contact_free_position(&self, component: &Component) -> DVec3 {
        component.sites[self.site as usize] + self.contact_free
    }

    fn margin(&self, component: &Component) -> f64 {
        let site = self.site as usize;
        MARGIN * (2.0 * component.area_around(site) / component.supports[site].len() as f64).sqrt()
    }
}

/// The triangles whose corners all touch one collider, as indices of `contacts`.
pub fn triangles_between(contacts: &[ContactPoint], colliders: &[ColliderOnPath]) -> Vec<[usize; 3]> {
    let mut triangles = Vec::new();
    for (index, collider) in colliders.iter().enumerate() {
        let mut slots = vec![None; collider.component.sites.len()];
        let own = contacts.iter().enumerate().filter(|(_, contact)| contact.collider == index);
        own.for_each(|(slot, contact)| slots[contact.site as usize] = Some(slot));
        let among = |&[a, b, c]: &[u32; 3]| Some([slots[a as usize]?, slots[b as usize]?, slots[c as usize]?]);
        triangles.extend(collider.component.collocation_mesh.iter().filter_map(among));
    }
    triangles
}

/// One tangent plane for each contact point, and then one of the core for each triangle. `axes` has one for each
/// collider.
pub fn tangent_planes(
    contacts: &[ContactPoint],
    triangles: &[[usize; 3]],
    colliders: &[ColliderOnPath],
    axes: &[DVec3],
) -> Vec<Plane> {
    let along_axis =
        |contact: &ContactPoint| axes[contact.collider] * axes[contact.collider].dot(contact.indentation()).max(0.0);
    let of_site = |(slot, contact): (usize, &ContactPoint)| {
        let collider = &colliders[contact.collider];
        let place = contact.contact_free_position(collider.component);
        let (gap, normal) = collider.tangent(place, RAY * along_axis(contact), contact.margin(collider.component));
        // Only a concave collider reaches over its tangent plane.
        let gap = gap.min(collider.gap(place + contact.indentation()).0 - normal.dot(contact.indentation()));
        Plane { slots: [slot; 3], weights: DVec3::X, normal, gap }
    };
    let of_triangle = |&slots: &[usize; 3]| {
        let corners = slots.map(|slot| &contacts[slot]);
        let collider = &colliders[corners[0].collider];
        let places = corners.map(|contact| contact.contact_free_position(collider.component));
        let indentation = corners.map(along_axis).into_iter().sum::<DVec3>() / 3.0;
        let weights = collider.deepest(places.map(|place| place + indentation));
        let (gap, normal) =
            collider.tangent(blend(places, weights), RAY * indentation, corners[0].margin(collider.component));
        Plane { slots, weights, normal, gap: gap + collider.core_depth() }
    };
    contacts.iter().enumerate().map(of_site).chain(triangles.iter().map(of_triangle)).collect()
}

/// The inward normal of the contact-free surface under collider `index`. Each triangle is weighted by the force on its
/// corners and by its area projected along `way`, the direction of the whole force, so that a wall beside it has none.
pub fn inward_normal(
    contacts: &[ContactPoint],
    triangles: &[[usize; 3]],
    component: &Component,
    index: usize,
    way: DVec3,
) -> DVec3 {
    let weighted = |slots: &[usize; 3]| {
        let [a, b, c] = slots.map(|slot| contacts[slot].contact_free_position(component));
        let area = (b - a).cross(c - a);
        let force = slots.iter().map(|&slot| contacts[slot].force.length()).sum::<f64>();
        area.normalize_or_zero() * (area.dot(way) * force)
    };
    triangles.iter().filter(|slots| contacts[slots[0]].collider == index).map(weighted).sum::<DVec3>().normalize_or(way)
}
