//! The files of a crate, and which of them each path leads to.

use std::fs;
use std::path::Path;

use super::file::{File, Mention, Segments};

pub struct Tree {
    pub files: Vec<File>,
}

/// A file's use of a module of its own crate.
pub struct Import<'a> {
    pub file: &'a File,
    pub mention: &'a Mention,
    /// The module, cut off at the first step that leaves the folders around `file`.
    pub target: Segments,
}

impl Tree {
    pub fn read(src: &Path) -> Self {
        let mut files = Vec::new();
        for path in glob::glob(src.join("**/*.rs").to_str().unwrap()).unwrap() {
            let path = path.unwrap();
            let name = path.strip_prefix(src).unwrap().to_str().unwrap();
            files.push(File::parse(name, &fs::read_to_string(&path).unwrap()));
        }
        Self { files }
    }

    pub fn imports(&self) -> Vec<Import<'_>> {
        let mut imports = Vec::new();
        for file in &self.files {
            for mention in &file.mentions {
                if let Some(target) = self.resolve(file, mention) {
                    imports.push(Import {
                        file,
                        mention,
                        target,
                    });
                }
            }
        }
        imports
    }

    /// Follows a path on behalf of `importer`. It is `None` unless it starts in this crate.
    fn resolve(&self, importer: &File, mention: &Mention) -> Option<Segments> {
        let mut module = mention.scope.clone();
        for (index, segment) in mention.path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            if segment == "crate" {
                module.clear();
            } else if segment == "super" {
                module.pop();
            } else if self.file_of(&child).is_some() {
                module = child;
            } else if let Some(earlier) = self.use_of(&module, segment) {
                module = self.resolve(importer, earlier)?;
            } else if segment != "self" {
                // An item that the module defines, or at the start of a path another crate.
                return (index > 0).then_some(module);
            }
            // What another folder does with the rest of the path is that folder's own import.
            let is_around = importer.module.starts_with(&module);
            if !is_around && !mention.scope.starts_with(&module) {
                break;
            }
        }
        Some(module)
    }

    fn file_of(&self, module: &[String]) -> Option<&File> {
        self.files.iter().find(|file| file.module == module)
    }

    /// The `use` that brings `name` into `module`. In `use glob::glob`, the first is a crate.
    fn use_of(&self, module: &[String], name: &str) -> Option<&Mention> {
        self.file_of(module)?.mentions.iter().find(|mention| {
            mention.scope == module
                && mention.imported_as.as_deref() == Some(name)
                && mention.path[0] != name
        })
    }
}
