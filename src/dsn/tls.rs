//! What each driver calls TLS. A parameter that asks for it is never dropped.

use super::Dsn;
use crate::base::invalid::Invalid;
use crate::base::text::normalized;
use crate::net::tls::{Mode, Subject, TlsParams, Unsupported, Versions};

const CA_KEYS: [&str; 6] = [
    "sslrootcert",
    "rootcertificate",
    "sslca",
    "sslcacerts",
    "cacertificatefile",
    "serversslcert",
];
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
/// Each is a list of the versions that may be used.
const VERSION_KEYS: [&str; 7] = [
    "tlsversion",
    "tlsversions",
    "enabledtlsprotocols",
    "enabledsslprotocolsuites",
    "sslprotocols",
    "sslprotocol",
    "tlsprotocols",
];
/// As their drivers spell them. A false value asks for nothing.
const UNSUPPORTED: [(Subject, &[&str]); 3] = [
    (
        Subject::Trust,
        &[
            "trustStore",
            "trustCertificateKeyStoreUrl",
            "ssl-capath",
            "ssl_ca_path",
            "ssl_ca_data",
            "sslfactory",
            "sslhostnameverifier",
            "tlsSocketType",
            "ssl-fp",
            "ssl-fplist",
        ],
    ),
    (
        Subject::Identity,
        &[
            "keyStore",
            "clientCertificateKeyStoreUrl",
            "sslidentity",
            "CertificateFile",
            "CertificateThumbprint",
        ],
    ),
    (
        Subject::Demand,
        &[
            "sslcrl",
            "sslcrldir",
            "ssl-crlpath",
            "CheckCertificateRevocation",
            "ssl_validate_ocsp",
            "ssl-cipher",
            "ssl_ciphers",
            "tls-ciphersuites",
            "enabledSSLCipherSuites",
            "ssl-fips-mode",
        ],
    ),
];
/// None makes a check stricter. A key that needs its password is refused when it is read.
const HARMLESS_KEYS: [&str; 10] = [
    "sslpassword",
    "sslpasswordcallback",
    "sslcompression",
    "sslkeylogfile",
    "sslnegotiation",
    "sslresponsetimeout",
    "sslhandshaketimeout",
    "ssldisabled",
    "tlsinsecure",
    "tlsskipverify",
];
const OTHER_KEYS: [&str; 7] = [
    "sslmode",
    "trustservercertificate",
    "sslsni",
    "sslhost",
    "sslcertmode",
    "sslminprotocolversion",
    "sslmaxprotocolversion",
];

pub fn is_known(key: &str) -> bool {
    let groups: [&[&str]; 7] = [
        &SWITCH_KEYS,
        &CA_KEYS,
        &CERT_KEYS,
        &KEY_KEYS,
        &VERSION_KEYS,
        &HARMLESS_KEYS,
        &OTHER_KEYS,
    ];
    groups.iter().any(|keys| keys.contains(&key))
        || CHECKS.iter().any(|(name, ..)| *name == key)
        || UNSUPPORTED
            .iter()
            .flat_map(|(_, names)| *names)
            .any(|name| normalized(name) == key)
}

pub fn is_false(value: &str) -> bool {
    ["false", "0", "off", "no", "none", "certnone"].contains(&normalized(value).as_str())
}

impl Dsn {
    /// Where parameters disagree, the strictest wins.
    pub fn take_tls(&mut self) -> Result<TlsParams, Invalid> {
        let is_prisma = self
            .parameters
            .iter()
            .any(|parameter| ["sslaccept", "schema"].contains(&parameter.key.as_str()));
        let mut mode = self
            .take(&["sslmode"])
            .map(|value| Mode::parse(&value))
            .transpose()?;
        let mut is_switched_on = false;
        let switches =
            SWITCH_KEYS.map(|key| (key, None, (key != "requiressl").then_some(Mode::Disable)));
        for (key, if_true, if_false) in switches
            .into_iter()
            .chain(CHECKS.map(|(key, on, off)| (key, Some(on), off)))
        {
            let Some(value) = self.take(&[key]) else {
                continue;
            };
            mode = mode.max(match normalized(&value).as_str() {
                "true" | "1" | "on" | "yes" | "required" | "certrequired" => {
                    is_switched_on = true;
                    if_true
                }
                _ if is_false(&value) => if_false,
                // Such as the name of a TLS profile in the application's code.
                _ => Some(Mode::parse(&value).unwrap_or(Mode::VerifyFull)),
            });
        }
        let distrusts = self
            .take(&["trustservercertificate"])
            .is_some_and(|value| is_false(&value));
        if distrusts && (is_switched_on || mode == Some(Mode::Require)) {
            mode = Some(Mode::VerifyFull);
        }
        let (mut ca, mut cert, key) = (
            self.take(&CA_KEYS),
            self.take(&CERT_KEYS),
            self.take(&KEY_KEYS),
        );
        if is_prisma && ca.is_none() && key.is_none() {
            ca = cert.take(); // Prisma's `sslcert` is the server's CA.
        }
        Ok(TlsParams {
            mode,
            is_switched_on,
            ca: ca.map(Into::into),
            cert: cert.map(Into::into),
            key: key.map(Into::into),
            server_name: self.take(&["sslhost"]),
            versions: self.take_versions()?,
            omits_sni: self.take(&["sslsni"]).is_some_and(|value| is_false(&value)),
            unsupported: self.take_unsupported()?,
            ..TlsParams::default()
        })
    }

    fn take_versions(&mut self) -> Result<Versions, Invalid> {
        let mut versions = Versions::default();
        if let Some(version) = self.take(&["sslminprotocolversion"]) {
            versions = versions
                .at_least(&version)
                .map_err(|problem| problem.about("ssl_min_protocol_version"))?;
        }
        if let Some(version) = self.take(&["sslmaxprotocolversion"]) {
            versions = versions
                .at_most(&version)
                .map_err(|problem| problem.about("ssl_max_protocol_version"))?;
        }
        if let Some(list) = self.take(&VERSION_KEYS).filter(|list| !is_false(list)) {
            versions = versions
                .among(&list)
                .map_err(|problem| problem.about("the list of TLS versions"))?;
        }
        Ok(versions)
    }

    fn take_unsupported(&mut self) -> Result<Vec<Unsupported>, Invalid> {
        // These two of pgjdbc's factories do no more than `sslmode` says.
        let asks_nothing = |value: &str| {
            is_false(value)
                || value.ends_with(".NonValidatingFactory")
                || value.ends_with(".LibPQFactory")
        };
        let mut found = Vec::new();
        for (subject, names) in UNSUPPORTED {
            for name in names {
                if self
                    .take(&[&normalized(name)])
                    .is_some_and(|value| !asks_nothing(&value))
                {
                    found.push(Unsupported { name, subject });
                }
            }
        }
        let is_about_tls = |key: &str| key.starts_with("ssl") || key.starts_with("tls");
        if self
            .parameters
            .iter()
            .any(|parameter| is_about_tls(&parameter.key) && !is_known(&parameter.key))
        {
            return Err(
                Invalid::new("a parameter that starts with ssl or tls is not known")
                    .hint("check its spelling, or give the gate a connection string without it"),
            );
        }
        Ok(found)
    }
}
