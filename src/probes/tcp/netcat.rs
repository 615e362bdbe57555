//! What a pasted call of nc has, or a loop over bash's `/dev/tcp`.

use std::net::Ipv6Addr;

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::inputs::Inputs;
use crate::probes::shared::client::{Client, ClientCall, ClientFlags, Equivalent};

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

fn gate(call: &ClientCall<'_>) -> Option<Equivalent> {
    let [host, port] = call.operand_list()[..] else {
        return None;
    };
    if call.has_any(&["--listen", "--udp", "--proxy"]) {
        return None;
    }
    let is_exact = call.has("-z") && call.has_only(&["-z", "--verbose", "--wait"]);
    Some(Equivalent::of(format!("{host}:{port}")).exact_if(is_exact))
}

/// Makes `HOST:PORT` of `HOST PORT…` and of `/dev/tcp/HOST/PORT`.
pub fn join_ports(words: &[Source], inputs: &Inputs) -> Result<Vec<Source>, Invalid> {
    let (mut targets, mut host) = (Vec::new(), None::<String>);
    let mut host_has_port = false;
    for word in words {
        let text = if matches!(word, Source::File(_)) {
            None
        } else {
            inputs.read(word)?
        };
        let text = unquoted(text.as_deref().unwrap_or_default());
        if let (Some(host), Ok(_)) = (&host, text.parse::<u32>()) {
            if !host_has_port {
                targets.pop();
            }
            targets.push(address(host, text));
            host_has_port = true;
            continue;
        }
        let is_host = !text.is_empty() && !text.contains([':', '/', ',', '='])
            || text.parse::<Ipv6Addr>().is_ok();
        (host, host_has_port) = (is_host.then(|| text.into()), false);
        let in_bash = text
            .strip_prefix("/dev/tcp/")
            .and_then(|rest| rest.split_once('/'));
        targets.push(in_bash.map_or_else(|| word.clone(), |(host, port)| address(host, port)));
    }
    Ok(targets)
}

fn address(host: &str, port: &str) -> Source {
    Source::Text(if host.contains(':') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    })
}
