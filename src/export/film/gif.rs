//! A GIF that loops. One palette serves the whole film, so nothing flickers, and a frame holds only what has changed.

use super::encoder::FilmEncoder;
use crate::error::WriteError;
use color_quant::NeuQuant;
use rayon::prelude::*;

/// The index that leaves a pixel as it was. The others are colours.
const UNCHANGED: u8 = 255;

/// About how many pixels of each sample the palette learns from.
const TRAINING_PIXELS: usize = 30_000;

pub struct Gif {
    encoder: gif::Encoder<Vec<u8>>,
    palette: NeuQuant,
    width: usize,
    /// The last picture.
    shown: Vec<Pixel>,
}

/// A colour, and the index in the palette that stands for it.
#[derive(Clone, Copy)]
struct Pixel {
    color: [u8; 4],
    index: u8,
}

const BLANK: Pixel = Pixel { color: [0; 4], index: UNCHANGED };

impl Gif {
    pub fn new(
        [width, height]: [u32; 2],
        samples: impl Iterator<Item = Result<Vec<u8>, WriteError>>,
    ) -> Result<Self, WriteError> {
        let mut training: Vec<[u8; 4]> = Vec::new();
        for sample in samples {
            // A run of one colour counts once, or the backdrop would take most of the palette.
            let mut pixels = sample?.as_chunks().0.to_vec();
            pixels.dedup();
            training.extend(pixels.iter().step_by(pixels.len().div_ceil(TRAINING_PIXELS)));
        }
        let palette = NeuQuant::new(
            1,
            UNCHANGED.into(),
            training.repeat(TRAINING_PIXELS.div_ceil(training.len())).as_flattened(),
        );
        let start = || {
            let mut encoder = gif::Encoder::new(Vec::new(), width as u16, height as u16, &palette.color_map_rgb())?;
            encoder.set_repeat(gif::Repeat::Infinite).map(|()| encoder)
        };
        let encoder = start();
        let shown = vec![BLANK; width as usize * height as usize];
        Ok(Self { encoder: encoder.map_err(|cause| cause.to_string())?, palette, width: width as usize, shown })
    }
}

impl FilmEncoder for Gif {
    fn add(&mut self, pixels: &[u8], time: f64, until: f64) -> Result<(), WriteError> {
        let mut indices = vec![UNCHANGED; self.shown.len()];
        let rows = (
            indices.par_chunks_mut(self.width),
            self.shown.par_chunks_mut(self.width),
            pixels.par_chunks(4 * self.width),
        );
        rows.into_par_iter().for_each(|(indices, shown, pixels)| {
            let mut latest = BLANK;
            for ((index, shown), &color) in indices.iter_mut().zip(shown).zip(pixels.as_chunks().0) {
                if color != shown.color {
                    latest = if color == latest.color {
                        latest
                    } else {
                        Pixel { color, index: self.palette.index_of(&color) as u8 }
                    };
                    *index = if latest.index == shown.index { UNCHANGED } else { latest.index };
                    *shown = latest;
                }
            }
        });
        let frame = gif::Frame {
            // In hundredths of a second, rounded so that the errors do not add up.
            delay: ((100.0 * until).round() - (100.0 * time).round()).max(2.0) as u16,
            dispose: gif::DisposalMethod::Keep,
            transparent: Some(UNCHANGED),
            width: self.width as u16,
            height: (indices.len() / self.width) as u16,
            buffer: indices.into(),
            ..Default::default()
        };
        Ok(self.encoder.write_frame(&frame).map_err(|cause| cause.to_string())?)
    }

    fn finish(self: Box<Self>) -> Result<Vec<u8>, WriteError> {
        Ok(self.encoder.into_inner().map_err(|cause| cause.to_string())?)
    }
}
