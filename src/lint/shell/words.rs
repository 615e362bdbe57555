//! The parser's part for words: quotes, escapes and expansions.

use super::parser::{Parser, ends_word, is_name_character};
use super::syntax::{Part, Word};

impl Parser<'_> {
    pub(super) fn word(&mut self) -> Option<Word> {
        self.skip_blanks();
        let (mut word, length) = (Word::default(), self.rest.len());
        if self.take("<(") || self.take(">(") {
            self.substitution()?;
            word.parts.push(Part::Other);
        }
        while self.rest.starts_with(|next| !ends_word(next)) {
            match self.next_character()? {
                '\'' => {
                    let text;
                    (text, self.rest) = self.rest.split_once('\'')?;
                    text.chars().for_each(|character| word.push(character));
                    word.is_quoted = true;
                }
                '"' => self.double_quoted(&mut word)?,
                '\\' if self.take("\n") => {}
                '\\' => word.push(self.next_character()?),
                character => self.expansion_or_text(character, &mut word)?,
            }
        }
        (self.rest.len() < length).then_some(word)
    }

    fn double_quoted(&mut self, word: &mut Word) -> Option<()> {
        word.is_quoted = true;
        loop {
            match self.next_character()? {
                '"' => return Some(()),
                '\\' if self.take("\n") => {}
                '\\' if self.rest.starts_with(['"', '\\', '$', '`']) => {
                    word.push(self.next_character()?)
                }
                character => self.expansion_or_text(character, word)?,
            }
        }
    }

    fn expansion_or_text(&mut self, character: char, word: &mut Word) -> Option<()> {
        let part = match (character, self.rest.chars().next()) {
            ('`', _) => {
                let script;
                (script, self.rest) = self.rest.split_once('`')?;
                Part::Substitution(self.inner_script(script)?)
            }
            ('$', Some('(')) if self.rest.starts_with("((") => {
                self.skip_brackets('(', ')').map(|()| Part::Other)?
            }
            ('$', Some('(')) => {
                self.take("(");
                self.substitution()?
            }
            ('$', Some('{')) => {
                let start = self.rest;
                self.skip_brackets('{', '}')?;
                let inside = &start[1..start.len() - self.rest.len() - 1];
                if inside.chars().all(is_name_character) {
                    Part::Variable(inside.into())
                } else {
                    Part::Other
                }
            }
            ('$', Some(next)) if is_name_character(next) => {
                let name;
                (name, self.rest) = self.rest.split_at(
                    self.rest
                        .find(|c| !is_name_character(c))
                        .unwrap_or(self.rest.len()),
                );
                Part::Variable(name.into())
            }
            ('$', Some(next)) if "@*#?$!-".contains(next) => {
                self.next_character().map(|_| Part::Other)?
            }
            _ => {
                word.push(character);
                return Some(());
            }
        };
        word.parts.push(part);
        Some(())
    }

    fn substitution(&mut self) -> Option<Part> {
        self.list()
            .filter(|_| self.take(")"))
            .map(Part::Substitution)
    }

    /// From the opening bracket to its match.
    pub(super) fn skip_brackets(&mut self, open: char, close: char) -> Option<()> {
        let mut depth = 0_usize;
        loop {
            match self.next_character()? {
                character if character == open => depth += 1,
                character if character == close && depth <= 1 => return Some(()),
                character if character == close => depth -= 1,
                _ => {}
            }
        }
    }

    fn next_character(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }
}
