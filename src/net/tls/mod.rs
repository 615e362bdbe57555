//! The one TLS configuration, for every probe.

mod cache;
mod certificate;
mod connector;
mod files;

mod options;
mod provider;
mod settings;
mod verify;
mod versions;

pub use self::certificate::end_point_digest;
pub use self::connector::Connector;
pub use self::files::Pem;
pub use self::options::{Mode, OptionalTlsArgs, TlsArgs, TlsParams, TlsSubject, Unsupported};

pub use self::settings::Tls;
pub use self::verify::Verify;

pub use self::versions::Versions;
