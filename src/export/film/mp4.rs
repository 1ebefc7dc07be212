//! H.264 in an MP4 file, which browsers and slide programs play.

use super::Film;
use muxide::api::{Muxer, MuxerBuilder, VideoCodec};
use openh264::encoder::{
    BitRate, Encoder, EncoderConfig, FrameRate, FrameType, IntraFramePeriod, MatrixCoefficients, QpRange, VuiConfig,
};
use openh264::formats::{RgbaSliceU8, YUVBuffer};

/// The finest and coarsest quantiser. Small type and thin edges stay sharp between them.
const QUALITY: QpRange = QpRange::new(17, 23);

const BITS_PER_PIXEL: f64 = 0.15;

pub struct Mp4 {
    encoder: Encoder,
    muxer: Muxer<Vec<u8>>,
    size: (usize, usize),
}

impl Mp4 {
    pub fn new([width, height]: [u32; 2], fps: f64) -> Result<Self, String> {
        // The encoder plans its bits for this rate. The file's times are the frames' own.
        let rate = fps.clamp(1.0, 30.0);
        let config = EncoderConfig::new()
            .skip_frames(false)
            .qp(QUALITY)
            .max_frame_rate(FrameRate::from_hz(rate as f32))
            .bitrate(BitRate::from_bps((BITS_PER_PIXEL * f64::from(width * height) * rate).max(1e5) as u32))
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
