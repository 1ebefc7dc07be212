//! Abaqus and CalculiX `.inp`: flat decks and assemblies of placed parts. Node and element sets become groups.

mod elements;
mod part;

use super::input::{CUT_SHORT, coordinate, integer, name, quoted};
use super::source::{Included, Source};
use crate::mesh::{Element, RawMesh};
use glam::{DAffine3, DVec3};
use part::{Members, Part};
use std::collections::HashMap;

/// Keywords that make or move nodes and elements by rule. Passing over them would give a wrong mesh.
const GENERATORS: [&str; 6] = ["NGEN", "NFILL", "NCOPY", "NMAP", "ELGEN", "ELCOPY"];

pub fn read(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let mut deck = Deck { parts: vec![Part::default()], ..Deck::default() };
    source.rows(bytes, &mut |row| deck.take(row, source))?;
    if deck.current != 0 || !deck.pending.is_empty() {
        return Err(format!("inside a part or an element, {CUT_SHORT}"));
    }
    let mut mesh = RawMesh::default();
    // With no assembly, the parts themselves are the model.
    let is_placed = |index: usize| index == 0 || deck.instances.is_empty() || deck.placed.binary_search(&index).is_ok();
    for (_, part) in deck.parts.iter().enumerate().filter(|(index, _)| is_placed(*index)) {
        part.append_to(&mut mesh, source)?;
    }
    Ok(mesh)
}

/// What the data rows after a keyword hold.
#[derive(Clone, Copy, Default)]
enum Block {
    #[default]
    Ignored,
    Nodes,
    Elements(Option<(Element, usize)>),
    Set {
        members: Members,
        is_range: bool,
        owner: usize,
    },
    Placement,
    System,
}

#[derive(Default)]
struct Deck {
    /// The model itself, and then each part and instance.
    parts: Vec<Part>,
    /// These two map names in upper case to indices of `parts`.
    definitions: HashMap<String, usize>,
    instances: HashMap<String, usize>,
    /// The indices of the instances, ascending.
    placed: Vec<usize>,
    current: usize,
    block: Block,
    /// The set that the block adds to.
    set: Option<String>,
    /// The start of an element, or of a keyword, that goes on in the next row.
    pending: Vec<i64>,
    keyword: Vec<u8>,
}

fn fields(row: &[u8]) -> Vec<&[u8]> {
    row.strip_suffix(b",").unwrap_or(row).split(|&byte| byte == b',').map(<[u8]>::trim_ascii).collect()
}

/// An empty field is zero.
fn reals(fields: &[&[u8]]) -> Result<Vec<f64>, String> {
    fields.iter().map(|field| if field.is_empty() { Ok(0.0) } else { coordinate(field) }).collect()
}

fn vector(numbers: &[f64]) -> DVec3 {
    DVec3::from([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(0.0)))
}

impl Deck {
    fn take(&mut self, row: &[u8], source: &Source) -> Included {
        if row.starts_with(b"**") {
            return Ok(None);
        }
        // A comma at the end of a keyword row continues it, but is often left before plain data.
        let continues = !self.keyword.is_empty() && row[0].is_ascii_alphabetic();
        let continues = continues && (row.contains(&b'=') || row.eq_ignore_ascii_case(b"generate"));
        if !continues && !self.keyword.is_empty() && self.open_block(source)?.is_some() {
            return Err("the row before this names a file, so it must not end with a comma".into());
        }
        if !(continues || row.starts_with(b"*")) {
            return self.data(&fields(row), source).map(|()| None);
        }
        self.keyword.extend(row);
        if row.ends_with(b",") { Ok(None) } else { self.open_block(source) }
    }

    fn open_block(&mut self, source: &Source) -> Included {
        let row = std::mem::take(&mut self.keyword);
        let fields = fields(&row[1..]);
        let squeezed = |word: &[u8]| name(word).to_uppercase().replace(char::is_whitespace, "");
        let value = |key: &str| {
            fields[1..].iter().find_map(|field| {
                let mut pair = field.splitn(2, |&byte| byte == b'=');
                (squeezed(pair.next()?) == key).then(|| name(pair.next().unwrap_or_default()))
            })
        };
        let needed = |key: &str| value(key).ok_or_else(|| format!("{} needs `{key}=`", quoted(&row)));
        let find = |among: &HashMap<String, usize>, name: String| {
            among
                .get(&name.to_uppercase())
                .copied()
                .ok_or_else(|| format!("{} is not defined", quoted(name.as_bytes())))
        };
        let keyword = squeezed(fields[0]);
        if keyword == "INCLUDE" {
            return needed("INPUT").map(Some);
        }
        if !self.pending.is_empty() {
            return Err(format!("element {} has too few nodes", self.pending[0]));
        }
        (self.block, self.set) = match &keyword[..] {
            "NODE" if value("SYSTEM").is_some_and(|system| !system.eq_ignore_ascii_case("R")) => {
                return Err("only rectangular coordinates are read".into());
            }
            "NODE" => (Block::Nodes, value("NSET")),
            "ELEMENT" => (Block::Elements(elements::layout(&needed("TYPE")?.to_uppercase())), value("ELSET")),
            "NSET" | "ELSET" => {
                let owner = value("INSTANCE").map_or(Ok(self.current), |name| find(&self.instances, name))?;
                let mut members = if keyword == "NSET" { Members::Nodes } else { Members::Elements };
                // The nodes of an element set make the same group as the set itself does.
                if let Some(of) = value("ELSET").filter(|_| keyword == "NSET") {
                    members = Members::Elements;
                    self.add_to_set(owner, members, &needed("NSET")?, of.as_bytes(), source)?;
                }
                (Block::Set { members, is_range: value("GENERATE").is_some(), owner }, Some(needed(&keyword)?))
            }
            "PART" => {
                self.current = self.parts.len();
                self.definitions.insert(needed("NAME")?.to_uppercase(), self.current);
                self.parts.push(Part::default());
                (Block::Ignored, None)
            }
            "INSTANCE" => {
                let part = &self.parts[find(&self.definitions, needed("PART")?)?];
                source.unfold(1, part.bytes())?;
                self.current = self.parts.len();
                self.parts.push(part.clone());
                self.instances.insert(needed("NAME")?.to_uppercase(), self.current);
                self.placed.push(self.current);
                (Block::Placement, None)
            }
            "ENDPART" | "ENDINSTANCE" => {
                self.current = 0;
                (Block::Ignored, None)
            }
            "SYSTEM" => (Block::System, None),
            _ if GENERATORS.contains(&&keyword[..]) => {
                return Err(format!("`*{keyword}` is not read; write the deck with every node and element listed"));
            }
            _ => (Block::Ignored, None),
        };
        Ok(value("INPUT").filter(|_| matches!(self.block, Block::Nodes | Block::Elements(_))))
    }

    fn data(&mut self, fields: &[&[u8]], source: &Source) -> Result<(), String> {
        match self.block {
            Block::Ignored => Ok(()),
            Block::Nodes => self.node(fields),
            Block::Elements(layout) => self.element(layout, fields),
            Block::Set { members, is_range, owner } => {
                let set = self.set.clone().unwrap_or_default();
                if is_range {
                    return range(fields, source).map(|tags| self.parts[owner].set(members, &set).extend(tags));
                }
                let mut words = fields.iter().filter(|word| !word.is_empty());
                words.try_for_each(|word| self.add_to_set(owner, members, &set, word, source))
            }
            Block::Placement => {
                let placement = &mut self.parts[self.current].placement;
                reals(fields).map(|numbers| *placement = motion(&numbers) * *placement)
            }
            Block::System => Err("`*SYSTEM` is not read; write the nodes in global coordinates".into()),
        }
    }

    fn node(&mut self, fields: &[&[u8]]) -> Result<(), String> {
        let (tag, numbers) = (integer(fields[0])?, reals(&fields[1..])?);
        // Three more numbers are a normal, which is of unit length. Else decimal commas have split the coordinates.
        if numbers.len() > 3
            && fields.iter().all(|field| integer(field).is_ok())
            && vector(&numbers[3..]).length() != 1.0
        {
            return Err("a node has too many numbers; write decimals with a point".into());
        }
        let part = &mut self.parts[self.current];
        self.set.iter().for_each(|set| part.set(Members::Nodes, set).push(tag));
        part.add_node(tag, vector(&numbers))
    }

    fn element(&mut self, layout: Option<(Element, usize)>, fields: &[&[u8]]) -> Result<(), String> {
        let part = &mut self.parts[self.current];
        let Some((element, node_count)) = layout else {
            // The row may continue an element of unknown length, so a repeated tag means nothing here.
            let numbers: Vec<i64> = fields.iter().filter_map(|field| integer(field).ok()).collect();
            if let [tag, nodes @ ..] = &numbers[..]
                && nodes.len() <= 3
                && part.add_element(*tag, Element::Line, nodes.into()).is_ok()
            {
                self.set.iter().for_each(|set| part.set(Members::Elements, set).push(*tag));
            }
            return Ok(());
        };
        for field in fields.iter().filter(|field| !field.is_empty()) {
            self.pending.push(integer(field)?);
        }
        if self.pending.len() <= node_count {
            return Ok(());
        }
        let (tag, nodes) = (self.pending[0], self.pending[1..=node_count].to_vec());
        self.pending.clear();
        self.set.iter().for_each(|set| part.set(Members::Elements, set).push(tag));
        part.add_element(tag, element, nodes)
    }

    /// `word` is a tag or a set of the part `owner`, or else of the instance that it names before a dot.
    fn add_to_set(
        &mut self,
        owner: usize,
        members: Members,
        set: &str,
        word: &[u8],
        source: &Source,
    ) -> Result<(), String> {
        let dot = word.iter().position(|&byte| byte == b'.');
        let instance =
            dot.and_then(|dot| Some((*self.instances.get(&name(&word[..dot]).to_uppercase())?, &word[dot + 1..])));
        let (owners, word) = match instance {
            Some((instance, word)) => (vec![instance], word),
            // A set of the assembly is kept in the instances that its members belong to.
            None if owner == 0 && integer(word).is_err() => ([&[0], &self.placed[..]].concat(), word),
            None => (vec![owner], word),
        };
        source.unfold(owners.len(), size_of::<usize>() + word.len() + set.len())?;
        let mut is_known = false;
        for owner in owners {
            let Some(tags) = self.parts[owner].resolve(members, word) else { continue };
            source.unfold(tags.len(), size_of::<i64>())?;
            self.parts[owner].set(members, set).extend(tags);
            is_known = true;
        }
        if is_known { Ok(()) } else { Err(format!("{} is neither a number nor an earlier set", quoted(word))) }
    }
}

/// The tags of `first, last, step`.
fn range(fields: &[&[u8]], source: &Source) -> Result<impl Iterator<Item = i64> + use<>, String> {
    let numbers = fields.iter().filter(|field| !field.is_empty()).map(|field| integer(field));
    let (first, last, step) = match numbers.collect::<Result<Vec<_>, _>>()?[..] {
        [first, last] => (first, last, 1),
        [first, last, step] if step > 0 => (first, last, step as usize),
        _ => return Err("a range is a first number, a last one and a positive step".into()),
    };
    source.unfold(last.abs_diff(first) as usize / step, size_of::<i64>())?;
    Ok((first..=last).step_by(step))
}

/// A translation, or two points of an axis and the degrees turned about it.
fn motion(numbers: &[f64]) -> DAffine3 {
    let start = vector(numbers);
    let Some(degrees) = numbers.get(6) else { return DAffine3::from_translation(start) };
    let turn = DAffine3::from_axis_angle((vector(&numbers[3..]) - start).normalize_or(DVec3::Z), degrees.to_radians());
    DAffine3::from_translation(start) * turn * DAffine3::from_translation(-start)
}
