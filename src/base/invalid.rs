//! What a parser returns for input that cannot be used.

use std::fmt;

/// A problem with some input.
///
/// In an argument it is a usage error. In a file that an attempt reads it becomes a verdict, since
/// the file may yet be mended. The message never repeats the input, which may be a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
}

impl Invalid {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            hint: None,
        }
    }

    /// Adds advice on how to mend the input.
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
        if let Some(hint) = &self.hint {
            write!(formatter, " (hint: {hint})")?;
        }
        Ok(())
    }
}

impl std::error::Error for Invalid {}
