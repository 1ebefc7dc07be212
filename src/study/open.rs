//! What a user names as a scene: a scene file, a gallery scene, or a mesh, which gets a scene made for it.

use super::Error;
use crate::material::Model;
use crate::mesh::{Bounds, Mesh, Pose, Region, Selection, Side, read};
use crate::scene::{Document, HoldSpec, KeyPath, gallery, value_of};
use crate::world::{Command, Workshop, World};
use glam::DVec3;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How far a mesh's default scene lets it sag, as a share of its diagonal.
const SAG: f64 = 0.03;

#[derive(Clone)]
pub enum Source {
    Gallery(&'static gallery::Entry),
    SceneFile(PathBuf),
    MeshFile(PathBuf),
}

impl Source {
    pub fn named(name: &Path) -> Result<Self, Error> {
        if read::is_mesh(name) {
            return Ok(Self::MeshFile(name.into()));
        }
        if name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            return Ok(Self::SceneFile(name.into()));
        }
        gallery::find(&name.to_string_lossy()).map(Self::Gallery).map_err(|suggestion| {
            let meshes = read::extensions().collect::<Vec<_>>().join(", .");
            let hint = if name.is_file() { String::new() } else { format!("; {suggestion}") };
            Error::BadInput(format!(
                "error: {} is not a .toml scene, a mesh (.{meshes}) or a gallery scene{hint}",
                name.display()
            ))
        })
    }

    /// The gallery name, or the file's name without its folder.
    pub fn short_name(&self) -> String {
        match self {
            Self::Gallery(entry) => entry.name.into(),
            Self::SceneFile(path) | Self::MeshFile(path) => {
                path.file_name().unwrap_or_default().to_string_lossy().into()
            }
        }
    }

    /// The scene file, if that is what it is.
    pub fn scene_file(&self) -> Option<&Path> {
        if let Self::SceneFile(path) = self { Some(path) } else { None }
    }
}

/// The source's document, with `--set` assignments applied.
pub fn open(source: &Source, assignments: &[String], workshop: &Arc<Workshop>) -> Result<Document, Error> {
    let mut document = match source {
        Source::Gallery(entry) => entry.document(),
        Source::SceneFile(path) => Document::load(path).map_err(Error::BadInput)?,
        Source::MeshFile(path) => scene_for_mesh(path, workshop).map_err(Error::BadInput)?,
    };
    assignments.iter().try_for_each(|assignment| document.override_with(assignment)).map_err(Error::BadInput)?;
    Ok(document)
}

/// One static body, with each piece held at its base, and just stiff enough to sag a little.
fn scene_for_mesh(path: &Path, workshop: &Arc<Workshop>) -> Result<Document, String> {
    let mut mesh = read::read(path).map_err(|cause| format!("error: {cause}"))?;
    let file = value_of(&path.file_name().unwrap_or_default().to_string_lossy());
    let text = format!(
        "format = 1\ntitle = {file}\nabout = \"Held at its base, and sagging under its own weight. Grab it and pull.\"\n\n\
         [[body]]\nname = \"body\"\nsolver = \"fem\"\nmesh = {file}\n\
         material = {{ model = \"neo-hookean\", young = 1e6, poisson = 0.4, density = 1000 }}\n"
    );
    let mut document = Document::parse(&text, &path.display().to_string(), path.parent().unwrap_or(Path::new("")))?;
    let body = KeyPath::body(0);
    // A flat mesh that a modeller has laid on its ground plane is stood up.
    if let Some(axis @ (0 | 1)) = mesh.bounds().flat_axis() {
        let rotate = [DVec3::Y, DVec3::X][axis] * 90.0;
        mesh.place(DVec3::ONE, Pose { rotate, ..Pose::default() });
        document.set(0, &body.key("rotation"), value_of(&rotate))?;
    }
    let base = HoldSpec { name: Some("base".into()), select: bases(&mesh), ..HoldSpec::default() };
    document.push(&body.key("pin"), value_of(&base))?;

    let mut scene = (*document.setups()?[0].scene).clone();
    let refuse = |fault: crate::scene::Fault| format!("error: {}: {}", path.display(), fault.message);
    let mut world = World::new(Arc::new(scene.clone()), workshop.clone()).map_err(refuse)?;
    let mut sag = |model: Model, young: f64| {
        (scene.bodies[0].material.model, scene.bodies[0].material.young) = (model, Some(young));
        world
            .apply(Command::Edit(Arc::new(scene.clone())), &())
            .and_then(|()| world.apply(Command::Reset, &()))
            .ok()?;
        let moves = world.frame().bodies[0].state.field(0).ok()?;
        Some(
            moves.chunks_exact(3).map(|moved| DVec3::from_slice(moved).length()).fold(0.0, f64::max)
                / mesh.bounds().diagonal(),
        )
    };
    // Linear sag goes as 1 / E. An upright body may buckle before it sags that far, and then must be stiffer.
    let crushing = 1000.0 * 9.81 * mesh.bounds().diagonal();
    let mut young = crushing * sag(Model::Linear, crushing).unwrap_or(1.0).max(0.1) / SAG;
    for _ in 0..12 {
        young = format!("{young:.1e}").parse().unwrap_or(young);
        if sag(Model::NeoHookean, young).is_some_and(|sag| sag < 2.0 * SAG) {
            break;
        }
        young *= 2.0;
    }
    document.set(0, &body.key("material").key("young"), young.into())?;
    Ok(document)
}

/// The lowest part of each piece, deep enough to stand on.
fn bases(mesh: &Mesh) -> Selection {
    let pieces = mesh.pieces();
    let footing = |piece: &Vec<u32>| {
        let points = || piece.iter().map(|&point| mesh.points[point as usize]);
        let bounds = Bounds::of(points());
        let slice = |depth: f64| Bounds { high: bounds.high.with_y(bounds.low.y + depth * bounds.size().y), ..bounds };
        let is_firm = |&depth: &f64| {
            let held: Vec<DVec3> = points().filter(|at| at.y <= slice(depth).high.y).collect();
            let spread = Bounds::of(held.iter().copied()).size();
            held.len() >= if mesh.is_planar() { 2 } else { 3 }
                && spread.with_y(0.0).cmpge(0.15 * bounds.size().with_y(0.0)).all()
        };
        let depth = [0.04, 0.08, 0.15, 0.3, 0.5].into_iter().find(is_firm).unwrap_or(0.75);
        if pieces.len() == 1 {
            return Region { depth: Some(depth), ..Region::side(Side::LowY) };
        }
        let Bounds { low, high } = slice(depth).grown(1e-6 * bounds.diagonal());
        Region { corners: Some([low, high]), ..Region::default() }
    };
    Selection(pieces.iter().map(footing).collect())
}
