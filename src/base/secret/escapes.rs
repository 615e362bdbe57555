//! Undoing the escapes of URLs, JSON and HTML, in any mixture, while keeping track of where each byte was.

const NAMED: [(&str, char); 12] = [
    (r"\/", '/'),
    (r"\\", '\\'),
    ("\\\"", '"'),
    (r"\'", '\''),
    (r"\n", '\n'),
    (r"\r", '\r'),
    (r"\t", '\t'),
    ("&amp;", '&'),
    ("&lt;", '<'),
    ("&gt;", '>'),
    ("&quot;", '"'),
    ("&apos;", '\''),
];

/// The bytes, and the offset in `text` of each, and of the end.
pub fn unescape(text: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let (mut bytes, mut offsets, mut at) = (Vec::new(), Vec::new(), 0);
    while at < text.len() {
        let (meaning, length) = escape(&text[at..]).unwrap_or((vec![text[at]], 1));
        bytes.extend(meaning);
        offsets.resize(bytes.len(), at);
        at += length;
    }
    offsets.push(at);
    (bytes, offsets)
}

/// What the escape at the start of `text` stands for, and its length.
fn escape(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let number =
        |digits: &[u8], radix| u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    let (character, length) = match text {
        [b'%', ..] => return Some((vec![number(text.get(1..3)?, 16)? as u8], 3)),
        [b'\\', b'u', ..] => (char::from_u32(number(text.get(2..6)?, 16)?)?, 6),
        [b'&', b'#', rest @ ..] => {
            let digits = &rest[..rest.iter().take(8).position(|byte| *byte == b';')?];
            let code = digits
                .strip_prefix(b"x")
                .map_or_else(|| number(digits, 10), |hex| number(hex, 16))?;
            (char::from_u32(code)?, digits.len() + 3)
        }
        _ => NAMED
            .iter()
            .find(|(name, _)| text.starts_with(name.as_bytes()))
            .map(|(name, meaning)| (*meaning, name.len()))?,
    };
    Some((character.to_string().into(), length))
}
