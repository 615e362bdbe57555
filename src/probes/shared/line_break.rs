//! Variables that end in a line break, as a Secret that was made with `echo` does.
//!
//! A database's own client sends the line break with the password and is refused, so the gate must
//! not pass in silence where the application will not.

use crate::base::source::Source;
use crate::base::text::non_empty;
use crate::base::verdict::{Reason, Verdict};
use crate::inputs::{Inputs, Variable};

/// A reader of a client's own variables, such as `PGPASSWORD`. It keeps a final line break, as that
/// client does, and remembers which variable had one.
#[derive(Default)]
pub struct ClientVariables {
    with_line_break: Option<&'static str>,
}

impl ClientVariables {
    /// The variable's value, unless it is unset or empty.
    pub fn read(&mut self, inputs: &Inputs, name: &'static str) -> Option<String> {
        let Variable::Set(value) = inputs.raw_variable(name) else {
            return None;
        };
        if ends_in_line_break(inputs, name) {
            self.with_line_break = Some(name);
        }
        non_empty(&value.to_string_lossy()).map(Into::into)
    }

    /// Names the line break in the hint of a failed login.
    pub fn explain(&self, verdict: Verdict) -> Verdict {
        let Some(name) = self.with_line_break else {
            return verdict;
        };
        match verdict.reason {
            Some(Reason::Auth | Reason::NotFound | Reason::Forbidden) => verdict.hint(format!(
                "{name} ends in a line break, which counts as a part of it; \
                 make the Secret with echo -n"
            )),
            _ => verdict,
        }
    }
}

/// The [`warning`] for `--password env:NAME`, which drops a final line break.
pub fn password_warning(inputs: &Inputs, password: &Option<Source>) -> Option<String> {
    let Some(Source::Variable(name)) = password else {
        return None;
    };
    warning(inputs, name)
}

/// A warning if the variable `name`, which the gate reads without a final line break, has one.
pub fn warning(inputs: &Inputs, name: &str) -> Option<String> {
    ends_in_line_break(inputs, name).then(|| {
        format!(
            "{name} ends in a line break, which was dropped; an application that keeps it will fail"
        )
    })
}

fn ends_in_line_break(inputs: &Inputs, name: &str) -> bool {
    match inputs.raw_variable(name) {
        Variable::Set(value) => value.to_string_lossy().ends_with(['\n', '\r']),
        _ => false,
    }
}
