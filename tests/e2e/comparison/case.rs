//! One row of a comparison.

/// A way in which the gate does not do as the client does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Difference {
    /// It opens, although the client fails.
    GateOpens,
    /// It stays shut, although the client works.
    GateWaits,
}

/// An application's work, in the client's words, and the gate's checks for that work.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub client: &'a str,
    pub gate: &'a str,
}

/// What the client and the gate are given, and what should come of it. Words are split as a shell
/// would split them. Each program gets its own words first, and then the shared ones.
#[derive(Debug, Default)]
pub struct Case {
    pub(super) state: String,
    pub(super) shared_words: Vec<String>,
    pub(super) client_words: Vec<String>,
    pub(super) gate_words: Vec<String>,
    pub(super) variables: Vec<(String, String)>,
    /// Whether the client works. It proves that the test has reached the state that it means.
    pub(super) should_work: Option<bool>,
    pub(super) needed_output: String,
    pub(super) difference: Option<Difference>,
    pub(super) tolerated: Option<Difference>,
}

impl Case {
    /// Both get `words`, and the client may work or fail. It suits a grid of many combinations.
    pub fn new(words: impl AsRef<str>) -> Self {
        Self {
            shared_words: split(words),
            ..Self::default()
        }
    }

    /// Both get `words`, and the client must work.
    pub fn works(words: impl AsRef<str>) -> Self {
        Self::works_if(true, words)
    }

    /// Both get `words`, and the client must fail.
    pub fn fails(words: impl AsRef<str>) -> Self {
        Self::works_if(false, words)
    }

    /// Both get `words`, and the client must work or fail as `should_work` says.
    pub fn works_if(should_work: bool, words: impl AsRef<str>) -> Self {
        Self {
            should_work: Some(should_work),
            ..Self::new(words)
        }
    }

    /// Names the server's state. If the docs have a row of this name, the two must differ so.
    pub fn state(mut self, state: impl Into<String>) -> Self {
        self.state = state.into();
        self
    }

    /// Adds words for both.
    pub fn both(mut self, words: impl AsRef<str>) -> Self {
        self.shared_words.extend(split(words));
        self
    }

    /// Adds words for the client alone.
    pub fn client(mut self, words: impl AsRef<str>) -> Self {
        self.client_words.extend(split(words));
        self
    }

    /// Adds words for the gate alone.
    pub fn gate(mut self, words: impl AsRef<str>) -> Self {
        self.gate_words.extend(split(words));
        self
    }

    pub fn task(self, task: Task) -> Self {
        self.client(task.client).gate(task.gate)
    }

    /// Sets a variable for both.
    pub fn env(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    /// The client has worked only if it has printed `text`.
    pub fn client_must_print(mut self, text: &str) -> Self {
        self.needed_output = text.into();
        self
    }

    /// The two must differ in this way, which the docs explain outside a table of states.
    pub fn differs(mut self, difference: Difference) -> Self {
        self.difference = Some(difference);
        self
    }

    /// The two may agree, or differ in this way.
    pub fn may_differ(mut self, difference: Difference) -> Self {
        self.tolerated = Some(difference);
        self
    }
}

fn split(words: impl AsRef<str>) -> Vec<String> {
    shell_words::split(words.as_ref()).unwrap()
}
