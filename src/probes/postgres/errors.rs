//! From PostgreSQL's and PgBouncer's errors to verdicts.

use std::error::Error as _;

use tokio_postgres::Error;
use tokio_postgres::error::DbError;

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{classify, closed};
use crate::probes::shared::sql;

/// tokio-postgres gives these no code.
const PASSWORD_MISSING: &str = "password missing";
const TOO_MANY_ITERATIONS: &str = "SCRAM iteration count exceeds the maximum allowed";
const CANNOT_AUTHENTICATE: [&str; 3] = [
    "unsupported authentication method",
    "unsupported SASL mechanism",
    "server did not use channel binding",
];

pub enum ConnectError {
    /// pg_isready would call the server down.
    Unavailable(Verdict),
    /// pg_isready would call it up.
    Login(Verdict),
}

/// Whether a PostgreSQL server was heard: an error of its own, or a demand for credentials.
pub fn is_answer(error: &Error) -> bool {
    error.code().is_some()
        || [PASSWORD_MISSING, TOO_MANY_ITERATIONS].contains(&detail(error).as_str())
        || classify(error).reason == Some(Reason::Auth)
        || CANNOT_AUTHENTICATE.contains(&detail(error).as_str())
}

pub fn classify_login(error: &Error, user: &str, database: Option<&str>) -> ConnectError {
    let Some(error) = error.as_db_error() else {
        return match detail(error).as_str() {
            PASSWORD_MISSING => ConnectError::Login(sql::password_wanted(user)),
            TOO_MANY_ITERATIONS => ConnectError::Login(
                Verdict::misconfigured(
                    Reason::Auth,
                    "the password's SCRAM iterations are over the limit of 100,000",
                )
                .hint("lower scram_iterations, and set the password again"),
            ),
            other if CANNOT_AUTHENTICATE.contains(&other) => ConnectError::Login(
                Verdict::misconfigured(Reason::Auth, format!("cannot log in: {other}")),
            ),
            _ if is_answer(error) => ConnectError::Login(classify(error)),
            _ => ConnectError::Unavailable(classify(error)),
        };
    };
    let (code, message) = (error.code().code(), error.message());
    let no_database = || {
        Verdict::absent(
            Reason::NotFound,
            format!(
                "database \"{}\" does not exist ({code})",
                database.unwrap_or(user)
            ),
        )
    };
    ConnectError::Login(match code {
        "57P03" => return ConnectError::Unavailable(classify_server(error)),
        "28P01" => sql::password_rejected(user, code),
        "3D000" => no_database(),
        // PgBouncer has one code for everything.
        "08P01" if message.contains("authentication failed") => sql::password_rejected(user, code),
        "08P01" if message.starts_with("no such database") => no_database(),
        "08P01" if message.contains("no such user") || message.contains("SSL required") => {
            Verdict::misconfigured(Reason::Auth, words(error))
        }
        "28000" => Verdict::misconfigured(Reason::Auth, words(error))
            .hint("check the user, sslmode and pg_hba.conf"),
        _ => classify_server(error),
    })
}

pub fn classify_statement(error: Error) -> Verdict {
    error
        .as_db_error()
        .map_or_else(|| classify(&error), classify_server)
}

/// The user's own statement can be wrong for good.
pub fn classify_user_query(error: Error) -> Verdict {
    match error
        .as_db_error()
        .map(|error| (error.code().code(), error))
    {
        Some(("42601" | "25006" | "0A000" | "42P02", error)) => sql::not_a_query(words(error)),
        Some((code, error)) if code.starts_with("22") => {
            Verdict::misconfigured(Reason::Query, words(error))
        }
        _ => classify_statement(error),
    }
}

pub fn classify_lost_connection(ended: Result<(), Error>) -> Verdict {
    ended.map_or_else(classify_statement, |()| closed())
}

fn classify_server(error: &DbError) -> Verdict {
    match error.code().code() {
        // Its detail says what the server is waiting for. That of other errors may hold a table's data.
        "57P03" => {
            let detail = error
                .detail()
                .map(|detail| format!(": {}", quote(detail)))
                .unwrap_or_default();
            Verdict::not_yet(Reason::Starting, words(error) + &detail)
        }
        _ if is_from_console(error) => Verdict::misconfigured(
            Reason::Query,
            format!("PgBouncer's console refuses it: {}", words(error)),
        )
        .hint("give the application's database, or only --query 'SHOW …'"),
        "57014" | "55P03" => Verdict::not_yet(Reason::Timeout, words(error)),
        "53300" => Verdict::not_yet(Reason::Throttled, words(error)),
        "42501" => {
            Verdict::misconfigured(Reason::Forbidden, words(error)).hint("grant it to this user")
        }
        // A table, column, function, object or schema that a migration has yet to create.
        "42P01" | "42703" | "42883" | "42704" | "3F000" => {
            Verdict::absent(Reason::NotFound, words(error))
        }
        code if code.starts_with("42") => Verdict::misconfigured(Reason::Query, words(error)),
        code if code.starts_with("08") || code.starts_with("57") => {
            Verdict::not_yet(Reason::Closed, words(error))
        }
        _ => Verdict::not_yet(Reason::Query, words(error)),
    }
}

/// PgBouncer's own database, `pgbouncer`, refuses all SQL in this way.
pub fn is_from_console(error: &DbError) -> bool {
    error.code().code() == "08P01" && error.message().starts_with("invalid command")
}

fn words(error: &DbError) -> String {
    format!(
        "{} ({})",
        quote(error.message()),
        quote(error.code().code())
    )
}

fn detail(error: &Error) -> String {
    error.source().map(ToString::to_string).unwrap_or_default()
}
