//! A user and a password. One without the other is an error.

use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::source::Source;
use crate::inputs::Inputs;

pub const NOT_CHECKED: &str = "no login was checked";

pub struct Login {
    pub user: String,
    pub password: Secret,
}

impl Login {
    /// While one of `sources` is not known, it may hold the half that is missing.
    pub fn new(
        user: Option<String>,
        password: Option<Secret>,
        sources: &[&Option<Source>],
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        match (user, password) {
            (Some(user), Some(password)) => Ok(Some(Self { user, password })),
            (None, None) => Ok(None),
            _ if sources
                .iter()
                .copied()
                .flatten()
                .any(|source| !inputs.knows(source)) =>
            {
                Ok(None)
            }
            (Some(_), None) => {
                Err(Invalid::new("the user has no password").hint("give --password env:NAME"))
            }
            (None, Some(_)) => {
                Err(Invalid::new("the password has no user").hint("give --user NAME"))
            }
        }
    }
}
