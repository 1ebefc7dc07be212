//! Lecture mode, and turning pages.

use crate::study::Source;
use eframe::egui::{Context, Vec2, vec2};

/// The zoom is chosen so that the screen holds about this many points.
const SLIDE: Vec2 = vec2(1024.0, 590.0);

pub struct Lecture {
    /// The size of the screen that the zoom was fitted to. Until that changes, the user may change the zoom.
    fitted_screen: Vec2,
    /// Whether the scene has unsaved work from before the lecture.
    pub has_earlier_work: bool,
}

impl Lecture {
    pub fn new(has_earlier_work: bool) -> Self {
        Self { fitted_screen: Vec2::ZERO, has_earlier_work }
    }

    pub fn fit_zoom(&mut self, context: &Context) {
        let screen = context.content_rect().size() * context.zoom_factor();
        if (screen - std::mem::replace(&mut self.fitted_screen, screen)).length() > 4.0 {
            context.set_zoom_factor(((screen / SLIDE).min_elem() * 8.0).round().max(8.0) / 8.0);
        }
    }
}

/// Where a scene stands among those that Page Up and Page Down reach.
pub struct Page {
    /// The last scene asked for, even if it would not open, so that a broken file can be passed.
    source: Source,
    pub index: usize,
    pub count: usize,
}

impl Page {
    pub fn of(source: &Source) -> Self {
        let (pages, index) = source.pages();
        Self { source: source.clone(), index, count: pages.len() }
    }

    /// The scene that is this many pages further on.
    pub fn neighbour(&self, offset: isize) -> Option<Source> {
        let (pages, index) = self.source.pages();
        pages.get(index.checked_add_signed(offset)?).cloned()
    }
}
