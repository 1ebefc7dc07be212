//! Mesh files. A format is one file here and one row of `FORMATS`.

mod gmsh;
mod obj;

use super::{Mesh, RawMesh};
use std::path::Path;

/// The largest file that is read.
pub const MAX_BYTES: u64 = 1 << 30;

type Reader = fn(&[u8]) -> Result<RawMesh, String>;

/// Each extension, with its reader.
const FORMATS: [(&str, Reader); 2] = [("msh", gmsh::read), ("obj", obj::read)];

pub fn extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|format| format.0)
}

fn reader(path: &Path) -> Option<Reader> {
    let extension = path.extension()?;
    FORMATS.iter().find(|format| extension.eq_ignore_ascii_case(format.0)).map(|format| format.1)
}

/// Whether the name ends as a mesh file's does.
pub fn is_mesh(path: &Path) -> bool {
    reader(path).is_some()
}

/// Reads and cleans a mesh. An error names the file, the place and the cause.
pub fn read(path: &Path) -> Result<Mesh, String> {
    let load = || {
        let formats = || extensions().map(|extension| format!(".{extension}")).collect::<Vec<_>>().join(", ");
        let reader = reader(path).ok_or_else(|| format!("unknown kind of mesh file; Pliant reads {}", formats()))?;
        let bytes = read_bytes(path, MAX_BYTES)?;
        if bytes.starts_with(b"version https://git-lfs") {
            return Err("this is a Git LFS pointer, not the mesh; run `git lfs pull`".into());
        }
        reader(&bytes)?.clean()
    };
    load().map_err(|cause: String| format!("{}: {cause}", path.display()))
}

/// The contents of a regular file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, String> {
    let describe = |error: std::io::Error| match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file".to_string(),
        _ => error.to_string(),
    };
    let facts = std::fs::metadata(path).map_err(describe)?;
    if !facts.is_file() {
        return Err("this is not a file".into());
    }
    if facts.len() > limit {
        return Err(format!("the file has {} MB, and the limit is {} MB", facts.len() >> 20, limit >> 20));
    }
    std::fs::read(path).map_err(describe)
}

/// A finite number, or why the word is not one.
fn coordinate(word: &[u8]) -> Result<f64, String> {
    match fast_float2::parse::<f64, _>(word) {
        Ok(value) if value.is_finite() => Ok(value),
        _ if word.contains(&b',') => Err(format!("{} is not a number; write decimals with a point", quoted(word))),
        _ => Err(format!("{} is not a finite number", quoted(word))),
    }
}

/// The start of a word, safe to print.
fn quoted(word: &[u8]) -> String {
    format!("`{}`", word[..word.len().min(32)].escape_ascii())
}
