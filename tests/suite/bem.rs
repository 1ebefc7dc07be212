//! Boundary elements. This file has what their tests share.

mod accuracy;
mod depth;
mod estimate;
mod exact;
mod holds;
mod lifecycle;
mod probe;

use crate::surface::{block, soup};
use glam::DVec3;
use pliant::bem::{BemBody, Elements, Parameters, Surface};
use pliant::body::{Body, Conditions, Hold, Load, LoadSize, SolveError};
use pliant::frame::{BodyFrame, HoldId};
use pliant::mesh::{Key, Mesh, Region, Selection, Side, sphere_surface};
use std::sync::Arc;

const BOTH: [Elements; 2] = [Elements::Linear, Elements::Constant];
const ALL: [Elements; 3] = [Elements::Linear, Elements::Constant, Elements::Quadratic];
/// Indices among the fields of a frame.
const NODE_DISPLACEMENT: usize = 0;
const FACE_DISPLACEMENT: usize = 1;
const TRACTION: usize = 2;

/// A body, and conditions that a test edits.
struct Rig {
    body: BemBody,
    mesh: Arc<Mesh>,
    conditions: Conditions,
}

fn material(poisson: f64, elements: impl Into<Option<Elements>>) -> Parameters {
    Parameters { shear: 1.0, poisson, elements: elements.into(), ..Parameters::default() }
}

impl Rig {
    fn new(mesh: &Mesh, parameters: Parameters) -> Self {
        let surface = Surface::new(mesh).unwrap();
        let mesh = surface.mesh().clone();
        Self { body: BemBody::new("b", surface, parameters).unwrap(), mesh, conditions: Conditions::default() }
    }

    /// A column of unit width along z, pinned at its foot by `base`.
    fn column(cells: u32, length: u32, parameters: Parameters) -> Self {
        let size = DVec3::new(1.0, 1.0, length.into());
        let mut rig = Self::new(&soup(block([cells, cells, cells * length], size)), parameters);
        rig.pin("base", Region::side(Side::LowZ));
        rig
    }

    /// A unit ball whose lowest quarter is pinned by `base`.
    fn ball(faces: usize, parameters: Parameters) -> Self {
        let mut rig = Self::new(&sphere_surface(1.0, faces), parameters);
        rig.pin("base", Region { depth: Some(0.25), ..Region::side(Side::LowY) });
        rig
    }

    fn hold(&mut self, id: HoldId, name: &str, region: Region) -> &mut Hold {
        let selection = Selection::from(region);
        let fixed = Hold::fixed(id, selection.points(&self.mesh).unwrap().into(), &self.mesh.points);
        let faces = Some(selection.faces(&self.mesh).unwrap().into());
        self.conditions.holds.push_mut(Hold { name: Some(name.into()), faces, ..fixed })
    }

    fn pin(&mut self, name: &str, region: Region) -> &mut Hold {
        self.hold(HoldId::Pin(self.conditions.holds.len()), name, region)
    }

    fn handle(&mut self, name: &str, region: Region, translate: DVec3) -> &mut Hold {
        let hold = self.hold(HoldId::Handle(self.conditions.holds.len()), name, region);
        hold.motion.keys.push(Key { translate, ..Key::default() });
        hold
    }

    fn load(&mut self, region: Region, size: LoadSize) -> &mut Load {
        let selection = Selection::from(region);
        let (nodes, faces) = (selection.points(&self.mesh).unwrap(), selection.faces(&self.mesh).unwrap());
        self.conditions.loads.push_mut(Load::on_surface(size, &nodes, &faces, &self.mesh).unwrap())
    }

    fn try_at(&mut self, time: f64) -> Result<BodyFrame, SolveError> {
        self.body.set_conditions(Arc::new(self.conditions.clone()));
        self.body.advance(time, &()).map(|()| self.body.frame())
    }

    fn solve(&mut self) -> BodyFrame {
        self.try_at(0.0).unwrap()
    }
}

fn vectors(frame: &BodyFrame, field: usize) -> Vec<DVec3> {
    frame.state.field(field).unwrap().chunks_exact(3).map(DVec3::from_slice).collect()
}

fn measured(frame: &BodyFrame, name: &str) -> DVec3 {
    frame.measurements.vector(name).unwrap()
}

/// The mean displacement of a side's faces, by area.
fn side_motion(frame: &BodyFrame, side: Side) -> DVec3 {
    let (mesh, moves) = (frame.state.mesh(), vectors(frame, FACE_DISPLACEMENT));
    let faces = Selection::from(Region::side(side)).faces(mesh).unwrap();
    let area = |face: &u32| mesh.measure(mesh.cell(*face as usize));
    faces.iter().map(|face| moves[*face as usize] * area(face)).sum::<DVec3>() / faces.iter().map(area).sum::<f64>()
}

/// The largest difference, as a share of the largest expected vector.
fn mismatch(found: &[DVec3], expected: &[DVec3]) -> f64 {
    assert!(found.len() == expected.len() && found.iter().all(|vector| vector.is_finite()));
    let gap = found.iter().zip(expected).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max);
    gap / expected.iter().map(|vector| vector.length()).fold(0.0, f64::max)
}

#[track_caller]
fn assert_fields(found: &[DVec3], expected: &[DVec3], tolerance: f64) {
    let error = mismatch(found, expected);
    println!("{}: off by {error:.1e}", std::panic::Location::caller());
    assert!(error <= tolerance, "off by {error:.2e}; the first is {}, not {}", found[0], expected[0]);
}

#[track_caller]
fn assert_vector(found: DVec3, expected: DVec3, tolerance: f64) {
    assert_fields(&[found], &[expected], tolerance);
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    let error = found / expected - 1.0;
    println!("{}: {found:.5e} is off by {error:+.1e}", std::panic::Location::caller());
    assert!(error.abs() <= tolerance, "{found} is not {expected}");
}
