//! Lecture mode, turning pages, and the settings that a lecturer changes.

use super::gallery::Thumbnails;
use super::home::{Home, Settings};
use super::recovery::{Keeper, Orphan};
use super::{Action, App, Dialog, theme};
use crate::study::Source;
use eframe::egui::{Vec2, ViewportCommand, vec2};

/// The type is made so large that the screen holds about this many points.
const SLIDE: Vec2 = vec2(1024.0, 590.0);

pub struct Lecture {
    /// The size of the screen that the type was fitted to. Until that changes, the user may change the type.
    fitted: Vec2,
    /// Whether the scene has unsaved work from before the lecture.
    pub has_earlier_work: bool,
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
    /// Takes its settings from there, keeps unsaved work there, and offers back any that it finds.
    pub fn at_home(mut self, home: Home) -> Self {
        self.settings = home.settings();
        self.context.set_zoom_factor(self.settings.zoom);
        let orphans = Orphan::all_in(&home.drafts);
        self.dialog = (!orphans.is_empty()).then_some(Dialog::Recover(orphans));
        (self.keeper, self.home) = (Some(Keeper::start(home.drafts.clone())), Some(home));
        self
    }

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

    /// The scene behind it waits, since its pictures need the processor.
    pub(super) fn show_gallery(&mut self) {
        let cache = self.home.as_ref().map(|home| home.thumbnails.clone());
        let thumbnails = Thumbnails::start(self.gpu.clone(), cache, self.settings.dark, self.context.clone());
        (self.dialog, self.plays_after_gallery) = (Some(Dialog::Gallery(thumbnails)), self.report.is_playing);
        self.apply(Action::Play(false));
    }

    pub(super) fn change_settings(&mut self, settings: Settings) {
        if std::mem::replace(&mut self.settings, settings) != settings {
            self.home.iter().for_each(|home| home.keep(settings));
        }
    }

    /// Once a frame: fits the type to the screen, and keeps what has changed.
    pub(super) fn keep_house(&mut self, was_lecturing: bool) {
        let (zoom, mut settings) = (self.context.zoom_factor(), self.settings);
        match &mut self.lecture {
            Some(lecture) => {
                let screen = self.context.content_rect().size() * zoom;
                if (screen - std::mem::replace(&mut lecture.fitted, screen)).length() > 4.0 {
                    self.context.set_zoom_factor(((screen / SLIDE).min_elem() * 8.0).round().max(8.0) / 8.0);
                }
            }
            // A new size takes effect at the next frame.
            None if !was_lecturing => settings.zoom = zoom,
            None => {}
        }
        self.change_settings(settings);
        if theme::is_dark(&self.context) != settings.dark {
            theme::choose(&self.context, settings.dark);
            self.context.request_repaint();
        }
        if !matches!(self.dialog, Some(Dialog::Gallery(_))) && std::mem::take(&mut self.plays_after_gallery) {
            self.apply(Action::Play(true));
        }
        let is_given_up = self.is_closing && self.gpu.check().is_ok();
        self.keeper.iter_mut().for_each(|keeper| keeper.follow(Some(&self.session).filter(|_| !is_given_up)));
    }
}
