//! The client's side of SCRAM (RFC 5802), without channel binding.
//!
//! The client sends its name and a nonce. The server answers with a salt and an iteration count,
//! from which the client proves that it knows the password. The server then proves the same.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD as BASE64;
use ring::rand::{SecureRandom, SystemRandom};
use ring::{digest, hmac, pbkdf2};

use crate::base::verdict::{Reason, Verdict};
use crate::system::blocking;

/// The iteration counts that a server may ask for. Fewer would make the proof easy to crack. More
/// would keep a thread busy long after the attempt.
const ITERATIONS: RangeInclusive<u32> = 4096..=1_000_000;
const NONCE_BYTES: usize = 24;
/// The GS2 header, which says that there is no channel binding and no other identity to act as.
const HEADER: &str = "n,,";

/// The hash function of a SCRAM mechanism.
#[derive(Clone, Copy, PartialEq)]
pub enum ScramHash {
    Sha1,
    Sha256,
    Sha512,
}

impl ScramHash {
    /// The mechanism's name in SASL.
    pub fn mechanism(self) -> &'static str {
        match self {
            Self::Sha1 => "SCRAM-SHA-1",
            Self::Sha256 => "SCRAM-SHA-256",
            Self::Sha512 => "SCRAM-SHA-512",
        }
    }

    fn hmac(self) -> hmac::Algorithm {
        match self {
            Self::Sha1 => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
            Self::Sha256 => hmac::HMAC_SHA256,
            Self::Sha512 => hmac::HMAC_SHA512,
        }
    }

    fn pbkdf2(self) -> pbkdf2::Algorithm {
        match self {
            Self::Sha1 => pbkdf2::PBKDF2_HMAC_SHA1,
            Self::Sha256 => pbkdf2::PBKDF2_HMAC_SHA256,
            Self::Sha512 => pbkdf2::PBKDF2_HMAC_SHA512,
        }
    }
}

/// Runs a whole login. `exchange` sends a message, and returns the server's answer.
///
/// `password` is hashed as it stands, because each protocol prepares it in its own way.
pub async fn log_in(
    hash: ScramHash,
    user: &str,
    password: &str,
    exchange: impl AsyncFnMut(&[u8]) -> Result<Vec<u8>, Verdict>,
) -> Result<(), Verdict> {
    let mut nonce = [0; NONCE_BYTES];
    SystemRandom::new()
        .fill(&mut nonce)
        .map_err(|_| Verdict::not_yet(Reason::Unknown, "the system gives no random numbers"))?;
    log_in_with(&BASE64.encode(nonce), hash, user, password, exchange).await
}

async fn log_in_with(
    nonce: &str,
    hash: ScramHash,
    user: &str,
    password: &str,
    mut exchange: impl AsyncFnMut(&[u8]) -> Result<Vec<u8>, Verdict>,
) -> Result<(), Verdict> {
    let escaped_user = user.replace('=', "=3D").replace(',', "=2C");
    let client_first = format!("n={escaped_user},r={nonce}");
    let server_first = exchange(format!("{HEADER}{client_first}").as_bytes()).await?;
    let server_first = String::from_utf8(server_first).unwrap_or_default();
    let challenge = ScramChallenge::parse(&server_first, nonce)
        .ok_or_else(|| Verdict::not_yet(Reason::Protocol, "the SCRAM challenge is malformed"))?;
    check_iterations(challenge.iterations)?;

    let client_final = format!("c={},r={}", BASE64.encode(HEADER), challenge.both_nonces);
    let transcript = format!("{client_first},{server_first},{client_final}");
    let password = password.to_owned();
    let salted_password = blocking(move || challenge.salt_password(hash, &password)).await;
    let proof = BASE64.encode(client_proof(&salted_password, &transcript));
    let server_final = exchange(format!("{client_final},p={proof}").as_bytes()).await?;

    if !has_server_proof(&server_final, &salted_password, &transcript) {
        let message = "the server did not prove that it knows the password";
        return Err(Verdict::misconfigured(Reason::Auth, message));
    }
    Ok(())
}

/// The server's first message.
struct ScramChallenge {
    /// The client's nonce, followed by the server's.
    both_nonces: String,
    salt: Vec<u8>,
    iterations: NonZeroU32,
}

impl ScramChallenge {
    fn parse(message: &str, client_nonce: &str) -> Option<Self> {
        let both_nonces = attribute(message, "r=")?;
        if !both_nonces.starts_with(client_nonce) {
            return None;
        }
        Some(Self {
            both_nonces: both_nonces.into(),
            salt: BASE64.decode(attribute(message, "s=")?).ok()?,
            iterations: attribute(message, "i=")?.parse().ok()?,
        })
    }

    /// Derives the key that both proofs come from. This is slow by design, and blocks.
    fn salt_password(&self, hash: ScramHash, password: &str) -> hmac::Key {
        let mut salted = vec![0; hash.hmac().digest_algorithm().output_len()];
        pbkdf2::derive(
            hash.pbkdf2(),
            self.iterations,
            &self.salt,
            password.as_bytes(),
            &mut salted,
        );
        hmac::Key::new(hash.hmac(), &salted)
    }
}

fn check_iterations(iterations: NonZeroU32) -> Result<(), Verdict> {
    if ITERATIONS.contains(&iterations.get()) {
        return Ok(());
    }
    let (least, most) = ITERATIONS.into_inner();
    let message =
        format!("the server asks for {iterations} SCRAM iterations, not {least} to {most}");
    Err(Verdict::misconfigured(Reason::Auth, message))
}

fn client_proof(salted_password: &hmac::Key, transcript: &str) -> Vec<u8> {
    let algorithm = salted_password.algorithm();
    let client_key = hmac::sign(salted_password, b"Client Key");
    let stored_key = digest::digest(algorithm.digest_algorithm(), client_key.as_ref());
    let stored_key = hmac::Key::new(algorithm, stored_key.as_ref());
    let signature = hmac::sign(&stored_key, transcript.as_bytes());
    std::iter::zip(client_key.as_ref(), signature.as_ref())
        .map(|(key_byte, signature_byte)| key_byte ^ signature_byte)
        .collect()
}

/// Whether the server's last message has a signature that only the password's owner can make.
fn has_server_proof(message: &[u8], salted_password: &hmac::Key, transcript: &str) -> bool {
    let message = String::from_utf8_lossy(message);
    let Some(signature) = attribute(&message, "v=").and_then(|text| BASE64.decode(text).ok())
    else {
        return false;
    };
    let server_key = hmac::sign(salted_password, b"Server Key");
    let server_key = hmac::Key::new(salted_password.algorithm(), server_key.as_ref());
    hmac::verify(&server_key, transcript.as_bytes(), &signature).is_ok()
}

/// The value of the attribute that starts with `prefix`, in a message such as `r=…,s=…,i=…`.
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
        let result = log_in_with(NONCE, ScramHash::Sha1, "user", "pencil", async |message| {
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
            let (result, _) = converse([CHALLENGE, answer]).await;
            assert!(result.unwrap_err().message.contains("did not prove"));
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
