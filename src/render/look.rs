//! The settings that all panes are drawn with.

use super::overlay;
use super::{Camera, Pane, Scales, Tile};
use crate::frame::Drawn;
use glam::UVec2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style {
    pub drawn: Drawn,
    pub wireframe: bool,
    pub ghost: bool,
    pub forces: bool,
    pub trails: bool,
    /// The place at rest of the element that shows its principal stretches.
    pub probe: Option<glam::DVec3>,
    pub is_dark: bool,
    /// Whether it goes without labels and legend, as a thumbnail does.
    pub is_bare: bool,
}

/// The legend would hide too much of several panes that are less than this many points high.
const LOW_PANE: f64 = 240.0;

impl Style {
    /// The pixels at the foot of a view of this `size` that the panes leave to the legend. With none, it lies over
    /// them.
    pub fn legend_strip(&self, panes: &[Pane], size: UVec2, pixels_per_point: f64) -> f64 {
        let strip = (f64::from(overlay::STRIP) * pixels_per_point).floor();
        let has_legend = !self.is_bare && panes.iter().any(|pane| pane.channel.is_some() && !pane.paints.is_empty());
        let is_low = || Tile::grid(size.as_dvec2(), panes.len())[0].size.y < LOW_PANE * pixels_per_point;
        if has_legend && panes.len() > 1 && is_low() && f64::from(size.y) > 3.0 * strip { strip } else { 0.0 }
    }
}

/// How all panes are seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    pub camera: Camera,
    pub style: Style,
    pub scales: Scales,
    pub pixels_per_point: f64,
}
