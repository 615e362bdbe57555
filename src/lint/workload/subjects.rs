//! The objects that a `k8s-condition` gate names.

use super::call::Gate;
use crate::lint::environment::{Environment, Secrets, UNKNOWN};

/// One target of `k8s-condition`, with its variables expanded.
pub struct Subject {
    pub type_word: String,
    /// `None` with a selector.
    pub name: Option<String>,
    pub namespace: Option<String>,
}

/// Empty if the gate asks another cluster, or as another user.
pub fn subjects(gate: &Gate, environment: &Environment<'_>) -> Vec<Subject> {
    let overrides = [
        "kubeconfig",
        "context",
        "cluster",
        "server",
        "user",
        "token",
        "client-certificate",
        "as",
    ];
    if overrides.iter().any(|option| gate.has(option))
        || environment.names().any(|name| name == "KUBECONFIG")
    {
        return Vec::new();
    }
    let expand = |template: &str| environment.expand(template, Secrets::Hidden);
    let namespace = gate.value("namespace").map(expand);
    let subject = |type_word: &str, name: Option<&str>| Subject {
        type_word: type_word.into(),
        name: name.map(String::from),
        namespace: namespace.clone(),
    };
    let words: Vec<String> = gate.targets.iter().map(|target| expand(target)).collect();
    // Of several types, or of the category `all`, any one may hold the objects that a selector finds.
    let is_one_type = |word: &str| !word.contains(',') && word != "all";
    match words.as_slice() {
        _ if words.iter().any(|word| word.contains('/')) => {
            let split = |word: &str| {
                word.split_once('/')
                    .map(|(type_word, name)| subject(type_word, Some(name)))
            };
            words
                .iter()
                .flat_map(|word| word.split(','))
                .map(|word| split(word).unwrap_or_else(|| subject(&UNKNOWN.to_string(), None)))
                .collect()
        }
        [type_word] if is_one_type(type_word) => vec![subject(type_word, None)],
        [_] => vec![subject(&UNKNOWN.to_string(), None)],
        [types, names @ ..] => {
            let of_type = |type_word| names.iter().map(move |name| subject(type_word, Some(name)));
            types.split(',').flat_map(of_type).collect()
        }
        [] => Vec::new(),
    }
}
