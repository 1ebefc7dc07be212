//! Arrows for forces and tractions, and the trails of rigid bodies.

use super::colors::{HANDLE_COLOR, PIN_COLOR, TWIN_COLOR, hold_color};
use super::glyphs::{LONGEST, arrow, dot, line};
use super::instances::InstanceList;
use super::{Look, Pane};
use crate::contact::Solid;
use crate::frame::{ColliderFrame, ColumnKind};
use glam::DVec3;

const CONTACT_COLOR: [u8; 4] = [214, 48, 72, 255];
const FRICTION_COLOR: [u8; 4] = [0, 114, 178, 255];
const TRAIL_COLOR: [u8; 4] = [96, 110, 136, 255];

/// Beyond this many, only some of a pane's tractions or contact points are drawn.
const MAX_ARROWS: usize = 400;

/// The radii of a bold and a fine arrow, as shares of the scene's radius.
const BOLD: f64 = 0.009;
const FINE: f64 = 0.004;

pub fn add(all: &mut InstanceList, pane: &Pane, look: &Look) {
    if look.style.forces && look.scales.force > 0.0 {
        reactions(all, pane, look.scales.force);
        tractions(all, pane);
        contacts(all, pane, look.scales.force);
    }
    for hold in pane.frame.rigid.holds.iter().filter(|hold| hold.active) {
        dot(all, hold.point, 2.0 * BOLD, hold_color(hold.id));
        line(all, [hold.point, hold.target], FINE, hold_color(hold.id));
    }
    for &[from, step] in subsample(&pane.steps) {
        arrow(all, from, step / (LONGEST * all.camera.radius), from, FINE, CONTACT_COLOR);
    }
    if let Some(place) = look.style.probe {
        super::probe::add(all, &pane.frame, place);
    }
    if look.style.trails {
        trails(all, pane);
    }
}

/// At most `MAX_ARROWS` of the items, evenly spaced.
fn subsample<T>(items: &[T]) -> impl Iterator<Item = &T> {
    items.iter().step_by(items.len().div_ceil(MAX_ARROWS).max(1))
}

/// The forces of pins, handles and contact on the deformable bodies, and of bodies on colliders.
fn reactions(all: &mut InstanceList, pane: &Pane, strongest: f64) {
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
            // The forces of colliders that squeeze a static body cancel, so each is shown on its collider.
            _ if pane.frame.bodies.iter().any(|body| !body.is_dynamic()) && placed.solid != Solid::Plane => {
                placed.center
            }
            _ => continue,
        };
        arrow(all, at, *force / strongest, placed.center, BOLD, CONTACT_COLOR);
    }
}

/// The tractions of pins have one scale, and those of handles and contacts another.
fn tractions(all: &mut InstanceList, pane: &Pane) {
    for (kind, color, longest) in [(ColumnKind::Pinned, PIN_COLOR, 0.4), (ColumnKind::Swapped, HANDLE_COLOR, 0.7)] {
        let arrows: Vec<_> = pane.tractions.iter().filter(|arrow| arrow.kind == kind).collect();
        let greatest = arrows.iter().map(|arrow| arrow.traction.length()).fold(f64::MIN_POSITIVE, f64::max);
        for traction in subsample(&arrows) {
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
fn contacts(all: &mut InstanceList, pane: &Pane, strongest: f64) {
    let rigid = &pane.frame.rigid;
    for contact in subsample(&rigid.contacts) {
        dot(all, contact.point, 2.0 * FINE, CONTACT_COLOR);
        // An impact is a hundred times a weight. Both arrows shrink alike, so their ratio stays true.
        let scale = 1.0 / (strongest * contact.normal_force.length()).sqrt().max(f64::MIN_POSITIVE);
        arrow(all, contact.point, contact.normal_force * scale, contact.point, FINE, CONTACT_COLOR);
        arrow(all, contact.point, contact.friction_force * scale, contact.point, FINE, FRICTION_COLOR);
    }
}

fn trails(all: &mut InstanceList, pane: &Pane) {
    for (index, body) in pane.frame.rigid.bodies.iter().enumerate() {
        let color = if body.twin_of.is_some() { TWIN_COLOR } else { TRAIL_COLOR };
        for pair in pane.frame.trace.windows(2) {
            if let (Some(&from), Some(&to)) = (pair[0].centers.get(index), pair[1].centers.get(index)) {
                line(all, [from, to], 0.0022, color);
            }
        }
    }
}
