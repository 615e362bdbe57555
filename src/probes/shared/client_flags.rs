//! The flags of a probe's usual client that the probe has no use for. They are known so that a pasted call
//! either works or says what to write.

use clap::{Arg, ArgAction};

use crate::base::invalid::Invalid;

/// A flag is written as its spellings, and the name of its value if it takes one: `-w --write-out FORMAT`.
pub struct ClientFlags {
    pub client: &'static str,
    /// They cannot change the answer.
    pub ignored: &'static [&'static str],
    /// Each with what to write in its place.
    pub refused: &'static [(&'static str, &'static str)],
}

impl ClientFlags {
    pub const NONE: Self = Self {
        client: "",
        ignored: &[],
        refused: &[],
    };

    pub fn arguments(&self) -> impl Iterator<Item = Arg> {
        let ignored = self.ignored.iter().map(|flag| {
            match flag.split(' ').all(|word| word.starts_with('-')) {
                true => spelled(flag).num_args(0).default_missing_value(""),
                false => spelled(flag).allow_hyphen_values(true),
            }
        });
        let refused = self.refused.iter().map(|&(flag, advice)| {
            let refuse =
                move |_: &str| Err::<String, _>(Invalid::new("not supported").hint(advice));
            spelled(flag)
                .num_args(0..=1)
                .default_missing_value("")
                .value_parser(refuse)
        });
        ignored.chain(refused)
    }

    /// A paragraph for each list that is not empty.
    pub fn manual(&self) -> Vec<String> {
        let mut paragraphs = Vec::new();
        if !self.ignored.is_empty() {
            let flags: Vec<String> = self
                .ignored
                .iter()
                .map(|flag| names(flag).collect::<Vec<_>>().join("/"))
                .collect();
            paragraphs.push(format!(
                "Flags of {} that are accepted, and change nothing:\n  {}",
                self.client,
                flags.join(", ")
            ));
        }
        if !self.refused.is_empty() {
            let line = |&(flag, advice): &(&'static str, &str)| {
                format!(
                    "\n  {}: {advice}",
                    names(flag).collect::<Vec<_>>().join(", ")
                )
            };
            let lines: String = self.refused.iter().map(line).collect();
            paragraphs.push(format!("Flags of {} that are refused:{lines}", self.client));
        }
        paragraphs
    }
}

fn names(flag: &'static str) -> impl Iterator<Item = &'static str> {
    flag.split(' ').filter(|word| word.starts_with('-'))
}

fn spelled(flag: &'static str) -> Arg {
    let mut longs = names(flag).filter_map(|name| name.strip_prefix("--"));
    let mut shorts = names(flag).filter_map(|name| name[1..].parse::<char>().ok());
    let arg = Arg::new(flag)
        .long(longs.next())
        .aliases(longs)
        .short(shorts.next())
        .short_aliases(shorts);
    arg.action(ArgAction::Append).hide(true)
}
