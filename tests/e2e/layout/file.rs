//! What one file of Rust mentions and declares.

use super::tokens::{DOC, is_word, tokens};

/// The segments of a path: `a::b` is `["a", "b"]`.
pub type Segments = Vec<String>;

/// A file of `src`, as far as the layout is concerned.
pub struct File {
    /// Its path inside `src`.
    pub name: String,
    /// From the root of the crate. That of a `mod.rs` is its folder.
    pub module: Segments,
    pub mentions: Vec<Mention>,
    pub types: Vec<Type>,
}

/// A path in a `use`, or written out in the code.
pub struct Mention {
    /// The file's module, or an inline module of it.
    pub scope: Segments,
    pub path: Segments,
    /// The name that a `use` gives it, which is `*` for a glob.
    pub imported_as: Option<String>,
}

/// A struct, enum, trait or type alias. An associated type is none.
pub struct Type {
    /// The file's module, or an inline module of it.
    pub scope: Segments,
    pub name: String,
    /// Also under `pub(crate)` and the like.
    pub is_public: bool,
    pub has_doc: bool,
}

/// Whether a module is one of tests, or inside one.
pub fn is_test(module: &[String]) -> bool {
    module.iter().any(|name| name == "tests")
}

impl File {
    pub fn parse(name: &str, code: &str) -> Self {
        let stem = name.trim_end_matches(".rs");
        let mut module: Segments = stem.split('/').map(str::to_owned).collect();
        if stem == "lib" || stem.ends_with("/mod") {
            module.pop();
        }
        let reader = Reader {
            tokens: &tokens(code),
            position: 0,
            item_start: 0,
            blocks: Vec::new(),
            file: Self {
                name: name.into(),
                module,
                mentions: Vec::new(),
                types: Vec::new(),
            },
        };
        reader.read()
    }
}

struct Reader<'a> {
    tokens: &'a [&'a str],
    position: usize,
    /// The position after the last `;`, `{` or `}`.
    item_start: usize,
    /// For each open brace, the tokens that lead up to it, such as `mod tests`.
    blocks: Vec<&'a [&'a str]>,
    file: File,
}

impl<'a> Reader<'a> {
    fn read(mut self) -> File {
        while self.position < self.tokens.len() {
            match self.take() {
                "{" => {
                    let header = &self.tokens[self.item_start..self.position - 1];
                    self.blocks.push(header);
                    self.item_start = self.position;
                }
                "}" => {
                    self.blocks.pop();
                    self.item_start = self.position;
                }
                ";" => self.item_start = self.position,
                // `use<'a>` is a bound of `impl Trait`.
                "use" if self.peek() != "<" => self.use_tree(Vec::new()),
                "struct" | "enum" | "trait" => self.declared_type(),
                "type" if !self.is_in_impl_or_trait() => self.declared_type(),
                word if is_word(word) && self.peek() == "::" => self.written_path(word),
                _ => {}
            }
        }
        self.file
    }

    fn peek(&self) -> &'a str {
        self.tokens.get(self.position).copied().unwrap_or_default()
    }

    fn take(&mut self) -> &'a str {
        let token = self.peek();
        self.position += 1;
        token
    }

    fn skip(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.position += 1;
        }
        is_next
    }

    fn scope(&self) -> Segments {
        let mut scope = self.file.module.clone();
        for header in &self.blocks {
            if let [.., "mod", name] = header {
                scope.push((*name).into());
            }
        }
        scope
    }

    fn mention(&mut self, path: Segments, imported_as: Option<String>) {
        self.file.mentions.push(Mention {
            scope: self.scope(),
            path,
            imported_as,
        });
    }

    fn is_in_impl_or_trait(&self) -> bool {
        let Some(header) = self.blocks.last() else {
            return false;
        };
        // A function's header may have `impl Trait`.
        (header.contains(&"impl") || header.contains(&"trait")) && !header.contains(&"fn")
    }

    fn declared_type(&mut self) {
        // A macro has `$name` here.
        if !is_word(self.peek()) {
            return;
        }
        let lead = &self.tokens[self.item_start..self.position];
        let name = self.take().into();
        self.file.types.push(Type {
            scope: self.scope(),
            name,
            is_public: lead.contains(&"pub"),
            has_doc: lead.contains(&DOC),
        });
    }

    fn written_path(&mut self, first: &str) {
        let mut path = vec![first.to_owned()];
        while self.skip("::") && is_word(self.peek()) {
            path.push(self.take().into());
        }
        self.mention(path, None);
    }

    /// Reads the rest of a `use`, or one entry of its braces. `path` is what came before that.
    fn use_tree(&mut self, mut path: Segments) {
        self.skip("::");
        if self.skip("{") {
            while !self.skip("}") {
                self.use_tree(path.clone());
                self.skip(",");
            }
            return;
        }
        if self.skip("*") {
            return self.mention(path, Some("*".into()));
        }
        let segment = self.take();
        assert!(is_word(segment), "{}: cannot read a `use`", self.file.name);
        if segment != "self" || path.is_empty() {
            path.push(segment.into());
        }
        if self.peek() == "::" {
            self.use_tree(path);
        } else if self.skip("as") {
            let name = self.take();
            self.mention(path, Some(name.into()));
        } else {
            let name = path.last().cloned();
            self.mention(path, name);
        }
    }
}
