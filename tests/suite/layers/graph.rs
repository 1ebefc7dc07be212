//! Which file of a crate uses which.

use super::tokens::Names;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The path of a module, such as `["mesh", "read"]`.
type Module<'a> = Vec<&'a str>;

/// For each file, the others that define something it uses. To declare a module or to re-export a name is no use.
pub struct Graph<'a>(pub BTreeMap<&'a str, BTreeSet<&'a str>>);

struct Crate<'a> {
    /// Each module's file, and what that names.
    modules: BTreeMap<Module<'a>, (&'a str, Names<'a>)>,
}

enum Target<'a> {
    Module(Module<'a>),
    /// Something that this module defines.
    Item(Module<'a>),
}

impl<'a> Crate<'a> {
    /// What a path means in `module`, through any re-exports. `None` if it is of another crate.
    fn resolve(&self, module: &[&'a str], path: &[&'a str], is_last_a_module: bool) -> Option<Target<'a>> {
        let mut here = module.to_vec();
        for (index, &segment) in path.iter().enumerate() {
            let needs_module = is_last_a_module || index + 1 < path.len();
            match segment {
                "crate" => here.clear(),
                "super" => drop(here.pop()),
                "self" => {}
                _ => match self.look_up(&here, segment, needs_module) {
                    Some(Some(Target::Module(inner))) => here = inner,
                    Some(item) => return item,
                    None => return (index > 0).then_some(Target::Item(here)),
                },
            }
        }
        Some(Target::Module(here))
    }

    /// `None` if the module neither imports the name nor has a child of that name.
    fn look_up(&self, module: &[&'a str], name: &'a str, needs_module: bool) -> Option<Option<Target<'a>>> {
        let child = Some([module, &[name]].concat()).filter(|child| self.modules.contains_key(child));
        let import = self.modules[module].1.imports.iter().find(|import| import.name == name);
        // A function may have the name of its module, as in `pub use fill::fill`, or of another crate.
        match (child, import) {
            (Some(child), import) if needs_module || import.is_none() => Some(Some(Target::Module(child))),
            (_, Some(import)) if import.path[0] == name && needs_module => Some(None),
            (_, Some(import)) if import.path == [name] => Some(None),
            (_, Some(import)) => Some(self.resolve(module, &import.path, needs_module)),
            _ => None,
        }
    }

    fn used_by(&self, module: &[&'a str]) -> BTreeSet<&'a str> {
        let names = &self.modules[module].1;
        let private = names.imports.iter().filter(|import| !import.is_public);
        let globs = private.clone().filter(|import| import.name == "*");
        let mut targets: Vec<_> = names.paths.iter().filter_map(|path| self.resolve(module, path, false)).collect();
        // A trait is used without being named again. A file of declarations alone imports only for its children.
        if names.paths.contains(&vec!["fn"]) {
            targets.extend(private.filter_map(|import| self.resolve(module, &import.path, false)));
        }
        for glob in globs {
            if let Some(Target::Module(all)) = self.resolve(module, &glob.path, true) {
                targets.push(Target::Item(all));
            }
        }
        let file = |target| match target {
            Target::Item(owner) if owner != module => Some(self.modules[&owner].0),
            _ => None,
        };
        targets.into_iter().filter_map(file).collect()
    }
}

impl<'a> Graph<'a> {
    /// `files` has each file's path below `src/`, and its text.
    pub fn of(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let entry = |(file, text): (&'a str, &'a str)| {
            let module = file.trim_end_matches(".rs").split('/').filter(|part| !["mod", "lib"].contains(part));
            (module.collect(), (file, Names::of(text)))
        };
        let all = Crate { modules: files.into_iter().map(entry).collect() };
        Self(all.modules.iter().map(|(module, (file, _))| (*file, all.used_by(module))).collect())
    }

    /// The shortest cycle through each file that is on one, without repeats. Each starts at its least file.
    pub fn cycles(&self) -> BTreeSet<Vec<&'a str>> {
        let starting_at_least = |mut cycle: Vec<&'a str>| {
            let least = (0..cycle.len()).min_by_key(|&index| cycle[index]).unwrap();
            cycle.rotate_left(least);
            cycle
        };
        self.0.keys().filter_map(|file| self.cycle_through(file)).map(starting_at_least).collect()
    }

    /// By breadth-first search.
    fn cycle_through(&self, start: &'a str) -> Option<Vec<&'a str>> {
        let mut routes = VecDeque::from([vec![start]]);
        let mut reached = BTreeSet::new();
        while let Some(route) = routes.pop_front() {
            for &next in &self.0[route[route.len() - 1]] {
                if next == start {
                    return Some(route);
                } else if reached.insert(next) {
                    routes.push_back([&route[..], &[next]].concat());
                }
            }
        }
        None
    }
}
