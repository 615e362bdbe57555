//! Each client's dialect rewrites its own flags, and leaves the values of the others alone.

use std::ffi::OsString;

use crate::cli::grammar::gate_command;
use crate::probes::client::Syntax;
use crate::probes::{self, REGISTRY};

fn respelled(line: &str) -> String {
    let (name, words) = line.split_once(' ').unwrap();
    let probe = probes::find(name).unwrap();
    let syntax = Syntax {
        command: &gate_command(probe),
        client_flags: &probe.client_flags,
        own_flags: &[],
        dialect: probe.dialect,
    };
    let words: Vec<OsString> = words.split(' ').map(Into::into).collect();
    syntax
        .respell(&words)
        .join(" ".as_ref())
        .into_string()
        .unwrap()
}

#[test]
fn psqls_flags_are_told_from_the_options_of_the_run() {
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
        assert_eq!(respelled(&format!("postgres {given}")), expected);
    }
}

#[test]
fn each_client_is_respelled() {
    for (given, expected) in [
        (
            "mysql -h db -phush --wait=3 ping",
            "-h db --password=hush ping",
        ),
        ("redis -hcache -h cache -h", "--host=cache --host cache -h"),
        ("http --url a --url=b --url -f", "a b --url -f"),
        ("kafka -L -b a:1 --bootstrap-server=b:1", "-L a:1 b:1"),
        ("k8s --watch=false --once=true", "--once=true"),
        ("dns -t MX -tA -t 5s a", "--type MX --type=A -t 5s a"),
        (
            "grpc -addr=:1 -tls=false -tls-no-verify -service=a",
            ":1 --insecure --service=a",
        ),
        (
            "k8s --timeout -1s --request-timeout 0 -A=true --all=false -v=2",
            "--timeout=168h -A --v=2",
        ),
    ] {
        assert_eq!(respelled(given), expected);
    }
}

#[test]
fn a_value_that_looks_like_a_flag_stays_a_value() {
    for (probe, words) in [
        ("mysql", "--password -phush -e -p1"),
        ("redis", "-a -hush"),
        ("http", "-d --url a"),
        ("postgres", "-Ac -t"),
        ("kafka", "--password -b a:1"),
    ] {
        assert_eq!(respelled(&format!("{probe} {words}")), words);
    }
}

#[test]
fn no_program_is_the_client_of_two_probes() {
    let clients = REGISTRY.iter().flat_map(|probe| probe.clients);
    let mut programs: Vec<&str> = clients
        .flat_map(|client| client.programs)
        .copied()
        .collect();
    programs.sort_unstable();
    assert_eq!(programs.windows(2).find(|pair| pair[0] == pair[1]), None);
}
