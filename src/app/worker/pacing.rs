//! When the panes take their next step.
//!
//! Panes of similar cost run in lockstep: they step together, and are shown together. One that is far slower than the
//! quickest leaves the lockstep, and follows at its own pace.

use std::time::{Duration, Instant};

/// A pane is slow if its batches take more than these seconds, and more than this many times those of the quickest.
pub const SLOW_SECONDS: f64 = 0.05;
const SLOW_RATIO: f64 = 3.0;

/// The lockstep waits for a pane that is behind, if catching up will take at most these seconds.
const LONGEST_WAIT: f64 = 1.0;

/// The seconds over which the share of real time is averaged.
const SMOOTHING: f64 = 0.3;

/// Costs are the seconds that a batch takes.
pub fn is_slow(cost: f64, least_cost: f64) -> bool {
    cost > SLOW_SECONDS.max(SLOW_RATIO * least_cost)
}

/// What [`plan_steps`] knows of a pane that has not failed.
#[derive(Clone, Copy)]
pub struct PanePace {
    pub index: usize,
    /// Whole frames behind the time that all panes are to reach.
    pub frames_behind: f64,
    pub cost: f64,
    pub is_slow: bool,
    /// Whether it can take a step now.
    pub is_ready: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct StepPlan {
    /// The panes that are behind, and take a step at once.
    pub catching_up: Vec<usize>,
    /// The panes that are not behind. Those that are ready take the next frame together.
    pub leading: Vec<usize>,
    /// Whether the next frame must wait for a pane of the lockstep.
    pub waits: bool,
}

pub fn plan_steps(panes: impl IntoIterator<Item = PanePace>, is_lockstep_running: bool) -> StepPlan {
    let mut plan = StepPlan { waits: is_lockstep_running, ..StepPlan::default() };
    for pane in panes {
        if pane.frames_behind < 1.0 {
            plan.leading.push(pane.index);
            plan.waits |= !pane.is_slow && !pane.is_ready;
        } else {
            plan.waits |= !pane.is_slow && pane.frames_behind * pane.cost <= LONGEST_WAIT;
            if pane.is_ready && (pane.is_slow || !is_lockstep_running) {
                plan.catching_up.push(pane.index);
            }
        }
    }
    plan
}

/// Holds playing back to real time, and measures how well it keeps up.
pub struct FrameClock {
    pub next_due: Instant,
    /// When the last frame began. It is `None` while nothing plays.
    pub last_frame: Option<Instant>,
    pub share_of_real_time: f64,
}

impl FrameClock {
    pub fn new() -> Self {
        Self { next_due: Instant::now(), last_frame: None, share_of_real_time: 0.0 }
    }

    /// Notes that a frame of these simulated seconds begins. Lost time is made up at twice real time at most.
    pub fn tick(&mut self, now: Instant, seconds: f64) {
        let period = Duration::from_secs_f64(seconds);
        self.next_due = (self.next_due + period).max(now + period / 2);
        if let Some(last_frame) = self.last_frame.replace(now) {
            let passed = (now - last_frame).as_secs_f64();
            let weight = (passed / SMOOTHING).clamp(0.1, 1.0);
            self.share_of_real_time += weight * ((seconds / passed).min(2.0) - self.share_of_real_time);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plan for a quick pane that leads and is ready, and a second pane.
    fn plan_beside_quick_pane(cost: f64, frames_behind: f64, is_ready: bool) -> StepPlan {
        let quick = PanePace { index: 0, frames_behind: 0.0, cost: 0.01, is_slow: false, is_ready: true };
        let other = PanePace { index: 1, frames_behind, cost, is_slow: is_slow(cost, quick.cost), is_ready };
        plan_steps([quick, other], false)
    }

    #[test]
    fn only_a_pane_that_is_costly_in_itself_and_beside_the_quickest_is_slow() {
        assert!(is_slow(0.2, 0.01));
        assert!(!is_slow(0.04, 0.001));
        assert!(!is_slow(2.0, 1.0));
    }

    #[test]
    fn the_next_frame_waits_for_a_pane_in_lockstep_but_not_for_a_slow_one() {
        assert!(plan_beside_quick_pane(0.02, 0.0, false).waits);
        assert!(!plan_beside_quick_pane(0.2, 0.0, false).waits);
        let behind = |waits| StepPlan { catching_up: vec![1], leading: vec![0], waits };
        assert_eq!(plan_beside_quick_pane(0.02, 3.0, true), behind(true));
        assert_eq!(plan_beside_quick_pane(0.2, 3.0, true), behind(false));
        assert_eq!(plan_beside_quick_pane(0.02, 100.0, true), behind(false));
    }
}
