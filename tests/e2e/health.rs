//! `waitfor health`.

use serde_json::{Value, json};

use crate::support::SECRET;
use crate::support::process::{scratch_dir, write};
use crate::support::run::{Finished, waitfor};

const THING: &str = "apiVersion: a.example.io/v1\nkind: Thing\nmetadata: {name: one}\n";

fn field(ran: &Finished, name: &str) -> Vec<String> {
    ran.stdout
        .lines()
        .map(|line| {
            serde_json::from_str::<Value>(line).unwrap()[name]
                .as_str()
                .unwrap()
                .into()
        })
        .collect()
}

fn script(message: &str) -> String {
    format!("return {{status = 'Healthy', message = '{message}'}}")
}

#[test]
fn each_object_gets_a_line_in_order() {
    let pods = json!({"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": {"name": "a"}, "status": {"phase": "Succeeded"}}]});
    let ran = waitfor("health")
        .stdin(format!(
            "{pods}\n{}",
            json!({"kind": "List", "items": [pods]})
        ))
        .run();
    assert_eq!(
        ran.exits(0).stdout,
        "{\"kind\":\"Pod\",\"name\":\"a\",\"status\":\"Healthy\",\"message\":\"the pod succeeded\"}\n"
            .repeat(2)
    );

    let yaml = format!(
        "# top\r\n---\r\n{THING}---\n---\napiVersion: v1\nkind: ConfigMap\ndata: {{1: .inf, on: 2020-01-01}}\n"
    );
    let utf16: Vec<u8> = format!("\u{feff}{yaml}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for input in [yaml.into_bytes(), utf16] {
        assert_eq!(
            field(waitfor("health").stdin(input).run().exits(1), "status"),
            ["Progressing", "Healthy"]
        );
    }
}

#[test]
fn bad_input_is_named_and_never_healthy() {
    let aliases: String = (1..12)
        .map(|level| {
            format!(
                "l{level}: &l{level} [{}]\n",
                format!("*l{},", level - 1).repeat(9)
            )
        })
        .collect();
    for (input, code, expected) in [
        (String::new(), 1, "no objects"),
        (r#"{"kind":"List","items":[]}"#.into(), 1, "no objects"),
        ("a: 1".into(), 2, "document 1 is not a Kubernetes object"),
        ("kind: A\nb: [".into(), 2, "invalid YAML at line"),
        ("{\"kind\": \"A\",\n".into(), 2, "invalid JSON at line 2"),
        (
            "{kind: A}\n---\n{kind: B,\nc: [}".into(),
            2,
            "invalid YAML at line 4",
        ),
        (
            "{kind: List, items: {kind: A}}".into(),
            2,
            "has items that are not a list",
        ),
        ("[".repeat(100_000), 2, "nested more than 127"),
        (
            format!("kind: A\nb:\n {}x", "- ".repeat(10_000)),
            2,
            "nested more than 127",
        ),
        (format!("kind: A\nl0: &l0 x\n{aliases}"), 2, "aliases"),
    ] {
        waitfor("health")
            .stdin(input)
            .run()
            .exits(code)
            .says(expected);
    }
    waitfor("health /none.yaml")
        .run()
        .exits(2)
        .says("/none.yaml does not exist");
}

#[test]
fn reads_a_folder_and_masks_a_password_in_a_status() {
    let dir = scratch_dir();
    let condition =
        format!("{{type: Ready, status: 'False', message: 'dial postgres://app:{SECRET}@db'}}");
    write(
        &dir,
        "all/thing.yaml",
        format!("{THING}status: {{conditions: [{condition}]}}"),
    );
    let ran = waitfor("health all").dir(&dir).run();
    assert_eq!(
        field(ran.exits(1), "message"),
        ["Ready=False: dial postgres://app:***@db"]
    );
}

#[test]
fn a_folder_has_argo_cds_layout() {
    let dir = scratch_dir();
    write(&dir, "a.example.io/Thing/health.lua", script("exact"));
    write(&dir, "_.example.io/_/health.lua", script("wildcard"));
    write(&dir, "Pod/health.lua", script("core"));
    let input = format!(
        "{THING}---\n{{apiVersion: b.example.io/v1, kind: Other}}\n---\n{{apiVersion: v1, kind: Pod}}\n---\n{{apiVersion: v1, kind: ConfigMap}}"
    );
    assert_eq!(
        field(
            waitfor("health --health-dir .")
                .dir(&dir)
                .stdin(input)
                .run()
                .exits(0),
            "message"
        ),
        ["exact", "wildcard", "core", "it exists"]
    );
}

#[test]
fn argocd_cm_has_two_forms_and_an_order() {
    let dir = scratch_dir();
    let old = json!({"a.example.io/Thing": {"health.lua": script("old")}, "b.example.io/Thing": {"health.lua": script("old")}, "*.example.io/*": {"health.lua": script("wildcard")}});
    let data = json!({
        "resource.customizations": old.to_string(),
        "resource.customizations.health.a.example.io_Thing": script("split"),
        "resource.customizations.health.Pod": script("core"),
        "resource.customizations.health.all": script("all"),
    });
    write(
        &dir,
        "cm.json",
        json!({"kind": "ConfigMap", "data": data}).to_string(),
    );
    let kinds = [
        ("a.example.io/v1", "Thing"),
        ("b.example.io/v1", "Thing"),
        ("c.example.io/v1", "Thing"),
        ("v1", "Pod"),
        ("apps/v1", "Deployment"),
        ("v1", "ConfigMap"),
    ];
    let input: String = kinds
        .map(|(version, kind)| json!({"apiVersion": version, "kind": kind}).to_string())
        .concat();
    assert_eq!(
        field(
            &waitfor("health --argocd-cm-file cm.json")
                .dir(&dir)
                .stdin(input)
                .run(),
            "message"
        ),
        ["split", "old", "wildcard", "core", "all", "it exists"]
    );
}

/// `argocd admin` runs a script offline.
#[cfg(feature = "servers")]
#[test]
fn globs_and_the_lua_library_are_those_of_argo_cd() {
    use crate::support::process::{stdout_of, tool};

    let library = "local words = {table.maxn({1, 2, [7] = 1, [9.5] = 1}), math.mod(-7, 3), math.pow(2, 3), \
                   math.log10(1000), math.ldexp(3, 2), math.floor(100 * (math.atan2(1, 2) + math.sinh(1) + math.cosh(1) + math.tanh(1)))} \
                   for word in string.gfind('a b', '%a') do table.insert(words, word) end \
                   return {status = 'Healthy', message = 'ran ' .. table.concat(words, ' ')}";
    let dir = scratch_dir();
    let object = write(
        &dir,
        "object.yaml",
        "apiVersion: s3.upbound.io/v1\nkind: Bucket\nmetadata: {name: a}",
    );
    for (key, matches) in [
        ("*.{upbound,crossplane}.io/*", true),
        ("s3.upbound.io/{Object,Bucket}", true),
        ("{ec2,s{2,3}}.**/B?cket", true),
        ("s[0-9].upbound.io/[!a]*", true),
        ("*.{aws,crossplane}.io/*", false),
        ("s[!3].upbound.io/*", false),
    ] {
        let old = json!({key: {"health.lua": library, "health.lua.useOpenLibs": true}});
        let data = json!({"resource.customizations": old.to_string()});
        let config_map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cm"}, "data": data});
        let file = write(&dir, "cm.json", config_map.to_string());
        let mut argocd = tool("argocd");
        argocd.args([
            "admin",
            "settings",
            "resource-overrides",
            "health",
            &object,
            "--argocd-cm-path",
            &file,
        ]);
        let theirs = stdout_of(
            argocd
                .env("HOME", dir.path())
                .arg("--kubeconfig")
                .arg(write(&dir, "none", "")),
        );
        let ours = field(
            &waitfor(&format!("health {object} --argocd-cm-file {file}")).run(),
            "message",
        )
        .concat();
        assert_eq!(ours.starts_with("ran"), matches, "{key}: {ours}");
        assert_eq!(
            theirs.contains(&format!("MESSAGE: {ours}\n")),
            matches,
            "{key}: {ours}, {theirs}"
        );
    }
}

#[test]
fn a_script_cannot_overrule_a_deletion() {
    let dir = scratch_dir();
    for (result, message) in [
        ("message = 'fine'", "Pending deletion"),
        ("deletionMessage = 'draining'", "draining"),
    ] {
        write(
            &dir,
            "health.lua",
            format!("return {{status = 'Healthy', {result}}}"),
        );
        let ran = waitfor("health --health-script health.lua")
            .dir(&dir)
            .stdin("{kind: Thing, metadata: {deletionTimestamp: now}}")
            .run();
        assert_eq!(
            [field(ran.exits(1), "status"), field(&ran, "message")],
            [["Progressing"], [message]]
        );
    }
}

#[test]
fn a_script_cannot_hang_it_or_print_a_secret() {
    let dir = scratch_dir();
    write(
        &dir,
        "pattern.lua",
        "string.find(string.rep('a', 99), string.rep('a*', 20) .. 'b')",
    );
    let ran = waitfor("health --health-script pattern.lua")
        .dir(&dir)
        .stdin(THING)
        .run();
    assert_eq!(
        field(ran.exits(1), "message"),
        ["the health script failed: it ran for more than 1s"]
    );

    write(&dir, "tell.lua", "print(obj.data.a) error(obj.data.a)");
    let secret = format!("{{apiVersion: v1, kind: Secret, data: {{a: {SECRET}}}}}");
    waitfor("health --health-script tell.lua")
        .dir(&dir)
        .stdin(secret)
        .run()
        .exits(1)
        .never_says(SECRET);
}
