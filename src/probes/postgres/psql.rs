//! The flags of psql and pg_isready that the probe does not have as its own.

use std::ffi::OsString;

use crate::probes::shared::{ClientFlags, pasted};

/// The short flags that take no value, and so may stand together, as in `-qtAX`.
const SWITCHES: &str = "AabEeHnqtwXxz01";

pub const FLAGS: ClientFlags = ClientFlags {
    client: "psql",
    ignored: &[
        "-A --no-align",
        "--tuples-only",
        "-X --no-psqlrc",
        "-w --no-password",
        "-1 --single-transaction",
        "--set --variable NAME=VALUE",
        "-o --output FILE",
        "-a --echo-all",
        "-b --echo-errors",
        "-e --echo-queries",
        "-E --echo-hidden",
        "-n --no-readline",
        "-x --expanded",
        "-H --html",
        "--csv",
        "-F --field-separator TEXT",
        "-R --record-separator TEXT",
        "-z --field-separator-zero",
        "-0 --record-separator-zero",
        "--pset NAME=VALUE",
    ],
    refused: &[
        ("-l --list", "to wait for a database, give -d NAME --login"),
        ("-f --file", "give one statement with --query"),
        ("-W", "there is no prompt; give --password env:NAME"),
        (
            "-P",
            "the port is -p; psql's -P only formats, so leave it out",
        ),
    ],
};

/// `-t` and `-v` are options of the run, but psql's can be told from them.
pub fn respell(words: Vec<OsString>) -> Vec<OsString> {
    let has_command = words.iter().filter_map(|word| word.to_str()).any(|word| {
        word.starts_with("--command")
            || split_switches(word).is_some_and(|(_, rest)| rest.starts_with('c'))
    });
    pasted::respell_flags(words, &["-a", "-e"], |flag, next| {
        if flag == "-v"
            && (next.starts_with("ON_ERROR_STOP=")
                || has_command && next.contains('=') && !next.contains([' ', ':']))
        {
            return Some("--set".into());
        }
        let (switches, rest) = split_switches(flag)?;
        let (_, after) = flag
            .split_once('t')
            .filter(|_| has_command && switches.contains('t'))?;
        let value = if after.is_empty() { next } else { after };
        if value.starts_with(|c: char| c.is_ascii_digit() || ".=$".contains(c)) {
            return None;
        }
        let others = format!("{}{rest}", switches.replace('t', ""));
        Some(if others.is_empty() {
            others
        } else {
            format!("-{others}")
        })
    })
}

/// `-tAc` is `tA` and `c`.
fn split_switches(word: &str) -> Option<(&str, &str)> {
    let letters = word.strip_prefix('-')?;
    Some(
        letters.split_at(
            letters
                .find(|c| !SWITCHES.contains(c))
                .unwrap_or(letters.len()),
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_psqls_flags_from_the_options_of_the_run() {
        for (given, expected) in [
            ("-tAc x", "-Ac x"),
            ("-qAt -cx", "-qA -cx"),
            ("-t -c x -t 5", "-c x -t 5"),
            ("-t db --command=x", "db --command=x"),
            ("-t10s -c x", "-t10s -c x"),
            ("-t ${LIMIT} -c x", "-t ${LIMIT} -c x"),
            ("-t five", "-t five"),
            ("-htest -c x --expect -t", "-htest -c x --expect -t"),
            (
                "-v ON_ERROR_STOP=1 -v host=db",
                "--set ON_ERROR_STOP=1 -v host=db",
            ),
        ] {
            let respelled = respell(given.split(' ').map(Into::into).collect());
            assert_eq!(respelled.join(" ".as_ref()), expected);
        }
    }
}
