//! Wavefront OBJ: vertices in the file's order, polygons, and `g` and `o` names as groups.

use super::input::{coordinate, quoted};
use super::source::Source;
use crate::mesh::{RawMesh, group_entry};
use glam::DVec3;

pub fn read(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let mut file = File::default();
    let mut statement = String::new();
    for (number, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        statement.push_str(line.trim_end_matches('\\'));
        statement.push(' ');
        if !line.ends_with('\\') {
            file.take(&statement, number + 1, source).map_err(|cause| format!("line {}: {cause}", number + 1))?;
            statement.clear();
        }
    }
    let (highest, line) = file.highest;
    if highest > file.mesh.points.len() as i64 {
        return Err(format!("line {line}: a face uses vertex {highest}, but there are {}", file.mesh.points.len()));
    }
    Ok(file.mesh)
}

#[derive(Default)]
struct File {
    mesh: RawMesh,
    object: Option<String>,
    groups: Vec<String>,
    /// The highest vertex number in any face, and its line. A face may come before its vertices.
    highest: (i64, usize),
}

impl File {
    fn take(&mut self, statement: &str, line: usize, source: &Source) -> Result<(), String> {
        let mut words = statement.split_whitespace();
        match words.next().unwrap_or_default() {
            "v" | "V" => {
                let mut next = || coordinate(words.next().ok_or("a vertex needs x, y and z")?.as_bytes());
                self.mesh.points.push(DVec3::new(next()?, next()?, next()?));
            }
            "f" | "F" => {
                let face = words.map(|word| self.vertex(word, line)).collect::<Result<Vec<_>, _>>()?;
                if face.len() < 3 {
                    return Err("a face needs at least three vertices".into());
                }
                for name in self.object.iter().chain(&self.groups) {
                    source.reserve(1, size_of_val(&face[..]) + name.len())?;
                    self.mesh.groups.entry(name.clone()).or_default().extend(group_entry(&face));
                }
                self.mesh.faces.push(face);
            }
            "o" | "O" => self.object = Some(words.collect::<Vec<_>>().join(" ")).filter(|name| !name.is_empty()),
            "g" | "G" => self.groups = words.map(String::from).collect(),
            "surf" => return Err("free-form surfaces (`surf`) are not read; export polygons".into()),
            _ => {}
        }
        Ok(())
    }

    fn vertex(&mut self, word: &str, line: usize) -> Result<u32, String> {
        let number = word.split('/').next().and_then(|digits| digits.parse::<i32>().ok()).map_or(0, i64::from);
        if number > self.highest.0 {
            self.highest = (number, line);
        }
        let index = if number < 0 { self.mesh.points.len() as i64 + number } else { number - 1 };
        u32::try_from(index).map_err(|_| format!("{} is not the number of a vertex (from 1)", quoted(word.as_bytes())))
    }
}
