//! From a script's text to its commands.
//!
//! Each method reads one rule of the shell's grammar. A script that is not understood gives `None`,
//! and so no finding. The rules for a single word are in `words`.

use super::cursor::{ScriptCursor, ends_word, split_name};
use super::syntax::{
    Chain, ChainOperator, CommandList, IfBranch, Loop, LoopKind, Pipeline, ShellAssignment,
    SimpleCommand, Statement, Word, WordPart, is_declaration,
};

/// How deeply compound commands and substitutions may nest. The limit protects the stack.
const MAX_DEPTH: usize = 32;
const CLOSING_KEYWORDS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
// In these lists, an operator stands before any that is a prefix of it.
const CASE_ARM_ENDS: [&str; 3] = [";;&", ";;", ";&"];
const EXTENDED_TEST_OPERATORS: [&str; 7] = ["&&", "||", "(", ")", "<", ">", "|"];
const REDIRECTION_OPERATORS: [&str; 12] = [
    "<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", "<>", ">|", "<", ">",
];

/// A recursive-descent parser for one script.
pub struct ShellParser<'a> {
    pub(super) cursor: ScriptCursor<'a>,
    /// How many statements enclose the cursor.
    depth: usize,
}

pub fn parse(script: &str) -> Option<CommandList> {
    parse_at_depth(script, 0)
}

fn parse_at_depth(script: &str, depth: usize) -> Option<CommandList> {
    let mut parser = ShellParser {
        cursor: ScriptCursor::new(script),
        depth,
    };
    let list = parser.list()?;
    parser.cursor.rest.is_empty().then_some(list)
}

impl ShellParser<'_> {
    /// Parses the text between backquotes, which counts towards this script's depth.
    pub(super) fn inner_script(&self, script: &str) -> Option<CommandList> {
        parse_at_depth(script, self.depth)
    }

    pub(super) fn list(&mut self) -> Option<CommandList> {
        let mut list = CommandList::new();
        loop {
            self.cursor.skip_line_ends();
            if self.is_at_list_end() {
                return Some(list);
            }
            list.push(self.chain()?);
        }
    }

    /// Reads a list, and the keyword that must close it.
    fn list_until(&mut self, keyword: &str) -> Option<CommandList> {
        let list = self.list()?;
        self.cursor.expect_keyword(keyword)?;
        Some(list)
    }

    /// Reads a list, and the `)` that must close it.
    pub(super) fn list_until_parenthesis(&mut self) -> Option<CommandList> {
        let list = self.list()?;
        self.cursor.take(")").then_some(list)
    }

    fn is_at_list_end(&self) -> bool {
        self.cursor.rest.is_empty()
            || self.cursor.is_at(")")
            || self.is_at_case_arm_end()
            || CLOSING_KEYWORDS
                .iter()
                .any(|keyword| self.cursor.is_at_keyword(keyword))
    }

    fn is_at_case_arm_end(&self) -> bool {
        CASE_ARM_ENDS.iter().any(|end| self.cursor.is_at(end))
    }

    fn chain(&mut self) -> Option<Chain> {
        let mut pipelines = vec![self.pipeline(None)?];
        while let Some(operator) = self.chain_operator() {
            self.cursor.skip_line_ends();
            pipelines.push(self.pipeline(Some(operator))?);
        }
        let in_background = self.cursor.take("&");
        if !self.is_at_case_arm_end() {
            self.cursor.take(";");
        }
        Some(Chain {
            pipelines,
            in_background,
        })
    }

    fn chain_operator(&mut self) -> Option<ChainOperator> {
        if self.cursor.take_operator("&&") {
            Some(ChainOperator::And)
        } else if self.cursor.take_operator("||") {
            Some(ChainOperator::Or)
        } else {
            None
        }
    }

    fn pipeline(&mut self, operator: Option<ChainOperator>) -> Option<Pipeline> {
        let negated = self.cursor.take_keyword("!");
        let mut statements = vec![self.statement()?];
        while self.take_pipe() {
            let pipes_stderr = self.cursor.take("&");
            if pipes_stderr && let Some(Statement::Simple(previous)) = statements.last_mut() {
                previous.merges_stderr = true;
            }
            self.cursor.skip_line_ends();
            statements.push(self.statement()?);
        }
        Some(Pipeline {
            operator,
            negated,
            statements,
        })
    }

    fn take_pipe(&mut self) -> bool {
        self.cursor.skip_blanks();
        !self.cursor.is_at("||") && self.cursor.take("|")
    }

    fn statement(&mut self) -> Option<Statement> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let statement = self.compound_or_simple()?;
        if !matches!(statement, Statement::Simple(_)) {
            // The redirections of a compound command are read and dropped.
            self.redirections(&mut SimpleCommand::default())?;
        }
        self.depth -= 1;
        Some(statement)
    }

    fn compound_or_simple(&mut self) -> Option<Statement> {
        if self.cursor.take_keyword("if") {
            self.if_statement()
        } else if self.cursor.take_keyword("while") {
            let condition = self.list()?;
            self.loop_body(LoopKind::While, condition)
        } else if self.cursor.take_keyword("until") {
            let condition = self.list()?;
            self.loop_body(LoopKind::Until, condition)
        } else if self.cursor.take_keyword("for") {
            self.for_loop()
        } else if self.cursor.take_keyword("case") {
            self.case_statement()
        } else if self.cursor.take_keyword("function") {
            let _name = self.word()?;
            self.function_body()
        } else if self.cursor.take_keyword("{") {
            Some(Statement::Group {
                body: self.list_until("}")?,
                is_subshell: false,
            })
        } else if self.cursor.take_keyword("[[") {
            self.extended_test()
        } else if self.cursor.is_at("((") {
            // Arithmetic counts as a call of `((`, without its expression.
            self.cursor.take_brackets('(', ')')?;
            Some(command_of(vec![literal("((")]))
        } else if self.cursor.take("(") {
            Some(Statement::Group {
                body: self.list_until_parenthesis()?,
                is_subshell: true,
            })
        } else {
            self.simple_command()
        }
    }

    fn if_statement(&mut self) -> Option<Statement> {
        let mut branches = vec![self.conditional_branch()?];
        while self.cursor.take_keyword("elif") {
            branches.push(self.conditional_branch()?);
        }
        if self.cursor.take_keyword("else") {
            branches.push(IfBranch {
                condition: CommandList::new(),
                body: self.list()?,
            });
        }
        self.cursor.expect_keyword("fi")?;
        Some(Statement::If(branches))
    }

    fn conditional_branch(&mut self) -> Option<IfBranch> {
        let condition = self.list_until("then")?;
        let body = self.list()?;
        Some(IfBranch { condition, body })
    }

    fn for_loop(&mut self) -> Option<Statement> {
        self.cursor.skip_blanks();
        let mut variable = String::new();
        if self.cursor.is_at("((") {
            self.cursor.take_brackets('(', ')')?;
        } else {
            variable = self.word()?.literal()?.into();
            if self.cursor.take_keyword("in") {
                while !self.cursor.reaches_command_end() {
                    let _value = self.word()?;
                }
            }
        }
        self.cursor.take_operator(";");
        self.cursor.skip_line_ends();
        self.loop_body(LoopKind::For { variable }, CommandList::new())
    }

    fn loop_body(&mut self, kind: LoopKind, condition: CommandList) -> Option<Statement> {
        self.cursor.expect_keyword("do")?;
        Some(Statement::Loop(Loop {
            kind,
            condition,
            body: self.list_until("done")?,
        }))
    }

    /// Reads a `case`. The commands of all its arms become one optional list.
    fn case_statement(&mut self) -> Option<Statement> {
        let _subject = self.word()?;
        self.cursor.skip_line_ends();
        self.cursor.expect_keyword("in")?;
        let mut arms = CommandList::new();
        loop {
            self.cursor.skip_line_ends();
            if self.cursor.take_keyword("esac") {
                return Some(Statement::Optional(arms));
            }
            self.cursor.take("(");
            while !self.cursor.take_operator(")") {
                self.cursor.take("|");
                let _pattern = self.word()?;
            }
            arms.extend(self.list()?);
            self.cursor.take_any(&CASE_ARM_ENDS);
        }
    }

    /// Reads what follows a function's name: an optional `()`, and one statement.
    fn function_body(&mut self) -> Option<Statement> {
        if self.cursor.take_operator("(") && !self.cursor.take_operator(")") {
            return None;
        }
        self.cursor.skip_line_ends();
        let pipeline = Pipeline {
            operator: None,
            negated: false,
            statements: vec![self.statement()?],
        };
        Some(Statement::Optional(vec![Chain {
            pipelines: vec![pipeline],
            in_background: false,
        }]))
    }

    /// Reads `[[ … ]]` as a simple command. Between the brackets, operators are ordinary words.
    fn extended_test(&mut self) -> Option<Statement> {
        let mut words = vec![literal("[[")];
        loop {
            self.cursor.skip_line_ends();
            if self.cursor.take_keyword("]]") {
                words.push(literal("]]"));
                return Some(command_of(words));
            }
            match self.cursor.take_any(&EXTENDED_TEST_OPERATORS) {
                Some(operator) => words.push(literal(operator)),
                None => words.push(self.word()?),
            }
        }
    }

    /// Reads a simple command, or the definition `NAME() …`, which starts like one.
    fn simple_command(&mut self) -> Option<Statement> {
        let mut command = SimpleCommand::default();
        let unread_at_start = self.cursor.rest.len();
        loop {
            self.redirections(&mut command)?;
            if self.cursor.is_at("(") && command.words.len() == 1 {
                return self.function_body();
            }
            if self.cursor.reaches_command_end() {
                let has_read_any = self.cursor.rest.len() < unread_at_start;
                return has_read_any.then_some(Statement::Simple(command));
            }
            let may_assign = command.words.is_empty() || is_declaration(command.literal(0));
            if may_assign && self.is_at_assignment() {
                command.assignments.push(self.assignment()?);
            } else {
                command.words.push(self.word()?);
            }
        }
    }

    fn is_at_assignment(&self) -> bool {
        let (name, after) = split_name(self.cursor.rest);
        !name.is_empty() && (after.starts_with('=') || after.starts_with("+="))
    }

    fn assignment(&mut self) -> Option<ShellAssignment> {
        let name = self.cursor.take_name().into();
        let appends = self.cursor.take("+");
        self.cursor.take("=");
        let mut value = self.assigned_value()?;
        if appends {
            // The result also holds the variable's earlier value, which is not tracked.
            value.parts.push(WordPart::Unknown);
        }
        Some(ShellAssignment { name, value })
    }

    /// Reads what follows `=`: an array, a word, or nothing.
    fn assigned_value(&mut self) -> Option<Word> {
        match self.cursor.rest.chars().next() {
            Some('(') => {
                self.cursor.take_brackets('(', ')')?;
                Some(Word::of(WordPart::Unknown))
            }
            Some(next) if !ends_word(next) => self.word(),
            _ => Some(Word::default()),
        }
    }

    /// Reads the redirections that come next, if any, into `command`.
    fn redirections(&mut self, command: &mut SimpleCommand) -> Option<()> {
        loop {
            self.cursor.skip_blanks();
            let merges_stderr = self.cursor.is_at("2>&1");
            let Some(operator) = self.redirection_operator() else {
                return Some(());
            };
            command.merges_stderr |= merges_stderr;
            let word = self.word()?;
            match operator {
                "<<" | "<<-" => self.cursor.expect_here_document(word.literal()?),
                _ => command.redirections.push(word),
            }
        }
    }

    /// Takes the operator of a redirection, with the file descriptor before it.
    fn redirection_operator(&mut self) -> Option<&'static str> {
        let rest = self.cursor.rest;
        let after_descriptor = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let operator = REDIRECTION_OPERATORS
            .into_iter()
            .find(|operator| after_descriptor.starts_with(operator))?;
        // `<(…)` and `>(…)` are process substitutions, which are words.
        if after_descriptor[1..].starts_with('(') {
            return None;
        }
        self.cursor.rest = &after_descriptor[operator.len()..];
        Some(operator)
    }
}

fn literal(text: &str) -> Word {
    Word::of(WordPart::Text(text.into()))
}

fn command_of(words: Vec<Word>) -> Statement {
    Statement::Simple(SimpleCommand {
        words,
        ..SimpleCommand::default()
    })
}
