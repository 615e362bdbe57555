//! Another program's arguments, split as getopt would.

pub struct Arguments {
    /// Each by its name with the dashes. A switch has an empty value.
    options: Vec<(String, String)>,
    pub operands: Vec<String>,
}

/// Each list of names is one string, with spaces between them.
fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

impl Arguments {
    /// Any option that is not in `with_values` is taken for a switch.
    pub fn parse(words: &[String], with_values: &str) -> Self {
        let mut this = Self {
            options: Vec::new(),
            operands: Vec::new(),
        };
        let mut words = words.iter().cloned();
        while let Some(word) = words.next() {
            if word.starts_with("--") {
                this.options.push(match word.split_once('=') {
                    Some((name, value)) => (name.into(), value.into()),
                    None if is_among(&word, with_values) => {
                        (word, words.next().unwrap_or_default())
                    }
                    None => (word, String::new()),
                });
            } else if let Some(letters) = word.strip_prefix('-') {
                for (at, letter) in letters.char_indices() {
                    let name = format!("-{letter}");
                    if is_among(&name, with_values) {
                        let value = match &letters[at + letter.len_utf8()..] {
                            "" => words.next().unwrap_or_default(),
                            attached => attached.trim_start_matches('=').into(),
                        };
                        this.options.push((name, value));
                        break;
                    }
                    this.options.push((name, String::new()));
                }
            } else {
                this.operands.push(word);
            }
        }
        this
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &str> {
        self.options
            .iter()
            .filter(move |(name, _)| is_among(name, names))
            .map(|(_, value)| value.as_str())
    }

    pub fn value(&self, names: &str) -> Option<String> {
        self.values(names).last().map(String::from)
    }

    pub fn has(&self, names: &str) -> bool {
        self.values(names).next().is_some()
    }

    pub fn has_only(&self, names: &str) -> bool {
        self.options.iter().all(|(name, _)| is_among(name, names))
    }
}
