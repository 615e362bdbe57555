//! What each driver calls TLS. A parameter that asks for it is never dropped.

use super::Dsn;
use crate::base::invalid::Invalid;
use crate::base::text::normalized;
use crate::net::tls::{Mode, TlsParams};

const CA_KEYS: [&str; 6] =
    ["sslrootcert", "rootcertificate", "sslca", "sslcacerts", "cacertificatefile", "serversslcert"];
const CERT_KEYS: [&str; 3] = ["sslcert", "sslcertificate", "sslcertfile"];
const KEY_KEYS: [&str; 2] = ["sslkey", "sslkeyfile"];
/// Each turns TLS on or off, or gives a mode.
const SWITCH_KEYS: [&str; 4] = ["ssl", "usessl", "encrypt", "requiressl"];
/// Each key, what a true value asks for, and what a false one does.
const CHECKS: [(&str, Mode, Option<Mode>); 8] = [
    ("tls", Mode::VerifyFull, Some(Mode::Disable)),
    ("sslaccept", Mode::VerifyFull, None),
    ("sslcertreqs", Mode::VerifyFull, Some(Mode::Require)),
    ("sslverifycert", Mode::VerifyCa, None),
    ("verifyservercertificate", Mode::VerifyCa, None),
    ("sslverifyidentity", Mode::VerifyFull, None),
    ("sslverifyservercert", Mode::VerifyFull, None),
    ("sslcheckhostname", Mode::VerifyFull, None),
];

pub fn is_known(key: &str) -> bool {
    let groups: [&[&str]; 5] = [
        &SWITCH_KEYS,
        &CA_KEYS,
        &CERT_KEYS,
        &KEY_KEYS,
        &["sslmode", "sslpassword", "trustservercertificate"],
    ];
    groups.iter().any(|keys| keys.contains(&key)) || CHECKS.iter().any(|(name, ..)| *name == key)
}

impl Dsn {
    /// Where parameters disagree, the strictest wins.
    pub fn take_tls(&mut self) -> Result<TlsParams, Invalid> {
        let is_prisma =
            self.parameters.iter().any(|parameter| ["sslaccept", "schema"].contains(&parameter.key.as_str()));
        let mut mode = self.take(&["sslmode"]).map(|value| Mode::parse(&value)).transpose()?;
        let mut is_switched_on = false;
        let switches = SWITCH_KEYS.map(|key| (key, None, (key != "requiressl").then_some(Mode::Disable)));
        for (key, if_true, if_false) in
            switches.into_iter().chain(CHECKS.map(|(key, on, off)| (key, Some(on), off)))
        {
            let Some(value) = self.take(&[key]) else { continue };
            mode = mode.max(match normalized(&value).as_str() {
                "true" | "1" | "on" | "yes" | "required" | "certrequired" => {
                    is_switched_on = true;
                    if_true
                }
                "false" | "0" | "off" | "no" | "none" | "certnone" => if_false,
                // Such as the name of a TLS profile in the application's code.
                _ => Some(Mode::parse(&value).unwrap_or(Mode::VerifyFull)),
            });
        }
        let (mut ca, mut cert, key) = (self.take(&CA_KEYS), self.take(&CERT_KEYS), self.take(&KEY_KEYS));
        if is_prisma && ca.is_none() && key.is_none() {
            ca = cert.take(); // Prisma's `sslcert` is the server's CA.
        }
        Ok(TlsParams {
            mode,
            is_switched_on,
            ca: ca.map(Into::into),
            cert: cert.map(Into::into),
            key: key.map(Into::into),
        })
    }
}
