//! dig's command line, where a server, a type and options stand among the names.

use hickory_resolver::proto::rr::RecordType;

use super::{DnsArgs, nameserver, record_type};
use crate::base::duration::positive_duration;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::probes::shared::client::{ClientFlags, FlagWord, Respelling};

pub const FLAGS: ClientFlags = ClientFlags {
    client: "dig",
    ignored: &["-r", "-u", "-m"],
    refused: &[
        ("-f", "give the names as targets"),
        (
            "-b",
            "the source address cannot be chosen; run dig with exec",
        ),
        ("-k", "queries are not signed; run dig with exec"),
        ("-y", "queries are not signed; run dig with exec"),
    ],
};

/// With or without `no`, they shape dig's output, or say how often to try.
const IGNORED_OPTIONS: &str = "additional all ans answer authority class cmd comments crypto expandaaaa identify \
    multi multiline qr question retry rrcomments short split stats tries ttl ttlid ttlunits yaml";

/// `-t` is both dig's type and our timeout. It is the type if a letter follows, since no duration
/// starts with one.
pub fn dialect(flag: &FlagWord<'_>) -> Respelling {
    let is_type = |text: &str| text.starts_with(char::is_alphabetic);
    match flag.word.strip_prefix("-t") {
        Some("") if is_type(flag.next) => Respelling::Replace("--type".into()),
        Some(attached) if is_type(attached) => Respelling::Replace(format!("--type={attached}")),
        _ => Respelling::Keep,
    }
}

/// Whether dig would take this word for a type.
pub fn is_type(word: &str) -> bool {
    let is_word = word.chars().all(|c| c.is_ascii_alphanumeric());
    is_word && word.to_uppercase().parse::<RecordType>().is_ok()
}

impl DnsArgs {
    /// Leaves only names in `targets`.
    pub(super) fn take_digs_words(&mut self) -> Result<(), Invalid> {
        let words = std::mem::take(&mut self.targets);
        let is_marked =
            |source: &Source| matches!(source, Source::Text(word) if word.starts_with(['@', '+']));
        let marked = words.iter().filter(|source| is_marked(source)).count();
        // `ns` or `mx` can be a Service, unless the call is plainly dig's.
        let may_be_keyword = |word: &str| {
            words.len() - marked > 1 && (marked > 0 || !word.contains(char::is_lowercase))
        };
        for source in &words {
            let Source::Text(word) = source else {
                self.targets.push(source.clone());
                continue;
            };
            if let Some(server) = word.strip_prefix('@') {
                let server =
                    nameserver(server).map_err(|problem| Invalid::new(problem).about("after @"))?;
                set_once(&mut self.nameserver, server, "nameserver")?;
            } else if let Some(option) = word.strip_prefix('+') {
                self.take_option(option)?;
            } else if may_be_keyword(word) && is_type(word) {
                let wanted =
                    record_type(word).map_err(|problem| Invalid::new(problem).about("the type"))?;
                set_once(&mut self.record_type, wanted, "type")?;
            } else if may_be_keyword(word)
                && ["CH", "CHAOS", "HS"].contains(&word.to_uppercase().as_str())
            {
                return Err(Invalid::new("only the class IN is supported"));
            } else if !(may_be_keyword(word) && word.eq_ignore_ascii_case("IN")) {
                self.targets.push(source.clone());
            }
        }
        if self.reverse {
            set_once(&mut self.record_type, RecordType::PTR, "type")?;
        }
        if self.targets.is_empty() {
            Err(Invalid::new("missing <NAME>"))
        } else {
            Ok(())
        }
    }

    fn take_option(&mut self, option: &str) -> Result<(), Invalid> {
        let (word, value) = option.split_once('=').unwrap_or((option, ""));
        let (keyword, is_off) = word
            .strip_prefix("no")
            .map_or((word, false), |keyword| (keyword, true));
        match keyword {
            "tcp" | "vc" => self.settings.only_tcp = !is_off,
            "rec" | "recurse" | "rdflag" => self.settings.no_recursion = is_off,
            "search" | "defname" => self.settings.no_search = is_off,
            "time" | "timeout" => {
                let limit = positive_duration(value)
                    .map_err(|problem| Invalid::new(problem).about("+timeout"))?;
                self.settings.query_limit = Some(limit);
            }
            _ if IGNORED_OPTIONS.split(' ').any(|ignored| ignored == keyword) => {}
            _ => {
                let is_name = word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
                return Err(Invalid::new(format!(
                    "dig's +{} is not supported",
                    if is_name { word } else { "…" }
                ))
                .hint("leave it out, or run dig with exec"));
            }
        }
        Ok(())
    }
}

fn set_once<T: PartialEq>(slot: &mut Option<T>, value: T, what: &str) -> Result<(), Invalid> {
    if slot.as_ref().is_some_and(|earlier| *earlier != value) {
        return Err(
            Invalid::new(format!("a gate has one {what}")).hint("join two gates with --and")
        );
    }
    *slot = Some(value);
    Ok(())
}
