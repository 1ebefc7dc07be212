//! Films, decoded again and held to the pictures of their frames.

use crate::commands::{folder_with, pliant};
use crate::support::gpu;
use openh264::formats::YUVSource;
use std::path::Path;

/// A sheet that is pulled, and is let go too soon if `active` says so.
const SHEET: &str = "[world]\ngravity = [0, 0, 0]\nfps = 20\n[[body]]\nname = 'b'\n\
                     mesh = { shape = 'grid', size = [2, 1], cells = [6, 3] }\npin = [{ name = 'wall', select = { side = '-x' } }]\n\
                     handle = [{ select = { side = '+x' }, keys = [{ time = 0 }, { time = 0.25, translate = [0.2, 0.7, 0] }] }]\n";

pub fn read_png(path: &Path) -> ((u32, u32), Vec<u8>) {
    let mut reader =
        png::Decoder::new(std::io::BufReader::new(std::fs::File::open(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    (reader.info().size(), pixels)
}

/// Each picture as a viewer shows it, with its delay.
pub fn read_gif(path: &Path) -> Vec<(u16, Vec<u8>)> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut shown: Vec<[u8; 4]> = Vec::new();
    let show = |frame: Result<gif::Frame, _>| {
        let frame = frame.unwrap();
        shown.resize(frame.buffer.len() / 4, [0; 4]);
        shown
            .iter_mut()
            .zip(frame.buffer.as_chunks::<4>().0)
            .filter(|(_, new)| new[3] > 0)
            .for_each(|(old, new)| *old = *new);
        (frame.delay, shown.concat())
    };
    options.read_info(std::fs::File::open(path).unwrap()).unwrap().into_iter().map(show).collect()
}

fn read_mp4(path: &Path) -> Vec<Vec<u8>> {
    let file = std::fs::read(path).unwrap();
    let number = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let contents = |name: &[u8]| {
        let start = file.windows(4).position(|word| word == name).unwrap();
        &file[start + 4..start - 4 + number(&file[start - 4..start])]
    };
    // The sequence's and the picture's parameters, then the samples, each after its length.
    let (setup, mut samples) = (contents(b"avcC"), contents(b"mdat"));
    let first = number(&setup[6..8]);
    let mut units = vec![&setup[8..8 + first], &setup[11 + first..][..number(&setup[9 + first..11 + first])]];
    while !samples.is_empty() {
        let (unit, rest) = samples[4..].split_at(number(&samples[..4]));
        units.push(unit);
        samples = rest;
    }
    let mut decoder = openh264::decoder::Decoder::new().unwrap();
    let decode = |unit: &[u8]| {
        let picture = decoder.decode(&[&[0, 0, 0, 1], unit].concat()).unwrap()?;
        let mut pixels = vec![0; 4 * picture.dimensions().0 * picture.dimensions().1];
        picture.write_rgba8(&mut pixels);
        Some(pixels)
    };
    units.into_iter().filter_map(decode).collect()
}

/// The mean difference of a channel, out of 255.
pub fn difference(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

#[test]
fn a_films_last_frame_is_the_picture_of_that_frame() {
    let (Some(_), folder) = (gpu(), folder_with("s.toml", SHEET)) else { return };
    for name in ["a.png", "a.GIF", "a.mp4"] {
        pliant(folder.path(), 0, &format!("render s.toml --size 320x200 --out {name}"));
    }
    let (_, picture) = read_png(&folder.path().join("a.png"));
    let (delays, gif): (Vec<_>, Vec<_>) = read_gif(&folder.path().join("a.GIF")).into_iter().unzip();
    assert_eq!(delays, [5; 6]);
    for film in [gif, read_mp4(&folder.path().join("a.mp4"))] {
        let [first, last] = [0, 5].map(|frame| difference(&film[frame], &picture));
        assert!(film.len() == 6 && last < 2.0 && first > 2.0 * last, "{} frames, {first}, {last}", film.len());
    }
}

#[test]
fn a_gif_keeps_time_at_any_frame_rate_and_a_failed_run_keeps_its_good_frames() {
    let (Some(_), folder) = (gpu(), folder_with("s.toml", SHEET)) else { return };
    let (here, file) = (folder.path(), folder.path().join("a.gif"));
    pliant(here, 0, "render s.toml --size 33x17 --out a.gif --set world.fps=60 --frames 28");
    assert_eq!(read_gif(&file).iter().map(|frame| frame.0).sum::<u16>(), 50);
    let falls = "--set world.gravity=[0,-1,0] --set b.pin.wall.active=[0,0.12] --set b.handle.0.active=[0,0.12]";
    assert!(pliant(here, 2, &format!("render s.toml --size 33x17 --out a.gif {falls}")).contains("frame 3"));
    assert_eq!(read_gif(&file).len(), 3);
    assert!(pliant(here, 2, "render s.toml --size 33x17 --out a.mp4").contains("even"));
    assert!(pliant(here, 2, "render s.toml --out gone/a.mp4").contains("folder does not exist"));
}

#[test]
fn an_mp4_declares_a_level_that_carries_its_size_and_rate() {
    use pliant::export::FilmFormat::Mp4;
    // The least levels by table A-1 of H.264, times ten.
    for (size, fps, level) in [([1280, 720], 30.0, 31), ([1280, 720], 60.0, 32), ([1280, 720], 240.0, 51)] {
        let mut film = Mp4.start(size, fps, std::iter::empty()).unwrap();
        film.add(&vec![128; 4 * 1280 * 720], 0.0, 1.0 / fps).unwrap();
        let file = film.finish().unwrap();
        let setup = &file[file.windows(4).position(|word| word == b"avcC").unwrap() + 4..];
        assert_eq!([setup[3], setup[11]], [level; 2], "in the container and in the stream, at {fps}");
    }
    assert_eq!([[1920, 1080], [3840, 2160]].map(|size| Mp4.stride(size, 240.0)), [1, 4]);
}
