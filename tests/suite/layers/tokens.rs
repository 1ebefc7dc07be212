//! Rust source as tokens, and the paths that it names.

use std::collections::BTreeSet;

/// Words, `::`, and single marks. Comments and the contents of strings and characters are left out.
pub fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = if text.starts_with("//") {
            text.find('\n').unwrap_or(text.len())
        } else if let Some(length) = literal_length(text) {
            length
        } else {
            let word = text.find(|letter| !is_word_letter(letter)).unwrap_or(text.len());
            let length = if text.starts_with("::") { 2 } else { word.max(first.len_utf8()) };
            tokens.extend((!first.is_whitespace()).then_some(&text[..length]));
            length
        };
        text = &text[length..];
    }
    tokens
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The length of the string or character that `text` starts with, if it does.
fn literal_length(text: &str) -> Option<usize> {
    if let Some(raw) = text.strip_prefix('r').or(text.strip_prefix("br")) {
        let contents = raw.trim_start_matches('#').strip_prefix('"')?;
        let end = format!("\"{}", "#".repeat(raw.len() - contents.len() - 1));
        return Some(text.len() - contents.len() + contents.find(&end)? + end.len());
    }
    let mut letters = text.char_indices();
    let (_, quote) = letters.next().filter(|(_, quote)| ['"', '\''].contains(quote))?;
    // A lifetime has no closing quote.
    if quote == '\'' && !text.starts_with("'\\") && text.chars().nth(2) != Some('\'') {
        return None;
    }
    loop {
        match letters.next()? {
            (_, '\\') => drop(letters.next()),
            (at, letter) if letter == quote => return Some(at + 1),
            _ => {}
        }
    }
}

/// One name that a `use` brings in.
pub struct Import<'a> {
    pub path: Vec<&'a str>,
    /// `*` for a glob.
    pub name: &'a str,
    pub is_public: bool,
}

/// What a file names, outside its `#[cfg(test)]` modules.
#[derive(Default)]
pub struct Names<'a> {
    pub imports: Vec<Import<'a>>,
    /// The paths outside `use` and `mod` declarations. A lone word is one too.
    pub paths: BTreeSet<Vec<&'a str>>,
}

impl<'a> Names<'a> {
    pub fn of(text: &'a str) -> Self {
        let tokens = tokens(text);
        let mut names = Self::default();
        let mut at = 0;
        while at < tokens.len() {
            match tokens[at..] {
                ["#", "[", "cfg", "(", "test", ")", "]", "mod", _, "{", ..] => at = end_of_block(&tokens, at + 9),
                ["mod", _, ";", ..] => at += 3,
                ["use", next, ..] if next != "<" => {
                    let is_public = at > 0 && ["pub", ")"].contains(&tokens[at - 1]);
                    at = names.read_use_tree(&tokens, at + 1, Vec::new(), is_public);
                }
                // A field or a method is no path.
                [".", next, ..] if next != "." && (at == 0 || tokens[at - 1] != ".") => at += 2,
                [word, ..] => {
                    let mut path = vec![word];
                    at += 1;
                    while let ["::", next, ..] = tokens[at..] {
                        path.push(next);
                        at += 2;
                    }
                    names.paths.insert(path);
                }
                [] => unreachable!(),
            }
        }
        names
    }

    /// Reads what follows `path` in a `use`. Returns the index of the token after it.
    fn read_use_tree(&mut self, tokens: &[&'a str], mut at: usize, mut path: Vec<&'a str>, is_public: bool) -> usize {
        while let [segment, "::", ..] = tokens[at..] {
            path.push(segment);
            at += 2;
        }
        if tokens[at] == "{" {
            while tokens[at] != "}" && tokens[at + 1] != "}" {
                at = self.read_use_tree(tokens, at + 1, path.clone(), is_public);
            }
            return at + if tokens[at] == "}" { 1 } else { 2 };
        }
        path.extend(Some(tokens[at]).filter(|last| !["self", "*"].contains(last)));
        let (name, length) = match tokens[at..] {
            [_, "as", alias, ..] => (alias, 3),
            ["self", ..] => (path[path.len() - 1], 1),
            _ => (tokens[at], 1),
        };
        self.imports.push(Import { path, name, is_public });
        at + length
    }
}

/// The index after the brace that closes the one at `open`.
fn end_of_block(tokens: &[&str], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &&str| {
        depth += i32::from(*token == "{") - i32::from(*token == "}");
        depth == 0
    };
    open + 1 + tokens[open..].iter().position(closes).expect("the braces are balanced")
}
