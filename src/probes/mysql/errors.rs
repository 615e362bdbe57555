//! From MySQL's and MariaDB's errors to verdicts.

use mysql_async::{DriverError, Error, ServerError};

use super::settings::MysqlSettings;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{classify, closed};
use crate::probes::shared::sql;

// Errors of a login.
const ACCESS_DENIED: u16 = 1045;
const ACCESS_DENIED_NO_PASSWORD: u16 = 1698;
const CLIENT_LACKS_PLUGIN: u16 = 1251;
const MUST_CHANGE_PASSWORD: u16 = 1820;
const PASSWORD_EXPIRED: u16 = 1862;
const TLS_REQUIRED: u16 = 3159;
const MYSQL_ACCOUNT_LOCKED: u16 = 3118;
const MYSQL_ACCOUNT_BLOCKED: u16 = 3955;
const MARIADB_ACCOUNT_LOCKED: u16 = 4151;
const MARIADB_ACCOUNT_BLOCKED: u16 = 4150;
const WRONG_CREDENTIALS: [u16; 2] = [ACCESS_DENIED, ACCESS_DENIED_NO_PASSWORD];
const OTHER_LOGIN_PROBLEMS: [u16; 8] = [
    CLIENT_LACKS_PLUGIN,
    MUST_CHANGE_PASSWORD,
    PASSWORD_EXPIRED,
    TLS_REQUIRED,
    MYSQL_ACCOUNT_LOCKED,
    MYSQL_ACCOUNT_BLOCKED,
    MARIADB_ACCOUNT_LOCKED,
    MARIADB_ACCOUNT_BLOCKED,
];

// Errors of a server that does not serve this client now.
const TOO_MANY_CONNECTIONS: u16 = 1040;
const TOO_MANY_USER_CONNECTIONS: u16 = 1203;
const USER_LIMIT_REACHED: u16 = 1226;
/// The code for an unknown command, which a Galera node gives while it does not serve.
pub const GALERA_NOT_READY: u16 = 1047;
const SHUTTING_DOWN: u16 = 1053;
const OFFLINE_MODE: u16 = 3032;
const HOST_BLOCKED: u16 = 1129;
const HOST_NOT_ALLOWED: u16 = 1130;

// Errors about something that does not exist.
const UNKNOWN_DATABASE: u16 = 1049;
const UNKNOWN_TABLE: u16 = 1146;
const UNKNOWN_COLUMN: u16 = 1054;
const UNKNOWN_ROUTINE: u16 = 1305;
pub const UNKNOWN_VARIABLE: u16 = 1193;

// Errors about a right that the user lacks.
const DATABASE_DENIED: u16 = 1044;
pub const TABLE_DENIED: u16 = 1142;
const COLUMN_DENIED: u16 = 1143;
const PRIVILEGE_NEEDED: u16 = 1227;
const ROUTINE_DENIED: u16 = 1370;

// Errors of a statement.
const SYNTAX_ERROR: u16 = 1064;
const EMPTY_QUERY: u16 = 1065;
const CANNOT_BE_PREPARED: u16 = 1295;
const READ_ONLY_TRANSACTION: u16 = 1792;
const MARIADB_STATEMENT_TIMEOUT: u16 = 1969;
const MYSQL_STATEMENT_TIMEOUT: u16 = 3024;

/// Whether the server is up and has only turned this login away.
pub fn refuses_login(code: u16) -> bool {
    WRONG_CREDENTIALS.contains(&code) || OTHER_LOGIN_PROBLEMS.contains(&code)
}

pub fn classify_login(error: &Error, settings: &MysqlSettings) -> Verdict {
    match error {
        Error::Server(error) if WRONG_CREDENTIALS.contains(&error.code) => {
            if settings.password.is_none() {
                return sql::password_wanted(&settings.user);
            }
            let verdict = password_rejected(error, &settings.user);
            settings.variables.explain(verdict)
        }
        Error::Driver(
            cause @ (DriverError::UnknownAuthPlugin { .. } | DriverError::CleartextPluginDisabled),
        ) => Verdict::misconfigured(Reason::Auth, format!("cannot log in: {}", quote(cause))),
        _ => classify_any(error),
    }
}

/// An account is a user at a host, so the hint names the host that the server saw.
fn password_rejected(error: &ServerError, user: &str) -> Verdict {
    let verdict = sql::password_rejected(user, error.code);
    match client_host_in(&error.message) {
        Some(host) => verdict.hint(format!(
            "check the password, and that the user may connect from {}",
            quote(host)
        )),
        None => verdict,
    }
}

/// The host in a message such as `Access denied for user 'app'@'10.0.0.1'`.
fn client_host_in(message: &str) -> Option<&str> {
    let (_, after_user) = message.rsplit_once("'@'")?;
    let (host, _) = after_user.split_once('\'')?;
    Some(host)
}

/// The verdict on an error in one of the probe's own statements.
pub fn classify_statement(error: Error) -> Verdict {
    classify_any(&error)
}

/// The verdict on an error in `--query`. No waiting mends its syntax, or that it writes.
pub fn classify_user_query(error: Error) -> Verdict {
    match &error {
        Error::Server(ServerError {
            code: code @ (SYNTAX_ERROR | EMPTY_QUERY | CANNOT_BE_PREPARED | READ_ONLY_TRANSACTION),
            message,
            ..
        }) => sql::not_a_query(describe(*code, message)),
        _ => classify_any(&error),
    }
}

fn classify_any(error: &Error) -> Verdict {
    match error {
        Error::Server(error) => classify_server(error.code, &error.message),
        Error::Driver(DriverError::ConnectionClosed) => closed(),
        // This error's own message would print the whole packet.
        Error::Driver(DriverError::UnexpectedPacket { .. }) => {
            Verdict::not_yet(Reason::Protocol, "unexpected answer")
        }
        _ => classify(error),
    }
}

/// The verdict on an error that the server has sent.
pub fn classify_server(code: u16, message: &str) -> Verdict {
    let message = describe(code, message);
    match code {
        TOO_MANY_CONNECTIONS | TOO_MANY_USER_CONNECTIONS | USER_LIMIT_REACHED => {
            Verdict::not_yet(Reason::Throttled, message)
        }
        GALERA_NOT_READY | SHUTTING_DOWN | OFFLINE_MODE => {
            Verdict::not_yet(Reason::Starting, message)
        }
        // A migration may have yet to create these.
        UNKNOWN_DATABASE | UNKNOWN_TABLE | UNKNOWN_COLUMN | UNKNOWN_ROUTINE => {
            Verdict::absent(Reason::NotFound, message)
        }
        DATABASE_DENIED | TABLE_DENIED | COLUMN_DENIED | PRIVILEGE_NEEDED | ROUTINE_DENIED => {
            Verdict::misconfigured(Reason::Forbidden, message)
                .hint("it may not exist yet; else grant it to this user")
        }
        HOST_BLOCKED => Verdict::misconfigured(Reason::Forbidden, message)
            .hint("flush the server's host cache; bare TCP checks cause this"),
        HOST_NOT_ALLOWED => Verdict::misconfigured(Reason::Forbidden, message)
            .hint("no account may connect from this host"),
        MARIADB_STATEMENT_TIMEOUT | MYSQL_STATEMENT_TIMEOUT => {
            Verdict::not_yet(Reason::Timeout, message)
        }
        _ if OTHER_LOGIN_PROBLEMS.contains(&code) => Verdict::misconfigured(Reason::Auth, message),
        _ => Verdict::not_yet(Reason::Query, message),
    }
}

/// The server's message and code, made safe to print.
fn describe(code: u16, message: &str) -> String {
    format!("{} ({code})", quote(message))
}
