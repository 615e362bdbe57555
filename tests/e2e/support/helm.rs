//! Rendering charts, and applying what they render.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::cluster::ADMIN_TOKEN;
use crate::support::namespace::Namespace;
use crate::support::process::{project_path, scratch_dir, stdout_of, tool, write};

/// A chart with values, in a copy of the project, since Helm writes dependencies beside a chart.
pub struct Release {
    dir: TempDir,
    chart: PathBuf,
    name: String,
    value_files: Vec<String>,
}

impl Release {
    /// `charts/waitfor` alone, with values in YAML.
    pub fn with(values: &str) -> Self {
        Self::of("charts/waitfor").values(values)
    }

    pub fn of(chart: &str) -> Self {
        let dir = scratch_dir();
        stdout_of(
            tool("cp")
                .arg("-r")
                .args(["charts", "examples"].map(project_path))
                .arg(dir.path()),
        );
        Self {
            chart: dir.path().join(chart),
            dir,
            name: "shop".into(),
            value_files: Vec::new(),
        }
    }

    /// An empty chart that has `charts/waitfor` as its dependency, under this name.
    pub fn parent(alias: &str) -> Self {
        let dependency = json!({"name": "waitfor", "alias": alias, "version": "*", "repository": "file://../charts/waitfor"});
        let chart = json!({"apiVersion": "v2", "name": "parent", "version": "1.0.0", "dependencies": [dependency]});
        Self::of("parent")
            .file("Chart.yaml", &chart.to_string())
            .with_dependencies()
    }

    pub fn named(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    /// Over any values given before.
    pub fn values(mut self, yaml: &str) -> Self {
        self.value_files.push(write(
            &self.dir,
            &format!("values-{}.yaml", self.value_files.len()),
            yaml,
        ));
        self
    }

    pub fn file(self, name: &str, content: &str) -> Self {
        write(&self.chart, name, content);
        self
    }

    pub fn with_dependencies(self) -> Self {
        stdout_of(
            self.helm()
                .args(["dependency", "build", "--skip-refresh"])
                .arg(&self.chart),
        );
        self
    }

    #[track_caller]
    pub fn lint(&self) {
        stdout_of(
            self.on_chart(&["lint", "--strict"])
                .args(["--namespace", "prod"]),
        );
    }

    #[track_caller]
    pub fn render(&self, namespace: &str) -> Manifests {
        Manifests::parse(stdout_of(&mut self.template(namespace)))
    }

    /// Why it does not render.
    #[track_caller]
    pub fn refusal(&self) -> String {
        let output = self.template("prod").output().unwrap();
        assert!(
            !output.status.success(),
            "it rendered:\n{}",
            String::from_utf8_lossy(&output.stdout)
        );
        String::from_utf8(output.stderr).unwrap()
    }

    /// What `helm install` would print at its end.
    #[track_caller]
    pub fn notes(&self) -> String {
        let output = stdout_of(&mut self.on_chart(&["install", "--dry-run=client", &self.name]));
        output.split_once("\nNOTES:\n").expect("notes").1.to_owned()
    }

    /// As Argo CD does it: render, then apply.
    #[track_caller]
    pub fn apply(&self, namespace: &Namespace) -> Manifests {
        self.render(&namespace.name).apply(namespace)
    }

    /// As Helm does it.
    pub fn install(&self, namespace: &Namespace) -> Command {
        let mut helm = self.on_chart(&["upgrade", "--install", &self.name]);
        helm.env(
            "KUBECONFIG",
            namespace.cluster.kubeconfig(ADMIN_TOKEN, &namespace.name),
        );
        helm
    }

    fn template(&self, namespace: &str) -> Command {
        self.on_chart(&["template", "--namespace", namespace, &self.name])
    }

    fn on_chart(&self, words: &[&str]) -> Command {
        let mut helm = self.helm();
        helm.args(words).arg(&self.chart);
        helm.args(self.value_files.iter().flat_map(|file| ["--values", file]));
        helm
    }

    fn helm(&self) -> Command {
        let mut helm = tool("helm");
        helm.env_clear().env("HOME", self.dir.path());
        helm
    }
}

pub struct Manifests {
    pub yaml: String,
    pub objects: Vec<Value>,
}

impl Manifests {
    pub fn parse(yaml: String) -> Self {
        let objects: Vec<Value> = serde_saphyr::from_multiple(&yaml).unwrap();
        Self {
            objects: objects.into_iter().filter(Value::is_object).collect(),
            yaml,
        }
    }

    pub fn read(path: impl AsRef<Path>) -> Self {
        Self::parse(std::fs::read_to_string(path).unwrap())
    }

    /// The API server refuses unknown fields.
    #[track_caller]
    pub fn apply(self, namespace: &Namespace) -> Self {
        let dir = scratch_dir();
        let mut kubectl = namespace.cluster.kubectl(&namespace.name);
        kubectl.args(["apply", "--server-side", "--validate=strict", "--filename"]);
        stdout_of(kubectl.arg(write(&dir, "all.yaml", &self.yaml)));
        self
    }

    /// Sorted.
    pub fn kinds(&self) -> Vec<&str> {
        let mut kinds: Vec<&str> = self
            .objects
            .iter()
            .map(|object| text(&object["kind"]))
            .collect();
        kinds.sort_unstable();
        kinds
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.objects
            .iter()
            .filter(|object| object["kind"] == kind)
            .collect()
    }

    #[track_caller]
    pub fn only(&self, kind: &str) -> &Value {
        let [object] = self.all(kind)[..] else {
            panic!("not one {kind} in:\n{}", self.yaml)
        };
        object
    }

    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> &Value {
        let found = self
            .all(kind)
            .into_iter()
            .find(|object| object["metadata"]["name"] == name);
        found.unwrap_or_else(|| panic!("no {kind} {name} in:\n{}", self.yaml))
    }
}

pub fn pod_spec(workload: &Value) -> &Value {
    if workload["kind"] == "Pod" {
        &workload["spec"]
    } else {
        &workload["spec"]["template"]["spec"]
    }
}

/// A container's arguments as one line, without the labels.
pub fn call(container: &Value) -> String {
    let words = items(&container["args"])
        .map(text)
        .filter(|word| !word.starts_with("--label="));
    words.collect::<Vec<_>>().join(" ")
}

pub fn annotation<'a>(object: &'a Value, name: &str) -> &'a Value {
    &object["metadata"]["annotations"][name]
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not a string"))
}

/// A new namespace that admits only pods that pass Pod Security `restricted`.
pub fn restricted_namespace() -> Namespace<'static> {
    restricted(Namespace::new())
}

pub fn restricted(namespace: Namespace<'static>) -> Namespace<'static> {
    let labels =
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    namespace.cluster.must(
        "PATCH",
        &format!("/api/v1/namespaces/{}", namespace.name),
        &labels,
    );
    namespace
}
