//! The last drag, and the keys that repeat it.

use super::worker::DragRecording;
use super::{Change, Report, Session};
use crate::frame::HoldId;
use crate::mesh::{Key, Pose, Region, tidy};
use crate::scene::{BodySpec, GRAB_GRIP, HoldSpec, KeyPath, Scene, unused_name, value_of};
use crate::world::Pointer;

/// A dynamic scene runs for at least these seconds after a kept drag, to show what comes of it.
const SECONDS_AFTER_DRAG: f64 = 2.0;

#[derive(Clone, Copy)]
pub enum DragTarget {
    /// A pin or handle of the scene's body of this index. It may be one that the drag makes.
    Hold(usize, HoldId),
    /// The collider of this index. The pose's translation is its position.
    Collider(usize),
    /// A dynamic body, held only while the button is down. Its pane's worker makes a [`DragRecording`] of that.
    Body,
}

/// Two readings of time, in seconds.
#[derive(Clone, Copy)]
pub struct Clocks {
    pub simulated: f64,
    pub wall: f64,
}

pub struct LastDrag {
    target: DragTarget,
    pub pane: usize,
    /// The keys that a pin or handle had before, unless the drag made it.
    earlier_keys: Option<Vec<Key>>,
    /// A key for each frame in which the pointer moved.
    keys: Vec<Key>,
    fps: f64,
    /// The scene time of the last move. It follows the simulation while that plays, and otherwise the wall clock.
    time: f64,
    last_move: Clocks,
}

impl LastDrag {
    pub fn start(target: DragTarget, scene: &Scene, pane: usize, pose: Pose, now: Clocks) -> Self {
        let hold = if let DragTarget::Hold(body, id) = target { scene.bodies[body].hold(id) } else { None };
        Self {
            target,
            pane,
            earlier_keys: hold.map(|hold| hold.keys.clone()),
            keys: vec![Key { time: now.simulated, ..Key::still(pose) }],
            fps: scene.world.fps,
            time: now.simulated,
            last_move: now,
        }
    }

    pub fn follow(&mut self, pose: Pose, now: Clocks, is_playing: bool) {
        let simulated = now.simulated - self.last_move.simulated;
        self.time += if is_playing && simulated >= 0.0 { simulated } else { now.wall - self.last_move.wall };
        self.last_move = now;
        if matches!(self.target, DragTarget::Body) {
            return;
        }
        let frame = (self.time * self.fps).round() + 1.0;
        let last = self.last_key();
        // After a pause, the move starts from where the pointer waited.
        if (frame - last.time * self.fps) > 0.25 * self.fps + 1.5 {
            self.keys.push(Key { time: (frame - 1.0) / self.fps, ..last });
        }
        self.keys.pop_if(|key| key.time >= frame / self.fps);
        self.keys.push(Key { time: frame / self.fps, ..Key::still(pose) });
    }

    fn last_key(&self) -> Key {
        self.keys[self.keys.len() - 1]
    }

    fn recording<'a>(&self, report: &'a Report) -> Option<&'a DragRecording> {
        report.statuses.get(self.pane)?.last_drag.as_deref()
    }

    /// Whether the scene is still as the drag left it.
    pub fn is_current(&self, session: &Session, report: &Report) -> bool {
        let Some(scene) = session.revision().setups.get(self.pane).map(|setup| &setup.scene) else { return false };
        let last = Key { time: 0.0, ..self.last_key() };
        match self.target {
            DragTarget::Hold(body, id) => {
                scene.bodies.get(body).and_then(|body| body.hold(id)).is_some_and(|hold| hold.keys == [last])
            }
            DragTarget::Collider(index) => scene.colliders.get(index).is_some_and(|collider| {
                collider.keys.is_empty() && collider.center.or(collider.point) == Some(last.translate)
            }),
            DragTarget::Body => self.recording(report).is_some_and(|drag| scene.source_of(&drag.body).is_some()),
        }
    }

    /// The time at which the drag began, and the changes that write it into the scene. The drag must be current.
    pub fn to_changes(&self, session: &Session, report: &Report) -> Result<(f64, Vec<Change>), String> {
        let scene = session.scene(self.pane);
        let first = self.keys[0];
        let [mut start, mut end] = [first.time, self.last_key().time];
        let mut changes = Vec::new();
        match self.target {
            DragTarget::Hold(body, id) => {
                let earlier = self.earlier_keys.iter().flatten().filter(|key| key.time < start).copied();
                let at = KeyPath::hold(body, id);
                changes.push(Change::set(at.key("keys"), &earlier.chain(self.keys.clone()).collect::<Vec<_>>()));
                if self.earlier_keys.is_none() && start > 0.0 {
                    changes.push(Change::set(at.key("active"), &[start, f64::INFINITY]));
                }
            }
            DragTarget::Collider(index) => {
                let at = KeyPath::collider(index);
                let size = report.panes[0].reach.diagonal();
                let shifted = |key: &Key| Key { translate: tidy(key.translate - first.translate, size), ..*key };
                changes.push(Change::set(at.key(scene.colliders[index].place_key()), &first.translate));
                changes.push(Change::set(at.key("keys"), &self.keys.iter().map(shifted).collect::<Vec<_>>()));
            }
            DragTarget::Body => {
                let recording = self.recording(report).ok_or("There is no drag to keep.")?;
                let body = scene.source_of(&recording.body).ok_or("The body is gone.")?;
                let handle = handle_for(recording, &scene.bodies[body])?;
                changes.push(Change::Push(KeyPath::body(body).key("handle"), value_of(&handle)));
                [start, end] = recording.span;
            }
        }
        let is_dynamic = scene.bodies.iter().any(BodySpec::is_dynamic);
        let duration = if is_dynamic { (end + SECONDS_AFTER_DRAG).ceil() } else { end };
        if is_dynamic || scene.world.duration.is_some() {
            changes.push(Change::set(KeyPath::top("world").key("duration"), &duration.max(scene.duration())));
        }
        Ok((start, changes))
    }
}

/// The handle that does what the pointer did.
fn handle_for(recording: &DragRecording, body: &BodySpec) -> Result<HoldSpec, String> {
    if body.repeat.is_some() {
        return Err("A handle would hold every copy of a repeated body, so a drag of one copy cannot be kept.".into());
    }
    let handle = match &recording.pointer {
        Pointer::Patch(handle) => HoldSpec::clone(handle),
        Pointer::Point { own, keys } => {
            let point = body.position + Pose { rotate: body.rotation, ..Pose::default() }.rotation() * *own;
            HoldSpec {
                select: Region { nearest: Some(point), ..Region::default() }.into(),
                point: Some(point),
                grip: Some(GRAB_GRIP),
                keys: keys.iter().map(|key| Key { translate: key.translate - point, ..*key }).collect(),
                ..HoldSpec::default()
            }
        }
    };
    Ok(HoldSpec { name: Some(unused_name("drag", body.part_names())), active: Some(recording.span), ..handle })
}
