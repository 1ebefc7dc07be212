//! The files of one run.

use crate::export::{Collection, Folder, History, cannot_write, write_vtu};
use crate::frame::Frame;
use crate::scene::{Document, Scene};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const HISTORY: &str = "history.csv";
const COLLECTION: &str = "run.pvd";
/// The scene takes the first of these names that is free.
const SCENES: [&str; 2] = ["scene.toml", "scene-repeat.toml"];

pub struct Results {
    folder: Folder,
    scene_file: PathBuf,
    history: History,
    collection: Collection,
    /// The last frame whose meshes are written.
    written: Option<usize>,
}

fn mesh_name(body: &str, frame: usize) -> String {
    format!("{body}_{frame:04}.vtu")
}

impl Results {
    /// Replaces the results of an earlier run, or changes none of them if any other file is in the way.
    /// `repeat` is the scene to save, `first` its frame 0, and `given` the scene file that the run came from.
    pub fn create(path: &Path, repeat: &Scene, first: &Frame, given: Option<&Path>) -> Result<Self, String> {
        let mut folder = Folder::open(path)?;
        let inputs: Vec<PathBuf> =
            repeat.mesh_files().chain(given.map(PathBuf::from)).filter_map(|path| path.canonicalize().ok()).collect();
        let is_input = |path: &Path| path.canonicalize().is_ok_and(|path| inputs.contains(&path));
        let check = |name: &str| match is_input(&path.join(name)) {
            true => Err(cannot_write(&path.join(name), "the run reads that file; give --out another folder")),
            false => Ok(folder.check_free(name)?),
        };
        let scene = check(SCENES[0]).map(|()| SCENES[0]).or_else(|_| check(SCENES[1]).map(|()| SCENES[1]))?;
        [HISTORY, COLLECTION].into_iter().try_for_each(check)?;
        meshes_in_the_way(path, first, repeat.last_frame())?.iter().try_for_each(|name| check(name))?;

        // The scene comes first, so that a full disk is found out while the earlier results are still there.
        let scene_file = folder.begin(scene)?;
        Document::of(repeat).save(&scene_file)?;
        folder.clear(|file| file == scene_file || is_input(file))?;
        folder.complete(scene)?;
        let history = History::create(&folder.begin(HISTORY)?)?;
        let collection = Collection::create(&folder.begin(COLLECTION)?)?;
        Ok(Self { folder, scene_file, history, collection, written: None })
    }

    pub fn add(&mut self, frame: &Frame, with_meshes: bool) -> Result<(), String> {
        self.history.append(frame, with_meshes)?;
        if with_meshes { self.write_meshes(frame) } else { Ok(()) }
    }

    fn write_meshes(&mut self, frame: &Frame) -> Result<(), String> {
        for (index, body) in frame.bodies.iter().enumerate() {
            let name = mesh_name(&body.name, frame.index);
            write_vtu(&self.folder.begin(&name)?, &*body.state)?;
            self.collection.add(frame.time, index, &name)?;
            self.folder.complete(&name)?;
        }
        self.written = Some(frame.index);
        Ok(())
    }

    /// `last` is the last good frame, which is always written. Returns the path of the saved scene.
    pub fn finish(mut self, last: &Frame) -> Result<PathBuf, String> {
        if self.written != Some(last.index) {
            self.write_meshes(last)?;
        }
        [HISTORY, COLLECTION].into_iter().try_for_each(|name| self.folder.complete(name))?;
        Ok(self.scene_file)
    }
}

/// The names in a folder that the meshes of these bodies may take, up to frame `last`.
fn meshes_in_the_way(folder: &Path, first: &Frame, last: usize) -> Result<Vec<String>, String> {
    let bodies: HashSet<&str> = first.bodies.iter().map(|body| &*body.name).collect();
    let is_taken = |name: &String| {
        let parts = name.strip_suffix(".vtu").and_then(|stem| stem.rsplit_once('_'));
        parts.is_some_and(|(body, frame)| {
            bodies.contains(body) && frame.parse().is_ok_and(|frame| frame <= last && mesh_name(body, frame) == *name)
        })
    };
    let entries = std::fs::read_dir(folder).map_err(|cause| cannot_write(folder, cause))?;
    Ok(entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).filter(is_taken).collect())
}
