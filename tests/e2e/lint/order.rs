//! `--order`.

use super::objects::*;
use super::stream;
use crate::support::run::waitfor;

fn input() -> String {
    stream(&[
        deployment("db").reading("login"),
        service("db"),
        job("smoke").helm_hook("test"),
        job("gate").hook("PreSync").gating("tcp db:5432 queue:5672"),
        core("Namespace", "default").wave(5),
    ])
}

#[test]
fn prints_the_steps_with_what_each_waits_for() {
    let expected = "\
PreSync wave 0
  Namespace default
  Job gate (awaited)
    waits for Service db (Sync wave 0)  <-- error[waits-for-later]
    waits for host queue (not in the input)
Sync wave 0
  Service db
  Deployment db
    needs Secret login (not in the input)
not in a first install
  Job smoke
";
    assert_eq!(
        waitfor("lint --order").stdin(input()).run().exits(1).stdout,
        expected
    );
}

#[test]
fn draws_them_with_the_faulty_edge_marked() {
    let expected = r#"flowchart TD
  subgraph step0["PreSync wave 0"]
    object4["Namespace default"]
    object3["Job gate"]
  end
  subgraph step1["Sync wave 0"]
    object1["Service db"]
    object0["Deployment db"]
  end
  object3 ==>|"error: waits-for-later"| object1
  step0 --> step1
  linkStyle 0 stroke:red
"#;
    assert_eq!(
        waitfor("lint --order=mermaid")
            .stdin(input())
            .run()
            .exits(1)
            .stdout,
        expected
    );
}
