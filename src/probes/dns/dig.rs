//! dig's command line, where a server, a type and options stand among the names.

use hickory_resolver::proto::rr::RecordType;

use super::args::{DnsArgs, Nameserver, parse_record_type};
use crate::base::duration::positive_duration;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::net::dns::ResolverSettings;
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

/// The `+` options that only shape dig's output, or say how often to try. Each may have `no` before
/// it.
const IGNORED_OPTIONS: &str = "additional all ans answer authority class cmd comments crypto \
    expandaaaa identify multi multiline qr question retry rrcomments short split stats tries ttl \
    ttlid ttlunits yaml";
/// The classes of DNS other than `IN`.
const OTHER_CLASSES: [&str; 3] = ["CH", "CHAOS", "HS"];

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

/// Applies dig's `@SERVER`, `+OPTION`, type and class to `args`, and leaves only names as targets.
pub fn take_words(args: &mut DnsArgs) -> Result<(), Invalid> {
    let words = std::mem::take(&mut args.targets);
    let marked_count = words.iter().filter(|word| is_marked(word)).count();
    let has_several_names = words.len() - marked_count > 1;
    for source in words {
        let Source::Text(word) = &source else {
            args.targets.push(source);
            continue;
        };
        // `ns` or `mx` can be a Service's name. Such a word is a type or a class only beside
        // another name, and only if it is in capitals or the call is plainly dig's.
        let may_be_keyword =
            has_several_names && (marked_count > 0 || !word.contains(char::is_lowercase));
        if let Some(server) = word.strip_prefix('@') {
            let server = Nameserver::parse(server)
                .map_err(|problem| Invalid::new(problem).about("after @"))?;
            set_once(&mut args.nameserver, server, "nameserver")?;
        } else if let Some(option) = word.strip_prefix('+') {
            apply_option(option, &mut args.dig_options)?;
        } else if may_be_keyword && is_type(word) {
            let record_type = parse_record_type(word)
                .map_err(|problem| Invalid::new(problem).about("the type"))?;
            set_once(&mut args.record_type, record_type, "type")?;
        } else if may_be_keyword && OTHER_CLASSES.contains(&word.to_uppercase().as_str()) {
            return Err(Invalid::new("only the class IN is supported"));
        } else if may_be_keyword && word.eq_ignore_ascii_case("IN") {
            // This class is the default.
        } else {
            args.targets.push(source);
        }
    }
    if args.reverse {
        set_once(&mut args.record_type, RecordType::PTR, "type")?;
    }
    if args.targets.is_empty() {
        return Err(Invalid::new("missing <NAME>"));
    }
    Ok(())
}

/// Whether the word is `@SERVER` or `+OPTION`, which only a call of dig has.
fn is_marked(word: &Source) -> bool {
    matches!(word, Source::Text(text) if text.starts_with(['@', '+']))
}

/// Applies `[no]KEYWORD[=VALUE]`, which followed a `+`.
fn apply_option(option: &str, settings: &mut ResolverSettings) -> Result<(), Invalid> {
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    let is_off = name.starts_with("no");
    let keyword = name.strip_prefix("no").unwrap_or(name);
    let is_ignored = IGNORED_OPTIONS.split(' ').any(|ignored| ignored == keyword);
    match keyword {
        "tcp" | "vc" => settings.only_tcp = !is_off,
        "rec" | "recurse" | "rdflag" => settings.no_recursion = is_off,
        "search" | "defname" => settings.no_search = is_off,
        "time" | "timeout" => {
            let limit = positive_duration(value)
                .map_err(|problem| Invalid::new(problem).about("+timeout"))?;
            settings.query_limit = Some(limit);
        }
        _ if is_ignored => {}
        _ => return Err(unsupported_option(name)),
    }
    Ok(())
}

/// The message repeats `name` only if it looks like an option's, and so is no misplaced secret.
fn unsupported_option(name: &str) -> Invalid {
    let is_plain = name.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    let shown = if is_plain { name } else { "…" };
    Invalid::new(format!("dig's +{shown} is not supported"))
        .hint("leave it out, or run dig with exec")
}

/// Fills `slot`, unless it has another value already. `what` names the setting in the error.
fn set_once<T: PartialEq>(slot: &mut Option<T>, value: T, what: &str) -> Result<(), Invalid> {
    if slot.as_ref().is_some_and(|earlier| *earlier != value) {
        return Err(
            Invalid::new(format!("a gate has one {what}")).hint("join two gates with --and")
        );
    }
    *slot = Some(value);
    Ok(())
}
