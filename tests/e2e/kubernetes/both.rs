//! Giving one call to both `kubectl wait` and `waitfor`.

use crate::support::namespace::Namespace;
use crate::support::run::{Finished, waitfor};

/// Whether kubectl passes, and what waitfor does. Neither waits.
pub fn both(namespace: &Namespace<'_>, line: &str, variables: &[(&str, &str)]) -> (bool, Finished) {
    let mut kubectl = namespace.cluster.kubectl(&namespace.name);
    kubectl
        .args(["wait", "--timeout=0"])
        .args(shell_words::split(line).unwrap())
        .envs(variables.iter().copied());
    let ours = variables.iter().fold(
        waitfor(&format!("--once k8s {line}")).env("KUBECONFIG", namespace.kubeconfig()),
        |call, (name, value)| call.env(name, value),
    );
    let mut ours = ours.start();
    let theirs = kubectl.output().unwrap();
    eprintln!(
        "kubectl wait {line}: {}",
        String::from_utf8_lossy(&theirs.stderr)
    );
    (theirs.status.success(), ours.finish())
}

#[track_caller]
pub fn agree(
    namespace: &Namespace<'_>,
    line: &str,
    variables: &[(&str, &str)],
    passes: bool,
) -> Finished {
    let (theirs, ours) = both(namespace, line, variables);
    assert_eq!(theirs, passes, "kubectl wait {line} {variables:?}");
    assert_eq!(
        ours.code == Some(0),
        passes,
        "{line} {variables:?}: {}",
        ours.stderr
    );
    ours
}
