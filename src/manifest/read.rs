//! Objects from files, folders and stdin, each with the place that it came from.

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::str::Lines;

use serde_json::Value;

use super::documents::SIZE_LIMIT;
use super::origin::{DocumentText, Origin};
use super::parse::objects_by_document;
use crate::base::file::{FileError, read_text, text_from};
use crate::base::invalid::Invalid;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// A program that renders manifests, and the files that mark a folder of its sources.
struct Renderer {
    command: &'static str,
    markers: &'static [&'static str],
}

const RENDERERS: [Renderer; 2] = [
    Renderer {
        command: "helm template",
        markers: &["Chart.yaml"],
    },
    Renderer {
        command: "kustomize build",
        markers: &["kustomization.yaml", "kustomization.yml", "Kustomization"],
    },
];

/// A Kubernetes object that was read from a file or from stdin.
pub struct Manifest {
    pub json: Value,
    pub origin: Origin,
}

/// Reads a file, a folder with those inside it, or stdin for `-`.
pub fn read(path: &Path) -> Result<Vec<Manifest>, Invalid> {
    if path == "-" {
        let text = text_from(Ok(io::stdin()), "stdin".as_ref(), SIZE_LIMIT)?;
        read_from_text("stdin", text)
    } else if path.is_dir() {
        read_folder(path)
    } else {
        read_from_text(&path.to_string_lossy(), read_text(path, SIZE_LIMIT)?)
    }
}

/// `file` is the name that errors and origins give the text.
pub fn read_from_text(file: &str, text: impl Into<String>) -> Result<Vec<Manifest>, Invalid> {
    let text = Rc::new(text.into());
    let documents = objects_by_document(&text).map_err(|problem| problem.about(file))?;
    let file = Rc::<str>::from(file);
    let mut comments = SourceComments::new(&text);
    let mut manifests = Vec::with_capacity(documents.len());
    for document in documents {
        let source = comments.source_at(document.line);
        let document_text = Rc::new(DocumentText::new(text.clone(), document.bytes));
        for object in document.objects {
            let origin = Origin {
                file: file.clone(),
                line: document.line,
                source: source.clone(),
                document: document_text.clone(),
                path: object.path,
            };
            manifests.push(Manifest {
                json: object.json,
                origin,
            });
        }
    }
    Ok(manifests)
}

/// Follows the `# Source:` comments that Helm writes above each document, from the top down.
struct SourceComments<'a> {
    lines: Lines<'a>,
    lines_read: u64,
    source: Option<Rc<str>>,
}

impl<'a> SourceComments<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            lines: text.lines(),
            lines_read: 0,
            source: None,
        }
    }

    /// The template of the document that starts on this line.
    fn source_at(&mut self, line: u64) -> Option<Rc<str>> {
        while self.lines_read < line
            && let Some(text) = self.lines.next()
        {
            self.lines_read += 1;
            if text.starts_with("---") {
                self.source = None;
            } else if let Some(template) = text.strip_prefix("# Source: ") {
                self.source = Some(template.trim().into());
            }
        }
        self.source.clone()
    }
}

fn read_folder(folder: &Path) -> Result<Vec<Manifest>, Invalid> {
    check_is_rendered(folder)?;
    let mut paths = entries(folder).map_err(|error| FileError::io(folder, error))?;
    paths.retain(|path| may_hold_manifests(path));
    paths.sort();
    let mut manifests = Vec::new();
    for path in paths {
        manifests.extend(read(&path)?);
    }
    Ok(manifests)
}

fn check_is_rendered(folder: &Path) -> Result<(), Invalid> {
    for Renderer { command, markers } in RENDERERS {
        if let Some(marker) = markers.iter().find(|name| folder.join(name).is_file()) {
            let folder = folder.display();
            let message = format!("{folder} has a {marker}, so it is not rendered yet");
            let hint = format!("pipe in the output of: {command} {folder}");
            return Err(Invalid::new(message).hint(hint));
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

/// Hidden entries are skipped, and so are links to folders, which could make a circle.
fn may_hold_manifests(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    if name.to_string_lossy().starts_with('.') {
        return false;
    }
    if path.is_dir() {
        return !path.is_symlink();
    }
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
