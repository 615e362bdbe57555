//! URLs: libpq's, JDBC's, SQLAlchemy's and Prisma's, and `[user:password@]host[:port][/database]`.

use super::{Dsn, HOST_KEYS, PASSWORD_KEYS, PORT_KEYS, hosts, is_known, names, schemes};
use crate::base::invalid::Invalid;
use crate::base::text::{non_empty, normalized};
use crate::net::syntax::{ambiguous_at_sign, percent_decoded};

pub fn parse(text: &str, dsn: &mut Dsn) -> Result<(), Invalid> {
    if text.contains(['\n', '\r']) {
        return Err(Invalid::new("the connection string has more than one line"));
    }
    let (scheme, rest) = split_scheme(text)?;
    dsn.scheme = scheme
        .split([':', '+'])
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect();

    // SQL Server's JDBC URLs put their parameters after semicolons.
    let rest = if dsn.has_scheme("sqlserver") && dsn.has_scheme("jdbc") {
        rest.split(';').take(1).collect()
    } else {
        rest
    };

    let (userinfo, rest) = match userinfo_end(&rest)? {
        Some(at) => (&rest[..at], &rest[at + 1..]),
        None => ("", &*rest),
    };
    // Without a scheme it is not a URL, and Go's MySQL driver takes `%` as it stands.
    let unescape = |text: &str| {
        if scheme.is_empty() {
            text.to_owned()
        } else {
            percent_decoded(text)
        }
    };
    let (user, password) = userinfo.split_once(':').unwrap_or((userinfo, ""));
    dsn.set("password", unescape(password))?;

    dsn.user = name(unescape(user))?;
    if scheme.is_empty() {
        names::check_no_broken_scheme(text)?;
    }

    let (authority, path, query) = split_location(rest);
    if authority.is_empty() && (dsn.has_scheme("unix") || dsn.has_scheme("socket")) {
        dsn.set_hosts(&format!("/{}", percent_decoded(path)))?;
        return parse_query(query, dsn);
    }
    if !dsn.is_address || is_database(dsn) {
        names::check_unescaped(user, path)?;
    }
    match authority.strip_prefix(':') {
        Some(port) if !port.contains(':') => dsn.set_ports(port)?,
        _ => dsn.set_hosts(&percent_decoded(authority))?,
    }
    dsn.database = name(percent_decoded(path))?;
    parse_query(query, dsn)
}

fn name(decoded: String) -> Result<Option<String>, Invalid> {
    if decoded.contains('\0') {
        return Err(Invalid::new("the connection string holds a NUL character"));
    }
    Ok(non_empty(&decoded).map(str::to_owned))
}

fn is_database(dsn: &Dsn) -> bool {
    dsn.scheme.iter().any(|word| schemes::is_database(word))
}

fn parse_query(query: &str, dsn: &mut Dsn) -> Result<(), Invalid> {
    // Java's and Python's drivers read `+` as a space; libpq does not.
    let plus_is_space = dsn.scheme.len() > 1;
    let mut after_password = false;
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = match pair.split_once('=') {
            Some((key, value)) => (percent_decoded(key.trim_start_matches("amp;")), value),
            None if after_password => {
                return Err(
                    Invalid::new("a parameter has no value").hint("write & in a password as %26")
                );
            }
            None => continue,
        };
        after_password |= PASSWORD_KEYS.contains(&normalized(&key).as_str());
        let is_location = [&HOST_KEYS[..], &PORT_KEYS]
            .concat()
            .contains(&normalized(&key).as_str());
        if is_location && dsn.is_address && !is_database(dsn) {
            continue;
        }
        dsn.set(
            &key,
            if plus_is_space {
                percent_decoded(&value.replace('+', " "))
            } else {
                percent_decoded(value)
            },
        )?;
    }
    Ok(())
}

fn split_scheme(text: &str) -> Result<(&str, String), Invalid> {
    let is_word = |word: &str| {
        word.chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
    };
    let is_java = ["jdbc:", "r2dbc:"].iter().any(|prefix| {
        text.get(..prefix.len())
            .is_some_and(|own| own.eq_ignore_ascii_case(prefix))
    });
    Ok(match text.split_once("://") {
        Some((scheme, rest)) if is_word(scheme) || is_java && scheme.split(':').all(is_word) => {
            (scheme, rest.into())
        }
        // `jdbc:postgresql:todo` is on this machine.
        _ => match text.strip_prefix("jdbc:postgresql:") {
            Some(database) => (
                "jdbc:postgresql",
                format!("localhost/{}", database.trim_start_matches('/')),
            ),
            None if is_java => {
                return Err(Invalid::new(
                    "this JDBC URL is not of the form SCHEME://HOST",
                ));
            }
            None => ("", text.into()),
        },
    })
}

/// The hosts, the path and the query.
pub fn split_location(text: &str) -> (&str, &str, &str) {
    let socket_end = text
        .strip_prefix("unix(")
        .and_then(|_| text.find(')'))
        .unwrap_or(0);
    let (authority, rest) = text.split_at(
        text[socket_end..]
            .find(['/', '?'])
            .map_or(text.len(), |at| socket_end + at),
    );
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    (authority, path.strip_prefix('/').unwrap_or(path), query)
}

/// Charts paste passwords in unescaped, so the last `@` ends the password, unless the text is
/// also valid with that `@` in a parameter or in the database's name.
pub fn userinfo_end(text: &str) -> Result<Option<usize>, Invalid> {
    let Some(last) = text.rfind('@') else {
        return Ok(None);
    };
    let could_be_password = text[..last]
        .split(['/', '?'])
        .next()
        .is_some_and(|start| start.contains(':'));
    let after_last = text[last + 1..].split('&').next().unwrap_or_default();
    let server_follows =
        after_last.contains(['/', ':']) && hosts::parse(split_location(after_last).0).is_ok();

    let earlier_ends =
        std::iter::once(None).chain(text[..last].match_indices('@').map(|(at, _)| Some(at)));
    for end in earlier_ends {
        let (authority, path, query) = split_location(&text[end.map_or(0, |at| at + 1)..]);
        if authority.contains('@') || hosts::parse(&percent_decoded(authority)).is_err() {
            continue;
        }
        let key_of = |pair: &str| {
            pair.split_once('=')
                .map(|(key, _)| normalized(key))
                .unwrap_or_default()
        };
        let keys: Vec<String> = query
            .split('&')
            .filter(|pair| pair.contains('@'))
            .map(key_of)
            .collect();
        let in_known_values = !path.contains('@') && keys.iter().all(|key| is_known(key));
        let is_the_password =
            end.is_none() && keys.iter().any(|key| PASSWORD_KEYS.contains(&key.as_str()));
        match (in_known_values, server_follows) {
            _ if !could_be_password => return Ok(end),
            // A second login, after the one before the host.
            _ if end.is_some() && keys.iter().any(|key| key == "user") => {
                return Err(ambiguous_at_sign());
            }
            (true, false) => return Ok(end),
            (true, true) if is_the_password => return Ok(end),
            (false, true) => {}
            (true, true) | (false, false) => return Err(ambiguous_at_sign()),
        }
    }
    Ok(Some(last))
}
