//! Words, rows and numbers from text or binary alike, and the place that was reached.

use glam::DVec3;

pub const CUT_SHORT: &str = "the file ends too early; it may have been cut short";

/// How a number is stored in binary, with its length in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Signed(usize),
    Unsigned(usize),
    Real(usize),
}

impl Number {
    /// By the name that VTK or PLY gives it.
    pub fn named(name: &[u8]) -> Result<Self, String> {
        let lower = name.to_ascii_lowercase();
        Ok(match lower.strip_prefix(b"vtktype").unwrap_or(&lower) {
            b"char" | b"signed_char" | b"int8" => Self::Signed(1),
            b"short" | b"int16" => Self::Signed(2),
            b"int" | b"int32" | b"vtkidtype" => Self::Signed(4),
            b"long" | b"int64" => Self::Signed(8),
            b"uchar" | b"unsigned_char" | b"uint8" => Self::Unsigned(1),
            b"ushort" | b"unsigned_short" | b"uint16" => Self::Unsigned(2),
            b"uint" | b"unsigned_int" | b"uint32" => Self::Unsigned(4),
            b"unsigned_long" | b"uint64" => Self::Unsigned(8),
            b"float" | b"float32" => Self::Real(4),
            b"double" | b"float64" => Self::Real(8),
            _ => return Err(format!("{} is not a type of number", quoted(name))),
        })
    }

    pub fn bytes(self) -> usize {
        let (Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Real(bytes)) = self;
        bytes
    }
}

#[derive(Clone, Default)]
pub struct Input<'a> {
    bytes: &'a [u8],
    at: usize,
    pub binary: bool,
    pub big_endian: bool,
    /// Whether `#` starts a comment.
    has_comments: bool,
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn with_comments(bytes: &'a [u8]) -> Self {
        Self { has_comments: true, ..Self::new(bytes) }
    }

    pub fn binary(bytes: &'a [u8], big_endian: bool) -> Self {
        Self { binary: true, big_endian, ..Self::new(bytes) }
    }

    /// Runs `parse`, and puts the place at which it failed before the cause.
    pub fn placed<T>(mut self, parse: impl FnOnce(&mut Self) -> Result<T, String>) -> Result<T, String> {
        parse(&mut self).map_err(|cause| format!("{}: {cause}", self.place()))
    }

    pub fn place(&self) -> String {
        if self.binary { format!("byte {}", self.at) } else { line_at(self.bytes, self.at) }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) {
        self.take_while(u8::is_ascii_whitespace);
        while self.has_comments && self.rest().starts_with(b"#") {
            self.rest_of_line();
            self.take_while(u8::is_ascii_whitespace);
        }
    }

    pub fn word(&mut self) -> Result<&'a [u8], String> {
        self.skip_blanks();
        let has_comments = self.has_comments;
        let word = self.take_while(|&byte| !(byte.is_ascii_whitespace() || has_comments && byte == b'#'));
        if word.is_empty() { Err(CUT_SHORT.into()) } else { Ok(word) }
    }

    /// Passes the next word if it is `keyword`, in any letter case.
    pub fn accept(&mut self, keyword: &str) -> bool {
        let mut ahead = self.clone();
        let is_next = ahead.word().is_ok_and(|word| word.eq_ignore_ascii_case(keyword.as_bytes()));
        if is_next {
            *self = ahead;
        }
        is_next
    }

    pub fn expect(&mut self, keyword: &str) -> Result<(), String> {
        if self.accept(keyword) {
            Ok(())
        } else {
            Err(format!("found {} where `{keyword}` belongs", quoted(self.word()?)))
        }
    }

    /// Also passes the end of the line.
    pub fn rest_of_line(&mut self) -> &'a [u8] {
        let line = self.take_while(|byte| !b"\r\n".contains(byte));
        for ending in b"\r\n" {
            self.at += usize::from(self.bytes.get(self.at) == Some(ending));
        }
        line
    }

    /// The next line that is not blank, without its comment.
    pub fn row(&mut self) -> Result<&'a [u8], String> {
        self.skip_blanks();
        let has_comments = self.has_comments;
        let row = self.take_while(|&byte| !(b"\r\n".contains(&byte) || has_comments && byte == b'#'));
        if row.is_empty() { Err(CUT_SHORT.into()) } else { Ok(row.trim_ascii_end()) }
    }

    /// A whole number in text, even in a binary file.
    #[inline]
    pub fn text_integer(&mut self) -> Result<i64, String> {
        // Most of a large file is one blank and a few digits, which this takes in one pass.
        if let Some([b' ' | b'\n', ahead @ ..]) = self.rest().first_chunk::<16>() {
            let mut value = 0;
            for (length, &byte) in ahead.iter().enumerate() {
                match byte {
                    b'0'..=b'9' => value = 10 * value + i64::from(byte - b'0'),
                    b' ' | b'\n' | b'\r' if length > 0 => {
                        self.at += 1 + length;
                        return Ok(value);
                    }
                    _ => break,
                }
            }
        }
        integer(self.word()?)
    }

    /// A count in text.
    pub fn count(&mut self) -> Result<usize, String> {
        count(self.word()?)
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], String> {
        let bytes = self.rest().get(..length).ok_or(CUT_SHORT)?;
        self.at += length;
        Ok(bytes)
    }

    /// An unsigned binary number of `length` bytes.
    pub fn raw(&mut self, length: usize) -> Result<u64, String> {
        let bytes = self.take(length)?.iter();
        let shift_in = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Ok(if self.big_endian { bytes.fold(0, shift_in) } else { bytes.rev().fold(0, shift_in) })
    }

    /// A finite number.
    pub fn number(&mut self, kind: Number) -> Result<f64, String> {
        if !self.binary {
            return coordinate(self.word()?);
        }
        let bits = self.raw(kind.bytes())?;
        let value = match kind {
            Number::Signed(bytes) => ((bits << (64 - 8 * bytes)) as i64 >> (64 - 8 * bytes)) as f64,
            Number::Unsigned(_) => bits as f64,
            Number::Real(4) => f32::from_bits(bits as u32).into(),
            Number::Real(_) => f64::from_bits(bits),
        };
        if value.is_finite() { Ok(value) } else { Err("a coordinate is not finite".into()) }
    }

    pub fn point(&mut self, kind: Number) -> Result<DVec3, String> {
        Ok(DVec3::new(self.number(kind)?, self.number(kind)?, self.number(kind)?))
    }

    /// A number that counts from 0.
    pub fn index(&mut self, kind: Number) -> Result<u32, String> {
        index(self.number(kind)?)
    }

    /// Passes numbers that are not needed, and so need not be finite.
    pub fn skip(&mut self, count: usize, kind: Number) -> Result<(), String> {
        if self.binary {
            return self.take(count.saturating_mul(kind.bytes())).map(drop);
        }
        (0..count).try_for_each(|_| self.word().map(drop))
    }
}

/// Names the line that holds the byte at `offset`.
pub fn line_at(bytes: &[u8], offset: usize) -> String {
    let count = |ending: u8| bytes.iter().take(offset).filter(|&&byte| byte == ending).count();
    format!("line {}", 1 + count(b'\n').max(count(b'\r')))
}

/// The words of a row, between blanks.
pub fn words(row: &[u8]) -> Vec<&[u8]> {
    row.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect()
}

/// A finite number, or why the word is not one.
pub fn coordinate(word: &[u8]) -> Result<f64, String> {
    // Fortran writes the exponent of a double with a D.
    let with_e = || word.iter().map(|&byte| if b"dD".contains(&byte) { b'e' } else { byte }).collect::<Vec<_>>();
    match fast_float2::parse::<f64, _>(word).or_else(|_| fast_float2::parse(with_e())) {
        Ok(value) if value.is_finite() => Ok(value),
        _ if word.contains(&b',') => Err(format!("{} is not a number; write decimals with a point", quoted(word))),
        _ => Err(format!("{} is not a finite number", quoted(word))),
    }
}

/// A point from the first `dimension` words. The other coordinates are zero.
pub fn point(words: &[&[u8]], dimension: usize) -> Result<DVec3, String> {
    let words = words.get(..dimension).ok_or_else(|| format!("a vertex needs {dimension} coordinates"))?;
    let at = |axis: usize| words.get(axis).map_or(Ok(0.0), |word| coordinate(word));
    Ok(DVec3::new(at(0)?, at(1)?, at(2)?))
}

pub fn integer(word: &[u8]) -> Result<i64, String> {
    let value = str::from_utf8(word).ok().and_then(|digits| digits.parse().ok());
    value.ok_or_else(|| format!("found {} where a whole number belongs", quoted(word)))
}

pub fn count(word: &[u8]) -> Result<usize, String> {
    integer(word)?.try_into().map_err(|_| format!("the count {} is negative", quoted(word)))
}

pub fn index(value: f64) -> Result<u32, String> {
    let whole = value as u32;
    if f64::from(whole) == value { Ok(whole) } else { Err(format!("{value:?} is not an index or a count")) }
}

/// A name as its owner would read it.
pub fn name(word: &[u8]) -> String {
    String::from_utf8_lossy(word).trim().trim_matches('"').into()
}

/// The start of a word, safe to print.
pub fn quoted(word: &[u8]) -> String {
    format!("`{}`", word[..word.len().min(32)].escape_ascii())
}
