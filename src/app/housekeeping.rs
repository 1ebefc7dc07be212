//! The window's use of its home: settings, copies of unsaved work, and thumbnails.

use super::gallery::Thumbnails;
use super::home::{Home, Settings};
use super::recovery::{Keeper, Orphan};
use super::{Action, App, Dialog, theme};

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
            Some(lecture) => lecture.fit_type(&self.context),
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
