//! An HTTP URL, with its secrets set apart.

use reqwest::header::HeaderValue;
use url::{ParseError, Position, Url};

use super::header::basic_login;
use crate::base::invalid::Invalid;
use crate::base::secret::remember_if_secret;
use crate::base::text::unquoted;
use crate::net::syntax::{ambiguous_at_sign, check_host, percent_decoded};

#[derive(Clone)]
pub struct Address {
    /// Without user and password.
    pub url: Url,
    pub login: Option<HeaderValue>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let text = unquoted(text);
        let (scheme, rest) = match text.split_once("://") {
            Some((scheme, rest)) if !scheme.contains([':', '/', '?', '@']) => {
                (scheme.to_lowercase(), rest)
            }
            _ => ("http".into(), text),
        };
        if scheme != "http" && scheme != "https" {
            return Err(Invalid::new("the URL must start with http:// or https://"));
        }
        if rest.starts_with('/') || rest.contains(char::is_control) {
            return Err(Invalid::new("the URL must be one line, and name a host"));
        }
        let (userinfo, rest) = split_userinfo(rest)?;
        let url = Url::parse(&format!("{scheme}://{rest}")).map_err(|error| match error {
            ParseError::IdnaError => {
                let problem = Invalid::new("the URL's host is not a valid name");
                if rest.is_ascii() {
                    problem
                } else {
                    problem.hint("write an international one in Punycode")
                }
            }
            _ => Invalid::new(format!("invalid URL: {error}")),
        })?;
        if let Some(url::Host::Domain(host)) = url.host() {
            check_host(host)?;
        }
        remember_query(&url);
        let login = userinfo.map(|userinfo| {
            let (user, password) = userinfo.split_once(':').unwrap_or((userinfo, ""));
            basic_login(&percent_decoded(user), &percent_decoded(password))
        });
        Ok(Self {
            url,
            login: login.transpose()?,
        })
    }
}

/// Safe to print: no login and no query.
pub fn display(url: &Url) -> String {
    format!(
        "{}://{}",
        url.scheme(),
        &url[Position::BeforeHost..Position::AfterPath]
    )
}

fn remember_query(url: &Url) {
    for pair in url.query().unwrap_or_default().split('&') {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        for spelling in [
            percent_decoded(value),
            percent_decoded(&value.replace('+', " ")),
        ] {
            remember_if_secret(name, &spelling);
        }
    }
}

/// A password may hold `/`, `?` and `@` unescaped, but a path or a query may hold `@` too.
fn split_userinfo(text: &str) -> Result<(Option<&str>, &str), Invalid> {
    fn at_last_sign(text: &str, end: usize) -> (Option<&str>, &str) {
        text[..end]
            .rfind('@')
            .map_or((None, text), |at| (Some(&text[..at]), &text[at + 1..]))
    }
    let authority_end = text.find(['/', '?', '#', '\\']).unwrap_or(text.len());
    let (authority, after) = text.split_at(authority_end);
    let standard = at_last_sign(text, authority_end);
    let is_harmless = |(at, _): (usize, &str)| {
        after[..at].ends_with('/') && standard.0.is_none()
            || after[..at]
                .split_once('?')
                .is_some_and(|(_, query)| query.contains('='))
    };
    // As in `DOMAIN\app:password@host`, or after a mistyped scheme. The path would be printed.
    let path = after.split(['?', '#']).next().unwrap_or_default();
    let has_login_in_path = path
        .rsplit_once('@')
        .is_some_and(|(before, _)| before.contains(':'))
        || after.starts_with('\\') && after.contains('@');
    if has_login_in_path && !authority.contains(':') {
        Err(ambiguous_at_sign()
            .hint("write \\ and / in a login as %5C and %2F, and any other @ as %40"))
    } else if !after.contains('@') || !authority.contains(':') || authority.starts_with('[') {
        Ok(standard)
    } else if Url::parse(&format!("http://{authority}")).is_err() {
        Ok(at_last_sign(text, text.len()))
    } else if after.starts_with(['/', '?']) && after.match_indices('@').all(is_harmless) {
        Ok(standard)
    } else {
        Err(ambiguous_at_sign())
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use proptest::prelude::*;

    use super::*;

    fn read(text: &str) -> Result<(String, Option<String>), String> {
        let address = Address::parse(text).map_err(|problem| problem.to_string())?;
        let login = address
            .login
            .map(|header| BASE64_STANDARD.decode(&header.as_bytes()[6..]).unwrap());
        Ok((
            display(&address.url),
            login.map(|bytes| String::from_utf8(bytes).unwrap()),
        ))
    }

    #[test]
    fn finds_the_host_and_the_login() {
        for (text, shown, login) in [
            ("api/health", "http://api/health", None),
            ("api:8080?next=http://x/", "http://api:8080/", None),
            (
                " 'HTTPS://API:8443/a?token=t'\n",
                "https://api:8443/a",
                None,
            ),
            ("http://app:p@ss@api/", "http://api/", Some("app:p@ss")),
            (
                "http://app:k9/x?z#1@api/",
                "http://api/",
                Some("app:k9/x?z#1"),
            ),
            (
                "http://app:a%2Fb@[::1]:81",
                "http://[::1]:81/",
                Some("app:a/b"),
            ),
            (
                "http://registry:4873/@scope/x?mail=a@b",
                "http://registry:4873/@scope/x",
                None,
            ),
            ("http://api/users/a@b", "http://api/users/a@b", None),
        ] {
            assert_eq!(
                read(text),
                Ok((shown.into(), login.map(Into::into))),
                "{text}"
            );
        }
    }

    #[test]
    fn refuses_what_it_cannot_read_one_way() {
        for text in [
            "",
            "/health",
            "ftp://x",
            "http://",
            "http://app:123/x@api/",
            "http://app:p@ss/@api/",
            r"http://DOM\app:pw@api/",
            r"http://DOM\app:p?w@api/",
            "http//app:pw@api/",
            "http://a:99999",
            "a b",
            "http://$(HOST)/",
        ] {
            assert!(read(text).is_err(), "{text}");
        }
    }

    #[test]
    fn an_international_host_needs_punycode() {
        assert!(
            read("http://Bücher.example/")
                .unwrap_err()
                .contains("Punycode")
        );
        assert_eq!(
            read("http://a b/"),
            Err("the URL's host is not a valid name".into())
        );
        assert_eq!(
            read("xn--bcher-kva.example"),
            Ok(("http://xn--bcher-kva.example/".into(), None))
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn never_panics(text in "(https?://)?[a-cA1@:/?#=%\\[\\]\\\\é ]{0,24}") {
            let _ = read(&text);
        }
    }
}
