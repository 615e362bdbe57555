//! The one loop over a client's words: it tells flags from their values and from operands.

use std::ffi::OsString;

use clap::Command;

use super::flags::{ClientFlags, FlagUsage};
use crate::inputs::Flag;

/// Rewrites one flag of a pasted call, where the client has a syntax that clap lacks.
pub type Dialect = fn(&FlagWord<'_>) -> Respelling;

/// A word that starts with a dash and is not the value of another flag.
pub struct FlagWord<'a> {
    pub word: &'a str,
    /// The word after it, which may be its value. Empty at the end.
    pub next: &'a str,
    /// All the words of the call.
    pub call: &'a [OsString],
    syntax: &'a Syntax<'a>,
}

/// What a [`Dialect`] makes of a flag.
pub enum Respelling {
    Keep,
    Drop,
    Replace(String),
    /// The flag is dropped with its value, whether that is attached or the next word.
    DropWithValue,
    /// This one word takes the place of the flag and its value.
    ReplaceWithValue(String),
    /// The flag names the target, as curl's `--url` does, so only its value stays.
    AsTarget,
}

/// All that says how a client's words are read.
pub struct Syntax<'a> {
    /// The probe's own flags, with the options that all gates share.
    pub command: &'a Command,
    pub client_flags: &'a ClientFlags,
    /// The flags of one client that the probe lacks or reads otherwise. They beat the two above.
    pub own_flags: &'a [&'static str],
    pub dialect: Dialect,
}

/// A piece of a call, after the dialect has been applied.
pub(super) enum Piece {
    Operand(OsString),
    /// One word of flags, and the next word if that is the value of the last of them.
    Flags {
        word: String,
        value: Option<OsString>,
    },
}

/// One flag of a word such as `-sSfm2`.
pub(super) struct NamedFlag {
    /// All the ways to write it. An unknown flag has only the one that was typed.
    pub spellings: Vec<String>,
    pub value: FlagValue,
    pub is_known: bool,
}

/// Where a flag's value is.
#[derive(PartialEq)]
pub(super) enum FlagValue {
    /// The flag is a switch.
    None,
    Attached(String),
    /// In the next word, unless that starts with a dash.
    Next,
    /// In the next word, whatever it is.
    AnyNext,
}

impl FlagWord<'_> {
    /// The word without any `=VALUE`.
    pub fn name(&self) -> &str {
        self.word
            .split_once('=')
            .map_or(self.word, |(name, _)| name)
    }

    /// What follows the `=`.
    pub fn attached(&self) -> Option<&str> {
        self.word.split_once('=').map(|(_, value)| value)
    }

    /// The value, if the flag takes one: what follows the `=`, or else the next word.
    pub fn value(&self) -> &str {
        self.attached().unwrap_or(self.next)
    }

    /// Whether it is a switch among the client's flags that the probe ignores or refuses.
    pub fn is_client_switch(&self) -> bool {
        let mut flags = self.syntax.client_flags.all();
        flags.any(|usage| usage.is_spelled(self.name()) && !usage.takes_value())
    }

    /// The whole dialect of a client that differs only in having flags for the target.
    pub fn as_target_if(&self, names: &[&str]) -> Respelling {
        if names.contains(&self.name()) {
            Respelling::AsTarget
        } else {
            Respelling::Keep
        }
    }
}

impl Syntax<'_> {
    /// The words of a pasted call, as clap can read them.
    pub fn respell(&self, words: &[OsString]) -> Vec<OsString> {
        let mut respelled = Vec::new();
        for piece in self.pieces(words) {
            match piece {
                Piece::Operand(word) => respelled.push(word),
                Piece::Flags { word, value } => {
                    respelled.push(word.into());
                    respelled.extend(value);
                }
            }
        }
        respelled
    }

    pub(super) fn pieces(&self, call: &[OsString]) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut rest = call.iter().peekable();
        while let Some(typed) = rest.next() {
            let Some(word) = typed.to_str().filter(|word| is_flag(word)) else {
                pieces.push(Piece::Operand(typed.clone()));
                continue;
            };
            let next = rest
                .peek()
                .and_then(|next| next.to_str())
                .unwrap_or_default();
            let flag = FlagWord {
                word,
                next,
                call,
                syntax: self,
            };
            let word = match (self.dialect)(&flag) {
                Respelling::Keep => word.to_owned(),
                Respelling::Replace(replacement) => replacement,
                Respelling::Drop => continue,
                Respelling::DropWithValue => {
                    rest.next_if(|_| flag.attached().is_none());
                    continue;
                }
                Respelling::ReplaceWithValue(replacement) => {
                    rest.next_if(|_| flag.attached().is_none());
                    replacement
                }
                Respelling::AsTarget => {
                    let target = match flag.attached() {
                        Some(value) => Some(OsString::from(value)).filter(|value| !has_dash(value)),
                        None => rest.next_if(|next| !has_dash(next)).cloned(),
                    };
                    if let Some(target) = target {
                        pieces.push(Piece::Operand(target));
                        continue;
                    }
                    // The flag has no value, so it is left for clap to refuse.
                    word.to_owned()
                }
            };
            let value = match self.flags_in(&word).pop().map(|last| last.value) {
                Some(FlagValue::AnyNext) => rest.next().cloned(),
                Some(FlagValue::Next) => rest
                    .next_if(|next| *next == "-" || !has_dash(next))
                    .cloned(),
                _ => None,
            };
            pieces.push(Piece::Flags { word, value });
        }
        pieces
    }

    /// The flags in one word, as getopt reads it. An unknown flag is taken for a switch.
    pub(super) fn flags_in(&self, word: &str) -> Vec<NamedFlag> {
        if word.starts_with("--") {
            return vec![match word.split_once('=') {
                Some((name, value)) => NamedFlag {
                    value: FlagValue::Attached(value.into()),
                    ..self.find(name)
                },
                None => self.find(word),
            }];
        }
        let mut flags = Vec::new();
        let mut letters = word.chars();
        letters.next();
        while let Some(letter) = letters.next() {
            let mut flag = self.find(&format!("-{letter}"));
            let rest = letters.as_str();
            let takes_rest = flag.value != FlagValue::None && !rest.is_empty();
            if takes_rest {
                flag.value = FlagValue::Attached(rest.strip_prefix('=').unwrap_or(rest).into());
            }
            flags.push(flag);
            if takes_rest {
                break;
            }
        }
        flags
    }

    fn find(&self, spelling: &str) -> NamedFlag {
        let own = self.own_flags.iter().map(|flag| FlagUsage(flag));
        let mut listed = own.chain(self.client_flags.all());
        if let Some(usage) = listed.find(|usage| usage.is_spelled(spelling)) {
            let value = if usage.takes_value() {
                FlagValue::AnyNext
            } else {
                FlagValue::None
            };
            return NamedFlag {
                spellings: usage.spellings().map(String::from).collect(),
                value,
                is_known: true,
            };
        }
        let Some(arg) = self
            .command
            .get_arguments()
            .find(|arg| arg.is_spelled(spelling))
        else {
            return NamedFlag {
                spellings: vec![spelling.into()],
                value: FlagValue::None,
                is_known: false,
            };
        };
        let value = if !arg.takes_value() || arg.is_require_equals_set() {
            FlagValue::None
        } else if arg.is_allow_hyphen_values_set() {
            FlagValue::AnyNext
        } else {
            FlagValue::Next
        };
        NamedFlag {
            spellings: arg.spellings(),
            value,
            is_known: true,
        }
    }
}

/// The dialect of a client whose calls clap can read as they are.
pub fn no_dialect(_: &FlagWord<'_>) -> Respelling {
    Respelling::Keep
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word != "-"
}

fn has_dash(word: &OsString) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}

/// The value in `--flag=true`, as Go's programs read it.
pub fn go_boolean(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "true" | "t" | "1" => Some(true),
        "false" | "f" | "0" => Some(false),
        _ => None,
    }
}
