//! Finding where each object of an answer ends while the answer arrives, so that a list is never in
//! memory as a whole.
//!
//! This only counts brackets. serde_json later checks each object, and what is left around them.

/// Separates the objects of an answer from the envelope around them.
#[derive(Default)]
pub struct Splitter {
    /// The members whose elements are the objects. With none, the answer is a run of objects.
    lists: &'static [&'static str],
    /// Complete objects, and then the start of the next.
    objects: Vec<u8>,
    /// How many bytes of `objects` belong to complete ones.
    complete: usize,
    /// The answer without its objects.
    envelope: Vec<u8>,
    /// The depth at which objects begin. It is `None` while the envelope is being read.
    objects_at: Option<usize>,
    depth: usize,
    in_string: bool,
    after_backslash: bool,
}

/// The error for an answer that is cut short, or is not made of JSON objects.
#[derive(Debug)]
pub struct NotJson;

impl Splitter {
    pub fn new(lists: &'static [&'static str]) -> Self {
        Self {
            lists,
            objects_at: lists.is_empty().then_some(0),
            ..Self::default()
        }
    }

    pub fn bytes_held(&self) -> usize {
        self.objects.len() + self.envelope.len()
    }

    pub fn push(&mut self, mut bytes: &[u8]) -> Result<(), NotJson> {
        while let Some(&byte) = bytes.first() {
            let length = if self.in_string {
                self.push_part_of_string(bytes)
            } else {
                self.push_structure(byte)?;
                1
            };
            bytes = &bytes[length..];
        }
        Ok(())
    }

    /// Removes and returns the text of the objects that are complete, one after the other.
    pub fn take_objects(&mut self) -> Option<Vec<u8>> {
        if self.complete == 0 {
            return None;
        }
        let incomplete = self.objects.split_off(self.complete);
        self.complete = 0;
        Some(std::mem::replace(&mut self.objects, incomplete))
    }

    /// Returns the envelope, unless the answer was cut short.
    pub fn finish(self) -> Result<Vec<u8>, NotJson> {
        if self.depth == 0 {
            Ok(self.envelope)
        } else {
            Err(NotJson)
        }
    }

    /// Takes one quote, backslash or escaped byte, or else all the bytes up to the next of those.
    /// Returns how many it took. `bytes` is not empty.
    fn push_part_of_string(&mut self, bytes: &[u8]) -> usize {
        let mut length = 1;
        if self.after_backslash {
            self.after_backslash = false;
        } else if bytes[0] == b'\\' {
            self.after_backslash = true;
        } else if bytes[0] == b'"' {
            self.in_string = false;
        } else {
            length = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
        }
        self.buffer().extend_from_slice(&bytes[..length]);
        length
    }

    /// Takes a byte that is outside any string.
    fn push_structure(&mut self, byte: u8) -> Result<(), NotJson> {
        if self.objects_at == Some(self.depth) {
            match byte {
                b'{' => {}
                b']' if !self.lists.is_empty() => self.objects_at = None,
                b',' if !self.lists.is_empty() => return Ok(()),
                _ if byte.is_ascii_whitespace() => return Ok(()),
                _ => return Err(NotJson),
            }
        }
        let opens_list = byte == b'[' && self.depth == 1 && self.follows_name_of_list();
        self.buffer().push(byte);
        match byte {
            b'"' => self.in_string = true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.checked_sub(1).ok_or(NotJson)?,
            _ => {}
        }
        if opens_list {
            self.objects_at = Some(self.depth);
        } else if self.objects_at == Some(self.depth) {
            self.complete = self.objects.len();
        }
        Ok(())
    }

    fn follows_name_of_list(&self) -> bool {
        let before = self
            .envelope
            .trim_ascii_end()
            .strip_suffix(b":")
            .unwrap_or_default()
            .trim_ascii_end();
        self.lists
            .iter()
            .any(|name| before.ends_with(format!("\"{name}\"").as_bytes()))
    }

    fn buffer(&mut self) -> &mut Vec<u8> {
        if self.objects_at.is_some() {
            &mut self.objects
        } else {
            &mut self.envelope
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(
        lists: &'static [&'static str],
        text: &str,
        chunk: usize,
    ) -> Result<[String; 2], NotJson> {
        let mut splitter = Splitter::new(lists);
        let mut objects = Vec::new();
        for bytes in text.as_bytes().chunks(chunk) {
            splitter.push(bytes)?;
            objects.extend(splitter.take_objects().unwrap_or_default());
        }
        Ok([objects, splitter.finish()?].map(|bytes| String::from_utf8(bytes).unwrap()))
    }

    #[test]
    fn the_size_of_the_chunks_does_not_matter() {
        let first = r#"{"a": "]}\"{\\", "items": [{}]}"#;
        let second = r#"{"é": {"b": [1]}}"#;
        let list = format!(
            r#"{{"x": {{"items": [1]}}, "items" : [ {first}, {second} ], "y": ["items"]}}"#
        );
        let envelope = r#"{"x": {"items": [1]}, "items" : [], "y": ["items"]}"#;
        let both = format!("{first}{second}");
        for chunk in 1..=list.len() {
            assert_eq!(split(&["items"], &list, chunk).unwrap(), [&both, envelope]);
            assert_eq!(
                split(&[], &format!("{first}\n{second}\n"), chunk).unwrap(),
                [&both, ""]
            );
        }
    }

    #[test]
    fn what_is_cut_short_or_is_no_object_is_an_error() {
        for list in [
            r#"{"items": [{}"#,
            r#"{"items": [{}, 1]}"#,
            r#"{"items": [}"#,
            "}",
        ] {
            assert!(split(&["items"], list, 3).is_err(), "{list}");
        }
        for events in ["{}{", "{},{}", "<html>", "{}]"] {
            assert!(split(&[], events, 3).is_err(), "{events}");
        }
    }
}
