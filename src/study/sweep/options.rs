//! What a sweep is asked to do.

use std::path::PathBuf;

/// A path, and the values that it takes in turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Variation {
    pub path: String,
    pub values: Vec<String>,
}

impl std::str::FromStr for Variation {
    type Err = &'static str;

    /// `PATH=A,B,C`, split at the commas that are outside brackets and quotes.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (path, list) = text.split_once('=').ok_or("write it as PATH=A,B,C")?;
        let mut depth = 0;
        let mut quote = None;
        let is_separator = |letter: char| {
            match letter {
                _ if quote.is_some() => quote = quote.filter(|&quote| quote != letter),
                '"' | '\'' => quote = Some(letter),
                '[' | '{' | '(' => depth += 1,
                ']' | '}' | ')' => depth -= 1,
                _ => return letter == ',' && depth == 0,
            }
            false
        };
        let values: Vec<String> = list.split(is_separator).map(|value| value.trim().into()).collect();
        if depth != 0 || quote.is_some() {
            Err("a bracket or a quote is not closed; a shell may need the whole of it in quotes")
        } else if values.iter().any(String::is_empty) {
            Err("a value is missing; write it as PATH=A,B,C, with no spaces")
        } else {
            Ok(Self { path: path.trim().into(), values })
        }
    }
}

#[derive(Clone, Debug)]
pub struct SweepOptions {
    pub variations: Vec<Variation>,
    /// The last frame. Left out, each run's duration decides.
    pub frames: Option<usize>,
    pub out: PathBuf,
    pub shard: Shard,
}

/// The part of a sweep that one process does: every `count`-th run, from run `number` on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    /// From 1 to `count`.
    pub number: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, count: 1 };
}
