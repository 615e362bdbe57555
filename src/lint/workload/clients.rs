//! The commands that scripts wait with, each as the gate that checks the same thing.

use super::arguments::Arguments;
use super::call::Gate;
use crate::lint::environment::Environment;
use crate::lint::shell::basename;

pub struct Check {
    pub gate: Gate,
    /// The gate can take the command's place. Otherwise it only names the same target.
    pub is_exact: bool,
}

const KUBECTL_VALUES: &str = "-n --namespace -l --selector -o --output --for --timeout -f --filename --context \
    --kubeconfig -s --server --field-selector --request-timeout --template --token --as --type";

pub fn check_of(words: &[String], environment: &Environment<'_>) -> Option<Check> {
    let (program, words) = words.split_first()?;
    match basename(program) {
        program @ ("pg_isready" | "psql") => postgres(words, program == "pg_isready", environment),
        "mysql" | "mysqladmin" | "mariadb" | "mariadb-admin" => mysql(words),
        "redis-cli" | "valkey-cli" => redis(words),
        "nc" | "ncat" | "netcat" => netcat(words),
        "curl" => curl(words),
        "wget" => wget(words),
        "kubectl" | "oc" => kubectl(words),
        program => match (program, words) {
            ("nslookup" | "host", [name]) => Some(check("dns", [name.clone()], [], true)),
            ("getent", [database, name]) if database.contains("hosts") => {
                Some(check("dns", [name.clone()], [], true))
            }
            ("test", [_, path]) => Some(check("file", [path.clone()], [], true)),
            _ => super::brokers::check_of(program, words, environment),
        },
    }
}

pub fn check<const N: usize>(
    probe: &str,
    targets: impl IntoIterator<Item = String>,
    options: [(&str, Option<String>); N],
    is_exact: bool,
) -> Check {
    let options = options
        .into_iter()
        .filter_map(|(name, value)| Some((name.into(), value?)))
        .collect();
    Check {
        gate: Gate {
            probe: probe.into(),
            targets: targets.into_iter().collect(),
            options,
        },
        is_exact,
    }
}

pub fn switch(is_on: bool) -> Option<String> {
    is_on.then(String::new)
}

fn postgres(words: &[String], only_pings: bool, environment: &Environment<'_>) -> Option<Check> {
    let common = "-h --host -p --port -U --username -d --dbname";
    let own = if only_pings {
        "-t --timeout"
    } else {
        "-c --command -f --file -v --set -o -F"
    };
    let arguments = Arguments::parse(words, &format!("{common} {own}"));
    let (host, database) = (arguments.value("-h --host"), arguments.value("-d --dbname"));
    let connection = arguments
        .operands
        .first()
        .cloned()
        .filter(|_| host.is_none());
    // Without any of these waitfor would take DATABASE_URL, which libpq does not.
    let has_server = host.is_some() || environment.names().any(|name| name == "PGHOST");
    if !has_server && database.is_none() && connection.is_none() {
        return None;
    }
    let is_exact = only_pings
        && has_server
        && arguments.operands.is_empty()
        && arguments.has_only(&format!("{common} {own} -q --quiet"));
    // psql's operand is a database, or a whole connection string.
    let options = [
        ("host", host),
        ("port", arguments.value("-p --port")),
        ("username", arguments.value("-U --username")),
        ("dbname", database.or(connection)),
    ];
    Some(check("postgres", [], options, is_exact))
}

fn mysql(words: &[String]) -> Option<Check> {
    // `-p` has its value attached, or none, and the letters of a password are no options.
    let words: Vec<String> = words
        .iter()
        .filter(|word| !word.starts_with("-p"))
        .cloned()
        .collect();
    let with_values = "-h --host -P --port -u --user --connect-timeout";
    let arguments = Arguments::parse(&words, &format!("{with_values} -e --execute -D --database"));
    let is_exact = arguments.operands == ["ping"]
        && arguments.has_only(&format!("{with_values} --password -s --silent"));
    let options = [
        ("host", Some(arguments.value("-h --host")?)),
        ("port", arguments.value("-P --port")),
    ];
    Some(check("mysql", [], options, is_exact))
}

fn redis(words: &[String]) -> Option<Check> {
    let arguments = Arguments::parse(words, "-h -p -a -u -n --user --pass --cacert --cert --key");
    let address = arguments
        .value("-h")
        .map(|host| match arguments.value("-p") {
            Some(port) => format!("{host}:{port}"),
            None => host,
        });
    let is_ping =
        matches!(arguments.operands.as_slice(), [command] if command.eq_ignore_ascii_case("ping"));
    Some(check(
        "redis",
        [arguments.value("-u").or(address)?],
        [],
        is_ping && arguments.has_only("-h -p -u"),
    ))
}

fn netcat(words: &[String]) -> Option<Check> {
    let arguments = Arguments::parse(words, "-w -i -q -p -s -x -X --wait");
    let [host, port] = arguments.operands.as_slice() else {
        return None;
    };
    let is_exact = arguments.has("-z") && arguments.has_only("-z -v -w --wait");
    (!arguments.has("-l -u -x --listen --udp --proxy"))
        .then(|| check("tcp", [format!("{host}:{port}")], [], is_exact))
}

fn curl(words: &[String]) -> Option<Check> {
    let harmless = "-o --output -m --max-time --connect-timeout -w --write-out";
    let elsewhere = "-x --proxy --resolve --connect-to --unix-socket";
    let others =
        "-H --header -u --user -X --request -d --data --cacert --cert --key --retry -A -b -e --url";
    let arguments = Arguments::parse(words, &format!("{harmless} {elsewhere} {others}"));
    let switches = "-f --fail -s --silent -S --show-error -L --location -k --insecure -I --head";
    let is_exact = arguments.has_only(&format!("{harmless} {switches}"))
        && arguments
            .values("-o --output")
            .all(|file| file == "/dev/null");
    let options = [
        (
            "status",
            (!arguments.has("-f --fail")).then(|| "any".into()),
        ),
        (
            "no-follow",
            switch(!arguments.has("-L --location") && !arguments.has("-f --fail")),
        ),
        ("head", switch(arguments.has("-I --head"))),
        ("insecure", switch(arguments.has("-k --insecure"))),
    ];
    let url = arguments
        .value("--url")
        .or(url_among(&arguments))
        .filter(|_| !arguments.has(elsewhere))?;
    Some(check("http", [url], options, is_exact))
}

fn wget(words: &[String]) -> Option<Check> {
    let harmless = "-O --output-document -T --timeout -t --tries";
    let arguments = Arguments::parse(words, &format!("{harmless} --header -U -P -o -e"));
    let keeps_nothing = arguments.has("--spider")
        || arguments
            .values("-O --output-document")
            .any(|file| ["-", "/dev/null"].contains(&file));
    let is_exact = keeps_nothing
        && arguments.has_only(&format!(
            "{harmless} --spider -q --quiet -S --no-check-certificate"
        ));
    let options = [("insecure", switch(arguments.has("--no-check-certificate")))];
    Some(check("http", [url_among(&arguments)?], options, is_exact))
}

/// An operand beside it is the value of an option that is not listed.
fn url_among(arguments: &Arguments) -> Option<String> {
    match arguments.operands.as_slice() {
        [only] => Some(only.clone()),
        several => {
            let mut urls = several
                .iter()
                .filter(|word| word.starts_with("http://") || word.starts_with("https://"));
            urls.next().filter(|_| urls.next().is_none()).cloned()
        }
    }
}

fn kubectl(words: &[String]) -> Option<Check> {
    let arguments = Arguments::parse(words, KUBECTL_VALUES);
    let operands: Vec<&str> = arguments.operands.iter().map(String::as_str).collect();
    let (targets, want) = match operands.as_slice() {
        ["wait", targets @ ..] => (targets, Some(arguments.value("--for")?)),
        // With a selector, these succeed when nothing matches.
        _ if arguments.has("-l --selector --ignore-not-found") => return None,
        ["rollout", "status", targets @ ..] => (targets, None),
        ["get", targets @ ..] => (targets, Some("create".into())),
        _ => return None,
    };
    if targets.is_empty() || arguments.has("--context --kubeconfig -s --server -A --all-namespaces")
    {
        return None;
    }
    let is_exact = arguments
        .has_only("-n --namespace -l --selector --for --timeout --all -o --output")
        && arguments.values("--for").count() <= 1;
    let options = [
        ("namespace", arguments.value("-n --namespace")),
        ("selector", arguments.value("-l --selector")),
        ("all", switch(arguments.has("--all"))),
        ("for", want),
    ];
    Some(check(
        "k8s-condition",
        targets.iter().map(|&target| target.into()),
        options,
        is_exact,
    ))
}

/// `kubectl wait` and `kubectl rollout status` wait without a loop around them.
pub fn waits_by_itself(check: &Check) -> bool {
    check.gate.probe == "k8s-condition" && check.gate.value("for") != Some("create")
}

/// The type, the name and any namespace of what `kubectl create` makes.
pub fn created_by(words: &[String]) -> Option<(String, String, Option<String>)> {
    let (_, words) = words
        .split_first()
        .filter(|(program, _)| matches!(basename(program), "kubectl" | "oc"))?;
    let arguments = Arguments::parse(
        words,
        &format!("{KUBECTL_VALUES} --from-literal --from-file --from-env-file --cert --key"),
    );
    let operands: Vec<&str> = arguments.operands.iter().map(String::as_str).collect();
    match operands.as_slice() {
        _ if arguments.has("--context --kubeconfig -s --server") => None,
        ["create", kind @ "secret", _, name, ..]
        | [
            "create",
            kind @ ("configmap" | "cm" | "serviceaccount" | "sa"),
            name,
            ..,
        ] => Some((
            String::from(*kind),
            String::from(*name),
            arguments.value("-n --namespace"),
        )),
        _ => None,
    }
}
