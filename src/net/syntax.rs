//! What HTTP URLs and connection strings have in common.

use percent_encoding::percent_decode_str;

use crate::base::invalid::Invalid;

pub fn check_host(name: &str) -> Result<(), Invalid> {
    if name.contains(['$', '{']) {
        Err(
            Invalid::new("the host holds a variable that was not expanded")
                .hint("there is no shell; write env:NAME, or ${NAME} with --expand-env"),
        )
    } else if name.is_empty()
        || name.len() > 254
        || !name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
    {
        Err(Invalid::new("the host is not a valid name or address"))
    } else {
        Ok(())
    }
}

/// Decodes once, and leaves a malformed escape as it is.
pub fn percent_decoded(text: &str) -> String {
    percent_decode_str(text)
        .decode_utf8()
        .map_or_else(|_| text.to_owned(), Into::into)
}

pub fn ambiguous_at_sign() -> Invalid {
    Invalid::new("an @ in the URL may or may not end a password")
        .hint("write any other @ as %40, and / and ? in a password as %2F and %3F")
}
