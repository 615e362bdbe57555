//! grpc-health-probe's command line. As in any Go program, a flag has one dash or two.

use std::ffi::OsString;

use crate::probes::shared::pasted::go_boolean;
use crate::probes::shared::{ClientFlags, as_target};

pub const FLAGS: ClientFlags = ClientFlags {
    client: "grpc-health-probe",
    ignored: &[],
    refused: &[
        ("--gzip", "the check is not compressed; leave it out"),
        ("--alts", "use --tls, or run the probe with exec"),
        (
            "--spiffe",
            "give the SVID as files, with --cacert, --cert and --key",
        ),
    ],
};

/// Its name, and ours.
const VALUES: [(&str, &str); 9] = [
    ("service", "service"),
    ("user-agent", "user-agent"),
    ("connect-timeout", "connect-timeout"),
    ("rpc-timeout", "rpc-timeout"),
    ("rpc-header", "header"),
    ("tls-ca-cert", "cacert"),
    ("tls-client-cert", "cert"),
    ("tls-client-key", "key"),
    ("tls-server-name", "tls-server-name"),
];
const SWITCHES: [(&str, &str); 7] = [
    ("tls", "tls"),
    ("tls-no-verify", "insecure"),
    ("v", "verbose"),
    ("version", "version"),
    ("gzip", "gzip"),
    ("alts", "alts"),
    ("spiffe", "spiffe"),
];

pub fn respell(words: Vec<OsString>) -> Vec<OsString> {
    let respell = |word: OsString| {
        let Some(flag) = word.to_str().filter(|word| word.starts_with('-')) else {
            return Some(word);
        };
        let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
        let ours = |table: &[(&str, &str)]| {
            let entry = table
                .iter()
                .find(|(theirs, _)| *theirs == name.trim_start_matches('-'));
            entry.map(|(_, ours)| format!("--{ours}"))
        };
        match (
            ours(&VALUES),
            ours(&SWITCHES),
            value.strip_prefix('=').and_then(go_boolean),
        ) {
            (_, Some(_), Some(false)) => None,
            (_, Some(switch), Some(true)) => Some(switch.into()),
            (Some(ours), ..) | (_, Some(ours), _) => Some(format!("{ours}{value}").into()),
            _ => Some(word),
        }
    };
    as_target(&["-addr", "--addr"], words)
        .into_iter()
        .filter_map(respell)
        .collect()
}
