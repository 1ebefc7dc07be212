//! Painting elements into a region of another material, and out of it.

use super::pick::PickContext;
use super::stroke::Stroke;
use crate::app::{Action, Change, Tool, UiState};
use crate::frame::BodyFrame;
use crate::mesh::{Region, Selection, tidy};
use crate::scene::KeyPath;
use glam::DVec3;

/// Adds the elements under the stroke to region `index` of the body in focus, which may be a new one.
pub fn finish(
    stroke: &Stroke,
    context: &PickContext,
    state: UiState,
    index: usize,
    erases: bool,
) -> Option<Vec<Action>> {
    let spec = &state.scene().bodies[state.focus.body];
    let (number, body) = context.pane.frame.bodies.iter().enumerate().find(|(_, body)| spec.stands_for(&body.name))?;
    let mesh = body.state.mesh();
    let list = KeyPath::body(state.focus.body).key("region");
    let centroids = mesh.centroids();
    let chosen = under(stroke, context, number, body, &centroids)?;
    let first = centroids[chosen.iter().position(|&is_chosen| is_chosen)?];
    let part = Selection::covering(&centroids, &chosen);
    let anchored = |part: Selection| part.or_nearest(tidy(first, body.state.skin().bounds.diagonal()));
    let Some(region) = spec.regions.get(index) else {
        return (!erases).then(|| vec![Change::Push(list, spec.new_region(&anchored(part))).into()]);
    };
    let mut select = region.select.clone();
    select.0.extend(if erases { vec![Region { except: Some(part), ..Region::default() }] } else { part.0 });
    Some(if select.cells(mesh).ok()?.is_empty() {
        vec![Change::Remove(list.index(index)).into(), Action::UseTool(Tool::Grab)]
    } else {
        vec![Change::set(list.index(index).key("select"), &select).into()]
    })
}

/// A box takes the elements whose middles it has, right through the body. A brush takes those that it touches.
fn under(
    stroke: &Stroke,
    context: &PickContext,
    number: usize,
    body: &BodyFrame,
    centroids: &[DVec3],
) -> Option<Vec<bool>> {
    let mesh = body.state.mesh();
    let Some(first) = stroke.first else {
        let moves = body.state.field(0).ok()?;
        let moved = |cell: &[u32]| {
            cell.iter().map(|&point| DVec3::from_slice(&moves[3 * point as usize..])).sum::<DVec3>() / cell.len() as f64
        };
        let places = mesh.cells().zip(centroids).map(|(cell, rest)| context.project(*rest + moved(cell)));
        return Some(places.map(|at| at.is_some_and(|at| stroke.encloses(at))).collect());
    };
    let mut chosen: Vec<bool> = centroids.iter().map(|&centroid| stroke.covers(number, centroid)).collect();
    let touched = stroke.dabs.iter().map(|dab| dab.hit).chain([first]).filter(|hit| hit.body == number);
    // An element larger than the brush may have its middle outside it.
    let is_coarse = chosen.iter().filter(|&&is_chosen| is_chosen).count() <= 4 * stroke.dabs.len();
    for hit in touched.filter(|_| is_coarse) {
        chosen[body.state.element(hit.rest)?.cell] = true;
    }
    Some(chosen)
}
