//! Reading a file of bounded size.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::invalid::Invalid;
use super::verdict::{Reason, Status, Verdict};

#[derive(Debug)]
pub struct FileError(pub PathBuf, pub Problem);

#[derive(Debug)]
pub enum Problem {
    Io(io::Error),
    Empty,
    NotText,
    TooLarge { limit: u64 },
}

pub fn read_text(path: &Path, limit: u64) -> Result<String, FileError> {
    text_from(File::open(path), path, limit)
}

/// UTF-8, or the UTF-16 that PowerShell's `>` writes; without the byte order mark.
pub fn text_from(
    source: io::Result<impl Read>,
    name: &Path,
    limit: u64,
) -> Result<String, FileError> {
    match encoding_rs::UTF_8.decode(&bytes_from(source, name, limit)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(FileError(name.into(), Problem::NotText)),
    }
}

pub fn bytes_from(
    source: io::Result<impl Read>,
    name: &Path,
    limit: u64,
) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    match source.and_then(|source| source.take(limit + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > limit => {
            Err(FileError(name.into(), Problem::TooLarge { limit }))
        }
        Ok(_) => Ok(bytes),
        Err(error) => Err(FileError::io(name, error)),
    }
}

impl FileError {
    pub fn io(path: &Path, error: io::Error) -> Self {
        Self(path.into(), Problem::Io(error))
    }
}

impl From<FileError> for Invalid {
    fn from(FileError(path, problem): FileError) -> Self {
        let path = path.display();
        Self::new(match problem {
            Problem::Io(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Self::new(format!("no permission to read {path}")).hint(
                    "let this uid read it, by the volume's defaultMode or the pod's fsGroup",
                );
            }
            Problem::Io(error) if error.kind() == io::ErrorKind::NotFound => {
                format!("{path} does not exist")
            }
            Problem::Io(error) => format!("cannot read {path}: {error}"),
            Problem::Empty => format!("{path} is empty"),
            Problem::NotText => format!("{path} is not UTF-8 text"),
            Problem::TooLarge { limit } => {
                format!("{path} is over the limit of {} MiB", limit >> 20)
            }
        })
    }
}

/// A mounted Secret can appear late, so an attempt waits for a file that is missing or empty.
impl From<FileError> for Verdict {
    fn from(error: FileError) -> Self {
        let (status, reason) = match &error.1 {
            Problem::Io(error) if error.kind() != io::ErrorKind::NotFound => {
                (Status::Misconfigured, Reason::File)
            }
            Problem::Io(_) | Problem::Empty => (Status::NotYet, Reason::File),
            Problem::NotText => (Status::Misconfigured, Reason::Config),
            Problem::TooLarge { .. } => (Status::Failed, Reason::TooLarge),
        };
        Self {
            status,
            reason: Some(reason),
            ..Invalid::from(error).into()
        }
    }
}
