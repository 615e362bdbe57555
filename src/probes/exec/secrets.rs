//! What a program may repeat in its error, and must be masked there.

use crate::base::secret::{is_sensitive_name, looks_like_secret, remember};
use crate::dsn::Dsn;

/// Options that take a password or a token in common clients, such as redis-cli's `-a`.
const SECRET_OPTIONS: [&str; 9] = ["--user", "-a", "-k", "-p", "-P", "-t", "-u", "-w", "-W"];

pub fn remember_variables() {
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        let is_path = value.starts_with('/')
            && (name == "PWD" || name == "OLDPWD" || !is_sensitive_name(&name));
        // Kubernetes gives every container the names and addresses of its Services.
        let is_address = name.contains("HOST") || name.contains("_PORT");
        if !is_path && (is_sensitive_name(&name) || looks_like_secret(&value) && !is_address) {
            remember(without_scheme(&value));
        }
        remember_password_in(&value);
    }
}

/// The words of a script for `sh -c` count too.
pub fn remember_arguments(arguments: &[String]) {
    remember_words(arguments.iter().map(String::as_str));
    for script in arguments.iter().filter(|argument| argument.contains(' ')) {
        remember_words(
            script
                .split_whitespace()
                .map(|word| word.trim_matches(['"', '\'', ';'])),
        );
    }
}

fn remember_words<'a>(words: impl Iterator<Item = &'a str>) {
    let mut is_expected = false;
    for word in words {
        let (name, value) = word.split_once(['=', ':']).unwrap_or_default();
        let is_path = |text: &str| text.starts_with(['/', '.']);
        for (part, is_named_secret) in [
            (word, is_expected),
            (value, is_expected || is_sensitive_name(name)),
        ] {
            if is_named_secret || looks_like_secret(part) && !is_path(part) && !part.contains(' ') {
                remember(if is_named_secret {
                    part
                } else {
                    without_scheme(part)
                });
            }
        }
        word.strip_prefix("-p").into_iter().for_each(remember);
        remember_password_in(word);
        is_expected = SECRET_OPTIONS.contains(&word) || value.is_empty() && is_sensitive_name(word);
    }
}

/// The start of a secret is masked, and `postgres` is also a role and a host.
fn without_scheme(text: &str) -> &str {
    text.split_once("://")
        .filter(|(scheme, _)| !looks_like_secret(scheme))
        .map_or(text, |(_, rest)| rest)
}

fn remember_password_in(text: &str) {
    if let Ok(Dsn {
        password: Some(password),
        ..
    }) = Dsn::parse(text)
    {
        remember(password.expose());
    }
}
