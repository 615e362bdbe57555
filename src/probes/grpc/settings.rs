//! Where a gRPC server is and how to talk to it, from its address and the flags.

use http::HeaderMap;

use super::args::GrpcArgs;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::dsn::Dsn;
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::net::tls::Tls;
use crate::probes::shared::{header, list};

const HTTP_PORT: u16 = 80;
const HTTPS_PORT: u16 = 443;

/// What an attempt needs to reach one gRPC server.
pub struct GrpcSettings {
    pub endpoint: Endpoint,
    pub tls: Option<Tls>,
    pub headers: HeaderMap,
    /// Names the parts of the URL that are not used.
    pub warning: Option<String>,
}

impl GrpcSettings {
    /// Returns `None` while the address is in a file that has not been read.
    pub fn read(
        address: &Source,
        args: &GrpcArgs,
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        let headers = header::read_all(&args.header, inputs)?;
        list::parse(inputs, address, |text| Self::parse(text, headers, args))
    }

    fn parse(address: &str, headers: HeaderMap, args: &GrpcArgs) -> Result<Self, Invalid> {
        let mut dsn = Dsn::parse_address(&plain_address(address)?)?;
        dsn.expect_scheme(&["grpc", "grpcs", "http", "https", "h2c", "tcp", "unix"])?;
        let is_secure = dsn.has_any_scheme(&["grpcs", "https"]);
        let default_port = if is_secure {
            Some(HTTPS_PORT)
        } else if dsn.has_scheme("http") {
            Some(HTTP_PORT)
        } else {
            None
        };
        let endpoint = dsn.endpoint(default_port)?;
        let warning = unused_parts_warning(&dsn);
        let tls = args.tls.if_wanted(dsn.take_tls()?, is_secure)?;
        Ok(Self {
            endpoint,
            tls,
            headers,
            warning,
        })
    }
}

/// Turns gRPC's own ways to name a server, such as `dns:///orders:50051` and `:50051`, into an
/// ordinary address or a socket's path.
fn plain_address(text: &str) -> Result<String, Invalid> {
    let text = unquoted(text);
    let text = text
        .strip_prefix("dns:///")
        .or_else(|| text.strip_prefix("passthrough:///"))
        .unwrap_or(text);
    let is_port = |digits: &str| digits.parse::<u16>().is_ok();
    match text.split_once(':') {
        Some(("", port)) if is_port(port) => Ok(format!("localhost:{port}")),
        Some(("unix", path)) if path.starts_with('/') => {
            Ok(format!("/{}", path.trim_start_matches('/')))
        }
        // With a port after it, such a word is just a host's name.
        Some((scheme @ ("dns" | "unix" | "unix-abstract" | "xds"), rest)) if !is_port(rest) => {
            let message = format!("this form of {scheme}: is not supported");
            Err(Invalid::new(message).hint("give HOST:PORT, or a socket's absolute path"))
        }
        _ => Ok(text.into()),
    }
}

fn unused_parts_warning(dsn: &Dsn) -> Option<String> {
    let mut warnings = Vec::new();
    if dsn.user.is_some() || dsn.password.is_some() {
        warnings.push("the URL's login was not sent; give it with -H");
    }
    if dsn.database.is_some() {
        warnings.push("the URL's path was not used; name a service with --service");
    }
    (!warnings.is_empty()).then(|| warnings.join("; "))
}
