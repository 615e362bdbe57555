//! Sending one HTTP request, for the `http` probe and for reports.

mod address;
mod body;
mod header;
mod lookup;
mod proxy;
mod route;

pub use self::address::{Address, display};
pub use self::body::start_of_body;
pub use self::header::{USER_AGENT, basic_login, retry_after, secret_header};
pub use self::lookup::Override;
pub use self::proxy::ProxySettings;
pub use self::route::{Route, count_targets};
