//! Which versions of TLS a connection string allows.

use rustls::SupportedProtocolVersion;
use rustls::version::{TLS12, TLS13};

use crate::base::invalid::Invalid;

/// The default allows both of the versions that rustls has.
#[derive(Clone, Copy, Default)]
pub struct Versions {
    excludes_1_2: bool,
    excludes_1_3: bool,
}

impl Versions {
    pub fn at_least(self, version: &str) -> Result<Self, Invalid> {
        let lowest = minor(version)?;
        self.keep(|own| own >= lowest)
    }

    pub fn at_most(self, version: &str) -> Result<Self, Invalid> {
        let highest = minor(version)?;
        self.keep(|own| own <= highest)
    }

    pub fn among(self, list: &str) -> Result<Self, Invalid> {
        let listed = list
            .split([',', '|'])
            .map(minor)
            .collect::<Result<Vec<_>, _>>()?;
        self.keep(|own| listed.contains(&own))
    }

    pub(super) fn allowed(self) -> Vec<&'static SupportedProtocolVersion> {
        let all = [(&TLS13, self.excludes_1_3), (&TLS12, self.excludes_1_2)];
        all.into_iter()
            .filter(|(_, is_excluded)| !is_excluded)
            .map(|(version, _)| version)
            .collect()
    }

    fn keep(mut self, allows: impl Fn(u8) -> bool) -> Result<Self, Invalid> {
        self.excludes_1_2 |= !allows(2);
        self.excludes_1_3 |= !allows(3);
        if self.excludes_1_2 && self.excludes_1_3 {
            return Err(Invalid::new(
                "it allows neither TLS 1.2 nor 1.3, and no other is supported",
            ));
        }
        Ok(self)
    }
}

/// The 2 of `TLSv1.2`, `TLS 1.2` or .NET's `Tls12`.
fn minor(version: &str) -> Result<u8, Invalid> {
    match version
        .to_lowercase()
        .replace([' ', '.', '_', 'v'], "")
        .trim_start_matches("tls")
    {
        "" | "1" | "10" => Ok(0),
        "11" => Ok(1),
        "12" => Ok(2),
        "13" => Ok(3),
        _ => Err(Invalid::new("expected a version such as TLSv1.2")),
    }
}
