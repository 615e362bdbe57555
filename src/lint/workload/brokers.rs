//! The clients of Kafka, RabbitMQ and MongoDB, each as the gate that checks the same thing.

use super::arguments::Arguments;
use super::clients::{Check, check, switch};
use crate::lint::environment::{Environment, Secrets, UNKNOWN, sole_reference};

pub fn check_of(program: &str, words: &[String], environment: &Environment<'_>) -> Option<Check> {
    match program.strip_suffix(".sh").unwrap_or(program) {
        "kafka-topics" | "kafka-broker-api-versions" => kafka_tool(words),
        "kcat" | "kafkacat" => kcat(words),
        "rabbitmq-diagnostics" | "rabbitmqctl" => rabbitmq_node(words),
        "amqp-get" => amqp_get(words),
        "mongosh" | "mongo" => mongo_shell(words, environment),
        _ => None,
    }
}

fn kafka_tool(words: &[String]) -> Option<Check> {
    let known = "--bootstrap-server --command-config --topic";
    let arguments = Arguments::parse(words, known);
    // `--list` succeeds without the topic.
    let topic = arguments
        .value("--topic")
        .filter(|_| arguments.has("--describe"));
    let is_exact =
        arguments.operands.is_empty() && arguments.has_only(&format!("{known} --list --describe"));
    let options = [
        ("command-config", arguments.value("--command-config")),
        ("topic", topic),
    ];
    Some(check(
        "kafka",
        [arguments.value("--bootstrap-server")?],
        options,
        is_exact,
    ))
}

fn kcat(words: &[String]) -> Option<Check> {
    let arguments = Arguments::parse(words, "-b -t -m -F -X -p -o -c -f -G");
    let is_exact = arguments.has("-L") && arguments.has_only("-L -b -m -F -J -q");
    Some(check(
        "kafka",
        [arguments.value("-b")?],
        [("command-config", arguments.value("-F"))],
        is_exact,
    ))
}

fn rabbitmq_node(words: &[String]) -> Option<Check> {
    let harmless = "-n --node -t --timeout --erlang-cookie";
    let arguments = Arguments::parse(words, &format!("{harmless} -p --vhost"));
    let node = arguments.value("-n --node")?;
    let asks_if_up = matches!(arguments.operands.as_slice(), [command]
        if ["ping", "status", "check_running", "check_port_connectivity", "await_startup"].contains(&command.as_str()));
    let is_exact = asks_if_up
        && arguments.has_only(&format!("{harmless} -q --quiet -s --silent -l --longnames"));
    Some(check(
        "rabbitmq",
        [node.split_once('@')?.1.to_owned()],
        [],
        is_exact,
    ))
}

/// It takes a message, so no gate does the same.
fn amqp_get(words: &[String]) -> Option<Check> {
    let arguments = Arguments::parse(
        words,
        "-u --url -s --server -q --queue --port --vhost --username --password",
    );
    Some(check(
        "rabbitmq",
        [arguments.value("-u --url -s --server")?],
        [],
        false,
    ))
}

fn mongo_shell(words: &[String], environment: &Environment<'_>) -> Option<Check> {
    const PINGS: [&str; 6] = [
        "db.adminCommand(ping)",
        "db.runCommand(ping)",
        "db.adminCommand({ping:1})",
        "db.runCommand({ping:1})",
        "db.version()",
        "quit()",
    ];
    let known = "--host --port --eval -u --username -p --password --authenticationDatabase";
    let with_values = format!("{known} -f --file --tlsCAFile --tlsCertificateKeyFile");
    let arguments = Arguments::parse(words, &with_values);
    let operand = if arguments.has_only(&format!("{with_values} --quiet --norc --tls")) {
        // A bare operand is a database.
        arguments
            .operands
            .first()
            .filter(|operand| operand.contains([':', '/', '.', '$']))
    } else {
        // Any other may be the value of an option that is not listed, such as a password.
        arguments
            .operands
            .iter()
            .find(|operand| operand.starts_with("mongodb"))
    };
    let address = match (arguments.value("--host"), arguments.value("--port")) {
        (Some(host), Some(port)) => format!("{host}:{port}"),
        (host, _) => host.or(operand.cloned())?,
    };
    let (address, names_set) = match address.split_once('/') {
        Some((_, hosts)) if arguments.has("--host") => (hosts.to_owned(), true),
        _ => (address, false),
    };
    let script = arguments
        .value("--eval")
        .unwrap_or_default()
        .replace([' ', '"', '\'', ';'], "");
    let password = arguments.value("-p --password");
    let is_exact = PINGS.contains(&script.trim_end_matches(".ok"))
        && !names_set
        && arguments.operands.len() == usize::from(!arguments.has("--host"))
        && arguments.has_only(&format!("{known} --quiet --norc"))
        && password
            .as_deref()
            .is_none_or(|password| sole_reference(password).is_some());
    // The shell connects directly to a single host, whatever its role.
    let expanded = environment.expand(&address, Secrets::Hidden);
    let is_direct = !expanded.contains([',', '+', '?', UNKNOWN]);
    let options = [
        ("user", arguments.value("-u --username")),
        ("password", password),
        ("auth-source", arguments.value("--authenticationDatabase")),
        ("any-member", switch(is_direct)),
    ];
    Some(check("mongodb", [address], options, is_exact))
}
