//! H.264 in an MP4 file, which browsers and slide programs play.

use super::encoder::FilmEncoder;
use muxide::api::{Muxer, MuxerBuilder, VideoCodec};
use openh264::encoder::{
    Encoder, EncoderConfig, FrameType, IntraFramePeriod, Level, MatrixCoefficients, QpRange, RateControlMode, VuiConfig,
};
use openh264::formats::{RgbaSliceU8, YUVBuffer};

/// The quantiser stays at its finest, which keeps small type and thin edges sharp.
const QUALITY: QpRange = QpRange::new(20, 26);

/// Levels of H.264, each with the most macroblocks in a picture and in a second. Those below 3.1 allow too few bits for
/// this quality, and no player needs them.
const LEVELS: [(Level, u32, u32); 7] = [
    (Level::Level_3_1, 3_600, 108_000),
    (Level::Level_3_2, 5_120, 216_000),
    (Level::Level_4_1, 8_192, 245_760),
    (Level::Level_4_2, 8_704, 522_240),
    (Level::Level_5_0, 22_080, 589_824),
    (Level::Level_5_1, 36_864, 983_040),
    (Level::Level_5_2, 36_864, 2_073_600),
];

/// No screen shows more pictures a second.
const MOST_PICTURES: f64 = 240.0;

fn macroblocks(size: [u32; 2]) -> u32 {
    size.iter().map(|side| side.div_ceil(16)).product()
}

/// The most pictures a second that the highest level allows at this size.
pub fn fastest(size: [u32; 2]) -> f64 {
    (f64::from(LEVELS[LEVELS.len() - 1].2) / f64::from(macroblocks(size))).min(MOST_PICTURES)
}

/// The least level for this size and rate. OpenH264 would choose one itself, but for 60 pictures a second at most.
fn level(size: [u32; 2], fps: f64) -> Level {
    let blocks = macroblocks(size);
    let is_enough = |level: &&(Level, u32, u32)| blocks <= level.1 && f64::from(blocks) * fps <= f64::from(level.2);
    LEVELS.iter().find(is_enough).map_or(Level::Level_5_2, |level| level.0)
}

pub struct Mp4 {
    encoder: Encoder,
    muxer: Muxer<Vec<u8>>,
    size: (usize, usize),
}

impl Mp4 {
    pub fn new([width, height]: [u32; 2], fps: f64) -> Result<Self, String> {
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
    fn add(&mut self, pixels: &[u8], time: f64, _: f64) -> Result<(), String> {
        let picture = YUVBuffer::from_rgba8_source(RgbaSliceU8::new(pixels, self.size));
        let coded = self.encoder.encode(&picture).map_err(|cause| cause.to_string())?;
        let is_key = coded.frame_type() == FrameType::IDR;
        self.muxer.write_video(time, &coded.to_vec(), is_key).map_err(|cause| cause.to_string())
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<u8>, String> {
        self.muxer.finish_in_place().map_err(|cause| cause.to_string())?;
        Ok(self.muxer.into_writer())
    }
}
