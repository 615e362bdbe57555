//! Finding a kind's script by an exact key or by a glob, as Argo CD does.

use std::collections::BTreeMap;

use globset::GlobBuilder;
use regex::bytes::Regex;

use super::lua::HealthScript;

/// Scripts by `group/Kind`, or by `Kind` alone for the core group, which `*/*` therefore leaves
/// out.
#[derive(Clone, Default)]
pub struct ScriptTable {
    scripts: BTreeMap<String, HealthScript>,
    /// The keys that are globs.
    globs: BTreeMap<String, Regex>,
}

impl ScriptTable {
    /// A glob that is not valid matches nothing, as in Argo CD.
    pub fn insert(&mut self, key: String, script: HealthScript) {
        if key.contains(['*', '?', '[', '{'])
            && let Some(glob) = compile_glob(&key)
        {
            self.globs.insert(key.clone(), glob);
        }
        self.scripts.insert(key, script);
    }

    /// An exact key beats a glob, and a longer glob a shorter one.
    pub fn find(&self, key: &str) -> Option<&HealthScript> {
        if let Some(exact) = self.scripts.get(key) {
            return Some(exact);
        }
        let globs = self.globs.iter();
        let matching = globs.filter(|(_, glob)| glob.is_match(key.as_bytes()));
        let (longest, _) = matching.max_by_key(|(text, _)| text.len())?;
        self.scripts.get(longest)
    }

    pub fn scripts(&self) -> impl Iterator<Item = &HealthScript> {
        self.scripts.values()
    }
}

impl PartialEq for ScriptTable {
    fn eq(&self, other: &Self) -> bool {
        self.scripts == other.scripts
    }
}

fn compile_glob(key: &str) -> Option<Regex> {
    // To Argo CD, `**` is the same as `*`. To globset, `**/` may also match nothing at all.
    let mut key = key.to_owned();
    while key.contains("**") {
        key = key.replace("**", "*");
    }
    let glob = GlobBuilder::new(&key).empty_alternates(true).build().ok()?;
    // globset's own matcher panics if the expression is too large.
    Regex::new(glob.regex()).ok()
}
