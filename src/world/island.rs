//! Takes an island through a frame, in coupling steps that are as short as it takes to keep its bodies apart.

use super::coupling::{Fault, Island, tangible};
use crate::body::{Checkpoint, Observer, SolveError, Substep, step_count};
use crate::contact::characteristic_speed;

/// The longest coupling step is this share of sqrt(size / g) for the smallest body, in at most this many a frame.
const FALL_SHARE: f64 = 0.04;
const MOST_STEPS: f64 = 64.0;

/// It is halved up to this many times.
const FINEST: u32 = 7;

/// As shares of the smaller body: the depth at which a step is taken back, at which the next is halved, and below
/// which a few in a row let it be doubled.
const TOO_DEEP: f64 = 0.015;
const DEEP: f64 = 0.005;
const SHALLOW: f64 = 0.0012;
const SHALLOW_STEPS: u32 = 6;

/// In one step, neighbours close in by at most this share of the smaller.
const MOST_TRAVEL: f64 = 0.15;

/// Static bodies are solved in turn until they overlap by less than the first share of the smaller. Where friction
/// keeps them from that for `CLOSE_ROUNDS`, the second will do.
const AGREED: [f64; 2] = [2e-5, 2e-3];
const CLOSE_ROUNDS: usize = 30;
const MAX_ROUNDS: usize = 400;

/// How finely an island is being stepped.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fineness {
    halvings: u32,
    shallow_steps: u32,
    has_just_doubled: bool,
    /// The halvings that were last found too few just after doubling to them, and how often in a row. Going to and fro
    /// would keep the bodies shaking, so each new try waits four times as long.
    refused: (u32, u32),
}

impl Fineness {
    /// After a step with this many `halvings`, which left this `excess` of depth.
    fn follow(&mut self, halvings: u32, excess: f64) {
        let (refused, times) = self.refused;
        let patience = SHALLOW_STEPS << if excess > 0.0 && self.halvings == refused + 1 { 2 * times } else { 0 };
        self.shallow_steps = if excess < SHALLOW { self.shallow_steps + 1 } else { 0 };
        if excess > DEEP {
            if std::mem::take(&mut self.has_just_doubled) {
                self.refused = (self.halvings, if self.halvings == refused { (times + 1).min(8) } else { 1 });
            }
            self.halvings = (halvings + 1).min(FINEST);
        } else if self.shallow_steps > patience && self.halvings > 0 {
            (self.halvings, self.shallow_steps, self.has_just_doubled) = (self.halvings - 1, 0, excess > 0.0);
        }
    }
}

impl Island<'_> {
    pub fn advance(
        &mut self,
        [start, end]: [f64; 2],
        fineness: &mut Fineness,
        observer: &dyn Observer,
    ) -> Result<(), Fault> {
        self.lower_loose_bodies();
        if end > start && (self.system.is_some() || self.bodies.iter().any(|body| body.is_dynamic())) {
            return self.cross([start, end], fineness);
        }
        for round in 0..MAX_ROUNDS {
            // The first round does not know where the handles take the bodies.
            if self.step(Substep::whole(end), 0.0, true, observer)?.unrest <= AGREED[usize::from(round >= CLOSE_ROUNDS)]
                && round > 0
            {
                return Ok(());
            }
        }
        let cause = "it and the static bodies that it touches do not come to one equilibrium; make them dynamic";
        Err((self.parties[0], SolveError::Diverged(cause.into())))
    }

    fn cross(&mut self, [start, end]: [f64; 2], fineness: &mut Fineness) -> Result<(), Fault> {
        let size = self.surfaces.iter().map(|surface| surface.mesh.size).fold(f64::INFINITY, f64::min);
        let falling = (FALL_SHARE * size / characteristic_speed(size, self.gravity)).max((end - start) / MOST_STEPS);
        let longest = self.bodies.iter_mut().map(|body| tangible(*body).longest_leg()).fold(falling, f64::min);
        // Time is counted in the finest steps, so that the last one ends on the frame.
        let (mut done, all) = (0, (step_count(end - start, longest) as u64) << FINEST);
        let tick = (end - start) / all as f64;
        while done < all {
            let mut halvings = fineness.halvings.max(FINEST.saturating_sub(done.trailing_zeros()));
            while halvings < FINEST && self.is_hasty(tick * f64::from(1 << (FINEST - halvings))) {
                halvings += 1;
            }
            let ticks = 1 << (FINEST - halvings);
            let substep = Substep { until: end - tick * (all - done - ticks) as f64, horizon: end };
            let (checkpoints, marks) = (self.checkpoints(), self.marks.clone());
            let excess = match self.step(substep, tick * ticks as f64, done == 0, &()) {
                Ok(outcome) => outcome.excess,
                Err((_, SolveError::Diverged(_))) if halvings < FINEST => f64::INFINITY,
                Err(fault) => return Err(fault),
            };
            if excess > TOO_DEEP && halvings < FINEST {
                self.restore(&checkpoints);
                self.marks = marks;
            } else {
                done += ticks;
            }
            fineness.follow(halvings, excess);
        }
        Ok(())
    }

    /// Whether any two bodies could get too far into each other in a `step` for their contacts to be foreseen.
    fn is_hasty(&self, step: f64) -> bool {
        self.neighbours(step, false).any(|(slots, _)| {
            let [a, b] = slots.map(|slot| &self.surfaces[slot]);
            step * a.closing_speed(b) > MOST_TRAVEL * a.mesh.size.min(b.mesh.size)
        })
    }

    fn checkpoints(&self) -> Vec<Checkpoint> {
        self.bodies
            .iter()
            .map(|body| body.checkpoint())
            .chain(self.system.iter().map(|system| system.checkpoint()))
            .collect()
    }

    fn restore(&mut self, checkpoints: &[Checkpoint]) {
        self.bodies.iter_mut().zip(checkpoints).for_each(|(body, checkpoint)| body.restore(checkpoint));
        self.system.iter_mut().zip(checkpoints.last()).for_each(|(system, checkpoint)| system.restore(checkpoint));
        self.look();
    }
}
