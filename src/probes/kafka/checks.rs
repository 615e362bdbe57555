//! What a client does before its first message: it asks any bootstrap server for the metadata, and then
//! connects to the addresses that the brokers advertise there.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::stream::{self, FuturesUnordered, StreamExt};

use super::KafkaArgs;
use super::client::{self, KafkaClient};
use super::messages::{Metadata, Request};
use super::settings::KafkaSettings;
use crate::base::text::{count, list};
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Ready};
use crate::net::Endpoint;
use crate::probes::shared::cluster::{self, ServerDeadline};
use crate::probes::shared::login::NOT_CHECKED;

const UNKNOWN_TOPIC_OR_PARTITION: i16 = 3;
const LEADER_NOT_AVAILABLE: i16 = 5;
const TOPIC_AUTHORIZATION_FAILED: i16 = 29;
const CONNECTIONS_AT_ONCE: usize = 16;

enum Bootstrap<'a> {
    Answered(&'a Endpoint, Metadata),
    /// It wants a login, by one of these mechanisms.
    WantsLogin(Vec<String>),
}

pub async fn run(
    settings: &KafkaSettings,
    args: &KafkaArgs,
    attempt: Attempt,
) -> Result<Ready, Verdict> {
    let deadline = ServerDeadline::within(attempt);
    let (asked, metadata) = match bootstrap(settings, &args.topic, deadline).await? {
        Bootstrap::Answered(endpoint, metadata) => (endpoint, metadata),
        Bootstrap::WantsLogin(mechanisms) => return without_login(&mechanisms, settings, args),
    };
    let wanted = args.brokers.map_or(1, usize::from);
    match metadata.brokers.len() {
        0 => {
            return Err(Verdict::not_yet(
                Reason::Starting,
                "the cluster has no live broker",
            ));
        }
        live if live < wanted => {
            let message = format!(
                "expected at least {}, found {live}",
                count(wanted, "broker")
            );
            return Err(Verdict::not_yet(Reason::Starting, message));
        }
        _ => {}
    }
    let mut leaders = BTreeSet::new();
    for topic in &args.topic {
        leaders.extend(leaders_of(topic, &metadata)?);
    }
    check_own_addresses(&leaders, &metadata)?;
    let reached = reach_brokers(&metadata, asked, wanted, leaders, settings, deadline).await?;

    let mut message = format!(
        "reached {reached} of {}",
        count(metadata.brokers.len(), "live broker")
    );
    if !args.topic.is_empty() {
        message += ", and each partition has a leader";
    }
    if settings.login.is_none() {
        message += &format!("; {NOT_CHECKED}");
    }
    Ok(Ready {
        message,
        warning: settings.warning.clone(),
    })
}

/// The first server that answers.
async fn bootstrap<'a>(
    settings: &'a KafkaSettings,
    topics: &[String],
    deadline: ServerDeadline,
) -> Result<Bootstrap<'a>, Verdict> {
    let ask = async |endpoint| match KafkaClient::open(endpoint, settings)
        .await?
        .ask(Request::metadata(topics))
        .await
    {
        Ok(metadata) => Ok(Bootstrap::Answered(endpoint, metadata)),
        // A listener with SASL hangs up on a client that has not logged in.
        Err(lost) if lost.reason == Some(Reason::Closed) && settings.login.is_none() => {
            let mechanisms = client::offered_mechanisms(endpoint, settings).await?;
            if mechanisms.is_empty() {
                Err(lost)
            } else {
                Ok(Bootstrap::WantsLogin(mechanisms))
            }
        }
        Err(verdict) => Err(verdict),
    };
    let answer = async |endpoint| (endpoint, deadline.bound(ask(endpoint)).await);
    let mut answers: FuturesUnordered<_> = settings.bootstrap.iter().map(answer).collect();
    let mut failures = Vec::new();
    while let Some((endpoint, answer)) = answers.next().await {
        match answer {
            Ok(answer) => return Ok(answer),
            Err(verdict) => failures.push((endpoint.clone(), verdict)),
        }
    }
    Err(cluster::worst(failures))
}

fn without_login(
    mechanisms: &[String],
    settings: &KafkaSettings,
    args: &KafkaArgs,
) -> Result<Ready, Verdict> {
    let demand = client::offers(mechanisms);
    if args.topic.is_empty() && args.brokers.is_none() && settings.warning.is_none() {
        return Ok(Ready::new(format!(
            "{demand}, so it is up; {NOT_CHECKED}, nor any advertised address"
        )));
    }
    let hint = settings
        .warning
        .as_deref()
        .unwrap_or("give --user and --password, or --command-config");
    Err(Verdict::misconfigured(Reason::Auth, demand).hint(hint))
}

fn leaders_of(name: &str, metadata: &Metadata) -> Result<Vec<i32>, Verdict> {
    let Some(topic) = metadata.topics.iter().find(|topic| topic.name == name) else {
        return Err(Verdict::not_yet(
            Reason::Protocol,
            format!("the broker says nothing of the topic {name}"),
        ));
    };
    match topic.error {
        0 if !topic.partitions.is_empty() => {}
        0 | LEADER_NOT_AVAILABLE => {
            return Err(Verdict::not_yet(
                Reason::Starting,
                format!("the topic {name} has no leaders yet"),
            ));
        }
        UNKNOWN_TOPIC_OR_PARTITION => {
            return Err(Verdict::absent(
                Reason::NotFound,
                format!("the topic {name} does not exist"),
            ));
        }
        TOPIC_AUTHORIZATION_FAILED => {
            return Err(Verdict::misconfigured(
                Reason::Forbidden,
                format!("no permission to see the topic {name}"),
            )
            .hint("give the user an ACL that allows Describe on it"));
        }
        other => return Err(client::unexpected_error(other).about(format!("the topic {name}"))),
    }
    let leaderless = topic
        .partitions
        .iter()
        .filter(|(_, leader)| !metadata.brokers.contains_key(leader));
    let leaderless: BTreeSet<i32> = leaderless.map(|(number, _)| *number).collect();
    if !leaderless.is_empty() {
        let (some, all) = (
            list(&leaderless, 5, ", "),
            count(topic.partitions.len(), "partition"),
        );
        let message = format!(
            "the topic {name} has no leader for {} of {all}: {some}",
            leaderless.len()
        );
        return Err(Verdict::not_yet(Reason::Degraded, message).hint("is a broker down?"));
    }
    Ok(topic.partitions.iter().map(|(_, leader)| *leader).collect())
}

/// Stops once it has reached `wanted` brokers, and every leader. Returns how many it reached.
async fn reach_brokers(
    metadata: &Metadata,
    asked: &Endpoint,
    wanted: usize,
    mut leaders: BTreeSet<i32>,
    settings: &KafkaSettings,
    deadline: ServerDeadline,
) -> Result<usize, Verdict> {
    let reach = async |address: &str| {
        let endpoint = cluster::advertised(address)?;
        if endpoint != *asked {
            let own: Metadata = KafkaClient::open(&endpoint, settings)
                .await?
                .ask(Request::metadata(&[]))
                .await?;
            if own.cluster_id != metadata.cluster_id {
                return Err(Verdict::misconfigured(
                    Reason::Mismatch,
                    "another cluster answers there",
                ));
            }
        }
        Ok(())
    };
    let mut results = stream::iter(&metadata.brokers)
        .map(async |(id, address)| (*id, address, deadline.bound(reach(address)).await))
        .buffer_unordered(CONNECTIONS_AT_ONCE);
    let (mut reached, mut failure) = (BTreeSet::new(), None);
    while let Some((id, address, result)) = results.next().await {
        let is_leader = leaders.remove(&id);
        if let Err(verdict) = result {
            let subject =
                format!("broker {id} cannot be reached at its advertised listener {address}");
            let advice = "advertised.listeners must have an address that works from here";
            failure = Some(cluster::unreachable(verdict, subject, advice));
            if is_leader {
                break;
            }
        } else {
            reached.insert(address);
        }
        if reached.len() >= wanted && leaders.is_empty() {
            return Ok(reached.len());
        }
    }
    Err(failure.unwrap_or_else(shared_address))
}

/// At a shared address, such as a Service's, a client meets a broker that is not the leader.
fn check_own_addresses(leaders: &BTreeSet<i32>, metadata: &Metadata) -> Result<(), Verdict> {
    let mut owners = BTreeMap::new();
    for (id, address) in &metadata.brokers {
        if owners
            .insert(address, id)
            .is_some_and(|other| leaders.contains(id) || leaders.contains(other))
        {
            return Err(shared_address());
        }
    }
    Ok(())
}

fn shared_address() -> Verdict {
    Verdict::misconfigured(Reason::Config, "several brokers advertise the same address")
        .hint("give each its own advertised.listeners")
}

#[test]
fn a_leader_needs_an_address_of_its_own() {
    let brokers = [
        (1, "kafka:9092".into()),
        (2, "kafka:9092".into()),
        (3, "kafka-3:9092".into()),
    ]
    .into();
    let metadata = Metadata {
        cluster_id: String::new(),
        brokers,
        topics: Vec::new(),
    };
    let passes = [1, 2, 3].map(|leader| check_own_addresses(&[leader].into(), &metadata).is_ok());
    assert_eq!(passes, [false, false, true]);
}
