//! Lecture mode, and turning pages.

use super::{Action, App};
use crate::study::Source;
use eframe::egui::{Context, Vec2, ViewportCommand, vec2};

/// The type is made so large that the screen holds about this many points.
const SLIDE: Vec2 = vec2(1024.0, 590.0);

pub struct Lecture {
    /// The size of the screen that the type was fitted to. Until that changes, the user may change the type.
    fitted: Vec2,
    /// Whether the scene has unsaved work from before the lecture.
    pub has_earlier_work: bool,
}

impl Lecture {
    pub fn fit_type(&mut self, context: &Context) {
        let screen = context.content_rect().size() * context.zoom_factor();
        if (screen - std::mem::replace(&mut self.fitted, screen)).length() > 4.0 {
            context.set_zoom_factor(((screen / SLIDE).min_elem() * 8.0).round().max(8.0) / 8.0);
        }
    }
}

/// Where a scene stands among those that Page Up and Page Down reach.
pub struct Page {
    /// The last one asked for, even if it would not open, so that a broken file can be passed.
    source: Source,
    pub index: usize,
    pub count: usize,
}

impl Page {
    pub fn of(source: &Source) -> Self {
        let (pages, index) = source.pages();
        Self { source: source.clone(), index, count: pages.len() }
    }
}

impl App {
    pub fn is_lecturing(&self) -> bool {
        self.lecture.is_some()
    }

    pub(super) fn set_lecturing(&mut self, is_lecturing: bool) {
        if is_lecturing == self.is_lecturing() {
            return;
        }
        self.lecture =
            is_lecturing.then(|| Lecture { fitted: Vec2::ZERO, has_earlier_work: self.session.is_changed() });
        self.shows_panels = true;
        self.context.send_viewport_cmd(ViewportCommand::Fullscreen(is_lecturing));
        self.context.set_zoom_factor(self.settings.zoom);
    }

    /// What is changed before an audience is a demonstration, and no question must come between two pages.
    pub(super) fn has_work_to_ask_about(&self) -> bool {
        self.session.is_changed() && self.lecture.as_ref().is_none_or(|lecture| lecture.has_earlier_work)
    }

    pub(super) fn turn_page(&mut self, by: isize) {
        let (pages, index) = self.page.source.pages();
        if let Some(page) = index.checked_add_signed(by).and_then(|index| pages.get(index)) {
            self.apply(Action::Open(page.clone()));
        }
    }
}
