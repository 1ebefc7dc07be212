//! The scene that a bare mesh file gets: one static body, each piece held at its base, just stiff enough to sag a little.

use crate::frame::State;
use crate::material::Model;
use crate::mesh::{Bounds, Region, Selection, Side, read};
use crate::scene::{Document, HoldSpec, KeyPath, Meets, SceneError, value_of};
use crate::world::{Command, ModelCache, World};
use glam::DVec3;
use std::path::Path;
use std::sync::Arc;

/// How far the body should sag, as a share of its diagonal.
const SAG: f64 = 0.03;

/// Where an element loses more than this share of its volume, a finer mesh would crease over the base's rim. The body is
/// then made stiffer in proportion, by up to the second.
const SQUEEZE: f64 = 0.06;
const MOST_STIFFENING: f64 = 4.0;

/// What the user says of a mesh file. It replaces what the file says of itself, or else metres and y.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Import {
    /// Its unit of length.
    pub units: Option<Units>,
    /// Its axis that points up.
    pub up: Option<Up>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Units {
    M,
    Cm,
    Mm,
    In,
}

impl Units {
    fn in_metres(self) -> f64 {
        match self {
            Self::M => 1.0,
            Self::Cm => 0.01,
            Self::Mm => 0.001,
            Self::In => 0.0254,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Up {
    X,
    Y,
    Z,
}

pub fn scene_for_mesh(path: &Path, import: Import, model_cache: &Arc<ModelCache>) -> Result<Document, String> {
    let file = value_of(&path.file_name().unwrap_or_default().to_string_lossy());
    let text = format!(
        "format = 1\ntitle = {file}\nabout = \"Held at its base, and sagging under its own weight. Grab it and pull.\"\n\n\
         [[body]]\nname = \"body\"\nsolver = \"fem\"\nmesh = {file}\n\
         material = {{ young = 1e6, poisson = 0.4, density = 1000 }}\n"
    );
    let name = format!("the scene made for {}", path.display());
    let mut document = Document::parse(&text, &name, path.parent().unwrap_or(Path::new("")))?;
    let body = KeyPath::body(0);
    if let Some(units) = import.units {
        let scale = units.in_metres() / read::unit(path).map_err(|cause| format!("error: {cause}"))?;
        if scale != 1.0 {
            document.set(0, &body.key("scale"), scale.into())?;
        }
    }
    let build = |document: &mut Document, rotation: DVec3| {
        if rotation != DVec3::ZERO || document.text().contains("rotation = [") {
            document.set(0, &body.key("rotation"), value_of(&rotation))?;
        }
        let to_error = |SceneError { message, .. }| match message.starts_with(&path.display().to_string()) {
            true => format!("error: {message}"),
            false => format!("error: {}: {message}", path.display()),
        };
        World::unrefined(document.setups()?[0].scene.clone(), model_cache.clone()).map_err(to_error)
    };
    // Where reading has turned the file's z up, each rotation also takes that turn back.
    let upright = match (import.up, read::is_converted(path)) {
        (None, _) | (Some(Up::Y), false) | (Some(Up::Z), true) => DVec3::ZERO,
        (Some(Up::X), false) => DVec3::Z * 90.0,
        (Some(Up::Z), false) => DVec3::new(-90.0, 0.0, 0.0),
        (Some(Up::X), true) => DVec3::ONE.normalize() * 120.0,
        (Some(Up::Y), true) => DVec3::X * 90.0,
    };
    // A flat mesh is a 2D body, and is turned into the plane z = 0 from whichever it lies in.
    let world = build(&mut document, upright).or_else(|error| {
        match read::read(path).ok().and_then(|mesh| mesh.bounds().flat_axis()) {
            Some(axis) => build(&mut document, [DVec3::Y, DVec3::X, DVec3::ZERO][axis] * 90.0),
            None => Err(error),
        }
    })?;
    let state = world.frame().bodies[0].state.clone();
    let mesh = state.mesh();
    let base = HoldSpec { name: Some("base".into()), select: bases(&*state), ..HoldSpec::default() };
    document.push(&body.key("pin"), value_of(&base))?;
    let young = stiffness_that_sags(world, &document, mesh.bounds().diagonal())?;
    document.set(0, &body.key("material").key("young"), young.into())?;
    Ok(document)
}

/// The Young's modulus at which the body sags by about [`SAG`]. It takes trial solves, since size alone does not tell.
fn stiffness_that_sags(mut world: World, document: &Document, diagonal: f64) -> Result<f64, String> {
    let mut scene = (*document.setups()?[0].scene).clone();
    // A trial may be far too soft, and would only be slowed by meeting itself.
    scene.bodies[0].meets = Meets::Nothing;
    let own_model = scene.bodies[0].material.model;
    let mut sag = |model: Model, young: f64| {
        scene.bodies[0].material.model = model;
        scene.bodies[0].material.young = Some(young);
        world
            .apply(Command::Edit(Arc::new(scene.clone())), &())
            .and_then(|()| world.apply(Command::Reset, &()))
            .ok()?;
        let moves = world.frame().bodies[0].state.field(0).ok()?;
        Some(moves.chunks_exact(3).map(|moved| DVec3::from_slice(moved).length()).fold(0.0, f64::max) / diagonal)
    };
    // Linear sag goes as 1 / E. An upright body may buckle before it sags that far, and then must be stiffer.
    let weight_stress = 1000.0 * 9.81 * diagonal;
    let mut young = weight_stress * sag(Model::Linear, weight_stress).unwrap_or(1.0).max(1e-3) / SAG;
    let rounded = |young: f64| format!("{young:.1e}").parse().unwrap_or(young);
    for _ in 0..12 {
        young = rounded(young);
        if sag(own_model, young).is_some_and(|sag| sag < 2.0 * SAG) {
            break;
        }
        young *= 2.0;
    }
    let least_volume = world.frame().bodies[0].measurements.get("min_j").unwrap_or(1.0);
    Ok(rounded(young * ((1.0 - least_volume) / SQUEEZE).clamp(1.0, MOST_STIFFENING)))
}

/// The lowest part of each piece, deep enough to stand on.
fn bases(state: &dyn State) -> Selection {
    let mesh = state.mesh();
    let pieces = mesh.pieces();
    // Other solvers use the surface's own vertices, which may lie just outside its filling.
    let mut carried: Vec<Bounds> = mesh.points.iter().map(|&point| Bounds::of([point])).collect();
    for (&point, carrier) in state.skin().points.iter().zip(state.carriers()) {
        let bounds = &mut carried[carrier as usize];
        *bounds = bounds.union(Bounds::of([point]));
    }
    let base_of = |piece: &Vec<u32>| {
        let points = || piece.iter().map(|&point| mesh.points[point as usize]);
        let bounds =
            Bounds::of(piece.iter().flat_map(|&point| [carried[point as usize].low, carried[point as usize].high]));
        let slice = |depth: f64| Bounds { high: bounds.high.with_y(bounds.low.y + depth * bounds.size().y), ..bounds };
        let is_wide_enough = |&depth: &f64| {
            let held: Vec<DVec3> = points().filter(|at| at.y <= slice(depth).high.y).collect();
            let spread = Bounds::of(held.iter().copied()).size();
            held.len() >= if mesh.is_planar() { 2 } else { 3 }
                && spread.with_y(0.0).cmpge(0.15 * bounds.size().with_y(0.0)).all()
        };
        let depth = [0.04, 0.08, 0.15, 0.3, 0.5].into_iter().find(is_wide_enough).unwrap_or(0.75);
        if pieces.len() == 1 {
            return Region { depth: Some(depth), ..Region::side(Side::LowY) };
        }
        let Bounds { low, high } = slice(depth).grown(1e-6 * bounds.diagonal());
        Region { corners: Some([low, high]), ..Region::default() }
    };
    Selection(pieces.iter().map(base_of).collect())
}
