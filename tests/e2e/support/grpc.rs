//! tonic's gRPC health server.

use tokio::runtime::Builder;
use tokio::sync::oneshot;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic_health::ServingStatus;
use tonic_health::server::{HealthReporter, health_reporter};

pub struct Grpc {
    reporter: HealthReporter,
    _stop: oneshot::Sender<()>,
}

impl Grpc {
    /// The server as a whole is SERVING.
    pub fn on(port: u16) -> Self {
        let (reporter, service) = health_reporter();
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let incoming =
            runtime.block_on(async { TcpIncoming::bind(([127, 0, 0, 1], port).into()).unwrap() });
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            runtime.spawn(Server::builder().serve_with_incoming(service, incoming));
            runtime.block_on(stopped)
        });
        Self {
            reporter,
            _stop: stop,
        }
    }

    pub fn set(&self, service: &str, status: ServingStatus) {
        Builder::new_current_thread()
            .build()
            .unwrap()
            .block_on(self.reporter.set_service_status(service, status));
    }
}
