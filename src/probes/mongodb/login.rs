//! Logging in by SCRAM, or by the client certificate.

use bson::spec::BinarySubtype;
use bson::{Binary, RawDocumentBuf, rawdoc};
use md5::{Digest, Md5};

use super::client::{MongodbClient, malformed};
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::probes::shared::login::Login;
use crate::probes::shared::scram::{self, Hash};

#[derive(Clone, Copy, PartialEq)]
pub enum AuthMechanism {
    Scram(Hash),
    X509,
}

impl AuthMechanism {
    /// `None` leaves the choice to the server.
    pub fn parse(name: &str) -> Result<Option<Self>, Invalid> {
        match name.to_uppercase().as_str() {
            "DEFAULT" => Ok(None),
            "SCRAM-SHA-1" => Ok(Some(Self::Scram(Hash::Sha1))),
            "SCRAM-SHA-256" => Ok(Some(Self::Scram(Hash::Sha256))),
            "MONGODB-X509" => Ok(Some(Self::X509)),
            known @ ("GSSAPI" | "PLAIN" | "MONGODB-AWS" | "MONGODB-OIDC" | "MONGODB-CR") => Err(
                Invalid::new(format!("the mechanism {known} is not supported")).hint(
                    "use SCRAM or MONGODB-X509, or give no login and wait only for a primary",
                ),
            ),
            _ => Err(Invalid::new(
                "the mechanism must be SCRAM-SHA-256, SCRAM-SHA-1 or MONGODB-X509",
            )),
        }
    }
}

pub async fn by_certificate(client: &mut MongodbClient) -> Result<(), Verdict> {
    let answer = client
        .run(
            "$external",
            rawdoc! {"authenticate": 1, "mechanism": "MONGODB-X509"},
        )
        .await;
    answer.map(drop).map_err(|verdict| {
        explain(
            verdict,
            "the certificate's subject must be a user in $external",
        )
    })
}

pub async fn by_password(
    client: &mut MongodbClient,
    login: &Login,
    source: &str,
    hash: Hash,
) -> Result<(), Verdict> {
    let (user, password) = (&login.user, login.password.expose());
    let password = if hash == Hash::Sha1 {
        Md5::digest(format!("{user}:mongo:{password}"))
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    } else {
        let refused =
            |_| Invalid::new("the password has a character that SCRAM-SHA-256 does not allow");
        stringprep::saslprep(password)
            .map_err(refused)?
            .into_owned()
    };
    let hint = format!(
        "check the user, the password, and authSource, which is {}",
        quote(source)
    );
    let mut conversation = Conversation {
        client,
        source,
        hash,
        last: None,
    };
    let exchange = async |message: &[u8]| conversation.step(message).await;
    scram::log_in(hash, user, &password, exchange)
        .await
        .map_err(|verdict| explain(verdict, &hint))?;
    // The server ends the conversation after one more, empty, message.
    if !conversation.is_done() {
        conversation.step(&[]).await?;
    }
    if conversation.is_done() {
        Ok(())
    } else {
        Err(malformed())
    }
}

fn explain(verdict: Verdict, hint: &str) -> Verdict {
    if verdict.reason == Some(Reason::Auth) {
        verdict.hint(hint)
    } else {
        verdict
    }
}

struct Conversation<'a> {
    client: &'a mut MongodbClient,
    source: &'a str,
    hash: Hash,
    last: Option<RawDocumentBuf>,
}

impl Conversation<'_> {
    async fn step(&mut self, message: &[u8]) -> Result<Vec<u8>, Verdict> {
        let payload = Binary {
            subtype: BinarySubtype::Generic,
            bytes: message.into(),
        };
        let command = match &self.last {
            None => {
                rawdoc! {"saslStart": 1, "mechanism": self.hash.mechanism(), "payload": payload}
            }
            Some(last) => {
                let id = last.get_i32("conversationId").map_err(|_| malformed())?;
                rawdoc! {"saslContinue": 1, "conversationId": id, "payload": payload}
            }
        };
        let answer = self
            .last
            .insert(self.client.run(self.source, command).await?);
        Ok(answer
            .get_binary("payload")
            .map_err(|_| malformed())?
            .bytes
            .into())
    }

    fn is_done(&self) -> bool {
        self.last
            .as_ref()
            .is_some_and(|answer| answer.get_bool("done").unwrap_or(false))
    }
}
