//! The lanes' latest pictures, each with how it stands among the others.

use super::slot::Slot;
use crate::frame::figure;
use crate::render::Pane;
use crate::scene::Setup;
use crate::study::Comparison;
use std::sync::Arc;

fn time_of(slot: &Slot) -> f64 {
    slot.pane.as_ref().map_or(0.0, |pane| pane.frame.time)
}

/// `lead` is the time of the foremost pane.
fn remark(slot: &Slot, setup: &Setup, lead: f64) -> Option<String> {
    let is_behind = (lead - time_of(slot)) * setup.scene.world.fps > 1.5 && !slot.is_settled;
    match slot.activity.as_ref().and_then(|activity| Some((&activity.task, activity.share?))) {
        Some((task, share)) => Some(format!("{task}: {:.0}%", 100.0 * share)),
        None if slot.pane.is_none() => Some("Preparing the mesh.".into()),
        None if slot.has_failed() => Some("Stopped on its last good pose.".into()),
        None => is_behind.then(|| format!("Behind the others, at {} s.", figure(time_of(slot)))),
    }
}

/// A pane for each lane, once any has one.
pub fn pictures(slots: &[Slot], setups: &[Setup], comparison: &mut Comparison) -> Option<Vec<Pane>> {
    let (any, lead) =
        (slots.iter().find_map(|slot| slot.pane.as_ref())?, slots.iter().map(time_of).fold(0.0, f64::max));
    let picture = |(slot, setup): (&Slot, &Setup)| {
        let mut pane = slot.pane.as_deref().cloned().unwrap_or_else(|| any.emptied(setup.label.clone()));
        pane.remarks.extend(remark(slot, setup, lead).filter(|_| slots.len() > 1));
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
        let earlier = if time_of(slot) < time_of(first) { slot } else { first };
        Arc::ptr_eq(&slot.revision, &first.revision) && (time_of(slot) == time_of(first) || earlier.is_settled)
    });
    Some(panes)
}
