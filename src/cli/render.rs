//! `pliant render`

use super::{Common, frame_number, progress_bar, require_extension, say};
use crate::export::write_png;
use crate::study::{self, Error};
use glam::UVec2;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .toml scene, the name of a gallery scene, or a mesh file
    scene: PathBuf,
    /// The .png file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Simulate up to frame N, and draw that [default: the scene's last]
    #[arg(long, value_name = "N", value_parser = frame_number())]
    frames: Option<usize>,
    /// In pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: UVec2,
    #[command(flatten)]
    common: Common,
}

fn size(text: &str) -> Result<UVec2, &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|pixels| (16..=8192).contains(pixels));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.map(UVec2::from).ok_or("write it as 1280x720, with each side from 16 to 8192")
}

pub fn main(Arguments { scene, out, frames, size, common }: Arguments) -> Result<(), Error> {
    require_extension(&out, "png")?;
    common.with_scene(&scene, |_, setups, workshop| {
        let frame = frames.unwrap_or(setups[0].scene.last_frame());
        let bar = progress_bar(setups.len() * (frame + 1));
        let pixels = study::picture(setups, workshop, frame, size, &|| bar.inc(1));
        drop(bar);
        write_png(&out, size.into(), &pixels?).map_err(Error::BadInput)?;
        say(format!("frame {frame} is in {}", out.display()));
        Ok(())
    })
}
