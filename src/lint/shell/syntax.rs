//! The shape of a shell script: enough of POSIX and bash to tell what must succeed for what.

pub type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
pub struct Chain {
    pub pipelines: Vec<Pipeline>,
    pub in_background: bool,
}

pub struct Pipeline {
    /// What stands before it in its chain.
    pub joint: Option<Joint>,
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    And,
    Or,
}

pub enum Command {
    Simple(Simple),
    Group {
        body: List,
        is_subshell: bool,
    },
    /// A condition and a body for each branch. The condition of `else` is empty.
    If(Vec<(List, List)>),
    Loop(Loop),
    /// A function's body or the arms of a `case`, which may never run.
    Optional(List),
}

pub struct Loop {
    pub kind: LoopKind,
    pub condition: List,
    pub body: List,
}

#[derive(PartialEq)]
pub enum LoopKind {
    While,
    Until,
    /// Holds the name of its variable.
    For(String),
}

#[derive(Default)]
pub struct Simple {
    pub assignments: Vec<(String, Word)>,
    pub words: Vec<Word>,
    /// The files after `<` and `>`.
    pub redirections: Vec<Word>,
    /// It has `2>&1`.
    pub merges_stderr: bool,
}

#[derive(Default)]
pub struct Word {
    pub parts: Vec<Part>,
    pub is_quoted: bool,
}

pub enum Part {
    Text(String),
    Variable(String),
    Substitution(List),
    /// Arithmetic, an array, or an expansion with an operator.
    Other,
}

impl Word {
    pub fn push(&mut self, character: char) {
        match self.parts.last_mut() {
            Some(Part::Text(text)) => text.push(character),
            _ => self.parts.push(Part::Text(character.into())),
        }
    }

    pub fn literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The commands, if the whole word is `$(…)`.
    pub fn substitution(&self) -> Option<&List> {
        match self.parts.as_slice() {
            [Part::Substitution(list)] => Some(list),
            _ => None,
        }
    }
}

impl Simple {
    /// The word at `index`, or nothing if it is missing or not literal.
    pub fn literal(&self, index: usize) -> &str {
        self.words
            .get(index)
            .and_then(Word::literal)
            .unwrap_or_default()
    }

    pub fn program(&self) -> &str {
        super::basename(self.literal(0))
    }

    pub fn is_test(&self) -> bool {
        matches!(self.program(), "[" | "[[" | "test" | "((")
    }
}

impl Pipeline {
    pub fn simple(&self) -> Option<&Simple> {
        match self.commands.as_slice() {
            [Command::Simple(simple)] => Some(simple),
            _ => None,
        }
    }
}

impl Chain {
    pub fn simple(&self) -> Option<&Simple> {
        match self.pipelines.as_slice() {
            [only] if !only.negated => only.simple(),
            _ => None,
        }
    }
}

/// Calls `visit` with each simple command outside substitutions, and whether a loop within `list` holds it.
pub fn visit_commands<'a>(
    list: &'a [Chain],
    in_loop: bool,
    visit: &mut impl FnMut(&'a Simple, bool),
) {
    for command in list
        .iter()
        .flat_map(|chain| &chain.pipelines)
        .flat_map(|pipeline| &pipeline.commands)
    {
        match command {
            Command::Simple(simple) => visit(simple, in_loop),
            Command::Group { body, .. } | Command::Optional(body) => {
                visit_commands(body, in_loop, visit)
            }
            Command::If(branches) => {
                for (condition, body) in branches {
                    visit_commands(condition, in_loop, visit);
                    visit_commands(body, in_loop, visit);
                }
            }
            Command::Loop(inner) => {
                visit_commands(&inner.condition, true, visit);
                visit_commands(&inner.body, true, visit);
            }
        }
    }
}
