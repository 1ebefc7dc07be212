//! Which collider or rigid body the pointer's ray meets first. Deformable bodies are picked on the GPU.

use super::pick::PickContext;
use crate::contact::{Placed, Solid};
use crate::frame::RigidBodyFrame;
use crate::render::{Hit, Ray};
use glam::{DVec2, DVec3};

pub enum RayHit<'a> {
    Collider(usize),
    /// With the place where it is met.
    Rigid(&'a RigidBodyFrame, DVec3),
}

/// The nearest collider or rigid body, if it is in front of `hit`. Planes count as background, and twins are ignored.
pub fn solid_under<'a>(context: &PickContext<'a>, pointer: DVec2, hit: Option<Hit>) -> Option<RayHit<'a>> {
    let camera = &context.look.camera;
    let frame = &context.pane.frame;
    let ray = camera.ray(pointer, &context.tile);
    let pixel = camera.pixel_size(camera.target, &context.tile);
    let colliders = frame.colliders.iter().enumerate().filter(|(_, collider)| collider.placed.solid != Solid::Plane);
    let colliders = colliders
        .filter_map(|(index, collider)| Some((to_collider(ray, &collider.placed, pixel)?, RayHit::Collider(index))));
    let bodies = frame.rigid.bodies.iter().filter(|body| body.twin_of.is_none());
    let bodies = bodies.filter_map(|body| {
        to_body(ray, body).map(|along| (along, RayHit::Rigid(body, ray.origin + ray.direction * along)))
    });
    let in_front =
        colliders.chain(bodies).filter(|(along, _)| hit.is_none_or(|hit| *along < hit.position.distance(ray.origin)));
    in_front.min_by(|a, b| a.0.total_cmp(&b.0)).map(|found| found.1)
}

/// Sphere tracing: a step of the distance to the surface never passes through it.
fn to_collider(ray: Ray, placed: &Placed, near: f64) -> Option<f64> {
    let gap = |along: f64| placed.distance(ray.origin + ray.direction * along).0;
    std::iter::successors(Some(0.0), |&along| Some(along + gap(along))).take(80).find(|&along| gap(along) < near)
}

fn to_body(ray: Ray, body: &RigidBodyFrame) -> Option<f64> {
    if (body.center - ray.origin).cross(ray.direction).length() > body.skin.bounds.diagonal() {
        return None;
    }
    let own_from_world = body.world_from_own().inverse();
    let (origin, way) = (own_from_world.transform_point3(ray.origin), own_from_world.transform_vector3(ray.direction));
    let to_triangle = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|point| body.skin.points[point as usize] - origin);
        // The ray passes inside a triangle that faces it if it is on the same side of all three edges.
        let sides = [a.cross(b), b.cross(c), c.cross(a)].map(|side| side.dot(way));
        let along = a.dot(b.cross(c)) / sides.iter().sum::<f64>();
        (sides.iter().all(|&side| side <= 0.0) && along > 0.0).then_some(along)
    };
    body.skin.triangles.iter().filter_map(to_triangle).min_by(f64::total_cmp)
}
