//! Where to connect, and what to send there.

use super::escapes::{escape, unescape};
use super::schemes;
use crate::base::invalid::Invalid;
use crate::base::secret;
use crate::base::source::Source;
use crate::dsn::Dsn;
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::probes::shared::list;

/// What an attempt needs to reach one port or socket.
pub struct TcpSettings {
    pub endpoint: Endpoint,
    /// The bytes of `--send`.
    pub request: Option<Vec<u8>>,
    /// Names what the URL asks for that a connection does not check.
    pub warning: Option<String>,
}

impl TcpSettings {
    /// Returns `None` while the address is in a file that has not been read.
    pub fn read(
        address: &Source,
        send: &Option<Source>,
        has_tls: bool,
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        let request = inputs.read_option(send)?.as_deref().map(unescape);
        if let Some(request) = &request {
            remember_arguments(request);
        }
        list::parse(inputs, address, |text| {
            let dsn = Dsn::parse_address(text)?;
            Ok(Self {
                endpoint: schemes::endpoint(&dsn)?,
                request,
                warning: schemes::unchecked_warning(dsn, has_tls),
            })
        })
    }
}

/// Any word after the first may be a secret, as in `AUTH PASSWORD`, and a server may echo it. An
/// answer is printed with escapes, so the words are remembered in that form.
fn remember_arguments(request: &[u8]) {
    for word in escape(request).split_whitespace().skip(1) {
        secret::remember(word);
    }
}
