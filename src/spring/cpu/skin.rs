//! The colliders' forces on the skin points in one layer of cells. Mirrored by `shaders/spring_skin.wgsl`.

use super::blocks::{self, Block};
use super::layout::PlacedPoint;
use super::record::Record;
use super::springs::Layer;
use crate::contact::Contact;
use crate::spring::model::Model;
use crate::spring::skin_points::Anchor;
use crate::spring::step::{CullTest, Step, pack_side, unpack_side};
use glam::{DVec3, Vec3, Vec4};

/// The layer of cells that start in one plane, during one step.
pub struct SkinLayer<'a> {
    pub model: &'a Model,
    pub points: &'a [PlacedPoint],
    pub step: &'a Step,
    pub plane: usize,
    pub layer: Layer<'a>,
}

impl SkinLayer<'_> {
    /// Adds to the `forces` on its two planes. `anchors` are those of all the skin points.
    #[inline(never)]
    pub fn add_forces(&self, anchors: &mut [Anchor], forces: [&mut [Block<3>]; 2], mut record: Option<&mut Record>) {
        let step = self.step;
        let Some(far) = self.layer.far else { return };
        let states = [self.layer.near, far];
        let row = self.model.grid().counts[2];
        let offsets = [0, 1, row, row + 1];
        let own = self.model.skin_layers[self.plane]..self.model.skin_layers[self.plane + 1];
        for (index, anchor) in own.clone().zip(&mut anchors[own]) {
            let point = &self.points[index];
            let [moved, velocity] = blocks::vectors(states[point.nearest[0]], point.nearest[1]);
            let reach = point.reach + velocity.abs().element_sum() * step.sweep as f32;
            let is_free = bytemuck::cast::<_, u128>(*anchor) == 0;
            if is_free && is_clear(&step.cull_test, point.nearest_rest + moved, reach) {
                continue;
            }
            let (mut moved, mut velocity) = (Vec3::ZERO, Vec3::ZERO);
            for (corner, weight) in point.weights.into_iter().enumerate() {
                let own = blocks::vectors(states[corner >> 2], point.at + offsets[corner & 3]);
                (moved, velocity) = (moved + own[0] * weight, velocity + own[1] * weight);
            }
            if is_free
                && is_clear(&step.cull_test, point.rest + moved, velocity.abs().element_sum() * step.sweep as f32)
            {
                continue;
            }
            let position = point.rest.as_dvec3() + moved.as_dvec3();
            let force = self.collide(index, position, velocity.as_dvec3(), anchor, record.as_deref_mut());
            if force != DVec3::ZERO {
                let force = (force / step.stiffness).as_vec3();
                for (corner, weight) in point.weights.into_iter().enumerate() {
                    for axis in 0..3 {
                        blocks::add_to_entry(
                            forces[corner >> 2],
                            axis,
                            point.at + offsets[corner & 3],
                            weight * force[axis],
                        );
                    }
                }
            }
        }
    }

    /// The force on one point. Its anchor is on the first collider that it touches.
    fn collide(
        &self,
        index: usize,
        position: DVec3,
        velocity: DVec3,
        anchor: &mut Anchor,
        mut record: Option<&mut Record>,
    ) -> DVec3 {
        let step = self.step;
        let [x, y, z, sides] = std::mem::take(anchor);
        let mut held = Some(Vec3::new(x, y, z).as_dvec3().to_array());
        let share = (step.full_mobility / f64::from(self.model.skin_mobilities[index])).min(1.0);
        let law = Contact { ks: share * step.contact.ks, kd: share * step.contact.kd, ..step.contact };
        let mut total = DVec3::ZERO;
        for (collider, step_collider) in step.step_colliders.iter().enumerate() {
            let side = unpack_side(sides, collider).filter(|_| !step.forget_sides);
            let Some(touch) = step.touch(collider, position, velocity, side) else { continue };
            if touch.remember && (side.is_some() || anchor[3] == 0.0) {
                anchor[3] = pack_side(collider, touch.normal);
            }
            let normal = step_collider.solid_from_grid.matrix3.transpose() * touch.normal;
            let relative = velocity - step_collider.velocity.transform_point3(position);
            let mut pull = held.unwrap_or_default();
            let force =
                DVec3::from(law.anchored_force(touch.depth, normal.into(), relative.into(), step.sweep, &mut pull));
            if held.take().is_some() {
                anchor[..3].copy_from_slice(&pull.map(|part| part as f32));
            }
            total += force;
            if let Some(record) = &mut record {
                record.collider_forces.push((collider, force));
            }
        }
        total
    }
}

/// Whether all within `reach` of a place is clear of the colliders.
#[inline(always)]
fn is_clear(CullTest { planes, ball }: &CullTest, place: Vec3, reach: f32) -> bool {
    let [first, second] = [Vec4::from(planes[0]).dot(place.extend(1.0)), Vec4::from(planes[1]).dot(place.extend(1.0))];
    first >= reach
        && second >= reach
        && place.distance_squared(Vec4::from(*ball).truncate()) > (ball[3] + reach).powi(2)
}
