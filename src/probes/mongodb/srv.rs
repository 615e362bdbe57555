//! `mongodb+srv://`: the seeds are in SRV records, and some options in a TXT record.

use hickory_resolver::proto::rr::{RData, RecordType};

use super::settings::Options;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Status, Verdict};
use crate::dsn::Dsn;
use crate::engine::Attempt;
use crate::net::Endpoint;
use crate::net::dns::{self, Resolver};
use crate::probes::shared::cluster;

pub async fn look_up(
    service: &str,
    host: &str,
    attempt: Attempt,
) -> Result<(Vec<Endpoint>, Options), Verdict> {
    let name = format!("_{service}._tcp.{host}");
    let resolver = Resolver::new(&dns::ResolverSettings::default(), attempt.limit).await?;
    let (servers, texts) = tokio::join!(
        resolver.records(&name, RecordType::SRV),
        resolver.records(host, RecordType::TXT)
    );
    let hint =
        "in Kubernetes it takes a headless Service with ready Pods, and a port named mongodb";
    let mut seeds = Vec::new();
    for record in servers.map_err(|verdict| {
        if verdict.status == Status::Absent {
            verdict.hint(hint)
        } else {
            verdict
        }
    })? {
        let RData::SRV(record) = record else { continue };
        let target = record.target.to_ascii().to_lowercase();
        let target = target.trim_end_matches('.');
        if !is_in_domain_of(host.trim_end_matches('.'), target) {
            let message = format!(
                "the SRV record names {}, which is outside the domain of {host}",
                quote(target)
            );
            return Err(Verdict::misconfigured(Reason::Dns, message).hint(
                "drivers refuse that; write the full name, such as mongo.shop.svc.cluster.local",
            ));
        }
        seeds.push(cluster::advertised(&format!("{target}:{}", record.port))?);
    }
    let texts = texts.or_else(|verdict| {
        if verdict.status == Status::Absent {
            Ok(Vec::new())
        } else {
            Err(verdict)
        }
    })?;
    let options = options_in(&texts).ok_or_else(|| {
        Verdict::misconfigured(
            Reason::Dns,
            format!("the TXT record of {host} is not valid for MongoDB"),
        )
        .hint("there may be one, with only authSource, replicaSet and loadBalanced")
    })?;
    Ok((seeds, options))
}

/// The login goes to the target, so a record may not send it just anywhere.
fn is_in_domain_of(host: &str, target: &str) -> bool {
    let domain = match host.split_once('.') {
        Some((_, parent)) if parent.contains('.') => parent,
        _ => host,
    };
    target.ends_with(&format!(".{domain}"))
}

fn options_in(records: &[RData]) -> Option<Options> {
    let query = match records {
        [] => String::new(),
        [record] => record.to_string(),
        _ => return None,
    };
    let is_allowed = |pair: &str| {
        let key = pair.split('=').next().unwrap_or_default().to_lowercase();
        ["", "authsource", "replicaset", "loadbalanced"].contains(&key.as_str())
    };
    let mut dsn = Dsn::parse(&format!("mongodb://host/?{query}")).ok()?;
    Options::take(&mut dsn)
        .ok()
        .filter(|_| query.split('&').all(is_allowed))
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
