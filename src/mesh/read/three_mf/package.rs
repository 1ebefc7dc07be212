//! The ZIP archive that a 3MF file is.

use crate::mesh::read::source::Source;
use crate::mesh::read::xml::{attribute, each_tag, text_attribute};
use percent_encoding::percent_decode;
use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use zip::ZipArchive;

const RELATIONSHIPS: &str = "_rels/.rels";
const USUAL_MODEL: &str = "3D/3dmodel.model";

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// The index of each file, by its [`canonical`] name.
    files: BTreeMap<String, usize>,
    source: &'a Source<'a>,
}

/// The names in a package are URIs from its root, in any letter case.
pub fn canonical(name: &[u8]) -> String {
    percent_decode(name).decode_utf8_lossy().replace('\\', "/").trim_start_matches('/').to_lowercase()
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8], source: &'a Source<'a>) -> Result<Self, String> {
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|cause| {
            format!("this is not a whole ZIP archive, as 3MF is; it may have been cut short ({cause})")
        })?;
        let files = archive.file_names_raw().map(canonical).zip(0..).collect();
        Ok(Self { archive, files, source })
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(&canonical(name.as_bytes()))
    }

    /// What `parse` makes of a file's text. An error gets the file's name.
    pub fn parse<T>(&mut self, name: &str, parse: impl FnOnce(&[u8]) -> Result<T, String>) -> Result<T, String> {
        let parsed = self.unpack(name).and_then(|bytes| parse(encoding_rs::UTF_8.decode(&bytes).0.as_bytes()));
        parsed.map_err(|cause| format!("{name:.200}: {cause}"))
    }

    fn unpack(&mut self, name: &str) -> Result<Vec<u8>, String> {
        let index = *self.files.get(&canonical(name.as_bytes())).ok_or("the archive has no such file")?;
        let file = self.archive.by_index(index).map_err(|cause| format!("it cannot be unpacked: {cause}"))?;
        let size = file.size();
        self.source.reserve(size.try_into().unwrap_or(usize::MAX), 1)?;
        // Asking for one byte more reaches the end, where the checksum is tested, and no further if the size is false.
        let mut bytes = Vec::new();
        file.take(size + 1).read_to_end(&mut bytes).map_err(|cause| format!("it is damaged: {cause}"))?;
        if bytes.len() as u64 == size { Ok(bytes) } else { Err("it is damaged: its size is not as announced".into()) }
    }

    /// The name of the model that has the build.
    pub fn root_model(&mut self) -> Result<String, String> {
        let mut target = None;
        if self.has(RELATIONSHIPS) {
            self.parse(RELATIONSHIPS, |bytes| {
                each_tag(bytes, |_, tag| {
                    if attribute(tag, "Type").ends_with(b"/3dmodel") {
                        target.get_or_insert_with(|| text_attribute(tag, "Target"));
                    }
                    Ok(())
                })
            })?;
        }
        Ok(target.unwrap_or(USUAL_MODEL.into()))
    }
}
