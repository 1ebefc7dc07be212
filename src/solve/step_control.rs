//! The one controller of the time step. It halves and doubles, since each new length of step takes a new factor.

use super::error::SolveError;

/// A step is halved up to this many times for its error, which lets a steel ball bounce; and up to the second if it fails.
const MOST_HALVINGS: u32 = 20;
const MOST_FAILURES: u32 = 8;

/// An error of 1 halves the next step, and one of `REJECTED` has this step taken again.
const REJECTED: f64 = 3.0;

/// The step is doubled after `CALM_STEPS` in a row whose errors are below `CALM`. That makes an error of second order
/// four times as large, and the margin keeps the step from going to and fro, which would keep bodies shaking.
const CALM: f64 = 0.1;
const CALM_STEPS: u32 = 6;

/// A step with less error than this counts for half of those.
const STILL: f64 = 1e-3;

/// The fewest equal steps no longer than `dt`, to within rounding.
pub fn step_count(duration: f64, dt: f64) -> f64 {
    (duration / dt * (1.0 - 1e-9)).ceil().max(1.0)
}

/// What is remembered from one span of time to the next. The greater of two has the shorter step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepControl {
    halvings: u32,
    calm_steps: u32,
}

/// The steps across one span. Time is counted in the shortest ones, so that the last ends on the span's end.
pub struct Steps {
    pub control: StepControl,
    end: f64,
    tick: f64,
    ticks_left: u64,
    /// Of the step that is being tried.
    halvings: u32,
    /// How many of those halvings were for failures.
    failures: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub until: f64,
    pub length: f64,
    /// Whether no shorter one will be tried if it fails.
    pub is_last_try: bool,
}

impl StepControl {
    /// In steps no longer than `longest`.
    pub fn steps(self, start: f64, end: f64, longest: f64) -> Steps {
        let ticks_left = if end > start { (step_count(end - start, longest) as u64) << MOST_HALVINGS } else { 0 };
        Steps { control: self, end, tick: (end - start) / ticks_left as f64, ticks_left, halvings: 0, failures: 0 }
    }
}

impl Steps {
    /// The step to try, or `None` at the end. It is shortened while its length `is_too_long`.
    pub fn propose(&mut self, is_too_long: impl Fn(f64) -> bool) -> Option<Step> {
        if self.ticks_left == 0 {
            return None;
        }
        self.halvings = self.control.halvings.max(MOST_HALVINGS.saturating_sub(self.ticks_left.trailing_zeros()));
        while self.halvings < MOST_FAILURES && is_too_long(self.tick * self.ticks() as f64) {
            self.halvings += 1;
        }
        let until = self.end - self.tick * (self.ticks_left - self.ticks()) as f64;
        Some(Step { until, length: self.tick * self.ticks() as f64, is_last_try: self.is_last_try() })
    }

    fn is_last_try(&self) -> bool {
        self.halvings == MOST_HALVINGS || self.failures == MOST_FAILURES
    }

    fn ticks(&self) -> u64 {
        1 << (MOST_HALVINGS - self.halvings)
    }

    /// Takes the error of that step, or why it failed. Returns whether it stands; if not, the caller takes it back.
    pub fn judge(&mut self, outcome: Result<f64, SolveError>) -> Result<bool, SolveError> {
        let is_shortest = self.halvings == MOST_HALVINGS;
        let error = match outcome {
            Err(SolveError::Diverged(_)) if !self.is_last_try() => {
                self.failures += 1;
                f64::INFINITY
            }
            _ => outcome?,
        };
        let stands = error <= REJECTED || is_shortest;
        if stands {
            self.ticks_left -= self.ticks();
        }
        let StepControl { halvings, calm_steps } = self.control;
        let calm_steps = calm_steps + if error < STILL { CALM_STEPS / 2 } else { 1 };
        if error < CALM && calm_steps >= CALM_STEPS {
            self.failures = self.failures.saturating_sub(1);
        }
        self.control = match error {
            1.0.. => StepControl { halvings: (self.halvings + 1).min(MOST_HALVINGS), calm_steps: 0 },
            CALM.. => StepControl { halvings, calm_steps: 0 },
            _ if calm_steps < CALM_STEPS => StepControl { halvings, calm_steps },
            _ => StepControl { halvings: halvings.saturating_sub(1), calm_steps: 0 },
        };
        Ok(stands)
    }

    pub fn is_done(&self) -> bool {
        self.ticks_left == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The steps that stand across [0, 1], where `outcome` judges each by its start and length.
    fn cross(outcome: impl Fn(f64, f64) -> Result<f64, SolveError>) -> Result<Vec<Step>, SolveError> {
        let mut steps = StepControl::default().steps(0.0, 1.0, 0.01);
        let mut taken = Vec::new();
        while let Some(step) = steps.propose(|_| false) {
            if steps.judge(outcome(step.until - step.length, step.length))? {
                taken.push(step);
            }
        }
        Ok(taken)
    }

    #[test]
    fn steps_shorten_for_a_hard_stretch_grow_again_and_end_on_time() {
        let error = |start: f64, length: f64| if (0.3..0.4).contains(&start) { (length / 1e-3).powi(2) } else { 0.0 };
        let taken = cross(|start, length| Ok(error(start, length))).unwrap();
        assert!(taken.iter().all(|step| error(step.until - step.length, step.length) <= REJECTED));
        assert!((taken.iter().map(|step| step.length).sum::<f64>() - 1.0).abs() < 1e-12 && taken.len() < 300);
        let last = taken.last().unwrap();
        assert!(last.until == 1.0 && (last.length - 0.01).abs() < 1e-15);
    }

    #[test]
    fn a_step_that_fails_is_halved_until_there_is_no_shorter_one() {
        let fails_above =
            |most: f64| move |_, length| if length > most { Err(SolveError::Diverged("no".into())) } else { Ok(0.0) };
        assert!(cross(fails_above(1e-3)).unwrap().iter().all(|step| step.length <= 1e-3));
        assert_eq!(cross(fails_above(1e-5)).unwrap_err(), SolveError::Diverged("no".into()));
    }
}
