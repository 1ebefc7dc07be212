//! Controls that are tied to the keys of one table of the scene.

use crate::app::Action;
use crate::app::Change;
use crate::app::widgets::{Quantity, choice, vector};
use crate::scene::KeyPath;
use eframe::egui::Ui;
use glam::DVec3;
use serde::Serialize;

pub struct Form<'a> {
    pub at: KeyPath,
    pub actions: &'a mut Vec<Action>,
}

impl Form<'_> {
    /// `key` may have dots in it.
    fn path(&self, key: &str) -> KeyPath {
        key.split('.').fold(self.at.clone(), |path, key| path.key(key))
    }

    /// Changes that follow one another are made together, since the scene may not be valid between them.
    pub fn change(&mut self, change: Change) {
        match self.actions.last_mut() {
            Some(Action::Edit(changes)) => changes.push(change),
            _ => self.actions.push(change.into()),
        }
    }

    pub fn set(&mut self, key: &str, data: &impl Serialize) {
        self.change(Change::set(self.path(key), data));
    }

    pub fn remove(&mut self, key: &str) {
        self.change(Change::Remove(self.path(key)));
    }

    /// Shows nothing while the value is not known.
    pub fn number(&mut self, ui: &mut Ui, key: &str, value: Option<f64>, quantity: Quantity) {
        let Some(value) = value else { return };
        super::parameters::register(ui, self.path(key), value, &quantity);
        if let Some(new) = quantity.ui(ui, value) {
            self.set(key, &new);
        }
    }

    /// `speed` is the change for each point that a field is dragged.
    pub fn vector(&mut self, ui: &mut Ui, key: &str, value: DVec3, [name, tip]: [&str; 2], speed: f64) {
        if let Some(new) = vector(ui, name, tip, value, speed, 0..3) {
            self.set(key, &new);
        }
    }

    pub fn choice<'a, T: Copy + PartialEq + Serialize>(
        &mut self,
        ui: &mut Ui,
        key: &str,
        value: T,
        options: impl IntoIterator<Item = (T, &'a str, &'a str)>,
    ) {
        if let Some(new) = choice(ui, value, options) {
            self.set(key, &new);
        }
    }
}
