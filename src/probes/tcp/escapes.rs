//! With no shell, there is no other way to type a line end or a byte.

/// Any other backslash stands for itself.
pub fn unescape(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', b'x', high, low, ..] => digit(high)
                .zip(digit(low))
                .map_or((b'\\', 1), |(high, low)| (high << 4 | low, 4)),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// Writes what is neither text nor white space as `\xNN`.
pub fn escape(bytes: &[u8]) -> String {
    let hex = |byte: u8| format!(r"\x{byte:02x}");
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_ascii_control() && !character.is_ascii_whitespace() {
                text += &hex(character as u8);
            } else {
                text.push(character);
            }
        }
        text.extend(chunk.invalid().iter().copied().map(hex));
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
