//! From a kubeconfig's settings to an HTTP client. kube's own leaves Nagle's algorithm on, which holds up
//! the first request of each connection for 40 ms, and gives no typed error for a failed lookup.

use hyper_util::client::legacy;
use hyper_util::client::legacy::connect::dns::Name;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::rt::TokioExecutor;
use kube::client::ConfigExt;
use kube::{Client, Config, Error};
use tower::{BoxError, ServiceBuilder};

use crate::net::http::Address;
use crate::net::resolve;

/// hyper would let each connection's buffer grow to 400 KiB.
const READ_BUFFER: usize = 32 << 10;

/// Blocks: it may read certificates.
pub fn build(config: Config) -> Result<Client, Error> {
    let lookup = tower::service_fn(|name: Name| {
        Box::pin(async move { resolve(name.as_str(), 0).await.map(Vec::into_iter) })
    });
    let mut tcp = HttpConnector::new_with_resolver(lookup);
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let direct = config.rustls_https_connector_with_connector(tcp)?;
    let Some(proxy) = &config.proxy_url else { return over(direct, &config) };

    let unsupported = |_| Error::ProxyProtocolUnsupported { proxy_url: proxy.clone().into() };
    let mut tunnel = Tunnel::new(proxy.clone(), direct);
    if let Some(login) = Address::parse(&proxy.to_string()).map_err(unsupported)?.login {
        tunnel = tunnel.with_auth(login);
    }
    over(config.rustls_https_connector_with_connector(tunnel)?, &config)
}

fn over(connector: impl Connect + Clone + Send + Sync + 'static, config: &Config) -> Result<Client, Error> {
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(legacy::Builder::new(TokioExecutor::new()).http1_max_buf_size(READ_BUFFER).build(connector));
    Ok(Client::new(service, &config.default_namespace))
}
