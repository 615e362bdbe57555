//! The one TLS configuration, for every probe.

mod cache;
mod certificate;
mod connector;
mod files;
mod inline;
mod options;
mod provider;
mod settings;
mod verify;
mod versions;

pub use self::certificate::end_point_digest;
pub use self::connector::Connector;
pub use self::options::{Mode, OptionalTlsArgs, Subject, TlsArgs, TlsParams, Unsupported};
use self::provider::provider;
pub use self::settings::Tls;
pub use self::verify::Verify;
use self::verify::server_name;
pub use self::versions::Versions;
