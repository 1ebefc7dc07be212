//! What panels and tools may read.

use super::contact_fit::ContactFit;
use super::drag::LastDrag;
use super::lecture::Page;
use super::newton::NewtonView;
use super::{Focus, Report, Session, Tool};
use crate::frame::{BodyFrame, Frame, Stepping};
use crate::mesh::Bounds;
use crate::scene::{BodySpec, KeyPath, Scene, Solver};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct UiState<'a> {
    pub session: &'a Session,
    pub report: &'a Report,
    pub focus: Focus,
    pub tool: Tool,
    pub newton: Option<&'a NewtonView>,
    pub last_drag: Option<&'a LastDrag>,
    pub contact_fit: Option<&'a ContactFit>,
    /// Whether the scene's file has changed on disk while there is unsaved work.
    pub has_changed_file: bool,
    pub page: &'a Page,
    pub is_caught_up: bool,
    pub is_refining: bool,
    pub is_lecturing: bool,
}

impl<'a> UiState<'a> {
    /// The scene of the pane in focus.
    pub fn scene(self) -> &'a Scene {
        self.session.scene(self.focus.pane)
    }

    /// The body in focus.
    pub fn body(self) -> &'a BodySpec {
        &self.scene().bodies[self.focus.body]
    }

    pub fn body_path(self) -> KeyPath {
        KeyPath::body(self.focus.body)
    }

    /// The latest frame of the pane in focus, once the worker has made one.
    pub fn frame(self) -> Option<&'a Frame> {
        self.report.panes.get(self.focus.pane).map(|pane| &pane.frame)
    }

    pub fn body_frame(self) -> Option<&'a BodyFrame> {
        self.frame()?.bodies.iter().find(|body| self.body().stands_for(&body.name))
    }

    /// The value that the solver uses for a key of the body in focus. It is a default if the scene gives none.
    pub fn effective_value(self, key: &str) -> Option<f64> {
        self.report.statuses.get(self.focus.pane)?.constants.get(self.focus.body)?.get(key)
    }

    pub fn stepping(self) -> Option<Stepping> {
        match self.body().solver {
            Solver::Rigid => self.frame()?.rigid.stepping,
            _ => self.body_frame()?.status.stepping,
        }
    }

    /// The box around all that the pane in focus shows.
    pub fn scene_bounds(self) -> Bounds {
        self.report.panes.get(self.focus.pane).map_or(Bounds::EMPTY, |pane| pane.reach)
    }

    pub fn can_keep_drag(self) -> bool {
        self.last_drag.is_some_and(|drag| drag.is_current(self.session, self.report))
    }

    /// The pane that a tile of the view shows. The tiles of an overlay and of the Newton view show the pane in focus.
    pub fn pane_in_tile(self, tile: usize) -> usize {
        if Arc::ptr_eq(&self.report.shown, &self.report.panes) { tile } else { self.focus.pane }
    }
}
