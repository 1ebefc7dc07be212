//! The numbers of one `DataArray` of VTK's XML: text, base64 or raw, plain or in compressed blocks.

use crate::mesh::read::input::{CUT_SHORT, Input, Number, quoted};
use crate::mesh::read::source::Source;
use base64::Engine;
use std::io::Read;

/// How the binary arrays of a file are stored.
#[derive(Default)]
pub struct Storage {
    pub big_endian: bool,
    pub has_long_headers: bool,
    pub compressor: Vec<u8>,
}

/// The place at which an array's numbers start.
#[derive(Clone, Copy)]
pub enum Encoded<'a> {
    Text(&'a [u8]),
    Base64(&'a [u8]),
    Raw(&'a [u8]),
}

impl Storage {
    /// The first `count` numbers, each taken by `next`.
    pub fn numbers<T>(
        &self,
        (encoded, kind): (Encoded, Number),
        count: usize,
        source: &Source,
        next: impl Fn(&mut Input, Number) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let bytes;
        let mut input = match encoded {
            Encoded::Text(text) => Input::new(text),
            Encoded::Base64(rest) | Encoded::Raw(rest) => {
                let stream = Stream { rest, is_base64: matches!(encoded, Encoded::Base64(_)), decoded: Vec::new() };
                bytes = self.unpack(stream, source)?;
                Input::binary(&bytes, self.big_endian)
            }
        };
        let mut take = |index: usize| {
            source.reserve(1, size_of::<T>())?;
            next(&mut input, kind).map_err(|cause| match &cause[..] {
                CUT_SHORT => format!("it has {index} of its {count} numbers; a count is wrong"),
                _ => format!("number {index}: {cause}"),
            })
        };
        (0..count).map(&mut take).collect()
    }

    fn unpack(&self, mut stream: Stream, source: &Source) -> Result<Vec<u8>, String> {
        let width = if self.has_long_headers { 8 } else { 4 };
        let size = |stream: &mut Stream| {
            Ok::<_, String>(Input::binary(&stream.take(width)?, self.big_endian).raw(width)? as usize)
        };
        let first = size(&mut stream)?;
        if self.compressor.is_empty() {
            source.reserve(1, first.min(stream.rest.len()))?;
            return stream.take(first);
        }
        let blocks = first;
        let whole = size(&mut stream)?;
        let last = size(&mut stream)?;
        let packed_sizes = (0..blocks).map(|_| size(&mut stream)).collect::<Result<Vec<_>, _>>()?;
        let mut bytes = Vec::new();
        for (block, packed_size) in packed_sizes.into_iter().enumerate() {
            let start = bytes.len();
            let length = if block + 1 == blocks && last > 0 { last } else { whole };
            source.reserve(1, length.saturating_add(width).saturating_add(packed_size.min(stream.rest.len())))?;
            let packed = stream.take(packed_size)?;
            bytes.resize(start + length, 0);
            self.inflate(&packed, &mut bytes[start..]).map_err(|cause| format!("compressed block {block}: {cause}"))?;
        }
        Ok(bytes)
    }

    /// Fills `block` and goes no further, whatever `packed` would expand to.
    fn inflate(&self, packed: &[u8], block: &mut [u8]) -> Result<(), String> {
        let is_whole = match &self.compressor[..] {
            b"vtkZLibDataCompressor" => flate2::read::ZlibDecoder::new(packed).read_exact(block).is_ok(),
            b"vtkLZ4DataCompressor" => {
                lz4_flex::block::decompress_into(packed, block).is_ok_and(|length| length == block.len())
            }
            b"vtkLZMADataCompressor" => lzma_rust2::XzReader::new(packed, false).read_exact(block).is_ok(),
            other => return Err(format!("the compressor {} is not read; save with zlib", quoted(other))),
        };
        if is_whole { Ok(()) } else { Err("it is damaged".into()) }
    }
}

/// Bytes on demand. Writers pad base64 after a header or only at the end, so it is decoded as far as is needed.
struct Stream<'a> {
    rest: &'a [u8],
    is_base64: bool,
    /// Decoded and not yet taken.
    decoded: Vec<u8>,
}

impl Stream<'_> {
    fn take(&mut self, length: usize) -> Result<Vec<u8>, String> {
        if !self.is_base64 {
            return self.rest.split_off(..length).map(Vec::from).ok_or_else(|| CUT_SHORT.into());
        }
        while self.decoded.len() < length {
            let wanted = (length - self.decoded.len()).div_ceil(3).saturating_mul(4);
            let mut letters = Vec::new();
            while letters.len() < wanted && !(letters.len() % 4 == 0 && letters.ends_with(b"=")) {
                let letter = *self.rest.split_off_first().filter(|&&letter| letter != b'<').ok_or(CUT_SHORT)?;
                letters.extend(Some(letter).filter(|letter| !letter.is_ascii_whitespace()));
            }
            let decoded = base64::engine::general_purpose::STANDARD.decode_vec(letters, &mut self.decoded);
            decoded.map_err(|_| "its base64 is damaged")?;
        }
        let beyond = self.decoded.split_off(length);
        Ok(std::mem::replace(&mut self.decoded, beyond))
    }
}
