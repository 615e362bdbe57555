//! What a client's properties say about TLS and the login, by Java's names and by librdkafka's.

use super::properties::{Jaas, Properties};
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::dsn::is_false;
use crate::net::tls::{Mode, Subject, TlsParams, Unsupported};
use crate::probes::shared::scram::Hash;

const INSTEAD: &str =
    "use PLAIN, SCRAM or a client certificate, or give no login and check only the listener";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SecurityProtocol {
    pub has_tls: bool,
    pub has_sasl: bool,
}

impl SecurityProtocol {
    /// By the words of its name, as in `SASL_SSL` or `kafka+ssl`.
    pub fn of_listener(name: &str) -> Self {
        let has = |word| {
            name.split(['_', '+', '-'])
                .any(|own| own.eq_ignore_ascii_case(word))
        };
        Self {
            has_tls: has("ssl") || has("tls"),
            has_sasl: has("sasl"),
        }
    }

    /// Whatever either asks for.
    pub fn or(self, other: Self) -> Self {
        Self {
            has_tls: self.has_tls || other.has_tls,
            has_sasl: self.has_sasl || other.has_sasl,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum SaslMechanism {
    Plain,
    Scram(Hash),
}

impl SaslMechanism {
    pub fn parse(name: &str) -> Result<Self, Invalid> {
        let name = name.trim().to_uppercase();
        let supported = [
            Self::Plain,
            Self::Scram(Hash::Sha256),
            Self::Scram(Hash::Sha512),
        ];
        supported
            .into_iter()
            .find(|mechanism| mechanism.name() == name)
            .ok_or_else(|| match name.as_str() {
                "GSSAPI" | "OAUTHBEARER" | "AWS_MSK_IAM" => {
                    Invalid::new(format!("the mechanism {name} is not supported")).hint(INSTEAD)
                }
                _ => Invalid::new("the mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512"),
            })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "PLAIN",
            Self::Scram(hash) => hash.mechanism(),
        }
    }
}

pub fn protocol(properties: &Properties) -> Result<SecurityProtocol, Invalid> {
    let name = properties
        .get("security.protocol")?
        .unwrap_or("PLAINTEXT")
        .to_uppercase();
    if !["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"].contains(&name.as_str()) {
        return Err(Invalid::new(
            "security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL",
        ));
    }
    Ok(SecurityProtocol::of_listener(&name))
}

pub fn mechanism(properties: &Properties) -> Result<Option<SaslMechanism>, Invalid> {
    match properties
        .get("sasl.mechanism")?
        .or(properties.get("sasl.mechanisms")?)
    {
        None if has_login(properties) => Err(Invalid::new(
            "sasl.mechanism is not set, which means GSSAPI, and that is not supported",
        )
        .hint("set it to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")),
        name => name.map(SaslMechanism::parse).transpose(),
    }
}

pub fn has_login(properties: &Properties) -> bool {
    properties.has("sasl.jaas.config") || properties.has("sasl.username")
}

pub fn credentials(properties: &Properties) -> Result<(Option<String>, Option<Secret>), Invalid> {
    let Some(entry) = properties.get("sasl.jaas.config")? else {
        let user = properties.get("sasl.username")?.map(String::from);
        return Ok((user, properties.get("sasl.password")?.map(Secret::new)));
    };
    let Jaas {
        module,
        mut options,
    } = Jaas::parse(entry)?;
    let password = options.remove("password").map(Secret::new);
    if !["PlainLoginModule", "ScramLoginModule"]
        .iter()
        .any(|known| module.ends_with(known))
    {
        let message = "of the modules of sasl.jaas.config, only PlainLoginModule and ScramLoginModule are supported";
        return Err(Invalid::new(message).hint(INSTEAD));
    } else if options
        .get("tokenauth")
        .is_some_and(|value| !is_false(value))
    {
        return Err(Invalid::new("a delegation token (tokenauth) is not supported").hint(INSTEAD));
    }
    Ok((options.remove("username"), password))
}

pub fn tls(properties: &Properties, protocol: SecurityProtocol) -> Result<TlsParams, Invalid> {
    let get = |key| properties.get(key);
    let mut params = TlsParams {
        ca: get("ssl.ca.location")?
            .filter(|path| *path != "probe")
            .map(Into::into),
        cert: get("ssl.certificate.location")?.map(Into::into),
        key: get("ssl.key.location")?.map(Into::into),
        ca_text: get("ssl.truststore.certificates")?
            .or(get("ssl.ca.pem")?)
            .map(with_line_breaks),
        ..TlsParams::default()
    };
    if let Some(chain) = get("ssl.keystore.certificate.chain")?.or(get("ssl.certificate.pem")?) {
        let key = get("ssl.keystore.key")?
            .or(get("ssl.key.pem")?)
            .unwrap_or_default();
        params.identity_text = Some(Secret::new(with_line_breaks(&format!("{key}{chain}"))));
    }
    let is_pem =
        |key| Ok::<_, Invalid>(get(key)?.is_some_and(|kind| kind.eq_ignore_ascii_case("PEM")));
    let mut refuse = |name, subject| params.unsupported.push(Unsupported { name, subject });
    match get("ssl.truststore.location")? {
        Some(path) if is_pem("ssl.truststore.type")? => params.ca = Some(path.into()),
        Some(_) => refuse("a JKS or PKCS12 ssl.truststore.location", Subject::Trust),
        None => {}
    }
    match get("ssl.keystore.location")? {
        Some(path) if is_pem("ssl.keystore.type")? => params.cert = Some(path.into()),
        Some(_) => refuse("a JKS or PKCS12 ssl.keystore.location", Subject::Identity),
        None => {}
    }
    for name in ["ssl.cipher.suites", "ssl.crl.location"] {
        if get(name)?.is_some() {
            refuse(name, Subject::Demand);
        }
    }
    if let Some(list) = get("ssl.enabled.protocols")? {
        params.versions = params
            .versions
            .among(list)
            .map_err(|problem| problem.about("ssl.enabled.protocols"))?;
    }
    // Setting a mode turns TLS on, so only do it if the protocol has TLS.
    if protocol.has_tls {
        let name_check = "ssl.endpoint.identification.algorithm";
        if get("enable.ssl.certificate.verification")?.is_some_and(is_false) {
            (params.mode, params.ca, params.ca_text) = (Some(Mode::Require), None, None);
        } else if properties.has(name_check) && get(name_check)?.is_none_or(is_false) {
            params.mode = Some(Mode::VerifyCa);
        }
    }
    Ok(params)
}

/// Continuation lines join a PEM into one line.
fn with_line_breaks(pem: &str) -> String {
    let part = |part: &str| match part.starts_with("BEGIN ") || part.starts_with("END ") {
        true => format!("-----{part}-----\n"),
        false => part
            .split_whitespace()
            .flat_map(|word| [word, "\n"])
            .collect(),
    };
    pem.split("-----").map(part).collect()
}
