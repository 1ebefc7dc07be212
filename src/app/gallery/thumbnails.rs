//! Small pictures of the gallery's scenes. They are drawn when they are first wanted, and kept in the cache.

use crate::export::write_png;
use crate::gpu::Gpu;
use crate::render::Renderer;
use crate::scene::gallery::{self, Entry};
use crate::study::{self, Shot};
use crate::world::{Backend, Workshop};
use eframe::egui;
use glam::UVec2;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub const SIZE: UVec2 = UVec2::new(384, 216);

/// One for each scene of the gallery. Work on the missing ones stops when this is dropped.
pub struct Thumbnails(Arc<Vec<OnceLock<egui::TextureHandle>>>);

impl Thumbnails {
    pub fn start(gpu: Gpu, cache: Option<PathBuf>, is_dark: bool, context: egui::Context) -> Self {
        let all: Arc<Vec<_>> = Arc::new(gallery::ALL.iter().map(|_| OnceLock::new()).collect());
        let wanted = Arc::downgrade(&all);
        std::thread::spawn(move || {
            let file = |entry: &Entry| cache.as_ref().map(|folder| folder.join(file_name(entry, is_dark)));
            let show = |index: usize, pixels: &[u8]| {
                let image = egui::ColorImage::from_rgba_unmultiplied(SIZE.to_array().map(|side| side as usize), pixels);
                let texture = context.load_texture(gallery::ALL[index].name, image, egui::TextureOptions::LINEAR);
                wanted.upgrade().map(|all| all[index].set(texture));
                context.request_repaint();
            };
            let is_missing = |&(index, entry): &(usize, &Entry)| {
                file(entry).and_then(|file| read(&file)).map(|pixels| show(index, &pixels)).is_none()
            };
            let (is_wanted, mut renderer) = (|_| wanted.strong_count() > 0, None);
            for (index, entry) in gallery::ALL.iter().enumerate().filter(is_missing).collect::<Vec<_>>() {
                let renderer = renderer.get_or_insert_with(|| Renderer::new(gpu.clone()));
                let Some(pixels) = is_wanted(0.0).then(|| draw(entry, &gpu, renderer, is_dark, &is_wanted)).flatten()
                else {
                    continue;
                };
                show(index, &pixels);
                // With no cache, it is drawn again the next time.
                if let (Some(Ok(())), Some(file)) = (cache.as_ref().map(std::fs::create_dir_all), file(entry)) {
                    drop(write_png(&file, SIZE.into(), &pixels));
                }
            }
        });
        Self(all)
    }

    pub fn get(&self, index: usize) -> Option<&egui::TextureHandle> {
        self.0[index].get()
    }
}

/// It changes when the scene or the program does.
fn file_name(entry: &Entry, is_dark: bool) -> String {
    let mut sum = flate2::Crc::new();
    [entry.text, env!("CARGO_PKG_VERSION")].iter().for_each(|text| sum.update(text.as_bytes()));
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
    let (setups, workshop) = (entry.document().setups().ok()?, Arc::new(Workshop::new(Backend::Auto)));
    workshop.share(gpu.clone());
    let scene = &setups[0].scene;
    let frame = (scene.view.poster.unwrap_or(0.0) * scene.world.fps).round() as usize;
    study::picture(
        &setups,
        &workshop,
        renderer,
        &Shot { frame, size: SIZE, camera: None, is_dark, is_bare: true },
        is_wanted,
    )
    .ok()
}
