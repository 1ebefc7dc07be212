//! Pictures to films, with no program from outside.

mod encoder;
mod gif;
#[cfg_attr(not(feature = "mp4"), path = "absent.rs")]
mod mp4;

use crate::error::WriteError;
use encoder::FilmEncoder;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilmFormat {
    Gif,
    Mp4,
}

impl FilmFormat {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gif" => Some(Self::Gif),
            "mp4" => Some(Self::Mp4),
            _ => None,
        }
    }

    /// An error if this build cannot write the format.
    pub(crate) fn check(self) -> Result<(), &'static str> {
        if self == Self::Mp4 { mp4::AVAILABLE } else { Ok(()) }
    }

    /// The film holds every n-th frame, with this n. Viewers slow down a GIF of more than 50 pictures a second.
    pub fn stride(self, size: [u32; 2], fps: f64) -> usize {
        let max_fps = if self == Self::Gif { 50.0 } else { mp4::max_fps(size) };
        (fps / max_fps).ceil().max(1.0) as usize
    }

    /// The greatest size that it can hold within this one, of the same shape.
    pub fn fit(self, [width, height]: [u32; 2]) -> [u32; 2] {
        if self == Self::Gif {
            return [width, height];
        }
        let share = (3840.0 / f64::from(width.max(height))).min(2160.0 / f64::from(width.min(height))).min(1.0);
        [width, height].map(|side| (f64::from(side) * share) as u32 & !1)
    }

    /// `samples` gives a few pictures from all through the film, for a format that must choose its colours first.
    pub fn start(
        self,
        size: [u32; 2],
        fps: f64,
        samples: impl Iterator<Item = Result<Vec<u8>, WriteError>>,
    ) -> Result<Box<dyn FilmEncoder>, WriteError> {
        Ok(match self {
            Self::Gif => Box::new(gif::Gif::new(size, samples)?),
            Self::Mp4 => Box::new(mp4::Mp4::new(size, fps)?),
        })
    }
}
