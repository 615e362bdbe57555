//! `mongodb+srv://`: the seeds are in SRV records, and some options in a TXT record.

use hickory_resolver::proto::rr::rdata::SRV;
use hickory_resolver::proto::rr::{RData, RecordType};

use super::settings::SeedOptions;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Status, Verdict};
use crate::dsn::Dsn;
use crate::engine::Attempt;
use crate::net::Endpoint;
use crate::net::dns::{self, Resolver};
use crate::probes::shared::cluster;

/// The options that a TXT record may set, in lower case.
const TXT_OPTIONS: [&str; 3] = ["authsource", "replicaset", "loadbalanced"];

/// What DNS says about a `mongodb+srv://` host.
pub struct SeedRecords {
    pub seeds: Vec<Endpoint>,
    pub options: SeedOptions,
}

/// Looks up the SRV records of `_SERVICE._tcp.HOST`, and the TXT record of `host`.
pub async fn look_up(service: &str, host: &str, attempt: Attempt) -> Result<SeedRecords, Verdict> {
    let srv_name = format!("_{service}._tcp.{host}");
    let resolver = Resolver::new(&dns::ResolverSettings::default(), attempt.limit).await?;
    let (srv_records, txt_records) = tokio::join!(
        resolver.records(&srv_name, RecordType::SRV),
        resolver.records(host, RecordType::TXT)
    );
    let mut seeds = Vec::new();
    for record in srv_records.map_err(explain_missing_srv)? {
        if let RData::SRV(record) = record {
            seeds.push(seed_in(&record, host)?);
        }
    }
    let txt_records = match txt_records {
        Ok(records) => records,
        Err(verdict) if verdict.status == Status::Absent => Vec::new(),
        Err(verdict) => return Err(verdict),
    };
    let Some(options) = options_in(&txt_records) else {
        let message = format!("the TXT record of {host} is not valid for MongoDB");
        return Err(Verdict::misconfigured(Reason::Dns, message)
            .hint("there may be one, with only authSource, replicaSet and loadBalanced"));
    };
    Ok(SeedRecords { seeds, options })
}

fn explain_missing_srv(verdict: Verdict) -> Verdict {
    if verdict.status != Status::Absent {
        return verdict;
    }
    verdict
        .hint("in Kubernetes it takes a headless Service with ready Pods, and a port named mongodb")
}

fn seed_in(record: &SRV, host: &str) -> Result<Endpoint, Verdict> {
    let target = record.target.to_ascii().to_lowercase();
    let target = target.trim_end_matches('.');
    if !is_in_domain_of(host.trim_end_matches('.'), target) {
        let target = quote(target);
        let message =
            format!("the SRV record names {target}, which is outside the domain of {host}");
        let hint = "drivers refuse that; write the full name, such as mongo.shop.svc.cluster.local";
        return Err(Verdict::misconfigured(Reason::Dns, message).hint(hint));
    }
    cluster::parse_advertised(&format!("{target}:{}", record.port))
}

/// Whether `target` is below the parent of `host`, or below `host` itself if that has under three
/// labels. The login goes to the target, so a record may not send it just anywhere.
fn is_in_domain_of(host: &str, target: &str) -> bool {
    let domain = match host.split_once('.') {
        Some((_, parent)) if parent.contains('.') => parent,
        _ => host,
    };
    target.ends_with(&format!(".{domain}"))
}

/// Reads the TXT record, which is written like a URL's query. The result is `None` if there are
/// several, or if it is malformed or sets more than `TXT_OPTIONS`.
fn options_in(records: &[RData]) -> Option<SeedOptions> {
    let query = match records {
        [] => String::new(),
        [record] => record.to_string(),
        _ => return None,
    };
    let mut dsn = Dsn::parse(&format!("mongodb://host/?{query}")).ok()?;
    let options = SeedOptions::take(&mut dsn).ok()?;
    query.split('&').all(is_allowed_in_txt).then_some(options)
}

fn is_allowed_in_txt(parameter: &str) -> bool {
    let key = parameter.split('=').next().unwrap_or_default();
    key.is_empty() || TXT_OPTIONS.contains(&key.to_lowercase().as_str())
}

#[test]
fn a_target_must_share_the_domain() {
    for (host, target, expected) in [
        ("c0.example.com", "a.example.com", true),
        (
            "mongo.shop.svc.cluster.local",
            "mongo-0.mongo.shop.svc.cluster.local",
            true,
        ),
        ("example.com", "a.example.com", true),
        ("example.com", "other.com", false),
        ("c0.example.com", "a.notexample.com", false),
        ("mongo.shop", "mongo-0.mongo.shop.svc.cluster.local", false),
    ] {
        assert_eq!(is_in_domain_of(host, target), expected, "{host} {target}");
    }
}
