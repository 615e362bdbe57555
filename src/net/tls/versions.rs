//! Which versions of TLS a connection string allows.

use rustls::SupportedProtocolVersion;
use rustls::version::{TLS12, TLS13};

use crate::base::invalid::Invalid;

/// The versions of TLS that may be used. The default allows 1.2 and 1.3, which are all that rustls
/// has. Each method narrows the set, and fails if no version is left.
#[derive(Clone, Copy, Default)]
pub struct Versions {
    excludes_1_2: bool,
    excludes_1_3: bool,
}

impl Versions {
    pub fn at_least(self, version: &str) -> Result<Self, Invalid> {
        let lowest = minor_version(version)?;
        self.keep(|minor| minor >= lowest)
    }

    pub fn at_most(self, version: &str) -> Result<Self, Invalid> {
        let highest = minor_version(version)?;
        self.keep(|minor| minor <= highest)
    }

    /// Keeps the versions in a list that commas or `|` separate.
    pub fn among(self, list: &str) -> Result<Self, Invalid> {
        let listed = list
            .split([',', '|'])
            .map(minor_version)
            .collect::<Result<Vec<_>, _>>()?;
        self.keep(|minor| listed.contains(&minor))
    }

    pub(super) fn allowed(self) -> Vec<&'static SupportedProtocolVersion> {
        let mut allowed = Vec::new();
        if !self.excludes_1_3 {
            allowed.push(&TLS13);
        }
        if !self.excludes_1_2 {
            allowed.push(&TLS12);
        }
        allowed
    }

    fn keep(mut self, allows_minor: impl Fn(u8) -> bool) -> Result<Self, Invalid> {
        self.excludes_1_2 |= !allows_minor(2);
        self.excludes_1_3 |= !allows_minor(3);
        if self.excludes_1_2 && self.excludes_1_3 {
            return Err(Invalid::new(
                "it allows neither TLS 1.2 nor 1.3, and no other is supported",
            ));
        }
        Ok(self)
    }
}

/// Returns the minor number of a version: the 2 of `TLSv1.2`, `TLS 1.2` or .NET's `Tls12`.
fn minor_version(version: &str) -> Result<u8, Invalid> {
    let compact = version.to_lowercase().replace([' ', '.', '_', 'v'], "");
    match compact.trim_start_matches("tls") {
        "" | "1" | "10" => Ok(0),
        "11" => Ok(1),
        "12" => Ok(2),
        "13" => Ok(3),
        _ => Err(Invalid::new("expected a version such as TLSv1.2")),
    }
}
