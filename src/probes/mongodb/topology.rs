//! Finding the server that a driver would write to.
//!
//! Every seed is asked what it is. A lone server or a mongos ends the search. A member of a replica set
//! names the others, which are asked too. A primary counts only at the address that its set has for it,
//! since drivers forget the seeds once they know the set.

use bson::raw::cstr;
use bson::{RawDocument, rawdoc};
use futures_util::stream::{FuturesUnordered, StreamExt};

use super::client::{MongodbClient, malformed, strings};
use super::settings::{MongodbSettings, Options};
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::Endpoint;
use crate::probes::shared::cluster::{self, ServerDeadline};
use crate::probes::shared::wire;

/// The most that a replica set can have.
const MAX_MEMBERS: usize = 50;

/// What a server says of itself.
pub struct Hello {
    pub role: Role,
    replica_set: Option<String>,
    members: Vec<Endpoint>,
    primary: Option<Endpoint>,
    pub user_has_sha_256: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Lone,
    Mongos,
    Primary,
    Secondary,
    Arbiter,
    /// Starting, recovering or rolling back.
    Recovering,
    /// Started with `--replSet`, and in no set.
    NotInitiated,
}

impl Hello {
    pub fn parse(answer: &RawDocument) -> Result<Self, Verdict> {
        let is = |key| answer.get_bool(key).unwrap_or(false);
        let replica_set = answer.get_str("setName").ok().map(String::from);
        let role = match (
            &replica_set,
            answer.get_bool("ismaster").map_err(|_| malformed())?,
        ) {
            (Some(_), true) => Role::Primary,
            (Some(_), _) if is("secondary") => Role::Secondary,
            (Some(_), _) if is("arbiterOnly") => Role::Arbiter,
            (None, _) if is("isreplicaset") => Role::NotInitiated,
            (None, true) if answer.get_str("msg").is_ok_and(|kind| kind == "isdbgrid") => {
                Role::Mongos
            }
            (None, true) => Role::Lone,
            (_, false) => Role::Recovering,
        };
        Ok(Self {
            role,
            replica_set,
            members: strings(answer, "hosts")
                .take(MAX_MEMBERS)
                .map(cluster::advertised)
                .collect::<Result<_, _>>()?,
            primary: answer
                .get_str("primary")
                .ok()
                .map(cluster::advertised)
                .transpose()?,
            user_has_sha_256: strings(answer, "saslSupportedMechs")
                .any(|name| name == "SCRAM-SHA-256"),
        })
    }

    /// Completes "it is …".
    pub fn description(&self) -> String {
        let set = quote(self.replica_set.as_deref().unwrap_or("its set"));
        match self.role {
            Role::Lone => "a standalone server".into(),
            Role::Mongos => "a mongos".into(),
            Role::Primary => format!("the primary of {set}"),
            Role::Secondary => format!("a secondary of {set}"),
            Role::Arbiter => format!("an arbiter of {set}"),
            Role::Recovering => format!("a member of {set} that is starting or recovering"),
            Role::NotInitiated => "in no replica set yet".into(),
        }
    }
}

pub struct Search<'a> {
    pub settings: &'a MongodbSettings,
    pub seeds: &'a [Endpoint],
    pub options: &'a Options,
    /// `DATABASE.USER`, to learn which mechanisms that user has.
    pub user: Option<String>,
    pub takes_any_member: bool,
}

impl Search<'_> {
    pub async fn run(&self, deadline: ServerDeadline) -> Result<(MongodbClient, Hello), Verdict> {
        let greet =
            async |endpoint: Endpoint| (deadline.bound(self.greet(&endpoint)).await, endpoint);
        let mut known = self.seeds.to_vec();
        let mut answers: FuturesUnordered<_> =
            known.iter().map(|seed| greet(seed.clone())).collect();
        let (mut failures, mut refusals, mut primary) = (Vec::new(), Vec::new(), None);
        let mut replica_set = self.options.replica_set.clone();
        while let Some((answer, endpoint)) = answers.next().await {
            let (client, hello) = match answer {
                Ok(answer) => answer,
                Err(verdict) => {
                    failures.push((endpoint, verdict));
                    continue;
                }
            };
            // Like a driver, it keeps to the first set that it meets.
            replica_set = replica_set.or_else(|| hello.replica_set.clone());
            let Err(verdict) = self.judge(&endpoint, &hello, &replica_set) else {
                return Ok((client, hello));
            };
            if verdict.reason != Some(Reason::Mismatch) && !self.settings.is_direct {
                for member in hello.primary.iter().chain(&hello.members) {
                    if !known.contains(member) && known.len() < self.seeds.len() + MAX_MEMBERS {
                        known.push(member.clone());
                        answers.push(greet(member.clone()));
                    }
                }
                primary = hello.primary.or(primary);
            }
            refusals.push((endpoint, verdict));
        }
        Err(
            match failures
                .iter()
                .find(|(endpoint, _)| primary.as_ref() == Some(endpoint))
            {
                Some((endpoint, verdict)) => cluster::unreachable(
                    verdict.clone(),
                    format!("the primary cannot be reached at its advertised address {endpoint}"),
                    "the names in rs.conf() must work from here; directConnection=true does not follow them",
                ),
                None => cluster::worst(if refusals.is_empty() {
                    failures
                } else {
                    refusals
                }),
            },
        )
    }

    async fn greet(&self, endpoint: &Endpoint) -> Result<(MongodbClient, Hello), Verdict> {
        let tls = self.settings.tls.as_ref();
        let mut client = MongodbClient::new(endpoint.connect_with(tls, &[]).await?);
        // Its newer name, `hello`, is not known to every server that is in use.
        let mut command = rawdoc! {
            "isMaster": 1,
            "client": {
                "application": {"name": "waitfor"},
                "driver": {"name": "waitfor", "version": env!("CARGO_PKG_VERSION")},
                "os": {"type": std::env::consts::OS},
            },
        };
        if let Some(user) = &self.user {
            command.append(cstr!("saslSupportedMechs"), user.as_str());
        }
        if self.options.is_load_balanced == Some(true) {
            command.append(cstr!("loadBalanced"), true);
        }
        let answer = client.run("admin", command).await;
        let answer =
            answer.map_err(|verdict| wire::explain_first_hang_up(verdict, tls.is_some()))?;
        Ok((client, Hello::parse(&answer)?))
    }

    /// Whether this server ends the search.
    fn judge(
        &self,
        endpoint: &Endpoint,
        hello: &Hello,
        replica_set: &Option<String>,
    ) -> Result<(), Verdict> {
        let (is_direct, description) = (self.settings.is_direct, hello.description());
        if let Some(wanted) = replica_set
            && hello.replica_set.as_ref() != Some(wanted)
            && hello.role != Role::NotInitiated
        {
            let message = format!(
                "expected the replica set {}, but it is {description}",
                quote(wanted)
            );
            return Err(Verdict::misconfigured(Reason::Mismatch, message)
                .hint("check replicaSet, and the hosts in rs.conf()"));
        }
        match hello.role {
            _ if self.takes_any_member => Ok(()),
            Role::Lone if self.seeds.len() > 1 => Err(Verdict::misconfigured(
                Reason::Mismatch,
                "it is a standalone server, and one of several seeds",
            )
            .hint("drivers skip it; give it as a target of its own")),
            Role::Lone | Role::Mongos => Ok(()),
            Role::Primary if is_direct || hello.members.contains(endpoint) => Ok(()),
            Role::NotInitiated => Err(Verdict::not_yet(Reason::Starting, "the replica set is not initiated")
                .hint("run rs.initiate(); the script that will do so waits with --any-member")),
            _ if is_direct => Err(Verdict::not_yet(Reason::ReadOnly, format!("it is {description}"))
                .hint("without directConnection the primary is looked for; --any-member takes this member")),
            _ => Err(Verdict::not_yet(
                Reason::ReadOnly,
                format!("the replica set has no primary; this is {description}"),
            )),
        }
    }
}
