//! Arrows for forces and tractions, and the trails of rigid bodies.

use super::props::{Collection, Kind, Place, TWIN_COLOR};
use super::{HANDLE_COLOR, Look, PIN_COLOR, Pane, hold_color};
use crate::contact::Solid;
use crate::frame::{ColliderFrame, ColumnKind};
use glam::{DQuat, DVec3};

const CONTACT_COLOR: [u8; 4] = [214, 48, 72, 255];
const FRICTION_COLOR: [u8; 4] = [0, 114, 178, 255];
const TRAIL_COLOR: [u8; 4] = [96, 110, 136, 255];

/// Beyond this many, only some of a pane's tractions or contact points are drawn.
const MAX_ARROWS: usize = 400;

/// As shares of the scene's radius: the longest arrow, and the radii of a bold and a fine one.
pub(super) const LONGEST: f64 = 0.4;
const BOLD: f64 = 0.009;
const FINE: f64 = 0.004;

pub fn add(all: &mut Collection, pane: &Pane, look: &Look) {
    if look.style.forces && look.scales.force > 0.0 {
        reactions(all, pane, look.scales.force);
        tractions(all, pane);
        contacts(all, pane, look.scales.force);
    }
    for hold in pane.frame.rigid.holds.iter().filter(|hold| hold.active) {
        dot(all, hold.point, 2.0 * BOLD, hold_color(hold.id));
        line(all, [hold.point, hold.target], FINE, hold_color(hold.id));
    }
    for &[from, step] in some(&pane.steps) {
        arrow(all, from, step / (LONGEST * all.camera.radius), from, FINE, CONTACT_COLOR);
    }
    if let Some(place) = look.style.probe {
        super::probe::add(all, &pane.frame, place);
    }
    if look.style.trails {
        trails(all, pane);
    }
}

fn some<T>(items: &[T]) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(MAX_ARROWS).max(1))
}

pub(super) fn dot(all: &mut Collection, origin: DVec3, radius: f64, color: [u8; 4]) {
    let place = Place { origin, turn: DQuat::IDENTITY, size: DVec3::splat(radius * all.camera.radius) };
    all.solid(Kind::Annotation, all.forms.sphere.clone(), place, color);
}

pub(super) fn line(all: &mut Collection, [from, to]: [DVec3; 2], radius: f64, color: [u8; 4]) {
    if let Some(way) = (to - from).try_normalize() {
        let size = DVec3::splat(radius * all.camera.radius).with_y(from.distance(to) / 2.0);
        let place = Place { origin: from.midpoint(to), turn: DQuat::from_rotation_arc(DVec3::Y, way), size };
        all.solid(Kind::Annotation, all.forms.cube.clone(), place, color);
    }
}

/// An arrow at `at`, as long as `share` of the longest. It ends there if it points towards `inside`.
pub(super) fn arrow(all: &mut Collection, at: DVec3, share: DVec3, inside: DVec3, radius: f64, color: [u8; 4]) {
    let (way, length) = (share * LONGEST * all.camera.radius).normalize_and_length();
    if length < 0.01 * all.camera.radius {
        return;
    }
    let radius = (radius * all.camera.radius).min(length / 12.0);
    let lift = if all.camera.flat { DVec3::Z * 3.0 * radius } else { DVec3::ZERO };
    let origin = lift + if way.dot(inside - at) > 0.0 { at - way * length } else { at };
    let (turn, shaft) = (DQuat::from_rotation_arc(DVec3::Y, way), length - 7.0 * radius);
    all.solid(
        Kind::Annotation,
        all.forms.cylinder.clone(),
        Place { origin, turn, size: DVec3::new(radius, shaft, radius) },
        color,
    );
    let head = Place { origin: origin + way * shaft, turn, size: DVec3::new(2.6, 7.0, 2.6) * radius };
    all.solid(Kind::Annotation, all.forms.cone.clone(), head, color);
}

/// Of pins, handles and contact on the deformable bodies, and of bodies on colliders.
fn reactions(all: &mut Collection, pane: &Pane, strongest: f64) {
    for (body, paint) in pane.frame.bodies.iter().zip(&pane.paints).filter(|(body, _)| body.status.solved) {
        for hold in &body.holds {
            arrow(all, hold.center, hold.force / strongest, paint.bounds.center(), BOLD, hold_color(hold.id));
        }
        if let (Some(center), Some(force)) =
            (body.measurements.vector("center"), body.measurements.vector("contact_force"))
        {
            arrow(all, center, force / strongest, center, BOLD, CONTACT_COLOR);
        }
    }
    for ColliderFrame { placed, force, .. } in &pane.frame.colliders {
        let at = match placed.solid {
            Solid::Sphere { radius } => placed.center + force.normalize_or_zero() * radius,
            // Squeezing leaves no force on the body in all.
            _ if pane.frame.bodies.iter().any(|body| !body.is_dynamic()) && placed.solid != Solid::Plane => {
                placed.center
            }
            _ => continue,
        };
        arrow(all, at, *force / strongest, placed.center, BOLD, CONTACT_COLOR);
    }
}

/// Those of pins and those of contacts each have a scale of their own.
fn tractions(all: &mut Collection, pane: &Pane) {
    for (kind, color, longest) in [(ColumnKind::Pinned, PIN_COLOR, 0.4), (ColumnKind::Swapped, HANDLE_COLOR, 0.7)] {
        let arrows: Vec<_> = pane.tractions.iter().filter(|arrow| arrow.kind == kind).collect();
        let greatest = arrows.iter().map(|arrow| arrow.traction.length()).fold(f64::MIN_POSITIVE, f64::max);
        for traction in some(&arrows) {
            let distance = |center: &DVec3| center.distance(traction.position);
            let inside = pane
                .paints
                .iter()
                .map(|paint| paint.bounds.center())
                .min_by(|a, b| distance(a).total_cmp(&distance(b)));
            arrow(
                all,
                traction.position,
                traction.traction / greatest * longest,
                inside.unwrap_or_default(),
                FINE,
                color,
            );
        }
    }
}

/// The normal force and the friction at each contact point of the rigid bodies.
fn contacts(all: &mut Collection, pane: &Pane, strongest: f64) {
    let rigid = &pane.frame.rigid;
    for contact in some(&rigid.contacts) {
        dot(all, contact.point, 2.0 * FINE, CONTACT_COLOR);
        // An impact is a hundred times a weight. Both arrows shrink alike, so their ratio stays true.
        let scale = 1.0 / (strongest * contact.normal_force.length()).sqrt().max(f64::MIN_POSITIVE);
        arrow(all, contact.point, contact.normal_force * scale, contact.point, FINE, CONTACT_COLOR);
        arrow(all, contact.point, contact.friction_force * scale, contact.point, FINE, FRICTION_COLOR);
    }
}

fn trails(all: &mut Collection, pane: &Pane) {
    for (index, body) in pane.frame.rigid.bodies.iter().enumerate() {
        let color = if body.twin_of.is_some() { TWIN_COLOR } else { TRAIL_COLOR };
        for pair in pane.frame.trace.windows(2) {
            let ends = pair[0].centers.get(index).zip(pair[1].centers.get(index));
            ends.into_iter().for_each(|(&from, &to)| line(all, [from, to], 0.0022, color));
        }
    }
}
