//! H.264 in an MP4 file, which browsers and slide programs play.

use super::Film;
use muxide::api::{Muxer, MuxerBuilder, VideoCodec};
use openh264::encoder::{
    Encoder, EncoderConfig, FrameType, IntraFramePeriod, MatrixCoefficients, QpRange, RateControlMode, VuiConfig,
};
use openh264::formats::{RgbaSliceU8, YUVBuffer};

/// The quantiser stays at its finest, which keeps small type and thin edges sharp.
const QUALITY: QpRange = QpRange::new(20, 26);

pub struct Mp4 {
    encoder: Encoder,
    muxer: Muxer<Vec<u8>>,
    size: (usize, usize),
}

impl Mp4 {
    pub fn new([width, height]: [u32; 2], fps: f64) -> Result<Self, String> {
        let config = EncoderConfig::new()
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

impl Film for Mp4 {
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
