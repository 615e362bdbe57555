//! What is asked after a login.

use std::time::Duration;

use mysql_async::consts::ColumnType;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Row, Value};

use super::errors::{
    NOT_PREPARED, TABLE_DENIED, UNKNOWN_VARIABLE, classify_statement, classify_user_query,
};
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::Attempt;
use crate::probes::shared::sql::{self, SqlArgs, Table};

/// MySQL lets an interrupted `SLEEP()` return 1, so its limit must fall after ours.
const AFTER_OUR_LIMIT: Duration = Duration::from_millis(100);
const READ_ONLY_SETTINGS: &str = "SHOW VARIABLES WHERE Variable_name IN \
    ('read_only', 'innodb_read_only', 'innodb_force_recovery', 'transaction_read_only', 'tx_read_only')";
const GALERA_SETTINGS: &str = "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('wsrep_on', 'wsrep_provider', 'wsrep_reject_queries')";

pub async fn run(connection: &mut Conn, checks: &SqlArgs, attempt: Attempt) -> Result<(), Verdict> {
    if connection
        .query_first::<Row, _>("SELECT 1")
        .await
        .map_err(classify_statement)?
        .is_none()
    {
        return Err(Verdict::not_yet(
            Reason::Protocol,
            "SELECT 1 returned no row",
        ));
    }
    galera(connection).await?;
    if checks.writable {
        let settings: Vec<Row> = connection
            .query(READ_ONLY_SETTINGS)
            .await
            .map_err(classify_statement)?;
        if settings.is_empty() {
            return Err(Verdict::not_yet(
                Reason::Protocol,
                "the server did not say whether it is writable",
            ));
        }
        if let Some(row) = settings
            .iter()
            .find(|row| !matches!(text(row, 1).as_deref(), Some("OFF" | "0")))
        {
            let [name, value] = [0, 1].map(|column| quote(text(row, column).unwrap_or_default()));
            return Err(Verdict::absent(
                Reason::ReadOnly,
                format!("the server is read-only ({name}={value})"),
            ));
        }
    }
    for table in &checks.table {
        let [exact, lower] = table.spellings();
        if !exists(connection, exact).await? && !exists(connection, lower).await? {
            return Err(missing(connection, table).await);
        }
    }
    let Some(query) = &checks.query else {
        return Ok(());
    };
    confine(connection, attempt.time_left() + AFTER_OUR_LIMIT)
        .await
        .map_err(classify_statement)?;
    // Only a single statement can be prepared. It is then run as text, to get its values as text.
    let statement = connection
        .prep(query.as_bytes())
        .await
        .map_err(classify_user_query)?;
    if statement.num_params() > 0 {
        return Err(sql::not_a_query("it has a placeholder"));
    } else if statement.num_columns() == 0 && !sql::starts_with(query, "show") {
        return Err(sql::not_a_query("it returns no rows"));
    }
    let row: Option<Row> = connection
        .query_first(query)
        .await
        .map_err(classify_user_query)?;
    checks.judge(row.map(|row| text(&row, 0)).as_ref().map(Option::as_deref))
}

/// A Galera node that has lost its cluster still answers `SELECT 1`, and queries of `information_schema`.
async fn galera(connection: &mut Conn) -> Result<(), Verdict> {
    let settings: Vec<Row> = match connection.query(GALERA_SETTINGS).await {
        // Some proxies, and other servers that speak the protocol, lack this statement.
        Err(Error::Server(error)) if error.code != NOT_PREPARED => return Ok(()),
        settings => settings.map_err(classify_statement)?,
    };
    let is = |name: &str, expected: &str| {
        let row = settings
            .iter()
            .find(|row| text(row, 0).as_deref() == Some(name));
        row.and_then(|row| text(row, 1))
            .map(|value| value.eq_ignore_ascii_case(expected))
    };
    // Without Galera, MariaDB has `wsrep_ready=OFF` too.
    if is("wsrep_provider", "none") != Some(false) || is("wsrep_on", "OFF") == Some(true) {
        return Ok(());
    }
    if is("wsrep_reject_queries", "NONE") == Some(false) {
        return Err(Verdict::not_yet(
            Reason::Starting,
            "the Galera node rejects queries (wsrep_reject_queries)",
        ));
    }
    let status: Option<Row> = connection
        .query_first("SHOW GLOBAL STATUS LIKE 'wsrep_ready'")
        .await
        .map_err(classify_statement)?;
    if status.and_then(|row| text(&row, 1)).as_deref() != Some("ON") {
        return Err(Verdict::not_yet(
            Reason::Starting,
            "the Galera node does not serve queries (wsrep_ready=OFF)",
        ));
    }
    Ok(())
}

async fn exists(connection: &mut Conn, table: Table) -> Result<bool, Verdict> {
    // In hexadecimal a name cannot be anything but data. Parameters would bring the binary protocol,
    // in which mysql_async panics on a column type that it does not know.
    let literal = |name: &str| {
        format!(
            "_utf8mb4 X'{}'",
            name.bytes()
                .map(|byte| format!("{byte:02x}"))
                .collect::<String>()
        )
    };
    let (schema, name) = (
        table.schema.as_deref().map_or("DATABASE()".into(), literal),
        literal(&table.name),
    );
    let find = format!(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = {schema} AND table_name = {name}"
    );
    let rows: Vec<Row> = connection.query(find).await.map_err(classify_statement)?;
    // The server's comparison may ignore case and accents.
    Ok(rows
        .iter()
        .any(|row| text(row, 0).as_ref() == Some(&table.name)))
}

/// `information_schema` also leaves out the tables that a user has no right to.
async fn missing(connection: &mut Conn, table: &Table) -> Verdict {
    let quoted = |part: &String| format!("`{}`", part.replace('`', "``"));
    let name = table
        .schema
        .iter()
        .chain([&table.name])
        .map(quoted)
        .collect::<Vec<_>>()
        .join(".");
    match connection
        .query_drop(format!("SELECT 1 FROM {name} LIMIT 0"))
        .await
    {
        Err(Error::Server(error)) if error.code == TABLE_DENIED => Verdict::not_yet(
            Reason::NotFound,
            format!("table {table} does not exist, or this user has no right to it"),
        ),
        _ => table.missing(),
    }
}

/// Makes the session read-only, and bounds its statements in time and rows.
async fn confine(connection: &mut Conn, limit: Duration) -> Result<(), Error> {
    connection
        .query_drop("SET SESSION TRANSACTION READ ONLY")
        .await?;
    connection
        .query_drop("SET SESSION sql_select_limit = 1")
        .await?;
    let millis = limit.as_millis().min(i32::MAX as u128);
    match connection
        .query_drop(format!("SET SESSION max_execution_time = {millis}"))
        .await
    {
        Err(Error::Server(error)) if error.code == UNKNOWN_VARIABLE => {
            connection
                .query_drop(format!(
                    "SET SESSION max_statement_time = {}",
                    millis as f64 / 1000.0
                ))
                .await
        }
        result => result,
    }
}

fn text(row: &Row, column: usize) -> Option<String> {
    let Value::Bytes(bytes) = row.as_ref(column)? else {
        return None;
    };
    if row.columns_ref().get(column)?.column_type() == ColumnType::MYSQL_TYPE_BIT {
        return Some(
            bytes
                .iter()
                .fold(0_u64, |number, byte| number << 8 | u64::from(*byte))
                .to_string(),
        );
    }
    Some(String::from_utf8_lossy(bytes).into_owned())
}
