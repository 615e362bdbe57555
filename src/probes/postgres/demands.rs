//! What libpq's parameters demand of a login, besides TLS. Each is honoured or refused.

use crate::base::invalid::Invalid;
use crate::base::text::normalized;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::Dsn;

/// A value of `require_auth`.
struct AuthMethod {
    name: &'static str,
    /// The codes by which a server asks for this method.
    request_codes: &'static [u32],
}

const fn method(name: &'static str, request_codes: &'static [u32]) -> AuthMethod {
    AuthMethod {
        name,
        request_codes,
    }
}

const METHODS: [AuthMethod; 7] = [
    method("none", &[0]),
    method("password", &[3]),
    method("md5", &[5]),
    method("gss", &[7, 8]),
    method("sspi", &[9]),
    method("scram-sha-256", &[10]),
    method("oauth", &[]),
];

/// The demands on a login that the probe honours.
pub struct LoginDemands {
    /// `channel_binding=require` is set.
    pub binds_channel: bool,
    pub required_auth: Option<RequiredAuth>,
    /// `sslcertmode=disable` is set, so no client certificate is sent.
    pub withholds_certificate: bool,
    /// `sslnegotiation=direct` is set, so TLS starts without asking the server first.
    pub starts_with_tls: bool,
}

impl LoginDemands {
    /// Takes the parameters out of `dsn`. `has_socket` says whether any host is a Unix socket.
    pub fn take(dsn: &mut Dsn, has_socket: bool) -> Result<Self, Invalid> {
        let gss_modes = ["disable", "allow", "prefer", "require"];
        if take_choice(dsn, "gssencmode", &gss_modes)? == Some("require") {
            return Err(unsupported("gssencmode=require"));
        }
        // libpq applies `requirepeer` only to a socket.
        let required_peer = dsn.take(&["requirepeer"]);
        if required_peer.is_some() && has_socket {
            return Err(unsupported("requirepeer"));
        }
        let certificate = take_choice(dsn, "sslcertmode", &["disable", "allow", "require"])?;
        if certificate == Some("require") {
            return Err(unsupported("sslcertmode=require"));
        }
        let binding = take_choice(dsn, "channel_binding", &["disable", "prefer", "require"])?;
        let required_auth = match dsn.take(&["requireauth"]) {
            Some(list) => Some(RequiredAuth::parse(&list)?),
            None => None,
        };
        let negotiation = take_choice(dsn, "sslnegotiation", &["postgres", "direct"])?;
        Ok(Self {
            binds_channel: binding == Some("require"),
            required_auth,
            withholds_certificate: certificate == Some("disable"),
            starts_with_tls: negotiation == Some("direct"),
        })
    }
}

fn unsupported(what: &str) -> Invalid {
    Invalid::new(format!("{what} is not supported")).hint("give the gate its settings without it")
}

/// Takes the parameter `name`, which must have one of `values` if it is set.
fn take_choice(
    dsn: &mut Dsn,
    name: &str,
    values: &[&'static str],
) -> Result<Option<&'static str>, Invalid> {
    let Some(given) = dsn.take(&[&normalized(name)]) else {
        return Ok(None);
    };
    match values.iter().find(|value| **value == normalized(&given)) {
        Some(value) => Ok(Some(value)),
        None => {
            let values = values.join(", ");
            Err(Invalid::new(format!("{name} must be one of {values}")))
        }
    }
}

/// The login methods that `require_auth` allows a server to ask for.
#[derive(Clone)]
pub struct RequiredAuth {
    /// The request codes of the methods that are listed.
    codes: Vec<u32>,
    /// The methods are listed with `!`, so all others are allowed.
    is_negated: bool,
}

impl RequiredAuth {
    fn parse(list: &str) -> Result<Self, Invalid> {
        let is_negated = list.trim_start().starts_with('!');
        let mut codes = Vec::new();
        for entry in list.split(',').map(normalized) {
            if entry.starts_with('!') != is_negated {
                let message = "require_auth cannot mix methods with and without !";
                return Err(Invalid::new(message));
            }
            let name = entry.trim_start_matches('!');
            let Some(method) = METHODS.iter().find(|known| normalized(known.name) == name) else {
                let names = METHODS.map(|known| known.name).join(", ");
                return Err(Invalid::new(format!("require_auth takes {names}")));
            };
            codes.extend(method.request_codes);
        }
        Ok(Self { codes, is_negated })
    }

    /// Checks the `code` of the server's first request for authentication.
    pub fn check(&self, code: u32) -> Result<(), Verdict> {
        let is_listed = self.codes.contains(&code);
        let is_allowed = if self.is_negated {
            !is_listed
        } else {
            is_listed
        };
        if is_allowed {
            return Ok(());
        }
        let method = METHODS
            .iter()
            .find(|method| method.request_codes.contains(&code))
            .map_or("unknown", |method| method.name);
        let message =
            format!("the server's login method is \"{method}\", which require_auth does not allow");
        Err(Verdict::misconfigured(Reason::Auth, message).hint("check the method in pg_hba.conf"))
    }
}
