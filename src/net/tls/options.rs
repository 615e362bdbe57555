//! From flags and a connection string to whether, and how strictly, TLS is used.

use std::path::PathBuf;

use super::files::Pem;
use super::settings::Tls;
use super::verify::{Verify, server_name};
use super::versions::Versions;
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::text::normalized;
use crate::inputs::{Inputs, WeakensGate};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "TLS")]
pub struct TlsArgs {
    /// Encrypt, but accept any certificate
    #[arg(short = 'k', long, add = WeakensGate)]
    pub insecure: bool,

    /// Trust the certificates in this file, in place of the system's
    #[arg(long, value_name = "FILE")]
    pub cacert: Option<PathBuf>,

    /// A client certificate; the file may hold its key too
    #[arg(long, value_name = "FILE")]
    pub cert: Option<PathBuf>,

    /// The client certificate's key
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,

    /// The name that the server's certificate must have, if not the host's
    #[arg(long, value_name = "NAME", value_parser = |name: &str| server_name(name).map(|_| name.to_owned()))]
    pub tls_server_name: Option<String>,
}

// For the probes that have no `sslmode` or scheme to say it by.
#[derive(clap::Args, Clone)]
pub struct OptionalTlsArgs {
    /// Require TLS, and check the server's certificate
    #[arg(long, help_heading = "TLS")]
    tls: bool,

    #[command(flatten)]
    pub flags: TlsArgs,
}

/// libpq's `sslmode`, which other drivers' settings are mapped to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

/// What a connection string or the environment says about TLS.
#[derive(Clone, Default)]
pub struct TlsParams {
    pub mode: Option<Mode>,
    /// As by `ssl=true`, which says nothing of what to check.
    pub is_switched_on: bool,
    pub ca: Option<PathBuf>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    /// PEM, used if no file is named for the CA.
    pub ca_text: Option<String>,
    /// The PEM of a certificate and its key, used if no file is named for them.
    pub identity_text: Option<Secret>,
    pub server_name: Option<String>,
    pub versions: Versions,
    pub omits_sni: bool,
    /// Each is an error if TLS may be used, unless a flag takes its place.
    pub unsupported: Vec<Unsupported>,
}

/// A parameter about TLS that cannot be honoured.
#[derive(Clone)]
pub struct Unsupported {
    pub name: &'static str,
    pub subject: Subject,
}

#[derive(Clone, Copy)]
pub enum Subject {
    /// Whom to trust, such as a Java trust store.
    Trust,
    /// Who we are, such as a PKCS #12 file.
    Identity,
    /// A further demand on the server, such as a revocation list.
    Demand,
}

impl TlsArgs {
    /// curl's `--cert FILE:PASSWORD` must not be printed as a missing file.
    pub fn check(&self, inputs: &Inputs) {
        if let Some(path) = self
            .cert
            .clone()
            .filter(|path| path.to_string_lossy().contains(':'))
        {
            let problem = Invalid::new(
                "--cert: expected a file's path; keys with a password are not supported",
            );
            inputs.require_file(path, problem);
        }
    }

    /// The flags override `params`. Any of the flags turns TLS on; `default` applies if nothing does.
    pub fn over(&self, params: TlsParams, default: Mode) -> Result<(Mode, Tls), Invalid> {
        let asked = params.mode.unwrap_or(default);
        let mode = match self {
            Self { insecure: true, .. } => Mode::Require,
            Self {
                tls_server_name: Some(_),
                ..
            } => Mode::VerifyFull,
            Self {
                cacert: Some(_), ..
            } if asked < Mode::Require => Mode::VerifyFull,
            _ if self.cert.is_none() && !params.is_switched_on || asked >= Mode::Require => asked,
            // Database clients check no certificate unless they are told to, so neither does this.
            _ if default == Mode::Prefer => Mode::Require,
            _ => Mode::VerifyFull,
        };
        let ca = self.cacert.clone().or(params.ca).map(Pem::File);
        let ca = ca.or(params.ca_text.map(|text| Pem::Text(text.into())));
        let verify = match mode {
            _ if self.insecure => Verify::Nothing,
            Mode::VerifyFull => Verify::ChainAndName,
            Mode::VerifyCa => Verify::Chain,
            // As in libpq, a CA that is given is used.
            _ if ca.is_some() => Verify::Chain,
            _ => Verify::Nothing,
        };
        let (cert, key) = (
            self.cert.clone().or(params.cert),
            self.key.clone().or(params.key),
        );
        if self.key.is_some() && cert.is_none() {
            return Err(Invalid::new("--key needs --cert"));
        }
        let cert = cert.map(Pem::File).or(params
            .identity_text
            .map(|text| Pem::Text(text.expose().into())));
        let key = key.map(Pem::File);
        if mode != Mode::Disable {
            params
                .unsupported
                .iter()
                .try_for_each(|parameter| self.check_replaces(parameter))?;
        }
        let server_name = self.tls_server_name.clone().or(params.server_name);
        let TlsParams {
            versions,
            omits_sni,
            ..
        } = params;
        Ok((
            mode,
            Tls {
                verify,
                ca,
                cert,
                key,
                server_name,
                versions,
                omits_sni,
            },
        ))
    }

    fn check_replaces(&self, parameter: &Unsupported) -> Result<(), Invalid> {
        let hint = match parameter.subject {
            Subject::Trust if self.cacert.is_none() && !self.insecure => {
                "give the CA as PEM, with --cacert"
            }
            Subject::Identity if self.cert.is_none() => {
                "give the certificate as PEM, with --cert and --key"
            }
            Subject::Demand if !self.insecure => "give the gate a connection string without it",
            _ => return Ok(()),
        };
        Err(Invalid::new(format!("{} is not supported", parameter.name)).hint(hint))
    }
}

impl OptionalTlsArgs {
    pub fn over(&self, params: TlsParams, default: Mode) -> Result<(Mode, Tls), Invalid> {
        self.flags.over(params.verified_if(self.tls), default)
    }

    /// For protocols that start with TLS or have none. `by_scheme` is for one such as `rediss`.
    pub fn if_wanted(&self, params: TlsParams, by_scheme: bool) -> Result<Option<Tls>, Invalid> {
        let (mode, tls) = self.over(params.verified_if(by_scheme), Mode::Disable)?;
        Ok((mode >= Mode::Require).then_some(tls))
    }
}

impl TlsParams {
    /// Only a mode that itself demands TLS can ask for less checking.
    fn verified_if(self, wanted: bool) -> Self {
        if wanted && self.mode < Some(Mode::Require) {
            Self {
                mode: Some(Mode::VerifyFull),
                ..self
            }
        } else {
            self
        }
    }
}

impl Mode {
    pub fn parse(value: &str) -> Result<Self, Invalid> {
        match normalized(value).as_str() {
            "disable" | "disabled" | "none" | "false" => Ok(Self::Disable),
            "allow" => Ok(Self::Allow),
            "prefer" | "preferred" => Ok(Self::Prefer),
            "require" | "required" | "true" | "trust" | "noverify" | "skipverify"
            | "acceptinvalidcerts" => Ok(Self::Require),
            "verifyca" => Ok(Self::VerifyCa),
            "verifyfull" | "verifyidentity" => Ok(Self::VerifyFull),
            _ => Err(Invalid::new(
                "sslmode must be disable, allow, prefer, require, verify-ca or verify-full",
            )),
        }
    }
}
