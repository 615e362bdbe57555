//! Mistakes in a call that would weaken a gate or print a secret, if they were taken as they stand.

use clap::ArgMatches;

use crate::base::invalid::Invalid;
use crate::base::secret::looks_like_secret;
use crate::base::source::PREFIXES;

/// After the first target, one of these means that `--and` was forgotten. The list must not grow: the name
/// of any later subcommand has been a valid host.
const RESERVED: [&str; 11] = [
    "postgres",
    "http",
    "k8s-condition",
    "k8s",
    "tcp",
    "dns",
    "file",
    "exec",
    "redis",
    "mysql",
    "grpc",
];

/// Whoever mistyped another option would take the suggestion, and get a gate that opens too early.
const NEVER_SUGGESTED: &[&str] = &[
    "--allow-missing",
    "--any",
    "--any-member",
    "--continue-on-timeout",
    "--disable-ssl",
    "--ignore-generation",
    "--insecure",
    "--insecure-skip-tls-verify",
    "--invert",
    "--latest",
    "--min",
    "--no-follow",
    "--no-login",
    "--ping-only",
    "--quorum",
    "--skip-after",
    "--skip-ssl",
    "--sslAllowInvalidCertificates",
    "--tlsAllowInvalidCertificates",
    "--version",
];

/// Options whose value may be a secret. Each is both clap's id and the long name.
const SECRET_OPTIONS: [&str; 15] = [
    "password",
    "bearer",
    "header",
    "user",
    "username",
    "data",
    "send",
    "notify",
    "token",
    "cookie",
    "proxy",
    "json",
    "data-raw",
    "data-binary",
    "data-urlencode",
];

pub fn check_no_and_is_missing(gate: &ArgMatches) -> Result<(), Invalid> {
    let mut later_targets = gate
        .get_raw("targets")
        .into_iter()
        .flatten()
        .skip(1)
        .filter_map(|word| word.to_str());
    match later_targets.find(|target| RESERVED.contains(target)) {
        Some(name) => Err(
            Invalid::new(format!("{name} is a subcommand")).hint(format!(
                "join two gates with --and, or write text:{name} for a target of that name"
            )),
        ),
        None => Ok(()),
    }
}

/// Without its quotes, `--bearer Bearer TOKEN` makes the token a target, which is printed and looked up.
pub fn check_no_secret_is_split(gate: &ArgMatches) -> Result<(), Invalid> {
    let targets = words_of(gate, "targets");
    let are_apart = targets.windows(2).any(|pair| pair[0].0 + 1 != pair[1].0);
    for option in SECRET_OPTIONS {
        for (index, value) in words_of(gate, option) {
            let next = targets.iter().find(|(own, _)| *own == index + 1);
            let takes_rest =
                targets.len() > 1 && next.is_some_and(|(_, word)| !is_plainly_a_target(word));
            // A value with a space has had its quotes, and a user's name is one word.
            let could_go_on = !option.starts_with("user")
                && !["env:", "file:", " "]
                    .iter()
                    .any(|sign| value.contains(sign));
            if takes_rest && (is_unfinished(&value) || are_apart && could_go_on) {
                return Err(Invalid::new(format!(
                    "a part of the value of --{option} would be taken for a target"
                ))
                .hint("put quotes around a value of several words, and all targets before the options"));
            }
        }
    }
    Ok(())
}

/// The values of an argument, each with its place in the segment.
pub fn words_of(gate: &ArgMatches, id: &str) -> Vec<(usize, String)> {
    let Ok(Some(words)) = gate.try_get_raw(id) else {
        return Vec::new();
    };
    let indices = gate.indices_of(id).into_iter().flatten();
    indices
        .zip(words.map(|word| word.to_string_lossy().into_owned()))
        .collect()
}

fn is_plainly_a_target(word: &str) -> bool {
    word.split_once(':').is_some_and(|(_, after)| {
        PREFIXES.iter().any(|prefix| word.starts_with(prefix))
            || after.starts_with("//")
            || after
                .split(['/', '?'])
                .next()
                .is_some_and(|port| port.parse::<u16>().is_ok())
    })
}

/// Such as `Authorization:` or `Bearer`.
fn is_unfinished(value: &str) -> bool {
    let last = value
        .rsplit([':', ' '])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    ["", "auth", "basic", "bearer", "token"].contains(&last.as_str())
}

/// `near` is the known option that clap finds most like it.
pub fn unknown_option(option: &str, near: Option<&str>) -> Invalid {
    // As in `--passwordhunter`, perhaps with a slip in the name too.
    let runs_on = |known: &&str| {
        let typed = option
            .trim_start_matches('-')
            .split('-')
            .next()
            .unwrap_or_default();
        let starts_alike = |start| strsim::levenshtein(start, known) <= known.len() / 4;
        typed.len() > known.len() + 1 && typed.get(..known.len()).is_some_and(starts_alike)
    };
    if let Some(known) = SECRET_OPTIONS.into_iter().find(runs_on) {
        return Invalid::new(format!("unknown option, which starts like --{known}"))
            .hint("put a space or = between an option and its value");
    }
    let is_name = match option.strip_prefix("--") {
        Some(long) => {
            long.chars().all(|c| c.is_ascii_lowercase() || c == '-') || !looks_like_secret(long)
        }
        None => option.starts_with('-') && option.len() == 2,
    };
    let problem = Invalid::new(if is_name {
        format!("unknown option {option}")
    } else {
        "an unexpected argument".into()
    });
    match near {
        Some(near) if !NEVER_SUGGESTED.contains(&near) => {
            problem.hint(format!("did you mean {near}?"))
        }
        _ => problem.hint("see --help"),
    }
}
