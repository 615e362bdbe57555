//! Argo CD's own test cases for its Lua checks, given to `waitfor health`.

use std::fs;

use serde_json::Value;

use crate::measure::section;
use crate::support::run::waitfor;

pub fn measure() -> String {
    let scripts =
        std::env::var("ARGOCD_SOURCE").expect("run scripts/benchmark") + "/resource_customizations";
    let (mut all, mut same, mut deleted, mut too_hopeful) = (0, 0, 0, 0);
    for file in glob::glob(&format!("{scripts}/**/health_test.yaml"))
        .unwrap()
        .flatten()
    {
        let cases: Value = serde_saphyr::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
        for case in cases["tests"].as_array().unwrap() {
            // Go ignores the case of keys, and one file has it so.
            let path = case["inputPath"].as_str().or(case["inputpath"].as_str());
            let input = file.with_file_name(path.unwrap());
            let judge = |options: &[&str]| -> Value {
                let printed = waitfor("health")
                    .arg(&input)
                    .into_command()
                    .args(options)
                    .output()
                    .unwrap()
                    .stdout;
                serde_json::from_slice(&printed).unwrap_or_default()
            };
            let message =
                |health: &Value| health["message"].as_str().unwrap_or_default().to_owned();
            let (expected, found) = (&case["healthStatus"], judge(&["--health-dir", &scripts]));
            all += 1;
            if found["status"] == expected["status"] && message(&found) == message(expected) {
                same += 1;
            } else if found["status"] == "Progressing"
                && fs::read_to_string(&input)
                    .unwrap()
                    .contains("deletionTimestamp:")
            {
                deleted += 1;
            } else {
                println!("{}: {found}, and not {expected}", input.display());
            }
            too_hopeful +=
                usize::from(expected["status"] != "Healthy" && judge(&[])["status"] == "Healthy");
        }
    }
    let rows = [
        ("All", all),
        ("With `--health-dir`: the expected status and message", same),
        (
            "With `--health-dir`: Progressing instead, because the object is being deleted",
            deleted,
        ),
        (
            "With `--health-dir`: any other answer",
            all - same - deleted,
        ),
        (
            "With no script: Healthy by [the built-in rules](health.md), where Argo CD's script disagrees",
            too_hopeful,
        ),
    ];
    section(
        "Argo CD's health checks",
        &["", "Cases"],
        &rows.map(|(case, count)| vec![case.into(), count.to_string()]),
    )
}
