//! What libpq's parameters demand of a login, besides TLS. Each is honoured or refused.

use crate::base::invalid::Invalid;
use crate::base::text::normalized;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::Dsn;

/// The values of `require_auth`, and the codes by which a server asks for each.
const METHODS: [(&str, &[u32]); 7] = [
    ("none", &[0]),
    ("password", &[3]),
    ("md5", &[5]),
    ("gss", &[7, 8]),
    ("sspi", &[9]),
    ("scram-sha-256", &[10]),
    ("oauth", &[]),
];

pub struct Security {
    pub binds_channel: bool,
    pub required_auth: Option<RequiredAuth>,
    /// `sslcertmode=disable`.
    pub withholds_certificate: bool,
    /// `sslnegotiation=direct`.
    pub starts_with_tls: bool,
}

impl Security {
    pub fn take(dsn: &mut Dsn, has_socket: bool) -> Result<Self, Invalid> {
        let unsupported = |what: &str| {
            Err(Invalid::new(format!("{what} is not supported"))
                .hint("give the gate its settings without it"))
        };
        if choice(
            dsn,
            "gssencmode",
            &["disable", "allow", "prefer", "require"],
        )? == Some("require")
        {
            return unsupported("gssencmode=require");
        }
        // libpq applies it only to a socket.
        if dsn.take(&["requirepeer"]).is_some() && has_socket {
            return unsupported("requirepeer");
        }
        let certificate = choice(dsn, "sslcertmode", &["disable", "allow", "require"])?;
        if certificate == Some("require") {
            return unsupported("sslcertmode=require");
        }
        Ok(Self {
            binds_channel: choice(dsn, "channel_binding", &["disable", "prefer", "require"])?
                == Some("require"),
            required_auth: dsn
                .take(&["requireauth"])
                .as_deref()
                .map(RequiredAuth::parse)
                .transpose()?,
            withholds_certificate: certificate == Some("disable"),
            starts_with_tls: choice(dsn, "sslnegotiation", &["postgres", "direct"])?
                == Some("direct"),
        })
    }
}

fn choice(
    dsn: &mut Dsn,
    name: &str,
    values: &[&'static str],
) -> Result<Option<&'static str>, Invalid> {
    let Some(given) = dsn.take(&[&normalized(name)]) else {
        return Ok(None);
    };
    let known = values.iter().find(|value| **value == normalized(&given));
    known
        .map(|value| Some(*value))
        .ok_or_else(|| Invalid::new(format!("{name} must be one of {}", values.join(", "))))
}

/// `require_auth`.
#[derive(Clone)]
pub struct RequiredAuth {
    codes: Vec<u32>,
    is_negated: bool,
}

impl RequiredAuth {
    fn parse(list: &str) -> Result<Self, Invalid> {
        let mut required = Self {
            codes: Vec::new(),
            is_negated: list.trim_start().starts_with('!'),
        };
        for entry in list.split(',').map(normalized) {
            if entry.starts_with('!') != required.is_negated {
                return Err(Invalid::new(
                    "require_auth cannot mix methods with and without !",
                ));
            }
            let method = METHODS
                .iter()
                .find(|(name, _)| normalized(name) == entry.trim_start_matches('!'));
            let (_, codes) = method.ok_or_else(|| {
                Invalid::new(format!(
                    "require_auth takes {}",
                    METHODS.map(|(name, _)| name).join(", ")
                ))
            })?;
            required.codes.extend(*codes);
        }
        Ok(required)
    }

    /// `code` is that of the server's first request.
    pub fn check(&self, code: u32) -> Result<(), Verdict> {
        if self.codes.contains(&code) != self.is_negated {
            return Ok(());
        }
        let method = METHODS
            .iter()
            .find(|(_, codes)| codes.contains(&code))
            .map_or("unknown", |(name, _)| name);
        let message =
            format!("the server's login method is \"{method}\", which require_auth does not allow");
        Err(Verdict::misconfigured(Reason::Auth, message).hint("check the method in pg_hba.conf"))
    }
}
