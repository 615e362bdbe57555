//! A list in one target counts as several targets.
//!
//! There are two kinds: whole URLs (`http://a/,http://b/`), and hosts that share the rest of the text
//! (`a:1,b:2`, `mongodb://app:pw@a,b/todo`). Whole URLs may also have `;` between them, as in Celery. Any other
//! comma stays a comma.

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::dsn;
use crate::inputs::Inputs;

/// A source for each member of each list. A `file:` value is not known yet, so read targets with [`parse`].
pub fn expand(targets: &[Source], inputs: &Inputs) -> Result<Vec<Source>, Invalid> {
    expand_with(members, targets, inputs)
}

/// For PostgreSQL, where the hosts of one string are alternatives.
pub fn expand_urls(targets: &[Source], inputs: &Inputs) -> Result<Vec<Source>, Invalid> {
    expand_with(
        |text| urls(text).into_iter().map(Into::into).collect(),
        targets,
        inputs,
    )
}

/// As `Inputs::parse`, but a list in a file is refused, since the targets were counted before it was read.
pub fn parse<T>(
    inputs: &Inputs,
    target: &Source,
    parser: impl FnOnce(&str) -> Result<T, Invalid>,
) -> Result<Option<T>, Invalid> {
    inputs.parse(target, |text| match members(text).as_slice() {
        [member] => parser(member),
        _ => Err(not_expanded()),
    })
}

/// Refuses a list of URLs, which can only have come from a file.
pub fn check_one_url(text: &str) -> Result<(), Invalid> {
    if urls(text).len() > 1 {
        Err(not_expanded())
    } else {
        Ok(())
    }
}

/// For a target that was taken as one, though it may be meant as a list.
pub fn warning(inputs: &Inputs, target: &Source) -> Option<String> {
    let text = inputs.read(target).ok()??;
    let starts_with_server = |rest: &str| {
        let server = rest
            .split_once('/')
            .and_then(|(server, _)| server.rsplit_once(':'));
        server.is_some_and(|(host, port)| !host.contains('@') && port.parse::<u16>().is_ok())
    };
    text.split([',', ';', ' '])
        .skip(1)
        .any(|rest| dsn::starts_with_scheme(rest) || starts_with_server(rest))
        .then(|| {
            "this was taken as one URL; give a list as separate targets, or write a comma in a URL as %2C"
                .into()
        })
}

fn not_expanded() -> Invalid {
    Invalid::new("the value is a list of several targets")
        .hint("a list works as a target or in env:NAME, but not in file:PATH")
}

fn expand_with(
    split: fn(&str) -> Vec<String>,
    targets: &[Source],
    inputs: &Inputs,
) -> Result<Vec<Source>, Invalid> {
    let mut expanded = Vec::new();
    for target in targets {
        let text = if matches!(target, Source::File(_)) {
            None
        } else {
            inputs.read(target)?
        };
        match text.as_deref().map(split) {
            Some(members) if members.len() > 1 => {
                expanded.extend(members.into_iter().map(Source::Text))
            }
            _ => expanded.push(target.clone()),
        }
    }
    Ok(expanded)
}

/// The text itself if it is not a list.
pub fn members(text: &str) -> Vec<String> {
    urls(text)
        .into_iter()
        .flat_map(dsn::for_each_host)
        .collect()
}

fn urls(whole: &str) -> Vec<&str> {
    let text = unquoted(whole);
    let last_at_sign = text.rfind('@');
    let (mut urls, mut start) = (Vec::new(), 0);
    for (comma, _) in text
        .match_indices([',', ';'])
        .filter(|(at, _)| dsn::starts_with_scheme(&text[at + 1..]))
    {
        let url = text[start..comma].trim();
        let comma_is_inside = match dsn::after_hosts(url) {
            // It is in a query, or in a path that holds URLs.
            Some(rest) => rest.contains(['?', '#']) || rest.contains("://"),
            // It is in a password, or in a `key=value` string.
            None => last_at_sign > Some(comma) || url.contains(['?', '=']),
        };
        if comma_is_inside {
            break;
        }
        urls.push(url);
        start = comma + 1;
    }
    if urls.is_empty() {
        return vec![whole];
    }
    // A template's loop leaves a comma at the end.
    urls.push(
        text[start..]
            .strip_suffix(',')
            .unwrap_or(&text[start..])
            .trim(),
    );
    urls
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_list_is_split() {
        for (text, expected) in [
            ("a:9092,b:9092", "a:9092 b:9092"),
            (" 'a:1, b:2,'\n", "a:1 b:2"),
            ("a:1,", "a:1"),
            ("a,[::1]:2,::1", "a [::1]:2 ::1"),
            ("/run/a,/run/b,c:1", "/run/a /run/b c:1"),
            ("a:1,/run/b", "a:1 /run/b"),
            ("a:1,b:2/chroot", "a:1/chroot b:2/chroot"),
            (
                "a:1,b:2,password=x,ssl=true",
                "a:1,password=x,ssl=true b:2,password=x,ssl=true",
            ),
            (
                "mongodb://u:p,q@a,b:2/d?t=x,y",
                "mongodb://u:p,q@a/d?t=x,y mongodb://u:p,q@b:2/d?t=x,y",
            ),
            ("jdbc:mysql://a,b/d", "jdbc:mysql://a/d jdbc:mysql://b/d"),
            ("http://a/,http://b/", "http://a/ http://b/"),
            (
                "http://a/x,y, https://b?z=1,2",
                "http://a/x,y https://b?z=1,2",
            ),
            ("a/x,http://b,http://c/,", "a/x http://b http://c/"),
            (
                "SASL_SSL://a:1,SASL_SSL://b:2,c:3",
                "SASL_SSL://a:1 SASL_SSL://b:2 SASL_SSL://c:3",
            ),
            (
                "nats://u:p?q@a,nats://u:p?q@b",
                "nats://u:p?q@a nats://u:p?q@b",
            ),
            ("unix:///run/a,unix:///run/b", "unix:///run/a unix:///run/b"),
            (
                "amqp://u:p@a//;amqp://u:p@b//",
                "amqp://u:p@a// amqp://u:p@b//",
            ),
            ("http://a:x,http://b", "http://a:x http://b"),
        ] {
            assert_eq!(members(text).join(" "), expected, "{text}");
        }
    }

    #[test]
    fn any_other_comma_stays() {
        for text in [
            "http://a/x,y",
            "http://a/x,",
            "a/x,/y",
            "http://a?x=1,2",
            "http://a#x,y",
            "http://a/?next=http://b,http://c",
            "http://a/fetch/http://b,http://c",
            "http://u:p,q@a/",
            "http://u:p,http://q@a/",
            "u:p,/q@a:1",
            "redis://a,b@c",
            "a:6379,password=x",
            "a:6379,password=x,y://z",
            "a,1433",
            "tcp:a,1433",
            "Server=a,1433;Password=x,y://z",
            "host=a,b port=1",
            "postgresql://a,b/d",
            "mysql://a,/d",
            "a:1,,b:2",
        ] {
            assert_eq!(members(text), [text]);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn never_panics(text in "(a://|b:1|[,,/?@=:é '])*") {
            prop_assert!(!members(&text).is_empty());
        }
    }
}
