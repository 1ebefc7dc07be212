//! Abaqus and CalculiX `.inp`: flat decks and assemblies of placed parts. Sets and surfaces become groups.

mod assembly;
mod elements;
mod part;

use super::input::{CUT_SHORT, coordinate, integer, name, quoted};
use super::source::{Included, Source};
use crate::mesh::RawMesh;
use elements::Layout;
use glam::{DAffine3, DVec3};
use part::{Addition, Part, SetKind, TiedPair};
use std::collections::HashMap;

/// Keywords that make or move nodes and elements by rule. Passing over them would give a wrong mesh.
const GENERATORS: [&str; 6] = ["NGEN", "NFILL", "NCOPY", "NMAP", "ELGEN", "ELCOPY"];

pub fn read(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    let mut deck = Deck { parts: vec![Part::default()], ..Deck::default() };
    source.rows(bytes, &mut |row| deck.take(row, source))?;
    if deck.current != 0 || !deck.pending.is_empty() {
        return Err(format!("inside a part or an element, {CUT_SHORT}"));
    }
    assembly::assemble(&deck.parts, source)
}

/// What the data rows after a keyword hold.
#[derive(Clone, Default)]
enum Block {
    #[default]
    Ignored,
    Nodes,
    /// A type that is not read is an error only if it has elements.
    Elements(Result<Option<Layout>, String>),
    Members,
    Ranges,
    Surface,
    Tie(TiedPair),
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
    current: usize,
    block: Block,
    /// Whether the block fills the last addition of the current part.
    has_set: bool,
    /// The start of an element, or of a keyword, that goes on in the next row.
    pending: Vec<i64>,
    keyword: Vec<u8>,
}

fn fields(row: &[u8]) -> Vec<&[u8]> {
    // A row of Abaqus has no more, so this never grows.
    let mut fields = Vec::with_capacity(16);
    fields.extend(row.strip_suffix(b",").unwrap_or(row).split(|&byte| byte == b',').map(<[u8]>::trim_ascii));
    fields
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
        let implicit = |kind, name| Addition { is_implicit: true, ..Addition::new(kind, name) };
        let addition;
        (self.block, addition) = match &keyword[..] {
            "NODE" if value("SYSTEM").is_some_and(|system| !system.eq_ignore_ascii_case("R")) => {
                return Err("only rectangular coordinates are read".into());
            }
            "NODE" => (Block::Nodes, value("NSET").map(|name| implicit(SetKind::Nodes, name))),
            "ELEMENT" => (
                Block::Elements(elements::layout(&needed("TYPE")?.to_uppercase())),
                value("ELSET").map(|name| implicit(SetKind::Elements, name)),
            ),
            "NSET" | "ELSET" => {
                let kind = if keyword == "NSET" { SetKind::Nodes } else { SetKind::Elements };
                let mut set = Addition::new(kind, needed(&keyword)?);
                set.instance = value("INSTANCE").map(|name| find(&self.instances, name)).transpose()?;
                if let Some(elements) = value("ELSET").filter(|_| kind == SetKind::Nodes) {
                    set.of = SetKind::Elements;
                    set.words = vec![(elements, String::new())];
                }
                (if value("GENERATE").is_some() { Block::Ranges } else { Block::Members }, Some(set))
            }
            "SURFACE" => {
                let name = needed("NAME")?;
                let surface = |of| Some(Addition { of, ..Addition::new(SetKind::Surface, name) });
                let [kind, combine] = ["TYPE", "COMBINE"].map(|key| value(key).unwrap_or_default().to_uppercase());
                match (&kind[..], &combine[..]) {
                    ("" | "ELEMENT", "") => (Block::Surface, surface(SetKind::Elements)),
                    ("NODE", "") => (Block::Surface, surface(SetKind::Nodes)),
                    (_, "UNION") => (Block::Members, surface(SetKind::Surface)),
                    _ => (Block::Ignored, None),
                }
            }
            "TIE" if value("CYCLICSYMMETRY").or(value("MULTISTAGE")).is_some() => {
                return Err("a `*TIE` of cyclic symmetry is not read; mesh the whole part".into());
            }
            "TIE" | "CONTACTPAIR" if keyword == "TIE" || value("TIED").is_some() => {
                let name = value("NAME").or(value("INTERACTION")).unwrap_or_default();
                let tolerance = value("POSITIONTOLERANCE").map(|word| coordinate(word.as_bytes())).transpose()?;
                (Block::Tie(TiedPair { name, tolerance, ..TiedPair::default() }), None)
            }
            "PART" => {
                self.current = self.parts.len();
                self.definitions.insert(needed("NAME")?.to_uppercase(), self.current);
                self.parts.push(Part { name: needed("NAME")?, ..Part::default() });
                (Block::Ignored, None)
            }
            "INSTANCE" => {
                let definition = find(&self.definitions, needed("PART")?)?;
                let part = &self.parts[definition];
                source.reserve(1, part.bytes())?;
                self.current = self.parts.len();
                self.parts.push(Part { name: needed("NAME")?, definition: Some(definition), ..part.clone() });
                self.instances.insert(needed("NAME")?.to_uppercase(), self.current);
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
        self.has_set = addition.is_some();
        self.parts[self.current].additions.extend(addition);
        Ok(value("INPUT").filter(|_| matches!(self.block, Block::Nodes | Block::Elements(_))))
    }

    fn set(&mut self) -> Option<&mut Addition> {
        self.parts[self.current].additions.last_mut().filter(|_| self.has_set)
    }

    fn add_tags(&mut self, tags: impl IntoIterator<Item = i64>) {
        if let Some(set) = self.set() {
            set.tags.extend(tags);
        }
    }

    fn add_word(&mut self, word: &[u8], label: &[u8]) {
        if let Some(set) = self.set().filter(|_| !word.is_empty()) {
            set.words.push((name(word), name(label).to_uppercase()));
        }
    }

    fn data(&mut self, fields: &[&[u8]], source: &Source) -> Result<(), String> {
        match &self.block {
            Block::Ignored => Ok(()),
            Block::Nodes => self.node(fields),
            Block::Elements(layout) => self.element(layout.clone()?, fields),
            Block::Members => {
                for word in fields {
                    match integer(word) {
                        Ok(tag) if self.set().is_some_and(|set| set.kind == set.of) => self.add_tags([tag]),
                        _ => self.add_word(word, b""),
                    }
                }
                Ok(())
            }
            Block::Ranges => range(fields, source).map(|tags| self.add_tags(tags)),
            Block::Surface => {
                self.add_word(fields[0], fields.get(1).copied().unwrap_or_default());
                Ok(())
            }
            Block::Tie(tie) => {
                let [first, second, ..] = fields else { return Err("a tie needs two surfaces".into()) };
                source.reserve(1, tie.name.len())?;
                let pair = TiedPair { surfaces: [name(first), name(second)], ..tie.clone() };
                self.parts[self.current].ties.push(pair);
                Ok(())
            }
            Block::Placement => {
                let placement = &mut self.parts[self.current].placement;
                reals(fields).map(|numbers| *placement = motion(&numbers) * *placement)
            }
            Block::System => Err("`*SYSTEM` is not read; write the nodes in global coordinates".into()),
        }
    }

    fn node(&mut self, fields: &[&[u8]]) -> Result<(), String> {
        let tag = integer(fields[0])?;
        let numbers = reals(&fields[1..])?;
        // Three more numbers are a normal, which is of unit length. Else decimal commas have split the coordinates.
        if numbers.len() > 3
            && fields.iter().all(|field| integer(field).is_ok())
            && vector(&numbers[3..]).length() != 1.0
        {
            return Err("a node has too many numbers; write decimals with a point".into());
        }
        self.add_tags([tag]);
        self.parts[self.current].add_node(tag, vector(&numbers))
    }

    fn element(&mut self, layout: Option<Layout>, fields: &[&[u8]]) -> Result<(), String> {
        let Some(Layout { nodes: node_count, .. }) = layout else {
            let numbers: Vec<i64> = fields.iter().filter_map(|field| integer(field).ok()).collect();
            // Points and lines are left out, so a repeated tag does no harm.
            if let [tag, nodes @ ..] = &numbers[..]
                && self.parts[self.current].add_element(*tag, None, nodes.into()).is_ok()
            {
                self.add_tags([*tag]);
            }
            return Ok(());
        };
        for field in fields.iter().filter(|field| !field.is_empty()) {
            self.pending.push(integer(field)?);
        }
        if self.pending.len() <= node_count {
            return Ok(());
        }
        let tag = self.pending[0];
        let nodes = self.pending[1..=node_count].to_vec();
        self.pending.clear();
        self.add_tags([tag]);
        self.parts[self.current].add_element(tag, layout, nodes)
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
    source.reserve(last.abs_diff(first) as usize / step, size_of::<i64>())?;
    Ok((first..=last).step_by(step))
}

/// A translation, or two points of an axis and the degrees turned about it.
fn motion(numbers: &[f64]) -> DAffine3 {
    let start = vector(numbers);
    let Some(degrees) = numbers.get(6) else { return DAffine3::from_translation(start) };
    let turn = DAffine3::from_axis_angle((vector(&numbers[3..]) - start).normalize_or(DVec3::Z), degrees.to_radians());
    DAffine3::from_translation(start) * turn * DAffine3::from_translation(-start)
}
