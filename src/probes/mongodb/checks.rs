//! One attempt: find the server, log in, and look for the collections.

use bson::rawdoc;

use super::client::{MongodbClient, malformed};
use super::login::{self, AuthMechanism};
use super::settings::{MongodbSettings, Seeds};
use super::topology::Search;
use super::{MongodbArgs, srv};
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Ready};
use crate::probes::shared::cluster::ServerDeadline;
use crate::probes::shared::login::NOT_CHECKED;
use crate::probes::shared::scram::Hash;

pub async fn run(
    settings: &MongodbSettings,
    args: &MongodbArgs,
    attempt: Attempt,
) -> Result<Ready, Verdict> {
    let deadline = ServerDeadline::within(attempt);
    let (seeds, options) = match &settings.seeds {
        Seeds::Listed(seeds) => (seeds.clone(), settings.options.clone()),
        Seeds::InDns { service, host } => {
            let (seeds, options) = srv::look_up(service, host, attempt).await?;
            (seeds, settings.options.clone().or(options))
        }
    };
    let source = options
        .auth_source
        .as_deref()
        .or(settings.database.as_deref())
        .unwrap_or("admin");
    let user = settings
        .login
        .as_ref()
        .map(|login| format!("{source}.{}", login.user));
    let search = Search {
        settings,
        seeds: &seeds,
        options: &options,
        user,
        takes_any_member: args.any_member,
    };
    let (mut client, hello) = search.run(deadline).await?;

    let has_login = settings.login.is_some() || settings.mechanism == Some(AuthMechanism::X509);
    let best = AuthMechanism::Scram(if hello.user_has_sha_256 {
        Hash::Sha256
    } else {
        Hash::Sha1
    });
    match (settings.mechanism.unwrap_or(best), &settings.login) {
        (AuthMechanism::X509, _) => login::by_certificate(&mut client).await?,
        (AuthMechanism::Scram(hash), Some(login)) => {
            login::by_password(&mut client, login, source, hash).await?
        }
        (AuthMechanism::Scram(_), None) => {}
    }
    for name in &args.collection {
        let database = settings.database.as_deref().unwrap_or_default();
        check_collection(&mut client, database, name)
            .await
            .map_err(|verdict| match verdict.reason {
                Some(Reason::Forbidden) if has_login => {
                    verdict.hint("give the user a role in that database")
                }
                Some(Reason::Forbidden) => Verdict {
                    reason: Some(Reason::Auth),
                    ..verdict
                }
                .hint("give --user and --password"),
                _ => verdict,
            })?;
    }
    let login = if has_login { "logged in" } else { NOT_CHECKED };
    let checks = if args.collection.is_empty() {
        ""
    } else {
        "; each collection exists"
    };
    Ok(Ready::new(format!(
        "it is {}; {login}{checks}",
        hello.description()
    )))
}

async fn check_collection(
    client: &mut MongodbClient,
    database: &str,
    name: &str,
) -> Result<(), Verdict> {
    let mut exists = async |among_own: bool| {
        let command = rawdoc! {
            "listCollections": 1,
            "filter": {"name": name},
            "nameOnly": true,
            "authorizedCollections": among_own,
            "$readPreference": {"mode": "primaryPreferred"},
        };
        let answer = client.run(database, command).await?;
        let found = answer
            .get_document("cursor")
            .and_then(|cursor| cursor.get_array("firstBatch"));
        let is_it = |found: bson::RawBsonRef<'_>| {
            found
                .as_document()
                .is_some_and(|found| found.get_str("name").is_ok_and(|own| own == name))
        };
        Ok::<_, Verdict>(
            found
                .map_err(|_| malformed())?
                .into_iter()
                .flatten()
                .any(is_it),
        )
    };
    match exists(false).await {
        Ok(true) => Ok(()),
        Ok(false) => Err(Verdict::absent(
            Reason::NotFound,
            format!("the collection {name} does not exist"),
        )),
        // A user with rights on single collections may list only those, which proves no absence.
        Err(refusal) if refusal.reason == Some(Reason::Forbidden) => match exists(true).await {
            Ok(true) => Ok(()),
            Ok(false) => {
                let message =
                    format!("the collection {name} does not exist, or the user may not see it");
                Err(Verdict::not_yet(Reason::NotFound, message))
            }
            Err(refusal) if refusal.reason == Some(Reason::Forbidden) => Err(Verdict {
                message: format!("no permission to list the collections of {database}"),
                ..refusal
            }),
            Err(verdict) => Err(verdict),
        },
        Err(verdict) => Err(verdict),
    }
}
