//! From a script's text to its commands. A script that is not understood gives `None`, and so no finding.

use super::syntax::{Chain, Command, Joint, List, Loop, LoopKind, Part, Pipeline, Simple, Word};

/// Of compound commands and substitutions.
const MAX_DEPTH: usize = 32;
const CLOSING_KEYWORDS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
pub const DECLARATIONS: [&str; 4] = ["declare", "export", "local", "readonly"];

pub struct Parser<'a> {
    pub(super) rest: &'a str,
    depth: usize,
    /// The delimiters of the here-documents that start at the next line.
    here_documents: Vec<String>,
}

pub fn parse(script: &str) -> Option<List> {
    Parser {
        rest: script,
        depth: 0,
        here_documents: Vec::new(),
    }
    .all()
}

pub fn ends_word(character: char) -> bool {
    character.is_ascii_whitespace() || ";&|()<>".contains(character)
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl Parser<'_> {
    fn all(mut self) -> Option<List> {
        self.list().filter(|_| self.rest.is_empty())
    }

    /// The commands between backquotes.
    pub(super) fn inner_script(&self, script: &str) -> Option<List> {
        Parser {
            rest: script,
            depth: self.depth,
            here_documents: Vec::new(),
        }
        .all()
    }

    pub(super) fn list(&mut self) -> Option<List> {
        let mut list = List::new();
        loop {
            self.skip_line_ends();
            if self.rest.is_empty()
                || [")", ";;", ";&"]
                    .iter()
                    .any(|end| self.rest.starts_with(end))
                || CLOSING_KEYWORDS
                    .iter()
                    .any(|keyword| self.is_at_keyword(keyword))
            {
                return Some(list);
            }
            list.push(self.chain()?);
        }
    }

    fn chain(&mut self) -> Option<Chain> {
        let mut pipelines = vec![self.pipeline(None)?];
        while let Some((_, joint)) = [("&&", Joint::And), ("||", Joint::Or)]
            .into_iter()
            .find(|(text, _)| self.take_operator(text))
        {
            self.skip_line_ends();
            pipelines.push(self.pipeline(Some(joint))?);
        }
        let in_background = self.take("&");
        if !self.rest.starts_with(";;") && !self.rest.starts_with(";&") {
            self.take(";");
        }
        Some(Chain {
            pipelines,
            in_background,
        })
    }

    fn pipeline(&mut self, joint: Option<Joint>) -> Option<Pipeline> {
        let negated = self.take_keyword("!");
        let mut commands = vec![self.command()?];
        loop {
            self.skip_blanks();
            if self.rest.starts_with("||") || !self.take("|") {
                return Some(Pipeline {
                    joint,
                    negated,
                    commands,
                });
            }
            if let (true, Some(Command::Simple(simple))) = (self.take("&"), commands.last_mut()) {
                simple.merges_stderr = true;
            }
            self.skip_line_ends();
            commands.push(self.command()?);
        }
    }

    fn command(&mut self) -> Option<Command> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let command = self.compound_or_simple()?;
        if !matches!(command, Command::Simple(_)) {
            while self.redirection(&mut Simple::default())? {}
        }
        self.depth -= 1;
        Some(command)
    }

    fn compound_or_simple(&mut self) -> Option<Command> {
        if self.take_keyword("if") {
            self.branches()
        } else if self.take_keyword("while") {
            let condition = self.list()?;
            self.loop_body(LoopKind::While, condition)
        } else if self.take_keyword("until") {
            let condition = self.list()?;
            self.loop_body(LoopKind::Until, condition)
        } else if self.take_keyword("for") {
            self.for_loop()
        } else if self.take_keyword("case") {
            self.case()
        } else if self.take_keyword("function") {
            self.word()?;
            self.function_body()
        } else if self.take_keyword("{") {
            Some(Command::Group {
                body: self.list_until("}")?,
                is_subshell: false,
            })
        } else if self.take_keyword("[[") {
            self.extended_test()
        } else if self.rest.starts_with("((") {
            self.skip_brackets('(', ')')?;
            Some(Command::Simple(Simple {
                words: vec![literal("((")],
                ..Simple::default()
            }))
        } else if self.take("(") {
            let body = self.list()?;
            self.take(")").then_some(Command::Group {
                body,
                is_subshell: true,
            })
        } else {
            self.simple()
        }
    }

    fn branches(&mut self) -> Option<Command> {
        let mut branches = vec![(self.list_until("then")?, self.list()?)];
        while self.take_keyword("elif") {
            branches.push((self.list_until("then")?, self.list()?));
        }
        if self.take_keyword("else") {
            branches.push((List::new(), self.list()?));
        }
        self.take_keyword("fi").then_some(Command::If(branches))
    }

    fn for_loop(&mut self) -> Option<Command> {
        self.skip_blanks();
        let mut name = String::new();
        if self.rest.starts_with("((") {
            self.skip_brackets('(', ')')?;
        } else {
            name = self.word()?.literal()?.into();
            if self.take_keyword("in") {
                while !self.is_at_command_end() {
                    self.word()?;
                }
            }
        }
        self.take_operator(";");
        self.skip_line_ends();
        self.loop_body(LoopKind::For(name), List::new())
    }

    fn loop_body(&mut self, kind: LoopKind, condition: List) -> Option<Command> {
        self.take_keyword("do").then_some(())?;
        Some(Command::Loop(Loop {
            kind,
            condition,
            body: self.list_until("done")?,
        }))
    }

    fn case(&mut self) -> Option<Command> {
        self.word()?;
        self.skip_line_ends();
        self.take_keyword("in").then_some(())?;
        let mut arms = List::new();
        loop {
            self.skip_line_ends();
            if self.take_keyword("esac") {
                return Some(Command::Optional(arms));
            }
            self.take("(");
            while !self.take_operator(")") {
                self.take("|");
                self.word()?;
            }
            arms.extend(self.list()?);
            let _ = self.take(";;&") || self.take(";;") || self.take(";&");
        }
    }

    fn function_body(&mut self) -> Option<Command> {
        if self.take_operator("(") && !self.take_operator(")") {
            return None;
        }
        self.skip_line_ends();
        let pipeline = Pipeline {
            joint: None,
            negated: false,
            commands: vec![self.command()?],
        };
        Some(Command::Optional(vec![Chain {
            pipelines: vec![pipeline],
            in_background: false,
        }]))
    }

    /// Within `[[ ]]`, operators are words.
    fn extended_test(&mut self) -> Option<Command> {
        let mut words = vec![literal("[[")];
        loop {
            self.skip_line_ends();
            if self.take_keyword("]]") {
                words.push(literal("]]"));
                return Some(Command::Simple(Simple {
                    words,
                    ..Simple::default()
                }));
            }
            let operator = ["&&", "||", "(", ")", "<", ">", "|"]
                .into_iter()
                .find(|text| self.take(text));
            words.push(operator.map(literal).or_else(|| self.word())?);
        }
    }

    fn simple(&mut self) -> Option<Command> {
        let (mut simple, length) = (Simple::default(), self.rest.len());
        loop {
            if self.redirection(&mut simple)? {
                continue;
            } else if self.rest.starts_with('(') && simple.words.len() == 1 {
                return self.function_body();
            } else if self.is_at_command_end() {
                return (self.rest.len() < length).then_some(Command::Simple(simple));
            }
            let may_assign = simple.words.is_empty() || DECLARATIONS.contains(&simple.literal(0));
            match may_assign.then(|| self.assigned_name()).flatten() {
                Some((name, appends)) => {
                    let mut value = self.assigned_value()?;
                    value.parts.extend(appends.then_some(Part::Other));
                    simple.assignments.push((name, value));
                }
                None => simple.words.push(self.word()?),
            }
        }
    }

    /// With whether it is `+=`.
    fn assigned_name(&mut self) -> Option<(String, bool)> {
        let (name, rest) = self
            .rest
            .split_at(self.rest.find(|c| !is_name_character(c))?);
        self.rest = rest
            .strip_prefix('=')
            .or(rest.strip_prefix("+="))
            .filter(|_| !name.is_empty())?;
        Some((name.into(), rest.starts_with('+')))
    }

    fn assigned_value(&mut self) -> Option<Word> {
        match self.rest.chars().next() {
            Some('(') => {
                self.skip_brackets('(', ')')?;
                Some(Word {
                    parts: vec![Part::Other],
                    is_quoted: false,
                })
            }
            Some(next) if !ends_word(next) => self.word(),
            _ => Some(Word::default()),
        }
    }

    /// Whether there was one.
    fn redirection(&mut self, simple: &mut Simple) -> Option<bool> {
        self.skip_blanks();
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let operators = [
            "<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", "<>", ">|", "<", ">",
        ];
        let Some(operator) = operators
            .into_iter()
            .find(|operator| rest.starts_with(operator))
        else {
            return Some(false);
        };
        if rest[1..].starts_with('(') {
            return Some(false);
        }
        simple.merges_stderr |= self.rest.starts_with("2>&1");
        self.rest = &rest[operator.len()..];
        let word = self.word()?;
        match operator {
            "<<" | "<<-" => self.here_documents.push(word.literal()?.into()),
            _ => simple.redirections.push(word),
        }
        Some(true)
    }

    fn list_until(&mut self, keyword: &str) -> Option<List> {
        self.list().filter(|_| self.take_keyword(keyword))
    }

    fn is_at_command_end(&mut self) -> bool {
        self.skip_blanks();
        self.rest.is_empty() || self.rest.starts_with(['\n', ';', '&', '|', ')'])
    }

    fn is_at_keyword(&self, keyword: &str) -> bool {
        self.rest
            .strip_prefix(keyword)
            .is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.is_at_keyword(keyword) && self.take(keyword)
    }

    fn take_operator(&mut self, operator: &str) -> bool {
        self.skip_blanks();
        self.take(operator)
    }

    pub(super) fn take(&mut self, text: &str) -> bool {
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// Also a comment, and a line end that is escaped.
    pub(super) fn skip_blanks(&mut self) {
        while [" ", "\t", "\r", "\\\n"]
            .iter()
            .any(|blank| self.take(blank))
        {}
        if self.rest.starts_with('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    fn skip_line_ends(&mut self) {
        while self.take_operator("\n") {
            for delimiter in std::mem::take(&mut self.here_documents) {
                while !self.rest.is_empty() {
                    let line;
                    (line, self.rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                    if line.trim() == delimiter {
                        break;
                    }
                }
            }
        }
    }
}

fn literal(text: &str) -> Word {
    Word {
        parts: vec![Part::Text(text.into())],
        is_quoted: false,
    }
}
