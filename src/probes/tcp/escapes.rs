//! Backslash escapes in the text that is sent and expected. With no shell, there is no other way to
//! type a line end or an arbitrary byte.

/// Resolves `\r`, `\n`, `\t`, `\\` and `\xNN`. Any other backslash stands for itself.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    while let Some((&first, after_first)) = rest.split_first() {
        let (byte, after) = split_escape(rest).unwrap_or((first, after_first));
        bytes.push(byte);
        rest = after;
    }
    bytes
}

/// If `text` starts with an escape, gives the byte that it stands for and the text after it.
fn split_escape(text: &[u8]) -> Option<(u8, &[u8])> {
    match text.strip_prefix(b"\\")? {
        [b'r', after @ ..] => Some((b'\r', after)),
        [b'n', after @ ..] => Some((b'\n', after)),
        [b't', after @ ..] => Some((b'\t', after)),
        [b'\\', after @ ..] => Some((b'\\', after)),
        [b'x', high, low, after @ ..] => Some((hex_digit(*high)? * 16 + hex_digit(*low)?, after)),
        _ => None,
    }
}

fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

/// Writes each byte that is neither text nor white space as `\xNN`.
pub fn escape(bytes: &[u8]) -> String {
    let hex_escape = |byte: u8| format!(r"\x{byte:02x}");
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_ascii_control() && !character.is_ascii_whitespace() {
                text += &hex_escape(character as u8);
            } else {
                text.push(character);
            }
        }
        for &byte in chunk.invalid() {
            text += &hex_escape(byte);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_escapes_and_leaves_other_backslashes() {
        assert_eq!(
            unescape(r"a\r\n\t\\n\x00\xfF\\x41"),
            b"a\r\n\t\\n\0\xff\\x41"
        );
        for text in [r"C:\xyz", r"\x4", r"\x+1", r"\q", r"é\", r"\xé"] {
            assert_eq!(unescape(text), text.as_bytes());
        }
    }

    #[test]
    fn every_byte_can_be_shown_and_typed_again() {
        let bytes: Vec<u8> = (0..=255).collect();
        assert_eq!(unescape(&escape(&bytes)), bytes);
    }
}
