//! What a parser returns for input that cannot be used.

use std::fmt;

/// In an argument it is a usage error. In a file that an attempt reads it becomes a verdict, since the
/// file may yet be mended. The message never repeats the input, which may be a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    pub message: String,
    pub hint: Option<String>,
}

impl Invalid {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            hint: None,
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    /// Says which option, variable or file is meant.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self {
            message: format!("{subject}: {}", self.message),
            ..self
        }
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.hint
            .iter()
            .try_for_each(|hint| write!(formatter, " (hint: {hint})"))
    }
}

impl std::error::Error for Invalid {}
