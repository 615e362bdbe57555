//! The shape of `src`: CONTRIBUTING's map of it is true, no folder has a circle of imports, and
//! each type has a name of its own and says what it is.

mod file;
mod made_up;
mod rules;
mod tokens;
mod tree;

use std::fs;
use std::sync::LazyLock;

use regex::Regex;

use self::tree::Tree;
use crate::support::process::project_path;

static SRC: LazyLock<Tree> = LazyLock::new(|| {
    let tree = Tree::read(&project_path("src"));
    let count = tree.files.len();
    assert!(count > 100, "only {count} files were read");
    tree
});

#[test]
fn modules_import_only_from_above_in_the_map() {
    let guide = fs::read_to_string(project_path("CONTRIBUTING.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)/`").unwrap();
    let order: Vec<&str> = row
        .captures_iter(&guide)
        .map(|found| found.get(1).unwrap().as_str())
        .collect();
    for file in &SRC.files {
        if let Some((folder, _)) = file.name.split_once('/') {
            assert!(order.contains(&folder), "the map lacks {folder}");
        }
    }
    let found = rules::imports_from_below(&SRC, &order);
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn no_folder_has_a_circle_of_imports() {
    let found = rules::circles(&SRC);
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn no_glob_hides_an_import() {
    let found = rules::globs(&SRC);
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn every_public_type_has_a_doc_comment() {
    let found = rules::undocumented_types(&SRC);
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn no_two_types_share_a_name() {
    let found = rules::shared_type_names(&SRC);
    assert!(found.is_empty(), "{found:#?}");
}
