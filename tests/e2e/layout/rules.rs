//! The rules of the layout. Each returns what breaks it.

use std::collections::{BTreeMap, BTreeSet};

use super::file::is_test;
use super::tree::Tree;

/// The imports of a top folder from one that does not come before it in `order`.
pub fn imports_from_below(tree: &Tree, order: &[&str]) -> BTreeSet<String> {
    let rank = |folder: &str| {
        let rank = order.iter().position(|name| *name == folder);
        rank.unwrap_or_else(|| panic!("the map lacks {folder}"))
    };
    let mut found = BTreeSet::new();
    for import in tree.imports() {
        let name = &import.file.name;
        let (Some((folder, _)), Some(target)) = (name.split_once('/'), import.target.first())
        else {
            continue;
        };
        if !name.contains("/tests/") && rank(target) > rank(folder) {
            found.insert(format!("{name} imports {target}"));
        }
    }
    found
}

/// The globs of the crate's own modules, outside tests. They would hide imports from these rules.
pub fn globs(tree: &Tree) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for import in tree.imports() {
        let mention = import.mention;
        let is_glob = mention.imported_as.as_deref() == Some("*");
        let is_of_enum = mention.path.last().unwrap().starts_with(char::is_uppercase);
        if is_glob && !is_of_enum && !is_test(&mention.scope) {
            let path = mention.path.join("::");
            found.insert(format!("{} has {path}::*", import.file.name));
        }
    }
    found
}

/// Files and subfolders of one folder, each of which leads to all the others by imports.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Circle {
    pub folder: String,
    pub members: Vec<String>,
}

/// For each file or subfolder of one folder, those beside it that it imports from.
type Siblings = BTreeMap<String, BTreeSet<String>>;

/// The circles in any folder, outside tests. A folder's `mod.rs` is no member of one, since it
/// composes all the rest, but a name that it re-exports counts as its owner's.
pub fn circles(tree: &Tree) -> BTreeSet<Circle> {
    let mut found = BTreeSet::new();
    for (folder, siblings) in siblings_by_folder(tree) {
        for start in siblings.keys() {
            let mut members = reachable(&siblings, start);
            members.retain(|member| reachable(&siblings, member).contains(start));
            if !members.is_empty() {
                found.insert(Circle {
                    folder: folder.clone(),
                    members: members.into_iter().cloned().collect(),
                });
            }
        }
    }
    found
}

fn siblings_by_folder(tree: &Tree) -> BTreeMap<String, Siblings> {
    let mut folders: BTreeMap<String, Siblings> = BTreeMap::new();
    for import in tree.imports() {
        if is_test(&import.mention.scope) {
            continue;
        }
        let source = &import.file.module;
        let mut steps = source.iter().zip(&import.target);
        if let Some(fork) = steps.position(|(own, other)| own != other) {
            let siblings = folders.entry(source[..fork].join("/")).or_default();
            let imported = siblings.entry(source[fork].clone()).or_default();
            imported.insert(import.target[fork].clone());
        }
    }
    folders
}

/// What one import or more lead to from `start`.
fn reachable<'a>(siblings: &'a Siblings, start: &'a String) -> BTreeSet<&'a String> {
    let mut reached = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(member) = pending.pop() {
        for next in siblings.get(member).into_iter().flatten() {
            if reached.insert(next) {
                pending.push(next);
            }
        }
    }
    reached
}

/// The public types outside tests that have no doc comment.
pub fn undocumented_types(tree: &Tree) -> Vec<String> {
    let mut found = Vec::new();
    for file in &tree.files {
        for declared in &file.types {
            if declared.is_public && !declared.has_doc && !is_test(&declared.scope) {
                found.push(format!("{} in {}", declared.name, file.name));
            }
        }
    }
    found
}

/// The names that several types have, each with the files that declare it.
pub fn shared_type_names(tree: &Tree) -> BTreeMap<&str, Vec<&str>> {
    let mut files_by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in &tree.files {
        for declared in &file.types {
            let files = files_by_name.entry(&declared.name).or_default();
            files.push(&file.name);
        }
    }
    files_by_name.retain(|_, files| files.len() > 1);
    files_by_name
}
