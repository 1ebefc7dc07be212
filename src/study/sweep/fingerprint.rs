//! `sweep.txt`: all that decides a sweep's results, so that the rows of another sweep are never taken for its own.

use super::SweepOptions;
use crate::mesh::read;
use crate::scene::{Document, Setup};
use std::collections::HashSet;
use std::path::Path;

pub fn fingerprint(document: &Document, setups: &[Setup], options: &SweepOptions) -> String {
    let mut lines = vec![format!("pliant {}, frames {:?}", env!("CARGO_PKG_VERSION"), options.frames)];
    lines.extend(options.variations.iter().map(|varied| format!("--vary {}={}", varied.path, varied.values.join(","))));
    // A varied value may name a mesh file too: bare, or quoted anywhere within it.
    let values = options.variations.iter().flat_map(|varied| &varied.values);
    let named = values
        .flat_map(|value| value.split(['"', '\'']))
        .filter(|word| read::is_mesh(Path::new(word)))
        .map(|word| setups[0].scene.folder.join(word.replace('\\', "/")));
    let mut seen = HashSet::new();
    let meshes = setups.iter().flat_map(|setup| setup.scene.mesh_files()).chain(named);
    for file in meshes.filter(|mesh| seen.insert(mesh.clone())).flat_map(|mesh| read::files(&mesh)) {
        let sum = std::fs::File::open(&file)
            .map(flate2::CrcReader::new)
            .and_then(|mut reader| std::io::copy(&mut reader, &mut std::io::sink()).map(|_| reader.crc().sum()));
        lines.push(format!("{:?} has the checksum {:?}", file.file_name().unwrap_or_default(), sum.ok()));
    }
    lines.join("\n") + "\n\n" + &document.text()
}

/// Whether any version of Pliant could have written this text.
pub fn is_fingerprint(text: &str) -> bool {
    text.lines().next().is_some_and(|first| first.starts_with("pliant ") && first.contains(", frames "))
}
