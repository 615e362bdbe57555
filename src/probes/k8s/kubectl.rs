//! What is there only so that a call of kubectl can be pasted.

use std::ffi::OsString;
use std::time::Duration;

use crate::base::duration::{duration, positive_duration};
use crate::probes::shared::ClientFlags;
use crate::probes::shared::pasted::go_boolean;

const NAME_THEM: &str = "name the objects as TYPE/NAME, or select them with -l";
const PRINTS_NOTHING: &str = "nothing is printed; to check a field, use --for jsonpath=";
const USE_TOKEN: &str = "use --token, or put the login in the kubeconfig";

pub const FLAGS: ClientFlags = ClientFlags {
    client: "kubectl",
    ignored: &[
        "--allow-missing-template-keys",
        "--show-managed-fields",
        "--no-headers",
        "-w --watch",
        "-R --recursive",
        "--cache-dir DIR",
        "--disable-compression",
        "--kuberc FILE",
        "--match-server-version",
        "--warnings-as-errors",
        "--v LEVEL",
        "--vmodule LEVELS",
        "--log-flush-frequency DURATION",
        "--profile NAME",
        "--profile-output FILE",
    ],
    refused: &[
        ("-f --filename", NAME_THEM),
        ("-k --kustomize", NAME_THEM),
        ("--template", PRINTS_NOTHING),
        ("--local", "waitfor health FILE judges a manifest"),
        (
            "--ignore-not-found",
            "use --allow-missing, or --min 0 with a selector",
        ),
        (
            "--revision",
            "the newest revision is always checked; to pin one, add a --for jsonpath= on its annotation",
        ),
        ("--username", USE_TOKEN),
        ("--password", USE_TOKEN),
    ],
};

/// A loop that prints a field goes on to test it, so such a format must not be ignored.
pub fn output_format(format: &str) -> Result<String, String> {
    if ["name", "wide", "json", "yaml"].contains(&format) {
        Ok(format.into())
    } else {
        Err(PRINTS_NOTHING.into())
    }
}

/// Those that kubectl also takes as `--all=true`.
const SWITCHES: [&str; 15] = [
    "-A",
    "--all",
    "--all-namespaces",
    "--allow-missing-template-keys",
    "--disable-compression",
    "--ignore-not-found",
    "--insecure-skip-tls-verify",
    "--local",
    "--match-server-version",
    "--no-headers",
    "--recursive",
    "--show-managed-fields",
    "--warnings-as-errors",
    "--watch",
    "-w",
];

pub fn respell(words: Vec<OsString>) -> Vec<OsString> {
    let (mut words, mut ours) = (words.into_iter(), Vec::new());
    while let Some(mut word) = words.next() {
        if (word == "--timeout" || word == "--request-timeout")
            && let Some(value) = words.next()
        {
            word.extend(["=".into(), value]);
        }
        ours.extend(respelled(word));
    }
    ours
}

/// `None` for a word that asks for the default.
fn respelled(word: OsString) -> Option<OsString> {
    let Some((flag, value)) = word.to_str().and_then(|word| word.split_once('=')) else {
        return Some(word);
    };
    let is_negative = value
        .strip_prefix('-')
        .is_some_and(|rest| positive_duration(rest).is_ok());
    Some(match (flag, go_boolean(value)) {
        ("--timeout", _) if is_negative => "--timeout=168h".into(),
        ("--request-timeout", _) if duration(value) == Ok(Duration::ZERO) => return None,
        ("-v", _) => format!("--v={value}").into(),
        (_, Some(true)) if SWITCHES.contains(&flag) => flag.into(),
        (_, Some(false)) if SWITCHES.contains(&flag) => return None,
        _ => word,
    })
}
