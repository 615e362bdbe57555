//! What a URL's scheme says: the port, and what a connection alone leaves unchecked.

use crate::base::invalid::Invalid;
use crate::dsn::Dsn;
use crate::net::Endpoint;
use crate::net::tls::Mode;
use crate::probes::REGISTRY;

const TLS_SCHEMES: [&str; 17] = [
    "amqps", "falkors", "ftps", "grpcs", "https", "imaps", "ldaps", "mqtts", "rediss", "s",
    "sasl_ssl", "smtps", "ssc", "ssl", "tls", "valkeys", "wss",
];
const DEFAULT_PORTS: [(u16, &[&str]); 28] = [
    (21, &["ftp"]),
    (22, &["ssh", "sftp"]),
    (25, &["smtp"]),
    (80, &["http", "ws"]),
    (143, &["imap"]),
    (389, &["ldap"]),
    (443, &["https", "wss", "grpcs"]),
    (465, &["smtps"]),
    (636, &["ldaps"]),
    (993, &["imaps"]),
    (1433, &["sqlserver", "mssql"]),
    (1521, &["oracle"]),
    (1883, &["mqtt"]),
    (2181, &["zookeeper", "zk"]),
    (2379, &["etcd"]),
    (3306, &["mysql", "mysql2", "mariadb"]),
    (4222, &["nats"]),
    (5432, &["postgres", "postgresql"]),
    (5671, &["amqps"]),
    (5672, &["amqp"]),
    (6379, &["redis", "rediss", "valkey"]),
    (7687, &["bolt", "neo4j"]),
    (8883, &["mqtts"]),
    (9000, &["clickhouse"]),
    (9042, &["cassandra"]),
    (9092, &["kafka"]),
    (11211, &["memcached"]),
    (27017, &["mongodb"]),
];

/// The server of `dsn`. A well-known scheme gives the port, if the string has none.
pub fn endpoint(dsn: &Dsn) -> Result<Endpoint, Invalid> {
    if dsn.has_scheme("srv") {
        return Err(Invalid::new("an SRV name has no port of its own")
            .hint("wait for it with dns --type SRV"));
    }
    let default_port = DEFAULT_PORTS
        .iter()
        .find(|(_, schemes)| dsn.has_any_scheme(schemes))
        .map(|(port, _)| *port);
    dsn.endpoint(default_port)
}

/// Says what the URL asks for beyond a port, and which probe checks that.
pub fn unchecked_warning(mut dsn: Dsn, has_tls: bool) -> Option<String> {
    let skips_tls = asks_for_tls(&mut dsn) && !has_tls;
    let skips_login = dsn.user.is_some()
        || dsn.password.is_some()
        || dsn.has_any_scheme(&["sasl_plaintext", "sasl_ssl"]);
    let skipped = match (skips_login, skips_tls) {
        (true, true) => "login or TLS",
        (true, false) => "login",
        (false, true) => "TLS",
        (false, false) => return None,
    };
    let better_probe = REGISTRY
        .iter()
        .find(|probe| dsn.has_any_scheme(probe.schemes));
    let advice = match better_probe {
        Some(probe) => format!("; the {} probe checks more", probe.name),
        None if skips_tls => "; --tls checks the handshake".into(),
        None => String::new(),
    };
    Some(format!(
        "only the port was checked, not the URL's {skipped}{advice}"
    ))
}

fn asks_for_tls(dsn: &mut Dsn) -> bool {
    if dsn.has_any_scheme(&TLS_SCHEMES) {
        return true;
    }
    match dsn.take_tls() {
        Ok(params) => params.is_switched_on || params.mode >= Some(Mode::Require),
        // A parameter about TLS that cannot be read may well ask for it.
        Err(_) => true,
    }
}
