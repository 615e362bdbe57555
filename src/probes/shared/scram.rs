//! The client's side of SCRAM (RFC 5802), without channel binding.
//!
//! The client sends its name and a nonce. The server answers with a salt and an iteration count, from which
//! the client proves that it knows the password. The server then proves the same.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD as BASE64;
use ring::rand::{SecureRandom, SystemRandom};
use ring::{digest, hmac, pbkdf2};

use crate::base::verdict::{Reason, Verdict};
use crate::system::blocking;

/// Fewer would make the proof easy to crack. More would keep a thread busy long after the attempt.
const ITERATIONS: RangeInclusive<u32> = 4096..=1_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Hash {
    Sha1,
    Sha256,
    Sha512,
}

impl Hash {
    pub fn mechanism(self) -> &'static str {
        self.parts().0
    }

    fn parts(self) -> (&'static str, hmac::Algorithm, pbkdf2::Algorithm) {
        match self {
            Self::Sha1 => (
                "SCRAM-SHA-1",
                hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
                pbkdf2::PBKDF2_HMAC_SHA1,
            ),
            Self::Sha256 => (
                "SCRAM-SHA-256",
                hmac::HMAC_SHA256,
                pbkdf2::PBKDF2_HMAC_SHA256,
            ),
            Self::Sha512 => (
                "SCRAM-SHA-512",
                hmac::HMAC_SHA512,
                pbkdf2::PBKDF2_HMAC_SHA512,
            ),
        }
    }
}

/// `password` is hashed as it stands: each protocol prepares it in its own way. `exchange` sends a message,
/// and returns the server's answer.
pub async fn log_in(
    hash: Hash,
    user: &str,
    password: &str,
    exchange: impl AsyncFnMut(&[u8]) -> Result<Vec<u8>, Verdict>,
) -> Result<(), Verdict> {
    let mut nonce = [0; 24];
    SystemRandom::new()
        .fill(&mut nonce)
        .map_err(|_| Verdict::not_yet(Reason::Unknown, "the system gives no random numbers"))?;
    log_in_with(&BASE64.encode(nonce), hash, user, password, exchange).await
}

async fn log_in_with(
    nonce: &str,
    hash: Hash,
    user: &str,
    password: &str,
    mut exchange: impl AsyncFnMut(&[u8]) -> Result<Vec<u8>, Verdict>,
) -> Result<(), Verdict> {
    let first = format!(
        "n={},r={nonce}",
        user.replace('=', "=3D").replace(',', "=2C")
    );
    let challenge =
        String::from_utf8(exchange(format!("n,,{first}").as_bytes()).await?).unwrap_or_default();
    let (both_nonces, salt, iterations) = parse_challenge(&challenge, nonce)?;

    let (_, mac, derivation) = hash.parts();
    let password = password.to_owned();
    let salted = blocking(move || {
        let mut salted = vec![0; mac.digest_algorithm().output_len()];
        pbkdf2::derive(
            derivation,
            iterations,
            &salt,
            password.as_bytes(),
            &mut salted,
        );
        hmac::Key::new(mac, &salted)
    })
    .await;
    let last = format!("c=biws,r={both_nonces}");
    let transcript = format!("{first},{challenge},{last}");
    let client_key = hmac::sign(&salted, b"Client Key");
    let stored_key = digest::digest(mac.digest_algorithm(), client_key.as_ref());
    let signature = hmac::sign(
        &hmac::Key::new(mac, stored_key.as_ref()),
        transcript.as_bytes(),
    );
    let proof: Vec<u8> = client_key
        .as_ref()
        .iter()
        .zip(signature.as_ref())
        .map(|(a, b)| a ^ b)
        .collect();

    let answer = exchange(format!("{last},p={}", BASE64.encode(proof)).as_bytes()).await?;
    let server_key = hmac::Key::new(mac, hmac::sign(&salted, b"Server Key").as_ref());
    attribute(&String::from_utf8_lossy(&answer), "v=")
        .and_then(|proof| BASE64.decode(proof).ok())
        .and_then(|proof| hmac::verify(&server_key, transcript.as_bytes(), &proof).ok())
        .ok_or_else(|| {
            Verdict::misconfigured(
                Reason::Auth,
                "the server did not prove that it knows the password",
            )
        })
}

/// The nonce of both sides, the salt and the iteration count.
fn parse_challenge<'a>(
    challenge: &'a str,
    nonce: &str,
) -> Result<(&'a str, Vec<u8>, NonZeroU32), Verdict> {
    let parts = || {
        let both_nonces = attribute(challenge, "r=").filter(|both| both.starts_with(nonce))?;
        let salt = BASE64.decode(attribute(challenge, "s=")?).ok()?;
        Some((
            both_nonces,
            salt,
            attribute(challenge, "i=")?.parse::<NonZeroU32>().ok()?,
        ))
    };
    let (both_nonces, salt, iterations) = parts()
        .ok_or_else(|| Verdict::not_yet(Reason::Protocol, "the SCRAM challenge is malformed"))?;
    if !ITERATIONS.contains(&iterations.get()) {
        let (least, most) = ITERATIONS.into_inner();
        let message =
            format!("the server asks for {iterations} SCRAM iterations, not {least} to {most}");
        return Err(Verdict::misconfigured(Reason::Auth, message));
    }
    Ok((both_nonces, salt, iterations))
}

fn attribute<'a>(message: &'a str, prefix: &str) -> Option<&'a str> {
    message
        .split(',')
        .find_map(|attribute| attribute.strip_prefix(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONCE: &str = "fyko+d2lbbFgONRv9qkxdawL";
    const CHALLENGE: &str =
        "r=fyko+d2lbbFgONRv9qkxdawL3rfcNHYJY1ZVvWVs7j,s=QSXCR+Q6sek8bf92,i=4096";
    const SIGNATURE: &str = "v=rmF9pqV8S7suAoZWja4dJRkFsKQ=";

    async fn converse(answers: [&str; 2]) -> (Result<(), Verdict>, Vec<String>) {
        let mut sent = Vec::new();
        let result = log_in_with(NONCE, Hash::Sha1, "user", "pencil", async |message| {
            sent.push(String::from_utf8_lossy(message).into_owned());
            Ok(answers[sent.len() - 1].into())
        })
        .await;
        (result, sent)
    }

    #[tokio::test]
    async fn follows_the_example_of_the_rfc() {
        let (result, sent) = converse([CHALLENGE, SIGNATURE]).await;
        assert_eq!(result, Ok(()));
        assert_eq!(sent[0], format!("n,,n=user,r={NONCE}"));
        assert!(
            sent[1].ends_with("VvWVs7j,p=v0X8v3Bz2T0CJGbJQyF0X+HI4Ts="),
            "{sent:?}"
        );
    }

    #[tokio::test]
    async fn a_server_must_prove_itself() {
        for answer in ["", "v=", "e=other-error", &SIGNATURE.replace("rmF", "rmG")] {
            assert!(
                converse([CHALLENGE, answer])
                    .await
                    .0
                    .unwrap_err()
                    .message
                    .contains("did not prove")
            );
        }
    }

    #[tokio::test]
    async fn a_bad_challenge_gets_no_proof() {
        for (from, to, expected) in [
            ("4096", "4000000000", "4000000000 SCRAM iterations"),
            ("4096", "1", "1 SCRAM iterations"),
            ("4096", "0", "malformed"),
            ("r=fyko", "r=other", "malformed"),
            ("s=", "x=", "malformed"),
        ] {
            let (result, sent) = converse([&CHALLENGE.replace(from, to), SIGNATURE]).await;
            assert!(
                result.unwrap_err().message.contains(expected) && sent.len() == 1,
                "{to}"
            );
        }
    }
}
