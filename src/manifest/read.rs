//! Objects from files, folders and stdin, each with the place that it came from.

use std::io;
use std::path::Path;
use std::rc::Rc;

use serde_json::Value;

use super::parse::{SIZE_LIMIT, objects_with_lines};
use crate::base::file::{FileError, read_text, text_from};
use crate::base::invalid::Invalid;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// A file that marks a folder of sources, and the command that renders them.
const UNRENDERED: [(&str, &str); 4] = [
    ("Chart.yaml", "helm template"),
    ("kustomization.yaml", "kustomize build"),
    ("kustomization.yml", "kustomize build"),
    ("Kustomization", "kustomize build"),
];

pub struct Manifest {
    pub json: Value,
    pub origin: Origin,
}

pub struct Origin {
    pub file: Rc<str>,
    /// Where its document starts. The items of a `List` share one.
    pub line: u64,
    /// The template that Helm names in a `# Source:` comment.
    pub source: Option<Rc<str>>,
}

/// `-` is stdin.
pub fn read(path: &Path) -> Result<Vec<Manifest>, Invalid> {
    if path == "-" {
        read_from_text(
            "stdin",
            &text_from(Ok(io::stdin()), "stdin".as_ref(), SIZE_LIMIT)?,
        )
    } else if path.is_dir() {
        read_folder(path)
    } else {
        read_from_text(&path.to_string_lossy(), &read_text(path, SIZE_LIMIT)?)
    }
}

pub fn read_from_text(file: &str, text: &str) -> Result<Vec<Manifest>, Invalid> {
    let objects = objects_with_lines(text).map_err(|problem| problem.about(file))?;
    let (file, mut lines, mut source) = (
        Rc::<str>::from(file),
        (1..).zip(text.lines()).peekable(),
        None,
    );
    let manifest = |(json, line): (Value, u64)| {
        while let Some((_, above)) = lines.next_if(|&(number, _)| number <= line) {
            if above.starts_with("---") {
                source = None;
            } else if let Some(template) = above.strip_prefix("# Source: ") {
                source = Some(template.trim().into());
            }
        }
        Manifest {
            json,
            origin: Origin {
                file: file.clone(),
                line,
                source: source.clone(),
            },
        }
    };
    Ok(objects.into_iter().map(manifest).collect())
}

/// With the folders within it, but for hidden ones and links.
fn read_folder(folder: &Path) -> Result<Vec<Manifest>, Invalid> {
    if let Some((marker, command)) = UNRENDERED
        .iter()
        .find(|(marker, _)| folder.join(marker).is_file())
    {
        let folder = folder.display();
        return Err(Invalid::new(format!(
            "{folder} has a {marker}, so it is not rendered yet"
        ))
        .hint(format!("pipe in the output of: {command} {folder}")));
    }
    let entries = folder
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<std::path::PathBuf> =
        entries.map_err(|error| FileError::io(folder, error))?;
    paths.retain(|path| {
        let is_manifest = path.extension().is_some_and(|own| {
            EXTENSIONS
                .iter()
                .any(|known| own.eq_ignore_ascii_case(known))
        });
        let is_hidden = path
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with('.'));
        !is_hidden
            && if path.is_dir() {
                !path.is_symlink()
            } else {
                is_manifest
            }
    });
    paths.sort();
    let mut manifests = Vec::new();
    for path in paths {
        manifests.extend(read(&path)?);
    }
    Ok(manifests)
}
