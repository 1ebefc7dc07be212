//! A drag of a dynamic body, recorded as the keys that repeat it.

use crate::mesh::{Key, Motion};
use crate::world::Pointer;

/// A drag that goes on for longer than this many keys cannot be kept.
const MAX_KEYS: usize = 36_000;

#[derive(Clone, Debug)]
pub struct DragRecording {
    pub body: String,
    /// With every key so far.
    pub pointer: Pointer,
    /// When it took hold and let go, in seconds.
    pub span: [f64; 2],
}

fn keys_of(pointer: &mut Pointer) -> &mut Vec<Key> {
    match pointer {
        Pointer::Patch(handle) => &mut handle.keys,
        Pointer::Point { keys, .. } => keys,
    }
}

impl DragRecording {
    pub fn start(body: &str, pointer: &Pointer, now: f64) -> Self {
        let mut pointer = pointer.clone();
        for key in keys_of(&mut pointer).iter_mut() {
            key.time = now;
        }
        Self { body: body.into(), pointer, span: [now; 2] }
    }

    /// Adds a ramp from the pose at `now` to that of `wanted` at `next`, and returns the pointer with only that ramp.
    /// The world is given the very keys that are kept, so a scene with them moves as the drag did.
    pub fn follow(&mut self, wanted: &Pointer, now: f64, next: f64) -> Pointer {
        let mut ramp = wanted.clone();
        let keys = keys_of(&mut self.pointer);
        let goal = keys_of(&mut ramp)[0];
        let recent = Motion { keys: keys[keys.len().saturating_sub(2)..].to_vec(), ..Motion::default() };
        *keys_of(&mut ramp) = vec![Key { time: now, ..Key::still(recent.pose(now)) }, Key { time: next, ..goal }];
        if keys.len() > MAX_KEYS {
            keys.drain(MAX_KEYS - 2..keys.len() - 2);
        }
        keys.truncate(keys.partition_point(|key| key.time < now));
        keys.extend(keys_of(&mut ramp).iter());
        ramp
    }

    /// `None` if there is nothing to keep.
    pub fn end(mut self, now: f64) -> Option<Self> {
        self.span[1] = now;
        (now > self.span[0] && keys_of(&mut self.pointer).len() < MAX_KEYS).then_some(self)
    }
}
