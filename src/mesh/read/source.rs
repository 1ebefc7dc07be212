//! A file that is being read, the other files that it names, and the memory that all of them may expand into.

use super::input::Input;
use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

/// The largest file that is read.
pub const MAX_BYTES: u64 = 1 << 30;
/// Compression, ranges, nested sets and copies may expand into this many times the size of the files.
const MAX_GROWTH: usize = 256;
/// The limit is at least the first of these and at most the second, in bytes.
const MIN_EXPANDED_BYTES: usize = 16 << 20;
const MAX_EXPANDED_BYTES: usize = 2 << 30;
const MAX_INCLUDE_DEPTH: usize = 8;
const MAX_FILES: usize = 256;

pub struct Source<'a> {
    pub path: &'a Path,
    /// Each file that was asked for.
    pub files: RefCell<Vec<PathBuf>>,
    loaded: Cell<usize>,
    reserved: Cell<usize>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, files: RefCell::default(), loaded: Cell::new(0), reserved: Cell::new(0) }
    }

    /// The bytes of a file. Text that has a byte-order mark comes as UTF-8 without one.
    pub fn load(&self, path: &Path) -> Result<Vec<u8>, String> {
        let mut bytes = self.load_binary(path)?;
        // Most formats may hold binary, which never starts with a mark and must not be decoded.
        if encoding_rs::Encoding::for_bom(&bytes).is_some() {
            bytes = encoding_rs::UTF_8.decode(&bytes).0.into_owned().into_bytes();
        }
        if bytes.trim_ascii().is_empty() { Err("the file is empty".into()) } else { Ok(bytes) }
    }

    /// The bytes of a file of bare numbers, which may start like a byte-order mark by chance.
    pub fn load_binary(&self, path: &Path) -> Result<Vec<u8>, String> {
        self.files.borrow_mut().push(path.into());
        if self.files.borrow().len() > MAX_FILES {
            return Err(format!("a mesh may be spread over {MAX_FILES} files at most"));
        }
        let bytes = read_bytes(path, MAX_BYTES.saturating_sub(self.loaded.get() as u64))?;
        self.loaded.set(self.loaded.get() + bytes.len());
        if bytes.starts_with(b"version https://git-lfs") {
            return Err("this is a Git LFS pointer, not the mesh; run `git lfs pull`".into());
        }
        Ok(bytes)
    }

    /// Counts `count` things of `bytes` each, which the file only implies, against the limit on memory.
    pub fn reserve(&self, count: usize, bytes: usize) -> Result<(), String> {
        let limit = self.loaded.get().saturating_mul(MAX_GROWTH).clamp(MIN_EXPANDED_BYTES, MAX_EXPANDED_BYTES);
        self.reserved.set(self.reserved.get().saturating_add(count.saturating_mul(bytes)));
        if self.reserved.get() > limit {
            return Err(format!("the contents unfold into more than {} MB, the limit for its size", limit >> 20));
        }
        Ok(())
    }

    /// Gives `take` each row of `bytes`. Where it returns the name of a file, that file's rows come next.
    /// The name is relative to the first file's folder, as for CalculiX and Abaqus, or else to the file that has it.
    pub fn rows(&self, bytes: &[u8], take: &mut dyn FnMut(&[u8]) -> Included) -> Result<(), String> {
        self.rows_of(self.path, bytes, 0, take)
    }

    fn rows_of(
        &self,
        path: &Path,
        bytes: &[u8],
        depth: usize,
        take: &mut dyn FnMut(&[u8]) -> Included,
    ) -> Result<(), String> {
        Input::new(bytes).placed(|input| {
            while let Ok(row) = input.row() {
                let Some(name) = take(row)? else { continue };
                if depth == MAX_INCLUDE_DEPTH {
                    return Err(format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep"));
                }
                let name = PathBuf::from(name.replace('\\', "/"));
                let [by_job, by_file] = [self.path, path].map(|file| file.parent().unwrap_or(file).join(&name));
                let included = if by_job.is_file() { by_job } else { by_file };
                let rows = self.load(&included).and_then(|bytes| self.rows_of(&included, &bytes, depth + 1, take));
                rows.map_err(|cause| format!("{}: {cause}", name.display()))?;
            }
            Ok(())
        })
    }
}

/// The name of the file that a row includes, if it does.
pub type Included = Result<Option<String>, String>;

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
        return Err(format!("the file has {} MB, and the limit is {} MB", facts.len().div_ceil(1 << 20), limit >> 20));
    }
    std::fs::read(path).map_err(describe)
}
