//! grpc-health-probe's command line. As in any Go program, a flag has one dash or two.

use crate::probes::shared::client::{ClientFlags, FlagWord, Respelling, go_boolean};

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

/// Its flags that take a value: its name for each, and ours.
const WITH_VALUES: [(&str, &str); 9] = [
    ("service", "--service"),
    ("user-agent", "--user-agent"),
    ("connect-timeout", "--connect-timeout"),
    ("rpc-timeout", "--rpc-timeout"),
    ("rpc-header", "--header"),
    ("tls-ca-cert", "--cacert"),
    ("tls-client-cert", "--cert"),
    ("tls-client-key", "--key"),
    ("tls-server-name", "--tls-server-name"),
];

/// Its switches: its name for each, and ours.
const SWITCHES: [(&str, &str); 7] = [
    ("tls", "--tls"),
    ("tls-no-verify", "--insecure"),
    ("v", "--verbose"),
    ("version", "--version"),
    ("gzip", "--gzip"),
    ("alts", "--alts"),
    ("spiffe", "--spiffe"),
];

pub fn dialect(flag: &FlagWord<'_>) -> Respelling {
    let name = flag.name().trim_start_matches('-');
    let ours_in = |table: &[(&str, &'static str)]| {
        let entry = table.iter().find(|(theirs, _)| *theirs == name);
        entry.map(|(_, ours)| *ours)
    };
    let renamed = |ours: &str| Respelling::Replace(flag.word.replacen(flag.name(), ours, 1));
    if let Some(ours) = ours_in(&SWITCHES) {
        return match flag.attached().and_then(go_boolean) {
            Some(true) => Respelling::Replace(ours.into()),
            Some(false) => Respelling::Drop,
            None => renamed(ours),
        };
    }
    ours_in(&WITH_VALUES).map_or_else(|| flag.as_target_if(&["-addr", "--addr"]), renamed)
}
