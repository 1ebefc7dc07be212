//! Drops the ghost contacts that Rapier finds at the inner edges of a mesh.
//!
//! Rapier tests each triangle alone, so a body that slides over a flat mesh strikes the edge of the next one. A contact
//! is real only if its normal lies in the normal cone of the whole surface at that edge or vertex. Parry's own
//! `FIX_INTERNAL_EDGES` gives all edges of a triangle much the same cone, which lets ghosts through next to a true
//! edge.

use glam::DVec3;
use parry3d_f64::shape::TriMesh;
use rapier3d_f64::prelude::{ColliderHandle, ColliderSet, ContactModificationContext, PhysicsHooks};

/// The sine of the angle by which a normal may leave its cone. Parry keeps a normal until a body has turned by 1
/// degree.
const SLACK: f64 = 0.02;

/// For each collider that is a mesh, the triangles around each vertex.
pub struct GhostFilter(Vec<(ColliderHandle, Vec<Vec<u32>>)>);

impl GhostFilter {
    pub fn new(colliders: &ColliderSet) -> Self {
        let fans = |mesh: &TriMesh| {
            let mut fans = vec![Vec::new(); mesh.vertices().len()];
            for (triangle, corners) in (0..).zip(mesh.indices()) {
                corners.iter().for_each(|&corner| fans[corner as usize].push(triangle));
            }
            fans
        };
        Self(colliders.iter().filter_map(|(handle, own)| Some((handle, fans(own.shape().as_trimesh()?)))).collect())
    }
}

impl PhysicsHooks for GhostFilter {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let bodies = context.bodies;
        let colliders = context.colliders;
        let handles = [context.collider1, context.collider2];
        let Some(contacts) = context.rigid_mut() else { return };
        let manifold = contacts.manifold;
        let sides = [(manifold.subshape1, manifold.local_n1), (manifold.subshape2, manifold.local_n2)];
        for (handle, (triangle, normal)) in handles.into_iter().zip(sides) {
            let collider = &colliders[handle];
            let known = self.0.iter().find(|mesh| mesh.0 == handle);
            let Some((mesh, (_, fans))) = collider.shape().as_trimesh().zip(known) else { continue };
            let face = mesh.triangle(triangle).scaled_normal().normalize_or_zero();
            if face.cross(normal).length() > 2.0 * SLACK {
                if !is_in_cone(mesh, fans, triangle, normal) {
                    contacts.solver_contacts.clear();
                }
            } else if collider.parent().is_some_and(|body| bodies[body].is_kinematic()) {
                // A ghost so near the face's normal may pass for real, and would still slow a body at every edge.
                let face = collider.position().rotation * face;
                *contacts.normal = (face * face.dot(*contacts.normal)).normalize_or(*contacts.normal);
            }
        }
    }
}

/// Whether the surface rises no further along `normal` from the edge or vertex of a triangle that is highest.
fn is_in_cone(mesh: &TriMesh, fans: &[Vec<u32>], triangle: u32, normal: DVec3) -> bool {
    let at = |vertex: u32| mesh.vertices()[vertex as usize];
    let mut corners = mesh.indices()[triangle as usize];
    corners.sort_by(|&a, &b| at(b).dot(normal).total_cmp(&at(a).dot(normal)));
    let [top, second, third] = corners;
    let slope = |way: DVec3| way.normalize_or_zero().dot(normal);
    let spoke = |vertex: u32| at(vertex) - at(top);
    let fan = || fans[top as usize].iter().map(|&triangle| mesh.indices()[triangle as usize]);
    let is_on_edge = |end: u32| {
        let mut face_tangents =
            fan().filter(|corners| corners.contains(&end)).flatten().filter(|&far| far != top && far != end);
        slope(spoke(end)) >= -SLACK && face_tangents.all(|far| slope(spoke(far).reject_from(spoke(end))) <= SLACK)
    };
    is_on_edge(second) || is_on_edge(third) || fan().flatten().all(|far| slope(spoke(far)) <= SLACK)
}
