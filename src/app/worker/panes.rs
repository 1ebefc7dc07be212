//! The workers' latest panes, with remarks on those that are behind, and their differences from the first.

use super::handle::WorkerHandle;
use crate::frame::format_number;
use crate::render::Pane;
use crate::scene::{BodySpec, Setup};
use crate::study::Comparison;
use std::sync::Arc;

fn time_of(worker: &WorkerHandle) -> f64 {
    worker.pane.as_ref().map_or(0.0, |pane| pane.frame.time)
}

/// Whether the pane, as it is now, is also how it is at `time`.
fn is_valid_at(worker: &WorkerHandle, setup: &Setup, time: f64) -> bool {
    let is_constant = || time >= setup.scene.last_key_time() && !setup.scene.bodies.iter().any(BodySpec::is_dynamic);
    time == time_of(worker) || (worker.is_settled && (time > time_of(worker) || is_constant()))
}

/// `is_behind` says whether another pane shows a later state.
fn remark(worker: &WorkerHandle, is_behind: bool) -> Option<String> {
    match worker.activity.as_ref().and_then(|activity| Some((&activity.task, activity.share?))) {
        Some((task, share)) => Some(format!("{task}: {:.0}%", 100.0 * share)),
        None if worker.pane.is_none() => Some("Preparing the mesh.".into()),
        None if worker.has_failed() => Some("Stopped on its last good pose.".into()),
        None => is_behind.then(|| format!("Behind the others, at {} s.", format_number(time_of(worker)))),
    }
}

/// A pane for each worker, once any has one.
pub fn collect_panes(workers: &[WorkerHandle], setups: &[Setup], comparison: &mut Comparison) -> Option<Vec<Pane>> {
    let any = workers.iter().find_map(|worker| worker.pane.as_ref())?;
    let picture = |(worker, setup): (&WorkerHandle, &Setup)| {
        let is_ahead = |(other, other_setup): (&WorkerHandle, &Setup)| {
            (time_of(other) - time_of(worker)) * setup.scene.world.fps > 1.5
                && !is_valid_at(other, other_setup, time_of(worker))
        };
        let is_behind = !worker.is_settled && workers.iter().zip(setups).any(is_ahead);
        let mut pane = worker.pane.as_deref().cloned().unwrap_or_else(|| any.emptied(setup.label.clone()));
        pane.remarks.extend(remark(worker, is_behind).filter(|_| workers.len() > 1));
        // A busy pane may still have the old colour channel, which must not share the new one's scale.
        if pane.channel != setup.scene.view.channel() {
            pane.channel = None;
            for paint in &mut pane.paints {
                paint.range = None;
            }
        }
        pane
    };
    let mut panes: Vec<Pane> = workers.iter().zip(setups).map(picture).collect();
    let first = &workers[0];
    comparison.paint(&mut panes, |number| {
        let worker = &workers[number];
        Arc::ptr_eq(&worker.revision, &first.revision)
            && (is_valid_at(first, &setups[0], time_of(worker)) || is_valid_at(worker, &setups[number], time_of(first)))
    });
    Some(panes)
}
