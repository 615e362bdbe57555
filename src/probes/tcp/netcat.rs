//! nc's command line and bash's `/dev/tcp`, so that a script's wait can be pasted.

use std::net::Ipv6Addr;

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::inputs::Inputs;
use crate::probes::shared::client::{Client, ClientCall, ClientFlags, Equivalent};
use crate::probes::shared::list;

pub const FLAGS: ClientFlags = ClientFlags {
    client: "nc",
    ignored: &["-z", "-n", "-d", "-U"],
    refused: &[
        (
            "-u --udp",
            "UDP has no connection to wait for; for a nameserver, use the dns probe",
        ),
        (
            "-4 -6",
            "every address of the host is tried; to choose one, give it as the host",
        ),
        (
            "-p -s SOURCE",
            "the source cannot be chosen; the target is HOST:PORT, or HOST PORT",
        ),
        ("-x -X PROXY", "only the http probe goes through a proxy"),
        ("-C -N", r"end --send with \r\n, and give --expect"),
        ("-l", "a gate does not listen"),
    ],
};

pub const CLIENT: Client = Client {
    own_flags: &[
        "-w --wait SECONDS",
        "-i SECONDS",
        "-q SECONDS",
        "-t",
        "-l --listen",
        "-x --proxy ADDRESS",
    ],
    ..Client::usual(&["nc", "ncat", "netcat"], gate)
};

/// The gate for a script's `nc HOST PORT`. Only with `-z` is that the same check.
fn gate(call: &ClientCall<'_>) -> Option<Equivalent> {
    let [host, port] = call.operand_list()[..] else {
        return None;
    };
    if call.has_any(&["--listen", "--udp", "--proxy"]) {
        return None;
    }
    let is_exact = call.has("-z") && call.has_only(&["-z", "-v", "--wait"]);
    Some(Equivalent::of(format!("{host}:{port}")).exact_if(is_exact))
}

/// Turns `HOST PORT…` and `/dev/tcp/HOST/PORT` into `HOST:PORT`. Any other word stays as it is.
pub fn join_ports(words: &[Source], inputs: &Inputs) -> Result<Vec<Source>, Invalid> {
    let mut targets = Vec::new();
    // The host that a port would belong to, and whether one has followed it yet.
    let mut last_host: Option<String> = None;
    let mut host_has_port = false;
    for word in words {
        let text = list::read_unless_file(word, inputs)?;
        let text = unquoted(text.as_deref().unwrap_or_default());
        if let Some(host) = &last_host
            && text.parse::<u32>().is_ok()
        {
            if !host_has_port {
                // The bare host was taken for a target, which this one replaces.
                targets.pop();
            }
            targets.push(address(host, text));
            host_has_port = true;
        } else {
            last_host = is_bare_host(text).then(|| text.into());
            host_has_port = false;
            targets.push(bash_address(text).unwrap_or_else(|| word.clone()));
        }
    }
    Ok(targets)
}

fn is_bare_host(text: &str) -> bool {
    let is_one_word = !text.is_empty() && !text.contains([':', '/', ',', '=']);
    is_one_word || text.parse::<Ipv6Addr>().is_ok()
}

/// The address in bash's `/dev/tcp/HOST/PORT`.
fn bash_address(text: &str) -> Option<Source> {
    let (host, port) = text.strip_prefix("/dev/tcp/")?.split_once('/')?;
    Some(address(host, port))
}

fn address(host: &str, port: &str) -> Source {
    let is_ipv6 = host.contains(':');
    if is_ipv6 {
        Source::Text(format!("[{host}]:{port}"))
    } else {
        Source::Text(format!("{host}:{port}"))
    }
}
