//! Tells when a deformable body has come to rest, after which it is not stepped until something disturbs it.

/// A body is quiet while its kinetic energy is below this share of the most that it has had.
const QUIET: f64 = 1e-7;

/// What is remembered of that most after an edit, and the share of the strain energy that counts as such. A tiny
/// nudge must not make rounding look like motion.
const REMEMBERED: f64 = 1e-3;

#[derive(Clone, Copy, Default)]
pub struct Sleep {
    peak: f64,
    quiet_for: f64,
    pub is_asleep: bool,
}

impl Sleep {
    /// Notes `span` seconds at whose end it had these energies. It falls asleep after `patience` seconds of quiet.
    pub fn note(&mut self, [kinetic_energy, strain_energy]: [f64; 2], span: f64, patience: f64) {
        self.peak = self.peak.max(kinetic_energy).max(REMEMBERED * strain_energy);
        self.quiet_for = if kinetic_energy <= QUIET * self.peak { self.quiet_for + span } else { 0.0 };
        // One look may catch a vibration at its turning point.
        self.is_asleep = self.quiet_for >= patience.max(3.5 * span);
    }

    pub fn wake(&mut self) {
        *self = Self { peak: self.peak * if self.is_asleep { REMEMBERED } else { 1.0 }, ..Self::default() };
    }
}
