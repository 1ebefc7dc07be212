//! The past within a budget of memory: checkpoints, and the inputs that acted between them.

use super::command::Pointer;
use super::contact_manager::ContactManager;
use crate::body::Checkpoint;
use crate::scene::{MeshSource, Scene};
use std::collections::VecDeque;
use std::sync::Arc;

/// The bytes that the timelines of one scene share.
pub const TIMELINE_BUDGET: usize = 256 << 20;

/// A state larger than this is kept less often than every frame, in proportion.
const BYTES_PER_FRAME: usize = 16 << 20;

/// Older checkpoints are thinned until they are this many frames apart. After that the oldest go.
const WIDEST_GAP: usize = 32;

/// What a checkpoint or a body's description is taken to cost at the least, so that tiny ones do not pile up either.
const OVERHEAD: usize = 2 << 10;

/// All that acts on a world from outside.
#[derive(Clone)]
pub struct Inputs {
    pub scene: Arc<Scene>,
    /// With the name of the body that it holds.
    pub pointer: Option<(String, Pointer)>,
}

/// The whole state of a world's bodies.
pub struct Snapshot {
    pub bodies: Vec<Checkpoint>,
    pub rigid: Checkpoint,
    pub contacts: ContactManager,
}

impl Snapshot {
    fn bytes(&self) -> usize {
        let checkpoints = self.bodies.iter().chain([&self.rigid]);
        checkpoints.map(|checkpoint| checkpoint.bytes + OVERHEAD).sum::<usize>() + self.contacts.bytes() + OVERHEAD
    }
}

/// A solved frame.
pub struct Kept {
    pub index: usize,
    time: f64,
    /// What it was solved under.
    pub inputs: Arc<Inputs>,
    pub snapshot: Snapshot,
    bytes: usize,
}

/// Inputs that came into force at a time.
struct Stamped {
    time: f64,
    inputs: Arc<Inputs>,
    bytes: usize,
}

pub struct Timeline {
    budget: usize,
    bytes: usize,
    /// Both are in the order of time.
    kept: VecDeque<Kept>,
    journal: VecDeque<Stamped>,
    /// The last frame that has been solved.
    last: usize,
    /// The latest inputs.
    pub present: Arc<Inputs>,
    /// The earlier ones that the bodies have instead, after a rewind.
    pub recalled: Option<Arc<Inputs>>,
}

impl Timeline {
    pub fn new(scene: Arc<Scene>, budget: usize) -> Self {
        let kept = VecDeque::new();
        let journal = VecDeque::new();
        let present = Arc::new(Inputs { scene, pointer: None });
        Self { budget, bytes: 0, kept, journal, last: 0, present, recalled: None }
    }

    pub fn clear(&mut self) {
        (self.bytes, self.kept, self.journal, self.last) = Default::default();
    }

    /// The first and last frame that can be returned to.
    pub fn span(&self) -> Option<[usize; 2]> {
        self.kept.front().map(|first| [first.index, self.last])
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Forgets what came after frame `index` at `time`, since the world goes on from there in its own way.
    pub fn branch(&mut self, index: usize, time: f64) {
        while let Some(kept) = self.kept.pop_back_if(|kept| kept.index > index) {
            self.bytes -= kept.bytes;
        }
        self.last = self.last.min(index);
        self.stamp(time, self.present.clone());
    }

    /// Notes new inputs, in place of any others from this time on.
    pub fn stamp(&mut self, time: f64, inputs: Arc<Inputs>) {
        while let Some(stamped) = self.journal.pop_back_if(|stamped| stamped.time >= time) {
            self.bytes -= stamped.bytes;
        }
        let is_known = self.journal.back().is_some_and(|last| Arc::ptr_eq(&last.inputs.scene, &inputs.scene));
        let bytes = OVERHEAD + if is_known { 0 } else { weight(&inputs.scene) };
        self.journal.push_back(Stamped { time, inputs: inputs.clone(), bytes });
        self.present = inputs;
        self.bytes += bytes;
    }

    /// Notes that frame `index` is solved. What was kept of it no longer holds.
    pub fn record(&mut self, index: usize, time: f64, take: impl FnOnce() -> Snapshot) {
        let mut is_due = false;
        while let Some(kept) = self.kept.pop_back_if(|kept| kept.index >= index) {
            self.bytes -= kept.bytes;
            is_due = true;
        }
        self.last = index;
        if is_due || self.kept.back().is_none_or(|last| (index - last.index) * BYTES_PER_FRAME >= last.bytes) {
            let snapshot = take();
            let bytes = snapshot.bytes();
            self.kept.push_back(Kept { index, time, inputs: self.present.clone(), snapshot, bytes });
            self.bytes += bytes;
        }
        while self.bytes > self.budget && self.kept.len() > 1 {
            self.drop_one();
        }
    }

    /// Drops the checkpoint that leaves the smallest gap, sparing the latest quarter, or else the oldest.
    fn drop_one(&mut self) {
        let gap = |place: &usize| self.kept[place + 1].index - self.kept[place - 1].index;
        let older = 1..self.kept.len() * 3 / 4;
        let place = older.min_by_key(gap).filter(|place| gap(place) <= WIDEST_GAP).unwrap_or(0);
        self.bytes -= self.kept.remove(place).map_or(0, |kept| kept.bytes);
        while let Some(stamped) = self.journal.pop_front_if(|stamped| stamped.time < self.kept[0].time) {
            self.bytes -= stamped.bytes;
        }
    }

    /// The last frame kept that is not after `index`.
    pub fn latest(&self, index: usize) -> Option<&Kept> {
        self.kept.get(self.kept.partition_point(|kept| kept.index <= index).checked_sub(1)?)
    }

    /// The inputs that came into force from the first time until just before the second, each with its time.
    pub fn between(&self, from: f64, until: f64) -> impl Iterator<Item = (f64, &Arc<Inputs>)> {
        let first = self.journal.partition_point(|stamped| stamped.time < from);
        let entries = self.journal.range(first..).take_while(move |stamped| stamped.time < until);
        entries.map(|stamped| (stamped.time, &stamped.inputs))
    }
}

/// About the bytes that a scene takes. Only keys and written-out meshes can be many.
fn weight(scene: &Scene) -> usize {
    let of_body = |body: &crate::scene::BodySpec| {
        let rows = match &body.mesh {
            MeshSource::Table(table) => {
                table.points.as_ref().map_or(0, Vec::len) + table.elements.as_ref().map_or(0, Vec::len)
            }
            MeshSource::File(_) => 0,
        };
        let holds = body.pins.iter().chain(&body.handles).map(|hold| 8 + hold.keys.len());
        OVERHEAD + 64 * (rows + holds.sum::<usize>())
    };
    scene.bodies.iter().map(of_body).sum()
}
