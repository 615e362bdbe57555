//! Peak memory under the largest inputs that Kubernetes gates take.

use serde_json::{Value, json};

use crate::measure::Line;
use crate::support::cluster::{ADMIN_TOKEN, Cluster, kubeconfig};
use crate::support::namespace::{Namespace, WIDGETS};
use crate::support::process::{scratch_dir, write};
use crate::support::run::waitfor;
use crate::support::scripted::{Scripted, response};

/// Just under a script's limit, in small pieces.
const ALLOCATING: &str = "local kept = {} for i = 1, 250000 do kept[i] = ('x'):rep(60) .. i end
return {status = 'Progressing'}";

/// Each case and its peak in MiB. No gate opens, so each runs for several seconds.
pub fn peaks(cluster: &Cluster, other_gate: &str) -> Vec<(String, f64)> {
    let (namespace, dir) = (Namespace::named(cluster, "large"), scratch_dir());
    for number in 0..250 {
        let data = json!({"data": {"a": "x".repeat(270_000)}});
        namespace.create("v1/configmaps", &format!("map-{number}"), data);
    }
    for number in 0..6 {
        namespace.widget(&format!("small-{number}"), "False");
        namespace.widget(&format!("dense-{number}"), "False");
        let spec = json!({"spec": {"rules": vec![json!({"a": 1}); 170_000]}});
        namespace.patch(WIDGETS, &format!("dense-{number}"), spec);
    }
    let names = |start: &str, count| {
        (0..count)
            .map(|number| format!("{start}-{number} "))
            .collect::<String>()
    };
    let script = write(&dir, "health.lua", ALLOCATING);
    let mock = largest_answers();
    let real = cluster.kubeconfig(ADMIN_TOKEN, &namespace.name);
    let scripted = write(
        &dir,
        "config",
        kubeconfig(&format!("http://{}", mock.address()), None, &json!({}), "a"),
    );

    let measure = |config: &str, case: &str, gate: &str, verdict: &str| {
        let call = format!("k8s {gate} --attempt-timeout 1m --kubeconfig {config}");
        // A figure means nothing unless the input was judged.
        waitfor(&call).start().until_logged(verdict);
        (
            case.into(),
            Line::new(&format!("waitfor -t 8s {call}")).peak_mib(),
        )
    };
    let (maps, missing) = (
        names("configmaps/map", 250),
        names("configmaps/none", 2_000),
    );
    let scripts = format!("{} --health-script {script}", names("widgets/small", 6));
    let (page, events) = (
        "pods --all --for jsonpath=data=y",
        names("pods/pod", 12) + " --for jsonpath=data=y",
    );
    let together = format!("{events} --kubeconfig {scripted} --and {other_gate} --and k8s {page}");
    vec![
        measure(
            &real,
            "250 ConfigMaps of 270 kB",
            "configmaps --all --for key=b",
            "0 of 250 ready",
        ),
        measure(
            &real,
            "The same, as 250 targets",
            &format!("{maps} --for key=b"),
            "no key b",
        ),
        measure(
            &real,
            "2,000 ConfigMaps that do not exist",
            &missing,
            "not found",
        ),
        measure(
            &real,
            "Six objects of 170,000 maps each",
            &names("widgets/dense", 6),
            "Ready=False",
        ),
        measure(
            &real,
            "Six Lua scripts near their memory limit",
            &scripts,
            ": Progressing",
        ),
        measure(&scripted, "A page of 120 MiB", page, "expected data=y"),
        measure(
            &scripted,
            "Twelve watches with events of 15 MiB",
            &events,
            "expected data=y",
        ),
        measure(
            &scripted,
            "The page and the watches, beside 500 bodies of 16 MiB",
            &together,
            "expected",
        ),
        measure(
            &scripted,
            "Discovery of 200,000 types",
            "none/a",
            "has no type",
        ),
    ]
}

/// A real server will not store this much.
fn largest_answers() -> Scripted {
    let ok = |body: Value| response("200 OK", &format!("{body}\n"));
    let group = |name: String, plurals: Vec<String>| {
        let entry = |plural| json!({"resource": plural, "responseKind": {"kind": "Thing"}, "verbs": ["get", "list"]});
        let resources: Vec<Value> = plurals.into_iter().map(entry).collect();
        json!({"metadata": {"name": name}, "versions": [{"version": "v1", "resources": resources}]})
    };
    let plurals = || (0..200).map(|number| format!("things{number}")).collect();
    let groups: Vec<Value> = (0..1_000)
        .map(|number| group(format!("g{number}.example"), plurals()))
        .collect();
    let pod = json!({"metadata": {"name": "pod-0"}, "data": "x".repeat(15 << 20)});
    let list =
        |count| ok(json!({"metadata": {"resourceVersion": "1"}, "items": vec![&pod; count]}));
    let answers = [
        (
            "/api ",
            ok(json!({"items": [group(String::new(), vec!["pods".into()])]})),
        ),
        ("/apis ", ok(json!({"items": groups}))),
        ("watch=true", ok(json!({"type": "MODIFIED", "object": pod}))),
        ("fieldSelector", list(0)),
        ("", list(8)),
    ];
    Scripted::http(move |_, request| {
        answers
            .iter()
            .find(|(part, _)| request.line.contains(part))
            .unwrap()
            .1
            .clone()
    })
}
