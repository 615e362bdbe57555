use std::time::{Duration, Instant};

use crate::manifest::{FieldPath, read_from_text};

/// Checks that the field of the text's last object is on the line that holds `marker`.
#[track_caller]
fn assert_line(text: &str, field: FieldPath, marker: &str) {
    let manifests = read_from_text("test", text).unwrap();
    let line = manifests.last().unwrap().origin.line_of(&field);
    let found = text.lines().nth(line as usize - 1).unwrap();
    assert!(found.contains(marker), "{field:?} is at {line}: {found}");
}

#[test]
fn a_field_of_yaml_is_on_the_line_of_its_key() {
    let text = "\
kind: Secret
metadata: {name: é}
---
# Source: pod.yaml
  kind: Pod
  metadata:
    annotations:
      example.com/wave: '1'
  spec:
    containers:
      - name: first
        args: |
          name: text
      - name: second
        args: [one,
          two]
        image: replaced
        image: last
---
not: [scanned, kind: X]
kind: List
items: []
";
    for text in [text, &text.replace('\n', "\r\n")] {
        let annotations = FieldPath::of("metadata.annotations");
        let second = FieldPath::of("spec.containers").index(1);
        assert_line(text, FieldPath::default(), "kind: Pod");
        assert_line(text, FieldPath::of("spec"), "spec:");
        assert_line(text, annotations.key("example.com/wave"), "wave");
        assert_line(text, second.clone(), "second");
        assert_line(text, second.clone().key("args").index(1), "two]");
        assert_line(text, second.key("image"), "last");
    }
}

#[test]
fn a_missing_field_is_on_the_line_of_its_nearest_ancestor() {
    let text = "kind: Pod\nspec:\n  volumes:\n  - name: data\n";
    let volumes = FieldPath::of("spec.volumes");
    assert_line(text, FieldPath::of("status.spec"), "kind");
    assert_line(text, FieldPath::of("spec").index(0), "spec");
    assert_line(text, volumes.clone().index(1), "volumes");
    assert_line(text, volumes.clone().key("name"), "volumes");
    assert_line(text, volumes.index(0).keys("name.first"), "data");
}

#[test]
fn an_item_of_a_list_has_its_own_lines() {
    let text = "\
- kind: PodList
  items:
  - metadata: {name: first}
  - spec: {}
    metadata:
      name: second
";
    assert_line(text, FieldPath::default(), "spec");
    assert_line(text, FieldPath::of("kind"), "spec");
    assert_line(text, FieldPath::of("metadata.name"), "second");
}

#[test]
fn a_field_from_an_anchor_is_where_it_is_written() {
    let text = "\
--- !!map
kind: Pod
first: &first
  a: first-a
  b: first-b
second: &second
  <<: {d: inner-d}
  b: second-b
  c: second-c
copy: *first
merged:
  a: own-a
  <<: [*first, *second]
";
    for (field, marker) in [
        ("copy", "copy"),
        ("copy.a", "first-a"),
        ("copy.missing", "copy"),
        ("merged.a", "own-a"),
        ("merged.b", "first-b"),
        ("merged.c", "second-c"),
        ("merged.d", "inner-d"),
    ] {
        assert_line(text, FieldPath::of(field), marker);
    }
}

#[test]
fn json_has_lines_too() {
    let text = concat!(
        "{\"kind\": \"Secret\"}\n",
        "{\"kind\":\"Secret\"}{\"kind\":\"List\",\"items\":[\n",
        "\t{\"kind\":\t\"Pod\", \"note\": \"\\ud83d\\ude00\\/\",\n",
        "\t\t\"a\\u002eb\":[1,\n",
        "\t\t\t2]\n",
        "}]}",
    );
    assert_line(text, FieldPath::default(), "Pod");
    assert_line(text, FieldPath::default().key("a.b"), "[1,");
    assert_line(text, FieldPath::default().key("a.b").index(1), "2]");
}

#[test]
fn thousands_of_lines_take_about_as_long_as_parsing() {
    let documents = "---\nkind: Pod\nspec: {}\n".repeat(5_000);
    let items = "- kind: Pod\n\n  spec: {}\n".repeat(5_000);
    let values = "{\"kind\": \"Pod\",\n\n\"spec\": {}}\n".repeat(5_000);
    for text in [documents, items, values] {
        let start = Instant::now();
        let manifests = read_from_text("test", text).unwrap();
        let allowed = 10 * start.elapsed() + Duration::from_secs(2);
        for (manifest, number) in manifests.iter().zip(1..) {
            assert_eq!(manifest.origin.line_of(&FieldPath::of("spec")), 3 * number);
            assert!(start.elapsed() < allowed);
        }
    }
}
