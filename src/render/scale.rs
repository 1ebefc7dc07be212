//! The scales that all panes share: values to colours, and forces to lengths.

use super::Pane;
use crate::frame::Channel;

/// A body has collapsed if an element has less than this share of its volume left. Its stresses then have no bound.
const COLLAPSED: f64 = 0.1;

/// A collapsed body is left off the colour scale if it would widen that by more than this factor.
const OUTLYING: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scales {
    pub color: Option<ColorScale>,
    /// The force that the longest arrow stands for, in newtons.
    pub force: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorScale {
    pub channel: Channel,
    pub range: [f64; 2],
    /// Whether the middle of the range is the neutral value.
    pub diverges: bool,
}

/// The least of `digits` times a power of ten that is `value` or more. `digits` ascend from 1.
pub fn round_step(value: f64, digits: &[f64]) -> f64 {
    let decade = 10f64.powf(value.log10().floor());
    digits.iter().chain(&[10.0]).map(|digit| digit * decade).find(|&step| step >= value).unwrap_or(value)
}

/// A round limit that covers `value`, with hysteresis so that it does not flicker.
fn with_hysteresis(limit: f64, value: f64) -> f64 {
    if (0.3 * limit..=limit).contains(&value) { limit } else { round_step(value, &[1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0]) }
}

/// For each coloured body of a pane: how far its values go from `neutral`, and whether it has collapsed.
fn deviations(pane: &Pane, neutral: f64) -> impl Iterator<Item = (f64, bool)> {
    pane.frame.bodies.iter().zip(&pane.paints).filter_map(move |(body, paint)| {
        let [low, high] = paint.range?;
        Some(((high - neutral).max(neutral - low), body.measurements.get("min_j").is_some_and(|j| j < COLLAPSED)))
    })
}

/// How far from `neutral` the colours must go, if any body has them.
fn max_deviation(panes: &[Pane], neutral: f64) -> Option<f64> {
    let all = || panes.iter().flat_map(|pane| deviations(pane, neutral));
    let sound = all().filter(|(_, is_collapsed)| !is_collapsed).map(|(reach, _)| reach).fold(0.0, f64::max);
    all().map(|(reach, _)| reach).filter(|&reach| sound == 0.0 || reach <= OUTLYING * sound).reduce(f64::max)
}

impl Scales {
    /// The notes on a pane that is drawn with these scales.
    pub fn notes(&self, pane: &Pane) -> Vec<String> {
        pane.notes(self.color.is_some_and(|scale| scale.leaves_out(pane)))
    }

    /// Widens the scales to hold these panes too.
    pub fn cover(&mut self, panes: &[Pane]) {
        let mut own = Self::default();
        own.follow(panes);
        let colors = self.color.into_iter().chain(own.color);
        self.color = colors.max_by(|a, b| a.range[1].total_cmp(&b.range[1]));
        self.force = self.force.max(own.force);
    }

    /// Widens or narrows the scales to suit these panes.
    pub fn follow(&mut self, panes: &[Pane]) {
        let holds = panes.iter().flat_map(|pane| &pane.frame.bodies).flat_map(|body| &body.holds);
        let on_colliders = panes.iter().flat_map(|pane| &pane.frame.colliders).map(|collider| collider.force);
        let at_contacts = panes.iter().flat_map(|pane| &pane.frame.rigid.contacts).map(|contact| contact.normal_force);
        let on_bodies = panes
            .iter()
            .flat_map(|pane| &pane.frame.bodies)
            .filter_map(|body| body.measurements.vector("contact_force"));
        let strongest = holds
            .map(|hold| hold.force)
            .chain(on_colliders)
            .chain(on_bodies)
            .chain(at_contacts)
            .map(|force| force.length())
            .fold(0.0, f64::max);
        self.force = with_hysteresis(self.force, strongest);

        self.color = panes.first().and_then(|pane| pane.channel).and_then(|channel| {
            let neutral = channel.field.neutral;
            let old = self.color.filter(|old| old.channel == channel).map_or(0.0, |old| old.range[1] - neutral);
            let reach = with_hysteresis(old, max_deviation(panes, neutral)?);
            let diverges = channel.component.is_some() || channel.field.is_signed;
            Some(ColorScale {
                channel,
                range: [neutral - if diverges { reach } else { 0.0 }, neutral + reach],
                diverges,
            })
        });
    }
}

impl ColorScale {
    /// The colour at a share of the range. Both maps can be read with any common colour blindness.
    pub fn color(diverges: bool, share: f64) -> [u8; 3] {
        if !diverges {
            return colorous::VIRIDIS.eval_continuous(0.12 + 0.88 * share).into_array();
        }
        // The middle is darkened, so that it stands out against the backdrop.
        let shade = 1.0 - 0.11 * (1.0 - (2.0 * share - 1.0).abs()).powi(2);
        let color = colorous::RED_BLUE.eval_continuous(0.95 - 0.9 * share).into_array();
        color.map(|channel| (f64::from(channel) * shade) as u8)
    }

    /// Whether the pane has a collapsed body that goes beyond it.
    fn leaves_out(&self, pane: &Pane) -> bool {
        let neutral = self.channel.field.neutral;
        deviations(pane, neutral).any(|(reach, is_collapsed)| is_collapsed && neutral + reach > self.range[1])
    }

    /// The factor and offset that take a value to its share of the range.
    pub(super) fn mapping(&self) -> [f64; 2] {
        let [low, high] = self.range;
        if high - low > 1e-30 {
            [1.0 / (high - low), -low / (high - low)]
        } else {
            [0.0, if self.diverges { 0.5 } else { 0.0 }]
        }
    }
}
