//! The last drag, and the keys that repeat it.

use super::Request;
use crate::app::worker::Take;
use crate::app::{Action, Change, Seen};
use crate::frame::HoldId;
use crate::mesh::{Key, Pose, Region, tidy};
use crate::scene::{BodySpec, GRAB_GRIP, HoldSpec, KeyPath, Scene, unused_name, value_of};
use crate::world::Pointer;

/// A scene with inertia runs for at least these seconds after a kept drag, to show what comes of it.
const AFTERMATH: f64 = 2.0;

/// What is dragged.
#[derive(Clone, Copy)]
pub enum Subject {
    /// A pin or handle of the scene's body of this index. It may be one that the drag makes.
    Hold(usize, HoldId),
    /// Its pose's translation is its place.
    Collider(usize),
    /// A body with inertia, by a hold that goes with the button. The worker notes that, step by step.
    Passing,
}

pub struct Drag {
    subject: Subject,
    pane: usize,
    /// The keys that a hold had, unless it is new.
    before: Option<Vec<Key>>,
    /// A key for each frame in which the pointer moved.
    keys: Vec<Key>,
    fps: f64,
    /// Seconds of the scene: simulated ones while it plays, and otherwise those of the clock.
    time: f64,
    /// The scene's time and the clock, at the last move.
    last: [f64; 2],
}

impl Drag {
    pub fn start(subject: Subject, scene: &Scene, pane: usize, pose: Pose, now: [f64; 2]) -> Self {
        let hold = if let Subject::Hold(body, id) = subject { scene.bodies[body].hold(id) } else { None };
        let (before, keys) = (hold.map(|hold| hold.keys.clone()), vec![Key { time: now[0], ..Key::still(pose) }]);
        Self { subject, pane, before, keys, fps: scene.world.fps, time: now[0], last: now }
    }

    pub fn follow(&mut self, pose: Pose, now: [f64; 2], is_playing: bool) {
        let [simulated, passed] = [0, 1].map(|clock| now[clock] - self.last[clock]);
        (self.time, self.last) = (self.time + if is_playing && simulated >= 0.0 { simulated } else { passed }, now);
        if matches!(self.subject, Subject::Passing) {
            return;
        }
        let (frame, last) = ((self.time * self.fps).round() + 1.0, self.keys[self.keys.len() - 1]);
        // After a pause, the move starts from where the pointer waited.
        if (frame - last.time * self.fps) > 0.25 * self.fps + 1.5 {
            self.keys.push(Key { time: (frame - 1.0) / self.fps, ..last });
        }
        self.keys.pop_if(|key| key.time >= frame / self.fps);
        self.keys.push(Key { time: frame / self.fps, ..Key::still(pose) });
    }

    fn take<'a>(&self, seen: Seen<'a>) -> Option<&'a Take> {
        seen.report.progress.get(self.pane)?.take.as_deref()
    }

    /// Whether the scene is still as the drag left it.
    pub fn is_current(&self, seen: Seen) -> bool {
        let Some(scene) = seen.session.revision().setups.get(self.pane).map(|setup| &setup.scene) else { return false };
        let last = Key { time: 0.0, ..self.keys[self.keys.len() - 1] };
        match self.subject {
            Subject::Hold(body, id) => {
                scene.bodies.get(body).and_then(|body| body.hold(id)).is_some_and(|hold| hold.keys == [last])
            }
            Subject::Collider(index) => scene.colliders.get(index).is_some_and(|collider| {
                collider.keys.is_empty() && collider.center.or(collider.point) == Some(last.translate)
            }),
            Subject::Passing => self.take(seen).is_some_and(|take| scene.source_of(&take.body).is_some()),
        }
    }

    /// Goes back to where the drag began, writes it into the scene, and plays it. It must be current.
    pub fn keep(&self, seen: Seen) -> Result<Vec<Action>, String> {
        let (scene, first) = (seen.session.scene(self.pane), self.keys[0]);
        let (mut changes, mut span) = (Vec::new(), [first.time, self.keys[self.keys.len() - 1].time]);
        match self.subject {
            Subject::Hold(body, id) => {
                let earlier = self.before.iter().flatten().filter(|key| key.time < first.time).copied();
                let at = KeyPath::hold(body, id);
                changes.push(Change::set(at.key("keys"), &earlier.chain(self.keys.clone()).collect::<Vec<_>>()));
                if self.before.is_none() && first.time > 0.0 {
                    changes.push(Change::set(at.key("active"), &[first.time, f64::INFINITY]));
                }
            }
            Subject::Collider(index) => {
                let (at, size) = (KeyPath::collider(index), seen.report.panes[0].reach.diagonal());
                let shifted = |key: &Key| Key { translate: tidy(key.translate - first.translate, size), ..*key };
                changes.push(Change::set(at.key(scene.colliders[index].place_key()), &first.translate));
                changes.push(Change::set(at.key("keys"), &self.keys.iter().map(shifted).collect::<Vec<_>>()));
            }
            Subject::Passing => {
                let take = self.take(seen).ok_or("There is no drag to keep.")?;
                let body = scene.source_of(&take.body).ok_or("The body is gone.")?;
                changes.push(Change::Push(
                    KeyPath::body(body).key("handle"),
                    value_of(&handle(take, &scene.bodies[body])?),
                ));
                span = take.span;
            }
        }
        let is_dynamic = scene.bodies.iter().any(BodySpec::is_dynamic);
        let wanted = if is_dynamic { (span[1] + AFTERMATH).ceil() } else { span[1] };
        if is_dynamic || scene.world.duration.is_some() {
            changes.push(Change::set(KeyPath::top("world").key("duration"), &wanted.max(scene.duration())));
        }
        let focus = Action::Focus(crate::app::Focus { pane: self.pane, ..seen.focus });
        Ok(vec![focus, Request::Seek(span[0]).into(), Action::Edit(changes), Action::Play(true)])
    }
}

/// The handle that does what the pointer did.
fn handle(take: &Take, body: &BodySpec) -> Result<HoldSpec, String> {
    if body.repeat.is_some() {
        return Err("A handle would hold every copy of a repeated body, so a drag of one copy cannot be kept.".into());
    }
    let handle = match &take.pointer {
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
    Ok(HoldSpec { name: Some(unused_name("drag", body.part_names())), active: Some(take.span), ..handle })
}
