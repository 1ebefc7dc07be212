//! Small pictures of the gallery's scenes. They are drawn when they are first wanted, and kept in the cache.

use crate::app::task::{Reporter, Task};
use crate::export::write_png;
use crate::gpu::Gpu;
use crate::render::Renderer;
use crate::scene::gallery::{self, Entry};
use crate::study::{self, Shot};
use crate::world::{Backend, ModelCache};
use eframe::egui;
use glam::UVec2;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const SIZE: UVec2 = UVec2::new(384, 216);

/// One for each scene of the gallery. Work on the missing ones stops when this is dropped.
pub struct Thumbnails {
    textures: Vec<Option<egui::TextureHandle>>,
    task: Task<Thumbnail>,
}

/// The index of a scene in the gallery, and its pixels as rows of RGBA.
type Thumbnail = (usize, Vec<u8>);

impl Thumbnails {
    pub fn start(gpu: Gpu, cache: Option<PathBuf>, is_dark: bool, context: &egui::Context) -> Self {
        let work = move |reporter: &Reporter<Thumbnail>| load_all(&gpu, cache.as_deref(), is_dark, reporter);
        Self { textures: vec![None; gallery::ALL.len()], task: Task::stream("thumbnails", context, work) }
    }

    /// Takes in those that have become ready.
    pub fn poll(&mut self, context: &egui::Context) {
        while let Some((index, pixels)) = self.task.poll() {
            let image = egui::ColorImage::from_rgba_unmultiplied(SIZE.to_array().map(|side| side as usize), &pixels);
            let texture = context.load_texture(gallery::ALL[index].name, image, egui::TextureOptions::LINEAR);
            self.textures[index] = Some(texture);
        }
    }

    pub fn get(&self, index: usize) -> Option<&egui::TextureHandle> {
        self.textures[index].as_ref()
    }
}

/// Sends those of the cache first, and then draws the others.
fn load_all(gpu: &Gpu, cache: Option<&Path>, is_dark: bool, reporter: &Reporter<Thumbnail>) {
    let file = |entry: &Entry| cache.map(|folder| folder.join(file_name(entry, is_dark)));
    let mut missing = Vec::new();
    for (index, entry) in gallery::ALL.iter().enumerate() {
        match file(entry).and_then(|file| read(&file)) {
            Some(pixels) => reporter.send((index, pixels)),
            None => missing.push((index, entry)),
        }
    }
    let mut renderer = None;
    for (index, entry) in missing.into_iter().take_while(|_| !reporter.is_cancelled()) {
        let renderer = renderer.get_or_insert_with(|| Renderer::new(gpu.clone()));
        let Some(pixels) = draw(entry, gpu, renderer, is_dark, &|_| !reporter.is_cancelled()) else { continue };
        reporter.send((index, pixels.clone()));
        // If the cache cannot be written, the picture is drawn again the next time.
        if let (Some(Ok(())), Some(file)) = (cache.map(std::fs::create_dir_all), file(entry)) {
            drop(write_png(&file, SIZE.into(), &pixels));
        }
    }
}

/// The name changes when the scene or the program does.
fn file_name(entry: &Entry, is_dark: bool) -> String {
    let mut sum = flate2::Crc::new();
    for text in &[entry.text, env!("CARGO_PKG_VERSION")] {
        sum.update(text.as_bytes());
    }
    format!("{}-{}-{:08x}.png", entry.name, if is_dark { "dark" } else { "light" }, sum.sum())
}

fn read(file: &Path) -> Option<Vec<u8>> {
    let mut reader = png::Decoder::new(std::io::BufReader::new(std::fs::File::open(file).ok()?)).read_info().ok()?;
    let mut pixels = vec![0; 4 * SIZE.element_product() as usize];
    let facts = reader.next_frame(&mut pixels).ok()?;
    (facts.width == SIZE.x && facts.buffer_size() == pixels.len()).then_some(pixels)
}

fn draw(
    entry: &Entry,
    gpu: &Gpu,
    renderer: &mut Renderer,
    is_dark: bool,
    is_wanted: study::Progress,
) -> Option<Vec<u8>> {
    let setups = entry.document().setups().ok()?;
    let model_cache = Arc::new(ModelCache::new(Backend::Auto));
    model_cache.share(gpu.clone());
    let scene = &setups[0].scene;
    let frame = (scene.view.poster.unwrap_or(0.0) * scene.world.fps).round() as usize;
    study::picture(
        &setups,
        &model_cache,
        renderer,
        &Shot { frame, size: SIZE, camera: None, is_dark, is_bare: true },
        is_wanted,
    )
    .ok()
}
