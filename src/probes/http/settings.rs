//! The request for one URL, and the route that it takes.

use std::time::Duration;

use super::args::HttpArgs;
use super::connection::ConnectionArgs;
use super::outgoing::Outgoing;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::engine::{Dependency, Needs};
use crate::inputs::Inputs;
use crate::net::http::{Address, Route};
use crate::probes::shared::list;

/// What an attempt needs to send its first request.
#[derive(Clone)]
pub struct HttpSettings {
    pub outgoing: Outgoing,
    pub route: Route,
}

impl HttpSettings {
    /// Returns `None` while the URL is in a file that has not been read.
    pub fn read(
        url: &Source,
        args: &HttpArgs,
        attempt_limit: Duration,
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        let mut route = args.connection.route(attempt_limit, inputs)?;
        route.user_agent = args.request.user_agent();
        let address = list::parse(inputs, url, Address::parse)?;
        let outgoing = args.request.read(address, inputs)?;
        Ok(outgoing.map(|outgoing| Self { outgoing, route }))
    }

    pub fn is_plain_http(&self) -> bool {
        self.outgoing.url.scheme() == "http"
    }

    /// The target needs the URL's host, unless a flag leads the connection elsewhere.
    pub fn needs(&self, connection: &ConnectionArgs) -> Needs {
        if connection.goes_elsewhere() {
            return Needs::nothing();
        }
        let host = self.outgoing.url.host_str().unwrap_or_default();
        Needs::one(Dependency::Server(host.trim_matches(['[', ']']).into()))
    }
}
