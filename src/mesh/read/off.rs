//! Geomview's OFF in text, with or without colours, normals and texture coordinates.

use super::input::{Input, count, point, quoted, words};
use super::source::Source;
use crate::mesh::RawMesh;

pub fn read(bytes: &[u8], _: &Source) -> Result<RawMesh, String> {
    Input::with_comments(bytes).placed(|input| {
        let (dimension, vertices, faces) = header(input)?;
        let mut mesh = RawMesh::default();
        for _ in 0..vertices {
            mesh.points.push(point(&words(input.row()?), dimension)?);
        }
        for _ in 0..faces {
            let row = words(input.row()?);
            let length = count(row[0])?;
            let corners =
                row[1..].get(..length).ok_or_else(|| format!("a face lists fewer than its {length} corners"))?;
            let vertex = |word: &&[u8]| count(word).and_then(|index| mesh.vertex(index));
            let face: Vec<u32> = corners.iter().map(vertex).collect::<Result<_, _>>()?;
            match length {
                0..3 => mesh.points_and_lines += 1,
                _ => mesh.add_polygon(face)?,
            }
        }
        Ok(mesh)
    })
}

/// The dimension, and the counts of vertices and faces.
fn header(input: &mut Input) -> Result<(usize, usize, usize), String> {
    let first = input.row()?;
    // The keyword may be left out, and some collections put the counts right after it.
    let keyword_end = first.windows(3).position(|word| word.eq_ignore_ascii_case(b"OFF")).map_or(0, |at| at + 3);
    let (keyword, rest) = first.split_at(keyword_end);
    let mut numbers = words(rest);
    if keyword.contains(&b'4') || numbers.first().is_some_and(|word| word.eq_ignore_ascii_case(b"BINARY")) {
        return Err(format!("{} is not read; save it as plain OFF text", quoted(first)));
    }
    let has_dimension = keyword.ends_with(b"nOFF");
    while numbers.len() < 2 + usize::from(has_dimension) {
        numbers.extend(words(input.row()?));
    }
    match if has_dimension { count(numbers.remove(0))? } else { 3 } {
        dimension @ (2 | 3) => Ok((dimension, count(numbers[0])?, count(numbers[1])?)),
        dimension => Err(format!("the dimension is {dimension}; it must be 2 or 3")),
    }
}
