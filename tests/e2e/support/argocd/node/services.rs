//! The part of DNS and kube-proxy. Each Service has a name and a loopback address in the cluster's
//! network, which refuses connections unless one of the Service's Pods is ready.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;

use super::cached_list;
use crate::support::helm::{items, text};
use crate::support::namespace::Namespace;
use crate::support::network::{Bridge, Network};
use crate::support::nginx::Nginx;

static ANSWERS_200: LazyLock<Nginx> = LazyLock::new(|| Nginx::start("return 200;"));

pub struct Proxy<'a> {
    namespace: &'a Namespace<'a>,
    addresses: BTreeMap<String, Ipv4Addr>,
    /// By a Service's address and the backend's port.
    bridges: BTreeMap<(SocketAddr, u16), Bridge>,
}

impl<'a> Proxy<'a> {
    pub fn new(namespace: &'a Namespace<'a>) -> Self {
        Self {
            namespace,
            addresses: BTreeMap::new(),
            bridges: BTreeMap::new(),
        }
    }

    /// Returns the text of /etc/hosts.
    pub fn update(&mut self, pods: &[Value], backends: &BTreeMap<String, u16>) -> String {
        let (mut hosts, mut routes) = (String::new(), Vec::new());
        for service in cached_list(self.namespace, "v1/services") {
            let name = text(&service["metadata"]["name"]);
            let address = *self
                .addresses
                .entry(name.into())
                .or_insert_with(new_address);
            let long = format!("{name}.{}", self.namespace.name);
            hosts += &format!("{address} {name} {long} {long}.svc {long}.svc.cluster.local\n");
            if pods.iter().any(|pod| is_endpoint(pod, &service)) {
                let backend = backends
                    .get(name)
                    .copied()
                    .unwrap_or_else(|| ANSWERS_200.port);
                let ports = items(&service["spec"]["ports"])
                    .map(|port| port["port"].as_u64().unwrap() as u16);
                routes.extend(ports.map(|port| (SocketAddr::from((address, port)), backend)));
            }
        }
        self.bridges.retain(|route, _| routes.contains(route));
        for route @ (address, backend) in routes {
            let (from, to) = (
                self.namespace.cluster.network,
                (Ipv4Addr::LOCALHOST, backend).into(),
            );
            self.bridges
                .entry(route)
                .or_insert_with(|| Bridge::new((from, address), (Network::Host, to)));
        }
        hosts
    }
}

fn new_address() -> Ipv4Addr {
    static NEXT: AtomicU32 = AtomicU32::new(Ipv4Addr::new(127, 96, 0, 1).to_bits());
    NEXT.fetch_add(1, Ordering::Relaxed).into()
}

fn is_endpoint(pod: &Value, service: &Value) -> bool {
    let selects = |labels: &serde_json::Map<_, _>| {
        labels
            .iter()
            .all(|(key, value)| pod["metadata"]["labels"][key] == *value)
    };
    service["spec"]["selector"].as_object().is_some_and(selects)
        && items(&pod["status"]["conditions"])
            .any(|it| it["type"] == "Ready" && it["status"] == "True")
}
