//! What a container waits for: by a gate, a shell loop or kubectl.

use std::fmt;

use super::call::{CallParser, Gate};
use super::clients::{check_of, waits_by_itself};
use super::subjects::{Subject, subjects};
use super::{Container, Workload};
use crate::dsn::Dsn;
use crate::lint::environment::{Environment, STAND_IN, Secrets, UNKNOWN};
use crate::lint::kinds::{Kind, Types};
use crate::lint::resource::Id;
use crate::lint::shell::{Effect, basename};
use crate::manifest::Object;
use crate::probes::list;

pub struct Wait<'a> {
    pub targets: Vec<Target<'a>>,
    /// How many of them are enough.
    pub needed: usize,
    pub effect: Effect,
}

pub enum Target<'a> {
    Host(Host),
    Object {
        id: Id<'a>,
        must_work: bool,
    },
    /// `labels` is empty unless the selector is only equalities.
    Selected {
        kind: Kind<'a>,
        namespace: String,
        labels: Vec<(String, String)>,
    },
    /// Its type is neither built in nor in the input by that word.
    UnknownType {
        word: String,
        name: String,
    },
    /// It is in a file or a variable that the input does not hold.
    Unknown,
}

pub struct Host {
    pub name: String,
    /// It need not answer.
    pub only_resolves: bool,
    /// The name was read from a Secret, so it is not printed.
    pub is_secret: bool,
}

pub fn of<'a>(
    container: &Container<'a>,
    workload: &Workload<'a>,
    types: &Types<'a>,
    parser: &CallParser,
) -> Vec<Wait<'a>> {
    let (environment, mut waits) = (&container.environment, Vec::new());
    let mut add = |gate: &Gate, effect| {
        let targets = targets_of(gate, environment, workload, types);
        let effect = if gate.has("skip_after") && effect > Effect::Delays {
            Effect::Delays
        } else {
            effect
        };
        if let Some(quorum) = gate.quorum() {
            let targets: Vec<Target<'a>> = targets.into_iter().flatten().collect();
            let may_be_several =
                |target: &Target<'_>| !matches!(target, Target::Host(_) | Target::Object { .. });
            let needed = if targets.iter().any(may_be_several) {
                1
            } else {
                quorum
            };
            waits.push(Wait {
                targets,
                needed,
                effect,
            });
        } else {
            waits.extend(targets.into_iter().map(|targets| Wait {
                targets,
                needed: 1,
                effect,
            }));
        }
    };
    for call in container.calls.iter().filter(|call| call.error.is_none()) {
        call.gates.iter().for_each(|gate| add(gate, call.effect));
    }
    for command in &container.script.commands {
        if let Some(check) = check_of(&command.words, environment).filter(waits_by_itself) {
            // kubectl fails at once for an object that is missing, so it causes no delay.
            add(
                &check.gate,
                if command.effect == Effect::Delays {
                    Effect::Unknown
                } else {
                    command.effect
                },
            );
        }
    }
    for wait_loop in &container.script.loops {
        for words in &wait_loop.checks {
            let gates = match words.split_first() {
                Some((program, rest)) if basename(program) == "waitfor" => {
                    parser.read(rest, environment, true).0.gates
                }
                _ => check_of(words, environment)
                    .into_iter()
                    .map(|check| check.gate)
                    .collect(),
            };
            gates.iter().for_each(|gate| add(gate, wait_loop.effect));
        }
    }
    waits.retain(|wait| !wait.targets.is_empty());
    waits
}

/// For each of the gate's targets, the things of which it needs one.
fn targets_of<'a>(
    gate: &Gate,
    environment: &Environment<'_>,
    workload: &Workload<'a>,
    types: &Types<'a>,
) -> Vec<Vec<Target<'a>>> {
    let passes_without = ["invert", "allow-missing"]
        .iter()
        .any(|option| gate.has(option))
        || gate.value("min") == Some("0")
        || gate
            .values("for")
            .any(|want| want.eq_ignore_ascii_case("delete"));
    let looks_elsewhere = [
        "unix-socket",
        "socket",
        "proxy",
        "resolve",
        "nameserver",
        "all-namespaces",
    ]
    .iter()
    .any(|option| gate.has(option))
        || gate.probe == "dns"
            && (gate.has("port") || gate.targets.iter().any(|word| word.starts_with('@')));
    let hosts = |template: &str| {
        let hosts = hosts_in(template, environment, workload).into_iter();
        let target = |host| {
            Target::Host(Host {
                only_resolves: gate.probe == "dns",
                ..host
            })
        };
        Some(hosts.map(target).collect::<Vec<_>>())
            .filter(|targets| !targets.is_empty())
            .unwrap_or(vec![Target::Unknown])
    };
    match (
        gate.probe.as_str(),
        gate.value("host").or(gate.value("uri")),
    ) {
        _ if passes_without || looks_elsewhere => Vec::new(),
        ("file" | "exec", _) => Vec::new(),
        ("k8s-condition", _) => {
            let target = |subject| vec![object_target(subject, gate, environment, workload, types)];
            subjects(gate, environment)
                .into_iter()
                .map(target)
                .collect()
        }
        ("kafka", _) if gate.targets.is_empty() && gate.has("command-config") => {
            vec![vec![Target::Unknown]]
        }
        ("kafka", _) if gate.targets.is_empty() => vec![hosts("$(KAFKA_BOOTSTRAP_SERVERS)")],
        // It may be `REPLICA_SET/HOSTS`.
        ("mongodb", Some(host)) if environment.expand(host, Secrets::Read).contains('/') => {
            vec![
                host.split_once('/')
                    .map_or(vec![Target::Unknown], |(_, list)| hosts(list)),
            ]
        }
        (_, Some(host)) => vec![hosts(host)],
        (probe @ ("postgres" | "mysql"), None) if gate.targets.is_empty() => {
            let database = gate.value("dbname");
            let own = if probe == "postgres" {
                "PGHOST"
            } else {
                "MYSQL_HOST"
            };
            vec![match database
                .map(|template| (template, environment.expand(template, Secrets::Read)))
            {
                Some((template, text))
                    if Dsn::is_connection_string(&text) || text.contains(UNKNOWN) =>
                {
                    hosts(template)
                }
                _ if environment.may_define(own) || database.is_some() => {
                    hosts(&format!("$({own})"))
                }
                _ => hosts("$(DATABASE_URL)"),
            }]
        }
        // The hosts of one target are alternatives.
        ("postgres" | "kafka" | "mongodb", _) => {
            gate.targets.iter().map(|target| hosts(target)).collect()
        }
        // dig's options, types and classes are no names.
        ("dns", _) => {
            let is_name = |word: &&String| {
                !word.starts_with('+') && word.contains(|c: char| !c.is_ascii_uppercase())
            };
            gate.targets
                .iter()
                .filter(is_name)
                .flat_map(|target| hosts(target))
                .map(|host| vec![host])
                .collect()
        }
        // nc has the port as a word of its own.
        _ => {
            let is_port = |word: &&String| {
                environment
                    .expand(word, Secrets::Read)
                    .parse::<u16>()
                    .is_ok()
            };
            let targets = gate.targets.iter().filter(|word| !is_port(word));
            targets
                .flat_map(|target| hosts(target))
                .map(|host| vec![host])
                .collect()
        }
    }
}

/// The hosts of an address, a URL or a connection string. Empty if one of them is in doubt.
pub fn hosts_in(
    template: &str,
    environment: &Environment<'_>,
    workload: &Workload<'_>,
) -> Vec<Host> {
    let parse = |secrets| {
        let mut hosts = Vec::new();
        for member in list::members(
            &environment
                .expand(template, secrets)
                .replace(UNKNOWN, STAND_IN),
        ) {
            hosts.extend(Dsn::parse(&member).ok()?.hosts);
        }
        let aliases = workload
            .pod
            .list("spec.hostAliases")
            .iter()
            .flat_map(|alias| Object::new(alias).list("hostnames"));
        let is_in_doubt =
            |host: &String| host.contains(STAND_IN) || aliases.clone().any(|alias| alias == host);
        let host = |name: &String| Host {
            name: name.to_lowercase(),
            only_resolves: false,
            is_secret: secrets == Secrets::Read,
        };
        (!hosts.iter().any(is_in_doubt)).then(|| hosts.iter().map(host).collect())
    };
    parse(Secrets::Hidden)
        .or_else(|| parse(Secrets::Read))
        .unwrap_or_default()
}

fn object_target<'a>(
    subject: Subject,
    gate: &Gate,
    environment: &Environment<'_>,
    workload: &Workload<'a>,
    types: &Types<'a>,
) -> Target<'a> {
    let namespace = subject
        .namespace
        .unwrap_or_else(|| workload.resource.namespace().into());
    if [
        Some(&subject.type_word),
        subject.name.as_ref(),
        Some(&namespace),
    ]
    .iter()
    .flatten()
    .any(|text| text.contains(UNKNOWN))
    {
        return Target::Unknown;
    }
    match (types.find(&subject.type_word), subject.name) {
        (Some(found), Some(name)) => Target::Object {
            id: Id::new(found.kind, &namespace, &name),
            must_work: gate.value("for").is_none()
                || gate.values("for").any(|want| want == "healthy"),
        },
        (Some(found), None) => {
            let selector =
                environment.expand(gate.value("selector").unwrap_or_default(), Secrets::Hidden);
            let equality = |term: &str| {
                let (key, value) = term
                    .split_once('=')
                    .filter(|_| !term.contains(['!', '(', UNKNOWN]))?;
                Some((
                    key.trim().into(),
                    value.trim_start_matches('=').trim().into(),
                ))
            };
            let labels = selector
                .split(',')
                .map(equality)
                .collect::<Option<_>>()
                .unwrap_or_default();
            Target::Selected {
                kind: found.kind,
                namespace,
                labels,
            }
        }
        (None, name) => Target::UnknownType {
            word: subject.type_word,
            name: name.unwrap_or_default(),
        },
    }
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(host) if host.is_secret => formatter.write_str("a host taken from a secret"),
            Self::Host(host) => write!(formatter, "host {}", host.name),
            Self::Object { id, .. } => write!(formatter, "{id}"),
            Self::Selected { kind, .. } => write!(formatter, "each {} that it selects", kind.name),
            Self::UnknownType { word, name } => write!(formatter, "{word} {name}"),
            Self::Unknown => formatter.write_str("a target that is known only at run time"),
        }
    }
}
