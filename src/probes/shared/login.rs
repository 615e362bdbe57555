//! A user and a password. One without the other is an error.

use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::source::Source;
use crate::inputs::Inputs;

/// What a ready message adds when the call has no credentials.
pub const NOT_CHECKED: &str = "no login was checked";

/// The user and the password with which a probe logs in.
pub struct UserLogin {
    pub user: String,
    pub password: Secret,
}

impl UserLogin {
    /// Pairs a user with a password. A missing half is no error while one of `sources` has not been
    /// read, since that source may hold it.
    pub fn new(
        user: Option<String>,
        password: Option<Secret>,
        sources: &[&Option<Source>],
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        match (user, password) {
            (Some(user), Some(password)) => Ok(Some(Self { user, password })),
            (None, None) => Ok(None),
            _ if has_unread(sources, inputs) => Ok(None),
            (Some(_), None) => {
                Err(Invalid::new("the user has no password").hint("give --password env:NAME"))
            }
            (None, Some(_)) => {
                Err(Invalid::new("the password has no user").hint("give --user NAME"))
            }
        }
    }
}

fn has_unread(sources: &[&Option<Source>], inputs: &Inputs) -> bool {
    let mut given = sources.iter().copied().flatten();
    given.any(|source| !inputs.knows(source))
}
