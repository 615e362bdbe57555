//! The two syntaxes of a client's configuration: Java's properties, and the JAAS entry inside them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::invalid::Invalid;
use crate::base::secret;
use crate::base::text::non_empty;

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

pub struct Properties(BTreeMap<String, String>);

impl Properties {
    /// As `java.util.Properties.load` does.
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let text = text.replace("\r\n", "\n");
        let mut lines = text
            .split(['\n', '\r'])
            .map(|line| line.trim_start_matches(BLANKS));
        let mut entries = BTreeMap::new();
        while let Some(first) = lines.find(|line| !line.is_empty() && !line.starts_with(['#', '!']))
        {
            let (mut line, mut last) = (String::new(), first);
            while (last.len() - last.trim_end_matches('\\').len()) % 2 == 1 {
                line += &last[..last.len() - 1];
                last = lines.next().unwrap_or_default();
            }
            line += last;
            let (key, rest) = line.split_at(
                line.find(['=', ':', ' ', '\t', '\x0c'])
                    .unwrap_or(line.len()),
            );
            let rest = rest.trim_start_matches(BLANKS);
            // Kafka trims each value.
            let value = unescape(rest.strip_prefix(['=', ':']).unwrap_or(rest))?
                .trim()
                .to_owned();
            if key.ends_with("password") {
                secret::remember(&value);
            }
            entries.insert(key.to_owned(), value);
        }
        Ok(Self(entries))
    }

    /// `None` also if it is empty.
    pub fn get(&self, key: &str) -> Result<Option<&str>, Invalid> {
        let value = self.0.get(key).and_then(|value| non_empty(value));
        if self.0.contains_key("config.providers")
            && value.is_some_and(|value| value.contains("${"))
        {
            return Err(Invalid::new(format!(
                "{key} refers to a config provider, which is not supported"
            ))
            .hint("write the value itself, or give it by an option such as --password env:NAME"));
        }
        Ok(value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }
}

fn unescape(text: &str) -> Result<String, Invalid> {
    let (mut units, mut characters) = (Vec::new(), text.chars());
    while let Some(character) = characters.next() {
        let character = match (character == '\\').then(|| characters.next()).flatten() {
            None => character,
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('f') => '\x0c',
            Some('u') => {
                let digits: String = characters.by_ref().take(4).collect();
                let unit = u16::from_str_radix(&digits, 16)
                    .ok()
                    .filter(|_| digits.len() == 4);
                units.push(unit.ok_or_else(|| {
                    Invalid::new(r"a \u is not followed by four hex digits")
                        .hint(r"write a backslash as \\")
                })?);
                continue;
            }
            Some(other) => other,
        };
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    Ok(String::from_utf16_lossy(&units))
}

/// `MODULE required NAME=VALUE …;`, with a value bare, or in either kind of quotes.
pub struct Jaas {
    pub module: String,
    pub options: BTreeMap<String, String>,
}

impl Jaas {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        const OPTION: &str =
            r#"([\w.$-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s"';=]+))"#;
        static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            let entry = format!(r"^([\w.$]+)\s+[A-Za-z]+\b((?:\s*{OPTION})*)\s*;$");
            [&entry, OPTION].map(|pattern| Regex::new(pattern).expect("a fixed pattern"))
        });
        let [entry, option] = &*PATTERNS;
        let entry = entry.captures(text).ok_or_else(|| {
            Invalid::new("sasl.jaas.config is malformed").hint(
                r#"expected MODULE required username="…" password="…"; with \ at the end of a broken line"#,
            )
        })?;
        let pair = |found: regex::Captures<'_>| {
            let value = found
                .iter()
                .skip(2)
                .flatten()
                .next()
                .map_or("", |value| value.as_str());
            Ok((
                found[1].to_owned(),
                unescape(&value.replace(r"\\", r"\u005c"))?,
            ))
        };
        let options = option
            .captures_iter(&entry[2])
            .map(pair)
            .collect::<Result<_, Invalid>>()?;
        Ok(Self {
            module: entry[1].to_owned(),
            options,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_properties_as_java_does() {
        let text = "# a=comment \\\n  a = 1 \r\n!b=2\nc:x\\\n   y\\\\\nd e=f\rf=\\u00e9\\ud83d\\ude00\\t\\=\\q\ng=\na=2\nh=#\\";
        let properties = Properties::parse(text).unwrap();
        let values = ["a", "b", "c", "d", "f", "g", "h"].map(|key| properties.get(key).unwrap());
        assert_eq!(
            values,
            [
                Some("2"),
                None,
                Some("xy\\"),
                Some("e=f"),
                Some("é😀\t=q"),
                None,
                Some("#")
            ]
        );
        assert!(Properties::parse(r"a=C:\users").is_err());
    }

    #[test]
    fn reads_a_jaas_entry() {
        for (text, password) in [
            (
                r#"a.PlainLoginModule required username="app" password="p w;='";"#,
                "p w;='",
            ),
            (
                r#"a.PlainLoginModule  REQUIRED username = 'app'password='p\'"\\n' ;"#,
                r#"p'"\n"#,
            ),
            (
                "a.PlainLoginModule required\nusername=app\npassword=pw;",
                "pw",
            ),
        ] {
            let Jaas { module, options } = Jaas::parse(text).unwrap();
            assert_eq!(
                (&*module, &*options["username"]),
                ("a.PlainLoginModule", "app"),
                "{text}"
            );
            assert_eq!(options["password"], password);
        }
        for text in [
            "",
            "a required",
            r#"a required password="x""#,
            r#"a required password="x;"#,
            "a b c;",
        ] {
            assert!(Jaas::parse(text).is_err(), "{text}");
        }
    }
}
