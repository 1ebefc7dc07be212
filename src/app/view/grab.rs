//! Grabbing a body, and moving and turning handles.

use super::Sight;
use super::gizmo::{self, RING_RADIUS};
use crate::app::session::Change;
use crate::app::{Action, Focus, Seen};
use crate::frame::{BodyFrame, HoldFrame, HoldId};
use crate::mesh::{Key, Pose, Region, Selection, tidy};
use crate::render::Hit;
use crate::scene::{GRAB_GRIP, HoldSpec, KeyPath, unused_name, value_of};
use glam::{DQuat, DVec2, DVec3};

/// The radius of a grabbed patch, as a share of the body's diagonal.
const PATCH: f64 = 0.06;

/// A press that moves less than this many points is a click.
const SLACK: f64 = 3.0;

pub struct Grab {
    /// Where the hold is in the document.
    at: KeyPath,
    /// What makes the handle and puts it in focus, held back until the press proves to be a drag.
    making: Vec<Action>,
    /// Whether it goes when the button does.
    is_passing: bool,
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

impl Grab {
    /// Takes the gizmo or the body under the pointer, if there is one.
    pub fn start(sight: &Sight, seen: Seen, pointer: DVec2, actions: &mut Vec<Action>) -> Option<Self> {
        let bodies = &sight.pane.frame.bodies;
        let mut focus_on = |body, hold| actions.push(Action::Focus(Focus { body, hold, ..seen.focus }));
        if let Some(part) = gizmo::under(sight, seen, pointer) {
            focus_on(part.body, Some(part.hold.id));
            return Some(Self { ring: part.ring, ..Self::of_hold(part.body, &bodies[part.body], part.hold, pointer) });
        }
        let hit = sight.pick(pointer)?;
        let (body, points) = (&bodies[hit.body], &bodies[hit.body].state.mesh().points);
        let distance = |node: &u32| points[*node as usize].distance(hit.rest);
        let nearest = (0..points.len() as u32).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        if let Some(hold) =
            body.holds.iter().rev().find(|hold| matches!(hold.id, HoldId::Handle(_)) && hold.nodes.contains(&nearest))
        {
            focus_on(hit.body, Some(hold.id));
            return Some(Self::of_hold(hit.body, body, hold, pointer));
        }
        focus_on(hit.body, None);
        Self::of_patch(seen, body, hit, pointer)
    }

    fn of_hold(index: usize, body: &BodyFrame, hold: &HoldFrame, pointer: DVec2) -> Self {
        Self::new(KeyPath::hold(index, hold.id), body, hold.pose, hold.pivot, hold.center, pointer)
    }

    fn new(at: KeyPath, body: &BodyFrame, pose: Pose, pivot: DVec3, anchor: DVec3, pointer: DVec2) -> Self {
        let (planar, size) = (body.state.skin().planar, body.state.skin().bounds.diagonal());
        Self {
            at,
            making: Vec::new(),
            is_passing: false,
            pose,
            pivot,
            anchor,
            ring: None,
            pointer,
            is_moving: false,
            planar,
            size,
        }
    }

    /// A new handle on the free vertices around the hit, posed as they are now so that nothing jumps.
    fn of_patch(seen: Seen, body: &BodyFrame, hit: Hit, pointer: DVec2) -> Option<Self> {
        let (mesh, size) = (body.state.mesh(), body.state.skin().bounds.diagonal());
        let spec = seen.scene().bodies.get(hit.body)?;
        // A handle would take a vertex away from its pin. Rollers may be pulled along.
        let is_firm = |hold: &&HoldFrame| spec.hold(hold.id).is_some_and(|spec| spec.axes == Default::default());
        let mut is_free = vec![true; mesh.points.len()];
        body.holds
            .iter()
            .filter(is_firm)
            .flat_map(|hold| hold.nodes.iter())
            .for_each(|&node| is_free[node as usize] = false);
        let nearest = |to: DVec3, free: bool| {
            let points =
                mesh.points.iter().zip(&is_free).filter(|(_, is_free)| **is_free == free).map(|(point, _)| *point);
            points.min_by(|a, b| a.distance_squared(to).total_cmp(&b.distance_squared(to)))
        };
        let center = tidy(nearest(hit.rest, true)?, size);
        let radius =
            nearest(center, false).map_or(f64::INFINITY, |held| 0.98 * held.distance(center)).min(PATCH * size);
        let ball = Region::ball(center, tidy(DVec3::splat(radius), size).x);
        // `nearest` keeps the selection from being empty in a pane of another resolution.
        let select = Selection(vec![ball, Region { nearest: Some(center), ..Region::default() }]);
        let nodes = select.points(mesh).ok()?;
        let rest: Vec<DVec3> = nodes.iter().map(|&node| mesh.points[node as usize]).collect();
        let pose = Pose::fit(&rest, &body.state.displacements(&nodes).ok()?);

        let id = HoldId::Handle(spec.handles.len());
        let mut grab = Self::new(KeyPath::hold(hit.body, id), body, pose, DVec3::ZERO, hit.position, pointer);
        let name = Some(unused_name("handle", spec.part_names()));
        let handle = HoldSpec { name, select, grip: Some(GRAB_GRIP), keys: vec![grab.key()], ..HoldSpec::default() };
        grab.making.push(Change::Push(KeyPath::body(hit.body).key("handle"), value_of(&handle)).into());
        grab.is_passing = body.is_dynamic();
        grab.making.extend((!grab.is_passing).then_some(Action::Focus(Focus {
            body: hit.body,
            hold: Some(id),
            ..seen.focus
        })));
        Some(grab)
    }

    fn key(&self) -> Key {
        Key::still(self.pose.tidied(self.size, self.planar))
    }

    pub fn follow(&mut self, sight: &Sight, pointer: DVec2, is_released: bool, actions: &mut Vec<Action>) {
        self.is_moving |= pointer.distance(self.pointer) > SLACK;
        if self.is_moving && pointer != self.pointer {
            match self.ring {
                Some(axis) => self.turn(sight, DVec3::AXES[axis], pointer),
                None => {
                    let place = |pointer| sight.look.camera.drag(self.anchor, pointer, &sight.tile);
                    self.pose.translate += place(pointer) - place(self.pointer);
                }
            }
            self.pointer = pointer;
            actions.append(&mut self.making);
            actions.push(Change::set(self.at.key("keys"), &[self.key()]).into());
        }
        if is_released && self.is_passing && self.is_moving {
            actions.push(Action::AbandonEdit);
        }
    }

    /// A ring that faces the eye follows the pointer around. One seen from its edge follows it along.
    fn turn(&mut self, sight: &Sight, axis: DVec3, pointer: DVec2) {
        let seen_axis = sight.look.camera.axes().transpose() * axis;
        let Some(middle) = sight.project(self.anchor) else { return };
        let angle = if seen_axis.z.abs() > 0.35 {
            let (from, to) = (self.pointer - middle, pointer - middle);
            -from.perp_dot(to).atan2(from.dot(to)) * seen_axis.z.signum()
        } else {
            (pointer - self.pointer).dot(DVec2::new(seen_axis.y, seen_axis.x).normalize()) / RING_RADIUS
        };
        let turn = DQuat::from_axis_angle(axis, angle);
        self.pose = self.pose.turned(turn);
        self.pose.translate = self.anchor + turn * (self.pivot + self.pose.translate - self.anchor) - self.pivot;
    }
}
