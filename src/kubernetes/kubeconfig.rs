//! Finding and reading kubeconfigs. kube's own reader would add a YAML parser for each of its types to the
//! binary. No error quotes a file, which holds credentials.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kube::config::Kubeconfig;
use serde_json::Value;

use super::shared::Shared;
use crate::base::file::{FileError, Problem, read_text};
use crate::base::invalid::Invalid;
use crate::base::variable::variable;
use crate::manifest;

const SIZE_LIMIT: u64 = 16 << 20;
/// All other settings are text, whatever they look like.
const NOT_TEXT: [&str; 5] = [
    "colors",
    "disable-compression",
    "extension",
    "insecure-skip-tls-verify",
    "provideClusterInfo",
];
const REQUIRED: [&str; 2] = ["cluster", "name"];

/// The file that is given, else those that kubectl would use. The first to have a setting wins.
pub fn find(given: Option<&Path>) -> Result<Option<Arc<Kubeconfig>>, Invalid> {
    static READ: Shared<Kubeconfig> = Shared::new();
    let exists = |path: &PathBuf| path.exists();
    let paths: Vec<PathBuf> = match (given, variable("KUBECONFIG")) {
        (Some(path), _) => vec![path.into()],
        // kubectl skips the files of the list that are missing.
        (None, Some(list)) if std::env::split_paths(&list).any(|path| exists(&path)) => {
            std::env::split_paths(&list).filter(exists).collect()
        }
        (None, Some(list)) => vec![list.into()],
        (None, None) => variable("HOME")
            .map(|home| PathBuf::from(home).join(".kube/config"))
            .into_iter()
            .filter(exists)
            .collect(),
    };
    // Once for all gates, since a file may be a pipe.
    (!paths.is_empty())
        .then(|| READ.get(format!("{paths:?}"), || merged(&paths)))
        .transpose()
}

fn merged(paths: &[PathBuf]) -> Result<Kubeconfig, Invalid> {
    let mut merged = Kubeconfig::default();
    for path in paths {
        for document in documents_in(path)? {
            let mut config = serde_json::from_value(document).map_err(|_| {
                not_valid(Invalid::new("a setting is missing or has the wrong type"))
            })?;
            resolve_paths(&mut config, path.parent().unwrap_or(path));
            merged = merged
                .merge(config)
                .map_err(|error| not_valid(Invalid::new(error.to_string())))?;
        }
    }
    Ok(merged)
}

fn documents_in(path: &Path) -> Result<Vec<Value>, Invalid> {
    if path.to_string_lossy().contains('\n') {
        return Err(Invalid::new(
            "the kubeconfig must be given as a file's path",
        ));
    }
    let text = read_text(path, SIZE_LIMIT).map_err(|error| match error {
        FileError(_, Problem::Io(error)) => Invalid::new(format!(
            "cannot read the kubeconfig {}: {error}",
            path.display()
        )),
        other => not_valid(other.into()),
    })?;
    let mut documents = manifest::documents(&text).map_err(not_valid)?;
    let spelt = manifest::documents(&manifest::with_words_quoted(&text)).map_err(not_valid)?;
    documents
        .iter_mut()
        .zip(&spelt)
        .for_each(|(document, spelt)| tidy(document, spelt));
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

fn not_valid(problem: Invalid) -> Invalid {
    problem.about("the kubeconfig is not valid")
}

/// Drops the settings that are empty, which to kubectl are unset. `namespace: 010` is given back its spelling.
fn tidy(value: &mut Value, spelt: &Value) {
    match value {
        Value::Bool(_) | Value::Number(_) if spelt.is_string() => *value = spelt.clone(),
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .for_each(|(at, item)| tidy(item, &spelt[at])),
        Value::Object(members) => {
            members.retain(|name, member| *member != "" || REQUIRED.contains(&name.as_str()));
            let texts = members
                .iter_mut()
                .filter(|(name, _)| !NOT_TEXT.contains(&name.as_str()));
            texts.for_each(|(name, member)| tidy(member, &spelt[name]));
        }
        _ => {}
    }
}

/// A relative path starts from the kubeconfig's folder. A command without a slash is looked up on the PATH.
fn resolve_paths(config: &mut Kubeconfig, folder: &Path) {
    let resolve = |path: Option<&mut String>| {
        if let Some(path) = path {
            *path = folder.join(&path).to_string_lossy().into_owned();
        }
    };
    for cluster in config
        .clusters
        .iter_mut()
        .filter_map(|named| named.cluster.as_mut())
    {
        resolve(cluster.certificate_authority.as_mut());
    }
    for user in config
        .auth_infos
        .iter_mut()
        .filter_map(|named| named.auth_info.as_mut())
    {
        resolve(user.client_certificate.as_mut());
        resolve(user.client_key.as_mut());
        resolve(user.token_file.as_mut());
        let command = user
            .exec
            .as_mut()
            .and_then(|plugin| plugin.command.as_mut());
        resolve(command.filter(|command| command.contains('/')));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> (Result<Value, String>, String) {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("config"), text).unwrap();
        let found = find(Some(&dir.path().join("config")));
        (
            found
                .map(|config| json!(config.as_deref()))
                .map_err(|problem| problem.message),
            dir.path().display().to_string(),
        )
    }

    #[test]
    fn documents_are_merged_and_their_paths_resolved() {
        let (config, dir) = read(
            "---
current-context: ''
---
current-context: 1
preferences: null
contexts: [{name: 1, context: {cluster: a, namespace: 010}}]
clusters: [{name: a, cluster: {certificate-authority: ca.crt, insecure-skip-tls-verify: false}}]
users: null
---
---
current-context: other
users:
- {name: a, user: {client-certificate: tls/a.crt, client-key: /a.key, tokenFile: token, token: null}}
- {name: b, user: {exec: {command: bin/login, args: [--port, 80], env: null, provideClusterInfo: true}}}
- {name: c, user: {exec: {command: aws, env: [{name: DEBUG, value: no}]}}}
",
        );
        let config = config.unwrap();
        for (pointer, expected) in [
            ("/current-context", "1".to_owned()),
            ("/contexts/0/context/namespace", "010".into()),
            (
                "/clusters/0/cluster/certificate-authority",
                format!("{dir}/ca.crt"),
            ),
            (
                "/users/0/user/client-certificate",
                format!("{dir}/tls/a.crt"),
            ),
            ("/users/0/user/client-key", "/a.key".into()),
            ("/users/0/user/tokenFile", format!("{dir}/token")),
            ("/users/1/user/exec/command", format!("{dir}/bin/login")),
            ("/users/1/user/exec/args/1", "80".into()),
            ("/users/2/user/exec/command", "aws".into()),
            ("/users/2/user/exec/env/0/value", "no".into()),
        ] {
            assert_eq!(config.pointer(pointer), Some(&expected.into()), "{pointer}");
        }
        assert_eq!(read("").0, Ok(json!(Kubeconfig::default())));
    }

    #[test]
    fn an_error_does_not_quote_the_file() {
        for text in ["users: hunter2", "users: [hunter2", "hunter2"] {
            let problem = read(text).0.unwrap_err();
            assert!(
                problem.starts_with("the kubeconfig is not valid") && !problem.contains("hunter2"),
                "{problem}"
            );
        }
    }
}
