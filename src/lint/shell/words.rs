//! The parser's rules for a single word: quotes, escapes and expansions.

use super::cursor::{ends_word, is_name_character};
use super::parser::ShellParser;
use super::syntax::{Word, WordPart};

/// What may follow `$` to name a value that the shell itself keeps, as in `$?`.
const SPECIAL_PARAMETERS: [char; 7] = ['@', '*', '#', '?', '$', '!', '-'];
/// Within double quotes, a backslash before any other character stands for itself.
const ESCAPED_IN_DOUBLE_QUOTES: [char; 4] = ['"', '\\', '$', '`'];

impl ShellParser<'_> {
    /// Reads the next word. Gives `None` if it is malformed, or if there is none.
    pub(super) fn word(&mut self) -> Option<Word> {
        self.cursor.skip_blanks();
        let mut word = Word::default();
        let unread_at_start = self.cursor.rest.len();
        if self.cursor.take("<(") || self.cursor.take(">(") {
            self.list_until_parenthesis()?;
            word.parts.push(WordPart::Unknown);
        }
        while self.cursor.rest.starts_with(|next| !ends_word(next)) {
            if self.cursor.take("\\\n") {
                continue;
            }
            match self.cursor.take_character()? {
                '\'' => self.single_quoted(&mut word)?,
                '"' => self.double_quoted(&mut word)?,
                '\\' => word.push(self.cursor.take_character()?),
                character => self.expansion_or_text(character, &mut word)?,
            }
        }
        let has_read_any = self.cursor.rest.len() < unread_at_start;
        has_read_any.then_some(word)
    }

    fn single_quoted(&mut self, word: &mut Word) -> Option<()> {
        word.is_quoted = true;
        for character in self.cursor.take_until('\'')?.chars() {
            word.push(character);
        }
        Some(())
    }

    fn double_quoted(&mut self, word: &mut Word) -> Option<()> {
        word.is_quoted = true;
        loop {
            if self.cursor.take("\\\n") {
                continue;
            }
            match self.cursor.take_character()? {
                '"' => return Some(()),
                '\\' if self.cursor.rest.starts_with(ESCAPED_IN_DOUBLE_QUOTES) => {
                    word.push(self.cursor.take_character()?);
                }
                character => self.expansion_or_text(character, word)?,
            }
        }
    }

    /// Adds `character`, which was just taken, to `word`; or the expansion that it starts.
    fn expansion_or_text(&mut self, character: char, word: &mut Word) -> Option<()> {
        match character {
            '`' => {
                let script = self.cursor.take_until('`')?;
                let list = self.inner_script(script)?;
                word.parts.push(WordPart::Substitution(list));
            }
            '$' => self.after_dollar(word)?,
            _ => word.push(character),
        }
        Some(())
    }

    /// Adds the expansion that follows a `$` to `word`, or the `$` itself if none does.
    fn after_dollar(&mut self, word: &mut Word) -> Option<()> {
        let part = if self.cursor.is_at("((") {
            self.cursor.take_brackets('(', ')')?;
            WordPart::Unknown
        } else if self.cursor.take("(") {
            WordPart::Substitution(self.list_until_parenthesis()?)
        } else if self.cursor.is_at("{") {
            self.braced_expansion()?
        } else if self.cursor.rest.starts_with(is_name_character) {
            WordPart::Variable(self.cursor.take_name().into())
        } else if self.cursor.rest.starts_with(SPECIAL_PARAMETERS) {
            self.cursor.take_character()?;
            WordPart::Unknown
        } else {
            word.push('$');
            return Some(());
        };
        word.parts.push(part);
        Some(())
    }

    /// Reads the braces of `${NAME}`, or of an expansion with an operator such as `${NAME:-x}`.
    fn braced_expansion(&mut self) -> Option<WordPart> {
        let inside = self.cursor.take_brackets('{', '}')?;
        if inside.chars().all(is_name_character) {
            Some(WordPart::Variable(inside.into()))
        } else {
            Some(WordPart::Unknown)
        }
    }
}
