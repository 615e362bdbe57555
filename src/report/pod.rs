//! Where this process runs.

use crate::base::variable::variable;

/// Returns the name of this process's Pod, from the downward API, or else the name of the host.
pub fn pod_name() -> Option<String> {
    variable("POD_NAME").or_else(|| whoami::hostname().ok())
}
