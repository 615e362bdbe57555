//! What each driver calls its settings for TLS.

use crate::base::text::normalized;
use crate::net::tls::{Mode, TlsSubject};

pub const CA_KEYS: &[&str] = &[
    "sslrootcert",
    "rootcertificate",
    "sslca",
    "sslcacerts",
    "cacertificatefile",
    "serversslcert",
];
pub const CERT_KEYS: &[&str] = &["sslcert", "sslcertificate", "sslcertfile"];
pub const PRIVATE_KEY_KEYS: &[&str] = &["sslkey", "sslkeyfile"];
/// The value of each of these is a list of the versions that may be used.
pub const VERSION_LIST_KEYS: &[&str] = &[
    "tlsversion",
    "tlsversions",
    "enabledtlsprotocols",
    "enabledsslprotocolsuites",
    "sslprotocols",
    "sslprotocol",
    "tlsprotocols",
];

/// A parameter that turns TLS, or a check of the certificate, on or off. Its value may also be the
/// name of a mode.
pub struct TlsSwitch {
    pub key: &'static str,
    /// The mode that a true value asks for. With `None`, it only turns TLS on.
    pub if_true: Option<Mode>,
    /// The mode that a false value asks for, if any.
    pub if_false: Option<Mode>,
}

pub const SWITCHES: &[TlsSwitch] = &[
    TlsSwitch {
        key: "ssl",
        if_true: None,
        if_false: Some(Mode::Disable),
    },
    TlsSwitch {
        key: "usessl",
        if_true: None,
        if_false: Some(Mode::Disable),
    },
    TlsSwitch {
        key: "encrypt",
        if_true: None,
        if_false: Some(Mode::Disable),
    },
    TlsSwitch {
        key: "requiressl",
        if_true: None,
        if_false: None,
    },
    TlsSwitch {
        key: "tls",
        if_true: Some(Mode::VerifyFull),
        if_false: Some(Mode::Disable),
    },
    TlsSwitch {
        key: "sslaccept",
        if_true: Some(Mode::VerifyFull),
        if_false: None,
    },
    TlsSwitch {
        key: "sslcertreqs",
        if_true: Some(Mode::VerifyFull),
        if_false: Some(Mode::Require),
    },
    TlsSwitch {
        key: "sslverifycert",
        if_true: Some(Mode::VerifyCa),
        if_false: None,
    },
    TlsSwitch {
        key: "verifyservercertificate",
        if_true: Some(Mode::VerifyCa),
        if_false: None,
    },
    TlsSwitch {
        key: "sslverifyidentity",
        if_true: Some(Mode::VerifyFull),
        if_false: None,
    },
    TlsSwitch {
        key: "sslverifyservercert",
        if_true: Some(Mode::VerifyFull),
        if_false: None,
    },
    TlsSwitch {
        key: "sslcheckhostname",
        if_true: Some(Mode::VerifyFull),
        if_false: None,
    },
];

/// Parameters about one subject that cannot be honoured, unless their value is false.
pub struct UnsupportedKeys {
    pub subject: TlsSubject,
    /// The keys as their drivers spell them, which is how an error shows them.
    pub names: &'static [&'static str],
}

pub const UNSUPPORTED: &[UnsupportedKeys] = &[
    UnsupportedKeys {
        subject: TlsSubject::Trust,
        names: &[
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
    },
    UnsupportedKeys {
        subject: TlsSubject::Identity,
        names: &[
            "keyStore",
            "clientCertificateKeyStoreUrl",
            "sslidentity",
            "CertificateFile",
            "CertificateThumbprint",
        ],
    },
    UnsupportedKeys {
        subject: TlsSubject::Demand,
        names: &[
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
    },
];

/// These can be ignored, because none makes a check stricter. A private key that needs
/// `sslpassword` is refused when the key is read.
const HARMLESS_KEYS: &[&str] = &[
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
/// Each of these is read by its own name.
const OTHER_KEYS: &[&str] = &[
    "sslmode",
    "trustservercertificate",
    "sslsni",
    "sslhost",
    "sslcertmode",
    "sslminprotocolversion",
    "sslmaxprotocolversion",
];

/// Whether some driver has this key for TLS. The key must be [`normalized`].
pub fn is_known(key: &str) -> bool {
    let groups = [
        CA_KEYS,
        CERT_KEYS,
        PRIVATE_KEY_KEYS,
        VERSION_LIST_KEYS,
        HARMLESS_KEYS,
        OTHER_KEYS,
    ];
    let mut unsupported = UNSUPPORTED.iter().flat_map(|group| group.names);
    groups.iter().any(|keys| keys.contains(&key))
        || SWITCHES.iter().any(|switch| switch.key == key)
        || unsupported.any(|name| normalized(name) == key)
}
