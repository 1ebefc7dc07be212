//! TetGen's and Triangle's pair of `.node` and `.ele`. Markers become `boundary-1` and attributes `region-1`.

use super::input::{Input, coordinate, count, integer, point, words};
use super::source::Source;
use super::tags::Tags;
use crate::mesh::{Element, RawMesh, group_entry};

pub fn read_from_nodes(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let mut file = Input::with_comments(bytes).placed(nodes)?;
    in_partner(source, "ele", |input| file.elements(input))?;
    Ok(file.mesh)
}

pub fn read_from_elements(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let mut file = in_partner(source, "node", nodes)?;
    Input::with_comments(bytes).placed(|input| file.elements(input))?;
    Ok(file.mesh)
}

/// Parses the other file of the pair.
fn in_partner<T>(
    source: &Source,
    extension: &str,
    parse: impl FnOnce(&mut Input) -> Result<T, String>,
) -> Result<T, String> {
    let [lower, upper] = [extension, &extension.to_uppercase()].map(|ending| source.path.with_extension(ending));
    let path = if !lower.exists() && upper.exists() { upper } else { lower };
    let parsed = source.load(&path).and_then(|bytes| Input::with_comments(&bytes).placed(parse));
    parsed.map_err(|cause| format!("its partner {}: {cause}", path.file_name().unwrap_or_default().display()))
}

#[derive(Default)]
struct File {
    mesh: RawMesh,
    tags: Tags,
    dimension: usize,
}

/// The counts of a first row. Those that are left out keep their defaults.
fn counts<const N: usize>(input: &mut Input, mut counts: [usize; N]) -> Result<[usize; N], String> {
    for (slot, word) in counts.iter_mut().zip(words(input.row()?)) {
        *slot = count(word)?;
    }
    Ok(counts)
}

fn nodes(input: &mut Input) -> Result<File, String> {
    let [count, dimension, attributes, markers] = counts(input, [0, 3, 0, 0])?;
    if !(2..=3).contains(&dimension) {
        return Err(format!("the dimension is {dimension}; it must be 2 or 3"));
    }
    let mut file = File { dimension, ..File::default() };
    for index in 0..count {
        let row = words(input.row()?);
        file.tags.push("node", integer(row[0])?)?;
        file.mesh.points.push(point(&row[1..], dimension)?);
        if markers > 0 {
            file.mark("boundary", row.get(attributes.saturating_add(1 + dimension)), &[index as u32])?;
        }
    }
    Ok(file)
}

impl File {
    fn elements(&mut self, input: &mut Input) -> Result<(), String> {
        let [count, node_count, attributes] = counts(input, [0, self.dimension + 1, 0])?;
        let element = match node_count {
            3 | 6 => Element::Triangle,
            4 | 10 => Element::Tetrahedron,
            _ => return Err(format!("an element has {node_count} nodes; it must have 3, 4, 6 or 10")),
        };
        for _ in 0..count {
            let row = words(input.row()?);
            let tags = row.get(1..=node_count).ok_or_else(|| format!("an element needs {node_count} nodes"))?;
            let nodes = tags.iter().map(|word| self.tags.node(integer(word)?)).collect::<Result<Vec<_>, _>>()?;
            self.mesh.add(element, &nodes)?;
            if attributes > 0 {
                self.mark("region", row.get(1 + node_count), &nodes[..element.corners()])?;
            }
        }
        Ok(())
    }

    /// Only a whole number other than 0 names a group.
    fn mark(&mut self, prefix: &str, word: Option<&&[u8]>, points: &[u32]) -> Result<(), String> {
        let number = word.map_or(Ok(0.0), |word| coordinate(word))?;
        if number != 0.0 && number.fract() == 0.0 {
            self.mesh.groups.entry(format!("{prefix}-{}", number as i64)).or_default().extend(group_entry(points));
        }
        Ok(())
    }
}
