//! From MySQL's and MariaDB's errors to verdicts.

use mysql_async::{DriverError, Error, ServerError};

use super::settings::MysqlSettings;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{classify, closed};
use crate::probes::shared::sql;

const ACCESS_DENIED: [u16; 2] = [1045, 1698];
/// An account that is locked, or blocked after failed logins, in MySQL and in MariaDB; an expired password; a
/// demand for TLS; and a plugin that the client lacks.
const OTHER_LOGIN_PROBLEMS: [u16; 8] = [3118, 3955, 4151, 4150, 1820, 1862, 3159, 1251];
/// What a Galera node answers while it does not serve.
pub const NOT_PREPARED: u16 = 1047;
pub const TABLE_DENIED: u16 = 1142;
pub const UNKNOWN_VARIABLE: u16 = 1193;

/// Whether the server is up and has only turned this login away.
pub fn refuses_login(code: u16) -> bool {
    ACCESS_DENIED.contains(&code) || OTHER_LOGIN_PROBLEMS.contains(&code)
}

pub fn classify_login(error: &Error, settings: &MysqlSettings) -> Verdict {
    match error {
        Error::Server(error) if ACCESS_DENIED.contains(&error.code) => match settings.password {
            Some(_) => settings
                .variables
                .explain(password_rejected(error, &settings.user)),
            None => sql::password_wanted(&settings.user),
        },
        Error::Driver(
            cause @ (DriverError::UnknownAuthPlugin { .. } | DriverError::CleartextPluginDisabled),
        ) => Verdict::misconfigured(Reason::Auth, format!("cannot log in: {}", quote(cause))),
        _ => classify_any(error),
    }
}

/// An account is a user at a host, and only the server knows which host it saw.
fn password_rejected(error: &ServerError, user: &str) -> Verdict {
    let verdict = sql::password_rejected(user, error.code);
    match error
        .message
        .rsplit_once("'@'")
        .and_then(|(_, rest)| rest.split_once('\''))
    {
        Some((host, _)) => verdict.hint(format!(
            "check the password, and that the user may connect from {}",
            quote(host)
        )),
        None => verdict,
    }
}

pub fn classify_statement(error: Error) -> Verdict {
    classify_any(&error)
}

/// The user's own statement can be wrong for good: its syntax, or that it writes.
pub fn classify_user_query(error: Error) -> Verdict {
    match &error {
        Error::Server(error) if [1064, 1065, 1295, 1792].contains(&error.code) => {
            sql::not_a_query(words(error.code, &error.message))
        }
        _ => classify_any(&error),
    }
}

fn classify_any(error: &Error) -> Verdict {
    match error {
        Error::Server(error) => classify_server(error.code, &error.message),
        Error::Driver(DriverError::ConnectionClosed) => closed(),
        // Its message spells out the packet.
        Error::Driver(DriverError::UnexpectedPacket { .. }) => {
            Verdict::not_yet(Reason::Protocol, "unexpected answer")
        }
        _ => classify(error),
    }
}

pub fn classify_server(code: u16, message: &str) -> Verdict {
    let words = words(code, message);
    match code {
        1040 | 1203 | 1226 => Verdict::not_yet(Reason::Throttled, words),
        NOT_PREPARED | 1053 | 3032 => Verdict::not_yet(Reason::Starting, words),
        // A database, table, column or function that a migration has yet to create.
        1049 | 1146 | 1054 | 1305 => Verdict::absent(Reason::NotFound, words),
        1044 | TABLE_DENIED | 1143 | 1227 | 1370 => {
            Verdict::misconfigured(Reason::Forbidden, words)
                .hint("it may not exist yet; else grant it to this user")
        }
        1129 => Verdict::misconfigured(Reason::Forbidden, words)
            .hint("flush the server's host cache; bare TCP checks cause this"),
        1130 => Verdict::misconfigured(Reason::Forbidden, words)
            .hint("no account may connect from this host"),
        1969 | 3024 => Verdict::not_yet(Reason::Timeout, words),
        _ if OTHER_LOGIN_PROBLEMS.contains(&code) => Verdict::misconfigured(Reason::Auth, words),
        _ => Verdict::not_yet(Reason::Query, words),
    }
}

fn words(code: u16, message: &str) -> String {
    format!("{} ({code})", quote(message))
}
