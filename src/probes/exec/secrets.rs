//! Finding the secrets that a program is given, so that they are masked if its error repeats them.

use crate::base::secret::{is_sensitive_name, looks_like_secret, remember};
use crate::dsn::Dsn;

/// Options that take a password or a token in common clients, such as redis-cli's `-a`.
const SECRET_OPTIONS: [&str; 9] = ["--user", "-a", "-k", "-p", "-P", "-t", "-u", "-w", "-W"];

/// Remembers the secrets in the environment, which the program inherits.
pub fn remember_variables() {
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if is_secret_variable(&name.to_string_lossy(), &value) {
            remember(without_scheme(&value));
        }
        remember_password_in(&value);
    }
}

fn is_secret_variable(name: &str, value: &str) -> bool {
    let is_path = value.starts_with('/');
    if is_sensitive_name(name) {
        // These two only look like the names of passwords.
        let is_working_directory = is_path && matches!(name, "PWD" | "OLDPWD");
        return !is_working_directory;
    }
    // Kubernetes gives every container the names and addresses of its Services.
    let is_address = name.contains("HOST") || name.contains("_PORT");
    looks_like_secret(value) && !is_path && !is_address
}

/// Remembers the secrets in the program's arguments, and in the words of a script for `sh -c`.
pub fn remember_arguments(arguments: &[String]) {
    remember_words(arguments.iter().map(String::as_str));
    for script in arguments.iter().filter(|argument| argument.contains(' ')) {
        let words = script.split_whitespace();
        remember_words(words.map(|word| word.trim_matches(['"', '\'', ';'])));
    }
}

fn remember_words<'a>(words: impl Iterator<Item = &'a str>) {
    let mut follows_secret_option = false;
    for word in words {
        // The word may be `NAME=VALUE`, or `NAME:VALUE` as in a header or a login.
        let (name, value) = word.split_once(['=', ':']).unwrap_or_default();
        if follows_secret_option {
            remember(word);
        } else {
            remember_if_it_looks_secret(word);
        }
        if follows_secret_option || is_sensitive_name(name) {
            remember(value);
        } else {
            remember_if_it_looks_secret(value);
        }
        // mysql takes its password as `-pPASSWORD`.
        if let Some(password) = word.strip_prefix("-p") {
            remember(password);
        }
        remember_password_in(word);
        follows_secret_option =
            SECRET_OPTIONS.contains(&word) || (value.is_empty() && is_sensitive_name(word));
    }
}

fn remember_if_it_looks_secret(text: &str) {
    let is_path = text.starts_with(['/', '.']);
    if looks_like_secret(text) && !is_path && !text.contains(' ') {
        remember(without_scheme(text));
    }
}

/// Drops a URL's scheme. Even the start of a secret is masked, so a secret that began with
/// `postgres` would hide every role and host of that name.
fn without_scheme(text: &str) -> &str {
    match text.split_once("://") {
        Some((scheme, rest)) if !looks_like_secret(scheme) => rest,
        _ => text,
    }
}

/// Remembers the password of `text`, if that is a connection string.
fn remember_password_in(text: &str) {
    if let Ok(dsn) = Dsn::parse(text)
        && let Some(password) = dsn.password
    {
        remember(password.expose());
    }
}
