//! `pliant render`

use super::common::{Common, frame_number};
use super::output::{print_line, progress_bar};
use crate::export::{FilmFormat, check_writable, has_extension, write_png};
use crate::study::{self, Error, Shot};
use glam::UVec2;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .toml scene, the name of a gallery scene, or a mesh file
    scene: PathBuf,
    /// The file to write: .png for one frame, .gif or .mp4 for all
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Simulate up to frame N [default: the scene's last]
    #[arg(long, value_name = "N", value_parser = frame_number())]
    frames: Option<usize>,
    /// In pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: UVec2,
    /// On a dark backdrop
    #[arg(long)]
    dark: bool,
    #[command(flatten)]
    common: Common,
}

fn size(text: &str) -> Result<UVec2, &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|pixels| (16..=8192).contains(pixels));
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.map(UVec2::from).ok_or("write it as 1280x720, with each side from 16 to 8192")
}

pub fn main(Arguments { scene, out, frames, size, dark, common }: Arguments) -> Result<(), Error> {
    const STEPS: usize = 1000;
    let is_film = FilmFormat::of(&out).is_some();
    if !is_film && !has_extension(&out, &["png"]) {
        return Err(Error::BadInput(format!(
            "error: --out {}: the name must end in .png, .gif or .mp4",
            out.display()
        )));
    }
    check_writable(&out).map_err(Error::refused)?;
    common.with_scene(&scene, |_, setups, model_cache| {
        let frame = frames.unwrap_or(setups[0].scene.last_frame());
        let shot = Shot { frame, size, is_dark: dark, ..Shot::default() };
        let bar = progress_bar(STEPS);
        let progress = |share: f64| {
            bar.set_position((share * STEPS as f64) as u64);
            true
        };
        let what = if is_film {
            study::film(setups, model_cache, &shot, &out, &progress)?;
            format!("frames 0 to {frame} are")
        } else {
            write_png(
                &out,
                size.into(),
                &study::picture(setups, model_cache, &mut shot.renderer(model_cache)?, &shot, &progress)?,
            )
            .map_err(Error::refused)?;
            format!("frame {frame} is")
        };
        drop(bar);
        print_line(format!("{what} in {}", out.display()));
        Ok(())
    })
}
