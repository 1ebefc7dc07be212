//! Makes one mesh of a deck's parts, and looks up the members of its sets, surfaces and ties.

use super::elements::{Family, Layout};
use super::part::{Addition, Part, SetKind};
use crate::mesh::facets::FacetUses;
use crate::mesh::read::input::quoted;
use crate::mesh::read::source::Source;
use crate::mesh::{Bounds, RawMesh, Tie, group_entry};
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SetKey {
    /// In upper case, since Abaqus ignores the case.
    name: String,
    part: usize,
    kind: SetKind,
}

/// Its members count the mesh's points, or for an element set all the elements.
#[derive(Default)]
struct Set {
    name: String,
    members: Vec<u32>,
}

struct Assembly<'a> {
    parts: &'a [Part],
    /// The parts that make the model. The model's own comes last, since it refers to the others.
    placed: Vec<usize>,
    /// Those of `placed`, by their names in upper case.
    instances: HashMap<String, usize>,
    /// For each part, its first point and its first element.
    firsts: Vec<[u32; 2]>,
    /// The layout and the corners of each element.
    elements: Vec<(Option<Layout>, Vec<u32>)>,
    sets: BTreeMap<SetKey, Set>,
    /// The faces that only one element has, in ascending order.
    boundary: OnceCell<Vec<Vec<u32>>>,
    source: &'a Source<'a>,
}

/// `parts` has the model itself first.
pub fn assemble(parts: &[Part], source: &Source) -> Result<RawMesh, String> {
    // With no instances, the parts themselves are the model.
    let has_instances = parts.iter().any(|part| part.definition.is_some());
    let placed: Vec<usize> =
        (1..parts.len()).filter(|&part| parts[part].definition.is_some() == has_instances).collect();
    let mut assembly = Assembly {
        parts,
        instances: placed.iter().map(|&part| (parts[part].name.to_uppercase(), part)).collect(),
        placed: [&placed[..], &[0]].concat(),
        firsts: vec![[0; 2]; parts.len()],
        elements: Vec::new(),
        sets: BTreeMap::new(),
        boundary: OnceCell::new(),
        source,
    };
    let mut mesh = RawMesh::default();
    [0].iter().chain(&placed).try_for_each(|&part| assembly.add_elements(part, &mut mesh))?;
    for part in assembly.placed.clone() {
        // CalculiX's order: nodes and elements, then sets, then surfaces.
        let mut additions: Vec<&Addition> = parts[part].additions.iter().collect();
        additions.sort_by_key(|addition| (!addition.is_implicit, addition.kind == SetKind::Surface));
        additions.into_iter().try_for_each(|addition| assembly.add_to_set(part, addition))?;
        for pair in &parts[part].ties {
            let [first, second] =
                [0, 1].map(|side| assembly.members(part, None, SetKind::Surface, &pair.surfaces[side]));
            let name = pair.name.clone();
            let sides =
                first.and_then(|first| Ok([first, second?])).map_err(|cause| format!("tie `{name}`: {cause}"))?;
            mesh.ties.push(Tie { name, sides, tolerance: pair.tolerance });
        }
    }
    assembly.add_groups(&mut mesh)?;
    Ok(mesh)
}

impl Assembly<'_> {
    fn add_elements(&mut self, index: usize, mesh: &mut RawMesh) -> Result<(), String> {
        let part = &self.parts[index];
        let first = mesh.points.len() as u32;
        self.firsts[index] = [first, self.elements.len() as u32];
        mesh.points.extend(part.points.iter().map(|&point| part.placement.transform_point3(point)));
        for (tag, layout, tags) in &part.elements {
            let mut nodes = Vec::with_capacity(tags.len());
            nodes.extend(tags.iter().filter_map(|&tag| Some(first + part.node_tags.find(tag)?)));
            match layout {
                // A connector's nodes may belong to other instances.
                None => mesh.points_and_lines += 1,
                Some(layout) => {
                    if nodes.len() < tags.len()
                        && let Some(node) = tags.iter().find(|&&tag| part.node_tags.find(tag).is_none())
                    {
                        return Err(format!("element {tag} uses node {node}, which is not listed"));
                    }
                    mesh.add(layout.element, &nodes)?;
                    nodes.truncate(layout.element.corners());
                    if layout.family == Family::Cohesive && has_coincident_corners(&nodes, mesh) {
                        return Err(format!("the cohesive (`COH`) element {tag} has no thickness; use a `*TIE` there"));
                    }
                }
            }
            self.elements.push((*layout, nodes));
        }
        Ok(())
    }

    /// The node or element of this tag. Sets may list tags that nothing has.
    fn numbered(&self, part: usize, kind: SetKind, tag: i64) -> Option<u32> {
        let [point, element] = self.firsts[part];
        let part = &self.parts[part];
        match kind {
            SetKind::Elements => Some(element + part.element_tags.find(tag)?),
            _ => Some(point + part.node_tags.find(tag)?),
        }
    }

    /// What a word of `part` stands for: a tag or a set, of the instance that it names before a dot if it does.
    fn members(&self, part: usize, instance: Option<usize>, kind: SetKind, word: &str) -> Result<Vec<u32>, String> {
        let upper = word.to_uppercase();
        let qualified = upper.split_once('.').and_then(|(name, rest)| Some((self.instances.get(name)?, rest)));
        let (instance, name) = qualified.map_or((instance, &upper[..]), |(&instance, rest)| (Some(instance), rest));
        let owner = instance.unwrap_or(part);
        let name = name.trim_matches('"');
        if let Some(tag) = name.parse().ok().filter(|_| kind != SetKind::Surface) {
            return Ok(self.numbered(owner, kind, tag).into_iter().collect());
        }
        let in_part = |part: usize| self.sets.get(&SetKey { name: name.into(), part, kind });
        let mut sets: Vec<&Set> = in_part(owner).or_else(|| in_part(part)).into_iter().collect();
        if sets.is_empty() && owner == 0 {
            self.source.reserve(self.placed.len(), name.len())?;
            sets.extend(self.placed.iter().filter_map(|&part| in_part(part)));
        }
        if sets.is_empty() {
            let what = if kind == SetKind::Surface { "no surface of nodes or elements" } else { "no earlier set" };
            return Err(format!("{} is {what}", quoted(word.as_bytes())));
        }
        sets.iter().try_for_each(|set| self.source.reserve(set.members.len(), size_of::<u32>()))?;
        Ok(sets.into_iter().flat_map(|set| set.members.iter().copied()).collect())
    }

    fn add_to_set(&mut self, part: usize, addition: &Addition) -> Result<(), String> {
        let Addition { kind, name, of, instance, .. } = addition;
        let mut added: Vec<u32> =
            addition.tags.iter().filter_map(|&tag| self.numbered(instance.unwrap_or(part), *of, tag)).collect();
        let mut add = |(word, label): &(String, String)| {
            let members = self.members(part, *instance, *of, word)?;
            if kind == of || *of == SetKind::Nodes {
                added.extend(members);
                return Ok(());
            }
            self.source.reserve(members.len(), size_of::<[u32; 8]>())?;
            if *kind == SetKind::Surface {
                return members.into_iter().try_for_each(|element| self.add_face(element, label, &mut added));
            }
            added.extend(members.into_iter().flat_map(|element| &self.elements[element as usize].1));
            Ok(())
        };
        addition.words.iter().try_for_each(&mut add).map_err(|cause| format!("in `{name}`, {cause}"))?;
        let new = || Set { name: name.clone(), members: Vec::new() };
        self.sets
            .entry(SetKey { name: name.to_uppercase(), part, kind: *kind })
            .or_insert_with(new)
            .members
            .extend(added);
        Ok(())
    }

    /// With no label, it adds the faces that no other element has.
    fn add_face(&self, element: u32, label: &str, points: &mut Vec<u32>) -> Result<(), String> {
        let (layout, corners) = &self.elements[element as usize];
        match layout.map(|layout| (layout, layout.face(label))) {
            None => points.extend(corners),
            Some((_, Some(face))) => points.extend(face.iter().map(|&corner| corners[corner])),
            Some((layout, None)) if label.is_empty() => {
                let boundary = self.boundary.get_or_init(|| {
                    let all = self.elements.iter().filter_map(|(layout, corners)| Some(faces((*layout)?, corners)));
                    let uses = FacetUses::new(all.flatten().map(|face| (face, ())).collect());
                    uses.boundary().map(|(face, ())| face.clone()).collect()
                });
                points.extend(faces(layout, corners).filter(|face| boundary.binary_search(face).is_ok()).flatten());
            }
            Some(_) => return Err(format!("an element has no face {}", quoted(label.as_bytes()))),
        }
        Ok(())
    }

    /// Where several parts use a name, that of an instance is `instance.name`. The bare name is then the model's own
    /// set, or else the set of one part in all its instances.
    fn add_groups(&self, mesh: &mut RawMesh) -> Result<(), String> {
        let sets: Vec<Scoped> = self.sets.iter().collect();
        for namesakes in sets.chunk_by(|a, b| a.0.name == b.0.name) {
            let by_part: Vec<&[Scoped]> = namesakes.chunk_by(|a, b| a.0.part == b.0.part).collect();
            let part = |sets: &[Scoped]| &self.parts[sets[0].0.part];
            for sets in by_part.iter().filter(|sets| by_part.len() > 1 && sets[0].0.part != 0) {
                self.add_group(&format!("{}.{}", part(sets).name, sets[0].1.name), sets, mesh)?;
            }
            let definition = part(namesakes).definition;
            if by_part.len() == 1 || namesakes[0].0.part == 0 {
                self.add_group(&namesakes[0].1.name, by_part[0], mesh)?;
            } else if definition.is_some() && by_part.iter().all(|sets| part(sets).definition == definition) {
                self.add_group(&namesakes[0].1.name, namesakes, mesh)?;
            }
        }
        Ok(())
    }

    /// The node set, or else the surface, gives the group its points, and the element set its elements.
    fn add_group(&self, name: &str, sets: &[Scoped], mesh: &mut RawMesh) -> Result<(), String> {
        let has = |kind: SetKind| sets.iter().any(|set| set.0.kind == kind);
        let members = |kind: SetKind| {
            sets.iter().filter(move |set| set.0.kind == kind).flat_map(|set| set.1.members.iter().copied())
        };
        if has(SetKind::Nodes) && has(SetKind::Surface) {
            mesh.groups.insert(format!("surface-{name}"), members(SetKind::Surface).collect());
        }
        let mut group: Vec<u32> =
            members(if has(SetKind::Nodes) { SetKind::Nodes } else { SetKind::Surface }).collect();
        for element in members(SetKind::Elements) {
            let corners = &self.elements[element as usize].1;
            self.source.reserve(corners.len(), size_of::<u32>())?;
            group.extend(group_entry(corners));
        }
        mesh.groups.insert(name.into(), group);
        Ok(())
    }
}

type Scoped<'a> = (&'a SetKey, &'a Set);

/// The corners of each of an element's faces, in ascending order.
fn faces(layout: Layout, corners: &[u32]) -> impl Iterator<Item = Vec<u32>> {
    layout.faces().iter().map(|face| {
        let mut face: Vec<u32> = face.iter().map(|&corner| corners[corner]).collect();
        face.sort_unstable();
        face
    })
}

fn has_coincident_corners(corners: &[u32], mesh: &RawMesh) -> bool {
    let place = |corner: &u32| mesh.points[*corner as usize];
    let rounding = 1e-9 * Bounds::of(corners.iter().map(place)).diagonal();
    corners.iter().any(|a| corners.iter().any(|b| a != b && place(a).distance(place(b)) <= rounding))
}
