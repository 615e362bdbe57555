//! From PostgreSQL's and PgBouncer's errors to verdicts.

use std::error::Error as _;

use tokio_postgres::Error;
use tokio_postgres::error::{DbError, SqlState};

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{classify, closed};
use crate::probes::shared::sql;

// tokio-postgres gives these errors no code, so they are known by their text.
const PASSWORD_MISSING: &str = "password missing";
const TOO_MANY_ITERATIONS: &str = "SCRAM iteration count exceeds the maximum allowed";
const CANNOT_AUTHENTICATE: [&str; 3] = [
    "unsupported authentication method",
    "unsupported SASL mechanism",
    "server did not use channel binding",
];

/// PgBouncer gives all its errors this code, so only their messages tell them apart.
const PGBOUNCER_ERROR: SqlState = SqlState::PROTOCOL_VIOLATION;
// The first two characters of a SQLSTATE are its class.
const CLASS_CONNECTION_EXCEPTION: &str = "08";
const CLASS_DATA_EXCEPTION: &str = "22";
const CLASS_SYNTAX_OR_ACCESS_RULE: &str = "42";
const CLASS_OPERATOR_INTERVENTION: &str = "57";

/// Why no session could be opened.
pub enum ConnectError {
    /// The server takes no connections: pg_isready would call it down.
    Unavailable(Verdict),
    /// Only the login failed: pg_isready would call the server up.
    Login(Verdict),
}

/// Whether a PostgreSQL server was heard: an error of its own, or a demand for credentials.
pub fn is_answer(error: &Error) -> bool {
    let cause = cause_of(error);
    error.code().is_some()
        || [PASSWORD_MISSING, TOO_MANY_ITERATIONS].contains(&cause.as_str())
        || classify(error).reason == Some(Reason::Auth)
        || CANNOT_AUTHENTICATE.contains(&cause.as_str())
}

pub fn classify_login(error: &Error, user: &str, database: Option<&str>) -> ConnectError {
    match error.as_db_error() {
        Some(error) if *error.code() == SqlState::CANNOT_CONNECT_NOW => {
            ConnectError::Unavailable(classify_server(error))
        }
        // The default database has the user's name.
        Some(error) => ConnectError::Login(classify_refusal(error, user, database.unwrap_or(user))),
        None if is_answer(error) => ConnectError::Login(classify_unmet_demand(error, user)),
        None => ConnectError::Unavailable(classify(error)),
    }
}

/// The verdict on a login that the client gave up, since it could not do what the server asked.
fn classify_unmet_demand(error: &Error, user: &str) -> Verdict {
    match cause_of(error).as_str() {
        PASSWORD_MISSING => sql::password_wanted(user),
        TOO_MANY_ITERATIONS => {
            let message = "the password's SCRAM iterations are over the limit of 100,000";
            Verdict::misconfigured(Reason::Auth, message)
                .hint("lower scram_iterations, and set the password again")
        }
        cause if CANNOT_AUTHENTICATE.contains(&cause) => {
            Verdict::misconfigured(Reason::Auth, format!("cannot log in: {cause}"))
        }
        _ => classify(error),
    }
}

/// The verdict on a login that the server refused.
fn classify_refusal(error: &DbError, user: &str, database: &str) -> Verdict {
    let code = error.code().code();
    let message = error.message();
    let no_database = || {
        let message = format!("database \"{database}\" does not exist ({code})");
        Verdict::absent(Reason::NotFound, message)
    };
    match *error.code() {
        SqlState::INVALID_PASSWORD => sql::password_rejected(user, code),
        SqlState::INVALID_CATALOG_NAME => no_database(),
        SqlState::INVALID_AUTHORIZATION_SPECIFICATION => {
            Verdict::misconfigured(Reason::Auth, describe(error))
                .hint("check the user, sslmode and pg_hba.conf")
        }
        PGBOUNCER_ERROR if message.contains("authentication failed") => {
            sql::password_rejected(user, code)
        }
        PGBOUNCER_ERROR if message.starts_with("no such database") => no_database(),
        PGBOUNCER_ERROR if message.contains("no such user") || message.contains("SSL required") => {
            Verdict::misconfigured(Reason::Auth, describe(error))
        }
        _ => classify_server(error),
    }
}

/// The verdict on an error in one of the probe's own statements.
pub fn classify_statement(error: Error) -> Verdict {
    match error.as_db_error() {
        Some(error) => classify_server(error),
        None => classify(&error),
    }
}

/// The verdict on an error in `--query`, which may be one that no waiting can mend.
pub fn classify_user_query(error: Error) -> Verdict {
    let Some(error) = error.as_db_error() else {
        return classify(&error);
    };
    match *error.code() {
        SqlState::SYNTAX_ERROR
        | SqlState::READ_ONLY_SQL_TRANSACTION
        | SqlState::FEATURE_NOT_SUPPORTED
        | SqlState::UNDEFINED_PARAMETER => sql::not_a_query(describe(error)),
        _ if is_in_class(error, CLASS_DATA_EXCEPTION) => {
            Verdict::misconfigured(Reason::Query, describe(error))
        }
        _ => classify_server(error),
    }
}

/// The verdict on a connection that `ended` while a statement was running.
pub fn classify_lost_connection(ended: Result<(), Error>) -> Verdict {
    match ended {
        Ok(()) => closed(),
        Err(error) => classify_statement(error),
    }
}

fn classify_server(error: &DbError) -> Verdict {
    let mut message = describe(error);
    if is_from_console(error) {
        let message = format!("PgBouncer's console refuses it: {message}");
        return Verdict::misconfigured(Reason::Query, message)
            .hint("give the application's database, or only --query 'SHOW …'");
    }
    match *error.code() {
        SqlState::CANNOT_CONNECT_NOW => {
            // This detail says what the server is waiting for. The detail of other errors may hold
            // a table's data, so it is never shown.
            if let Some(detail) = error.detail() {
                message += &format!(": {}", quote(detail));
            }
            Verdict::not_yet(Reason::Starting, message)
        }
        SqlState::QUERY_CANCELED | SqlState::LOCK_NOT_AVAILABLE => {
            Verdict::not_yet(Reason::Timeout, message)
        }
        SqlState::TOO_MANY_CONNECTIONS => Verdict::not_yet(Reason::Throttled, message),
        SqlState::INSUFFICIENT_PRIVILEGE => {
            Verdict::misconfigured(Reason::Forbidden, message).hint("grant it to this user")
        }
        // A migration may have yet to create these.
        SqlState::UNDEFINED_TABLE
        | SqlState::UNDEFINED_COLUMN
        | SqlState::UNDEFINED_FUNCTION
        | SqlState::UNDEFINED_OBJECT
        | SqlState::INVALID_SCHEMA_NAME => Verdict::absent(Reason::NotFound, message),
        _ => classify_by_class(error, message),
    }
}

fn classify_by_class(error: &DbError, message: String) -> Verdict {
    if is_in_class(error, CLASS_SYNTAX_OR_ACCESS_RULE) {
        Verdict::misconfigured(Reason::Query, message)
    } else if is_in_class(error, CLASS_CONNECTION_EXCEPTION)
        || is_in_class(error, CLASS_OPERATOR_INTERVENTION)
    {
        Verdict::not_yet(Reason::Closed, message)
    } else {
        Verdict::not_yet(Reason::Query, message)
    }
}

fn is_in_class(error: &DbError, class: &str) -> bool {
    error.code().code().starts_with(class)
}

/// Whether the error comes from PgBouncer's own database, `pgbouncer`, which refuses all SQL.
pub fn is_from_console(error: &DbError) -> bool {
    *error.code() == PGBOUNCER_ERROR && error.message().starts_with("invalid command")
}

/// The server's message and code, made safe to print.
fn describe(error: &DbError) -> String {
    let message = quote(error.message());
    let code = quote(error.code().code());
    format!("{message} ({code})")
}

/// The text of the error that tokio-postgres has wrapped.
fn cause_of(error: &Error) -> String {
    error.source().map(ToString::to_string).unwrap_or_default()
}
