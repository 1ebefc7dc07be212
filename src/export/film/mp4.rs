//! H.264 in an MP4 file, which browsers and slide programs play.

use super::encoder::FilmEncoder;
use crate::error::WriteError;
use muxide::api::{Muxer, MuxerBuilder, VideoCodec};
use openh264::encoder::{
    Encoder, EncoderConfig, FrameType, IntraFramePeriod, Level, MatrixCoefficients, QpRange, RateControlMode, VuiConfig,
};
use openh264::formats::{RgbaSliceU8, YUVBuffer};

pub const AVAILABLE: Result<(), &str> = Ok(());

/// The quantiser stays at its finest, which keeps small type and thin edges sharp.
const QUALITY: QpRange = QpRange::new(20, 26);

/// A level of H.264, with the most macroblocks that it allows in a picture and in a second.
struct LevelLimits {
    level: Level,
    blocks: u32,
    blocks_per_second: u32,
}

/// Levels below 3.1 allow too few bits for this quality, and no player needs them.
const LEVELS: [LevelLimits; 7] = [
    LevelLimits { level: Level::Level_3_1, blocks: 3_600, blocks_per_second: 108_000 },
    LevelLimits { level: Level::Level_3_2, blocks: 5_120, blocks_per_second: 216_000 },
    LevelLimits { level: Level::Level_4_1, blocks: 8_192, blocks_per_second: 245_760 },
    LevelLimits { level: Level::Level_4_2, blocks: 8_704, blocks_per_second: 522_240 },
    LevelLimits { level: Level::Level_5_0, blocks: 22_080, blocks_per_second: 589_824 },
    LevelLimits { level: Level::Level_5_1, blocks: 36_864, blocks_per_second: 983_040 },
    LevelLimits { level: Level::Level_5_2, blocks: 36_864, blocks_per_second: 2_073_600 },
];

/// No screen shows more pictures a second.
const MAX_FPS: f64 = 240.0;

fn macroblocks(size: [u32; 2]) -> u32 {
    size.iter().map(|side| side.div_ceil(16)).product()
}

/// The most pictures a second that the highest level allows at this size.
pub fn max_fps(size: [u32; 2]) -> f64 {
    (f64::from(LEVELS[LEVELS.len() - 1].blocks_per_second) / f64::from(macroblocks(size))).min(MAX_FPS)
}

/// The least level for this size and rate. OpenH264 would choose one itself, but for 60 pictures a second at most.
fn level(size: [u32; 2], fps: f64) -> Level {
    let blocks = macroblocks(size);
    let is_enough = |limits: &&LevelLimits| {
        blocks <= limits.blocks && f64::from(blocks) * fps <= f64::from(limits.blocks_per_second)
    };
    LEVELS.iter().find(is_enough).map_or(Level::Level_5_2, |limits| limits.level)
}

pub struct Mp4 {
    encoder: Encoder,
    muxer: Muxer<Vec<u8>>,
    size: (usize, usize),
}

impl Mp4 {
    pub fn new([width, height]: [u32; 2], fps: f64) -> Result<Self, WriteError> {
        let config = EncoderConfig::new()
            .level(level([width, height], fps))
            .skip_frames(false)
            .qp(QUALITY)
            .rate_control_mode(RateControlMode::Bufferbased)
            .intra_frame_period(IntraFramePeriod::from_num_frames(120))
            .background_detection(false)
            .adaptive_quantization(false)
            // The conversion to YUV is that of BT.601.
            .vui(VuiConfig::bt709().matrix_coefficients(MatrixCoefficients::Smpte170M));
        let encoder = Encoder::with_api_config(openh264::OpenH264API::from_source(), config);
        let muxer = MuxerBuilder::new(Vec::new()).video(VideoCodec::H264, width, height, fps).build();
        Ok(Self {
            encoder: encoder.map_err(|cause| cause.to_string())?,
            muxer: muxer.map_err(|cause| cause.to_string())?,
            size: (width as usize, height as usize),
        })
    }
}

impl FilmEncoder for Mp4 {
    fn add(&mut self, pixels: &[u8], time: f64, _: f64) -> Result<(), WriteError> {
        let picture = YUVBuffer::from_rgba8_source(RgbaSliceU8::new(pixels, self.size));
        let coded = self.encoder.encode(&picture).map_err(|cause| cause.to_string())?;
        let is_key = coded.frame_type() == FrameType::IDR;
        Ok(self.muxer.write_video(time, &coded.to_vec(), is_key).map_err(|cause| cause.to_string())?)
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<u8>, WriteError> {
        self.muxer.finish_in_place().map_err(|cause| cause.to_string())?;
        Ok(self.muxer.into_writer())
    }
}
