//! What is asked after a login. No statement is prepared under a name, and no setting outlives its
//! transaction, so that it all works through PgBouncer in transaction mode.

use std::pin::pin;

use futures_util::TryStreamExt;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, SimpleQueryMessage};

use super::errors::{classify_statement, classify_user_query, is_from_console};
use super::settings::{PostgresSettings, SessionAttrs, identifier};
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::Attempt;
use crate::probes::shared::sql::{self, SqlArgs, Table};

/// From version 14, a server can notice within a query that its client is gone. Not on Windows.
const STOP_WHEN_CLIENT_LEAVES: &str = "SELECT pg_catalog.set_config(name, '100', true) FROM pg_catalog.pg_settings \
    WHERE name = 'client_connection_check_interval' AND pg_catalog.version() !~* 'windows|mingw|visual c'";
/// Pgpool sends any other `SELECT` to a standby, though it sends the application's writes to the primary.
const ON_PRIMARY: &str = "/*NO LOAD BALANCE*/";
const FIND_TABLE: &str = "SELECT 1 FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') \
    AND oid IN (pg_catalog.to_regclass($1), pg_catalog.to_regclass($2))";

const FIND_SCHEMA: &str = "SELECT relnamespace::pg_catalog.regnamespace::text FROM pg_catalog.pg_class \
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't' AND relname::text IN ($1, $2) LIMIT 1";

pub async fn role(client: &Client, role: SessionAttrs, writable: bool) -> Result<(), Verdict> {
    if role == SessionAttrs::Any && !writable {
        return Ok(());
    }
    let is_true = async |statement| {
        let value = first_value(client, &format!("{ON_PRIMARY} {statement}"))
            .await
            .map_err(classify_statement)?;
        match value.flatten().as_deref() {
            Some("t") => Ok(true),
            Some("f") => Ok(false),
            _ => Err(Verdict::not_yet(
                Reason::Protocol,
                "the server did not say whether it is writable",
            )),
        }
    };
    let standby = is_true("SELECT pg_catalog.pg_is_in_recovery()").await?;
    let read_only = standby
        || is_true("SELECT pg_catalog.current_setting('transaction_read_only') = 'on'").await?;
    let problem = match role {
        _ if standby
            && (writable || matches!(role, SessionAttrs::ReadWrite | SessionAttrs::Primary)) =>
        {
            "the server is a standby"
        }
        _ if read_only && (writable || role == SessionAttrs::ReadWrite) => {
            "the server is read-only (transaction_read_only is on)"
        }
        SessionAttrs::ReadOnly if !read_only => "the server is not read-only",
        SessionAttrs::Standby if !standby => "the server is not a standby",
        _ => return Ok(()),
    };
    Err(Verdict::absent(Reason::ReadOnly, problem))
}

pub async fn contents(
    client: &Client,
    settings: &PostgresSettings,
    checks: &SqlArgs,
    attempt: Attempt,
) -> Result<(), Verdict> {
    if checks.table.is_empty() && checks.query.is_none() {
        // A pooler may accept the login by itself; only a query reaches the database.
        return match first_value(client, "SELECT 1").await {
            Ok(Some(_)) => Ok(()),
            Ok(None) => Err(Verdict::not_yet(
                Reason::Protocol,
                "SELECT 1 returned no row",
            )),
            Err(error) if error.as_db_error().is_some_and(is_from_console) => Ok(()),
            Err(error) => Err(classify_statement(error)),
        };
    }
    // A lone SHOW cannot write. PgBouncer's console has no transactions, and ours would change what some show.
    if let Some(query) = checks.query.as_ref().filter(|query| is_lone_show(query))
        && checks.table.is_empty()
        && settings.search_path.is_none()
    {
        let first = first_value(client, query)
            .await
            .map_err(classify_user_query)?;
        return checks.judge(first.as_ref().map(Option::as_deref));
    }
    let millis = (attempt.time_left().as_millis() + 1).min(i32::MAX as u128);
    let begin = format!(
        "BEGIN READ ONLY; SET LOCAL statement_timeout = {millis}; {STOP_WHEN_CLIENT_LEAVES}"
    );
    client
        .batch_execute(&begin)
        .await
        .map_err(classify_statement)?;
    let result = in_transaction(client, settings, checks).await;
    // PgBouncer drops a server connection that is left in a transaction.
    let ended = client
        .batch_execute("ROLLBACK")
        .await
        .map_err(classify_statement);
    result.and(ended)
}

async fn in_transaction(
    client: &Client,
    settings: &PostgresSettings,
    checks: &SqlArgs,
) -> Result<(), Verdict> {
    if let Some(path) = &settings.search_path {
        let set = "SELECT pg_catalog.set_config('search_path', $1, true)";
        client
            .query_typed(set, &[(path, Type::TEXT)])
            .await
            .map_err(classify_statement)?;
    }
    for table in &checks.table {
        let [exact, lower] = table.spellings().map(|table| qualified(&table));
        let found = client
            .query_typed(FIND_TABLE, &[(&exact, Type::TEXT), (&lower, Type::TEXT)])
            .await;
        if found.map_err(classify_statement)?.is_empty() {
            return Err(missing(client, table).await);
        }
    }
    let Some(query) = &checks.query else {
        return Ok(());
    };
    let first = users_query(client, query)
        .await
        .map_err(classify_user_query)?;
    checks.judge(first.as_ref().map(Option::as_deref))
}

fn is_lone_show(query: &str) -> bool {
    sql::starts_with(query, "show") && !query.trim_end().trim_end_matches(';').contains(';')
}

/// Says so if another schema has a table of that name.
async fn missing(client: &Client, table: &Table) -> Verdict {
    let [exact, lower] = table.spellings().map(|table| table.name);
    let rows = client
        .query_typed(FIND_SCHEMA, &[(&exact, Type::TEXT), (&lower, Type::TEXT)])
        .await;
    match rows
        .ok()
        .and_then(|rows| rows.first()?.try_get::<_, String>(0).ok())
    {
        Some(schema) => table.missing().hint(format!(
            "the schema {} has one; check the search path, and the user's right to that schema",
            quote(schema)
        )),
        None => table.missing(),
    }
}

/// The extended protocol takes only one statement, and the simple one returns text. A cursor that
/// is declared by the first and fetched by the second has both.
async fn users_query(
    client: &Client,
    query: &str,
) -> Result<Option<Option<String>>, tokio_postgres::Error> {
    if sql::starts_with(query, "show") {
        // No cursor can hold SHOW, whose values are text anyway.
        return client
            .query_typed(query, &[])
            .await?
            .first()
            .map(|row| row.try_get(0))
            .transpose();
    }
    client
        .query_typed(
            &format!("DECLARE waitfor NO SCROLL CURSOR FOR {query}"),
            &[],
        )
        .await?;
    first_value(client, "FETCH 1 FROM waitfor").await
}

async fn first_value(
    client: &Client,
    statement: &str,
) -> Result<Option<Option<String>>, tokio_postgres::Error> {
    let (mut messages, mut first) = (pin!(client.simple_query_raw(statement).await?), None);
    while let Some(message) = messages.try_next().await? {
        if let (SimpleQueryMessage::Row(row), None) = (message, &first) {
            first = Some(row.try_get(0).ok().flatten().map(str::to_owned));
        }
    }
    Ok(first)
}

fn qualified(table: &Table) -> String {
    table
        .schema
        .iter()
        .chain([&table.name])
        .map(|part| identifier(part))
        .collect::<Vec<_>>()
        .join(".")
}
