//! Takes the place of the twin without the `twin` feature, where a body that asks for one is refused.

use crate::contact::Placed;
use crate::rigid::environment::{Environment, Interval};
use crate::rigid::model::Model;
use crate::rigid::state::Kinematics;
use glam::DVec3;
use std::convert::Infallible;
use std::sync::Arc;

#[derive(Clone)]
pub struct Twin {
    pub body: usize,
    pub name: Arc<str>,
    pub dt: f64,
    pub contact_force: DVec3,
    never: Infallible,
}

impl Twin {
    pub const BYTES: usize = 0;

    pub fn follow(_: usize, _: &Arc<Model>, _: &Arc<Environment>, _: &[Placed], _: Option<Self>) -> Option<Self> {
        None
    }

    pub fn advance(&mut self, _: &Interval) {
        match self.never {}
    }

    pub fn kinematics(&self) -> Kinematics {
        match self.never {}
    }

    pub fn is_asleep(&self) -> bool {
        match self.never {}
    }
}
