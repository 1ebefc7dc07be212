//! Pinning and unpinning by click, brush and box.

use super::pick::PickContext;
use super::stroke::{BRUSH_RADIUS, Stroke};
use crate::app::{Action, Change, UiState};
use crate::body::Offset;
use crate::frame::{BodyFrame, HoldId};
use crate::mesh::{Key, Mesh, Pose, Selection, tidy};
use crate::scene::{BodySpec, HoldSpec, KeyPath, unused_name, value_of};
use glam::{DVec2, DVec3};
use std::borrow::Cow;

/// A pin needs no offsets if a rigid pose gives its displacements to within this share of the largest.
const RIGID_WITHIN: f64 = 1e-4;

pub fn finish(stroke: &Stroke, context: &PickContext, state: UiState, unpins: bool) -> Option<Action> {
    let is_click = stroke.is_click();
    let pointer = stroke.end;
    let mut changes = Vec::new();
    let mut closest = BRUSH_RADIUS;
    for (index, body) in context.pane.frame.bodies.iter().enumerate() {
        // Copies take their pins from the first.
        let is_original = |spec: &BodySpec| {
            body.name == spec.name || (spec.repeat.is_some() && body.name == format!("{}-0", spec.name))
        };
        let Some((source, spec)) = state.scene().bodies.iter().enumerate().find(|(_, spec)| is_original(spec)) else {
            continue;
        };
        let points = &body.state.mesh().points;
        let chosen = match stroke.first {
            Some(hit) if is_click && hit.body == index => {
                // Unpinning takes the nearest vertex that has a pin, within the brush.
                let reach = if unpins {
                    BRUSH_RADIUS * context.look.camera.pixel_size(hit.position, &context.tile)
                } else {
                    0.0
                };
                let distance = |node: &u32| points[*node as usize].distance(hit.rest);
                let nearer = |a: &u32, b: &u32| distance(a).total_cmp(&distance(b));
                let pinned =
                    pins(body).flat_map(|(_, nodes)| nodes.iter().copied()).filter(|node| distance(node) < reach);
                pinned.min_by(nearer).or((0..points.len() as u32).min_by(nearer)).into_iter().collect()
            }
            Some(_) => (0..points.len() as u32).filter(|&node| stroke.covers(index, points[node as usize])).collect(),
            None => {
                let places = on_screen(context, body)?;
                if is_click {
                    // A click just outside the outline still means the vertex there.
                    let (node, gap) = places
                        .iter()
                        .map(|(node, at)| (*node, at.distance(pointer)))
                        .min_by(|a, b| a.1.total_cmp(&b.1))?;
                    if gap >= closest {
                        continue;
                    }
                    changes = Vec::new();
                    closest = gap;
                    vec![node]
                } else {
                    places.into_iter().filter(|(_, at)| stroke.encloses(*at)).map(|(node, _)| node).collect::<Vec<_>>()
                }
            }
        };
        if !chosen.is_empty() {
            changes.extend(if unpins { unpin(source, body, spec, &chosen) } else { pin(source, body, spec, &chosen)? });
        }
    }
    (!changes.is_empty()).then_some(Action::Edit(changes))
}

fn on_screen(context: &PickContext, body: &BodyFrame) -> Option<Vec<(u32, DVec2)>> {
    let moves = body.state.field(0).ok()?;
    let points = &body.state.mesh().points;
    let places =
        points.iter().zip(moves.chunks_exact(3)).map(|(rest, moved)| context.project(*rest + DVec3::from_slice(moved)));
    Some((0..).zip(places).filter_map(|(node, at)| Some((node, at?))).collect())
}

fn pins(body: &BodyFrame) -> impl DoubleEndedIterator<Item = (HoldId, &[u32])> {
    body.holds.iter().filter(|hold| matches!(hold.id, HoldId::Pin(_))).map(|hold| (hold.id, &hold.nodes[..]))
}

fn covering(mesh: &Mesh, nodes: impl Iterator<Item = u32>) -> Selection {
    let mut chosen = vec![false; mesh.points.len()];
    for node in nodes {
        chosen[node as usize] = true;
    }
    Selection::covering(&mesh.points, &chosen)
}

/// Holds the nodes (ascending) where they are now: by the pose that fits them best, and offsets for what that leaves.
fn pin(index: usize, body: &BodyFrame, spec: &BodySpec, nodes: &[u32]) -> Option<Vec<Change>> {
    let (mesh, skin) = (body.state.mesh(), body.state.skin());
    let (all, points) = match body.state.midpoints() {
        Some(midpoints) => (midpoints.among(nodes), Cow::Owned(midpoints.after(&mesh.points))),
        None => (nodes.to_vec(), Cow::Borrowed(&mesh.points)),
    };
    let rest: Vec<DVec3> = all.iter().map(|&node| points[node as usize]).collect();
    let moves = body.state.displacements(&all).ok()?;
    let size = skin.bounds.diagonal();
    let corners = ..nodes.len();
    let pose = Pose::fit(&rest[corners], &moves[corners]).tidied(size, skin.planar);
    let fitted = pose.displacement(rest[corners].iter().sum::<DVec3>() / nodes.len() as f64);
    let largest = moves.iter().map(|moved| moved.length()).fold(1e-9 * size, f64::max);
    let offset = |(&at, &moved): (&DVec3, &DVec3)| Offset {
        at: tidy(at, size),
        by: tidy(pose.matrix().transpose() * (moved - fitted(at)), largest),
    };
    let offsets: Vec<Offset> = rest.iter().zip(&moves).map(offset).collect();
    let is_strained = offsets.iter().any(|offset| offset.by.length() > RIGID_WITHIN * largest);
    let pin = HoldSpec {
        name: Some(unused_name("pin", spec.part_names())),
        select: covering(mesh, nodes.iter().copied()).or_nearest(tidy(rest[0], size)),
        keys: if pose == Pose::default() { Vec::new() } else { vec![Key::still(pose)] },
        offsets: if is_strained { offsets } else { Vec::new() },
        ..HoldSpec::default()
    };
    Some(vec![Change::Push(KeyPath::body(index).key("pin"), value_of(&pin))])
}

/// `nodes` are in ascending order.
fn unpin(index: usize, body: &BodyFrame, spec: &BodySpec, nodes: &[u32]) -> Vec<Change> {
    let mut changes = Vec::new();
    // From the last, so that a removal does not renumber those still to come.
    for (id, held) in pins(body).rev() {
        let freed: Vec<u32> = held.iter().copied().filter(|node| nodes.binary_search(node).is_ok()).collect();
        let Some(old) = spec.hold(id).filter(|_| !freed.is_empty()) else { continue };
        let at = KeyPath::hold(index, id);
        if freed.len() == held.len() {
            changes.push(Change::Remove(at));
            continue;
        }
        let mut except = old.except.clone().unwrap_or_default();
        except.0.extend(covering(body.state.mesh(), freed.into_iter()).0);
        changes.push(Change::set(at.key("except"), &except));
        // The default pivot would move with the selection.
        let pivot = body.holds.iter().find(|hold| hold.id == id && !old.keys.is_empty()).map(|hold| hold.pivot);
        changes.extend(pivot.map(|pivot| Change::set(at.key("pivot"), &pivot)));
    }
    changes
}
