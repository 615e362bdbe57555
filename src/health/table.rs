//! Scripts by `group/Kind`, or `Kind` alone for the core group. So `*/*` does not match the core group, as in
//! Argo CD.

use std::collections::BTreeMap;

use regex::Regex;

use super::lua::Script;

#[derive(Clone, Default)]
pub struct Table {
    scripts: BTreeMap<String, Script>,
    /// The keys that are globs.
    globs: BTreeMap<String, Regex>,
}

impl Table {
    /// A glob that is not valid matches nothing, as in Argo CD.
    pub fn insert(&mut self, key: String, script: Script) {
        if key.contains(['*', '?', '[', '{']) {
            self.globs
                .extend(Regex::new(&glob_as_regex(&key)).map(|glob| (key.clone(), glob)));
        }
        self.scripts.insert(key, script);
    }

    /// An exact key beats a glob, and a longer glob a shorter one.
    pub fn find(&self, key: &str) -> Option<&Script> {
        let globs = self
            .globs
            .iter()
            .filter(|(_, glob)| glob.is_match(key))
            .map(|(text, _)| text);
        self.scripts
            .get(key)
            .or_else(|| self.scripts.get(globs.max_by_key(|text| text.len())?))
    }

    pub fn scripts(&self) -> impl Iterator<Item = &Script> {
        self.scripts.values()
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.scripts == other.scripts
    }
}

/// The glob crate has no `{a,b}`.
fn glob_as_regex(glob: &str) -> String {
    let (mut regex, mut braces, mut characters) = (String::new(), 0, glob.chars());
    let literal = |character: char| regex::escape(&character.to_string());
    while let Some(character) = characters.next() {
        braces += i32::from(character == '{') - i32::from(character == '}');
        match character {
            '*' => regex += ".*",
            '?' => regex += ".",
            '{' => regex += "(?:",
            ',' if braces > 0 => regex += "|",
            '}' => regex += ")",
            '[' => {
                let class: String = characters
                    .by_ref()
                    .take_while(|character| *character != ']')
                    .collect();
                regex += &format!(
                    "[{}]",
                    class
                        .strip_prefix('!')
                        .map_or(class.clone(), |rest| format!("^{rest}"))
                );
            }
            '\\' => regex.extend(characters.next().map(literal)),
            _ => regex += &literal(character),
        }
    }
    format!("^(?:{regex})$")
}
