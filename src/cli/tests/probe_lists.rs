//! Whatever else lists the probes, or their flags, agrees with the parser.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::fs;

use regex::Regex;

use super::project_path;
use crate::base::source::Source;
use crate::cli::grammar::grammar;
use crate::probes::REGISTRY;

fn read(path: &str) -> String {
    fs::read_to_string(project_path(path)).unwrap()
}

#[test]
fn every_probe_has_a_page_a_contract_and_a_key_in_the_chart() {
    let (readme, contract) = (read("README.md"), read("tests/e2e/contract.rs"));
    let schema = read("charts/waitfor/values.schema.json");
    for name in REGISTRY.iter().map(|probe| probe.name) {
        assert!(
            readme.contains(&format!("[{name}](docs/")),
            "README.md links to no page for {name}"
        );
        assert!(
            contract.contains(&format!("\"{name} ")),
            "tests/e2e/contract.rs has no row for {name}"
        );
        assert!(
            schema.contains(&format!("\"{name}\": {{")),
            "the chart's schema has no key for {name}"
        );
    }
}

/// The chart passes a reference to these flags as `env:NAME`, and to any other as `$(NAME)`, which puts
/// the secret in the process list.
#[test]
fn the_chart_knows_which_flags_read_variables() {
    let mut root = grammar();
    root.build();
    let options = root
        .get_subcommands()
        .flat_map(clap::Command::get_arguments);
    let sources = options.filter(|arg| arg.get_value_parser().type_id() == TypeId::of::<Source>());
    let spellings = sources.flat_map(|arg| {
        [
            arg.get_short().map(|short| format!("-{short}")),
            arg.get_long().map(|long| format!("--{long}")),
        ]
    });
    let of_parser: BTreeSet<String> = spellings.flatten().collect();

    let templates = fs::read_dir(project_path("charts/waitfor/templates")).unwrap();
    let templates: String = templates
        .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap())
        .collect();
    let list = Regex::new(r#"\$readEnv := list((?: "[-\w]+")+)"#).unwrap();
    let list = list
        .captures(&templates)
        .expect("the chart's list of flags, $readEnv");
    let of_chart: BTreeSet<String> = list[1]
        .split_whitespace()
        .map(|flag| flag.replace('"', ""))
        .collect();
    assert_eq!(of_chart, of_parser);
}
