//! What a program may repeat in its error, and must be masked there.

use crate::base::secret::{is_sensitive_name, remember};
use crate::dsn::Dsn;

pub fn remember_variables() {
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if is_sensitive_name(&name.to_string_lossy()) {
            remember(&value);
        }
        remember_password_in(&value);
    }
}

/// Any argument may be a password, but for a path that is not an option's value.
pub fn remember_arguments(arguments: &[String]) {
    let mut after_option = false;
    for argument in arguments {
        if after_option || !argument.starts_with(['/', '.']) {
            remember(argument);
        }
        remember_password_in(argument);
        argument.split_once(['=', ':']).into_iter().for_each(|(_, value)| remember(value));
        argument.strip_prefix("-p").into_iter().for_each(remember);
        after_option = argument.starts_with('-');
    }
}

fn remember_password_in(text: &str) {
    if let Ok(Dsn { password: Some(password), .. }) = Dsn::parse(text) {
        remember(password.expose());
    }
}
