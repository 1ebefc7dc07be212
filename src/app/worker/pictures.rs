//! The lanes' latest pictures, each with how it stands among the others.

use super::slot::Slot;
use crate::frame::figure;
use crate::render::Pane;
use crate::scene::{BodySpec, Setup};
use crate::study::Comparison;
use std::sync::Arc;

fn time_of(slot: &Slot) -> f64 {
    slot.pane.as_ref().map_or(0.0, |pane| pane.frame.time)
}

/// Whether the pane, as it is now, is also how it is at `time`.
fn holds_at(slot: &Slot, setup: &Setup, time: f64) -> bool {
    let is_constant = || time >= setup.scene.last_key_time() && !setup.scene.bodies.iter().any(BodySpec::is_dynamic);
    time == time_of(slot) || (slot.is_settled && (time > time_of(slot) || is_constant()))
}

/// `is_behind` says whether another pane shows a later state.
fn remark(slot: &Slot, is_behind: bool) -> Option<String> {
    match slot.activity.as_ref().and_then(|activity| Some((&activity.task, activity.share?))) {
        Some((task, share)) => Some(format!("{task}: {:.0}%", 100.0 * share)),
        None if slot.pane.is_none() => Some("Preparing the mesh.".into()),
        None if slot.has_failed() => Some("Stopped on its last good pose.".into()),
        None => is_behind.then(|| format!("Behind the others, at {} s.", figure(time_of(slot)))),
    }
}

/// A pane for each lane, once any has one.
pub fn pictures(slots: &[Slot], setups: &[Setup], comparison: &mut Comparison) -> Option<Vec<Pane>> {
    let any = slots.iter().find_map(|slot| slot.pane.as_ref())?;
    let picture = |(slot, setup): (&Slot, &Setup)| {
        let is_ahead = |(other, its): (&Slot, &Setup)| {
            (time_of(other) - time_of(slot)) * setup.scene.world.fps > 1.5 && !holds_at(other, its, time_of(slot))
        };
        let is_behind = !slot.is_settled && slots.iter().zip(setups).any(is_ahead);
        let mut pane = slot.pane.as_deref().cloned().unwrap_or_else(|| any.emptied(setup.label.clone()));
        pane.remarks.extend(remark(slot, is_behind).filter(|_| slots.len() > 1));
        // A pane that is busy has not heard yet what colours the others have.
        if pane.channel != setup.scene.view.channel() {
            pane.channel = None;
            pane.paints.iter_mut().for_each(|paint| paint.range = None);
        }
        pane
    };
    let (mut panes, first): (Vec<Pane>, _) = (slots.iter().zip(setups).map(picture).collect(), &slots[0]);
    comparison.paint(&mut panes, |number| {
        let slot = &slots[number];
        Arc::ptr_eq(&slot.revision, &first.revision)
            && (holds_at(first, &setups[0], time_of(slot)) || holds_at(slot, &setups[number], time_of(first)))
    });
    Some(panes)
}
