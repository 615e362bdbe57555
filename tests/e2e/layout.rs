//! CONTRIBUTING's map of `src` is true: it lists every module, and each imports only from those above it.

use std::fs;

use regex::Regex;

use crate::support::process::project_path;

#[test]
fn modules_import_only_from_above_in_the_map() {
    let guide = fs::read_to_string(project_path("CONTRIBUTING.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)/`").unwrap();
    let order: Vec<String> = row
        .captures_iter(&guide)
        .map(|found| found[1].to_owned())
        .collect();
    let (import, src) = (Regex::new(r"crate::(\w+)::").unwrap(), project_path("src"));
    let mut files = 0;
    for path in glob::glob(src.join("*/**/*.rs").to_str().unwrap())
        .unwrap()
        .flatten()
    {
        let inside = path.strip_prefix(&src).unwrap();
        if inside.iter().any(|part| part == "tests") {
            continue;
        }
        let module = inside.iter().next().unwrap().to_str().unwrap();
        let rank = order
            .iter()
            .position(|name| name == module)
            .unwrap_or_else(|| panic!("the map lacks {module}"));
        for found in import.captures_iter(&fs::read_to_string(&path).unwrap()) {
            assert!(
                order[..=rank].contains(&found[1].to_owned()),
                "{} imports {}",
                inside.display(),
                &found[1]
            );
        }
        files += 1;
    }
    assert!(files > 100, "only {files} files were read");
}
