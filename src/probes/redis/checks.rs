//! What is asked of a server. Many that answer `PING` cannot serve an application.

use redis::cmd;

use super::client::RedisClient;
use super::{RedisArgs, RedisSettings, ReplicationRole};
use crate::base::quote::quote;
use crate::base::text::list;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::Ready;

/// A cluster's node judges a write only for a key in its own slots, so this many keys are offered.
const MAX_KEYS: usize = 64;

/// What a check that passed could not make sure of.
type Warning = Option<String>;

/// `None` if it answers `PING` and hangs up on `INFO`, as some proxies do with any command that they lack.
pub async fn run(
    client: &mut RedisClient,
    settings: &RedisSettings,
    args: &RedisArgs,
) -> Result<Option<Ready>, Verdict> {
    let RedisArgs {
        exists,
        role,
        module,
        cluster,
        ping_only,
        ..
    } = args;
    let mut warnings = Vec::from_iter(log_in(client, settings).await?);
    let asserts_nothing = exists.is_empty() && role.is_none() && module.is_empty() && !cluster;
    let mut answers = "answers PING";
    match client.ask(&cmd("PING")).await? {
        Ok(answer) if answer == "PONG" => {}
        Ok(answer) => {
            return Err(Verdict::not_yet(
                Reason::Protocol,
                format!("expected PONG, found \"{}\"", quote(answer)),
            ));
        }
        Err(refusal)
            if refusal.code() == "NOAUTH" && settings.password.is_none() && asserts_nothing =>
        {
            return Ok(Some(Ready::new(
                "it asks for a password, so it is up; no login was checked",
            )));
        }
        Err(refusal) if refusal.code() == "NOPERM" => {
            warnings.extend(check_reads(client, refusal.verdict()).await?);
            answers = "answers, though this user may not PING";
        }
        Err(refusal) => return Err(refusal.verdict()),
    }
    if settings.database != 0 {
        client.require(cmd("SELECT").arg(settings.database)).await?;
    }
    if let Some(role) = role {
        check_role(
            *role,
            &client.require(cmd("INFO").arg("replication")).await?,
        )?;
    }
    if !ping_only {
        // `INFO` comes first because an error would show in the server's statistics at each attempt.
        let info = match client.ask(cmd("INFO").arg("cluster")).await {
            Err(lost) if lost.reason == Some(Reason::Closed) && asserts_nothing => return Ok(None),
            answer => answer
                .map_err(|lost| lost.hint("behind a proxy that lacks INFO, give --ping-only"))?,
        };
        if *cluster || !info.is_ok_and(|info| field(&info, "cluster_enabled") != Some("1")) {
            warnings.extend(check_cluster(client, *cluster).await?);
        }
        match role {
            None => warnings.extend(check_synced(client).await?),
            Some(ReplicationRole::Master) => warnings.extend(check_takes_writes(client).await?),
            Some(ReplicationRole::Replica) => {}
        }
    }
    if !module.is_empty() {
        check_modules(module, &client.require(cmd("INFO").arg("modules")).await?)?;
    }
    for key in exists {
        match client.require(cmd("EXISTS").arg(key)).await?.as_str() {
            "1" => {}
            "0" => {
                let message = format!(
                    "the key {key} does not exist in database {}",
                    settings.database
                );
                return Err(Verdict::absent(Reason::NotFound, message));
            }
            _ => {
                return Err(Verdict::not_yet(
                    Reason::Protocol,
                    "unexpected answer to EXISTS",
                ));
            }
        }
    }
    let message = if asserts_nothing {
        answers.into()
    } else {
        format!("{answers}, and the checks passed")
    };
    Ok(Some(Ready {
        message,
        warning: (!warnings.is_empty()).then(|| warnings.join("; ")),
    }))
}

pub async fn is_sentinel(client: &mut RedisClient) -> bool {
    let Ok(Ok(info)) = client.ask(cmd("INFO").arg("server")).await else {
        return false;
    };
    ["redis_mode", "server_mode"]
        .iter()
        .any(|name| field(&info, name) == Some("sentinel"))
}

async fn log_in(client: &mut RedisClient, settings: &RedisSettings) -> Result<Warning, Verdict> {
    let Some(password) = &settings.password else {
        return Ok(None);
    };
    match client
        .ask(cmd("AUTH").arg(&settings.user).arg(password.expose()))
        .await?
    {
        Ok(_) => Ok(None),
        // redis-cli carries on too.
        Err(refusal) if refusal.has_no_password() => Ok(Some(
            "the server has no password, and some clients fail if they send one".into(),
        )),
        Err(refusal) => Err(settings.variables.explain(refusal.verdict())),
    }
}

/// In place of `PING`. A server checks a user's rights before its own state, so only a command that the user
/// may run shows whether it is loading.
async fn check_reads(client: &mut RedisClient, no_ping: Verdict) -> Result<Warning, Verdict> {
    for read in [&cmd("DBSIZE"), cmd("GET").arg("waitfor:0")] {
        match client.ask(read).await? {
            Ok(_) => return Ok(None),
            Err(refusal) if refusal.is_about_key() || refusal.code() == "MOVED" => {
                return Ok(Some(
                    "it may still be loading; grant this user +ping to check that".into(),
                ));
            }
            Err(refusal) if refusal.is_unavailable() => {}
            Err(refusal) => return Err(refusal.verdict()),
        }
    }
    Err(no_ping.hint("grant this user +ping"))
}

/// A line of the answer to `INFO` or `CLUSTER INFO`.
fn field<'a>(info: &'a str, name: &str) -> Option<&'a str> {
    info.lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))
}

async fn check_cluster(client: &mut RedisClient, is_required: bool) -> Result<Warning, Verdict> {
    let info = match client.ask(cmd("CLUSTER").arg("INFO")).await? {
        Ok(info) => info,
        Err(refusal) if is_required || !refusal.is_unavailable() => return Err(refusal.verdict()),
        Err(refusal) if refusal.code() != "NOPERM" => return Ok(None),
        Err(_) => {
            return Ok(Some(
                "this user may not run CLUSTER INFO, so no cluster's state was checked".into(),
            ));
        }
    };
    let is_alone = field(&info, "cluster_known_nodes") == Some("1")
        && field(&info, "cluster_slots_assigned") == Some("0");
    match field(&info, "cluster_state") {
        // Scripts wait for this before they create the cluster.
        _ if is_alone && !is_required => Ok(Some(
            "the node has not joined a cluster, so it serves no key; --cluster waits for that"
                .into(),
        )),
        _ if is_alone => Err(Verdict::not_yet(
            Reason::Starting,
            "the node has not joined a cluster",
        )),
        Some("ok") => Ok(None),
        state => {
            let state = quote(state.unwrap_or_default());
            let served = quote(field(&info, "cluster_slots_ok").unwrap_or("0"));
            let message = format!(
                "the cluster is down (cluster_state:{state}), with {served} of 16384 slots ok"
            );
            Err(Verdict::not_yet(Reason::Starting, message))
        }
    }
}

async fn check_synced(client: &mut RedisClient) -> Result<Warning, Verdict> {
    let info = match client.ask(cmd("INFO").arg("replication")).await? {
        Ok(info) => info,
        Err(refusal) if refusal.is_unavailable() => {
            return Ok(Some(
                "INFO was refused, so it may be a replica that has not synced".into(),
            ));
        }
        Err(refusal) => return Err(refusal.verdict()),
    };
    match (
        field(&info, "master_link_status"),
        field(&info, "master_link_down_since_seconds"),
    ) {
        (None | Some("up"), _) => Ok(None),
        (_, None | Some("-1")) => Err(Verdict::not_yet(
            Reason::Starting,
            format!("the replica has never synced with {}", master(&info)),
        )),
        _ => Ok(Some(
            "the replica has lost its master, so its data may be old".into(),
        )),
    }
}

/// A server refuses a write as it is queued, so one that is then discarded shows whether it would be taken.
/// Even if it ran, this `SETRANGE` would change nothing.
async fn check_takes_writes(client: &mut RedisClient) -> Result<Warning, Verdict> {
    let unchecked = Some("could not check that it takes writes".to_owned());
    match client.ask(&cmd("MULTI")).await? {
        Ok(_) => {}
        Err(refusal) if refusal.is_unavailable() => return Ok(unchecked),
        Err(refusal) => return Err(refusal.verdict()),
    }
    let mut result = Ok(unchecked);
    for number in 0..MAX_KEYS {
        match client
            .ask(
                cmd("SETRANGE")
                    .arg(format!("waitfor:{number}"))
                    .arg(0)
                    .arg(""),
            )
            .await?
        {
            Ok(_) => result = Ok(None),
            Err(refusal) if refusal.code() == "MOVED" => continue,
            // A cluster's state has been judged already.
            Err(refusal) if refusal.is_unavailable() || refusal.code() == "CLUSTERDOWN" => {}
            Err(refusal) => result = Err(refusal.verdict().about("the master refuses writes")),
        }
        break;
    }
    let _ = client.ask(&cmd("DISCARD")).await?;
    result
}

fn check_role(wanted: ReplicationRole, info: &str) -> Result<(), Verdict> {
    match (wanted, field(info, "role")) {
        (_, None) => Err(Verdict::misconfigured(
            Reason::Config,
            "the server does not say its role",
        )),
        (ReplicationRole::Master, Some("master")) => Ok(()),
        (ReplicationRole::Master, _) => Err(Verdict::absent(
            Reason::ReadOnly,
            format!("the server is a replica, and follows {}", master(info)),
        )),
        (ReplicationRole::Replica, Some("master")) => Err(Verdict::absent(
            Reason::Mismatch,
            "the server is a master, not a replica",
        )),
        (ReplicationRole::Replica, _) if field(info, "master_link_status") == Some("up") => Ok(()),
        (ReplicationRole::Replica, _) => Err(Verdict::not_yet(
            Reason::Starting,
            format!("the replica is not linked to {}", master(info)),
        )),
    }
}

/// `its master db:6379`, from a replica's `INFO`.
fn master(info: &str) -> String {
    let address = field(info, "master_host").zip(field(info, "master_port"));
    let address = address
        .map(|(host, port)| format!(" {host}:{port}"))
        .unwrap_or_default();
    let is_syncing = field(info, "master_sync_in_progress") == Some("1");
    quote(format!(
        "its master{address}{}",
        if is_syncing {
            "; a sync is under way"
        } else {
            ""
        }
    ))
}

fn check_modules(wanted: &[String], info: &str) -> Result<(), Verdict> {
    let loaded: Vec<&str> = info
        .lines()
        .filter_map(|line| line.strip_prefix("module:name=")?.split(',').next())
        .collect();
    let Some(missing) = wanted
        .iter()
        .find(|name| !loaded.iter().any(|own| own.eq_ignore_ascii_case(name)))
    else {
        return Ok(());
    };
    let found = if loaded.is_empty() {
        "none".into()
    } else {
        quote(list(loaded, 10, ", "))
    };
    Err(Verdict::absent(
        Reason::NotFound,
        format!("the module {missing} is not loaded; it has {found}"),
    ))
}
