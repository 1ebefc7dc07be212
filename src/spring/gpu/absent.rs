//! Takes the place of the GPU back end without the `gpu` feature. Its types have no values.

use crate::error::DeviceError;
use crate::frame::Paint;
use crate::gpu::Gpu;
use crate::spring::boundary::Boundary;
use crate::spring::model::Model;
use crate::spring::points::Points;
use crate::spring::step::{Step, Totals};
use glam::DVec3;
use std::sync::Arc;

pub enum Engine {}

impl Engine {
    pub fn new(gpu: Gpu, _: Arc<Model>) -> Result<Self, DeviceError> {
        match gpu {}
    }

    pub fn gpu(&self) -> &Gpu {
        match *self {}
    }

    pub fn begin_from_host(&mut self, _: &Points) {
        match *self {}
    }

    pub fn begin_from_device(&mut self, _: &DeviceState) -> Result<(), DeviceError> {
        match *self {}
    }

    pub fn run(&mut self, _: &Arc<Boundary>, _: &[Step]) -> Result<(), DeviceError> {
        match *self {}
    }

    pub fn finish(&mut self, _: &Arc<Boundary>, _: usize) -> Result<(DeviceState, Totals), DeviceError> {
        match *self {}
    }
}

#[derive(Clone)]
pub enum DeviceState {}

impl DeviceState {
    pub fn bytes(&self) -> usize {
        match *self {}
    }

    pub fn download(&self) -> Result<Points, DeviceError> {
        match *self {}
    }

    pub fn displacements(&self, _: &[u32]) -> Result<Vec<DVec3>, DeviceError> {
        match *self {}
    }

    pub fn paint(&self, _: DVec3, _: Option<(usize, Option<usize>)>) -> Result<Paint, DeviceError> {
        match *self {}
    }
}
