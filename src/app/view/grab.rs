//! Grabbing a body, moving and turning handles, and dragging colliders.

use super::gizmo::{self, Owner, RING_RADIUS};
use super::pick::PickContext;
use super::raycast::{self, RayHit};
use crate::app::drag::DragTarget;
use crate::app::{Action, Change, UiState};
use crate::contact::Solid;
use crate::frame::{BodyFrame, HoldFrame, HoldId};
use crate::mesh::{Key, Pose, Region, Selection, tidy};
use crate::render::Hit;
use crate::scene::{BodySpec, GRAB_GRIP, HoldSpec, KeyPath, unused_name, value_of};
use crate::world::Pointer;
use glam::{DQuat, DVec2, DVec3};

/// The radius of a grabbed patch, as a share of the body's diagonal.
const PATCH_RADIUS: f64 = 0.06;

/// A press that moves less than this many points is a click.
const CLICK_TOLERANCE: f64 = 3.0;

pub struct Grab {
    target: GrabTarget,
    /// The actions that start the drag. They wait until the press has moved, and so is no click.
    first_actions: Vec<Action>,
    pose: Pose,
    pivot: DVec3,
    /// The point that follows the pointer, or that a ring turns about.
    anchor: DVec3,
    ring: Option<usize>,
    pointer: DVec2,
    is_moving: bool,
    planar: bool,
    size: f64,
}

/// What the pose is written to.
enum GrabTarget {
    /// The keys of a pin or handle of the scene's body of this index.
    Hold(usize, HoldId),
    /// A collider, with the key that places it.
    Collider(usize, KeyPath),
    /// A handle on the body of this name, which goes when the button is let go.
    Patch(String, Box<HoldSpec>),
    /// A point, in its own axes, of the rigid body of this name. It too goes with the button.
    Point(String, DVec3),
}

impl Grab {
    /// Takes the gizmo, body or collider under the pointer, if there is one.
    pub fn start(context: &PickContext, state: UiState, pointer: DVec2, actions: &mut Vec<Action>) -> Option<Self> {
        let part = gizmo::under(context, state, pointer);
        let hit = part.is_none().then(|| context.pick(pointer)).flatten();
        let owner = match (part, hit, part.is_none().then(|| raycast::solid_under(context, pointer, hit)).flatten()) {
            (Some(part), ..) => part.owner,
            (_, _, Some(RayHit::Collider(index))) => Owner::Collider(index),
            (_, _, Some(RayHit::Rigid(body, at))) => {
                actions.push(Action::Focus(state.focus.on_body(state.scene().source_of(&body.name)?, None)));
                let target =
                    GrabTarget::Point(body.name.to_string(), body.world_from_own().inverse().transform_point3(at));
                return Some(Self::of_point(
                    target,
                    at,
                    body.skin.bounds.diagonal(),
                    vec![Action::Play(true)],
                    pointer,
                ));
            }
            (_, hit, _) => {
                let hit = hit?;
                let body = &context.pane.frame.bodies[hit.body];
                let source = state.scene().source_of(&body.name)?;
                let Some(hold) = handle_at(body, hit.rest).filter(|_| body.name == state.scene().bodies[source].name)
                else {
                    actions.push(Action::Focus(state.focus.on_body(source, None)));
                    return Self::of_patch(state, source, body, hit, pointer);
                };
                Owner::Hold(source, body, hold)
            }
        };
        actions.push(Action::Focus(owner.focus(state.focus)));
        let grab = match owner {
            Owner::Hold(source, body, hold) => {
                Self::of_body(GrabTarget::Hold(source, hold.id), body, hold.pose, hold.pivot, hold.center, pointer)
            }
            Owner::Collider(index) => Self::of_collider(context, state, index, pointer)?,
        };
        Some(Self { ring: part.and_then(|part| part.ring), ..grab })
    }

    fn of_body(target: GrabTarget, body: &BodyFrame, pose: Pose, pivot: DVec3, anchor: DVec3, pointer: DVec2) -> Self {
        let planar = body.state.skin().planar;
        let size = body.state.skin().bounds.diagonal();
        // A dynamic body follows the pointer only while the scene plays.
        let first_actions = body.is_dynamic().then_some(Action::Play(true)).into_iter().collect();
        Self { target, first_actions, pose, pivot, anchor, ring: None, pointer, is_moving: false, planar, size }
    }

    /// A collider on keys stops where it is, and follows the pointer from there.
    fn of_collider(context: &PickContext, state: UiState, index: usize, pointer: DVec2) -> Option<Self> {
        let spec = state.scene().colliders.get(index)?;
        let at = KeyPath::collider(index);
        let placed = &context.pane.frame.colliders[index].placed;
        let size = context.look.camera.radius;
        let mut changes =
            vec![Change::Remove(at.key("keys")), Change::set(at.key(spec.place_key()), &tidy(placed.center, size))];
        if spec.keys.iter().any(|key| key.rotate != DVec3::ZERO) {
            let turn = placed.world_from_own;
            changes.extend(match placed.solid {
                Solid::Plane => Some(Change::set(at.key("normal"), &(turn * DVec3::Y))),
                Solid::Sphere { .. } => None,
                _ => Some(Change::set(at.key("rotation"), &Pose::default().turned(turn).rotate)),
            });
        }
        Some(Self::of_point(
            GrabTarget::Collider(index, at.key(spec.place_key())),
            placed.center,
            size,
            vec![Action::Edit(changes)],
            pointer,
        ))
    }

    /// The pose's translation is the place itself.
    fn of_point(target: GrabTarget, anchor: DVec3, size: f64, first_actions: Vec<Action>, pointer: DVec2) -> Self {
        let pose = Pose { translate: anchor, ..Pose::default() };
        Self {
            target,
            first_actions,
            pose,
            pivot: anchor,
            anchor,
            ring: None,
            pointer,
            is_moving: false,
            planar: false,
            size,
        }
    }

    /// A new handle on the free vertices around the hit, posed as they are now so that nothing jumps.
    fn of_patch(state: UiState, source: usize, body: &BodyFrame, hit: Hit, pointer: DVec2) -> Option<Self> {
        let mesh = body.state.mesh();
        let spec = &state.scene().bodies[source];
        let select = free_patch(body, spec, hit.rest)?;
        let nodes = select.points(mesh).ok()?;
        let rest: Vec<DVec3> = nodes.iter().map(|&node| mesh.points[node as usize]).collect();
        let pose = Pose::fit(&rest, &body.state.displacements(&nodes).ok()?);
        let handle = HoldSpec { select, grip: Some(GRAB_GRIP), ..HoldSpec::default() };
        // A handle in the scene would hold every copy of a repeated body.
        if body.is_dynamic() || spec.repeat.is_some() {
            return Some(Self::of_body(
                GrabTarget::Patch(body.name.clone(), handle.into()),
                body,
                pose,
                DVec3::ZERO,
                hit.position,
                pointer,
            ));
        }
        let id = HoldId::Handle(spec.handles.len());
        let mut grab = Self::of_body(GrabTarget::Hold(source, id), body, pose, DVec3::ZERO, hit.position, pointer);
        let handle =
            HoldSpec { name: Some(unused_name("handle", spec.part_names())), keys: vec![grab.key()], ..handle };
        grab.first_actions = vec![
            Change::Push(KeyPath::body(source).key("handle"), value_of(&handle)).into(),
            Action::Focus(state.focus.on_body(source, Some(id))),
        ];
        Some(grab)
    }

    fn key(&self) -> Key {
        Key::still(self.pose.tidied(self.size, self.planar))
    }

    pub fn follow(&mut self, context: &PickContext, pointer: DVec2, is_released: bool, actions: &mut Vec<Action>) {
        // A body that moves by itself is held from the press on, before the pointer moves.
        let is_caught = self.release().is_some() && !self.is_moving && !is_released;
        if !self.is_moving && (is_caught || pointer.distance(self.pointer) > CLICK_TOLERANCE) {
            self.is_moving = true;
            let dragged = match self.target {
                GrabTarget::Hold(body, id) => DragTarget::Hold(body, id),
                GrabTarget::Collider(index, _) => DragTarget::Collider(index),
                GrabTarget::Patch(..) | GrabTarget::Point(..) => DragTarget::Body,
            };
            actions.push(Action::StartDrag(dragged, self.key().pose()));
        }
        if is_caught || (self.is_moving && pointer != self.pointer) {
            match self.ring {
                Some(axis) => self.turn(context, DVec3::AXES[axis], pointer),
                None => {
                    let place = |pointer| context.look.camera.drag(self.anchor, pointer, &context.tile);
                    self.pose.translate += place(pointer) - place(self.pointer);
                }
            }
            self.pointer = pointer;
            actions.append(&mut self.first_actions);
            actions.push(Action::ContinueDrag(self.key().pose()));
            actions.push(match &self.target {
                GrabTarget::Hold(body, id) => Change::set(KeyPath::hold(*body, *id).key("keys"), &[self.key()]).into(),
                GrabTarget::Collider(_, at) => Change::set(at.clone(), &self.key().translate).into(),
                GrabTarget::Point(name, own) => {
                    Action::Grab(name.clone(), Some(Pointer::Point { own: *own, keys: vec![Key::still(self.pose)] }))
                }
                GrabTarget::Patch(name, handle) => Action::Grab(
                    name.clone(),
                    Some(Pointer::Patch(HoldSpec { keys: vec![self.key()], ..*handle.clone() }.into())),
                ),
            });
        }
        actions.extend(self.release().filter(|_| is_released));
    }

    /// What must be done when the drag ends, however it does.
    pub fn release(&self) -> Option<Action> {
        if let GrabTarget::Patch(name, _) | GrabTarget::Point(name, _) = &self.target {
            Some(Action::Grab(name.clone(), None))
        } else {
            None
        }
    }

    /// A ring that faces the eye follows the pointer around. One seen from its edge follows it along.
    fn turn(&mut self, context: &PickContext, axis: DVec3, pointer: DVec2) {
        let view_axis = context.look.camera.axes().transpose() * axis;
        let Some(middle) = context.project(self.anchor) else { return };
        let angle = if view_axis.z.abs() > 0.35 {
            let (from, to) = (self.pointer - middle, pointer - middle);
            -from.perp_dot(to).atan2(from.dot(to)) * view_axis.z.signum()
        } else {
            (pointer - self.pointer).dot(DVec2::new(view_axis.y, view_axis.x).normalize()) / RING_RADIUS
        };
        let turn = DQuat::from_axis_angle(axis, angle);
        self.pose = self.pose.turned(turn);
        self.pose.translate = self.anchor + turn * (self.pivot + self.pose.translate - self.anchor) - self.pivot;
    }
}

/// The handle that has the vertex nearest to a place on the rest shape.
fn handle_at(body: &BodyFrame, rest: DVec3) -> Option<&HoldFrame> {
    let mut handles = body.holds.iter().rev().filter(|hold| matches!(hold.id, HoldId::Handle(_))).peekable();
    handles.peek()?;
    let points = &body.state.mesh().points;
    let distance = |node: &u32| points[*node as usize].distance_squared(rest);
    let nearest = (0..points.len() as u32).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    handles.find(|hold| hold.nodes.contains(&nearest))
}

/// A ball of free vertices near `rest`, since a handle would take held ones from their pins. A vertex that is held
/// along only some axes counts as free.
fn free_patch(body: &BodyFrame, spec: &BodySpec, rest: DVec3) -> Option<Selection> {
    let mesh = body.state.mesh();
    let size = body.state.skin().bounds.diagonal();
    let is_firm = |hold: &&HoldFrame| spec.hold(hold.id).is_some_and(|spec| spec.axes == Default::default());
    let mut is_free = vec![true; mesh.points.len()];
    for &node in body.holds.iter().filter(is_firm).flat_map(|hold| hold.nodes.iter()) {
        is_free[node as usize] = false;
    }
    let nearest = |to: DVec3, free: bool| {
        let points = mesh.points.iter().zip(&is_free).filter(|(_, is_free)| **is_free == free).map(|(point, _)| *point);
        points.min_by(|a, b| a.distance_squared(to).total_cmp(&b.distance_squared(to)))
    };
    let center = tidy(nearest(rest, true)?, size);
    // One corner of a quadratic element would be pulled out into a spike, so the patch takes whole edges.
    let least = body.state.midpoints().map_or(0.0, |_| {
        let mut gaps: Vec<f64> = mesh.points.iter().map(|point| point.distance(center)).collect();
        1.01 * *gaps.select_nth_unstable_by(2, f64::total_cmp).1
    });
    let radius = nearest(center, false)
        .map_or(f64::INFINITY, |pinned| 0.98 * pinned.distance(center))
        .min(least.max(PATCH_RADIUS * size));
    Some(Selection::from(Region::ball(center, tidy(DVec3::splat(radius), size).x)).or_nearest(center))
}
